"""The value of a term that holds matrices, at a point that gives their sizes and their entries."""

import math
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from itertools import product
from typing import Any, assert_never

from bayesteps import terms as tm
from bayesteps.refuting import grids
from bayesteps.refuting.arithmetic import Undefined, rounded
from bayesteps.refuting.evaluation import Bound, Evaluator, Value
from bayesteps.refuting.grids import Grid
from bayesteps.terms.arithmetic import HALF, INFINITY, ZERO, number
from bayesteps.terms.binders import Binder, fresh, substitute
from bayesteps.terms.matrices import array_bound_by, shape_of

MAX_ORDER = 12
_MOST_INTEGRATED = 2  # entries of one variable


class MatrixEvaluator(Evaluator):
    def entries(self, term: tm.Term) -> Grid:
        """The value of a term that may be a matrix."""
        try:
            return list(self._grid(term, ())())
        except ArithmeticError, ValueError:
            raise Undefined from None

    def _closure(self, term: tm.Kind, bound: Bound) -> Value:
        if not term.has_matrices:
            return super()._closure(term, bound)
        if isinstance(term, tm.MatrixKind):
            return self._of_matrices(term, bound)
        if isinstance(term, Binder | tm.Expectation) and shape_of(term):
            return self._by_entries(term, bound, lambda i, j: self._entry(term, bound, i, j))
        if isinstance(term, tm.Integral) and (x := array_bound_by(term)):
            size = self._size(x, bound)
            return lambda: self._compiled(_over_entries(term, x, *size()), bound)()
        if isinstance(term, tm.Condition) and shape_of(term.value):
            return self._condition(term, self._compiled(term.value, bound))
        if isinstance(term, tm.Add | tm.Multiply) and shape_of(term):
            return self._combined(term, bound)
        return super()._closure(term, bound)

    def _size(self, term: tm.Term, bound: Bound) -> Callable[[], tuple[int, int]]:
        sizes = [self._compiled(own, bound) for own in shape_of(term) or ()]

        def size() -> tuple[int, int]:
            rows, columns = (rounded(own()) for own in sizes)
            if not 0 < min(rows, columns) <= max(rows, columns) <= MAX_ORDER:
                raise Undefined
            self.work.spend(self.arithmetic.cost * rows * columns)
            return rows, columns

        return size

    def _by_entries(self, term: tm.Term, bound: Bound, entry: Callable[[int, int], Any]) -> Value:
        size = self._size(term, bound)

        def value() -> Grid:
            rows, columns = size()
            return [[entry(i, j) for j in range(columns)] for i in range(rows)]

        return value

    def _entry(self, term: Binder | tm.Expectation, bound: Bound, i: int, j: int) -> Any:
        """That of a sum, an integral, a mean or a derivative."""
        if not (isinstance(term, tm.Derivative) and shape_of(term.at)):
            return self._compiled(replace(term, body=tm.Probed(term.body, (i, j))), bound)()
        body, (rows, columns) = term.body, self._size(term.at, bound)()
        if shape_of(body):
            body, j = tm.Probed(body, (j, 0)), 0
        if not (x := array_bound_by(term)):
            return self.maths.mpf(0)
        units = tuple(number(own == (i, j)) for own in product(range(rows), range(columns)))
        step: tm.Term = tm.Blocks(units, columns, x.rows, x.columns)
        step = step if x.structure == "general" else HALF * (step + tm.Transposed(step))
        t = replace(fresh(x.symbol, term), copy=100 + term.depth)
        return self._compiled(
            tm.Derivative(t, substitute(body, {x: term.at + tm.Variable(t) * step}), ZERO), bound
        )()

    def _combined(self, term: tm.Add | tm.Multiply, bound: Bound) -> Value:
        numbers, matrices = (
            [self._compiled(own, bound) for own in term.children if bool(shape_of(own)) == wanted]
            for wanted in (False, True)
        )
        if numbers if isinstance(term, tm.Add) else matrices[1:]:
            raise Undefined
        if isinstance(term, tm.Add):
            return lambda: grids.total(self.arithmetic, [own() for own in matrices])

        def scaled() -> Grid:
            scale = math.prod([own() for own in numbers])
            return [[scale * own for own in row] for row in matrices[0]()]

        return scaled

    def _condition(self, term: tm.Condition, value: Value) -> Value:
        """A matrix above 0 is positive definite."""

        def holds() -> bool:
            if term.relation == ">":
                return grids.is_definite(self.arithmetic, value())
            return not any(self.arithmetic.sign(own) for row in value() for own in row)

        return lambda: self.maths.mpf(holds())

    def _of_matrices(self, term: tm.MatrixKind, bound: Bound) -> Value:
        arithmetic = self.arithmetic
        match term:
            case tm.Array():
                return self._array(term, bound)
            case tm.Identity() | tm.Zeros():
                is_one = isinstance(term, tm.Identity)
                return self._by_entries(term, bound, lambda i, j: self.maths.mpf(is_one and i == j))
            case tm.Column():
                f = self._body(term.variable, term.body, bound)
                return self._by_entries(term, bound, lambda i, _: f(self.maths.mpf(i + 1)))
            case tm.Blocks():
                blocks = [[self._grid(own, bound) for own in row] for row in term.grid]
                return lambda: [
                    [entry for part in parts for entry in part]
                    for row in blocks
                    for parts in zip(*(own() for own in row), strict=True)
                ]
            case tm.MatrixProduct(factors):
                return self._product([self._compiled(own, bound) for own in factors], not shape_of(term))
        inside = self._grid(term.matrix, bound)
        match term:
            case tm.Transposed():
                return lambda: grids.transposed(inside())
            case tm.Inverse():
                return lambda: grids.inverse(arithmetic, inside())
            case tm.SquareRoot():
                return lambda: grids.root(arithmetic, inside())
            case tm.Determinant():
                return lambda: grids.solved(arithmetic, grid := inside(), [[]] * len(grid))[0]
            case tm.Trace():
                return lambda: arithmetic.total([row[at] for at, row in enumerate(inside())])
            case tm.Probed(_, (i, j)):
                return lambda: grids.entry(inside(), i, j)
            case tm.Probed():
                return lambda: arithmetic.total(
                    [
                        own * arithmetic.convert(Fraction(101, 101 + 37 * i + 59 * j * j))
                        for i, row in enumerate(inside())
                        for j, own in enumerate(row)
                    ]
                )
        assert_never(term)

    def _grid(self, term: tm.Term, bound: Bound) -> Value:
        value = self._compiled(term, bound)
        return value if shape_of(term) else lambda: [[value()]]

    def _product(self, factors: list[Value], is_a_number: bool) -> Value:
        def value() -> Any:
            grid = factors[0]()
            for other in (own() for own in factors[1:]):
                self.work.spend(self.arithmetic.cost * len(grid) * len(other) * len(other[0]))
                grid = grids.product(self.arithmetic, grid, other)
            return grid[0][0] if is_a_number else grid

        return value

    def _array(self, x: tm.Array, bound: Bound) -> Value:
        """Over a region that is only named, it is a multiple of the array that is drawn."""
        subscripts, is_vector = [self._compiled(own, bound) for own in x.subscripts], x.columns == number(1)

        def entry(i: int, j: int) -> Any:
            place = (
                [i + 1]
                if is_vector
                else [i + 1, j + 1]
                if x.structure == "general"
                else sorted([i + 1, j + 1])
            )
            at = (*(rounded(own()) for own in subscripts), *place)
            outcome = self._bound[x.symbol] if x.symbol in bound else 1
            return outcome(at) if callable(outcome) else outcome * self._value(x.symbol, at)

        grid = self._by_entries(x, bound, entry)

        def definite() -> Grid:
            if not grids.is_definite(self.arithmetic, found := grid()):
                raise Undefined
            return found

        return definite if x.structure == "definite" else grid


def _over_entries(term: tm.Integral, x: tm.Array, rows: int, columns: int) -> tm.Term:
    """As integrals of numbers, one inside another."""
    if rows * columns > _MOST_INTEGRATED:
        raise Undefined
    names = [replace(x.symbol, copy=x.symbol.copy + 100 * at + 100) for at in range(rows * columns)]
    entries = tuple(map(tm.Variable, names))
    values = {x: tm.Blocks(entries, columns, x.rows, x.columns), tm.Variable(x.symbol): entries[0]}
    body = substitute(term.body, values)
    for name in names:
        body = tm.Integral(name, body, ZERO if x.structure == "definite" else -INFINITY, INFINITY)
    return body
