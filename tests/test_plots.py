import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

import bayesteps as bs

pytestmark = pytest.mark.filterwarnings("error")

CONJUGATE = bs.ConjugateNormal(theta=5, n0=2, a0=2, b0=1).posterior(bs.datasets.worked_example())
ESTIMATE = bs.LogisticPriorNormal(a=0, b=1, sigma=1).posterior([1.0]).monte_carlo(500, rng=1)
AWKWARD = ["$5 or $6", r"$\nonsense{$", "<b>", "_x"]
GROUPS = bs.RandomEffects().posterior([1, 5, 2, 9], [1, 2, 3, 2], AWKWARD)
MANY = bs.RandomEffects().posterior(np.random.default_rng(1).normal(0, 2, 100), np.ones(100))


def verdict():
    return bs.calibration_test(
        lambda rng: {"mu": rng.normal()},
        lambda unknowns, rng: rng.normal(unknowns["mu"]),
        lambda y, rng: {"mu": rng.normal(y, 0.1, 9)},
        datasets=200,
        rng=1,
    )


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


PLOTS = {
    "densities": CONJUGATE.plot,
    "a prior too wide for a float": bs.ConjugateNormal(theta=0, n0=1, a0=1e-3, b0=1e-3).posterior([]).plot,
    "grouped": bs.GroupedNormal().posterior(*bs.datasets.coagulation()).plot,
    "traces": lambda: CONJUGATE.gibbs(5000, rng=1).plot(exact=CONJUGATE),
    "one group's trace": lambda: GROUPS.sample(50, rng=1).plot(f"theta[{AWKWARD[1]}]", exact=GROUPS),
    "counts and constants": bs.Draws({"k": [0, 1, 1, 3], "c": [2.5] * 4}).plot,
    "importance": lambda: ESTIMATE.plot(exact=0.7),
    "bootstrap": ESTIMATE.bootstrap(100, rng=1).plot,
    "ranks": lambda: verdict().plot(),
    "forest": GROUPS.plot_forest,
    "shrinkage": GROUPS.plot_shrinkage,
    "large forest": MANY.plot_forest,
    "large shrinkage": MANY.plot_shrinkage,
}


@pytest.mark.parametrize("plot", PLOTS.values(), ids=PLOTS)
def test_draws_with_labelled_axes_and_sets_no_style(plot):
    before = {key: plt.rcParams[key] for key in plt.rcParams if key != "backend"}
    figure = plot()
    assert isinstance(figure, Figure)
    figure.draw_without_rendering()
    assert all(axes.get_xlabel() for axes in figure.axes)
    assert figure.axes[0].get_ylabel()
    assert before == {key: plt.rcParams[key] for key in before}


def test_curves_are_the_densities_in_the_current_colours():
    with plt.rc_context({"axes.prop_cycle": cycler(color=["#123456"])}):
        (line,) = CONJUGATE.plot().axes[1].lines
        assert to_hex(line.get_color()) == "#123456"
    np.testing.assert_allclose(line.get_ydata(), CONJUGATE.sigma2.pdf(line.get_xdata()))


def test_a_histogram_of_heavy_tails_is_on_the_scale_of_the_density():
    post = bs.ConjugateNormal.reference().posterior([1.0, 2.0])
    heights, edges, _ = post.sample(200_000, rng=1).plot("mu").axes[1].patches[0].get_data()
    np.testing.assert_allclose(heights * np.diff(edges), np.diff(post.mu.cdf(edges)), atol=0.003)


def test_a_variance_that_spans_powers_of_ten_gets_a_log_axis():
    axes = bs.ConjugateNormal(theta=0, n0=1, a0=0.2, b0=1).posterior([]).plot().axes[1]
    x, y = axes.lines[0].get_data()
    assert axes.get_xscale() == "log"
    assert np.trapezoid(y, np.log(x)) == pytest.approx(1, abs=0.01)


def test_a_long_trace_keeps_its_extremes():
    x = np.random.default_rng(1).normal(size=100_003)
    (line,) = bs.Draws({"x": x}).plot().axes[0].lines
    assert len(line.get_ydata()) < 5000
    assert (line.get_ydata().min(), line.get_ydata().max()) == (x.min(), x.max())


def test_forest_shows_each_groups_interval():
    segments = GROUPS.plot_forest(0.8).axes[0].collections[0].get_segments()
    np.testing.assert_allclose([s[:, 0] for s in segments], [t.interval(0.8) for t in GROUPS.theta.values()])


def test_too_many_traces_are_refused():
    with pytest.raises(ValueError, match="100 traces are too many"):
        MANY.sample(10).plot("theta")
