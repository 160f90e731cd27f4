"""Looking for a witness. Numbers may refute a goal; they never prove one."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple

from bayesteps import terms as tm
from bayesteps.refuting import systems
from bayesteps.refuting.arithmetic import ENCLOSED, Arithmetic, OutOfWork, Overflow, Undefined, Work, rounded
from bayesteps.refuting.matrices import MatrixEvaluator
from bayesteps.refuting.points import Point, Ranges, Slot
from bayesteps.terms.arithmetic import HALF, INFINITIES, INFINITY, ONE
from bayesteps.terms.binders import rewrite, substitute
from bayesteps.terms.expectations import is_law, law_of
from bayesteps.terms.goals import Goal
from bayesteps.terms.matrices import array_bound_by, probed, shape_of
from bayesteps.terms.symbols import ANY_SUBSCRIPTS, Symbol

ALLOWANCE = 6_000_000  # terms evaluated in floats; raised precision counts for more
_ATTEMPTS = 400
_MAX_DIGITS = 3_000
_FARTHEST_ROOT = 10**7  # beyond it, a small term could be lost beside the others
_LOST = 1e-12  # beside an integral, a value this small may have cancelled to 0 on the other side
_MAX_NESTING = 2  # of integrals

Sides = tuple[Any, Any]


@dataclass(frozen=True)
class Witness:
    """A point at which a goal fails, or for a ∝ perhaps two, and what the sides come to at each."""

    points: tuple[Point, ...]
    sides: tuple[Sides, ...]
    enclosed: bool  # interval arithmetic bears it out


class Result(NamedTuple):
    defined: bool  # whether a point was found at which the premises hold and both sides are defined
    witness: Witness | None = None
    gave_up: bool = False  # the work ran out before any point was evaluated


@lru_cache(maxsize=2048)
def refute(goal: Goal, thorough: bool = False) -> Result:
    search = Search(goal, ALLOWANCE if thorough else ALLOWANCE // 4)
    found = search.run(thorough)
    if thorough and not found.witness and search.ranges.integrated:
        return found._replace(witness=Search(goal, ALLOWANCE, entries=2).run(False).witness)
    return found


def has_a_point(goal: Goal, sampled: bool = True) -> bool:
    """Whether the premises hold somewhere that the goal is defined, each integrand taken at one value.

    Unless it is `sampled`, only the domains of its parameters count.
    """
    guards = [
        own for term in goal.terms for own in term.find(tm.Guarded) if own.condition.symbols <= goal.symbols
    ]
    terms = (
        tuple(rewrite(own, _integrand) for own in goal.terms)
        if sampled
        else tuple(replace(own, body=ONE) for own in guards)
    )
    return refute(Goal(ONE, ONE, goal.premises, also_defined=terms)).defined


def is_closed(goal: Goal) -> bool:
    """Whether interval arithmetic can evaluate it: it has no limiting process, and no equation to solve."""
    return not any(
        isinstance(own, tm.Integral | tm.Derivative | tm.Partial | tm.Limit | tm.SquareRoot)
        or (isinstance(own, tm.Sum) and own.high == INFINITY)
        or (isinstance(own, tm.Call) and own.function not in ENCLOSED)
        or (own in goal.premises and isinstance(own, tm.Condition) and own.relation == "=")
        for own in goal.everything.find(tm.Term)
    )


def _integrand(term: tm.Term) -> tm.Term:
    if isinstance(term, tm.Sum) and term.high == INFINITY:
        return replace(term, high=term.low + ONE)
    if isinstance(term, tm.OverSample) and term.law:
        return replace(term, law=None)
    if not isinstance(term, tm.Integral):
        return term
    if shape_of(term) or array_bound_by(term):
        return (
            term.body if array_bound_by(term) else substitute(term.body, {tm.Variable(term.variable): HALF})
        )
    above, below = term.high in INFINITIES, term.low in INFINITIES
    middle = (term.low + term.high) * HALF
    inside = HALF if above and below else term.low + ONE if above else term.high - ONE if below else middle
    return substitute(term.body, {tm.Variable(term.variable): inside}) + ONE


def _nesting(term: tm.Integral) -> int:
    """How many integrals must be computed one inside another."""
    inner = [own for own in term.body.find(tm.Integral) if term.variable in own.symbols]
    return 1 + max(map(_nesting, inner), default=0)


class Search:
    def __init__(self, goal: Goal, allowance: int = ALLOWANCE // 4, entries: int = 1) -> None:
        if goal.everything.has_matrices:
            goal = replace(goal.map(probed), also_defined=tuple(map(probed, goal.also_defined)))
        self.goal, self.work, self.ranges = goal, Work(allowance), Ranges(goal, entries)
        parts = list(goal.everything.find(tm.Term))
        self.nesting = max((_nesting(own) for own in parts if isinstance(own, tm.Integral)), default=0)
        self.nesting *= entries
        inexact = self.nesting or any(isinstance(own, tm.Sum) and own.high == INFINITY for own in parts)
        inexact = inexact or any(isinstance(own, tm.Limit) for own in parts)
        sloped = any(isinstance(own, tm.Derivative | tm.Partial) for own in parts)
        self.solves = any(
            own.relation == "=" for own in goal.premises
        )  # so a point may be only very near a root
        self.inexact, self.sloped = bool(inexact), sloped
        self.longest = max((len(str(own.value)) for own in parts if isinstance(own, tm.Number)), default=0)
        self.digits = 40 + 50 * self.solves if sloped and not inexact else None
        self.tolerance = 1e-3 if inexact else 1e-8
        self._evaluators: dict[tuple[int | None, bool, float], MatrixEvaluator] = {}
        self.encloses = is_closed(goal)
        self.span, self.defined = 0.0, False

    def run(self, thorough: bool) -> Result:
        if self.nesting > _MAX_NESTING:
            return Result(False, gave_up=True)
        wanted = (1 if self.nesting > 1 else 3 if self.inexact else 6) * (8 if thorough else 1)
        try:
            found = self._among(wanted)
            if (
                not found and thorough and not (self.inexact or self.sloped or self.solves)
            ):  # a very small difference
                self.digits, self.tolerance = 150 + self.longest, 1e-120
                found = self._among(6 * self.defined)
        except OutOfWork:
            return Result(self.defined, gave_up=not self.defined)
        return Result(self.defined or bool(found), found)

    def _among(self, wanted: int) -> Witness | None:
        """Try points until so many have been found at which the goal is defined."""
        for attempt in range(_ATTEMPTS if self.goal.everything.symbols else 1):
            if not wanted:
                break
            with suppress(Undefined):
                if found := self._try(self._satisfying(Point(self.ranges, attempt))):
                    return found
                wanted -= 1
        return None

    def _evaluator(
        self, point: Point, digits: int | None, intervals: bool = False, grid: float = 0.1
    ) -> MatrixEvaluator:
        if (key := (digits, intervals, grid)) not in self._evaluators:
            arithmetic = Arithmetic(digits, intervals, 1e-12 * self.solves)
            arithmetic.underflows = self.inexact
            self._evaluators[key] = MatrixEvaluator(arithmetic, self.work, self.goal.whole, grid)
        return self._evaluators[key].at(point)

    def _satisfying(self, point: Point, free: Collection[Slot] | None = None) -> Point:
        """The point, with one value changed for each equation among the premises so that it holds."""
        settled: set[Slot] = set()
        equations = [own.value for own in self.goal.premises if own.relation == "="]
        first = {tm.Variable(ANY_SUBSCRIPTS[0]): ONE}  # which the other elements may be like
        equations = [substitute(own, first) if any(map(is_law, own.symbols)) else own for own in equations]
        equations = sorted(
            (own for own in equations if own.symbols.isdisjoint(ANY_SUBSCRIPTS)), key=lambda t: t.size
        )
        for zero in (own for own in equations if not shape_of(own)):
            self._evaluator(point, 20)(zero)
            slots = [own for own in point.drawn if own[0] in zero.symbols and own not in settled]
            slots = [own for own in slots if free is None or own in free]
            slots.sort(key=lambda own: (own[0] not in self.ranges.whole, own[1], own[0]), reverse=True)
            slots = [own for own in slots if not is_law(own[0])] or slots
            turn = point.attempt % max(min(len(slots), 4), 1)
            for slot in (slots[turn:] + slots[:turn])[:4]:
                if (root := self._root(point, zero, slot)) is not None:
                    point = point.changed({slot: root})
                    settled.add(slot)
                    break
        system = [own for own in equations if shape_of(own)]
        return systems.satisfying(point, system, free, self.work) if system else point

    def _root(self, point: Point, zero: tm.Term, slot: Slot) -> Fraction | None:
        """A value in this slot at which the term is zero, by the secant method."""
        digits = self.digits if any(zero.find(tm.Derivative)) or any(zero.find(tm.Partial)) else None

        def f(x: Fraction) -> Fraction:
            self.work.spend(zero.size * (400 if digits else 60))
            return Fraction(float(self._evaluator(point.changed({slot: x}), digits)(zero)))

        with suppress(Undefined, ArithmeticError):
            a, b = (
                point.drawn[slot],
                point.drawn[slot] + (1 if slot[0] in self.ranges.whole else Fraction(1, 16)),
            )
            at_a, at_b = f(a), f(b)
            for _ in range(16):
                a, at_a, b = b, at_b, (b - at_b * (b - a) / (at_b - at_a)).limit_denominator(10**12)
                b = simple if abs((simple := b.limit_denominator(10**4)) - b) < 1e-12 else b
                if abs(b) > _FARTHEST_ROOT:
                    return None
                if (at_b := f(b)) == 0:
                    return b if b.denominator == 1 or slot[0] not in self.ranges.whole else None
        return None

    def sides(self, point: Point) -> Sides:
        """Both sides, if the premises hold at the point. Where floats overflow, more digits are used."""
        try:
            return self._sides(point, self.digits)
        except Overflow:
            return self._sides(point, self.digits or 20)

    def _sides(self, point: Point, digits: int | None) -> Sides:
        evaluate = self._evaluator(point, digits)
        self.work.spend(self.goal.everything.size * evaluate.arithmetic.cost)
        general = [own for own in self.goal.premises if not own.symbols.isdisjoint(ANY_SUBSCRIPTS)]
        for premise in (own for own in self.goal.premises if own not in general):
            _require(evaluate(premise))
        left, right, *_ = map(evaluate, self.goal.terms)
        self.span = max(self.span, evaluate.arithmetic.span)
        for premise in general:
            for subscripts in _instances(point, premise):
                _require(evaluate(premise, subscripts))
        return left, right

    def _try(self, point: Point) -> Witness | None:
        self.span = 0.0
        left, right = self.sides(point)
        if self.goal.varying is None:
            self.defined = True
            return self._confirmed([point], [(left, right)])
        if right == 0 and left == 0:
            raise Undefined
        self.defined |= bool(left and right)
        if left and right and (left < 0) != (right < 0):
            return self._confirmed([point], [(left, right)])
        moving = [slot for slot in point.drawn if self._varies(point, *slot)]
        for seed in range(12):
            other = point.moved([moving[seed % len(moving)]] if seed % 2 == 0 and moving else moving, seed)
            with suppress(Undefined):
                if (other := self._satisfying(other, moving)).drawn != point.drawn and any(
                    then := self.sides(other)
                ):
                    pairs = sorted([(point, (left, right)), (other, then)], key=lambda own: not all(own[1]))
                    if all(pairs[0][1]) and (found := self._confirmed(*map(list, zip(*pairs, strict=True)))):
                        return found
                    if seed % 2 and all(then):
                        break
        if not (left and right):
            raise Undefined
        return None

    def _varies(self, point: Point, name: Symbol, subscripts: tuple[int, ...]) -> bool:
        evaluate = self._evaluator(point, None)
        return any(
            x == name
            if isinstance(x, Symbol)
            else x.symbol == name and tuple(rounded(evaluate(own)) for own in x.subscripts) == subscripts
            for x in self.goal.varying or ()
        )

    def pair(self, sides: Sequence[Sides]) -> Sides:
        """The two numbers that should be equal."""
        (left, right), (then_left, then_right) = sides[0], sides[-1]
        if self.goal.varying is None:
            return left, right
        if len(sides) == 1:
            return left / right, abs(left / right)
        return (
            (left / right, then_left / then_right)
            if then_right != 0
            else (right / left, then_right / then_left)
        )

    def differ(self, a: Any, b: Any) -> bool:
        return bool(abs(a - b) > self.tolerance * max(abs(a), abs(b)))

    def _confirmed(self, points: list[Point], sides: list[Sides]) -> Witness | None:
        """A difference must stay the same in raised precision, on another grid, and in interval arithmetic.

        Integrals inside integrals stay in floats, where the grid's error is far above the rounding.
        """
        if not self.differ(*(rough := self.pair(sides))):
            return None
        digits = 22 if self.inexact else 2 * (self.digits or 30 + self.longest) + round(self.span)
        if digits > _MAX_DIGITS:
            raise Undefined

        def again(intervals: bool) -> list[Sides]:
            evaluators = (
                self._evaluator(own, None if self.nesting > 1 else digits, intervals, 0.23) for own in points
            )
            return [(own(self.goal.left), own(self.goal.right)) for own in evaluators]

        finer = again(False)
        if self.goal.varying is not None and not (all(finer[0]) and any(finer[-1])):
            return None
        a, b = self.pair(finer)
        if not self.differ(a, b) or abs((rough[0] - rough[1]) - (a - b)) > 0.01 * abs(a - b):
            return None
        if self.inexact and not (a and b) and abs(a - b) < _LOST:
            return None
        if self.encloses and 0 in (enclosed := self.pair(again(True)))[0] - enclosed[1]:
            return None
        return Witness(tuple(points), tuple(finer), self.encloses)

    def _pair_at(self, witness: Witness) -> Sides | None:
        with suppress(Undefined, OutOfWork, ZeroDivisionError):
            return self.pair([self.sides(own.changed({})) for own in witness.points])
        return None

    def fails_at(self, witness: Witness) -> bool:
        """Whether the goal fails, or has no value, at another goal's witness."""
        return (pair := self._pair_at(witness)) is None or self.differ(*pair)

    def surviving(self, witness: Witness, variants: Sequence[tuple[tm.Term, tm.Term]]) -> list[int]:
        """Which of some other pairs of sides may hold at a witness. What they share is evaluated once."""
        found: dict[int, list[Sides]] = {at: [] for at in range(len(variants))}
        held = []
        for point in witness.points:
            evaluate = self._evaluator(point.changed({}), self.digits)
            for at in list(found):
                left, right = map(probed, variants[at])
                try:
                    found[at].append((evaluate(left), evaluate(right)))
                except Overflow:
                    held.append(at)  # only more digits can tell
                    del found[at]
                except Undefined, OutOfWork:
                    del found[at]
        for at, sides in found.items():
            with suppress(ZeroDivisionError):
                held += [at] * (not self.differ(*self.pair(sides)))
        return held

    def gap_at(self, witness: Witness) -> Any:
        return pair[0] - pair[1] if (pair := self._pair_at(witness)) else None

    def dependence(self, witness: Witness, slots: Collection[Slot]) -> tuple[bool, bool]:
        """Whether each side changes with some values, near a witness. For a ∝, only a side's shape counts."""
        loose = Search(replace(self.goal, premises=()))
        found: tuple[bool, bool] | None = None
        for seed in range(0, 12, 3):
            with suppress(Undefined, OutOfWork):
                after = [loose.sides(own.moved(slots, seed)) for own in witness.points]
                shapes = [
                    (a[0] * b[-1], a[-1] * b[0]) if len(a) > 1 else (a[0], b[0])
                    for a, b in zip(zip(*witness.sides, strict=True), zip(*after, strict=True), strict=True)
                ]
                left, right = found or (False, False)
                found = (left or loose.differ(*shapes[0]), right or loose.differ(*shapes[1]))
        names = {name for name, _ in slots}
        return found or (
            not names.isdisjoint(self.goal.left.symbols),
            not names.isdisjoint(self.goal.right.symbols),
        )


def _require(indicator: Any) -> None:
    if indicator == 0:
        raise Undefined


def _instances(point: Point, premise: tm.Condition) -> Iterator[dict[Symbol, int]]:
    """A premise about w_i must hold for each element that was drawn."""
    used: dict[Symbol, set[int]] = {own: set() for own in ANY_SUBSCRIPTS if own in premise.symbols}
    for element in premise.find(tm.Variable):
        names = {element.symbol, law_of(element.symbol)}
        for subscripts in [own for name, own in point.drawn if name in names]:
            for index, value in zip(element.subscripts, subscripts, strict=False):
                if isinstance(index, tm.Variable) and index.symbol in used:
                    used[index.symbol].add(value)
    for values in product(*(sorted(own) for own in used.values())):
        yield dict(zip(used, values, strict=True))
