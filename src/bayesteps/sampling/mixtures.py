"""Marginals by composition: a closed-form conditional, averaged over the nodes of a `Density`."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.polynomial import legendre

from bayesteps.sampling.density import Density
from bayesteps.sampling.inputs import Floats, blocks
from bayesteps.sampling.marginals import GammaPower, Marginal, Scaled
from bayesteps.sampling.roots import solve

Method = Callable[[Scaled, Floats], Floats]

#: A component that weighs less than this cannot move a probability; it matters only to moments.
NEGLIGIBLE = 1e-15
#: For more points than this, it pays to tabulate a mixture once. The table leaves out this much of each tail.
_MANY, _TAIL = 64, 1e-4


def condense(nodes: Floats, weights: Floats, width: float) -> tuple[Floats, Floats]:
    """A shorter rule, in order, for bounded functions that vary little over ``width``.

    The nodes in each stretch of that width give way to the Gauss rule for their weights (Golub and Welsch),
    with fewer nodes where there is less weight.
    """
    order = np.flatnonzero(weights > NEGLIGIBLE)
    order = order[np.argsort(nodes[order])]
    nodes, weights = nodes[order], weights[order] / weights[order].sum()
    _, starts, sizes = np.unique((nodes - nodes[0]) // width, return_index=True, return_counts=True)
    masses = np.add.reduceat(weights, starts)
    wanted = np.ceil(12 + np.log10(masses)).clip(1).astype(int)
    # Where a rule is already about as short as it can be, there is little to gain from many small solves.
    worthwhile = sizes > (wanted if len(starts) < 100 else 50)
    for start, size, mass, k in zip(*(x[worthwhile] for x in (starts, sizes, masses, wanted)), strict=True):
        x, w = nodes[start : start + size], weights[start : start + size]
        centre, half = (x[0] + x[-1]) / 2, (x[-1] - x[0]) / 2 or 1.0
        t = (x - centre) / half
        basis = np.linalg.qr(np.sqrt(w)[:, None] * legendre.legvander(t, k - 1)).Q
        places, vectors = np.linalg.eigh(basis.T @ (t[:, None] * basis))
        x[:k], w[:k], w[k:] = centre + half * places, mass * vectors[0] ** 2, 0
    return nodes[weights > 0], weights[weights > 0]


class Mixture(Marginal):
    """With probability ``weights[k]``, the law of ``loc[k] + scale[k] * X``, for X with the law ``standard``.

    ``loc`` and ``scale`` may have a leading axis, one row a group; the methods then work on every group at
    once. Finitely many nodes cannot show that a moment diverges, so the model supplies ``tail_index``.

    >>> from bayesteps.sampling.marginals import StandardNormal
    >>> pair = Mixture(np.array([0.5, 0.5]), StandardNormal(), np.array([-4, 4]), 3)
    >>> pair.mean(), pair.std(), round(pair.cdf(0), 9)
    (0.0, 5.0, 0.5)
    """

    def __init__(
        self, weights: Floats, standard: Marginal, loc: Any, scale: Any, tail_index: float = np.inf
    ) -> None:
        self._weights, self._standard = weights, standard
        self._loc, self._scale, _ = np.broadcast_arrays(loc, scale, weights)
        self.tail_index, self.positive = min(tail_index, standard.tail_index), standard.positive

    def _mean(self) -> Any:
        return (self._loc + self._scale * self._standard._mean()) @ self._weights

    def _std(self) -> Any:
        apart = self._loc + self._scale * self._standard._mean() - self._mean()[..., None]
        return np.sqrt((apart**2 + (self._scale * self._standard._std()) ** 2) @ self._weights)

    @cached_property
    def _bulk(self) -> tuple[Floats, Scaled]:
        """The components that can move a probability."""
        kept = self._weights > NEGLIGIBLE
        weights = self._weights[kept]
        return weights / weights.sum(), Scaled(self._standard, self._loc[..., kept], self._scale[..., kept])

    def _average(self, method: Method, x: Floats, passed: float) -> Floats:
        """The mean of a method over the components. It is ``passed`` for one that lies wholly below x."""
        weights, parts = self._bulk
        if self._loc.ndim > 1:
            return method(parts, x[..., None]) @ weights
        flat, result = x.reshape(-1, 1), np.empty(x.size)
        for block in blocks(x.size, len(weights)):
            result[block] = method(parts, flat[block]) @ weights
        return result.reshape(x.shape)

    def _pdf(self, x: Floats) -> Floats:
        return self._average(lambda parts, x: np.exp(parts._logpdf(x)), x, 0)

    def _logpdf(self, x: Floats) -> Floats:
        return np.log(self._pdf(x))

    @property
    def _axis(self) -> tuple[np.ufunc, np.ufunc, np.ufunc]:
        """A log scale, since the components' widths can span many powers of ten: from it, slope, to it."""
        return (np.exp, np.exp, np.log) if self.positive else (np.sinh, np.cosh, np.arcsinh)

    @cached_property
    def _tabulated(self) -> tuple[Density, float, float] | None:
        """The law of (X - origin) / unit on the log scale, with that origin and unit.

        It is None for many groups, or if the table missed some mass, as it may a lone narrow component.
        """
        if self._loc.ndim > 1:
            return None
        forward, slope, _ = self._axis
        low, middle, high = self._searched(np.array([0.25, 0.5, 0.75]))
        origin, unit = (0.0, middle) if self.positive else (middle, high - low)
        try:
            table = Density(
                lambda v: self._logpdf(origin + unit * forward(v)) + np.log(unit * slope(v)),
                [(0, min(1, (high - low) / unit))],
            )
        except ValueError:  # tails that reach past the largest float
            return None
        return (table, origin, unit) if abs(table.log_constant) < 1e-10 else None

    def _cdf(self, x: Floats) -> Floats:
        if x.size <= _MANY or not self._tabulated:
            return self._summed(x)
        (table, origin, unit), (_, _, back) = self._tabulated, self._axis
        below = table._cdf(back((x - origin) / unit))
        if (far := np.abs(below - 0.5) > 0.5 - _TAIL).any():
            below[far] = self._summed(x[far])
        return below

    def _ppf(self, q: Floats) -> Floats:
        if q.size <= _MANY or not self._tabulated:
            return self._searched(q)
        (table, origin, unit), (forward, _, _) = self._tabulated, self._axis
        x = origin + unit * forward(table._ppf(q))
        if (far := np.abs(q - 0.5) > 0.5 - _TAIL).any():
            x[far] = self._searched(q[far])
        return x

    def _summed(self, x: Floats) -> Floats:
        """The cdf, from the components."""
        return self._average(Scaled._cdf, x, 1).clip(0, 1)

    def _searched(self, q: Floats) -> Floats:
        """Quantiles, from the components."""
        (weights, parts), (forward, slope, back) = self._bulk, self._axis
        z = self._standard._ppf(q)
        unit, centre = np.exp(np.log(parts.scale) @ weights), parts.loc @ weights
        start = centre + unit * z
        origin, step = (0.0, start) if self.positive else (start, unit)

        def excess(v: Floats) -> tuple[Floats, Floats]:
            x = origin + step * forward(v)
            return self._summed(x) - q, self._pdf(x) * step * slope(v)

        # A mixture's quantile lies between its components' quantiles.
        reach = z * parts.scale.min(axis=-1), z * parts.scale.max(axis=-1)
        low = back((parts.loc.min(axis=-1) + np.minimum(*reach) - origin) / step)
        high = back((parts.loc.max(axis=-1) + np.maximum(*reach) - origin) / step)
        found = origin + step * forward(solve(excess, np.zeros(np.shape(start)), low, high))
        return np.where(np.isfinite(start), found, start)


