"""The one checker: a claim in a context goes in, and a verdict comes out."""

import re
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations, islice, product

from bayesteps import terms as tm
from bayesteps.checking import wording
from bayesteps.checking.verdict import Verdict, undecided, unread
from bayesteps.proving.prover import Proof, prove
from bayesteps.reading.claims import Claim, Posed, pose
from bayesteps.reading.context import Context, Definition, Entry, ModelLine
from bayesteps.reading.reader import INDEPENDENT, Choices, Option, Standing
from bayesteps.reading.shaping import ShapeError
from bayesteps.reading.varying import names_of
from bayesteps.refuting.search import Result, Witness, has_a_point, is_closed, refute
from bayesteps.syntax.alphabet import shown
from bayesteps.syntax.errors import ReadError
from bayesteps.terms.arithmetic import ONE, symbols_in
from bayesteps.terms.binders import Between
from bayesteps.terms.expectations import is_law, name_in
from bayesteps.terms.goals import Goal

MAX_READINGS = 48
NOWHERE = "no point was found at which the assumptions hold and both sides are defined"
UNDEFINED = "has the right value (define it, or write ∝ if it does not matter)"
_UNSTATED = re.compile(r"S_(xx|xy|yy)|[CKZc](prime)*(_\w+)?")


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    posed: Posed | None = None
    witness: Witness | None = None
    needs: tuple[tm.Condition, ...] = ()  # the conditions of a proof

    @property
    def problem(self) -> Posed:
        """As `posed`, of a claim that is known to have been read."""
        assert self.posed is not None
        return self.posed

    @property
    def goal(self) -> Goal:
        return self.problem.goal

    @property
    def point(self) -> Witness:
        """As `witness`, of a claim that is known to fail."""
        assert self.witness is not None
        return self.witness

    @property
    def entries(self) -> list[Entry]:
        return list(self.posed.trace.entries) if self.posed else []

    def saying(self, verdict: Verdict) -> Judgement:
        return replace(self, verdict=verdict)

    def concluded(self, describe: Callable[[list[Entry]], list[str]] | None = None) -> Verdict:
        """The verdict, with what it rests on."""
        if self.posed is None or self.verdict.status in ("defined", "unread"):
            return self.verdict
        usual = [site.usual for site in self.posed.trace.sites.values() if site.usual]
        varying = [f"the ∝ is in {names_of(self.posed.goal.varying)}"] if self.posed.goal.varying else []
        basis = [*(describe or _named)(self.entries), *usual, *varying * (not self.posed.varied.of_a_density)]
        return replace(self.verdict, basis=list(dict.fromkeys(basis)))


def _named(entries: list[Entry]) -> list[str]:
    return [
        f"the definition of {shown(own.name.key)}"
        if isinstance(own, Definition)
        else "the model"
        if isinstance(own, ModelLine)
        else "the assumptions"
        for own in entries
    ]


def confirmed(goal: Goal, proof: Proof) -> Verdict:
    """A goal that the algebra has proved must agree with the numbers, and be defined somewhere."""
    found = refute(goal)
    if found.witness and not found.witness.enclosed:
        found = refute(goal.given(*proof.needs))
    if found.witness:
        return undecided(
            f"the algebra and the numbers disagree: {wording.counterexample(goal, found.witness)}"
        )
    is_costly = found.gave_up or proof.converging or any(goal.everything.find(tm.Integral))
    is_costly |= any(own.law for own in goal.everything.find(tm.OverSample))
    if found.defined or (
        is_costly
        and (found.gave_up or not proof.converging or unknown_parts(goal.everything))
        and has_a_point(goal.given(*proof.needs))
    ):
        return wording.proved(proof)
    return undecided(NOWHERE)


def attempt(goal: Goal) -> Proof:
    """The algebra is not asked where interval arithmetic has shown that the goal fails."""
    witness = refute(goal).witness if is_closed(goal) else None
    return Proof(False) if witness and witness.enclosed else prove(goal)


def _readings(posed: Posed, *standings: Standing) -> Iterator[tuple[Choices, list[Option]]]:
    """Other readings of these standings, those that differ at fewest sites first."""
    sites = {
        key: options
        for key, site in posed.trace.sites.items()
        if (options := [(at, own) for at, own in enumerate(site.others, 1) if own.standing in standings])
    }
    for count in range(1, len(sites) + 1):
        for keys in combinations(sites, count):
            for picks in product(*(sites[key] for key in keys)):
                yield {key: at for key, (at, _) in zip(keys, picks, strict=True)}, [own for _, own in picks]


def _posed_under(
    context: Context, claim: Claim, posed: Posed, *standings: Standing
) -> Iterator[tuple[Posed, str]]:
    seen = {posed.goal}
    for choices, options in islice(_readings(posed, *standings), MAX_READINGS):
        with suppress(ReadError):
            if (other := pose(context, claim, {**posed.reader.choices, **choices})).goal not in seen:
                seen.add(other.goal)
                yield other, " and ".join(dict.fromkeys(own.meaning for own in options if own.meaning))


