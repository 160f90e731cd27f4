"""What the two many-group models share: normal group means about a common centre."""

from abc import abstractmethod
from collections import ChainMap
from collections.abc import Hashable, Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
lazy from matplotlib.figure import Figure

from bayesteps.models.posterior import Posterior
from bayesteps.sampling.density import Density
from bayesteps.sampling.draws import Draws
from bayesteps.sampling.inputs import Floats, Seed, blocks, count
from bayesteps.sampling.marginals import Marginal, Scaled
from bayesteps.sampling.mixtures import Mixture, condense
from bayesteps.sampling.tables import Table, quantile_levels, row_names, summary_table
lazy from bayesteps import plots


class Pooled(NamedTuple):
    """Sums over the groups, with weights w = 1/(variance + between)."""

    log_weights: Floats  # Σ log w, less its value with no variance between groups
    total: Floats  # Σ w
    mean: Floats  # Σ w y / Σ w
    squares: Floats  # Σ w (y - mean)²


class Groups:
    """Estimates ``y`` with the given variances. Groups of equal variance are summed once, in advance."""

    def __init__(self, y: Floats, variances: Floats) -> None:
        self.y, self.variances = y, variances
        self._levels, level, counts = np.unique(variances, return_inverse=True, return_counts=True)
        self._counts = counts.astype(float)
        self._means = np.bincount(level, y) / counts
        self._squares = np.bincount(level, (y - self._means[level]) ** 2)

    def pool(self, between: Floats, *, logs: bool = False) -> Pooled:
        """The sums for each variance between groups; ``log_weights`` only if asked for."""
        sums = Pooled(*np.zeros((4, len(between))))
        for block in blocks(len(between), len(self._levels)):
            w = 1 / (between[block, None] + self._levels)
            sums.total[block] = w @ self._counts
            sums.mean[block] = w @ (self._counts * self._means) / sums.total[block]
            apart = self._means - sums.mean[block, None]
            sums.squares[block] = w @ self._squares + (w * apart * apart) @ self._counts
            if logs:
                sums.log_weights[block] = -np.log1p(between[block, None] / self._levels) @ self._counts
        return sums


class Conditional(NamedTuple):
    """Given the collapsed variable: μ ~ N(mean, σ² variance), and θ ~ N(μ, σ² between)."""

    between: Floats
    mean: Floats
    variance: Floats
    sigma2: Floats  # the scale of σ², where that is unknown; 1 where the variances are known


class Rule(NamedTuple):
    """Quadrature over the collapsed variable: a weight, and the conditionals, at each node."""

    weights: Floats
    given: Conditional


class GroupMarginals(Mapping[Any, Marginal]):
    """The marginal of each group's θ, by label. Each is worked out when it is asked for."""

    def __init__(self, posterior: PooledPosterior, keys: list[Any]) -> None:
        self._posterior, self._positions = posterior, {key: j for j, key in enumerate(keys)}

    def __getitem__(self, label: Hashable) -> Marginal:
        if label not in self._positions:
            raise KeyError(f"no group is labelled {label!r}")
        return self._posterior._theta(self._positions[label], self._posterior._rule)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._positions)

    def __len__(self) -> int:
        return len(self._positions)

    def __repr__(self) -> str:
        return f"<marginals of theta for {len(self):,} groups, by label>"


