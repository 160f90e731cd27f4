"""Expectations in normal form: linearity reduces them to atoms such as E[X²] and E[Y | X]."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from math import factorial

import sympy as sp
from sympy.utilities.iterables import multiset_partitions

from bayesteps.algebra.atoms import Mean, Power, SampleMean, Total, Undecided, free, replace
from bayesteps.algebra.normal import Form, Normaliser
from bayesteps.algebra.polynomials import cancel, collect
from bayesteps.algebra.signs import NEGATIVE, NONNEGATIVE

ANY_INDEX = sp.Symbol("_i", integer=True, positive=True)
_MAX_FACTORS = 6  # in one product of sums over a sample
_TOO_HARD = "an expectation in it is not of a polynomial in sums over the sample"

Within = Callable[[sp.Expr], sp.Expr | None]  # the last value of a sum's index


def _linear(
    algebra: Normaliser, body: sp.Expr, names: Sequence[sp.Basic], mean: Callable[[sp.Expr], sp.Expr]
) -> Form:
    terms = collect(algebra.flat(body), lambda part: not free(part).isdisjoint(names))
    return algebra.add([algebra.form(c) * Form(c**0 if key == 1 else mean(key)) for key, c in terms.items()])


def _factors(monomial: sp.Expr) -> Iterator[sp.Expr]:
    """With each power of a sum or of an expectation written out."""
    for part in sp.Mul.make_args(monomial):
        base, count = part.as_base_exp()
        is_repeated = isinstance(base, Total | Mean) and count.is_Integer and 0 < count <= _MAX_FACTORS
        yield from [base] * int(count) if is_repeated else [part]


def mean(algebra: Normaliser, expr: Mean) -> Form:
    """Linearity, over sums too, and the law of total expectation."""
    body, names, labels, at = expr.args
    at = sp.Tuple(*(cancel(algebra.flat(own)) for own in at))

    def again(term: sp.Expr, over: Sequence[sp.Basic] = names) -> sp.Expr:
        return Mean(term, sp.Tuple(*over), labels, at)

    def of(monomial: sp.Expr) -> sp.Expr:
        factors = list(_factors(monomial))
        if total := next((own for own in factors if isinstance(own, Total)), None):
            term, index, count = total.args
            if free(count).isdisjoint(names):
                k = sp.Dummy("k", integer=True, positive=True)
                return algebra.flat(
                    sp.Sum(again(monomial / total * replace(term, {index: k})), (k, 1, count))
                )
        inner = [own for own in factors if isinstance(own, Mean)]
        if inner and (known := _conditioned_on(inner[0], names, dict(zip(labels, at, strict=True)))):
            unknown = [own for own in names if own not in known]
            rest = sp.Mul(*(own for own in factors if not free(own).isdisjoint(unknown)))
            if rest != 1 and not rest.has(Mean):  # E[Y m(X)] is E[E[Y | X] m(X)]
                return algebra.flat(
                    again(monomial / rest * Mean(rest, sp.Tuple(*unknown), *inner[0].args[2:]))
                )
            if rest == 1 and not (monomial / inner[0]).has(Mean):
                return algebra.flat(
                    again(monomial / inner[0] * inner[0].args[0], [*known, *inner[0].args[1]])
                )
        used = sorted(set(names) & free(monomial), key=str)
        inside = algebra.inwards(monomial, used, lambda body: again(body, used))
        return _known(algebra, again(monomial, used)) if inside is None else inside

    return _linear(algebra, body, names, of)


def _conditioned_on(inner: Mean, names: Sequence[sp.Basic], outer: dict[sp.Expr, sp.Expr]) -> list[sp.Expr]:
    """The variables that an inner expectation is given, if beyond them it is given what the outer one is."""
    given = dict(zip(inner.args[2], inner.args[3], strict=True))
    known = [value for label, value in given.items() if value in names and label == Mean.label(value)]
    others = {label: value for label, value in given.items() if value not in known}
    return known if others == outer and free(inner) & set(names) <= set(known) else []


def _known(algebra: Normaliser, atom: sp.Expr) -> sp.Expr:
    """What an equation says of E[y_i], it says for every subscript."""
    indices = {own.indices for own in atom.atoms(sp.Indexed) if own.base in atom.args[1]}
    if atom not in algebra.values and len(indices) == 1 and len(index := indices.pop()) == 1:
        general = atom.xreplace(
            {own: own.base[ANY_INDEX] for own in atom.atoms(sp.Indexed) if own.indices == index}
        )
        if general in algebra.values:
            return algebra.flat(replace(algebra.values[general], {ANY_INDEX: index[0]}))
    return algebra.known(atom)


class Sample:
    """The mean over independent elements. Cumulants of sums add up, so every n is done at once."""

    def __init__(self, algebra: Normaliser, expr: SampleMean, within: Within) -> None:
        self.algebra, self.within = algebra, within
        self.body, (self.base, self.element), self.law = expr.args
        self.k = sp.Dummy("k", integer=True, positive=True)
        self._moment = cache(self._mean_of)

    def mean(self) -> Form:
        return _linear(self.algebra, self.body, [self.base], self._of)

    def _mean_of(self, term: sp.Expr, index: sp.Expr) -> sp.Expr:
        """Of a term in one element."""
        if isinstance(self.law, sp.Sum | sp.Integral):
            (x, low, high), u = self.law.limits[0], sp.Dummy("u", **self.law.limits[0][0].assumptions0)
            density = self.law.function.xreplace({x: u}).xreplace({self.element: index})
            return self.law.func(term.xreplace({self.base[index]: u}) * density, (u, low, high))
        alike = self.base[self.law.xreplace({self.element: index})]
        return Mean(term.xreplace({self.base[index]: alike}), sp.Tuple(self.base), sp.Tuple(), sp.Tuple())

    def _subscript(self, term: sp.Expr) -> sp.Expr:
        found = {own.indices[0] for own in term.atoms(sp.Indexed) if own.base == self.base}
        if len(found) != 1 or any(self.base in free(own) for own in term.atoms(Total, Mean)):
            raise Undecided(_TOO_HARD)
        return found.pop()

    def _summand(self, total: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
        """A sum's term at k, and the last k."""
        term = replace(total.args[0], {total.args[1]: self.k}) if isinstance(total, Total) else None
        if term is None or self._subscript(term) != self.k:
            raise Undecided(_TOO_HARD)
        return term, total.args[2]

    def _of(self, monomial: sp.Expr) -> sp.Expr:
        factors = list(_factors(monomial))
        if all(isinstance(own.as_base_exp()[0], Power) for own in factors) and monomial.has(Total):
            return self.algebra.flat(self._of_a_product(monomial))
        sums = [self._summand(own) for own in factors if isinstance(own, Total)]
        singles: dict[sp.Expr, sp.Expr] = {}
        for part in (own for own in factors if not isinstance(own, Total)):
            singles[self._subscript(part)] = singles.get(self._subscript(part), sp.S.One) * part
        if len(sums) + len(singles) > _MAX_FACTORS or len({count for _, count in sums}) > 1:
            raise Undecided(_TOO_HARD)
        if any(a != b and 0 in self.algebra.sign(a - b) for a in singles for b in singles):
            raise Undecided("two subscripts in an expectation may be the same; assume that they differ")
        parts = [*((term, None) for term, _ in sums), *((term, index) for index, term in singles.items())]
        count = sums[0][1] if sums else sp.S.Zero
        partitions = multiset_partitions(len(parts))
        return self.algebra.flat(
            sp.Add(
                *(
                    sp.Mul(*(self._cumulant([parts[at] for at in b], count) for b in own))
                    for own in partitions
                )
            )
        )

    def _cumulant(self, parts: list[tuple[sp.Expr, sp.Expr | None]], count: sp.Expr) -> sp.Expr:
        """Of some sums and single elements together. Only equal subscripts add to it."""
        fixed = [index for _, index in parts if index is not None]
        if len(fixed) > 1 or (fixed and parts[1:] and not self._is_summed(fixed[0], count)):
            return sp.S.Zero
        index = fixed[0] if fixed else self.k
        terms = [replace(term, {self.k: index}) for term, _ in parts]
        value = sp.Add(
            *(
                (-1) ** (len(own) - 1)
                * factorial(len(own) - 1)
                * sp.Mul(*(self._moment(sp.Mul(*(terms[at] for at in block)), index) for block in own))
                for own in multiset_partitions(len(terms))
            )
        )
        return value if fixed else sp.Sum(value, (self.k, 1, count))

    def _is_summed(self, index: sp.Expr, count: sp.Expr) -> bool:
        if self.algebra.sign(count - index) == NEGATIVE:
            return False
        self.algebra.require(count - (self.within(index) or index), NONNEGATIVE)
        return True

    def _of_a_product(self, monomial: sp.Expr) -> sp.Expr:
        """The exponential of a sum."""
        logs = collect(self.algebra.log(Form(monomial)), lambda part: self.base in free(part))
        sums = [(*self._summand(total), c) for total, c in logs.items()]
        if len({count for _, count, _ in sums}) > 1:
            raise Undecided(_TOO_HARD)
        factor = Power(sp.E, sp.Add(*(c * term for term, _, c in sums)))
        return sp.Product(self._moment(factor, self.k), (self.k, 1, sums[0][1]))
