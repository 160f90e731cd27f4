"""The functions that a formula can call, each with its slope and its range."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

# Finite stand-ins for infinities, so that zero times any of them is zero. Each outweighs the one before.
LOG_OF_ZERO = -1e200
INFINITE_MASS = 1e220
IMPOSSIBLE = -1e250


@dataclass(frozen=True, eq=False)
class Operation:
    """`slopes` has a function of (result, *arguments) for each argument, or None where the slope is zero."""

    value: Callable[..., Any]
    slopes: tuple[Callable[..., Any] | None, ...]
    increasing: bool = False
    range: tuple[float, float] = (-math.inf, math.inf)
    positive: bool = False

    @classmethod
    def differenced(cls, value: Callable[..., Any], arguments: int) -> Operation:
        """One whose slopes are taken from central differences."""

        def slope(at: int) -> Callable[..., Any]:
            def difference(_: Any, *args: Any) -> Any:
                step = 1e-6 * np.abs(args[at]) + 1e-12
                ends = [value(*args[:at], args[at] + own, *args[at + 1 :]) for own in (step, -step)]
                return np.nan_to_num((ends[0] - ends[1]) / (2 * step))

            return difference

        return cls(value, tuple(map(slope, range(arguments))))


def _softplus(x: Any) -> Any:
    if np.max(x) < 700:
        return np.log1p(np.exp(x))
    return np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))


def _log_add(a: Any, b: Any) -> Any:
    a, b = np.fmax(a, IMPOSSIBLE), np.fmax(b, IMPOSSIBLE)
    return np.maximum(a, b) + np.log1p(np.exp(-np.abs(a - b)))


def _inverse(x: Any) -> Any:
    return np.where(x == 0, 0, 1 / x)


def _normal_log_density(x: Any) -> Any:
    return -0.5 * (x * x + math.log(2 * math.pi))


_UNIT, _POSITIVE = (0.0, 1.0), (0.0, math.inf)

EXP = Operation(np.exp, (lambda y, x: y,), True, positive=True)
LOG = Operation(np.log, (lambda y, x: 1 / x,), True)
LOG_ABS = Operation(lambda x: np.maximum(np.log(np.abs(x)), LOG_OF_ZERO), (lambda y, x: _inverse(x),))
EXPIT = Operation(lambda x: 1 / (1 + np.exp(-x)), (lambda y, x: y * (1 - y),), True, positive=True)
SOFTPLUS = Operation(_softplus, (lambda y, x: np.exp(x - y),), True, positive=True)
PHI = Operation(special.ndtr, (lambda y, x: np.exp(_normal_log_density(x)),), True, positive=True)
LOG_PHI = Operation(special.log_ndtr, (lambda y, x: np.exp(_normal_log_density(x) - y),), True)
LOG_GAMMA = Operation(special.gammaln, (lambda y, x: special.digamma(x),))
INVERSE = Operation(_inverse, (lambda y, x: -y * y,))  # of zero, it is zero
IS_ZERO = Operation(lambda x: (x == 0) * 1.0, (None,), range=_UNIT)
STEP = Operation(lambda x: (x >= 0) * 1.0, (None,), True)
WALL = Operation(lambda x: np.where(x >= 0, 0, IMPOSSIBLE), (None,), True)  # the log of a step
POLE = Operation(lambda x: np.where(x < 0, INFINITE_MASS, 0), (None,))
FLOOR = Operation(np.floor, (lambda y, x: 1.0,), True)  # it slopes as its trend does
MAXIMUM = Operation(np.maximum, (lambda y, a, b: a >= b, lambda y, a, b: a < b), True)
LOG_ADD = Operation(_log_add, (lambda y, a, b: np.exp(a - y), lambda y, a, b: np.exp(b - y)), True)

#: Those that a model's lines name, and that no rule rewrites.
PLAIN = {
    "abs": Operation(np.abs, (lambda y, x: np.sign(x),), range=_POSITIVE),
    "sin": Operation(np.sin, (lambda y, x: np.cos(x),), range=(-1, 1)),
    "cos": Operation(np.cos, (lambda y, x: -np.sin(x),), range=(-1, 1)),
    "tan": Operation(np.tan, (lambda y, x: 1 + y * y,)),
    "sinh": Operation(np.sinh, (lambda y, x: np.cosh(x),), True),
    "cosh": Operation(np.cosh, (lambda y, x: np.sinh(x),), range=(1, math.inf), positive=True),
    "tanh": Operation(np.tanh, (lambda y, x: 1 - y * y,), True),
    "arctan": Operation(np.arctan, (lambda y, x: 1 / (1 + x * x),), True),
}
