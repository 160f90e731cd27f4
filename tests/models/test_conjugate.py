import math
import subprocess
import sys

import mpmath
import numpy as np
import pytest
from scipy import stats

from bayesteps import ConjugateNormal, Summary, calibration_test, datasets, geweke_test

PRIOR = {"theta": 5, "n0": 2, "a0": 2, "b0": 1}
MODEL, Y = ConjugateNormal(**PRIOR), datasets.worked_example()
POST = MODEL.posterior(Y)


def test_published_figures():
    assert (POST.m, POST.n1, POST.a1, POST.b1) == pytest.approx((3.036680, 32, 17, 60.932031), abs=1e-6)
    midges = ConjugateNormal(theta=1.9, n0=1, a0=0.5, b0=0.005).posterior(datasets.midges())
    assert (midges.m, midges.a1, midges.b1) == pytest.approx((1.814, 5, 0.07662))
    newcomb = ConjugateNormal.reference().posterior(datasets.newcomb())
    assert newcomb.mu.interval(0.95) == pytest.approx((23.5706, 28.8537), abs=1e-4)


@pytest.mark.parametrize("seed", range(40))
def test_matches_high_precision_at_any_scale_and_strength(seed):
    rng = np.random.default_rng(seed)
    unit, (n0, a0) = 10 ** rng.uniform(-100, 100), 10 ** rng.uniform(-3, 12, 2)
    y, theta, b0 = unit * rng.normal(3, 1, rng.integers(0, 20)), unit * rng.normal(0, 100), a0 * unit**2
    post = ConjugateNormal(theta=theta, n0=n0, a0=a0, b0=b0).posterior(y)
    with mpmath.workdps(60):
        theta, n0, a0, b0, *y = map(mpmath.mpf, [theta, n0, a0, b0, *y])
        n1, a1 = n0 + len(y), a0 + len(y) / 2
        m = (n0 * theta + sum(y)) / n1
        b1 = b0 + (n0 * theta**2 + sum(v * v for v in y) - n1 * m**2) / 2
        evidence = mpmath.loggamma(a1) - mpmath.loggamma(a0) + a0 * mpmath.log(b0) - a1 * mpmath.log(b1)
        evidence += (mpmath.log(n0 / n1) - len(y) * mpmath.log(2 * mpmath.pi)) / 2
    assert (post.m, post.b1) == pytest.approx((float(m), float(b1)), rel=1e-12, abs=0)
    assert post.log_evidence == pytest.approx(float(evidence), rel=1e-12, abs=1e-8)


def test_evidence_is_the_product_of_one_step_predictions():
    steps = [MODEL.posterior(Y[:i]).predictive.logpdf(Y[i]) for i in range(len(Y))]
    assert sum(steps) == pytest.approx(POST.log_evidence)
    shape = (np.eye(30) + 1 / 2) / 2
    assert stats.multivariate_t(np.full(30, 5), shape, df=4).logpdf(Y) == pytest.approx(POST.log_evidence)


def test_batches_give_the_same_posterior():
    first = MODEL.posterior(Y[:11])
    updated, chained = first.update(Y[11:]), first.as_prior().posterior(Y[11:])
    for post in (updated, chained):
        assert (post.m, post.n1, post.a1, post.b1) == pytest.approx((POST.m, POST.n1, POST.a1, POST.b1))
    assert updated.log_evidence == pytest.approx(first.log_evidence + chained.log_evidence)


@pytest.mark.parametrize("draws", [POST.sample(50_000, rng=1), POST.gibbs(12_500, rng=1)], ids=repr)
def test_draws_follow_the_exact_marginals(draws):
    assert (
        stats.kstest(draws["mu"].ravel(), stats.t(34, POST.m, (POST.b1 / 17 / 32) ** 0.5).cdf).pvalue > 1e-3
    )
    assert stats.kstest(draws["sigma2"].ravel(), stats.invgamma(17, scale=POST.b1).cdf).pvalue > 1e-3


@pytest.mark.parametrize(
    ("draws", "burn_in", "starts"),
    [(20_000, 0, [1.0]), (16_380, 4, [0.01, 50.0]), (1, 0, [2.0]), (1, 0, [2.0, 3.0]), (6_000, 7, [1, 2, 3])],
)
def test_gibbs_is_the_plain_loop(draws, burn_in, starts):
    for_mu, for_sigma2 = np.random.default_rng(7).spawn(2)
    plain = []
    for sigma2 in starts:
        for _ in range(burn_in + draws):
            mu = for_mu.normal((2 * 5 + Y.sum()) / 32, math.sqrt(sigma2 / 32))
            sigma2 = (1 + (2 * (mu - 5) ** 2 + (Y - mu) @ (Y - mu)) / 2) / for_sigma2.gamma(2 + 31 / 2)
            plain.append((mu, sigma2))
    plain = np.reshape(plain, (len(starts), -1, 2))[:, burn_in:]
    found = POST.gibbs(draws, chains=len(starts), burn_in=burn_in, init={"sigma2": starts}, rng=7)
    np.testing.assert_allclose(np.stack([found["mu"], found["sigma2"]], axis=-1), plain, rtol=1e-12)


