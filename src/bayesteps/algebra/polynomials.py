"""Rational functions of atoms, in SymPy's sparse polynomials.

Denominators are kept as lists of irreducible factors, so lowest terms need only trial division:
the greatest common divisors that make `sympy.cancel` slow in many variables are never computed.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from math import lcm

import sympy as sp
from sympy.polys.rings import PolyElement, PolyRing

from bayesteps.algebra.atoms import BY_ZERO, Parity, Root, Step, Undecided

MAX_TERMS = 3_000
MAX_PRODUCT = 100_000  # pairs of terms in one multiplication
MAX_DEGREE = 400
MAX_ATOMS = 120
_FACTOR_TERMS, _FACTOR_DEGREE, _FACTOR_ATOMS = 60, 12, 9  # beyond these a polynomial is left whole

TOO_LARGE = "multiplying it out would pass the size limit"
Factors = Counter[PolyElement]
_SHARED: dict[int, tuple[sp.Expr, sp.Expr]] = {}


#: The fixed order of atoms.
order = lru_cache(maxsize=2**14)(sp.default_sort_key)


@cache
def _ring(size: int) -> PolyRing:
    return PolyRing(sp.symbols(f"x:{max(size, 1)}"), sp.QQ)


def _times(left: PolyElement, right: PolyElement) -> PolyElement:
    if len(left) * len(right) > MAX_PRODUCT or len(product := left * right) > MAX_TERMS:
        raise Undecided(TOO_LARGE)
    return product


def _multiply_out(start: PolyElement, factors: Iterable[tuple[PolyElement, int]]) -> PolyElement:
    for poly, count in factors:
        if len(poly) == 1:
            start = start * poly**count
            continue
        if count > MAX_DEGREE:
            raise Undecided(TOO_LARGE)
        for _ in range(count):
            start = _times(start, poly)
    return start


def _divide_out(poly: PolyElement, divisor: PolyElement, most: int) -> tuple[PolyElement, int]:
    """Divide as often as it goes, up to `most` times."""
    for count in range(most):
        if any(have < need for have, need in zip(poly.degrees(), divisor.degrees(), strict=True)):
            return poly, count
        quotient, remainder = poly.div(divisor)
        if remainder:
            return poly, count
        poly = quotient
    return poly, most


def _primitive(poly: PolyElement) -> PolyElement:
    poly = poly.primitive()[1]
    return -poly if poly.LC < 0 else poly


def _irreducibles(poly: PolyElement) -> Factors:
    """The factors of a non-zero polynomial, each with whole coefficients and a positive leading one."""
    ring = poly.ring
    lowest = tuple(map(min, zip(*poly.itermonoms(), strict=True)))
    found = Counter({gen: count for gen, count in zip(ring.gens, lowest, strict=True) if count})
    if len(poly) == 1:
        return found
    poly = ring.from_dict({ring.monomial_ldiv(monom, lowest): c for monom, c in poly.items()})
    degrees = poly.degrees()
    halves = [poly.coeff_wrt(k, power) for k, degree in enumerate(degrees) if degree == 1 for power in (0, 1)]
    if halves:  # in a*x + b, any factor free of x divides both a and b, and what is left is irreducible
        for divisor, most in _irreducibles(min(halves, key=len)).items():
            poly, count = _divide_out(poly, divisor, most)
            found[divisor] += count
        return +found + Counter([_primitive(poly)])
    used = [symbol for symbol, degree in zip(ring.symbols, degrees, strict=True) if degree]
    if len(poly) > _FACTOR_TERMS or max(degrees) > _FACTOR_DEGREE or len(used) > _FACTOR_ATOMS:
        return found + Counter([_primitive(poly)])
    pieces = poly.set_ring(PolyRing(used, sp.QQ)).factor_list()[1]
    return found + Counter({_primitive(piece.set_ring(ring)): count for piece, count in pieces})


def _constant(poly: PolyElement, factors: Factors) -> sp.Rational:
    value = poly.LC
    for piece, count in factors.items():
        value /= piece.LC**count
    return sp.QQ.to_sympy(value)


def _reduce_power(atom: sp.Expr, exponent: sp.Rational) -> sp.Expr:
    """Use Parity**2 = 1, Step**2 = Step and Root(b)**1 = b."""
    if isinstance(atom, Step) and exponent > 0:
        return atom
    if isinstance(atom, Parity):
        return atom ** (exponent % 2)
    if isinstance(atom, Root):
        return atom.args[0] ** (exponent // 1) * atom ** (exponent % 1)
    return atom**exponent


@lru_cache(maxsize=2**14)
def _monomial(powers: tuple[tuple[sp.Expr, int, int], ...]) -> sp.Expr:
    return sp.Mul(*(_reduce_power(atom, sp.Rational(p, q)) for atom, p, q in powers))


class Fraction:
    """An expression as one polynomial over a product of irreducible ones, in lowest terms."""

    def __init__(self, expr: sp.Expr) -> None:
        self._roots: dict[sp.Expr, int] = {}  # atom -> q, where its generator is atom**(1/q)
        self._find_atoms(expr, set())
        if len(self._roots) > MAX_ATOMS:
            raise Undecided(TOO_LARGE)
        self.atoms = sorted(self._roots, key=order)
        self.ring = _ring(len(self.atoms))
        self._gens = dict(zip(self.atoms, self.ring.gens, strict=False))
        self._seen: dict[sp.Expr, tuple[PolyElement, Factors]] = {}
        self.numerator, denominator = self._convert(expr)
        self.denominator: Factors = Counter()
        for piece, count in denominator.items() if self.numerator else ():
            self.numerator, cancelled = _divide_out(self.numerator, piece, count)
            if cancelled < count:
                self.denominator[piece] = count - cancelled

    def _find_atoms(self, expr: sp.Expr, seen: set[sp.Expr]) -> None:
        if expr in seen or expr.is_Rational:
            return
        seen.add(expr)
        base, exponent = expr.args if expr.is_Pow else (expr, sp.S.One)
        if base.is_Add or base.is_Mul:
            for arg in base.args:
                self._find_atoms(arg, seen)
        elif base.is_finite is False or base is sp.nan:
            raise Undecided(BY_ZERO)
        else:
            self._roots[shared(base)] = lcm(self._roots.get(base, 1), exponent.q)
            if isinstance(base, Root):
                self._find_atoms(base.args[0], seen)

    def _convert(self, expr: sp.Expr) -> tuple[PolyElement, Factors]:
        if expr not in self._seen:
            self._seen[expr] = self._convert_new(expr)
        return self._seen[expr]

    def _convert_new(self, expr: sp.Expr) -> tuple[PolyElement, Factors]:
        below: Factors = Counter()
        if expr.is_Rational:
            return self.ring(sp.QQ(expr.p, expr.q)), below
        if expr.is_Add:
            parts = [self._convert(arg) for arg in expr.args]
            for _, own in parts:
                below |= own
            return sum(
                (_multiply_out(top, (below - own).items()) for top, own in parts), self.ring.zero
            ), below
        if expr.is_Mul:
            product = self.ring.one
            for top, own in map(self._convert, expr.args):
                product, below = _times(product, top), below + own
            return product, below
        base, exponent = expr.args if expr.is_Pow else (expr, sp.S.One)
        if base in self._gens:
            if (reduced := _reduce_power(base, exponent)) != expr:
                return self._convert(reduced)
            top, own, power = self._gens[base], below, int(exponent * self._roots[base])
        else:
            (top, own), power = self._convert(base), int(exponent)
        if power < 0:
            if not top:
                raise Undecided(BY_ZERO)
            pieces = _irreducibles(top)
            scale = 1 / _constant(top, pieces)
            top, own = _multiply_out(self.ring(sp.QQ(scale.p, scale.q)), own.items()), pieces
        raised = _multiply_out(self.ring.one, [(top, abs(power))])
        return raised, Counter({piece: count * abs(power) for piece, count in own.items()})

    def monomial(self, powers: Iterable[int]) -> sp.Expr:
        pairs = zip(self.atoms, powers, strict=False)
        return _monomial(tuple([(atom, k, self._roots[atom]) for atom, k in pairs if k]))

    def expr(self, poly: PolyElement) -> sp.Expr:
        return sp.Add(*(sp.QQ.to_sympy(c) * self.monomial(powers) for powers, c in poly.items()))

    def below(self) -> list[sp.Expr]:
        """The factors of the denominator, each raised to its negative power."""
        return [self.expr(piece) ** -count for piece, count in self.denominator.items()]

    def is_reducible(self) -> bool:
        """Whether multiplying out has made a whole power of a root, or the square of a sign."""
        return any(
            degree >= (2 if isinstance(atom, Parity | Step) else self._roots[atom])
            for atom, degree in zip(self.atoms, self.numerator.degrees(), strict=False)
            if isinstance(atom, Parity | Step | Root)
        )


@lru_cache(maxsize=2**12)
def fraction(expr: sp.Expr) -> Fraction:
    result = Fraction(expr)
    for _ in range(3):  # roots may nest
        if not result.is_reducible():
            break
        result = Fraction(sp.Mul(result.expr(result.numerator), *result.below()))
    return result


def is_zero(expr: sp.Expr) -> bool:
    return not fraction(expr).numerator


@lru_cache(maxsize=2**12)
def cancel(expr: sp.Expr) -> sp.Expr:
    """The one spelling of a rational function: equal functions give identical expressions."""
    if expr.is_Atom:
        return expr
    parts = fraction(expr)
    return sp.Mul(parts.expr(parts.numerator), *parts.below())


@lru_cache(maxsize=2**12)
def factor(expr: sp.Expr) -> tuple[sp.Rational, dict[sp.Expr, sp.Rational]]:
    """A constant, and the power of each irreducible factor. Zero has the constant 0."""
    if expr.is_Rational:
        return expr, {}
    constant = sp.S.One
    powers: dict[sp.Expr, sp.Rational] = {}
    if expr.is_Add:
        parts = fraction(expr)
        if not parts.numerator:
            return sp.S.Zero, {}
        pieces = _irreducibles(parts.numerator)
        constant = _constant(parts.numerator, pieces)
        pieces.subtract(parts.denominator)
        for piece, count in pieces.items():
            value = parts.expr(piece)
            base, exponent = value.args if value.is_Pow else (value, sp.S.One)
            powers[base] = powers.get(base, 0) + exponent * count
    elif expr.is_Mul or expr.is_Pow:
        for base, exponent in [expr.args] if expr.is_Pow else [(arg, 1) for arg in expr.args]:
            own, inner = factor(base)
            if own == 0 and exponent < 0:
                raise Undecided(BY_ZERO)
            constant *= own**exponent
            for piece, count in inner.items():
                powers[piece] = powers.get(piece, 0) + count * exponent
    else:
        powers[expr] = sp.S.One
    return constant, {piece: count for piece, count in powers.items() if count and constant}


def collect(expr: sp.Expr, varies: Callable[[sp.Expr], bool]) -> dict[sp.Expr, sp.Expr]:
    """Write an expression as a sum of (varying part) * (coefficient); the fixed part has the key 1."""
    parts = fraction(expr)
    mask = [varies(atom) for atom in parts.atoms] or [False]
    groups: dict[tuple[int, ...], dict[tuple[int, ...], object]] = {}
    for powers, c in parts.numerator.items():
        key = tuple(k * m for k, m in zip(powers, mask, strict=True))
        groups.setdefault(key, {})[tuple(k * (not m) for k, m in zip(powers, mask, strict=True))] = c
    below = parts.below()
    moving, fixed = [p for p in below if varies(p)], [p for p in below if not varies(p)]
    return {
        sp.Mul(parts.monomial(key), *moving): sp.Mul(parts.expr(parts.ring.from_dict(group)), *fixed)
        for key, group in groups.items()
    }


@lru_cache(maxsize=2**12)
def coefficients(expr: sp.Expr, atom: sp.Expr, degree: int) -> list[sp.Expr] | None:
    """The coefficients of 1, atom, ..., atom**degree, or None if it is no such polynomial."""
    terms = collect(expr, lambda part: atom in _top_atoms(part))
    found = [terms.pop(atom**k, sp.S.Zero) for k in range(degree + 1)]
    return None if terms else found


@lru_cache(maxsize=2**12)
def _top_atoms(expr: sp.Expr) -> frozenset[sp.Expr]:
    if expr.is_Add or expr.is_Mul or expr.is_Pow:
        return frozenset().union(*map(_top_atoms, expr.args))
    return frozenset() if expr.is_Rational else frozenset([shared(expr)])


def shared(expr: sp.Expr) -> sp.Expr:
    """One object for all equal expressions, since SymPy is slow to compare two."""
    if id(expr) not in _SHARED:
        if len(_SHARED) > 2**16:
            _SHARED.clear()
        _SHARED[id(expr)] = expr, _first(expr)  # held, so that no other object takes its id
    return _SHARED[id(expr)][1]


@lru_cache(maxsize=2**16)
def _first(expr: sp.Expr) -> sp.Expr:
    return expr


@lru_cache(maxsize=2**14)
def atoms_of(expr: sp.Expr) -> list[sp.Expr]:
    """The atoms of which an expression is a rational function, in a fixed order."""
    return sorted(_top_atoms(expr), key=order)


@lru_cache(maxsize=2**12)
def additive_terms(expr: sp.Expr) -> dict[sp.Expr, sp.Rational]:
    """Write an expression as a sum of rational multiples of terms; the constant has the key 1."""
    parts = fraction(expr)
    whole, rest = parts.numerator.div(_multiply_out(parts.ring.one, parts.denominator.items()))
    terms = {parts.monomial(powers): sp.QQ.to_sympy(c) for powers, c in whole.items()}
    for powers, c in rest.items():
        terms[sp.Mul(parts.monomial(powers), *parts.below())] = sp.QQ.to_sympy(c)
    return terms
