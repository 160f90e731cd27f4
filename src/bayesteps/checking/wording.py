"""Expressions and conditions, worded for a message."""

import re
from typing import NamedTuple

import sympy as sp
from sympy.printing.str import StrPrinter

from bayesteps.algebra import signs as sg
from bayesteps.algebra.engine import Algebra
from bayesteps.algebra.printing import latex
from bayesteps.algebra.readable import readable
from bayesteps.latex.alphabet import shown
from bayesteps.latex.typeset import RELATIONS

_RELATIONS = {sg.POSITIVE: ">", sg.NONNEGATIVE: "≥", sg.NEGATIVE: "<", sg.NONPOSITIVE: "≤", sg.NONZERO: "≠"}


class Phrase(NamedTuple):
    latex: str
    plain: str


CONVERGENCE = Phrase(r"\text{the integrals converge}", "the integrals converge")


class _Plain(StrPrinter):
    def _print_Symbol(self, expr: sp.Symbol) -> str:
        return shown(expr.name)

    _print_Dummy = _print_Symbol

    def _print_Pi(self, expr: sp.Expr) -> str:
        return "π"

    def _print_gamma(self, expr: sp.Expr) -> str:
        return f"Γ({self._print(expr.args[0])})"

    printmethod = "_plain"  # so that Indexed does not print itself

    def _print_Indexed(self, expr: sp.Indexed) -> str:
        stem = expr.base.name
        return shown(
            stem.removesuffix("^2")
            + "_"
            + "".join(map(self._print, expr.indices))
            + "^2" * stem.endswith("^2")
        )

    def _print_Abs(self, expr: sp.Expr) -> str:
        return f"|{self._print(expr.args[0])}|"

    def _print_Sum(self, expr: sp.Sum) -> str:
        term = self._print(expr.function)
        return "Σ" * len(expr.limits) + (term if expr.function.as_base_exp()[0].is_Indexed else f"({term})")

    def _print_Pow(self, expr: sp.Pow, rational: bool = False) -> str:
        if expr.exp == -1 or not (isinstance(expr.base, sp.Sum) or self._print(expr.base).endswith("²")):
            return str(super()._print_Pow(expr, rational))
        exponent = self._print(expr.exp)
        return f"({self._print(expr.base)})^" + (exponent if exponent.isalnum() else f"({exponent})")


def plain(expr: sp.Expr) -> str:
    return re.sub(r"\^2(?![\d.])", "²", _Plain().doprint(expr).replace("**", "^")).replace("*", "·")


def condition(algebra: Algebra, expr: sp.Expr, signs: sg.Signs) -> Phrase:
    """``n - 1 ≠ 0`` for a count n is worded ``n > 1``."""
    left = readable(algebra, expr)
    if signs == sg.NONZERO and algebra.facts.of(expr) in (sg.POSITIVE, sg.NEGATIVE):
        signs = algebra.facts.of(expr)
    terms = sp.Add.make_args(left)
    below = [term for term in terms if term.could_extract_minus_sign() or term.is_Rational]
    left, right = sp.Add(*(term for term in terms if term not in below)), -sp.Add(*below)
    if left == 0:
        constant, left = right.as_coeff_Add()
        right, signs = -constant, sg.times(signs, sg.NEGATIVE)
    relation = _RELATIONS.get(signs, "=")
    symbol = relation if relation in "<>" else RELATIONS[relation]
    return Phrase(f"{latex(left)} {symbol} {latex(right)}", f"{plain(left)} {relation} {plain(right)}")
