"""Running a Gibbs sampler, given its sweep.

Python pays for each operation, hardly for each number. So chains run side by side and, where the random
numbers can be drawn beforehand, so do the stretches of one chain: see `_in_stretches`.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesteps.sampling.inputs import Floats

#: One array for each unknown. Its last axis runs over the chains; the values of a lone chain have none.
State = Sequence[Any]

QUIET_SECONDS = 2.0  # a run shows its progress only after this much work, however busy the machine
STRETCH = 96  # sweeps
_MOST_SWEEPS, _MOST_NUMBERS = 128 * STRETCH, 2**21  # in one block
_FEW_CHAINS, _WIDE = 8, 400  # where arrays stop paying for single numbers, and chains for vectors


@dataclass(frozen=True)
class Sweep:
    """One sweep of a sampler.

    Attributes
    ----------
    step : callable
        ``step(state, noise)`` returns the next state.
    noise : callable
        ``noise(sweeps, chains)`` returns arrays of random numbers, with the sweep as their first axis.
    repeatable : bool
        Whether `step` draws no random numbers of its own.
    width : int
        The length of the longest array that one chain's sweep works on.
    """

    step: Callable[[State, Sequence[Any]], State]
    noise: Callable[[int, int], list[Floats]]
    repeatable: bool
    width: int


def run(sweep: Sweep, start: State, draws: int, burn_in: int, check: Callable[[State], None]) -> list[Floats]:
    """The kept states of each unknown, with shape (chain, draw, ...). `check` sees each block of states."""
    state, chains = start, start[0].shape[-1]
    kept = [np.empty((chains, draws, *own.shape[:-1])) for own in start]
    length = max(1, min(_MOST_SWEEPS, _MOST_NUMBERS // (sweep.width * chains)))
    stretch = sweep.repeatable and sweep.width * chains <= _WIDE
    for done, size in _with_progress(burn_in + draws, length):
        block = None
        if stretch and size >= 4 * STRETCH:
            noise = sweep.noise(-(-size // STRETCH) * STRETCH, chains)
            block = _in_stretches(sweep, state, noise)
            stretch = block is not None
        else:
            noise = sweep.noise(size, chains)
        block = [own[:size] for own in block or _in_order(sweep, state, noise, size)]
        check(block)
        state = [own[-1] for own in block]
        if (skip := max(0, burn_in - done)) < size:
            for whole, own in zip(kept, block, strict=True):
                whole[:, done + skip - burn_in : done + size - burn_in] = own[skip:].transpose(
                    -1, *range(own.ndim - 1)
                )
    return kept


def _with_progress(sweeps: int, length: int) -> Iterator[tuple[int, int]]:
    """The start and size of each block, with a progress bar once the run has proved to be long."""
    began, starts = time.process_time(), iter(range(0, sweeps, length))
    for done in starts:
        yield done, min(length, sweeps - done)
        if time.process_time() - began > QUIET_SECONDS and done + length < sweeps:
            from tqdm import tqdm

            with tqdm(total=sweeps, initial=done + length, desc="Gibbs", unit=" sweeps", leave=False) as bar:
                for later in starts:
                    yield later, min(length, sweeps - later)
                    bar.update(min(length, sweeps - later))


def _in_order(sweep: Sweep, start: State, noise: list[Floats], sweeps: int) -> list[Floats]:
    """One sweep after another."""
    chains, step = start[0].shape[-1], sweep.step
    block = [np.empty((sweeps, *own.shape)) for own in start]
    apart = chains == 1 or sweep.width >= _WIDE or (sweep.width == 1 and chains <= _FEW_CHAINS)
    for lane in range(chains) if apart else [slice(None)]:
        state, path = [own[..., lane][()] for own in start], []
        for _, *numbers in zip(range(sweeps), *(own[..., lane] for own in noise), strict=False):
            state = step(state, numbers)  # type: ignore[assignment]
            path.append(state)
        for whole, own in zip(block, zip(*path, strict=True), strict=True):
            whole[..., lane] = own
    return block


def _in_stretches(sweep: Sweep, start: State, noise: list[Floats]) -> list[Floats] | None:
    """The same chains as `_in_order` gives, or None if they remember their start for too long.

    Cut each chain into stretches and run them all at once, each from a guess at its start. Then run them
    again, each from where the one before it ended. Two runs on the same random numbers soon agree to the
    last bit, and from there on the earlier run stands. When every stretch has met its earlier run, each
    starts where the one before it ends, so together they are the chain.
    """
    chains, count = start[0].shape[-1], len(noise[0]) // STRETCH
    folded = [np.moveaxis(own.reshape(count, STRETCH, *own.shape[1:]), 0, -2) for own in noise]
    noise = [own.reshape(*own.shape[:-2], -1) for own in folded]
    state: State = [np.tile(own, count) for own in start]
    paths = [np.full((STRETCH, *own.shape), np.nan) for own in state]
    for _ in range(2 + count // 5):
        for at in range(STRETCH):
            state = sweep.step(state, [own[at] for own in noise])
            if at % 4 == 3 and all((path[at] == own).all() for path, own in zip(paths, state, strict=True)):
                unfolded = (np.moveaxis(own.reshape(*own.shape[:-1], count, chains), -2, 0) for own in paths)
                return [own.reshape(-1, *own.shape[2:]) for own in unfolded]
            for path, own in zip(paths, state, strict=True):
                path[at] = own
        pairs = zip(start, paths, strict=True)
        state = [np.concatenate([first, path[-1, ..., :-chains]], axis=-1) for first, path in pairs]
    return None
