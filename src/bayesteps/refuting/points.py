"""Points at which to try a claim: small, simple values first, drawn when they are first asked for."""

from collections.abc import Collection
from dataclasses import dataclass, field
from fractions import Fraction
from random import Random

from bayesteps.terms import Condition, Guarded, Integral, Number, Variable
from bayesteps.terms.analysis import bound_on, rational
from bayesteps.terms.expectations import is_law, law_of
from bayesteps.terms.goals import Goal
from bayesteps.terms.matrices import array_bound_by
from bayesteps.terms.symbols import Symbol

_SIZES = (2, 3, 2, 1, 4, 3, 5, 2, 6, 3, 7, 1, 9, 4, 12, 2, 17)
_ORDERS = (1, 2, 1, 2, 0, 3, 0)  # above the least that a matrix's size can be
_ENTRIES, _DIAGONAL, _OFF_DIAGONAL = (-2, -1, 1, 2, 3), (3, 4, 5), (-1, 1, 1, 0)
_POOLS = [
    [Fraction(value) for value in pool.split()]
    for pool in (
        "1 2 3",
        "-2 -1 1 2 3",
        "2 3 4",
        "1/2 1/3 2/3 1/4 3/4",
        "1/2 3/2 5/2 3/4 7/4 2 3",
        "-5/2 -3/2 -1/2 -3/4 1/2 3/2 5/4",
        "1/2 3/4 1 2 5 7 12",
        "-12 -7 -3 -1/5 1/10 4 9 20",
    )
]
_SHARES = [value for pool in _POOLS for value in pool if 0 < value < 1 and value.denominator < 5]
_CHANCES = [
    tuple(map(Fraction, own.split())) for own in ("1/2 1/2", "1/4 1/4 1/8 3/8", "1/3 2/3", "1/2 1/3 1/6")
]
Slot = tuple[Symbol, tuple[int, ...]]


class Ranges:
    """For each symbol, whether it is whole, and the bounds that the premises give it outright."""

    def __init__(self, goal: Goal, entries: int = 1) -> None:
        self.entries = entries  # of a vector that is integrated over
        guards = [own.condition for own in goal.everything.find(Guarded)]
        self.counts, self.subscripts = goal.counts, goal.subscripts - goal.sizes
        # A claim with k! in it may hold only for whole k, so no other k is tried.
        self.whole = goal.whole.union(*(own.symbols for own in goal.everything.find(Condition) if own.whole))
        self.low = dict.fromkeys(goal.counts, Fraction(0))
        self.arrays = goal.arrays | {law_of(x): own for x, own in goal.arrays.items()}
        self.dimensions = goal.dimensions
        integrated = filter(None, map(array_bound_by, goal.everything.find(Integral) if goal.arrays else ()))
        self.integrated = {x for own in integrated for x in (own.rows * own.columns).symbols}  # their sizes
        self.high: dict[Symbol, Fraction] = {}
        self.closed: set[Symbol] = set()  # a whole number that may equal its lower bound
        numbers = {own.value for own in goal.everything.find(Number)}
        self.landmarks = sorted(own for own in numbers if 5 < abs(own) < 1e6)
        for condition in (own for own in (*goal.premises, *guards) if own.relation != "="):
            x = next((own.symbol for own in condition.find(Variable)), None)
            if not x or not (bound := bound_on(x, condition)) or (end := rational(bound.end)) is None:
                continue
            if not bound.lower:
                self.high[x] = min(end, self.high.get(x, end))
            elif x not in self.low or end > self.low[x]:
                self.low[x] = end
                self.closed = self.closed - {x} if bound.strict else self.closed | {x}


@dataclass
class Point:
    ranges: Ranges
    attempt: int
    drawn: dict[Slot, Fraction] = field(default_factory=dict)
    seed: str = ""

    def value(self, name: Symbol, subscripts: tuple[int, ...] = ()) -> Fraction:
        if (name, subscripts) not in self.drawn:
            self.drawn[name, subscripts] = self._draw(name, subscripts)
        return self.drawn[name, subscripts]

    @property
    def chances(self) -> tuple[Fraction, ...]:
        """The probability of each outcome, for variables whose distribution is unknown."""
        return _CHANCES[self.attempt % len(_CHANCES)]

    def _draw(self, name: Symbol, subscripts: tuple[int, ...]) -> Fraction:
        ranges, attempt = self.ranges, self.attempt
        if is_law(name) and attempt % 3 == 2 and set(subscripts[:-1]) - {1}:  # all the elements are alike
            return self.value(name, (1,) * (name.rank - 1) + subscripts[-1:])
        random = Random(f"{attempt}{self.seed}{name.spelling}{'[]' * bool(subscripts)}{subscripts}")
        if name.domain == "event":
            return Fraction(random.random() < 0.6)
        if array := ranges.arrays.get(name):
            place = subscripts[array.symbol.rank :]
            is_dominant = array.structure == "definite" or (
                array.structure == "symmetric" and attempt % 4 < 3
            )
            is_dominant &= len(place) > 1
            entries = _ENTRIES if not is_dominant else _DIAGONAL if place[0] == place[1] else _OFF_DIAGONAL
            return Fraction(random.choice(entries))
        low, high = ranges.low.get(name), ranges.high.get(name)
        pool = _POOLS[attempt % len(_POOLS) if attempt < 3 * len(_POOLS) else random.randrange(len(_POOLS))]
        counting = subscripts and not attempt and not self.seed  # the first sample tried is 1, 2, ...
        value = pool[(sum(subscripts) - 1) % len(pool)] if counting else random.choice(pool)
        if name in ranges.subscripts and not subscripts:
            return Fraction(1 if attempt % 4 < 3 else 2)
        if name in ranges.dimensions and low is not None:
            steps = (
                (ranges.entries - 1,)
                if name in ranges.integrated
                else _ORDERS[: 1 if not attempt else 5 if attempt < 12 else 7]
            )
            return low // 1 + (name not in ranges.closed) + Fraction(random.choice(steps))
        if name in ranges.whole and low is not None:
            first = low // 1 + (name not in ranges.closed or low % 1 != 0)
            size = _SIZES[attempt % len(_SIZES)]
            step = (
                size - 1
                if name == Symbol("n")
                else random.randrange(size + 1)
                if name in ranges.counts
                else random.randrange(4)
            )
            step += (
                abs(int(random.choice(ranges.landmarks))) if ranges.landmarks and attempt % 11 == 10 else 0
            )
            return Fraction(
                first + step
                if high is None
                else min(first + step % 2 if high - low < 2 else first + step, high // 1)
            )
        if ranges.landmarks and attempt >= len(_POOLS) and random.random() < 0.4:
            value += random.choice(ranges.landmarks) * random.choice((1, -1))
        if low is not None and high is not None:
            value = low + (high - low) * random.choice(_SHARES)
        elif low is not None or high is not None:
            value = low + abs(value) if low is not None else (high or 0) - abs(value)
        return Fraction(round(value)) if name in ranges.whole else value

    def moved(self, slots: Collection[Slot], seed: int) -> Point:
        """A point that differs from this one only in these slots."""
        other = Point(self.ranges, self.attempt + seed // 3, seed=f"moved {seed}")
        return self.changed({slot: other.value(*slot) for slot in slots})

    def changed(self, values: dict[Slot, Fraction]) -> Point:
        return Point(self.ranges, self.attempt, self.drawn | values, self.seed)
