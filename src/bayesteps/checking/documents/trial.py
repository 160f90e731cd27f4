"""One link of a document, and all that it may be judged on."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from bayesteps.checking import arguments, claims
from bayesteps.checking.documents import cues, rounding
from bayesteps.checking.documents.outline import Link
from bayesteps.checking.documents.plan import Plan, Step
from bayesteps.checking.documents.slips import is_near_miss
from bayesteps.checking.judge import (
    Judgement,
    by_algebra,
    equally_usual,
    given_independence,
    judge,
    positive_names,
)
from bayesteps.checking.verdict import Verdict, undecided, unread
from bayesteps.reading.claims import Claim, Posed, pose
from bayesteps.reading.context import Context, Definition, Entry, ModelLine, Premise, formula_of
from bayesteps.reading.formulas import is_opaque
from bayesteps.reading.givens import equations_of
from bayesteps.reading.model import qualifiers, reader_of, unread_lines
from bayesteps.reading.model_lines import model_line
from bayesteps.reading.randomness import holds_a_moment
from bayesteps.reading.reader import INDEPENDENT
from bayesteps.reading.roles import is_numeral
from bayesteps.reading.shaping import ShapeError
from bayesteps.refuting.search import has_a_point, refute
from bayesteps.syntax.alphabet import shown
from bayesteps.syntax.errors import ReadError
from bayesteps.syntax.formulas import ZERO
from bayesteps.syntax.names import Name
from bayesteps.syntax.statements import Display, Statement
from bayesteps.terms import Condition, Integral
from bayesteps.terms.arithmetic import symbols_in
from bayesteps.terms.expectations import name_in

_DEPTH = 3  # of later definitions that use still later ones


@dataclass(frozen=True)
class Trial:
    plan: Plan
    step: Step
    link: Link
    wrt: arguments.Texts

    @cached_property
    def claim(self) -> Claim:
        chain, place = self.link
        wrt = next((own.wrt for own in chain.passages[place::-1] if own.wrt), self.wrt)
        claim = claims.claims_in(chain.statement, arguments.variables_of(wrt))[place]
        return replace(claim, relation="=") if claim.relation == "≈" else claim

    @cached_property
    def _attached(self) -> list[Entry]:
        return [entry for own in self.plan.attached(self.step) for entry in own.role.entries]

    @cached_property
    def equations(self) -> list[Premise]:
        """The values and constraints in force. They are put in only if the link fails without them."""
        near = (own for own in self._attached if isinstance(own, Premise) and own.is_equation)
        return [*self.step.equations, *near]

    @cached_property
    def stated(self) -> Context:
        """What stands before the link, or belongs with it."""
        role, context = self.step.role, self.step.context
        if self.link.place >= role.links:
            context = context.extend(*(own for own in role.entries if not isinstance(own, Premise)))
        ranges = qualifiers(context, Display((), self.link.passage.display.ranges))
        near = (own for own in self._attached if isinstance(own, Premise) and not own.is_equation)
        return self._with_definitions(context.extend(*near, *map(Premise, ranges)), self._attached)

    @cached_property
    def context(self) -> Context:
        """All that, and the later definitions of names that only one side has."""
        later = (own for own in self.plan.later(self.step) if not own.is_local)
        return self._with_definitions(self.stated, [entry for own in later for entry in own.role.entries])

    def _with_definitions(self, context: Context, entries: Sequence[Entry]) -> Context:
        """A line that gives the link's own head, or an estimate that the link solves for, is no help."""
        claim, is_first = self.claim, not self.link.place
        definitions = [
            own
            for own in entries
            if isinstance(own, Definition)
            and not (is_first and claim.left.tex == self.plan.origins[own].chain.statement.sides[0].tex)
            and not (is_first and is_numeral(claim.right) and own not in self._attached)
        ]
        for _ in range(_DEPTH * bool(definitions)):
            left, right = ({own.name for own in context.reach(side)} for side in (claim.left, claim.right))
            modelled = {own.name for line in context.lines for own in context.mentions(line.law)}
            taken = {own.name for own in context.definitions} | context.functions.keys()
            new = {
                name: own
                for own in reversed(definitions)
                if (name := context.symbol(own.name).name) not in taken
                and name in (left | right if own in self._attached else (left ^ right) - modelled)
            }
            context = context.extend(*new.values())
        return context

    def judged(self, claim: Claim) -> Judgement:
        """Earlier sections may not be meant here, so a verdict that does without them comes first."""
        inherited = self.plan.inherited([*self.context.entries, *self.equations], self.link.passage)
        judgement = self._judged(self.context, self.equations, claim)
        borrowed = [own for own in judgement.entries if own in inherited]
        if judgement.verdict or not inherited or (judgement.witness and not borrowed):
            return judgement
        equations = [own for own in self.equations if own not in inherited]
        local = self._judged(self.context.without(inherited), equations, claim)
        if local.verdict:
            return local
        fails_anyway = local.witness and not is_opaque(local.goal.everything)
        by_definition = judgement.witness and any(isinstance(own, Definition) for own in borrowed)
        return (
            local
            if fails_anyway and judgement.verdict.status != "undecided" and not by_definition
            else judgement
        )

    def _judged(self, context: Context, equations: list[Premise], claim: Claim) -> Judgement:
        """In general if it can be; else with model lines from further down, or with the given values."""
        try:
            judgement = judge(context, claim)
            is_unread = judgement.verdict.status == "unread"
            for lines in (self._later_lines, self._stated_posteriors) if is_unread else ():
                if lines and judgement.verdict.status == "unread":
                    with suppress(ReadError):
                        judgement = judge(context := context.extend(*lines), claim)
            if not judgement.verdict:
                judgement = _with_values(context, equations, claim, judgement)
            if not judgement.verdict and judgement.posed and self._may_be_independent(judgement.problem):
                other = given_independence(context, claim)
                is_a_slip = other.verdict.status == "refuted" and is_near_miss(other.goal, other.point)
                judgement = other if other.verdict or is_a_slip else judgement
            if judgement.posed and (judgement.witness or judgement.verdict.status == "unread"):
                judgement = _nearest(context, claim, judgement)
            if judgement.witness and (names := _parameters_of_unread_laws(context, judgement)):
                judgement = _with_positive(context, names, claim)
        except ReadError as error:
            return Judgement(unread(error))
        if judgement.witness and rounding.is_rounded(claim, judgement):
            return judgement.saying(Verdict("proved", notes=["rounded"]))
        if self.link.relation == "≈" and not judgement.verdict:
            return Judgement(unread("an approximation is not checked"))
        return judgement

    def _may_be_independent(self, posed: Posed) -> bool:
        """Whether the words of its problem say so, and it keeps no covariance that would then be 0."""
        names = (*self.claim.left.names, *self.claim.right.names)
        if INDEPENDENT not in posed.trace.sites or any(own.stem.lower().startswith("co") for own in names):
            return False
        problem = self.link.passage.problem
        return cues.speaks_of_independence(own for own in self.plan.passages if own.problem == problem)

    @cached_property
    def _stated_posteriors(self) -> list[ModelLine]:
        """With no model, the moments of θ | y are those of the distribution that it was last said to have."""
        claim, context = self.claim, self.step.context
        if context.lines or not any(holds_a_moment(context, own) for own in (claim.left, claim.right)):
            return []
        said = (
            own.chain for own in self.plan.earlier(self.step, 30) if own.chain.statement.relations == ("~",)
        )
        with suppress(ReadError):
            return [line for own in said if (line := model_line(own.statement, own.passage.display))][:1]
        return []

    @cached_property
    def _later_lines(self) -> list[ModelLine]:
        steps = (own for own in self.plan.later(self.step) if not own.role.checked)
        return [entry for own in steps for entry in own.role.entries if isinstance(entry, ModelLine)]

    def at_the_given_values(self, proved: Judgement) -> Judgement:
        """A proof is worth nothing if the document's own values break its conditions."""
        goal, stale = proved.goal, self.plan.inherited(self.equations, self.link.passage)
        at_stake = symbols_in(proved.needs) | (
            goal.symbols if proved.problem.varied.of_a_density else frozenset()
        )
        conditions: list[Condition] = []
        for premise in (own for own in self.equations if own not in stale and is_numeral(own.sides[1])):
            with suppress(ReadError):
                conditions += equations_of(reader_of(proved.problem.reader.context), premise)
        scalars = {own for own in at_stake & goal.symbols if not own.rank and own not in goal.arrays}
        conditions = [own for own in conditions if not own.has_matrices]
        values = [own for own in conditions if own.symbols <= scalars]
        if not values or has_a_point(
            replace(goal, varying=None).given(*values, *proved.needs), sampled=False
        ):
            return proved
        verdict = undecided("it holds in general, but has no meaning at the values that are given")
        return proved.saying(verdict.noting(proved.verdict.message))


