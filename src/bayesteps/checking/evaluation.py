"""The value of a tree at a point, in real arithmetic. Nothing here uses SymPy or the prover."""

import math
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import cache
from types import SimpleNamespace
from typing import Any

import mpmath

from bayesteps.checking import quadrature
from bayesteps.checking.points import Point
from bayesteps.checking.quadrature import Undefined
from bayesteps.latex import tree
from bayesteps.latex.tree import Node

MAX_TERMS = 600  # in one sum
_MAX_EXPONENT = 1e5  # of e, in any intermediate value
_FLOATS = SimpleNamespace(**vars(math), mpf=float, convert=float, loggamma=math.lgamma)

Value = Callable[[], Any]
Names = tuple[str, ...]  # the bound variables, the innermost last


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
def _context(digits: int) -> Any:
    context = mpmath.MPContext()
    context.dps = digits
    return context


def _is_whole(node: Node, whole: frozenset[str]) -> bool:
    if node.op == "number":
        return bool(node.value.denominator == 1)
    if node.op in ("variable", "element"):
        return node.value in whole
    if node.op == "power":
        counted = node.args[1].op == "number" and node.args[1].value >= 0
        return counted and all(_is_whole(arg, whole) for arg in node.args)
    if node.op in ("sum", "product"):
        return _is_whole(node.args[0], whole | {node.value})
    return node.op in ("add", "mul", "named") and all(_is_whole(arg, whole) for arg in node.args)


def _rounded(value: Any) -> int:
    if not abs(value) < 1e9 or abs(value - (whole := round(float(value)))) > 1e-9:
        raise Undefined
    return whole


