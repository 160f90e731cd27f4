"""The value of a term at a point, in real arithmetic."""

import math
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import pairwise
from random import Random
from typing import Any, Self, assert_never

from bayesteps import terms as tm
from bayesteps.refuting import outcomes, quadrature
from bayesteps.refuting.arithmetic import Arithmetic, Overflow, Undefined, Work, rounded
from bayesteps.refuting.points import Point
from bayesteps.terms.analysis import bound_on, is_whole
from bayesteps.terms.arithmetic import INFINITY, PI, number
from bayesteps.terms.binders import Between, Binder
from bayesteps.terms.expectations import ELEMENT, law_of, undrawn
from bayesteps.terms.symbols import Symbol

MAX_TERMS = 600  # in one sum
_DRAWING = 100  # the work of drawing one value, in terms evaluated
_REGION = (Fraction(1, 4), Fraction(2, 3))  # a region that is only named has just these values
_HOLDS = {">": (1,), "≥": (0, 1), "≠": (-1, 1), "=": (0,), "real": (-1, 0, 1)}
_BINDING = Binder | tm.Partial | tm.Expectation | tm.OverSample

Value = Callable[[], Any]
Bound = tuple[Symbol, ...]  # the bound variables, the innermost last


class Evaluator:
    """Each term becomes a closure, and one that does not vary in the loop around it remembers its value."""

    def __init__(
        self, arithmetic: Arithmetic, work: Work, whole: Collection[Symbol], grid: float = 0.1
    ) -> None:
        self.arithmetic, self.work, self.whole, self.grid = arithmetic, work, whole, grid
        self.maths = arithmetic.maths
        self._bound: dict[Symbol, Any] = {}  # for a vector, the elements that have been moved, and how far
        self._made: dict[tuple[tm.Term, Bound], Value] = {}
        self._known: dict[Hashable, Any] = {}  # the values that are remembered at this point

    def at(self, point: Point) -> Self:
        self.point, self.arithmetic.span = point, 0.0
        self._known.clear()
        return self

    def __call__(self, term: tm.Term, subscripts: Mapping[Symbol, int] | None = None) -> Any:
        self._bound.update({x: self.maths.mpf(k) for x, k in (subscripts or {}).items()})
        try:
            value = self._compiled(term, tuple(subscripts or ()))()
        except OverflowError:
            raise Overflow from None
        except ArithmeticError, ValueError:
            raise Undefined from None
        if not abs(value) < math.inf:
            raise Overflow
        return value

    def _compiled(self, term: tm.Term, bound: Bound) -> Value:
        own = tuple([x for x in dict.fromkeys(bound) if x in term.symbols]) if bound else ()
        moves = bool(own) and bound[-1] in own and not isinstance(term, Binder)
        own = bound if moves else own
        if (term, own) not in self._made:
            closure = self._closure(tm.concrete(term), own)
            self._made[term, own] = (
                closure if moves or isinstance(term, tm.Number) else self._remembered(closure, own)
            )
        return self._made[term, own]

    def _remembered(self, compute: Value, names: Bound) -> Value:
        known, bound = self._known, self._bound

        def value() -> Any:
            key = (compute, *[bound[name] for name in names]) if names else compute
            if key not in known:
                known[key] = compute()
            return known[key]

        return value

    def _closure(self, term: tm.Kind, bound: Bound) -> Value:
        arithmetic, values = self.arithmetic, self._bound
        if isinstance(term, tm.MatrixKind):
            raise Undefined
        parts = [self._compiled(own, bound) for own in term.children[isinstance(term, _BINDING) :]]
        match term:
            case tm.Number(value):
                return cache(lambda: arithmetic.convert(value))
            case tm.Constant():
                return lambda: +self.maths.pi if term == PI else self.maths.inf
            case tm.Variable(symbol) if symbol in bound and not parts:
                return lambda: values[symbol]
            case tm.Variable(symbol) if symbol in bound and symbol != undrawn(symbol):
                return lambda: values[symbol](tuple([rounded(own()) for own in parts]))
            case tm.Variable(symbol):
                is_moved = symbol in bound

                def element() -> Any:
                    at = tuple([rounded(own()) for own in parts])
                    value = self._value(symbol, at)
                    return value + sum(d for k, d in values[symbol] if k == at) if is_moved else value

                return element
            case tm.Defined() | tm.Evidence():
                return parts[0]
            case tm.Add():
                return lambda: arithmetic.total([own() for own in parts])
            case tm.Multiply():
                first, second = parts[:2]
                return (
                    (lambda: math.prod([own() for own in parts])) if parts[2:] else lambda: first() * second()
                )
            case tm.Power():
                return self._power(term, bound, *parts)
            case tm.Call(function):
                return lambda: arithmetic.call(function, parts[0]())
            case tm.Condition(_, relation, whole):
                return lambda: self.maths.mpf(self._holds(parts[0](), relation, whole))
            case tm.Guarded():
                return lambda: parts[0]() if parts[1]() != 0 else _undefined()
            case tm.Supported():
                inside = [self._compiled(own, bound) for own in term.conditions]
                return lambda: parts[0]() if all(own() != 0 for own in inside) else self.maths.mpf(0)
            case tm.Sum() | tm.Product() | tm.Maximum():
                return self._repeated(term, self._body(term.variable, term.body, bound), *parts)
            case tm.Integral():
                return self._integral(term, bound, *parts)
            case tm.Over():
                f = self._body(term.variable, term.body, bound)
                return lambda: arithmetic.total([f(arithmetic.convert(x)) for x in _REGION])
            case tm.Derivative():
                f = self._body(term.variable, term.body, bound)
                return lambda: arithmetic.slope(f, parts[0]())
            case tm.Partial(body, tm.Variable(vector, subscripts)):
                f, at = self._body(vector, body, bound), [self._compiled(own, bound) for own in subscripts]

                def moved(distance: Any) -> Any:
                    return f((*(values.get(vector) or ()), (tuple(rounded(own()) for own in at), distance)))

                return lambda: arithmetic.slope(moved, 0)
            case tm.Partial():
                raise Undefined
            case tm.Unknown(function):
                return self._some_function(function, [str(at) for at in range(len(parts))], parts, False)
            case tm.Marginal(joint, labels):
                return self._some_function(joint, labels, parts, True)
            case tm.Expectation():
                return self._expectation(term, bound, parts)
            case tm.OverSample():
                return self._over_sample(term, bound)
            case tm.Greater():
                return lambda: parts[arithmetic.sign(parts[0]() - parts[1]()) < 0]()
            case tm.Limit() if any(term.body.find(tm.Integral)):  # quadrature cannot follow it so far
                raise Undefined
            case tm.Limit():
                f = self._body(term.variable, term.body, bound)
                return lambda: arithmetic.limit(f, parts[0]())
        assert_never(term)

    def _value(self, x: Symbol, at: tuple[int, ...]) -> Any:
        if (value := self._known.get(key := (x.identity, at))) is None:
            self.work.spend(_DRAWING * ((x, at) not in self.point.drawn))
            value = self._known[key] = self.arithmetic.convert(self.point.value(x, at))
        return value

    def _expectation(self, term: tm.Expectation, bound: Bound, given: list[Value]) -> Value:
        """Over a few outcomes. A given value that none of them has counts as the nearest one."""
        values, body, approximate = (
            self._bound,
            self._compiled(term.body, (*bound, *term.variables)),
            Arithmetic.approximate,
        )
        arrays = {own.symbol for own in term.find(tm.Array)} if term.has_matrices else set()
        laws = {x: law_of(x) for x in term.variables}

        def at(outcome: int) -> Any:
            self.work.spend(self.arithmetic.cost * min(term.body.size, 50))
            outside = {x: values.get(x) for x in term.variables}
            for x, law in laws.items():
                elements = outcomes.Outcome(self._value, law, outcome)
                values[x] = elements if x.rank or x in arrays else elements(())
            try:
                return body()
            finally:
                values.update(outside)

        def value() -> Any:
            chances, wanted = dict(enumerate(self.point.chances, 1)), [approximate(own()) for own in given]
            for x, near in zip(term.given, wanted, strict=True):
                found = {k: self.point.value(law_of(x), (k,)) for k in chances}
                nearest = min(found.values(), key=lambda own: abs(own - near))
                chances = {k: own for k, own in chances.items() if found[k] == nearest}
            total = sum(chances.values())
            return self.arithmetic.total(
                [self.arithmetic.convert(p / total) * at(k) for k, p in chances.items()]
            )

        return value

    def _over_sample(self, term: tm.OverSample, bound: Bound) -> Value:
        """Of a polynomial only the first moments matter, so a few points stand in for a known law."""
        f, law = self._body(term.variable, term.body, bound), term.law
        moments = []
        if isinstance(law, Between):
            if (degree := outcomes.degree(term.body, term.variable)) > outcomes.MAX_DEGREE:
                raise Undefined
            powers = (
                replace(law, body=tm.Variable(law.variable) ** number(k) * law.body)
                for k in range(1, degree + 1)
            )
            moments = [self._body(ELEMENT, own, bound) for own in powers]

        def weighted(index: int) -> outcomes.Weighted:
            if law is not None:
                return outcomes.matching(
                    [self.maths.mpf(1), *(own(self.maths.mpf(index)) for own in moments)]
                )
            index, chances = 1 if term.identical else index, enumerate(self.point.chances, 1)
            return [
                (self._value(law_of(term.variable), (index, k)), self.arithmetic.convert(p))
                for k, p in chances
            ]

        return lambda: outcomes.over_sample(
            f, outcomes.Elements(term.variable), cache(weighted), self.arithmetic.total
        )

    def _holds(self, x: Any, relation: str, whole: bool) -> bool:
        if self.arithmetic.sign(x) not in _HOLDS[relation]:
            return False
        return not whole or abs(x - round(middle := self.arithmetic.approximate(x))) < 1e-9 * max(
            abs(middle), 1
        )

    def _power(self, term: tm.Power, bound: Bound, below: Value, above: Value) -> Value:
        if isinstance(term.exponent, tm.Number) and term.exponent.value in (2, -1, -2, 3):
            count = int(term.exponent.value)
            return lambda: below() ** count

        def value() -> Any:
            base, exponent, arithmetic = below(), above(), self.arithmetic
            if (sign := arithmetic.sign(base)) > 0:
                return arithmetic.exp(exponent * self.maths.log(base))
            if sign == 0 and exponent > 0:
                return base
            indices = {x for x in bound if not x.rank and arithmetic.approximate(self._bound[x]) % 1 == 0}
            if not is_whole(term.exponent, {*self.whole, *indices}):
                raise Undefined
            if sign == 0:
                return base ** rounded(exponent)
            return arithmetic.exp(exponent * self.maths.log(-base)) * (-1) ** (rounded(exponent) % 2)

        return value

    def _body(self, x: Symbol, term: tm.Term, bound: Bound) -> Callable[[Any], Any]:
        """A term as a function of one variable."""
        values, body = self._bound, self._compiled(term, (*bound, x))
        cost = self.arithmetic.cost * (3 + sum(x in own.symbols for own in term.find(tm.Term)))

        def value(at: Any) -> Any:
            self.work.spend(cost)
            outside, values[x] = values.get(x), at
            try:
                return body()
            finally:
                values[x] = outside

        return value

    def _repeated(self, term: Between, f: Callable[[Any], Any], first: Value, last: Value) -> Value:
        def finite() -> Any:
            low, high = rounded(first()), rounded(last())
            if not 0 <= high - low < MAX_TERMS:  # an empty sum is no fair witness
                raise Undefined
            found = [f(self.maths.mpf(k)) for k in range(low, high + 1)]
            if isinstance(term, tm.Maximum):
                return max(found, key=Arithmetic.approximate)
            return self.maths.mpf(1) * (self.arithmetic.total if isinstance(term, tm.Sum) else math.prod)(
                found
            )

        def endless() -> Any:
            found: list[Any] = []
            for k in range(MAX_TERMS if isinstance(term, tm.Sum) else 0):
                found.append(f(self.maths.mpf(rounded(first()) + k)))
                if (
                    k > 20
                    and k % 5 == 0
                    and sum(map(abs, found[-5:])) <= 1e-13 * (top := max(map(abs, found)))
                ):
                    return sum(found) if abs(sum(found)) > 1e-9 * top else 0 * top
            raise Undefined

        return endless if term.high == INFINITY else finite

    def _integral(self, term: tm.Integral, bound: Bound, first: Value, last: Value) -> Value:
        """Piece by piece, between the points at which a support begins or ends."""
        f, x = self._body(term.variable, term.body, bound), term.variable
        edges = [own for part in term.body.find(tm.Supported) for own in part.conditions]
        ends = [found.end for own in (*edges, *term.body.find(tm.Condition)) if (found := bound_on(x, own))]
        jumps = [self._compiled(end, bound) for end in dict.fromkeys(ends) if end.symbols <= term.symbols]

        def value() -> Any:
            low, high = first(), last()
            cuts = [low, *sorted({at for own in jumps if low < (at := own()) < high}), high]
            return sum(quadrature.integrate(f, a, b, self.maths, self.grid) for a, b in pairwise(cuts))

        return value

    def _some_function(
        self, name: str, labels: Sequence[str], arguments: list[Value], is_density: bool
    ) -> Value:
        """A mixture of two products of bells. A density's bells each add up to 1 over a named region."""
        convert, seed = self.arithmetic.convert, name

        def bell(part: int, label: str) -> Callable[[Any], Any]:
            random = Random(f"{seed}{part}{label}")
            centre = Fraction(
                random.randint(-8, -2) * (-1) ** part + 2 if is_density else random.randint(-4, 8), 4
            )

            def height(x: Any) -> Any:
                return self.arithmetic.exp(-((x - convert(centre)) ** 2) / (3 if is_density else 8))

            total = sum(height(convert(x)) for x in _REGION) if is_density else 1
            return lambda x: height(x) / total

        counts = [1, 2] if is_density else Random(seed).sample(range(1, 5), 2)
        shares = [Fraction(own, 3 if is_density else 1) for own in counts]
        parts = [(convert(share), [bell(at, own) for own in labels]) for at, share in enumerate(shares)]
        return lambda: sum(
            share * math.prod([f(x()) for f, x in zip(bells, arguments, strict=True)])
            for share, bells in parts
        )


def _undefined() -> Any:
    raise Undefined
