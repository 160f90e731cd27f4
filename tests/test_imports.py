import ast
import subprocess
import sys
from pathlib import Path

import pytest

import bayesteps as bs

SOURCE = Path(bs.__file__).parent
LAYERS = {
    "algebra": {"algebra"},
    "latex": {"algebra", "latex"},
    "checking": {"algebra", "latex", "checking", "exercises"},
    "sampling": {"sampling", "plots"},
    "models": {"sampling", "models", "plots"},
}


@pytest.mark.parametrize(
    ("program", "absent"),
    [
        ("import bayesteps.cli", {"sympy", "numpy"}),
        (r"bs.check('a = a'); bs.check_text('$$a = a$$'); bs.identify", {"numpy", "scipy", "matplotlib"}),
        (
            "bs.ConjugateNormal(theta=0, n0=1, a0=2, b0=1).posterior([1, 2]).summary();"
            "bs.LogisticPriorNormal, bs.SemiConjugateNormal, bs.RandomEffects, bs.GroupedNormal",
            {"sympy", "matplotlib"},
        ),
    ],
)
def test_each_half_starts_without_the_other(program, absent):
    script = f"import sys, bayesteps as bs; {program}; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.split()
    assert absent.isdisjoint(loaded)


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_run_one_way(layer):
    for path in (SOURCE / layer).glob("*.py"):
        modules = [
            node.module
            for node in ast.walk(ast.parse(path.read_text("utf-8")))
            if isinstance(node, ast.ImportFrom)
        ]
        assert {name.split(".")[1] for name in modules if name.startswith("bayesteps.")} <= LAYERS[layer], (
            path.name
        )


def test_every_public_name_loads():
    assert all(getattr(bs, name) for name in dir(bs))
