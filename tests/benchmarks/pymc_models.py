# /// script
# requires-python = "==3.14.*"  # nutpie has no wheel for 3.15
# dependencies = ["nutpie[pymc]"]
# ///
"""pymc_models.py FOLDER MODEL FORM CHAINS KEPT: the CPU time of a run, once the model is compiled.

The data are in FOLDER, and the draws go there. Each model sees only sufficient statistics.
"""

import sys
from pathlib import Path

import numpy as np
import nutpie
import pymc as pm
from measure import timed

UNKNOWNS = {"mu", "tau", "sigma2", "theta", "alpha", "beta"}
WARM_UP = 400


def compiled(name, form, data):
    y = data["y"]

    def effects(mu, tau):
        if form == "centred":
            return pm.Normal("theta", mu, tau, shape=len(y))
        return pm.Deterministic("theta", mu + tau * pm.Normal("z", shape=len(y)))

    def likelihood(mean, sigma2):
        n, ybar = y.shape[-1], y.mean(axis=-1)
        squares = n * y.var(axis=-1).sum() + n * ((ybar - mean) ** 2).sum()
        pm.Potential("y", -(y.size * pm.math.log(sigma2) + squares / sigma2) / 2)

    with pm.Model() as model:
        if name == "logistic":
            likelihood(pm.Logistic("theta", data["a"], data["b"]), float(data["sigma"] ** 2))
        elif name == "schools":
            pm.Normal("y", effects(pm.Normal("mu", 0, 5), pm.HalfCauchy("tau", 5)), data["se"], observed=y)
        elif name == "pumps":
            theta = pm.Gamma("theta", pm.Exponential("alpha", 1), pm.Gamma("beta", 0.1, 1), shape=len(y))
            pm.Poisson("y", theta * data["t"], observed=y)
        elif name == "rats":
            mean, size = pm.Uniform("mean", 0, 1), pm.HalfFlat("s") ** -2
            alpha, beta = pm.Deterministic("alpha", mean * size), pm.Deterministic("beta", (1 - mean) * size)
            pm.Binomial("y", data["n"], pm.Beta("theta", alpha, beta, shape=len(y)), observed=y)
        elif name == "regression":
            pm.Bernoulli("y", logit_p=data["x"] @ pm.Normal("beta", 0, 10, shape=5), observed=y)
        elif name == "linear":
            mean = data["X"] @ pm.Normal("beta", 0, 10, shape=10)
            pm.Normal("y", mean, pm.InverseGamma("sigma2", 1, 1) ** 0.5, observed=y)
        elif name == "groups":
            sigma2 = pm.Deterministic("sigma2", pm.math.exp(pm.Flat("log_sigma2")))
            likelihood(effects(pm.Flat("mu"), pm.HalfFlat("tau")), sigma2)
        else:
            sigma2 = pm.InverseGamma("sigma2", data["a0"], data["b0"])
            sd = data["tau0"] if name == "semi" else (sigma2 / data["n0"]) ** 0.5
            likelihood(pm.Normal("mu", data["theta"], sd), sigma2)
    return nutpie.compile_pymc_model(model)


if __name__ == "__main__":
    folder, name, form, chains, kept = sys.argv[1:]
    model = compiled(name, form, dict(np.load(Path(folder, "data.npz"))))
    options = {"chains": int(chains), "cores": 1, "seed": 1, "progress_bar": False, "save_warmup": False}
    nutpie.sample(model, draws=10, tune=10, **options)  # the first call imports
    seconds, trace = timed(lambda: nutpie.sample(model, draws=int(kept), tune=WARM_UP, **options))
    draws = {own: np.asarray(trace.posterior[own]) for own in UNKNOWNS & {*trace.posterior}}
    np.savez(Path(folder, "draws.npz"), **draws)
    print(seconds)
