"""Metropolis–Hastings with independent proposals, for a density in few dimensions.

The proposal starts with a component at each mode, and grows wherever the density outweighs it. Since no
proposal depends on the chain, all are weighed at once, and the weights show whether the fit is good.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bayesteps.inference.graph.nodes import Index
from bayesteps.inference.mixing import Sample
from bayesteps.inference.modes import Modes, curvature
from bayesteps.inference.proposals import Proposal
from bayesteps.inference.target import Target
from bayesteps.sampling.inputs import Floats

_MOST_ROUNDS, _MOST_COMPONENTS = 60, 160
_WALKERS, _STRIDES = 192, 8
_OUTWEIGHS = 3.0  # the log of the ratio of density to proposal at which a place counts as missed
_LEAST_EFFECTIVE, _MOST_SHARE = 2000, 0.005
_MOST_PROPOSALS = 2_000_000


class Weighed(NamedTuple):
    points: Floats
    heights: Floats  # of the log density
    logs: Floats  # of its ratio to the proposal, scaled to have mean 1

    @classmethod
    def drawn(cls, target: Target, proposal: Proposal, count: int, rng: np.random.Generator) -> Weighed:
        points = proposal.draw(count, rng)
        heights = target(points)
        logs = np.fmax(heights - proposal.log_density(points), -1e300)
        logs -= logs.max()
        return cls(points, heights, logs - np.log(np.exp(logs).mean()))

    @property
    def weights(self) -> Floats:
        return np.exp(self.logs) / len(self.logs)

    @property
    def efficiency(self) -> float:
        """The share of the points that count, by Kish's effective size."""
        return float(1 / np.exp(2 * self.logs).mean())

    def resampled(self, count: int, rng: np.random.Generator) -> Index:
        running = self.weights.cumsum()
        return running.searchsorted(running[-1] * rng.random(count), side="right")


def random_walk(
    log_density: Callable[[Floats], Floats],
    points: Floats,
    heights: Floats,
    scales: Floats,
    rng: np.random.Generator,
) -> tuple[Floats, Floats]:
    """One Metropolis step for each point, of a random length and with its own scale matrix."""
    d, count = points.shape
    lengths = 10 ** rng.uniform(-0.7, 0.5, count) / math.sqrt(d)
    trials = points + lengths * np.einsum("nde,en->dn", scales, rng.standard_normal((d, count)))
    found = log_density(trials)
    accepted = found - heights > -rng.standard_exponential(count)
    return np.where(accepted, trials, points), np.where(accepted, found, heights)


def _missed(target: Target, proposal: Proposal, sample: Weighed, rng: np.random.Generator) -> Floats:
    """Places that the proposal neglects, the worst first. Walkers find them by following the density."""
    chosen = sample.resampled(_WALKERS, rng)
    points, heights = sample.points[:, chosen], sample.heights[chosen]
    offset = sample.logs[chosen[0]] - heights[0] + proposal.log_density(points[:, :1])[0]
    scales = proposal.nearest(points)
    for _ in range(_STRIDES):
        points, heights = random_walk(target, points, heights, scales, rng)
    logs = offset + heights - proposal.log_density(points)
    return points[:, np.argsort(-logs)[: (logs > _OUTWEIGHS).sum()]]


def _grown(target: Target, proposal: Proposal, places: Floats) -> Proposal:
    """With up to four more components, at places that are well apart."""
    means: list[Floats] = []
    scales: list[Floats] = []
    while places.shape[1] and len(means) < 4:
        scale = wide = proposal.nearest(places[:, :1])
        for _ in range(2):  # as narrow as the density there, and never much wider than its neighbour
            scale = curvature(target, places[:, :1].T, scale)[0]
        axes, sizes, _ = np.linalg.svd(np.linalg.solve(wide[0], scale[0]))
        means.append(places[:, 0])
        scales.append(wide[0] @ axes * sizes.clip(1e-3, 2))
        places = places[
            :, (np.linalg.solve(scales[-1], places - places[:, :1]) ** 2).sum(axis=0) > 4 * len(places)
        ]
    return proposal.joined(
        np.array(means), np.array(scales), min(0.2, len(means) / (1 + len(proposal.weights)))
    )


def _fitted(target: Target, proposal: Proposal, rng: np.random.Generator) -> tuple[Proposal, float, bool]:
    """A better proposal, its efficiency, and whether it leaves no place out."""
    d, clean = target.dimension, 0
    for turn in range(_MOST_ROUNDS):
        count = min(30_000, 1000 + 100 * (d + 1) * len(proposal.weights))
        sample = Weighed.drawn(target, proposal, count, rng)
        is_fair = sample.efficiency > 0.95 * 0.97**d * 0.88**turn
        missed = _missed(target, proposal, sample, rng) if is_fair or turn else sample.points[:, :0]
        # A proposal that has had to grow may have further to go, so it must pass more often.
        clean = clean + 1 if is_fair and missed.shape[1] <= (turn > 20) else 0
        if clean > min(2, turn // 4):
            return proposal, sample.efficiency, True
        if turn and not clean and len(proposal.weights) < _MOST_COMPONENTS:
            worst = sample.points[:, np.argsort(-sample.logs)[: 1 + turn // 2]]
            proposal = _grown(target, proposal, missed if missed.size else worst)
            sample = Weighed.drawn(target, proposal, count, rng)
        weights = np.minimum(sample.weights, 2 / math.sqrt(count))
        for _ in range(0 if clean else 3):
            proposal = proposal.refitted(sample.points, weights / weights.sum())
    return proposal, sample.efficiency, False


def accepted(logs: Floats, starts: Index, rng: np.random.Generator) -> Index:
    """The proposal that each chain holds after each step. The proposals are shared out among the chains."""
    ratios, bars = logs.tolist(), (logs + rng.standard_exponential(len(logs))).tolist()
    held, length = [], len(logs) // len(starts)
    for chain, current in enumerate(starts.tolist()):
        ratio = ratios[current]
        for at in range(chain * length, (chain + 1) * length):
            if bars[at] > ratio:
                current, ratio = at, ratios[at]
            held.append(current)
    return np.array(held).reshape(len(starts), length)


def metropolis(target: Target, modes: Modes, chains: int, draws: int, rng: np.random.Generator) -> Sample:
    weights = np.exp((modes.log_masses - modes.log_masses.max()) / 2) + 0.02
    proposal = Proposal(weights / weights.sum(), modes.points, modes.scales)
    for _ in range(3):
        proposal, efficiency, is_whole = _fitted(target, proposal, rng)
        wanted = max(0.5 * chains * draws, 1.5 * _LEAST_EFFECTIVE) / efficiency
        thin = math.ceil(min(wanted, _MOST_PROPOSALS) / (chains * draws))
        sample = Weighed.drawn(target, proposal, chains * draws * thin, rng)
        is_even = (
            sample.efficiency * len(sample.logs) >= _LEAST_EFFECTIVE and sample.weights.max() <= _MOST_SHARE
        )
        if is_even or not is_whole:
            break
        proposal = _grown(target, proposal, sample.points[:, np.argsort(-sample.logs)[:16]])
    held = accepted(sample.logs, sample.resampled(chains, rng), rng)[:, thin - 1 :: thin]
    names = ", ".join(x.name for x in dict.fromkeys(target.owners))
    trouble = f"no proposal covers the posterior of {names}, which may have a long ridge or many modes"
    return Sample(sample.points[:, held.ravel()], "" if is_even and is_whole else trouble)
