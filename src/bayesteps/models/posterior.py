"""What the posteriors of all the ready-made models share."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

import numpy as np
lazy from matplotlib.figure import Figure

from bayesteps.models.data import Summary
from bayesteps.sampling.draws import Draws
from bayesteps.sampling.inputs import Floats, Seed, count
from bayesteps.sampling.marginals import Marginal
from bayesteps.sampling.tables import Shown, Table, summary_table
lazy from bayesteps import plots


class Posterior(Shown, ABC):
    """An exact posterior: marginals, a summary, a plot and independent draws."""

    #: The unknowns that are one number each. Each is an attribute, a `Marginal`.
    _unknowns: tuple[str, ...]

    @property
    def marginals(self) -> Mapping[str, Marginal]:
        """The marginal of each unknown, under the name of its row in the summary."""
        return {name: getattr(self, name) for name in self._unknowns}

    @abstractmethod
    def _draw(self, size: int, rng: np.random.Generator) -> dict[str, Floats]: ...

    @abstractmethod
    def _title(self) -> str: ...

    def _tail_index(self) -> dict[str, float]:
        return {name: getattr(self, name).tail_index for name in self._unknowns}

    def sample(self, size: int = 10_000, *, rng: Seed = None) -> Draws:
        """Independent draws from the joint posterior, as one chain: each array has shape (1, size)."""
        values = self._draw(count("size", size), np.random.default_rng(rng))
        return Draws(values, tail_index=self._tail_index(), independent=True)

    def summary(self, p: float = 0.95) -> Table:
        """The mean, sd, median and central interval of each unknown, computed without simulation."""
        return self._table(p)

    def _table(self, p: float = 0.95) -> Table:
        figures = [getattr(self, name)._figures(p) for name in self._unknowns]
        return summary_table(self._unknowns, figures, p, self._tail_index(), title=self._title())

    def plot(self, p: float = 0.95) -> Figure:
        """The marginal density of each unknown, with the central interval that holds ``p`` shaded."""
        return plots.densities({name: getattr(self, name) for name in self._unknowns}, p)


class SamplePosterior(Posterior):
    """The posterior given one sample of normal observations.

    Attributes
    ----------
    data : Summary
        All that the posterior needs of the data.
    """

    data: Summary

    def _title(self) -> str:
        return f"Posterior given {self.data.n:,} observation{'s' * (self.data.n != 1)}"

    def _mean_and_sd(self, draws: Draws) -> tuple[Floats, Floats | float]:
        return draws["mu"].T, np.sqrt(draws["sigma2"].T)

    def replicate(self, size: int, *, n: int | None = None, rng: Seed = None) -> Floats:
        """Simulate ``size`` data sets, one a row, each from its own draw of the unknowns.

        Each has ``n`` observations; by default as many as the data, which suits a predictive check.
        """
        if n is None and self.data.n == 0:
            raise ValueError("n must be given, since there are no data whose size could be copied")
        n = count("n", self.data.n if n is None else n)
        generator = np.random.default_rng(rng)
        mean, sd = self._mean_and_sd(self.sample(size, rng=generator))
        return mean + sd * generator.standard_normal((len(mean), n))
