"""A joint density, as a sum of logs; and the bounds that its walls put on one variable."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from bayesteps.inference.graph import arithmetic as ar
from bayesteps.inference.graph import operations as ops
from bayesteps.inference.graph.collecting import collect
from bayesteps.inference.graph.nodes import (
    Call,
    Constant,
    Element,
    Groups,
    Node,
    Total,
    Variable,
    least,
    walk,
)
from bayesteps.inference.graph.rows import substitute, total
from bayesteps.inference.laws import Law, Range


class ImproperError(ValueError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"the posterior is improper: {cause}. Use proper priors")


class UndeterminedError(ImproperError):
    """Some elements can move together with no change in the density."""

    def __init__(self, elements: Iterable[tuple[Variable, int]]) -> None:
        *others, last = (x.name + f"[{(x.labels or range(x.size))[at]}]" * (x.size > 1) for x, at in elements)
        names = f"{', '.join(others)} and {last}, whose columns are collinear" if others else last
        super().__init__(f"the data do not determine {names}")


class ImpossibleError(ValueError):
    def __init__(self) -> None:
        super().__init__(
            "no value of the unknowns was found at which the data are possible: "
            "the data contradict the model's bounds, or have left the range of a float"
        )


@dataclass(frozen=True, eq=False)
class Factor:
    """The log of a factor in each of some rows. Its `owner` is the unknown whose law it is part of."""

    node: Node
    rows: int
    owner: Variable | None = None

    @property
    def is_wall(self) -> bool:
        return isinstance(self.node, Call) and self.node.operation is ops.WALL

    def summed(self, node: Node, element: Element) -> Node:
        """A part of the factor, added up for each element of a variable."""
        return total(node, Groups.of(element.index, self.rows, element.variable.size))


@dataclass(frozen=True)
class Joint:
    """The unknowns are in the order of their lines. It is `proper` if it surely has finite mass."""

    unknowns: tuple[Variable, ...]
    factors: tuple[Factor, ...]
    laws: Mapping[Variable, Law] = field(default_factory=dict)
    proper: bool = True

    def holding(self, variables: Set[Variable]) -> list[Factor]:
        return [own for own in self.factors if not variables.isdisjoint(own.node.variables)]

    def replacing(self, variables: Set[Variable], old: Iterable[Factor], new: Iterable[Factor]) -> Joint:
        """The density of the other unknowns, in which new factors stand for old ones."""
        gone = set(old)
        kept = (own for own in self.factors if own not in gone)
        return replace(
            self,
            unknowns=tuple(x for x in self.unknowns if x not in variables),
            factors=(*kept, *varying(new)),
        )

    def given(self, values: Mapping[Variable, Node]) -> Joint:
        """The density of the other unknowns, when these have fixed values."""
        old = self.holding(values.keys())
        new = [Factor(substitute(own.node, values), own.rows) for own in old]
        laws = {
            x: own
            for x, own in self.laws.items()
            if all(values.keys().isdisjoint(one.variables) for one in own.nodes)
        }
        return replace(self.replacing(values.keys(), old, new), laws=laws)


def varying(factors: Iterable[Factor]) -> tuple[Factor, ...]:
    """Those that hold an unknown. The constants are dropped, unless one of them makes the density zero."""
    factors = tuple(factors)
    constants = (weight for own in factors for weight, term in ar.terms(own.node) if term is ar.ONE)
    if not all(least(own) > 1e-10 * ops.LOG_OF_ZERO for own in constants):
        raise ImpossibleError
    return tuple(own for own in factors if own.node.variables)


def log_density(factors: Iterable[Factor]) -> Node:
    """The sum over all rows, up to a constant."""
    whole = ar.add(*(total(own.node, Groups.single(own.rows)) for own in factors))
    return ar.combination(own for own in ar.terms(whole) if own[1] is not ar.ONE)


class Bound(NamedTuple):
    lower: bool
    end: Node  # for each element


def bound_on(x: Variable, wall: Factor) -> Bound | None:
    """What a wall says of x, if it is a plain bound on each element."""
    parts = collect(wall.node.args[0], {x})
    rest = parts.pop(ar.ONE, ar.ZERO)
    if len(parts) != 1:
        return None
    ((element, slope),) = parts.items()
    if not isinstance(element, Element) or not isinstance(slope, Constant):
        return None
    lower = least(slope.value) > 0
    if not lower and least(-slope.value) <= 0:
        return None
    end, groups = ar.scaled(-1 / slope.value, rest), Groups.of(element.index, wall.rows, x.size)
    if groups.are_rows or x.size == end.rows == 1:
        return Bound(lower, end)
    if not isinstance(end, Constant):
        return None
    ends = np.full(x.size, -np.inf if lower else np.inf)
    (np.maximum if lower else np.minimum).at(ends, groups.index, np.ravel(end.value))
    return Bound(lower, ar.constant(ends)) if np.isfinite(ends).all() else None


def narrowed(within: Range, bounds: Iterable[tuple[bool, Node]]) -> Range:
    low, high = within
    for lower, end in bounds:
        if lower:
            low = ar.call(ops.MAXIMUM, low, end) if low else end
        else:
            high = ar.negative(ar.call(ops.MAXIMUM, ar.negative(high), ar.negative(end))) if high else end
    return Range(low, high)


def by_element(joint: Joint, x: Variable) -> Node | None:
    """The log density of each element of x given all else; None if the elements depend on each other."""
    parts = []
    for factor in joint.holding({x}):
        inside = [own for own in walk([factor.node]) if x in own.variables]
        elements = [own for own in inside if isinstance(own, Element)]
        if x.size > 1 and (x.simplex or elements[1:] or any(isinstance(own, Total) for own in inside)):
            return None
        parts.append(factor.summed(factor.node, elements[0]))
    return ar.add(*parts)
