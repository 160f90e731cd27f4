"""An unknown with finitely many values: work out the density at each, and draw one."""

from functools import reduce

import numpy as np

from bayesteps.inference.graph import arithmetic as ar
from bayesteps.inference.graph import operations as ops
from bayesteps.inference.graph.nodes import Variable
from bayesteps.inference.graph.rows import substitute
from bayesteps.inference.graph.tape import State, Tape
from bayesteps.inference.joint import Factor, Joint, by_element
from bayesteps.inference.kernels.base import Exact
from bayesteps.inference.laws import pick

_MOST_VALUES = 4096


class Enumeration(Exact):
    method = "Categorical"

    def __init__(self, joint: Joint, x: Variable, tape: Tape) -> None:
        self.joint, self.variables, self.tape = joint, (x,), tape
        self.values = np.arange(x.low, x.high + 1)

    def step(self, state: State, lanes: int, rng: np.random.Generator) -> State:
        (x,), count = self.variables, len(self.values)
        tiled = {own: np.tile(state[own], count) for own in self.tape.inputs if own is not x}
        tiled[x] = np.broadcast_to(self.values.repeat(lanes), (x.size, count * lanes))
        flat = np.broadcast_to(np.fmax(self.tape(tiled)[0], ops.IMPOSSIBLE), tiled[x].shape)
        logs = flat.reshape(x.size, count, lanes).swapaxes(0, 1)
        return {x: x.low + pick(np.exp(logs - logs.max(axis=0)), rng)}

    def marginal(self) -> Joint:
        (x,) = self.variables
        density = by_element(self.joint, x)
        assert density is not None
        logs = [substitute(density, {x: ar.constant(own)}) for own in self.values]
        summed = reduce(lambda a, b: ar.call(ops.LOG_ADD, a, b), logs)
        return self.joint.replacing({x}, self.joint.holding({x}), [Factor(summed, x.size)])


def enumeration(joint: Joint, x: Variable) -> Enumeration | None:
    if x.choices > _MOST_VALUES or (density := by_element(joint, x)) is None:
        return None
    return Enumeration(joint, x, Tape([density]))
