from functools import cache

import pytest

from bayesteps import Model

NORMAL = r"y_i \mid \mu, \sigma^2 \sim N(\mu, \sigma^2)"
VARIANCE = r"\sigma^2 \sim IG(a_0, b_0)"
EFFECTS = r"\theta_j \mid \mu, \tau \sim N(\mu, \tau^2)"
STUDIES = r"y_j \mid \theta_j \sim N(\theta_j, \sigma_j^2), j = 1, \ldots, J"
GROUPS = r"y_{ij} \mid \theta_j, \sigma^2 \sim N(\theta_j, \sigma^2)"
LINE = r"y_i \sim N(\alpha + \beta x_i, \sigma^2)"
LINES = {
    "conjugate": [NORMAL, r"\mu \mid \sigma^2 \sim N(\theta, \sigma^2/n_0)", VARIANCE],
    "precision": [
        r"y_i \sim N(\mu, 1/\tau)",
        r"\mu \sim N(\theta, 1/(n_0\tau))",
        r"\tau \sim Gamma(a_0, b_0)",
    ],
    "semi-conjugate": [NORMAL, r"\mu \sim N(\theta, \tau_0^2)", VARIANCE],
    "reference": [NORMAL, r"p(\mu, \sigma^2) \propto 1/\sigma^2"],
    "beta-binomial": [r"x \mid q \sim Bin(n, q)", r"q \sim Beta(\alpha, \beta)"],
    "unknown trials": [r"x \sim Bin(n, q)", r"q \sim Beta(\alpha, \beta)", r"n \sim Poisson(\lambda)"],
    "Poisson-gamma": [r"y_i \sim Poisson(\lambda)", r"\lambda \sim Gamma(a, b)"],
    "11.3.2": [r"p(x, y) \propto y^{\alpha + x - 1} e^{-2y} / x!"],
    "11.4.2": [
        r"x \mid \lambda \sim Poisson(\lambda)",
        r"\lambda \mid b \sim Gamma(1, 1/b)",
        r"p(b) \propto b^{-2} e^{-1/(\tau b)}, b > 0",
    ],
    "exponential": [r"y_i \sim Exp(\lambda)", r"\lambda \sim Gamma(a, b)"],
    "regression": [LINE, r"\alpha \sim N(0, v)", r"\beta \sim N(0, v)", VARIANCE],
    "flat regression": [LINE, r"p(\alpha, \beta, \sigma^2) \propto 1/\sigma^2"],
    "centred regression": [
        r"y_i \sim N(\mu_i, \sigma^2)",
        r"\mu_i = \alpha + \beta (x_i - \bar x)",
        r"p(\alpha, \beta, \sigma) \propto 1/\sigma",
    ],
    "schools": [STUDIES, EFFECTS, r"p(\mu, \tau) \propto 1"],
    "schools, 1/tau": [STUDIES, EFFECTS, r"p(\mu, \tau) \propto 1/\tau"],
    "groups": [GROUPS, EFFECTS, r"p(\mu, \tau, \sigma^2) \propto 1/\sigma^2"],
    "proper groups": [
        GROUPS,
        r"\theta_j \sim N(\mu, \tau^2)",
        r"\mu \sim N(0, 1)",
        r"\tau^2 \sim IG(3, 2)",
        r"\sigma^2 \sim IG(3, 2)",
    ],
    "pumps": [
        r"y_i \sim Poisson(\lambda_i t_i)",
        r"\lambda_i \sim Gamma(a, \beta)",
        r"\beta \sim Gamma(c, d)",
    ],
    "mixture": [
        r"y_i \sim N(z_i \delta, 1)",
        r"z_i \sim Bernoulli(q)",
        r"q \sim Beta(2, 2)",
        r"\delta \sim N(2, 1)",
    ],
}


@pytest.fixture(scope="session")
def models():
    """Each model by its name, derived once."""
    return cache(lambda name: Model(*LINES[name]))
