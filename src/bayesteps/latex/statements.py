"""Cutting a display into statements: chains of relations, ranges of an index, and the remarks around them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

import sympy as sp

from bayesteps.algebra.families import family_spelt
from bayesteps.algebra.printing import latex
from bayesteps.latex.errors import ReadError
from bayesteps.latex.grammar import Syntax, parse
from bayesteps.latex.tex import Macro, expand, pieces
from bayesteps.latex.tokens import Token, tokenize
from bayesteps.latex.typeset import written

INEQUALITIES = frozenset("<>≤≥≠∈")
_OPERATORS = ("SIGN", "TIMES", "SLASH")
_SPACING = ("GAP", "TILDE", "COLUMN", "ROW")
_CONDITIONAL = re.compile(r"\b(if|when|at|given|provided)\W*$", re.IGNORECASE)
_LEAD_IN = re.compile(
    r"\b(and|where|with|for|all|if|when|so|thus|hence|therefore|then|since|or|let)\W*$|:$", re.I
)


@dataclass(eq=False)
class Side:
    """One side of a relation, from LaTeX or from SymPy."""

    tokens: Sequence[Token] = ()
    position: int = 0
    expr: sp.Expr | None = None

    @cached_property
    def _parsed(self) -> Syntax | ReadError:
        try:
            return parse(self.tokens)
        except ReadError as error:
            return error

    @property
    def syntax(self) -> Syntax:
        if isinstance(self._parsed, ReadError):
            raise ReadError(str(self._parsed), self._parsed.position)
        return self._parsed

    @cached_property
    def tex(self) -> str:
        """The side as it was written, without macros, layout or decoration."""
        return written(self.tokens) if self.expr is None else latex(self.expr)

    @property
    def readable(self) -> bool:
        return self.expr is None and not isinstance(self._parsed, ReadError)


@dataclass(eq=False)
class Statement:
    """``side relation side relation ...``. The first side is empty where it goes on from an earlier one."""

    sides: list[Side]
    relations: list[str]
    follows: bool = False  # after an arrow
    conditional: bool = False  # after "if" or "when"

    @property
    def is_assumption(self) -> bool:
        return bool(self.relations) and INEQUALITIES.issuperset(self.relations)


class Range(NamedTuple):
    """``i = 1, ..., n``."""

    name: Side
    first: int
    last: Side | None  # None where it goes on for ever

    @property
    def letter(self) -> str:
        return str(self.name.tokens[0].value.key)


@dataclass(eq=False)
class Display:
    statements: list[Statement] = field(default_factory=list)
    ranges: list[Range] = field(default_factory=list)


def read_display(text: str, start: int = 0, macros: Mapping[str, Macro] | None = None) -> Display:
    tokens = _with_tildes(tokenize(expand(pieces(text, start), macros or {})))
    display = Display()
    for part, follows, conditional in _parts(_without_ranges(tokens, display)):
        sides: list[list[Token]] = [[]]
        relations: list[Token] = []
        for token, depth in _with_depths(part):
            if token.type == "RELATION" and depth <= 0:
                relations.append(token)
                sides.append([])
            elif token.type not in _SPACING and not (
                token.type == "TIMES" and _ends_with(sides[-1], "TIMES")
            ):
                sides[-1].append(token)
        while _ends_with(sides[-1], "STOP", "SEP"):
            sides[-1].pop()
        if relations or sides[0]:
            places = [part[0], *relations]
            made = [Side(own, (own or [mark])[0].position) for own, mark in zip(sides, places, strict=True)]
            display.statements.append(Statement(made, [r.value for r in relations], follows, conditional))
    return display


def _ends_with(tokens: Sequence[Token], *kinds: str) -> bool:
    return bool(tokens) and tokens[-1].type in kinds


def _with_depths(tokens: Sequence[Token]) -> Iterator[tuple[Token, int]]:
    depth = 0
    for token in tokens:
        depth -= token.type == "CLOSE" and token.value != "|"
        yield token, depth
        depth += token.type == "OPEN" and token.value != "|"


def _with_tildes(tokens: list[Token]) -> list[Token]:
    """To TeX a ~ is a space; typed between a name and a family, it means "is distributed as"."""
    result = list(tokens)
    for place in range(1, len(tokens) - 2):
        before, tilde, name, bracket = tokens[place - 1 : place + 3]
        if tilde.type == "TILDE" and before.type in ("NAME", "CLOSE") and bracket.type == "OPEN":
            row = takewhile(
                lambda token: token.type not in ("ROW", "GAP"), reversed(result[max(place - 40, 0) : place])
            )
            if (
                name.type == "NAME"
                and family_spelt(name.value.stem)
                and all(t.type != "RELATION" for t in row)
            ):
                result[place] = Token("RELATION", "~", tilde.position)
    return result


_RANGE = re.compile(r"a(?:=|(∈\())d(?:,d)*,?…(?:,?([ad][+ad]*+)(?![=<>≤≥∈~^|]))?(?(1)\))")
_SHAPES = {"NAME": "a", "NUMBER": "d", "DOTS": "…", "SIGN": "+", "OPEN": "(", "CLOSE": ")", "POWER": "^"}


def _without_ranges(tokens: list[Token], display: Display) -> list[Token]:
    """Move each ``i = 1, ..., n`` to the display's ranges, leaving a break in its place."""
    shape = "".join(t.value if t.type in ("RELATION", "SEP") else _SHAPES.get(t.type, "?") for t in tokens)
    result, done = [], 0
    for match in _RANGE.finditer(shape):
        start, end = match.span()
        first = int(float(tokens[start + 2 + bool(match[1])].value))
        last = Side(tokens[match.start(2) : match.end(2)]) if match[2] else None
        display.ranges.append(Range(Side(tokens[start : start + 1], tokens[start].position), first, last))
        bracketed = shape[start - 1 : start] == "(" and shape[end : end + 1] == ")"
        result += [*tokens[done : start - bracketed], Token("BREAK", "", tokens[start].position)]
        done = end + bracketed
    return result + tokens[done:]


