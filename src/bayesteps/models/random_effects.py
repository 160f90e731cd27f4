"""Many estimates with known standard errors: the eight schools, and meta-analysis."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from bayesteps.models.groups import read_estimates
from bayesteps.models.pooling import Conditional, Groups, PooledPosterior
from bayesteps.sampling.density import Density, Exponentiated
from bayesteps.sampling.inputs import Floats, number
from bayesteps.sampling.marginals import Scaled, StandardNormal


@dataclass(frozen=True, kw_only=True)
class RandomEffects:
    r"""Estimates with known standard errors, whose true values come from one normal population.

    .. math::

        y_j \mid \theta_j \sim N(\theta_j, s_j^2), \qquad \theta_j \mid \mu, \tau \sim N(\mu, \tau^2)

    Parameters
    ----------
    mu_prior : frozen ``scipy.stats.norm``, optional
        The prior on μ. The default is flat.
    tau_prior : frozen ``scipy.stats.halfnorm`` or ``scipy.stats.halfcauchy``, optional
        The prior on τ, such as ``halfcauchy(scale=5)``. The default is flat. With both priors flat, the
        posterior needs three groups.

    Examples
    --------
    >>> from bayesteps import datasets
    >>> post = RandomEffects().posterior(*datasets.eight_schools())
    >>> round(post.theta["A"].median(), 1), round(post.tau.median(), 1)
    (10.2, 5.2)
    >>> post.sample(1000, rng=1)["theta"].shape
    (1, 1000, 8)
    """

    mu_prior: Any = None
    tau_prior: Any = None
    _mu: tuple[float, float] | None = field(init=False, compare=False, default=None)
    _tau: tuple[str, float] | None = field(init=False, compare=False, default=None)

    def __post_init__(self) -> None:
        if self.mu_prior is not None:
            _, loc, scale = _read_prior("mu_prior", self.mu_prior, "norm")
            vars(self).update(_mu=(loc, scale))
        if self.tau_prior is not None:
            family, loc, scale = _read_prior("tau_prior", self.tau_prior, "halfnorm", "halfcauchy")
            if loc != 0:
                raise ValueError(
                    f"tau_prior must start at 0, not {loc:g}. SciPy's first argument is the location: "
                    f"write {family}(scale={abs(loc):g})"
                )
            vars(self).update(_tau=(family, scale))

    def __repr__(self) -> str:
        mu = "norm({:.15g}, {:.15g})".format(*self._mu) if self._mu else None
        tau = "{}(scale={:.15g})".format(*self._tau) if self._tau else None
        return f"RandomEffects(mu_prior={mu}, tau_prior={tau})"

    def posterior(
        self, estimates: ArrayLike, se: ArrayLike, labels: Sequence[Hashable] | None = None
    ) -> RandomEffectsPosterior:
        """The posterior. The labels default to the index of a pandas Series, or else to 0, 1, ..."""
        return RandomEffectsPosterior(self, *read_estimates(estimates, se, labels))


def _read_prior(name: str, prior: Any, *families: str) -> tuple[str, float, float]:
    family = getattr(getattr(prior, "dist", None), "name", None)
    if family not in families:
        wanted = " or ".join(f"scipy.stats.{family}(scale=5)" for family in families)
        raise TypeError(
            f"{name} must be None or a frozen distribution such as {wanted}, not {family or prior!r}"
        )
    given = {"loc": 0, "scale": 1, **dict(zip(("loc", "scale"), prior.args, strict=False)), **prior.kwds}
    return (
        str(family),
        number(f"{name}'s loc", given["loc"]),
        number(f"{name}'s scale", given["scale"], above=0),
    )


class RandomEffectsPosterior(PooledPosterior):
    r"""The posterior, collapsed to τ (see `log_marginal`). The rest follows by composition.

    Under a flat prior, :math:`\mu \mid \tau, y \sim N(\hat\mu, V)`; a normal prior is averaged in by
    precision. Then, with :math:`B_j = s_j^2 / (s_j^2 + \tau^2)`,

    .. math::

        \theta_j \mid \mu, \tau, y \sim N\big(y_j + B_j(\mu - y_j),\ B_j \tau^2\big)

    Attributes
    ----------
    tau : Marginal
        The law of τ, by quadrature.
    se : ndarray
        The standard errors.
    """

    _unknowns = ("mu", "tau")
    _standard = StandardNormal()

    def __init__(self, model: RandomEffects, estimates: Floats, se: Floats, labels: list[Hashable]) -> None:
        self.model, self.estimates, self.se, self.labels = model, estimates, se, labels
        groups = len(labels)
        if groups == 0:
            raise ValueError("estimates is empty: give at least one group")
        # Far out, τ's likelihood falls as τ^-J, or one power slower under a flat prior on μ.
        family = model._tau[0] if model._tau else None
        tail = groups - 1 - (model._mu is None) + {None: 0, "halfcauchy": 2, "halfnorm": math.inf}[family]
        if tail <= 0:
            raise ValueError(
                f"the posterior is improper: a flat prior on tau needs at least {groups - tail + 1} groups, "
                f"not {groups}. Give a tau_prior, such as scipy.stats.halfnorm(scale=...)"
            )
        self._tails = {
            "mu": math.inf if model._mu else tail,
            "tau": tail,
            "theta": math.inf,
            "new_group": tail,
        }
        self._origin, self._unit = float(estimates[se.argmin()]), float(np.median(se))
        scales: list[float] = [se.min(), se.max(), max(np.ptp(estimates), se.min())]
        if model._mu:
            scales += [model._mu[1], max(abs(model._mu[0] - self._origin), se.min())]
        if model._tau:
            scales.append(model._tau[1])
        logs = np.log(scales) - math.log(self._unit)
        if np.ptp(logs) > math.log(1e30):
            raise ValueError(
                "se, the spread of the estimates and the priors' scales differ by a factor over 1e30"
            )
        self._groups = Groups((estimates - self._origin) / self._unit, (se / self._unit) ** 2)
        self._density = Density(self._log_density, [(place, 1) for place in logs])
        self.tau = Scaled(Exponentiated(self._density, tail), 0.0, self._unit)

    def _mu_prior(self) -> tuple[float, float]:
        """The prior mean and variance of μ, in working units."""
        assert self.model._mu
        loc, scale = self.model._mu
        return (loc - self._origin) / self._unit, (scale / self._unit) ** 2

    def _log_density(self, log_tau: Floats) -> Floats:
        """That of log τ, so with the Jacobian τ."""
        between = np.exp(2 * log_tau)
        sums = self._groups.pool(between, logs=True)
        result = log_tau + (sums.log_weights - np.log(sums.total) - sums.squares) / 2
        if self.model._mu:
            mean, variance = self._mu_prior()
            spread = variance + 1 / sums.total
            result -= (np.log(spread) + (sums.mean - mean) ** 2 / spread) / 2
        if self.model._tau:
            family, scale = self.model._tau
            ratio = between * (self._unit / scale) ** 2
            result -= ratio / 2 if family == "halfnorm" else special.log1p(ratio)
        return result

    def log_marginal(self, tau: ArrayLike) -> Any:
        r"""The log of the collapsed posterior density, normalised to integrate to 1 over τ > 0.

        With :math:`w_j = 1/(s_j^2 + \tau^2)`, :math:`V = 1/\sum_j w_j` and
        :math:`\hat\mu = V \sum_j w_j y_j`,

        .. math::

            p(\tau \mid y) \propto p(\tau)\, V^{1/2} \prod_j w_j^{1/2}
            \exp\Big(-\frac12 \sum_j w_j (y_j - \hat\mu)^2\Big).

        A prior :math:`\mu \sim N(m_0, s_0^2)` multiplies this by :math:`N(\hat\mu \mid m_0, s_0^2 + V)`.
        """
        return self.tau.logpdf(tau)

    def _given(self, log_sd: Floats) -> Conditional:
        between = np.exp(2 * log_sd)
        _, precision, mean, _ = self._groups.pool(between)
        if self.model._mu:
            prior_mean, variance = self._mu_prior()
            mean = (precision * mean + prior_mean / variance) / (precision + 1 / variance)
            precision = precision + 1 / variance
        return Conditional(between, mean, 1 / precision, np.ones(len(between)))

    def _draw_variance(self, given: Conditional, rng: np.random.Generator) -> Floats:
        return given.sigma2
