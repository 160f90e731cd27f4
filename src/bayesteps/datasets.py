"""Small published data sets. Each call returns fresh arrays."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Studies(NamedTuple):
    """Estimates, their standard errors and their labels, in the order that ``RandomEffects`` takes them."""

    estimates: NDArray[np.float64]
    se: NDArray[np.float64]
    labels: list[str]


class Grouped(NamedTuple):
    """Observations and the group of each, in the order that ``GroupedNormal`` takes them."""

    y: NDArray[np.float64]
    groups: list[str]


def _numbers(text: str) -> NDArray[np.float64]:
    return np.array(text.split(), dtype=float)


def worked_example() -> NDArray[np.float64]:
    """The 30 values of the example in the note "Complete steps of the Bayesian Hierarchical Normal Model".

    They are what R's ``set.seed(123); rnorm(30, 3, 2)`` gives. The note's prior is
    ``theta=5, n0=2, a0=2, b0=1``.

    >>> print(worked_example().mean().round(4))
    2.9058
    """
    return _numbers("""
        1.8790487068955748 2.53964502103344 6.117416628298248 3.141016782849152 3.2585754703218925
        6.430129973766562 3.9218324119784045 0.46987753078693206 1.6262942962129479 2.108676059800084
        5.448163594878923 3.7196276541147277 3.801542901188104 3.2213654318902396 1.8883177304918501
        6.573826273606157 3.995700956458479 -0.9332343132592764 4.402711803127371 2.054417184544132
        0.8643525880263097 2.5640501706834096 0.9479911033855206 1.5422175414177195 1.7499214643014867
        -0.3733866214848267 4.675574088989049 3.3067462356730304 0.7237261259761048 5.5076298421398535
    """)


def midges() -> NDArray[np.float64]:
    """The wing lengths of nine midges, in millimetres.

    From Hoff, *A First Course in Bayesian Statistical Methods*, whose prior is
    ``theta=1.9, n0=1, a0=0.5, b0=0.005``.

    >>> print(midges().mean().round(3))
    1.804
    """
    return _numbers("1.64 1.70 1.72 1.74 1.82 1.82 1.82 1.90 2.08")


def newcomb() -> NDArray[np.float64]:
    """Simon Newcomb's 66 timings of light, as deviations from 24,800 nanoseconds.

    From Gelman et al., *Bayesian Data Analysis*, 3rd ed., section 3.2.

    >>> len(newcomb()), float(newcomb().min())
    (66, -44.0)
    """
    return _numbers("""
        28 26 33 24 34 -44 27 16 40 -2 29 22 24 21 25 30 23 29 31 19 24 20 36 32 36 28 25 21 28 29 37 25 28
        26 30 32 36 26 30 22 36 23 27 27 28 27 31 27 26 33 26 32 32 24 39 28 24 25 32 25 29 27 28 29 16 23
    """)


def eight_schools() -> Studies:
    """The estimated effect of coaching on test scores in eight schools, with standard errors.

    From Gelman et al., *Bayesian Data Analysis*, 3rd ed., chapter 5.

    >>> estimates, se, labels = eight_schools()
    >>> labels[0], float(estimates[0]), float(se[0])
    ('A', 28.0, 15.0)
    """
    return Studies(_numbers("28 8 -3 7 -1 1 18 12"), _numbers("15 10 16 11 9 11 10 18"), list("ABCDEFGH"))


def coagulation() -> Grouped:
    """The time that blood took to coagulate, in seconds, in 24 animals on four diets.

    From Gelman et al., *Bayesian Data Analysis*, 3rd ed., chapter 11.

    >>> y, diet = coagulation()
    >>> len(y), sorted(set(diet))
    (24, ['A', 'B', 'C', 'D'])
    """
    diets = {
        "A": [62, 60, 63, 59],
        "B": [63, 67, 71, 64, 65, 66],
        "C": [68, 66, 71, 67, 68, 68],
        "D": [56, 62, 60, 61, 63, 64, 63, 59],
    }
    y = np.concatenate(list(diets.values()), dtype=float)
    return Grouped(y, [diet for diet, times in diets.items() for _ in times])
