"""What became of each link, and the verdicts that this comes to once the whole document has been seen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

from bayesteps.checking.documents.outline import Link
from bayesteps.checking.documents.plan import Plan
from bayesteps.checking.judge import Judgement, may_hold
from bayesteps.checking.verdict import Status, Verdict, defined
from bayesteps.reading.claims import Claim
from bayesteps.reading.context import Definition, Entry
from bayesteps.terms import Defined
from bayesteps.terms.arithmetic import number

_OTHER = number(Fraction(9, 8))


@dataclass(frozen=True)
class Outcome:
    judgement: Judgement
    equation: Claim | None = None  # the link as an equation, if the next line may follow from it
    follows: Link | None = None  # the equation that it was held against
    repeats: Link | None = None  # a line that was taken on trust
    if_used: str = ""  # what it is taken as, if a checked step turns out to use it

    @classmethod
    def of(cls, verdict: Verdict, if_used: str = "") -> Outcome:
        return cls(Judgement(verdict), if_used=if_used)

    @property
    def status(self) -> Status:
        return self.judgement.verdict.status


Outcomes = Mapping[Link, Outcome]


def verdicts(plan: Plan, outcomes: Outcomes) -> dict[Link, Verdict]:
    """What may be a result is defined only if a checked step uses it."""
    used = _used(plan, outcomes)
    found: dict[Link, Verdict] = {}
    for link, outcome in outcomes.items():
        if outcome.repeats and found[outcome.repeats].status == "defined":
            found[link] = defined(f"it repeats {outcome.repeats.seen_from(link)}")
        elif outcome.if_used and link in used:
            found[link] = defined(outcome.if_used)
        else:
            found[link] = outcome.judgement.concluded(partial(_places, plan, link, outcome))
    return found


def _used(plan: Plan, outcomes: Outcomes) -> set[Link]:
    checked = {link: own for link, own in outcomes.items() if own.status in ("proved", "refuted")}
    used: set[Link] = set()
    for judgement in (own.judgement for own in checked.values()):
        for entry in (own for own in judgement.entries if own in plan.origins):
            step = plan.origins[entry]
            links = step.chain.links[: step.role.links]
            if any(own not in used and outcomes[own].if_used for own in links) and _needs(judgement, entry):
                used.update(links)
    for link, outcome in reversed(checked.items()):  # the equations that lead to a solution
        if outcome.follows and (link in used or link.left.name or link.right.name):
            used.add(outcome.follows)
    return used


def _needs(judgement: Judgement, entry: Entry) -> bool:
    """A step that holds whatever a name stands for says nothing of its definition."""
    if not isinstance(entry, Definition) or not judgement.verdict:
        return True
    goal, name = judgement.goal, judgement.problem.reader.context.symbol(entry.name).name
    named = [own for own in goal.everything.find(Defined) if own.symbol.name == name]
    changed = {own: Defined(own.symbol, own.value * _OTHER) for own in named}
    return not named or not may_hold(goal.substituted(changed))


def _places(plan: Plan, link: Link, outcome: Outcome, entries: Sequence[Entry]) -> list[str]:
    steps = sorted({plan.origins[own] for own in entries if own in plan.origins}, key=lambda own: own.number)
    links = [*(own.chain.links[0] for own in steps), *filter(None, [outcome.follows])]
    is_assumed = any(own not in plan.origins for own in entries)
    return [own.seen_from(link) for own in links] + ["the assumptions"] * is_assumed
