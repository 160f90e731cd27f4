import random

import pytest
import sympy as sp

from bayesteps.algebra.atoms import Undecided
from bayesteps.algebra.polynomials import additive_terms, cancel, factor, is_zero

NAMES = sp.symbols("a b c d")


def random_polynomial(rng):
    return (
        sp.Add(*(rng.randint(-3, 3) * sp.Mul(*rng.choices(NAMES, k=rng.randint(0, 2))) for _ in range(3)))
        + rng.choice(NAMES) ** 3
    )


@pytest.mark.parametrize("seed", range(15))
def test_cancel_and_factor_agree_with_sympy(seed):
    rng = random.Random(seed)
    p, q, r, s = (random_polynomial(rng) for _ in range(4))
    expr = sp.expand(p * q) / sp.expand(q * r) + 1 / s
    assert sp.cancel(cancel(expr) - expr) == 0
    assert cancel(expr) == cancel((p * s + r) / (r * s))
    constant, powers = factor(sp.expand(p * q**2))
    assert sp.expand(constant * sp.Mul(*(piece**k for piece, k in powers.items())) - p * q**2) == 0
    assert sp.cancel(sp.Add(*(term * c for term, c in additive_terms(expr).items())) - expr) == 0


def test_a_hidden_zero_is_found_and_is_no_denominator():
    a, b, *_ = NAMES
    zero = (a + b) ** 2 - a**2 - 2 * a * b - b**2
    assert is_zero(zero)
    with pytest.raises(Undecided, match="divides by zero"):
        cancel(1 / zero + a)


def test_a_vast_expansion_is_refused():
    with pytest.raises(Undecided, match="size limit"):
        is_zero(sum(NAMES) ** 5000 - 1)
