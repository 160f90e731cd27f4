"""Formulas as a list of NumPy operations. No source code is written, so no text can be run as code.

An operation on known values goes in the set-up, which runs once. The rest runs in every sweep.
"""

import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
import sympy as sp

from bayesteps.models.derived.layout import Level
from bayesteps.models.derived.network import Network, Variable, leaves

Operation = tuple[int, Callable[[Any, Any], Any], int, int]  # where to, what, and from where
_FUNCTIONS: dict[Any, Any] = {sp.exp: np.exp, sp.log: np.log, sp.Abs: np.abs, sp.sign: np.sign}
_FUNCTIONS |= {sp.sin: np.sin, sp.cos: np.cos, sp.tan: np.tan, sp.atan: np.arctan}
_FUNCTIONS |= {sp.sinh: np.sinh, sp.cosh: np.cosh, sp.tanh: np.tanh}


def play(operations: Iterable[Operation], registers: list[Any]) -> None:
    for result, function, left, right in operations:
        registers[result] = function(registers[left], registers[right])


@dataclass(frozen=True, eq=False)
class Slot:
    """A value that the tape will compute. Arithmetic on slots records itself."""

    tape: "Tape"
    register: int
    level: Level
    varies: bool  # from sweep to sweep

    def __add__(self, other: "Slot") -> "Slot":
        return self.tape.apply(operator.add, self, other)

    def __sub__(self, other: "Slot") -> "Slot":
        return self.tape.apply(operator.sub, self, other)

    def __mul__(self, other: "Slot") -> "Slot":
        if self.tape.one in (self, other):
            return other if self is self.tape.one else self
        return self.tape.apply(operator.mul, self, other)

    def __truediv__(self, other: "Slot") -> "Slot":
        return self if other is self.tape.one else self.tape.apply(operator.truediv, self, other)

    def map(self, function: Callable[[Any], Any]) -> "Slot":
        return self.tape.apply(lambda value, _: function(value), self, self)

    def spread(self, level: Level) -> "Slot":
        """The same values, laid out beside those with more subscripts."""
        if not self.level or self.level == level:
            return self
        (axis,) = self.level
        return self.tape.record(
            lambda x, layout: layout.spread(x, axis, level), self, self.tape.layout, level
        )

    def total(self, axis: sp.Symbol) -> "Slot":
        """The sum over one subscript."""
        tape, level = self.tape, self.level
        if axis not in level:
            return self * tape(tape.network.extents[axis])
        if len(level) == 1:
            return tape.record(np.add.reduce, self, tape.first_axis, frozenset())
        return tape.record(lambda x, layout: layout.total(x, axis, level), self, tape.layout, level - {axis})


