"""Marginals by composition: a closed-form conditional, averaged over the nodes of a `Density`."""

from functools import cached_property
from typing import Any

import numpy as np

from bayesteps.sampling.inputs import Floats, blocks
from bayesteps.sampling.marginals import Marginal, Scaled
from bayesteps.sampling.roots import solve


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
        """The components that can move a probability; the rest matter only to moments."""
        kept = self._weights > 1e-15
        weights = self._weights[kept]
        return weights / weights.sum(), Scaled(self._standard, self._loc[..., kept], self._scale[..., kept])

    def _average(self, method: Any, x: Floats) -> Floats:
        weights, _ = self._bulk
        if self._loc.ndim > 1:
            return method(x[..., None]) @ weights
        flat, result = x.reshape(-1, 1), np.empty(x.size)
        for block in blocks(x.size, len(weights)):
            result[block] = method(flat[block]) @ weights
        return result.reshape(x.shape)

    def _pdf(self, x: Floats) -> Floats:
        return self._average(lambda x: np.exp(self._bulk[1]._logpdf(x)), x)

    def _logpdf(self, x: Floats) -> Floats:
        return np.log(self._pdf(x))

    def _cdf(self, x: Floats) -> Floats:
        return self._average(self._bulk[1]._cdf, x).clip(0, 1)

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
        found = origin + step * forward(solve(excess, np.zeros(np.shape(start)), low, high))
        return np.where(np.isfinite(start), found, start)
