"""TeX's own level of reading: characters and commands, arguments in braces, and macros."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from bayesteps.syntax.alphabet import COMBINING, PASTED, SUBSCRIPTS, SUPERSCRIPTS
from bayesteps.syntax.errors import ReadError

MAX_CHARACTERS = 20_000  # in one formula, once its macros are expanded
MAX_EXPANSIONS = 5_000
MAX_NESTING = 40

_PIECE = re.compile(
    rf"\\[a-zA-Z]+|\\.|\s+|[{SUPERSCRIPTS}]+|[{SUBSCRIPTS}]+|\.\.\.|:=|=:|<=|>=|==|(?<![{{^])\*\*|&[lg]t;|&amp;|.[{''.join(COMBINING)}]?",
    re.DOTALL,
)
_PAIRS = {"...": r"\ldots", ":=": r"\coloneqq", "=:": r"\eqqcolon", "<=": r"\le", ">=": r"\ge", "==": "="}
_PAIRS |= {"**": "^"}  # as Python has it
_PAIRS |= {"&lt;": "<", "&gt;": ">", "&amp;": "&", r"\_": "_", r"\*": "*"}  # as Markdown escapes them
TOO_DEEP = f"it nests deeper than the limit of {MAX_NESTING} levels"


class Piece(NamedTuple):
    """One character or command, and where in the source it stands."""

    text: str
    position: int


class Macro(NamedTuple):
    body: str
    arguments: int = 0
    default: str | None = None  # for a first argument in square brackets
    expands: bool = True  # False for \let, which keeps the meaning that its body had at the time
    until: str = ""  # the command that ends its one argument, as in \def\a#1\b


def pieces(text: str, start: int = 0) -> list[Piece]:
    if len(text) > MAX_CHARACTERS:
        raise ReadError(f"the formula is longer than the limit of {MAX_CHARACTERS:,} characters")
    return [Piece(part, start + m.start()) for m in _PIECE.finditer(text) for part in _spelt_out(m[0])]


def _spelt_out(text: str) -> Iterable[str]:
    if text.isspace():
        return [" "]
    if text.isascii():
        return [_PAIRS.get(text, text)]
    if text[0] in SUPERSCRIPTS + SUBSCRIPTS:
        plain = unicodedata.normalize("NFKC", text).replace("−", "-")
        return ["^" if text[0] in SUPERSCRIPTS else "_", "{", *plain, "}"]
    if text in PASTED:
        return [PASTED[text]]
    if text == "ℝ":
        return [r"\mathbb", "R"]
    letter, *marks = list(unicodedata.normalize("NFKD", text))
    if marks[:1] == ["⁄"]:  # ½
        return [r"\frac", letter, *marks[1:]]
    if all(mark in COMBINING for mark in marks):
        return [*(COMBINING[mark] for mark in marks), PASTED.get(letter, letter)]
    return [text]


class Stream:
    """Pieces, read from the front."""

    def __init__(self, source: Iterable[Piece]) -> None:
        self._ahead = list(source)[::-1]

    def __bool__(self) -> bool:
        return bool(self._ahead)

    def next(self) -> Piece:
        return self._ahead.pop()

    def push(self, source: list[Piece]) -> None:
        self._ahead.extend(reversed(source))

    def upcoming(self) -> Iterator[str]:
        return (piece.text for piece in reversed(self._ahead))

    def ahead(self, count: int) -> list[str]:
        return list(islice(self.upcoming(), count))

    def peek(self) -> str:
        """The next piece that is not a space; the spaces before it are passed over."""
        while self._ahead and self._ahead[-1].text == " ":
            self._ahead.pop()
        return self._ahead[-1].text if self._ahead else ""

    def take(self, text: str) -> bool:
        return self.peek() == text and bool(self.next())

    def until(self, closing: str, owner: Piece) -> list[Piece]:
        found: list[Piece] = []
        depth = 0
        while self._ahead:
            piece = self.next()
            if piece.text == closing and depth == 0:
                return found
            depth += (piece.text == "{") - (piece.text == "}")
            found.append(piece)
        raise ReadError(f"a bracket after {owner.text} is never closed")

    def argument(self, owner: Piece) -> list[Piece]:
        if self.peek() in ("", "}"):
            raise ReadError(f"{owner.text} lacks its argument")
        return self.until("}", owner) if self.take("{") else [self.next()]

    def optional(self, owner: Piece) -> list[Piece] | None:
        return self.until("]", owner) if self.take("[") else None


def expand(source: list[Piece], macros: Mapping[str, Macro]) -> list[Piece]:
    """Replace each macro by its body. What a body brings in takes the macro's position."""
    stream, result = Stream(source), []
    expansions, size = 0, len(source)
    while stream:
        piece = stream.next()
        macro = macros.get(piece.text)
        if macro is None or not macro.expands:
            result += _placed(macro.body, piece) if macro else [piece]
            continue
        arguments = [stream.until(macro.until, piece)] if macro.until else []
        if macro.default is not None:
            given = stream.optional(piece)
            arguments.append(_placed(macro.default, piece) if given is None else given)
        arguments += [stream.argument(piece) for _ in range(macro.arguments - len(arguments))]
        for part in reversed(re.split(r"(#[1-9])", macro.body)):
            numbered = re.fullmatch(r"#([1-9])", part) and int(part[1]) <= len(arguments)
            body = arguments[int(part[1]) - 1] if numbered else _placed(part, piece)
            stream.push(body)
            size += len(body)
            if expansions > MAX_EXPANSIONS or size > 5 * MAX_CHARACTERS:
                raise ReadError(f"the macro {piece.text} passes the limit on expansion; is it recursive?")
        expansions += 1
    if len(result) > MAX_CHARACTERS:
        raise ReadError(f"with its macros expanded, the formula passes {MAX_CHARACTERS:,} characters")
    return result


def _placed(text: str, at: Piece) -> list[Piece]:
    return [Piece(piece.text, at.position) for piece in pieces(text)]
