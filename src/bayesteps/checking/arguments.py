"""Taking a reader's arguments into a context: claims, definitions, model lines and assumptions."""

import gc
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import sympy as sp

from bayesteps.algebra.matrices.expressions import Letter
from bayesteps.algebra.printing import latex
from bayesteps.probability.families import family_spelt
from bayesteps.reading.context import Context, Definition, Entry, Premise, convention_in
from bayesteps.reading.model import qualifiers, reader_of, unread_lines
from bayesteps.reading.model_lines import model_line
from bayesteps.reading.premises import conditions_of
from bayesteps.reading.roles import role_of
from bayesteps.syntax.alphabet import shown
from bayesteps.syntax.errors import ReadError
from bayesteps.syntax.expressions import tokens_of
from bayesteps.syntax.formulas import Formula
from bayesteps.syntax.names import Token
from bayesteps.syntax.statements import Display, Statement, read_display
from bayesteps.syntax.tex import pieces
from bayesteps.syntax.tokens import tokenize
from bayesteps.terms.arithmetic import TooLarge

type Text = str | sp.Basic
type Texts = Text | Iterable[Text]

_YOUNG_OBJECTS = 200_000
_RELATIONS = {"==": "=", ">": ">", "<": "<", ">=": "≥", "<=": "≤", "!=": "≠"}
_SIGNS = {"positive": ">", "negative": "<", "nonnegative": "≥", "nonpositive": "≤", "nonzero": "≠"}


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """The collector of cycles would take a quarter of the checker's time, and find little."""
    thresholds = gc.get_threshold()
    gc.set_threshold(thresholds[0] and max(thresholds[0], _YOUNG_OBJECTS))
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


@contextmanager
def within_limits() -> Iterator[None]:
    try:
        with seldom_collecting():
            yield
    except RecursionError:
        raise ReadError("the formula nests too deeply") from None
    except TooLarge as error:
        raise ReadError(str(error)) from None


def several(given: Texts) -> tuple[Text, ...]:
    """One string counts as a list of one."""
    return (given,) if isinstance(given, str | sp.Basic) else tuple(given)


def unwrapped(text: str) -> str:
    """LaTeX without the $ or \\[ that it may have been pasted with."""
    text = text.strip()
    for opening, closing in (("$$", "$$"), ("$", "$"), (r"\[", r"\]"), (r"\(", r"\)")):
        if text.startswith(opening) and text.endswith(closing):
            return text[len(opening) : -len(closing)]
    return text


def display_of(text: Text) -> Display:
    """A SymPy formula comes with what its symbols say of themselves."""
    if isinstance(text, str):
        if any(own in text for own in ("\a", "\b", "\f", "\v", "\theta", "\tau", "\times", "\right")):
            raise ReadError(
                r'a backslash in the LaTeX became a control character; write the string as r"..."'
            )
        return read_display(unwrapped(text), family_spelt)
    if isinstance(text, sp.core.relational.Relational):
        statement = Statement(tuple(map(_formula, text.args)), (_RELATIONS[text.rel_op],))
    elif isinstance(text, sp.Expr):
        statement = Statement((_formula(text),), ())
    elif isinstance(text, bool | sp.logic.boolalg.BooleanAtom):
        raise ReadError(
            "SymPy has already decided this relation; write sympy.Eq(left, right, evaluate=False)"
        )
    else:
        raise TypeError(f"expected LaTeX in a string, or a SymPy relation, not {type(text).__name__}")
    return Display((statement, *_self_descriptions(text)))


def _formula(expr: sp.Basic) -> Formula:
    def read(text: str) -> list[Token]:
        return tokenize(pieces(text), family_spelt)

    return Formula(read(latex(expr)) if expr.has(Letter) else tokens_of(expr, read), shown=latex(expr))


def _self_descriptions(expr: sp.Basic) -> Iterator[Statement]:
    letters = {x for own in expr.atoms(Letter) for x in own.free_symbols}
    for own in sorted((own for own in expr.free_symbols - letters if isinstance(own, sp.Symbol)), key=str):
        elements = [element for element in expr.atoms(sp.Indexed) if element.base.label == own]
        value = _formula(elements[0].base[sp.symbols("i j k")[: elements[0].rank]] if elements else own)
        relation = next((mark for word, mark in _SIGNS.items() if getattr(own, f"is_{word}")), None)
        if relation:
            yield Statement((value, _formula(sp.S.Zero)), (relation,), aside=True)
        is_plain = own.name in ("e", "pi") or (own.name == "n" and own.is_real)
        for name in ["Z"] if own.is_integer else ["R"] * bool(is_plain):
            yield Statement(
                (value, display_of(rf"\mathbb{{{name}}}").statements[0].sides[0]), ("∈",), aside=True
            )


def told(context: Context, texts: Texts, what: str, seen: Iterable[Display] = ()) -> Context:
    """The context with some model lines, definitions, assumptions and conventions. All else is refused."""
    displays = []
    for text in several(texts):
        if isinstance(text, str) and (convention := convention_in(text)):
            context = context.extend(convention)
        else:
            displays.append(display_of(text))
    return with_displays(context.seeing([*seen, *displays]), displays, what)


def with_displays(context: Context, displays: Sequence[Display], what: str) -> Context:
    context = context.seeing(displays)
    for display in displays:
        for statement in (own for own in display.statements if not own.is_inequality):
            context = context.extend(*entries_of(context, statement, display, what))
        context = context.extend(*map(Premise, qualifiers(context, display)))
    for line, error in unread_lines(context).items():
        if not (
            line.relation == "~" and line.law.name and not line.law.name.is_word
        ):  # y_i ~ F names no family
            raise ReadError(f"a model line is not read: {error}")
    for premise in context.premises:
        conditions_of(reader_of(context), premise.statement)  # an unreadable one is refused now
    return context


def entries_of(context: Context, statement: Statement, display: Display, what: str) -> tuple[Entry, ...]:
    """What a statement that is put forward as given adds. It may not replace anything."""
    role = role_of(statement, display, context, introduced=True)
    is_again = any(is_taken(context, own) for own in role.entries) or (
        role.kind == "model line" and role.checked
    )
    if role.entries and len(statement.relations) == role.links and not is_again:
        return role.entries
    if len(statement.relations) == 1 and model_line(statement, display):
        raise ReadError(f"{statement.sides[0].tex} has a distribution already, or depends on itself")
    left = statement.sides[0]
    if statement.relations != ("=",):
        raise ReadError(f"{what} takes definitions, model lines and inequalities, one relation each")
    if name := left.name or (left.call and left.call.name):
        raise ReadError(
            f"{shown(name.key)} is defined already, is in the model, or is used in its own definition"
        )
    raise ReadError(f"{left.tex} is not a name, or a function of names, that can be defined")


def is_taken(context: Context, entry: Entry) -> bool:
    """Whether it defines a name that has a definition."""
    if not isinstance(entry, Definition):
        return False
    return (
        entry.name.key in context.functions
        if entry.parameters
        else bool(context.definition_of(context.symbol(entry.name)))
    )


def names_of(names: Texts) -> list[Formula]:
    """Each member of some lists such as ``\\mu, \\sigma^2``."""
    statements = [
        own for text in several(names) for own in display_of(text).statements if not own.is_inequality
    ]
    return [member for own in statements for side in own.sides for member in side.listed]


def variables_of(wrt: Texts) -> list[Formula]:
    found = names_of(wrt)
    if not all(own.name for own in found):
        raise ReadError(r"wrt takes names, such as \mu or \sigma^2")
    return found
