"""A recorded sweep, bound to data: checking the values, choosing a start, and running the chains."""

import copy
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from bayesteps.models.derived import modes
from bayesteps.models.derived.layout import Layout
from bayesteps.models.derived.network import Variable
from bayesteps.models.derived.program import Check, Program, Update
from bayesteps.models.derived.tape import play
from bayesteps.sampling import gibbs
from bayesteps.sampling.gibbs import State
from bayesteps.sampling.inputs import Floats

_WORDS = {
    (1,): "positive",
    (0, 1): "at least 0",
    (-1,): "negative",
    (-1, 0): "at most 0",
    (-1, 1): "other than 0",
}
_TESTS = {
    (1,): np.greater,
    (0, 1): np.greater_equal,
    (-1,): np.less,
    (-1, 0): np.less_equal,
    (-1, 1): np.not_equal,
}
_WARM_UP = 3  # rounds of fitting the locations and drawing the rest


class Sampler:
    """The Gibbs sampler for one data set. Call it with NumPy's floating-point warnings off."""

    def __init__(
        self, program: Program, values: Mapping[Variable, Any], layout: Layout, rng: np.random.Generator
    ) -> None:
        self.program, self.layout, self.rng = program, layout, rng
        tape = program.tape
        #: The registers for a lone chain, and for several side by side.
        self.lone = list(tape.registers)
        self.lone[tape.layout.register] = layout
        for own, value in values.items():
            self.lone[tape.slots[own].register] = value
        play(tape.setup, self.lone)
        self.many = [own[:, None] if isinstance(own, np.ndarray) else own for own in self.lone]
        self.shapes = {own: layout.shape(frozenset(own.axes)) for own in program.unknowns}
        if empty := [own.name for own, shape in self.shapes.items() if shape == (0,)]:
            raise ValueError(f"{empty[0]} has no elements, because the data are empty")
        self._places = [tape.slots[own].register for own in program.unknowns]
        self._plan = [
            (own, tape.slots[own.unknown].register, self.shapes[own.unknown]) for own in program.sweep
        ]
        self._require((own for own in program.checks if not own.value.varies), self.lone)
        self._require((own for own in program.needs if not own.value.varies), self.lone)

    def _require(self, checks: Iterable[Check], registers: list[Any]) -> None:
        for check in checks:
            play(check.operations, registers)
            value, (expr, signs, whole) = registers[check.value.register], check.bound
            key = tuple(sorted(signs))
            good = _TESTS[key](value, 0) if key in _TESTS else np.isfinite(value)
            if whole:
                good &= value == np.floor(value)
            if good.all():
                continue
            at = np.unravel_index(good.argmin(), good.shape)
            place = self.layout.place(check.value.level, int(at[0]) if at else 0)
            wanted = " and ".join(filter(None, ["a whole number" * whole, _WORDS.get(key)]))
            if check.subject:
                raise ValueError(
                    f"the posterior is improper: the full conditional of {check.subject.name} "
                    f"needs {expr} to be {wanted}, but it is {value[at]:g}"
                )
            inside = self.program.network.inside(expr)
            if expr == inside[0].symbol:
                raise ValueError(
                    f"{inside[0].name} must be {wanted}, but {inside[0].name}{place} is {value[at]:g}"
                )
            raise ValueError(
                f"the model does not allow the value of {' or '.join(own.name for own in inside)}: "
                f"{expr} must be {wanted}, but it is {value[at]:g}" + f" at {place}" * bool(place)
            )

    def _drawn(self, update: Update, chains: int, centred: bool = False) -> Any:
        registers = self.many
        play(update.before, registers)
        arguments = [registers[own.register] for own in update.arguments]
        shape = (*self.shapes[update.unknown], chains)
        variate = update.draw(self.rng, arguments, shape)
        registers[update.variate.register] = 0 * variate if centred else variate
        play(update.after, registers)
        return registers[update.result.register]

    def start(self, given: Mapping[Variable, Floats], chains: int, weights: modes.Weights | None) -> State:
        """The given values, and for the other unknowns values that suit the data.

        Locations are fitted to the data alone, and the rest drawn given them. With nothing given, every
        other chain starts its locations at their prior means instead. If prior and data each hold a mode,
        the chains then disagree, and R-hat says so. But if one of the modes is negligible, all the chains
        start at the other.
        """
        at_prior = modes.NONE if given else self._weighed(weights) if weights else modes.HALF
        return self._start(given, chains, at_prior)

    def _weighed(self, weights: modes.Weights) -> slice:
        trial = copy.copy(self)  # with its own random numbers, so that the choice does not hang on the seed
        trial.rng, trial.many = np.random.default_rng(0), list(self.many)
        trial._start({}, modes.TRIAL_CHAINS, modes.HALF)
        return modes.chains_at_the_prior(lambda sweeps: trial._log_masses(weights, sweeps))

    def _log_masses(self, weights: modes.Weights, sweeps: int) -> Floats:
        """Move the trial chains on, and estimate the mass of the mode that each is in, up to one factor."""
        registers, chains = self.many, modes.TRIAL_CHAINS
        masses = np.zeros(chains)
        for left in reversed(range(sweeps)):
            for (update, at, _), density in zip(self._plan, weights.draws, strict=True):
                value = self._drawn(update, chains)
                if not left:
                    play(density.operations, registers)
                    for term in density.terms:  # a certain outcome has a term 0 log 0
                        each = np.broadcast_to(registers[term.register], value.shape)
                        masses -= np.nansum(each.reshape(-1, chains), axis=0)
                registers[at] = value
        play(weights.joint.operations, registers)
        return masses + sum(registers[term.register] for term in weights.joint.terms)

    def _start(self, given: Mapping[Variable, Floats], chains: int, at_prior: slice) -> State:
        program, registers = self.program, self.many
        places = dict(zip(program.unknowns, self._places, strict=True))
        for own, at in places.items():
            registers[at] = given[own] if own in given else np.full((*self.shapes[own], chains), _inside(own))
        if len(given) < len(places):
            fits = [own for own in program.fits if own.unknown not in given]
            fitted = {own.unknown for own in fits}
            free = [own for own in program.updates if own.unknown not in given]
            free.sort(key=lambda own: (own.unknown in fitted, not own.unknown.symbol.is_integer))
            rest = [own for own in free if own.unknown not in fitted]
            self._require((own for own in program.checks if self._is_about(own, given)), registers)
            # The variances do not yet suit the data's units, and their noise could throw a fit to the prior.
            self._settle(fits + rest, places, chains, centred=fitted & program.centres.keys())
            self._settle((fits + rest) * (_WARM_UP - 1), places, chains)
            for own, centre in program.centres.items():
                registers[places[own]][at_prior] = registers[centre.register]
            self._settle(free, places, chains)
        self._require((own for own in program.checks if self._is_about(own, given, any)), registers)
        return [registers[at] for at in self._places]

    def _is_about(self, check: Check, given: Mapping[Variable, Floats], rule: Any = all) -> bool:
        return bool(check.unknowns) and rule(own in given for own in check.unknowns)

    def _settle(
        self,
        updates: Iterable[Update],
        places: Mapping[Variable, int],
        chains: int,
        centred: Collection[Variable] = (),
    ) -> None:
        for update in updates:
            value, at = self._drawn(update, chains, update.unknown in centred), places[update.unknown]
            self.many[at] = np.where(np.isfinite(value), value, self.many[at])  # an empty group has no fit

    def _noise(self, sweeps: int, chains: int) -> list[Floats]:
        return [
            own.draw(self.rng, [self.many[slot.register] for slot in own.arguments], (sweeps, *shape, chains))
            for own, _, shape in self._plan
            if own.is_steady
        ]

    def _step(self, state: State, noise: Sequence[Any]) -> State:
        lanes = state[0].shape[len(self.program.unknowns[0].axes[:1]) :]
        registers, numbers = self.many if lanes else self.lone, iter(noise)
        for at, value in zip(self._places, state, strict=False):
            registers[at] = value
        for update, at, shape in self._plan:
            if update.is_steady:
                registers[update.variate.register] = next(numbers)
            else:
                play(update.before, registers)
                arguments = [registers[own.register] for own in update.arguments]
                registers[update.variate.register] = update.draw(self.rng, arguments, shape + lanes)
            play(update.after, registers)
            registers[at] = registers[update.result.register]
        return [registers[at] for at in self._places]

    def _require_possible(self, block: State) -> None:
        for own, values in zip(self.program.unknowns, block, strict=True):
            least, most = values.min(), values.max()
            if not np.isfinite(most - least):
                raise ValueError(
                    f"the draws of {own.name} left the range of a float: the posterior may be improper, "
                    "or the data may need other units"
                )
            if least < 0 and own.symbol.is_nonnegative:
                raise ValueError(
                    f"the posterior is improper: the full conditional of {own.name} has a negative rate"
                )

    def run(self, start: State, draws: int, burn_in: int) -> dict[str, Any]:
        width = max(max(self.layout.shape(level), default=1) for level in {frozenset(), *self.program.levels})
        steady = all(own.is_steady for own in self.program.sweep)
        sweep = gibbs.Sweep(self._step, self._noise, steady, max(width, 1))
        kept = gibbs.run(sweep, start, draws, burn_in, self._require_possible)
        pairs = zip(self.program.unknowns, kept, strict=True)
        return {
            own.name: values.astype(np.int64) if own.symbol.is_integer else values for own, values in pairs
        }


def _inside(own: Variable) -> float:
    """A plain value in the support, as far as its ends are numbers."""
    assert own.support is not None
    low, high = (float(end) if end.is_number else np.nan for end in (own.support.low, own.support.high))
    if own.support.whole:
        return low if np.isfinite(low) else 0.0
    return (
        (low + high) / 2
        if np.isfinite(high - low)
        else low + 1
        if np.isfinite(low)
        else float(low != -np.inf)
    )
