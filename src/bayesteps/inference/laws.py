"""Distributions that can be drawn from directly, with formulas for parameters."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
lazy from scipy import stats

from bayesteps.inference.graph import arithmetic as ar
from bayesteps.inference.graph.linear import Entries, Factored
from bayesteps.inference.graph.nodes import Index, Node
from bayesteps.inference.graph.operations import Operation
from bayesteps.sampling.inputs import Floats

type Values = Mapping[Node, Floats]
type Shape = tuple[int, int]

_COUNTABLE = 1e15  # past this, a count's spread is lost in the rounding of its mean


class Range(NamedTuple):
    """Both ends belong to it. None is no end."""

    low: Node | None = None
    high: Node | None = None


def pick(weights: Floats, rng: np.random.Generator) -> Any:
    """A position on the first axis, with chances in proportion to the weights."""
    running = weights.cumsum(axis=0)
    return (running <= rng.random(running.shape[1:]) * running[-1]).sum(axis=0)


class Law(ABC):
    name: str

    @property
    @abstractmethod
    def nodes(self) -> Sequence[Node]:
        """Those whose values a draw needs."""

    @abstractmethod
    def draw(self, values: Values, shape: Shape, rng: np.random.Generator) -> Floats: ...

    def far(self, values: Values, shape: Shape, chance: float, upper: bool) -> Floats:
        """A value that is passed, upwards or downwards, with this chance. A bounded law may give any."""
        return self.draw(values, shape, np.random.default_rng(0))


@dataclass(frozen=True, eq=False)
class Named(Law):
    """One of SciPy's distributions, perhaps truncated. `arguments` turns our parameters into SciPy's."""

    name: str
    scipy_name: str
    arguments: Callable[..., tuple[Any, ...]]
    parameters: tuple[Node, ...]
    whole: bool
    within: Range

    @cached_property
    def _scipy(self) -> Any:
        return getattr(stats, self.scipy_name)

    @property
    def nodes(self) -> Sequence[Node]:
        return [*self.parameters, *filter(None, self.within)]

    def _ends(self, values: Sequence[Any]) -> tuple[tuple[Any, ...], Any, Any]:
        """SciPy's arguments, and the a and b of a < x ≤ b."""
        count = len(self.parameters)
        low = values[count] if self.within.low else -np.inf
        high = values[-1] if self.within.high else np.inf
        return self.arguments(*values[:count]), np.ceil(low) - 1 if self.whole else low, high

    def _log_mass(self, *values: Any) -> Any:
        args, low, high = self._ends(values)
        if not all(self.within):
            return self._scipy.logsf(low, *args) if self.within.low else self._scipy.logcdf(high, *args)
        below = self._scipy.logcdf(low, *args)
        is_upper = below > np.log(0.5)
        more = np.where(is_upper, self._scipy.logsf(low, *args), self._scipy.logcdf(high, *args))
        less = np.where(is_upper, self._scipy.logsf(high, *args), below)
        return more + np.log(-np.expm1(np.minimum(less - more, 0)))

    def log_mass(self) -> Node:
        """The log of the chance, before truncation, of a value within the range."""
        if not any(self.within):
            return ar.ZERO
        return ar.call(Operation.differenced(self._log_mass, len(self.nodes)), *self.nodes)

    def _quantile(self, values: Values, chance: Any, upper: bool) -> Floats:
        args, low, high = self._ends([values[own] for own in self.nodes])
        if upper:
            start, end = self._scipy.sf(high, *args), self._scipy.sf(low, *args)
        else:
            start, end = self._scipy.cdf(low, *args), self._scipy.cdf(high, *args)
        found = (self._scipy.isf if upper else self._scipy.ppf)(start + chance * (end - start), *args)
        # A range too far out for floats to give it any chance has all its mass at the nearer end.
        nearer = np.where((start < 0.5) == upper, low + self.whole, high)
        return np.where(end - start > 1e-250 + 1e-13 * start, found, nearer).clip(low + self.whole, high)

    def draw(self, values: Values, shape: Shape, rng: np.random.Generator) -> Floats:
        args, low, _ = self._ends([values[own] for own in self.nodes])
        if any(self.within):
            chance, is_upper = 1 - rng.random(shape), self._scipy.cdf(low, *args) > 0.5
            sides = [self._quantile(values, chance, bool(own)) for own in np.unique(is_upper)]
            return np.where(is_upper, sides[-1], sides[0])
        if self.scipy_name == "poisson" and np.max(rate := args[0]) > _COUNTABLE:
            return np.where(rate > _COUNTABLE, rate, rng.poisson(np.minimum(rate, _COUNTABLE), shape))
        if self.scipy_name in ("binom", "randint"):
            args = (args[0].astype(np.int64), args[1])
        return self._scipy.rvs(*args, size=shape, random_state=rng).astype(float)

    def far(self, values: Values, shape: Shape, chance: float, upper: bool) -> Floats:
        if self.whole:  # counts have light tails of their own
            return np.broadcast_to(
                self._scipy.mean(*self.arguments(*map(values.get, self.parameters))), shape
            )
        return np.broadcast_to(self._quantile(values, chance, upper), shape)


