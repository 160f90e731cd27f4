import numpy as np
import pandas as pd
import pytest

import bayesteps as bs

pytestmark = pytest.mark.filterwarnings("error")

NOTE = {"y": [100, 120, 127], "theta": 5, "n0": 2, "a0": 2, "b0": 1}
TIMES, DIET = bs.datasets.coagulation()
DIETS = {diet: TIMES[np.array(DIET) == diet] for diet in "ABCD"}


def run(model, data, **options):
    return model.gibbs(data, 5, burn_in=0, rng=1, **options)


@pytest.mark.parametrize(
    "y",
    [
        np.array([100, 120, 127], dtype=np.int8),
        np.array([100, 120, 127], dtype=np.float32),
        pd.Series([100, 120, 127], index=list("abc")),
        np.ma.masked_invalid([100, np.nan, 120, 127]),
    ],
)
def test_any_column_gives_the_same_draws(models, y):
    assert run(models("conjugate"), NOTE | {"y": y}) == run(models("conjugate"), NOTE)


def test_names_as_they_are_written(models):
    written = {"y": NOTE["y"], r"\theta": 5, "n_0": 2, "a₀": 2, "b_{0}": 1, "n": 3}
    assert run(models("conjugate"), written) == run(models("conjugate"), NOTE)


def test_a_capital_is_the_same_name():
    model = bs.Model(r"Y_i \sim Poisson(\lambda)", r"\lambda \sim Exp(1)")
    assert run(model, {"Y": [0, 2]}) == run(model, {"y": [0, 2]})


def test_an_sd_will_do_for_a_variance(models):
    data, model = {"y": [1, 2], "theta": 0, "a0": 1, "b0": 1}, models("semi-conjugate")
    assert run(model, data | {"tau0": 3}) == run(model, data | {"tau_0^2": 9})


def test_giving_an_unknown_holds_it_fixed(models):
    assert list(run(models("conjugate"), NOTE | {"sigma2": 4})) == ["mu"]


def test_a_masked_value_takes_its_row_with_it(models):
    y, x = np.ma.masked_invalid([1, np.nan, 2, 5, 3]), [0, 9, 1, 2, 3]
    model = models("flat regression")
    assert run(model, {"y": y, "x": x}) == run(model, {"y": [1, 2, 5, 3], "x": [0, 1, 2, 3]})


def test_a_masked_value_affects_only_the_lines_that_use_it():
    model = bs.Model(r"x_i \sim N(a, 1)", r"y_i \sim N(b, 1)", r"p(a, b) \propto 1")
    draws = model.gibbs({"x": np.ma.masked_invalid([1, np.nan, 3]), "y": [0, 9, 0]}, rng=1)
    assert (draws["a"].mean(), draws["b"].mean()) == pytest.approx((2, 3), abs=0.02)


def test_an_unknown_whose_own_line_is_masked_is_left_out():
    model = bs.Model(r"y_i \sim N(\theta_i, 1)", r"\theta_i \sim N(x_i - \bar x, 1)")
    draws = model.gibbs(
        {"x": np.ma.masked_invalid([1, np.nan, 5]), "y": np.ma.masked_invalid([4, 0, np.nan])}, rng=1
    )
    assert draws.labels["theta"] == [0, 2]
    assert draws["theta"].mean(axis=(0, 1)) == pytest.approx([1, 2], abs=0.03)


def test_groups_may_be_given_by_name():
    model = bs.Model(r"y_i \sim N(\theta_{g_i}, 1)", r"\theta_j \sim N(0, 1)")
    named = run(model, {"y": [1, 2, 3], "g": pd.Series(["b", "a", "b"])})
    assert named == run(model, {"y": [1, 2, 3], "g": [1, 2, 1]})
    assert named.labels == {"theta": ["b", "a"]}
    with pytest.raises(ValueError, match=r"numbered from 1 to 1, but g\[0\] is 0"):
        run(model, {"y": [1, 2, 3], "g": [0, 1, 0]})


def test_draws_that_will_not_fit_are_refused(models):
    with pytest.raises(MemoryError, match=r"would take 64,000.0 GB"):
        models("conjugate").gibbs(NOTE, 10**12)


def test_groups_keep_their_labels(models):
    model, frame = models("groups"), pd.DataFrame({"time": TIMES, "diet": DIET})
    draws = run(model, {"y": DIETS})
    assert draws.labels == {"theta": list("ABCD")}
    assert run(model, {"y": frame.groupby("diet")["time"]}).labels == draws.labels
    assert run(model, {"y": list(DIETS.values())}) == draws
    assert run(model, {"y": DIETS | {"A": np.ma.masked_invalid([np.nan, *DIETS["A"]])}}) == draws
    y, se, labels = bs.datasets.eight_schools()
    assert run(models("schools"), {"y": pd.Series(y, labels), "sigma": se}).labels["theta"] == list(labels)


def test_two_samples_have_two_sizes():
    lines = [
        r"x_i \sim N(\mu, 1), i = 1, \ldots, m",
        r"y_i \sim N(\mu, 1), i = 1, \ldots, n",
        r"p(\mu) \propto 1",
    ]
    draws = bs.Model(*lines).gibbs({"x": [0], "y": [4, 4, 4]}, rng=1)
    assert (draws["mu"].mean(), draws["mu"].std()) == pytest.approx((3, 0.5), abs=0.02)


