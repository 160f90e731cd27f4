"""From TeX's pieces to the grammar's tokens: decoration is dropped, and each name becomes one token."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import takewhile
from typing import Any

from bayesteps.syntax import alphabet as abc
from bayesteps.syntax.errors import ReadError
from bayesteps.syntax.names import Kind, Name, Token
from bayesteps.syntax.rows import as_a_matrix, as_indicators
from bayesteps.syntax.tex import MAX_NESTING, TOO_DEEP, Piece, Stream, pieces

MAX_DIGITS = 50

IsFamily = Callable[[str], object]  # whether a run of letters spells a distribution

_SIMPLE: dict[str, tuple[Kind, str]] = {
    **{sign: ("SIGN", sign) for sign in "+-"},
    **dict.fromkeys(["*", r"\cdot", r"\times", r"\cdotp", r"\centerdot", r"\bullet"], ("TIMES", "*")),
    r"\ast": ("TIMES", "∗"),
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
    "'": ("PRIME", "'"),
    "&": ("COLUMN", "&"),
    r"\infty": ("INFINITY", "∞"),
    r"\sum": ("OPERATOR", "sum"),
    r"\prod": ("OPERATOR", "product"),
    r"\int": ("INTEGRAL", "∫"),
    r"\choose": ("INFIX", "binomial"),
    r"\over": ("INFIX", "fraction"),
    **dict.fromkeys([r"\|", r"\Vert", r"\lVert", r"\rVert", r"\parallel"], ("SYMBOL", r"\|")),
    **{name: ("SYMBOL", name) for name in abc.commands("cup cap setminus otimes circ neg land lor # pm")},
    **{name: ("SYMBOL", name) for name in abc.commands("lfloor rfloor emptyset bigcup bigcap")},
    ".": ("STOP", "."),
    ":": ("STOP", ":"),
}
_TWO_ARGUMENTS = dict.fromkeys(abc.commands("frac dfrac tfrac cfrac nicefrac sfrac flatfrac"), "fraction")
_TWO_ARGUMENTS |= dict.fromkeys(abc.commands("binom dbinom tbinom"), "binomial")
_LAYOUTS = re.compile(r"(split|array|equation|eqnarray|(fl)?align(ed)?(at)?|(gather|multlin)(e?d?))\*?")
_LINKING_WORDS = abc.words("and where with for if when at so thus hence therefore then since because or")
_ITERATION = re.compile(r"\(([ijklmrstbnST\d]([+-]1)?|old|new|cur|prop)\)|old|new")
_NUMBER = re.compile(r"\d{1,3}((,|\{,})\d{3})+(?!\d)(\.\d+)?|(\d*\.\d+|\d+)(e-?\d{1,2}(?!\d))?")
_PHYSICS = {r"\dv": r"\mathrm{d}", r"\odv": r"\mathrm{d}", r"\pdv": r"\partial"}


def _text(source: list[Piece]) -> str:
    """The letters and marks in a subscript or a word, without fonts and spacing."""
    silent = abc.UPRIGHT | abc.TEXT | abc.IGNORED | {"{", "}"}
    return "".join(
        "." if p.text in (r"\cdot", r"\bullet", r"\times") else p.text for p in source if p.text not in silent
    )


def _is_random(run: str) -> bool:
    """Whether the letters are those of random variables, as in E[XYZ]."""
    return set(run) <= set("UVWXYZ")


def _label(subscript: list[Piece]) -> str:
    return _text(subscript).replace(" ", "").replace("\\", "")


def tokenize(source: list[Piece], is_family: IsFamily, depth: int = 0) -> list[Token]:
    """Tokens for a formula. What cannot be read becomes an ERROR token, so that the rest still can be."""
    if depth > MAX_NESTING:
        raise ReadError(TOO_DEEP)
    return _Tokenizer(source, is_family, depth).run()


class _Tokenizer:
    def __init__(self, source: list[Piece], is_family: IsFamily, depth: int) -> None:
        self.stream, self.is_family, self.depth = Stream(source), is_family, depth
        self.tokens: list[Token] = []
        self.angles: list[int] = []  # where each open ⟨ stands among them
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

    def emit(self, kind: Kind, value: Any) -> None:
        self.tokens.append(Token(kind, value, self.at))

    def inner(self, source: list[Piece]) -> list[Token]:
        return tokenize(source, self.is_family, self.depth + 1)

    def braced(self, tokens: list[Token]) -> None:
        self.tokens += [Token("OPEN", "", self.at), *tokens, Token("CLOSE", "", self.at)]

    def read(self, piece: Piece) -> None:
        text, stream = piece.text, self.stream
        if text == " " or text in abc.IGNORED:
            return
        if text.isdecimal() or (text == "." and next(stream.upcoming(), "").isdecimal()):
            self.number(text)
        elif text in (r"\langle", r"\rangle"):
            self.angle(piece)
        elif text == r"\perp" and self.after("RELATION"):  # the second stroke of a double one
            return
        elif text in _SIMPLE:
            self.emit(*_SIMPLE[text])
        elif text == r"\because":
            self.emit("WORDS", "because")
        elif text == "~":
            self.emit("TILDE", "~")
        elif text.isascii() and text.isalpha():
            self.letters(text)
        elif text[1:] in abc.GREEK or text in (r"\partial", r"\nabla"):
            self.scripts(Name(text[1:]))
        elif text == "{":
            self.group(self.inner(stream.until("}", piece)))
        elif text in ("^", "_"):
            stream.push([piece])
            self.scripts(None)
        elif text in (r"\\", r"\cr", r"\newline"):
            if re.match(r"\*?\[-?[\d.]+ ?(pt|ex|em|mm|cm|in)]", "".join(stream.ahead(12))):
                stream.until("]", piece)
            self.emit("ROW", "\n")
        elif text[0] == "\\":
            self.command(piece)
        else:
            raise ReadError(f"the character {text!r} is not read")

    def group(self, tokens: list[Token]) -> None:
        kinds = [token.type for token in tokens]
        if kinds == ["NAME"] and not (tokens[0].value.label and self.stream.peek() == "_"):
            self.scripts(tokens[0].value)
        elif (
            kinds in ([], ["SEP"], ["SIGN"], ["TIMES"], ["BAR"], ["OPEN"], ["CLOSE"])
            or ("RELATION" in kinds and "OPEN" not in kinds[: kinds.index("RELATION")])
            or (
                kinds == ["NAME", "NAME"]
                and tokens[0].value.key == "d"
                and any(t.type == "INTEGRAL" for t in self.tokens)
            )
            or (kinds[0] == "OPERATOR" and kinds[-1] in ("OPERATOR", "SUBSCRIPT"))
        ):
            self.tokens += tokens
        else:
            self.braced(tokens)

    def angle(self, piece: Piece) -> None:
        """⟨f⟩_q is E_q[f]."""
        if piece.text == r"\langle":
            self.angles.append(len(self.tokens))
            self.emit("NAME", Name("E", upright=True))
        self.emit("OPEN" if piece.text == r"\langle" else "CLOSE", "[")
        start = self.angles.pop() if piece.text == r"\rangle" and self.angles else None
        if start is not None and self.stream.peek() == "_":
            below = self.script(self.stream.next())
            name = Name("E", subscript=tuple(self.inner(below)), label=_label(below), upright=True)
            self.tokens[start] = self.tokens[start]._replace(value=name)

    def number(self, first: str) -> None:
        ahead = first + "".join(takewhile(lambda text: len(text) == 1, self.stream.ahead(MAX_DIGITS + 5)))
        opened = sum((t.type == "OPEN") - (t.type == "CLOSE") for t in self.tokens if t.value)
        digits = _NUMBER.match(ahead.partition(",")[0] if opened and "{,}" not in ahead else ahead)[0]  # type: ignore[index]
        for _ in digits[1:]:
            self.stream.next()
        if len(digits) > MAX_DIGITS:
            raise ReadError(f"a number has more than {MAX_DIGITS} digits")
        rest = ahead[len(digits) :]
        if re.match(r"\{,}\d", rest) or (
            re.fullmatch(r",\d+[ .]*", rest) and self.after("RELATION") and not opened
        ):
            self.stream.next()
            raise ReadError("a comma between digits may be a decimal point or part a list; write a point")
        self.emit("NUMBER", re.sub(r"[{,}]", "", digits))

    def after(self, kind: Kind) -> bool:
        return bool(self.tokens) and self.tokens[-1].type == kind

    def letters(self, first: str) -> None:
        """A run of letters is a product, unless it spells something."""
        run = first + "".join(
            takewhile(lambda text: text.isascii() and text.isalpha(), self.stream.ahead(40))
        )
        after = [
            text for text in self.stream.ahead(len(run) + 2)[len(run) - 1 :] if text not in (" ", r"\left")
        ]
        run = run.lower() if run in ("Ln", "Log") else run
        called = after[:1] in (["("], ["["]) and len(run) > 1
        function = next((f for f in sorted(abc.FUNCTIONS, key=len, reverse=True) if run.startswith(f)), None)
        if called and (self.is_family(run) or run in abc.OPERATORS) and run not in abc.FUNCTIONS:
            word = run if run[0].isupper() or len(run) > 2 or run == "tr" else first
        elif run in abc.EXTREMA:
            word = run
        elif function and len(run) <= len(function) + 1:
            word = function
        elif (
            any(run.endswith(f) and len(run) == len(f) + 1 for f in abc.FUNCTIONS)
            or _is_random(run)
            or (run.isupper() and (set(run) <= set("ABCD") or self._is_transposed(len(run) - 1)))
        ):
            word = first
        elif (run.isupper() and (len(run) > 2 or run == first * 2)) or (len(run) > 3 and run[-2] != "d"):
            word = run
        else:
            word = first
        for _ in word[1:]:
            self.stream.next()
        self.word(word, upright=len(word) > 1)

    def _is_transposed(self, skip: int) -> bool:
        marks = "".join(own for own in self.stream.ahead(skip + 6)[skip:] if own not in " {}")
        return marks.startswith(("^T", r"^\top", r"^\intercal", r"^\mathsf", r"^\mathrmT"))

    def word(self, word: str, upright: bool) -> None:
        if word in abc.FUNCTIONS | abc.EXTREMA or word in abc.MATRIX_FUNCTIONS:
            self.emit("OPERATOR", abc.MATRIX_FUNCTIONS.get(word, word))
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
                name = name.accented("prime")
            elif mark.text != r"\limits":
                if (above if mark.text == "^" else below) is not None:
                    raise ReadError(f"{mark.text} is used twice on one symbol; add braces")
                value = self.script(mark)
                above, below = (value, below) if mark.text == "^" else (above, value)
        raised = _text(above or []).replace(" ", "")
        if name and raised in ("*", r"\ast", r"\star"):
            name, above = name.accented("^*"), None
        elif name and re.fullmatch(r"(\\prime|')+", raised):
            name, above = name.accented(*["prime"] * len(re.findall(r"\\|'", raised))), None
        elif name and above and name.letter != "e" and _ITERATION.fullmatch(raised):
            inside = [piece for piece in above if piece.text not in "()"]
            name, above = replace(name, iteration=tuple(self.inner(inside)), turn=raised), None
        self.at = start
        subscript = () if below is None else tuple(self.subscript(below))
        if name and below is not None:
            name = replace(name, subscript=subscript, label=_label(below))
        is_last = raised == "-1" or "".join(self.stream.ahead(2)).lstrip()[:1] in ("", ")", ",", "=")
        if name and name.letter in ("Sigma", "Pi") and re.match(r"[a-z]=|i$", name.label) and not is_last:
            self.emit("OPERATOR", "sum" if name.letter == "Sigma" else "product")
            name = None
        if name and self.after("NAME") and self.tokens[-1].value.key == "Delta":  # Δx
            name = replace(name, letter=self.tokens.pop().value.letter + name.letter, upright=False)
        if name:
            self.emit("NAME", name)
        elif (
            self.after("OPERATOR")
            and above is None
            and re.fullmatch(r"[ijk],?[ijk]", _text(below or []).replace(" ", ""))
        ):
            operator = self.tokens[-1]  # a double sum
            self.tokens += [
                Token("SUBSCRIPT", subscript[:1], start),
                operator,
                Token("SUBSCRIPT", subscript[-1:], start),
            ]
        elif below is not None:
            self.emit("SUBSCRIPT", subscript)
        is_upright = above is not None and sum(piece.text != " " for piece in above) > 1
        if raised in (r"\top", r"\intercal") or (raised == "T" and is_upright):
            self.emit("TRANSPOSE", "T")
        elif raised in (r"\prime", "'"):
            self.emit("PRIME", "'")
        elif (
            raised in ("-T", r"-\top", r"-\intercal")
            and not (name and name.letter == "e")
            and self.after_a_capital()
        ):
            self.tokens += [Token("TRANSPOSE", "T", start), Token("POWER", "^", start)]
            self.braced([Token("SIGN", "-", start), Token("NUMBER", "1", start)])
        elif above is not None and not (raised == "-1" and name and self.inverts_a_wishart(name)):
            self.emit("POWER", "^")
            self.braced(self.inner(above))

    def after_a_capital(self) -> bool:
        return self.after("NAME") and self.tokens[-1].value.letter[0].isupper()

    def inverts_a_wishart(self, name: Name) -> bool:
        """𝒲⁻¹ is the name of a family."""
        if is_one := name.letter == "W" and name.upright:
            self.tokens[-1] = self.tokens[-1]._replace(value=replace(name, letter="InvWishart"))
        return is_one

    def subscript(self, source: list[Piece]) -> list[Token]:
        spaced = [part for piece in source for part in (piece, Piece(" ", piece.position))]
        letters = all(
            piece.text.isalpha() or piece.text == " " for piece in source
        )  # y_{ij} holds two indices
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
                self.emit("OPEN" if text == r"\left" else "SEP" if text == r"\middle" else "CLOSE", "|")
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
            self.overset(stream.argument(piece), stream.argument(piece), text == r"\underset")
        elif text in _TWO_ARGUMENTS:
            self.emit("COMMAND", _TWO_ARGUMENTS[text])
            for _ in range(2):
                self.braced(
                    self.inner(self.script(piece) if stream.peek()[:1] == "\\" else stream.argument(piece))
                )
        elif text == r"\sqrt":
            degree = stream.optional(piece)
            self.emit("COMMAND", "root")
            self.braced([Token("NUMBER", "2", self.at)] if degree is None else self.inner(degree))
            self.braced(self.inner(stream.until(")", piece) if stream.take("(") else self.script(piece)))
        elif text in abc.ACCENTS or text in abc.BOLD or text == r"\dot":
            self.accent(piece, self.inner(self.script(piece)))
        elif text in abc.UPRIGHT or text in abc.TEXT:
            stream.take("*")
            self.font(piece, stream.argument(piece))
        elif text in (r"\begin", r"\end"):
            self.environment(piece, _text(stream.argument(piece)))
        elif text in (r"\iint", r"\iiint"):
            self.tokens += [Token("INTEGRAL", "∫", self.at)] * text.count("i")
        elif text == r"\xrightarrow":
            stream.optional(piece)
            stream.argument(piece)
            self.emit("RELATION", "→")
        elif text in _PHYSICS:
            self.derivative(piece)
        elif text == r"\%":
            self.tokens += [Token("SLASH", "/", self.at), Token("NUMBER", "100", self.at)]
        elif text[1:] in abc.FUNCTIONS | abc.EXTREMA | abc.OPERATORS:
            self.word(text[1:], upright=True)
        elif text != r"\arg":
            raise ReadError(f"the command {text} is not known")
        elif stream.peek() in (r"\max", r"\min"):
            self.word(f"arg{stream.next().text[1:]}", upright=True)

    def overset(self, mark: list[Piece], base: list[Piece], under: bool) -> None:
        tokens = self.inner(base)
        if [token.type for token in tokens] == ["RELATION"]:
            marks = abc.MARKED_RELATIONS.get(relation := tokens[0].value, {})
            said = _text(mark).strip()
            self.emit(
                "RELATION", next((new for old, new in marks.items() if re.fullmatch(old, said)), relation)
            )
        elif under and tokens and tokens[-1].type == "OPERATOR":
            self.tokens += [*tokens, Token("SUBSCRIPT", tuple(self.inner(mark)), self.at)]
        else:
            self.stream.push(base)

    def derivative(self, piece: Piece) -> None:
        r"""The physics package's \dv[order]{f}{x}, in which the order and f may be left out."""
        stream = self.stream

        def braced(source: list[Piece]) -> list[Piece]:
            return [Piece("{", self.at), *source, Piece("}", self.at)]

        d = [Piece(own.text, self.at) for own in pieces(_PHYSICS[piece.text])]
        order, first = stream.optional(piece), stream.argument(piece)
        top, bottom = (first, stream.argument(piece)) if stream.peek() == "{" else ([], first)
        raised = [Piece("^", self.at), *braced(order)] if order else []
        stream.push([Piece(r"\frac", self.at), *braced([*d, *raised, *top]), *braced([*d, *bottom, *raised])])

    def wrapped(self, tokens: list[Token]) -> None:
        if any(token.type in ("RELATION", "ROW", "COLUMN") for token in tokens):
            self.tokens += tokens
        else:
            self.group(tokens)

    def accent(self, piece: Piece, tokens: list[Token]) -> None:
        shape = [token.value if token.type in ("NUMBER", "RELATION") else token.type for token in tokens]
        kind = abc.ACCENTS.get(piece.text, "")
        if piece.text == r"\dot":
            self.emit(*(("RELATION", "≈") if shape == ["~"] else ("ERROR", "a dot over a name is not read")))
        elif shape == ["1"] and not kind:
            self.scripts(Name("1", bold=True))
        elif shape == ["NAME"] or (shape == ["NAME", "POWER", "OPEN", "2", "CLOSE"] and kind != "bar"):
            name = tokens[0].value.accented(kind) if kind else replace(tokens[0].value, bold=True)
            if len(tokens) == 1:
                self.scripts(name)
            else:
                self.tokens += [Token("NAME", name, self.at), *tokens[1:]]
        elif not kind:
            self.wrapped(
                [t._replace(value=replace(t.value, bold=True)) if t.type == "NAME" else t for t in tokens]
            )
        elif kind == "bar" and (shape == ["NAME", "NAME"] or shape[:2] == ["NAME", "POWER"]):
            self.emit("COMMAND", "mean")
            self.braced(tokens)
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
        if "bb" in piece.text and words in ("R", "N", "Z", "C", "Q"):
            self.emit("SET", words)
        elif words == "1" and piece.text in (r"\mathbb", r"\mathds", r"\mathbbm"):
            self.scripts(Name("1", upright=True))
        elif (
            len(joined) > 1
            and re.fullmatch(r"[A-Za-z -]+", joined)
            and self.is_family(joined)
            and joined not in abc.FUNCTIONS
        ):
            self.scripts(Name("".join(filter(str.isalpha, joined)), upright=True))
        elif words.isascii() and words.rstrip(".").isalpha() and words.lower() not in _LINKING_WORDS:
            calligraphic = piece.text in (r"\mathcal", r"\mathscr") and not self.is_family(words)
            if piece.text == r"\textbf" and len(words) == 1:
                self.scripts(Name(words, bold=True))
            else:
                self.word(words.rstrip(".") + "cal" * calligraphic, upright=True)
        elif piece.text in abc.TEXT or re.search(r"[a-z]{2} |^[a-z]+$", words):
            self.emit("STOP" if words in ".,;" else "WORDS", words)
        else:
            self.group(self.inner(content))

    def environment(self, piece: Piece, name: str) -> None:
        if piece.text == r"\end":
            return
        in_brackets = name == "array" and self.after("OPEN") and self.tokens[-1].value
        if _LAYOUTS.fullmatch(name) and not in_brackets:
            if re.match(r"\[[tbc]]", "".join(self.stream.ahead(3))):
                self.stream.optional(piece)
            if name == "array" or "at" in name.removeprefix("equat").removeprefix("gat"):
                self.stream.argument(piece)
            return
        inside = []
        while self.stream and (own := self.stream.next()).text != r"\end":
            inside.append(own)
        if self.stream:
            self.stream.argument(piece)
        if name in ("cases", "dcases"):
            self.tokens += as_indicators(self.inner(inside), piece.position)
            return
        if "matrix" not in name and not in_brackets:
            raise ReadError(f"the environment {name} is not read")
        if in_brackets:
            (columns := Stream(inside)).argument(piece)
            inside = [columns.next() for _ in iter(lambda: bool(columns), False)]
        self.tokens += as_a_matrix(self.inner(inside), name, piece.position)