def _parts(tokens: list[Token]) -> Iterator[tuple[list[Token], bool, bool]]:
    """The tokens of each statement, whether an arrow leads to it, and whether "if" does."""
    marked = list(_with_depths(tokens))
    part: list[Token] = []
    related = follows = conditional = False
    place = 0
    while place < len(marked):
        token, depth = marked[place]
        place += 1
        if (token.type, token.value, related) == ("STOP", ":", False) and depth <= 0:
            part = []  # a label, as in "m: y ~ ..."
            continue
        complete = related and part[-1].type not in (*_OPERATORS, "RELATION")
        if depth > 0 or (cut := _cut(token, marked, place, part, complete)) is None:
            related |= token.type == "RELATION" and depth <= 0
            if token.type not in _SPACING:
                part.append(token)
            continue
        if part:
            yield part, follows, conditional
            follows = conditional = False
        part, related, place = [], False, cut
        follows |= token.type == "ARROW"
        conditional |= token.type == "WORDS" and bool(_CONDITIONAL.search(token.value))
    if part:
        yield part, follows, conditional


def _cut(
    token: Token, marked: list[tuple[Token, int]], place: int, part: list[Token], complete: bool
) -> int | None:
    """If a statement ends at this token, the place at which the next one starts."""
    if token.type in ("ARROW", "BREAK"):
        return place
    if token.type in ("SEP", "STOP"):
        return place if token.value != "|" and (complete or not part) else None
    if token.type not in ("WORDS", "GAP", "COLUMN", "ROW"):
        return None
    end = next(
        (k for k in range(place, len(marked)) if marked[k][0].type == "ROW" and marked[k][1] <= 0),
        len(marked),
    )
    row = [own for own, _ in marked[place:end]]
    ahead = [own for own in row if own.type not in _SPACING]
    relates = any(own.type == "RELATION" and depth <= 0 for own, depth in marked[place:end])
    if token.type == "WORDS":
        if complete and ahead and ahead[0].type in _OPERATORS:
            return None
        return place if complete or (not part and (_LEAD_IN.search(token.value) or not ahead)) else None
    if not ahead or ahead[0].type == "RELATION":
        return None
    if token.type == "ROW":
        if not part or part[-1].type in (*_OPERATORS, "RELATION") or ahead[0].type in ("TIMES", "SLASH"):
            return None
        indented = row[0].type in _SPACING
        if ahead[0].type == "SIGN":
            return place if relates and not indented else None
        return place if relates or ahead[0].type in ("WORDS", "ARROW") or not indented else None
    if not complete or ahead[0].type in _OPERATORS:
        return None
    if not relates and _is_remark(ahead):
        return end
    return place if relates else None


def _is_remark(tokens: list[Token]) -> bool:
    """Words, or a label in brackets, set off at the end of a row."""
    kinds = [token.type for token in tokens if token.type not in ("STOP", "SEP")]
    worded = [
        t.type == "WORDS" or (t.type == "NAME" and t.value.upright and len(t.value.stem) > 2) for t in tokens
    ]
    if kinds[:1] == ["OPEN"] and kinds[-1] == "CLOSE":
        return worded[1] or kinds[1:-1] in (["NUMBER"], ["NAME", "NUMBER"])
    return worded[0] and "OPEN" not in kinds


def listed(side: Side) -> list[Side]:
    """The members of a list such as ``a, b``."""
    members: list[list[Token]] = [[]]
    for token, depth in _with_depths(side.tokens):
        if (token.type, token.value, depth) == ("SEP", ",", 0):
            members.append([])
        else:
            members[-1].append(token)
    return [side] if len(members) == 1 else [Side(member, side.position) for member in members]