class ScaleMixture(Mixture):
    """A mixture of rescaled copies of one positive law: the marginal of a variance or an sd.

    With much data the copies are narrow and many, so each point looks only at those that reach it.
    """

    def __init__(
        self, weights: Floats, standard: GammaPower, scale: Floats, tail_index: float = np.inf
    ) -> None:
        super().__init__(weights, standard, 0.0, scale, tail_index)
        self._width = min(2.0, 3 / standard.shape**0.5) * standard.power

    @cached_property
    def _bulk(self) -> tuple[Floats, Scaled]:
        logs, weights = condense(np.log(self._scale), self._weights, self._width)
        return weights, Scaled(self._standard, np.zeros(len(logs)), np.exp(logs))

    def _average(self, method: Method, x: Floats, passed: float) -> Floats:
        weights, parts = self._bulk
        flat, result = x.reshape(-1, 1), np.empty(x.size)
        reach = self._standard._ppf(np.array([1 - NEGLIGIBLE, NEGLIGIBLE]))
        first, last = np.searchsorted(parts.scale, flat / reach).T
        span = int((last - first).max(initial=1))
        first, before = np.minimum(first, len(weights) - span), np.cumsum(weights) - weights
        for block in blocks(x.size, span):
            near = first[block, None] + np.arange(span)
            values = method(Scaled(self._standard, 0.0, parts.scale[near]), flat[block])
            result[block] = passed * before[first[block]] + np.einsum("ij,ij->i", values, weights[near])
        return result.reshape(x.shape)
