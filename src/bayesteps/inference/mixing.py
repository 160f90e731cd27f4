"""Running many chains side by side until they agree, and showing progress if that takes long."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
lazy from tqdm import tqdm

from bayesteps.inference.graph.nodes import Variable
from bayesteps.sampling.inputs import Floats

LANES = 32
QUIET_SECONDS = 2.0  # a run shows its progress only after this much work, however busy the machine
_LEAST_LENGTH, _LEAST_EFFECTIVE, _MOST_THINNING = 250, 1000, 8


class Sample(NamedTuple):
    points: Floats  # (dimension, count), one chain after another
    trouble: str = ""  # why they cannot be trusted


def progress(steps: int) -> Iterator[int]:
    began, left = time.process_time(), iter(range(steps))
    for done in left:
        yield done
        if done % 16 == 0 and time.process_time() - began > QUIET_SECONDS:
            yield from tqdm(left, total=steps, initial=done + 1, desc="Sampling", unit=" steps", leave=False)


def effective_sizes(paths: Floats) -> Floats:
    """For each coordinate of (dimension, lanes, steps), the least effective size in its middle and its tails.

    It comes from how much the halves of the lanes differ in the time that they spend past each quantile.
    """
    halves = paths[..., : paths.shape[2] // 2 * 2].reshape(len(paths), 2 * paths.shape[1], -1)
    glance = halves[..., :: max(1, halves.shape[2] // 16)]
    low, middle, high = np.quantile(glance, [0.1, 0.5, 0.9], axis=(1, 2), keepdims=True, method="nearest")
    sizes = np.full(len(paths), np.inf)
    for compare, level in ((np.less, low), (np.less, middle), (np.greater, middle), (np.greater, high)):
        shares = compare(halves, level).mean(axis=2)
        share = shares.mean(axis=1)
        found = halves.shape[1] * share * (1 - share) / shares.var(axis=1, ddof=1)
        sizes = np.fmin(sizes, np.where(share * (1 - share) > 0.005, found, np.inf))
    return sizes


def until_mixed(step: Callable[[], Floats], owners: Sequence[Variable], count: int) -> Sample:
    """Points from lanes that are warmed up. If the lanes disagree, they run again for longer, thinned."""
    length, thin = max(_LEAST_LENGTH, math.ceil(count / LANES)), 1
    paths = np.empty((length, len(owners), LANES))
    while True:
        for at in progress(length * thin):
            paths[at // thin] = step()
        sizes = effective_sizes(paths.transpose(1, 2, 0))
        longer = math.ceil(thin * 2 * _LEAST_EFFECTIVE / sizes.min())
        if sizes.min() >= _LEAST_EFFECTIVE or thin == _MOST_THINNING or longer > 3 * _MOST_THINNING:
            break
        thin = min(longer, _MOST_THINNING)
    slow = dict.fromkeys(x.name for x, size in zip(owners, sizes, strict=True) if size < _LEAST_EFFECTIVE)
    trouble = f"the chains disagree about {', '.join(slow)}, which may have several modes or a narrow ridge"
    kept = np.linspace(0, LANES * length - 1, count).astype(np.intp)
    return Sample(paths[kept % length, :, kept // length].T, trouble * bool(slow))
