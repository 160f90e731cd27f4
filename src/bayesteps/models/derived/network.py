"""The lines of a model as SymPy: its variables, their subscripts, and the factors of its joint density."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import sympy as sp

from bayesteps.algebra import signs as sg
from bayesteps.algebra.engine import Algebra
from bayesteps.algebra.families import Domain, Family
from bayesteps.algebra.readable import plain
from bayesteps.latex import premises, tree
from bayesteps.latex.alphabet import GREEK
from bayesteps.latex.errors import ReadError
from bayesteps.latex.factors import Factor
from bayesteps.latex.reading import Reading
from bayesteps.latex.scope import Scope
from bayesteps.latex.symbolic import Symbols
from bayesteps.latex.tree import Node

Axes = tuple[sp.Symbol, ...]
RANGES = r"state each subscript's range in its line, as in 'y_j \sim ..., j = 1, \ldots, J'"
_SPELT = str.maketrans({letter: name for name, letter in GREEK.items()} | {"µ": "mu", "²": "2"})
_DIGITS = str.maketrans("₀₁₂₃₄₅₆₇₈₉", "0123456789")
_KINDS = {sg.POSITIVE: "positive", sg.NONNEGATIVE: "nonnegative"}


def plain_name(text: str) -> str:
    r"""The name that data and draws go by: ``n_0`` is n0, and ``\sigma^2`` and σ² are sigma2."""
    return re.sub(r"[\\_^{}\s]", "", tree.stem_of(text).translate(_SPELT).translate(_DIGITS))


@dataclass(frozen=True, eq=False)
class Variable:
    """A name in the model. It has a support if a line gives it a distribution."""

    key: str
    symbol: sp.Expr  # with its subscripts
    axes: Axes
    support: Domain | None

    @cached_property
    def name(self) -> str:
        return plain_name(self.key)


class Bound(NamedTuple):
    """The sign that a quantity must have, and whether it must be a whole number."""

    value: sp.Expr
    signs: sg.Signs
    whole: bool = False


@dataclass(eq=False)
class Piece:
    """One factor of the joint density, for one value of each subscript."""

    targets: list[Variable]
    density: sp.Expr
    axes: Axes  # the outer one first
    family: Family | None
    parameters: tuple[sp.Expr, ...]


class Network:
    """A model in which each subscript has one range, and each range one subscript."""

    def __init__(self, scope: Scope) -> None:
        reading = Reading(scope)
        joint = reading.joint
        self.realised = scope.realised  # a random variable X goes by the name of its value, x
        self.defined = set(map(plain_name, scope.definitions))
        self._drawn = set(joint.of)
        self._letters: dict[Node, str] = {}  # by the last value
        self._subscripts: dict[str, tuple[str, ...]] = {}
        letters = {factor: self._plates(factor) for factor in joint.factors}
        densities = {own: self._lettered(joint.normalised(own), letters[own]) for own in joint.factors}
        targets = [self._lettered(x, letters[own]) for own in joint.factors for x in own.targets]
        everywhere = {letter: letter for letter in self._letters.values()}

        domains = [(self._lettered(x, letters[own]), b) for own in joint.factors for x, b in own.facts]
        stated = [(self._lettered(x, everywhere), b) for x, b in _stated(reading)]
        limits = [
            (self._lettered(value, letters[own]), bound)
            for own in joint.factors
            for x in own.targets
            if x.value in own.supports
            for value, bound in own.supports[x.value].bounds(x)
        ]
        plated = [Node("sum", letter, tree.ONE, tree.ONE, last) for last, letter in self._letters.items()]
        nodes = [*densities.values(), *targets, *plated]
        self._premises = premises.with_conventions(reading, nodes, domains + stated)
        names = frozenset().union(*(node.names for node in nodes)) - everywhere.keys()
        generic = {key: self._generic(key) for key in [*joint.of, *sorted(names)]}
        self._symbols = symbols = Symbols(self._kinds(generic))

        #: The last value of each subscript.
        self.extents = {symbols.symbol(letter): symbols(last) for last, letter in self._letters.items()}
        self.variables: dict[str, Variable] = {}
        for key, node in generic.items():
            support = None
            if key in joint.of:
                if (found := joint.support(node)) is None:
                    raise ReadError(f"the support of {plain_name(key)} is not clear; state it in its line")
                low, high = (symbols(self._lettered(end, letters[joint.of[key]])) for end in found[:2])
                support = Domain(low, high, found.whole)
            self.variables[key] = Variable(key, symbols(node), tuple(map(symbols, node.args)), support)
        self.by_symbol = {own.symbol: own for own in self.variables.values()}
        self.random = [own for own in self.variables.values() if own.support]
        self.unknowns = [self.variables[key] for key in joint.unknowns] or self.random  # by their names
        self.pieces = [self._piece(own, densities[own], letters[own]) for own in joint.factors]
        #: What cuts the joint density off, and then all that values must satisfy.
        self.limits = self._bounds(limits + stated)
        self.bounds = self._bounds(sorted(limits + stated + domains, key=lambda fact: fact[0].size))

    def _axis(self, letter: str, last: Node, letters: Mapping[str, str]) -> str:
        last = tree.bare(self._lettered(last, letters))
        if last.op not in ("number", "variable", "element"):
            raise ReadError(f"the subscript {letter} must run from 1 to a number or a name")
        if last not in self._letters:
            free = [own for own in (letter, *"ijklrt") if own not in self._letters.values()]
            if not free:
                raise ReadError("the model has too many different ranges of subscripts")
            self._letters[last] = free[0]
        return self._letters[last]

    def _plates(self, factor: Factor) -> dict[str, str]:
        letters: dict[str, str] = {}
        for letter, last in factor.plates.items():
            letters[letter] = self._axis(letter, last, letters)
        if len(letters) > 2 or len(set(letters.values())) < len(letters):
            raise ReadError("a variable takes at most two subscripts, each with a range of its own")
        return letters

    def _numbered(self, element: Node) -> Node:
        """A covariate's number is part of its name: x_{i1} and x_{1i} are element i of x1."""
        digits = "".join(str(arg.value) for arg in element.args if arg.op == "number")
        letters = [arg for arg in element.args if arg.op != "number"]
        if not digits or not letters or element.value in self._drawn:
            return element
        return tree.element(f"{tree.stem_of(element.value)}_{digits}", *letters)

    def _lettered(self, node: Node, letters: Mapping[str, str]) -> Node:
        """The formula with each subscript renamed to the one letter of its range."""
        if node.op == "element":
            node = self._numbered(node)
            name = plain_name(node.value)
            if not all(arg.op == "variable" and arg.value in letters for arg in node.args):
                raise ReadError(f"{name} must have plain subscripts that its line runs over, as in {name}_i")
            own = tuple(letters[arg.value] for arg in node.args)
            if self._subscripts.setdefault(node.value, own) != own:
                raise ReadError(f"the subscripts of {name} have different ranges in two places: {RANGES}")
            return Node("element", node.value, *map(tree.variable, own))
        if node.op == "variable" and node.value in letters:
            raise ReadError(
                f"the subscript {node.value} is used as a number; use data such as x_{node.value}"
            )
        if node.op in ("sum", "product") and node.args[1] == tree.ONE:
            axis = self._axis(node.value, node.args[2], letters)
            inside = {old: new for old, new in letters.items() if new != axis} | {node.value: axis}
            body, last = self._lettered(node.args[0], inside), self._lettered(node.args[2], letters)
            return Node(node.op, axis, body, tree.ONE, last)
        return node.with_args(lambda arg: self._lettered(arg, letters))

    def _generic(self, key: str) -> Node:
        if key not in self._subscripts:
            return tree.variable(key)
        return Node("element", key, *map(tree.variable, self._subscripts[key]))

    def _kinds(self, generic: Mapping[str, Node]) -> dict[str, dict[str, bool]]:
        kinds = {name: dict(kind) for name, kind in self._premises.kinds.items()}
        kinds |= {letter: {"integer": True, "positive": True} for letter in self._letters.values()}
        symbols = Symbols(dict(kinds))
        algebra = self._premises.algebra(symbols)
        for key, node in generic.items():
            if sign := _KINDS.get(algebra.sign(symbols(node))):
                kinds[key] = kinds.get(key, {}) | {sign: True}
        return kinds

    def _piece(self, factor: Factor, node: Node, letters: Mapping[str, str]) -> Piece:
        density = self._symbols(node)
        targets = [self.variables[key] for key in factor.keys]
        for constant in (
            own for own in density.atoms(sp.Integral, sp.Sum) if own.limits[0][0] not in self.extents
        ):
            algebra = self.algebra()
            value = plain(algebra, algebra.flat(constant))
            if value.has(sp.Integral):
                raise ReadError(
                    f"the constant in the line of {targets[0].name} is not found; write it with ="
                )
            density = density.xreplace({constant: value})
        family, given = factor.law[:2] if factor.law else (None, ())
        parameters = tuple(self._symbols(self._lettered(own, letters)) for own in given)
        return Piece(targets, density, tuple(map(self._symbols.symbol, letters.values())), family, parameters)

    def _bounds(self, facts: Iterable[premises.Fact]) -> list[Bound]:
        known = self.variables.keys() | self._letters.values()
        bounds = (Bound(self._symbols(x), b.signs, b.whole) for x, b in facts if x.names <= known)
        return list(dict.fromkeys(bounds))

    def algebra(self) -> Algebra:
        """A new algebra that knows the model's domains."""
        return self._premises.algebra(self._symbols)

    def inside(self, expr: sp.Expr) -> list[Variable]:
        """The variables in a formula, in the model's order."""
        found = leaves(expr)
        return [own for own in self.variables.values() if own.symbol in found]

    def free_axes(self, expr: sp.Expr) -> Axes:
        """The subscripts that a formula varies with."""
        return tuple(axis for axis in self.extents if axis in expr.free_symbols)


def leaves(expr: sp.Expr) -> set[sp.Expr]:
    """The symbols and elements in a formula. The n of n_j is not the symbol n."""
    if isinstance(expr, sp.Symbol | sp.Indexed):
        return {expr}
    return set().union(*map(leaves, expr.args))


def _stated(reading: Reading) -> list[premises.Fact]:
    """The inequalities that were given beside the lines, or within them."""
    scope = reading.scope
    said = list(scope.assumptions)
    for display in (line.display for line in scope.lines):
        said += [own for own in display.statements if own.is_assumption]
        said += [own for own in display.ranges if own.letter not in scope.indices]
    return [fact for own in said for fact in premises.facts_in(reading, own)]
