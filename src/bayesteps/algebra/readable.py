"""From a normal form back to plain SymPy, in a shape that a person would write."""

from itertools import chain, count

import sympy as sp

from bayesteps.algebra.atoms import (
    Area,
    Gamma,
    Log,
    Negative,
    Parity,
    Power,
    Root,
    Step,
    Total,
    free,
    replace,
)
from bayesteps.algebra.engine import Algebra
from bayesteps.algebra.matrices.expressions import Bilinear, Column, Letter
from bayesteps.algebra.normal import Form
from bayesteps.algebra.polynomials import atoms_of, cancel, coefficients, factor, fraction
from bayesteps.algebra.signs import NONNEGATIVE, NONPOSITIVE

_LONGEST = 150  # terms; beyond this no search for a shorter spelling is made


def readable(algebra: Algebra, flat: sp.Expr) -> sp.Expr:
    """The shortest of a few spellings: factored, split into terms, or with a sum as it was first written."""
    if flat.is_Matrix:
        return plain(algebra, flat)
    spellings = [cancel(flat)]
    written: dict[sp.Expr, sp.Expr] = {}
    for original, value in list(algebra.sums.items()):
        rewritten = _in_terms_of(spellings[-1], value, name := sp.Dummy("sum"))
        if rewritten is not None:
            written[name] = original
            spellings.append(rewritten)
    return plain(algebra, min(map(_tidy, spellings), key=_length)).xreplace(written)


def readable_product(algebra: Algebra, form: Form) -> sp.Expr:
    """A form with each base under one exponent, and the bases that share an exponent together."""
    bases: dict[sp.Expr, sp.Expr] = {}
    for base, exponent in form.powers.items():
        if (exponent := cancel(exponent)) != 0:
            key = exponent if base is not sp.E else Power(base, exponent)
            bases[key] = bases.get(key, sp.S.One) * plain(algebra, Power(base, sp.S.One))
    powers = [
        sp.exp(readable(algebra, key.args[1]))
        if isinstance(key, Power)
        else sp.Pow(base, readable(algebra, key))
        for key, base in bases.items()
    ]
    return sp.Mul(readable(algebra, form.rational), *powers)


def _in_terms_of(expr: sp.Expr, value: sp.Expr, name: sp.Dummy) -> sp.Expr | None:
    """Eliminate one of the atoms that a sum was reduced to, in favour of the sum."""
    for atom in atoms_of(value) if value.is_Add else ():
        line = coefficients(value, atom, 1) if isinstance(atom, Total) and atom in atoms_of(expr) else None
        if line and line[1].is_Rational and line[1] != 0:
            return cancel(expr.xreplace({atom: (name - line[0]) / line[1]}))
    return None


def _length(expr: sp.Expr) -> int:
    if expr.is_Add or expr.is_Mul or expr.is_Pow:
        return sum(map(_length, expr.args)) + expr.is_Add
    return 0 if expr == -1 else 2 if expr.is_Rational and abs(expr.p) != 1 != expr.q else 1


def _factored(expr: sp.Expr) -> sp.Expr:
    constant, powers = factor(expr)
    powers, pieces = dict(powers), []
    for gamma in [piece for piece in powers if isinstance(piece, Gamma)]:  # Γ(a + 1)/a is Γ(a)
        scale, below = factor(gamma.args[0] - 1)
        if below and all(powers.get(piece) == -k * powers[gamma] for piece, k in below.items()):
            constant *= scale ** powers[gamma]
            pieces.append(Gamma(gamma.args[0] - 1) ** powers.pop(gamma))
            powers = {piece: k for piece, k in powers.items() if piece not in below}
    for piece, power in powers.items():
        if piece.is_Add and power.is_Integer and (power.is_even or constant < 0):
            minus = sum(term.could_extract_minus_sign() for term in piece.args)
            if 2 * minus >= len(piece.args) + power.is_even:
                piece, constant = -piece, constant * (-1) ** power
        pieces.append(piece**power)
    return sp.Mul(constant, *pieces)


def _tidy(expr: sp.Expr) -> sp.Expr:
    best = _factored(expr)
    if len(fraction(expr).numerator) > _LONGEST:
        return best
    lines = [
        (atom, line) for atom in atoms_of(expr) if (line := coefficients(expr, atom, 1)) and line[0] != 0
    ]
    if lines:
        atom, (rest, slope) = min(lines, key=lambda item: _length(_factored(item[1][1])))
        return min(_factored(slope) * atom + _tidy(cancel(rest)), best, key=_length)
    return best


def plain(algebra: Algebra, expr: sp.Expr) -> sp.Expr:
    """Replace the atoms of a normal form by SymPy's own functions."""

    def size(base: sp.Expr) -> sp.Expr:
        signs = algebra.facts.of(base)
        value = plain(algebra, base)
        return value if signs <= NONNEGATIVE else -value if signs <= NONPOSITIVE else sp.Abs(value)

    if not expr.args or isinstance(expr, sp.Indexed | Letter | Bilinear | Column):
        return expr
    first = expr.args[0]
    match expr:
        case Power():
            exponent = plain(algebra, expr.args[1])
            return sp.exp(exponent) if first is sp.E else size(first) ** exponent
        case Root():
            return plain(algebra, first)
        case Log():
            return sp.log(size(first))
        case Gamma():
            return sp.gamma(plain(algebra, first))
        case Parity():
            return (
                sp.sign(plain(algebra, first.args[0]))
                if isinstance(first, Negative)
                else (-1) ** plain(algebra, first)
            )
        case Negative():
            return sp.Heaviside(-plain(algebra, first), 0)
        case Step():
            return sp.Heaviside(plain(algebra, first), 0)
        case Total() | Area():
            taken = {symbol.name for symbol in expr.atoms(sp.Symbol) if symbol in free(expr)}
            letters = "ijklrt" if isinstance(expr, Total) else "xuvwzt"
            numbered = (f"{letters[0]}_{k}" for k in count())
            letter = next(own for own in chain(letters, numbered) if own not in taken)
            name = sp.Symbol(letter, **expr.args[1].assumptions0)
            body = plain(algebra, replace(first, {expr.args[1]: name}))
            limits = [plain(algebra, limit) for limit in expr.args[2:]]
            return (
                sp.Sum(body, (name, 1, *limits))
                if isinstance(expr, Total)
                else sp.Integral(body, (name, *limits))
            )
    return expr.func(*(plain(algebra, arg) if isinstance(arg, sp.Expr) else arg for arg in expr.args))
