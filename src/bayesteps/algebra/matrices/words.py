"""The normal form of a matrix: a sum of reduced words.

A word passes through size 1 at most once. Any other part of it that is 1 × 1 is a number, and an atom of its
coefficient.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise

import sympy as sp

from bayesteps.algebra.atoms import Undecided, free, replace
from bayesteps.algebra.matrices import expressions as ex
from bayesteps.algebra.matrices.rewriting import Rules, Terms, Word, collected
from bayesteps.algebra.normal import Normaliser
from bayesteps.algebra.polynomials import MAX_PRODUCT, TOO_LARGE, cancel


@dataclass(frozen=True)
class Matrix:
    rows: sp.Expr
    columns: sp.Expr
    terms: Terms

    @property
    def is_number(self) -> bool:
        return self.rows == self.columns == 1

    @property
    def number(self) -> sp.Expr:
        return self.terms.get((), sp.S.Zero)

    def scaled(self, scale: sp.Expr) -> Matrix:
        return Matrix(self.rows, self.columns, collected((word, scale * c) for word, c in self.terms.items()))

    def __add__(self, other: Matrix) -> Matrix:
        return Matrix(self.rows, self.columns, collected([*self.terms.items(), *other.terms.items()]))

    def __sub__(self, other: Matrix) -> Matrix:
        return self + other.scaled(sp.S.NegativeOne)


def number(value: sp.Expr) -> Matrix:
    return Matrix(sp.S.One, sp.S.One, collected([((), value)]))


class Words:
    """The letters and the rules of one proof. `revision` counts what could outdate a normal form."""

    def __init__(self, algebra: Normaliser) -> None:
        self.algebra = algebra
        self.letters: dict[str, sp.MatrixExpr] = {}
        self.shapes: dict[str, tuple[sp.Expr, sp.Expr]] = {}
        self.partitions: dict[sp.Expr, tuple[sp.Expr, ...]] = {}  # the sizes that blocks divide
        self.cycles: dict[sp.Expr, Word] = {}  # the word of each trace that is an atom
        self.revision = 0
        self._keys: dict[sp.MatrixExpr, str] = {}
        self._transposes: dict[str, str] = {}
        self._weights: dict[str, int] = {}
        self.rules = Rules(self._weights, self.is_nonzero)

    def is_nonzero(self, flat: sp.Expr) -> bool:
        return 0 not in self.algebra.facts.of(flat)

    def size(self, size: sp.Expr) -> sp.Expr:
        return cancel(self.algebra.flat(size))

    def key(self, expr: sp.MatrixExpr, is_symmetric: bool = False, weight: int = 1) -> str:
        """A letter's spelling, by which letters are ordered. Its transpose becomes a letter too."""
        if expr not in self._keys:
            name = expr.name if isinstance(expr, ex.Letter) else f"~{type(expr).__name__}"
            key = turned = self._keys[expr] = f"{name} {len(self._keys):04}"
            shape = self.size(expr.rows), self.size(expr.cols)
            if not is_symmetric:
                turned = self._keys[sp.Transpose(expr)] = f"{key}ᵀ"
                self.letters[turned], self.shapes[turned] = sp.Transpose(expr), shape[::-1]
            self.letters[key], self.shapes[key] = expr, shape
            self._transposes |= {key: turned, turned: key}
            self._weights |= {key: weight, turned: weight}
        return self._keys[expr]

    def is_letter(self, expr: sp.MatrixExpr) -> bool:
        return expr in self._keys

    def of_word(self, word: Word) -> Matrix:
        return self.reduced(self.shapes[word[0]][0], self.shapes[word[-1]][1], [(word, sp.S.One)])

    def of_letter(self, key: str) -> Matrix:
        """In blocks, where its sizes are divided."""
        own = self.of_word((key,))
        if own.rows in self.partitions or own.columns in self.partitions:
            return self.product(self.identity(own.rows), own, self.identity(own.columns))
        return own

    def selectors(self, sizes: tuple[sp.Expr, ...]) -> list[Matrix]:
        if not sizes[1:]:
            return [self.identity(sizes[0])]
        total = sp.Add(*sizes)
        if total not in self.partitions:
            self.partitions[total], self.revision = sizes, self.revision + 1
        if self.partitions[total] != sizes:
            raise Undecided("its blocks divide one size in two ways")
        found = [ex.Selector(sp.Tuple(*sizes), at, total, size) for at, size in enumerate(sizes)]
        is_new, keys = not self.is_letter(found[0]), list(map(self.key, found))
        if is_new:
            pairs = (((self._transposes[a], b), a == b) for a in keys for b in keys)
            self.rules.relate(
                *(collected([(word, sp.S.One), ((), -sp.S(int(same)))]) for word, same in pairs)
            )
        return [self.of_word((own,)) for own in keys]

    def identity(self, size: sp.Expr) -> Matrix:
        if size not in self.partitions:
            return Matrix(size, size, {(): sp.S.One})
        parts = (self.product(own, self.transposed(own)) for own in self.selectors(self.partitions[size]))
        return reduce(Matrix.__add__, parts)

    def blocks(self, matrix: Matrix) -> list[list[Matrix]]:
        left, right = (
            self.selectors(self.partitions.get(own, (own,))) for own in (matrix.rows, matrix.columns)
        )
        return [[self.product(self.transposed(a), matrix, b) for b in right] for a in left]

    def joined(self, grid: Sequence[Sequence[Matrix]]) -> Matrix:
        left = self.selectors(tuple(row[0].rows for row in grid))
        right = self.selectors(tuple(own.columns for own in grid[0]))
        parts = (
            self.product(a, own, self.transposed(b))
            for a, row in zip(left, grid, strict=True)
            for b, own in zip(right, row, strict=True)
        )
        return reduce(Matrix.__add__, parts)

    def relate(self, *zeros: Matrix) -> None:
        self.revision += 1
        self.rules.relate(*(each.terms for own in zeros for each in (own, self.transposed(own))))

    def turned(self, word: Word) -> Word:
        return tuple([self._transposes[own] for own in reversed(word)])

    def transposed(self, matrix: Matrix) -> Matrix:
        terms = [(self.turned(word), c) for word, c in matrix.terms.items()]
        return self.reduced(matrix.columns, matrix.rows, terms)

    def product(self, first: Matrix, *others: Matrix) -> Matrix:
        for other in others:
            if first.is_number or other.is_number:
                first = other.scaled(first.number) if first.is_number else first.scaled(other.number)
                continue
            if len(first.terms) * len(other.terms) > MAX_PRODUCT:
                raise Undecided(TOO_LARGE)
            if first.columns != other.rows:
                raise Undecided("the shapes in a product do not agree")
            terms = [(u + v, c * d) for u, c in first.terms.items() for v, d in other.terms.items()]
            first = self.reduced(first.rows, other.columns, terms)
        return first

    def pieces(self, word: Word, size: sp.Expr | int) -> list[Word]:
        """The word, cut wherever it passes through a size."""
        cuts = [0, *(at for at in range(1, len(word)) if self.shapes[word[at]][0] == size), len(word)]
        return [word[a:b] for a, b in pairwise(cuts) if a < b]

    def reduced(self, rows: sp.Expr, columns: sp.Expr, terms: Iterable[tuple[Word, sp.Expr]]) -> Matrix:
        found, is_cut = [], False
        for word, c in self.rules.reduce(terms).items():
            rest: Word = ()
            for piece in self.pieces(word, 1):
                if self.shapes[piece[0]][0] == self.shapes[piece[-1]][1] == 1:
                    c, is_cut = c * self._inner_product(piece), True
                else:
                    rest += piece
            found.append((rest, c))
        return self.reduced(rows, columns, found) if is_cut else Matrix(rows, columns, dict(found))

    def _inner_product(self, word: Word) -> sp.Expr:
        ends = [self.letters[own] for own in (self._transposes[word[0]], word[-1])]
        if len(word) == 2 and all(isinstance(own, ex.Column) for own in ends):
            k = sp.Dummy("k", integer=True, positive=True)
            entries = (replace(own.args[0], {own.args[1]: k}) for own in ends)
            return self.algebra.flat(sp.Sum(sp.Mul(*entries), (k, 1, ends[0].rows)))
        turned = self.turned(word)
        if turned < word or self.rules.reduce([(turned, sp.S.One)]).keys() != {turned}:
            lighter = self.rules.reduce([(turned, sp.S.One)])
            if all(self.rules.rank(own) < self.rules.rank(word) for own in lighter):
                return self.reduced(sp.S.One, sp.S.One, lighter.items()).number
        return self._atom(word)

    def _atom(self, word: Word) -> sp.Expr:
        self.cycles[atom := ex.Trace(ex.product([self.letters[own] for own in word]))] = word
        return self.algebra.known(atom)

    def rotations(self, word: Word) -> Iterator[Word]:
        """All the words that have its trace."""
        return (own[at:] + own[:at] for own in (word, self.turned(word)) for at in range(len(word)))

    def trace(self, matrix: Matrix) -> sp.Expr:
        return sp.Add(*(c * self.trace_of(word, matrix.rows) for word, c in matrix.terms.items()))

    def trace_of(self, word: Word, size: sp.Expr) -> sp.Expr:
        if not word:
            return size
        for own in self.rotations(word):
            if self.shapes[own[0]][0] == 1:
                return self.of_word(own).number
        least = self._least(word)
        for own in sorted(self.rotations(word)):
            terms = self.rules.reduce([(own, sp.S.One)])
            if all(self._least(new) < least for new in terms):
                return self.trace(Matrix(self.shapes[own[0]][0], self.shapes[own[0]][0], terms))
        return self._atom(least[-1])

    def _least(self, word: Word) -> tuple[int, int, Word]:
        return self.rules.rank(min(self.rotations(word), default=()))

    def expr(self, matrix: Matrix) -> sp.MatrixExpr:
        """The way back. Equal normal forms give identical expressions."""
        terms = [
            ex.product([c, *([self.letters[own] for own in word] or [sp.Identity(matrix.rows)])])
            for word, c in sorted(matrix.terms.items(), key=lambda own: self.rules.rank(own[0]), reverse=True)
        ]
        return ex.total(terms) if terms else sp.ZeroMatrix(matrix.rows, matrix.columns)

    def varies(self, key: str, names: Iterable[sp.Basic]) -> bool:
        return not free(self.letters[key]).isdisjoint(names)
