"""Deriving a full conditional: keep the factors that hold the variable, and recognise their product."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import sympy as sp

from bayesteps import terms as tm
from bayesteps.algebra import integrals, kernels
from bayesteps.algebra import signs as sg
from bayesteps.algebra.atoms import Power
from bayesteps.algebra.engine import Algebra
from bayesteps.algebra.kernels import Domain
from bayesteps.algebra.matrices.expressions import Letter
from bayesteps.algebra.polynomials import coefficients
from bayesteps.algebra.readable import readable
from bayesteps.algebra.tasks import explained
from bayesteps.models.derived.compounds import Compound
from bayesteps.models.derived.masks import Masks
from bayesteps.models.derived.network import Network, Quantity
from bayesteps.models.derived.symbolic import Piece, Symbolic, Variable, leaves
from bayesteps.models.derived.typeset import latex
from bayesteps.probability.families import FAMILIES
from bayesteps.probability.identify import Distribution, recognise

#: In `_Change.inverse`, the quantity that has the distribution.
DRAWN = sp.Dummy("drawn", positive=True)
_BERNOULLI = next(own for own in FAMILIES if own.name == "Bernoulli")


class NoFamilyError(ValueError):
    """A full conditional has no name. `kernel` is the part of the joint density that holds it."""

    def __init__(self, message: str, kernel: sp.Expr) -> None:
        super().__init__(message)
        self.kernel = kernel

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a stack of frames."""
        return [f"NoFamilyError: {self}"]


@dataclass(frozen=True, repr=False)
class Conditional(Distribution):
    """The distribution of one unknown given all else.

    `variable` is what has that distribution: the unknown itself, or a function of it, such as τ².
    """

    unknown: sp.Expr
    convention: str | None = None  # what the last parameter is shown as, such as a scale

    def _shown(self) -> dict[str, sp.Expr]:
        if self.convention not in self.family.variants:
            return self.parameters
        *others, (_, last) = self.parameters.items()
        power = self.family.variants[self.convention](DRAWN).as_base_exp()[1]
        return {**dict(others), self.convention: last ** (1 / power)}

    def __repr__(self) -> str:
        parameters = ", ".join(f"{name}={value}" for name, value in self._shown().items())
        return f"{self.variable} | rest ~ {self.name}({parameters})"

    def row(self) -> str:
        """The statement in LaTeX, with a mark at which to align it."""
        arguments = r",\; ".join(map(latex, self._shown().values()))
        return (
            rf"{latex(self.variable)} \mid \text{{rest}} &\sim {self.family.symbol}\left({arguments}\right)"
        )

    def _repr_latex_(self) -> str:
        return f"$${self.row().replace('&', '')}$$"


class Conditionals(dict[str, Conditional]):
    """Full conditionals by the name of the unknown. A notebook typesets them."""

    def __repr__(self) -> str:
        return "\n".join(map(repr, self.values()))

    def _repr_latex_(self) -> str:
        rows = r" \\[1ex] ".join(own.row() for own in self.values())
        return rf"$$\begin{{aligned}}{rows}\end{{aligned}}$$"


class _Change(NamedTuple):
    """A change of variable."""

    forward: sp.Expr  # in terms of the unknown
    inverse: sp.Expr  # in terms of DRAWN
    domain: Domain


def require_plain(network: Network, x: Quantity) -> None:
    """Refuse a variable whose elements are not each a symbol of their own in every line."""
    if x.key in network.unclear:
        raise ValueError(f"the support of {x.name} is not clear; state it in its line")
    picked = {key for pair in network.picks for key in pair}
    picked |= {key for named in network.numbered.values() for own in named.values() for key in own.symbols}
    joined = [own for own in network.lines if isinstance(own.law, Compound) and x.key in own.targets]
    tied = [pair for pair in network.tied if network.twins.get(pair[1]) != pair[0]]
    terms = [own for line in network.lines for own in line.density.find(tm.Variable) if own.symbol == x.key]
    if len({own.has_matrices for own in terms}) > 1:
        raise ValueError(
            f"the full conditional of {x.name} is not written out, because one line has it whole and "
            "another has its entries. Model.updates shows how it is drawn"
        )
    if x.key in picked or joined or any(set(x.axes) & set(pair) for pair in tied):
        raise ValueError(
            f"the full conditional of {x.name} is not written out, because it is picked by a subscript, is a "
            "subscript, or has no family in the table. Model.updates shows how it is drawn"
        )


