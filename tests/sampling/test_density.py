import numpy as np
import pytest
from scipy import special, stats

from bayesteps.sampling.density import Density, Exponentiated

LEVELS = np.array([1e-9, 1e-4, 0.025, 0.3, 0.5, 0.9, 0.9999])
KNOWN = {
    "normal": stats.norm(3, 2),
    "narrow and far from its landmark": stats.norm(1234.5, 1e-3),
    "wide": stats.norm(0, 1e8),
    "skew": stats.gumbel_r(-2, 0.5),
    "heavy": stats.t(5),
    "kinked": stats.laplace(0.3),
    "jumps": stats.uniform(-0.3, 2),
    "one-sided": stats.expon(0.1),
}


@pytest.mark.parametrize("law", KNOWN.values(), ids=KNOWN)
def test_matches_closed_forms(law):
    density = Density(lambda x: law.logpdf(x) + 700)
    assert density.log_constant == pytest.approx(700, abs=1e-8)
    assert density.mean() == pytest.approx(law.mean(), abs=1e-8 * law.std())
    assert density.std() == pytest.approx(law.std(), rel=1e-8)
    np.testing.assert_allclose(density.cdf(law.ppf(LEVELS)), LEVELS, atol=1e-9)
    np.testing.assert_allclose(law.cdf(density.ppf(LEVELS)), LEVELS, atol=1e-9)
    np.testing.assert_allclose(density.pdf(law.ppf(LEVELS)), law.pdf(law.ppf(LEVELS)), rtol=1e-8)


@pytest.mark.parametrize("law", KNOWN.values(), ids=KNOWN)
def test_draws_are_quantiles_of_the_uniform_stream(law):
    draws = Density(law.logpdf).sample(200_000, rng=3)
    np.testing.assert_allclose(law.cdf(draws), np.random.default_rng(3).random(200_000), atol=3e-9)


@pytest.mark.parametrize("seed", range(25))
def test_random_mixtures_keep_every_mode_in_proportion(seed):
    rng = np.random.default_rng(seed)
    centres, widths, shares = rng.normal(0, 30, 3), 10 ** rng.uniform(-2, 1, 3), rng.dirichlet([0.5] * 3)

    def log_density(x):
        return special.logsumexp(-0.5 * ((x[:, None] - centres) / widths) ** 2, b=shares / widths, axis=1)

    density = Density(log_density, list(zip(centres, widths, strict=True)))
    assert density.mean() == pytest.approx(shares @ centres, abs=1e-8)
    draws = density.sample(20_000, rng=seed)
    below = special.ndtr((draws[:, None] - centres) / widths) @ shares
    np.testing.assert_allclose(below, np.random.default_rng(seed).random(20_000), atol=1e-8)


def test_a_positive_quantity_through_its_log():
    law = stats.invgamma(3, scale=2)
    found = Exponentiated(Density(lambda x: -3 * x - 2 * np.exp(-x)), 3)
    assert (found.mean(), found.std()) == pytest.approx((law.mean(), law.std()), rel=1e-10)
    assert found.interval(0.9) == pytest.approx(law.interval(0.9), rel=1e-10)
    np.testing.assert_allclose(found.pdf([-1, 0, 0.5, 4]), law.pdf([-1, 0, 0.5, 4]), rtol=1e-10)


def test_a_finer_rule_resolves_a_narrow_integrand():
    nodes, weights = Density(lambda x: -x * x / 2).rule(0.03)
    assert weights @ stats.norm.pdf(nodes, 1, 0.01) == pytest.approx(stats.norm.pdf(1, 0, 1.0001**0.5))


@pytest.mark.parametrize(
    ("log_density", "message"),
    [
        (np.zeros_like, "improper"),
        (lambda x: x, "improper"),
        (lambda x: np.full_like(x, -np.inf), "must be finite near"),
        (lambda x: np.where(np.abs(x - 0.4) < 0.1, np.nan, -x * x), "a number or -inf"),
        (lambda x: -x * x + np.sin(1e9 * x), "too rough"),
    ],
)
def test_refuses_what_it_cannot_integrate(log_density, message):
    with pytest.raises(ValueError, match=message):
        Density(log_density)