@dataclass(frozen=True, eq=False)
class Mixture(Law):
    weights: Sequence[Node]
    components: Sequence[Law]
    name = "Mixture"

    @property
    def nodes(self) -> Sequence[Node]:
        return [*self.weights, *(node for own in self.components for node in own.nodes)]

    def draw(self, values: Values, shape: Shape, rng: np.random.Generator) -> Floats:
        chosen = pick(np.stack([np.broadcast_to(values[own], shape) for own in self.weights]), rng)
        draws = np.stack([own.draw(values, shape, rng) for own in self.components])
        return np.take_along_axis(draws, chosen[None], axis=0)[0]

    def far(self, values: Values, shape: Shape, chance: float, upper: bool) -> Floats:
        ends = np.stack([own.far(values, shape, chance, upper) for own in self.components])
        return ends.max(axis=0) if upper else ends.min(axis=0)


@dataclass(frozen=True, eq=False)
class Categorical(Law):
    """Its values are 1, 2, and so on."""

    weights: Sequence[Node]
    name = "Categorical"

    @property
    def nodes(self) -> Sequence[Node]:
        return self.weights

    def draw(self, values: Values, shape: Shape, rng: np.random.Generator) -> Floats:
        return 1.0 + pick(np.stack([np.broadcast_to(values[own], shape) for own in self.weights]), rng)


@dataclass(frozen=True, eq=False)
class Multinomial(Law):
    trials: Node
    chances: Node
    name = "Multinomial"

    @property
    def nodes(self) -> Sequence[Node]:
        return self.trials, self.chances

    def draw(self, values: Values, shape: Shape, rng: np.random.Generator) -> Floats:
        chances = np.broadcast_to(values[self.chances], shape)
        trials = values[self.trials][0].astype(np.int64)
        return rng.multinomial(trials, (chances / chances.sum(axis=0)).T).T.astype(float)


@dataclass(frozen=True, eq=False)
class MultivariateNormal(Law):
    """`count` vectors, end to end, of which some entries are `kept`.

    `mean` has a formula for each entry, with a row for each vector; or one, with a row for each entry.
    """

    mean: Sequence[Node]
    covariance: Factored
    count: int
    kept: Index
    name = "MultivariateNormal"

    @property
    def nodes(self) -> Sequence[Node]:
        scale, *arrays = self.covariance[:3]
        return [*self.mean, scale, *(node for own in arrays if own.dtype == object for node in own.flat)]

    def draw(self, values: Values, shape: Shape, rng: np.random.Generator) -> Floats:
        each, order = (self.count, shape[1]), len(self.covariance.rows)

        def numbers(entries: Entries) -> Floats:
            if entries.dtype != object:
                return entries[..., None, None]
            found = np.array(np.broadcast_arrays(*map(values.__getitem__, entries.flat)))
            return found.reshape(*entries.shape, *found.shape[1:])

        sds = np.sqrt(values[self.covariance.scale] * numbers(self.covariance.weights))
        noise = sds * rng.standard_normal((order, *each))
        found = np.einsum("ab...,a...->b...", numbers(self.covariance.rows), noise, optimize=True)
        for at, own in enumerate(self.mean):
            found[at if self.mean[1:] or order == 1 else np.s_[:, 0]] += values[own]
        return found.swapaxes(0, 1).reshape(-1, shape[1])[self.kept]


@dataclass(frozen=True, eq=False)
class Formula(Law):
    """That of a quantity which is worked out from the unknowns."""

    value: Node
    name = "by its formula"

    @property
    def nodes(self) -> Sequence[Node]:
        return (self.value,)

    def draw(self, values: Values, shape: Shape, rng: np.random.Generator) -> Floats:
        return np.broadcast_to(values[self.value], shape)
