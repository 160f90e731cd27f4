"""Reducing many rows of data to a few, once."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.linalg import solve_triangular

from bayesteps.inference.graph.nodes import Numbers
from bayesteps.sampling.inputs import Floats

ROUNDING = 4 * np.finfo(float).eps


def orthogonalised(weights: Numbers, columns: Sequence[Numbers], rows: int) -> Iterator[tuple[float, Floats]]:
    """Pivots and rows, for which Σ pivot (row · c)² is the weighted sum of squares of Σ c × column.

    This is Gram–Schmidt, with a second pass to remove the first one's rounding. A column has no pivot if
    it is a combination of earlier ones as far as floats can tell.
    """
    basis, weights = np.empty((min(len(columns), rows), rows)), np.ravel(weights)
    shares, pivots, sizes = np.zeros((len(basis), len(columns))), np.empty(len(basis)), np.empty(len(columns))
    kept: list[int] = []
    for at, column in enumerate(columns):
        left, rank = np.broadcast_to(np.ravel(column), rows), len(kept)
        sizes[at] = np.sqrt(abs((weights * left) @ left))
        for _ in range(2 * bool(rank)):
            share = basis[:rank] @ (weights * left) / pivots[:rank]
            left = left - share @ basis[:rank]
            shares[:rank, at] += share
        parts = (
            solve_triangular(shares[:rank, kept], shares[:rank, at], check_finite=False)
            if rank
            else sizes[:0]
        )
        pivot = (weights * left) @ left
        noise = ROUNDING * max(sizes[at], np.abs(parts) @ sizes[kept])
        if rank < rows and not np.sqrt(abs(pivot)) <= noise < np.inf:
            basis[rank], pivots[rank], shares[rank, at] = left, pivot, 1
            kept.append(at)
    return zip(pivots[: len(kept)], shares, strict=False)


def collinear(echelon: Floats) -> list[int]:
    """The first column that has no pivot, after the earlier ones of which it is a combination."""
    last = int(np.argmin(np.r_[np.diag(echelon) != 0, False]))
    upper = echelon[:last, :last]
    parts = np.abs(np.linalg.solve(upper, echelon[:last, last])) * np.linalg.norm(upper, axis=0)
    return [*np.flatnonzero(parts > 1e-8 * parts.max(initial=0)).tolist(), last]