def test_the_trials_of_a_binomial_are_not_the_length_of_the_data():
    model = bs.Model(r"y_i \sim Bin(n, q)", r"q \sim Beta(1, 1)")
    with pytest.raises(ValueError, match="no value for n"):
        run(model, {"y": [1, 2]})
    with pytest.raises(ValueError, match="2 by the length of y but 20 by the value given for n"):
        run(model, {"y": [1, 2], "n": 20})
    model = bs.Model(r"y_j \sim Bin(n_j, q)", r"q \sim Beta(1, 1)")
    assert model.gibbs({"y": [1, 2], "n": [3, 5]}, rng=1)["q"].mean() == pytest.approx(0.4, abs=0.01)


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("conjugate", {"y": [1], "theta": 5, "n0": 2}, "no value for a0, b0"),
        ("conjugate", {"theta": 5, "n0": 2, "a0": 2, "b0": 1}, "no value for y"),
        ("schools", {"y": [1, 2, 3]}, r"no value for sigma2 \(or its root, sigma\)"),
        ("conjugate", NOTE | {"tau": 1}, "data has 'tau', but the model's names are"),
        ("conjugate", NOTE | {"n_0": 1}, "gives n0 twice"),
        ("conjugate", NOTE | {"y": [1, np.nan]}, r"y\[1\] is NaN"),
        ("conjugate", NOTE | {"y": ["1"]}, "y must hold numbers"),
        ("conjugate", NOTE | {"y": [[1, 2]]}, "y must be one-dimensional"),
        ("conjugate", NOTE | {"y": 3}, "y has a subscript"),
        ("conjugate", NOTE | {"theta": [1, 2]}, "theta must be a number"),
        ("conjugate", NOTE | {"b0": -1}, "b0 must be positive, but b0 is -1"),
        ("conjugate", NOTE | {"n0": 0}, "n0 must be other than 0"),
        ("conjugate", NOTE | {"mu": 0, "sigma2": 1}, "nothing to draw"),
        ("conjugate", NOTE | {"y": [1e200, -1e200]}, "left the range of a float"),
        ("conjugate", [1, 2], "data must be a dict"),
        ("Poisson-gamma", {"y": [1, 2.5], "a": 1, "b": 1}, r"whole number.*y\[1\] is 2.5"),
        ("Poisson-gamma", {"y": [1, -2], "a": 1, "b": 1}, r"at least 0, but y\[1\] is -2"),
        ("exponential", {"y": [1, -2], "a": 1, "b": 1}, r"positive, but y\[1\] is -2"),
        ("beta-binomial", {"x": 17, "n": 16, "alpha": 1, "beta": 1}, "value of n or x: n - x must"),
        ("beta-binomial", {"q": 1.5, "n": 16, "alpha": 1, "beta": 1}, "value of q: 1 - q must be positive"),
        ("pumps", {"y": [1, 2], "t": [1, -1], "a": 1, "c": 1, "d": 1}, r"t\[1\] is -1"),
        ("schools", {"y": [1, 2, 3], "sigma": [1, -1, 1]}, "sigma must be positive"),
        ("schools", {"y": [1, 2, 3], "sigma": [1, 1]}, "3 by the length of y but 2 by the length of sigma"),
        ("schools", {"y": {"a": 1, "b": 2}, "sigma": {"b": 1, "a": 2}}, "labels of sigma differ"),
        ("groups", {"y": np.ones((3, 3))}, "list or dict with the values of each group"),
        ("groups", {"y": {"A": [1, np.inf]}}, r"y\['A'\]\[1\] is infinite"),
        ("groups", {"y": [1, 2, 3]}, r"y\[0\] must be a list"),
    ],
)
def test_bad_data_is_named(models, name, data, message):
    with pytest.raises((ValueError, TypeError), match=message):
        run(models(name), data)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"init": {"sigma2": -1}}, "sigma2 must be positive"),
        ({"init": {"mu": [1, 2]}}, r"init\['mu'\] must have shape"),
        ({"init": {"mu": "1"}}, "finite numbers"),
        ({"init": {"y": 1}}, "not an unknown"),
        ({"init": 1.0}, "init must be a dict"),
        ({"chains": 0}, "chains must be at least 1"),
    ],
)
def test_bad_options_are_named(models, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        run(models("conjugate"), NOTE, **options)


def test_data_written_as_a_line_plus_an_error():
    model = bs.Model(r"y_i = \beta x_i + \epsilon_i", r"\epsilon_i \sim N(0, 1)", r"\beta \sim N(0, 1)")
    beta = model.gibbs({"x": [1, 2], "y": [1, 2]}, 20_000, rng=1)["beta"]
    assert (beta.mean(), beta.var()) == pytest.approx((5 / 6, 1 / 6), abs=0.01)


@pytest.mark.parametrize(
    ("term", "x", "wanted"),
    [(r"\log x_i", 0, "positive"), (r"\sqrt{x_i}", -1, "at least 0"), ("/ x_i", 0, "other than 0")],
)
def test_a_covariate_outside_the_domain_of_its_function(term, x, wanted):
    model = bs.Model(rf"y_i \sim N(a + b {term}, 1)", r"p(a, b) \propto 1")
    with pytest.raises(ValueError, match=rf"x must be {wanted}, but x\[1\] is {x}"):
        model.gibbs({"x": [1, x, 3], "y": [1, 2, 4]})


def test_formulas_count_among_the_draws_that_must_fit():
    model = bs.Model(r"y_i \sim N(\mu, 1)", r"\mu \sim N(0, 1)", r"r_i = y_i - \mu")
    with pytest.raises(MemoryError, match=r"would take 3,200\.\d GB"):
        model.gibbs({"y": np.arange(100_000.0)}, 1_000_000)


def test_a_model_prints_its_conventions():
    model = bs.Model(r"y \sim Gamma(2, b)", r"b \sim Exp(1)", assume="Gamma: scale")
    assert "Gamma: scale" in repr(model)
