"""The one result type of every sampler."""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy import pandas as pd
lazy from matplotlib.figure import Figure

from bayesteps.sampling.diagnostics import COLUMNS, cautions, diagnose
from bayesteps.sampling.inputs import Floats, blocks
from bayesteps.sampling.tables import Table, printable, quantile_levels, row_names, summary_table
lazy from bayesteps import plots

MOST_TRACES = 12


class Draws(Mapping[str, NDArray[Any]]):
    """Draws from a posterior: a mapping from name to an array (chain, draw) or (chain, draw, group).

    A matrix has the shape (chain, draw, row, column), and a pair of labels for each entry.

    Parameters
    ----------
    values : mapping
        An array for each name. A 1-D array is one chain.
    labels : mapping, optional
        The groups' labels, for a name whose array has three axes. The default is 0, 1, ...
    tail_index : mapping, optional
        For a name with heavy tails, the order from which its moments do not exist. At 2 or less the
        summary gives no sd and no MCSE, and at 1 or less no mean.
    independent : bool
        Whether the draws are independent by construction, so that there is no mixing to measure.

    Examples
    --------
    >>> rng = np.random.default_rng(1)
    >>> draws = Draws({"mu": rng.normal(3, 1, size=(4, 1000))})
    >>> draws
    Draws(4 chains of 1,000: mu)
    >>> round(draws.summary()["mu"]["mean"], 1)
    3.0
    """

    def __init__(
        self,
        values: Mapping[str, ArrayLike],
        *,
        labels: Mapping[str, Sequence[Hashable]] | None = None,
        tail_index: Mapping[str, float] | None = None,
        independent: bool = False,
    ) -> None:
        if not hasattr(values, "items"):
            raise TypeError(f"values must map each name to its draws, not be a {type(values).__name__}")
        self._values = {name: _chains(name, array) for name, array in values.items()}
        shapes = {name: array.shape[:2] for name, array in self._values.items()}
        if len(set(shapes.values())) != 1:
            raise ValueError(f"values must hold arrays with the same (chain, draw) shape, not {shapes}")
        self.labels: dict[str, Sequence[Hashable]] = {
            name: range(array.shape[2]) if array.ndim == 3 else list(np.ndindex(array.shape[2:]))
            for name, array in self._values.items()
            if array.ndim > 2
        }
        for name, given in (labels or {}).items():
            if name not in self.labels or len(given) != len(self.labels[name]):
                raise ValueError(f"labels[{name!r}] must hold one label for each group of values[{name!r}]")
            self.labels[name] = given
        self.tail_index = dict(tail_index or {})
        if unknown := self.tail_index.keys() - self._values.keys():
            raise ValueError(f"tail_index names {sorted(unknown)}, which values does not hold")
        self.independent = independent
        self.chains, self.draws = next(iter(shapes.values()))

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self._values:
            raise KeyError(f"no draws of {name!r}; there are {', '.join(map(repr, self))}")
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Mapping):
            return NotImplemented
        return self.keys() == other.keys() and all(np.array_equal(self[name], other[name]) for name in self)

    def __repr__(self) -> str:
        names = [
            name + ["", "[{:,} groups]", "[{:,} × {:,}]"][array.ndim - 2].format(*array.shape[2:])
            for name, array in self.items()
        ]
        size = f"{self.chains} chain{'s' * (self.chains > 1)} of {self.draws:,}"
        if self.independent:
            size = f"{self.chains * self.draws:,} independent"
        return f"Draws({size}: {', '.join(map(printable, names))})"

    def group(self, name: str, label: Hashable) -> NDArray[Any]:
        """The draws for one group, by its label, with shape (chain, draw)."""
        labels = list(self.labels.get(name, ()))
        if label not in labels:
            raise KeyError(f"{name!r} has no group labelled {label!r}")
        return self[name].reshape(self.chains, self.draws, -1)[:, :, labels.index(label)]

    def _rows(self, name: str) -> list[str]:
        if self[name].ndim == 4:
            return row_names(name, [", ".join(map(str, pair)) for pair in cast(Any, self.labels[name])])
        return row_names(name, self.labels[name]) if name in self.labels else [name]

    def _columns(self, names: Sequence[str]) -> dict[str, NDArray[Any]]:
        """One (chain, draw) array for each number that is drawn."""
        return {
            row: self[name].reshape(self.chains, self.draws, -1)[:, :, position]
            for name in names
            for position, row in enumerate(self._rows(name))
        }

    def summary(self, p: float = 0.95) -> Table:
        """Mean, sd, median and central interval, with the MCSE of the mean, bulk and tail ESS and R-hat.

        Notes under the table say when the chains have not mixed and when a moment does not exist.
        """
        levels = quantile_levels(p)
        rows = [row for name in self for row in self._rows(name)]
        total = self.chains * self.draws
        figures = np.concatenate([_figures(self[name].reshape(total, -1), levels) for name in self])
        if self.independent:
            diagnostics = np.tile([np.nan, total, total, 1], (len(rows), 1))
            diagnostics[:, 0] = figures[:, 1] / math.sqrt(total)
            notes = ["The draws are independent, so by construction ESS is their number and R-hat is 1."]
        else:
            diagnostics = np.array([diagnose(x.astype(float)) for x in self._columns(list(self)).values()])
            notes = cautions(rows, diagnostics)
        notes += self._remarks()
        index = np.array([self.tail_index.get(name, math.inf) for name in self for _ in self._rows(name)])
        figures[index <= 1, 0] = figures[index <= 2, 1] = diagnostics[index <= 2, 0] = np.nan
        extra = dict(zip(COLUMNS, diagnostics.T, strict=True))
        return summary_table(rows, figures, p, self.tail_index, extra=extra, notes=notes)

    def _remarks(self) -> list[str]:
        """More notes for the summary."""
        return []

    def _arviz_groups(self) -> dict[str, dict[str, Any]]:
        """ArviZ's groups, other than the posterior."""
        return {}

    def plot(self, *names: str, exact: Any = None) -> Figure:
        """A trace and a histogram for each name; by default, for each that has no groups.

        Parameters
        ----------
        *names : str
            Such as ``"mu"``, ``"theta"`` for every group, or ``"theta[A]"`` for one.
        exact : posterior or mapping, optional
            A posterior, or a mapping from name to anything with a ``pdf``, to draw over the histograms.
        """
        names = names or tuple(name for name in self if name not in self.labels) or tuple(self)
        every = self._columns(list(self))
        rows = [row for name in names for row in ([name] if name in every else self._columns([name]))]
        if len(rows) > MOST_TRACES:
            raise ValueError(f"{len(rows)} traces are too many: name at most {MOST_TRACES}, like {rows[0]!r}")
        marginals = getattr(exact, "marginals", exact) or {}
        pdfs = {row: marginals[row].pdf for row in rows if row in marginals}
        return plots.traces({row: every[row] for row in rows}, pdfs)

    def to_pandas(self) -> Any:
        """A ``pandas.DataFrame`` indexed by chain and draw, with a column for each name and group."""
        index = pd.MultiIndex.from_product([range(self.chains), range(self.draws)], names=["chain", "draw"])
        parts = [pd.DataFrame(self[name].reshape(len(index), -1), index, self._rows(name)) for name in self]
        return pd.concat(parts, axis=1)

    def to_arviz(self) -> Any:
        """An ``xarray.DataTree`` for ArviZ, with the draws as its ``posterior`` group."""
        try:
            from arviz_base import from_dict
        except ModuleNotFoundError as error:
            raise ModuleNotFoundError("to_arviz needs arviz-base: install bayesteps[arviz]") from error

        vectors = {name: own for name, own in self.labels.items() if self[name].ndim == 3}
        shared = len(set(map(tuple, vectors.values()))) == 1 and "group" not in self
        dims = {name: ["group" if shared else f"{name}_group"] for name in vectors}
        coords: dict[str, Any] = {dims[name][0]: list(own) for name, own in vectors.items()}
        for name in self.labels.keys() - vectors.keys():
            dims[name] = [f"{name}_row", f"{name}_column"]
            sides = zip(*self.labels[name], strict=True)
            coords |= {axis: list(dict.fromkeys(own)) for axis, own in zip(dims[name], sides, strict=True)}
        return from_dict(
            {"posterior": dict(self), **self._arviz_groups()},
            sample_dims=["chain", "draw"],
            dims=dims,
            coords=coords,
        )


