"""Proving a goal by exact algebra, and saying what was taken for granted."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import sympy as sp

from bayesteps.algebra import equations
from bayesteps.algebra.atoms import Undecided, free
from bayesteps.algebra.engine import Algebra
from bayesteps.algebra.integrals import log_kernel
from bayesteps.algebra.normal import CONTRADICTION, NO_POINT
from bayesteps.algebra.polynomials import atoms_of, cancel
from bayesteps.algebra.readable import plain, readable, readable_product
from bayesteps.algebra.signs import NEGATIVE, NONZERO, POSITIVE, Signs, times
from bayesteps.proving.definedness import require_defined
from bayesteps.proving.translation import SIGNS, Translation, algebra_of, kinds_of
from bayesteps.terms import Condition, Defined, Evidence, Guarded, Term, Variable
from bayesteps.terms.analysis import bound_on
from bayesteps.terms.arithmetic import ONE, ZERO
from bayesteps.terms.binders import Between, Binder, Sum
from bayesteps.terms.goals import Goal
from bayesteps.terms.matrices import shape_of
from bayesteps.terms.symbols import Symbol

_MAX_TURNS = 3


class Sign(NamedTuple):
    """A condition, as a person would write its expression."""

    expr: sp.Expr
    signs: Signs


@dataclass(frozen=True)
class Proof:
    proved: bool
    conditions: tuple[Sign, ...] = ()
    converging: bool = False  # it needs integrals that were not done to converge
    needs: tuple[Condition, ...] = ()  # the conditions that are about free variables, as terms
    obstacle: str = ""  # why the algebra stopped, if it did


def _prepared(goal: Goal, binary: Collection[Symbol] = ()) -> tuple[Algebra, Translation]:
    translation = Translation(kinds_of(goal))
    algebra = algebra_of(goal, translation)
    require_defined(algebra, goal, translation)
    return algebra, Translation(translation.kinds, binary=binary) if binary else translation


def _variables(goal: Goal, translate: Translation) -> list[sp.Expr]:
    return [translate(x) if isinstance(x, Variable) else translate.symbol(x) for x in goal.varying or ()]


def _binary(goal: Goal) -> list[Symbol]:
    """The symbols that can only be 0 or 1."""
    whole = goal.whole & goal.symbols - set(goal.varying_symbols)
    bounds = [(x, bound[:2]) for x in whole for own in goal.premises if (bound := bound_on(x, own))]
    return [x for x in whole if (x, (ZERO, True)) in bounds and (x, (ONE, False)) in bounds]


@lru_cache(maxsize=2048)
def prove(goal: Goal) -> Proof:
    proof = _prove(goal, ())
    proof = _prove(goal, binary) if not proof.proved and (binary := _binary(goal)) else proof
    has_a_total = any(own.relation == "=" and any(own.find(Sum)) for own in goal.premises)
    if not proof.proved and has_a_total and goal.varying and (other := _prove(goal, (), True)).proved:
        return other
    return proof if proof.proved or proof.obstacle else _by_cases(goal) or proof


def _by_cases(goal: Goal) -> Proof | None:
    """For each sign of the few values on which its indicators turn."""
    inside = (own for term in goal.terms for own in term.find(Term, outside=(Binder, Guarded)))
    turns = [own.value for own in inside if isinstance(own, Condition) and own.symbols <= goal.symbols]
    if goal.varying is not None or not 0 < len(turns := list(dict.fromkeys(turns))) <= _MAX_TURNS:
        return None
    proofs = []
    for case in product(*([Condition(own, ">"), Condition(-own, ">"), Condition(own, "=")] for own in turns)):
        if (proof := _prove(goal.given(*case), ())).proved:
            proofs.append(proof)
        elif proof.obstacle not in (NO_POINT, CONTRADICTION):
            return None
    conditions = tuple(dict.fromkeys(own for proof in proofs for own in proof.conditions))
    needs = tuple(dict.fromkeys(own for proof in proofs for own in proof.needs))
    return Proof(True, conditions, any(own.converging for own in proofs), needs) if proofs else None


def _prove(goal: Goal, binary: Collection[Symbol], keeping_signs: bool = False) -> Proof:
    try:
        algebra, translate = _prepared(goal, binary)
        if keeping_signs:
            algebra.keep_signs()
        left, right = translate(goal.left), translate(goal.right)
        if goal.varying is None:
            proved = algebra.shows(lambda: algebra.are_equal(left, right))
        else:
            proved = algebra.shows(lambda: algebra.are_proportional(left, right, _variables(goal, translate)))
        if not proved and algebra.unsolved:
            what = "a sum" if isinstance(algebra.unsolved[0], sp.Sum) else "an integral"
            return Proof(False, obstacle=f"{what} in it is of no kernel that the table of families holds")
        return _found(algebra, translate, goal) if proved else Proof(False)
    except Undecided as reason:
        return Proof(False, obstacle=str(reason))


def _found(algebra: Algebra, translate: Translation, goal: Goal) -> Proof:
    strongest: dict[sp.Expr, Signs] = {}
    for expr, signs in algebra.conditions:
        strongest[expr] = signs & strongest.get(expr, signs)
    defined = [
        own
        for own in goal.everything.find(Defined)
        if not (own.symbol.rank or own.symbol.hidden or shape_of(own)) and own.symbols <= goal.symbols
    ]
    named = {own.symbol.spelling: translate(own) for own in defined} if strongest else {}
    needs = []
    for expr, signs in strongest.items():
        sign = 1 if 1 in signs else -1
        relation = next(mark for mark, own in SIGNS.items() if own == times(signs, frozenset([sign])))
        with suppress(Undecided):
            if not any(x.is_Dummy for x in free(expr)) and not expr.has(sp.MatrixExpr):
                needs.append(Condition(translate.back(plain(algebra, sign * expr)), relation))
    # The model's own densities are finite by its say-so; an integral that the reader wrote may not be.
    written = any(any(term.find(Between, outside=(Evidence,))) for term in goal.terms)
    conditions = dict.fromkeys(_phrased(algebra, expr, signs, named) for expr, signs in strongest.items())
    conditions |= dict.fromkeys(
        Sign(plain(algebra, expr), signs) for expr, signs in algebra.matrices.conditions
    )
    return Proof(True, tuple(conditions), written and bool(algebra.unsolved), tuple(needs))


def _phrased(algebra: Algebra, expr: sp.Expr, signs: Signs, named: dict[str, sp.Expr]) -> Sign:
    """n - 1 ≠ 0 for a count n is n - 1 > 0. A long condition goes by a defined name with the same sign."""
    if signs == NONZERO and algebra.facts.of(expr) in (POSITIVE, NEGATIVE):
        signs = algebra.facts.of(expr)
    for name, value in named.items() if len(atoms_of(expr)) > 2 else ():
        flat = algebra.flat(value)
        alike = set(atoms_of(expr)) <= set(atoms_of(flat))
        if alike and (ratio := algebra.facts.of(cancel(flat / expr))) in (POSITIVE, NEGATIVE):
            return Sign(sp.Symbol(name, real=True), times(signs, ratio))
    return Sign(readable(algebra, expr), signs)


def prove_equivalent(goal: Goal) -> Proof:
    """That the goal's two sides are zero at the same points."""
    try:
        algebra, translate = _prepared(goal)
        first, second = translate(goal.left), translate(goal.right)
        if first.is_Matrix or second.is_Matrix:
            vectors = [translate(own) for own in goal.arrays.values() if own.symbol in goal.symbols]
            proved = equations.have_the_same_zeros(algebra, first, second, vectors)
            return _found(algebra, translate, goal) if proved else Proof(False)
        proof = _found(algebra, translate, goal)
        shared = [
            x
            for x in first.free_symbols & second.free_symbols
            if isinstance(x, sp.Symbol) and not x.is_integer
        ]
        shared.sort(key=lambda x: (not second.coeff(x).is_Rational or second.coeff(x) == 0, x.name))
        proved = equations.are_multiples(algebra, first, second) or (
            equations.implies(algebra, first, second, shared)
            and equations.implies(_prepared(goal)[0], second, first, shared)
        )
        return proof if proved else Proof(False)
    except Undecided as reason:
        return Proof(False, obstacle=str(reason))


