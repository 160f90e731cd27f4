"""The families of vectors and of matrices. As for numbers, whoever uses a guess checks it."""

import sympy as sp
from sympy import Inverse, Transpose, exp, gamma, pi

from bayesteps.algebra.kernels import POSITIVE, REAL, Parameters
from bayesteps.algebra.matrices.expressions import Det, Trace, difference, product, quadratic, total
from bayesteps.algebra.matrices.integrals import MatrixFamily, MatrixKernel, inverse

_J = sp.Symbol("#j", integer=True, positive=True)


def multivariate_gamma(a: sp.Expr, p: sp.Expr) -> sp.Expr:
    return pi ** (p * (p - 1) / 4) * exp(sp.Sum(sp.log(gamma(a + (1 - _J) / 2)), (_J, 1, p)))


def _normal(x: sp.MatrixExpr, mean: sp.MatrixExpr, covariance: sp.MatrixExpr) -> sp.Expr:
    distance = quadratic(difference(x, mean), Inverse(covariance))
    return (2 * pi) ** (-x.rows / 2) * exp(-distance / 2) / sp.sqrt(Det(covariance))


def _student(x: sp.MatrixExpr, df: sp.Expr, location: sp.MatrixExpr, scale: sp.MatrixExpr) -> sp.Expr:
    p, distance = x.rows, quadratic(difference(x, location), Inverse(scale))
    constant = gamma((df + p) / 2) / (gamma(df / 2) * (df * pi) ** (p / 2) * sp.sqrt(Det(scale)))
    return constant * (1 + distance / df) ** (-(df + p) / 2)


def _wishart(x: sp.MatrixExpr, df: sp.Expr, scale: sp.MatrixExpr) -> sp.Expr:
    p = x.rows
    kernel = Det(x) ** ((df - p - 1) / 2) * exp(-Trace(product([Inverse(scale), x])) / 2)
    return kernel / (2 ** (df * p / 2) * Det(scale) ** (df / 2) * multivariate_gamma(df / 2, p))


def _inverse_wishart(x: sp.MatrixExpr, df: sp.Expr, scale: sp.MatrixExpr) -> sp.Expr:
    p = x.rows
    kernel = Det(x) ** (-(df + p + 1) / 2) * exp(-Trace(product([scale, Inverse(x)])) / 2)
    return kernel * Det(scale) ** (df / 2) / (2 ** (df * p / 2) * multivariate_gamma(df / 2, p))


def _matrix_normal(x: sp.MatrixExpr, mean: sp.MatrixExpr, u: sp.MatrixExpr, v: sp.MatrixExpr) -> sp.Expr:
    (n, p), gap = x.shape, difference(x, mean)
    distance = Trace(product([Inverse(v), Transpose(gap), Inverse(u), gap]))
    return (2 * pi) ** (-n * p / 2) * Det(u) ** (-p / 2) * Det(v) ** (-n / 2) * exp(-distance / 2)


def _guess_normal(k: MatrixKernel) -> Parameters | None:
    return (q.centre, inverse(q.weight)) if (q := k.bell()) else None


def _guess_student(k: MatrixKernel) -> Parameters | None:
    if not (found := k.power()):
        return None
    q, df = found[0], sp.expand(-2 * found[1] - k.x.rows)
    return df, q.centre, product([q.least / df, inverse(q.weight)])


def _guess_wishart(k: MatrixKernel) -> Parameters | None:
    found = k.of_a_matrix(inverted=False)
    return found and (sp.expand(2 * found[0] + k.x.rows + 1), inverse(found[1]))


def _guess_inverse_wishart(k: MatrixKernel) -> Parameters | None:
    found = k.of_a_matrix(inverted=True)
    return found and (sp.expand(-2 * found[0] - k.x.rows - 1), found[1])


def _about(centre: sp.MatrixExpr, spread: sp.MatrixExpr) -> sp.MatrixExpr:
    return total([spread, product([centre, Transpose(centre)])])


NORMAL = MatrixFamily(
    "MultivariateNormal",
    "N",
    ("MVN", "MVNormal", "MultiNormal", "MultivariateNormal", "dmnorm"),
    {"mean": REAL, "covariance": POSITIVE},
    lambda m, v: REAL,
    _normal,
    ("multivariate_normal", lambda m, v: (m, v)),
    variants={"precision": Inverse},
    forms=("vector", "vector", "definite"),
    recognise=_guess_normal,
    moments=lambda p, m, v: {"X": (m, sp.S.One), "xxᵀ": (_about(m, v), sp.S.One)},
)
STUDENT = MatrixFamily(
    "MultivariateT",
    "t",
    ("MVT", "MultivariateT"),
    {"df": POSITIVE, "location": REAL, "scale": POSITIVE},
    lambda df, m, v: REAL,
    _student,
    ("multivariate_t", lambda df, m, v: (m, v, df)),
    variants={"precision": Inverse},
    forms=("vector", "number", "vector", "definite"),
    recognise=_guess_student,
    needs=lambda p, df, m, v: [df],
    moments=lambda p, df, m, v: {"X": (m, df - 1), "xxᵀ": (_about(m, product([df / (df - 2), v])), df - 2)},
)
WISHART = MatrixFamily(
    "Wishart",
    r"\mathrm{Wishart}",
    ("W", "Wish", "Wishart"),
    {"df": POSITIVE, "scale": POSITIVE},
    lambda df, v: REAL,
    _wishart,
    ("wishart", lambda df, v: (df, v)),
    variants={"inverse": Inverse},
    forms=("definite", "number", "definite"),
    recognise=_guess_wishart,
    needs=lambda p, df, v: [df - p + 1],
    moments=lambda p, df, v: {
        "X": (product([df, v]), sp.S.One),
        "X⁻¹": (product([1 / (df - p - 1), Inverse(v)]), df - p - 1),
    },
)
INVERSE_WISHART = MatrixFamily(
    "InverseWishart",
    r"\mathrm{IW}",
    ("IW", "InvWish", "InvWishart", "InverseWishart"),
    {"df": POSITIVE, "scale": POSITIVE},
    lambda df, v: REAL,
    _inverse_wishart,
    ("invwishart", lambda df, v: (df, v)),
    variants={"inverse": Inverse},
    forms=("definite", "number", "definite"),
    recognise=_guess_inverse_wishart,
    needs=lambda p, df, v: [df - p + 1],
    moments=lambda p, df, v: {
        "X": (product([1 / (df - p - 1), v]), df - p - 1),
        "X⁻¹": (product([df, Inverse(v)]), sp.S.One),
    },
)
MATRIX_NORMAL = MatrixFamily(
    "MatrixNormal",
    r"\mathrm{MN}",
    ("MN", "MatrixNormal"),
    {"mean": REAL, "rows": POSITIVE, "columns": POSITIVE},
    lambda m, u, v: REAL,
    _matrix_normal,
    ("matrix_normal", lambda m, u, v: (m, u, v)),
    forms=("matrix", "matrix", "definite", "definite"),
)
MATRIX_FAMILIES = (NORMAL, STUDENT, WISHART, INVERSE_WISHART, MATRIX_NORMAL)
