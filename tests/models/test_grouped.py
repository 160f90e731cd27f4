import numpy as np
import pandas as pd
import pytest
from scipy import stats

from bayesteps import GroupedNormal, RandomEffects, datasets

pytestmark = pytest.mark.filterwarnings("error")

Y, DIET = datasets.coagulation()
POST = GroupedNormal().posterior(Y, DIET)
UNEQUAL = np.array([3.1, 0.2, 1.4, 2.2, 0.9, 5.0, 4.1, -1.0, 2.5, 2.0, 0.1, 6.3]), list("abbbbccdeefg")


def test_published_coagulation():
    medians = [theta.median() for theta in POST.theta.values()]
    np.testing.assert_allclose(medians, [61.3, 65.9, 67.8, 61.1], atol=0.1)
    found = POST.mu.median(), POST.sigma2.median() ** 0.5, POST.tau.median()
    assert found == pytest.approx((63.9, 2.4, 4.9), abs=0.2)  # from 500 draws


@pytest.mark.parametrize("data", [(Y, DIET), UNEQUAL], ids=["coagulation", "groups of one"])
def test_matches_a_grid_over_sigma_and_tau_by_dense_linear_algebra(data):
    y, groups = data
    post = GroupedNormal().posterior(y, groups)
    same = np.equal.outer(groups, groups).astype(float)
    values, vectors = np.linalg.eigh(same)
    z, one, first = y @ vectors, vectors.sum(axis=0), same[0] @ vectors
    sigma, tau = np.exp(np.arange(-2.5, 5, 0.05))[:, None], np.exp(np.arange(-20, 13, 0.1))
    w = 1 / (sigma[..., None] ** 2 + tau[:, None] ** 2 * np.where(values > 0.5, values, 0))
    v = 1 / (w @ one**2)
    mu = v * (w @ (one * z))
    residual = z - mu[..., None] * one
    joint = tau * np.exp((np.log(v) + (np.log(w) - w * residual**2).sum(axis=-1)) / 2)
    joint /= joint.sum()
    theta = mu + tau**2 * ((w * residual) @ np.where(values > 0.5, first, 0))
    s2 = sigma[:, 0] ** 2
    np.testing.assert_allclose(post.tau.pdf(tau) * tau * 0.1, joint.sum(axis=0), atol=1e-8)
    np.testing.assert_allclose(post.sigma2.pdf(s2) * s2 * 0.1, joint.sum(axis=1), atol=1e-8)
    assert post.tau.mean() == pytest.approx(joint.sum(axis=0) @ tau, rel=1e-4)
    assert post.theta[groups[0]].mean() == pytest.approx(np.sum(joint * theta))
    for marginal, variance in ((post.mu, v), (post.new_group, v + tau**2)):
        assert np.sum(joint * stats.norm.cdf(marginal.ppf(0.9), mu, variance**0.5)) == pytest.approx(0.9)
    for name, draws in post.sample(1500, rng=1).to_pandas().items():
        assert stats.kstest(draws, post.marginals[name].cdf).pvalue > 1e-4


def test_log_marginal_is_the_documented_formula():
    by_diet = pd.Series(Y).groupby(DIET)
    n, means = by_diet.size().to_numpy()[:, None], by_diet.mean().to_numpy()[:, None]
    ratio = np.array([1e-6, 0.1, 4, 1e3])
    w = 1 / (1 / n + ratio)
    v = 1 / w.sum(axis=0)
    s = ((Y - by_diet.transform("mean")) ** 2).sum() + (w * (means - v * (w * means).sum(axis=0)) ** 2).sum(
        axis=0
    )
    formula = (np.log(v / ratio) + np.log(w).sum(axis=0) - 22 * np.log(s)) / 2
    assert np.ptp(POST.log_marginal(ratio) - formula) < 1e-10
    draws = POST.sample(5000, rng=1)
    assert stats.kstest((draws["tau"] ** 2 / draws["sigma2"])[0], POST.ratio.cdf).pvalue > 1e-3


def test_few_large_groups_behave_as_if_sigma_were_known():
    groups = np.repeat(np.arange(5), 20_000)
    y = np.random.default_rng(1).normal(groups * 0.01, 1)
    post = GroupedNormal().posterior(y, groups)
    known = RandomEffects().posterior(post.estimates, np.full(5, np.sqrt(post.sigma2.mean() / 20_000)))
    tau = known.tau.ppf(np.linspace(0.01, 0.99, 23))
    np.testing.assert_allclose(post.tau.pdf(tau), known.tau.pdf(tau), rtol=1e-3)


