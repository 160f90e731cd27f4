import numpy as np
import pytest

from bayesteps.sampling import gibbs


def autoregression(rho, shape, numbers, repeatable=True):
    """x ← ρx + z, on numbers that are the same however they are asked for."""
    used = [0]

    def noise(sweeps, chains):
        used[0] += sweeps
        return [numbers[used[0] - sweeps : used[0]]]

    return gibbs.Sweep(lambda state, z: [rho * state[0] + z[0]], noise, repeatable, max(shape, default=1))


@pytest.mark.parametrize(
    "rho", [0.1, 0.8, 1.0], ids=["forgets at once", "takes two stretches", "never forgets"]
)
@pytest.mark.parametrize(("shape", "chains"), [((), 1), ((), 4), ((3,), 2), ((), 20)])
@pytest.mark.parametrize("repeatable", [True, False])
def test_every_route_gives_the_plain_loops_chain(monkeypatch, rho, shape, chains, repeatable):
    monkeypatch.setattr(gibbs, "_MOST_SWEEPS", 10 * gibbs.STRETCH)
    numbers = np.random.default_rng(1).normal(size=(1600, *shape, chains))
    x, path = np.full((*shape, chains), 50.0), []
    sweep = autoregression(rho, shape, numbers, repeatable)
    (kept,) = gibbs.run(sweep, [x], 1400, 30, lambda block: None)
    for z in numbers[:1430]:
        path.append(x := rho * x + z)
    np.testing.assert_array_equal(kept, np.moveaxis(path[30:], -1, 0))


def test_a_long_run_shows_progress(monkeypatch, capsys):
    monkeypatch.setattr(gibbs, "QUIET_SECONDS", -1)
    monkeypatch.setattr(gibbs, "_MOST_SWEEPS", 10)
    (kept,) = gibbs.run(autoregression(1, (), np.ones((35, 1))), [np.zeros(1)], 35, 0, lambda block: None)
    assert kept.tolist() == [list(range(1, 36))]
    assert "10/35" in capsys.readouterr().err
