"""What a set of normal factors pins down: the rank of their linear forms, and whether all can be zero."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from bayesteps.models.derived.layout import Layout, Level
from bayesteps.models.derived.network import Variable
from bayesteps.sampling.inputs import Floats

_MOST_NUMBERS = 20_000_000  # in the dense part
_ZERO = 1e-12  # a column this small a part of its first length depends on the others


class Rows(NamedTuple):
    """For each value of some subscripts, ``offset + Σ slope × location``."""

    level: Level
    offset: Any
    slopes: dict[Variable, Any]


class Span(NamedTuple):
    rank: int
    loose: set[Variable]  # the locations that can move without changing any row
    solvable: bool


def span(
    rows: Sequence[Rows], sizes: Mapping[Variable, int], layout: Layout, head: int | None = None
) -> Span | None:
    """The span of the rows, or of the first `head` in each set. None if that is too much work.

    Each row holds at most one element of the longest vector, so group means take that vector out.
    """
    if not rows:
        return Span(0, set(sizes), True)
    longest = max(sizes, key=sizes.__getitem__, default=None)
    others = [own for own in sizes if own is not longest]
    counts = [min(max(layout.shape(own.level), default=1), head or 2**62) for own in rows]
    firsts = np.cumsum([0, *(sizes[own] for own in others)])
    if sum(counts) * (firsts[-1] + 1) > _MOST_NUMBERS:
        return None
    dense = np.zeros((sum(counts), firsts[-1] + 1))  # the offsets come last
    z, groups, done = np.zeros(len(dense)), np.zeros(len(dense), dtype=np.intp), 0
    for (level, offset, slopes), count in zip(rows, counts, strict=True):
        lines, done = np.arange(done, done + count), done + count
        dense[lines, -1] = offset[:count] if offset.ndim else offset
        for own, slope in slopes.items():
            element: Any = np.arange(count) if own.axes else 0
            if own.axes and frozenset(own.axes) != level:
                element = layout.spread(np.arange(sizes[own]), own.axes[0], level)[:count]
            slope = slope[:count] if slope.ndim else slope
            if own is longest:
                z[lines], groups[lines] = slope, element
            else:
                dense[lines, firsts[others.index(own)] + element] = slope
    lengths = np.linalg.norm(dense, axis=0)
    lengths[lengths == 0] = 1
    weights = np.bincount(groups, z * z, minlength=sizes[longest] if longest else 1)
    fits = np.array([_take_out(column, z, groups, weights) for column in dense.T]) / lengths[:, None]
    dense /= lengths
    left, values, right = np.linalg.svd(dense[:, :-1], full_matrices=len(dense) < firsts[-1])
    rank = int((values > _ZERO).sum())
    rest, null = dense[:, -1], right[rank:]
    for _ in range(2):
        rest = rest - left[:, :rank] @ (rest @ left[:, :rank])
    moves = np.abs(null).max(axis=0, initial=0) > 1e-8
    loose = {
        own for own, first in zip(others, firsts, strict=False) if moves[first : first + sizes[own]].any()
    }
    if longest and (not weights.all() or (np.abs(null @ fits[:-1]) * np.sqrt(weights) > 1e-8).any()):
        loose.add(longest)
    return Span(
        rank + int(np.count_nonzero(weights)), loose, bool(np.linalg.norm(rest) <= 2 * np.finfo(float).eps)
    )


def _take_out(column: Floats, z: Floats, groups: Any, weights: Any) -> Floats:
    """Fit z to each group's part of the column, and subtract it in place. Twice, to take up the rounding."""
    fit = np.zeros(len(weights))
    for _ in range(2):
        slope = np.bincount(groups, z * column, minlength=len(weights)) / (weights + (weights == 0))
        column -= slope[groups] * z
        fit += slope
    return fit
