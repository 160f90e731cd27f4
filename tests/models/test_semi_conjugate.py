import numpy as np
import pytest
from scipy import integrate, stats

from bayesteps import SemiConjugateNormal, Summary, calibration_test, datasets, geweke_test

pytestmark = pytest.mark.filterwarnings("error")

MIDGES = SemiConjugateNormal(theta=1.9, tau0=0.95, a0=0.5, b0=0.005).posterior(datasets.midges())
CONFLICT = {"theta": 10, "tau0": 1.45, "a0": 1, "b0": 0.5}
Y = np.array([-0.9, -0.6, -0.2, -0.1, 0.1, 0.3, 0.5, 0.9])


def test_hoffs_midges():
    np.testing.assert_allclose(MIDGES.mu.ppf([0.025, 0.5, 0.975]), [1.707, 1.804, 1.901], atol=0.005)


def test_two_modes_match_a_grid_over_the_joint_density():
    post = SemiConjugateNormal(**CONFLICT).posterior(Y)
    mu, log_v = np.linspace(-8, 22, 1501), np.linspace(-5, 12, 341)
    v = np.exp(log_v)[:, None]
    joint = stats.norm.pdf(mu, 10, 1.45) * stats.invgamma.pdf(v, 1, scale=0.5) * v
    joint *= np.prod([stats.norm.pdf(y, mu, np.sqrt(v)) for y in Y], axis=0)
    joint /= joint.sum()
    of_mu, of_v = joint.sum(axis=0), joint.sum(axis=1)
    np.testing.assert_allclose(post.mu.pdf(mu) * 0.02, of_mu, atol=1e-10)
    np.testing.assert_allclose(post.sigma2.pdf(v[:, 0]) * v[:, 0] * 0.05, of_v, atol=1e-9)
    assert (post.mu.mean(), post.sigma2.mean()) == pytest.approx((of_mu @ mu, of_v @ v[:, 0]))
    peaks = mu[1:-1][(of_mu[1:-1] > of_mu[:-2]) & (of_mu[1:-1] > of_mu[2:])]
    assert len(peaks) == 2
    assert post.modes == pytest.approx(tuple(peaks), abs=0.02)
    share, draws = of_mu[mu < 3.01].sum(), post.sample(100_000, rng=1)
    assert 0.2 < share < 0.8
    assert np.mean(draws["mu"] < 3.01) == pytest.approx(share, abs=0.006)
    assert np.mean(draws["mu"] * np.log(draws["sigma2"])) == pytest.approx(log_v @ joint @ mu, rel=0.02)


@pytest.mark.parametrize("seed", range(40))
def test_random_conflicts_match_an_integral_over_the_variance(seed):
    """Collapsing the other way, to log σ², is independent of the code's route."""
    rng = np.random.default_rng(seed)
    n, (a0, b0), gap = int(10 ** rng.uniform(0, 3)), 10 ** rng.uniform(-1, 1, 2), 10 ** rng.uniform(0, 6)
    tau0 = gap / np.sqrt(2 * n * np.log(2 + gap)) * 10 ** rng.normal(0, 0.03 if seed % 2 else 2)
    post = SemiConjugateNormal(theta=gap, tau0=tau0, a0=a0, b0=b0).posterior(Summary(n=n, mean=0, ss=n - 1))
    log_v = np.arange(-10, 100, 0.005)
    v = np.exp(log_v)
    logs = (
        -(a0 + (n - 1) / 2) * log_v
        - (b0 + (n - 1) / 2) / v
        + stats.norm.logpdf(gap, 0, np.sqrt(tau0**2 + v / n))
    )
    w = np.exp(logs - logs.max())
    w /= w.sum()
    variance = 1 / (tau0**-2 + n / v)
    mean = variance * gap / tau0**2
    sd = np.sqrt(w @ (variance + (mean - w @ mean) ** 2))
    assert (post.mu.mean(), post.mu.std()) == pytest.approx((w @ mean, sd), abs=1e-6 * sd)
    assert w @ stats.norm.cdf(post.mu.ppf(0.3), mean, np.sqrt(variance)) == pytest.approx(0.3, abs=1e-6)
    assert np.interp(np.log(post.sigma2.ppf(0.3)), log_v, np.cumsum(w) - w / 2) == pytest.approx(
        0.3, abs=1e-3
    )


