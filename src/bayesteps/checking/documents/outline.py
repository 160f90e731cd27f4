"""A document as a list of passages of mathematics, and those as the links of its chains."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from bayesteps.checking.documents.sources import Source
from bayesteps.checking.verdict import Verdict
from bayesteps.latex.errors import ReadError
from bayesteps.latex.markup import Scanner
from bayesteps.latex.statements import Display, Side, Statement, read_display
from bayesteps.latex.tex import Macro

MAX_PASSAGES = 20_000
_TASK = re.compile(r"\W*(\\textbf\{)?(problem|exercise|question|task|q\d)", re.IGNORECASE)
_A_RELATION = re.compile(r"[=∝<>]|\\(propto|sim|approx|le|leq|ge|geq|ne|neq|equiv)(?![a-zA-Z])")


@dataclass(eq=False)
class Passage:
    """A display, a piece of inline maths, or an assumption in a comment."""

    source: Source
    start: int
    kind: str  # display, inline or assume
    text: str
    display: Display = field(default_factory=Display)
    error: str | None = None
    heading: str | None = None  # if one stands between it and the passage before
    wrt: list[str] = field(default_factory=list)

    @property
    def opens_a_task(self) -> bool:
        return bool(self.heading and _TASK.match(self.heading))

    @property
    def prose_before(self) -> str:
        """The end of the paragraph that leads up to it."""
        before = re.sub(
            r"(\\begin\{\w+\*?}|\\[\[(]|[$\s])+$", "", self.source.text[max(self.start - 160, 0) : self.start]
        )
        return re.split(r"\$\$|\\]|\\end\{", before)[-1]

    @property
    def prose_after(self) -> str:
        end = self.start + len(self.text)
        return self.source.text[end : end + 40].lstrip("$\\) \n")

    @property
    def holds_a_relation(self) -> bool:
        return any(own.relations for own in self.display.statements) or bool(
            self.error and _A_RELATION.search(self.text)
        )


@dataclass(eq=False)
class Link:
    """One relation, with the side before it and the side after."""

    passage: Passage
    statement: Statement
    place: int  # among the statement's relations
    left: Side | None  # None if it goes on from a line that there is not
    head: Side | None
    verdict: Verdict | None = None  # set beforehand for a definition, a model line or an assumption
    defines: str | None = None
    gives_a_value: bool = False  # as n = 10 does

    @property
    def line(self) -> int:
        return self.passage.source.line(self.right.position)

    @property
    def chain(self) -> str:
        """What its chain starts from. Later lines that start from the same thing go on with that chain."""
        return self.head.tex if self.head else ""

    @property
    def relation(self) -> str:
        return self.statement.relations[self.place]

    @property
    def right(self) -> Side:
        return self.statement.sides[self.place + 1]

    @property
    def opens(self) -> bool:
        """Whether it starts a chain, with a left side of its own."""
        return self.place == 0 and bool(self.statement.sides[0].tokens)


@dataclass
class Outline:
    passages: list[Passage] = field(default_factory=list)
    inclusions: int = 0


def outline(sources: Sequence[Source]) -> Outline:
    result = Outline()
    macros: dict[str, Macro] = {}
    heading, wrt = None, []
    for source in sources:
        for fragment in Scanner(source.text, source.is_tex, macros):
            if fragment.kind == "heading":
                heading = heading if heading and _TASK.match(heading) else fragment.text
            elif fragment.kind == "include":
                result.inclusions += 1
            elif fragment.kind == "wrt":
                wrt = [fragment.text]
            else:
                passage = Passage(source, fragment.start, fragment.kind, fragment.text, heading=heading)
                result.passages.append(passage)
                heading = None
                if len(result.passages) > MAX_PASSAGES:
                    passage.kind = "display"
                    passage.error = (
                        f"the limit of {MAX_PASSAGES:,} formulas is reached, and the rest is not read"
                    )
                    return result
                _read(passage, macros)
                if passage.kind == "display":
                    passage.wrt, wrt = wrt, []
    return result


def _read(passage: Passage, macros: dict[str, Macro]) -> None:
    if passage.kind == "unclosed":
        passage.kind, passage.error = "display", "this display is never closed"
        return
    try:
        text = passage.text.strip("$") if passage.kind == "assume" else passage.text
        passage.display = read_display(text, passage.start, macros)
    except ReadError as error:
        passage.error = str(error)
    except RecursionError:
        passage.error = "the formula nests too deeply"
    if (
        not passage.error
        and not passage.holds_a_relation
        and not passage.display.ranges
        and _A_RELATION.search(passage.text)
    ):
        errors = [
            t.value for own in passage.display.statements for t in own.sides[0].tokens if t.type == "ERROR"
        ]
        brackets = sum(
            (t.type == "OPEN") - (t.type == "CLOSE")
            for own in passage.display.statements
            for t in own.sides[0].tokens
        )
        passage.error = errors[0] if errors else "its brackets do not match" if brackets else None


def links(passages: Sequence[Passage]) -> Iterator[Link]:
    """Every relation. A displayed one with no left side goes on from the display before."""
    last: Side | None = None
    head: Side | None = None
    for passage in passages:
        displayed = passage.kind == "display"
        if displayed and passage.error:
            last = head = None
        for statement in passage.display.statements:
            sides: list[Side | None] = list(statement.sides)
            own_head = sides[0]
            if not statement.sides[0].tokens:
                sides[0], own_head = (last, head) if displayed else (None, None)
            for place, (left, _) in enumerate(pairwise(sides)):
                yield Link(passage, statement, place, left, own_head)
            if (
                displayed
                and not statement.is_assumption
                and (
                    statement.relations or len(passage.display.statements) == 1 or statement.sides[0].readable
                )
            ):
                last, head = sides[-1], own_head
