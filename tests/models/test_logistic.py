import mpmath
import numpy as np
import pytest
from scipy import stats

from bayesteps import LogisticPriorNormal, Summary, calibration_test, geweke_test
from bayesteps.sampling.importance import MonteCarloWarning

pytestmark = pytest.mark.filterwarnings("error")


def posterior(ybar, sigma=1, n=10, a=0, b=1):
    return LogisticPriorNormal(a=a, b=b, sigma=sigma).posterior(Summary(n=n, mean=ybar))


def moments(ybar, sigma, n, a, b):
    """The mean and sd in closed form but for one sum: the prior is a series of exponentials on each side."""
    with mpmath.workdps(60):
        d, r = (mpmath.mpf(ybar) - a) / b, mpmath.mpf(sigma) / b / mpmath.sqrt(n)

        def term(k, power):
            total = 0
            for side in (1, -1):
                c = side * d - k * r * r
                edge = r * mpmath.npdf(d / r)
                mass = mpmath.exp((c * c - d * d) / (2 * r * r)) * mpmath.ncdf(c / r)
                total += side**power * [mass, c * mass + edge, (c * c + r * r) * mass + c * edge][power]
            return k * total

        sums = []
        for power in range(3):  # an alternating series, summed by repeated averaging of its partial sums
            partial = np.cumsum([(-1) ** (k + 1) * term(k, power) for k in range(1, 46)])
            sums.append(sum(mpmath.binomial(44, k) * s for k, s in enumerate(partial)))
        mean = sums[1] / sums[0]
        return float(a + b * mean), float(b * mpmath.sqrt(sums[2] / sums[0] - mean**2))


@pytest.mark.parametrize(
    "case",
    [
        (1, 1, 10, 0, 1),
        (108, 15, 9, 100, 5),
        (-300, 1, 10, 0, 1),
        (300, 30, 1, 0, 1),
        (-1e6, 1e3, 1, 0, 1),
        (1.001e6, 1e3, 1, 0, 1),
        (1.3, 1, 10**12, 0, 1),
        (1, 1, 10, 0, 1e-5),
        (1, 1e-3, 10, 1e9, 1e6),
        (1e9 + 1, 1, 10, 1e9, 1),
        (2e-100, 1e-100, 3, 0, 1e-100),
    ],
)
def test_quadrature_and_default_monte_carlo_hold_wherever_the_data_lie(case):
    (mean, sd), post = moments(*case), posterior(*case)
    slack = 1e-9 * sd + 2 * np.spacing(abs(mean))
    assert (post.theta.mean(), post.theta.std()) == pytest.approx((mean, sd), rel=0, abs=slack)
    estimate = post.monte_carlo(20_000, rng=1)
    assert abs(estimate.value - mean) < 4 * estimate.se + slack
    assert estimate.se < 0.01 * sd
    assert estimate.ess > 12_000


def test_with_no_data_the_posterior_is_the_prior():
    theta = LogisticPriorNormal(a=2, b=3, sigma=1).posterior([]).theta
    assert theta.interval(0.99) == pytest.approx(stats.logistic(2, 3).interval(0.99), rel=1e-10)


def test_prior_proposal_is_the_textbook_formula():
    u = np.random.default_rng(1).random(1000)
    theta = 100 + 5 * np.log(u / (1 - u))
    w = stats.norm.pdf(108, theta, 15 / 3)
    estimate = posterior(108, 15, 9, 100, 5).monte_carlo(1000, proposal="prior", rng=1)
    assert estimate.value == pytest.approx(np.mean(theta * w) / np.mean(w), rel=1e-13)
    np.testing.assert_allclose(estimate.draws, theta)


@pytest.mark.parametrize("ybar", [15, -300, 1e12])
def test_prior_proposal_warns_when_it_is_wrong(ybar):
    with pytest.warns(MonteCarloWarning, match="quadrature gives"):
        estimate = posterior(ybar).monte_carlo(proposal="prior", rng=1)
    assert np.isfinite(estimate.bootstrap(20, rng=1).values).all()


@pytest.mark.parametrize(("ybar", "proposal"), [(1, "prior"), (1, "envelope"), (15, "envelope")])
def test_intervals_cover(ybar, proposal):
    post, rng = posterior(ybar), np.random.default_rng(1)
    low, high = np.array([post.monte_carlo(500, proposal=proposal, rng=rng).interval() for _ in range(500)]).T
    assert np.mean((low < post.theta.mean()) & (post.theta.mean() < high)) == pytest.approx(0.95, abs=0.03)


def test_sample_passes_validation():
    model = LogisticPriorNormal(a=1, b=2, sigma=3)

    def prior(rng):
        return {"theta": rng.logistic(1, 2)}

    def simulate(unknowns, rng):
        return rng.normal(unknowns["theta"], 3, 2)

    def sampler(y, rng, size=20):
        return model.posterior(y).sample(size, rng=rng)

    assert calibration_test(prior, simulate, sampler, datasets=500, rng=1)
    assert geweke_test(prior, simulate, lambda _, y, rng: sampler(y, rng, 1), chains=200, sweeps=2, rng=1)


def test_batches_and_replicates():
    model = LogisticPriorNormal(a=0, b=1, sigma=2)
    post = model.posterior([1, 2]).update([6])
    assert post.theta.mean() == pytest.approx(model.posterior([1, 2, 6]).theta.mean())
    assert post.replicate(20_000, rng=1).var() == pytest.approx(4 + post.theta.var(), rel=0.03)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: posterior(1, b=0), "b must be greater than 0"),
        (lambda: posterior(1, sigma=-1), "sigma must be greater than 0"),
        (lambda: posterior(1e200, sigma=1e-200), "too many powers of ten"),
        (lambda: posterior(1).monte_carlo(1), "m must be at least 2"),
        (lambda: posterior(1).monte_carlo(proposal="normal"), "proposal must be"),
    ],
)
def test_errors_name_their_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()