def test_log_marginal_is_the_documented_formula():
    post = SemiConjugateNormal(**CONFLICT).posterior(Y)
    mu = np.linspace(-10, 25, 2001)
    formula = -((mu - 10) ** 2) / (2 * 1.45**2) - 5 * np.log(0.5 + ((Y[:, None] - mu) ** 2).sum(axis=0) / 2)
    np.testing.assert_allclose(
        post.log_marginal(mu), formula - np.log(integrate.trapezoid(np.exp(formula), mu))
    )


@pytest.mark.parametrize(("offset", "unit"), [(1e9, 1), (0, 1e-6), (0, 1e6), (0, -1)])
def test_offsets_and_units(offset, unit):
    plain = SemiConjugateNormal(**CONFLICT).posterior(Y)
    model = SemiConjugateNormal(theta=offset + 10 * unit, tau0=1.45 * abs(unit), a0=1, b0=0.5 * unit**2)
    moved = model.posterior(offset + unit * Y)
    assert (moved.mu.mean() - offset) / unit == pytest.approx(plain.mu.mean(), rel=1e-5)
    assert moved.sigma2.median() / unit**2 == pytest.approx(plain.sigma2.median(), rel=1e-4)


def test_limits_with_closed_forms():
    prior = SemiConjugateNormal(theta=3, tau0=2, a0=1, b0=4).posterior([])
    assert prior.mu.interval(0.9) == pytest.approx(stats.norm(3, 2).interval(0.9))
    assert prior.sigma2.interval(0.9) == pytest.approx(stats.invgamma(1, scale=4).interval(0.9))
    assert np.isnan(prior.sample(50, rng=1).summary()["sigma2"]["mean"])
    flat = SemiConjugateNormal(theta=0, tau0=1e12, a0=0, b0=0).posterior(Y[:3]).update(Y[3:])
    assert flat.mu.interval(0.95) == pytest.approx(stats.t(7, Y.mean(), stats.sem(Y)).interval(0.95))
    assert flat.sigma2.std() == pytest.approx(stats.invgamma(3.5, scale=4 * Y.var()).std())
    huge = SemiConjugateNormal(theta=0, tau0=1, a0=1, b0=1).posterior(Summary(n=10**10, mean=5, ss=4e10))
    assert huge.mu.std() == pytest.approx(2e-5)


def test_sample_passes_validation():
    model = SemiConjugateNormal(theta=1, tau0=2, a0=2, b0=3)

    def prior(rng):
        return {"mu": rng.normal(1, 2), "sigma2": 3 / rng.gamma(2)}

    def simulate(unknowns, rng):
        return rng.normal(unknowns["mu"], unknowns["sigma2"] ** 0.5, 2)

    def sampler(y, rng, size=20):
        return model.posterior(y).sample(size, rng=rng)

    assert calibration_test(prior, simulate, sampler, datasets=600, rng=1)
    assert geweke_test(prior, simulate, lambda _, y, rng: sampler(y, rng, 1), chains=200, sweeps=2, rng=1)


@pytest.mark.parametrize(
    ("prior", "y", "message"),
    [
        ({"tau0": 0}, Y, "tau0 must be greater than 0"),
        ({"a0": -1}, Y, "a0 must be at least 0"),
        ({"a0": 0}, [], "improper: y is empty"),
        ({"b0": 0}, [0.1] * 3, "improper: y has no spread"),
        ({"tau0": 1e99}, Y, "factor over 1e50"),
        ({}, Summary(n=3, mean=1), "without ss"),
    ],
)
def test_errors_name_their_cause(prior, y, message):
    with pytest.raises(ValueError, match=message):
        SemiConjugateNormal(**{**CONFLICT, **prior}).posterior(y)
