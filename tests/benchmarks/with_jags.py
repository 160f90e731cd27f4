"""JAGS, through R's rjags. The models and the clock are in with_jags.R."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from problems import CHAINS

SCRIPT = Path(__file__).with_suffix(".R")
FORMS = {
    "schools": ("centred", "non-centred", "non-centred, glm"),
    "collapsed": ("collapsed",),
    "groups": ("centred",),
    "regression": ("plain", "glm"),
    "linear": ("glm",),
}
COLD = """library(rjags)
text <- "model { ybar ~ dnorm(mu, 9 * p); ss ~ dgamma(4, p / 2); mu ~ dnorm(1.9, 1 / 0.95^2)
                 p ~ dgamma(0.5, 0.005); sigma2 <- 1 / p }"
y <- c(1.64, 1.70, 1.72, 1.74, 1.82, 1.82, 1.82, 1.90, 2.08)
model <- jags.model(textConnection(text), list(ybar = mean(y), ss = 8 * var(y)), n.chains = 4)
summary(coda.samples(model, c("mu", "sigma2"), 1000))"""


def version():
    """None if JAGS is missing."""
    if not shutil.which("Rscript"):
        return None
    asked = ["Rscript", "-e", "cat(format(rjags::jags.version()))"]
    return subprocess.run(asked, capture_output=True, text=True).stdout or None


def runs(problem, kept, budget=1.0):
    """For each way to write the model: its name, the CPU time of a run, and the draws."""
    for form in FORMS.get(problem.model, ("",)):
        with tempfile.TemporaryDirectory() as folder:
            for name, value in problem.data.items():
                np.asarray(value, dtype=float).tofile(Path(folder, f"{name}.in"))
            command = [
                "Rscript",
                SCRIPT,
                folder,
                problem.model,
                form or "-",
                *map(str, (CHAINS, kept, budget)),
            ]
            printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
            draws = {
                own.stem: np.fromfile(own).reshape(CHAINS, kept, -1) for own in Path(folder).glob("*.out")
            }
        if "precision" in draws:
            draws["sigma2"] = 1 / draws.pop("precision")
        yield form, float(printed.split()[-1]), draws


def cold():
    return ["Rscript", "-e", COLD]
