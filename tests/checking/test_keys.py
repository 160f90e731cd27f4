"""Marking against a key: what reaches a goal, and what does not."""

import pytest

import bayesteps as bs

MODEL = r"$$ y_i \sim Poisson(\lambda), \quad \lambda \sim Gamma(a, b) $$"
COUNTS = rf"""{MODEL}
Let $S = \sum_i y_i$, $a_1 = a + S$ and $b_1 = b + n$.
% bayesteps: goal the posterior
$$ \lambda \mid y \sim Gamma(a_1, b_1) $$
% bayesteps: goal
$$ E[\lambda \mid y] = \frac{{a_1}}{{b_1}} $$
"""
NORMAL = r"""
$$ y_i \mid \mu \sim N(\mu, \sigma^2), \quad \mu \sim N(\theta, \tau^2) $$
Let $$ v = (n / \sigma^2 + 1 / \tau^2)^{-1}, \quad m = v (n \bar y / \sigma^2 + \theta / \tau^2) $$
% bayesteps: goal
$$ \mu \mid y \sim N(m, v) $$
"""
SQUARES = "% bayesteps: goal\n" + r"$$ \sum_i (y_i - \mu)^2 = (n - 1) s^2 + n (\bar y - \mu)^2 $$"
ESTIMATE = r"$$ y_i \sim Poisson(\lambda) $$" + "\n% bayesteps: goal\n" + r"$$ \hat\lambda_{MLE} = \bar y $$"
NUMBERS = rf"""{MODEL} Here $a = 2$, $b = 1$, $n = 5$ and $\bar y = 4$.
% bayesteps: goal
$$ E[\lambda \mid y] = \frac{{a + n \bar y}}{{b + n}} = \frac{{11}}{{3}} $$
"""
PARAMETERS = rf"{MODEL}" + "\n% bayesteps: goal\n" + r"$$ a_1 := a + n \bar y, \quad b_1 := b + n $$"
TOTAL = r"""$y_i \sim Poisson(\lambda)$, $\lambda \sim Gamma(2, 1)$, $n = 5$ and $\sum y_i = 17$.
% bayesteps: goal
$$ \lambda \mid y \sim Gamma(19, 6) $$
"""
KERNEL = r"p(\lambda \mid y) \propto \lambda^{a - 1 + n \bar y} e^{-\lambda (n + b)}"
REACHED, PART, MISSED = "reached", "not worked out", "not reached"
POSTERIOR = r"p(\lambda \mid y) \propto "


def marked(key, *lines):
    return bs.check_text(
        "\n".join(own if "$" in own or "#" in own else f"$$ {own} $$" for own in lines), key=key
    )


