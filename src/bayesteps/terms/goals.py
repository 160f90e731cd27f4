"""A claim that is read and ready: the one thing that both the prover and the refuter are given."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from bayesteps.terms.arithmetic import (
    ONE,
    ZERO,
    Add,
    Defined,
    Multiply,
    Number,
    Power,
    Term,
    Variable,
    symbols_in,
)
from bayesteps.terms.binders import Product, Sum, substitute
from bayesteps.terms.conditions import Condition
from bayesteps.terms.extrema import Maximum
from bayesteps.terms.matrices import Array, Blocks, Column, Identity, Zeros, shape_of
from bayesteps.terms.symbols import Symbol
from bayesteps.terms.unknowns import Evidence

Varying = Symbol | Variable  # a variable or a whole vector; or one element


def symbol_of(x: Varying) -> Symbol:
    return x if isinstance(x, Symbol) else x.symbol


@dataclass(frozen=True)
class Goal:
    """That two terms are equal under the premises or, with `varying`, in a constant positive ratio."""

    left: Term
    right: Term
    premises: tuple[Condition, ...] = ()
    varying: tuple[Varying, ...] | None = None
    also_defined: tuple[Term, ...] = ()
    _counted: frozenset[Symbol] = field(init=False, repr=False)  # so that goals differ if their domains do

    def __post_init__(self) -> None:
        counted = frozenset(own for own in symbols_in((*self.terms, *self.premises)) if own.domain == "count")
        object.__setattr__(self, "_counted", counted)

    @property
    def terms(self) -> tuple[Term, ...]:
        return self.left, self.right, *self.also_defined

    @property
    def varying_symbols(self) -> list[Symbol]:
        return list(map(symbol_of, self.varying or ()))

    @cached_property
    def symbols(self) -> frozenset[Symbol]:
        return symbols_in(self.terms)

    @cached_property
    def everything(self) -> Term:
        """The terms and the premises under one root, to search."""
        return Add((*self.terms, *self.premises))

    @cached_property
    def subscripts(self) -> frozenset[Symbol]:
        """The free symbols that pick an element."""
        inside = (index for own in self.everything.find(Variable) for index in own.subscripts)
        return frozenset(own.symbol for index in inside for own in _plain(index)) & self.everything.symbols

    @cached_property
    def _stated_whole(self) -> frozenset[Symbol]:
        values = (own.value for own in self.premises if own.whole)
        shifted = (
            v.terms[0] if isinstance(v, Add) and isinstance(v.terms[-1], Number) else v for v in values
        )
        return frozenset(own.symbol for own in shifted if isinstance(own, Variable))

    @cached_property
    def arrays(self) -> dict[Symbol, Array]:
        """The vectors and the matrices, bound ones too."""
        return (
            {own.symbol: own for own in self.everything.find(Array)} if self.everything.has_matrices else {}
        )

    @cached_property
    def dimensions(self) -> frozenset[Symbol]:
        """The names in the sizes of matrices."""
        parts = self.everything.find(Term) if self.everything.has_matrices else ()
        sized = (own for own in parts if isinstance(own, Array | Identity | Zeros | Column | Blocks))
        return symbols_in(size for own in sized for size in shape_of(own) or ())

    @cached_property
    def _limits(self) -> dict[Symbol, bool]:
        """The names in sizes and in the limits of sums, and whether each is at least 1."""
        found = dict.fromkeys(self.dimensions, True)
        for own in (own for kind in (Sum, Product, Maximum) for own in self.everything.find(kind)):
            for name in (*_plain(own.low), *_plain(own.high)):
                found[name.symbol] = found.get(name.symbol, False) or own.low != ZERO
        return found

    @property
    def sizes(self) -> frozenset[Symbol]:
        return frozenset([*self._limits, Symbol("n")])

    @cached_property
    def counts(self) -> frozenset[Symbol]:
        """The whole numbers that are at least 1: sizes, subscripts, and the limits of sums."""
        limits = {own for own, positive in self._limits.items() if positive} | self.subscripts
        return (self._counted | (limits - self._stated_whole)) & self.everything.symbols

    @cached_property
    def whole(self) -> frozenset[Symbol]:
        return (self.counts | self._stated_whole | set(self._limits)) & self.everything.symbols

    def map(self, change: Callable[[Term], Term]) -> Goal:
        """The goal with the same change made to both sides."""
        return replace(self, left=change(self.left), right=change(self.right))

    def substituted(self, values: Mapping[Any, Term]) -> Goal:
        return self.map(lambda side: substitute(side, values))

    def given(self, *premises: Condition) -> Goal:
        return replace(self, premises=tuple(dict.fromkeys((*self.premises, *premises))))

    def proportional(self, varying: tuple[Varying, ...]) -> Goal:
        """The ∝ between the sides, without any evidence that is one of its constants."""

        def dropped(term: Term) -> Term:
            if isinstance(term, Evidence):
                return term if any(symbol_of(x) in term.symbols for x in varying) else ONE
            factored = isinstance(term, Multiply | Defined) or (
                isinstance(term, Power) and term.exponent == -ONE
            )
            return term.map(dropped) if factored else term

        return replace(self.map(dropped), varying=varying)


def _plain(term: Term) -> Iterator[Variable]:
    """The variables in a limit or a subscript such as n or n - 1."""
    if isinstance(term, Variable):
        yield term
    elif isinstance(term, Add | Multiply | Defined):
        yield from (own for child in term.children for own in _plain(child))
