"""Vectors and matrices. A vector is a column, and whatever is 1 × 1 is a number.

A formula is first read without shapes, and only `Declared`, `Rows` and the operations show what it is about.
Once it is shaped, every size is written out, and a `Multiply` has at most one factor that is no number.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple

from bayesteps.terms.arithmetic import ONE, Add, Defined, Multiply, Term, Variable, symbols_in
from bayesteps.terms.binders import Between, Binder, Derivative
from bayesteps.terms.conditions import Condition, Guarded
from bayesteps.terms.expectations import Expectation
from bayesteps.terms.symbols import Symbol

Structure = Literal["general", "symmetric", "definite"]
#: A size that is left for the formula around it to settle.
UNSIZED = Variable(Symbol("#size", hidden=True))
ENTRY = Symbol("#entry", hidden=True)


class Shape(NamedTuple):
    rows: Term
    columns: Term


@dataclass(frozen=True, eq=False)
class OfMatrices(Term):
    """A node that no formula about numbers alone has."""

    is_of_matrices = True


@dataclass(frozen=True, eq=False)
class Array(Variable):
    rows: Term = ONE
    columns: Term = ONE
    structure: Structure = "general"

    is_of_matrices = True

    def _free(self) -> frozenset[Symbol]:
        return symbols_in(self.children) | {self.symbol}


@dataclass(frozen=True, eq=False)
class Identity(OfMatrices):
    order: Term


@dataclass(frozen=True, eq=False)
class Zeros(OfMatrices):
    rows: Term
    columns: Term


class Column(Between):
    """The vector whose entries are the body's values."""

    is_of_matrices = True


@dataclass(frozen=True, eq=False)
class Blocks(OfMatrices):
    """A matrix that is written out, row after row."""

    entries: tuple[Term, ...]
    width: int
    rows: Term = UNSIZED
    columns: Term = UNSIZED

    def _free(self) -> frozenset[Symbol]:
        return symbols_in(own for own in self.children if own != UNSIZED)

    @property
    def grid(self) -> list[tuple[Term, ...]]:
        return [self.entries[at : at + self.width] for at in range(0, len(self.entries), self.width)]


@dataclass(frozen=True, eq=False)
class MatrixProduct(OfMatrices):
    factors: tuple[Term, ...]


@dataclass(frozen=True, eq=False)
class OfOne(OfMatrices):
    matrix: Term


class Transposed(OfOne):
    pass


class Inverse(OfOne):
    pass


class SquareRoot(OfOne):
    """The one that is positive definite."""


class Determinant(OfOne):
    pass


class Trace(OfOne):
    pass


class Rows(OfOne):
    """How many it has."""


@dataclass(frozen=True, eq=False)
class Probed(OfMatrices):
    """A number that stands for a matrix: one of its entries, or else a mixture of all that hides none."""

    matrix: Term
    entry: tuple[int, int] | None = None
    tag: int = 0  # mixtures with different tags are unrelated


@dataclass(frozen=True, eq=False)
class Declared(OfMatrices):
    """The value, with what is said of its shape."""

    value: Term
    rows: Term = UNSIZED
    columns: Term = UNSIZED
    structure: Structure = "general"

    def _free(self) -> frozenset[Symbol]:
        return symbols_in(own for own in self.children if own != UNSIZED)


def declared(
    value: Term, rows: Term = UNSIZED, columns: Term = UNSIZED, structure: Structure = "general"
) -> Condition:
    return Condition(Declared(value, rows, columns, structure), "real")


def ones(count: Term) -> Column:
    return Column(ENTRY, ONE, ONE, count)


def probed(term: Term) -> Term:
    return Probed(term) if shape_of(term) else term


def array_bound_by(binder: Binder) -> Array | None:
    found = binder.body.find(Array) if binder.has_matrices and binder.variable in binder.body.symbols else ()
    return next((own for own in found if own.symbol == binder.variable), None)


def shape_of(term: Term) -> Shape | None:
    """That of a term that has been shaped; None, if it is a number."""
    shape = _shape(term) if term.has_matrices else None
    return None if shape == (ONE, ONE) else shape


@lru_cache(maxsize=2**14)
def _shape(term: Term) -> Shape | None:
    match term:
        case Array() | Zeros() | Blocks():
            return Shape(term.rows, term.columns)
        case Identity(order):
            return Shape(order, order)
        case Column():
            return Shape(term.high, ONE)
        case MatrixProduct(factors):
            first, last = shape_of(factors[0]), shape_of(factors[-1])
            return first and last and Shape(first.rows, last.columns)
        case Transposed(matrix):
            return (shape := shape_of(matrix)) and Shape(shape.columns, shape.rows)
        case Derivative() if variable := shape_of(term.at):
            return Shape(variable.rows, shape.rows) if (shape := shape_of(term.body)) else variable
        case Add() | Multiply():
            return next(filter(None, map(shape_of, term.children)), None)
        case Inverse() | SquareRoot() | Defined() | Guarded() | Binder() | Expectation():
            return shape_of(term.children[0])
    return None
