"""Factorising a block's joint normal, by completing the square in one member after another.

What is left after each is free of that member. So the last member is drawn with all the others integrated
out, the one before it given the last, and so on: together, one exact draw of the block.

Squares are merged two at a time and never multiplied out (Givens rotations, without their square roots).
A precision matrix would square the condition number, and lose the slope of a covariate that sits at 1e9.
"""

from typing import Any

import sympy as sp

from bayesteps.models.derived.blocks import Block, Term, in_powers
from bayesteps.models.derived.network import Variable
from bayesteps.models.derived.reduction import Square, columns, completed, ratio, separated
from bayesteps.models.derived.tape import Slot, Tape

#: The part of the quadratic that is no square, as a symmetric matrix. 1 stands for the constant.
Products = dict[tuple[sp.Expr, sp.Expr], Slot]


def factorised(tape: Tape, block: Block) -> list[tuple[Variable, Square]]:
    """The members in the order of drawing, each with a square that holds only it and those before it."""
    symbols, kept = [x.symbol for x in block.members], block.members[0].axes
    grouped: list[Square] = []  # one for each value of the kept subscript
    squares: list[Square] = []
    products: Products = {}
    for term in block.terms:
        if term.left != term.right:
            total = tape(term.weight / 2)
            for axis in reversed(term.axes):
                total = total.total(axis)
            _add(products, (term.left, term.right), total)
            _add(products, (term.right, term.left), total)
        elif any(x.axes and term.left.has(x.symbol) for x in block.members):
            grouped += _reduced(tape, term, symbols, [axis for axis in term.axes if axis not in kept])
        else:
            squares += _reduced(tape, term, symbols, list(term.axes))
    found = []
    for x in (x for x in block.members if x.axes):
        pivot, grouped = _eliminated(tape, x.symbol, grouped)
        found.append((x, pivot))
    for own in grouped:
        squares += completed(tape, own, kept[0])
    for x in (x for x in block.members if not x.axes):
        pivot, squares = _eliminated(tape, x.symbol, squares)
        found.append((x, _with_products(tape, x.symbol, pivot, products)))
    return found[::-1]


def _add(sums: dict[Any, Slot], key: Any, value: Slot) -> None:
    sums[key] = sums[key] + value if key in sums else value


def _reduced(tape: Tape, term: Term, symbols: list[sp.Expr], axes: list[sp.Symbol]) -> list[Square]:
    """A square summed over some subscripts, as a few squares. Sums of known values go in the set-up."""

    def is_outer(part: sp.Expr) -> bool:
        return part.free_symbols.isdisjoint(axes)

    line = separated(term.left, tape.varies, is_outer) or in_powers(term.left, symbols)
    assert line is not None
    outer = sp.Mul(*filter(is_outer, sp.Mul.make_args(term.weight)))
    squares = [Square(tape(term.weight / outer), columns(tape, line))]
    for axis in reversed(axes):
        squares = [part for own in squares for part in completed(tape, own, axis)]
    found = []
    for weight, reduced in squares:
        slopes: dict[sp.Expr, Slot] = {}
        for p, column in reduced.items():
            for symbol, coefficient in (in_powers(p, symbols) or {}).items():
                _add(slopes, symbol, column * tape(coefficient))
        if slopes.keys() - {sp.S.One}:
            found.append(Square(tape(outer) * weight, slopes))
    return found


def _eliminated(tape: Tape, x: sp.Expr, squares: list[Square]) -> tuple[Square, list[Square]]:
    """The same sum as one square in x, whose coefficient is 1 and is left out, and squares free of x."""
    zero = tape(sp.S.Zero)
    pivot, rest = Square(zero, {}), [own for own in squares if x not in own.line]
    for weight, line in sorted(
        (own for own in squares if x in own.line), key=lambda own: own.line[x] is not tape.one
    ):
        z, line = line[x], {p: slope for p, slope in line.items() if p != x}
        if pivot.weight is zero and z is tape.one:
            pivot = Square(weight, line)
            continue
        size = pivot.weight + weight * z * z
        old, new = tape.apply(_share, pivot.weight, size), tape.apply(ratio, weight * z, size)
        merged, apart = {p: new * slope for p, slope in line.items()}, line
        for p, slope in pivot.line.items():
            _add(merged, p, old * slope)
            apart[p] = apart.get(p, zero) - z * slope
        if apart.keys() - {sp.S.One}:
            rest.append(Square(weight * old, apart))
        pivot = Square(size, merged)
    return pivot, rest


def _share(part: Any, whole: Any) -> Any:
    return (part + (whole == 0)) / (whole + (whole == 0))  # a square that says nothing of x passes on whole


def _with_products(tape: Tape, x: sp.Expr, pivot: Square, products: Products) -> Square:
    """Take the products that hold x into its square, and leave in their place what that does not use."""
    cross = {q: value for (p, q), value in products.items() if p == x}
    if not cross:
        return pivot
    for key in [key for key in products if x in key]:
        del products[key]
    zero, weight = tape(sp.S.Zero), pivot.weight
    own = cross.pop(x, zero)
    size = weight + own
    pairs = {p: (pivot.line.get(p, zero), cross.get(p, zero)) for p in pivot.line | cross}
    for p, (r, h) in pairs.items():
        for q, (s, k) in pairs.items():
            _add(products, (p, q), (weight * (own * r * s - r * k - h * s) - h * k) / size)
    return Square(size, {p: (weight * r + h) / size for p, (r, h) in pairs.items()})
