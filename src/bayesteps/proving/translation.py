"""Terms as SymPy expressions."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import assert_never

import sympy as sp

from bayesteps import terms as tm
from bayesteps.algebra import signs as sg
from bayesteps.algebra.atoms import Approach, Joint, Mean, SampleMean, Step, Undecided, is_whole
from bayesteps.algebra.engine import Algebra
from bayesteps.algebra.matrices import expressions as ex
from bayesteps.algebra.matrices.engine import gradient
from bayesteps.algebra.normal import MAX_SHIFT, exact_power
from bayesteps.probability.conversion import FUNCTIONS, from_sympy
from bayesteps.probability.families import ALL_FAMILIES
from bayesteps.terms.analysis import bound_on
from bayesteps.terms.arithmetic import INFINITY, ONE, PI, ZERO, multiply
from bayesteps.terms.binders import Between, Binder, fresh, substitute
from bayesteps.terms.conditions import Relation
from bayesteps.terms.expectations import ELEMENT
from bayesteps.terms.goals import Goal
from bayesteps.terms.matrices import array_bound_by, shape_of
from bayesteps.terms.symbols import Symbol

SIGNS: dict[Relation, sg.Signs] = {
    ">": sg.POSITIVE,
    "≥": sg.NONNEGATIVE,
    "≠": sg.NONZERO,
    "=": sg.ZERO,
    "real": sg.ANY,
}

Assumptions = Mapping[str, bool]


class Translation:
    """A symbol is real unless `kinds` says more. Names in `keep` stay names; `meanings` replace others."""

    def __init__(
        self,
        kinds: Mapping[Symbol, Assumptions],
        keep: Collection[Symbol] = (),
        meanings: Mapping[Symbol, sp.Expr] | None = None,
        binary: Collection[Symbol] = (),
    ) -> None:
        self.kinds, self.keep, self.meanings, self.binary = kinds, keep, meanings or {}, binary
        self._made: dict[tm.Term, sp.Expr] = {}

    def symbol(self, symbol: Symbol) -> sp.Expr:
        """The symbol of a variable, or the base of a vector."""
        kind = sp.IndexedBase if symbol.rank else sp.Symbol
        return self.meanings.get(symbol) or kind(symbol.spelling, **self.kinds.get(symbol, {"real": True}))

    def inside(self, binder: Binder, meaning: sp.Expr | None = None) -> Translation:
        """That of a binder's body. What is known of a free name does not carry over to a bound one."""
        x, kind = binder.variable, bound_kind(binder)
        if isinstance(binder, tm.Derivative) and binder.at == tm.Variable(x):
            return self
        meanings = {own: value for own, value in self.meanings.items() if own != x}
        meanings |= {x: meaning} if meaning is not None else {}
        return Translation({**self.kinds, x: kind}, self.keep, meanings, set(self.binary) - {x})

    def back(self, expr: sp.Expr) -> tm.Term:
        known = {(own.spelling, own.rank): own for own in self.kinds}
        return from_sympy(expr, lambda name, rank: known.get((name, rank)) or Symbol(name, rank))

    def __call__(self, term: tm.Term) -> sp.Expr:
        if term not in self._made:
            self._made[term] = self._make(tm.concrete(term))
        return self._made[term]

    def _name(self, x: tm.Variable) -> sp.Expr:
        if x.symbol.rank and not x.subscripts:  # a vector that goes by the name of its elements
            return self.symbol(x.symbol).label
        return (
            self.symbol(x.symbol)[tuple(map(self, x.subscripts))] if x.subscripts else self.symbol(x.symbol)
        )

    def _of_matrices(self, term: tm.MatrixKind) -> sp.Expr:
        shape = [self(own) for own in shape_of(term) or ()]
        match term:
            case tm.Array():
                return ex.letter(self._name(term), shape[0], shape[1], term.structure)
            case tm.Identity():
                return sp.Identity(shape[0])
            case tm.Zeros():
                return sp.ZeroMatrix(*shape)
            case tm.Column():
                inner = self.inside(term)
                return ex.Column(inner(term.body), inner.symbol(term.variable), *shape)
            case tm.Blocks():
                return ex.Blocks(sp.Tuple(*(sp.Tuple(*map(self, row)) for row in term.grid)), *shape)
            case tm.MatrixProduct(factors):
                return (sp.MatMul(*map(self, factors))) if shape else ex.Trace(sp.MatMul(*map(self, factors)))
            case tm.Transposed(matrix) | tm.Inverse(matrix):
                return (sp.Inverse if isinstance(term, tm.Inverse) else sp.Transpose)(self(matrix))
            case tm.SquareRoot(matrix):
                return sp.MatPow(self(matrix), sp.S.Half)
            case tm.Determinant(matrix) | tm.Trace(matrix):
                return (ex.Trace if isinstance(term, tm.Trace) else ex.Det)(self(matrix))
            case tm.Probed(matrix, _, tag):
                return ex.probed(self(matrix), sp.Symbol(f"#probe {tag}"))
        assert_never(term)

    def _with_matrices(self, term: tm.Term) -> sp.Expr | None:
        """What is written as for numbers, where it is not of numbers."""
        shape = [self(own) for own in shape_of(term) or ()]
        x = array_bound_by(term) if isinstance(term, Binder) else None
        match term:
            case tm.Defined(symbol) if shape and symbol in self.keep:
                kind = self.kinds.get(symbol, {})
                structure = (
                    "definite"
                    if kind.get("positive")
                    else "symmetric"
                    if kind.get("hermitian")
                    else "general"
                )
                return ex.letter(self.symbol(symbol), shape[0], shape[1], structure)
            case tm.Add() | tm.Multiply() if shape:
                return (ex.total if isinstance(term, tm.Add) else ex.product)(list(map(self, term.children)))
            case tm.Derivative() if shape_of(term.at):
                return gradient(self(term.body), self(x), self(term.at)) if x else sp.ZeroMatrix(*shape)
            case Binder() | tm.Expectation() if shape:
                number = self(replace(term, body=tm.Probed(term.body, None, term.depth)))
                return ex.Bilinear(number, sp.Symbol(f"#probe {term.depth}"), *shape)
            case tm.Integral() if x:
                return ex.Volume(self(term.body), *self(x).args)
        return None

    def _make(self, term: tm.Kind) -> sp.Expr:
        if isinstance(term, tm.MatrixKind):
            return self._of_matrices(term)
        if term.has_matrices and (found := self._with_matrices(term)) is not None:
            return found
        match term:
            case tm.Number(value):
                return sp.Rational(value.numerator, value.denominator)
            case tm.Constant():
                return sp.pi if term == PI else sp.oo
            case tm.Variable(symbol):
                return Step(self._name(term)) if symbol in self.binary else self._name(term)
            case tm.Defined(symbol) if symbol in self.keep:
                return self.symbol(symbol)
            case tm.Defined() | tm.Guarded() | tm.Evidence():
                return self(term.children[0])
            case tm.Add():
                return sp.Add(*map(self, term.terms))
            case tm.Multiply():
                return sp.Mul(*map(self, term.factors))
            case tm.Power(base, exponent):
                return exact_power(self(base), self(exponent))
            case tm.Call(function, argument):
                return _call(function, self(argument))
            case tm.Condition() if (each := self._for_each_member(term)) is not None:
                return self(each)
            case tm.Condition(value, relation, whole):
                x = self(value)
                inside = {
                    ">": Step(x),
                    "≥": 1 - Step(-x),
                    "≠": Step(x) + Step(-x),
                    "=": 1 - Step(x) - Step(-x),
                }
                counted = sp.Function("whole", nonnegative=True)(x) if whole and not is_whole(x) else 1
                return inside.get(relation, sp.S.One) * counted
            case tm.Supported():
                return sp.Mul(self(term.body), *map(self, term.conditions))
            case tm.Sum() | tm.Product() | tm.Integral():
                inner = self.inside(term)
                kind = (
                    sp.Sum
                    if isinstance(term, tm.Sum)
                    else sp.Product
                    if isinstance(term, tm.Product)
                    else None
                )
                limits = (inner.symbol(term.variable), self(term.low), self(term.high))
                return (kind or sp.Integral)(inner(term.body), limits)
            case tm.Over():  # as a weighted sum, since only what holds for all such sums is used
                k = sp.Symbol(f"#{term.depth}", integer=True, positive=True)
                weight = sp.IndexedBase(f"#{term.region} weight {term.continuous}", positive=True)[k]
                body = self.inside(term, region_of(term)[k])(term.body)
                return sp.Sum(
                    weight * body, (k, 1, sp.Symbol(f"#{term.region} size", integer=True, positive=True))
                )
            case tm.Derivative():
                inner = self.inside(term)
                x, at = inner.symbol(term.variable), self(term.at)
                slope = sp.Derivative(inner(term.body), x)
                return slope if at == x else sp.Subs(slope, x, at)
            case tm.Partial(body, element):
                return sp.Derivative(self(body), self(element))
            case tm.Unknown(function, arguments, positive):
                sign = {"positive" if positive else "real": True}
                return sp.Function(function, **sign)(*map(self, arguments or [ZERO]))
            case tm.Marginal(joint, labels, values):
                pairs = zip(labels, values, strict=True)
                parts = [
                    own for label, value in pairs for own in (sp.Symbol(f"#{label}", real=True), self(value))
                ]
                return Joint(sp.Symbol(f"#{joint}"), *parts)
            case tm.Expectation(body, variables, _, given, at):
                tags = (Mean.label(self.symbol(own)) for own in given)
                names = sp.Tuple(*map(self.symbol, variables))
                return Mean(self(body), names, sp.Tuple(*tags), sp.Tuple(*map(self, at)))
            case tm.OverSample(body, variable, law, identical):
                element = self.symbol(ELEMENT)
                alike = sp.S.One if identical else element
                return SampleMean(
                    self(body), sp.Tuple(self.symbol(variable), element), self(law) if law else alike
                )
            case tm.Limit(variable, body, to):
                x = sp.Dummy(variable.spelling, real=True)
                return Approach(self.inside(term, x)(body), x, self(to))
            case tm.Greater(first, second):
                return (self(first) + self(second) + sp.Abs(self(first) - self(second))) / 2
            case tm.Maximum(
                variable, body, low, high
            ):  # some function of the sample, its size and all else in it
                k = sp.Symbol("#member", integer=True, positive=True)
                member = self.inside(term, k)(body)
                sign = {"positive": True} if member.is_positive else {"real": True}
                names = (
                    self.symbol(x)[(k,) * x.rank] if x.rank else self.symbol(x) for x in sorted(term.symbols)
                )
                return sp.Function("#max", **sign)(member, self(low), self(high), *names)
        assert_never(term)

    def _for_each_member(self, condition: tm.Condition) -> tm.Term | None:
        """A value is above a maximum just if it is above each member."""
        kinds = (tm.Greater, tm.Maximum)
        top = next(
            (own for own in condition.value.find(tm.Term, (*kinds, Binder)) if isinstance(own, kinds)), None
        )
        x = Symbol("#top")
        if top is None or condition.relation not in (">", "≥") or condition.whole:
            return None
        bound = bound_on(x, replace(condition, value=substitute(condition.value, {top: tm.Variable(x)})))
        if bound is None or bound.lower:
            return None
        if isinstance(top, tm.Greater):
            return multiply(substitute(condition, {top: own}) for own in top.children)
        k = fresh(top.variable, condition, top.body)
        member = substitute(top.body, {tm.Variable(top.variable): tm.Variable(k)})
        return tm.Product(k, substitute(condition, {top: member}), top.low, top.high)


