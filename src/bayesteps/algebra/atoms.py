"""The irreducible pieces of a normal form. SymPy carries them along and never rewrites them."""

from collections.abc import Mapping
from functools import lru_cache

import sympy as sp

BY_ZERO = "it divides by zero"
TOO_MUCH_WORK = "it passes the limit on the work for one step"


class Undecided(Exception):
    """The algebra cannot go on. The message says why, in words meant for the reader."""


class Atom(sp.Expr):
    is_commutative = True
    is_number = False


class Power(Atom):
    """``Power(b, t)`` is |b|**t. With b = e it is exp(t)."""


class Root(Atom):
    """``Root(b)`` is b itself, known not to be negative, so that it can take fractional powers."""


class Log(Atom):
    """``Log(b)`` is log|b|."""


class Gamma(Atom):
    """The gamma function, of an argument whose constant term lies in (0, 1], unless that is too far off."""


class Negative(Atom):
    """``Negative(b)`` is 1 where b < 0 and 0 elsewhere. It only occurs inside a `Parity`."""


class Parity(Atom):
    """``Parity(t)`` is (-1)**t for a whole number t."""


class Step(Atom):
    """``Step(b)`` is 1 where b > 0 and 0 elsewhere."""


class Joint(Atom):
    """``Joint(name, v, x, w, y)`` is the density of v and w at x and y, under some unknown distribution.

    Summed with the weights of v, over all the values ``v[k]``, it is the density of w.
    """


class Binding(sp.Basic):
    """Its first argument is a body, and its second a name that is bound there."""


class Total(Binding, Atom):
    """``Total(term, k, n)`` is the sum of the term over k = 1, ..., n."""


class Area(Binding, Atom):
    """``Area(f, x, a, b)`` is an integral for which no closed form was found."""


class Approach(Atom):
    """``Approach(f, x, a)`` is the limit of f as x goes to a. No normal form holds one."""


class Mean(Atom):
    """``Mean(f, (X, Y), (labels), (values))`` is E[f] over X and Y, given the labelled variables' values."""

    @staticmethod
    def label(variable: sp.Basic) -> sp.Symbol:
        return sp.Symbol(f"given {variable}")


class SampleMean(Atom):
    """``SampleMean(f, (y, e), law)`` is E[f] over the independent elements of y. No normal form holds one.

    The law is the sum or the integral of the density of y[e] or else the subscript of an element like it.
    """


@lru_cache(maxsize=2**16)
def free(expr: sp.Basic) -> frozenset[sp.Basic]:
    """The symbols and indexed names that an expression depends on."""
    if isinstance(expr, sp.Symbol | sp.IndexedBase):
        return frozenset([expr])
    if isinstance(expr, Binding | Approach):
        body, bound, *limits = expr.args
        return (free(body) - {bound}).union(*map(free, limits))
    if isinstance(expr, Mean | SampleMean):
        return frozenset().union(*map(free, expr.args[:-1])) - set(expr.args[1]) | free(expr.args[-1])
    return frozenset().union(*map(free, expr.args))


def replace(expr: sp.Expr, values: Mapping[sp.Expr, sp.Expr]) -> sp.Expr:
    """Substitute for symbols in a normal form, leaving bound ones alone."""
    if expr in values:
        return values[expr]
    if free(expr).isdisjoint(values):
        return expr
    if isinstance(expr, Binding):
        body, bound, *limits = expr.args
        inside = {old: new for old, new in values.items() if old != bound}
        return expr.func(replace(body, inside), bound, *(replace(limit, values) for limit in limits))
    if isinstance(expr, Mean):
        inside = {old: new for old, new in values.items() if old not in expr.args[1]}
        return Mean(replace(expr.args[0], inside), *expr.args[1:3], replace(expr.args[3], values))
    return expr.func(*(replace(arg, values) for arg in expr.args))


def bound_name(body: sp.Expr, **assumptions: bool) -> sp.Symbol:
    """A name for the variable of a new binder that depends only on how deeply binders nest inside it."""
    return sp.Symbol(f"_{height(body) + 1}", **assumptions)


@lru_cache(maxsize=2**14)
def height(expr: sp.Basic) -> int:
    return max(map(height, expr.args), default=0) + isinstance(expr, Binding)


def is_whole(expr: sp.Expr) -> bool:
    """Whether an expression is a whole number by its build, at every point."""
    if expr.is_Add or expr.is_Mul:
        return all(map(is_whole, expr.args)) or bool(expr.is_integer)
    if expr.is_Pow and expr.exp.is_Integer and expr.exp > 0:
        return is_whole(expr.base)
    if isinstance(expr, Total | sp.Sum):
        return is_whole(expr.args[0])
    return isinstance(expr, Negative | Step) or bool(expr.is_integer)
