"""Picking a formula's rows, and adding them up. A total is reduced to sufficient statistics if it has any."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from bayesteps.inference.graph import arithmetic as ar
from bayesteps.inference.graph import operations as ops
from bayesteps.inference.graph.arithmetic import ONE, ZERO
from bayesteps.inference.graph.least_squares import ROUNDING, orthogonalised
from bayesteps.inference.graph.nodes import (
    Call,
    Constant,
    Element,
    Groups,
    Index,
    Node,
    Numbers,
    Product,
    Sum,
    Take,
    Total,
    Variable,
    tidy,
    tidy_index,
    walk,
)

_GLANCE = 1024  # rows; if so many all differ, the others are not compared


def _picked(column: Any, index: Index) -> Any:
    return column[index] if column.size > 1 else column


def _is_open(node: Node) -> bool:
    """Whether each of its rows is made from the same row of its arguments."""
    return node.rows > 1 and not isinstance(node, Total | Take)


def _rebuilt(node: Node, args: Sequence[Node], columns: Sequence[Any]) -> Node:
    match node:
        case Sum():
            return ar.combination(zip(columns, (ONE, *args), strict=True))
        case Product():
            return ar.product(zip(args, node.exponents, strict=True))
        case Call():
            return ar.call(node.operation, *args)
        case Element():
            return Element.of(node.variable, columns[0])
        case Total():
            return total(ar.scaled(columns[1], args[0]), node.groups)
        case Take():
            return take(args[0], columns[0])
    return ar.constant(columns[0])


def take(root: Node, index: Index) -> Node:
    """The formula whose row r is row index[r] of this one."""
    if root.rows == 1 or Groups(index, root.rows).are_rows:
        return root
    index, new = tidy_index(index), dict[Node, Node]()
    for node in walk([root], _is_open):
        if node.rows == 1:
            new[node] = node
        elif isinstance(node, Total):
            new[node] = Take.of(node, index)
        else:
            args = node.args if isinstance(node, Take) else [new[own] for own in node.args]
            new[node] = _rebuilt(node, args, [_picked(own, index) for own in node.columns])
    return new[root]


def substitute(root: Node, values: Mapping[Variable, Node] | Mapping[Node, Node]) -> Node:
    """Put formulas in place of some variables, or of some nodes."""
    known: dict[Any, Node] = dict(values.items())
    changed = frozenset().union(*(own.variables if isinstance(own, Node) else [own] for own in known))
    for node in walk([root], lambda own: own not in known and not changed.isdisjoint(own.variables)):
        if node in known:
            continue
        if isinstance(node, Element) and node.variable in known:
            known[node] = take(known[node.variable], node.index)
        elif (args := tuple(known.get(own, own) for own in node.args)) == node.args:
            known[node] = node
        else:
            known[node] = _rebuilt(node, args, node.columns)
    return known[root]


def _columns(nodes: Iterable[Node]) -> list[Any]:
    """All that makes one row of some formulas differ from another."""
    found = []
    for node in walk(nodes, _is_open):
        own = (np.arange(node.rows),) if isinstance(node, Total) else node.columns
        found += [column.ravel() for column in own if column.size > 1]
    return found


def _cells(columns: list[Any], groups: Groups) -> Groups | None:
    """The sets of rows that are in one group and agree in every column; None if few rows agree."""
    rows = len(groups.index)
    if rows > _GLANCE and not _cells([own[:_GLANCE] for own in columns], Groups(groups.index[:_GLANCE], 0)):
        return None
    columns = [groups.index, *columns]
    order = np.lexsort(columns)
    starts = np.logical_or.reduce([(ordered := own[order])[1:] != ordered[:-1] for own in columns])
    if (size := 1 + int(starts.sum())) > 0.9 * rows:
        return None
    index = np.zeros(rows, np.intp)
    index[order[1:]] = starts.cumsum()
    return Groups(index, size)


def _is_level(node: Node, groups: Groups) -> bool:
    """Whether it is the same throughout each group."""
    if node.rows == 1 or groups.size == 1:
        return node.rows == 1
    return all((own == own[groups.members][groups.index]).all() for own in _columns([node]))


def total(node: Node, groups: Groups) -> Node:
    """The sum of the rows in each group."""
    if groups.are_rows:
        return node
    return ar.add(*(_total(tidy(weights), term, groups) for weights, term in ar.terms(node)))


def _total(weights: Numbers, term: Node, groups: Groups) -> Node:
    factors = ar.factors(term)
    level = {base: k for base, k in factors.items() if _is_level(base, groups)}
    varying = {base: k for base, k in factors.items() if base not in level}
    outside = take(ar.product(level.items()), groups.members)
    if not varying:
        return ar.scaled(groups.sums(weights), outside)
    inside = ar.product(varying.items())
    if isinstance(inside, Sum):
        return ar.multiply(outside, total(ar.scaled(weights, inside), groups))
    if weights.ndim and not weights.all():
        kept = np.flatnonzero(weights)
        fewer = total(take(ar.scaled(weights, inside), kept), Groups(groups.index[kept], groups.size))
        return ar.multiply(outside, fewer)
    line = next((base for base, k in varying.items() if k == 2 and isinstance(base, Sum)), None)
    if line and (np.min(weights) > 0 or np.max(weights) < 0):
        beside = ar.product((base, k) for base, k in varying.items() if base is not line)
        cells = _cells(_columns([beside, *line.args]), groups)
        if cells and cells.size * len(line.columns) < len(groups.index):
            squares = ar.multiply(take(beside, cells.members), sum_of_squares(weights, line, cells))
            return ar.multiply(outside, total(squares, Groups(groups.index[cells.members], groups.size)))
    if cells := _cells(_columns([inside]), groups):
        merged = ar.scaled(cells.sums(weights), take(inside, cells.members))
        return ar.multiply(outside, total(merged, Groups(groups.index[cells.members], groups.size)))
    return ar.multiply(outside, Total.of(inside, weights, groups))


class Square(NamedTuple):
    """weight × (Σ coefficient × column)², where the columns are named by the keys."""

    weight: Node
    coefficients: dict[Any, Node]


def sum_of_squares(weights: Numbers, line: Node, groups: Groups) -> Node:
    squares = reduced(Square(ar.constant(weights), {ONE: line}), [ONE], groups)
    return ar.add(*(ar.product([(weight, 1), (row[ONE], 2)]) for weight, row in squares))


def reduced(square: Square, order: Sequence[Hashable], groups: Groups) -> list[Square]:
    """A few squares for each group, which add up to the total of its rows.

    If only the data differ within a group, the squares are completed in the data alone, once and for all.
    """
    parts = [(key, *own) for key in order for own in ar.terms(square.coefficients.get(key, ZERO))]
    if groups.are_rows or not all(_is_level(term, groups) for _, _, term in parts):
        return completed(square, order, groups)
    found = []
    for weight, coefficients in _of_data(square.weight, [own[1] for own in parts], groups):
        row: dict[Hashable, Node] = {}
        for at, own in coefficients.items():
            key, _, term = parts[at]
            row[key] = ar.add(row.get(key, ZERO), ar.multiply(own, take(term, groups.members)))
        found.append(Square(weight, row))
    return found


def _of_data(weight: Node, columns: Sequence[Numbers], groups: Groups) -> list[Square]:
    """Keyed by the columns' places. Rows of one group, with weights in known ratios, need no formulas."""
    if groups.size > 1 or len(parts := ar.terms(weight)) != 1 or parts[0][1].rows > 1:
        return completed(
            Square(weight, dict(enumerate(map(ar.constant, columns)))), range(len(columns)), groups
        )
    return [
        Square(ar.scaled(pivot, parts[0][1]), {at: ar.constant(own) for at, own in enumerate(row) if own})
        for pivot, row in orthogonalised(parts[0][0], columns, len(groups.index))
    ]


