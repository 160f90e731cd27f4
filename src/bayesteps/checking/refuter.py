"""Looking for a counterexample. Numbers may refute a claim; they never prove one."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import mpmath

from bayesteps.checking.evaluation import Evaluator, OutOfWork, Work
from bayesteps.checking.points import Point, Ranges
from bayesteps.checking.problem import Problem
from bayesteps.checking.quadrature import Undefined
from bayesteps.checking.verdict import Counterexample
from bayesteps.latex import tree
from bayesteps.latex.premises import Fact
from bayesteps.latex.tree import Node

ALLOWANCE = 6_000_000  # nodes evaluated in floats; raised precision counts for more
_ATTEMPTS = 400
_MAX_DIGITS = 3_000
_MAX_NESTING = 2  # of integrals


class Finding(NamedTuple):
    defined: bool  # whether a point was found at which the premises hold and both sides are defined
    counterexample: Counterexample | None = None
    gave_up: bool = False  # the work ran out before any point was evaluated


def refute(problem: Problem, thorough: bool) -> Finding:
    return _Search(problem, Work(ALLOWANCE if thorough else ALLOWANCE // 4)).run(thorough)


def has_a_point(problem: Problem, conditions: list[Fact]) -> bool:
    """Whether the premises and the conditions hold together somewhere, each integrand taken at one value."""
    premises = replace(problem.premises, facts=[*problem.premises.facts, *conditions])
    return refute(
        Problem(tree.ONE, tree.ONE, premises, also=list(map(_integrand, problem.nodes))), thorough=False
    ).defined


def _integrand(node: Node) -> Node:
    if node.op != "integral":
        return node.with_args(_integrand)
    body, low, high = node.args
    ends = [end for end in (low, high) if end not in (tree.INFINITY, -tree.INFINITY)]
    inside = (
        (low + high) * tree.HALF
        if len(ends) == 2
        else low + tree.ONE
        if low in ends
        else high - tree.ONE
        if ends
        else tree.HALF
    )
    return tree.substitute(_integrand(body), {tree.variable(node.value): inside})


def _nesting(node: Node) -> int:
    """How many integrals must be computed one inside another."""
    inner = [own for own in node.args[0].walk() if own.op == "integral" and node.value in own.names]
    return 1 + max(map(_nesting, inner), default=0)


class _Search:
    def __init__(self, problem: Problem, work: Work) -> None:
        self.problem, self.work = problem, work
        self.ranges = Ranges(problem)
        parts = [own for node in problem.nodes for own in node.walk()]
        self.inexact = any(
            own.op == "integral" or (own.op == "sum" and own.args[2] == tree.INFINITY) for own in parts
        )
        self.nesting = max((_nesting(own) for own in parts if own.op == "integral"), default=0)
        self.nested = self.nesting > 1
        self.digits = (
            None
            if self.inexact
            else 40 + max((len(str(own.value)) for own in parts if own.op == "number"), default=0)
        )
        self.tolerance = (
            1e-3 if self.inexact else 1e-8 if any(own.op == "derivative" for own in parts) else 1e-30
        )
        self.span = 0.0
        self.defined = False

    def run(self, thorough: bool) -> Finding:
        if self.nesting > _MAX_NESTING:
            return Finding(False, gave_up=True)
        if thorough and self.digits:  # look for a very small difference too
            self.digits, self.tolerance = (
                self.digits + 110,
                self.tolerance ** (1 if self.tolerance > 1e-20 else 4),
            )
        wanted = (1 if self.nested else 3 if self.inexact else 6) * (8 if thorough else 1)
        wanted = wanted if any(node.names for node in self.problem.nodes) else 1
        try:
            for attempt in range(_ATTEMPTS):
                try:
                    found = self._try(Point(self.ranges, attempt))
                except Undefined:
                    continue
                wanted -= 1
                if found or not wanted:
                    return Finding(True, found)
        except OutOfWork:
            return Finding(self.defined, gave_up=not self.defined)
        return Finding(self.defined)

    def _sides(self, point: Point, digits: int | None, grid: float = 0.1) -> tuple[Any, Any]:
        premises = self.problem.premises
        evaluate = Evaluator(point, digits, self.work, premises.whole, grid)
        self.work.spend(sum(node.size for node in self.problem.nodes) * evaluate.cost)
        plain = [fact for fact in premises.facts if premises.subscripts.isdisjoint(fact[0].names)]
        for value, bound in plain:
            _check(evaluate(value), bound.signs)
        left, right, *_ = map(evaluate, self.problem.nodes)
        self.span = max(self.span, evaluate.span)
        for value, bound in (fact for fact in premises.facts if fact not in plain):
            for subscripts in self._subscripts(point, value):
                _check(evaluate(value, subscripts), bound.signs)
        return left, right

    def _subscripts(self, point: Point, fact: Node) -> Iterator[dict[str, Any]]:
        """A fact about w_i must hold for each element that was drawn."""
        letters = sorted(self.problem.premises.subscripts & fact.names)
        used: dict[str, set[int]] = {letter: set() for letter in letters}
        for own in (own for own in fact.walk() if own.op == "element"):
            for name, subscripts in list(point.drawn):
                for arg, value in zip(own.args, subscripts, strict=False):
                    if name == own.value and arg.op == "variable" and arg.value in used:
                        used[arg.value].add(value)
        for values in product(*(sorted(used[letter]) or [int(point.value(letter))] for letter in letters)):
            yield dict(zip(letters, values, strict=True))

    def _try(self, point: Point) -> Counterexample | None:
        self.span = 0.0
        left, right = self._sides(point, self.digits)
        if self.problem.wrt is None:
            self.defined = True
            return self._confirmed([point], [(left, right)]) if self._differ(left, right) else None
        if right == 0 or left == 0:
            raise Undefined
        self.defined = True
        if left / right < 0:
            return self._confirmed([point], [(left, right)])
        moving = [slot for slot in point.drawn if self._moves(point, *slot)]
        for seed in range(12):
            other = point.moved([moving[seed % len(moving)]] if seed % 2 == 0 and moving else moving, seed)
            try:
                then = self._sides(other, self.digits) if other.drawn != point.drawn else None
            except Undefined:
                continue
            if then and then[0] != 0 and then[1] != 0:
                if self._differ(left / right, then[0] / then[1]):
                    return self._confirmed([point, other], [(left, right), then])
                if seed % 2:
                    break
        return None

    def _moves(self, point: Point, name: str, subscripts: tuple[int, ...]) -> bool:
        evaluate = Evaluator(point, None, self.work, set())
        return any(
            x == name
            if isinstance(x, str)
            else x.value == name and tuple(round(evaluate(a)) for a in x.args) == subscripts
            for x in self.problem.wrt or ()
        )

    def _differ(self, a: Any, b: Any) -> bool:
        return bool(abs(a - b) > self.tolerance * max(abs(a), abs(b)))

    def _pair(self, sides: list[tuple[Any, Any]]) -> tuple[Any, Any]:
        """The two numbers that should be equal."""
        if self.problem.wrt is None:
            return sides[0]
        if any(right == 0 for _, right in sides):
            raise Undefined
        ratios = [left / right for left, right in sides]
        return ratios[0], ratios[1] if len(sides) > 1 else abs(ratios[0])

    def _confirmed(self, points: list[Point], sides: list[tuple[Any, Any]]) -> Counterexample | None:
        """A difference counts only if it stays the same in raised precision, and on another grid.

        Integrals inside integrals stay in floats, where the grid's error is far above the rounding.
        """
        digits = 22 if self.digits is None else 2 * self.digits + round(self.span)
        if digits > _MAX_DIGITS:
            raise Undefined
        finer = [self._sides(point, None if self.nested else digits, grid=0.23) for point in points]
        (a, b), (fine_a, fine_b) = self._pair(sides), self._pair(finer)
        if not self._differ(fine_a, fine_b) or abs((a - b) - (fine_a - fine_b)) > 0.01 * abs(fine_a - fine_b):
            return None
        first, second = _told_apart(fine_a, fine_b)
        if self.problem.wrt is None:
            text = f"the left side is {first} and the right side is {second}"
        else:
            text = f"left/right is {first}, " + (
                f"but it is {second}" if len(points) > 1 else "which is negative"
            )
        used = frozenset().union(*(node.names for node in self.problem.nodes))
        slots = [slot for slot in points[0].drawn if slot[0] in used]
        moved = [slot for slot in slots if points[-1].drawn[slot] != points[0].drawn[slot]]
        values = [(float(left), float(right)) for left, right in finer]
        then = values[1] if len(points) > 1 else None
        return Counterexample(points[0].described(slots), *values[0], points[-1].described(moved), then, text)


def _check(value: Any, signs: frozenset[int]) -> None:
    if (value > 0) - (value < 0) not in signs:
        raise Undefined


def _told_apart(a: Any, b: Any) -> tuple[str, str]:
    for digits in range(4, 200):
        first, second = (
            mpmath.nstr(
                mpmath.mpf(x) if isinstance(x, float | int) else x, digits, min_fixed=-5, max_fixed=9
            ).removesuffix(".0")
            for x in (a, b)
        )
        if first != second:
            break
    return first, second
