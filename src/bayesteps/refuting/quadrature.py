"""Numerical integration for the refuter: find the peak, then the trapezoid rule on a sinh scale.

It works in floats or in mpmath, and gives up rather than return a value that has not converged.
"""

import math
from collections.abc import Callable
from typing import Any

from bayesteps.refuting.arithmetic import Undefined

TOLERANCE = 1e-5  # between two halvings of the step; the error of the finer one is far smaller
_NEGLIGIBLE = 1e-11
_HALVINGS = 7


def integrate(f: Callable[[Any], Any], low: Any, high: Any, maths: Any, offset: float) -> Any:
    """`offset` shifts the grid, so that two calls share no nodes."""
    if low >= high:
        return 0 * f(low) if low == high else -integrate(f, high, low, maths, offset)
    g = _on_the_real_line(f, low, high, maths)
    seen: dict[float, Any] = {}

    def size(u: float) -> Any:
        if u not in seen:
            try:
                seen[u] = abs(g(u))
            except Undefined, ArithmeticError, ValueError:
                seen[u] = -1
        return seen[u]

    centre, width = _peak(size, wide=high - low == maths.inf and low < 0 < high and -low == high)
    if size(centre) == 0 and min(seen.values()) == 0:
        return 0
    reach = max(abs(u - centre) for u, value in seen.items() if value >= 1e-9 * size(centre))

    def term(t: float) -> Any:
        return g(centre + width * maths.sinh(t + offset)) * width * maths.cosh(t + offset)

    step, terms = 0.5, [term(0)]
    ends = [_tail(term, terms, sign * step, math.asinh(reach / width)) for sign in (-1, 1)]
    total = step * sum(terms)
    for halving in range(_HALVINGS):
        terms += [term(ends[0] + step * (k + 0.5)) for k in range(round((ends[1] - ends[0]) / step))]
        step /= 2
        total, previous, mass = step * sum(terms), total, step * sum(map(abs, terms))
        if halving and abs(total - previous) <= TOLERANCE * mass:
            return total if abs(total) > 10 * TOLERANCE * mass else 0
    raise Undefined


def _on_the_real_line(f: Callable[[Any], Any], low: Any, high: Any, maths: Any) -> Callable[[Any], Any]:
    if low == -maths.inf and high == maths.inf:
        return lambda u: f(maths.convert(u))
    if low == -maths.inf or high == maths.inf:
        end, sign = (low, 1) if high == maths.inf else (high, -1)
        return lambda u: f(end + sign * (x := maths.exp(u))) * x

    def g(u: Any) -> Any:
        odds = maths.exp(u)
        return f(low + (high - low) * odds / (1 + odds)) * (high - low) * odds / (1 + odds) ** 2

    return g


def _peak(size: Callable[[float], Any], wide: bool) -> tuple[float, float]:
    scan = [0.3, 1, -1, 2.1, -2.1, 4.3, -4.3, *([9, -9, 20, -20, 50, -50] if wide else [8])]
    centre, width = max(scan, key=size), 1.0
    if size(centre) < 0:
        raise Undefined
    for _ in range(60):
        best = max((centre, centre - width, centre + width), key=size)
        lowest = min(size(centre - width), size(centre + width))
        if best != centre:
            centre, width = best, width * 1.5
        elif lowest >= 0.2 * size(centre):
            return centre, width
        else:
            width /= 2.5
    raise Undefined


def _tail(term: Callable[[float], Any], terms: list[Any], step: float, reach: float) -> float:
    """Add terms outwards until they no longer matter, and say where that was."""
    last = terms[0]
    for k in range(1, 90):
        try:
            value = term(k * step)
        except Undefined, ArithmeticError, ValueError:
            if abs(last) > 1e-6 * sum(map(abs, terms)):
                break
            return (k - 1) * step
        terms.append(last := value)
        if abs(k * step) > reach and abs(value) <= _NEGLIGIBLE * sum(map(abs, terms)):
            return k * step
    raise Undefined
