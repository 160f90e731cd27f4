"""From a claim to its goal: its two terms, its premises, and what a ∝ is in."""

import re
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from bayesteps import terms as tm
from bayesteps.probability.graph import Unanswered
from bayesteps.reading import calculus, densities, information, randomness, results
from bayesteps.reading.arrays import shaped
from bayesteps.reading.context import Context
from bayesteps.reading.distributions import read_law, whole_law
from bayesteps.reading.givens import with_open_ends, with_premises, with_supports
from bayesteps.reading.lexicon import Use
from bayesteps.reading.model import reader_of
from bayesteps.reading.premises import conditions_of
from bayesteps.reading.reader import Choices, Option, Reader, Trace
from bayesteps.reading.varying import Varied, varied
from bayesteps.reading.vector_densities import density_of
from bayesteps.reading.vector_laws import vector_law
from bayesteps.syntax.errors import ReadError
from bayesteps.syntax.formulas import Formula, Integral, call_at, group_of, joined
from bayesteps.syntax.names import Name, Token
from bayesteps.syntax.statements import INEQUALITIES, Statement
from bayesteps.terms import Term, Variable
from bayesteps.terms.analysis import as_power
from bayesteps.terms.arithmetic import ONE, ZERO, multiply, symbols_in
from bayesteps.terms.binders import Binder
from bayesteps.terms.goals import Goal
from bayesteps.terms.symbols import Symbol

_CONSTANT = re.compile(r"[cC]onst(ant)?s?|cst|cte")


@dataclass(frozen=True)
class Claim:
    left: Formula
    relation: str  # =, ∝, ~, or ≐ for equal up to an added constant
    right: Formula
    head: Formula | None = None  # where its chain starts, if not at `left`
    wrt: Sequence[Formula] = ()
    after_proportion: bool = False  # its chain has had a ∝


class Posed(NamedTuple):
    goal: Goal
    trace: Trace
    varied: Varied
    reader: Reader
    remark: str = ""  # what the goal's sides are, if they are not the claim's
    unshaped: Goal | None = None  # to which other terms can be joined

    @property
    def plain(self) -> Goal:
        return self.unshaped or self.goal


def as_density(formula: Formula) -> Formula:
    """p(μ | y), for the left side of μ | y ~ N(m, v). A density or a kernel is left as it is."""
    inner = group_of(formula.items[0]) if formula.factor else None
    inside = Formula(formula.tokens[1:-1], formula.position) if inner and inner.separators else formula
    density = inside.bracketed(Token("NAME", Name("p"), formula.position))
    group = density.call.group if density.call else None
    first = group.parts[0] if group else formula
    is_variable = group and (group.separators or len(first.names) == 1 or first.name)
    return density if is_variable and not formula.call else formula


def pose(context: Context, claim: Claim, choices: Choices | None = None) -> Posed:
    posed = _posed(context, replace(claim, wrt=tuple(claim.wrt)), tuple((choices or {}).items()))
    trace = posed.trace.copy()  # whoever reads on with this reader adds to it
    return posed._replace(trace=trace, reader=replace(posed.reader, trace=trace))


@lru_cache(maxsize=128)
def _posed(context: Context, claim: Claim, choices: tuple[tuple[Hashable, int], ...]) -> Posed:
    posed = _pose(context, claim, dict(choices))
    return posed._replace(goal=shaped(posed.reader, posed.goal), unshaped=posed.goal)


