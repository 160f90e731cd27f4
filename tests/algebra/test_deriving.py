import pytest
import sympy as sp

import bayesteps as bs

mu, theta, x, beta = sp.symbols("mu theta x beta", real=True)
v, n0, a, b, t = sp.symbols("v n_0 a b t", positive=True)
n, i = sp.symbols("n i", integer=True, positive=True)
k = sp.Symbol("k", integer=True, nonnegative=True)
y, u = sp.IndexedBase("y", real=True), sp.IndexedBase("u", real=True)
Q = n0 * (mu - theta) ** 2 + sp.Sum((y[i] - mu) ** 2, (i, 1, n))


def for_three(expr):
    """SymPy's own arithmetic, on a sample of three."""
    return sp.simplify(expr.subs(n, 3).doit())


@pytest.mark.parametrize(
    ("expr", "variable"),
    [
        (Q, mu),
        (Q, theta),
        (sp.Sum((y[i] - beta * u[i]) ** 2, (i, 1, n)) / v + beta**2 / t, beta),
        (-3 * x**2 + sp.exp(a) * x + sp.log(b), x),
    ],
)
def test_a_completed_square_is_the_same_quadratic(expr, variable):
    square = bs.complete_square(expr, variable)
    assert not any(part.has(variable) for part in (square.weight, square.centre, square.remainder))
    assert for_three(square.expr - expr) == 0


@pytest.mark.parametrize("expr", [x**3 + x**2, a * x + 1, sp.exp(x) + x**2, 1 / x + x**2])
def test_only_a_quadratic_has_a_square_to_complete(expr):
    with pytest.raises(ValueError, match="not a quadratic in x"):
        bs.complete_square(expr, x)


@pytest.mark.parametrize(
    ("kernel", "variable", "name", "parameters"),
    [
        (sp.exp(-a * x**2 + x), x, "Normal", (1 / (2 * a), 1 / (2 * a))),
        (t**a * sp.exp(-b * t) * 2**-t, t, "Gamma", (a + 1, b + sp.log(2))),
        (t ** (-a - 2) * sp.exp(-b / t), t, "InverseGamma", (a + 1, b)),
        (x**a * (1 - x) ** n * x, x, "Beta", (a + 2, n + 1)),
        ((b + (x - mu) ** 2) ** (-a - 1), x, "StudentT", (2 * a + 1, mu, b / (2 * a + 1))),
        (t**k * b**k / sp.factorial(k), k, "Poisson", (t * b,)),
        (sp.binomial(n, k) * t**k, k, "Binomial", (n, t / (1 + t))),
        (sp.gamma(a + k) / sp.factorial(k) / 2**k, k, "NegativeBinomial", (a, sp.S.Half)),
    ],
)
def test_identify(kernel, variable, name, parameters):
    law = bs.identify(kernel, variable)
    assert law.name == name
    assert [sp.simplify(found - known) for found, known in zip(law.args, parameters, strict=True)] == [
        0
    ] * len(parameters)


def test_the_square_of_a_symbol_can_be_the_variable():
    sigma = sp.Symbol("sigma", positive=True)
    assert bs.identify(sigma**-n * sp.exp(-b / sigma**2) / sigma**2, sigma**2).parameters == {
        "shape": n / 2,
        "scale": b,
    }


@pytest.mark.parametrize(
    ("kernel", "variable"),
    [
        (sp.exp(x**2), x),
        (sp.exp(-(x**4)), x),
        (sp.exp(-(t**2)), t),
        (t**-2 * sp.exp(-t), t),
        (-sp.exp(-(x**2)), x),
        (a, x),
    ],
)
def test_a_kernel_of_no_family_is_refused(kernel, variable):
    with pytest.raises(ValueError, match="no family"):
        bs.identify(kernel, variable)


def test_factorize_finds_the_normal_inverse_gamma_posterior_in_both_orders():
    kernel = v ** -(a + 1 + (n + 1) / 2) * sp.exp(-(b + Q / 2) / v)
    mean = sp.Sum(y[i], (i, 1, n)) / n
    m = (n0 * theta + n * mean) / (n0 + n)
    b1 = b + Q.subs(mu, m) / 2
    variance, centre = bs.factorize(kernel, [v, mu])
    found = [variance.shape, variance.scale, centre.mean, centre.variance]
    marginal, conditional = bs.factorize(kernel, [mu, v])
    found += [marginal.df, marginal.location, marginal.scale2, conditional.shape, conditional.scale]
    known = [
        a + n / 2,
        b1,
        m,
        v / (n0 + n),
        2 * a + n,
        m,
        b1 / ((a + n / 2) * (n0 + n)),
        a + (n + 1) / 2,
        b + Q / 2,
    ]
    sample = {y[1]: 2, y[2]: -1, y[3]: 7}
    assert [
        sp.simplify((f - g).subs(n, 3).doit().doit().subs(sample)) for f, g in zip(found, known, strict=True)
    ] == [0] * 9


def test_text_is_not_taken_for_an_expression():
    with pytest.raises(TypeError, match="SymPy"):
        bs.complete_square("x**2", x)
