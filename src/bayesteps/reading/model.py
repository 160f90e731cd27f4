"""From model lines to the factors of the joint density."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from bayesteps.probability.graph import Factor, Graph
from bayesteps.probability.laws import Law
from bayesteps.probability.supports import support_of
from bayesteps.probability.truncation import truncated
from bayesteps.reading import sample
from bayesteps.reading.context import Context, ModelLine
from bayesteps.reading.distributions import Named, read_law, whole_law
from bayesteps.reading.formulas import FormulaReader, is_opaque
from bayesteps.reading.lexicon import Use
from bayesteps.reading.premises import conditions_of
from bayesteps.reading.reader import Choices, Reader, Trace
from bayesteps.reading.vector_densities import density_of
from bayesteps.reading.vector_laws import vector_law
from bayesteps.syntax.alphabet import shown
from bayesteps.syntax.errors import ReadError
from bayesteps.syntax.formulas import Formula
from bayesteps.syntax.statements import Display, Range, Statement
from bayesteps.terms import Condition, Term, Variable, Zeros
from bayesteps.terms.arithmetic import INFINITY, ZERO
from bayesteps.terms.binders import substitute
from bayesteps.terms.conditions import Support
from bayesteps.terms.symbols import Symbol


class ReadModel(NamedTuple):
    graph: Graph
    errors: dict[ModelLine, str]


def reader_of(context: Context, choices: Choices | None = None, samples: Collection[Symbol] = ()) -> Reader:
    """A reader that knows the context's model. Of each variable in `samples` there are n, drawn alike."""
    return FormulaReader(
        context, _graph(context, frozenset((choices or {}).items()), frozenset(samples)), choices or {}
    )


def unread_lines(context: Context) -> dict[ModelLine, str]:
    """Those that have no factor, each with the reason."""
    read = {next(iter(Trace.of(own).entries)) for own in reader_of(context).graph.factors}
    return {line: reason for line, reason in model_of(context).errors.items() if line not in read}


@lru_cache(maxsize=64)
def _graph(context: Context, choices: frozenset, samples: frozenset[Symbol]) -> Graph:
    graph, plain = model_of(context, choices, samples).graph, FormulaReader(context, Graph([]), dict(choices))
    factors = []
    for factor in graph.factors:
        line = next(iter(Trace.of(factor).entries))
        assert isinstance(line, ModelLine)
        stated: list[Condition] = []
        for said in qualifiers(context, line.display) if factor.law else ():
            with suppress(ReadError):
                stated += conditions_of(plain, said)
        factors.append(truncated(factor, stated) if stated else factor)
    for line in (own for own in context.lines if own.relation == "~" and len(own.targets) == 1):
        with suppress(ReadError):
            if (law := vector_law(line.law)) and not line.targets[0].label:
                reader = replace(plain, trace=Trace(entries={line: None}), within=(line,))
                x, density, facts = density_of(reader, law, line.targets[0])
                factors.append(Factor((x,), density, {}, facts, {}, origin=reader.trace, is_joint=True))
    return Graph(factors)


@lru_cache(maxsize=64)
def model_of(
    context: Context, choices: frozenset = frozenset(), samples: frozenset[Symbol] = frozenset()
) -> ReadModel:
    factors: list[Factor] = []
    errors = {}
    plain = FormulaReader(context, Graph([]), dict(choices))
    for line in context.lines:
        reader = replace(plain, trace=Trace(entries={line: None}), within=(line,))
        try:
            found = [
                _repeated(reader, own) if set(own.symbols) & samples else own
                for own in _factors(reader, line)
            ]
            factors += [replace(own, origin=reader.trace) for own in found]
        except ReadError as error:
            errors[line] = str(error)
    stated: list[Condition] = []
    for premise in context.premises if any(own.law is None for own in factors) else ():
        with suppress(ReadError):
            stated += [] if premise.is_equation else conditions_of(plain, premise.statement)
    graph = Graph(factors)
    return ReadModel(
        Graph([own if own.law else with_supports(own, graph, stated) for own in factors]), errors
    )


def qualifiers(context: Context, display: Display) -> list[Statement | Range]:
    """The inequalities and the ranges of values that stand beside a display's other statements."""
    stated = [own for own in display.statements if own.is_inequality and not own.follows]
    return [*stated, *(own for own in display.ranges if not context.lexicon.has(Use.INDEX, own.letter))]


