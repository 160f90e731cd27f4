"""Cutting a display into statements: chains of relations, ranges of an index, and the remarks around them."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import NamedTuple

from bayesteps.syntax.formulas import Formula
from bayesteps.syntax.names import SPACING, Name, Token, with_depths
from bayesteps.syntax.tex import Macro, expand, pieces
from bayesteps.syntax.tokens import IsFamily, tokenize
from bayesteps.syntax.typeset import RELATIONS

INEQUALITIES = frozenset("<>≤≥≠∈≻")
_OPERATORS = ("SIGN", "TIMES", "SLASH")
_LEAD_IN = re.compile(
    r"\b(and|where|with|for|all|if|when|so|thus|hence|therefore|then|since|or|let|is|that)\W*$|:$", re.I
)


@dataclass(frozen=True, eq=False)
class Statement:
    """``side relation side relation ...``. The first side is empty where it goes on from an earlier one."""

    sides: tuple[Formula, ...]
    relations: tuple[str, ...]
    follows: bool = False  # after an arrow
    aside: bool = False  # after another statement on its row
    words: str = ""  # those that lead up to it

    @property
    def is_inequality(self) -> bool:
        return bool(self.relations) and INEQUALITIES.issuperset(self.relations)

    @property
    def is_condition(self) -> bool:
        return bool(re.search(r"\b(if|when|at|given|provided|for)\W*$", self.words, re.IGNORECASE))

    @property
    def tex(self) -> str:
        pairs = zip(self.relations, self.sides[1:], strict=True)
        return " ".join(
            [self.sides[0].tex, *(f"{RELATIONS[mark]} {side.tex}" for mark, side in pairs)]
        ).strip()


class Range(NamedTuple):
    """``i = 1, ..., n``."""

    name: Formula
    first: int
    last: Formula | None  # None where it goes on for ever

    @property
    def letter(self) -> str:
        return self.name.names[0].key


@dataclass(frozen=True, eq=False)
class Display:
    statements: tuple[Statement, ...] = ()
    ranges: tuple[Range, ...] = ()


def read_display(
    text: str, is_family: IsFamily, start: int = 0, macros: Mapping[str, Macro] | None = None
) -> Display:
    tokens = _with_tildes(tokenize(expand(pieces(text, start), macros or {}), is_family), is_family)
    tokens = _with_log_normals(tokens)
    if [t[:2] for t in tokens[:1] + tokens[-1:]] == [("OPEN", "{"), ("CLOSE", "{")] and all(
        depth for _, depth in list(with_depths(tokens))[1:-1]
    ):
        tokens = tokens[1:-1]  # {a = 1, b = 2}
    ranges: list[Range] = []
    statements = []
    for part, lead in _parts(_without_ranges(tokens, ranges)):
        sides: list[list[Token]] = [[]]
        relations: list[Token] = []
        for token, depth in with_depths(part):
            if token.type == "RELATION" and depth <= 0 and not _is_given(token, sides, part):
                relations.append(token)
                sides.append([])
            elif not (
                token.type in _OPERATORS[:2]
                and sides[-1][-1:]
                and sides[-1][-1][:2] == token[:2] != ("SIGN", "-")
            ):
                sides[-1].append(token)  # but not a + or a × again, after a line break
        for side in sides:
            while side and side[-1].type in ("STOP", "SEP"):
                side.pop()
        if relations or sides[0]:
            places = [part[0], *relations]
            made = tuple(
                Formula(own, (own or [mark])[0].position) for own, mark in zip(sides, places, strict=True)
            )
            statements.append(replace(lead, sides=made, relations=tuple(mark.value for mark in relations)))
    return Display(tuple(statements), tuple(ranges))


def _with_log_normals(tokens: list[Token]) -> list[Token]:
    """After a ~, ln N is the name of a family."""
    result: list[Token] = []
    for token in tokens:
        before = [own.value for own in result[-2:]]
        if token.type == "NAME" and token.value.key == "N" and before in (["~", "ln"], ["~", "log"]):
            token = result.pop()._replace(type="NAME", value=Name("LogNormal", upright=True))
        result.append(token)
    return result


def _is_given(relation: Token, sides: list[list[Token]], part: list[Token]) -> bool:
    """Whether an = belongs to what is given, as in θ | Y = y ~ ..."""
    barred = any(
        own.value == "|" and own.type != "OPEN" and not depth for own, depth in with_depths(sides[0])
    )
    return (
        relation.value == "="
        and len(sides) == 1
        and barred
        and ("RELATION", "~") in (own[:2] for own in part)
    )


def _with_tildes(tokens: list[Token], is_family: IsFamily) -> list[Token]:
    """To TeX a ~ is a space; typed between a name and a family, it means "is distributed as"."""
    result = list(tokens)
    for place in range(1, len(tokens) - 2):
        before, tilde, name, bracket = tokens[place - 1 : place + 3]
        if tilde.type == "TILDE" and before.type in ("NAME", "CLOSE") and bracket.type == "OPEN":
            row = takewhile(
                lambda token: token.type not in ("ROW", "GAP"), reversed(result[max(place - 40, 0) : place])
            )
            if name.type == "NAME" and is_family(name.value.stem) and all(t.type != "RELATION" for t in row):
                result[place] = Token("RELATION", "~", tilde.position)
    return result


_RANGE = re.compile(r"a(?:=|(∈\())d(?:,d)*,?…(?:,?([ad][+ad]*+)(?![=<>≤≥∈~^|]))?(?(1)\))")
_SHAPES = {"NAME": "a", "NUMBER": "d", "DOTS": "…", "SIGN": "+", "OPEN": "(", "CLOSE": ")", "POWER": "^"}


def _without_ranges(tokens: list[Token], ranges: list[Range]) -> list[Token]:
    """Move each ``i = 1, ..., n`` to the ranges, leaving a break in its place."""
    shape = "".join(t.value if t.type in ("RELATION", "SEP") else _SHAPES.get(t.type, "?") for t in tokens)
    result, done = [], 0
    depths = [depth for _, depth in with_depths(tokens)]
    for match in _RANGE.finditer(shape):
        start, end = match.span()
        bracketed = shape[start - 1 : start] == "(" and shape[end : end + 1] == ")"
        if depths[start] > bracketed:
            continue
        first = int(float(tokens[start + 2 + bool(match[1])].value))
        last = Formula(tokens[match.start(2) : match.end(2)]) if match[2] else None
        ranges.append(Range(Formula(tokens[start : start + 1], tokens[start].position), first, last))
        result += [*tokens[done : start - bracketed], Token("BREAK", "", tokens[start].position)]
        done = end + bracketed
    return result + tokens[done:]


def _parts(tokens: list[Token]) -> Iterator[tuple[list[Token], Statement]]:
    """The tokens of each statement, and an empty statement that says what leads up to it."""
    marked = list(with_depths(tokens))
    part: list[Token] = []
    lead, related, place = Statement((), ()), False, 0
    while place < len(marked):
        token, depth = marked[place]
        place += 1
        if (token.type, token.value, related) == ("STOP", ":", False) and depth <= 0:
            part = []  # a label, as in "m: y ~ ..."
            continue
        complete = related and part[-1].type not in (*_OPERATORS, "RELATION")
        ends_an_aside = token.type == "ROW" and lead.aside and complete
        cut = None if depth > 0 else place if ends_an_aside else _cut(token, marked, place, part, complete)
        if cut is None:
            related |= token.type == "RELATION" and depth <= 0
            part += [token] * (token.type not in SPACING)
            continue
        if part:
            yield part, lead
            lead = Statement((), (), aside=related)
        part, related, place = [], False, cut
        lead = replace(
            lead,
            follows=lead.follows or token.type == "ARROW",
            aside=lead.aside and token.type not in ("ROW", "ARROW"),
            words=token.value if token.type == "WORDS" else lead.words,
        )
    if part:
        yield part, lead


def _cut(
    token: Token, marked: list[tuple[Token, int]], place: int, part: list[Token], complete: bool
) -> int | None:
    """If a statement ends at this token, the place at which the next one starts."""
    if token.type in ("ARROW", "BREAK"):
        return place
    if token.type in ("SEP", "STOP"):
        goes_on = [own.type for own, _ in marked[place : place + 2]] in (
            ["NAME"],
            ["NAME", "SEP"],
            ["NAME", "BAR"],
            ["NAME", "STOP"],
            ["NAME", "POWER"],
        )
        if token.value == "," and goes_on and ("RELATION", "⊥") in (own[:2] for own in part):  # X ⊥ Y | Z, W
            return None
        return place if token.value != "|" and (complete or not part) else None
    if token.type not in ("WORDS", "GAP", "COLUMN", "ROW"):
        return None
    end = next(
        (k for k in range(place, len(marked)) if marked[k][0].type == "ROW" and marked[k][1] <= 0),
        len(marked),
    )
    row = [own for own, _ in marked[place:end]]
    ahead = [own for own in row if own.type not in SPACING]
    relates = any(own.type == "RELATION" and depth <= 0 for own, depth in marked[place:end])
    if token.type == "WORDS":
        if complete and ahead and ahead[0].type in _OPERATORS:
            return None
        return place if complete or (not part and (_LEAD_IN.search(token.value) or not ahead)) else None
    if token.type == "ROW" and not part:
        return place
    if not ahead or ahead[0].type == "RELATION":
        return None
    if token.type == "ROW":
        if part[-1].type in (*_OPERATORS, "RELATION") or ahead[0].type in ("TIMES", "SLASH"):
            return None
        indented = row[0].type in SPACING
        if ahead[0].type == "SIGN":
            return place if relates and not indented else None
        if complete and (part[-1].type in ("STOP", "SEP") or ("RELATION", "~") in (own[:2] for own in part)):
            return place
        return place if relates or ahead[0].type in ("WORDS", "ARROW") or not indented else None
    if not complete or ahead[0].type in _OPERATORS:
        return None
    if not relates and _is_remark(ahead):
        return end
    return place if relates else None


def _is_remark(tokens: list[Token]) -> bool:
    """Words, or a label in brackets, set off at the end of a row."""
    tokens = [own for own in tokens if own.value != ""] or tokens  # without TeX's braces
    kinds = [token.type for token in tokens if token.type not in ("STOP", "SEP")]
    worded = [
        t.type == "WORDS" or (t.type == "NAME" and t.value.is_word and len(t.value.letter) > 2)
        for t in tokens
    ]
    if kinds[:1] == ["OPEN"] and kinds[-1] == "CLOSE":
        return worded[1] or kinds[1:-1] in (
            ["NUMBER"],
            ["NAME", "NUMBER"],
            ["NUMBER"] * 2,
            ["NUMBER", "NAME"],
            ["TIMES"],
        )
    return worded[0] and "OPEN" not in kinds
