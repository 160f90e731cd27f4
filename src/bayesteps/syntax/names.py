"""Tokens, and the names that they carry."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

Kind = Literal[
    "NUMBER", "NAME", "INFINITY", "SET", "DOTS", "WORDS", "SYMBOL", "ERROR",
    "SIGN", "TIMES", "SLASH", "OPERATOR", "INTEGRAL", "COMMAND", "INFIX",
    "POWER", "SUBSCRIPT", "BANG", "TRANSPOSE", "PRIME", "OPEN", "CLOSE", "BAR", "SEP",
    "RELATION", "ARROW", "STOP", "TILDE", "GAP", "COLUMN", "ROW", "BREAK",
]  # fmt: skip
SPACING = ("GAP", "TILDE", "COLUMN", "ROW")


class Token(NamedTuple):
    type: Kind
    value: Any
    position: int


@dataclass(frozen=True)
class Name:
    """A letter or a word, with all that is attached to it."""

    letter: str  # mu, y or RSS
    accents: tuple[str, ...] = ()  # bar, hat, tilde, check, prime or ^*
    subscript: tuple[Token, ...] = ()
    label: str = ""  # the subscript, as text
    iteration: tuple[Token, ...] = ()  # the s of θ^(s)
    turn: str = ""  # the iteration, as text
    bold: bool = False
    upright: bool = False
    squared: bool = False

    @cached_property
    def stem(self) -> str:
        """The letter and its accents, as SymPy spells them: ybar, sigmahat."""
        return self.letter + "".join(self.accents)

    @cached_property
    def key(self) -> str:
        return self.stem + f"_{self.label}" * bool(self.label) + f"^{self.turn}" * bool(self.turn)

    @property
    def is_word(self) -> bool:
        return self.upright and len(self.letter) > 1

    def accented(self, *accents: str) -> Name:
        return replace(self, accents=(*self.accents, *accents))

    def labelled(self, label: str) -> Name:
        """With a subscript that is part of the name, as in n_0."""
        token = Token("NUMBER", label, 0) if label.isdecimal() else Token("NAME", Name(label), 0)
        return replace(self, subscript=(token,) * bool(label), label=label)

    def without(self, accent: str) -> Name:
        kept = tuple(own for own in self.accents if own != accent)
        return self if kept == self.accents else replace(self, accents=kept)


def names_in(tokens: Iterable[Token]) -> Iterator[Name]:
    """Every name, those in subscripts too."""
    for token in tokens:
        if token.type == "NAME":
            yield token.value
            yield from names_in((*token.value.subscript, *token.value.iteration))
        elif token.type == "SUBSCRIPT":
            yield from names_in(token.value)


def with_depths(tokens: Iterable[Token]) -> Iterator[tuple[Token, int]]:
    """Each token, and how many brackets stand around it. Bars, which may be unpaired, do not count."""
    depth = 0
    for token in tokens:
        depth -= token.type == "CLOSE" and token.value != "|"
        yield token, depth
        depth += token.type == "OPEN" and token.value != "|"
