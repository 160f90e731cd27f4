"""How long a reader waits: for a new process, for a checked step and for a bootstrap."""

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import tracemalloc
from itertools import chain
from pathlib import Path

import problems
import with_jags
import with_pymc
from measure import duration, forget, table, timed, two_digits

import bayesteps as bs

HERE = Path(__file__).parent
COMMAND = [sys.executable, "-m", "bayesteps"]
SEMI = f"import bayesteps as bs; y, prior = bs.datasets.midges(), {problems.SEMI}\n"
EXACT = SEMI + "print(bs.SemiConjugateNormal(**prior).posterior(y).summary())"
DERIVED = SEMI + f"print(bs.Model(*{problems.SEMI_LINES}).gibbs({{'y': y, **prior}}).summary())"
IDENTITIES = {
    "a square completed": r"a(x-b)^2 + c(x-d)^2 = (a+c)(x-\frac{ab+cd}{a+c})^2 + \frac{ac}{a+c}(b-d)^2",
    "a sum of squares": r"\sum_{i=1}^n (y_i-\mu)^2 = \sum_{i=1}^n y_i^2 - 2\mu\sum_{i=1}^n y_i + n\mu^2",
    "a product of densities": r"\prod_{i=1}^n a e^{-a y_i} = a^n e^{-a\sum_{i=1}^n y_i}",
    "a gamma integral": r"\int_0^\infty x^{-a-1} e^{-b/x} dx = \Gamma(a) b^{-a}",
}


def cold(command, repeats=5):
    """The median CPU time of a new process and its children, after one run that fills the caches on disk."""

    def once():
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run(command, check=True, capture_output=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    once()
    return statistics.median(once() for _ in range(repeats))


def document(steps):
    """True steps of three kinds, no two alike, so that none is answered from a cache."""
    lines = []
    for k in range(2, 2 + steps // 3):
        lines += [
            rf"\sum_i (y_i - {k}\mu)^2 = \sum_i (y_i - \bar y)^2 + n(\bar y - {k}\mu)^2",
            rf"\prod_i e^{{-{k} \mu y_i}} = e^{{-{k} n \mu \bar y}}",
            rf"\int_{{-\infty}}^\infty e^{{-{k}(x - \mu)^2}} dx = \sqrt{{\pi / {k}}}",
        ]
    return "".join(f"It follows that\n\n$$ {line} $$\n\n" for line in lines)


def processes(folder):
    python = [sys.executable, "-c"]
    yield "First summary, `SemiConjugateNormal`", duration(cold([*python, EXACT]))
    yield "First summary, `Model`", duration(cold([*python, DERIVED]))
    for name, peer in (("PyMC", with_pymc), ("JAGS", with_jags)):
        yield f"First summary, {name}", duration(cold(peer.cold(), 3)) if peer.version() else "missing"
    yield "`bayesteps --help`", duration(cold([*COMMAND, "--help"]))
    for steps in (60, 600):
        (path := folder / f"{steps}.md").write_text(document(steps), "utf-8")
        yield f"`bayesteps check`, {steps} steps", duration(cold([*COMMAND, "check", path], 1))


def book_steps(folder):
    steps = []
    for notebook in sorted(HERE.parents[1].glob("book/*.ipynb")):
        command = [sys.executable, HERE / "notebook_steps.py", notebook, folder / "steps.json"]
        if subprocess.run(command, cwd=notebook.parent, stdout=subprocess.DEVNULL).returncode:
            yield f"The steps of {notebook.stem}", "missing: the notebook FAILED"
            continue
        steps += json.loads((folder / "steps.json").read_text("utf-8"))
    steps.sort(reverse=True)
    yield f"One step, median of the book's {len(steps)}", duration(steps[len(steps) // 2][0])
    for seconds, chapter, name in steps[:3]:
        yield f"One step, among the slowest: {chapter}, {name[:40]}", duration(seconds)


def bootstrap():
    post = bs.LogisticPriorNormal(**problems.LOGISTIC).posterior(bs.datasets.worked_example())

    def call():
        return post.monte_carlo(10_000, proposal="prior", rng=1).bootstrap(3_000, rng=2)

    seconds = timed(call)[0]
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return "Bootstrap, m = 10,000, 3,000 resamples", f"{duration(seconds)}, {two_digits(peak / 1e6)} MB"


def beside_simplify():
    """Our verdict from LaTeX, and whether `simplify` takes the gap between the sides, already read, to 0."""
    import sympy

    positive = ["a > 0", "b > 0", "c > 0"]
    for name, claim in IDENTITIES.items():
        left, right = map(bs.Derivation(assume=positive).expr, claim.split(" = "))
        tools = (
            lambda claim=claim: bs.check(claim, assume=positive).status,
            lambda gap=left - right: "proved" if sympy.simplify(gap) == 0 else "undecided",
        )
        cells = [name]
        for tool in tools:
            seconds, verdict = timed(lambda tool=tool: forget() or tool(), budget=2, most=5)
            cells.append(f"{verdict}, {duration(seconds)}")
        yield cells


def main():
    with tempfile.TemporaryDirectory() as folder:
        # An installed package has its bytecode compiled, whatever this shell says about writing it.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = folder
        table(
            ["Waiting", "CPU time"], chain([bootstrap()], processes(Path(folder)), book_steps(Path(folder)))
        )
    table(["Step", "`bs.check`", "`sympy.simplify`"], beside_simplify())
