"""What checking a document finds, for a terminal, for a program and for a notebook."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from bayesteps.checking.inert import markdown_text
from bayesteps.checking.verdict import MARKS, Status, Verdict

STATUSES: tuple[Status, ...] = ("proved", "defined", "refuted", "undecided", "unread")
DIFFERS = "it differs from the model of the question"
Progress = Literal["reached", "not worked out", "not reached"]
_EMPTY = "no relation was found (maths stands between $ and $)"
_MOST_PLACES = 8  # listed for one reason


def place_in_words(cell: int | None, line: int) -> str:
    return f"cell {cell}, " * bool(cell) + f"line {line}"


def printable(text: str) -> str:
    """A stranger's text, with nothing in it that a terminal would act on."""
    return "".join(c if c.isprintable() else " " for c in text)


@dataclass(frozen=True)
class Finding:
    """One relation of a document, and the verdict on it."""

    file: str
    line: int  # where its right-hand side starts
    cell: int | None  # in a notebook, counting every cell from 1
    verdict: Verdict
    source: str  # the part of that line at which it stands
    inline: bool = False
    rests_on_a_key: bool = False

    @property
    def status(self) -> Status:
        return self.verdict.status

    @property
    def place(self) -> str:
        return printable(self.file) + (f":cell {self.cell}" if self.cell else "") + f":{self.line}"

    @property
    def where(self) -> str:
        return place_in_words(self.cell, self.line)

    @property
    def differs(self) -> bool:
        """Whether it is a model line that is not the key's."""
        return DIFFERS in self.verdict.notes

    @property
    def _basis(self) -> list[str]:
        return [f"basis: {'; '.join(self.verdict.basis)}"] * bool(self.verdict.basis)

    def as_json(self) -> dict[str, Any]:
        return {
            "file": self.file,
            **({"cell": self.cell} if self.cell else {}),
            "line": self.line,
            "inline": self.inline,
            "status": self.status,
            "conditions": self.verdict.conditions,
            "message": self.verdict.message,
            "basis": self.verdict.basis,
        }

    def __str__(self) -> str:
        """A failure takes a few lines, and anything else one."""
        verdict, heading = self.verdict, f"{self.place}: {self.status}"
        basis = self._basis
        if self.status != "refuted" and not verdict.counterexample:
            return printable(
                ": ".join(filter(None, [heading, "; ".join(filter(None, [verdict.message, *basis]))]))
            )
        remarks = [
            f"| {self.source}",
            *map(str, filter(None, [verdict.counterexample])),
            *verdict.notes,
            *basis,
        ]
        return "\n".join([heading, *(f"    {printable(text)}" for text in remarks)])

    def _repr_markdown_(self) -> str:
        where = self.where
        plain = self.status == "defined" or not self.verdict.message
        heading = f"{MARKS[self.status]} {where.capitalize()} is {self.status}:"
        basis = [f"({own})" for own in self._basis if self.verdict.counterexample]
        words = f"**{heading}** {markdown_text(' '.join([self.verdict.message, *basis]))}."
        if not self.verdict.claim:
            return f"{words}\n\n> {markdown_text(self.source)}"
        tag = MARKS["proved"] if self.status == "proved" else self.status
        return f"$$\n{self.verdict.claim} \\tag*{{{tag} ({where})}}\n$$" + ("" if plain else f"\n\n{words}")


@dataclass(frozen=True)
class GoalFinding:
    """How far a document gets towards one goal of a key, and where."""

    number: int
    name: str
    status: Progress
    where: str

    @property
    def is_reached(self) -> bool:
        return self.status == "reached"

    def __str__(self) -> str:
        name = f"goal {self.number}" + f" ({self.name})" * bool(self.name)
        return printable(f"{name} is {self.status}" + f" at {self.where}" * bool(self.where))


def tally(findings: Iterable[Finding]) -> str:
    counts = Counter(finding.status for finding in findings)
    return ", ".join(
        f"{counts[status]} {status}" for status in STATUSES if counts[status] or status == "refuted"
    )


