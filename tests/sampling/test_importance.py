import numpy as np
import pytest

from bayesteps.sampling.importance import Estimate


@pytest.fixture
def sample():
    theta = np.random.default_rng(1).logistic(size=500)
    return theta, -((theta - 1) ** 2)


def test_running_estimate_is_the_ratio_of_partial_sums(sample):
    theta, log_w = sample
    w = np.exp(log_w)
    np.testing.assert_allclose(Estimate(theta, log_w - 5000).running(), np.cumsum(theta * w) / np.cumsum(w))


def test_bootstrap_is_the_plain_loop(sample):
    theta, log_w = sample
    rng = np.random.default_rng(2)
    picks = [rng.integers(500, size=500) for _ in range(1000)]
    plain = [np.average(theta[i], weights=np.exp(log_w[i])) for i in picks]
    estimate = Estimate(theta, log_w)
    boot = estimate.bootstrap(1000, rng=2)
    np.testing.assert_allclose(boot.values, plain)
    assert boot.interval(0.9) == pytest.approx(np.quantile(plain, [0.05, 0.95]))
    assert boot.se == pytest.approx(estimate.se, rel=0.1)
    assert "not a credible interval" in repr(boot)


def test_bootstrap_survives_weights_that_underflow():
    estimate = Estimate(np.arange(5.0), 2000 * np.arange(5.0))
    best = np.random.default_rng(1).integers(5, size=(200, 5)).max(axis=1)
    np.testing.assert_allclose(estimate.bootstrap(200, rng=1).values, best)
    np.testing.assert_allclose(estimate.running(), np.arange(5), atol=1e-9)
