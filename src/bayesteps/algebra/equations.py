"""Equations that are being solved: when are two of them equivalent?"""

from collections.abc import Iterable

import sympy as sp

from bayesteps.algebra.atoms import Log, Power, Root, free, replace
from bayesteps.algebra.engine import Algebra
from bayesteps.algebra.polynomials import atoms_of, collect, factor
from bayesteps.algebra.signs import NONNEGATIVE, POSITIVE

_NESTING = 4


def solve(algebra: Algebra, zero: sp.Expr, x: sp.Symbol, nesting: int = _NESTING) -> sp.Expr | None:
    """The only value that x can have where the expression is zero, if that can be shown.

    What holds at a solution, such as that an exponential's value is positive, is added to the facts.
    """
    form = algebra.form(zero)
    vanishing = [
        piece for piece, k in factor(form.rational)[1].items() if k > 0 and 0 in algebra.facts.of(piece)
    ]
    vanishing += [base for base in form.powers if base is not sp.E and 0 in algebra.facts.of(base)]
    if len(vanishing) != 1 or nesting == 0:
        return None
    terms = collect(vanishing[0], lambda part: x in free(part))
    rest = terms.pop(sp.S.One, sp.S.Zero)
    if len(terms) > 1 and all(isinstance(term, Log) for term in terms):
        slope = next(iter(terms.values()))
        if 0 in algebra.facts.of(slope):
            return None
        return solve(algebra, Power(sp.E, vanishing[0] / slope) - 1, x, nesting - 1)
    if len(terms) != 1:
        return None
    ((term, slope),) = terms.items()
    if 0 in algebra.facts.of(slope) and 0 in algebra.facts.of(rest):
        return None
    value = -rest / slope
    if term == x:
        return value
    if isinstance(term, Log) and algebra.facts.of(term.args[0]) <= NONNEGATIVE:
        return solve(algebra, term.args[0] - Power(sp.E, value), x, nesting - 1)
    is_power = all(atom == x or isinstance(atom, Power | Root) for atom in atoms_of(term))
    if is_power and algebra.facts.of(term) == POSITIVE and 1 in algebra.facts.of(value):
        algebra.assume(value, POSITIVE)
        return solve(algebra, Log(term) - Log(value), x, nesting - 1)
    return None


def are_multiples(algebra: Algebra, first: sp.Expr, second: sp.Expr) -> bool:
    """Whether each expression is the other times something that is finite and never zero."""
    if algebra.is_zero(first) or algebra.is_zero(second):
        return False
    ratio = algebra.flatten(algebra.form(first) / algebra.form(second))
    return all(0 not in algebra.facts.of(piece) for piece in factor(ratio)[1])


def implies(algebra: Algebra, first: sp.Expr, second: sp.Expr, unknowns: Iterable[sp.Symbol]) -> bool:
    """Whether `second` is zero wherever `first` is."""
    for x in unknowns:
        if (value := solve(algebra, first, x)) is not None:
            return algebra.is_zero(replace(algebra.form(second).expr, {x: value}))
    return False
