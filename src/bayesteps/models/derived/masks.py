"""Hiding from the algebra the differences that it must not multiply out.

To σ², the sum Σ(y_i - μ)² is one number. Multiplied out, it is hard to read, and it loses every digit
when the data sit far from zero.
"""

from collections.abc import Mapping

import sympy as sp

from bayesteps.algebra import signs as sg
from bayesteps.algebra.engine import Algebra
from bayesteps.algebra.matrices.expressions import Bilinear, Letter, letter
from bayesteps.models.derived.symbolic import Symbolic, leaves


class Masks:
    """Names for the sums and differences that are free of one variable."""

    def __init__(self, network: Symbolic, algebra: Algebra, x: sp.Expr) -> None:
        self.network, self.algebra, self.x = network, algebra, x
        self._names: dict[sp.Expr, sp.Expr] = {}
        # The algebra writes a sum of a few terms out, so a range that ends at a number gets a name too.
        self.extents = {
            axis: self._name(last, integer=True, positive=True) if last.is_Number else last
            for axis, last in network.extents.items()
        }

    def _name(self, expr: sp.Expr, **kind: bool) -> sp.Expr:
        axes, label = self.network.free_axes(expr), f"#{len(self._names)}"
        name = sp.IndexedBase(label, **kind)[axes] if axes else sp.Symbol(label, **kind)
        return self._names.setdefault(expr, letter(name, *expr.shape) if expr.is_Matrix else name)

    def _mask(self, expr: sp.Expr) -> sp.Expr:
        if expr in self._names:
            return self._names[expr]
        if expr.is_Matrix:
            return self._name(expr)
        return self._name(expr, **{sg.ASSUMPTIONS.get(self.algebra.sign(expr), "real"): True})

    def hide(self, expr: sp.Expr) -> sp.Expr:
        """The formula, with a name in place of each such part."""
        if isinstance(expr, sp.Indexed | Letter) or not expr.args:
            return expr
        repeated = isinstance(expr, sp.Sum | sp.Product)
        if (
            self.x not in leaves(expr)
            and (expr.is_Add or repeated)
            and not (expr.is_Matrix and expr.cols != 1)
        ):
            return self._mask(expr)
        if repeated:
            limits = [(axis, 1, self.extents[axis]) for axis in expr.variables]
            return expr.func(self.hide(expr.function), *limits)
        if expr.is_Add and not expr.is_Matrix:
            fixed = [term for term in expr.args if self.x not in leaves(term) and not term.is_Number]
            if len(fixed) > 1:
                rest = (self.hide(term) for term in expr.args if term not in fixed)
                return sp.Add(self._mask(sp.Add(*fixed)), *rest)
        return expr.func(*map(self.hide, expr.args))

    def reveal(self, expr: sp.Expr) -> sp.Expr:
        """A result of the algebra with the parts put back, and each sum over the letter of its range."""
        parts = {name: part for part, name in self._names.items()}
        for own in (own for own in expr.atoms(Letter) if own.name.is_Indexed):
            for name, part in ((name, part) for name, part in parts.items() if name.has(own.name.base)):
                expr = expr.xreplace(
                    {own: part.xreplace(dict(zip(name.name.indices, own.name.indices, strict=True)))}
                )
        return self._lettered(expr, {}).xreplace(parts)

    def _lettered(self, expr: sp.Expr, letters: Mapping[sp.Expr, sp.Expr]) -> sp.Expr:
        if isinstance(expr, Bilinear):
            return expr
        if isinstance(expr, sp.Sum):
            *inner, (index, _, last) = expr.limits
            last = self._lettered(last, letters)
            axis = next(axis for axis, own in self.extents.items() if own == last)
            body = sp.Sum(expr.function, *inner) if inner else expr.function
            return sp.Sum(self._lettered(body, {**letters, index: axis}), (axis, 1, last))
        if isinstance(expr, sp.Indexed):
            return expr.base[tuple(letters.get(index, index) for index in expr.indices)]
        return expr.func(*(self._lettered(arg, letters) for arg in expr.args)) if expr.args else expr
