"""A model's variables and the factors of its joint density, in SymPy."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import sympy as sp

from bayesteps import terms as tm
from bayesteps.algebra import signs as sg
from bayesteps.algebra.engine import Algebra
from bayesteps.algebra.kernels import Domain, Family
from bayesteps.algebra.matrices.expressions import Letter
from bayesteps.algebra.readable import plain
from bayesteps.models.derived.network import Line, Network, plain_name
from bayesteps.probability.laws import Law
from bayesteps.proving.translation import SIGNS, Translation, algebra_of, signed
from bayesteps.reading.premises import for_every_element
from bayesteps.syntax.errors import ReadError
from bayesteps.terms import Condition, Term
from bayesteps.terms.analysis import bound_on
from bayesteps.terms.arithmetic import ONE, ZERO
from bayesteps.terms.binders import rewrite, substitute
from bayesteps.terms.goals import Goal
from bayesteps.terms.symbols import Symbol

Axes = tuple[sp.Symbol, ...]
_INDEX = {"integer": True, "positive": True}


@dataclass(frozen=True, eq=False)
class Variable:
    """A name in the model. It has a support if a line gives it a distribution."""

    name: str
    symbol: sp.Expr  # with its subscripts
    axes: Axes
    support: Domain | None


class Bound(NamedTuple):
    """The sign that a quantity must have."""

    value: sp.Expr
    signs: sg.Signs


@dataclass(eq=False)
class Piece:
    """One factor of the joint density, for one value of each subscript."""

    targets: list[Variable]
    density: sp.Expr
    axes: Axes  # the outer one first
    family: Family | None
    parameters: tuple[sp.Expr, ...]


class Symbolic:
    def __init__(self, network: Network) -> None:
        quantities, self.conventions = network.quantities, network.conventions
        limits = [own for line in network.lines for own in line.truncation] + network.observed
        for line in network.lines:
            limits += [
                own
                for key, support in line.supports.items()
                for own in support.conditions(quantities[key].term)
            ]
        # That y < θ under a uniform is part of the formula, and no fact.
        facts = [own for line in network.lines for own in line.facts] + network.observed
        for line in network.lines:
            facts += line.truncation
            facts += [
                own
                for key in line.targets
                if not isinstance(line.law, Law)
                for own in line.supports[key].conditions(quantities[key].term)
            ]
        facts += [Condition(own.term, ">") for key, own in quantities.items() if key.domain == "positive"]
        plated = [tm.Sum(letter, ONE, ONE, last) for letter, last in network.extents.items()]
        generic = [own.term for own in quantities.values()]
        self._goal = Goal(ZERO, ZERO, tuple(map(for_every_element, facts)), also_defined=(*generic, *plated))
        self._symbols = symbols = Translation(
            {**signed(self._goal).kinds, **dict.fromkeys(network.extents, _INDEX)}
        )

        #: The last value of each subscript.
        self.extents = {symbols.symbol(letter): symbols(last) for letter, last in network.extents.items()}
        supports = {key: own for line in network.lines for key, own in line.supports.items()}
        self.variables: dict[Symbol, Variable] = {}
        for key, own in quantities.items():
            found = supports.get(key)
            support = Domain(symbols(found.low), symbols(found.high), found.whole) if found else None
            axes = tuple(map(symbols.symbol, own.axes[: len(own.array.subscripts) if own.array else None]))
            self.variables[key] = Variable(own.name, symbols(own.array or own.term), axes, support)
        in_order = sorted(network.lines, key=lambda line: list(quantities).index(line.targets[0]))
        self.pieces = [self._piece(own) for own in in_order]
        #: What cuts the joint density off.
        self.limits = self._bounds(limits)

    def constant(self, integral: Term) -> Term:
        """The value of the integral that normalises a conditional prior."""
        algebra = self.algebra()
        value = plain(algebra, algebra.flat(self._symbols(_on_its_support(integral))))
        if value.has(sp.Integral, sp.Sum):
            name = plain_name(integral.variable.name)  # type: ignore[attr-defined]
            raise ReadError(f"the constant in the line of {name} is not found; write it with =")
        return self._symbols.back(value)

    def _piece(self, line: Line) -> Piece:
        binders = [
            own
            for own in line.density.find(tm.Term, outside=(tm.Integral, tm.Sum))
            if is_a_constant(own, line)
        ]
        density = substitute(line.density, {own: self.constant(own) for own in binders})
        targets = [self.variables[key] for key in line.targets]
        formula = self._symbols(_on_its_support(density) if isinstance(line.law, Law | None) else density)
        family, given = line.law if isinstance(line.law, Law) else (None, ())
        if line.truncation:
            formula /= self._mass(line, formula)
        axes = tuple(map(self._symbols.symbol, line.axes))
        return Piece(targets, formula, axes, family, tuple(map(self._symbols, given)))

    def _mass(self, line: Line, density: sp.Expr) -> sp.Expr:
        """What is left of a truncated density, as an integral or a sum that is not worked out."""
        (key,), (low, high, whole) = line.targets, line.supports[line.targets[0]]
        ends, t = [self._symbols(low), self._symbols(high)], sp.Symbol("t'", real=True)
        for bound in filter(None, (bound_on(key, own) for own in line.truncation)):
            end = self._symbols(bound.end) + (1 if bound.lower else -1) * (whole and bound.strict)
            ends[not bound.lower] = (sp.Max if bound.lower else sp.Min)(end, ends[not bound.lower])
        return (sp.Sum if whole else sp.Integral)(
            density.xreplace({self.variables[key].symbol: t}), (t, *ends)
        )

    def _bounds(self, conditions: Iterable[Condition]) -> list[Bound]:
        bounds = (Bound(self._symbols(own.value), SIGNS[own.relation]) for own in conditions)
        return list(dict.fromkeys(bounds))

    def algebra(self) -> Algebra:
        """A new algebra that knows the model's domains."""
        return algebra_of(self._goal, self._symbols)

    def free_axes(self, expr: sp.Expr) -> Axes:
        """The subscripts that a formula varies with."""
        return tuple(axis for axis in self.extents if axis in expr.free_symbols)


def leaves(expr: sp.Expr) -> set[sp.Expr]:
    """The symbols and elements in a formula. The n of n_j is not the symbol n."""
    if isinstance(expr, sp.Symbol | sp.Indexed | Letter):
        return {expr}
    return set().union(*map(leaves, expr.args))


def is_a_constant(term: Term, line: Line) -> bool:
    """Whether it is the integral, or the sum, of a line's formula over all values of its variable."""
    return isinstance(term, tm.Integral | tm.Sum) and term.variable.name in {key.name for key in line.targets}


def _on_its_support(term: Term) -> Term:
    return rewrite(term, lambda own: own.body if isinstance(own, tm.Supported) else own)
