import pytest
import sympy as sp

import bayesteps as bs


@pytest.fixture
def exercise():
    return bs.Derivation().exercise(r"\sum_{i=1}^n (y_i - \mu) = ?", using=r"n, \bar y, \mu")


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        (r"n(\bar y - \mu)", "right"),
        (r"$-\mu n + \frac{n^2 \bar{y}}{n}$", "right"),
        (sp.Symbol("n") * (sp.Symbol("ybar") - sp.Symbol("mu")), "right"),
        (r"n \bar y - \mu", "wrong"),
        (0, "wrong"),
        (r"\sum_{i=1}^n (y_i - \mu)", "unmarked"),
        (r"n(\bar y", "unmarked"),
        (r"0 = 0", "unmarked"),
        ([1], "unmarked"),
        ("", "unanswered"),
        (None, "unanswered"),
        (..., "unanswered"),
    ],
)
def test_a_formula_is_marked(exercise, answer, status):
    assert exercise.check(answer).status == status


def test_a_wrong_answer_gets_a_counterexample_and_not_the_answer(exercise):
    message = exercise.check(r"n \bar y - \mu").message
    assert "n = 2" in message
    assert "ratio" not in message
    assert "left" not in message


def test_the_question_is_no_answer():
    d = bs.Derivation(r"y \sim N(\mu, 1)", r"\mu \sim N(0, 1)")
    exercise = d.exercise(r"p(\mu \mid y) \propto ?")
    assert exercise.check(r"p(\mu \mid y)").status == "unmarked"
    assert exercise.check(r"e^{-(\mu - y/2)^2}").status == "right"
    assert exercise.check(r"e^{-(\mu - y)^2}").status == "wrong"


def test_a_blank_inside_a_formula_is_bracketed():
    assert bs.Derivation().exercise("2a + 2b = 2 ?").check("a + b").status == "right"


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        (0.667, "right"),
        (r"\frac{2}{3}", "right"),
        (0.7, "wrong"),
        ("x", "unmarked"),
        (float("nan"), "unmarked"),
    ],
)
def test_a_number_is_marked(answer, status):
    assert bs.exercises.Number(2 / 3).check(answer).status == status


def test_a_solution_that_is_not_right_fails(exercise):
    assert exercise.solution(r"n(\bar y - \mu)", slip="0").right
    with pytest.raises(AssertionError):
        exercise.solution("0", slip="1")


def test_a_wrong_answer_in_matrices_is_shown_with_matrices():
    d = bs.Derivation(r"x \sim N(m, \Sigma)", assume=r"x \in \mathbb{R}^2, A \in \mathbb{R}^{2 \times 2}")
    assert d.exercise(r"A x + A x = ?").check("A x").message.startswith("The two sides do not agree")
    moved = d.exercise(r"p(x) \propto ?").check(r"\exp(-x^T x)").message
    assert "x moves to [" in moved


@pytest.mark.parametrize(
    "answer", [r"\beta - R'(\beta)/R''(\beta)", r"\beta - \frac{d}{d\beta} R(\beta) / (2a)"]
)
def test_a_derivative_restates_the_question(answer):
    d = bs.Derivation(where=r"R(\beta) = a \beta^2 - 2 c \beta", assume="a > 0")
    assert "restates" in d.exercise(r"R'(\beta) = R''(\beta) (\beta - ?)").check(answer).message


def test_a_product_may_stay_only_if_the_elements_may():
    claim, answer = r"\prod_i (c x_i) = ?", r"c^n \prod_i x_i"
    assert bs.Derivation().exercise(claim, using="c, n, x_i").check(answer)
    assert "restates" in bs.Derivation().exercise(r"\prod_i c = ?", using="c, n").check(r"\prod_i c").message


def test_a_bare_product_runs_as_far_as_the_sample():
    d = bs.Derivation(r"y_j \sim N(0, v), \quad j = 1, \ldots, J")
    assert d.exercise(r"v^J = ?").check(r"\prod_j v")


def test_the_names_allowed_are_listed(exercise):
    assert exercise.check("").message == "Use no names but n, ȳ, μ."
    assert exercise.check("n x").message == "The answer should not use x. Use no names but n, ȳ, μ."


@pytest.mark.parametrize(
    ("claim", "answer", "reason"),
    [
        (r"v^{-4} e^{-7/v} \propto IG(v \mid ?, 7)", "0", "The shape of this distribution must be positive."),
        (r"e^{-v^2} \propto N(v \mid 0, ?)", "-1", "The variance of this distribution must be positive."),
        (r"1 = v / ?", "0", "With it, the claim has no meaning."),
        (r"v = ?", "1", "too"),
        (r"(v + c)^2 = v^2 + ?", "0", "do not agree"),
    ],
)
def test_a_lazy_answer_is_wrong_for_a_reason(claim, answer, reason):
    mark = bs.Derivation().exercise(claim, wrt="v", assume="v > 0").check(answer)
    assert mark.status == "wrong"
    assert reason in mark.message


@pytest.mark.parametrize("answer", ["x^(2*(a + 1))", "x**2 * x**(2a)", "(x^(a+1))^2"])
def test_an_answer_may_be_typed_as_into_a_calculator(answer):
    assert bs.Derivation().exercise("x^{2a + 2} = ?", assume="x > 0").check(answer)


@pytest.mark.parametrize("answer", ["1.25e6", "1.25E+06", "1,250,000", r"1.25 \times 10^6", "2.5e6 / 2"])
def test_a_number_may_have_an_exponent(answer):
    assert bs.exercises.Number(1_250_000).check(answer)


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        (1.819, "right"),
        (1.81937, "right"),
        ("181.9%", "right"),
        (1.82, "wrong"),
        (1.818, "wrong"),
        (2, "wrong"),
    ],
)
def test_a_number_is_held_to_its_decimal_places(answer, status):
    assert bs.exercises.Number(1.81937, decimals=3).check(answer).status == status


def test_a_numeric_solution_states_its_answer():
    assert repr(bs.exercises.Number(2 / 3).solution(0.67, slip=1)).startswith("✓ Right. The answer is 0.667.")


def test_names_may_be_typed_without_backslashes():
    exercise = bs.Derivation().exercise(r"a_0 \lambda + \sum_i y_i = ?", using=r"a_0, \lambda, n, \bar y")
    assert exercise.check("lambda*a0 + n ybar")


def test_among_matrices_a_prime_is_a_transpose():
    d = bs.Derivation(assume=r"X \in \mathbb{R}^{n \times p}, y \in \mathbb{R}^n")
    assert d.exercise(r"X^T y + X^T y = ?", using="X, y").check("2X'(y)")


@pytest.mark.parametrize(
    ("value", "precision", "shown"),
    [
        (12345, {"tolerance": 0}, "12,345"),
        (12345, {"decimals": 0}, "12,345"),
        (1234.5678, {"decimals": 4}, "1234.5678"),
    ],
)
def test_a_mark_quotes_every_digit_that_counts(value, precision, shown):
    assert bs.exercises.Number(value, **precision).check(value).message.startswith(f"{shown} is the answer")


def test_nan_is_not_read_as_a_name():
    assert bs.Derivation().exercise(r"\sum_{i=1}^n 1 = ?").check(float("nan")).status == "unmarked"
