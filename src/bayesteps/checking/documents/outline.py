"""A document as passages of mathematics, and those as chains of relations."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from bayesteps.checking.documents.report import place_in_words
from bayesteps.probability.families import family_spelt
from bayesteps.syntax import macros as mc
from bayesteps.syntax.errors import ReadError
from bayesteps.syntax.formulas import Formula
from bayesteps.syntax.markup import Fragment
from bayesteps.syntax.sources import FileError, Source, fragments
from bayesteps.syntax.statements import Display, Statement, read_display
from bayesteps.syntax.tex import Macro

MAX_PASSAGES = 20_000
_A_RELATION = re.compile(r"[=∝<>]|\\(propto|sim|approx|le|leq|ge|geq|ne|neq|equiv)(?![a-zA-Z])")
_DELIMITERS = re.compile(r"\\(begin|end|label|eqref)\{[^}]*}|\\[][()]|\$|\{#[^}]*}")
_PROBLEMS = {
    "unclosed": "this display is never closed",
    "stray": "this looks like maths, but no display is open",
}


@dataclass(frozen=True, eq=False)
class Passage:
    """A display, a piece of inline maths, or an assumption in a comment."""

    source: Source
    start: int
    kind: str  # display, inline or assume
    text: str
    display: Display
    error: str | None
    before: str  # the prose since the passage before
    problem: int
    section: int  # a heading, an item or a new problem starts another
    block: int  # a display shares its block with the inline maths that leads up to it
    wrt: tuple[str, ...]
    task: str = ""  # the number that its problem bears, or else its place among them
    goal: str | None = None  # if a key wants this display reached, what it calls it

    def where(self, position: int) -> str:
        return place_in_words(self.source.cell, self.source.line(position))

    @property
    def after(self) -> str:
        end = self.start + len(self.text)
        return _DELIMITERS.sub("", self.source.text[end : end + 80]).strip()


@dataclass(frozen=True, eq=False)
class Chain:
    """A statement, with those that go on from it. Its first side is empty if it goes on from nothing."""

    statement: Statement
    passages: tuple[Passage, ...]  # that of each relation
    conditions: tuple[Statement, ...] = ()  # those that stand beside it
    is_condition: bool = False  # of another chain

    @property
    def passage(self) -> Passage:
        return self.passages[0]

    @property
    def links(self) -> list[Link]:
        return [Link(self, place) for place in range(len(self.statement.relations))]


class Link(NamedTuple):
    """One relation, with the side before it and the side after."""

    chain: Chain
    place: int

    @property
    def passage(self) -> Passage:
        return self.chain.passages[self.place]

    @property
    def relation(self) -> str:
        return self.chain.statement.relations[self.place]

    @property
    def left(self) -> Formula:
        return self.chain.statement.sides[self.place]

    @property
    def right(self) -> Formula:
        return self.chain.statement.sides[self.place + 1]

    @property
    def where(self) -> str:
        return self.passage.where(self.right.position)

    def seen_from(self, other: Link) -> str:
        """Where it is, in as few words as tell it from another link's place."""
        here, there = self.passage.source, other.passage.source
        file, cell = (
            f"{here.file} " * (here.file != there.file),
            f"cell {here.cell} " * (here.cell != there.cell),
        )
        return f"{file}{cell}line {here.line(self.right.position)}"


