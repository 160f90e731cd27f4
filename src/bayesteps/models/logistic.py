"""A normal mean with known variance under a logistic prior."""

import math
import warnings
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
from scipy import special

from bayesteps.models.data import Data, Summary
from bayesteps.models.posterior import SamplePosterior
from bayesteps.sampling.density import Density
from bayesteps.sampling.draws import Draws
from bayesteps.sampling.importance import Estimate, MonteCarloWarning, envelope_draws
from bayesteps.sampling.inputs import Floats, Seed, count, number
from bayesteps.sampling.marginals import Scaled
from bayesteps.sampling.tables import rounded

#: An estimate from the prior's draws warns when it is this many standard errors from the quadrature.
MOST_ERRORS = 4


@dataclass(frozen=True, kw_only=True)
class LogisticPriorNormal:
    r"""Normal data with known variance, and a logistic prior on the mean.

    .. math::

        \bar y \mid \theta \sim N(\theta, \sigma^2/n), \qquad
        h(\theta) = \frac{e^{-(\theta - a)/b}}{b\,(1 + e^{-(\theta - a)/b})^2}

    Parameters
    ----------
    a, b : float
        The prior's centre and its scale, which is positive.
    sigma : float
        The standard deviation of one observation.

    Examples
    --------
    >>> post = LogisticPriorNormal(a=100, b=5, sigma=15).posterior(Summary(n=9, mean=108))
    >>> round(post.theta.mean(), 4)
    105.7102
    >>> estimate = post.monte_carlo(10_000, rng=1)
    >>> abs(estimate.value - post.theta.mean()) < 3 * estimate.se
    True
    """

    a: float
    b: float
    sigma: float

    def __post_init__(self) -> None:
        vars(self).update(
            a=number("a", self.a), b=number("b", self.b, above=0), sigma=number("sigma", self.sigma, above=0)
        )

    def posterior(self, y: Data) -> LogisticPosterior:
        """The posterior given any 1-D array-like or a `Summary`. With ``[]`` it is the prior."""
        return LogisticPosterior(self, Summary.of(y))


class LogisticPosterior(SamplePosterior):
    r"""The posterior :math:`k(\theta \mid y) \propto \exp\{-n(\bar y - \theta)^2 / (2\sigma^2)\}\,h(\theta)`.

    Attributes
    ----------
    theta : Marginal
        The law of θ, by quadrature. Its mean is the Bayes estimate under squared-error loss.
    mode : float
        The most probable θ.
    """

    _unknowns = ("theta",)

    def __init__(self, model: LogisticPriorNormal, data: Summary) -> None:
        self.model, self.data = model, data
        # In the prior's units, z = (θ - a)/b, the likelihood has this centre and this precision.
        self._centre = (data.mean - model.a) / model.b if data.n else 0.0
        ratio = model.b / model.sigma
        self._precision = precision = data.n * ratio * ratio
        if not math.isfinite(precision * self._centre * self._centre) or precision > 1e280:
            raise ValueError("b, sigma and y's distance from a differ by too many powers of ten for a float")
        side, z = math.copysign(1, self._centre), _mode(abs(self._centre), precision)
        if z <= abs(self._centre) / 2:
            self.mode = model.a + side * model.b * z
        else:  # measured from whichever is nearer, the mode keeps its digits
            self.mode = data.mean - side * model.b * math.tanh(z / 2) / precision
        self._density = Density(
            partial(_log_density, side, z, precision), [(0, (precision + 0.5) ** -0.5), (-side * z, 2)]
        )
        self.theta = Scaled(self._density, self.mode, model.b)

    def update(self, y: Data) -> LogisticPosterior:
        """The posterior given ``y`` as well."""
        return self.model.posterior(self.data + Summary.of(y))

    def _draw(self, size: int, rng: np.random.Generator) -> dict[str, Floats]:
        theta = self._density.sample(size, rng=rng)
        theta *= self.model.b
        theta += self.mode
        return {"theta": theta}

    def _mean_and_sd(self, draws: Draws) -> tuple[Floats, float]:
        return draws["theta"].T, self.model.sigma

    def monte_carlo(
        self, m: int = 10_000, *, proposal: Literal["envelope", "prior"] = "envelope", rng: Seed = None
    ) -> Estimate:
        r"""Estimate the posterior mean by importance sampling with ``m`` draws.

        Parameters
        ----------
        m : int
            The number of draws.
        proposal : {"envelope", "prior"}
            The envelope is flat about the posterior's mode and exponential in its tails; it works wherever
            the data lie. ``"prior"`` is the textbook's :math:`T_m`: it draws
            :math:`\theta_i = a + b \log(u_i / (1 - u_i))` from ``u = rng.random(m)``, and weights each by the
            likelihood. That fails when the data lie in the prior's tail.
        rng : int or numpy.random.Generator, optional
            The seed.

        Warns
        -----
        MonteCarloWarning
            If an estimate from the prior's draws is more than four standard errors from the quadrature.
        """
        m, generator, b = count("m", m, at_least=2), np.random.default_rng(rng), self.model.b
        if proposal == "envelope":
            x, log_weights = envelope_draws(self._density, m, generator)
            return Estimate(b * x, log_weights, self.mode)
        if proposal != "prior":
            raise ValueError(f"proposal must be 'envelope' or 'prior', not {proposal!r}")
        z = special.logit(generator.random(m))
        # The square about the best draw, not about the data, so that distant data cost no digits.
        best = z[np.abs(z - np.clip(self._centre, z.min(), z.max())).argmin()]
        estimate = Estimate(
            b * z, -self._precision / 2 * (z - best) * (z + best - 2 * self._centre), self.model.a
        )
        exact, sd = self.theta.mean(), self.theta.std()
        if abs(estimate.value - exact) > MOST_ERRORS * estimate.se + 4 * math.ulp(exact):
            warnings.warn(
                f"T_m is {rounded(estimate.value, sd)}, but quadrature gives {rounded(exact, sd)}: too few "
                "of the prior's draws fall where the posterior lies, and the standard error does not show "
                "it. Use the default proposal.",
                MonteCarloWarning,
                stacklevel=2,
            )
        return estimate


def _log_density(side: float, z: float, precision: float, offset: Floats) -> Floats:
    """At an offset from the mode, side * z, with the terms that cancel at the mode taken out by hand."""
    x, slack = side * offset, 2 * special.expit(-z)  # 1 - tanh(z/2), with its digits
    straight = np.minimum(-slack * x, (2 - slack) * x + 2 * z)
    return straight - precision / 2 * x * x - 2 * np.log1p(np.exp(-np.abs(z + x)))


def _mode(centre: float, precision: float) -> float:
    """Solve precision * (centre - z) = tanh(z/2), for centre >= 0.

    The difference of the sides is convex, so Newton's method climbs to the root from 0 and never overshoots.
    """
    z = 0.0
    while True:
        tail = special.expit(-z)
        # Far out, tanh rounds to 1 while its distance from 1 still decides the root.
        excess = precision * (centre - z) - math.tanh(z / 2)
        if z > 2:
            excess = (precision * centre - 1) - precision * z + 2 * tail
        step = float(excess / (precision + 2 * tail * (1 - tail)))
        if step <= 2 * math.ulp(z):
            return z
        z += step