@pytest.mark.parametrize(
    ("key", "lines", "status"),
    [
        (COUNTS, [r"\lambda \mid y \sim Gamma(a + n \bar y, n + b)"], REACHED),
        (COUNTS, [r"T = \sum_j y_j", r"\pi(\lambda \mid y_1, \ldots, y_n) = Gamma(T + a, b + n)"], REACHED),
        (COUNTS, [POSTERIOR + r"\lambda^{a - 1 + \sum y_i} e^{-\lambda (n + b)}"], REACHED),
        (COUNTS, [r"\lambda \mid y \sim Gamma(A, B)", r"where $A = a + n \bar y$ and $B = b + n$"], REACHED),
        (COUNTS, [r"S = n + b", r"b_1 = a + \sum_i y_i", r"\lambda \mid y \sim Gamma(b_1, S)"], REACHED),
        (
            COUNTS,
            [
                r"x_i \sim Pois(\theta), \quad \theta \sim Ga(\alpha_0, \beta_0)",
                r"\theta \mid x \sim Gamma(\alpha_0 + n \bar x, \beta_0 + n)",
            ],
            REACHED,
        ),
        (COUNTS, [POSTERIOR + r"p(\lambda) p(y \mid \lambda)"], PART),
        (COUNTS, [POSTERIOR + r"\lambda^{a-1} e^{-b \lambda} \prod_i (\lambda^{y_i} e^{-\lambda})"], PART),
        (COUNTS, [POSTERIOR + r"\lambda^{a-1} e^{-b \lambda} \lambda^{n \bar y} e^{-n \lambda}"], PART),
        (COUNTS, [r"K(\lambda) = p(\lambda) p(y \mid \lambda)", POSTERIOR + r"K(\lambda)"], PART),
        (COUNTS, [MODEL], MISSED),
        (COUNTS, ["1 + 1 = 2"], MISSED),
        (COUNTS, [r"\lambda \mid y \sim Gamma(a + n \bar y, b + 1)"], MISSED),
        (COUNTS, [r"\lambda \mid y \sim Gamma(a_1, b_1)"], MISSED),
        (COUNTS, [r"\lambda \sim Gamma(a + n \bar y, b + n)"], MISSED),
        (COUNTS, [r"Let $n = 1$.", r"\lambda \mid y \sim Gamma(a + n \bar y, b + 1)"], MISSED),
        (COUNTS, [r"\bar y := \sum_i y_i", r"\lambda \mid y \sim Gamma(a + n \bar y, b + n)"], MISSED),
        (COUNTS, [r"\lambda \sim Gamma(b, a)", r"\lambda \mid y \sim Gamma(b + n \bar y, a + n)"], MISSED),
        (COUNTS, [r"p(y \mid \lambda) \propto \lambda^{a - 1 + n \bar y} e^{-\lambda (n + b)}"], MISSED),
        (
            NORMAL,
            [
                r"w = \frac{n \tau^2}{n \tau^2 + \sigma^2}",
                r"\mu \mid y \sim N(w \bar y + (1 - w) \theta, w \sigma^2 / n)",
            ],
            REACHED,
        ),
        (
            NORMAL,
            [
                r"y_i \sim N(\theta, \sigma^2), \quad \theta \sim N(m, \tau_0^2)",
                r"P = 1 / \tau_0^2 + n / \sigma^2",
                r"\theta \mid y \sim N((m / \tau_0^2 + \sum y_i / \sigma^2) / P, 1 / P)",
            ],
            REACHED,
        ),
        (
            NORMAL,
            [
                r"p(\mu \mid y) \propto \exp(-\frac{(\mu - \theta)^2}{2 \tau^2}"
                r" - \frac{n (\mu - \bar y)^2}{2 \sigma^2})"
            ],
            PART,
        ),
        (SQUARES, [r"\sum_j (\mu - y_j)^2 = \sum_i (y_i - \bar y)^2 + n (\mu - \bar y)^2"], REACHED),
        (SQUARES, [r"\sum_i (y_i - \mu)^2 = \sum_i (y_i - \bar y + \bar y - \mu)^2"], PART),
        (ESTIMATE, [r"\hat\lambda = \frac{1}{n} \sum_i y_i"], REACHED),
        (ESTIMATE, [r"\bar y = \frac{1}{n} \sum_i y_i"], MISSED),
        (ESTIMATE, [r"\hat\lambda = 1 / \bar y"], MISSED),
        (NUMBERS, [r"E[\lambda \mid y] = 22/6"], REACHED),
        (NUMBERS, [r"E(\lambda \mid y) \approx 3.67"], REACHED),
        (NUMBERS, [r"E[\lambda \mid y] = 3.5"], MISSED),
        (NUMBERS, [r"Var(\lambda \mid y) = 22/6"], MISSED),
        (COUNTS, [r"The posterior is $Gamma(a + n \bar y, b + n)$."], REACHED),
        (COUNTS, [KERNEL, r"That is $Gamma(a + n \bar y - 1, b + n)$."], MISSED),
        (COUNTS, [KERNEL, r"\lambda \mid y \sim Gamma(a + n \bar y - 1, b + n)"], MISSED),
        (COUNTS, [KERNEL, r"It has the form of the prior, $Gamma(a, b)$."], REACHED),
        (COUNTS, [r"\lambda \mid \bar y \sim Gamma(a + n \bar y, b + n)"], REACHED),
        (
            NORMAL,
            [
                r"\mu \sim N(u, t), \quad y_i \sim N(\mu, \sigma^2)",
                r"P = 1 / t + n / \sigma^2",
                r"\mu \mid y \sim N((u / t + n \bar y / \sigma^2) / P, 1 / P)",
            ],
            REACHED,
        ),
        (TOTAL, [r"\lambda \mid y \sim Gamma(19, 6)"], REACHED),
        (TOTAL, [r"\lambda \mid y \sim Gamma(2 + \sum_i y_i, 1 + n)"], PART),
        (TOTAL, [r"\lambda \mid y \sim Gamma(19, 5)"], MISSED),
        (TOTAL.replace("19, 6", r"2 + \sum_i y_i, 1 + n"), [r"\lambda \mid y \sim Gamma(19, 6)"], REACHED),
        (
            TOTAL,
            [r"\lambda \sim Gamma(\alpha, \beta)", r"\lambda \mid y \sim Gamma(\alpha + 17, \beta + 5)"],
            REACHED,
        ),
        (PARAMETERS, [r"b_1 = a + n \bar y", "a_1 = b + n"], MISSED),
        (PARAMETERS, [r"\lambda \mid y \sim Gamma(b + n, a + n \bar y)"], MISSED),
        (PARAMETERS, [r"\lambda \mid y \sim Gamma(a + \sum_i y_i, b + n)"], REACHED),
        (PARAMETERS, [r"\alpha = a + \sum_i y_i"], MISSED),
    ],
)
def test_a_goal_is_reached_in_any_worked_form(key, lines, status):
    assert marked(key, *lines).goals[0].status == status