@pytest.mark.parametrize(("offset", "unit"), [(1e9, 1), (0, 1e-6), (0, 1e6)])
def test_offsets_and_units(offset, unit):
    moved = GroupedNormal().posterior(offset + unit * Y, DIET)
    assert moved.tau.median() / unit == pytest.approx(POST.tau.median(), rel=1e-9)
    assert moved.sigma2.std() / unit**2 == pytest.approx(POST.sigma2.std(), rel=1e-9)
    assert (moved.theta["C"].mean() - offset) / unit == pytest.approx(POST.theta["C"].mean(), abs=1e-6)


@pytest.mark.parametrize("kind", [list, np.array, pd.Series, pd.Categorical, lambda g: [(x, 1) for x in g]])
def test_any_labels_in_any_order(kind):
    order = np.random.default_rng(1).permutation(24)
    post = GroupedNormal().posterior(Y[order].astype(np.int8), kind([DIET[i] for i in order]))
    means = {label[0]: theta.mean() for label, theta in post.theta.items()}
    assert means == pytest.approx({label: theta.mean() for label, theta in POST.theta.items()})


def test_masked_rows_are_left_out():
    post = GroupedNormal().posterior(np.ma.masked_invalid([np.nan, *Y]), ["Z", *DIET])
    assert post.labels == list("ABCD")
    assert post.tau.median() == pytest.approx(POST.tau.median())


def test_four_groups_have_means_but_no_sd():
    for summary in (POST.summary(), POST.sample(100, rng=1).summary()):
        assert [row for row in summary if np.isnan(summary[row]["sd"])] == ["mu", "tau"]
        assert not np.isnan(summary.to_pandas()["mean"]).any()


def test_the_least_data_that_give_a_posterior():
    summary = GroupedNormal().posterior([1, 2, 4, 8], list("aabc")).summary().to_pandas()
    assert list(summary["mean"].dropna().index) == ["theta[a]", "theta[b]", "theta[c]"]
    assert summary["sd"].isna().all()
    assert np.isfinite(summary["97.5%"]).all()


def test_ten_thousand_groups():
    rng = np.random.default_rng(1)
    groups = rng.permutation(np.repeat(np.arange(10_000), rng.integers(1, 10, 10_000)))
    theta = rng.normal(5, 2, 10_000)
    post = GroupedNormal().posterior(rng.normal(theta[groups], 3), groups)
    assert (post.tau.mean(), post.sigma2.mean()) == pytest.approx((2, 9), rel=0.03)
    low, high = np.quantile(post.sample(200, rng=1)["theta"][0], [0.1, 0.9], axis=0)
    assert np.mean((low < theta[post.labels]) & (theta[post.labels] < high)) == pytest.approx(0.8, abs=0.02)


@pytest.mark.parametrize(
    ("y", "groups", "message"),
    [
        (Y[:10], DIET[:10], "improper: .* at least 3 groups, not 2"),
        ([], [], "at least 3 groups, not 0"),
        ([0.1, 0.1, 0.1, 0.7, 0.7, 0.3], list("aaabbc"), "improper: y does not vary within any group"),
        (Y, DIET[1:], "y has 24 values but groups has 23"),
        ([np.nan, *Y[1:]], DIET, r"y\[0\] is NaN"),
        (Y, [*DIET[:-1], None], r"groups\[23\] is missing"),
        (Y, [*DIET[:-1], "D "], "both 'D' and 'D '"),
        (Y, [*DIET[:-1], ""], "blank label"),
        (Y, "diet", "groups must be a list or array of labels"),
        (Y, np.zeros((24, 2)), "groups must be one-dimensional"),
        (Y, [[1]] * 24, "not lists"),
    ],
)
def test_errors_name_their_cause(y, groups, message):
    with pytest.raises((TypeError, ValueError), match=message):
        GroupedNormal().posterior(y, groups)


def test_a_stray_word_in_a_column_of_text_is_the_one_named():
    seconds = pd.Series(["62", "60", "63", "n/a"], index=[0, 1, 2, 7])
    with pytest.raises(TypeError, match=r"y\[3\], in the row labelled 7, is 'n/a'"):
        GroupedNormal().posterior(seconds, list("aabb"))


@pytest.mark.parametrize("unit", [1e-170, 1e170])
def test_a_spread_beyond_a_float_is_blamed_on_the_units(unit):
    with pytest.raises(ValueError, match="change its units"):
        GroupedNormal().posterior(np.array([1, 2, 4, 3, 7, 9.0]) * unit, list("aabbcc"))
