"""The value of a tree at a point, in real arithmetic. Nothing here uses SymPy or the prover."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cache
from typing import Any

import mpmath

from bayesteps.checking import quadrature
from bayesteps.checking.points import Point
from bayesteps.checking.quadrature import Undefined
from bayesteps.latex import tree
from bayesteps.latex.tree import Node

MAX_TERMS = 600  # in one sum
_MAX_EXPONENT = 1e5  # of e, in any intermediate value


class OutOfWork(Exception):
    """The refuter has used its allowance."""


class Work:
    def __init__(self, allowance: int) -> None:
        self.left = allowance

    def spend(self, amount: int) -> None:
        self.left -= amount
        if self.left < 0:
            raise OutOfWork


@cache
def _context(digits: int | None) -> Any:
    if digits is None:
        return mpmath.fp
    context = mpmath.MPContext()
    context.dps = digits
    return context


def is_whole(node: Node, whole: set[str]) -> bool:
    if node.op == "number":
        return bool(node.value.denominator == 1)
    if node.op in ("variable", "element"):
        return node.value in whole
    if node.op == "power":
        return is_whole(node.args[0], whole) and node.args[1].op == "number" and is_whole(node.args[1], whole) and node.args[1].value >= 0
    if node.op in ("sum", "product"):
        return is_whole(node.args[0], whole | {node.value})
    return node.op in ("add", "mul", "named") and all(is_whole(arg, whole) for arg in node.args)


class Evaluator:
    """Evaluates at one point, to so many digits, or in floats if `digits` is None."""

    def __init__(self, point: Point, digits: int | None, work: Work, whole: set[str], grid: float = 0.1) -> None:
        self.grid = grid
        self.point, self.work, self.whole = point, work, whole
        self.maths, self.digits = _context(digits), digits or 15
        self.cost = 8 if digits else 1
        self.noise = self.maths.mpf(10) ** (3 - self.digits)
        self.span = 0.0  # the largest |log| of a value on the way: how many digits cancellation could take
        self.bound: dict[str, Any] = {}
        self._known: dict[tuple[Any, ...], Any] = {}

    def _convert(self, value: Fraction) -> Any:
        return self.maths.mpf(value.numerator) / value.denominator

    def __call__(self, node: Node) -> Any:
        try:
            value = self._value(node)
        except ArithmeticError:
            raise Undefined from None
        if not abs(value) < self.maths.inf:
            raise Undefined
        return value

    def _value(self, node: Node) -> Any:
        op = node.op
        if op == "variable" and node.value in self.bound:
            return self.bound[node.value]
        if op in ("mul", "add", "power", "call", "where") and not node.names.isdisjoint(self.bound):
            return _RULES[op](self, node)
        key = (node, *(value for name, value in self.bound.items() if name in node.names))
        if key not in self._known:
            self._known[key] = _RULES[op](self, node)
        return self._known[key]

    def _element(self, node: Node) -> Any:
        return self._convert(self.point.element(node.value, tuple(self._whole_number(arg) for arg in node.args)))

    def _whole_number(self, node: Node) -> int:
        value = self._value(node)
        if not abs(value) < 1e9 or abs(value - round(float(value))) > 1e-9:
            raise Undefined
        return round(float(value))

    def _total(self, terms: list[Any]) -> Any:
        """A sum, in which what is left of a complete cancellation counts as zero."""
        total = sum(terms)
        return total if not terms or abs(total) > self.noise * max(map(abs, terms)) or abs(total) == math.inf else 0 * total

    def _exp(self, exponent: Any) -> Any:
        if exponent > _MAX_EXPONENT:
            raise Undefined
        self.span = max(self.span, float(abs(exponent)))
        return self.maths.exp(exponent) if exponent > -_MAX_EXPONENT else 0 * exponent

    def _power(self, node: Node) -> Any:
        base, exponent = self._value(node.args[0]), self._value(node.args[1])
        if base == 0:
            if exponent < 0 or (exponent == 0 and not is_whole(node.args[1], self.whole | self._indices())):
                raise Undefined
            return base if exponent else base + 1
        if node.args[1].op == "number" and exponent in (2, -1, 3, -2):
            return base ** int(exponent)
        size = self._exp(exponent * self.maths.log(abs(base)))
        if base > 0:
            return size
        if not is_whole(node.args[1], self.whole | self._indices()):
            raise Undefined
        return -size if self._whole_number(node.args[1]) % 2 else size

    def _indices(self) -> set[str]:
        return {name for name, value in self.bound.items() if value == int(value)}

    def _call(self, node: Node) -> Any:
        x, function = self._value(node.args[0]), node.value
        if function == "exp":
            return self._exp(x)
        if function in ("log", "gamma"):
            if x <= 0:
                raise Undefined
            if function == "log":
                return 0 * x if abs(x - 1) < self.noise else self.maths.log(x)
            return self._exp(math.lgamma(x) if self.maths is mpmath.fp else self.maths.loggamma(x))
        if function == "abs":
            return abs(x)
        if abs(x) > _MAX_EXPONENT:
            raise Undefined
        self.span = max(self.span, float(x * x))
        return getattr(self.maths, "atan" if function == "arctan" else function)(x)

    def _where(self, node: Node) -> Any:
        value = self._value(node.args[1])
        if (value > 0) - (value < 0) not in node.value.signs:
            raise Undefined
        return self._value(node.args[0])

    def at(self, node: Node, name: str) -> Callable[[Any], Any]:
        """A formula as a function of one name."""

        def value(x: Any) -> Any:
            self.work.spend(node.size * self.cost)
            outside = self.bound
            self.bound = {**outside, name: x}
            try:
                return self._value(node)
            finally:
                self.bound = outside

        return value

    def _repeated(self, node: Node) -> Any:
        term, low = self.at(node.args[0], node.value), self._whole_number(node.args[1])
        endless = node.args[2] == tree.INFINITY
        high = low + MAX_TERMS - 1 if endless else self._whole_number(node.args[2])
        if not -1 <= high - low < MAX_TERMS or (endless and node.op == "product"):
            raise Undefined
        terms = []
        for k in range(low, high + 1):
            terms.append(term(self.maths.mpf(k)))
            if endless and k > low + 20 and k % 5 == 0 and sum(map(abs, terms[-5:])) <= 1e-13 * max(map(abs, terms)):
                total = sum(terms)
                return total if abs(total) > 1e-9 * max(map(abs, terms)) else 0 * total
        if endless:
            raise Undefined
        return self._total(terms) if node.op == "sum" else math.prod(terms)

    def _integral(self, node: Node) -> Any:
        low, high = map(self._value, node.args[1:])
        return quadrature.integrate(self.at(node.args[0], node.value), low, high, self.maths, self.grid)

    def _derivative(self, node: Node) -> Any:
        f, x = self.at(node.args[0], node.value), self._value(node.args[1])
        inexact = self.digits < 30  # so few digits are used only with integrals, which carry fewer still
        step = self.maths.mpf(10) ** -(self.digits / 8 if inexact else self.digits // 6)
        return self._total([f(x + step), -f(x - step)]) / (2 * step)


_RULES: dict[str, Callable[[Evaluator, Node], Any]] = {
    "number": lambda self, node: self._convert(node.value),
    "constant": lambda self, node: +self.maths.pi if node == tree.PI else self.maths.inf,
    "variable": lambda self, node: self._convert(self.point.value(node.value)),
    "element": Evaluator._element,
    "add": lambda self, node: self._total([self._value(arg) for arg in node.args]),
    "mul": lambda self, node: math.prod([self._value(arg) for arg in node.args]),
    "power": Evaluator._power,
    "call": Evaluator._call,
    "where": Evaluator._where,
    "named": lambda self, node: self._value(node.args[0]),
    "evidence": lambda self, node: self._value(node.args[0]),
    "sum": Evaluator._repeated,
    "product": Evaluator._repeated,
    "integral": Evaluator._integral,
    "derivative": Evaluator._derivative,
}
