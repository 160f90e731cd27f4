"""Finding the modes of a density: Newton's method, from many scattered points at once."""

from typing import NamedTuple

import numpy as np

from bayesteps.inference.joint import ImpossibleError
from bayesteps.inference.target import Target
from bayesteps.sampling.inputs import Floats

_LENGTHS = np.array([1, 1 / 4, 1 / 32, 1 / 1024, 2, 8, 32])  # of a Newton step
_PROBE = 0.05  # of an sd
_MOST_STEPS, _MOST_ROUNDS = 80, 12
_NEGLIGIBLE = 25.0  # in the log of a mode's mass


class Modes(NamedTuple):
    """Near each point the density is like a normal one, whose covariance is scale @ scale.T."""

    points: Floats  # (modes, dimension)
    scales: Floats
    heights: Floats

    @property
    def log_masses(self) -> Floats:
        return self.heights + np.linalg.slogdet(self.scales)[1]

    @property
    def first(self) -> tuple[Floats, Floats]:
        return self.points[0], self.scales[0]

    def at(self, index: object) -> Modes:
        return Modes(*(own[index] for own in self))  # type: ignore[call-overload]


def starts(target: Target, count: int, rng: np.random.Generator) -> Floats:
    """Scattered points of positive density, half of them the best of many."""
    for tries in (4 * count, 256 * count) if target.dimension else (1,):
        points = target.scattered(tries, rng)
        heights = target(points)
        if len(good := np.flatnonzero(heights > -np.inf)) >= count:
            break
    if not len(good):
        raise ImpossibleError
    best = good[np.argsort(-heights[good])[: count // 2]]
    return points[:, np.resize(np.r_[best, good[:count]], count)]


def curvature(target: Target, points: Floats, scales: Floats) -> tuple[Floats, Floats]:
    """Better scales at some points, and the gradient in their terms. Differences run along the old scales."""
    count, d = points.shape
    offsets = _PROBE * np.concatenate([scales, -scales], axis=2)
    heights, slopes = target.gradient((points[:, :, None] + offsets).swapaxes(0, 1).reshape(d, -1))
    slopes = scales.swapaxes(1, 2) @ slopes.reshape(d, count, -1).swapaxes(0, 1)
    hessians = np.nan_to_num((slopes[..., d:] - slopes[..., :d]) / (2 * _PROBE), posinf=0, neginf=0)
    sizes, axes = np.linalg.eigh(
        hessians.clip(-1e100, 1e100) / 2 + hessians.clip(-1e100, 1e100).swapaxes(1, 2) / 2
    )
    factors = np.abs(sizes).clip(1e-2, 1e12) ** -0.5
    factors[np.isinf(heights.reshape(count, -1)).any(axis=1)] = 0.25  # a probe has passed a wall
    turn = axes * factors[:, None]
    return scales @ turn, (slopes.mean(axis=2)[:, None] @ turn)[:, 0]


def climb(target: Target, start: Floats) -> Modes:
    points, d = start.T.copy(), target.dimension
    units = np.where(target.is_logarithmic, 1, 1e-2 + 1e-6 * np.abs(points))
    modes = Modes(points, units[:, :, None] * np.eye(d), target(start))
    moving = np.arange(len(points))
    for _ in range(_MOST_STEPS):
        here, before, height = modes.at(moving)
        scales, slopes = curvature(target, here, before)
        steps = (scales @ slopes[:, :, None])[..., 0]
        steps /= np.maximum(1, np.abs(steps[:, target.is_logarithmic]).max(axis=1, initial=0) / 4)[:, None]
        trials = here[:, None] + _LENGTHS[:, None] * steps[:, None]
        heights = target(trials.reshape(-1, d).T).reshape(len(here), -1)
        gain = heights.max(axis=1) - height
        better = moving[gain > 0]
        modes.points[better] = trials[np.arange(len(here)), heights.argmax(axis=1)][gain > 0]
        modes.heights[better], modes.scales[moving] = heights.max(axis=1)[gain > 0], scales
        rescaled = np.abs(np.linalg.slogdet(scales)[1] - np.linalg.slogdet(before)[1])
        is_far = np.abs(modes.points[moving][:, target.is_logarithmic]).max(axis=1, initial=0) > 150
        moving = moving[((gain > 0.01) | (rescaled > 1)) & ~is_far]
        if not len(moving):
            break
    return modes


def _distinct(modes: Modes) -> tuple[Modes, Floats]:
    """The modes that matter, each once, and how often each was reached."""
    modes = modes.at(np.isfinite(modes.log_masses))
    # Rounded, so that a seed gives the same draws where the last bits of the arithmetic differ.
    left, kept, counts = np.argsort(-modes.heights.round(3), kind="stable"), [], []
    while len(left):
        offsets = np.linalg.lstsq(modes.scales[left[0]], (modes.points[left] - modes.points[left[0]]).T, 0)[0]
        is_other = (offsets**2).sum(axis=0) > 1
        kept.append(left[0])
        counts.append(len(left) - is_other.sum())
        left = left[is_other]
    masses = modes.log_masses[kept]
    matters = masses > masses.max(initial=-np.inf) - _NEGLIGIBLE
    return modes.at(np.array(kept, int)[matters]), np.array(counts)[matters]


def find_modes(target: Target, rng: np.random.Generator) -> Modes:
    """Search until the modes that were reached once or twice hold little mass, so that few can be left.

    The heaviest is first.
    """
    if not target.dimension:
        point = starts(target, 1, rng)
        return Modes(point.T, np.empty((1, 0, 0)), target(point))
    found: list[Modes] = []
    for _ in range(_MOST_ROUNDS):
        found.append(climb(target, starts(target, 32, rng)))
        modes, counts = _distinct(Modes(*map(np.concatenate, zip(*found, strict=True))))
        if not len(counts):
            raise ImpossibleError
        masses = np.exp(modes.log_masses - modes.log_masses.max())
        if masses[counts < 3].sum() < 0.02 * masses.sum():
            break
    modes = modes.at(np.argsort(-masses.round(3), kind="stable")[:128])
    lower = np.linalg.qr(modes.scales.swapaxes(1, 2)).R.swapaxes(1, 2)
    return modes._replace(scales=lower * np.sign(lower.diagonal(axis1=1, axis2=2))[:, None])