def equally_usual(context: Context, claim: Claim, posed: Posed) -> Iterator[tuple[Posed, str]]:
    """The other readings that a proof may take, such as that n is the size of a matrix."""
    return islice(_posed_under(context, claim, posed, "free"), 16 if posed.goal.arrays else 6)


def unknown_parts(term: tm.Term) -> dict[Hashable, str]:
    """The unknown values, densities and regions in a term, each with its name."""
    found: dict[Hashable, str] = {own.region: own.region for own in term.find(tm.Over)}
    return (
        found
        | {own: own.function for own in term.find(tm.Unknown)}
        | {own: own.joint for own in term.find(tm.Marginal)}
    )


def by_algebra(context: Context, claim: Claim, posed: Posed) -> Judgement | None:
    """The judgement, if the algebra proves the usual reading or one as good."""
    if (proof := attempt(posed.goal)).proved:
        return Judgement(confirmed(posed.goal, proof).assuming(posed.trace.assumed), posed, needs=proof.needs)
    for other, meaning in equally_usual(context, claim, posed):
        if (
            other.goal.varying != ()
            and (found := attempt(other.goal)).proved
            and (verdict := confirmed(other.goal, found))
        ):
            assumed = other.trace.assumed
            meaning = "" if assumed != posed.trace.assumed else meaning
            return Judgement(verdict.assuming(assumed).noting(meaning), other, needs=found.needs)
    return None


def judge(context: Context, claim: Claim, choices: Choices | None = None) -> Judgement:
    """Proved under the usual reading or one as good; refuted only if no other reading saves it."""
    try:
        posed = pose(context, claim, choices)
    except ShapeError as error:
        if not error.firm:
            raise
        return Judgement(Verdict("refuted" if context.complete else "undecided", notes=[str(error)]))
    if posed.goal.varying == ():
        return Judgement(
            undecided("the ∝ is in none of the model's unknowns; say what it is in, with wrt"), posed
        )
    if (found := by_algebra(context, claim, posed)) is not None:
        return found
    goal = posed.goal
    if reason := _lacking(posed, context.complete):
        return Judgement(unread(reason), posed)
    result = refute(goal)
    if not result.witness and (result.defined or result.gave_up or goal.arrays):  # else it has no point
        result = refute(goal, thorough=True)
    if result.witness is None:
        return Judgement(undecided(_obstacle(attempt(goal), result), *_series_hint(goal)), posed)
    failure = Judgement(
        Verdict("refuted", counterexample=wording.counterexample(goal, result.witness)).noting(posed.remark),
        posed,
        result.witness,
    )
    if doubt := next(_doubts(context, claim, posed), None):
        return failure.saying(failure.verdict.unless(doubt))
    return failure


def _lacking(posed: Posed, complete: bool) -> str:
    """Why something that only one side has is unknown. If all is told, a distribution may be any."""
    goal, graph = posed.goal, posed.reader.graph
    left, right = map(unknown_parts, (goal.left, goal.right))
    labels = {label for own in goal.everything.find(tm.Marginal) if own.joint == "p" for label in own.labels}
    is_general = complete and not graph.of and labels and {*left.values(), *right.values()} <= {"p", *labels}
    is_general = (
        is_general
        and all(
            isinstance(value, tm.Variable) and not value.subscripts
            for own in goal.everything.find(tm.Marginal)
            for value in own.values
        )
        and not any(goal.everything.find(Between))
    )
    is_general = is_general and all(
        any(own.find(tm.Marginal)) or not own.symbols for own in (goal.left, goal.right)
    )
    for part, name in () if is_general else (left | right).items():
        if part not in left.keys() & right.keys():
            return posed.trace.reasons.get(name, "it holds a function that has no formula")
    told = symbols_in(own for own in goal.premises if own.relation == "=")
    for x in sorted((goal.left.symbols ^ goal.right.symbols) - told) if not complete else ():
        if is_law(x):
            return f"nothing gives the distribution of {shown(name_in(x))}"
    return ""


def _obstacle(proof: Proof, result: Result) -> str:
    if proof.obstacle:
        return proof.obstacle
    if result.gave_up:
        return "the algebra could not settle it, and it is too costly to try with numbers"
    return "no counterexample was found, but the algebra could not prove it" if result.defined else NOWHERE


def may_hold(goal: Goal) -> bool:
    """Whether it survives a quick search."""
    found = refute(goal)
    return found.witness is None and (found.defined or found.gave_up)


