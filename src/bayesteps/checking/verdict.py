"""What a check finds."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Literal

from bayesteps.checking.inert import markdown_text
from bayesteps.checking.questions import Question

Status = Literal["proved", "refuted", "undecided", "defined", "unread"]
Rows = tuple[tuple[Fraction, ...], ...]
Values = dict[str, Fraction | Rows]
MARKS = {"proved": "✓", "refuted": "✗", "undecided": "?", "defined": "≔", "unread": "…"}
_MOST_VALUES = 14  # in a message


def spelt(value: Fraction | Rows) -> str:
    """A matrix is written row by row, as [1 2; 3 4]."""
    if isinstance(value, tuple):
        return f"[{'; '.join(' '.join(map(spelt, row)) for row in value)}]"
    return str(value) if value.denominator < 1000 else f"{float(value):.6g}"


def _listed(values: Values) -> str:
    shown = [f"{name} = {spelt(value)}" for name, value in values.items()]
    return ", ".join(shown if len(shown) <= _MOST_VALUES else [*shown[: _MOST_VALUES - 1], "…"])


@dataclass(frozen=True)
class Counterexample:
    """Small values at which a claim fails, and what each side comes to.

    A matrix is a tuple of rows. Where the sides are matrices, `left` and `right` are the entries that differ
    most. For a ∝, `moved` holds the values that change at a second point, where the sides are `then`.
    """

    values: Values
    left: float
    right: float
    moved: Values = field(default_factory=dict)
    then: tuple[float, float] | None = None
    text: str = ""  # the two sides, or their ratios, to as many digits as tell them apart

    @property
    def place(self) -> str:
        """The values alone, as text."""
        return _listed(self.values)

    def __str__(self) -> str:
        start = f"at {self.place}, " if self.values else ""
        return start + self.text + (f" at {_listed(self.moved)}" if self.moved else "")


@dataclass(frozen=True)
class Verdict:
    """The outcome of checking one claim. It is true only if the claim was proved.

    Attributes
    ----------
    status : str
        ``"proved"``, ``"refuted"`` or ``"undecided"``; in a document, also ``"defined"`` or ``"unread"``.
    conditions : list of str
        What both sides need, beyond the assumptions, to be defined or to converge. Each is LaTeX.
    counterexample : Counterexample or None
        Small values at which it fails. An undecided step has them too if its notes say what could save it.
    notes : list of str
        The discrepancy, advice, or the reason that there is no decision.
    basis : list of str
        What the verdict rests on: lines or definitions, conventions, and the variables of a ∝.
    """

    status: Status
    conditions: list[str] = field(default_factory=list)
    counterexample: Counterexample | None = None
    notes: list[str] = field(default_factory=list)
    basis: list[str] = field(default_factory=list, repr=False)
    plain_conditions: list[str] = field(default_factory=list, repr=False)
    claim: str = field(default="", repr=False)  # LaTeX
    sides: tuple[str, ...] = field(default=(), repr=False)  # those of the link that failed, in LaTeX
    question: Question | None = field(default=None, repr=False, compare=False)

    def __bool__(self) -> bool:
        return self.status == "proved"

    @property
    def heading(self) -> str:
        return f"{MARKS[self.status]} {self.status.capitalize()}"

    @property
    def message(self) -> str:
        """Everything but the status, as plain text."""
        conditions = [f"if {' and '.join(self.plain_conditions)}"] if self.plain_conditions else []
        return "; ".join([*conditions, *map(str, filter(None, [self.counterexample])), *self.notes])

    def __repr__(self) -> str:
        return self.status + (f": {self.message}" if self.message else "")

    def _repr_markdown_(self) -> str:
        maths = f"$$\n{self.claim}\n$$\n\n" if self.claim else ""
        message = f": {markdown_text(self.message)}" if self.message else ""
        return f"{maths}**{self.heading}**{message}."

    def noting(self, *notes: str) -> Verdict:
        return replace(self, notes=[*self.notes, *filter(None, notes)])

    def assuming(self, conditions: Mapping[str, str]) -> Verdict:
        """A proof with more conditions, each in LaTeX and in words."""
        if not self:
            return self
        tex, plain = [*conditions, *self.conditions], [*conditions.values(), *self.plain_conditions]
        return replace(self, conditions=tex, plain_conditions=plain)

    def unless(self, doubt: str) -> Verdict:
        """A failure that is not on firm ground."""
        return replace(self, status="undecided", notes=[f"so it fails, unless {doubt}"])


def undecided(*notes: str) -> Verdict:
    return Verdict("undecided", notes=list(notes))


def defined(note: str) -> Verdict:
    return Verdict("defined", notes=[note])


def unread(reason: object) -> Verdict:
    return Verdict("unread", notes=[str(reason)])
