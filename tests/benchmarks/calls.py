"""Every public numerical call at its usual size, at ten times that and at a thousand times that."""

from functools import partial

import matplotlib.pyplot as plt
import numpy as np
from measure import duration, table, timed

import bayesteps as bs

SCALES = (1, 10, 1_000)
CONJUGATE = bs.ConjugateNormal(theta=5, n0=2, a0=2, b0=1)
SEMI = bs.SemiConjugateNormal(theta=5, tau0=2, a0=2, b0=1)
LOGISTIC = bs.LogisticPriorNormal(a=0, b=1, sigma=2)
LINES = (r"y_i \mid \mu,\sigma^2 \sim N(\mu,\sigma^2)", r"\mu \sim N(5, 4)", r"\sigma^2 \sim IG(2, 1)")


def sample(n=30):
    return np.random.default_rng(n).normal(3, 2, n)


def estimates(groups=10, tau=1.0):
    rng = np.random.default_rng(groups)
    se = rng.uniform(0.5, 2, groups)
    return rng.normal(0, np.hypot(se, tau)), se


def grouped(groups=10, tau=1.0):
    rng = np.random.default_rng(groups)
    labels = np.repeat(np.arange(groups), rng.integers(2, 19, groups))
    return rng.normal(rng.normal(0, tau, groups)[labels], 2), labels


def effects_posterior(groups=10):
    return bs.RandomEffects().posterior(*estimates(groups))


def grouped_posterior(groups=10):
    return bs.GroupedNormal().posterior(*grouped(groups))


def summarised(model, *data):
    return lambda: repr(model.posterior(*data).summary())


def in_groups(n):
    return summarised(bs.GroupedNormal(), sample(n), np.arange(n) % 100)


def drawn(plot):
    def call():
        figure = plot()
        figure.canvas.draw()
        plt.close(figure)

    return call


def looped(call, times):
    return lambda: [call() for _ in range(times)]


def levels(size):
    return np.random.default_rng(size).random(size)


def small_samples(post):
    return lambda k: looped(partial(post.sample, 1, rng=np.random.default_rng(1)), k)


def at_points(marginal, method):
    return lambda k: partial(getattr(marginal, method), marginal.ppf(levels(k)))


def sampler_test(test, size, sampler):
    def prior(rng):
        return {"mu": rng.normal()}

    def simulate(unknowns, rng):
        return rng.normal(unknowns["mu"])

    return lambda k: partial(test, prior, simulate, sampler, rng=1, **{size: k})


def calls():
    """The name of each call, its usual size, and a function from a size to the call, ready to time."""
    conjugate, semi, logistic = (model.posterior(sample()) for model in (CONJUGATE, SEMI, LOGISTIC))
    effects, groups, derived = effects_posterior(), grouped_posterior(), bs.Model(*LINES)

    def chains(k):
        return conjugate.gibbs(k // 4, rng=1)

    yield "Posterior and summary"
    for model in (CONJUGATE, LOGISTIC, SEMI):
        yield f"`{type(model).__name__}`", "observations", 10_000, lambda n, m=model: summarised(m, sample(n))
    yield "`GroupedNormal`, 100 groups", "observations", 10_000, in_groups
    for model, data in ((bs.RandomEffects(), estimates), (bs.GroupedNormal(), grouped)):
        for tau in (1, 0):
            name = f"`{type(model).__name__}`, τ = {tau}"
            yield name, "groups", 10, lambda k, m=model, d=data, t=tau: summarised(m, *d(k, t))

    yield "Marginals"
    marginals = {
        "conjugate σ²": conjugate.sigma2,
        "logistic θ": logistic.theta,
        "semi-conjugate σ²": semi.sigma2,
        "random-effects θ": effects.theta[0],
        "grouped μ": groups.mu,
        "grouped τ": groups.tau,
    }
    for name, marginal in marginals.items():
        yield f"`ppf`, {name}", "quantiles", 10, lambda k, m=marginal: partial(m.ppf, levels(k))
    for method in ("cdf", "pdf"):
        yield f"`{method}`, grouped μ", "points", 100, at_points(groups.mu, method)

    yield "Drawing"
    for name, post in (("conjugate", conjugate), ("semi-conjugate", semi), ("grouped", groups)):
        yield f"`sample(1)` in a loop, {name}", "calls", 10, small_samples(post)
    yield "`sample`, semi-conjugate", "draws", 10_000, lambda k: partial(semi.sample, k)
    yield "`sample(1000)`, random effects", "groups", 10, lambda k: partial(effects_posterior(k).sample, 1000)
    yield "`gibbs`, conjugate", "draws", 10_000, lambda k: partial(chains, k)
    yield "`Model.gibbs`", "draws", 10_000, lambda k: partial(derived.gibbs, {"y": sample()}, k // 4)
    yield "`Model.gibbs`", "observations", 10_000, lambda n: partial(derived.gibbs, {"y": sample(n)})
    yield "`replicate`", "data sets", 1_000, lambda k: partial(conjugate.replicate, k)
    yield "`monte_carlo`", "draws", 10_000, lambda k: partial(logistic.monte_carlo, k)
    yield "`bootstrap(3000)`", "draws", 100, lambda k: logistic.monte_carlo(k).bootstrap

    yield "Draws"
    yield "`summary`, independent", "draws", 10_000, lambda k: conjugate.sample(k).summary
    yield "`summary`, chains", "draws", 4_000, lambda k: chains(k).summary
    yield "`summary` of 1,000, independent", "groups", 10, lambda k: grouped_posterior(k).sample(1000).summary
    yield "`to_pandas`", "draws", 10_000, lambda k: chains(k).to_pandas

    yield "Plots, rendered"
    yield "`post.plot`", "groups", 10, lambda k: drawn(grouped_posterior(k).plot)
    yield "`plot_forest`", "groups", 10, lambda k: drawn(grouped_posterior(k).plot_forest)
    yield "`plot_shrinkage`", "groups", 10, lambda k: drawn(grouped_posterior(k).plot_shrinkage)
    yield "`draws.plot`", "draws", 10_000, lambda k: drawn(chains(k).plot)
    yield "`estimate.plot`", "draws", 10_000, lambda k: drawn(logistic.monte_carlo(k).plot)

    yield "Testing a sampler"
    step = sampler_test(bs.geweke_test, "chains", lambda _, y, rng: {"mu": rng.normal(y / 2, 0.5**0.5)})
    run = sampler_test(
        bs.calibration_test, "datasets", lambda y, rng: {"mu": rng.normal(y / 2, 0.5**0.5, 20)}
    )
    yield "`geweke_test`", "chains", 100, step
    yield "`calibration_test`", "data sets", 200, run


def rows():
    for entry in calls():
        if isinstance(entry, str):
            yield [f"**{entry}**", "", *[""] * len(SCALES)]
            continue
        name, unit, usual, prepare = entry
        prepare(usual)()  # imports are timed with the cold starts
        times = [timed(prepare(usual * scale), budget=0.2)[0] for scale in SCALES]
        yield [name, f"{usual:,} {unit}", *map(duration, times)]


def main():
    table(["Call", "Size", *(f"× {scale:,}" for scale in SCALES)], rows())
