"""Proving a claim by exact algebra, and saying what it took for granted."""

from dataclasses import dataclass, field

import sympy as sp

from bayesteps.algebra import equations
from bayesteps.algebra.atoms import Undecided, free
from bayesteps.algebra.engine import Algebra
from bayesteps.algebra.polynomials import atoms_of, cancel
from bayesteps.algebra.readable import plain, readable, readable_product
from bayesteps.algebra.signs import NEGATIVE, POSITIVE, Signs, times
from bayesteps.checking import wording
from bayesteps.checking.problem import Problem
from bayesteps.checking.verdict import Verdict
from bayesteps.latex.domain import require_defined
from bayesteps.latex.symbolic import Symbols
from bayesteps.latex.tree import Node

_SIMPLE = 60  # characters, for a discrepancy to be worth showing


@dataclass
class Proof:
    proved: bool
    conditions: list[wording.Phrase] = field(default_factory=list)
    obstacle: str = ""  # why the algebra stopped, if it did
    needs: list[tuple[sp.Expr, Signs]] | None = None  # the conditions as signs, if that is all of them

    def verdict(self, *notes: str) -> Verdict:
        """For a proof that succeeded, of a claim that is defined somewhere."""
        latex, text = [own.latex for own in self.conditions], [own.plain for own in self.conditions]
        return Verdict("proved", latex, notes=list(notes), plain_conditions=text)


def _prepared(problem: Problem) -> tuple[Algebra, Symbols]:
    symbols = Symbols(problem.premises.kinds)
    algebra = problem.premises.algebra(symbols)
    require_defined(algebra, problem.nodes, symbols)
    return algebra, symbols


def _variables(problem: Problem, symbols: Symbols) -> list[sp.Expr]:
    return [symbols.symbol(x) if isinstance(x, str) else symbols(x) for x in problem.wrt or ()]


def _phrase(algebra: Algebra, expr: sp.Expr, signs: Signs, named: dict[str, sp.Expr]) -> wording.Phrase:
    """A long condition is put in terms of a defined name, if one has the same sign."""
    for name, value in named.items() if len(atoms_of(expr)) > 2 else ():
        flat = algebra.flat(value)
        alike = set(atoms_of(expr)) <= set(atoms_of(flat))
        if alike and (ratio := algebra.facts.of(cancel(flat / expr))) in (POSITIVE, NEGATIVE):
            return wording.condition(algebra, sp.Symbol(name, real=True), times(signs, ratio))
    return wording.condition(algebra, expr, signs)


def _conditions(algebra: Algebra, symbols: Symbols, nodes: list[Node]) -> list[wording.Phrase]:
    strongest: dict[sp.Expr, Signs] = {}
    for expr, signs in algebra.conditions:
        strongest[expr] = signs & strongest.get(expr, signs)
    parts = [own for node in nodes for own in node.walk() if own.op == "named" and "[" not in own.value]
    whole = frozenset().union(*(node.names for node in nodes))
    named = {own.value: symbols(own) for own in parts if own.names <= whole} if strongest else {}
    found = [_phrase(algebra, expr, signs, named) for expr, signs in strongest.items()]
    # The model's own densities are finite by its say-so; an integral that the reader wrote may not be.
    written = any(own.op == "integral" for node in nodes for own in _outside_evidence(node))
    found += [wording.CONVERGENCE] * (written and bool(algebra.unsolved))
    return list(dict.fromkeys(found))


def _outside_evidence(node: Node) -> list[Node]:
    return (
        [] if node.op == "evidence" else [node, *(own for arg in node.args for own in _outside_evidence(arg))]
    )


def prove(problem: Problem) -> Proof:
    try:
        algebra, symbols = _prepared(problem)
        left, right = symbols(problem.left), symbols(problem.right)
        if problem.wrt is None:
            proved = algebra.are_equal(left, right)
        else:
            proved = algebra.are_proportional(left, right, _variables(problem, symbols))
        if not proved and algebra.unsolved:
            return Proof(False, obstacle="an integral in it is of no kernel that the table of families holds")
        if not proved:
            return Proof(False)
        pointwise = not any(x.is_Dummy for expr, _ in algebra.conditions for x in free(expr))
        needs = (
            None
            if algebra.unsolved or not pointwise
            else [(plain(algebra, expr), signs) for expr, signs in algebra.conditions]
        )
        return Proof(True, _conditions(algebra, symbols, problem.nodes), needs=needs)
    except Undecided as reason:
        return Proof(False, obstacle=str(reason))


def discrepancy(problem: Problem) -> str | None:
    """How the two sides of a false claim differ, if that is simple."""
    try:
        algebra, symbols = _prepared(problem)
        left, right = algebra.form(symbols(problem.left)), algebra.form(symbols(problem.right))
        found = []
        if not algebra.is_zero(left.expr) and not algebra.is_zero(right.expr):
            ratio, words = left / right, "the ratio is"
            if problem.wrt is not None:
                names = [x.base if isinstance(x, sp.Indexed) else x for x in _variables(problem, symbols)]
                varying = sp.Mul.make_args(algebra.varying_part(ratio, names))
                ratio = algebra.form(sp.Mul(*(part for part in varying if not free(part).isdisjoint(names))))
                words = "up to a constant, the ratio is"
            found += [(words, readable_product(algebra, ratio))] * (ratio.expr != 1)
        if problem.wrt is None and not left.powers and not right.powers:
            found.append(("left − right is", readable(algebra, left.rational - right.rational)))
    except Undecided:
        return None
    texts = [
        (len(text := wording.plain(expr)), f"{words} {text}")
        for words, expr in found
        if not expr.has(sp.Heaviside)
    ]
    return min(texts)[1] if texts and min(texts)[0] <= _SIMPLE else None


def _unknowns(first: sp.Expr, second: sp.Expr) -> list[sp.Symbol]:
    shared = [
        x for x in first.free_symbols & second.free_symbols if isinstance(x, sp.Symbol) and not x.is_integer
    ]
    return sorted(shared, key=lambda x: (not second.coeff(x).is_Rational or second.coeff(x) == 0, x.name))


def prove_equivalent(problem: Problem) -> Proof:
    """Here the problem's two formulas are each an equation's left side less its right."""
    try:
        algebra, symbols = _prepared(problem)
        first, second = symbols(problem.left), symbols(problem.right)
        conditions, unknowns = _conditions(algebra, symbols, problem.nodes), _unknowns(first, second)
        proved = equations.are_multiples(algebra, first, second) or (
            equations.implies(algebra, first, second, unknowns)
            and equations.implies(_prepared(problem)[0], second, first, unknowns)
        )
        return Proof(proved, conditions if proved else [])
    except Undecided as reason:
        return Proof(False, obstacle=str(reason))


def solution(problem: Problem) -> tuple[sp.Symbol, sp.Expr] | None:
    """An unknown of the first of two equations, and the value that it gives that unknown."""
    try:
        algebra, symbols = _prepared(problem)
        first = symbols(problem.left)
        for x in _unknowns(first, symbols(problem.right)):
            if (value := equations.solve(algebra, first, x)) is not None:
                return x, readable(algebra, value)
    except Undecided:
        pass
    return None
