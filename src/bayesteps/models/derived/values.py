"""Reading the values that a user gives for a model's names."""

from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from bayesteps import terms as tm
from bayesteps.models.derived.layout import Layout
from bayesteps.models.derived.network import RANGES, Network, Quantity, plain_name
from bayesteps.models.groups import distinct_labels
from bayesteps.probability.laws import Law
from bayesteps.sampling.inputs import Floats, column, count, index_of, number, require_finite
from bayesteps.terms.symbols import Symbol


class Data(NamedTuple):
    """Each known value as a flat array, which may be masked. `given` has the names that the user gave."""

    values: dict[Symbol, Floats]
    layout: Layout
    given: list[str]


class Reader:
    """Matches names to a model's variables, and works out the ranges of the subscripts."""

    def __init__(self, network: Network) -> None:
        self.network = network
        self.sizes = {own for axis in network.extents if (own := network.size_of(axis))}
        self.names: dict[str, Quantity] = {}
        for own in sorted(network.quantities.values(), key=lambda own: (own in self.sizes, not own.axes)):
            if self.names.setdefault(own.name, own) is not own and own not in self.sizes:
                raise ValueError(
                    f"two of the model's variables go by the name {own.name}; rename one"
                    + ", or give it its subscript in every line" * (own.axes != self.names[own.name].axes)
                )
        if random := [own.name for own in network.random if own in self.sizes]:
            raise ValueError(f"{random[0]} has a distribution, so it cannot be a number of values: {RANGES}")
        # In y_i ~ Bin(n, q), n may be meant as the number of trials and not of values, so it must be given.
        laws = [own.law for own in network.lines if isinstance(own.law, Law)]
        trials = {key for law in laws if law.family.name == "Binomial" for key in law.parameters[0].symbols}
        implied = {own for own in self.sizes if own.key not in trials}
        self.needed = [own for own in self.names.values() if not own.is_random and own not in implied]
        #: For group numbers such as the g of θ_{g_i}, the range that they pick from.
        self.pickers = {
            by: network.quantities[key].axes[0]
            for key, by in network.picks
            if by and key in network.quantities
        }
        self.roots = {name[:-1]: own for name, own in self.names.items() if own.key.squared}
        pairs = [own for own in self.names.values() if own.axes[1:]]
        pairs.sort(key=lambda own: (bool(own.array), own.is_random))
        self.groups = {frozenset(own.axes): own.axes[0] if own.array else self._group(own) for own in pairs}
        #: The matrix X is made of the rows x_i.
        self.stacks = {own.name.upper(): own for own in pairs if own.array and own.array.subscripts}

    @property
    def _shown(self) -> list[str]:
        return [name for name, own in self.names.items() if not own.key.hidden]

    def _group(self, pair: Quantity) -> Symbol:
        """Of two subscripts, the one that the other's range depends on, or that alone picks a variable."""
        alone = {axis for own in self.network.quantities.values() if len(own.axes) == 1 for axis in own.axes}
        ragged = {axis for own in pair.axes for axis in self.network.extents[own].symbols}
        return max(pair.axes, key=lambda axis: (axis in ragged, axis in alone))

    def match(self, argument: str, given: Any) -> dict[Quantity, tuple[str, Any]]:
        """Each variable that is given, with the name used for it. An sd will do for a variance."""
        if not hasattr(given, "keys"):
            raise TypeError(f"{argument} must be a dict from names to values, not a {type(given).__name__}")
        defined = self.network.defined - self.names.keys() - self.roots.keys()
        if both := sorted(defined & {self.network.realised(plain_name(str(key))) for key in dict(given)}):
            raise ValueError(
                f"{argument} gives {both[0]}, which a line defines with =. "
                "If it is observed, give its distribution with ~ instead"
            )
        found: dict[Quantity, tuple[str, Any]] = {}
        for key in given.keys():  # noqa: SIM118 (a Series iterates over its values)
            name = key if key in self.names else self.network.realised(plain_name(str(key)))
            own = self.names.get(name) or self.roots.get(name)
            if own is None and (own := self.stacks.get(name)):
                name = own.name
            if own is None:
                raise ValueError(
                    f"{argument} has {key!r}, but the model's names are {', '.join(self._shown)}"
                )
            if own in found:
                raise ValueError(f"{argument} gives {own.name} twice, as {found[own][0]} and as {key}")
            found[own] = name, given[key]
        return found

    def read(self, data: Any) -> Data:
        """The value of all that is known, in floats, and the layout that the lengths imply."""
        given = self.match("data", data)
        if missing := [own for own in self.needed if own not in given]:
            names = (own.name + f" (or its root, {own.name[:-1]})" * own.key.squared for own in missing)
            raise ValueError(f"data has no value for {', '.join(names)}")
        ranges = _Ranges(self.network, Layout(groups=self.groups))
        values: dict[Quantity, Any] = {}
        for own, (name, value) in sorted(
            given.items(), key=lambda item: (item[0].key in self.pickers, -len(item[0].axes))
        ):
            if not own.axes:
                values[own] = np.float64(
                    count(name, value, at_least=0) if own in self.sizes else number(name, value)
                )
            elif len(own.axes) == 2 and own.array:
                values[own] = ranges.table(name, value, own)
            elif len(own.axes) == 2:
                values[own] = ranges.grouped(name, value, own)
            elif np.isscalar(value):
                kind = "is a vector" if own.array else "has a subscript"
                raise TypeError(f"{name} {kind} in the model, so it must be a list or array")
            else:
                if own.array and getattr(value, "shape", ())[1:] == (1,):  # a column
                    value = value.iloc[:, 0] if hasattr(value, "columns") else value[:, 0]
                if own.key in self.pickers:
                    value = ranges.numbered(name, value, self.pickers[own.key])
                values[own] = ranges.vector(name, value, own.axes[0])
            values[own] = squared_if_root(own, name, values[own])
        ranges.settle(values, {axis: values[own] for own in values if (axis := self.pickers.get(own.key))})
        for axis, size in ranges.layout.sizes.items():
            if last := self.network.size_of(axis):
                values[last] = np.array(size, dtype=float)
        return Data(
            {own.key: value.ravel() for own, value in values.items()},
            ranges.layout,
            [name for name, _ in given.values()],
        )