def _pose(context: Context, claim: Claim, choices: Choices | None) -> Posed:
    if claim.relation in INEQUALITIES:  # its indicator is 1
        reader = _reader(context, claim, choices)
        holds = multiply(conditions_of(reader, Statement((claim.left, claim.right), (claim.relation,))))
        return Posed(with_premises(reader, Goal(holds, ONE)), reader.trace, Varied(()), reader)
    call = claim.right.call
    is_named = claim.right.name or (call and call.name.key in ("t", "T", "F"))
    if claim.relation == "~" and is_named and not whole_law(claim.right.items):
        raise ReadError("the distribution is not in the table of families")
    left = as_density(claim.left) if claim.relation == "~" else claim.left
    head = claim.head or left
    reader = _reader(context, claim, choices)
    is_log = bool(re.match(r"\\(log|ln)\b", head.tex)) or bool(
        head.call and densities.LIKELIHOODS.get(head.call.name.key)
    )
    head = joined(head.items[1:]) if is_log and head.items[1:] and not head.call else head
    if head.factor and (group := group_of(head.factor)) and len(group.parts) == 1:
        head = group.parts[0]
    sides = [_without_constant(context, own, is_log) for own in (left, claim.right)]
    relation = "≐" if claim.relation == "=" and sides != [left, claim.right] else claim.relation
    subject = _subject(reader, head)
    if subject is None and claim.relation == "=" and all(whole_law(own.items) for own in sides):
        subject = Variable(Symbol("x", copy=1))  # two distributions
    if (
        claim.relation == "~"
        and (law := vector_law(claim.right))
        and head.call
        and (name := head.call.group.parts[0].name)
    ):
        x, density, _ = density_of(reader, law, name)
        goal = Goal(reader.formula(left), density).proportional((x.symbol,))
        return Posed(
            with_premises(reader, with_supports(goal)[0]),
            reader.trace,
            Varied((x.symbol,), of_a_density=True),
            reader,
        )
    terms = [_side(reader, own, subject) for own in sides]
    relation = _relation(reader, replace(claim, left=left, relation=relation), subject, is_log)
    if relation == "~" and subject and not as_power(subject):  # only equality shows that the supports agree
        relation = "="
    remark = ""
    if relation == "≐":
        terms = [tm.Call("exp", own) for own in terms]
    elif relation == "=" and (variable := _antiderivative_in(sides, terms)):
        terms, remark = (
            [calculus.slope_of_antiderivatives(variable, own) for own in terms],
            "both sides are differentiated",
        )
    elif relation == "=" and left.name and (error := results.estimate_error(reader, left.name, terms[1])):
        terms, remark = (
            [error, ZERO],
            "the left side is the slope of the log density there, plus 1 if it has a wrong sign elsewhere",
        )
    goal, how = Goal(terms[0], terms[1]), Varied(())
    if relation != "=":
        stated = as_power(subject) if subject and relation == "~" else None
        how = (
            Varied((stated[0] if stated[0].subscripts else stated[0].symbol,), of_a_density=True)
            if stated
            else varied(reader, head, claim.wrt, goal)
        )
        goal = goal.proportional(how.variables)
    goal, open_ended = with_supports(with_open_ends(goal))
    goal = with_premises(reader, goal, open_ended)
    if how.of_a_density:  # it is about all the values of the variable
        goal = replace(
            goal, premises=tuple(own for own in goal.premises if own.symbols.isdisjoint(open_ended))
        )
    return Posed(goal, reader.trace, how, reader, remark)


def _reader(context: Context, claim: Claim, choices: Choices | None) -> Reader:
    """If the claim has y_i and the model has one y, it is about a sample of them."""
    formulas = [claim.left, claim.right]
    reached = context.reach(*formulas)
    vectors = {own.name.removesuffix("bar") for own in reached if own.rank == 1 or own.name.endswith("bar")}
    samples = [
        x for x, line in context.random.items() if x.name in vectors and not x.rank and len(line.targets) == 1
    ]
    samples = [
        x
        for x in samples
        if not any(x in context.mentions(own.law) for own in context.lines if own is not context.random[x])
    ]
    single = Option(False, "free", "")
    reader = reader_of(context, choices, samples * (not (choices or {}).get("sample")))
    reader.choose("sample", bool(samples), [single])
    surveyed = randomness.surveyed(reader, formulas, claim.relation == "∝")
    return replace(reader, written=_written(context, claim), randomness=surveyed)