def region_of(term: tm.Over) -> sp.IndexedBase:
    return sp.IndexedBase(f"#{term.region}", real=True)


def bound_kind(binder: Binder) -> Assumptions:
    if not isinstance(binder, Between):
        return {"real": True}
    if isinstance(binder, tm.Integral):
        return {"positive": True} if binder.low == ZERO and binder.high in (ONE, INFINITY) else {"real": True}
    from_one = isinstance(binder.low, tm.Number) and binder.low.value >= 1
    return {"integer": True} | ({"positive": True} if from_one else {})


def _call(function: str, argument: sp.Expr) -> sp.Expr:
    if function == "gamma" and argument.is_Rational and abs(argument) > 20 * MAX_SHIFT:
        raise Undecided("a factorial in it passes the size limit")
    if function == "exp":  # SymPy would turn exp(c log 2) into 2**c, however large c is
        for term in sp.Add.make_args(argument):
            exact_power(sp.S(2), term.as_coeff_Mul()[0] if term.has(sp.log) else 1)
    return FUNCTIONS[function](argument)


def kinds_of(goal: Goal) -> dict[Symbol, Assumptions]:
    return {
        own: ({"integer": True} if own in goal.whole else {"real": True})
        | ({"positive": True} if own in goal.counts else {})
        for own in goal.everything.symbols
    } | {ELEMENT: {"integer": True, "positive": True}}


