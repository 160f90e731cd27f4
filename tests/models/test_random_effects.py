import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from bayesteps import RandomEffects, calibration_test, datasets, geweke_test

pytestmark = pytest.mark.filterwarnings("error")

Y, SE, LABELS = datasets.eight_schools()
PRIORS = {
    "flat": {},
    "normal and half-Cauchy": {"mu_prior": stats.norm(0, 5), "tau_prior": stats.halfcauchy(scale=5)},
    "half-normal": {"tau_prior": stats.halfnorm(0, 3)},
    "normal, far off": {"mu_prior": stats.norm(loc=-40, scale=2)},
}


def test_published_eight_schools():
    flat = RandomEffects().posterior(Y, SE, LABELS)
    np.testing.assert_allclose(
        [t.median() for t in flat.theta.values()], [10, 8, 7, 8, 5, 6, 10, 8], atol=0.8
    )
    post = RandomEffects(**PRIORS["normal and half-Cauchy"]).posterior(Y, SE, LABELS)
    means = post.mu.mean(), post.tau.mean(), post.theta["A"].mean()
    assert means == pytest.approx((4.411, 3.602, 6.151), abs=0.1)  # posteriordb, whose MCSE is 0.03 to 0.06


@pytest.mark.parametrize("priors", PRIORS.values(), ids=PRIORS)
def test_matches_a_grid_over_mu_and_tau(priors):
    post = RandomEffects(**priors).posterior(Y, SE, LABELS)
    mu, tau = np.linspace(-400, 400, 801), np.exp(np.arange(-22, 9, 0.1))[:, None]
    joint = tau * np.prod(
        [stats.norm.pdf(y, mu, np.hypot(s, tau)) for y, s in zip(Y, SE, strict=True)], axis=0
    )
    for name, values in (("mu_prior", mu), ("tau_prior", tau)):
        joint *= priors[name].pdf(values) if name in priors else 1
    joint /= joint.sum()
    variance = 1 / (SE[0] ** -2 + tau**-2)
    mean = variance * (Y[0] / SE[0] ** 2 + mu / tau**2)
    np.testing.assert_allclose(post.tau.pdf(tau) * tau * 0.1, joint.sum(axis=1, keepdims=True), atol=1e-8)
    np.testing.assert_allclose(post.mu.pdf(mu), joint.sum(axis=0), atol=1e-8)
    row = post.summary()["theta[A]"]
    assert row["mean"] == pytest.approx(np.sum(joint * mean))
    assert row["sd"] ** 2 == pytest.approx(np.sum(joint * (variance + (mean - row["mean"]) ** 2)))
    assert post.new_group.var() == pytest.approx(
        np.sum(joint * (tau**2 + (mu - post.mu.mean()) ** 2)), rel=2e-3
    )
    assert np.sum(joint * stats.norm.cdf(row["97.5%"], mean, variance**0.5)) == pytest.approx(0.975, abs=1e-3)
    draws = post.sample(20_000, rng=1, new_group=True)
    for name, values in {**draws.to_pandas()}.items():
        assert (
            stats.kstest(values[:4000], {**post.marginals, "new_group": post.new_group}[name].cdf).pvalue
            > 1e-4
        )


def test_log_marginal_is_the_documented_formula():
    tau = np.array([1e-3, 1, 5, 30, 1e4])
    w = 1 / (SE[:, None] ** 2 + tau**2)
    v = 1 / w.sum(axis=0)
    centre = v * (Y @ w)
    flat = (np.log(v) + (np.log(w) - w * (Y[:, None] - centre) ** 2).sum(axis=0)) / 2
    proper = flat + stats.halfcauchy.logpdf(tau, scale=5) + stats.norm.logpdf(centre, 0, np.sqrt(25 + v))
    for priors, formula in ((PRIORS["flat"], flat), (PRIORS["normal and half-Cauchy"], proper)):
        assert np.ptp(RandomEffects(**priors).posterior(Y, SE).log_marginal(tau) - formula) < 1e-10


@pytest.mark.parametrize(("groups", "ratio"), [(3, 1e6), (4, 1e6), (5, 1e6), (50, 1e12)])
def test_precise_estimates_give_an_inverse_gamma(groups, ratio):
    y = np.random.default_rng(1).normal(size=groups)
    post = RandomEffects().posterior(y, np.full(groups, 1 / ratio))
    law = stats.gengamma((groups - 2) / 2, -2, scale=np.sqrt(groups * y.var() / 2))
    assert post.tau.interval(0.99) == pytest.approx(law.interval(0.99), rel=1e-8)
    t = stats.t(groups - 2, y.mean(), np.sqrt(y.var() / (groups - 2)))
    assert post.mu.interval(0.99) == pytest.approx(t.interval(0.99), rel=1e-8)
    if groups >= 5:
        assert (post.tau.std(), post.mu.std()) == pytest.approx((law.std(), t.std()), rel=1e-8)


def test_tau_piled_up_at_zero():
    tau = RandomEffects().posterior(np.zeros(101), np.ones(101)).tau  # (1 + τ²)^-50, a folded t
    assert tau.ppf(0.9) == pytest.approx(stats.t.ppf(0.95, 99) / 99**0.5, rel=1e-9)
    assert tau.pdf(1e-12) == pytest.approx(2 * stats.t.pdf(0, 99) * 99**0.5, rel=1e-9)