def _factors(reader: Reader, line: ModelLine) -> Iterator[Factor]:
    targets = [own for name in line.targets if isinstance(own := reader.name(name), Variable)]
    if len(targets) < len(line.targets) or not all(
        isinstance(i, Variable) for own in targets for i in own.subscripts
    ):
        raise ReadError("a model line must be about a plain name, or an element such as y_i")
    whole = whole_law(line.law.items)
    if line.relation == "+":
        named = [Named(_with_noise(reader, line), targets[0])]
    elif line.relation == "~" or (whole and len(targets) == 1):
        if whole is None:
            raise ReadError("the distribution is not in the table of families")
        law, subject = read_law(reader, *whole)
        named = [Named(law, subject or target) for target in targets]
    else:
        items = [own for own in line.law.items if own.kind != "TIMES"]
        laws = [whole_law(items[at : at + 2]) for at in range(0, len(items), 2)]
        named = [read_law(reader, *own) for own in laws if own] if all(laws) else []
    if len(named) == len(targets) and {own.subject for own in named} == set(targets):
        yield from (_named_factor(reader, law, x) for law, x in named if isinstance(x, Variable))
    elif whole:
        raise ReadError("the density on the right is of another variable than the one on the left")
    else:
        facts = [
            own for said in qualifiers(reader.context, line.display) for own in conditions_of(reader, said)
        ]
        formula = reader.formula(line.law)
        if is_opaque(formula):
            raise ReadError(next(iter(reader.trace.reasons.values()), "it holds an expectation"))
        targets = [_as_in(formula, own) for own in targets]
        yield Factor(
            tuple(targets),
            formula,
            plates_of(reader, targets, formula),
            tuple(facts),
            {},
            None,
            line.relation == "=",
        )


def _as_in(formula: Term, target: Variable) -> Variable:
    """The y of p(y | θ) is the whole sample if the formula holds only its elements."""
    vector = replace(target.symbol, rank=1)
    whole = target.symbol not in formula.symbols and vector in formula.symbols
    return Variable(vector, (Variable(Symbol("i")),)) if whole else target


def _with_noise(reader: Reader, line: ModelLine) -> Law:
    """y_i = m + ε_i, with ε_i ~ N(0, v), says that y_i ~ N(m, v)."""
    lines = [own for own in reader.context.entries if isinstance(own, ModelLine)]
    other = next((own for own in lines[::-1] if line.noise and own.targets[0].stem == line.noise.stem), None)
    if other and (whole := whole_law(other.law.items)) and whole[0].name.endswith("Normal"):
        family, (mean, *spreads) = read_law(reader, *whole).law
        if mean == ZERO or isinstance(mean, Zeros):
            reader.trace.entries[other] = None
            return Law(family, (reader.formula(Formula(line.law.tokens[:-2])), *spreads))
    raise ReadError("a relation between random variables is read only as y = m + ε, with ε normal")


def _named_factor(reader: Reader, law: Law, x: Variable) -> Factor:
    if any(x.symbol in own.symbols for own in law.parameters):
        raise ReadError(f"the distribution of {shown(x.symbol.spelling)} depends on itself")
    # That y < θ under a uniform is part of the formula, and no fact.
    inside = [own for own in law.support.conditions(x) if own.whole or own.symbols <= x.symbols]
    density = law.density(x)
    return Factor(
        (x,),
        density,
        plates_of(reader, [x], density),
        (*law.conditions_on(x), *inside),
        {x.symbol: law.support},
        law,
    )


def plates_of(reader: Reader, targets: Sequence[Variable], density: Term) -> dict[Symbol, Term]:
    """The last value of each subscript; empty for the density of a whole sample."""
    target = targets[0]
    if len({own.subscripts for own in targets}) > 1:
        raise ReadError("the variables of a joint density must all have the same subscripts")
    if target.symbol in density.symbols and not target.symbols <= density.symbols:
        return {}
    usual = dict(zip(sample.indices(reader, target.symbol), target.subscripts, strict=True))
    plates = {
        min(index.symbols): substitute(sample.extent(reader, target.symbol, axis), usual)
        for axis, index in enumerate(target.subscripts)
    }
    picking = {x for own in density.find(Variable) for index in own.subscripts for x in index.symbols}
    if loose := [
        x.name
        for x in picking & density.symbols - plates.keys()
        if reader.context.lexicon.has(Use.INDEX, x.name)
    ]:
        raise ReadError(f"the subscript {min(loose)} is on the right of the model line but not on its left")
    return dict(sorted(plates.items(), key=lambda plate: not plate[1].symbols.isdisjoint(plates)))


def _repeated(reader: Reader, factor: Factor) -> Factor:
    """The factor of a sample y_i, from that of one y."""
    (x,) = factor.targets
    vector = replace(x.symbol, rank=1)
    element = Variable(vector, sample.indices(reader, vector))
    formula = substitute(factor.formula, {x: element})
    facts = [replace(own, value=substitute(own.value, {x: element})) for own in factor.facts]
    supports = {vector: factor.supports[x.symbol]} if factor.supports else {}
    plates = plates_of(reader, [element], formula)
    return replace(
        factor, targets=(element,), formula=formula, plates=plates, facts=tuple(facts), supports=supports
    )


def with_supports(factor: Factor, graph: Graph, stated: list[Condition]) -> Factor:
    """A child's own support, as y < θ under a uniform, is no bound on its parent's."""
    others = graph.connected(factor.symbols)
    formulas = [own.formula for own in others]
    supports = {}
    for target in factor.targets:
        found = support_of(target.symbol, [*factor.facts, *stated], formulas)
        if found is None and any(own.has_matrices for own in formulas):
            found = Support(-INFINITY, INFINITY)
        if found:
            supports[target.symbol] = found
    inside = [own for x in factor.targets if x.symbol in supports for own in supports[x.symbol].conditions(x)]
    return replace(factor, supports=supports, facts=(*factor.facts, *inside))
