import numpy as np
import pytest

from bayesteps import datasets


@pytest.mark.parametrize(
    ("values", "n", "mean", "sd"),
    [
        (datasets.worked_example(), 30, 2.9058, 1.9621),
        (datasets.midges(), 9, 1.8044, 0.1299),
        (datasets.newcomb(), 66, 26.2121, 10.7453),
        (datasets.eight_schools().estimates, 8, 8.75, 10.4437),
        (datasets.coagulation().y, 24, 64, 3.8448),
    ],
)
def test_sizes_means_and_sds(values, n, mean, sd):
    assert (len(values), values.mean(), values.std(ddof=1)) == pytest.approx((n, mean, sd), abs=1e-4)


def test_coagulation_diets_have_their_published_means():
    y, diets = datasets.coagulation()
    assert [y[np.equal(diets, diet)].mean() for diet in "ABCD"] == [61, 66, 68, 61]


def test_each_call_returns_a_fresh_array():
    datasets.midges()[0] = 0
    assert datasets.midges()[0] == 1.64