def _chains(name: str, values: ArrayLike) -> NDArray[Any]:
    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"values[{name!r}] must hold real numbers, not {array.dtype}")
    if not 1 <= array.ndim <= 4 or array.size == 0:
        raise ValueError(
            f"values[{name!r}] must have shape (draw,), (chain, draw), (chain, draw, group) or "
            f"(chain, draw, row, column) and not be empty, but its shape is {array.shape}"
        )
    return array[None] if array.ndim == 1 else array


def _figures(values: NDArray[Any], levels: list[float]) -> Floats:
    """The mean, sd and three quantiles of each column."""
    total, groups = values.shape
    figures = np.empty((groups, 5))
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):  # one draw has no sd
        for block in blocks(groups, total // 16):
            x = np.array(values[:, block].T, dtype=float, order="C")
            x.sort()
            figures[block, 2:] = np.quantile(x, levels, axis=1).T
            # Centred and scaled, so that neither a large offset nor a tiny unit costs digits.
            median, unit = figures[block, 3], x[:, -1] - x[:, 0]
            x -= median[:, None]
            x /= np.where(unit > 0, unit, 1)[:, None]
            mean = x.mean(axis=1)
            x -= mean[:, None]
            figures[block, 0] = median + unit * mean
            figures[block, 1] = unit * np.sqrt(np.einsum("ij,ij->i", x, x) / (total - 1))
    return figures