@lru_cache(maxsize=16)
def _written(context: Context, claim: Claim) -> frozenset[Symbol]:
    """The names that a claim has outside its densities, moments and integrals."""
    formulas = [claim.left, claim.right]
    inside = {
        id(t)
        for f in formulas
        for items in f.walk()
        for at in range(len(items))
        if (call := call_at(items, at))
        and (
            densities.is_density(*call)
            or call.name.key in context.functions
            or call.name.key in densities.LIKELIHOODS
            or information.is_a_divergence(call.name)
            or vector_law(joined(items[at : at + 2]))
            or vector_law(f)
        )
        for t in items[at + 1].tokens
    }
    outside = [
        Formula([t for t in randomness.outside(context, f).tokens if id(t) not in inside]) for f in formulas
    ]
    bare = [] if claim.relation == "~" else outside[:1]
    integrates = any(t.type == "INTEGRAL" for f in formulas for t in f.tokens)
    reached = context.reach(*formulas) if integrates else ()
    integrated = {own for own in reached if context.lexicon.has(Use.INTEGRATED, own.name)}
    return frozenset(context.mentions(*bare, outside[1]) - integrated)


def _without_constant(context: Context, side: Formula, is_log: bool) -> Formula:
    """The side, less a last term such as ``+ const``."""
    if len(side.tokens) < 3 or side.tokens[-2].type != "SIGN":
        return side
    last = side.tokens[-1]
    word = last.value.letter if last.type == "NAME" else last.value if last.type == "WORDS" else ""
    is_letter = is_log and word in ("C", "c", "K") and not context.definition_of(context.symbol(last.value))
    return Formula(side.tokens[:-2], side.position) if _CONSTANT.match(word) or is_letter else side


def _subject(reader: Reader, head: Formula) -> Term | None:
    """x, in a chain that starts at p(x | ...)."""
    call = head.call
    if not call or not densities.is_density(*call) or call.name.key in reader.context.functions:
        return None
    with suppress(ReadError):
        with suppress(Unanswered):
            return densities.request(replace(reader, trace=Trace()), densities.arguments(call.group)).subject
        if call.group.before_the_bar == 1:
            return reader.formula(call.group.parts[0])
    return None


def _side(reader: Reader, side: Formula, subject: Term | None) -> Term:
    """A distribution on its own, as N(m, v), is the density of the subject."""
    if subject is not None and (whole := whole_law(side.items)):
        law, own = read_law(reader, *whole)
        return law.density(own or subject)
    return reader.formula(side)


def _relation(reader: Reader, claim: Claim, subject: Term | None, is_log: bool) -> str:
    """Two densities of one variable are equal if they are proportional, which needs no evidence."""
    added, multiplied = "it is meant up to an added constant", "its = is meant as ∝"
    call, others = claim.left.call, []
    if claim.relation == "∝" and is_log:
        return reader.choose("relation", "≐", [Option("∝", "free", "")], added)
    if claim.relation == "=":
        if (
            call
            and densities.is_density(*call)
            and subject
            and subject.symbols
            and whole_law(claim.right.items)
        ) and not any(True for _ in reader.formula(claim.left).find(tm.Marginal)):
            return "~"
        is_likelihood = (
            call and call.name.key in densities.LIKELIHOODS and call.name.key not in reader.context.functions
        )
        if is_log or claim.after_proportion or "likelihood" in reader.trace.sites:
            others = [
                Option(
                    "≐" if is_log else "∝",
                    "free" if is_likelihood else "convention",
                    added if is_log else multiplied,
                )
            ]
    return reader.choose("relation", claim.relation, others)


def _antiderivative_in(sides: Sequence[Formula], terms: Sequence[Term]) -> Symbol | None:
    """An integral with no limits whose variable is free beside it is one, unless it is below a line."""
    free = {own.name for own in symbols_in(terms)}
    limitless = {
        own.variable.name.key
        for side in sides
        for items in side.walk()
        for own in items
        if isinstance(own, Integral) and not own.below and own.variable.name
    }
    for own in (own for term in terms for own in term.find(Binder, outside=(tm.Power,))):
        if (
            isinstance(own, tm.Integral | tm.Over)
            and own.variable.name in limitless & free
            and not any(own.find(tm.Marginal))
        ):
            if any(
                own.above
                for side in sides
                for items in side.walk()
                for own in items
                if isinstance(own, Integral)
            ):
                raise ReadError("an antiderivative is not read beside an integral with limits")
            return own.variable
    return None