def algebra_of(goal: Goal, translation: Translation) -> Algebra:
    """A new algebra that knows the premises: the equations first, and then the simplest.

    An equation about something that varies is left out, since it would hold the variable still.
    """
    algebra = Algebra(ALL_FAMILIES)
    moving = {own.variable for own in goal.everything.find(tm.Derivative)} | set(goal.varying_symbols)
    moving |= {own.element.symbol for own in goal.everything.find(tm.Partial)}

    def learn(premises: Iterable[tm.Condition]) -> None:
        given = len(algebra.conditions), len(algebra.matrices.conditions)
        for premise in sorted(premises, key=lambda own: (own.relation != "=", own.size)):
            if premise.relation == "=" and premise.symbols.isdisjoint(moving):
                algebra.equate(translation(premise.value))
            elif premise.relation in ">≥≠":
                algebra.require(translation(premise.value), SIGNS[premise.relation])
        del algebra.conditions[given[0] :], algebra.matrices.conditions[given[1] :]

    learn(own for own in goal.premises if not own.has_matrices)
    if goal.everything.has_matrices:
        parts = [own for own in goal.everything.find(tm.Term) if own.symbols <= goal.everything.symbols]
        for own in (own for own in parts if isinstance(own, tm.Blocks)):
            algebra.matrices.normal(translation(own))
        algebra.forget()
        learn(
            own for own in goal.premises if own.has_matrices and (shape_of(own.value) or own.relation == "=")
        )
        for part in (own for own in parts if isinstance(own, tm.Inverse | tm.SquareRoot)):
            algebra.matrices.normal(translation(part))
        algebra.forget()  # from here on, most proofs meet no new rule
        learn(own for own in goal.premises if own.has_matrices and own.relation != "=")
    return algebra


def signed(goal: Goal, keep: Collection[Symbol] = ()) -> Translation:
    """A translation whose symbols carry the signs that the premises give them."""
    kinds = kinds_of(goal)
    plain = Translation(dict(kinds))
    algebra = algebra_of(goal, plain)
    for term in goal.terms:
        names: list[tm.Variable | tm.Defined] = [
            x for x in term.find(tm.Variable) if x.symbol in term.symbols
        ]
        for own in names + [own for own in term.find(tm.Defined) if own.symbol in keep]:
            if (value := plain(own)).is_Matrix:
                is_symmetric = value.rows == value.cols and algebra.are_equal(value, sp.Transpose(value))
                is_definite = algebra.matrices.signs(value) == sg.POSITIVE
                sign = "positive" if is_definite else "hermitian" if is_symmetric else None
                sign = sign if isinstance(own, tm.Defined) else None
            else:
                sign = sg.ASSUMPTIONS.get(algebra.sign(value))
            kinds[own.symbol] = {**kinds.get(own.symbol, {"real": True}), **({sign: True} if sign else {})}
    return Translation(kinds, keep)
