"""Lines that are taken on trust: model lines, definitions, values and premises."""

from collections.abc import Hashable
from dataclasses import replace
from fractions import Fraction

from bayesteps.checking.documents.faults import fault_in
from bayesteps.checking.documents.outcomes import Outcome
from bayesteps.checking.documents.report import DIFFERS
from bayesteps.checking.documents.slips import is_near_miss
from bayesteps.checking.documents.trial import Trial
from bayesteps.checking.judge import Judgement, may_hold
from bayesteps.checking.verdict import defined, undecided, unread
from bayesteps.reading.context import Context, Definition, ModelLine, Premise
from bayesteps.reading.distributions import whole_law
from bayesteps.reading.formulas import is_opaque
from bayesteps.reading.givens import equations_of
from bayesteps.reading.model import reader_of
from bayesteps.reading.model_lines import model_line
from bayesteps.reading.roles import Role
from bayesteps.terms.arithmetic import number

_TAKEN_AS = {
    "model line": "a model line",
    "definition": "a definition",
    "value": "a given value",
    "premise": "an assumption",
}


def on_trust(trial: Trial) -> Outcome:
    """Defined, if it can be read and has no fault of its own; what may be a result must also be used."""
    role = trial.step.role
    context, taken_as = trial.step.context.extend(*role.entries), _TAKEN_AS[role.kind]
    for entry in role.entries:
        match entry:
            case ModelLine():
                after = (own for step in trial.plan.later(trial.step, 3) for own in step.role.entries)
                noises = [own for own in after if entry.noise and isinstance(own, ModelLine)]
                if (fault := fault_in(context.extend(*noises), entry)) is not None:
                    return Outcome.of(fault)
            case Definition():
                reader = reader_of(context)
                value = reader.binding(*context.locate(entry.name).letters).formula(entry.values[0])
                if is_opaque(value) and reader.trace.reasons and entry is role.entries[-1]:
                    return Outcome.of(unread(next(iter(reader.trace.reasons.values()))), taken_as)
            case Premise():
                equations_of(reader_of(context), entry)
    if role.tentative:
        return Outcome.of(undecided("nothing checks it, and no checked step uses it"), taken_as)
    return Outcome.of(defined(taken_as))


def against_the_key(trial: Trial) -> Outcome:
    """A student's model line must say what the key's does."""
    context, line = trial.step.context, model_line(trial.link.chain.statement, trial.link.passage.display)
    is_a_copy = line and any(_spelt(context, own) == _spelt(context, line) for own in context.lines)
    if is_a_copy or (verdict := (judgement := trial.judged(trial.claim)).verdict):
        return Outcome.of(defined("a line of the question's model"))
    if verdict.counterexample:
        return Outcome(judgement.saying(replace(verdict, notes=[DIFFERS, *verdict.notes])))
    return Outcome.of(undecided(DIFFERS))


def _spelt(context: Context, line: ModelLine) -> Hashable:
    law = whole_law(line.law.items)
    parameters = (law[0].name, law[1].label, *(own.tex for own in law[2].parts)) if law else line.law.tex
    return frozenset(context.subjects(line)), parameters


def in_both_roles(trial: Trial, as_a_claim: Outcome) -> Outcome:
    """A line with the form of a definition that may be a claim as well."""
    role, judgement = trial.step.role, as_a_claim.judgement
    if as_a_claim.status == "proved" or (as_a_claim.status == "refuted" and _is_settled(role, as_a_claim)):
        return as_a_claim
    if as_a_claim.status == "refuted":
        judgement = judgement.saying(judgement.verdict.unless(f"it is {_TAKEN_AS[role.kind]} of its own"))
    trusted = on_trust(trial)
    is_aside = role.kind == "premise" and trial.link.passage.kind == "inline"
    if judgement.verdict.counterexample and trusted.if_used and not is_aside:
        return replace(as_a_claim, judgement=judgement, if_used=trusted.if_used)
    return replace(trusted, equation=as_a_claim.equation)


def _is_settled(role: Role, failed: Outcome) -> bool:
    """Whether what came before leaves no room for a line to be what its form suggests."""
    judgement = failed.judgement
    if role.kind == "definition" or failed.follows:
        return True
    if isinstance(line := role.entries[0], ModelLine):
        return line.relation != "~" and _misstates_its_family(judgement)
    goal = judgement.goal
    value = number(Fraction(float(judgement.point.sides[0][0])))
    is_fixed = any(own.relation == "=" for own in goal.premises) and may_hold(replace(goal, right=value))
    return is_fixed or not goal.symbols


def _misstates_its_family(judgement: Judgement) -> bool:
    goal = judgement.goal
    has_parameters = any(not own.hidden for own in goal.right.symbols - set(goal.varying_symbols))
    return has_parameters and is_near_miss(goal, judgement.point)
