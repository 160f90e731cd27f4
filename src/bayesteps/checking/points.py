"""Points at which to try a claim: small, simple values first, drawn when they are first asked for."""

from collections.abc import Collection
from dataclasses import dataclass, field
from fractions import Fraction
from random import Random

from bayesteps.checking.problem import Problem
from bayesteps.latex import tree
from bayesteps.latex.alphabet import shown
from bayesteps.latex.tree import Node

_SIZES = (2, 3, 2, 1, 4, 3, 5, 2, 6, 3, 7, 1, 9, 4, 12, 2, 17)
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
_Slot = tuple[str, tuple[int, ...]]


class Ranges:
    """For each name, whether it is whole, and the bounds that the premises give it outright."""

    def __init__(self, problem: Problem) -> None:
        premises, nodes = problem.premises, problem.nodes
        self.means = {mean.key: mean for mean in problem.means}
        everything = Node("add", None, *nodes, *dict.fromkeys(value for value, _ in premises.facts))
        self.counts, self.subscripts = premises.counts, premises.subscripts
        # A claim with k! in it may hold only for whole k, so no other k is tried.
        factorials = [node.args[1] for node in everything.walk() if node.op == "where" and node.value.whole]
        self.whole = premises.whole.union(*(node.names for node in factorials)) - self.means.keys()
        self.low: dict[str, Fraction] = {name: Fraction(0) for name in premises.counts}
        self.high: dict[str, Fraction] = {}
        self.closed: set[str] = set()  # a whole number that may equal its lower bound
        self.landmarks = sorted(
            {node.value for node in everything.walk() if node.op == "number" and 5 < abs(node.value) < 1e6}
        )
        assumed = [(node.args[1], node.value) for node in everything.walk() if node.op == "where"]
        for value, bound in [*premises.facts, *assumed]:
            if (line := _line(value)) and not bound.signs >= {-1, 1}:
                name, slope, end = line
                if (1 in bound.signs) == (slope > 0):
                    if name not in self.low or end > self.low[name]:
                        self.low[name] = end
                        self.closed = self.closed | {name} if 0 in bound.signs else self.closed - {name}
                else:
                    self.high[name] = min(end, self.high.get(name, end))


def _line(node: Node) -> tuple[str, int, Fraction] | None:
    """(x, ±1, c), if the node is ±(x - c)."""
    if node.op in ("variable", "element"):
        return node.value, 1, Fraction(0)
    if (
        node.op == "mul"
        and len(node.args) == 2
        and node.args[0] == -tree.ONE
        and (line := _line(node.args[1]))
    ):
        return line[0], -line[1], line[2]
    if node.op == "add" and len(node.args) == 2:
        constant, other = sorted(node.args, key=lambda arg: arg.op != "number")
        if constant.op == "number" and (line := _line(other)):
            return line[0], line[1], line[2] - constant.value * line[1]
    return None


@dataclass
class Point:
    ranges: Ranges
    attempt: int
    drawn: dict[_Slot, Fraction] = field(default_factory=dict)
    seed: str = ""
    shifts: dict[str, Fraction] = field(default_factory=dict)

    def value(self, name: str) -> Fraction:
        return self.element(name, ())

    def element(self, name: str, subscripts: tuple[int, ...]) -> Fraction:
        if (name, subscripts) not in self.drawn:
            self.drawn[name, subscripts] = self._draw(name, subscripts) + self._shift(name)
        return self.drawn[name, subscripts]

    def _shift(self, name: str) -> Fraction:
        """What brings a sample to the mean that is stated for it."""
        if (mean := self.ranges.means.get(name)) is None:
            return Fraction(0)
        if name not in self.shifts:
            size = (
                min(int(self.value(mean.size.value) if mean.size.op == "variable" else mean.size.value), 1000)
                or 1
            )
            drawn = sum(self._draw(name, (k + 1,)) for k in range(size))
            self.shifts[name] = ((mean.value if mean.is_total else mean.value * size) - drawn) / size
        return self.shifts[name]

    def _draw(self, name: str, subscripts: tuple[int, ...]) -> Fraction:
        ranges, attempt = self.ranges, self.attempt
        random = Random(f"{attempt}{self.seed}{name}{subscripts}")
        low, high = ranges.low.get(name), ranges.high.get(name)
        pool = _POOLS[attempt % len(_POOLS) if attempt < 3 * len(_POOLS) else random.randrange(len(_POOLS))]
        counting = subscripts and not attempt and not self.seed  # the first sample tried is 1, 2, ...
        value = pool[(sum(subscripts) - 1) % len(pool)] if counting else random.choice(pool)
        if name in ranges.subscripts:
            return Fraction(1 if attempt % 4 < 3 else 2)
        if name in ranges.whole and low is not None:
            first = low // 1 + (name not in ranges.closed or low % 1 != 0)
            size = _SIZES[attempt % len(_SIZES)]
            step = (
                size - 1
                if name == "n"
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

    def moved(self, slots: Collection[_Slot], seed: int) -> "Point":
        """A point that differs from this one only in these slots."""
        point = Point(self.ranges, self.attempt, dict(self.drawn), self.seed)
        other = Point(self.ranges, self.attempt + seed // 3, seed=f"moved {seed}")
        point.drawn.update({slot: other.element(*slot) for slot in slots})
        return point

    def described(self, slots: Collection[_Slot]) -> dict[str, Fraction]:
        """Values under their printed names: sizes first, then single names, then the data."""
        order = sorted(slots, key=lambda slot: (slot[0] not in self.ranges.counts, bool(slot[1]), slot))
        return {_label(*slot): self.drawn[slot] for slot in order if not slot[0].startswith("#")}


def _label(name: str, subscripts: tuple[int, ...]) -> str:
    stem = tree.stem_of(name)
    digits = ("," if any(k > 9 for k in subscripts) else "").join(map(str, subscripts))
    return shown(f"{stem.removesuffix('^2')}_{digits}" + "^2" * stem.endswith("^2") if subscripts else stem)
