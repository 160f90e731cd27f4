"""Each model's collapsed marginal is read from its chapter, proved, and compared with the code."""

import ast
from functools import cache
from pathlib import Path

import nbformat
import numpy as np
import pytest
import sympy as sp
from scipy import integrate, stats

import bayesteps as bs

BOOK = Path(__file__).parents[2] / "book"


@cache
def proved_kernel(chapter, name, label):
    """The right side of a labelled step, as SymPy, proved afresh from the chapter's model and definitions."""
    cells = nbformat.read(BOOK / f"{chapter}.ipynb", as_version=4).cells
    names = {"bs": bs}
    for node in ast.parse("\n".join(cell.source for cell in cells if cell.cell_type == "code")).body:
        code = ast.unparse(node)
        if code.startswith(("lines = ", f"{name} = bs.Derivation(", f"{name}.define(", f"{name}.assume(")):
            exec(code, names)
        elif code.startswith(f"{name}.step(") and f"label={label!r}" in code:
            claim = ast.literal_eval(node.value.args[0])
            verdict = names[name].check(claim)
            assert (verdict.status, verdict.conditions) == ("proved", [])
            return names[name].expr(claim.split(r"\propto")[1])
    raise AssertionError(f"{chapter} has no step {label}")


def value_of(expr, values):
    """Evaluate by plain loops. An indexed name is a dict from its subscripts."""
    if isinstance(expr, sp.Symbol):
        return sp.S(values[expr.name])
    if isinstance(expr, sp.Indexed):
        return sp.S(values[f"{expr.base.name}[]"][tuple(int(value_of(i, values)) for i in expr.indices)])
    if isinstance(expr, sp.Sum | sp.Product):
        *inner, (index, low, high) = expr.limits
        term = expr.func(expr.function, *inner) if inner else expr.function
        indices = range(value_of(low, values), value_of(high, values) + 1)
        terms = [value_of(term, {**values, index.name: i}) for i in indices]
        return sp.Add(*terms) if isinstance(expr, sp.Sum) else sp.Mul(*terms)
    return expr.func(*(value_of(arg, values) for arg in expr.args)) if expr.args else expr


def indexed(values, *outer):
    return {(i, *outer): value for i, value in enumerate(np.asarray(values).tolist(), 1)}


def assert_proportional(log_density, kernel, name, points, values):
    logs = np.array([float(sp.log(value_of(kernel, {**values, name: point}))) for point in points])
    found = log_density(points)
    assert np.ptp(logs) > 1
    np.testing.assert_allclose(found - found[0], logs - logs[0], atol=1e-8)


def area(log_density, grid):
    return integrate.simpson(np.exp(log_density(grid)), x=grid)


@pytest.mark.parametrize(
    ("y", "theta", "tau0", "a0", "b0"),
    [
        (bs.datasets.midges(), 1.9, 0.95, 0.5, 0.005),
        (bs.datasets.midges(), 19, 1.8, 0.5, 0.005),
        (bs.datasets.worked_example(), -2, 0.7, 2, 3),
        ([4.0], 1, 2.5, 1.5, 0.3),
    ],
    ids=["midges", "two modes", "conflict", "one value"],
)
def test_semi_conjugate(y, theta, tau0, a0, b0):
    kernel = proved_kernel("11-when-conjugacy-breaks", "d", "11.4")
    post = bs.SemiConjugateNormal(theta=theta, tau0=tau0, a0=a0, b0=b0).posterior(y)
    values = {"y[]": indexed(y), "n": len(y), "theta": theta, "tau_0^2": tau0**2, "a_0": a0, "b_0": b0}
    assert_proportional(post.log_marginal, kernel, "mu", [-3, 0.5, 1.8, 2.1, 4, 17, 22], values)
    assert area(post.log_marginal, np.linspace(-20, 35, 20_001)) == pytest.approx(1)


EFFECTS = [
    bs.datasets.eight_schools()[:2],
    ([-40.0, 3.5, 61.0], [0.2, 7.0, 30.0]),
    ([1.0, 1.1, 0.9, 1.0, 1.05], [2.0] * 5),
]
TAUS = [0.01, 0.4, 2, 7, 30, 200]


def known_errors(y, se):
    return {"y[]": indexed(y), "sigma^2[]": indexed(np.square(se)), "J": len(y)}


@pytest.mark.parametrize(("y", "se"), EFFECTS, ids=["eight schools", "three groups", "no spread"])
def test_random_effects(y, se):
    kernel = proved_kernel("12-many-groups", "d", "12.4")
    post = bs.RandomEffects().posterior(y, se)
    assert_proportional(post.log_marginal, kernel, "tau", TAUS, known_errors(y, se))
    assert area(post.log_marginal, np.geomspace(1e-9, 1e11, 8_001)) == pytest.approx(1)


@pytest.mark.parametrize("prior", [stats.halfnorm(scale=20), stats.halfcauchy(scale=5)])
def test_a_prior_on_tau_multiplies_the_proved_kernel(prior):
    kernel = proved_kernel("12-many-groups", "d", "12.4")
    post = bs.RandomEffects(tau_prior=prior).posterior(*EFFECTS[0])
    values = known_errors(*EFFECTS[0])
    assert_proportional(lambda tau: post.log_marginal(tau) - prior.logpdf(tau), kernel, "tau", TAUS, values)


@pytest.mark.parametrize(
    ("y", "groups"),
    [bs.datasets.coagulation(), ([0.3, 9.0, -2.0, -1.1, 4.2], "abccc")],
    ids=["coagulation", "groups of one"],
)
def test_grouped(y, groups):
    kernel = proved_kernel("12-many-groups", "raw", "12.6")
    y, groups = np.array(y), np.array(list(groups))
    post = bs.GroupedNormal().posterior(y, groups)
    parts = [y[groups == label] for label in np.unique(groups)]
    table = {place: value for j, part in enumerate(parts, 1) for place, value in indexed(part, j).items()}
    values = {"y[]": table, "n[]": indexed(list(map(len, parts))), "J": len(parts)}
    assert_proportional(post.log_marginal, kernel, "lambda", [1e-4, 0.05, 0.7, 4, 60, 3000], values)
    assert area(post.log_marginal, np.geomspace(1e-16, 1e18, 12_001)) == pytest.approx(1)
