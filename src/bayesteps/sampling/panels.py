"""Cover a density with Gauss-Legendre panels, working in logs so that nothing underflows."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.polynomial import legendre
from numpy.typing import NDArray

from bayesteps.sampling.inputs import Floats

LogDensity = Callable[[Floats], Floats]

ORDER = 16
NODES, WEIGHTS = legendre.leggauss(ORDER)
#: Values at the nodes, times this, are the Legendre coefficients of the polynomial through them.
TO_LEGENDRE = legendre.legvander(NODES, ORDER - 1) * WEIGHTS[:, None] * (np.arange(ORDER) + 0.5)

#: A density is followed until its log has fallen this far: enough for the variance of a heavy tail too.
DEPTH = 110.0
#: The rule integrates an exponential to full precision if its log changes by no more than this.
STEEPEST = 24.0
TOLERANCE = 1e-12
MOST_PANELS = 20_000
_RUNGS = np.concatenate([-(2.0 ** np.arange(72)), [0], 2.0 ** np.arange(72)])
_EPS = np.finfo(float).eps


def nodes_of(left: Floats, right: Floats) -> Floats:
    """The nodes of each panel, one row a panel."""
    return ((left + right) / 2)[:, None] + ((right - left) / 2)[:, None] * NODES


def divided(left: Floats, right: Floats, pieces: NDArray[np.intp]) -> tuple[Floats, Floats]:
    """The edges that result from cutting each panel into its number of equal pieces."""
    ends = pieces.cumsum()
    place = np.arange(ends[-1]) - (ends - pieces).repeat(pieces)
    lefts = left.repeat(pieces) + ((right - left) / pieces).repeat(pieces) * place
    rights = np.empty(len(lefts))
    rights[:-1], rights[ends - 1] = lefts[1:], right
    return lefts, rights


def _summits(heights: Floats) -> NDArray[np.bool_]:
    """Mark the points that stand above the one before and no lower than the one after."""
    summit = np.zeros(heights.shape, dtype=bool)
    summit[1:-1] = (heights[1:-1] > heights[:-2]) & (heights[1:-1] >= heights[2:])
    return summit


def _first_edges(log_density: LogDensity, landmarks: Sequence[tuple[float, float]]) -> Floats:
    """Edges that double their distance from the nearest landmark, until the density has died away."""
    centre, width = np.array(landmarks, dtype=float).T[:, :, None]
    rungs = centre + width * _RUNGS
    nearest = np.maximum(np.abs(rungs[:, None] - centre), width).argmin(axis=1)
    edges = np.unique(rungs[nearest == np.arange(len(centre))[:, None]])
    heights = log_density(edges)
    peak = np.fmax.reduce(heights)
    if not np.isfinite(peak):
        raise ValueError("the log density must be finite near its landmarks, and nowhere +inf")
    alive = np.flatnonzero((heights >= peak - DEPTH) | _summits(heights))
    first, last = alive[0] - 1, alive[-1] + 1
    if first < 0 or last == len(edges) or np.isnan(heights[[first, last]]).any():
        raise ValueError(
            "the density does not die away: it is improper, or its tails are too heavy to follow"
        )
    return edges[first : last + 1]


def cover(log_density: LogDensity, landmarks: Sequence[tuple[float, float]]) -> tuple[Floats, Floats, Floats]:
    """Return the panels' left and right edges, in order, and the log density at their nodes.

    A panel is cut up until a polynomial fits the density on it. One that holds a local maximum is cut
    however low it seems, since a narrow mode may hide between its nodes.
    """
    with np.errstate(all="ignore"):
        edges = _first_edges(log_density, landmarks)
        left, right = edges[:-1], edges[1:]
        logs, new = np.empty((len(left), ORDER)), np.ones(len(left), dtype=bool)
        while len(left) <= MOST_PANELS:
            logs[new] = log_density(nodes_of(left[new], right[new]).ravel()).reshape(-1, ORDER)
            top, half = logs.max(axis=1), (right - left) / 2
            peak = top.max()
            if not np.isfinite(peak):
                raise ValueError("the log density must be a number or -inf everywhere, and somewhere finite")
            alive = top > peak - DEPTH
            fall = top - logs.min(axis=1)
            series = np.exp(logs - peak) @ TO_LEGENDRE
            mass = series[:, 0] * half
            # No polynomial fits rounding error, whether it is in the logs or in the nodes themselves.
            grain = _EPS * np.maximum(np.abs(left), np.abs(right)) / half
            noise = 8 * (_EPS * np.abs(top) + grain * np.fmin(fall, STEEPEST)) * mass
            rough = np.abs(series[:, -2:]).sum(axis=1) * half > TOLERANCE * mass.sum() + noise
            steep = (fall > STEEPEST) & (alive | _summits(logs.ravel()).reshape(logs.shape).any(axis=1))
            # Where the density jumps to zero, a panel stays steep however small it gets.
            steep &= np.isfinite(fall) | (mass > TOLERANCE * mass.sum())
            split = (rough | steep) & (grain < 1e-2)
            if not split.any():
                return left[alive], right[alive], logs[alive]
            # A round costs more than a few panels do, so a steep one is cut as finely as it will need.
            pieces = np.where(split, np.fmin(2 + fall / STEEPEST, 8), 1).astype(np.intp)
            left, right = divided(left, right, pieces)
            logs, new = logs.repeat(pieces, axis=0), split.repeat(pieces)
    raise ValueError(f"the density is too rough to integrate with {MOST_PANELS:,} panels")
