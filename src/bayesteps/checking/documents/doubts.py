"""A document does not tell everything. These are the things that could still save a step that fails."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from bayesteps import terms as tm
from bayesteps.checking import solving, wording
from bayesteps.checking.documents import constraints, cues, rounding, unsaid
from bayesteps.checking.documents.outcomes import Outcomes
from bayesteps.checking.documents.plan import Step
from bayesteps.checking.documents.slips import is_misnamed, is_near_miss
from bayesteps.checking.documents.trial import Trial
from bayesteps.checking.judge import Judgement, in_one_variable, may_hold, positive_names
from bayesteps.proving.prover import are_of_one_form
from bayesteps.reading.claims import Claim
from bayesteps.reading.context import Definition, ModelLine, Premise
from bayesteps.reading.densities import uses_a_density
from bayesteps.reading.varying import names_of, variables_named
from bayesteps.syntax.alphabet import shown
from bayesteps.syntax.errors import ReadError
from bayesteps.terms.arithmetic import INFINITY, ONE, ZERO, symbols_in
from bayesteps.terms.goals import Goal
from bayesteps.terms.symbols import Symbol


@dataclass(frozen=True)
class Failure:
    """A link that fails at a witness, under every reading of its notation."""

    trial: Trial
    claim: Claim
    judgement: Judgement
    outcomes: Outcomes
    is_consequence: bool  # it was held against the equation before it

    def weighed(self) -> Judgement:
        """Refuted, at a witness that obeys all that is said; or undecided, with what could save it."""
        judgement, verdict = self.judgement, self.judgement.verdict
        for doubts in (self._other_role, self._notation, self._proportion, self._elsewhere, self._unsaid):
            if doubt := next(doubts(), None):
                return judgement.saying(verdict.unless(doubt))
        found = constraints.obeyed(self.trial, judgement, self.outcomes, self._is_slip)
        if isinstance(found, str):
            return judgement.saying(verdict.unless(found))
        return judgement.saying(replace(verdict, counterexample=wording.counterexample(*found)))

    @cached_property
    def _is_slip(self) -> bool:
        """Words can explain a formula that is quite different, but hardly one that is out by a sign."""
        goal, point = self.judgement.goal, self.judgement.point
        return is_near_miss(goal, point) or any(is_misnamed(goal, point, x) for x in self._strays())

    def _strays(self) -> list[Symbol]:
        """The names that come in on the right, and that no sentence of the document speaks of."""
        goal = self.judgement.goal
        written = {own.key for own in self.claim.right.names}
        new = sorted(goal.right.symbols - goal.left.symbols - goal.arrays.keys())
        new = [x for x in new if x.name in written and not x.rank]
        if not new or self.claim.relation == "~":
            return []
        return [x for x in new if {x.name, shown(x.name)}.isdisjoint(self.trial.plan.spoken)]

    def _other_role(self) -> Iterator[str]:
        left, context, goal = self.claim.left, self.trial.step.context, self.judgement.goal
        if self.trial.link.place or self.is_consequence:
            return
        if (
            left.name
            and self.claim.relation == "="
            and context.symbol(left.name) in context.mentions(self.claim.right)
        ):
            yield f"it is an update of {shown(left.name.key)}, or an equation to solve for it"
        if isinstance(x := goal.left, tm.Variable) and x.symbol not in goal.right.symbols:
            yield f"it defines {shown(x.symbol.spelling)}, or is an equation to solve for it"
        name = left.name or (left.call.name if left.call else None)
        for entry in (own for own in self.judgement.entries if isinstance(own, Definition)):
            earlier = self.trial.plan.origins.get(entry)
            if name and earlier and entry.name.key == name.key and self._may_redefine(earlier):
                yield f"{shown(name.key)} has a new meaning here, or this is a special case"
        if left.call and left.call.name.key in context.functions:
            parameters = (own.parameters for own in context.functions[left.call.name.key])
            before = context.mentions(*(part for own in parameters if own for part in own.parts))
            now = context.mentions(*left.call.group.parts)
            if any(context.definition_of(x) and "hat" not in x.name for x in now ^ before):
                yield f"{shown(left.call.name.key)} is written in other variables here"
        if left.call and uses_a_density(left) and not left.call.group.separators and not self._is_slip:
            data = (
                context.mentions(*left.call.group.parts)
                & set(self.judgement.problem.reader.graph.data)
                & goal.symbols
            )
            if (
                data
                and not min(data).rank
                and min(data) not in goal.arrays
                and _is_another_density(goal, min(data))
            ):
                yield f"{shown(min(data).spelling)} has another distribution here"
        if self.claim.relation == "=" and not name and self._is_solved_next():
            yield "it is an equation to solve"

    def _may_redefine(self, earlier: Step) -> bool:
        """A formula for a defined name is a claim only while the same story goes on; a number always is."""
        passage, there = self.trial.link.passage, earlier.chain.passages[-1]
        if not self.claim.right.names:
            return passage.kind == "inline" and not any(
                own.relation == "=" for own in self.judgement.goal.premises
            )
        if passage.kind == "inline" or there.section != passage.section or passage.block - there.block > 1:
            return True
        between = self.trial.plan.blocks[passage.block] if passage.block > there.block else []
        return cues.changes_the_subject(" x ".join(own.before for own in between))

    def _is_solved_next(self) -> bool:
        goal, trial = self.judgement.goal, self.trial
        unknowns = {own.name for own in goal.symbols - goal.whole}
        for chain in (own.chain for own in trial.plan.later(trial.step, 11)):
            goes_on = chain.statement.follows or chain.passage is trial.link.passage
            if not goes_on or chain.statement.relations[0] != "=":
                break
            name = chain.statement.sides[0].name
            if name and solving.estimated(trial.step.context.symbol(name)).name in unknowns:
                return True
        return False

    def _notation(self) -> Iterator[str]:
        goal = self.judgement.goal
        if rounding.may_be_rounded(self.claim, self.judgement):
            yield "its decimals are rounded"
        if names := positive_names(self.judgement):
            yield " and ".join(f"{shown(own.symbol.spelling)} > 0" for own in names)
        p, q = (tm.Variable(Symbol(own)) for own in "pq")
        if {p.symbol, q.symbol} <= goal.symbols and may_hold(goal.given(tm.Condition(p + q - ONE, "="))):
            yield "p + q = 1"
        factors = (
            own for side in (self.claim.left, self.claim.right) for own in side.calls if side.items[2:]
        )
        if (
            any(own.name.key == "Beta" and own.group.separators == (",",) for own in factors)
            and not self._is_slip
        ):
            yield "Beta is the density, not the function"

    def _proportion(self) -> Iterator[str]:
        """Where nothing says what a ∝ is in, it may be in less than was taken."""
        posed, goal = self.judgement.problem, self.judgement.goal
        if not goal.varying or posed.varied.stated:
            return
        yield from (own for own in in_one_variable(posed) if not self._is_slip)
        if posed.varied.guessed and (letters := goal.subscripts & goal.symbols) and not self._is_slip:
            yield f"the ∝ is in {names_of(sorted(letters))}"
        said = (
            own
            for passage in self.trial.plan.lead_in(self.trial.link.passage)
            for own in passage.display.statements
        )
        for name in (member.name for own in said if not own.relations for member in own.sides[0].listed):
            with suppress(ReadError):
                x = tuple(variables_named(posed.reader, name, goal)) if name else ()
                if x and set(x) < set(goal.varying) and may_hold(goal.proportional(x)):
                    yield f"the ∝ is only in {names_of(x)} (say so with wrt)"
        for element in goal.right.find(tm.Variable):
            is_free = (
                element.subscripts and element.symbol in goal.varying and element.symbols <= goal.symbols
            )
            if is_free and may_hold(goal.proportional((element,))):
                yield f"the ∝ is in just one element of {shown(element.symbol.name)} (say so with wrt)"

    def _elsewhere(self) -> Iterator[str]:
        """What it rests on may not be meant for it."""
        plan, link = self.trial.plan, self.trial.link
        for entry in (own for own in self.judgement.entries if own in plan.origins):
            origin = plan.origins[entry]
            there, where = origin.chain.passage, origin.chain.links[0].seen_from(link)
            is_a_bound = isinstance(entry, Premise) and not entry.is_equation
            if there.problem != link.passage.problem:
                yield f"{where}, in another problem, does not hold here"
            elif isinstance(entry, ModelLine) and origin.number > self.trial.step.number:
                yield f"the model on {where}, further down, does not hold here"
            elif there.section != link.passage.section and not (is_a_bound or self._is_slip):
                is_that_model = isinstance(entry, ModelLine) and not unsaid.one_sided(self.judgement)
                if not (is_that_model and are_of_one_form(self.judgement.goal)):
                    yield f"{where}, in another section, does not hold here"

    def _unsaid(self) -> Iterator[str]:
        goal = self.judgement.goal
        if self.is_consequence:
            before = symbols_in(own for own in goal.premises if own.relation == "=")
            yield from (f"{shown(x.spelling)} is defined in words" for x in sorted(goal.symbols - before))
        elif not self._is_slip:
            yield from unsaid.doubts(
                self.claim, self.judgement, self.trial.plan.lead_in(self.trial.link.passage)
            )


def _is_another_density(goal: Goal, x: Symbol) -> bool:
    """Whether the right side has an area of 1, and is not of the left side's family."""
    ranges = [(-INFINITY, INFINITY), (ZERO, INFINITY), (ZERO, ONE)]
    areas = (Goal(tm.Integral(x, goal.right, *own), ONE, goal.premises) for own in ranges)
    return not are_of_one_form(goal.proportional((x,))) and any(map(may_hold, areas))