def derive(network: Symbolic, x: Variable) -> Conditional:
    """The distribution of x that is proportional to the factors that hold it.

    An element θ_j meets only the factors of its own j, so the elements are independent given the rest.
    """
    pieces = [own for own in network.pieces if x in own.targets or x.symbol in leaves(own.density)]
    law = _derive(network, x, pieces)
    return replace(law, convention=network.conventions.get(law.family))


def _derive(network: Symbolic, x: Variable, pieces: Sequence[Piece]) -> Conditional:
    with explained(f"the full conditional of {x.name} is not found"):
        if len(pieces) == 1 and pieces[0].family and x in pieces[0].targets and _is_uncut(network, x):
            return Conditional(pieces[0].family, pieces[0].parameters, x.symbol, x.symbol)
        algebra = network.algebra()
        masks = Masks(network, algebra, x.symbol)
        parts = [(_varying(own.density, x), [a for a in own.axes if a not in x.axes]) for own in pieces]
        kernel = sp.Mul(*(_over(body, axes, network.extents) for body, axes in parts))
        for repeated in kernel.atoms(sp.Sum, sp.Product):
            if x.symbol in leaves(repeated) and set(repeated.variables) & set(x.axes):
                reason = f"the elements of {x.name} depend on each other; give each a name of its own"
                raise NoFamilyError(reason, kernel)
        support = _support(network, x, kernel)
        constants = (
            own for own in kernel.atoms(sp.Sum, sp.Integral) if own.variables[0] not in network.extents
        )
        if any(x.symbol in leaves(own) for own in constants):  # of a truncated line
            raise _no_family(x, kernel, support)
        if support == _BERNOULLI.support(None):
            return Conditional(_BERNOULLI, (_chance(parts, x, network),), x.symbol, x.symbol)
        # A count's kernel is known by its factorials, whose arguments must stay in view.
        hide = (lambda body: body) if support.whole else masks.hide
        hidden = sp.Mul(*(_over(hide(body), axes, masks.extents) for body, axes in parts))
        if x.symbol.is_Matrix:
            u = Letter(sp.Dummy(), *x.symbol.args[1:])
            if match := recognise(algebra, algebra.form(hidden.xreplace({x.symbol: u})), u, None):
                parameters = tuple(masks.reveal(readable(algebra, own)) for own in match[1])
                return Conditional(match[0], parameters, x.symbol, x.symbol)
            raise _no_family(x, kernel, support)
        for change in _changes(algebra, hidden, x.symbol, support):
            u = integrals.variable_in(algebra, change.domain)
            old = change.inverse.xreplace({DRAWN: u})
            form = algebra.form(hidden.xreplace({x.symbol: old}) * old.diff(u))
            if match := recognise(algebra, form, u, change.domain):
                parameters = tuple(masks.reveal(readable(algebra, own)) for own in match[1])
                return Conditional(match[0], parameters, change.forward, x.symbol)
            algebra = network.algebra()  # a failed guess leaves its assumptions behind
    raise _no_family(x, kernel, support)


def _no_family(x: Variable, kernel: sp.Expr, support: Domain) -> NoFamilyError:
    where = "" if support == kernels.REAL else f" from {support.low} to {support.high}"
    return NoFamilyError(
        f"the full conditional of {x.name} is of no family in the table. Its kernel{where} is {kernel}",
        kernel,
    )


def _is_uncut(network: Symbolic, x: Variable) -> bool:
    """Whether the ends of its own support are all that bounds the variable."""
    assert x.support is not None
    own = {bound for bound, _ in integrals.bounds(x.symbol, x.support)}
    return all(value in own or x.symbol not in leaves(value) for value, _ in network.limits)