def test_gibbs_starts_on_the_scale_of_the_data():
    post = ConjugateNormal.reference().posterior(1e-9 * Y)
    assert post.gibbs(5, burn_in=0, rng=1)["sigma2"].max() < 1e-16


def test_every_sampler_passes_validation():
    model = ConjugateNormal(theta=1, n0=2, a0=2, b0=3)

    def prior(rng):
        sigma2 = 3 / rng.gamma(2)
        return {"mu": rng.normal(1, math.sqrt(sigma2 / 2)), "sigma2": sigma2}

    def simulate(unknowns, rng):
        return rng.normal(unknowns["mu"], math.sqrt(unknowns["sigma2"]), 2)

    def sweep(unknowns, y, rng):
        return model.posterior(y).gibbs(1, chains=1, burn_in=0, init=unknowns, rng=rng)

    def gibbs(y, rng):
        return model.posterior(y).gibbs(20, chains=1, burn_in=10, rng=rng)

    def independent(y, rng, size=20):
        return model.posterior(y).sample(size, rng=rng)

    assert geweke_test(prior, simulate, sweep, sweeps=5, rng=1)
    assert geweke_test(prior, simulate, lambda _, y, rng: independent(y, rng, 1), sweeps=5, rng=1)
    assert calibration_test(prior, simulate, gibbs, rng=1)
    assert calibration_test(prior, simulate, independent, rng=1)


def test_replicates_share_their_unknowns():
    prior = ConjugateNormal(theta=0, n0=1, a0=10, b0=9).posterior([])
    y = prior.replicate(50_000, n=2, rng=1)
    assert stats.kstest(y[:, 0], prior.predictive.cdf).pvalue > 1e-3
    assert np.corrcoef(y.T)[0, 1] == pytest.approx(0.5, abs=0.02)
    assert POST.replicate(3, rng=1).shape == (3, 30)


def test_no_summary_reports_a_moment_that_does_not_exist():
    post = ConjugateNormal.reference().posterior([1.0, 2.0, 4.0])
    for summary in (post.summary(), post.sample(100, rng=1).summary(), post.gibbs(100, rng=1).summary()):
        assert np.isnan([summary["sigma2"]["mean"], summary["mu"]["sd"]]).all()
        assert np.isfinite([summary["mu"]["mean"], summary["sigma2"]["50%"]]).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ConjugateNormal(**{**PRIOR, "n0": -1}), "n0 must be at least 0"),
        (lambda: ConjugateNormal(**{**PRIOR, "b0": -1}), "b0 must be at least 0"),
        (lambda: ConjugateNormal(**{**PRIOR, "a0": -1}), "a0 is a shape"),
        (lambda: ConjugateNormal(**{**PRIOR, "theta": np.nan}), "theta must be finite"),
        (lambda: ConjugateNormal.reference().posterior([]), "improper: y is empty"),
        (lambda: ConjugateNormal.reference().posterior([1]), "at least 2 values"),
        (lambda: ConjugateNormal.reference().posterior([0.1] * 7), "improper: y has no spread"),
        (lambda: ConjugateNormal.reference().posterior(Y).log_evidence, "improper prior has no evidence"),
        (lambda: MODEL.posterior(Summary(n=5, mean=1)), "without ss"),
        (lambda: POST.sample(0), "size must be at least 1"),
        (lambda: POST.gibbs(burn_in=-1), "burn_in must be at least 0"),
        (lambda: POST.gibbs(init=0), "init must be greater than 0"),
        (lambda: POST.gibbs(init=[1, 2]), "one for each of 4 chains"),
        (lambda: POST.gibbs(init={"sigma": 1}), "init must give 'sigma2'"),
        (lambda: MODEL.posterior([]).replicate(5), "n must be given"),
    ],
)
def test_errors_name_their_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_first_summary_loads_no_heavy_library():
    program = """
import sys, bayesteps as bs
for post in (
    bs.ConjugateNormal.reference().posterior([1, 2, 4]),
    bs.LogisticPriorNormal(a=0, b=1, sigma=1).posterior([1]),
    bs.SemiConjugateNormal(theta=0, tau0=1, a0=1, b0=1).posterior([1]),
    bs.RandomEffects().posterior(*bs.datasets.eight_schools()),
):
    repr(post.summary()), repr(post.sample(10).summary())
print(*{"sympy", "scipy.stats", "pandas", "matplotlib", "arviz_stats"} & sys.modules.keys())
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == ""
