"""E, Var, Cov and their kin; probabilities of events, distribution functions and generating functions."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from bayesteps.probability.expectations import expected, single_element
from bayesteps.probability.graph import Unanswered
from bayesteps.probability.laws import Law
from bayesteps.reading import calculus, densities, events, independence
from bayesteps.reading.distributions import read_law, whole_law
from bayesteps.reading.randomness import MOMENTS, for_text
from bayesteps.reading.reader import Option, Reader, Trace
from bayesteps.reading.shapes import Sign
from bayesteps.syntax.alphabet import shown
from bayesteps.syntax.errors import ReadError
from bayesteps.syntax.formulas import Call, Formula, Group
from bayesteps.syntax.names import Name
from bayesteps.terms import Call as Function
from bayesteps.terms import Condition, Defined, Guarded, Integral, Sum, Term, Transposed, Variable
from bayesteps.terms.analysis import bound_on
from bayesteps.terms.arithmetic import HALF, ONE, TWO, multiply, number, symbols_in
from bayesteps.terms.binders import substitute
from bayesteps.terms.conditions import compared
from bayesteps.terms.matrices import UNSIZED, Declared
from bayesteps.terms.symbols import Symbol

Mean = Callable[[Term], Term]
_CENTRE = Symbol("#centre", hidden=True)  # which nobody wrote, so no slip is in it


def or_unknown(
    reader: Reader, text: Formula, read: Callable[[Reader], Term], unknown: Callable[[str], Term]
) -> Term:
    """What cannot be read is some number, and a step may hold whatever that is."""
    reader = for_text(reader, text)
    random = ", ".join(shown(own) for own in sorted(reader.randomness.names)[:6])
    usual = (
        f"what is random is {random}, with finite moments"
        if random and not reader.randomness.modelled
        else ""
    )
    if reader.choose("expectations", False, [Option(True, "free", "")], usual):
        return unknown("it holds an expectation")
    try:
        return read(reader)
    except (ReadError, Unanswered) as reason:
        return unknown(str(reason))


def moment(reader: Reader, call: Call) -> Term:
    name, group = call
    kind, count = MOMENTS[name.stem], group.before_the_bar
    if count > 1 + (kind in ("covariance", "correlation")) or set(group.separators[: count - 1]) - {","}:
        raise ReadError(f"the bracket of {name.stem} is not read")
    values, restore = events.with_values_apart(reader, group)
    if not group.separators and (whole := whole_law(group.parts[0].items)):  # the mean of a distribution
        x = Symbol("x", copy=1, hidden=True)
        terms: list[Term] = [Variable(x)]
        mean = under_a_law(read_law(reader, *whole).law, x)
    else:
        terms = [reader.formula(own) for own in values.parts[:count]]
        mean = _under(reader, name, values, terms)

    def centred(term: Term) -> Term:
        return term + Defined(_CENTRE, -mean(term))

    first, last = terms[0], terms[-1]
    if kind == "mean":
        return restore(mean(first))
    if kind in ("variance", "covariance") and _may_be_vectors(reader, terms):
        a, b = (Declared(centred(own), UNSIZED, ONE) for own in (first, last))
        return restore(mean(a * Transposed(b)))
    variance = mean(centred(first) ** TWO)
    if kind == "skewness":
        return restore(mean(centred(first) ** number(3)) / variance ** (number(3) * HALF))
    if kind in ("variance", "sd"):
        return restore(variance if kind == "variance" else variance**HALF)
    covariance = mean(centred(first) * centred(last))
    return restore(
        covariance if kind == "covariance" else covariance / (variance * mean(centred(last) ** TWO)) ** HALF
    )


def _may_be_vectors(reader: Reader, terms: Sequence[Term]) -> bool:
    names = symbols_in(terms)
    laws = [own.formula for own in reader.graph.ancestors(sorted(names & reader.graph.of.keys()))]
    is_one = any((Sign.ARRAY, x) in reader.trace.signs for x in names)
    return is_one or any(map(reader.is_of_matrices, (*terms, *laws)))


def probability(reader: Reader, group: Group) -> Term:
    values, restore = events.with_values_apart(reader, group)
    holds = multiply(events.indicator_of(reader, own) for own in events.clauses(values)[0])
    term = _given(reader, values)(holds)
    other = Option(True, "free", "its bounds are values that the variable can take")
    if reader.randomness.modelled and reader.choose("bounds", False, [other]):
        for x in sorted(holds.symbols & reader.graph.of.keys()):
            ends = [
                found.end
                for own in holds.find(Condition)
                if (found := bound_on(x, own)) and found.end.symbols
            ]
            support = reader.graph.support(x)
            for condition in (own for end in ends for own in (support.conditions(end) if support else ())):
                term = Guarded(term, condition)
    return restore(term)


def of_a_variable(reader: Reader, call: Call) -> Term:
    """F_X(x), for an x that X can take, or M_X(t)."""
    x, at = reader.formula(Formula(call.name.subscript)), Variable(Symbol("argument", hidden=True))
    body = compared(at, "≥", x) if call.name.stem == "F" else Function("exp", at * x)
    term = _given(reader, Group("(", (Formula(),), ()))(body)
    support = calculus.known_support(reader, x, body) if call.name.stem == "F" else None
    for condition in support.conditions(at) if support and reader.randomness.modelled else ():
        term = Guarded(term, condition, assumed=True)
    return substitute(term, {at: reader.formula(call.group.parts[0])})


def _under(reader: Reader, name: Name, group: Group, terms: Sequence[Term]) -> Mean:
    """A subscript may give the density, name what varies and what is given, or name a parameter."""
    below = Formula(name.subscript)
    if not below.tokens:
        return _given(reader, group)
    random = [x for x in sorted(symbols_in(terms)) if x.name in reader.randomness.names]
    if whole := whole_law(below.items):
        law = read_law(reader, *whole).law
        if len(random) > 1:  # then it is the law of the unknown that has its support
            unknowns = set(reader.graph.unknowns) - symbols_in(law.parameters)
            random = [x for x in random if x in unknowns and reader.graph.support(x) == law.support]
        if len(random) == 1 and not random[0].rank:
            return under_a_law(law, random[0])
    if below.call and densities.is_density(*below.call) and not group.separators:
        return lambda body: weighted(reader, below, body)
    listed = below.as_group
    if listed and all(own.name for own in listed.parts) and not listed.holds_a_relation:
        named = {x.name for x in reader.context.mentions(*listed.parts[: listed.before_the_bar])}
        is_a_parameter = named.isdisjoint(reader.randomness.names) and all(
            own[0].islower() for own in named - set("qp")
        )
        if (
            listed.before_the_bar < len(listed.parts)
            and not group.separators
            and {x.name for x in random} <= named
        ):
            return _given(reader, listed)
        if "|" not in listed.separators and (
            {x.name for x in random} <= named or (is_a_parameter and "q" not in named)
        ):
            return _given(reader, group)
    raise ReadError(f"the subscript of {name.stem} is not read; write a density, as in E_{{p(x)}}")


def under_a_law(law: Law, x: Symbol) -> Mean:
    kind = Sum if law.support.whole else Integral
    return lambda body: kind(x, body * law.density(Variable(x)), law.support.low, law.support.high)


def weighted(reader: Reader, density: Formula, body: Term) -> Term:
    """The integral of a term against a density that is written out, such as q(θ) or p(θ | y)."""
    assert density.call is not None
    group, term = density.call.group, body * reader.formula(density)
    for part in group.parts[: group.before_the_bar]:
        if part.name is None:
            raise ReadError("the variables of a density must be names")
        term = calculus.over_all(reader, part.name, term)
    return term


def _given(reader: Reader, group: Group) -> Mean:
    """The mean, given what stands after the bar: variables, their values and events."""
    clauses = events.clauses(group)[1]
    named = [own for own in clauses if events.is_a_variable(reader, own)]
    holds = [events.indicator_of(reader, own) for own in clauses if own not in named]
    listed = (
        [own._replace(wanted=False) for own in densities.arguments(events.listed(named))] if named else []
    )
    others = [Option(True, "free", "the distribution is any at all")] * (not reader.randomness.is_moved)
    is_general = not reader.randomness.modelled or (
        bool(others) and reader.choose("unmodelled", False, others)
    )

    def mean(body: Term) -> Term:
        return (
            independence.mean_of(reader, body, named) if is_general else _in_the_model(reader, body, listed)
        )

    return (lambda body: mean(multiply([body, *holds])) / mean(multiply(holds))) if holds else mean


def _in_the_model(reader: Reader, body: Term, listed: list[densities.Argument]) -> Term:
    """What the claim holds outside its expectations may be given too, unless it is all that varies."""
    graph = reader.graph
    variables = body.symbols & graph.of.keys()
    if loose := sorted(x for x in body.symbols - variables if x.name in reader.randomness.names):
        raise Unanswered(
            f"the model gives no distribution for {shown(loose[0].spelling)} as it is written here"
        )
    parents = (
        {x for own in graph.ancestors(sorted(variables)) for x in graph.parents(own)} if not listed else set()
    )
    written = {
        x for x in graph.of if x.name in reader.randomness.outside and (x not in variables or x in parents)
    }
    asked = densities.request(
        replace(reader, written=frozenset()), listed, averaged=sorted(variables), implied=written
    )
    if joint := [
        own.symbols[0]
        for own in graph.ancestors(asked.query.wanted)
        if own.is_joint and own.symbols[0] not in asked.query.given
    ]:
        raise Unanswered(f"the moments of the vector {shown(joint[0].name)} are not read")
    for x in sorted(variables & asked.query.elements.keys()):
        if single_element(body, x) != Variable(x, asked.query.elements[x]):
            raise Unanswered(f"an expectation of {shown(x.name)}, given one of its elements, is not read")
    if not asked.query.wanted:
        return substitute(body, asked.values)
    term, factors = expected(graph, body, asked.query)
    reader.trace.absorb(*map(Trace.of, factors))
    for x in (own.symbols[0] for own in factors if own.plates):
        term = independence.in_range(reader, term, x)
    return substitute(term, asked.values)
