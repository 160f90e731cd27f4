"""The one checker: a claim in a scope goes in, and a verdict comes out."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, product
from typing import Any

from bayesteps.algebra.signs import POSITIVE
from bayesteps.checking import particulars, prover
from bayesteps.checking.problem import Problem
from bayesteps.checking.proportion import Dropped, dropped, without_evidence
from bayesteps.checking.refuter import has_a_point, refute
from bayesteps.checking.verdict import Verdict, undecided
from bayesteps.latex import premises, tree
from bayesteps.latex.alphabet import shown
from bayesteps.latex.declarations import mentions
from bayesteps.latex.errors import ReadError
from bayesteps.latex.joint import UNSTATED
from bayesteps.latex.reading import Reading
from bayesteps.latex.scope import Scope
from bayesteps.latex.statements import Range, Side, Statement
from bayesteps.latex.symbolic import from_sympy
from bayesteps.latex.terms import Site
from bayesteps.latex.tree import Bound, Node

MAX_READINGS = 48
_CONSTANT = re.compile(r"([cCKZ]|[cC]onst|constant|cst)(prime)*(_\w+)?")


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
        return Verdict(
            "proved",
            [c.latex for c in proof.conditions],
            plain_conditions=[c.plain for c in proof.conditions],
        )
    if proof.obstacle:
        return undecided(proof.obstacle)
    if finding.gave_up:
        return undecided("the algebra could not settle it, and it is too costly to try with numbers")
    if not defined:
        return undecided("no point was found at which the assumptions hold and both sides are defined")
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
        stated = [*scope.totals, *scope.example_totals * given]
        self.means = list(
            {mean.key: mean for own in stated if (mean := particulars.mean_in(reading, *own))}.values()
        )
        values = particulars.given_values(reading) if given else {}
        values = {
            old: new for old, new in values.items() if old.op != "named" or not old.value.endswith("bar")
        }
        if self.means or values:

            def particular(node: Node) -> Node:
                named = {old: new for old, new in values.items() if old.op == "named"}
                return tree.substitute(
                    particulars.centred(reading, tree.substitute(node, named), self.means), values
                )

            sides = list(map(particular, sides))
            self.premises.facts = [(particular(value), bound) for value, bound in self.premises.facts]
            self.premises.whole -= {mean.key for mean in self.means}
            self.means = [mean._replace(size=values.get(mean.size, mean.size)) for mean in self.means]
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
                f"it holds in {_names(self.dropped.other)}, but not in {_names(self.wrt)}; choose with wrt"
            )
        singles = self.wrt if len(self.wrt) > 1 and self.dropped.guessed else []
        if holding := [x for x in singles if decide(self.problem([x])).status != "refuted"]:
            return undecided(
                f"it is not clear what the ∝ is in, and it may hold in {_names(holding)}; say which, with wrt"
            )
        return replace(verdict, notes=[] if self.dropped.stated else [f"the ∝ is in {_names(self.wrt)}"])


def _names(variables: Sequence[Node | str]) -> str:
    return ", ".join(shown(tree.stem_of(x if isinstance(x, str) else x.value)) for x in variables)


def judge(scope: Scope, claim: Claim, **options: Any) -> Verdict:
    """The verdict under the default reading, unless it fails there and another may be meant."""
    case = Case(scope, claim, **options)
    verdict = case.decide()
    if verdict.status != "refuted":
        return (
            verdict
            if verdict
            else replace(verdict, notes=[*verdict.notes, *_advice(scope, claim, case, options)])
        )
    if len(choices := list(islice(_other_readings(case.reading.sites), MAX_READINGS + 1))) > MAX_READINGS:
        return undecided(
            "it fails as it is read by default, but has too many other readings to try; add brackets"
        )
    for choice in choices:
        other = _verdict_under(scope, claim, choices=choice, **options)
        if other is not None and (other.status == "proved" or _is_open(other)):
            advice = " and ".join(dict.fromkeys(site.advice for site, pick in choice.items() if pick))
            return undecided(f"it fails as it is read by default, but not under another reading; {advice}")
    if reason := _unstated(scope, case):
        return undecided(reason)
    notes = [
        prover.discrepancy(case.problem()),
        *verdict.notes,
        *_hints(scope, claim, case, verdict, options),
    ]
    return replace(verdict, notes=[note for note in notes if note])


def _is_open(verdict: Verdict) -> bool:
    """Undecided under a reading that makes sense, so that the claim may well hold under it."""
    return verdict.status == "undecided" and not any("no point" in note for note in verdict.notes)


def _verdict_under(scope: Scope, claim: Claim, **options: Any) -> Verdict | None:
    try:
        return Case(scope, claim, **options).decide()
    except ReadError:
        return None


def _holds_under(scope: Scope, claim: Claim, **options: Any) -> bool:
    try:
        problem = Case(scope, claim, **options).problem()
    except ReadError:
        return False
    return prover.prove(problem).proved and refute(problem, thorough=False).counterexample is None


def _other_readings(sites: Mapping[Site, int]) -> Iterator[dict[Site, int]]:
    """Every other combination of readings."""
    picks = islice(product(*map(range, sites.values())), 1, MAX_READINGS + 2)
    for pick in sorted(picks, key=lambda own: sum(map(bool, own))):
        yield dict(zip(sites, pick, strict=True))


def _unstated(scope: Scope, case: Case) -> str | None:
    """A claim with a constant that nothing defines may hold for the right value of it."""
    if case.wrt is None and any(name.startswith(UNSTATED) for name in case.names):
        return "the model gives a density in it only up to a constant"
    variance = scope.definitions.get("s^2")
    if variance and not mentions(scope, variance.value) and any("[" in name for name in case.names):
        return "the sample variance is set to a number, and such a constraint on the sample is not followed"
    for name in sorted(case.left.names ^ case.right.names):
        if case.wrt is None and _CONSTANT.fullmatch(name) and not case.reading.joint.connected([name]):
            return f"{shown(name)} has no definition; if it is a constant that does not matter, write ∝"
    return None


def _hints(
    scope: Scope, claim: Claim, case: Case, verdict: Verdict, options: dict[str, Any]
) -> Iterator[str]:
    """What would make a refuted claim true."""
    for family in sorted(case.reading.families, key=lambda own: own.name):
        usual = scope.variants.get(family, list(family.parameters)[-1])
        for variant in (own for own in family.variants if own != usual):
            meaning = f"{family.name} takes its {variant}, not its {usual}"
            if _holds_under(scope, claim, variants={family: variant}, **options):
                yield f"it holds if {meaning}; to say so, assume '{family.spellings[0]}: {variant}'"
            elif scope.lines and _holds_under(
                scope, claim, variants={family: variant}, variants_in_model=False, **options
            ):
                yield f"it holds if, on this line alone, {meaning}"
    assert verdict.counterexample is not None
    values = [*verdict.counterexample.values.items(), *verdict.counterexample.moved.items()]
    negative = sorted(
        name for name in case.names if any(text == shown(name) and value < 0 for text, value in values)
    )
    for names in [*([name] for name in negative if len(negative) > 1), negative][-6:] if negative else ():
        if _holds_under(scope, _bounded(claim, names, ()), **options):
            yield f"it holds if {' and '.join(f'{shown(name)} > 0' for name in names)}"
            break


def _bounded(claim: Claim, positive: Sequence[str], below_one: Sequence[str]) -> Claim:
    values = [*map(tree.variable, positive), *(tree.ONE - tree.variable(name) for name in below_one)]
    return replace(claim, extra=[*claim.extra, *((value, Bound(POSITIVE, assumed=True)) for value in values)])


def _advice(scope: Scope, claim: Claim, case: Case, options: dict[str, Any]) -> Iterator[str]:
    """Signs that would let the algebra sum a series."""
    names = sorted(name for name in case.names - case.premises.whole if "[" not in name)
    if any(
        own.op == "sum" and own.value in own.args[0].names
        for side in (case.left, case.right)
        for own in side.walk()
    ):
        for below_one in ((), names) if 0 < len(names) < 4 else ():
            if _holds_under(scope, _bounded(claim, names, below_one), **options):
                yield "it is proved if you assume " + " and ".join(
                    f"0 < {shown(own)}" + " < 1" * bool(below_one) for own in names
                )
                return
