"""Expectations and densities of variables whose distribution is unknown, but for what is independent."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations

from bayesteps.probability.expectations import single_element
from bayesteps.reading import calculus, sample
from bayesteps.reading.context import Independence
from bayesteps.reading.lexicon import label_of
from bayesteps.reading.premises import conditions_of
from bayesteps.reading.reader import INDEPENDENT, Option, Reader, Trace
from bayesteps.syntax.alphabet import shown
from bayesteps.syntax.errors import ReadError
from bayesteps.syntax.names import Name
from bayesteps.syntax.statements import Statement
from bayesteps.terms import Condition, Expectation, Guarded, Marginal, Number, OverSample, Sum, Term, Variable
from bayesteps.terms.arithmetic import ONE
from bayesteps.terms.binders import substitute
from bayesteps.terms.conditions import compared
from bayesteps.terms.expectations import drawn, with_copies
from bayesteps.terms.symbols import Symbol

_UNUSED = "more follows from the independence that is stated"


def supposed(reader: Reader) -> bool:
    """Whether this reading takes for independent what nothing says is not."""
    other = Option(True, "convention", "the random variables are independent")
    return not reader.context.independences and reader.choose(INDEPENDENT, False, [other])


def marginal(reader: Reader, joint: str, values: Mapping[str, Term]) -> Term:
    """The density of some variables. Where A ⊥ B | C, that of A, B and C is p(A, C) p(B, C) / p(C)."""

    def part(labels: set[str], at: Mapping[str, Term]) -> Term:
        return marginal(reader, joint, {own: at[own] for own in labels}) if labels else ONE

    stated = reader.context.independences if joint == "p" else []
    for said in stated:
        a, b, c = ({label_of(own) for own in side} for side in said.sides)
        if not values.keys() <= a | b | c or stated[1:]:
            reader.trace.doubts[_UNUSED] = None
        if values.keys() <= a | b | c and a & values.keys() and b & values.keys():
            reader.trace.entries[said] = None
            missing = [own for own in said.sides[2] if label_of(own) not in values]
            bound = {
                label_of(own): Variable(Symbol(f"{label_of(own)} of a marginal", hidden=True))
                for own in missing
            }
            at = {**values, **bound}
            term = part(a & values.keys() | c, at) * part(b & values.keys() | c, at) / part(c, at)
            for name in missing:
                x = bound[label_of(name)].symbol
                term = calculus.over(reader, name, x, term, "", reader.randomness.continuous)
            return term
    return Marginal(joint, tuple(sorted(values)), tuple(values[own] for own in sorted(values)))


def mean_of(reader: Reader, body: Term, listed: Sequence[Statement]) -> Term:
    """Each block of variables that may depend on each other is averaged out in turn."""
    names, given = reader.randomness.names, {}
    for own in listed:
        x = reader.name(name) if (name := own.sides[0].name) else None
        if (
            not isinstance(x, Variable)
            or x.subscripts
            or any(v.rank and v.name == x.symbol.name for v in body.symbols)
        ):
            raise ReadError("with no model, what is given must be a single name or an event")
        given[x.symbol] = reader.formula(own.sides[-1])
    events = {own.symbol for own in body.find(Variable) if own.symbol.domain == "event"} & body.symbols
    variables = sorted({x for x in body.symbols if x.name in names} - given.keys() | events)
    if any(not own.symbols.isdisjoint(variables) for own in given.values()):
        raise ReadError("a given value in it is itself random")
    lines = [own for x, own in reader.context.random.items() if x.name in {v.name for v in variables}]
    if lines and (not reader.context.complete or not all(own.law.name for own in reader.context.lines)):
        reader.trace.doubts["the model, not all of which is read, bears on it"] = None
    values = {Variable(x): value for x, value in given.items()}
    if reader.randomness.densities and variables:
        return _against_a_density(reader, substitute(body, values), variables, given)
    body = with_copies(_guarded(reader, body, variables), variables)
    for block in reversed(_blocks(reader, sorted({*names, *(x.name for x in (*variables, *given))}))):
        if own_variables := [x for x in variables if x.name in block]:
            body = _over_a_block(
                reader, body, block, own_variables, [x for x in sorted(given) if x.name in block]
            )
    return substitute(body, values)


def _against_a_density(
    reader: Reader, body: Term, variables: list[Symbol], given: dict[Symbol, Term]
) -> Term:
    """Beside densities that have no formula, an expectation is an integral against one of them."""
    if any(x.rank for x in variables):
        raise ReadError("an expectation over a sample is not read beside densities that have no formula")
    names = {x: Name(x.name, squared=x.squared) for x in (*variables, *given)}
    fixed = {label_of(names[x]): value for x, value in given.items()}
    bound = {x: replace(x, copy=1, hidden=True) for x in variables}
    term = substitute(body, {Variable(x): Variable(own) for x, own in bound.items()})
    term *= marginal(reader, "p", fixed | {label_of(names[x]): Variable(own) for x, own in bound.items()})
    for x in reversed(variables):
        term = calculus.over(reader, names[x], bound[x], term, "", reader.randomness.continuous)
    return term / marginal(reader, "p", fixed) if fixed else term


def _guarded(reader: Reader, body: Term, variables: Sequence[Symbol]) -> Term:
    """A bound that is stated for a random variable holds for each of its values."""
    bounds = [Condition(Variable(x), ">") for x in variables if x.domain == "positive" and not x.rank]
    for premise in (
        own for own in reader.context.premises if not own.is_equation and not any(s.calls for s in own.sides)
    ):
        written = {own.letter for side in premise.sides for own in side.names}
        with suppress(ReadError):
            for own in conditions_of(replace(reader, trace=Trace(), bound=frozenset()), premise.statement):
                about = own.symbols & set(variables)
                is_a_value = any(
                    x.islower() and reader.context.lexicon.realised(x.upper()) == x for x in written
                )
                if about and (is_a_value or any(x.rank for x in about) or not own.symbols <= about):
                    reader.trace.doubts["more follows from the bounds that are stated"] = None
                elif about:
                    bounds.append(own)
                    reader.trace.entries[premise] = None
    for bound in bounds:
        body = Guarded(body, bound, assumed=True)
    return body


def _pairs(reader: Reader, said: Independence) -> Iterator[frozenset[str]]:
    first, second = ([reader.context.symbol(own).name for own in side] for side in said.sides[:2])
    return (frozenset([a, b]) for a in first for b in second)


def _blocks(reader: Reader, names: list[str]) -> list[list[str]]:
    """Two blocks part only where one statement parts them, since independence in pairs is not enough."""
    if len(names) > 1 and supposed(reader):
        return [[own] for own in names]
    blocks = [names]
    for said in reader.context.independences:
        pairs = set() if said.sides[2] else set(_pairs(reader, said))
        first = {reader.context.symbol(own).name for own in said.sides[0]}
        for block in blocks[:]:
            parts = [[own for own in block if (own in first) == side] for side in (True, False)]
            if all(parts) and all(frozenset([a, b]) in pairs for a in parts[0] for b in parts[1]):
                blocks[blocks.index(block) : blocks.index(block) + 1] = parts
                reader.trace.entries[said] = None
    inside = {frozenset(pair) for block in blocks for pair in combinations(block, 2)}
    inside |= {frozenset([own]) for own in names}
    if any(inside & set(_pairs(reader, said)) for said in reader.context.independences):
        reader.trace.doubts[_UNUSED] = None
    return blocks


def _over_a_block(
    reader: Reader, body: Term, block: list[str], variables: list[Symbol], given: list[Symbol]
) -> Term:
    x, joint = variables[0], _joint(block, variables, given)
    line = reader.context.random.get(x)
    if variables[1:] or given or x.rank != 1:
        return joint(body)
    mentioned = reader.context.mentions(line.law) if line else set()
    is_sample = line is not None and mentioned.isdisjoint(reader.context.random) and line not in reader.within
    identical = line is not None and is_sample and not any(own.rank or own.name in "ijk" for own in mentioned)
    if line and is_sample:
        reader.trace.entries[line] = None
    if element := single_element(body, drawn(x)):
        return joint(substitute(body, {element: replace(element, subscripts=(ONE,))}) if identical else body)
    if not (is_sample or supposed(reader)):
        return joint(body)
    if block[1:]:
        reader.trace.doubts[f"{shown(x.name)} is independent of the other variables"] = None
    return in_range(reader, OverSample(body, drawn(x), None, identical), x)


def _joint(block: list[str], variables: list[Symbol], given: list[Symbol]) -> Callable[[Term], Term]:
    copies, labels = tuple(map(drawn, variables)), tuple(map(drawn, given))
    return lambda body: Expectation(body, copies, " ".join(block), labels, tuple(map(Variable, given)))


def in_range(reader: Reader, term: Term, x: Symbol) -> Term:
    """An element that stands beside a sum over the sample is one of its terms."""
    for mean in [
        own for own in term.find(OverSample) if own.variable == drawn(x) and any(own.body.find(Sum))
    ]:
        subscripts = (own.subscripts[0] for own in mean.body.find(Variable) if own.symbol == mean.variable)
        for index in dict.fromkeys(subscripts):
            if isinstance(index, Variable | Number) and index.symbols <= term.symbols:
                term = Guarded(term, compared(sample.extent(reader, x, 0), "≥", index), assumed=True)
    return term
