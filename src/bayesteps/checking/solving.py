"""Equations that are being solved. They are no identities, so each is compared with the one before it."""

import re
from collections.abc import Collection
from dataclasses import replace

from bayesteps.checking import prover, wording
from bayesteps.checking.case import Case, Claim
from bayesteps.checking.problem import Problem
from bayesteps.checking.refuter import refute
from bayesteps.checking.verdict import Verdict, undecided
from bayesteps.latex import premises, tree
from bayesteps.latex.alphabet import shown
from bayesteps.latex.errors import ReadError
from bayesteps.latex.scope import Scope
from bayesteps.latex.symbolic import from_sympy
from bayesteps.latex.tree import Node

EQUIVALENT = "it is equivalent to the equation before it"


def unhatted(key: str) -> str:
    """The unknown that an estimate is of: θ for θ̂ and for θ̂_MLE."""
    return re.sub(r"hat(_(?:MLE?|MAP|mle|map|MM|MoM)\b)?", "", key)


def is_score_equation(scope: Scope, claim: Claim) -> bool:
    """Whether a derivative, at the head of the chain, is being set to zero."""
    if "0" not in (claim.left.tex, claim.right.tex):
        return False
    try:
        case = Case(scope, claim)
        head = case.reading.side(claim.head) if claim.head else case.left
    except ReadError:
        return False
    return "derivative" in (head.op, case.left.op, case.right.op)


def may_be_an_equation(
    scope: Scope, claim: Claim, strictly: bool = False, undefined: Collection[str] = ()
) -> str | None:
    """Why a claim that is no identity may be an equation to solve; `strictly` takes only clear signs."""
    if claim.relation != "=":
        return None
    if is_score_equation(scope, claim):
        return "a derivative set to zero is an equation to solve, not an identity"
    case = Case(scope, claim, undefined=undefined)
    real = [side.names - case.premises.whole for side in (case.left, case.right)]
    if not strictly and all(real) and real[0].isdisjoint(real[1]):
        return "it is no identity: its two sides have no name in common, so it may be an equation to solve"
    for side, other in ((case.left, case.right), (case.right, case.left))[: 1 if strictly else 2]:
        if side.op == "variable" and side.value not in other.names and side.value not in case.premises.whole:
            name = shown(side.value)
            return f"it is no identity, but it may define {name} or be an equation to solve for it"
        unknowns = [name for name in other.names - case.premises.whole if "[" not in name]
        integrates = any(
            own.op == "integral" or (own.op == "sum" and own.args[1] == tree.ZERO) for own in other.walk()
        )
        usual = side in (tree.ZERO, tree.ONE) and (integrates or not unknowns)  # of an identity
        if not strictly and not side.names and other.names and not usual:
            return "it is no identity, but it may be an equation to solve"
    return None


def equivalence(scope: Scope, before: Claim, claim: Claim, undefined: Collection[str] = ()) -> Verdict:
    """Whether two equations have the same solutions. A name and its hatted form count as one unknown."""
    first, second = (Case(scope, own, undefined=undefined) for own in (before, claim))
    hatted = {
        tree.variable(name): tree.variable(unhatted(name))
        for name in first.names | second.names
        if "hat" in name
    }
    hatted = {
        old: new
        for old, new in hatted.items()
        if (old.value in first.names) != (old.value in second.names)
        and new.value in first.names | second.names
    }
    sides = [tree.substitute(node, hatted) for node in (first.left, first.right, second.left, second.right)]
    facts = [(tree.substitute(value, hatted), bound) for value, bound in second.premises.facts]
    known = premises.gather(first.reading, sides, facts)
    problem = Problem(sides[0] - sides[1], sides[2] - sides[3], known)
    proof = prover.prove_equivalent(problem)
    if (
        proof.proved
        and refute(Problem(problem.left, problem.left, known, also=[problem.right]), thorough=False).defined
    ):
        verdict = proof.verdict(EQUIVALENT)
    else:
        verdict = undecided(
            "it is no identity, and could not be shown to be equivalent to the equation before it"
        )
    if (solved := prover.solution(problem)) is None:
        return verdict
    values = {tree.variable(solved[0].name): from_sympy(solved[1])}

    def at_solution(node: Node) -> Node:
        return tree.substitute(node, values)

    held = replace(known, facts=[(at_solution(value), bound) for value, bound in known.facts])
    if refute(Problem(at_solution(sides[0]), at_solution(sides[1]), held), thorough=False).counterexample:
        return verdict  # the value found does not solve the first equation everywhere, so it shows nothing
    found = refute(
        Problem(at_solution(sides[2]), at_solution(sides[3]), held, also=[at_solution(problem.left)]),
        thorough=not verdict,
    )
    if found.counterexample is None:
        return verdict
    if verdict:
        return undecided(f"the algebra and the numbers disagree: {found.counterexample}")
    value = f"{shown(solved[0].name)} = {wording.plain(solved[1])}"
    note = f"that is with {value}, which solves the equation before it"
    return Verdict("refuted", counterexample=found.counterexample, notes=[note])
