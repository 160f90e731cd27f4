"""Which signs an expression can take, given some facts. An answer may be too wide, never too narrow."""

from collections.abc import Iterable, Iterator
from functools import cache, reduce

import sympy as sp

from bayesteps.algebra.atoms import (
    Area,
    Gamma,
    Joint,
    Log,
    Mean,
    Negative,
    Parity,
    Power,
    Root,
    Step,
    Total,
    free,
    replace,
)
from bayesteps.algebra.polynomials import atoms_of, cancel, coefficients, factor, order, shared

Signs = frozenset[int]
ANY: Signs = frozenset({-1, 0, 1})
POSITIVE: Signs = frozenset({1})
NEGATIVE: Signs = frozenset({-1})
ZERO: Signs = frozenset({0})
NONNEGATIVE: Signs = frozenset({0, 1})
NONPOSITIVE: Signs = frozenset({-1, 0})
NONZERO: Signs = frozenset({-1, 1})
ASSUMPTIONS = {POSITIVE: "positive", NONNEGATIVE: "nonnegative", NEGATIVE: "negative"}  # in SymPy's words

_DEPTH = 6
_SEARCHES = 80  # polynomials examined for one question
_ALL_SEARCHES = 1_500  # and for one proof


@cache
def times(left: Signs, right: Signs) -> Signs:
    return frozenset(a * b for a in left for b in right)


@cache
def plus(left: Signs, right: Signs) -> Signs:
    return frozenset(s for a in left for b in right for s in (ANY if a * b < 0 else [a or b]))


def _raised(signs: Signs, exponent: sp.Rational) -> Signs:
    if exponent < 0:
        signs -= ZERO
    if exponent.is_odd:
        return signs
    return frozenset(map(abs, signs))


def _is_index(symbol: sp.Basic) -> bool:
    return (
        isinstance(symbol, sp.Symbol)
        and bool(symbol.is_integer)
        and symbol.name.lstrip("_") in ("i", "j", "k")
    )


