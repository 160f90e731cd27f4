"""What checking a document finds, for a terminal, for a program and for a notebook."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from bayesteps.checking.display import MARKS, markdown_text
from bayesteps.checking.verdict import Status, Verdict

STATUSES: tuple[Status, ...] = ("proved", "defined", "refuted", "undecided", "unread")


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

    @property
    def status(self) -> Status:
        return self.verdict.status

    @property
    def place(self) -> str:
        return printable(self.file) + (f":cell {self.cell}" if self.cell else "") + f":{self.line}"

    def as_json(self) -> dict[str, Any]:
        return {
            "file": self.file,
            **({"cell": self.cell} if self.cell else {}),
            "line": self.line,
            "status": self.status,
            "conditions": self.verdict.conditions,
            "message": self.verdict.message,
        }

    def __str__(self) -> str:
        if self.status in ("proved", "defined"):
            return printable(f"{self.place}: {self.status} {self.verdict.message}".rstrip())
        remarks = [*map(str, filter(None, [self.verdict.counterexample])), *self.verdict.notes]
        return "\n".join(
            [
                f"{self.place}: {self.status}",
                *(f"    {printable(text)}" for text in [f"| {self.source}", *remarks]),
            ]
        )

    def _repr_markdown_(self) -> str:
        where = f"cell {self.cell}, " * bool(self.cell) + f"line {self.line}"
        plain = self.status == "defined" or not self.verdict.message
        heading = f"{MARKS[self.status]} {where.capitalize()} is {self.status}:"
        words = f"**{heading}** {markdown_text(self.verdict.message)}."
        if not self.verdict.claim:
            return f"{words}\n\n> {markdown_text(self.source)}"
        tag = MARKS["proved"] if self.status == "proved" else self.status
        return f"$$\n{self.verdict.claim} \\tag*{{{tag} ({where})}}\n$$" + ("" if plain else f"\n\n{words}")


def _counted(number: int, singular: str, plural: str) -> str:
    return f"{number} {singular if number == 1 else plural}"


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
    inline_relations: int = 0  # those that defined nothing
    bare_displays: int = 0  # those with no relation
    inclusions: int = 0  # files named by \input, which is never followed

    @property
    def exit_status(self) -> int:
        """0 if all is proved or defined, 1 if something is refuted, else 3."""
        statuses = {finding.status for finding in self.findings}
        return 1 if "refuted" in statuses else 0 if statuses and statuses <= {"proved", "defined"} else 3

    @property
    def count(self) -> str:
        unchecked = [
            _counted(self.inline_relations, "inline relation", "inline relations"),
            _counted(self.bare_displays, "display with no relation", "displays with no relation"),
            *[_counted(self.inclusions, "included file", "included files")] * bool(self.inclusions),
        ]
        found = (
            tally(self.findings)
            if self.findings
            else "no displayed relation was found (a display stands between $$ and $$)"
        )
        some = self.inline_relations or self.bare_displays or self.inclusions
        return f"{found}; not checked: {', '.join(unchecked)}" if some else found

    def text(self, everything: bool = False) -> str:
        """The report. Without `everything`, definitions and steps proved outright are only counted."""
        lines = [str(own) for own in self.findings if everything or own.status not in ("proved", "defined")]
        hedged: dict[str, list[Finding]] = {}
        for own in (own for own in self.findings if own.verdict.conditions and not everything):
            hedged.setdefault(own.verdict.message, []).append(own)
        for first, *rest in hedged.values():
            lines.append(
                str(first)
                + f" (and so are {len(rest)} later steps)".replace("are 1 later steps", "is a later step")
                * bool(rest)
            )
        return "\n".join([*lines, f"{printable(self.file)}: {self.count}"])

    def __repr__(self) -> str:
        return self.text()

    def _repr_markdown_(self) -> str:
        count = f"**{markdown_text(self.file)}**: {self.count}."
        return "\n\n".join([*(finding._repr_markdown_() for finding in self.findings), count])
