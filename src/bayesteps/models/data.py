"""A sample, reduced to the sums that a normal model needs."""

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from bayesteps.sampling.inputs import blocks, column, count, number, require_finite, unmasked


@dataclass(frozen=True, kw_only=True)
class Summary:
    r"""The size, mean and sum of squares of a sample. Any model of one sample takes it in place of the data.

    Summaries add: the sum describes both samples together.

    Parameters
    ----------
    n : int
        The number of observations.
    mean : float
        Their mean, :math:`\bar y`.
    ss : float, optional
        :math:`\sum_i (y_i - \bar y)^2`, which is :math:`(n-1)s^2`. A model with unknown variance needs it.

    Examples
    --------
    >>> Summary.of([1, 2, 3]) + Summary(n=1, mean=6)
    Summary(n=4, mean=3.0, ss=14.0)
    """

    n: int
    mean: float
    ss: float | None = None

    def __post_init__(self) -> None:
        n = count("n", self.n, at_least=0)
        ss = None if self.ss is None else number("ss", self.ss, at_least=0)
        if n < 2 and ss:
            raise ValueError(f"ss is the sum of squares about the mean, so with n = {n} it is 0, not {ss:g}")
        vars(self).update(n=n, mean=number("mean", self.mean), ss=0.0 if n < 2 else ss)

    @classmethod
    def of(cls, y: Data) -> Summary:
        """Summarise any 1-D array-like in one pass, in double precision. Masked values are left out."""
        if isinstance(y, Summary):
            return y
        values = column("y", y)[unmasked(y)]
        if len(values) == 0:
            return cls(n=0, mean=0.0)
        # Shifting by a value of the data keeps the digits of a large offset, and makes equal values cancel.
        shift, sums = np.float64(values[0]), (0, 0.0, 0.0)
        with np.errstate(all="ignore"):
            for block in blocks(len(values)):
                x = np.subtract(values[block], shift, dtype=float)
                mean = float(x.sum()) / len(x)
                x -= mean
                sums = _merged(sums, (len(x), mean, float(np.einsum("i,i", x, x))))
        n, mean, ss = sums
        require_in_range(y, ss, lambda: bool((values != values[0]).any()))
        return cls(n=n, mean=float(shift) + mean, ss=ss)

    def __add__(self, other: Summary) -> Summary:
        if not isinstance(other, Summary):
            return NotImplemented
        n, mean, ss = _merged((self.n, self.mean, self.ss or 0), (other.n, other.mean, other.ss or 0))
        return Summary(n=n, mean=mean, ss=None if None in (self.ss, other.ss) else ss)

    def __radd__(self, other: int) -> Summary:
        return self if other == 0 else NotImplemented  # so that sum() works

    def require_ss(self) -> float:
        """The sum of squares, or an error that says how to supply it."""
        if self.ss is None:
            raise ValueError(
                "y is a Summary without ss, but a model with unknown variance needs the sum of squares: "
                "give ss=(n - 1) * s**2"
            )
        return self.ss


type Data = ArrayLike | Summary


def weighted_mean(a: float, weight_a: float, b: float, weight_b: float) -> float:
    """The weighted mean of two numbers, as a step from the heavier, so that it keeps that one's digits."""
    if weight_b > weight_a:
        a, weight_a, b, weight_b = b, weight_b, a, weight_a
    return a + weight_b / (weight_a + weight_b) * (b - a) if weight_b else a


def _merged(one: tuple[int, float, float], other: tuple[int, float, float]) -> tuple[int, float, float]:
    (n, mean, ss), (k, other_mean, other_ss) = one, other
    gap = other_mean - mean
    between = n * k / (n + k) * gap * gap if n and k else 0.0
    return n + k, weighted_mean(mean, n, other_mean, k), ss + other_ss + between


def require_in_range(y: ArrayLike, ss: float, varies: Callable[[], bool]) -> None:
    """A sum of squares must neither overflow, nor underflow where the data vary."""
    if not math.isfinite(ss):
        require_finite("y", y)
    if not math.isfinite(ss) or (ss < sys.float_info.min and varies()):
        raise ValueError("the squares of y's spread are beyond the range of a float: change its units")
