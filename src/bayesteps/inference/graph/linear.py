"""Small matrices of formulas. An array holds floats if all its entries are known, and else nodes."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from bayesteps.inference.graph import arithmetic as ar
from bayesteps.inference.graph.nodes import Constant, Groups, Node
from bayesteps.inference.graph.rows import sum_of_squares, take

type Entries = Any  # an array


def nodes(entries: Entries) -> Entries:
    return entries if entries.dtype == object else np.frompyfunc(ar.constant, 1, 1)(entries)


def folded(entries: Sequence[Any] | Entries) -> Entries:
    """Nodes, or floats if each is one number."""
    found = np.array(entries, dtype=object)
    if all(isinstance(own, Constant) and own.rows == 1 for own in found.flat):
        return np.array([own.value for own in found.flat]).reshape(found.shape)
    return found


def times(scale: Node, entries: Entries) -> Entries:
    if isinstance(scale, Constant) and scale.rows == 1 and entries.dtype != object:
        return entries if scale is ar.ONE else scale.value * entries
    return np.frompyfunc(lambda own: ar.multiply(scale, own), 1, 1)(nodes(entries))


def plus(first: Entries, second: Entries) -> Entries:
    if object in (first.dtype, second.dtype):
        return np.frompyfunc(ar.add, 2, 1)(nodes(first), nodes(second))
    return first + second


def dot(first: Entries, second: Entries) -> Node:
    """The second's sums are multiplied out, so that data stay the coefficients of unknowns."""
    if first.dtype != object:
        return ar.combination(own for own in zip(first, nodes(second), strict=True) if own[0])
    pairs = zip(first, nodes(second), strict=True)
    return ar.combination((weight, ar.multiply(a, term)) for a, b in pairs for weight, term in ar.terms(b))


def product(first: Entries, second: Entries) -> Entries:
    if object in (first.dtype, second.dtype):
        return folded([[dot(row, column) for column in second.T] for row in first])
    return first @ second


def stacked(entries: Entries, index: Any) -> Node:
    """The formula whose row r is entry index[r]."""
    if entries.dtype != object:
        return ar.constant(entries[index])
    return ar.combination(((index == at)[:, None] * 1.0, entries[at]) for at in np.unique(index))


def _mapped(matrix: Entries, vector: Node) -> Iterator[tuple[Any, Node]]:
    for weight, term in ar.terms(vector):
        weighted = matrix * np.ravel(weight)
        if term.rows == 1:
            yield weighted.sum(axis=1, keepdims=True), term
        else:
            yield from ((weighted[:, [at]], take(term, np.array([at]))) for at in range(term.rows))


class Factored(NamedTuple):
    """A positive definite matrix as scale × Σ weight × rowᵀrow. The rows make a unit triangle."""

    scale: Node
    rows: Entries
    weights: Entries
    is_upper: bool = True

    @classmethod
    def of(cls, matrix: Entries) -> Factored:
        """Cholesky's factors without roots. Known entries that are not positive definite raise an error."""
        if matrix.dtype != object:
            root = np.linalg.cholesky(matrix).T
            return cls(ar.ONE, root / np.diag(root)[:, None], np.diag(root) ** 2)
        left, rows = matrix.copy(), nodes(np.eye(len(matrix)))
        for k in range(len(matrix)):
            for a in range(k + 1, len(matrix)):
                rows[k, a] = ar.product([(left[k, a], 1), (left[k, k], -1)])
                for b in range(a, len(matrix)):
                    left[a, b] = ar.subtract(left[a, b], ar.multiply(rows[k, a], left[k, b]))
        return cls(ar.ONE, rows, np.diag(left))

    def inverse(self) -> Factored:
        scale = ar.power(self.scale, -1)
        weights = folded([ar.power(own, -1) for own in nodes(self.weights)])
        upper = self.rows if self.is_upper else self.rows.T
        if upper.dtype != object:
            found = np.linalg.inv(upper)
        else:
            found = nodes(np.eye(len(upper)))
            for b in range(len(upper)):
                for a in reversed(range(b)):
                    parts = (ar.multiply(upper[a, k], found[k, b]) for k in range(a + 1, b + 1))
                    found[a, b] = ar.negative(ar.add(*parts))
        return Factored(scale, found.T if self.is_upper else found, weights, not self.is_upper)

    def entries(self) -> Entries:
        """Without the scale."""
        if object not in (self.rows.dtype, self.weights.dtype):
            return (self.rows.T * self.weights) @ self.rows
        columns, weights = nodes(self.rows).T, nodes(self.weights)
        return folded(
            [[ar.add(*map(ar.multiply, weights, a, b, strict=True)) for b in columns] for a in columns]
        )

    def log_determinant(self) -> Node:
        return ar.add(ar.scaled(len(self.rows), ar.log(self.scale)), *map(ar.log, nodes(self.weights)))

    def quadratic(self, vector: Entries) -> Node:
        """xᵀMx, as a sum of squares."""
        pairs = zip(nodes(self.weights), self.rows, strict=True)
        return ar.add(*(ar.product([(self.scale, 1), (w, 1), (dot(row, vector), 2)]) for w, row in pairs))

    def long_quadratic(self, vector: Node) -> Node:
        """The same for known entries, and a vector whose entries are a formula's rows."""
        line, groups = ar.combination(_mapped(self.rows, vector)), Groups.single(len(self.rows))
        squares = sum_of_squares(self.weights[:, None], line, groups)
        return ar.combination((weight, ar.multiply(self.scale, own)) for weight, own in ar.terms(squares))

    def trace_with(self, other: Factored) -> Node:
        """The trace of the two matrices' product, as a sum of squares."""
        pairs = zip(nodes(other.weights), other.rows, strict=True)
        return ar.add(
            *(self._replace(scale=ar.multiply(self.scale, other.scale, w)).quadratic(r) for w, r in pairs)
        )
