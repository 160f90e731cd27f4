"""SymPy expressions as LaTeX that the checker reads back."""

import re

import sympy as sp
from sympy.printing.latex import LatexPrinter

_SQUARED = re.compile(r"\^\{?2\}?$")


class Printer(LatexPrinter):
    """Keeps σ² whole under a power, and writes y_i without SymPy's extra braces."""

    def _print_Indexed(self, expr: sp.Indexed) -> str:
        name = self._print(expr.base.label)
        subscripts = [self._print(index) for index in expr.indices]
        joined = ("" if all(len(text) == 1 for text in subscripts) else ",").join(subscripts)
        stem = _SQUARED.sub("", name)
        return (f"{{{stem}}}" if "_" in stem else stem) + f"_{{{joined}}}" + name[len(stem) :]

    def _print_log(self, expr: sp.Expr, exp: str | None = None) -> str:
        text = rf"\log\left({self._print(expr.args[0])}\right)"
        return text if exp is None else rf"\left({text}\right)^{{{exp}}}"

    def _print_ExpBase(self, expr: sp.Expr, exp: str | None = None) -> str:
        return self._do_exponent(rf"\exp\left({self._print(expr.args[0])}\right)", exp)


def latex(expr: sp.Expr) -> str:
    return str(Printer().doprint(expr))
