"""The posteriors that every sampler is set, and how we and SciPy draw from them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, partial

import numpy as np
from measure import forget
from references import linear_regression, logistic_regression, pumps, rat_tumours
from scipy import stats

import bayesteps as bs

CHAINS = 4
CONJUGATE = {"theta": 5, "n0": 2, "a0": 2, "b0": 1}
SEMI = {"theta": 1.9, "tau0": 0.95, "a0": 0.5, "b0": 0.005}
LOGISTIC = {"a": 0, "b": 1, "sigma": 2}
SEMI_LINES = (
    r"y_i \mid \mu, \sigma^2 \sim N(\mu, \sigma^2)",
    r"\mu \sim N(\theta, \tau_0^2)",
    r"\sigma^2 \sim IG(a_0, b_0)",
)
GROUP_LINES = (
    r"y_{ij} \mid \theta_j, \sigma^2 \sim N(\theta_j, \sigma^2)",
    r"\theta_j \mid \mu, \tau \sim N(\mu, \tau^2)",
    r"p(\mu, \tau) \propto 1",
    r"p(\sigma^2) \propto 1/\sigma^2",
)
PUMP_LINES = (
    r"y_i \sim Poisson(t_i \theta_i)",
    r"\theta_i \sim Gamma(\alpha, \beta)",
    r"\alpha \sim Exp(1)",
    r"\beta \sim Gamma(0.1, 1)",
)
RAT_LINES = (
    r"y_j \sim Bin(n_j, \theta_j), j = 1, \ldots, J",
    r"\theta_j \sim Beta(\alpha, \beta)",
    r"p(\alpha, \beta) \propto (\alpha + \beta)^{-5/2}",
)
REGRESSION_LINES = (
    r"y_i \sim Bernoulli(p_i), i = 1, \ldots, n",
    r"\text{logit}(p_i) = \sum_{j=1}^J \beta_j x_{ij}",
    r"\beta_j \sim N(0, 100), j = 1, \ldots, J",
)

LINEAR_LINES = (r"y \sim N(X\beta, \sigma^2 I)", r"\beta \sim N(0, 100 I)", r"\sigma^2 \sim IG(1, 1)")


@dataclass(frozen=True, eq=False)
class Problem:
    """`data` holds the observations and the prior; `exact()` works out the posterior from them."""

    model: str
    data: dict
    exact: Callable


LINEAR_LINES = (r"y \sim N(X\beta, \sigma^2 I)", r"\beta \sim N(0, 100 I)", r"\sigma^2 \sim IG(1, 1)")


@dataclass(frozen=True)
class Race:
    """`ours(kept)` returns `kept` draws a chain, or as many in all if they are independent."""

    name: str
    problem: Problem
    kept: tuple[int, ...]
    ours: Callable
    peers: tuple[str, ...] = ("JAGS", "PyMC")
    goals: dict[str, int] = field(default_factory=dict)


def one_sample(name, model, prior, y):
    return Problem(name, {"y": y, **prior}, lambda: model(**prior).posterior(y))


def eight_schools():
    y, se, _ = bs.datasets.eight_schools()
    priors = {"mu_prior": stats.norm(0, 5), "tau_prior": stats.halfcauchy(scale=5)}
    return Problem("schools", {"y": y, "se": se}, lambda: bs.RandomEffects(**priors).posterior(y, se))


def many_groups():
    """Row j of `y` is group j."""
    rng = np.random.default_rng(1)
    y = rng.normal(rng.normal(3, 1, (1_000, 1)), 2, (1_000, 10))
    labels = np.repeat(np.arange(1_000), 10)
    return Problem("groups", {"y": y}, lambda: bs.GroupedNormal().posterior(y.ravel(), labels))


def without_conjugacy():
    """Each problem, with the lines of its model."""
    rng = np.random.default_rng(1)
    x = np.c_[np.ones(500), rng.normal(size=(500, 4))]
    hits = 1.0 * (rng.logistic(size=500) < x @ [-0.5, 1, -1, 0.5, 0])
    design = np.c_[np.ones(1000), rng.normal(size=(1000, 9))]
    linear = {"y": design @ rng.normal(size=10) + rng.normal(size=1000), "X": design}
    for name, model, lines, data, exact in (
        ("pumps", "pumps", PUMP_LINES, dict(zip("yt", bs.datasets.pumps(), strict=True)), pumps),
        (
            "rat tumours",
            "rats",
            RAT_LINES,
            dict(zip("yn", bs.datasets.rat_tumours(), strict=True)),
            rat_tumours,
        ),
        ("logistic regression", "regression", REGRESSION_LINES, {"y": hits, "x": x}, logistic_regression),
        ("linear regression", "linear", LINEAR_LINES, linear, linear_regression),
    ):
        yield name, Problem(model, data, cache(partial(exact, **data))), lines


def with_scipy(problem, kept):
    y, (theta, n0, a0, b0) = problem.data["y"], CONJUGATE.values()
    n, mean = len(y), y.mean()
    b1 = b0 + n * (y.var() + n0 / (n0 + n) * (mean - theta) ** 2) / 2
    mu, sigma2 = stats.normal_inverse_gamma.rvs(
        (n0 * theta + n * mean) / (n0 + n),
        n0 + n,
        a0 + n / 2,
        b1,
        size=(1, CHAINS * kept),
        random_state=np.random.default_rng(1),
    )
    return {"mu": mu, "sigma2": sigma2}


def races():
    y, many = bs.datasets.worked_example(), np.random.default_rng(1).normal(3, 2, 100_000)
    small, large = (one_sample("conjugate", bs.ConjugateNormal, CONJUGATE, own) for own in (y, many))
    semi = one_sample("semi", bs.SemiConjugateNormal, SEMI, bs.datasets.midges())
    logistic = one_sample("logistic", bs.LogisticPriorNormal, LOGISTIC, y)
    schools, groups = eight_schools(), many_groups()
    both = (10_000, 100_000)
    three = (*both, 2_500)  # a short run is mostly set-up

    def gibbs(name, problem):
        return Race(name, problem, both, lambda kept: problem.exact().gibbs(kept, rng=1), goals={"JAGS": 6})

    def sample(name, problem, sizes=both, **rest):
        return Race(name, problem, sizes, lambda kept: problem.exact().sample(CHAINS * kept, rng=1), **rest)

    def from_the_lines(lines, data, kept):
        forget()
        return bs.Model(*lines).gibbs(data, kept, rng=1)

    def derived(name, problem, lines, sizes=(10_000,), data=None, **rest):
        return Race(
            f"`Model`, {name}", problem, sizes, partial(from_the_lines, lines, data or problem.data), **rest
        )

    return [
        gibbs("Conjugate Gibbs, n = 30", small),
        gibbs("Conjugate Gibbs, n = 100,000", large),
        sample("Conjugate `sample`", small, peers=("JAGS", "PyMC", "SciPy"), goals={"SciPy": 5}),
        sample("Semi-conjugate `sample`", semi, three, goals={"JAGS": 5}),
        sample("Logistic prior `sample`", logistic, three, goals={"JAGS": 15}),
        sample("Eight schools", schools, (10_000,), goals={"JAGS": 25}),
        sample("Eight schools, collapsed", replace(schools, model="collapsed"), (10_000,), peers=("JAGS",)),
        sample("1,000 groups of 10", groups, (2_500,), goals={"JAGS": 20, "PyMC": 8}),
        derived("semi-conjugate", semi, SEMI_LINES, both, goals={"PyMC": 2}),
        derived(
            "1,000 groups", groups, GROUP_LINES, (2_500,), {"y": list(groups.data["y"])}, goals={"PyMC": 2}
        ),
        *(
            derived(*own, goals={"JAGS": lead, "PyMC": 2})
            for own, lead in zip(without_conjugacy(), (3, 20, 15, 10), strict=True)
        ),
    ]
