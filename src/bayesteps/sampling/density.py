"""One tool for a one-dimensional density that is known up to a constant."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.polynomial import legendre
from scipy import special

from bayesteps.sampling.inputs import Floats, Seed, blocks, count, number
from bayesteps.sampling.marginals import Marginal
from bayesteps.sampling.panels import NODES, ORDER, TO_LEGENDRE, WEIGHTS, LogDensity, cover, divided, nodes_of
from bayesteps.sampling.roots import solve

# A Legendre series times this is the power series of its integral from -1.
_TO_INTEGRAL = np.array([legendre.leg2poly(legendre.legint(row, lbnd=-1)).tolist() + [0] * (ORDER - 1 - k)
                         for k, row in enumerate(np.eye(ORDER))])  # fmt: skip
_AT_NODES = np.vander(NODES, ORDER + 1, increasing=True).T

# Draws invert the cdf through a table of cubics, at even steps of logit(u).
_CELLS, _REACH = 512, 12.0
_STEP = 2 * _REACH / _CELLS
_LOGITS, _DEGREES = np.linspace(-_REACH, _REACH, _CELLS + 1), np.arange(1.0, ORDER + 1)
_EDGES_AND_MIDDLES = special.expit(np.linspace(-_REACH, _REACH, 2 * _CELLS + 1))
#: A cell whose cubic is out by more than this, in probability, is inverted exactly instead.
_U_ERROR = 1e-9


class Density(Marginal):
    """A density on the real line, from its log up to a constant: moments, quantiles and independent draws.

    It may have several modes. Moments and probabilities are good to about ten digits.

    Parameters
    ----------
    log_density : callable
        Takes and returns a 1-D array. It may return ``-inf``. Its tails must be light enough for a
        variance; for a positive quantity, give the density of its log and see `Exponentiated`.
    landmarks : sequence of (centre, width)
        Where the density has features, such as its modes, and roughly how wide the narrowest is there.

    Attributes
    ----------
    log_constant : float
        The log of the integral of ``exp(log_density)``.

    Examples
    --------
    >>> density = Density(lambda x: -((x - 3) ** 2) / 8)
    >>> round(density.mean(), 9), round(density.std(), 9), round(density.ppf(0.975), 4)
    (3.0, 2.0, 6.9199)
    >>> density.sample(1000, rng=1).shape
    (1000,)
    """

    def __init__(self, log_density: LogDensity, landmarks: Sequence[tuple[float, float]] = ((0, 1),)) -> None:
        landmarks = [
            (number("a landmark's centre", centre), number("a landmark's width", width, above=0))
            for centre, width in landmarks
        ]
        self.log_density = log_density
        self._left, self._right, logs = cover(log_density, landmarks)
        self._half = (self._right - self._left) / 2
        heights = np.exp(logs - logs.max()) * self._half[:, None]
        total = (heights @ WEIGHTS).sum()
        self.log_constant = float(logs.max() + math.log(total))
        self._heights = heights / total
        self._mass = self._heights @ WEIGHTS
        self._below = np.cumsum(self._mass) - self._mass

    def rule(self, widest: float = math.inf) -> tuple[Floats, Floats]:
        """Nodes and weights such that ``weights @ g(nodes)`` is the expectation of a smooth ``g``.

        Sixteen nodes span no more than ``widest``, wherever the density has any mass to speak of.
        """
        pieces = np.where(self._mass > 1e-13, np.ceil(2 * self._half / widest), 1).clip(1).astype(int)
        if pieces.max() == 1:
            return nodes_of(self._left, self._right).ravel(), (self._heights * WEIGHTS).ravel()
        left, right = divided(self._left, self._right, pieces)
        nodes = nodes_of(left, right)
        weights = (self.pdf(nodes) * (right - left)[:, None] * WEIGHTS).ravel()
        return nodes.ravel(), weights / weights.sum()

    def _mean(self) -> float:
        nodes, weights = self.rule()
        return float(weights @ nodes)

    def _std(self) -> float:
        nodes, weights = self.rule()
        return math.sqrt(weights @ (nodes - weights @ nodes) ** 2)

    def _logpdf(self, x: Floats) -> Floats:
        logs = self.log_density(x.ravel()).reshape(x.shape) - self.log_constant
        return np.where(np.isnan(logs), -np.inf, logs)  # overflow, far beyond the panels

    @cached_property
    def _series(self) -> Floats:
        """For each panel, the mass to the left of t in [-1, 1], as a power series in t."""
        return (self._heights @ TO_LEGENDRE) @ _TO_INTEGRAL

    def _cdf(self, x: Floats) -> Floats:
        flat, result = x.ravel(), np.empty(x.size)
        for block in blocks(x.size, 4):
            result[block] = self._cdf_and_pdf(flat[block])[0]
        return result.clip(0, 1).reshape(x.shape)

    def _cdf_and_pdf(self, x: Floats) -> tuple[Floats, Floats]:
        panel = np.maximum(self._left.searchsorted(x, side="right") - 1, 0)
        half, series = self._half[panel], self._series[panel].T
        powers = _powers(np.minimum(np.maximum((x - self._left[panel]) / half - 1, -1), 1))
        slopes = _DEGREES @ (series[1:] * powers[:-1])
        return self._below[panel] + np.einsum("ij,ij->j", series, powers), slopes / half

    def _ppf(self, q: Floats) -> Floats:
        flat, result = q.ravel(), np.empty(q.size)
        for block in blocks(q.size, 4):
            result[block] = self._invert(flat[block])
        return result.reshape(q.shape)

    @cached_property
    def _sketch(self) -> tuple[Floats, Floats]:
        """The cdf at every node, and the nodes: a first guess at any quantile."""
        below = (self._below[:, None] + self._series @ _AT_NODES).ravel()
        return np.maximum.accumulate(below), nodes_of(self._left, self._right).ravel()

    def _invert(self, q: Floats) -> Floats:
        panel = (np.searchsorted(self._below, q, side="right") - 1).clip(0)
        left, half, wanted = self._left[panel], self._half[panel], q - self._below[panel]
        series = self._series[panel].T.copy()
        slopes = series[1:] * _DEGREES[:, None]

        def excess(t: Floats) -> tuple[Floats, Floats]:
            powers = _powers(t)
            return np.einsum("ij,ij->j", series, powers) - wanted, np.einsum("ij,ij->j", slopes, powers[:-1])

        guess = ((np.interp(q, *self._sketch) - left) / half - 1).clip(-1, 1)
        ends = np.ones(len(q))
        return left + half * (1 + solve(excess, guess, -ends, ends).clip(-1, 1))

    @cached_property
    def _cubics(self) -> Floats:
        """Hermite coefficients, highest first. NaN marks the two outer cells and any that is not accurate."""
        u, halfway = _EDGES_AND_MIDDLES[::2], _EDGES_AND_MIDDLES[1::2]
        below, nodes = self._sketch
        with np.errstate(all="ignore"):
            # Newton's method, with no guard: an edge at which it has not settled fails the test below.
            x = np.interp(_LOGITS, special.logit(below.clip(1e-300, 1 - 1e-16)), nodes)
            for _ in range(2):
                excess, pdf = self._cdf_and_pdf(x)
                excess -= u
                x -= excess / pdf
            slope, rise = _STEP * u * (1 - u) / np.exp(self._logpdf(x)), np.diff(x)
            start, end = slope[:-1], slope[1:]
            cubics = np.array([start + end - 2 * rise, 3 * rise - 2 * start - end, start, x[:-1]])
            middles = np.array([1 / 8, 1 / 4, 1 / 2, 1]) @ cubics
            accurate = np.abs(self._cdf_and_pdf(middles)[0] - halfway) < _U_ERROR
            accurate &= np.abs(cubics[:2]).sum(axis=0) < rise / 2  # nearly straight: no valley inside
            accurate &= np.maximum(np.abs(excess[1:]), np.abs(excess[:-1])) < 100 * _U_ERROR
        table = np.full((4, _CELLS + 2), np.nan)
        table[:, 1:-1] = np.where(accurate, cubics, np.nan)
        return table

    def sample(self, size: int, *, rng: Seed = None) -> Floats:
        """Independent draws: the quantiles of ``rng.random(size)``, to about 1e-9 in probability."""
        draws = np.random.default_rng(rng).random(count("size", size))
        cubics, hard, hard_u = self._cubics, [], []
        with np.errstate(divide="ignore"):
            for block in blocks(len(draws)):
                u = draws[block]
                t = 1 - u
                np.log(np.divide(u, t, out=t), out=t)
                t *= 1 / _STEP
                t += _CELLS / 2 + 1
                cell = np.maximum(t, 0, out=t).astype(np.intp)
                t -= cell
                x = cubics[0].take(cell, mode="clip")
                for coefficient in cubics[1:]:
                    x *= t
                    x += coefficient.take(cell, mode="clip")
                if len(missed := np.flatnonzero(np.isnan(x))):
                    hard.append(block.start + missed)
                    hard_u.append(u[missed])
                u[:] = x
        if hard:
            draws[np.concatenate(hard)] = self._ppf(np.concatenate(hard_u))
        return draws


def _powers(t: Floats) -> Floats:
    """The powers 0 to `ORDER` of t, one row a power."""
    powers = np.empty((ORDER + 1, len(t)))
    powers[0], powers[1], known = 1, t, 1
    while known < ORDER:
        np.multiply(powers[1 : known + 1], powers[known], out=powers[known + 1 : 2 * known + 1])
        known *= 2
    return powers


class Exponentiated(Marginal):
    """The law of ``exp(power * X)``, for X with a `Density`. Moments exist below ``tail_index``.

    >>> round(Exponentiated(Density(lambda x: -x * x / 2)).mean(), 6)  # exp(1/2)
    1.648721
    """

    positive = True

    def __init__(self, log: Density, tail_index: float = math.inf, *, power: float = 1.0) -> None:
        self.log, self.tail_index, self.power = log, tail_index, power

    def _logpdf(self, x: Floats) -> Floats:
        return self.log._logpdf(np.log(x) / self.power) - np.log(x) - math.log(self.power)

    def _cdf(self, x: Floats) -> Floats:
        return self.log._cdf(np.log(x) / self.power)

    def _ppf(self, q: Floats) -> Floats:
        return np.exp(self.power * self.log._ppf(q))

    def _mean(self) -> float:
        nodes, weights = self.log.rule(4)
        return float(weights @ np.exp(self.power * nodes))

    def _std(self) -> float:
        nodes, weights = self.log.rule(4)
        return math.sqrt(weights @ (np.exp(self.power * nodes) - self._mean()) ** 2)
