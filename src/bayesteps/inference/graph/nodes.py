"""The kinds of node. Equal nodes are one object, and none ever changes."""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from bayesteps.inference.graph.operations import Operation

type Index = NDArray[np.intp]
type Numbers = Any  # a float64, or a column of them that are not all the same

_MADE: WeakValueDictionary[tuple[Any, ...], Any] = WeakValueDictionary()


@dataclass(frozen=True, eq=False)
class Variable:
    """An unknown of `size` elements, each between `low` and `high`. Those of a simplex add up to 1.

    One that is a coordinate of a matrix names that `matrix`.
    """

    name: str
    size: int = 1
    low: float = -math.inf
    high: float = math.inf
    whole: bool = False
    simplex: bool = False
    matrix: Variable | None = None
    labels: Sequence[Hashable] | None = None

    @property
    def choices(self) -> float:
        """How many values an element can have."""
        return self.high - self.low + 1 if self.whole else math.inf


@dataclass(frozen=True, eq=False)
class Groups:
    """The group, out of `size`, that each row belongs to."""

    index: Index
    size: int

    @classmethod
    def of(cls, index: Index, rows: int, size: int) -> Groups:
        return cls(index if len(index) == rows else np.repeat(index, rows), size)

    @classmethod
    def single(cls, rows: int) -> Groups:
        return cls(np.zeros(rows, np.intp), 1)

    @cached_property
    def are_rows(self) -> bool:
        return len(self.index) == self.size and bool((self.index == np.arange(self.size)).all())

    @cached_property
    def members(self) -> Index:
        """One row of each group."""
        rows = np.zeros(self.size, np.intp)
        if self.size > 1:
            rows[self.index] = np.arange(len(self.index))
        return rows

    def sums(self, numbers: Numbers) -> Numbers:
        if self.size == 1:
            return numbers.sum() if numbers.ndim else numbers * len(self.index)
        if numbers.ndim:
            return np.bincount(self.index, numbers[:, 0], self.size)[:, None]
        return numbers * np.bincount(self.index, minlength=self.size)[:, None]


class _Long:
    """A long column as a key. It is told from most others by a few of its entries, and never copied."""

    def __init__(self, column: Any) -> None:
        self.column = column

    def __hash__(self) -> int:
        return hash(self.column[:: len(self.column) // 64].tobytes())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Long) and (
            self.column is other.column or np.array_equal(self.column, other.column)
        )


def _key(column: Any) -> Hashable:
    return column if not column.ndim else column.tobytes() if column.size < 4096 else _Long(column)


class Node:
    """`columns` are the node's own arrays that have an entry for each row."""

    args: tuple[Node, ...]
    columns: tuple[Any, ...]
    rows: int
    variables: frozenset[Variable]
    positive: bool

    @classmethod
    def _made(cls, args: tuple[Node, ...], columns: tuple[Any, ...] = (), **fields: Any) -> Self:
        key: tuple[Any, ...] = (cls, args, *fields.values(), *[_key(own) for own in columns])
        if (node := _MADE.get(key)) is None:
            node = _MADE[key] = cls()
            vars(node).update(fields, args=args, columns=columns)
            node.rows = max([1, *[own.rows for own in args], *[own.size for own in columns]])
            node.variables = frozenset().union(*[own.variables for own in args])
            node._describe()
        return node

    def _describe(self) -> None:
        self.positive = all(own.positive for own in self.args)


class Constant(Node):
    @classmethod
    def of(cls, value: Numbers) -> Constant:
        return cls._made((), (tidy(value),))

    @property
    def value(self) -> Numbers:
        return self.columns[0]

    def _describe(self) -> None:
        self.positive = bool(least(self.value) > 0)


class Element(Node):
    """For each row, one element of a variable."""

    variable: Variable

    @classmethod
    def of(cls, variable: Variable, index: Index | None = None) -> Element:
        index = np.arange(variable.size) if index is None else index
        return cls._made((), (tidy_index(index),), variable=variable)

    @property
    def index(self) -> Index:
        return self.columns[0]

    def _describe(self) -> None:
        x = self.variable
        self.variables, self.positive = frozenset([x]), x.low > 0 or (x.low == 0 and not x.whole)


class Sum(Node):
    """A constant, plus each argument times its coefficient."""

    @classmethod
    def of(cls, constant: Numbers, terms: dict[Node, Numbers]) -> Sum:
        return cls._made(tuple(terms), (constant, *terms.values()))

    def _describe(self) -> None:
        constant, *coefficients = map(least, self.columns)
        self.positive = all(own.positive for own in self.args) and constant >= 0 and min(coefficients) > 0


class Product(Node):
    exponents: tuple[float, ...]

    @classmethod
    def of(cls, factors: dict[Node, float]) -> Product:
        return cls._made(tuple(factors), exponents=tuple(factors.values()))


class Call(Node):
    operation: Operation

    @classmethod
    def of(cls, operation: Operation, *args: Node) -> Call:
        return cls._made(args, operation=operation)

    def _describe(self) -> None:
        self.positive = self.operation.positive


class Total(Node):
    """The weighted sum of the argument's rows, in each of `rows` groups."""

    size: int

    @classmethod
    def of(cls, node: Node, weights: Numbers, groups: Groups) -> Total:
        return cls._made((node,), (groups.index, weights), size=groups.size)

    @property
    def groups(self) -> Groups:
        return Groups(self.columns[0], self.size)

    def _describe(self) -> None:
        is_filled = np.bincount(self.columns[0], minlength=self.size).all()
        self.rows = self.size
        self.positive = bool(self.args[0].positive and least(self.columns[1]) > 0 and is_filled)


class Take(Node):
    """For each row, one row of a total."""

    @classmethod
    def of(cls, node: Total, index: Index) -> Take:
        return cls._made((node,), (tidy_index(index),))

    def _describe(self) -> None:
        self.rows, self.positive = len(self.columns[0]), self.args[0].positive


def tidy(value: Any) -> Numbers:
    """A column whose entries are all the same is one number."""
    if type(value) is np.float64:
        return value
    column = np.asarray(value, dtype=float).reshape(-1, 1)
    first = column[0, 0]
    return first if first == column[-1, 0] and (column == first).all() else column


def tidy_index(index: Index) -> Index:
    return index[:1] if index[0] == index[-1] and (index == index[0]).all() else index


def least(numbers: Numbers) -> float:
    return numbers.min() if numbers.ndim else numbers


def walk(roots: Iterable[Node], enter: Callable[[Node], bool] = lambda node: True) -> list[Node]:
    """Each node after its arguments. Those of a node are visited only if `enter` says so."""
    done: dict[Node, None] = {}
    waiting = [(own, False) for own in reversed(list(roots))]
    while waiting:
        node, ready = waiting.pop()
        if node in done:
            continue
        if ready or not node.args or not enter(node):
            done[node] = None
        else:
            waiting.append((node, True))
            waiting += [(own, False) for own in reversed(node.args)]
    return list(done)