class PooledPosterior(Posterior):
    """The posterior of a model with many groups.

    Attributes
    ----------
    labels : list
        The groups' labels, in the order of the last axis of ``draws["theta"]``.
    estimates : ndarray
        Each group's own estimate, before any pooling.
    """

    labels: list[Hashable]
    estimates: Floats
    # The work is done on (value - _origin) / _unit, and _density is that of log √between.
    _origin: float
    _unit: float
    _groups: Groups
    _density: Density
    #: The shape of μ and of each θ given the collapsed variable.
    _standard: Marginal
    #: The order below which moments exist, for each unknown, "theta" and "new_group".
    _tails: dict[str, float]

    @abstractmethod
    def _given(self, log_sd: Floats) -> Conditional: ...

    @abstractmethod
    def _draw_variance(self, given: Conditional, rng: np.random.Generator) -> Floats: ...

    def _tail_index(self) -> dict[str, float]:
        return {name: self._tails[name] for name in self._unknowns}

    @cached_property
    def _rule(self) -> Rule:
        nodes, weights = self._density.rule(3)
        return Rule(weights, self._given(nodes))

    @cached_property
    def _short_rule(self) -> Rule:
        """Enough nodes for the groups' quantiles, which are many and ignore the far tails."""
        nodes, weights = self._density.rule(3)
        # Below the sd of μ under complete pooling, τ hardly moves any θ, so that whole tail is one stretch.
        floor = np.sqrt(self._given(np.array([-np.inf])).variance)
        nodes, weights = condense(np.arcsinh(np.exp(nodes) / floor), weights, 1.0)
        return Rule(weights, self._given(np.log(floor * np.sinh(nodes))))

    def _mixed(self, name: str, rule: Rule, mean: Floats, variance: Floats) -> Marginal:
        scale = np.sqrt(rule.given.sigma2 * variance)
        mixture = Mixture(rule.weights, self._standard, mean, scale, self._tails[name])
        return Scaled(mixture, self._origin, self._unit)

    @cached_property
    def mu(self) -> Marginal:
        """The law of μ, the centre of the groups."""
        given = self._rule.given
        return self._mixed("mu", self._rule, given.mean, given.variance)

    @cached_property
    def new_group(self) -> Marginal:
        """The law of θ in a group that has not been seen."""
        given = self._rule.given
        return self._mixed("new_group", self._rule, given.mean, given.variance + given.between)

    @cached_property
    def theta(self) -> Mapping[Any, Marginal]:
        """The law of each group's θ, by label."""
        return GroupMarginals(self, self.labels)

    @property
    def marginals(self) -> Mapping[str, Marginal]:
        """The marginal of each unknown, under the name of its row in the summary."""
        groups: Any = GroupMarginals(self, row_names("theta", self.labels))
        return ChainMap(groups, dict(super().marginals))

    def _theta(self, groups: int | slice, rule: Rule) -> Marginal:
        given = rule.given
        y, variance = self._groups.y[groups, None], self._groups.variances[groups, None]
        shrink = variance / (variance + given.between)
        mean = y + shrink * (given.mean - y)
        return self._mixed("theta", rule, mean, shrink * (given.between + shrink * given.variance))

    def _theta_moments(self) -> Floats:
        """Each group's mean and sd."""
        moments = np.empty((len(self.labels), 2))
        for block in blocks(len(moments), len(self._rule.weights)):
            theta = self._theta(block, self._rule)
            moments[block, 0], moments[block, 1] = theta.mean(), theta.std()
        return moments

    def _theta_quantiles(self, p: float) -> Floats:
        """Each group's interval, with its median between the ends."""
        levels, quantiles = quantile_levels(p), np.empty((len(self.labels), 3))
        for block in blocks(len(quantiles), len(self._short_rule.weights)):
            quantiles[block] = np.column_stack(list(map(self._theta(block, self._short_rule).ppf, levels)))
        return quantiles

    def _title(self) -> str:
        return f"Posterior given {len(self.labels):,} group{'s' * (len(self.labels) != 1)}"

    def summary(self, p: float = 0.95) -> Table:
        """The mean, sd, median and central interval of each unknown and each group, without simulation."""
        rows = [*self._unknowns, *row_names("theta", self.labels)]
        groups = np.hstack([self._theta_moments(), self._theta_quantiles(p)])
        figures = [*(getattr(self, name)._figures(p) for name in self._unknowns), *groups]
        tails = {**self._tail_index(), "theta": self._tails["theta"]}
        return summary_table(rows, figures, p, tails, title=self._title())

    def _draw(self, size: int, rng: np.random.Generator) -> dict[str, Floats]:
        given = self._given(self._density.sample(size, rng=rng))
        sigma2 = self._draw_variance(given, rng)
        sigma, y, variances = self._unit * np.sqrt(sigma2), self._groups.y, self._groups.variances
        mu = given.mean + np.sqrt(sigma2 * given.variance) * rng.standard_normal(size)
        tau, centre = sigma * np.sqrt(given.between), self._unit * mu
        theta, y = np.empty((size, len(y))), self._unit * y
        for block in blocks(size, len(y)):
            # θ = y + B (μ - y) + √B τ z, where B is the share by which the group shrinks.
            z = rng.standard_normal(out=theta[block])
            shrink = given.between[block, None] + variances
            np.divide(variances, shrink, out=shrink)
            pull = centre[block, None] - y
            pull *= shrink
            z *= np.sqrt(shrink, out=shrink)
            z *= tau[block, None]
            z += pull
            z += self.estimates
        drawn = {"mu": self._origin + centre, "tau": tau, "sigma2": sigma * sigma}
        return {**{name: drawn[name] for name in self._unknowns}, "theta": theta[None]}

    def sample(self, size: int = 10_000, *, rng: Seed = None, new_group: bool = False) -> Draws:
        """Independent draws from the joint posterior; ``draws["theta"]`` has shape (1, size, groups).

        With ``new_group=True`` the draws also hold ``"new_group"``, the θ of a group not yet seen.
        """
        size, generator = count("size", size), np.random.default_rng(rng)
        values = self._draw(size, generator)
        if new_group:
            values["new_group"] = values["mu"] + values["tau"] * generator.standard_normal(size)
        tails = {name: self._tails[name] for name in values}
        return Draws(values, labels={"theta": self.labels}, tail_index=tails, independent=True)

    def plot_forest(self, p: float = 0.95) -> Figure:
        """Each group's posterior median and central interval, beside its own estimate."""
        return plots.forest(self.labels, self._theta_quantiles(p), self.estimates, self.mu.median(), p)

    def plot_shrinkage(self) -> Figure:
        """How far pooling moves each group: from its own estimate to its posterior mean."""
        return plots.shrinkage(self.labels, self.estimates, self._theta_moments()[:, 0], self.mu.median())
