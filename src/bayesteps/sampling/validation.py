"""Two tests of whether a sampler draws from the posterior of the model that it is meant for.

Both take the model as two plain functions, which must describe a proper prior:

- ``prior(rng)`` returns a dict that holds one draw of each unknown, a number or a 1-D array;
- ``simulate(unknowns, rng)`` returns one data set, in whatever form the sampler takes.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from bayesteps.sampling.inputs import Floats, Seed, count, probability
from bayesteps.sampling.ranks import SamplerTest
from bayesteps.sampling.tables import row_names

Unknowns = Mapping[str, Any]
Prior = Callable[[np.random.Generator], Unknowns]
Simulate = Callable[[Any, np.random.Generator], Any]

#: Geweke's test draws this many direct simulations for each chain.
REFERENCE = 4
#: Calibration looks at no more than this many evenly spaced draws from a run.
MOST_DRAWS = 100


class _Layout:
    """Lays the unknowns out as the columns of an array."""

    def __init__(self, example: Unknowns) -> None:
        if not isinstance(example, Mapping) or not example:
            raise TypeError(f"prior must return a dict with a value for each unknown, not {example!r}")
        self.widths = {name: np.size(value) for name, value in example.items()}
        self.rows = [
            row
            for name, k in self.widths.items()
            for row in ([name] if k == 1 else row_names(name, range(k)))
        ]

    def values(self, source: str, result: Any) -> dict[str, Floats]:
        """A copy of each unknown, with one row a draw."""
        if not hasattr(result, "keys"):
            raise TypeError(
                f"{source} must return a dict of {list(self.widths)}, not a {type(result).__name__}"
            )
        values = {}
        for name, width in self.widths.items():
            if name not in result:
                raise ValueError(f"{source} returned no {name!r}, which prior draws; it gave {list(result)}")
            value = np.array(result[name], dtype=float)
            if value.size == 0 or (width > 1 and value.shape[-1:] != (width,) and value.size != width):
                raise ValueError(
                    f"{source} returned {name!r} with shape {value.shape}; a draw has {width} values"
                )
            values[name] = value.reshape(-1, width)
        return values

    def draws(self, source: str, result: Any) -> Floats:
        values = self.values(source, result)
        if len({len(value) for value in values.values()}) > 1:
            raise ValueError(f"{source} must return the same number of draws of each unknown")
        return np.concatenate(list(values.values()), axis=1)

    def state(self, source: str, result: Any) -> Floats:
        draws = self.draws(source, result)
        if len(draws) != 1:
            raise ValueError(f"{source} must return one value of each unknown, not {len(draws)} draws")
        return draws[0]

    def quantities(self, source: str, values: Floats, centres: Sequence[float] | None) -> dict[str, Floats]:
        """The unknowns and, where the data have a mean, their distances from it.

        A sampler that ignored the data and drew from the prior would pass on the unknowns alone.
        """
        if len(bad := np.flatnonzero(np.isnan(values).reshape(-1, len(self.rows)).any(axis=0))):
            raise ValueError(f"{source} returned NaN for {self.rows[bad[0]]!r}")
        found = dict(zip(self.rows, np.moveaxis(values, -1, 0), strict=True))
        if centres is not None:
            found |= {f"|{row} - mean(y)|": np.abs(x.T - np.array(centres)).T for row, x in found.items()}
        return found


def _centre(data: Any) -> float:
    """The mean of the numbers in a data set; NaN if it holds none."""
    if isinstance(data, Mapping):
        data = list(data.values())
    if isinstance(data, tuple | list) and not all(map(np.isscalar, data)):
        parts = [centre for centre in map(_centre, data) if np.isfinite(centre)]
        return parts[0] if parts else np.nan
    values = np.asarray(data.mean if isinstance(getattr(data, "mean", None), float) else data)
    return float(values.sum() / values.size) if values.dtype.kind in "biuf" and values.size else np.nan


def _usable(centres: list[float]) -> bool:
    return bool(np.isfinite(centres).all())


def geweke_test(
    prior: Prior,
    simulate: Simulate,
    step: Callable[[Any, Any, np.random.Generator], Unknowns],
    *,
    chains: int = 1_000,
    sweeps: int = 10,
    level: float = 1e-4,
    rng: Seed = None,
) -> SamplerTest:
    """Geweke's joint-distribution test of one sweep of a sampler.

    Start at a draw from the prior. Simulate data, take one sweep given those data, and repeat. If the sweep
    leaves every posterior unchanged, the unknowns still follow the prior. The chains' last states, which are
    independent, are ranked among direct simulations.

    Parameters
    ----------
    prior : callable
        ``prior(rng)`` returns a dict with one draw of each unknown.
    simulate : callable
        ``simulate(unknowns, rng)`` returns a data set. A small one makes the test sharper.
    step : callable
        ``step(unknowns, data, rng)`` returns the dict after one sweep, or a `Draws` that holds one draw.
    chains, sweeps : int
        How many chains to run, and for how long.
    level : float
        The chance that a right sampler fails.
    rng : int or numpy.random.Generator, optional
        The seed.

    Examples
    --------
    With μ ~ N(0, 1) and one y ~ N(μ, 1), the posterior is N(y/2, 1/2). NumPy takes an sd, not a variance.

    >>> prior = lambda rng: {"mu": rng.normal()}
    >>> simulate = lambda unknowns, rng: rng.normal(unknowns["mu"])
    >>> right = lambda unknowns, y, rng: {"mu": rng.normal(y / 2, 0.5**0.5)}
    >>> wrong = lambda unknowns, y, rng: {"mu": rng.normal(y / 2, 0.5)}
    >>> [geweke_test(prior, simulate, step, rng=1).passed for step in (right, wrong)]
    [True, False]
    """
    chains, sweeps = count("chains", chains, at_least=20), count("sweeps", sweeps)
    level, generator = probability("level", level), np.random.default_rng(rng)
    example = prior(generator)
    layout = _Layout(example)
    direct, centres, starts, ends = [], [], [], []
    for _ in range(REFERENCE * chains):
        unknowns = prior(generator)
        direct.append(layout.state("prior", unknowns))
        centres.append(_centre(simulate(unknowns, generator)))
    shapes = {name: np.shape(value) for name, value in example.items()}
    for _ in range(chains):
        unknowns = prior(generator)
        starts.append(layout.state("prior", unknowns))
        for sweep in range(sweeps):
            data = simulate(unknowns, generator)
            if sweep == sweeps - 1:
                centres.append(_centre(data))
            unknowns = step(unknowns, data, generator)
            if type(unknowns) is not dict or not unknowns.keys() >= shapes.keys():
                layout.state("step", unknowns)
                unknowns = {name: np.reshape(unknowns[name], shape)[()] for name, shape in shapes.items()}
        ends.append(layout.state("step", unknowns))

    usable = _usable(centres)
    reference = layout.quantities("prior", np.array(direct), centres[: len(direct)] if usable else None)
    reached = layout.quantities("step", np.array(ends), centres[len(direct) :] if usable else None)
    ranks = {}
    for row, values in reached.items():
        ordered = np.sort(reference[row])
        below, up_to = np.searchsorted(ordered, values), np.searchsorted(ordered, values, side="right")
        ranks[row] = (below + generator.random(chains) * (up_to - below + 1)) / (len(ordered) + 1)
    # A sweep that does nothing also leaves every posterior unchanged, but it is no sampler.
    still = (np.array(starts) == np.array(ends)).all(axis=0) & (np.ptp(starts, axis=0) > 0)
    return SamplerTest(
        "Geweke's test",
        ranks,
        size=chains * REFERENCE / (REFERENCE + 1),
        level=level,
        axis="rank among direct draws",
        notes=[f"{chains:,} chains of {sweeps:,} sweeps, ranked among {len(direct):,} direct simulations."],
        stuck=[row for row, never_moved in zip(layout.rows, still, strict=True) if never_moved],
    )


def calibration_test(
    prior: Prior,
    simulate: Simulate,
    sampler: Callable[[Any, np.random.Generator], Unknowns],
    *,
    datasets: int = 2_000,
    level: float = 1e-4,
    rng: Seed = None,
) -> SamplerTest:
    """Simulation-based calibration of a whole sampler.

    Draw the unknowns from the prior, simulate data, and run the sampler. The true values are then one more
    draw from the posterior, so their rank among the sampler's draws is uniform. Correlated draws are thinned
    first, by as much as they are found to need.

    Parameters
    ----------
    prior : callable
        ``prior(rng)`` returns a dict with one draw of each unknown.
    simulate : callable
        ``simulate(unknowns, rng)`` returns a data set. A small one makes the test sharper.
    sampler : callable
        ``sampler(data, rng)`` returns a `Draws`, or a dict with a list or array of draws for each unknown,
        after any burn-in. Twenty effective draws are plenty.
    datasets : int
        How many data sets to simulate.
    level : float
        The chance that a right sampler fails.
    rng : int or numpy.random.Generator, optional
        The seed.

    Examples
    --------
    >>> prior = lambda rng: {"mu": rng.normal()}
    >>> simulate = lambda unknowns, rng: rng.normal(unknowns["mu"])
    >>> right = lambda y, rng: {"mu": rng.normal(y / 2, 0.5**0.5, size=20)}
    >>> wrong = lambda y, rng: {"mu": rng.normal(y / 2, 0.5, size=20)}
    >>> [calibration_test(prior, simulate, sampler, rng=1).passed for sampler in (right, wrong)]
    [True, False]
    """
    datasets, level = count("datasets", datasets, at_least=20), probability("level", level)
    generator = np.random.default_rng(rng)
    layout = _Layout(prior(generator))
    truths, centres, runs = [], [], []
    for _ in range(datasets):
        unknowns = prior(generator)
        truths.append(layout.state("prior", unknowns))
        data = simulate(unknowns, generator)
        centres.append(_centre(data))
        draws = layout.draws("sampler", sampler(data, generator))
        stride = -(-len(draws) // MOST_DRAWS)
        runs.append(draws[::stride].copy())
    length = min(map(len, runs))
    usable = centres if _usable(centres) else None
    true = layout.quantities("prior", np.array(truths), usable)
    drawn = layout.quantities("sampler", np.array([run[-length:] for run in runs]), usable)

    below = {}
    for row, values in drawn.items():
        truth, ties = true[row][:, None], generator.random((datasets, length + 1))
        below[row] = (values < truth) | ((values == truth) & (ties[:, 1:] < ties[:, :1]))
    thin = max(map(_thinning, below.values()))
    kept = len(range(0, length, thin))
    ranks = {
        row: (x[:, ::-thin].sum(axis=1) + generator.random(datasets)) / (kept + 1) for row, x in below.items()
    }
    note = f"{datasets:,} data sets, each ranked among {kept} draw{'s' * (kept > 1)}"
    note += f" (one in {thin * stride})." if thin * stride > 1 else "."
    notes = [note] + ["So few draws make a blunt test: let the sampler run for longer."] * (kept < 5)
    return SamplerTest(
        "Calibration", ranks, size=datasets, level=level, axis="rank of the truth", notes=notes
    )


def _thinning(below: Any) -> int:
    """The gap at which draws are as good as independent, from whether each lies below the truth.

    Two draws fall on opposite sides of the truth more often the further apart they are, until they are
    independent. If that rate is still climbing half-way through the run, only the last draw is kept.
    """
    length = below.shape[1]
    if length < 4:
        return length
    opposite = np.array([(below[:, lag:] != below[:, :-lag]).mean() for lag in range(1, length)])
    settled = opposite >= 0.97 * opposite[length // 2 - 1 :].mean()
    gap = int(settled.argmax()) + 1
    return gap if gap <= max(1, length // 3) and opposite.any() else length
