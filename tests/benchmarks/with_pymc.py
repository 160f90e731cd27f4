"""PyMC, sampled by nutpie, in an environment of its own. The models and the clock are in pymc_models.py."""

import os
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
from problems import CHAINS

SCRIPT = Path(__file__).with_name("pymc_models.py")
FORMS = {"schools": ("non-centred",), "groups": ("centred", "non-centred")}
VERSIONS = """from importlib.metadata import version
print(f"{version('pymc')} with nutpie {version('nutpie')} and Numba {version('numba')}")"""
COLD = """import arviz, numpy as np, nutpie, pymc as pm
y = np.array([1.64, 1.70, 1.72, 1.74, 1.82, 1.82, 1.82, 1.90, 2.08])
with pm.Model() as model:
    mu, sigma2 = pm.Normal("mu", 1.9, 0.95), pm.InverseGamma("sigma2", 0.5, 0.005)
    pm.Normal("y", mu, sigma2**0.5, observed=y)
compiled = nutpie.compile_pymc_model(model)
print(arviz.summary(nutpie.sample(compiled, chains=4, cores=1, progress_bar=False)))"""


def printed(*command):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


@cache
def python():
    """The peer's interpreter. `uv run` says where uv is."""
    printed(os.environ["UV"], "sync", "--quiet", "--script", SCRIPT)
    return printed(os.environ["UV"], "python", "find", "--script", SCRIPT)


@cache
def version():
    """None outside `uv run`, where nothing can install it."""
    return printed(python(), "-c", VERSIONS) if "UV" in os.environ else None


def runs(problem, kept):
    """For each way to write the model: its name, the CPU time of a run once compiled, and the draws."""
    for form in FORMS.get(problem.model, ("",)):
        with tempfile.TemporaryDirectory() as folder:
            np.savez(Path(folder, "data.npz"), **problem.data)
            seconds = printed(python(), SCRIPT, folder, problem.model, form, str(CHAINS), str(kept))
            with np.load(Path(folder, "draws.npz")) as saved:
                draws = dict(saved)
        yield form, float(seconds.split()[-1]), draws


def cold():
    return [python(), "-c", COLD]