def test_exit_status_0_needs_every_goal():
    first = r"\lambda \mid y \sim Gamma(a + n \bar y, b + n)"
    assert marked(COUNTS, first).exit_status == 3
    assert marked(COUNTS, first, r"E[\lambda \mid y] = (a + n \bar y) / (b + n)").exit_status == 0


def test_the_keys_model_holds_where_none_is_written():
    line = POSTERIOR + r"\lambda^{a + n \bar y - 1} e^{-(b + 1) \lambda}"
    assert (bs.check_text(f"$$ {line} $$").exit_status, marked(COUNTS, line).exit_status) == (3, 1)


@pytest.mark.parametrize(
    ("line", "differs"),
    [
        (r"\lambda \sim Gamma(a, b)", False),
        (r"Y_i \mid \lambda \sim \mathrm{Pois}(\lambda)", False),
        (r"p(\lambda) \propto \lambda^{a - 1} e^{-b \lambda}", False),
        (r"y_1, \ldots, y_n \mid \lambda \overset{iid}{\sim} Pois(\lambda)", False),
        (r"Z \sim N(0, 1)", False),
        (r"X \sim Gamma(\alpha, \beta)", False),
        (r"\lambda \sim Gamma(a, 2b)", True),
        (r"\lambda \sim Exp(b)", True),
        (r"p(\lambda) \propto 1", True),
        (r"y_i \sim Exp(\lambda)", True),
        (r"x_i \sim N(\theta, 1)", True),
        (r"b \sim Exp(1)", True),
    ],
)
def test_another_model_is_pointed_out(line, differs):
    report = marked(COUNTS, line)
    assert report.has_another_model == differs == (report.first_slip is not None)


def test_problems_are_matched_by_their_numbers():
    key = f"# Problem 1\n{NORMAL}\n# Problem 2\n{COUNTS}"
    report = marked(key, "## Question 2", r"\lambda \mid y \sim Gamma(a + n \bar y, b + n)")
    assert [own.status for own in report.goals] == [MISSED, REACHED, MISSED]
    assert [own.status for own in report.findings] == ["proved"]


@pytest.mark.parametrize(
    ("key", "reason"),
    [
        (MODEL, "has no goal"),
        (COUNTS.replace("b + n", "b + 1"), "has a step that fails"),
        (f"{MODEL}\n% bayesteps: goal\n$$ a + b $$", "is no result"),
        (f"{MODEL}\n% bayesteps: goal\n", "no display follows"),
    ],
)
def test_the_key_is_checked_first(key, reason):
    with pytest.raises(ValueError, match=reason):
        marked(key, "a = a")


def test_items_stand_for_problems():
    key = f"# Problem 1\n{ESTIMATE}\n# Problem 2\n{TOTAL}"
    report = marked(key, r"1. $\hat\lambda = \bar y$", r"2. $\lambda \mid y \sim Gamma(19, 6)$")
    assert report.exit_status == 0


@pytest.mark.parametrize(("shape", "status"), [(19, "proved"), (18, "refuted")])
def test_a_posterior_follows_from_a_given_total(shape, status):
    model = [r"y_i \sim Poisson(\lambda)", r"\lambda \sim Gamma(2, 1)", "n = 5", r"\sum_i y_i = 17"]
    assert bs.check(rf"\lambda \mid y \sim Gamma({shape}, 6)", where=model).status == status


def test_two_squares_are_not_yet_one_whatever_their_letters():
    line = r"p(\mu \mid y) \propto \exp(-(\mu - \mu_0)^2 / (2 \tau^2) - n (\mu - \bar y)^2 / (2 \sigma^2))"
    assert marked(NORMAL.replace(r"\theta", r"\mu_0"), line).goals[0].status == PART


def test_a_model_that_changes_between_the_parts_is_not_imposed():
    parts = rf"""## With a gamma prior
{MODEL}
% bayesteps: goal
$$ \lambda \mid y \sim Gamma(a + n \bar y, b + n) $$
## With an exponential one
$$ \lambda \sim Exp(c) $$
% bayesteps: goal
$$ \lambda \mid y \sim Gamma(1 + n \bar y, c + n) $$
"""
    assert bs.check_text(parts.replace("% bayesteps: goal", ""), key=parts).exit_status == 0
