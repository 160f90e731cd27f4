"""Draws that remember their model and data, and so can check the one against the other."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from bayesteps.inference.graph import arithmetic as ar
from bayesteps.inference.graph.rows import total
from bayesteps.inference.graph.tape import Tape, batches
from bayesteps.models.derived.binding import Binding, Observed
from bayesteps.models.derived.memory import has_room, require_room
from bayesteps.models.derived.network import Quantity
from bayesteps.models.derived.values import Data
from bayesteps.sampling.draws import Draws
from bayesteps.sampling.inputs import Floats, Seed
from bayesteps.sampling.tables import code


def as_drawn(values: Floats, is_scalar: bool, is_whole: bool) -> Any:
    """Values of shape (chain, draw, size), as `Draws` holds them."""
    values = values[..., 0] if is_scalar else values
    return values.astype(np.int64) if is_whole and np.abs(values).max() < 2**63 else values


class Fit(Draws):
    """What `Model.gibbs` returns: `Draws` that can also replicate the data and score each observation."""

    def __init__(
        self,
        values: Mapping[str, Any],
        labels: Mapping[str, Sequence[Hashable]],
        tail_index: Mapping[str, float],
        data: Data,
        bind: Callable[[Data], Binding],
    ) -> None:
        super().__init__(values, labels=labels, tail_index=tail_index)
        self._data, self._bind = data, bind

    def _remarks(self) -> list[str]:
        given, drawn = (", ".join(map(code, names)) or "nothing" for names in (self._data.given, list(self)))
        return [f"Given: {given}. Drawn: {drawn}."]

    def _filled(
        self, binding: Binding, tape: Tape, rows: int, work: Callable[[list[Floats], int], Floats]
    ) -> Floats:
        count = self.chains * self.draws
        require_room("the values for each observation", count * rows, "ask for fewer draws")
        state = binding.with_coordinates(
            {x: self[own.name].reshape(count, -1).T for own, x in binding.drawn.items()}
        )
        found = np.empty((count, rows))
        for batch in batches(count, max(rows, tape.width)):
            values = tape({x: state[x][:, batch].astype(float) for x in tape.inputs})
            found[batch] = work(values, batch.stop - batch.start).T
        return found.reshape(self.chains, self.draws, rows)

    def _replicates(self, binding: Binding, rng: np.random.Generator) -> Iterator[tuple[str, Any]]:
        supports = {key: own for line in binding.network.lines for key, own in line.supports.items()}
        for own, (_, rows, law, _) in binding.observed.items():
            if law:

                def draw(values: list[Floats], lanes: int, law: Any = law, rows: int = rows) -> Floats:
                    return law.draw(dict(zip(law.nodes, values, strict=True)), (rows, lanes), rng)

                found = self._filled(binding, Tape(law.nodes), rows, draw)
                yield (
                    own.name,
                    _as_given(binding, own, as_drawn(found, not own.axes, supports[own.key].whole)),
                )

    def _scores(self, binding: Binding) -> Iterator[tuple[str, Floats]]:
        for own, observed in binding.observed.items():
            if observed.logs:
                tape, rows = (
                    Tape([ar.add(*(total(*part) for part in observed.logs))]),
                    observed.logs[0][1].size,
                )
                yield own.name, self._filled(binding, tape, rows, lambda values, _: values[0])

    def replicate(self, rng: Seed = None) -> dict[str, Any]:
        r"""For each line of data with a named distribution, a new data set at each draw of the unknowns.

        Each array has shape (chain, draw, observation), or (chain, draw) for a single value.

        Examples
        --------
        >>> from bayesteps import Model
        >>> model = Model(r"y_i \sim Poisson(\lambda)", r"\lambda \sim Exp(1)")
        >>> model.gibbs({"y": [3, 5, 4]}, 100, rng=1).replicate(rng=2)["y"].shape
        (4, 100, 3)
        """
        with np.errstate(all="ignore"):
            return dict(self._replicates(self._bind(self._data), np.random.default_rng(rng)))

    def log_likelihood(self) -> dict[str, Floats]:
        """For each line of data, the log density of its values, with shape (chain, draw, observation)."""
        with np.errstate(all="ignore"):
            return dict(self._scores(self._bind(self._data)))

    def _arviz_groups(self) -> dict[str, dict[str, Any]]:
        with np.errstate(all="ignore"):
            binding = self._bind(self._data)
            data = {
                x.name: _as_given(binding, x, _values(own, not x.axes)) for x, own in binding.observed.items()
            }
            groups: dict[str, dict[str, Any]] = {"observed_data": data}
            if has_room(2 * self.chains * self.draws * sum(own.rows for own in binding.observed.values())):
                groups["log_likelihood"] = dict(self._scores(binding))
                groups["posterior_predictive"] = dict(self._replicates(binding, np.random.default_rng(0)))
        return {name: group for name, group in groups.items() if group}


def _as_given(binding: Binding, own: Quantity, values: Any) -> Any:
    """Vectors get an axis of their own, unless some entries are masked."""
    layout = binding.data.layout
    if own.array and own.axes[1:] and values.shape[-1] == layout.length(own.axes):
        return values.reshape(*values.shape[:-1], *map(layout.sizes.get, own.axes))
    return values


def _values(line: Observed, is_scalar: bool) -> Floats:
    values = np.broadcast_to(np.ravel(line.values.columns[0]), line.rows)
    return values[0] if is_scalar else values.copy()
