"""Habits of writing that make a line false to the letter: numbers put in, rounding, and added constants."""

import re
from dataclasses import replace
from fractions import Fraction

from bayesteps.checking.case import Case, Claim
from bayesteps.checking.documents.parts import CONSTANT_WORDS
from bayesteps.checking.judge import judge
from bayesteps.checking.verdict import Counterexample, Verdict, undecided
from bayesteps.latex.declarations import written_names
from bayesteps.latex.reading import Reading
from bayesteps.latex.scope import Scope
from bayesteps.latex.statements import Side
from bayesteps.latex.tokens import Token


def judge_up_to_a_constant(scope: Scope, claim: Claim) -> Verdict:
    """``log f = g + const`` says that exp(log f) ∝ exp(g)."""
    is_logarithm = bool(re.match(r"\\(log|ln|ell)\b", (claim.head or claim.left).tex))
    words = {*CONSTANT_WORDS, *("C", "c", "K") * is_logarithm} - scope.definitions.keys()
    left, right = _without(claim.left, words), _without(claim.right, words)
    if claim.relation == "=" and (left, right) != (claim.left, claim.right):
        return judge(scope, _raised(claim, left, right))
    verdict = judge(scope, claim)
    loose = verdict.status == "refuted" and claim.relation == "∝" and is_logarithm
    if loose and judge(scope, _raised(claim, left, right)):
        return undecided(
            r"it holds up to an added constant, which ∝ does not say; write = ... + \text{const}"
        )
    return verdict


def _without(side: Side, words: set[str]) -> Side:
    ending = [t.value.key if t.type == "NAME" else t.value for t in side.tokens[1:][-2:]]
    return Side(side.tokens[:-2], side.position) if ending[:1] == ["+"] and ending[-1] in words else side


def _raised(claim: Claim, left: Side, right: Side) -> Claim:
    def exp(side: Side) -> Side:
        at = side.position
        return Side(
            [Token("FUNCTION", "exp", at), Token("OPEN", "(", at), *side.tokens, Token("CLOSE", "(", at)], at
        )

    head = claim.head or claim.left
    head = Side(head.tokens[1:]) if head.tokens and head.tokens[0].type == "FUNCTION" else head
    return replace(claim, left=exp(left), relation="∝", right=exp(right), head=head)


def with_numbers(scope: Scope, claim: Claim, refutation: Verdict) -> Verdict:
    """A line that is false in general may have the document's own numbers put into it, perhaps rounded."""
    joint = Reading(scope).joint
    allowed = {"e", "pi", "Gamma", "B", *(name.removesuffix("^2") for name in joint.unknowns)}
    numeric = written_names(claim.right) <= allowed
    if scope.values or scope.example_totals:
        special = judge(scope, claim, given=True)
        if special and not numeric:
            return undecided("it holds for the values that the document gives, but not in general")
        if special:
            return replace(special, notes=["with the values that the document gives"])
        refutation = special if numeric and special.status == "refuted" else refutation
    counted = any(token.type == "NUMBER" and float(token.value) > 2 for token in claim.right.tokens)
    if numeric and counted and any(map(joint.is_observed, Case(scope, claim, given=True).names)):
        return undecided("numbers seem to stand for the data here; give their values, as in n = 10")
    if refutation.counterexample and _may_be_rounding(claim, refutation.counterexample):
        return undecided(f"it is not exact, but its decimals may be rounded: {refutation.counterexample}")
    return refutation


def _may_be_rounding(claim: Claim, found: Counterexample) -> bool:
    """A decimal may be rounded if it is on one side only, and is no half or quarter."""
    left, right = ({t.value for t in own.tokens if t.type == "NUMBER"} for own in (claim.left, claim.right))
    decimals = [own for own in left ^ right if Fraction(own).denominator not in (1, 2, 4)]
    if found.values:  # in a formula the error can be any size; but 0.01, with one digit, is a choice
        return any(len(own.replace(".", "").lstrip("0")) > 1 for own in decimals)
    units = [10.0 ** -len(own.partition(".")[2]) for own in decimals]
    return bool(units) and abs(found.left - found.right) <= max(*units, 0.005 * abs(found.left))
