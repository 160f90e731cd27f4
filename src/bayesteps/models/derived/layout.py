"""How values with subscripts are stored: flat, and with two subscripts one group after another."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import NDArray

Level = frozenset[sp.Symbol]


@dataclass
class Layout:
    """The size of each subscript's range. An array's first axis is its subscripts', and a second, chains."""

    sizes: dict[sp.Symbol, Any] = field(default_factory=dict)  # a number, or one for each group
    groups: dict[Level, sp.Symbol] = field(default_factory=dict)  # which of two subscripts is the group's
    labels: dict[sp.Symbol, Sequence[Hashable]] = field(default_factory=dict)

    def counts(self, level: Level) -> NDArray[np.intp]:
        """How many values each group has."""
        (inner,) = level - {self.groups[level]}
        return np.full(self.sizes[self.groups[level]], self.sizes[inner], dtype=np.intp)

    def shape(self, level: Level) -> tuple[int, ...]:
        if len(level) == 2:
            return (int(self.counts(level).sum()),)
        return tuple(self.sizes[axis] for axis in level)

    def spread(self, values: Any, axis: sp.Symbol, level: Level) -> Any:
        """Values with one subscript, repeated to stand beside those with two."""
        if axis == self.groups[level]:
            return np.repeat(values, self.counts(level), axis=0)
        return np.concatenate([values] * self.sizes[self.groups[level]])

    def total(self, values: Any, axis: sp.Symbol, level: Level) -> Any:
        """The sum over one of two subscripts."""
        counts = self.counts(level)
        if axis == self.groups[level]:
            return values.reshape(len(counts), -1, *values.shape[1:]).sum(axis=0)
        sums = np.zeros((len(counts), *values.shape[1:]))
        sums[counts > 0] = np.add.reduceat(values, (counts.cumsum() - counts)[counts > 0], axis=0)
        return sums

    def place(self, level: Level, position: int) -> str:
        """Where a value is, as its owner would index it."""
        if len(level) < 2:
            return f"[{position}]" * len(level)
        counts, axis = self.counts(level), self.groups[level]
        group = int(np.searchsorted(counts.cumsum(), position, side="right"))
        return f"[{self.labels.get(axis, range(len(counts)))[group]!r}][{position - counts[:group].sum()}]"
