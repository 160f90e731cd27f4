"""Advice that goes with a verdict: what small change would make the claim provable."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from bayesteps.algebra.signs import POSITIVE
from bayesteps.checking import prover
from bayesteps.checking.case import Case, Claim
from bayesteps.checking.problem import Problem
from bayesteps.checking.proportion import without_evidence
from bayesteps.checking.refuter import refute
from bayesteps.checking.verdict import Verdict
from bayesteps.latex import tree
from bayesteps.latex.alphabet import shown
from bayesteps.latex.errors import ReadError
from bayesteps.latex.scope import Scope
from bayesteps.latex.tree import Bound


def _holds_under(scope: Scope, claim: Claim, **options: Any) -> bool:
    try:
        problem = Case(scope, claim, **options).problem()
    except ReadError:
        return False
    return prover.prove(problem).proved and refute(problem, thorough=False).counterexample is None


def for_a_refutation(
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


def for_a_series(scope: Scope, claim: Claim, case: Case, options: dict[str, Any]) -> Iterator[str]:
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


def in_the_subject(case: Case) -> str | None:
    """Two densities of x that differ may still have a ratio that varies simply with x."""
    x = case.dropped.subject
    if case.wrt is not None or x is None or x.op != "variable":
        return None
    left, right = (without_evidence(side, [x.value]) for side in (case.left, case.right))
    problem = Problem(left, right, case.premises, [x.value])
    return (
        "only the normalising constant differs"
        if prover.prove(problem).proved
        else prover.discrepancy(problem)
    )
