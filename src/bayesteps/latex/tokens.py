"""From TeX's pieces to the grammar's tokens: decoration is dropped, and each name becomes one token."""

import re
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any, NamedTuple

from bayesteps.algebra.families import family_spelt
from bayesteps.latex import alphabet as abc
from bayesteps.latex.errors import ReadError
from bayesteps.latex.tex import MAX_NESTING, Piece, Stream

MAX_DIGITS = 50


class Token(NamedTuple):
    type: str
    value: Any
    position: int


@dataclass(frozen=True)
class Name:
    stem: str  # as SymPy spells it: mu, ybar, sigmahat
    subscript: tuple[Token, ...] = ()
    label: str = ""  # the subscript, as text
    bold: bool = False
    upright: bool = False

    @property
    def key(self) -> str:
        return f"{self.stem}_{self.label}" if self.label else self.stem


_SIMPLE = {
    **{sign: ("SIGN", sign) for sign in "+-"},
    **dict.fromkeys(["*", r"\cdot", r"\times", r"\ast"], ("TIMES", "*")),
    **dict.fromkeys(["/", r"\div"], ("SLASH", "/")),
    **{mark: ("SEP", mark) for mark in ",;"},
    "(": ("OPEN", "("),
    "[": ("OPEN", "["),
    r"\lbrack": ("OPEN", "["),
    r"\lvert": ("OPEN", "|"),
    ")": ("CLOSE", "("),
    "]": ("CLOSE", "["),
    r"\rbrack": ("CLOSE", "["),
    r"\rvert": ("CLOSE", "|"),
    **dict.fromkeys([r"\{", r"\lbrace"], ("OPEN", "{")),
    **dict.fromkeys([r"\}", r"\rbrace"], ("CLOSE", "{")),
    **dict.fromkeys(["|", r"\vert"], ("BAR", "|")),
    **dict.fromkeys([r"\quad", r"\qquad"], ("GAP", " ")),
    **dict.fromkeys(abc.DOTS, ("DOTS", "…")),
    **dict.fromkeys(abc.ARROWS, ("ARROW", "⇒")),
    **{text: ("RELATION", relation) for text, relation in abc.RELATIONS.items()},
    r"\mid": ("SEP", "|"),
    "!": ("BANG", "!"),
    "&": ("COLUMN", "&"),
    r"\infty": ("INFINITY", "∞"),
    r"\sum": ("BIG", "sum"),
    r"\prod": ("BIG", "product"),
    r"\int": ("INTEGRAL", "∫"),
    r"\choose": ("INFIX", "binomial"),
    r"\over": ("INFIX", "fraction"),
    ".": ("STOP", "."),
    ":": ("STOP", ":"),
}
_TWO_ARGUMENTS = dict.fromkeys(abc.commands("frac dfrac tfrac cfrac nicefrac sfrac"), "FRACTION")
_TWO_ARGUMENTS |= dict.fromkeys(abc.commands("binom dbinom tbinom"), "BINOMIAL")
_LAYOUTS = re.compile(r"(aligned|alignedat|split|gathered|multlined|array|eqnarray|equation|align|gather)\*?")
_LINKING_WORDS = frozenset(
    [
        "and",
        "where",
        "with",
        "for",
        "if",
        "when",
        "at",
        "so",
        "thus",
        "hence",
        "therefore",
        "then",
        "since",
        "because",
        "or",
    ]
)
_TRANSPOSES = frozenset([r"\top", r"\intercal"])
_ITERATION = re.compile(r"\((\w|[ts][+-]1)\)")


def _text(source: list[Piece]) -> str:
    """The letters and marks in a subscript or a word, without fonts and spacing."""
    silent = abc.UPRIGHT | abc.TEXT | abc.IGNORED | {"{", "}"}
    return "".join(
        "." if p.text in (r"\cdot", r"\bullet", r"\times") else p.text for p in source if p.text not in silent
    )


def tokenize(source: list[Piece], depth: int = 0) -> list[Token]:
    """Tokens for a formula. What cannot be read becomes an ERROR token, so that the rest still can be."""
    if depth > MAX_NESTING:
        raise ReadError(
            f"it nests deeper than the limit of {MAX_NESTING} levels", source[0].position if source else None
        )
    return _Tokenizer(source, depth).run()


