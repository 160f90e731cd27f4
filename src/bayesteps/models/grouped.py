"""Raw observations in groups, with one unknown variance within them all."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bayesteps.models.groups import GroupSummary, summarise_groups
from bayesteps.models.pooling import Conditional, Groups, PooledPosterior, Rule
from bayesteps.sampling.density import Density, Exponentiated
from bayesteps.sampling.inputs import Floats
from bayesteps.sampling.marginals import GammaPower, Marginal, Scaled, StandardT
from bayesteps.sampling.mixtures import ScaleMixture


@dataclass(frozen=True)
class GroupedNormal:
    r"""The hierarchical normal model, with a prior that is flat on μ, τ and log σ.

    .. math::

        y_{ij} \mid \theta_j, \sigma^2 \sim N(\theta_j, \sigma^2), \qquad
        \theta_j \mid \mu, \tau \sim N(\mu, \tau^2)

    The posterior needs three groups, and some spread within a group.

    Examples
    --------
    >>> from bayesteps import datasets
    >>> post = GroupedNormal().posterior(*datasets.coagulation())
    >>> {diet: round(theta.median(), 1) for diet, theta in post.theta.items()}
    {'A': 61.2, 'B': 65.9, 'C': 67.8, 'D': 61.1}
    """

    def posterior(self, y: ArrayLike, groups: ArrayLike) -> GroupedPosterior:
        """The posterior given the observations ``y`` and, for each, the label of its group."""
        return GroupedPosterior(self, summarise_groups(y, groups))


class GroupedPosterior(PooledPosterior):
    r"""The posterior, collapsed to :math:`\lambda = \tau^2/\sigma^2`. In the letters of `log_marginal`,

    .. math::

        \sigma^2 \mid \lambda, y \sim IG\Big(\frac{N - 2}2, \frac S2\Big), \qquad
        \mu \mid \sigma^2, \lambda, y \sim N(\hat\mu, \sigma^2 V),

    .. math::

        \theta_j \mid \mu, \sigma^2, \lambda, y \sim N\big(\bar y_j + B_j(\mu - \bar y_j),\ B_j \tau^2\big),
        \qquad B_j = \frac1{1 + n_j \lambda}.

    Attributes
    ----------
    ratio : Marginal
        The law of λ, by quadrature.
    sizes : ndarray
        The number of observations in each group.
    """

    _unknowns = ("mu", "tau", "sigma2")

    def __init__(self, model: GroupedNormal, data: GroupSummary) -> None:
        self.model, self.labels, self.sizes = model, data.labels, data.sizes.astype(int)
        groups, n = len(data.labels), int(data.sizes.sum())
        if groups < 3:
            raise ValueError(
                f"the posterior is improper: a flat prior on tau needs at least 3 groups, not {groups}. "
                "Give each group's mean and standard error to RandomEffects, with a tau_prior"
            )
        if data.within == 0:
            raise ValueError(
                "the posterior is improper: y does not vary within any group, so sigma2 could be 0. "
                "Give some group two different values, or use RandomEffects with known standard errors"
            )
        self._shape, heavy = (n - 2) / 2, groups - 2
        self._tails = {"mu": heavy, "tau": heavy, "sigma2": self._shape, "theta": n - 2, "new_group": heavy}
        self._standard = StandardT(n - 2)
        self.estimates = data.origin + data.means
        # In this unit the sum of squares within groups is 1.
        self._origin, self._unit = data.origin, math.sqrt(data.within)
        if np.ptp(data.means) > 1e30 * self._unit:
            raise ValueError("the spreads of y between and within groups differ by a factor over 1e30")
        self._groups = Groups(data.means / self._unit, 1 / data.sizes)
        scales = [1 / data.sizes.max(), 1 / data.sizes.min(), max(n * self._groups.y.var(), 1 / n)]
        self._density = Density(self._log_density, [(math.log(scale) / 2, 1) for scale in scales])
        self.ratio = Exponentiated(self._density, heavy / 2, power=2)

    def _log_density(self, log_ratio: Floats) -> Floats:
        """That of log(τ/σ), so with the Jacobian τ/σ."""
        sums = self._groups.pool(np.exp(2 * log_ratio), logs=True)
        return log_ratio + (sums.log_weights - np.log(sums.total)) / 2 - self._shape * np.log1p(sums.squares)

    def log_marginal(self, ratio: ArrayLike) -> Any:
        r"""The log of the collapsed posterior density of λ = τ²/σ², normalised to integrate to 1 over λ > 0.

        With N observations, :math:`w_j = 1/(1/n_j + \lambda)`, :math:`V = 1/\sum_j w_j`,
        :math:`\hat\mu = V \sum_j w_j \bar y_j` and
        :math:`S = \sum_{ij} (y_{ij} - \bar y_j)^2 + \sum_j w_j (\bar y_j - \hat\mu)^2`,

        .. math::

            p(\lambda \mid y) \propto \lambda^{-1/2}\, V^{1/2} \prod_j w_j^{1/2}\; S^{-(N-2)/2}.
        """
        return self.ratio.logpdf(ratio)

    def _given(self, log_sd: Floats) -> Conditional:
        between = np.exp(2 * log_sd)
        sums = self._groups.pool(between)
        return Conditional(between, sums.mean, 1 / sums.total, (1 + sums.squares) / (2 * self._shape))

    def _draw_variance(self, given: Conditional, rng: np.random.Generator) -> Floats:
        return self._shape * given.sigma2 / rng.standard_gamma(self._shape, len(given.sigma2))

    @cached_property
    def _fine_rule(self) -> Rule:
        """Given λ, much data pin σ down tightly; the nodes must lie closer still, or the sum is jagged."""
        nodes, weights = self._density.rule(min(3, 3 / math.sqrt(self._shape)))
        return Rule(weights, self._given(nodes))

    @cached_property
    def sigma2(self) -> Marginal:
        """The law of σ², the variance within groups."""
        weights, given = self._fine_rule
        mixture = ScaleMixture(weights, GammaPower(self._shape), self._shape * given.sigma2)
        return Scaled(mixture, 0.0, self._unit**2)

    @cached_property
    def tau(self) -> Marginal:
        """The law of τ, the standard deviation between groups."""
        weights, given = self._fine_rule
        scale = np.sqrt(self._shape * given.sigma2 * given.between)
        return Scaled(
            ScaleMixture(weights, GammaPower(self._shape, 0.5), scale, self._tails["tau"]), 0.0, self._unit
        )