def _with_values(context: Context, equations: list[Premise], claim: Claim, general: Judgement) -> Judgement:
    """A name that the right side keeps is not given its value, and no line is proved from a restatement."""
    kept = {own.name for own in context.mentions(claim.right)}
    symbols = {name_in(own) for own in general.goal.symbols} if general.posed else set()

    def bears(left: Name | None, premise: Premise) -> bool:
        if left and context.symbol(left).name in kept and is_numeral(premise.sides[1]):
            return False
        if is_numeral(claim.right) and premise.sides[0].tex == claim.left.tex:
            return False
        return any(own.name.removesuffix("bar") in symbols for own in context.reach(*premise.sides))

    if not (given := [own for own in equations if bears(own.sides[0].name, own)]):
        return general
    context = context.extend(*given)
    try:
        posed = pose(context, claim)
    except ShapeError:
        return general
    is_numeric = posed.goal.right.symbols <= set(posed.goal.varying_symbols)  # or no failure would count
    special = (
        judge(context, claim) if is_numeric or posed.goal.varying == () else by_algebra(context, claim, posed)
    )
    return special if special is not None and (special.verdict or special.witness) else general


def _nearest(context: Context, claim: Claim, failure: Judgement) -> Judgement:
    """If it is a near miss under a reading that is as usual as the first, then that reading is meant."""
    for other, _ in equally_usual(context, claim, failure.problem):
        goal = other.goal
        if is_opaque(goal.everything) or any(goal.everything.find(Integral)):
            continue
        if goal.varying != () and (witness := refute(goal).witness) and is_near_miss(goal, witness):
            return judge(context, claim, other.reader.choices)
    return failure


def _parameters_of_unread_laws(context: Context, judgement: Judgement) -> list[Name]:
    """The names that a step needs to be positive, if a distribution that is not read may make them so."""
    laws = [own.law.call for own in unread_lines(context) if own.law.call]
    parameters = {name.key: name for law in laws for part in law.group.parts if (name := part.name)}
    needed = [own.symbol.name for own in positive_names(judgement)] if parameters else []
    return [parameters[own] for own in needed] if parameters.keys() >= set(needed) else []


def _with_positive(context: Context, names: list[Name], claim: Claim) -> Judgement:
    signs = [Premise(Statement((formula_of(own), ZERO), (">",))) for own in names]
    judgement = judge(context.extend(*signs), claim)
    signs_in_words = {f"{formula_of(own).tex} > 0": f"{shown(own.key)} > 0" for own in names}
    return judgement.saying(judgement.verdict.assuming(signs_in_words))
