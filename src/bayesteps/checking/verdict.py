"""What a check finds."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal

Status = Literal["proved", "refuted", "undecided", "defined", "unread"]
Values = dict[str, Fraction]


def _listed(values: Values) -> str:
    return ", ".join(f"{name} = {value}" for name, value in values.items())


@dataclass(frozen=True)
class Counterexample:
    """Small values at which a claim fails, and what each side comes to.

    For a ∝, `moved` holds the values that change at a second point, where the sides are `then`.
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
        For a refutation: small values, and what each side comes to.
    notes : list of str
        The discrepancy, advice, or the reason that there is no decision.
    """

    status: Status
    conditions: list[str] = field(default_factory=list)
    counterexample: Counterexample | None = None
    notes: list[str] = field(default_factory=list)
    plain_conditions: list[str] = field(default_factory=list, repr=False)
    claim: str = field(default="", repr=False)  # LaTeX

    def __bool__(self) -> bool:
        return self.status == "proved"

    @property
    def message(self) -> str:
        """Everything but the status, as plain text."""
        conditions = [f"if {' and '.join(self.plain_conditions)}"] if self.plain_conditions else []
        return "; ".join([*conditions, *map(str, filter(None, [self.counterexample])), *self.notes])

    def __repr__(self) -> str:
        return self.status + (f": {self.message}" if self.message else "")

    def _repr_markdown_(self) -> str:
        from bayesteps.checking.display import verdict_markdown

        return verdict_markdown(self)


def undecided(*notes: str) -> Verdict:
    return Verdict("undecided", notes=list(notes))


def defined(note: str) -> Verdict:
    return Verdict("defined", notes=[note])


def unread(reason: object) -> Verdict:
    return Verdict("unread", notes=[str(reason)])
