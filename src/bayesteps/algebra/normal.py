"""The normal form: a rational function of atoms, times powers of irreducible bases.

Every rewriting here is valid wherever the expression is defined. The base of a root or of a symbolic
power, and the argument of a logarithm, cannot be negative there, so each equals its absolute value and
splits over its factors whatever their signs. Signs are needed only to tell |f| from f.
"""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import sympy as sp

from bayesteps.algebra import polynomials
from bayesteps.algebra.atoms import (
    BY_ZERO,
    TOO_MUCH_WORK,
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
    Undecided,
    free,
    is_whole,
)
from bayesteps.algebra.polynomials import additive_terms, atoms_of, cancel, coefficients, collect, factor
from bayesteps.algebra.signs import NONNEGATIVE, NONPOSITIVE, NONZERO, POSITIVE, Facts, Signs

MAX_SHIFT = 60  # between the arguments of gamma functions
MAX_BITS = 20_000  # in one exact number
MAX_PIECES = 20_000  # subexpressions normalised for one claim
NO_POINT = "there is no point at which the assumptions hold and both sides are defined"
CONTRADICTION = "the equations that it assumes contradict each other"


@dataclass(frozen=True)
class Form:
    """``rational * product(|base|**exponent)``."""

    rational: sp.Expr
    powers: dict[sp.Expr, sp.Expr] = field(default_factory=dict)

    def __mul__(self, other: Form) -> Form:
        powers = dict(self.powers)
        for base, exponent in other.powers.items():
            powers[base] = powers[base] + exponent if base in powers else exponent
        rational = _product(self.rational, other.rational)
        return Form(rational, {b: e for b, e in powers.items() if e is not sp.S.Zero})

    def __pow__(self, count: int) -> Form:
        return Form(exact_power(self.rational, count), {b: e * count for b, e in self.powers.items()})

    def __truediv__(self, other: Form) -> Form:
        return self * other**-1

    @cached_property
    def has_cases(self) -> bool:
        """Whether a new fact about signs could simplify it."""
        return any(map(_has_cases, (self.rational, *self.powers, *self.powers.values())))

    @cached_property
    def expr(self) -> sp.Expr:
        return sp.Mul(self.rational, *(Power(base, exponent) for base, exponent in self.powers.items()))


ONE = Form(sp.S.One)


def _product(a: sp.Expr, b: sp.Expr) -> sp.Expr:
    return b if a is sp.S.One else a if b is sp.S.One else a * b


@lru_cache(maxsize=2**14)
def _has_cases(expr: sp.Basic) -> bool:
    return isinstance(expr, Parity | Step) or any(map(_has_cases, expr.args))


@lru_cache(maxsize=2**12)
def exact_power(base: sp.Expr, exponent: sp.Expr | int) -> sp.Expr:
    """``base**exponent``, refused where SymPy would set out to write down a vast number."""
    exponent = sp.S(exponent)
    if base == 0 and exponent.is_negative:
        raise Undecided(BY_ZERO)
    if exponent.is_Rational and abs(exponent) > 1:
        bits = max((max(abs(c.p), c.q).bit_length() for c in base.atoms(sp.Rational)), default=1)
        if bits * abs(exponent) > MAX_BITS:
            raise Undecided("a power in it passes the size limit")
    return base**exponent