@dataclass(repr=False)
class Report:
    """The findings for one document, in order, and the count of what went unchecked.

    It prints as the command's report does, and in a notebook it shows each line typeset with its verdict.
    """

    file: str
    findings: list[Finding] = field(default_factory=list)
    goals: list[GoalFinding] = field(default_factory=list)

    @property
    def missed(self) -> list[GoalFinding]:
        return [own for own in self.goals if not own.is_reached]

    @property
    def has_another_model(self) -> bool:
        return any(own.differs for own in self.findings)

    @property
    def first_slip(self) -> Finding | None:
        """The first line that fails, on firm ground or not, or that departs from the key's model."""
        failing = (
            own
            for own in self.findings
            if own.status == "refuted" or own.verdict.counterexample or own.differs
        )
        return next(failing, None)

    @property
    def fault_as_a_key(self) -> str:
        """Of a key that was marked against itself: why it cannot be used, if so."""
        places = {own.where for own in self.goals}
        fails = any(own.verdict.counterexample and own.where in places for own in self.findings)
        if fails or self.exit_status == 1:
            return f"the key has a step that fails:\n{self.text()}"
        return f"the key has a goal that cannot be read:\n{self.text()}" * bool(self.missed)

    @property
    def exit_status(self) -> int:
        """1 if something is refuted. 0 if every goal is reached, and all is proved or defined. Else 3.

        Where there is no goal, 0 also needs something to be proved.
        """
        statuses = {finding.status for finding in self.findings}
        is_right = statuses <= {"proved", "defined"} and (
            not self.missed if self.goals else "proved" in statuses
        )
        return 1 if "refuted" in statuses else 0 if is_right else 3

    @property
    def count(self) -> str:
        goals = f"{len(self.goals) - len(self.missed)} of {len(self.goals)} goals reached; " * bool(
            self.goals
        )
        goals += "the model differs; " * self.has_another_model
        return goals + (tally(self.findings) if self.findings else _EMPTY)

    def text(self, everything: bool = False) -> str:
        """The report. With `everything`, it has each relation in order.

        Otherwise refutations come first, and then the other steps that fail. Those that were left open, or
        proved on a condition, are listed by their reasons. The rest are only counted.
        """
        lines = map(str, self.findings) if everything else self._digest()
        goals = (f"{printable(self.file)}: {own}" for own in (self.goals if everything else self.missed))
        return "\n".join([*lines, *goals, f"{printable(self.file)}: {self.count}"])

    def _digest(self) -> Iterator[str]:
        failed = [own for own in self.findings if own.status == "refuted" or own.verdict.counterexample]
        yield from map(str, sorted(failed, key=lambda own: own.status != "refuted"))
        alike: dict[tuple[Status, str], list[Finding]] = {}
        for status in ("undecided", "unread", "proved"):
            for own in (
                own for own in self.findings if own.status == status and not own.verdict.counterexample
            ):
                if status != "proved" or own.verdict.conditions:
                    alike.setdefault((own.status, own.verdict.message), []).append(own)
        for (status, message), (first, *rest) in alike.items():
            here = f"{printable(first.file)}:"
            places = [
                *dict.fromkeys(own.place.removeprefix(here) for own in rest if own.place != first.place)
            ]
            more = f" and {len(places) - _MOST_PLACES} more" * (len(places) > _MOST_PLACES)
            also = f" (also at {', '.join(places[:_MOST_PLACES])}{more})" * bool(places)
            yield printable(f"{first.place}: {status}: {message}{also}")

    def __repr__(self) -> str:
        return self.text()

    def _repr_markdown_(self) -> str:
        goals = (f"{markdown_text(str(own).replace('goal', 'Goal', 1))}." for own in self.goals)
        count = f"**{markdown_text(self.file)}**: {self.count}."
        return "\n\n".join([*(finding._repr_markdown_() for finding in self.findings), *goals, count])
