"""A mixture of Student distributions that is fitted to a density, to propose points from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from bayesteps.sampling.inputs import Floats

# Each component is mostly a t with light tails, and in small part a wider one with heavy tails.
_DF, _WIDE_DF, _WIDE_SHARE, _WIDER = 12.0, 2.0, 0.04, 2.0


def _log_t(distances: Floats, df: float, scale: float, d: int) -> Floats:
    constant = special.gammaln((df + d) / 2) - special.gammaln(df / 2) - d / 2 * np.log(df * np.pi * scale**2)
    return constant - (df + d) / 2 * np.log1p(distances / (df * scale**2))


@dataclass(frozen=True)
class Proposal:
    """Points have shape (dimension, count). A component's scale matrix is scale @ scale.T."""

    weights: Floats
    means: Floats
    scales: Floats

    @cached_property
    def _inverses(self) -> Floats:
        return np.linalg.inv(self.scales).astype(float)

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        d = self.means.shape[1]
        stretch = np.sqrt(_DF / rng.chisquare(_DF, count))
        wide = np.flatnonzero(rng.random(count) < _WIDE_SHARE)
        stretch[wide] = _WIDER * np.sqrt(_WIDE_DF / rng.chisquare(_WIDE_DF, len(wide)))
        points = rng.standard_normal((d, count)) * stretch
        sizes = rng.multinomial(count, self.weights)
        for mean, scale, stop, size in zip(self.means, self.scales, sizes.cumsum(), sizes, strict=True):
            points[:, stop - size : stop] = mean[:, None] + scale @ points[:, stop - size : stop]
        return points[:, rng.permutation(count)] if len(sizes) > 1 else points

    def _whitened(self, points: Floats) -> Floats:
        return self._inverses @ (points - self.means[:, :, None])

    def _parts(self, points: Floats) -> tuple[Floats, Floats, Floats]:
        """For each component and point: the squared distance, and the log densities of its two parts."""
        d, whitened = len(points), self._whitened(points)
        distances = np.einsum("kdn,kdn->kn", whitened, whitened)
        base = (np.log(self.weights) - np.linalg.slogdet(self.scales)[1])[:, None]
        narrow = base + np.log(1 - _WIDE_SHARE) + _log_t(distances, _DF, 1, d)
        return distances, narrow, base + np.log(_WIDE_SHARE) + _log_t(distances, _WIDE_DF, _WIDER, d)

    def log_density(self, points: Floats) -> Floats:
        found, step = np.empty(points.shape[1]), max(64, 2**16 // self.means.size)
        for start in range(0, len(found), step):
            _, narrow, wide = self._parts(points[:, start : start + step])
            top = wide.max(axis=0)
            found[start : start + step] = top + np.log(
                (np.exp(narrow - top) + np.exp(wide - top)).sum(axis=0)
            )
        return found

    def nearest(self, points: Floats) -> Floats:
        """The scale of the component that each point most likely came from."""
        return self.scales[self._parts(points)[1].argmax(axis=0)]

    def refitted(self, points: Floats, weights: Floats) -> Proposal:
        """One step of EM on a weighted sample. A component that has seen few points changes little."""
        d, (distances, narrow, _) = len(points), self._parts(points)
        shares = special.softmax(narrow, axis=0) * weights
        masses = shares.sum(axis=1)
        kept = masses > 1e-5
        seen = masses**2 / (shares**2).sum(axis=1)
        trust = (seen / (seen + d + 2))[kept, None]
        pulls = (shares * (_DF + d) / (_DF + distances))[kept]
        whitened, scales = self._whitened(points)[kept], self.scales[kept]
        shifts = trust * np.einsum("kn,kdn->kd", pulls, whitened) / pulls.sum(axis=1, keepdims=True)
        whitened -= shifts[:, :, None]
        spreads = (whitened * pulls[:, None]) @ whitened.swapaxes(1, 2) / masses[kept, None, None]
        spreads = trust[:, None] * spreads + (1 - trust[:, None]) * np.eye(d)
        masses = np.maximum(masses[kept], 0.02 / kept.sum())
        means = self.means[kept] + (scales @ shifts[:, :, None])[..., 0]
        return Proposal(masses / masses.sum(), means, scales @ np.linalg.cholesky(spreads))

    def joined(self, means: Floats, scales: Floats, share: float) -> Proposal:
        weights = np.r_[(1 - share) * self.weights, np.full(len(means), share / len(means))]
        return Proposal(weights, np.r_[self.means, means], np.r_[self.scales, scales])