class Tape:
    """Records the operations that evaluate formulas, once it is settled which variables are unknown."""

    def __init__(
        self,
        network: Network,
        unknowns: Sequence[Variable],
        summed: Callable[["Tape", sp.Expr, sp.Symbol], Slot],
    ) -> None:
        self.network, self._summed = network, summed
        self.unknown = {own.symbol for own in unknowns}
        self.registers: list[Any] = []
        self.setup: list[Operation] = []
        self.levels: set[Level] = set()  # at which a sweep works
        self._pending: list[Operation] = []
        self._in_setup: dict[tuple[Any, Slot, Slot], Slot] = {}  # so that no pass over the data is made twice
        self.layout, self.first_axis, self.one = self.new(), self.new(value=0), self.new(value=np.float64(1))
        self.slots = {
            own: self.new(frozenset(own.axes), own.symbol in self.unknown)
            for own in network.variables.values()
        }
        self._inputs = {own.symbol: slot for own, slot in self.slots.items()} | {sp.S.One: self.one}
        self._made: dict[sp.Expr, Slot] = dict(self._inputs)

    def new(self, level: Level = frozenset(), varies: bool = False, value: Any = None) -> Slot:
        self.registers.append(value)
        return Slot(self, len(self.registers) - 1, level, varies)

    def record(self, function: Callable[[Any, Any], Any], left: Slot, right: Slot, level: Level) -> Slot:
        if (function, left, right) in self._in_setup:
            return self._in_setup[function, left, right]
        result = self.new(level, left.varies or right.varies)
        operations = self._pending if result.varies else self.setup
        operations.append((result.register, function, left.register, right.register))
        if result.varies:
            self.levels.add(level)
        else:
            self._in_setup[function, left, right] = result
        return result

    def apply(self, function: Callable[[Any, Any], Any], left: Slot, right: Slot) -> Slot:
        level = left.level | right.level
        return self.record(function, left.spread(level), right.spread(level), level)

    def cut(self) -> list[Operation]:
        """The varying operations since the last cut. Their results are not used again: the state moves on."""
        operations, self._pending = self._pending, []
        self._made = {expr: slot for expr, slot in self._made.items() if not slot.varies} | self._inputs
        return operations

    def name(self, symbol: sp.Symbol, slot: Slot) -> None:
        """Let a symbol stand for a varying slot until the next cut."""
        self.unknown.add(symbol)
        self._made[symbol] = slot

    def varies(self, expr: sp.Expr) -> bool:
        return not self.unknown.isdisjoint(leaves(expr))

    def __call__(self, expr: sp.Expr) -> Slot:
        if expr not in self._made:
            self._made[expr] = self._make(expr)
        return self._made[expr]

    def _make(self, expr: sp.Expr) -> Slot:
        if expr.is_number:
            return self.new(value=np.float64(float(expr)))
        if expr.is_Add or expr.is_Mul:
            moving = [arg for arg in expr.args if self.varies(arg)]
            fixed = [arg for arg in expr.args if arg not in moving]
            parts = [expr.func(*fixed), *moving] if fixed and moving else list(expr.args)
            return self._sum(parts) if expr.is_Add else self._product(parts)
        if expr.is_Pow:
            base, power = expr.args
            if power.is_Number and power < 0:
                return self.one / self(base**-power)
            if power == 2:
                return self(base) * self(base)
            return (
                self(base).map(np.sqrt)
                if power == sp.S.Half
                else self.apply(operator.pow, self(base), self(power))
            )
        if isinstance(expr, sp.Sum):
            # The sum that no unknown runs over goes inside, where it is done once.
            limits = list(expr.limits)
            if not any(isinstance(last, sp.Indexed) for _, _, last in limits):
                held = set().union(*(own.free_symbols for own in self.unknown & leaves(expr)))
                limits.sort(key=lambda limit: limit[0] in held)
            body = sp.Sum(expr.function, *limits[:-1]) if limits[1:] else expr.function
            return (
                self._summed(self, body, limits[-1][0])
                if len(limits) == 1
                else self(body).total(limits[-1][0])
            )
        if isinstance(expr, sp.Product):
            return self(sp.Sum(sp.log(expr.function), *expr.limits)).map(np.exp)
        if expr.func in _FUNCTIONS:
            return self(expr.args[0]).map(_FUNCTIONS[expr.func])
        if expr.func in (sp.gamma, sp.loggamma, sp.erf):
            from scipy import special  # slow to load, and seldom needed

            return self(expr.args[0]).map(getattr(special, expr.func.__name__))
        raise ValueError(f"the sampler cannot compute {expr}")

    def _sum(self, terms: list[sp.Expr]) -> Slot:
        first, *rest = sorted(terms, key=lambda term: term.as_coeff_Mul()[0] == -1)
        total = self(first)
        for term in rest:
            total = total - self(-term) if term.as_coeff_Mul()[0] == -1 else total + self(term)
        return total

    def _product(self, factors: list[sp.Expr]) -> Slot:
        below = [own for own in factors if own.is_Pow and own.exp.is_Number and own.exp < 0]
        above = sorted((self(own) for own in factors if own not in below), key=lambda slot: len(slot.level))
        return reduce(
            operator.truediv, (self(1 / own) for own in below), reduce(operator.mul, above, self.one)
        )
