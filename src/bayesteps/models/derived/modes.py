"""Weighing the modes that two starts lead to, so that no chain is spent on one of negligible mass.

A mode's mass is its height times its volume. The height is the joint density at a chain's state. The volume
is one over the density with which the last sweep drew that state: the product of the conditionals' spreads.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import sympy as sp

from bayesteps.models.derived.conditionals import logarithm
from bayesteps.models.derived.program import Program
from bayesteps.models.derived.tape import Operation, Slot
from bayesteps.sampling.inputs import Floats

#: Which chains start at the prior means. The others start at the data.
NONE, HALF, ALL = slice(0), slice(1, None, 2), slice(None)
TRIAL_CHAINS = 18  # nine from each start, so that a few which leave their mode do not move the median
_ROUNDS = (8, 8, 16, 32, 64)  # sweeps
_NEGLIGIBLE = math.log(1e4)  # such a mode is owed 4 of the default 40,000 draws


class LogDensity(NamedTuple):
    """The terms of a log density that vary, and the operations that evaluate them."""

    terms: list[Slot]
    operations: list[Operation]


class Weights:
    """The log joint density, and that of each draw in a sweep, recorded on the program's tape."""

    def __init__(self, program: Program) -> None:
        network, tape = program.network, program.tape
        terms = [
            tape(sp.Sum(term, *limits) if limits else term)
            for piece in network.pieces
            for limits in [[(axis, 1, network.extents[axis]) for axis in reversed(piece.axes)]]
            for term in sp.Add.make_args(logarithm(piece.density))
            if tape.varies(term)
        ]
        self.joint = LogDensity(terms, tape.cut())
        last = {own.unknown: own for own in program.sweep}  # an unknown in two blocks has one spread
        self.draws = [
            LogDensity(own.log_density() if own is last[own.unknown] else [], tape.cut())
            for own in program.sweep
        ]


def chains_at_the_prior(advance: Callable[[int], Floats]) -> slice:
    """`HALF`, unless one start settles in a mode that is negligible beside the other's.

    ``advance(sweeps)`` moves on trial chains, of which `HALF` began at the prior means, and returns the log
    mass that each finds.
    """
    before = np.full(2, -np.inf)
    for sweeps in _ROUNDS:
        masses = np.sort(advance(sweeps).reshape(-1, 2), axis=0)[TRIAL_CHAINS // 4]  # the medians
        lighter, gap = masses.argmin(), abs(masses[0] - masses[1])
        if not _NEGLIGIBLE < gap < np.inf:
            break
        if masses[lighter] - before[lighter] < gap / 10:  # it is not still on its way up
            return NONE if lighter else ALL
        before = masses
    return HALF
