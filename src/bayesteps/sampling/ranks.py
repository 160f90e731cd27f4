"""The verdict of a test of a sampler, from ranks that are uniform if the sampler is right."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import special
lazy from matplotlib.figure import Figure

from bayesteps.sampling.inputs import Floats
from bayesteps.sampling.tables import Shown, Table, code
lazy from bayesteps import plots

BINS = 20
MOST_PANELS = 9


def _distance(u: Floats) -> float:
    """Kolmogorov's distance from the uniform distribution."""
    gap = np.sort(u) - (np.arange(len(u)) + 0.5) / len(u)
    return float(np.abs(gap).max() + 0.5 / len(u))


class SamplerTest(Shown):
    """The outcome of `geweke_test` or `calibration_test`. It is true if the sampler passed.

    Each quantity's ranks are compared with the uniform distribution by Kolmogorov's distance: as they are,
    which shows a shift, and folded about ½, which shows a wrong spread. Bonferroni's rule covers the number
    of comparisons, so a right sampler fails with probability at most about ``level``.

    Attributes
    ----------
    passed : bool
        The verdict. A pass is evidence, not proof: a small error needs a larger test.
    p_value : float
        For the test as a whole.
    p_values : dict
        For each quantity, already adjusted for their number.
    ranks : dict
        For each quantity, its ranks as fractions between 0 and 1.
    """

    def __init__(
        self,
        name: str,
        ranks: Mapping[str, Floats],
        *,
        size: float,
        level: float,
        axis: str,
        notes: Sequence[str] = (),
        stuck: Sequence[str] = (),
    ) -> None:
        self.name, self.ranks, self.level = name, dict(ranks), level
        self._size, self._axis, self._notes = size, axis, list(notes)
        self._distances = {row: max(_distance(u), _distance(np.abs(2 * u - 1))) for row, u in ranks.items()}
        self.p_values = {
            row: min(1.0, 2 * len(ranks) * float(special.kolmogorov(distance * size**0.5)))
            for row, distance in self._distances.items()
        }
        self.p_value = min(self.p_values.values())
        self.passed = self.p_value >= level and not stuck
        if failed := [code(row) for row, p in self.p_values.items() if p < level]:
            more = f" and {len(failed) - 5} more" if len(failed) > 5 else ""
            self._notes.insert(
                0, f"The ranks of {', '.join(failed[:5])}{more} are not uniform (p < {level:g})."
            )
        if stuck:
            self._notes.insert(0, f"The sampler never changed {', '.join(map(code, stuck))}.")
        if self.passed:
            self._notes.insert(0, f"No departure from uniform ranks at level {level:g}.")

    def __bool__(self) -> bool:
        return self.passed

    def _headline(self) -> str:
        return f"{self.name}: {'passed' if self.passed else 'FAILED'}"

    def _table(self) -> Table:
        columns = {
            "mean rank": [float(u.mean()) for u in self.ranks.values()],
            "distance": list(self._distances.values()),
            "p": list(self.p_values.values()),
        }
        return Table(list(self.ranks), columns, spread=0.5, title=self._headline(), notes=self._notes)

    def plot(self, *names: str) -> Figure:
        """A histogram of the ranks of each name, flat if the sampler is right; by default, the nine worst."""
        if unknown := [name for name in names if name not in self.ranks]:
            raise KeyError(f"no ranks of {unknown[0]!r}; there are {', '.join(map(repr, self.ranks))}")
        worst = sorted(self.ranks, key=self._distances.__getitem__)[-MOST_PANELS:]
        names = names or tuple(row for row in self.ranks if row in worst)
        counts = {name: np.histogram(self.ranks[name], BINS, (0, 1))[0] for name in names}
        n = len(self.ranks[names[0]])
        reach = special.ndtri(0.995) * n * np.sqrt((BINS - 1) / self._size) / BINS
        figure = plots.ranks(counts, (max(0, n / BINS - reach), n / BINS + reach), self._axis)
        figure.supxlabel(self._headline(), fontweight="bold")
        return figure
