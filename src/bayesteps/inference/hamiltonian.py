"""Hamiltonian Monte Carlo, for a density in many dimensions. The lanes share what they learn of its shape."""

import math
from collections.abc import Callable

import numpy as np

from bayesteps.inference.mixing import LANES, Sample, effective_sizes, until_mixed
from bayesteps.inference.modes import starts
from bayesteps.inference.target import Target
from bayesteps.sampling.inputs import Floats

_WINDOWS = (20, 15, 15, 15, 20, 30, 50, 80)  # steps of warm-up, after each of which the shape is fitted again
_ACCEPTANCE = 0.85
_MOST_LEAPS, _MOST_DENSE = 128, 150
_MOST_DIVERGENT = 0.01


class Hamiltonian:
    """Lanes that move by `step`. The density is nearly standard normal in x / scale, or scale⁻¹x if dense."""

    def __init__(
        self, gradient: Callable[[Floats], tuple[Floats, Floats]], start: Floats, rng: np.random.Generator
    ) -> None:
        self.gradient, self.rng, self.points = gradient, rng, start
        self.heights, self.slopes = gradient(start)
        self.scale = np.ones((len(start), 1))
        self.sizes, self.leaps = np.full(start.shape[1], 0.1), 8.0
        self.acceptance = np.ones(start.shape[1])
        self.divergent = self.steps = 0
        self.worth = 0.0  # effective draws for each leap, at the end of warm-up

    def _times(self, scale: Floats, vectors: Floats) -> Floats:
        return scale @ vectors if self.scale.shape[1] > 1 else scale.reshape(-1, 1) * vectors

    def step(self) -> Floats:
        rng, lanes = self.rng, self.points.shape[1]
        sizes = self.sizes * rng.uniform(0.7, 1.2, lanes) * np.where(rng.random(lanes) < 0.1, 0.25, 1)
        momenta = rng.standard_normal(self.points.shape)
        energy = (momenta**2).sum(axis=0) / 2 - self.heights
        points, slopes = self.points, self.slopes
        for leap in range(math.ceil(self.leaps * rng.uniform(0.4, 1.3))):
            momenta += (sizes if leap else sizes / 2) * self._times(self.scale.T, slopes)
            points = points + sizes * self._times(self.scale, momenta)
            heights, slopes = self.gradient(points)
        momenta += sizes / 2 * self._times(self.scale.T, slopes)
        error = np.fmin((momenta**2).sum(axis=0) / 2 - heights - energy, np.inf)
        self.acceptance = np.exp(-np.maximum(error, 0))
        self.divergent += int(((error > 1000) & (heights > -np.inf)).sum())
        self.steps += lanes
        moved = rng.random(lanes) < self.acceptance
        self.points, self.slopes = np.where(moved, points, self.points), np.where(moved, slopes, self.slopes)
        self.heights = np.where(moved, heights, self.heights)
        return self.points

    def _window(self, steps: int) -> tuple[Floats, Floats, Floats]:
        """Points, slopes and heights from the later steps, with the step as the last axis."""
        seen = []
        for at in range(steps):
            self.step()
            self.sizes = self.sizes * np.exp(
                (self.acceptance - _ACCEPTANCE) * max(0.3, 3 / math.sqrt(1 + at))
            )
            seen.append((self.points, self.slopes, self.heights))
        points, slopes, heights = (np.stack(own, axis=-1) for own in zip(*seen[steps // 3 :], strict=True))
        return points, slopes, heights

    def _fit(self, points: Floats, slopes: Floats) -> float:
        """Take the scale from the spread of both the points and the slopes; return the longest sd left.

        For a normal density the geometric mean of the one covariance and the other's inverse is exact, even
        before the lanes have mixed.
        """
        points, slopes = (own - own.mean(axis=1, keepdims=True) for own in (points, slopes))
        scale = np.sqrt(points.std(axis=1, keepdims=True) / slopes.std(axis=1, keepdims=True))
        self.scale = np.where(np.isfinite(scale) & (scale > 0), scale, 1)
        points, slopes, d = points / self.scale, slopes * self.scale, len(points)
        if 1 < d <= min(_MOST_DENSE, points.shape[1] / 3):
            ridge = 1e-5 * np.eye(d)
            lower = np.linalg.cholesky(np.cov(slopes) + ridge * (1 + 1e-7 * slopes.var() * d))
            sizes, axes = np.linalg.eigh(lower.T @ (np.cov(points) + ridge) @ lower)
            turn = np.linalg.solve(lower.T, axes * sizes.clip(1e-12) ** 0.25)
            self.scale, points = self.scale * turn, np.linalg.solve(turn, points)
        direction = self.rng.standard_normal(d)
        for _ in range(12):
            direction = points @ (direction @ points)
            direction /= np.linalg.norm(direction)
        noise = 1 + math.sqrt(d / points.shape[1])  # what sampling alone adds to the longest axis
        return float(np.fmax((direction @ points).std() / noise, 1))

    def warm_up(self) -> None:
        for turn, steps in enumerate(_WINDOWS):
            points, slopes, heights = self._window(steps)
            # A lane that is caught far below the others, where there is no mass to speak of, starts again.
            level = heights.mean(axis=1)
            is_lost = level < np.median(level) - 30 - 10 * np.median(heights.std(axis=1))
            rescuers = self.rng.choice(np.flatnonzero(~is_lost), len(level))
            lanes = np.where(is_lost, rescuers, np.arange(len(level)))
            self.points, self.slopes, self.heights = (
                self.points[:, lanes],
                self.slopes[:, lanes],
                self.heights[lanes],
            )
            longest = self._fit(*(own[:, ~is_lost].reshape(len(own), -1) for own in (points, slopes)))
            size = np.median(self.sizes) if turn > 3 else 0.5 * len(points) ** -0.25
            self.sizes = np.full(len(level), size)
            self.leaps = min(2 * longest / size, _MOST_LEAPS if turn > 4 else 16)
        points, _, _ = self._window(60)
        size = np.quantile(self.sizes, 0.3)
        self.worth = effective_sizes(points).min() / self.leaps * size / np.median(self.sizes)
        self.sizes, self.leaps = np.full(len(self.sizes), size), min(2 * longest / size, _MOST_LEAPS)
        self.divergent = self.steps = 0


def warmed_up(target: Target, rng: np.random.Generator) -> Hamiltonian:
    start = rng.uniform(-2, 2, (target.dimension, LANES))
    if (is_bad := np.isinf(target(start))).any():
        start = np.where(is_bad, starts(target, LANES, rng), start)
    lanes = Hamiltonian(target.gradient, start, rng)
    lanes.warm_up()
    return lanes


def hamiltonian(target: Target, lanes: Hamiltonian, count: int) -> Sample:
    sample = until_mixed(lanes.step, target.owners, count)
    if not sample.trouble and lanes.divergent > _MOST_DIVERGENT * lanes.steps:
        share = lanes.divergent / lanes.steps
        return sample._replace(
            trouble=f"{share:.0%} of the gradient steps diverged, as they do in a narrow funnel"
        )
    return sample
