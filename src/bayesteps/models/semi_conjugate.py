"""The normal model with independent priors on its mean and variance."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bayesteps.models.data import Data, Summary
from bayesteps.models.posterior import SamplePosterior
from bayesteps.sampling.density import Density
from bayesteps.sampling.inputs import Floats, blocks, number
from bayesteps.sampling.marginals import GammaPower, Marginal, Scaled
from bayesteps.sampling.mixtures import ScaleMixture


@dataclass(frozen=True, kw_only=True)
class SemiConjugateNormal:
    r"""Normal data whose mean and variance have independent priors.

    .. math::

        y_i \mid \mu, \sigma^2 \sim N(\mu, \sigma^2), \quad \mu \sim N(\theta, \tau_0^2), \quad
        \sigma^2 \sim IG(a_0, b_0)

    Parameters
    ----------
    theta, tau0 : float
        The prior mean and the prior **standard deviation** of μ.
    a0, b0 : float
        The shape and scale of the prior on σ². Both 0 give the improper prior 1/σ².

    Examples
    --------
    >>> from bayesteps import datasets
    >>> post = SemiConjugateNormal(theta=1.9, tau0=0.95, a0=0.5, b0=0.005).posterior(datasets.midges())
    >>> post.mu.ppf([0.025, 0.5, 0.975]).round(2)
    array([1.71, 1.8 , 1.9 ])
    """

    theta: float
    tau0: float
    a0: float
    b0: float

    def __post_init__(self) -> None:
        vars(self).update(
            theta=number("theta", self.theta),
            tau0=number("tau0", self.tau0, above=0),
            a0=number("a0", self.a0, at_least=0),
            b0=number("b0", self.b0, at_least=0),
        )

    def posterior(self, y: Data) -> SemiConjugatePosterior:
        """The posterior given any 1-D array-like or a `Summary`. With ``[]`` it is the prior."""
        return SemiConjugatePosterior(self, Summary.of(y))


class SemiConjugatePosterior(SamplePosterior):
    r"""The posterior, collapsed to μ (see `log_marginal`). Given μ, σ² is inverse gamma:

    .. math::

        \sigma^2 \mid \mu, y \sim IG\Big(a_0 + \frac n2,\ b_0 + \frac12 \sum_i (y_i - \mu)^2\Big)

    Attributes
    ----------
    mu : Marginal
        The law of μ, by quadrature.
    modes : tuple of float
        The local maxima of μ's density, in order. There are two if prior and data conflict enough.
    """

    _unknowns = ("mu", "sigma2")

    def __init__(self, model: SemiConjugateNormal, data: Summary) -> None:
        self.model, self.data = model, data
        self._shape, self._least = model.a0 + data.n / 2, model.b0 + data.require_ss() / 2
        if self._shape == 0:
            raise ValueError("the posterior is improper: y is empty and a0 is 0. Give data, or a0 > 0")
        if self._least == 0:
            raise ValueError("the posterior is improper: y has no spread and b0 is 0. Use b0 > 0")
        # In this unit, with u = μ - ȳ, the likelihood is (1 + u²) to the power -shape. With no data it is 1.
        self._unit = math.sqrt(2 * self._least / data.n) if data.n else model.tau0
        self._power, self._sd = self._shape if data.n else 0.0, model.tau0 / self._unit
        gap = (model.theta - data.mean) / self._unit if data.n else 0.0
        if not (1e-50 < self._sd < 1e50 and abs(gap) < 1e50):
            raise ValueError("tau0, the spread of y and its distance from theta differ by a factor over 1e50")
        modes = _modes(gap, self._sd, self._power)
        # Offsets are measured from the highest mode, where the digits are needed most.
        self._u, self._v = max(
            modes, key=lambda m: -((m[1] / self._sd) ** 2) / 2 - self._power * math.log1p(m[0] ** 2)
        )
        places = [
            data.mean + self._unit * u if abs(u) < abs(v) else model.theta + self._unit * v
            for u, v in [(self._u, self._v), *modes]
        ]
        self._origin, self.modes = places[0], tuple(sorted(places[1:]))
        narrowest = 1 / math.sqrt(self._sd**-2 + 2 * self._power)
        landmarks = [(u - self._u, narrowest) for u, _ in modes]
        self._density = Density(self._log_density, [*landmarks, (-self._u, 1), (-self._v, self._sd)])
        self.mu = Scaled(self._density, self._origin, self._unit)

    def _log_density(self, x: Floats) -> Floats:
        """At an offset x from the highest mode, less the value there."""
        u, base = self._u, 1 + self._u**2
        change = x * (x + 2 * u) / base
        growth = np.where(
            change > -0.5, np.log1p(np.maximum(change, -0.5)), np.log((1 + (u + x) ** 2) / base)
        )
        return -x * (x + 2 * self._v) / (2 * self._sd**2) - self._power * growth

    def log_marginal(self, mu: ArrayLike) -> Any:
        r"""The log of the collapsed posterior density, normalised to integrate to 1 over μ.

        .. math::

            p(\mu \mid y) \propto \exp\Big(-\frac{(\mu - \theta)^2}{2\tau_0^2}\Big)
            \Big(b_0 + \frac12 \sum_i (y_i - \mu)^2\Big)^{-(a_0 + n/2)}
        """
        return self.mu.logpdf(mu)

    def _scale(self, x: Floats) -> Floats:
        """The scale of σ² given μ."""
        return self._least * (1 + (self._u + x) ** 2) if self.data.n else np.full_like(x, self._least)

    @cached_property
    def sigma2(self) -> Marginal:
        """The law of σ²: its conditional, averaged over μ."""
        nodes, weights = self._density.rule()
        relative = ScaleMixture(weights, GammaPower(self._shape), self._scale(nodes) / self._least)
        return Scaled(relative, 0.0, self._least)

    def _tail_index(self) -> dict[str, float]:
        return {"sigma2": self._shape}

    def update(self, y: Data) -> SemiConjugatePosterior:
        """The posterior given ``y`` as well."""
        return self.model.posterior(self.data + Summary.of(y))

    def _draw(self, size: int, rng: np.random.Generator) -> dict[str, Floats]:
        mu, sigma2 = self._density.sample(size, rng=rng), rng.standard_gamma(self._shape, size)
        with np.errstate(divide="ignore", over="ignore"):  # a shape near 0 reaches past the largest float
            for block in blocks(size):
                x = mu[block]
                np.divide(self._scale(x), sigma2[block], out=sigma2[block])
                x *= self._unit
                x += self._origin
        return {"mu": mu, "sigma2": sigma2}


def _modes(gap: float, sd: float, power: float) -> list[tuple[float, float]]:
    """The maxima of -v²/(2 sd²) - power log(1 + u²), where v = u - gap, each as (u, v).

    The slope is zero where the cubic v (1 + u²) + 2 power sd² u is, and a maximum is where that cubic rises.
    """
    k = 2 * power * sd * sd
    # The cubic's turning points part its roots, and all of those lie between u = 0 and u = gap. From either
    # end the cubic bends towards the nearest root, so Newton's method goes straight to it.
    distance, side = abs(gap), math.copysign(1, gap)
    reach = distance * distance - 3 * (1 + k)
    late = (distance + math.sqrt(reach)) / 3 if reach > 0 else distance / 3
    early = (1 + k) / (3 * late) if reach > 0 else late

    def cubic(u: float, v: float) -> float:
        return v * (1 + u * u) + k * u

    near_data = cubic(early, early - distance) > 0
    near_prior = cubic(late, late - distance) < 0 or not near_data
    modes = []
    for (u, v), exists in (((0.0, -distance), near_data), ((distance, 0.0), near_prior)):
        if exists:
            for _ in range(100):
                slope = 1 + u * u + 2 * u * v + k
                step = cubic(u, v) / slope if slope > 0 else 0.0
                if abs(step) <= 4 * math.ulp(min(abs(u), abs(v))):
                    break
                u, v = u - step, v - step
            modes.append((side * u, side * v))
    return modes