class Facts:
    """What is known about signs. A fact about ``w[i]`` holds for every subscript of w."""

    def __init__(self) -> None:
        self._facts: dict[sp.Basic, dict[sp.Expr, Signs]] = {}  # under each name that the fact mentions
        self._answers: dict[sp.Expr, Signs] = {}
        self._built: dict[sp.Expr, Signs] = {}
        self._instances: dict[sp.Expr, dict[sp.Expr, Signs]] = {}  # the facts about each atom
        self._searches, self._allowance = 0, _ALL_SEARCHES

    def learn(self, expr: sp.Expr, signs: Signs) -> None:
        """Record the sign of a normal form."""
        for rest, own in self.residues(expr, signs):
            if not self.of(rest) <= own:
                self.note(rest, own & self.of(rest))

    def note(self, expr: sp.Expr, signs: Signs) -> None:
        """Record a sign just as it is given, which costs nothing until it is needed."""
        names = free(expr)
        for name in names:
            self._facts.setdefault(name, {})[shared(expr)] = signs
        self._answers = {known: answer for known, answer in self._answers.items() if len(answer) == 1}
        self._built, self._instances = {}, {}

    def residues(self, expr: sp.Expr, signs: Signs) -> list[tuple[sp.Expr, Signs]]:
        """The same statement with every factor of known sign divided out; u(1 - u) > 0 becomes two."""
        constant, powers = factor(expr)
        rest, outside = sp.S.One, self.built(constant)
        if constant == 0:
            return [(constant, signs)]
        for piece, power in powers.items():
            own = _raised(self.of(piece), power)
            if own in (POSITIVE, NEGATIVE):
                outside = times(outside, own)
            else:
                rest *= piece if power.is_odd or power.q > 1 else piece**2
        signs = times(signs, outside)
        if rest.is_Pow and signs in (POSITIVE, NONZERO):
            return [(rest.base, NONZERO)]
        if rest.is_Mul and len(rest.args) == 2 and not signs >= NONZERO and signs != ZERO:
            (first, second), alike = rest.args, POSITIVE if 1 in signs else NEGATIVE
            own = self.of(first + second if 1 in signs else first - second)
            if own in (POSITIVE, NEGATIVE):
                return [(first, own | signs & ZERO), (second, times(own, alike) | signs & ZERO)]
        return [(rest, signs)]

    def learn_nonzero_factors(self, expr: sp.Expr) -> None:
        """A product that is not zero has no zero factor."""
        for piece in factor(expr)[1]:
            self.learn(piece, NONZERO)

    def of(self, expr: sp.Expr) -> Signs:
        """The signs that a normal form can take."""
        self._searches = _SEARCHES
        return self._of(expr, _DEPTH)

    def _of(self, expr: sp.Expr, depth: int) -> Signs:
        if (expr := shared(expr)) in self._answers:
            return self._answers[expr]
        signs = self.built(expr)
        if len(signs) > 1 and (expr.is_Add or expr.is_Mul or expr.is_Pow):
            constant, powers = factor(expr)
            pieces = (_raised(self._irreducible(piece, depth), power) for piece, power in powers.items())
            signs &= reduce(times, pieces, self.built(constant))
        elif len(signs) > 1:
            signs = self._irreducible(expr, depth)
        if depth == _DEPTH or len(signs) == 1:
            self._answers[expr] = signs
        return signs

    def built(self, expr: sp.Expr) -> Signs:
        """Read the sign off the way that the expression is built."""
        if (expr := shared(expr)) not in self._answers and expr not in self._built:
            self._built[expr] = self._from_parts(expr)
        return self._answers[expr] if expr in self._answers else self._built[expr]

    def _from_parts(self, expr: sp.Expr) -> Signs:
        if expr.is_Rational:
            return frozenset([(expr.p > 0) - (expr.p < 0)])
        if expr.is_Add:
            return reduce(plus, map(self.built, expr.args))
        if expr.is_Mul:
            return reduce(times, map(self.built, expr.args))
        if expr.is_Pow:
            return _raised(self.built(expr.base), expr.exp)
        signs = self._of_atom(expr)
        for fact, known in self._about([expr]):
            if fact == expr:
                signs &= known
            elif atoms_of(fact) == [expr] and (line := coefficients(fact, expr, 1)):  # a bound, as x > 2
                signs &= times(plus(known, self.built(-line[0])), self.built(line[1]))
        if len(signs) == 1:
            self._answers[expr] = signs
        return signs

    def _of_atom(self, atom: sp.Expr) -> Signs:
        inner = atom.args[0] if atom.args else atom
        if isinstance(atom, Power | Root):
            return POSITIVE if inner is sp.E or 0 not in self._inner(inner) else NONNEGATIVE
        if isinstance(atom, Parity):
            return NONZERO
        if isinstance(atom, Negative | Step | Joint):
            return POSITIVE if isinstance(atom, Joint) else NONNEGATIVE
        if isinstance(atom, Gamma):
            return POSITIVE if self._inner(inner) <= NONNEGATIVE else NONZERO
        if isinstance(atom, Log):
            return self._inner(inner - 1) if self._inner(inner) <= NONNEGATIVE else ANY
        if isinstance(atom, Mean):
            return plus(signs := self._inner(inner), signs)
        if isinstance(atom, Total | Area):
            if isinstance(atom, Total):
                width = self._inner(atom.args[2])
            else:
                length = atom.args[3] - atom.args[2]
                width = POSITIVE if length.has(sp.oo) else self._inner(length)
            term = self._inner(inner)
            return times(plus(term, term), width)
        possible = {-1: not atom.is_nonnegative, 0: atom.is_zero is not False, 1: not atom.is_nonpositive}
        return frozenset(sign for sign, can in possible.items() if can)

    def _inner(self, expr: sp.Expr) -> Signs:
        searches = self._searches
        signs = self.of(expr)
        self._searches = searches
        return signs

    def _irreducible(self, poly: sp.Expr, depth: int) -> Signs:
        signs = self.built(poly)
        if len(signs) == 1 or depth == 0 or min(self._searches, self._allowance) <= 0:
            return signs
        self._searches, self._allowance = self._searches - 1, self._allowance - 1
        for found in self._arguments(poly, depth - 1):
            signs &= found
            if len(signs) <= 1 or self._searches <= 0:
                break
        return signs

    def _arguments(self, poly: sp.Expr, depth: int) -> Iterator[Signs]:
        """Each way to bound the sign of a polynomial. One that loses nothing is the last to be tried."""
        atoms = atoms_of(poly)
        # That a bound variable lies between its limits says nothing of the limits: the range may be empty.
        facts = [
            (f, known) for f, known in self._about(atoms) if not any(x.is_Dummy for x in free(f) - free(poly))
        ]
        same = set(atoms)
        for fact, known in facts:
            if set(atoms_of(fact)) == same and (ratio := cancel(poly / fact)).is_Rational:
                yield times(known, self.built(ratio))
        lines = {atom: line for atom in atoms if (line := coefficients(poly, atom, 1))} if poly.is_Add else {}
        spreads = [(fact, atom) for fact, atom in self._spreads(atoms) if atom in lines]
        for fact, atom in spreads:
            yield self._eliminating(lines[atom], atom, fact, NONNEGATIVE, depth)
        held = {atom for fact, known in facts if known != NONZERO for atom in atoms_of(fact)}
        roaming = [atom for atom in atoms if atom not in held and self.built(atom) == ANY]
        if any(atom in lines for atom in roaming) and not spreads:
            return
        for atom in roaming if not spreads else ():
            if (found := self._by_completing_the_square(poly, atom, depth)) is not None:
                yield found
                return
        for fact, known in facts:
            for atom in atoms_of(fact) if known != NONZERO and fact.is_Add else ():
                if atom in lines or (not poly.is_Add and atom == poly):
                    yield self._eliminating(lines.get(atom, [sp.S.Zero, sp.S.One]), atom, fact, known, depth)
        for atom, line in lines.items():  # a count is at least 1
            if (own := self.built(atom)) not in (ANY, NONZERO):
                at_least_one = atom.is_integer and own == POSITIVE
                yield self._eliminating(
                    line,
                    atom,
                    atom - 1 if at_least_one else atom,
                    NONNEGATIVE if at_least_one else own,
                    depth,
                )
                break
        for atom in atoms if poly.is_Add else ():
            if atom not in lines and (found := self._by_completing_the_square(poly, atom, depth)) is not None:
                yield found
                return

    def _by_completing_the_square(self, poly: sp.Expr, atom: sp.Expr, depth: int) -> Signs | None:
        c, b, a = coefficients(poly, atom, 2) or [0, 0, sp.S.Zero]
        leading = self._of(a, depth)
        return (
            plus(leading | ZERO, self._of(c - b**2 / (4 * a), depth))
            if leading in (POSITIVE, NEGATIVE)
            else None
        )

    def _eliminating(
        self, line: list[sp.Expr], atom: sp.Expr, fact: sp.Expr, known: Signs, depth: int
    ) -> Signs:
        """The sign of line[0] + line[1]*atom, written as a multiple of a fact and a rest free of the atom."""
        own = coefficients(fact, atom, 1)
        if own is None or 0 in self.built(own[1]):
            return ANY
        multiple = line[1] / own[1]
        first = times(self._of(multiple, depth), known)
        return ANY if first >= NONZERO else plus(first, self._of(line[0] - multiple * own[0], depth))

    def _about(self, atoms: Iterable[sp.Expr]) -> Iterator[tuple[sp.Expr, Signs]]:
        """The facts that mention these atoms, with subscripts made to match."""
        found: dict[sp.Expr, Signs] = {}
        for atom in atoms:
            if atom not in self._instances:
                self._instances[atom] = self._about_one(atom)
            for fact, signs in self._instances[atom].items():
                found[fact] = signs & found.get(fact, ANY)
        yield from found.items()

    def _about_one(self, atom: sp.Expr) -> dict[sp.Expr, Signs]:
        found: dict[sp.Expr, Signs] = {}
        names = [atom.base] if isinstance(atom, sp.Indexed) else sorted(free(atom), key=order)
        for fact, signs in [item for name in names for item in self._facts.get(name, {}).items()]:
            for own in atoms_of(fact):
                if own == atom or (match := _matching_subscripts(own, atom, fact)) is not None:
                    instance = fact if own == atom else replace(fact, match or {})
                    found[instance] = signs & found.get(instance, ANY)
        return found

    def _spreads(self, atoms: list[sp.Expr]) -> Iterator[tuple[sp.Expr, sp.Expr]]:
        """Sums of squares about a (weighted) mean, which are not negative, each with its Σwu²."""
        totals = {atom.args[0]: atom for atom in atoms if isinstance(atom, Total)}
        for term, first in totals.items():
            _, index, count = first.args
            for square, second in totals.items():
                if second is first or second.args[1:] != first.args[1:]:
                    continue
                weight = term**2 / square  # with term = w*u and square = w*u**2
                if self.built(weight) == POSITIVE and not weight.atoms(Total):
                    size = count if weight == 1 else Total(weight, index, count)
                    if self.built(size) == POSITIVE:
                        yield second - first**2 / size, second


def _matching_subscripts(own: sp.Expr, atom: sp.Expr, fact: sp.Expr) -> dict[sp.Expr, sp.Expr] | None:
    if not (isinstance(own, sp.Indexed) and isinstance(atom, sp.Indexed)) or own.base != atom.base:
        return None
    if own.rank != atom.rank or len(set(own.indices)) < own.rank or not all(map(_is_index, own.indices)):
        return None
    if any(index in atoms_of(fact) for index in own.indices):
        return None
    return dict(zip(own.indices, atom.indices, strict=True))
