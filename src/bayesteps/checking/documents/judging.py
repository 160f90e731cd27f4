"""Judging each link of a document, in the light of its role and of the links before it."""

from collections import deque
from contextlib import suppress
from dataclasses import replace

from bayesteps.checking import arguments, solving
from bayesteps.checking.documents import equations, slips, stand_ins, trust
from bayesteps.checking.documents.doubts import Failure
from bayesteps.checking.documents.equations import Equation
from bayesteps.checking.documents.outcomes import Outcome
from bayesteps.checking.documents.outline import Link
from bayesteps.checking.documents.plan import RESTATED, Plan, Step
from bayesteps.checking.documents.trial import Trial
from bayesteps.checking.judge import Judgement, confirmed, explained
from bayesteps.checking.verdict import defined, undecided, unread
from bayesteps.proving.prover import prove
from bayesteps.reading.claims import Claim, pose
from bayesteps.reading.densities import uses_a_density
from bayesteps.reading.roles import is_numeral
from bayesteps.syntax.errors import ReadError

FAILED = "the checker itself failed on this line"
_NOT_CHECKED = {"≈": "an approximation", "→": "a limit", "∈": "a membership", "←": "an update"}
_AN_EQUATION = "an equation to solve"
_SLIPS_KEPT = 4


class Marker:
    """`mark` is called on each link in order, and fills `outcomes`."""

    def __init__(self, plan: Plan, wrt: arguments.Texts) -> None:
        self.plan, self.wrt = plan, wrt
        self.outcomes: dict[Link, Outcome] = {}
        self._trusted: dict[tuple[int, frozenset[str]], Link] = {}  # by their problem and their sides
        self._slips: deque[Trial] = deque(maxlen=_SLIPS_KEPT)

    def mark(self, step: Step, link: Link) -> None:
        trial = Trial(self.plan, step, link, self.wrt)
        try:
            with arguments.within_limits():
                outcome = self._outcome(trial)
        except ReadError as error:
            outcome = Outcome.of(unread(error))
        except Exception as error:  # a fault of ours on one line must not cost the reader the other lines
            outcome = Outcome.of(undecided(f"{FAILED} ({type(error).__name__})"))
        self.outcomes[link] = outcome
        if outcome.status == "refuted":
            self._slips.appendleft(trial)

    def give_up(self, link: Link, reason: str) -> None:
        self.outcomes[link] = Outcome.of(undecided(reason))

    def _outcome(self, trial: Trial) -> Outcome:
        link, role = trial.link, trial.step.role
        if not link.left.tokens:
            raise ReadError("it goes on from a line that is missing, or was not read")
        if role is RESTATED and not link.place:
            return trust.against_the_key(trial)
        key = (link.passage.problem, frozenset([link.left.tex, link.right.tex]))
        if not link.place and len(key[1]) > 1 and (first := self._trusted.get(key)):
            verdict = undecided(f"it repeats {first.seen_from(link)}, which nothing checks")
            return Outcome(Judgement(verdict), repeats=first)
        if link.place >= role.links:
            return self._as_a_claim(trial)
        if role.checked or self._is_a_solution(trial):
            outcome = trust.in_both_roles(trial, self._as_a_claim(trial))
        else:
            outcome = trust.on_trust(trial)
        if outcome.if_used or outcome.status == "defined":
            self._trusted[key] = link
        return outcome

    def _is_a_solution(self, trial: Trial) -> bool:
        """Whether what looks like a definition or a value gives an unknown of the equation before it."""
        if trial.step.role.kind not in ("definition", "value") or trial.step.is_local:
            return False
        before = equations.equation_before(trial, self.outcomes)
        return bool(before and solving.solved_for(trial.step.context, before.claim, trial.claim))

    def _as_a_claim(self, trial: Trial) -> Outcome:
        link = trial.link
        if link.relation in "<>≤≥≠":
            return _as_an_inequality(trial)
        if link.relation in _NOT_CHECKED and not (link.relation == "≈" and is_numeral(link.right)):
            raise ReadError(f"{_NOT_CHECKED[link.relation]} is not checked")
        before = equations.equation_before(trial, self.outcomes)
        consequence = equations.consequence(trial, before) if before else None
        if before and consequence and consequence.verdict:
            consequence = self._unless_refuted(link, [before.link], consequence)
            return Outcome(consequence, trial.claim, before.link)
        claim, judgement = stand_ins.judged(trial, self.outcomes)
        is_score = link.relation == "≟" or solving.is_score_equation(claim)
        if judgement.verdict:
            origins = (self.plan.origins.get(own) for own in judgement.entries)
            lines = [own.chain.links[0] for own in origins if own and own is not trial.step]
            judgement = self._unless_refuted(link, lines, trial.at_the_given_values(judgement))
            return Outcome(judgement, claim if is_score else None)
        if is_score:
            return Outcome(Judgement(defined(_AN_EQUATION)), claim)
        if (
            before
            and consequence
            and (wrong := self._as_a_non_sequitur(trial, before, consequence, judgement))
        ):
            return wrong
        if judgement.verdict.status == "refuted":
            judgement = explained(trial.context, claim, self._weighed(trial, claim, judgement))
        if link.place or claim.relation != "=" or uses_a_density(claim.left):
            return Outcome(judgement)
        may_be_solved = judgement.verdict.status == "undecided" and not link.left.name
        return Outcome(judgement, claim, if_used=_AN_EQUATION * may_be_solved)

    def _as_a_non_sequitur(
        self, trial: Trial, before: Equation, consequence: Judgement, judgement: Judgement
    ) -> Outcome | None:
        """It is refuted only if it is plainly meant to follow from a derivative that was set to zero."""
        if not before.is_stated:
            return None
        link, claim = trial.link, trial.claim
        is_meant = link.chain.statement.follows or solving.solved_for(trial.stated, before.claim, claim)
        if consequence.witness and is_meant and equations.is_certain(before.link, self.outcomes):
            return Outcome(self._weighed(trial, claim, consequence, is_consequence=True), claim, before.link)
        goes_on = is_meant or link.passage is before.link.passage
        if goes_on and judgement.verdict.status == "refuted" != self.outcomes[before.link].status:
            doubt = "it is an equation, which does not follow from the one before alone"
            return Outcome(judgement.saying(judgement.verdict.unless(doubt)), claim)
        return None

    def _unless_refuted(self, link: Link, lines: list[Link], judgement: Judgement) -> Judgement:
        """A proof fails with a line that it rests on."""
        for line in (own for own in lines if own in self.outcomes and self.outcomes[own].status == "refuted"):
            return Judgement(undecided(f"it follows from {line.seen_from(link)}, which is refuted"))
        return judgement

    def _weighed(
        self, trial: Trial, claim: Claim, judgement: Judgement, is_consequence: bool = False
    ) -> Judgement:
        """One slip costs one refutation, and a refutation needs firm ground."""
        for slip in (own for own in self._slips if own.link.passage.problem == trial.link.passage.problem):
            if _carries(trial.link, judgement, slip):
                note = f"that is just the slip on {slip.link.seen_from(trial.link)}"
                return judgement.saying(replace(judgement.verdict, status="undecided", notes=[note]))
        return Failure(trial, claim, judgement, self.outcomes, is_consequence).weighed()


def _as_an_inequality(trial: Trial) -> Outcome:
    posed = pose(trial.context, trial.claim)
    if not (proof := prove(posed.goal)).proved or not (verdict := confirmed(posed.goal, proof)):
        raise ReadError("an inequality is checked only if it is a matter of signs")
    return Outcome(Judgement(verdict, posed))


def _carries(link: Link, judgement: Judgement, slip: Trial) -> bool:
    """Whether a link holds once we grant an earlier slip, or all that the slip's chain came to."""
    chain, place = slip.link
    sides, end = chain.statement.sides, link.place if chain is link.chain else len(chain.links)
    for first, last in dict.fromkeys([(place, place + 1), (0, end)]):
        with suppress(ReadError):
            claim = replace(slip.claim, left=sides[first], right=sides[last])
            old = pose(judgement.problem.reader.context, claim).goal
            if slips.carries(judgement.goal, judgement.point, old.left, old.right):
                return True
    return False
