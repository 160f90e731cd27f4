"""A claim under one reading: the prover and the refuter each have their say."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from bayesteps.checking import prover
from bayesteps.checking.particulars import Particulars
from bayesteps.checking.problem import Problem
from bayesteps.checking.proportion import Dropped, dropped, names_of, without_evidence
from bayesteps.checking.refuter import has_a_point, refute
from bayesteps.checking.verdict import Verdict, undecided
from bayesteps.latex import premises
from bayesteps.latex.errors import ReadError
from bayesteps.latex.reading import Reading
from bayesteps.latex.scope import Scope
from bayesteps.latex.statements import Range, Side, Statement
from bayesteps.latex.symbolic import from_sympy
from bayesteps.latex.tree import Bound, Node

NOWHERE = "no point was found at which the assumptions hold and both sides are defined"


@dataclass
class Claim:
    left: Side
    relation: str  # = or ∝
    right: Side
    head: Side | None = None  # where its chain starts, if not at `left`
    wrt: Sequence[Side] = ()
    local: Sequence[Statement | Range] = ()  # assumptions for this claim alone
    extra: list[premises.Fact] = field(default_factory=list)


def decide(problem: Problem) -> Verdict:
    """Run the prover and the refuter, each on its own."""
    proof = prover.prove(problem)
    finding = refute(problem, thorough=not proof.proved)
    if finding.counterexample and proof.proved:
        return undecided(f"the algebra and the numbers disagree: {finding.counterexample}")
    if finding.counterexample:
        return Verdict("refuted", counterexample=finding.counterexample)
    defined = finding.defined
    if proof.proved and finding.gave_up and proof.needs is not None:
        defined = has_a_point(
            problem, [(from_sympy(expr), Bound(signs, assumed=True)) for expr, signs in proof.needs]
        )
    if proof.proved and defined:
        return proof.verdict()
    if proof.obstacle:
        return undecided(proof.obstacle)
    if finding.gave_up:
        return undecided("the algebra could not settle it, and it is too costly to try with numbers")
    if not defined:
        return undecided(NOWHERE)
    return undecided("no counterexample was found, but the algebra could not prove it")


class Case:
    """A claim under one reading."""

    def __init__(self, scope: Scope, claim: Claim, given: bool = False, **options: Any) -> None:
        """With `given`, the numbers of the document's example are put in."""
        self.reading = reading = Reading(scope, **options)
        self.dropped: Dropped = dropped(reading, claim.head or claim.left, claim.wrt, claim.relation == "∝")
        sides = [reading.side(side, self.dropped.subject) for side in (claim.left, claim.right)]
        for own, other in (sides, sides[::-1]):
            integrated = {part.value for part in own.walk() if part.op == "integral"} & reading.limitless
            if claim.relation == "=" and (integrated - own.names) & other.names:
                raise ReadError("an antiderivative is not read; give the integral its limits")
        facts = [*claim.extra, *(fact for own in claim.local for fact in premises.facts_in(reading, own))]
        self.premises = premises.gather(reading, sides, facts)
        put_in = Particulars(reading, given)
        self.means = put_in.means
        if put_in.means or put_in.values:
            sides = list(map(put_in, sides))
            self.premises.facts = [(put_in(value), bound) for value, bound in self.premises.facts]
            self.premises.whole -= {mean.key for mean in self.means}
        self.left, self.right = sides
        self.names = self.left.names | self.right.names
        self.wrt = self.dropped.among(self.left, self.right, self.premises) if claim.relation == "∝" else None

    def problem(self, wrt: Sequence[Node | str] | None = None) -> Problem:
        if self.wrt is None:
            return Problem(self.left, self.right, self.premises, means=self.means)
        wrt = list(wrt or self.wrt)
        return Problem(
            without_evidence(self.left, wrt),
            without_evidence(self.right, wrt),
            self.premises,
            wrt,
            means=self.means,
        )

    def decide(self) -> Verdict:
        if self.wrt == []:
            return undecided("the ∝ is in none of the model's unknowns; say what it is in, with wrt")
        verdict = decide(self.problem())
        if verdict.status != "refuted" or self.wrt is None:
            return verdict
        if self.dropped.other and decide(self.problem(self.dropped.other)):
            return undecided(
                f"it holds in {names_of(self.dropped.other)}, but not in {names_of(self.wrt)}; "
                "choose with wrt"
            )
        singles = self.wrt if len(self.wrt) > 1 and self.dropped.guessed else []
        if holding := [x for x in singles if decide(self.problem([x])).status != "refuted"]:
            return undecided(
                f"it is not clear what the ∝ is in, and it may hold in {names_of(holding)}; "
                "say which, with wrt"
            )
        return replace(verdict, notes=[] if self.dropped.stated else [f"the ∝ is in {names_of(self.wrt)}"])
