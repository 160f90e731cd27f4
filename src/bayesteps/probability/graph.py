"""A model as a graph of factors, and every p(·) and p(·|·) that it defines."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from bayesteps.probability.laws import Law
from bayesteps.terms import (
    Call,
    Condition,
    Evidence,
    Integral,
    Product,
    Sum,
    Supported,
    Term,
    Unknown,
    Variable,
)
from bayesteps.terms.arithmetic import ONE, multiply
from bayesteps.terms.binders import fresh, substitute
from bayesteps.terms.conditions import Support
from bayesteps.terms.symbols import Symbol

DATA_LETTERS = ("y", "x", "Y", "X", "z", "Z")
_TOGETHER = "integrating out every element of a vector together is not read"
OBSERVED_LETTERS = (*DATA_LETTERS, "k")


class Unanswered(ValueError):
    """The model does not give the density that is asked for."""


@dataclass(frozen=True, eq=False)
class Factor:
    """The density of some variables given their parents, for one value of each subscript."""

    targets: tuple[Variable, ...]
    formula: Term
    plates: Mapping[Symbol, Term]  # each subscript's last value, the outer ones first
    facts: tuple[Condition, ...]
    supports: Mapping[Symbol, Support]
    law: Law | None = None
    exact: bool = True  # False if it is given only up to a constant
    origin: object = None  # the line that it came from
    is_joint: bool = False  # of all the elements of a vector, which depend on each other

    @property
    def symbols(self) -> list[Symbol]:
        return [target.symbol for target in self.targets]

    @cached_property
    def density(self) -> Term:
        term = self.formula
        for target in () if self.law else self.targets:
            if target.symbol in self.supports and self.plates.keys() >= target.symbols - {target.symbol}:
                term = Supported(term, target, *self.supports[target.symbol])
        return term

    def over_plates(self, body: Term, fixed: Iterable[Symbol] = ()) -> Term:
        for index, last in reversed(list(self.plates.items())):
            body = body if index in fixed else Product(index, body, ONE, last)
        return body


@dataclass(frozen=True)
class Query:
    """p(wanted | given). `elements` has the subscripts of those vectors of which one element is meant."""

    wanted: tuple[Symbol, ...]
    given: tuple[Symbol, ...] = ()
    elements: Mapping[Symbol, tuple[Term, ...]] = field(default_factory=dict)


def unstated_constant(factor: Factor) -> Term:
    return Call("exp", Variable(Symbol(f"constant of {factor.symbols[0].name}", hidden=True)))


class Graph:
    def __init__(self, factors: Sequence[Factor]) -> None:
        self.factors = factors
        self.of = {symbol: factor for factor in factors for symbol in factor.symbols}
        self._using: dict[Symbol, list[Factor]] = {}
        for factor in factors:
            for symbol in (factor.formula.symbols | set(factor.symbols)) - factor.plates.keys():
                self._using.setdefault(symbol, []).append(factor)
        self.symbols = frozenset(self._using)

    def connected(self, symbols: Iterable[Symbol]) -> list[Factor]:
        found: dict[Factor, None] = {}
        waiting = sorted(symbols)
        while waiting:
            for factor in self._using.get(waiting.pop(), ()):
                if factor not in found:
                    found[factor] = None
                    waiting += sorted(factor.formula.symbols | set(factor.symbols))
        return list(found)

    def support(self, x: Symbol) -> Support | None:
        return self.of[x].supports.get(x) if x in self.of else None

    def parents(self, factor: Factor) -> list[Symbol]:
        return sorted((factor.formula.symbols & self.of.keys()) - set(factor.symbols))

    def is_leaf(self, x: Symbol) -> bool:
        return x in self.of and self._using[x] == [self.of[x]]

    def is_observed(self, x: Symbol) -> bool:
        """Data are Latin names that nothing depends on: x, y, z or k, a vector, or any with parents."""
        latin = re.fullmatch(r"([a-oA-Zr-z])(bar)?(_\d+|_obs)?", x.spelling)
        return bool(
            latin and self.is_leaf(x) and (latin[1] in OBSERVED_LETTERS or x.rank or self.parents(self.of[x]))
        )

    def is_predicted(self, x: Symbol) -> bool:
        return self.is_leaf(x) and bool(re.search(r"tilde|new|rep|\*|\+", x.name))

    @property
    def unknowns(self) -> list[Symbol]:
        return [x for x in self.of if not self.is_observed(x)]

    @property
    def data(self) -> list[Symbol]:
        return [x for x in self.of if self.is_observed(x)]

    def likelihood(self) -> Term:
        """The density of the data, given their parents."""
        factors = list(dict.fromkeys(self.of[x] for x in self.data))
        constants = [unstated_constant(own) for own in factors if not own.exact]
        return multiply([*constants, *(own.over_plates(own.density) for own in factors)])

    def conditional(self, query: Query) -> tuple[Term, list[Factor]]:
        """p(wanted, given) / p(given), less what they share; and the factors that are left in it."""
        fixed = self._fixed_subscripts(query)
        top, bottom = (self._marginal(own, fixed) for own in (query.wanted + query.given, query.given))
        top, bottom = ({k: v for k, v in a.items() if k not in b} for a, b in ((top, bottom), (bottom, top)))
        term = multiply(top) / Evidence(multiply(bottom)) if bottom else multiply(top)
        used = [factor for factors in top.values() for factor in factors]
        return substitute(term, {Variable(index): value for index, value in fixed.items()}), used

    def _fixed_subscripts(self, query: Query) -> dict[Symbol, Term]:
        """Where single elements are asked for, the other groups are independent of them and drop out."""
        fixed: dict[Symbol, Term] = {}
        for x, subscripts in query.elements.items():
            if self.of[x].is_joint:
                raise Unanswered(f"the density of one element of {x.spelling} is not read")
            for usual, own in zip(self.of[x].targets[0].subscripts, subscripts, strict=True):
                if fixed.setdefault(min(usual.symbols), own) != own:
                    raise Unanswered("p(·) with elements of different groups is not read")
        named = query.wanted + query.given
        whole = [x for x in named if x not in query.elements and fixed.keys() & self.of[x].plates.keys()]
        shared = {
            x for own in self.ancestors(named) if not fixed.keys() & own.plates.keys() for x in own.symbols
        }
        if whole and (set(whole) & set(query.wanted) or not shared <= set(query.given)):
            raise Unanswered(
                "p(·) of one element, given whole vectors, must be given all that the groups share"
            )
        if all(any(len(self.of[x].plates) > 1 for x in own) for own in (whole, query.elements)):
            raise Unanswered("p(·) of one element, given whole vectors with two subscripts, is not read")
        return fixed

    def ancestors(self, symbols: Iterable[Symbol]) -> list[Factor]:
        """The factors of these variables and of all that they depend on, each after its parents."""
        found: dict[Factor, None] = {}

        def visit(factor: Factor, below: tuple[Factor, ...]) -> None:
            if factor in below:
                raise Unanswered("the model lines depend on each other in a circle")
            if factor not in found:
                for parent in self.parents(factor):
                    visit(self.of[parent], (*below, factor))
                found[factor] = None

        for symbol in symbols:
            visit(self.of[symbol], ())
        return list(found)

    def _marginal(self, kept: Sequence[Symbol], fixed: Iterable[Symbol]) -> dict[Term, list[Factor]]:
        """p(kept), as terms, each with the factors that are in it. Children are integrated out first."""
        factors = self.ancestors(kept)
        pieces = [
            (self.normalised(factor), [factor]) for factor in factors
        ]  # each on its first factor's plates
        for factor in reversed(factors):
            for target in (own for own in reversed(factor.targets) if own.symbol not in kept):
                inside = [own for own in pieces if target.symbol in own[0].symbols or factor in own[1]]
                if not all(factor.plates.keys() <= within[0].plates.keys() for _, within in inside):
                    raise Unanswered(_TOGETHER)
                body = multiply(
                    within[0].over_plates(term, {*fixed, *factor.plates}) for term, within in inside
                )
                merged = [factor, *(own for _, within in inside for own in within)]
                pieces = [
                    *(own for own in pieces if own not in inside),
                    (self.integrated(target, body), merged),
                ]
        constants = {unstated_constant(own): [own] for own in factors if self._lacks_a_constant(own)}
        return constants | {within[0].over_plates(term, fixed): within for term, within in pieces}

    def integrated(self, target: Variable, body: Term) -> Term:
        """The sum or the integral of a term over the support of one variable."""
        if target.symbol in self.of and self.of[target.symbol].is_joint:
            rest = (Variable(x, (ONE,) * x.rank) for x in sorted(body.symbols - {target.symbol}))
            return Unknown(f"total of {body!r}", tuple(rest), positive=True)
        if (support := self.support(target.symbol)) is None:
            raise Unanswered(
                f"the support of {target.symbol.spelling} is not clear; state it as an assumption"
            )
        x = fresh(target.symbol, body) if target.subscripts else target.symbol
        body = substitute(body, {target: Variable(x)})
        if target.subscripts and target.symbol in body.symbols:
            raise Unanswered(_TOGETHER)
        return (Sum if support.whole else Integral)(x, body, support.low, support.high)

    def _lacks_a_constant(self, factor: Factor) -> bool:
        """What a ∝ leaves out is constant for a prior or a likelihood, but not for a conditional prior."""
        return not factor.exact and (not self.parents(factor) or all(map(self.is_observed, factor.symbols)))

    def is_conditional_prior(self, factor: Factor) -> bool:
        """Whether it is written with ∝, and what that leaves out depends on its parents."""
        return not factor.exact and not self._lacks_a_constant(factor)

    def normalised(self, factor: Factor) -> Term:
        if not self.is_conditional_prior(factor):
            return factor.density
        total = factor.density
        for target in factor.targets:
            total = self.integrated(target, total)
        return factor.density / total
