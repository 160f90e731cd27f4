"""Invert many increasing functions at once."""

from collections.abc import Callable

import numpy as np

from bayesteps.sampling.inputs import Floats


def solve(f: Callable[[Floats], tuple[Floats, Floats]], x: Floats, low: Floats, high: Floats) -> Floats:
    """Find where each element of ``f`` is zero, between ``low`` and ``high``, starting from ``x``.

    ``f`` returns its values and slopes, and varies on a scale of about 1. This is Newton's method, with a
    bisection whenever a step would leave the bracket or fails to shrink.
    """
    done = np.zeros(x.shape, dtype=bool)
    last = before_last = np.full(x.shape, np.inf)
    with np.errstate(all="ignore"):
        for _ in range(200):
            value, slope = f(x)
            low, high = np.where(value < 0, x, low), np.where(value > 0, x, high)
            step = np.where(value == 0, 0, value / slope)
            newton, size = x - step, np.abs(step)
            close = (size < 1e-7) & (np.abs(value) < 1e-7)  # the error after such a step is about its square
            trusted = close | ((newton > low) & (newton < high) & (size < before_last / 2))
            new = np.where(done, x, np.where(trusted, newton, (low + high) / 2))
            before_last, last, x = last, np.abs(new - x), new
            done |= close | ~(high - low > 1e-13)
            if done.all():
                break
    return x