@pytest.mark.parametrize(("offset", "unit"), [(1e9, 1), (0, 1e-6), (0, 1e6)])
def test_offsets_and_units(offset, unit):
    plain = RandomEffects(**PRIORS["normal and half-Cauchy"]).posterior(Y, SE)
    model = RandomEffects(mu_prior=stats.norm(offset, 5 * unit), tau_prior=stats.halfcauchy(scale=5 * unit))
    moved = model.posterior(offset + unit * Y, unit * SE)
    assert moved.tau.mean() / unit == pytest.approx(plain.tau.mean(), rel=1e-10)
    theta = (moved.sample(100, rng=1)["theta"] - offset) / unit
    np.testing.assert_allclose(theta, plain.sample(100, rng=1)["theta"], atol=1e-6)


@pytest.mark.parametrize(
    ("groups", "priors", "no_mean", "no_sd"),
    [
        (3, {}, "mu tau new_group", "mu tau new_group"),
        (4, {}, "", "mu tau new_group"),
        (5, {}, "", ""),
        (2, {"mu_prior": stats.norm()}, "tau new_group", "tau new_group"),
        (1, {"tau_prior": stats.halfcauchy()}, "mu tau new_group", "mu tau new_group"),
        (1, PRIORS["normal and half-Cauchy"], "", "tau new_group"),
        (1, PRIORS["half-normal"], "", ""),
    ],
)
def test_moments_are_reported_only_where_they_exist(groups, priors, no_mean, no_sd):
    post = RandomEffects(**priors).posterior(Y[:groups], SE[:groups])
    for summary in (post.summary(), post.sample(50, rng=1, new_group=True).summary()):
        for column, names in (("mean", no_mean), ("sd", no_sd)):
            missing = [row for row in summary if np.isnan(summary[row][column])]
            assert missing == [name for name in names.split() if name in summary]


def test_labels_come_from_a_series_and_survive_a_mask():
    frame = pd.DataFrame({"y": Y, "se": SE}, index=LABELS)
    assert RandomEffects().posterior(frame.y, frame.se).sample(5).labels["theta"] == LABELS
    masked = RandomEffects().posterior(np.ma.masked_invalid([np.nan, *Y]), [np.nan, *SE])
    assert masked.labels == list(range(1, 9))
    assert masked.tau.mean() == RandomEffects().posterior(Y, SE).tau.mean()


def test_ten_thousand_groups_need_little_more_memory_than_their_draws():
    rng = np.random.default_rng(1)
    se = rng.uniform(0.5, 2, 10_000)
    y = rng.normal(5, np.hypot(se, 3))
    tracemalloc.start()
    post = RandomEffects().posterior(y, se)
    theta = post.sample(300, rng=1)["theta"]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.25 * theta.nbytes
    assert post.tau.mean() == pytest.approx(3, abs=0.1)
    assert theta[0, :, -1].mean() == pytest.approx(post.theta[9999].mean(), abs=0.3)


@pytest.mark.parametrize("tau_prior", [stats.halfnorm(scale=2), stats.halfcauchy(scale=2)])
def test_sample_passes_validation(tau_prior):
    model, se = RandomEffects(mu_prior=stats.norm(1, 3), tau_prior=tau_prior), np.array([0.5, 1, 3])

    def prior(rng):
        mu, tau = rng.normal(1, 3), tau_prior.rvs(random_state=rng)
        return {"mu": mu, "tau": tau, "theta": rng.normal(mu, tau, 3)}

    def simulate(unknowns, rng):
        return rng.normal(unknowns["theta"], se)

    def sampler(y, rng, size=20):
        return model.posterior(y, se).sample(size, rng=rng)

    assert calibration_test(prior, simulate, sampler, datasets=400, rng=1)
    assert geweke_test(prior, simulate, lambda _, y, rng: sampler(y, rng, 1), chains=200, sweeps=2, rng=1)


@pytest.mark.parametrize(
    ("priors", "data", "message"),
    [
        ({}, (Y[:2], SE[:2]), "improper: .* at least 3 groups, not 2. Give a tau_prior"),
        ({"mu_prior": stats.norm()}, (Y[:1], SE[:1]), "at least 2 groups"),
        ({}, ([], []), "estimates is empty"),
        ({}, (Y, SE[:7]), "estimates has 8 values but se has 7"),
        ({}, (Y, 0 * SE), r"se\[0\] is 0"),
        ({}, ([1, 2, 3], [1, np.nan, 1]), r"se\[1\] is NaN"),
        ({}, (Y, SE, ["A"] * 8), "both 'A' and 'A'"),
        ({}, (Y, SE, ["A"]), "labels has 1"),
        ({}, (pd.Series(Y), pd.Series(SE)[::-1]), "different indexes"),
        ({}, (Y, [1e-40, *SE[1:]]), "factor over 1e30"),
        ({"tau_prior": stats.halfcauchy(5)}, (Y, SE), r"write halfcauchy\(scale=5\)"),
        ({"tau_prior": stats.expon()}, (Y, SE), "tau_prior must be None or a frozen"),
        ({"mu_prior": stats.norm}, (Y, SE), "mu_prior must be None or a frozen"),
        ({"mu_prior": stats.norm(0, -1)}, (Y, SE), "mu_prior's scale must be greater than 0"),
    ],
)
def test_errors_name_their_cause(priors, data, message):
    with pytest.raises((TypeError, ValueError), match=message):
        RandomEffects(**priors).posterior(*data)
