import pytest
import sympy as sp

import bayesteps as bs

MODEL = (
    r"y_i \mid \mu,\sigma^2 \sim N(\mu,\sigma^2)",
    r"\mu \mid \sigma^2 \sim N(\theta,\sigma^2/n_0)",
    r"\sigma^2 \sim IG(a_0,b_0)",
)


@pytest.fixture
def d():
    d = bs.Derivation(*MODEL)
    d.define(r"Q(\mu,\theta,y) = n_0(\mu-\theta)^2 + \sum_{i=1}^n (y_i-\mu)^2", label="A8")
    return d


def test_a_chain_goes_on_from_its_last_line_and_keeps_its_variable(d):
    d.step(r"p(\mu \mid \sigma^2, y) \propto p(\mu, \sigma^2, y)")
    assert d.step(r"\propto \exp\left(-\frac{Q}{2\sigma^2}\right)").status == "proved"
    assert (
        d.check(r"p(\mu, \sigma^2 \mid y) \propto \exp\left(-\frac{Q}{2\sigma^2}\right)").status == "refuted"
    )


def test_a_broken_step_raises_a_counterexample_and_is_not_kept(d):
    with pytest.raises(bs.StepError) as caught:
        d.step(r"p(\sigma^2 \mid \mu, y) \propto IG(\sigma^2 \mid a_0 + n/2, b_0 + Q/2)", label="B")
    (shown,) = caught.value._render_traceback_()
    assert shown.startswith("Step B is refuted")
    assert "(σ²)^(-1/2)" in shown
    assert len(d.lines) == 1


def test_a_line_is_typeset_as_written_with_its_label_and_mark(d):
    line = r"\sum_{i=1}^n (y_i - \bar y)^2 = (n - 1) s^2"
    typeset = d.step(line, label="A11")._repr_latex_()
    assert line in typeset
    assert r"\tag*{✓ (A11)}" in typeset
    assert "n > 1" in typeset


def test_nothing_that_acts_on_a_page_is_typeset(d):
    typeset = d.step(r"\underbrace{a}_{\href{javascript:go()}{x}} = a", label="$<b>}")._repr_latex_()
    assert not any(text in typeset for text in ("href", "javascript", "<b>"))


def test_a_second_definition_must_agree_with_the_first(d):
    d.define(r"m = \frac{n_0 \theta + n \bar y}{n_0 + n}")
    assert d.define(r"m = \theta + \frac{n}{n_0 + n}(\bar y - \theta)").status == "defined"
    with pytest.raises(bs.StepError):
        d.define(r"m = \bar y")


def test_an_unreadable_definition_leaves_the_name_free(d):
    with pytest.raises(bs.ReadError):
        d.define(r"m = g(\mu, y)")
    d.define(r"m = 2\theta")
    assert d.check(r"m/2 = \theta")


def test_a_function_takes_other_arguments(d):
    assert d.check(r"Q(\theta, \theta, y) = \sum_i (y_i - \theta)^2")
    assert d.check(r"Q(\theta, \mu, y) = Q(\mu, \theta, y)").status == "refuted"


def test_what_sympy_finds_can_be_held_against_the_printed_form(d):
    square = bs.complete_square(d.expr(r"Q(\mu,\theta,y)"), d.expr(r"\mu"))
    assert d.step(r"\frac{n_0\theta + n\bar y}{n_0 + n} =", square.centre).status == "proved"
    assert d.check(r"\bar y =", square.centre).status == "refuted"


def test_symbols_carry_the_signs_that_the_model_gives_them(d):
    variance, n0, theta = (d.expr(name) for name in (r"\sigma^2", "n_0", r"\theta"))
    assert isinstance(variance, sp.Symbol)
    assert (variance.is_positive, n0.is_positive, theta.is_positive) == (True, True, None)
    assert d.expr(r"\sigma^4/n_0") == variance**2 / n0


def test_the_evidence_and_the_marginal_of_mu(d):
    d.define(r"m = \frac{n_0 \theta + n \bar y}{n_0 + n}")
    d.define(r"b_1 = b_0 + Q(m, \theta, y)/2")
    evidence = (
        r"\frac{\Gamma(a_0+n/2) b_0^{a_0}}{\Gamma(a_0) b_1^{a_0+n/2}} \sqrt{\frac{n_0}{n_0+n}} (2\pi)^{-n/2}"
    )
    assert d.step(f"p(y) = {evidence}").conditions == []
    assert d.check(r"p(\mu \mid y) \propto t_{2a_0+n}(\mu \mid m, \frac{2 b_1}{(2a_0+n)(n_0+n)})")


def test_equations_being_solved_are_checked_for_equivalence():
    d = bs.Derivation(where=r"F(\theta) = \frac{1}{1 + e^{-(\theta - a)/b}}", assume=["b > 0", "0 < u < 1"])
    assert d.check(r"u = F(\theta)").status == "undecided"
    d.equation(r"u = F(\theta)")
    d.step(r"e^{-(\theta - a)/b} = \frac{1 - u}{u}")
    assert d.check(r"\theta = a - b \log\frac{u}{1 - u}").status == "refuted"
    assert d.step(r"\theta = a + b \log\frac{u}{1 - u}").conditions == []


def test_losing_a_solution_is_no_equivalence():
    d = bs.Derivation()
    d.equation("x^2 = 4x")
    assert not d.check("x = 4")


@pytest.mark.parametrize(
    ("model", "words"),
    [
        ([r"y \sim Zeta(s)"], "not in the table"),
        ([r"y \sim N(0, 1)", r"y \sim N(1, 1)"], "has a distribution already"),
        ([r"a \sim N(b, 1)", r"b \sim N(a, 1)"], "depends on itself"),
        ([r"y \sim N(\mu)"], "not in the table"),
        ([r"y \sim N(\theta_j, 1)"], "subscript j"),
    ],
)
def test_a_bad_model_is_refused(model, words):
    with pytest.raises(bs.ReadError, match=words):
        bs.Derivation(*model)


def test_no_tag_reaches_the_page():
    line = bs.Derivation().step(r"a + a = 2a \quad \text{<img src=x onerror=alert(1)>}")
    assert "onerror" in line._repr_latex_()
    assert "<img" not in line._repr_latex_()


@pytest.mark.parametrize("sign", ["=", ":="])
def test_an_assumed_definition_says_which_names_are_matrices(sign):
    d = bs.Derivation()
    d.assume(rf"M {sign} A^\top B^\top", "Gamma: scale")
    assert d.check("A B = B A").status == "refuted"
