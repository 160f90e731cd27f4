import numpy as np
import pytest

from bayesteps import Draws, calibration_test, geweke_test

THETA, N0, A0, B0, N = 1, 2, 2, 3, 2


def prior(rng):
    sigma2 = B0 / rng.gamma(A0)
    return {"mu": rng.normal(THETA, (sigma2 / N0) ** 0.5), "sigma2": sigma2}


def simulate(unknowns, rng):
    return rng.normal(unknowns["mu"], unknowns["sigma2"] ** 0.5, N)


def sweep(shape=A0 + (N + 1) / 2, power=1, width=1):
    def step(unknowns, y, rng):
        y1, y2 = y.tolist()
        mu = rng.normal((N0 * THETA + y1 + y2) / (N0 + N), width * (unknowns["sigma2"] / (N0 + N)) ** 0.5)
        b = B0 + (N0 * (mu - THETA) ** 2 + (y1 - mu) ** 2 + (y2 - mu) ** 2) / 2
        return {"mu": mu, "sigma2": 1 / rng.gamma(shape, b**-power)}

    return step


def chain(step, length=20, burn_in=4):
    def sampler(y, rng):
        states = [{"sigma2": 1.0}]
        for _ in range(burn_in + length):
            states.append(step(states[-1], y, rng))
        return {name: [state[name] for state in states[-length:]] for name in ("mu", "sigma2")}

    return sampler


def both(step, seed=1):
    return geweke_test(prior, simulate, step, rng=seed), calibration_test(
        prior, simulate, chain(step), rng=seed
    )


def test_the_right_sampler_passes():
    for result in both(sweep()):
        assert result.passed
        assert result
        assert "passed" in repr(result)


@pytest.mark.parametrize(
    ("step", "culprit"),
    [
        (sweep(shape=A0 + N / 2), "sigma2"),
        (sweep(power=-1), "sigma2"),
        (sweep(width=0.7), "mu"),
        (lambda unknowns, y, rng: prior(rng), "|mu - mean(y)|"),
    ],
    ids=["the note's shape", "a rate for a scale", "too narrow", "ignores the data"],
)
def test_a_wrong_sampler_fails_both(step, culprit):
    for result in both(step):
        assert not result
        assert result.p_values[culprit] < 1e-6
        assert "FAILED" in result._repr_markdown_()


def test_a_sweep_that_forgets_an_unknown_fails():
    result = geweke_test(
        prior, simulate, lambda u, y, rng: {**sweep()(u, y, rng), "mu": u["mu"]}, chains=50, rng=1
    )
    assert not result.passed
    assert "never changed `mu`" in repr(result)


def normal_prior(rng):
    return {"theta": rng.normal(size=2)}


def noisy(unknowns, rng):
    return rng.normal(unknowns["theta"])


@pytest.mark.parametrize("rho", [0.8, 0.999])
def test_a_slow_but_right_chain_is_thinned_and_passes(rho):
    lags = np.arange(60)
    root = np.linalg.cholesky(0.5 * rho ** np.abs(lags - lags[:, None]))

    def sampler(y, rng):
        return Draws({"theta": (y / 2 + root @ rng.normal(size=(60, 2)))[None]})

    result = calibration_test(normal_prior, noisy, sampler, rng=1)
    assert result.passed
    assert "one in" in repr(result)
    assert list(result.ranks)[:2] == ["theta[0]", "theta[1]"]


def test_ties_in_a_discrete_unknown_do_not_fail_it():
    def count_prior(rng):
        return {"k": rng.poisson(2)}

    def seen(unknowns, rng):
        return rng.binomial(unknowns["k"], 0.5)

    assert geweke_test(count_prior, seen, lambda _, y, rng: {"k": y + rng.poisson(1)}, sweeps=2, rng=1)
    assert calibration_test(count_prior, seen, lambda y, rng: {"k": y + rng.poisson(1, 20)}, rng=1)
    assert not calibration_test(count_prior, seen, lambda y, rng: {"k": y + rng.poisson(2, 20)}, rng=1)


def test_false_alarms_are_no_more_common_than_the_level():
    def exact(y, rng, size=None):
        return {"theta": rng.normal(y / 2, 0.5**0.5, size)}

    alarms = 0
    for seed in range(40):
        options = {"level": 0.2, "rng": seed}
        alarms += not geweke_test(
            normal_prior, noisy, lambda _, y, r: exact(y, r), chains=40, sweeps=1, **options
        )
        alarms += not calibration_test(
            normal_prior, noisy, lambda y, r: exact(y, r, (9, 2)), datasets=40, **options
        )
    assert alarms <= 0.2 * 80


def test_a_seed_repeats():
    first, second = (geweke_test(prior, simulate, sweep(), chains=30, rng=5) for _ in range(2))
    np.testing.assert_array_equal(first.ranks["mu"], second.ranks["mu"])


@pytest.mark.parametrize(
    ("result", "message"),
    [
        ((1.0, 2.0), "must return a dict"),
        ({"mu": 1.0}, "returned no 'sigma2'"),
        ({"mu": np.nan, "sigma2": 1.0}, "returned NaN for 'mu'"),
        ({"mu": [1.0, 2.0], "sigma2": [1.0]}, "same number of draws"),
    ],
)
def test_a_malformed_result_is_named(result, message):
    with pytest.raises((TypeError, ValueError), match=message):
        calibration_test(prior, simulate, lambda y, rng: result, datasets=20)
    with pytest.raises((TypeError, ValueError), match=message):
        geweke_test(prior, simulate, lambda unknowns, y, rng: result, chains=20, sweeps=1)