class Normaliser:
    """Brings expressions without sums, integrals or derivatives to normal form."""

    def __init__(self) -> None:
        self.facts = Facts()
        self.conditions: list[tuple[sp.Expr, Signs]] = []  # required, but not implied by the facts
        self.values: dict[sp.Expr, sp.Expr] = {}  # of the atoms that equations eliminate
        self._forms: dict[sp.Expr, Form] = {}
        self._pieces = 0
        self.most_shift = MAX_SHIFT

    def assume(self, expr: sp.Expr, signs: Signs) -> None:
        form = self.form(expr)
        if 0 not in signs:
            self.facts.learn_nonzero_factors(sp.Mul(form.rational, *(b for b in self._zeros(form))))
        if 0 not in signs or self.sign_of(Form(sp.S.One, form.powers)) == POSITIVE:
            self.facts.learn(form.rational, signs)
        self._forms = {raw: known for raw, known in self._forms.items() if not known.has_cases}

    def require(self, expr: sp.Expr, signs: Signs) -> None:
        """From here on take a sign for granted, and list it as a condition unless it already follows."""
        possible = self.sign(expr)
        if not possible & signs:
            raise Undecided(NO_POINT)
        if not possible <= signs:
            form = self.form(expr)
            zeros = [b for b in form.powers if 0 not in signs and b is not sp.E and 0 in self.facts.of(b)]
            for piece, needed in [(form.rational, signs), *((base, NONZERO) for base in zeros)]:
                if not self.facts.of(piece) <= needed:
                    self.conditions += [
                        own
                        for own in self.facts.residues(piece, needed)
                        if not self.facts.of(own[0]) <= own[1]
                    ]
        self.assume(expr, signs)

    def equate(self, zero: sp.Expr) -> None:
        """From here on take an expression to be zero, if one of its atoms can be eliminated by that."""
        flat = cancel(self.flat(zero))
        if flat.is_Rational and flat != 0:
            raise Undecided(CONTRADICTION)
        for atom in sorted(
            atoms_of(flat),
            key=lambda own: (not isinstance(own, Mean), not isinstance(own, Total), bool(own.is_integer)),
        ):
            line = coefficients(flat, atom, 1) if not isinstance(atom, Power | Root | Log) else None
            if line and 0 not in self.facts.of(line[1]) and not any(own.has(atom) for own in line):
                self.values[atom] = -line[0] / line[1]
                self.forget()
                return

    def keep_signs(self) -> None:
        """What is known of an eliminated atom is known of its value. Shifting Γ(18 - x) would hide that."""
        for atom, value in self.values.items():
            self.facts.note(cancel(self.flat(value)), self.facts.of(atom))
        self.most_shift = 0
        self.forget()

    def forget(self) -> None:
        """Normal forms are found anew, since more is known."""
        self._forms = {}

    def settle(self, atom: sp.Expr) -> None:
        """It is an atom, whatever it would come to on its own."""
        self._forms[atom] = Form(self.known(atom))

    def inwards(
        self, monomial: sp.Expr, names: Collection[sp.Basic], bind: Callable[[sp.Expr], sp.Expr]
    ) -> sp.Expr | None:
        """A sum or a mean over these names, if it can be taken inside a product of matrices."""
        return None

    def known(self, atom: sp.Expr) -> sp.Expr:
        """An atom, or its flat value if it has been eliminated."""
        return self.flat(self.values[atom]) if atom in self.values else atom

    def _zeros(self, form: Form) -> Iterable[sp.Expr]:
        """The bases that make the form zero when they are."""
        return (b for b, e in form.powers.items() if b is not sp.E and 0 not in self.facts.of(e))

    def sign(self, expr: sp.Expr) -> Signs:
        return self.sign_of(self.form(expr))

    def sign_of(self, form: Form) -> Signs:
        signs = self.facts.of(form.rational)
        for base, exponent in form.powers.items():
            if base is not sp.E and 0 in self.facts.of(base) and 1 in self.facts.of(exponent):
                return signs | {0}
        return signs

    def is_zero(self, expr: sp.Expr) -> bool:
        return polynomials.is_zero(self.form(expr).rational)

    def flat(self, expr: sp.Expr) -> sp.Expr:
        """The expression as a rational function of atoms."""
        return self.flatten(self.form(expr))

    def flatten(self, form: Form) -> sp.Expr:
        pieces = [form.rational]
        for base, exponent in form.powers.items():
            for term, c in additive_terms(exponent).items():
                if term != 1 or base is sp.E:
                    pieces.append(Power(base, term) ** c)
                else:
                    size = base * self.parity(self.negatives(base))
                    pieces += [exact_power(size, c // 1), Root(size) ** (c % 1)]
        return sp.Mul(*pieces)

    def form(self, expr: sp.Expr) -> Form:
        if expr not in self._forms:
            self._pieces += 1
            if self._pieces > MAX_PIECES:
                raise Undecided(TOO_MUCH_WORK)
            self._forms[expr] = self._normalise(expr)
        return self._forms[expr]

    def _normalise(self, expr: sp.Expr) -> Form:
        if expr in self.values:
            return self.form(self.values[expr])
        if expr is sp.E:
            return Form(sp.S.One, {sp.E: sp.S.One})
        if expr.is_Float:
            return Form(sp.Rational(str(expr)))
        if expr.is_Rational or (expr.is_Symbol and not expr.is_Indexed) or isinstance(expr, sp.NumberSymbol):
            return Form(expr)
        if expr.is_Atom and not expr.is_Indexed:
            raise Undecided("it is not a finite real number")
        if expr.is_Add:
            return self.add([self.form(arg) for arg in expr.args])
        if expr.is_Mul:
            return self.multiply(self.form(arg) for arg in expr.args)
        if expr.is_Pow:
            return self.power(self.form(expr.base), expr.exp)
        return self._function(expr)

    def _function(self, expr: sp.Expr) -> Form:
        first = expr.args[0]
        match expr:
            case sp.Indexed():
                return Form(self.known(expr.base[tuple(cancel(self.flat(index)) for index in expr.indices)]))
            case sp.exp():
                return self.exp(self.flat(first))
            case sp.log() | Log():
                return Form(self.log(self.form(first)))
            case sp.Abs():
                return self._size_to(self.form(first), sp.S.One)
            case Power():
                return self._size_to(self.form(first), self.flat(expr.args[1]))
            case Root():
                return self.form(first)
            case Parity():
                return Form(self.parity(self.flat(first)))
            case Negative():
                return Form(self.negatives(self.form(first).rational))
            case sp.gamma() | Gamma():
                return self._gamma(cancel(self.flat(first)))
            case sp.factorial() | sp.binomial() | sp.beta():
                return self.form(in_gammas(expr))
            case sp.sinh() | sp.cosh() | sp.tanh():
                return self.form(expr.rewrite(sp.exp, deep=False))
            case Step():
                return Form(self._step(self.flat(first)))
            case sp.erf() if (sign := sp.sign(factor(self.flat(first))[0])) != 1:  # it is odd
                return Form(sign) * self.form(sp.erf(-first, evaluate=False)) if sign else Form(sign)
            case Joint():
                return Form(Joint(*(cancel(self.flat(arg)) for arg in expr.args)))
            case sp.Function() if all(isinstance(arg, sp.Expr) for arg in expr.args):
                return Form(
                    self.known(expr.func(*(cancel(self.flat(arg)) for arg in expr.args), evaluate=False))
                )
        raise Undecided(f"there is no rule for {type(expr).__name__}")

    def multiply(self, forms: Iterable[Form]) -> Form:
        product = ONE
        for form in forms:
            product *= form
        return product

    def add(self, forms: list[Form]) -> Form:
        common = Form(sp.S.One, forms[0].powers) if forms and all(form.powers for form in forms) else ONE
        return Form(sp.Add(*(self.flatten(form / common) for form in forms)), common.powers)

    def power(self, base: Form, exponent: sp.Expr) -> Form:
        if exponent.is_Integer:
            return base ** int(exponent)
        flat = self.flat(exponent)
        size = self._size_to(base, flat)
        return size * Form(self.parity(flat * self.negatives(base.rational))) if is_whole(exponent) else size

    def _size_to(self, base: Form, exponent: sp.Expr) -> Form:
        """|base|**exponent."""
        if factor(base.rational)[0] == 0:
            if self.facts.of(exponent) == POSITIVE:
                return Form(sp.S.Zero)
            raise Undecided("it raises zero to a power that may not be positive")
        return self.multiply(
            self.exp(own * exponent) if piece is sp.E else Form(sp.S.One, {piece: own * exponent})
            for piece, own in self.bases(base).items()
        )

    def bases(self, form: Form) -> dict[sp.Expr, sp.Expr]:
        """|form| as a product of powers of irreducible bases."""
        constant, pieces = factor(form.rational)
        if constant == 0:
            raise Undecided("it takes the logarithm of zero")
        size = abs(constant)
        primes = sp.factorrat(size, limit=1000) if max(size.p, size.q) < 2**64 else {size: 1}
        result = Form(sp.S.One, {sp.S(p): sp.S(k) for p, k in primes.items()}) * Form(sp.S.One, form.powers)
        for piece, power in pieces.items():
            if isinstance(piece, Power):
                result *= Form(sp.S.One, {piece.args[0]: piece.args[1] * power})
            elif isinstance(piece, Root):
                result *= self._size_to(Form(piece.args[0]), power)
            elif not isinstance(piece, Parity):
                result *= Form(sp.S.One, {piece: power})
        return result.powers

    def log(self, form: Form) -> sp.Expr:
        """log|form|, flat."""
        return sp.Add(*(e if base is sp.E else e * Log(base) for base, e in self.bases(form).items()))

    def exp(self, exponent: sp.Expr) -> Form:
        """exp of a flat expression, with exp(c log b) turned into b**c."""
        powers = {}
        if logs := {atom for atom in atoms_of(exponent) if isinstance(atom, Log)}:
            terms = collect(exponent, lambda part: not logs.isdisjoint(atoms_of(part)))
            powers = {key.args[0]: terms.pop(key) for key in list(terms) if key in logs}
            exponent = sp.Add(*(key * c for key, c in terms.items()))
        return Form(sp.S.One, powers) * Form(sp.S.One, {sp.E: exponent})

    def negatives(self, rational: sp.Expr) -> sp.Expr:
        """A whole number t such that the sign of the expression is (-1)**t."""
        if self.facts.of(rational) <= NONNEGATIVE:
            return sp.S.Zero
        constant, pieces = factor(rational)
        count = sp.S(int(constant.is_negative))
        for piece in (piece for piece, power in pieces.items() if power.is_odd):
            signs = self.facts.of(piece)
            if isinstance(piece, Parity):
                count += piece.args[0]
            elif not signs <= NONNEGATIVE:
                count += 1 if signs <= NONPOSITIVE else Negative(piece)
        return count

    def parity(self, count: sp.Expr) -> sp.Expr:
        """(-1)**count, flat."""
        terms = additive_terms(count)
        if not all(c.is_Integer and is_whole(term) for term, c in terms.items()):
            return Parity(cancel(count))
        return sp.Mul(*(-1 if term == 1 else Parity(term) for term, c in terms.items() if c.is_odd))

    def _step(self, flat: sp.Expr) -> sp.Expr:
        if (signs := self.facts.of(flat)) == POSITIVE or 1 not in signs:
            return sp.S(int(1 in signs))
        step = Step(cancel(flat / abs(factor(flat)[0])))
        self.facts.note(1 - step, NONNEGATIVE)
        return step

    def _gamma(self, argument: sp.Expr) -> Form:
        shift = int(sp.ceiling(additive_terms(argument).get(sp.S.One, 0))) - 1
        if abs(shift) > self.most_shift:
            return Form(Gamma(argument))
        start = cancel(argument - shift)
        value = {sp.S.One: ONE, sp.S.Half: Form(sp.S.One, {sp.pi: sp.S.Half})}.get(start, Form(Gamma(start)))
        steps = Form(sp.Mul(*(start + k for k in range(min(shift, 0), max(shift, 0)))))
        return value * steps if shift >= 0 else value / steps

    def varying_part(self, form: Form, names: Iterable[sp.Basic]) -> sp.Expr:
        """The form, flat and in lowest terms, less the powers that are free of these names."""
        names = frozenset(names)
        powers = {b: cancel(e) for b, e in form.powers.items() if names & (free(b) | free(e))}
        powers = {b: e for b, e in powers.items() if names & (free(b) | free(e))}
        rational = sp.Mul(*(part for part in sp.Mul.make_args(form.rational) if names & free(part)))
        return cancel(self.flatten(Form(rational, powers)))

    def is_free_of(self, form: Form, names: Iterable[sp.Basic]) -> bool:
        names = frozenset(names)
        return names.isdisjoint(free(self.varying_part(form, names)))

    def without(self, form: Form, name: sp.Basic) -> Form:
        """A form that is free of a name, spelt without it."""
        powers = {base: cancel(exponent) for base, exponent in form.powers.items()}
        moving = {base: e for base, e in powers.items() if name in free(base) | free(e)}
        fixed = {base: e for base, e in powers.items() if base not in moving and e != 0}
        return Form(cancel(self.flatten(Form(form.rational, moving))), fixed)


def in_gammas(expr: sp.Expr) -> sp.Expr:
    """A factorial, a binomial coefficient or a beta function, in gamma functions."""
    a, b = expr.args[0], expr.args[-1]
    if isinstance(expr, sp.factorial):
        return sp.gamma(a + 1)
    if isinstance(expr, sp.beta):
        return sp.gamma(a) * sp.gamma(b) / sp.gamma(a + b)
    return sp.gamma(a + 1) / (sp.gamma(b + 1) * sp.gamma(a - b + 1))