def completed(square: Square, order: Sequence[Hashable], groups: Groups) -> list[Square]:
    """The total of a square in each group, with the square completed in each column in turn.

    This is Gram–Schmidt on the columns. Nothing is multiplied out, so data far from zero keep their digits.
    """
    if groups.are_rows:
        return [square]

    def inner(a: Node, b: Node) -> Node:
        return total(ar.multiply(square.weight, a, b), groups)

    columns = {key: square.coefficients[key] for key in order if key in square.coefficients}
    norms = {key: inner(own, own) for key, own in columns.items() if not own.variables}
    found = []
    while columns:
        column = columns.pop(key := next(iter(columns)))
        pivot = inner(column, column)
        if isinstance(column, Constant) and key in norms:  # is only rounding left of it?
            pivot = ar.scaled(_size(pivot) > ROUNDING**2 * _size(norms[key]), pivot)
        if pivot is ZERO:
            continue
        inverse, row = ar.call(ops.INVERSE, pivot), dict[Hashable, Node]({key: ONE})
        for other in columns:
            shares = []
            for _ in range(2):  # a second pass removes the first one's rounding
                shares.append(ar.multiply(inner(column, columns[other]), inverse))
                columns[other] = ar.subtract(
                    columns[other], ar.multiply(take(shares[-1], groups.index), column)
                )
                if shares[-1].variables:
                    break
            row[other] = ar.add(*shares)
        found.append(Square(pivot, {key: own for key, own in row.items() if own is not ZERO}))
    return found


def _size(node: Node) -> Numbers:
    return sum((np.abs(weight) for weight, _ in ar.terms(node)), np.float64(0))
