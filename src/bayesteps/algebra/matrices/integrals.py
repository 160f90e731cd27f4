"""Integrals over a vector or over the positive definite matrices, by recognising a density."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import sympy as sp

from bayesteps.algebra.atoms import Log, Undecided, free
from bayesteps.algebra.kernels import Family, Parameters
from bayesteps.algebra.matrices import expressions as ex
from bayesteps.algebra.matrices import moments
from bayesteps.algebra.matrices.engine import Matrices, gradient
from bayesteps.algebra.matrices.rewriting import Word
from bayesteps.algebra.matrices.words import Matrix
from bayesteps.algebra.normal import Form
from bayesteps.algebra.polynomials import cancel, collect
from bayesteps.algebra.signs import NONPOSITIVE, POSITIVE

_NO_KERNEL = "an integral in it is of no kernel that the table of families holds"


def without_scale(matrix: sp.MatrixExpr) -> tuple[sp.Expr, sp.MatrixExpr]:
    """The number that divides each term of a sum, and what is left."""
    terms = [own.args if own.is_MatMul else (own,) for own in (matrix.args if matrix.is_MatAdd else [matrix])]
    numbers = [sp.Mul(*(own for own in term if not own.is_Matrix)) for term in terms]
    scale = sp.factor_terms(sp.Add(*(own * sp.Dummy() for own in numbers))).as_independent(
        sp.Dummy, as_Add=False
    )[0]
    scale *= -1 if all((own / scale).could_extract_minus_sign() for own in numbers) else 1
    parts = (
        [cancel(c / scale), *(own for own in term if own.is_Matrix)]
        for c, term in zip(numbers, terms, strict=True)
    )
    return scale, ex.total(map(ex.product, parts))


def inverse(matrix: sp.MatrixExpr) -> sp.MatrixExpr:
    """With its number in front."""
    scale, rest = without_scale(matrix)
    is_own = isinstance(rest, sp.Identity)
    return ex.product(
        [1 / scale, rest if is_own else rest.arg if isinstance(rest, sp.Inverse) else sp.Inverse(rest)]
    )


@dataclass(frozen=True)
class Quadratic:
    """``xᵀ weight x − 2 xᵀ pull + rest``, with a symmetric weight."""

    weight: sp.MatrixExpr
    pull: sp.MatrixExpr
    rest: sp.Expr

    @property
    def centre(self) -> sp.MatrixExpr:
        if isinstance(self.pull, sp.ZeroMatrix):
            return self.pull
        (a, spread), (b, pull) = without_scale(inverse(self.weight)), without_scale(self.pull)
        if pull.is_MatMul and pull.args[0] == inverse(spread):
            return ex.product([a * b, *pull.args[1:]])
        return ex.product([a * b, *[spread] * (not isinstance(spread, sp.Identity)), pull])

    @property
    def drop(self) -> tuple[sp.Expr, sp.Expr]:
        """A number and a quadratic form, by whose product the least value lies below the rest."""
        if isinstance(self.pull, sp.ZeroMatrix):
            return sp.S.Zero, sp.S.One
        (a, spread), (b, pull) = without_scale(inverse(self.weight)), without_scale(self.pull)
        return a * b**2, ex.quadratic(pull, spread)

    @property
    def least(self) -> sp.Expr:
        return self.rest - sp.Mul(*self.drop)


def as_quadratic(matrices: Matrices, flat: sp.Expr, x: ex.Letter) -> Quadratic | None:
    if x.cols != 1:
        return None
    expr, zero = matrices.words.expr, sp.ZeroMatrix(*x.shape)
    weight = expr(matrices.normal(gradient(gradient(flat / 2, x, x), x, x)))
    if x.name in free(weight) or isinstance(weight, sp.ZeroMatrix):
        return None
    pull = expr(matrices.normal(gradient(-flat / 2, x, zero)))
    return Quadratic(weight, pull, matrices.algebra.flat(flat.xreplace({x: zero})))


class MatrixKernel:
    """The logarithm of a kernel in a letter: multiples of logarithms, and the rest."""

    def __init__(self, matrices: Matrices, kernel: Form, x: ex.Letter) -> None:
        def varies(part: sp.Expr) -> bool:
            return x.name in free(part)

        self.matrices, self.x = matrices, x
        rational = sp.Mul(*filter(varies, sp.Mul.make_args(kernel.rational)))
        powers = {base: e for base, e in kernel.powers.items() if varies(base) or varies(e)}
        terms = collect(matrices.algebra.log(Form(rational, powers)), varies)
        self.logs = {own.args[0]: cancel(c) for own, c in terms.items() if isinstance(own, Log)}
        self.exponent = sp.Add(
            *(own * c for own, c in terms.items() if own != 1 and not isinstance(own, Log))
        )

    def bell(self) -> Quadratic | None:
        """q, if the kernel is exp(−q/2)."""
        return None if self.logs else as_quadratic(self.matrices, -2 * self.exponent, self.x)

    def power(self) -> tuple[Quadratic, sp.Expr] | None:
        """q and k, if the kernel is q**k."""
        for base, k in self.logs.items() if len(self.logs) == 1 and self.exponent == 0 else ():
            found = as_quadratic(self.matrices, base, self.x)
            if found and self.matrices.signs(found.weight) <= NONPOSITIVE:
                found = as_quadratic(self.matrices, -base, self.x)
            return (found, k) if found else None
        return None

    def of_a_matrix(self, inverted: bool) -> tuple[sp.Expr, sp.MatrixExpr] | None:
        """k and B, if the kernel is |X|**k exp(−tr(BX)/2); or the same with X⁻¹ in the trace."""
        x, matrices = self.x, self.matrices
        if x.structure != "definite" or self.logs.keys() - {ex.Det(x)} or self.exponent == 0:
            return None
        exponent = self.exponent.xreplace({x: sp.Inverse(x)}) if inverted else self.exponent
        slope = matrices.words.expr(matrices.gradient(-2 * exponent, x))
        return None if x.name in free(slope) else (self.logs.get(ex.Det(x), sp.S.Zero), slope)


@dataclass(frozen=True, eq=False, repr=False)
class MatrixFamily(Family):
    """`forms` has, for the variable and then each parameter: number, vector, matrix or definite."""

    forms: tuple[str, ...] = ()
    recognise: Callable[[MatrixKernel], Parameters | None] | None = None
    #: What must be positive, given the variable's number of rows and the parameters.
    needs: Callable[..., Sequence[sp.Expr]] = lambda *_: ()
    #: E[X], E[xxᵀ] or E[X⁻¹], each with what must be positive for it to exist.
    moments: Callable[..., dict[str, tuple[sp.MatrixExpr, sp.Expr]]] = lambda *_: {}


def candidates(
    matrices: Matrices, families: Sequence[MatrixFamily], kernel: Form, x: ex.Letter
) -> Iterator[tuple[MatrixFamily, Parameters, Form]]:
    """Each family that the kernel belongs to, with its parameters and kernel/density."""
    algebra, terms = matrices.algebra, MatrixKernel(matrices, kernel, x)
    for family in families:
        if not family.recognise or not (parameters := family.recognise(terms)):
            continue
        for own, form in zip(parameters, family.forms[1:], strict=True):
            if form == "definite":
                matrices.require(own, POSITIVE)
        for own in family.needs(x.rows, *parameters):
            algebra.require(own, POSITIVE)
        density = family.density(x, *parameters)
        algebra.form(density)  # which may add rules
        algebra.forget()
        ratio = algebra.form(kernel.expr) / algebra.form(density)
        if algebra.is_free_of(ratio, [x.name]):
            yield family, parameters, algebra.without(ratio, x.name)


def integrate(matrices: Matrices, families: Sequence[MatrixFamily], volume: ex.Volume) -> Form:
    """A kernel, perhaps times a polynomial of low degree."""
    algebra, words = matrices.algebra, matrices.words
    x = ex.Letter(sp.Dummy(str(volume.args[1])), *volume.args[2:])
    body, pieces = algebra.form(volume.args[0].xreplace({volume.args[1]: x.name})), []
    for key, c in collect(body.rational, lambda part: x.name in free(part)).items():
        polynomial = sp.Mul(*moments.traces_in(words, key))
        kernel = algebra.form(key / polynomial) * Form(c, body.powers)
        if not (found := next(candidates(matrices, families, kernel, x), None)):
            raise Undecided(_NO_KERNEL)
        family, parameters, constant = found
        moment = _moment(matrices, x, family.moments(x.rows, *parameters))
        terms = collect(algebra.flat(polynomial), lambda part: x.name in free(part))
        means = [own if own == 1 else moments.inwards(words, own, [x.name], moment) for own in terms]
        if None in means:
            raise Undecided(_NO_KERNEL)
        pieces.append(constant * Form(sp.Add(*(a * b for a, b in zip(means, terms.values(), strict=True)))))
    return algebra.add(pieces)


def _moment(
    matrices: Matrices, x: ex.Letter, known: dict[str, tuple[sp.MatrixExpr, sp.Expr]]
) -> moments.Moment:
    names = {(x,): "X", (x, sp.Transpose(x)): "xxᵀ", (sp.Inverse(x),) if x.is_square else (): "X⁻¹"}

    def moment(weight: sp.Expr, arc: Word) -> Matrix:
        name = names.get(tuple(matrices.words.letters[own] for own in arc))
        if weight != 1 or name not in known:
            raise Undecided(_NO_KERNEL)
        matrices.algebra.require(known[name][1], POSITIVE)
        return matrices.normal(known[name][0])

    return moment