def passages_of(sources: list[Source]) -> list[Passage]:
    found: list[Passage] = []
    macros = dict(mc.USUAL)
    problem = section = block = 0
    ends: dict[Source, int] = {}
    wrt: tuple[str, ...] = ()
    task, goal = "", None
    for source, fragment in fragments(sources, macros):
        kind, start, text = fragment
        if kind in ("task", "heading", "item"):
            problem, section, block = problem + (kind == "task"), section + 1, block + 1
            task = text or str(problem) if kind == "task" else task
        elif kind == "goal":
            goal = text
        elif kind == "wrt":
            wrt = (text,)
        elif kind != "package":
            display, error = _read(fragment, macros)
            if len(found) == MAX_PASSAGES:
                display, error = (
                    Display(),
                    f"the limit of {MAX_PASSAGES:,} formulas is reached, and the rest is not read",
                )
            before = _DELIMITERS.sub("", source.text[max(ends.get(source, 0), start - 400) : start])
            ends[source] = start + len(text) * (kind in ("display", "inline"))
            shown = kind if kind in ("inline", "assume") else "display"
            place = (problem, section, block, wrt, task, goal if shown == "display" else None)
            found.append(Passage(source, start, shown, text, display, error, before, *place))
            if len(found) > MAX_PASSAGES:
                break
            block, wrt, goal = (block + 1, (), None) if shown == "display" else (block, wrt, goal)
    if goal is not None:
        raise FileError("no display follows the last `bayesteps: goal` comment")
    return found


def _read(fragment: Fragment, macros: dict[str, Macro]) -> tuple[Display, str | None]:
    """The display, and why it is unread if it holds a relation that no statement has."""
    if fragment.kind in ("include", *_PROBLEMS):
        return Display(), _PROBLEMS.get(fragment.kind, fragment.text)
    try:
        display = read_display(fragment.text, family_spelt, fragment.start, macros)
    except (ReadError, RecursionError) as error:
        relates = fragment.kind != "inline" or _A_RELATION.search(fragment.text)
        return Display(), (
            str(error) if isinstance(error, ReadError) else "the formula nests too deeply"
        ) if relates else None
    if (
        display.ranges
        or any(own.relations for own in display.statements)
        or not _A_RELATION.search(fragment.text)
    ):
        return display, None
    tokens = [token for own in display.statements for token in own.sides[0].tokens]
    unpaired = sum((own.type == "OPEN") - (own.type == "CLOSE") for own in tokens)
    errors = [own.value for own in tokens if own.type == "ERROR"]
    return display, errors[0] if errors else "its brackets do not match" if unpaired else None


def chains_of(passages: Sequence[Passage]) -> list[Chain]:
    """A statement with no left side goes on from the last one in a display, or in its own sentence."""
    chains: list[Chain] = []
    last: int | None = None  # the place of the chain that may be gone on from
    for passage in (own for own in passages if own.kind != "assume"):
        is_display, statements = passage.kind == "display", passage.display.statements
        if last is not None and (
            (is_display and passage.error) or chains[last].passage.section != passage.section
        ):
            last = None
        own = last if is_display else len(chains) - 1 if chains and not passage.before.strip(" ,\n") else None
        first, kinds = len(chains), [_is_condition(each) for each in statements]
        is_for_all = kinds.count(False) <= 1 or kinds == sorted(kinds)  # the conditions all come last
        for at, statement in enumerate(statements):
            places = (passage,) * len(statement.relations)
            if _is_condition(statement) and own is not None and (own >= first or at):
                for k in {own, *(range(first, len(chains)) if is_for_all else ())}:
                    chains[k] = replace(chains[k], conditions=(*chains[k].conditions, statement))
                chains.append(Chain(statement, places, is_condition=True))
            elif not statement.sides[0].tokens and own is not None:
                before = chains[own].statement
                whole = replace(
                    before,
                    sides=(*before.sides, *statement.sides[1:]),
                    relations=before.relations + statement.relations,
                )
                chains[own] = replace(
                    chains[own],
                    statement=whole,
                    passages=chains[own].passages[: len(before.relations)] + places,
                )
            elif statement.relations or len(statements) == 1 or statement.sides[0].readable:
                chains.append(Chain(statement, places or (passage,)))
                own = own if statement.aside and own is not None else len(chains) - 1
        last = own if is_display else last
    return [
        own for own in chains if own.statement.relations and any(side.tokens for side in own.statement.sides)
    ]


def _is_condition(statement: Statement) -> bool:
    return (
        bool(statement.relations)
        and not statement.follows
        and (statement.is_condition or (statement.aside and statement.is_inequality))
    )