def lies_within(goal: Goal, distance: Fraction) -> bool:
    """Whether the two sides differ by a number, and by no more than this."""
    if shape_of(goal.left):
        return False
    try:
        algebra, translate = _prepared(goal)
        gap = plain(algebra, cancel(algebra.flat(translate(goal.left - goal.right))))
        return bool(gap.is_number and abs(gap) <= sp.Rational(distance))
    except Undecided, TypeError:
        return False


def are_of_one_form(goal: Goal) -> bool:
    """Whether the sides of a ∝ are kernels of one family, so that they can differ only in its parameters."""
    with suppress(Undecided):
        algebra, translate = _prepared(goal)
        forms = [algebra.form(translate(own)) for own in (goal.left, goal.right)]
        variables = _variables(goal, translate)
        return bool(variables) and all(
            x.is_Symbol
            and not goal.arrays
            and len({frozenset(log_kernel(algebra, own, x).terms) for own in forms}) == 1
            for x in variables
        )
    return False


def discrepancies(goal: Goal) -> dict[str, sp.Expr]:
    """How the two sides of a false goal differ: by their ratio, or by their difference."""
    found = {}
    with suppress(Undecided):
        algebra, translate = _prepared(goal)
        if shape_of(goal.left):
            gap = algebra.matrices.normal(translate(goal.left - goal.right))
            return {"difference": plain(algebra, algebra.matrices.words.expr(gap))}
        left, right = algebra.form(translate(goal.left)), algebra.form(translate(goal.right))
        if not algebra.is_zero(left.expr) and not algebra.is_zero(right.expr):
            ratio = left / right
            if goal.varying is not None:
                names = [x.base if isinstance(x, sp.Indexed) else x for x in _variables(goal, translate)]
                varying = sp.Mul.make_args(algebra.varying_part(ratio, names))
                ratio = algebra.form(sp.Mul(*(part for part in varying if not free(part).isdisjoint(names))))
            if ratio.expr != 1:
                found["ratio"] = readable_product(algebra, ratio)
        if goal.varying is None and not left.powers and not right.powers:
            found["difference"] = readable(algebra, left.rational - right.rational)
    return found
