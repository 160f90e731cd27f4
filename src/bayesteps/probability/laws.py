"""A family with its parameters, as terms."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import sympy as sp

from bayesteps.algebra.kernels import Domain, Family
from bayesteps.algebra.matrices.expressions import letter
from bayesteps.algebra.matrices.integrals import MatrixFamily
from bayesteps.probability.conversion import from_sympy
from bayesteps.terms import Condition, Guarded, Supported, Term, Transposed, Variable
from bayesteps.terms.arithmetic import ONE
from bayesteps.terms.binders import substitute
from bayesteps.terms.conditions import Support, compared
from bayesteps.terms.matrices import Declared, Rows
from bayesteps.terms.symbols import Symbol


@cache
def _template(formula: Callable[..., sp.Expr], count: int) -> Term:
    return from_sympy(formula(*sp.symbols(f"#:{count}")))


@cache
def _matrix_template(family: MatrixFamily) -> tuple[Term, list[Term]]:
    """The density, and what must be positive. Its last two blanks are the variable's rows and columns."""
    *names, rows, columns = sp.symbols(f"#:{len(family.forms) + 2}")
    shapes = {"vector": (rows, 1), "definite": (rows, rows), "matrix": (rows, columns)}
    x, *parameters = (
        letter(name, *shapes[form]) if form in shapes else name
        for name, form in zip(names, family.forms, strict=True)
    )
    return from_sympy(family.density(x, *parameters)), list(map(from_sympy, family.needs(rows, *parameters)))


def _filled(template: Term, values: Sequence[Term]) -> Term:
    return substitute(template, {Variable(Symbol(f"#{at}")): value for at, value in enumerate(values)})


def _support(domain: Domain, values: Sequence[Term] = ()) -> Support:
    return Support(
        _filled(from_sympy(domain.low), values), _filled(from_sympy(domain.high), values), domain.whole
    )


class Law(NamedTuple):
    family: Family
    parameters: tuple[Term, ...]

    def converted(self, variant: str) -> Law:
        """The law that is meant if the last parameter is one of the family's variants, such as a scale."""
        if isinstance(self.family, MatrixFamily):
            return Law(self.family, (*self.parameters[:-1], self.parameters[-1] ** -ONE))
        last = _filled(_template(self.family.variants[variant], 1), self.parameters[-1:])
        return Law(self.family, (*self.parameters[:-1], last))

    @property
    def support(self) -> Support:
        return _support(self.family.support(*sp.symbols(f"#:{len(self.parameters)}")), self.parameters)

    @property
    def conditions(self) -> list[Condition]:
        """That each parameter lies in its domain, and that a support is not empty. It is of numbers alone."""
        if isinstance(self.family, MatrixFamily):
            return []
        pairs = zip(self.parameters, self.family.parameters.values(), strict=True)
        (low, high, whole), ends = self.support, self.parameters[:2]
        ordered = [compared(high, "≥" if whole else ">", low)] if (low, high) == ends else []
        return [own for value, domain in pairs for own in _support(domain).conditions(value)] + ordered

    def conditions_on(self, x: Term) -> list[Condition]:
        """Those of a vector or a matrix turn on its shape."""
        if not isinstance(self.family, MatrixFamily):
            return self.conditions
        blanks = self._blanks(x, self.family)
        needs = (Condition(_filled(own, blanks), ">") for own in _matrix_template(self.family)[1])
        return [*(Condition(own, "real") for own in blanks[:-2]), *needs]

    def declared(self, x: Term) -> list[Term]:
        """A vector or a matrix of this law and then the parameters, each with its shape."""
        assert isinstance(self.family, MatrixFamily)
        return self._blanks(x, self.family)[:-2]

    def _blanks(self, x: Term, family: MatrixFamily) -> list[Term]:
        """The variable and the parameters, each with its shape; then the variable's rows and columns."""
        rows, columns = Rows(x), Rows(self.parameters[-1])
        shapes = {"number": (ONE, ONE), "vector": (rows, ONE), "matrix": (rows, columns)}
        found: list[Term] = []
        for value, form in zip((x, *self.parameters), family.forms, strict=True):
            order = Rows(Transposed(found[0])) if found[2:] and family.forms[len(found) - 1] == form else rows
            found.append(
                Declared(value, *shapes[form])
                if form in shapes
                else Declared(value, order, order, "definite")
            )
        return [*found, rows, Rows(Transposed(found[0]))]

    def density(self, x: Term) -> Term:
        if isinstance(self.family, MatrixFamily):
            term = _filled(_matrix_template(self.family)[0], self._blanks(x, self.family))
        else:
            formula = _filled(_template(self.family.density, 1 + len(self.parameters)), [x, *self.parameters])
            term = Supported(formula, x, *self.support)
        for condition in self.conditions_on(x):
            term = Guarded(term, condition, assumed=True)
        return term
