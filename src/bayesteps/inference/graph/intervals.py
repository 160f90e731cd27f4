"""Bounds on the values of a formula, from the ranges of its variables."""

from functools import reduce

import numpy as np

from bayesteps.inference.graph.nodes import Call, Constant, Element, Node, Numbers, Product, Sum, Total, walk

Interval = tuple[Numbers, Numbers]
_INFINITY = np.float64(np.inf)


def interval(root: Node) -> Interval:
    """For each row, a number that the formula is never below and one that it is never above."""
    known: dict[Node, Interval] = {}
    for node in walk([root]):
        known[node] = _of(node, [known[own] for own in node.args])
    return known[root]


def _of(node: Node, args: list[Interval]) -> Interval:
    match node:
        case Constant():
            return node.value, node.value
        case Element():
            return np.float64(node.variable.low), np.float64(node.variable.high)
        case Sum():
            parts = [
                _times((weight, weight), own) for weight, own in zip(node.columns[1:], args, strict=True)
            ]
            return sum((own[0] for own in parts), node.columns[0]), sum(
                (own[1] for own in parts), node.columns[0]
            )
        case Product():
            return reduce(_times, map(_power, args, node.exponents, strict=True))
        case Call() if node.operation.increasing:
            low, high = (node.operation.value(*ends) for ends in zip(*args, strict=True))
            return np.fmax(low, -_INFINITY), np.fmin(high, _INFINITY)
        case Call():
            return np.float64(node.operation.range[0]), np.float64(node.operation.range[1])
    low, high = _times((node.columns[1],) * 2, args[0]) if isinstance(node, Total) else args[0]
    return np.float64(0 if np.min(low) >= 0 else -np.inf), np.float64(0 if np.max(high) <= 0 else np.inf)


def _times(a: Interval, b: Interval) -> Interval:
    corners = [np.where((x == 0) | (y == 0), 0, x * y) for x in a for y in b]
    return reduce(np.minimum, corners), reduce(np.maximum, corners)


def _power(base: Interval, k: float) -> Interval:
    low, high = base
    if k % 2 == 0:
        low, high = np.maximum(0, np.maximum(low, -high)), np.maximum(-low, high)
    elif k % 1:
        low, high = np.maximum(low, 0), np.maximum(high, 0)
    if k > 0:
        return low**k, high**k
    return np.where(low >= 0, high**k, -np.inf), np.where(low >= 0, np.abs(low) ** k, np.inf)
