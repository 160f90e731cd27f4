"""Importance sampling: a weighted mean of draws, its standard error and its bootstrap."""

import math

import numpy as np
from scipy import special
lazy from matplotlib.figure import Figure

from bayesteps.sampling.density import Density
from bayesteps.sampling.inputs import Floats, Seed, blocks, count, tails
from bayesteps.sampling.tables import Shown, Table
lazy from bayesteps import plots


class MonteCarloWarning(UserWarning):
    """A Monte Carlo estimate is further from the truth than its standard error allows."""


class _Simulated(Shown):
    """An estimate with its simulation error."""

    value: float
    se: float

    def interval(self, p: float = 0.95) -> tuple[float, float]:
        raise NotImplementedError

    def _described(self, title: str, **extra: float) -> Table:
        low, high = self.interval()
        row = {"value": self.value, "se": self.se, "2.5%": low, "97.5%": high, **extra}
        # Two digits of the error are all that mean anything; once it collapses, six of the value.
        spread = 10 * self.se if self.se > 1e-13 * abs(self.value) else math.nan
        note = "The interval measures simulation error. It is not a credible interval."
        columns = {name: [value] for name, value in row.items()}
        return Table(["T_m"], columns, spread=spread, title=title, notes=[note])


class Bootstrap(_Simulated):
    """An estimate, recomputed on resamples of its draws.

    Attributes
    ----------
    value : float
        The estimate from the original draws.
    values : ndarray
        The estimate from each resample.
    se : float
        Their standard deviation.
    """

    def __init__(self, value: float, errors: Floats) -> None:
        self.value, self.values, self.se = value, value + errors, float(errors.std(ddof=1))

    def interval(self, p: float = 0.95) -> tuple[float, float]:
        """The percentile interval. It measures simulation error, not doubt about the parameter."""
        low, high = np.quantile(self.values, tails(p))
        return float(low), float(high)

    def plot(self, p: float = 0.95) -> Figure:
        """A histogram of the resampled estimates, with the percentile interval."""
        return plots.resamples(self.values, self.interval(p), p)

    def _table(self) -> Table:
        return self._described(f"Percentile bootstrap, {len(self.values):,} resamples")


class Estimate(_Simulated):
    r"""The self-normalised estimate :math:`T_m = \sum_i \theta_i w_i / \sum_i w_i` of a mean.

    Parameters
    ----------
    offsets : ndarray
        The draws, less ``origin``.
    log_weights : ndarray
        The logs of their weights, up to a constant.
    origin : float
        Kept apart so that draws far from zero lose no digits.

    Attributes
    ----------
    value : float
        :math:`T_m`.
    se : float
        Its standard error by the delta method, :math:`\sqrt{\sum_i \bar w_i^2 (\theta_i - T_m)^2}`.
    ess : float
        The effective number of draws, :math:`1 / \sum_i \bar w_i^2`.
    draws, weights : ndarray
        The :math:`\theta_i`, and the weights :math:`\bar w_i` scaled to add to 1.

    Examples
    --------
    >>> estimate = Estimate(np.array([1.0, 2.0, 4.0]), np.log([1, 1, 2]))
    >>> round(estimate.value, 9), round(estimate.ess, 3)
    (2.75, 2.667)
    """

    def __init__(self, offsets: Floats, log_weights: Floats, origin: float = 0.0) -> None:
        self._log_weights = log_weights
        self.weights = special.softmax(log_weights)
        mean = float((self.weights * offsets).sum())
        self._errors = offsets - mean
        self.draws, self.value = origin + offsets, origin + mean
        unit = float(np.abs(self._errors).max()) or 1.0
        self.se = unit * math.sqrt(np.square(self.weights * self._errors / unit).sum())
        self.ess = float(1 / np.square(self.weights).sum())

    def interval(self, p: float = 0.95) -> tuple[float, float]:
        """The normal interval for the mean that is being estimated. It measures simulation error."""
        reach = float(special.ndtri(tails(p)[1])) * self.se
        return self.value - reach, self.value + reach

    def running(self) -> Floats:
        """The estimate after 1, 2, ..., m draws."""
        # In logs, since the first weights may all be too small for a float.
        lowest = self._errors.min()
        with np.errstate(divide="ignore"):
            above = np.logaddexp.accumulate(self._log_weights + np.log(self._errors - lowest))
        return self.value + (lowest + np.exp(above - np.logaddexp.accumulate(self._log_weights)))

    def bootstrap(self, resamples: int = 3_000, *, rng: Seed = None) -> Bootstrap:
        """Recompute the estimate on resamples, each ``rng.integers(m, size=m)`` of the draws."""
        errors = np.empty(count("resamples", resamples, at_least=2))
        generator, m = np.random.default_rng(rng), len(self.weights)
        terms = self.weights + 1j * (self.weights * self._errors)  # one look-up fetches both
        for block in blocks(len(errors), m):
            picks = generator.integers(m, size=(block.stop - block.start, m))
            sums = terms.take(picks, mode="clip").sum(axis=1)
            if sums.real.min() > 1e-100:
                errors[block] = sums.imag / sums.real
            else:  # a resample missed every draw whose weight a float can hold
                weights = special.softmax(self._log_weights[picks], axis=1)
                errors[block] = (weights * self._errors[picks]).sum(axis=1)
        return Bootstrap(self.value, errors)

    def plot(self, exact: float | None = None) -> Figure:
        """The estimate as the draws come in, and the weight of each draw. ``exact`` adds the true value."""
        return plots.importance(self.running(), self.draws, self.weights, exact)

    def _table(self) -> Table:
        return self._described(f"Importance sampling, {len(self.weights):,} draws", ess=self.ess)


def envelope_draws(density: Density, size: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Draws and log weights for a log-concave density whose mode is at 0.

    The proposal is flat until the log density has fallen by 1, and exponential beyond. By concavity it lies
    above the density everywhere, so the weights are bounded.
    """
    nodes, _ = density.rule()
    peak = density.log_density(np.zeros(1))
    fall = peak - density.log_density(nodes)
    left, right = (
        np.interp(1, np.append(0, fall[side][::order]), np.append(0, nodes[side][::order]))
        for side, order in ((nodes < 0, -1), (nodes > 0, 1))
    )
    # Each side is the same shape, stretched to its edge: mass 1 on the flat and 1/e in the tail.
    edge = np.where(rng.random(size) * (right - left) < right, right, left)
    beyond = (1 - rng.random(size)) * (1 + 1 / math.e)
    in_tail = beyond < 1 / math.e
    distance = np.where(in_tail, -np.log(beyond), beyond - 1 / math.e)
    x = edge * distance
    return x, density.log_density(x) - peak + distance * in_tail
