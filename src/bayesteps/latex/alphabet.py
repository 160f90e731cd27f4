"""The vocabulary: which commands and pasted characters mean what, and how names are shown in plain text."""

import re
import unicodedata

_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon "
    "phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
GREEK = {
    name: unicodedata.lookup(
        f"GREEK {'CAPITAL' if name[0].isupper() else 'SMALL'} LETTER {name.upper().replace('MBD', 'MD')}"
    )
    for name in _GREEK_NAMES.split()
} | {"ell": "ℓ", "varepsilon": "ϵ", "vartheta": "ϑ", "varphi": "ϕ", "varrho": "ϱ", "varsigma": "ς"}

PASTED = {letter: f"\\{name}" for name, letter in GREEK.items()} | {
    **dict.fromkeys("−–‐‑", "-"),
    **dict.fromkeys("×·⋅∙∗", r"\times"),
    **dict.fromkeys("…⋯", r"\ldots"),
    **dict.fromkeys("′’", "'"),
    **dict.fromkeys("⇒⟹⇔⟺∴", r"\implies"),
    "µ": r"\mu",
    "∝": r"\propto",
    "∼": r"\sim",
    "≈": r"\approx",
    "≡": r"\equiv",
    "≔": r"\coloneqq",
    "≤": r"\le",
    "≥": r"\ge",
    "≠": r"\ne",
    "∈": r"\in",
    "∣": r"\mid",
    "∞": r"\infty",
    "÷": "/",
    "⁄": "/",
    "∑": r"\sum",
    "∏": r"\prod",
    "∫": r"\int",
    "∂": r"\partial",
    "√": r"\sqrt",
    "→": r"\to",
    "𝒩": "N",
}
COMBINING = {"\u0304": r"\bar", "\u0305": r"\bar", "\u0302": r"\hat", "\u0303": r"\tilde"}
SUPERSCRIPTS, SUBSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ⁿⁱᵀ", "₀₁₂₃₄₅₆₇₈₉₊₋ₙᵢⱼₖ"


def commands(names: str) -> frozenset[str]:
    return frozenset(f"\\{name}" for name in names.split())


ACCENTS = {r"\bar": "bar", r"\overline": "bar", r"\hat": "hat", r"\widehat": "hat"}
ACCENTS |= {r"\tilde": "tilde", r"\widetilde": "tilde", r"\check": "check"}
FUNCTIONS = frozenset(
    ["exp", "log", "ln", "logit", "expit", "sin", "cos", "tan", "sinh", "cosh", "tanh", "arctan", "erf"]
)
OPERATORS_NOT_READ = {
    **dict.fromkeys(["E", "Var", "var", "Cov", "cov", "Corr", "V", "SD", "sd"], "an expectation"),
    **dict.fromkeys(["det", "tr", "Tr", "trace", "diag"], "matrix algebra"),
    **dict.fromkeys(["Pr", "Prob"], "the probability of an event"),
    **dict.fromkeys(["max", "min", "argmax", "argmin", "arg", "sup", "inf", "lim"], "a limit or an extremum"),
}
RELATIONS = {
    **dict.fromkeys(["=", *commands("equiv triangleq coloneqq doteq eqqcolon")], "="),
    **dict.fromkeys(commands("propto varpropto"), "∝"),
    **dict.fromkeys(["<", r"\lt"], "<"),
    **dict.fromkeys([">", r"\gt"], ">"),
    **dict.fromkeys(commands("le leq leqslant"), "≤"),
    **dict.fromkeys(commands("ge geq geqslant"), "≥"),
    **dict.fromkeys(commands("ne neq"), "≠"),
    **dict.fromkeys(commands("approx simeq cong"), "≈"),
    **dict.fromkeys(commands("to rightarrow longrightarrow mapsto"), "→"),
    r"\sim": "~",
    r"\in": "∈",
}
ARROWS = commands("implies Rightarrow Longrightarrow iff Leftrightarrow Longleftrightarrow therefore")
DOTS = commands("ldots cdots dots dotsc dotsb")
SIZES = commands("big Big bigg Bigg bigl Bigl biggl Biggl bigr Bigr biggr Biggr bigm Bigm")
IGNORED = (
    SIZES
    | commands(
        ", ; : ! > displaystyle textstyle scriptstyle limits nolimits nonumber notag thinspace enspace "
        "medspace thickspace negthinspace allowbreak checkmark qed qedhere blacksquare square hfill "
        "small rm it forall"
    )
    | {"\\ ", "\\\n", "✓", "∎", "\u200b", "\ufeff"}
)
DROPPED_WITH_ARGUMENT = commands("tag label hspace vspace phantom hphantom vphantom color eqref ref")
TRANSPARENT = commands("boxed mathop mathrel mathbin smash mathclap mathllap mathrlap lefteqn ensuremath")
BRACES = commands("underbrace overbrace underbracket overbracket")
BOLD = commands("mathbf boldsymbol bm vec pmb underline")
UPRIGHT = commands("mathrm operatorname mathit mathsf mathtt mathcal mathscr mathbb mathfrak")
TEXT = commands("text textrm textit textbf textsf textnormal mbox intertext")

_LOWERED = str.maketrans("0123456789ij", SUBSCRIPTS[:10] + "ᵢⱼ")
_MARKS = {"bar": "\u0304", "hat": "\u0302", "tilde": "\u0303", "check": "\u030c", "prime": "′"}


def shown(key: str) -> str:
    """A name as plain text: ``sigma_0^2`` is σ₀²."""
    stem, rest = re.match(r"([^_^]*)(.*)", key, re.DOTALL).groups()  # type: ignore[union-attr]
    mark = next((word for word in _MARKS if stem.endswith(word) and stem != word), "")
    stem = stem.removesuffix(mark)
    rest = re.sub(r"_([\dij]+)(?=\^|$)", lambda m: m[1].translate(_LOWERED), rest).replace("^2", "²")
    return unicodedata.normalize("NFC", GREEK.get(stem, stem) + _MARKS.get(mark, "") + rest)
