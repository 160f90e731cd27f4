"""The three arithmetics that the refuter works in: floats, raised precision, and intervals."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cache
from types import SimpleNamespace
from typing import Any

import mpmath

_MAX_EXPONENT = 1e5  # of e, in any intermediate value
_FLOATS = SimpleNamespace(**vars(math), mpf=float, convert=float, loggamma=math.lgamma)
#: The functions that interval arithmetic has.
ENCLOSED = frozenset(["exp", "log", "gamma", "abs", "sin", "cos", "tan"])


class Undefined(Exception):
    """The formula has no value at this point, or none that could be computed."""


class Overflow(Undefined):
    """Floats cannot hold it."""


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
def _context(digits: int, intervals: bool) -> Any:
    context = type(mpmath.iv)() if intervals else mpmath.MPContext()
    context.dps = digits
    return context


def rounded(value: Any) -> int:
    value = value if type(value) is float else Arithmetic.approximate(value)
    if not abs(value) < 1e9 or abs(value - (whole := round(value))) > 1e-9:
        raise Undefined
    return whole


class Arithmetic:
    """To so many digits, or in floats if `digits` is None."""

    def __init__(self, digits: int | None, intervals: bool = False, noise: float = 0) -> None:
        self.maths, self.digits = _context(digits, intervals) if digits else _FLOATS, digits or 15
        self.underflows = False  # whether a vanishing value may count as zero, as in the tail of an integrand
        self.cost = 10 if digits else 1
        self.span = 0.0  # the largest |log| of a value on the way: how many digits cancellation could take
        self._rounding = 0 if intervals else self.maths.mpf(10) ** (3 - self.digits)
        self._noise = 0 if intervals else max(self._rounding, noise)  # as near a root that is not exact

    @staticmethod
    def approximate(value: Any) -> float:
        return float(getattr(value, "mid", value))

    def convert(self, value: Fraction) -> Any:
        whole = self.maths.mpf(value.numerator)
        return whole if value.denominator == 1 else whole / value.denominator

    def sign(self, x: Any) -> int:
        """An interval that holds zero and more has none."""
        if x > 0 or x < 0 or x == 0:
            return 1 if x > 0 else -1 if x < 0 else 0
        raise Undefined

    def total(self, terms: list[Any]) -> Any:
        """A sum, in which what is left of a complete cancellation counts as zero."""
        total = sum(terms)
        return (
            0 * total if self._noise and terms and abs(total) < self._noise * max(map(abs, terms)) else total
        )

    def exp(self, exponent: Any) -> Any:
        size = abs(self.approximate(exponent))
        if size > self.span:
            if size > _MAX_EXPONENT and (exponent > 0 or self.digits > 30):
                raise Undefined
            self.span = min(size, _MAX_EXPONENT)
        if size > 600 and self.maths is _FLOATS and not self.underflows:
            raise OverflowError
        return self.maths.exp(exponent) if size <= _MAX_EXPONENT else self.maths.mpf(0)

    def call(self, function: str, x: Any) -> Any:
        if function in ("log", "gamma") and self.sign(x) <= 0:
            raise Undefined
        match function:
            case "exp":
                return self.exp(x)
            case "log":
                return 0 * x if abs(x - 1) < self._noise else self.maths.log(x)
            case "gamma":
                return self.exp(self.maths.loggamma(x))
            case "abs":
                return abs(x)
        if function in ("erf", "tanh", "sinh", "cosh"):  # a part of each is this small, and needs its digits
            self.exp(-x * x if function == "erf" else -2 * abs(x))
        elif self._noise * abs(x) > 1e-9:  # the noise in so large an argument would swamp the value
            raise Undefined
        result = getattr(self.maths, "atan" if function == "arctan" else function)(x)
        return 0 * result if abs(result) < self._noise * abs(x) else result

    def limit(self, f: Callable[[Any], Any], to: Any) -> Any:
        """From above, or at infinity. Two values far along must agree."""
        gaps = (self.maths.mpf(10) ** -k for k in ((9, 10) if abs(to) == math.inf else (5, 6)))
        near, nearer = (f(to + gap if abs(to) < math.inf else (1 if to > 0 else -1) / gap) for gap in gaps)
        if abs(nearer) < 1e-3 and abs(nearer) <= abs(near) / 2:
            return 0 * nearer
        if abs(near - nearer) > 2e-4 * abs(nearer):
            raise Undefined
        return nearer

    def slope(self, f: Callable[[Any], Any], at: Any) -> Any:
        # So few digits are used only with integrals, whose values carry fewer still.
        step = self.maths.mpf(10) ** -(self.digits / 7 if self.digits < 30 else self.digits // 6)

        def central(h: Any) -> Any:
            return self.total([f(at + h), -f(at - h)]) / (2 * h)

        noise, self._noise = self._noise, self._rounding  # or the step itself would count as noise
        try:
            slope = central(step)
            is_error = 0 < abs(slope) < step and abs(central(2 * step) - slope) > abs(
                slope
            )  # it grows with h
            return (
                0 * slope
                if is_error or (noise > self._rounding and abs(slope) < noise * abs(f(at)))
                else slope
            )
        finally:
            self._noise = noise
