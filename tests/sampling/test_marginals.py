import math

import mpmath
import numpy as np
import pytest
from scipy import stats

from bayesteps.sampling.marginals import GammaPower, InverseGamma, StandardNormal, StudentT
from bayesteps.sampling.mixtures import Mixture, ScaleMixture, condense

PAIRS = [
    (StudentT(7, 3, 2), stats.t(7, 3, 2)),
    (StudentT(2e7, -1, 1e-3), stats.t(2e7, -1, 1e-3)),
    (InverseGamma(17, 60), stats.invgamma(17, scale=60)),
    (GammaPower(4, 0.5), stats.gengamma(4, -2)),
    (StandardNormal(), stats.norm()),
]


@pytest.mark.parametrize(("ours", "theirs"), PAIRS)
def test_closed_forms_match_scipy(ours, theirs):
    q = np.array([[0, 1e-8, 0.2], [0.5, 0.975, 1]])
    x = np.append(theirs.ppf(q)[:, 1], [-np.inf, -1, np.nan])
    np.testing.assert_allclose(ours.ppf(q), theirs.ppf(q), rtol=1e-9)
    np.testing.assert_allclose(ours.cdf(x), theirs.cdf(x), rtol=1e-9)
    np.testing.assert_allclose(ours.pdf(x), theirs.pdf(x), rtol=1e-7)
    assert (ours.mean(), ours.var(), ours.median()) == pytest.approx((*theirs.stats(), theirs.median()))
    assert (ours.cdf(np.inf), ours.pdf(np.inf)) == (1, 0)
    assert type(ours.pdf(1)) is type(ours.ppf(0.3)) is type(ours.mean()) is float


def test_moments_that_do_not_exist_are_not_numbers():
    assert math.isnan(StudentT(1, 0, 1).mean())
    assert StudentT(2, 5, 1).mean() == 5
    assert StudentT(2, 5, 1).std() == InverseGamma(1, 1).mean() == InverseGamma(2, 1).std() == math.inf


def test_t_quantiles_with_a_fraction_of_a_degree_of_freedom():
    x = mpmath.mpf(StudentT(0.005, 0, 1).ppf(0.025))
    assert float(
        mpmath.betainc(0.0025, 0.5, 0, 0.005 / (0.005 + x * x), regularized=True) / 2
    ) == pytest.approx(0.025)


def test_bad_probabilities_are_named():
    with pytest.raises(ValueError, match=r"p must lie between 0 and 1 \(0.95 for 95%\), not 95"):
        StandardNormal().interval(95)
    with pytest.raises(ValueError, match="q must lie between 0 and 1, not 2"):
        StandardNormal().ppf([0.5, 2])


@pytest.mark.parametrize("seed", range(20))
def test_mixture_quantiles_across_many_scales(seed):
    rng = np.random.default_rng(seed)
    weights, loc, scale = rng.dirichlet([1] * 5), rng.normal(0, 10, 5), 10 ** rng.uniform(-2, 8, 5)
    q = np.array([1e-6, 0.025, 0.5, 0.9])
    x = Mixture(weights, StandardNormal(), loc, scale).ppf(q)
    np.testing.assert_allclose(stats.norm.cdf(x[:, None], loc, scale) @ weights, q, atol=1e-6, rtol=0)
    x = ScaleMixture(weights, GammaPower(3), scale).ppf(q)
    np.testing.assert_allclose(stats.invgamma.cdf(x[:, None], 3, scale=scale) @ weights, q, rtol=1e-8)


@pytest.mark.parametrize(("shape", "spread"), [(0.3, 3), (5, 0), (5, 1), (1e5, 0.001), (1e5, 1)])
def test_a_scale_mixture_skips_nothing_that_matters(shape, spread):
    rng = np.random.default_rng(1)
    weights, scale = rng.dirichlet([0.2] * 5000), rng.lognormal(0, spread, 5000)
    mixture, q = ScaleMixture(weights, GammaPower(shape), scale), np.array([1e-4, 0.3, 0.975])
    x = mixture.ppf(q)
    parts = stats.invgamma(shape, scale=scale)
    np.testing.assert_allclose(parts.cdf(x[:, None]) @ weights, q, atol=1e-9)
    np.testing.assert_allclose(parts.pdf(x[:, None]) @ weights, mixture.pdf(x), rtol=1e-6)


def test_a_condensed_rule_is_shorter_and_as_good():
    x = np.linspace(-9, 9, 2001)
    nodes, weights = condense(x, stats.norm.pdf(x) * 0.009, 2)
    assert len(nodes) < 100
    assert weights @ np.cos(nodes) == pytest.approx(math.exp(-0.5), abs=1e-10)


@pytest.mark.parametrize("df", [4_999, 5_000, 1e5])
def test_t_probabilities_near_the_normal_keep_their_digits(df):
    x = np.array([-8, -3, -1e-3, 0, 0.5, 6])
    np.testing.assert_allclose(StudentT(df, 0, 1).cdf(x), stats.t.cdf(x, df), rtol=1e-10)
    np.testing.assert_allclose(StudentT(df, 0, 1).cdf([-1e200, 1e200]), [0, 1], atol=1e-300)


@pytest.mark.parametrize("narrowest", [-1, -7])  # the narrowest components escape a table
@pytest.mark.parametrize("seed", range(5))
def test_many_points_at_once_are_as_exact_as_a_few(seed, narrowest):
    rng = np.random.default_rng(seed)
    weights, loc, scale = rng.dirichlet([1] * 5), rng.normal(0, 10, 5), 10 ** rng.uniform(narrowest, 2, 5)
    q = np.append(np.geomspace(1e-12, 0.01, 50), rng.random(150)).reshape(2, -1)
    for mixture, parts in (
        (Mixture(weights, StandardNormal(), loc, scale), stats.norm(loc, scale)),
        (ScaleMixture(weights, GammaPower(3), scale), stats.invgamma(3, scale=scale)),
    ):
        x = mixture.ppf(q)
        below = parts.cdf(x[..., None]) @ weights
        np.testing.assert_allclose(below, q, rtol=1e-7, atol=1e-7)
        np.testing.assert_allclose(mixture.cdf(x), below, rtol=1e-7)
        np.testing.assert_allclose(x[0, :30], mixture.ppf(q[0, :30]), rtol=1e-9)


def test_many_quantiles_of_a_law_that_reaches_past_the_largest_float():
    q = np.linspace(0.01, 0.99, 100)
    mixture = ScaleMixture(np.ones(1), GammaPower(0.001), np.ones(1))
    np.testing.assert_allclose(mixture.ppf(q), InverseGamma(0.001, 1).ppf(q), rtol=1e-6)
