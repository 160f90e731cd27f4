"""The one checker: a claim in a scope goes in, and a verdict comes out."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice, product
from typing import Any

from bayesteps.checking import hints, prover
from bayesteps.checking.case import NOWHERE, Case, Claim
from bayesteps.checking.verdict import Verdict, undecided
from bayesteps.latex.alphabet import shown
from bayesteps.latex.declarations import mentions
from bayesteps.latex.errors import ReadError
from bayesteps.latex.joint import UNSTATED
from bayesteps.latex.scope import Scope
from bayesteps.latex.terms import Site

MAX_READINGS = 48
_STATISTIC = re.compile(r"S_(xx|xy|yy)")
_CONSTANT = re.compile(r"([cCKZ]|[cC]onst|constant|cst)(prime)*(_\w+)?")


def judge(scope: Scope, claim: Claim, **options: Any) -> Verdict:
    """The verdict under the default reading, unless it fails there and another may be meant."""
    case = Case(scope, claim, **options)
    verdict = case.decide()
    if verdict.status != "refuted":
        return (
            verdict
            if verdict
            else replace(verdict, notes=[*verdict.notes, *hints.for_a_series(scope, claim, case, options)])
        )
    if len(choices := list(islice(_other_readings(case.reading.sites), MAX_READINGS + 1))) > MAX_READINGS:
        return undecided(
            "it fails as it is read by default, but has too many other readings to try; add brackets"
        )
    for choice in choices:
        other = _verdict_under(scope, claim, choices=choice, **options)
        if other is not None and other.status != "refuted" and NOWHERE not in other.notes:
            advice = " and ".join(dict.fromkeys(site.advice for site, pick in choice.items() if pick))
            return undecided(f"it fails as it is read by default, but not under another reading; {advice}")
    if reason := _unstated(scope, case):
        return undecided(reason)
    notes = [
        hints.in_the_subject(case) or prover.discrepancy(case.problem()),
        *verdict.notes,
        *hints.for_a_refutation(scope, claim, case, verdict, options),
    ]
    return replace(verdict, notes=[note for note in notes if note])


def _verdict_under(scope: Scope, claim: Claim, **options: Any) -> Verdict | None:
    try:
        return Case(scope, claim, **options).decide()
    except ReadError:
        return None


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
        if _STATISTIC.fullmatch(name) and not case.reading.joint.connected([name]):
            return f"{shown(name)} has no definition; give it a formula"
        if case.wrt is None and _CONSTANT.fullmatch(name) and not case.reading.joint.connected([name]):
            return f"{shown(name)} has no definition; if it is a constant that does not matter, write ∝"
    return None