def _chance(parts: Sequence[tuple[sp.Expr, list[sp.Symbol]]], x: Variable, network: Symbolic) -> sp.Expr:
    """The chance that a variable of two values is 1, whatever its kernel. Log odds cannot overflow."""
    against = sp.S.Zero
    for body, axes in parts:
        term = _logarithm(body.xreplace({x.symbol: sp.S.Zero}) / body.xreplace({x.symbol: sp.S.One}))
        against += sp.Sum(term, *((a, 1, network.extents[a]) for a in reversed(axes))) if axes else term
    return 1 / (1 + sp.exp(against, evaluate=False))


def _logarithm(density: sp.Expr) -> sp.Expr:
    """The log of a product of positive factors, as a sum."""
    return sp.expand_log(sp.log(density), force=True).replace(sp.log, _log)


def _log(value: sp.Expr) -> sp.Expr:
    if isinstance(value, sp.exp | sp.gamma):
        return value.args[0] if isinstance(value, sp.exp) else sp.loggamma(*value.args)
    return sp.log(value)


def _varying(density: sp.Expr, x: Variable) -> sp.Expr:
    return sp.Mul(*(part for part in sp.Mul.make_args(density) if x.symbol in leaves(part)))


def _over(body: sp.Expr, axes: Sequence[sp.Symbol], extents: dict[sp.Symbol, sp.Expr]) -> sp.Expr:
    return (
        sp.Product(body, *((axis, 1, extents[axis]) for axis in reversed(axes)))
        if axes and body != 1
        else body
    )


def _support(network: Symbolic, x: Variable, kernel: sp.Expr) -> Domain:
    """The variable's own support, narrowed by the others': the n of a binomial is at least its count."""
    assert x.support is not None
    support = x.support
    own = {bound for bound, _ in integrals.bounds(x.symbol, support)}
    for value, signs in network.limits:
        if x.symbol not in leaves(value) or value in own or (signs >= sg.NONZERO and not support.whole):
            continue
        algebra = Algebra(FAMILIES)
        for bound in (bound for bound in network.limits if x.symbol not in leaves(bound.value)):
            algebra.assume(bound.value, bound.signs)
        u = integrals.variable_in(algebra, support)
        flat = algebra.flat(value.xreplace({x.symbol: u}))
        if algebra.sign(flat) <= signs | (sg.ZERO if not support.whole else frozenset()):
            continue
        line = coefficients(flat, u, 1)
        if line and line[1].is_Rational and set(network.free_axes(value)) <= set(x.axes):
            end, lower = -line[0] / line[1], (1 in signs) == (line[1] > 0)
            if support.whole and 0 not in signs:
                end += 1 if lower else -1
            if lower and (support.low is -sp.oo or algebra.sign(end - support.low) <= sg.NONNEGATIVE):
                support = Domain(end, support.high, support.whole)
                continue
            if not lower and (support.high is sp.oo or algebra.sign(support.high - end) <= sg.NONNEGATIVE):
                support = Domain(support.low, end, support.whole)
                continue
        raise NoFamilyError(
            f"the full conditional of {x.name} is of no family in the table. Its kernel is {kernel}, "
            f"cut off where {value} changes sign",
            kernel,
        )
    return support


def _changes(algebra: Algebra, kernel: sp.Expr, x: sp.Expr, support: Domain) -> Iterator[_Change]:
    """The variable itself, from its lowest value; then any power or exponential of it in the exponent."""
    low = sp.S.Zero if support.low is -sp.oo else support.low
    moved = Domain(support.low - low, support.high - low, support.whole)
    yield _Change(x - low, DRAWN + low, moved)
    if support not in (kernels.POSITIVE, kernels.REAL):
        return
    u = integrals.variable_in(algebra, support)
    terms = integrals.log_kernel(algebra, algebra.form(kernel.xreplace({x: u})), u).terms
    for term in sorted(terms, key=sp.default_sort_key):
        base, power = term.as_base_exp()
        power = abs(power)
        if support == kernels.POSITIVE and power != 1 and (base == u or base.args == (u,) != term.args):
            yield _Change(x**power, DRAWN ** (1 / power), support)
        elif support == kernels.REAL and base == Power(sp.E, u):
            yield _Change(sp.exp(power * x), sp.log(DRAWN) / power, kernels.POSITIVE)
