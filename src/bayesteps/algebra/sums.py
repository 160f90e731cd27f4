"""Sums and products for a symbolic n: linearity reduces them to atoms such as Σy and Σy²."""

from typing import TYPE_CHECKING

import sympy as sp

from bayesteps.algebra.atoms import Gamma, Log, Power, Total, Undecided, bound_name, free, replace
from bayesteps.algebra.normal import Form
from bayesteps.algebra.polynomials import additive_terms, atoms_of, cancel, collect
from bayesteps.algebra.signs import NONNEGATIVE, NONZERO, POSITIVE, ZERO

if TYPE_CHECKING:
    from bayesteps.algebra.engine import Algebra

MAX_WRITTEN_OUT = 50  # terms
_MAX_FAULHABER = 20


def total(algebra: "Algebra", term: sp.Expr, k: sp.Symbol, low: sp.Expr, high: sp.Expr) -> sp.Expr:
    """The sum of a flat term in the positive whole number k, from ``low >= 1`` to `high`."""
    pieces = _pieces(term, k)
    result = _from_one(algebra, pieces, k, high) - _from_one(algebra, pieces, k, low - 1)
    if result.is_Add and not (low - 1).is_negative and not (signs := algebra.facts.built(term)) >= NONZERO:
        never_empty = algebra.facts.built(high - low + 1) == POSITIVE
        algebra.facts.note(result, signs if never_empty else signs | ZERO)  # multiplying out hid the sign
    return result


def product(algebra: "Algebra", body: Form, k: sp.Symbol, low: sp.Expr, high: sp.Expr) -> Form:
    size = algebra.exp(total(algebra, algebra.log(body), k, low, high))
    return size * Form(algebra.parity(total(algebra, algebra.negatives(body.rational), k, low, high)))


def _pieces(term: sp.Expr, k: sp.Symbol) -> dict[sp.Expr, sp.Expr]:
    def varies(part: sp.Expr) -> bool:
        return k in free(part)

    pieces = collect(term, varies)
    if any(part.is_Pow and part.base.is_Add for key in pieces for part in sp.Mul.make_args(key)):
        split, pieces = [(_partial_fractions(key, k), c) for key, c in pieces.items()], {}
        for fractions, outer in split:
            for key, c in (item for part in fractions for item in collect(part, varies).items()):
                pieces[key] = pieces.get(key, sp.S.Zero) + outer * c
    return pieces


def _partial_fractions(term: sp.Expr, k: sp.Symbol) -> tuple[sp.Expr, ...]:
    """Split so that Σ v/(v + t) and Σ 1/(v + t) come out in the same atoms."""
    below = sp.Mul(*(part.base for part in sp.Mul.make_args(term) if part.is_Pow and part.base.is_Add))
    atoms = atoms_of(term)
    varying = [atom for atom in atoms_of(below) if k in free(atom)]
    if not varying or any(not power.exp.is_Integer for power in term.atoms(sp.Pow)):
        return (term,)
    masks = {atom: sp.Symbol(f"_a{place}") for place, atom in enumerate(atoms)}
    fixed, moving = term.xreplace(masks).as_independent(masks[varying[0]], as_Add=False)
    unmask = {mask: atom for atom, mask in masks.items()}
    return tuple(
        (fixed * part).xreplace(unmask) for part in sp.Add.make_args(sp.apart(moving, masks[varying[0]]))
    )


def _from_one(algebra: "Algebra", pieces: dict[sp.Expr, sp.Expr], k: sp.Symbol, high: sp.Expr) -> sp.Expr:
    offset = int(additive_terms(high).get(sp.S.One, 0))
    offset = offset if abs(offset) <= MAX_WRITTEN_OUT else 0
    count = cancel(high - offset)
    terms = [c * _atom(algebra, key, k, count) for key, c in pieces.items() if count != 0]
    for step in range(min(offset, 0) + 1, max(offset, 0) + 1):
        edge = (c * algebra.flat(replace(key, {k: count + step})) for key, c in pieces.items())
        terms.append(sp.Add(*edge) * (1 if offset > 0 else -1))
    return sp.Add(*terms)


def _atom(algebra: "Algebra", term: sp.Expr, k: sp.Symbol, count: sp.Expr) -> sp.Expr:
    if term == 1:
        return count
    offsets = [index - k for own in term.atoms(sp.Indexed) for index in own.indices if k in free(index)]
    if (
        offsets
        and all(own.is_Integer for own in offsets)
        and 0 < abs(shift := min(offsets)) <= MAX_WRITTEN_OUT
    ):
        moved = algebra.flat(replace(term, {k: k - shift}))  # Σ y_{k+1} is a sum of y_k
        return total(algebra, moved, k, 1 + shift, count + shift)
    base, power = term.as_base_exp()
    if base == k and 0 < power <= _MAX_FAULHABER:
        n = sp.Dummy()
        return ((sp.bernoulli(power + 1, n + 1) - sp.bernoulli(power + 1, 1)) / (power + 1)).subs(n, count)
    start = term.args[0] - k + 1 if isinstance(term, Log) else None
    if (
        start is not None and k not in free(start) and algebra.facts.of(start) == POSITIVE
    ):  # a rising factorial
        return algebra.flat(Log(Gamma(start + count) / Gamma(start)))
    if all(isinstance(atom, Power) for atom in atoms_of(term)):
        first, last = replace(term, {k: sp.S.One}), replace(term, {k: count + 1})
        ratio = cancel(algebra.flat(replace(term, {k: k + 1}) / term))
        if k not in free(ratio) and 0 not in algebra.facts.of(ratio - 1):  # a geometric series
            return algebra.flat((last - first) / (ratio - 1))
    return min(_orders(term, k, count), key=sp.default_sort_key)


def _orders(term: sp.Expr, k: sp.Symbol, count: sp.Expr) -> list[sp.Expr]:
    """The sum as it stands and, for a double sum over a rectangle, in the other order."""
    orders = [_bind(term, k, count)]
    if isinstance(term, Total) and k not in free(term.args[2]):
        body, inner, size = term.args
        other = sp.Dummy("j", integer=True, positive=True)
        orders.append(_bind(_bind(replace(body, {inner: other}), k, count), other, size))
    return orders


def _bind(term: sp.Expr, k: sp.Symbol, count: sp.Expr) -> sp.Expr:
    name = bound_name(term, integer=True, positive=True)
    return Total(replace(term, {k: name}), name, count)


def check_range(algebra: "Algebra", low: sp.Expr, high: sp.Expr) -> None:
    if not all(algebra.facts.of(end) <= NONNEGATIVE for end in (low - 1, high)):
        raise Undecided("the limits of a sum in it may be negative")


def with_element(expr: sp.Expr, element: sp.Indexed, value: sp.Expr) -> sp.Expr:
    """A normal form with one element, such as θ_j, changed to `value`, in the sums over θ as well."""
    if expr == element:
        return value
    if element.base not in free(expr):
        return expr
    if isinstance(expr, Total) and element.rank == 1:
        term, k, _ = expr.args
        if all(own.indices == (k,) for own in term.atoms(sp.Indexed) if own.base == element.base):
            own = replace(term, {k: element.indices[0]})
            return expr + with_element(own, element, value) - own
    if isinstance(expr, Total | sp.Indexed):
        raise Undecided(f"it cannot tell {element} from the other elements of {element.base}")
    return expr.func(*(with_element(arg, element, value) for arg in expr.args))
