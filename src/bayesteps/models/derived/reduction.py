"""Reducing a sum over the data to a few numbers, so that a sweep does not visit the data."""

import itertools
import operator
from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any, NamedTuple

import sympy as sp

from bayesteps.models.derived.tape import Slot, Tape

Terms = dict[sp.Expr, sp.Expr]
_HIGHEST_POWER = 4


class Square(NamedTuple):
    """weight × (Σ coefficient × p)², with the coefficient of each p in `line`."""

    weight: Slot
    line: dict[sp.Expr, Slot]


def summed(tape: Tape, body: sp.Expr, axis: sp.Symbol) -> Slot:
    """The sum over one subscript. It is taken afresh in each sweep only if the unknowns cannot come out."""
    if not tape.varies(body):
        return tape(body).total(axis)

    def is_outer(part: sp.Expr) -> bool:
        return axis not in part.free_symbols

    factors = sp.Mul.make_args(body)
    moving = [own for own in factors if tape.varies(own) and not is_outer(own)]
    if len(moving) == 1 and moving[0].is_Pow and moving[0].exp == 2:
        line = separated(moving[0].base, tape.varies, is_outer)
        if line is not None:
            outer = sp.Mul(*filter(is_outer, factors))
            weight = sp.Mul(*(own for own in factors if not is_outer(own) and own not in moving))
            return tape(outer) * _squares(tape, tape(weight), line, axis)
    terms = separated(body, tape.varies, is_outer)
    if terms is None:
        return tape(body).total(axis)
    return reduce(operator.add, (tape(outer) * tape(known).total(axis) for outer, known in terms.items()))


def separated(
    expr: sp.Expr, varies: Callable[[sp.Expr], bool], is_outer: Callable[[sp.Expr], bool]
) -> Terms | None:
    """A formula as a sum of (outer unknowns) × (known values), or None. Known parts stay whole."""
    if not varies(expr):
        return {sp.S.One: expr}
    if is_outer(expr):
        return {expr: sp.S.One}
    if expr.is_Pow and expr.exp.is_Integer and 1 < expr.exp <= _HIGHEST_POWER:
        args = [expr.base] * int(expr.exp)
    elif expr.is_Add or expr.is_Mul:
        args = list(expr.args)
    else:
        return None
    parts = [part.items() for arg in args if (part := separated(arg, varies, is_outer)) is not None]
    if len(parts) < len(args):
        return None
    terms: Terms = {}
    choices = [[item] for part in parts for item in part] if expr.is_Add else itertools.product(*parts)
    for choice in choices:
        outer, known = (sp.Mul(*side) for side in zip(*choice, strict=True))
        terms[outer] = terms.get(outer, sp.S.Zero) + known
    return terms


def ratio(top: Any, bottom: Any) -> Any:
    return top / (bottom + (bottom == 0))  # an empty group, or a column of zeros, has nothing to fit


def _squares(tape: Tape, weight: Slot, line: Terms, axis: sp.Symbol) -> Slot:
    squares = []
    for size, slopes in completed(tape, Square(weight, columns(tape, line)), axis):
        centred = reduce(operator.add, (slope * tape(p) for p, slope in slopes.items()))
        squares.append(size * (centred * centred))
    return reduce(operator.add, squares)


def columns(tape: Tape, line: Terms) -> dict[sp.Expr, Slot]:
    """A line's coefficients in the order for `completed`: an intercept first, so that it centres the rest."""
    return {p: tape(line[p]) for p in sorted(line, key=lambda p: (p == 1, not line[p].is_number))}


def completed(tape: Tape, square: Square, axis: sp.Symbol) -> Iterator[Square]:
    """Σ w (z₁p₁ + z₂p₂ + ... + r)² as a few squares, by completing the square in each unknown p in turn.

    For Σ(y - μ)² this gives n(μ - ȳ)² + Σ(y - ȳ)². No term is negative, so no digits cancel.
    """
    left = dict(square.line)
    for p in square.line:
        z = left.pop(p)
        weighted = square.weight * z
        size, line = (weighted * z).total(axis), {p: tape.one}
        for other, rest in left.items():
            slopes = []
            for _ in range(2):  # the second fit takes up the rounding of the first
                slopes.append(tape.apply(ratio, (weighted * rest).total(axis), size))
                rest = rest - slopes[-1] * z
            left[other], line[other] = rest, slopes[0] + slopes[1]
        yield Square(size, line)