def squared_if_root(own: Quantity, name: str, value: Any) -> Any:
    if name == own.name:
        return value
    if np.any(value <= 0):
        raise ValueError(f"{name} must be positive, but it holds {np.min(value):g}")
    return value * value


def _floats(name: str, data: Any) -> Floats:
    require_finite(name, data)
    values = np.array(column(name, data), dtype=float)
    return np.ma.array(values, mask=data.mask) if np.ma.is_masked(data) else values


class _Ranges:
    """Collects the size and the labels of each subscript, and refuses values that disagree about them."""

    def __init__(self, network: Network, layout: Layout) -> None:
        self.network, self.layout = network, layout
        self._sources: dict[Symbol, str] = {}

    def _note(self, axis: Symbol, size: Any, source: str) -> None:
        known = self.layout.sizes.setdefault(axis, size)
        if self._sources.setdefault(axis, source) != source and not np.array_equal(known, size):
            last = self.network.size_of(axis)
            if axis.name == "entry":
                raise ValueError(
                    f"the shapes of the data do not agree: {self._sources[axis]} is {known}, "
                    f"but {source} is {size}"
                )
            raise ValueError(
                f"{axis.name} runs from 1 to {last.name if last else 'a number'}, which is {known} "
                f"by {self._sources[axis]} but {size} by {source}. If these are meant to differ, {RANGES}"
            )

    def _label(self, axis: Symbol, labels: Any, name: str) -> None:
        known: Any = self.layout.labels.setdefault(axis, labels)
        if known is not labels and not np.array_equal(known, labels):
            raise ValueError(f"the labels of {name} differ from those of the other data: align them")

    def vector(self, name: str, data: Any, axis: Symbol) -> Floats:
        labels = index_of(data)
        if isinstance(data, Mapping):
            labels, data = list(data), list(data.values())
        values = _floats(name, data)
        self._note(axis, len(values), f"the length of {name}")
        if labels is not None:
            self._label(axis, labels, name)
        return values

    def table(self, name: str, data: Any, own: Quantity) -> Floats:
        """A matrix, or a vector for each value of a subscript. A DataFrame's columns are labels."""
        if not hasattr(data, "columns"):
            data = np.ma.asanyarray(data, dtype=None if hasattr(data, "dtype") else object)
        if data.ndim != 2:
            raise ValueError(f"{name} must be a table with rows of one length, but its shape is {data.shape}")
        for axis, size, word in zip(own.axes, data.shape, ("rows", "columns"), strict=True):
            self._note(axis, size, f"the number of {word} of {name}")
        keys = list(getattr(data, "columns", range(data.shape[1])))
        if hasattr(data, "columns"):
            self._label(own.axes[0], data.index, name)
            self._label(own.axes[1], keys, name)
        columns = [data.iloc[:, at] for at in range(len(keys))] if hasattr(data, "columns") else data.T
        found = [_floats(f"{name}[{key!r}]", column) for key, column in zip(keys, columns, strict=True)]
        table = (np.ma.array(found) if any(map(np.ma.is_masked, found)) else np.array(found)).reshape(
            data.shape[::-1]
        )
        return table.T if self.layout.outer_first(own.axes) == own.axes else table

    def numbered(self, name: str, data: Any, axis: Symbol) -> Any:
        """Groups that are given by name are numbered as they first appear, or as other data list them."""
        if (
            isinstance(data, Mapping)
            or np.asarray(data).dtype.kind in "biuf"
            or all(isinstance(own, Real) for own in data)
        ):
            return data
        names = list(dict.fromkeys(data))
        if any(own is None or own != own for own in names):
            raise ValueError(f"{name} holds a missing label: name that group, or drop its rows")
        labels = list(self.layout.labels.setdefault(axis, distinct_labels(name, names)))
        if strange := [own for own in names if own not in labels]:
            raise ValueError(f"{name} holds {strange[0]!r}, which the other data do not list")
        self._note(axis, len(labels), f"the labels in {name}")
        numbers = {label: at + 1 for at, label in enumerate(labels)}
        return [numbers[own] for own in data]

    def grouped(self, name: str, data: Any, own: Quantity) -> Floats:
        group = self.layout.groups[frozenset(own.axes)]
        (inner,) = set(own.axes) - {group}
        ragged = group in self.network.extents[inner].symbols
        if hasattr(data, "ngroups"):  # a pandas groupby
            data = dict(iter(data))
        elif not ragged and getattr(data, "ndim", 0) == 2:  # a table, whose rows are the first subscript's
            if hasattr(data, "columns"):
                self._label(own.axes[1], list(data.columns), name)
            data = list(np.asanyarray(data) if group == own.axes[0] else np.asanyarray(data).T)
        if isinstance(data, Mapping):
            self._label(group, list(data), name)
            parts = list(data.items())
        elif isinstance(data, list | tuple) or (isinstance(data, np.ndarray) and group == own.axes[0]):
            parts = list(enumerate(data))
        else:
            raise TypeError(
                f"{name} must be a list or dict with the values of each group, or a pandas groupby. "
                f"For a table, {RANGES}"
            )
        arrays = [_floats(f"{name}[{label!r}]", part) for label, part in parts]
        self._note(group, len(arrays), f"the groups of {name}")
        sizes = np.array([len(array) for array in arrays], dtype=np.intp)
        if not ragged and len(set(sizes)) != 1:
            raise ValueError(
                f"the groups of {name} differ in size: let {inner.name} run from 1 to n_{group.name}"
            )
        self._note(inner, sizes if ragged else int(sizes[0]), f"the sizes of the groups of {name}")
        join: Any = np.ma.concatenate if any(map(np.ma.is_masked, arrays)) else np.concatenate
        return join([np.empty(0), *arrays])

    def settle(self, values: Mapping[Quantity, Any], picks: Mapping[Symbol, Floats]) -> None:
        """Take in the sizes that are stated outright. Group numbers give a size if nothing else does."""
        network, sizes = self.network, self.layout.sizes
        for axis, last in network.extents.items():
            if isinstance(last, tm.Number):
                self._note(axis, int(last.value), "the model")
            elif (own := network.size_of(axis)) and own in values:
                stated = [count(own.name, size, at_least=0) for size in np.ravel(values[own])]
                self._note(
                    axis, np.array(stated) if own.axes else stated[0], f"the value given for {own.name}"
                )
        for axis, numbers in picks.items():
            if axis not in sizes and not any(
                axis in pair and sizes.keys() & set(pair) for pair in network.tied
            ):
                self._note(
                    axis,
                    int(np.max(numbers, initial=0) if not np.ma.is_masked(numbers) else numbers.max()),
                    "the group numbers",
                )
        for pair in network.tied * len(network.tied):
            for known, other in (pair, pair[::-1]):
                if known in sizes:
                    self._note(other, sizes[known], self._sources[known])
                if known in self.layout.labels and "entry" in (known.name, other.name):
                    self._label(other, self.layout.labels[known], "a matrix")
        for axis in (own for own in network.extents if own not in sizes):
            names = [x.name for x in network.random if axis in x.axes and x not in network.unknowns]
            if not names and axis.name == "entry":
                vector = next((x.name for x in network.random if axis in x.axes), "a vector")
                raise ValueError(rf"no data show the size of {vector}: state it, as in x \in \mathbb{{R}}^3")
            raise ValueError(
                f"data has no value for {names[0] if names else getattr(network.size_of(axis), 'name', '')}"
            )