def _doubts(context: Context, claim: Claim, posed: Posed) -> Iterator[str]:
    """What else the notation may mean, such that the claim would hold."""
    goal, varied = posed.goal, posed.varied
    yield from posed.trace.doubts
    if varied.other and may_hold(goal.proportional(varied.other)):
        yield f"the ∝ is in {names_of(varied.other)} (choose with wrt)"
    yield from in_one_variable(posed) if context.complete else ()
    standings: tuple[Standing, ...] = (
        ("free", "notation") if context.complete else ("free", "notation", "convention")
    )
    for other, meaning in _posed_under(context, claim, posed, *standings):
        if meaning and other.goal.varying != () and may_hold(other.goal):
            yield meaning
    if len(list(islice(_readings(posed, "notation"), MAX_READINGS + 1))) > MAX_READINGS:
        yield "it has another of its many readings (add brackets)"
    if goal.varying is None and any(own.hidden and not is_law(own) for own in goal.symbols - goal.dimensions):
        yield "it has the constant that the model leaves out"
    for x in sorted(goal.left.symbols ^ goal.right.symbols) if context.complete else ():
        if (
            _UNSTATED.fullmatch(x.name)
            and x not in posed.reader.graph.symbols
            and x not in goal.arrays
            and (goal.varying is None or "_x" in x.name)
        ):
            yield f"{shown(x.name)} {UNDEFINED}"


def in_one_variable(posed: Posed) -> Iterator[str]:
    """Where nothing says what a ∝ is in, it may be in just one of its variables."""
    goal = posed.goal
    singles = goal.varying if goal.varying and posed.varied.guessed and len(goal.varying) > 1 else ()
    if holding := [x for x in singles if may_hold(goal.proportional((x,)))]:
        yield f"the ∝ is only in {names_of(holding).replace(', ', ' or ')} (say what it is in, with wrt)"


def given_independence(context: Context, claim: Claim) -> Judgement:
    """The judgement once the random variables are taken to be independent, which a proof lists."""
    judgement = judge(context, claim, {INDEPENDENT: 1})
    if not (verdict := judgement.verdict) or INDEPENDENT not in judgement.problem.trace.sites:
        return judgement
    words = judgement.problem.trace.sites[INDEPENDENT].others[0].meaning
    return judgement.saying(verdict.assuming({rf"\text{{{words}}}": words}))


def is_proved(goal: Goal) -> bool:
    return (proof := attempt(goal)).proved and bool(confirmed(goal, proof))


def positive_names(judgement: Judgement) -> list[tm.Variable]:
    """If something is negative at the witness, the fewest names that must be positive for it to hold."""
    goal = judgement.goal
    drawn = [own for point in judgement.point.points for own in point.drawn.items()]
    confined = symbols_in(own.subject for own in goal.everything.find(tm.Supported))
    plain = sorted(
        own
        for own in goal.symbols - goal.whole - confined - goal.arrays.keys()
        if not own.rank and not own.hidden
    )
    if any(value < 0 and x in plain for (x, _), value in drawn):
        for names in [
            *([own] for own in plain[:6] if plain[1:]),
            *([*pair] for pair in combinations(plain[:4], 2) if plain[2:]),
            plain,
        ]:
            if may_hold(goal.given(*(tm.Condition(tm.Variable(own), ">") for own in names))):
                return list(map(tm.Variable, names))
    return []


def explained(context: Context, claim: Claim, judgement: Judgement) -> Judgement:
    """A refutation with its discrepancy and, where all is told, with what would make the claim true."""
    if judgement.verdict.status != "refuted" or judgement.posed is None or judgement.verdict.notes:
        return judgement
    posed, notes = judgement.posed, []
    if posed.goal.varying and not (posed.varied.stated or posed.varied.of_a_density):
        notes += [f"the ∝ is in {names_of(posed.goal.varying)}"] * context.complete
    if context.complete:
        others = _posed_under(context, claim, posed, "convention")
        notes += list(
            islice((f"it holds if {meaning}" for other, meaning in others if is_proved(other.goal)), 1)
        )
        if names := positive_names(judgement):
            notes.append(f"it holds if {' and '.join(f'{shown(own.symbol.spelling)} > 0' for own in names)}")
    return judgement.saying(judgement.verdict.noting(wording.discrepancy(posed.goal), *notes))


def _series_hint(goal: Goal) -> Iterator[str]:
    """Signs that would let the algebra sum a series."""
    names = [
        tm.Variable(own) for own in sorted(goal.symbols - goal.whole) if not own.rank and not goal.arrays
    ]
    is_series = any(own.variable in own.body.symbols for own in goal.everything.find(tm.Sum))
    for below_one in (False, True) if is_series and 0 < len(names) < 4 else ():
        if is_proved(
            goal.given(*(tm.Condition(value, ">") for x in names for value in (x, ONE - x)[: 1 + below_one]))
        ):
            yield "it is proved if you assume " + " and ".join(
                f"0 < {shown(x.symbol.spelling)}" + " < 1" * below_one for x in names
            )
            return
