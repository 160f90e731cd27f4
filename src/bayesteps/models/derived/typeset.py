"""A conditional's parameters in LaTeX, in the order in which a person would write them."""

import sympy as sp

from bayesteps.algebra.printing import Printer


class _Plain(Printer):
    """Writes y - μ and not -μ + y, and puts a sum after its coefficient and not over it."""

    def _as_ordered_terms(self, expr: sp.Expr, order: str | None = None) -> list[sp.Expr]:
        terms = super()._as_ordered_terms(expr, order)
        return sorted(terms, key=lambda term: (term.could_extract_minus_sign(), term.has(sp.Sum)))

    def _print_Mul(self, expr: sp.Expr) -> str:
        coefficient, repeated = expr.as_independent(sp.Sum, as_Add=False)
        if isinstance(repeated, sp.Sum) and sp.denom(coefficient) != 1:
            return f"{self._print(coefficient)} {self._print(repeated)}"
        return str(super()._print_Mul(expr))


def latex(expr: sp.Expr) -> str:
    return str(_Plain().doprint(expr))