class _Tokenizer:
    def __init__(self, source: list[Piece], depth: int) -> None:
        self.stream, self.depth = Stream(source), depth
        self.tokens: list[Token] = []
        self.at = 0

    def run(self) -> list[Token]:
        while self.stream:
            piece = self.stream.next()
            self.at = piece.position
            try:
                self.read(piece)
            except ReadError as error:
                self.emit("ERROR", str(error))
        return self.tokens

    def emit(self, kind: str, value: Any) -> None:
        self.tokens.append(Token(kind, value, self.at))

    def inner(self, source: list[Piece]) -> list[Token]:
        return tokenize(source, self.depth + 1)

    def braced(self, tokens: list[Token]) -> None:
        self.tokens += [Token("OPEN", "", self.at), *tokens, Token("CLOSE", "", self.at)]

    def read(self, piece: Piece) -> None:
        text, stream = piece.text, self.stream
        if text == " " or text in abc.IGNORED:
            return
        if text.isdecimal() or (text == "." and next(stream.upcoming(), "").isdecimal()):
            self.number(text)
        elif text in _SIMPLE:
            self.emit(*_SIMPLE[text])
        elif text == "~":
            self.emit("TILDE", "~")
        elif text.isascii() and text.isalpha():
            self.letters(text)
        elif text[1:] in abc.GREEK or text == r"\partial":
            self.scripts(Name(text[1:]))
        elif text == "{":
            self.group(self.inner(stream.until("}", piece)))
        elif text in ("^", "_"):
            stream.push([piece])
            self.scripts(None)
        elif text in (r"\\", r"\cr", r"\newline"):
            if re.match(r"\*?\[-?[\d.]+ ?(pt|ex|em|mm|cm|in)]", "".join(_first(stream, 12))):
                stream.until("]", piece)
            self.emit("ROW", "\n")
        elif text[0] == "\\":
            self.command(piece)
        else:
            raise ReadError(f"the character {text!r} is not read")

    def group(self, tokens: list[Token]) -> None:
        kinds = [token.type for token in tokens]
        if kinds == ["NAME"] and not tokens[0].value.label:
            self.scripts(tokens[0].value)
        elif (
            kinds in ([], ["RELATION"], ["SEP"], ["SIGN"], ["TIMES"], ["BAR"], ["FUNCTION"])
            or "RELATION" in kinds
        ) or (kinds[0] == "BIG" and kinds[-1] in ("BIG", "SUBSCRIPT")):
            self.tokens += tokens
        else:
            self.braced(tokens)

    def number(self, first: str) -> None:
        digits = first + "".join(
            takewhile(lambda text: text.isdecimal() or text == ".", _first(self.stream, MAX_DIGITS + 1))
        )
        digits = re.match(r"\d*\.\d+|\d+", digits)[0]  # type: ignore[index]
        for _ in digits[1:]:
            self.stream.next()
        if len(digits) > MAX_DIGITS:
            raise ReadError(f"a number has more than {MAX_DIGITS} digits")
        self.emit("NUMBER", digits)

    def letters(self, first: str) -> None:
        """A run of letters is a product, unless it spells something."""
        run = first + "".join(
            takewhile(lambda text: text.isascii() and text.isalpha(), _first(self.stream, 40))
        )
        after = [
            text for text in _first(self.stream, len(run) + 2)[len(run) - 1 :] if text not in (" ", r"\left")
        ]
        called = after[:1] in (["("], ["["]) and len(run) > 1
        function = next((f for f in sorted(abc.FUNCTIONS, key=len, reverse=True) if run.startswith(f)), None)
        if called and (family_spelt(run) or run in abc.OPERATORS_NOT_READ) and run not in abc.FUNCTIONS:
            word = run if run[0].isupper() or len(run) > 2 else first
        elif function and len(run) <= len(function) + 1:
            word = function
        elif any(run.endswith(f) and len(run) == len(f) + 1 for f in abc.FUNCTIONS):
            word = first
        elif (run.isupper() and (len(run) > 2 or run == first * 2)) or (len(run) > 3 and run[-2] != "d"):
            word = run
        else:
            word = first
        for _ in word[1:]:
            self.stream.next()
        self.word(word, upright=len(word) > 1)

    def word(self, word: str, upright: bool) -> None:
        if word in abc.FUNCTIONS:
            self.emit("FUNCTION", word)
        elif word == "sqrt":
            raise ReadError(r"write a square root as \sqrt{...}")
        else:
            self.scripts(Name(word, upright=upright))

    def scripts(self, name: Name | None) -> None:
        """Read what is attached to a name, or to whatever came before, and emit the subscript first."""
        start, stream = self.at, self.stream
        below: list[Piece] | None = None
        above: list[Piece] | None = None
        while stream.peek() in ("^", "_", *["'"] * bool(name), r"\limits"):
            mark = stream.next()
            if mark.text == "'" and name:
                name = replace(name, stem=name.stem + "prime")
            elif mark.text != r"\limits":
                if (above if mark.text == "^" else below) is not None:
                    raise ReadError(f"{mark.text} is used twice on one symbol; add braces")
                value = self.script(mark)
                above, below = (value, below) if mark.text == "^" else (above, value)
        raised = _text(above or []).replace(" ", "")
        if name and raised in ("*", r"\ast", r"\star", r"\prime"):
            name, above = replace(name, stem=name.stem + ("prime" if raised == r"\prime" else "^*")), None
        elif name and _ITERATION.fullmatch(raised):
            raise ReadError(
                f"the superscript {raised} may be a power or a label; use a subscript, or drop the brackets"
            )
        self.at = start
        subscript = () if below is None else tuple(self.subscript(below))
        if name and below is not None:
            name = replace(name, subscript=subscript, label=_text(below).replace(" ", "").replace("\\", ""))
        if name:
            self.emit("NAME", name)
        elif below is not None:
            self.emit("SUBSCRIPT", subscript)
        if above is not None and (raised in _TRANSPOSES or (raised == "T" and len(_solid(above)) > 1)):
            self.emit("TRANSPOSE", "T")
        elif above is not None:
            self.emit("POWER", "^")
            self.braced(self.inner(above))

    def subscript(self, source: list[Piece]) -> list[Token]:
        spaced = [part for piece in source for part in (piece, Piece(" ", piece.position))]
        letters = all(piece.text.isalpha() for piece in source)  # y_{ij} holds two indices
        return self.inner(spaced if letters else source)

    def script(self, mark: Piece) -> list[Piece]:
        """A script's argument. TeX lets a command with arguments of its own stand there unbraced."""
        braces = self.stream.peek() == "{"
        value = self.stream.argument(mark)
        if not braces:
            first = value[0]
            if first.text.isdecimal() and next(self.stream.upcoming(), "").isdecimal():
                raise ReadError(
                    f"only one digit follows {mark.text} without braces; write {mark.text}{{...}}"
                )
            takes_one = abc.UPRIGHT | abc.TEXT | abc.BOLD | set(abc.ACCENTS) | {r"\sqrt"}
            for _ in range(2 if first.text in _TWO_ARGUMENTS else first.text in takes_one):
                value += [
                    Piece("{", first.position),
                    *self.stream.argument(first),
                    Piece("}", first.position),
                ]
        return value

    def command(self, piece: Piece) -> None:
        text, stream = piece.text, self.stream
        if text in (r"\left", r"\right", r"\middle"):
            if stream.take("|") or stream.take(r"\vert"):
                self.emit({r"\left": "OPEN", r"\right": "CLOSE", r"\middle": "SEP"}[text], "|")
            else:
                stream.take(".")
        elif text in abc.DROPPED_WITH_ARGUMENT:
            stream.take("*")
            stream.argument(piece)
        elif text in abc.TRANSPARENT or text == r"\textcolor":
            if text == r"\textcolor":
                stream.argument(piece)
            self.wrapped(self.inner(stream.argument(piece)))
        elif text in abc.BRACES:
            tokens = self.inner(stream.argument(piece))
            if stream.peek() in ("_", "^"):
                self.script(stream.next())
            self.braced(tokens)
        elif text in (r"\overset", r"\stackrel", r"\underset"):
            stream.argument(piece)
            stream.push(stream.argument(piece))
        elif text in _TWO_ARGUMENTS:
            self.emit(_TWO_ARGUMENTS[text], text)
            for _ in range(2):
                self.braced(
                    self.inner(self.script(piece) if stream.peek()[:1] == "\\" else stream.argument(piece))
                )
        elif text == r"\sqrt":
            degree = stream.optional(piece)
            self.emit("ROOT", text)
            self.braced([Token("NUMBER", "2", self.at)] if degree is None else self.inner(degree))
            self.braced(self.inner(stream.until(")", piece) if stream.take("(") else self.script(piece)))
        elif text in abc.ACCENTS or text in abc.BOLD:
            self.accent(piece, self.inner(self.script(piece)))
        elif text in abc.UPRIGHT or text in abc.TEXT:
            stream.take("*")
            self.font(piece, stream.argument(piece))
        elif text in (r"\begin", r"\end"):
            self.environment(piece, _text(stream.argument(piece)))
        elif text == r"\iint":
            self.tokens += [Token("INTEGRAL", "∫", self.at)] * 2
        elif text[1:] in abc.FUNCTIONS or text[1:] in abc.OPERATORS_NOT_READ:
            self.word(text[1:], upright=True)
        elif text in (r"\|", r"\Vert", r"\lVert", r"\nabla", r"\otimes"):
            raise ReadError(f"{text} is matrix algebra, which is not read")
        else:
            raise ReadError(f"the command {text} is not known")

    def wrapped(self, tokens: list[Token]) -> None:
        if any(token.type in ("RELATION", "ROW", "COLUMN") for token in tokens):
            self.tokens += tokens
        else:
            self.group(tokens)

    def accent(self, piece: Piece, tokens: list[Token]) -> None:
        shape = [token.type if token.type != "NUMBER" else token.value for token in tokens]
        if piece.text in abc.BOLD and shape != ["NAME"]:
            raise ReadError("bold symbols are vectors or matrices, which are not read")
        kind = abc.ACCENTS.get(piece.text, "")
        if shape == ["NAME"] or (shape == ["NAME", "POWER", "OPEN", "2", "CLOSE"] and kind != "bar"):
            name = tokens[0].value
            name = replace(name, stem=name.stem + kind, bold=name.bold or not kind)
            if len(tokens) == 1:
                self.scripts(name)
            else:
                self.tokens += [Token("NAME", name, self.at), *tokens[1:]]
        else:
            raise ReadError(f"{piece.text} is read over a single name only")

    def font(self, piece: Piece, content: list[Piece]) -> None:
        words = _text([Piece(" ", 0) if p.text in ("~", "\\ ") else p for p in content]).strip()
        joined = re.sub(r"\\chi\^2|χ", "ChiSq", words)
        if self.stream.peek() == r"\chi" and words.lower().endswith(("inv-", "inv")):  # Inv-χ²
            joined = "InvChiSq"
            self.stream.next()
            if self.stream.peek() == "^":
                self.script(self.stream.next())
        if not words:
            return
        if piece.text == r"\mathbb" and words != "E":
            self.emit("SET", words)
        elif (
            len(joined) > 1
            and re.fullmatch(r"[A-Za-z -]+", joined)
            and family_spelt(joined)
            and joined not in abc.FUNCTIONS
        ):
            self.scripts(Name("".join(filter(str.isalpha, joined)), upright=True))
        elif words.isascii() and words.rstrip(".").isalpha() and words.lower() not in _LINKING_WORDS:
            calligraphic = piece.text in (r"\mathcal", r"\mathscr") and not family_spelt(words)
            self.word(words.rstrip(".") + "cal" * calligraphic, upright=True)
        elif piece.text in abc.TEXT or re.search(r"[a-z]{2} |^[a-z]+$", words):
            self.emit(*(("STOP", words) if words in ".,;" else ("WORDS", words)))
        else:
            self.group(self.inner(content))

    def environment(self, piece: Piece, name: str) -> None:
        if piece.text == r"\end":
            return
        if _LAYOUTS.fullmatch(name):
            if re.match(r"\[[tbc]]", "".join(_first(self.stream, 3))):
                self.stream.optional(piece)
            if name in ("array", "alignedat"):
                self.stream.argument(piece)
            return
        while self.stream and self.stream.next().text != r"\end":
            pass
        if self.stream:
            self.stream.argument(piece)
        raise ReadError("it holds a matrix" if "matrix" in name else f"the environment {name} is not read")


def _first(stream: Stream, count: int) -> list[str]:
    return [text for text, _ in zip(stream.upcoming(), range(count), strict=False)]


def _solid(source: list[Piece]) -> list[Piece]:
    return [piece for piece in source if piece.text != " "]