class Evaluator:
    """Evaluates at one point, to so many digits, or in floats if `digits` is None.

    Each node becomes a closure, and one that does not vary in the loop around it remembers its value.
    """

    def __init__(
        self, point: Point, digits: int | None, work: Work, whole: set[str], grid: float = 0.1
    ) -> None:
        self.point, self.work, self.grid = point, work, grid
        self.maths, self.digits = _context(digits) if digits else _FLOATS, digits or 15
        self.cost = 10 if digits else 1
        self.span = 0.0  # the largest |log| of a value on the way: how many digits cancellation could take
        self._noise = self.maths.mpf(10) ** (3 - self.digits)
        self._whole = frozenset(whole)
        self._bound: dict[str, Any] = {}
        self._made: dict[tuple[Node, Names], Value] = {}

    def __call__(self, node: Node, subscripts: Mapping[str, int] | None = None) -> Any:
        self._bound.update(subscripts or {})
        try:
            value = self._compiled(node, tuple(subscripts or ()))()
        except (ArithmeticError, ValueError):
            raise Undefined from None
        if not abs(value) < math.inf:
            raise Undefined
        return value

    def _compiled(self, node: Node, bound: Names) -> Value:
        own = tuple([name for name in dict.fromkeys(bound) if name in node.names]) if bound else ()
        if own and bound[-1] in own and node.op not in tree.BINDERS:
            return getattr(self, f"_{node.op}")(node, bound)
        if (node, own) not in self._made:
            self._made[node, own] = self._remembered(getattr(self, f"_{node.op}")(node, own), own)
        return self._made[node, own]

    def _remembered(self, compute: Value, names: Names) -> Value:
        known: dict[tuple[Any, ...], Any] = {}
        bound = self._bound

        def value() -> Any:
            key = tuple([bound[name] for name in names]) if names else ()
            if key not in known:
                known[key] = compute()
            return known[key]

        return value

    def _arguments(self, node: Node, bound: Names) -> list[Value]:
        return [self._compiled(arg, bound) for arg in node.args[node.op in tree.BINDERS :]]

    def _convert(self, value: Fraction) -> Any:
        whole = self.maths.mpf(value.numerator)
        return whole if value.denominator == 1 else whole / value.denominator

    def _number(self, node: Node, bound: Names) -> Value:
        return lambda: self._convert(node.value)

    def _constant(self, node: Node, bound: Names) -> Value:
        return lambda: +self.maths.pi if node == tree.PI else self.maths.inf

    def _variable(self, node: Node, bound: Names) -> Value:
        name, values = node.value, self._bound
        return (lambda: values[name]) if name in bound else lambda: self._convert(self.point.value(name))

    def _element(self, node: Node, bound: Names) -> Value:
        subscripts = self._arguments(node, bound)
        drawn = cache(lambda *at: self._convert(self.point.element(node.value, tuple(map(_rounded, at)))))
        return lambda: drawn(*[own() for own in subscripts])

    def _named(self, node: Node, bound: Names) -> Value:
        return self._compiled(node.args[0], bound)

    _evidence = _named

    def _total(self, terms: list[Any]) -> Any:
        """A sum, in which what is left of a complete cancellation counts as zero."""
        total = sum(terms)
        return 0 * total if terms and abs(total) < self._noise * max(map(abs, terms)) else total

    def _add(self, node: Node, bound: Names) -> Value:
        terms = self._arguments(node, bound)
        return lambda: self._total([term() for term in terms])

    def _mul(self, node: Node, bound: Names) -> Value:
        first, second, *rest = factors = self._arguments(node, bound)
        return (lambda: math.prod([factor() for factor in factors])) if rest else lambda: first() * second()

    def _exp(self, exponent: Any) -> Any:
        size = abs(exponent)
        if size > self.span:
            if size > _MAX_EXPONENT and (exponent > 0 or self.digits > 30):
                raise Undefined
            self.span = min(float(size), _MAX_EXPONENT)
        return self.maths.exp(exponent) if size <= _MAX_EXPONENT else 0 * size

    def _power(self, node: Node, bound: Names) -> Value:
        below, above = self._arguments(node, bound)
        if node.args[1].op == "number" and node.args[1].value in (2, -1, -2, 3):
            count = int(node.args[1].value)
            return lambda: below() ** count

        def value() -> Any:
            base, exponent = below(), above()
            if base > 0:
                return self._exp(exponent * self.maths.log(base))
            indices = {name for name in bound if self._bound[name] % 1 == 0}
            if not (base == 0 and exponent > 0) and not _is_whole(node.args[1], self._whole | indices):
                raise Undefined
            if base == 0:
                return base if exponent > 0 else base ** _rounded(exponent)
            return self._exp(exponent * self.maths.log(-base)) * (-1) ** (_rounded(exponent) % 2)

        return value

    def _call(self, node: Node, bound: Names) -> Value:
        (argument,), function = self._arguments(node, bound), node.value
        if function == "exp":
            return lambda: self._exp(argument())

        def value() -> Any:
            x = argument()
            if function in ("log", "gamma") and x <= 0:
                raise Undefined
            if function == "log":
                return 0 * x if abs(x - 1) < self._noise else self.maths.log(x)
            if function == "gamma":
                return self._exp(self.maths.loggamma(x))
            if function == "abs":
                return abs(x)
            self._exp(-x * x)  # erf and tanh come this close to their limits
            result = getattr(self.maths, "atan" if function == "arctan" else function)(x)
            return 0 * result if abs(result) < self._noise * abs(x) else result

        return value

    def _where(self, node: Node, bound: Names) -> Value:
        (body, bounded), signs = self._arguments(node, bound), node.value.signs

        def value() -> Any:
            x = bounded()
            if (x > 0) - (x < 0) not in signs:
                raise Undefined
            return body()

        return value

    def _body(self, node: Node, bound: Names) -> Callable[[Any], Any]:
        """A binder's body, as a function of its variable."""
        name, values = node.value, self._bound
        body = self._compiled(node.args[0], (*bound, name))
        cost = self.cost * (3 + sum(name in own.names for own in node.args[0].walk()))

        def value(x: Any) -> Any:
            self.work.spend(cost)
            outside, values[name] = values.get(name), x
            try:
                return body()
            finally:
                values[name] = outside

        return value

    def _sum(self, node: Node, bound: Names) -> Value:
        term, (first, last) = self._body(node, bound), self._arguments(node, bound)

        def finite() -> Any:
            low, high = _rounded(first()), _rounded(last())
            if not -1 <= high - low < MAX_TERMS:
                raise Undefined
            terms = [term(self.maths.mpf(k)) for k in range(low, high + 1)]
            return self._total(terms) if node.op == "sum" else math.prod(terms)

        def endless() -> Any:
            terms: list[Any] = []
            for k in range(MAX_TERMS if node.op == "sum" else 0):
                terms.append(term(self.maths.mpf(_rounded(first()) + k)))
                if (
                    k > 20
                    and k % 5 == 0
                    and sum(map(abs, terms[-5:])) <= 1e-13 * (largest := max(map(abs, terms)))
                ):
                    return sum(terms) if abs(sum(terms)) > 1e-9 * largest else 0 * largest
            raise Undefined

        return endless if node.args[2] == tree.INFINITY else finite

    _product = _sum

    def _integral(self, node: Node, bound: Names) -> Value:
        f, (low, high) = self._body(node, bound), self._arguments(node, bound)
        return lambda: quadrature.integrate(f, low(), high(), self.maths, self.grid)

    def _derivative(self, node: Node, bound: Names) -> Value:
        f, (at,) = self._body(node, bound), self._arguments(node, bound)
        # So few digits are used only with integrals, whose values carry fewer still.
        step = self.maths.mpf(10) ** -(self.digits / 7 if self.digits < 30 else self.digits // 6)
        return lambda: self._total([f(at() + step), -f(at() - step)]) / (2 * step)
