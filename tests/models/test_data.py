from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from bayesteps import Summary

VALUES = [30_000, 31_000, 29_000, 32_000]


@pytest.mark.parametrize(
    "y",
    [
        VALUES,
        tuple(VALUES),
        np.array(VALUES, dtype=np.int16),
        np.array(VALUES, dtype=np.uint16),
        np.array(VALUES, dtype=np.float32),
        np.ma.masked_invalid([np.nan, *VALUES, np.inf]),
        pd.Series(VALUES, index=list("dcba")),
        pd.Series(VALUES, dtype="Int64"),
        pd.Series(VALUES, dtype=object),
        [Decimal(value) for value in VALUES],
    ],
)
def test_every_container_gives_the_same_summary(y):
    assert Summary.of(y) == Summary(n=4, mean=30_500, ss=5e6)


@pytest.mark.parametrize(("offset", "n"), [(0, 7), (1e7, 1001), (1e9, 40_000)])
def test_matches_exact_arithmetic(offset, n):
    y = offset + np.random.default_rng(n).normal(0, 0.1, n)
    exact = [Fraction(value) for value in y]
    mean = sum(exact) / n
    summary = Summary.of(y)
    assert summary.mean == pytest.approx(float(mean), rel=1e-15, abs=1e-16)
    assert summary.ss == pytest.approx(float(sum(v * v for v in exact) - n * mean * mean), rel=1e-12)


def test_constant_data_have_exactly_no_spread():
    assert Summary.of([0.1] * 50_000) == Summary(n=50_000, mean=0.1, ss=0)


def test_summaries_add():
    y = np.random.default_rng(1).normal(5, 2, 50)
    total = sum(Summary.of(part) for part in np.split(y, [0, 1, 20]))
    assert (total.n, total.mean, total.ss) == pytest.approx((50, y.mean(), 50 * y.var()))
    assert (Summary(n=3, mean=1) + Summary.of(y)).ss is None


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([1, np.nan], r"y\[1\] is NaN"),
        (pd.Series([1, None], dtype="Float64"), r"y\[1\] is (NaN|<NA>)"),
        (np.ma.array([np.nan, 1, np.inf], mask=[1, 0, 0]), r"y\[2\] is infinite"),
        ([1, None], r"y\[1\] is None"),
        ([1, "2"], r"y\[1\] is '2'"),
        (pd.Series(["1,5", "2,5"]), r"y\[0\] is '1,5'"),
        ([1j], r"y\[0\] is 1j"),
        (np.array(["2020-01-01"], dtype="datetime64[ns]"), "not dates"),
        ("123", "y must be a list or array of numbers, not str"),
        (3.7, "not float"),
        ([[1, 2], [3, 4]], r"y must be one-dimensional, but its shape is \(2, 2\)"),
        ([[1, 2], [3]], "one-dimensional"),
        ([1e200, -1e200], "change its units"),
        ([1e-200, -1e-200], "change its units"),
    ],
)
def test_bad_data_are_named(y, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Summary.of(y)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"n": -1}, "n must be at least 0"),
        ({"n": 2.5}, "n must be a whole number"),
        ({"mean": "3"}, "mean must be a number"),
        ({"ss": -1}, "ss must be at least 0"),
        ({"n": 1, "ss": 2}, "with n = 1 it is 0"),
    ],
)
def test_bad_summaries_are_named(fields, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Summary(**{"n": 5, "mean": 0, **fields})
