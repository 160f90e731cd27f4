"""Marginals by composition: a closed-form conditional, averaged over the nodes of a `Density`."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.polynomial import legendre
from scipy import special

from bayesteps.sampling.inputs import Floats, blocks
from bayesteps.sampling.marginals import GammaPower, Marginal, Scaled
from bayesteps.sampling.roots import solve

Method = Callable[[Scaled, Floats], Floats]

#: A component that weighs less than this cannot move a probability; it matters only to moments.
NEGLIGIBLE = 1e-15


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

    def _cdf(self, x: Floats) -> Floats:
        return self._average(Scaled._cdf, x, 1).clip(0, 1)

    def _ppf(self, q: Floats) -> Floats:
        weights, parts = self._bulk
        z = self._standard._ppf(q)
        unit, centre = np.exp(np.log(parts.scale) @ weights), parts.loc @ weights
        start = centre + unit * z
        # The search runs on a log scale, since the components' widths can span many powers of ten.
        forward, slope, back = (np.exp, np.exp, np.log) if self.positive else (np.sinh, np.cosh, np.arcsinh)
        origin, step = (0.0, start) if self.positive else (start, unit)

        def excess(v: Floats) -> tuple[Floats, Floats]:
            x = origin + step * forward(v)
            return self._cdf(x) - q, self._pdf(x) * step * slope(v)

        # A mixture's quantile lies between its components' quantiles.
        reach = z * parts.scale.min(axis=-1), z * parts.scale.max(axis=-1)
        low = back((parts.loc.min(axis=-1) + np.minimum(*reach) - origin) / step)
        high = back((parts.loc.max(axis=-1) + np.maximum(*reach) - origin) / step)
        guess = np.zeros(np.shape(start))
        if q.size > 1_000:  # a few exact quantiles put the many within a step or two of their answers
            logits = special.logit(q)
            known = np.linspace(logits.min(), logits.max(), 200)
            rough = np.interp(logits, known, self._ppf(special.expit(known)))
            guess = np.nan_to_num(back((rough - origin) / step)).clip(low, high)
        found = origin + step * forward(solve(excess, guess, low, high))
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
