"""A line's formulas over all values of its subscripts at once, with the data put in."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np

from bayesteps import terms as tm
from bayesteps.inference.graph import arithmetic as ar
from bayesteps.inference.graph import operations as ops
from bayesteps.inference.graph.intervals import interval
from bayesteps.inference.graph.nodes import Constant, Element, Groups, Index, Node, Variable
from bayesteps.inference.graph.rows import total
from bayesteps.inference.joint import Factor
from bayesteps.models.derived.matrices import Matrices
from bayesteps.models.derived.network import Axes, Quantity, plain_name
from bayesteps.models.derived.scope import Scope
from bayesteps.proving.translation import Translation
from bayesteps.syntax.errors import ReadError
from bayesteps.terms import Condition, Term
from bayesteps.terms.analysis import rational
from bayesteps.terms.arithmetic import PI, bare
from bayesteps.terms.matrices import shape_of
from bayesteps.terms.symbols import Symbol

_WORDS = {">": "positive", "≥": "at least 0", "≠": "other than 0", "=": "0", "real": ""}
_TESTS: dict[str, np.ufunc] = {">": np.greater, "≥": np.greater_equal, "≠": np.not_equal, "=": np.equal}
_MOST_WRITTEN_OUT = 64  # terms of a sum, or values of an unknown subscript


@dataclass(frozen=True, eq=False)
class Entry(Term):
    """Of a vector, at the value of a subscript."""

    vector: Term
    index: tm.Variable


@dataclass(frozen=True)
class Frame:
    """Rows, with the value of each subscript in each, counted from 0. It collects the walls that it meets."""

    scope: Scope
    rows: int = 1
    indices: Mapping[Symbol, Index] = field(default_factory=dict)
    walls: list[Factor] = field(default_factory=list)
    checks: bool = True

    def only(self, rows: Index) -> Frame:
        return replace(self, rows=len(rows), indices={axis: own[rows] for axis, own in self.indices.items()})

    def extended(self, axis: Symbol) -> tuple[Frame, Index]:
        """A row for each value of one more subscript, and the row that each came from."""
        size = self.scope.data.layout.sizes[axis]
        if np.ndim(size):
            (group,) = self.scope.network.extents[axis].symbols & self.indices.keys()
            size = size[self.indices[group]]
        counts = np.broadcast_to(size, self.rows)
        parents = np.arange(self.rows).repeat(counts)
        frame = self.only(parents)
        index = np.arange(len(parents)) - (counts.cumsum() - counts)[parents]
        return replace(frame, indices={**frame.indices, axis: index}), parents

    def over(self, axes: Axes, *terms: Term) -> Frame:
        """All values of some subscripts, but those at which the terms use a masked value."""
        frame = self
        for axis in self.scope.data.layout.outer_first(axes):
            frame = frame.extended(axis)[0]
        return frame.only(frame.present(*terms))

    def present(self, *terms: Term) -> Index:
        kept = np.arange(self.rows)
        outside = (tm.Sum, tm.Product, tm.Column)
        elements = [
            own for term in terms for own in term.find(tm.Variable, outside) if not own.is_of_matrices
        ]
        for element in sorted(dict.fromkeys(elements), key=lambda own: own.size):
            unknown, value = (
                self.scope.unknowns.get(element.symbol),
                self.scope.data.values.get(element.symbol),
            )
            missing = (
                unknown.slots < 0 if unknown else np.ma.getmaskarray(np.empty(0) if value is None else value)
            )
            if missing.any() and len(kept) and (at := self.only(kept).positions(element)) is not None:
                kept = kept[~np.broadcast_to(missing[at], len(kept))]
        return kept

    def positions(self, element: tm.Variable) -> Index | None:
        """Where the element is stored, in each row; None if an unknown picks it."""
        if not element.subscripts:
            return np.zeros(1, np.intp)
        axes, layout = self.scope.network.quantities[element.symbol].axes, self.scope.data.layout
        own = [index.symbol for index in element.subscripts if isinstance(index, tm.Variable)]
        if own and self.indices.keys() >= set(own):
            return layout.positions(axes, dict(zip(axes, map(self.indices.__getitem__, own), strict=True)))
        if not isinstance(self.value(element.subscripts[0]), Constant):
            return None
        return self.picked(element.subscripts[0], self.scope.network.quantities[element.symbol])

    def picked(self, subscript: Term, own: Quantity) -> Index:
        """The place that a known subscript picks on the first axis, in each row."""
        if not isinstance(picker := self.value(subscript), Constant):
            raise ReadError(f"the vector {own.name} cannot be picked by an unknown")
        numbers, size = np.ravel(picker.value), self.scope.data.layout.sizes[own.axes[0]]
        if (bad := (numbers % 1 > 0) | (numbers < 1) | (numbers > size)).any():
            raise ValueError(
                f"the elements of {own.name} are numbered from 1 to {size}, "
                f"but {self._said(subscript, int(bad.argmax()), numbers[bad.argmax()])}"
            )
        return numbers.astype(np.intp) - 1

    def _variable(self, term: tm.Variable) -> Node:
        key = term.symbol
        if key in self.indices:
            return ar.constant(self.indices[key] + 1.0)
        if key in self.scope.network.numbered:
            return self._chosen(term, self.scope.network.numbered[key])
        if (at := self.positions(term)) is None:
            size = self.scope.data.layout.length(self.scope.network.quantities[key].axes)
            return self._chosen(
                term, {k: tm.Variable(key, (tm.arithmetic.number(k),)) for k in range(1, size + 1)}
            )
        if unknown := self.scope.unknowns.get(key):
            return Element.of(unknown.variable, unknown.slots[at])
        return ar.constant(np.ma.getdata(self.scope.data.values[key])[at])

    def _chosen(self, element: tm.Variable, options: Mapping[int, Term]) -> Node:
        """The option whose number the subscript has."""
        picker, name = self.value(element.subscripts[0]), plain_name(element.symbol.spelling)
        low, high = interval(picker)
        if np.min(low) < min(options) or np.max(high) > max(options) or np.max(high - low) >= len(options):
            raise ValueError(
                f"{name} has elements from {min(options)} to {max(options)}, "
                f"but its subscript runs from {np.min(low):g} to {np.max(high):g}"
            )
        if not all(own.whole for own in picker.variables):
            raise ValueError(f"the subscript of {name} must be a whole number")
        chosen = {k: ar.call(ops.IS_ZERO, ar.subtract(picker, ar.constant(k))) for k in options}
        return ar.add(*(ar.multiply(chosen[k], self.value(own)) for k, own in options.items()))

    def value(self, term: Term) -> Node:
        match term:
            case tm.Number(value):
                return ar.constant(float(value))
            case tm.Constant():
                return ar.constant(math.pi if term == PI else math.inf)
            case tm.Variable():
                return self._variable(term)
            case Entry(vector, index):
                return Matrices(self).entry(vector, self.indices[index.symbol])
            case tm.MatrixProduct() | tm.Determinant() | tm.Trace():
                return Matrices(self).number(term)
            case tm.Defined(symbol, tm.Multiply((tm.Sum() as whole, _))) if (
                "bar" in symbol.name and whole.depth < 5
            ):
                return self._mean(term, whole)
            case tm.Defined():
                return self.value(term.value)
            case tm.Add():
                return ar.add(*map(self.value, term.terms))
            case tm.Multiply():
                return ar.multiply(*map(self.value, term.factors))
            case tm.Power(base, exponent) if isinstance(k := self.value(exponent), Constant) and k.rows == 1:
                if k.value % 1 or k.value < 0:
                    self.require(Condition(base, "≠" if k.value % 1 == 0 else "≥" if k.value > 0 else ">"))
                return ar.power(self.value(base), float(k.value))
            case tm.Power(base, exponent) if not (
                self.value(base).variables or self.value(exponent).variables
            ):
                return ar.constant(self.value(base).columns[0] ** self.value(exponent).columns[0])
            case tm.Power() | tm.Product() | tm.Call("gamma") | tm.Supported():
                return ar.call(ops.EXP, self.log(term))
            case tm.Call(function, argument):
                return self._called(function, argument)
            case tm.Guarded(body, condition):
                self.require(condition)
                return self.value(body)
            case Condition():
                return self._indicator(term)
            case tm.Sum() if term.variable in self.scope.network.extents:
                return self._sum(term)
            case tm.Sum() | tm.Integral():
                return self.value(self.scope.constant(term))
        raise ReadError("a model line holds something other than arithmetic, sums and named functions")

    def _called(self, function: str, argument: Term) -> Node:
        if function == "log":
            self.require(Condition(argument, ">"))
            return ar.log(self.value(argument))
        if function == "erf":
            phi = ar.call(ops.PHI, ar.scaled(math.sqrt(2), self.value(argument)))
            return ar.subtract(ar.scaled(2.0, phi), ar.ONE)
        return ar.call(ops.EXP if function == "exp" else ops.PLAIN[function], self.value(argument))

    def _indicator(self, condition: Condition) -> Node:
        value, relation = self.value(condition.value), condition.relation
        holds = ar.call(
            ops.IS_ZERO if relation in "=≠" else ops.STEP, ar.negative(value) if relation == ">" else value
        )
        return ar.subtract(ar.ONE, holds) if relation in ">≠" else holds

    def each(self, axis: Symbol) -> Iterator[Frame]:
        """The same rows, at each value of another subscript in turn."""
        for k in range(self.scope.data.layout.sizes[axis]):
            yield self.at(axis, np.full(self.rows, k))

    def at(self, axis: Symbol, index: Index) -> Frame:
        return replace(self, rows=len(index), indices={**self.indices, axis: index})

    def _inside(self, term: tm.Sum | tm.Product) -> tuple[Frame, Groups]:
        inside, parents = self.extended(term.variable)
        if len(inside.present(term.body)) < inside.rows:
            raise ValueError("a sum or a product in the model runs over masked values: drop them instead")
        return inside, Groups(parents, self.rows)

    def _sum(self, term: tm.Sum) -> Node:
        if self.rows > 1 and term.symbols.isdisjoint(self.indices):
            return replace(self, rows=1, indices={})._sum(term)
        inside, groups = self._inside(term)
        size = self.scope.data.layout.sizes[term.variable]
        if not np.ndim(size) and size <= _MOST_WRITTEN_OUT and term.symbols & self.scope.unknowns.keys():
            return ar.add(*(own.value(term.body) for own in self.each(term.variable)))
        return total(inside.value(term.body), groups) if inside.rows else ar.ZERO

    def _mean(self, term: tm.Defined, whole: tm.Sum) -> Node:
        """A bar is the mean of the values that are not masked."""
        if whole.symbols.isdisjoint(self.indices) and isinstance(whole.body, tm.Variable):
            inside = replace(self, rows=1, indices={}).over((whole.variable,), whole.body)
            if 0 < inside.rows < self.scope.data.layout.sizes[whole.variable]:
                return ar.scaled(1 / inside.rows, total(inside.value(whole.body), Groups.single(inside.rows)))
        return self.value(term.value)

    def log(self, term: Term) -> Node:
        return ar.add(*(total(node, groups) for node, groups in self.logs(term)))

    def logs(self, term: Term) -> list[tuple[Node, Groups]]:
        """The log of a positive formula, in parts. Each has its own rows, grouped by the frame's."""
        here = Groups(np.arange(self.rows), self.rows)
        match term:
            case tm.Multiply():
                parts = [own for factor in term.factors for own in self.logs(factor)]
                plain = ar.add(*(node for node, groups in parts if groups.are_rows))
                return [(plain, here), *(own for own in parts if not own[1].are_rows)]
            case tm.Defined():
                return self.logs(term.value)
            case tm.Guarded(body, condition):
                self.require(condition)
                return self.logs(body)
            case tm.Product() if term.variable in self.scope.network.extents:
                inside, groups = self._inside(term)
                parts = inside.logs(term.body) if inside.rows else []
                return [(node, Groups(groups.index[own.index], self.rows)) for node, own in parts]
            case tm.Supported(body):  # of one component of a mixture, which the value may lie outside
                walls = [self._wall(own) for own in term.conditions]
                node = replace(self, checks=False).log(body)
                return [(ar.add(_zero_where_walled(node, walls), *walls), here)]
            case tm.Power(base, exponent):
                if (k := rational(exponent)) is None or k.denominator > 1:
                    self.require(Condition(base, "≥"))
                node = ar.multiply(self.value(exponent), self.log(base))
            case tm.Determinant(matrix):
                node = Matrices(self).factored(matrix).log_determinant()
            case tm.Call("exp", argument):
                node = self.value(argument)
            case tm.Call("gamma", argument):
                node = ar.call(ops.LOG_GAMMA, self.value(argument))
            case tm.Add() if any(term.find(tm.Supported)):
                node = _log_add([self.log(own) for own in term.terms])
            case tm.Sum() if term.variable in self.scope.network.extents and any(term.find(tm.Supported)):
                node = _log_add([own.log(term.body) for own in self.each(term.variable)])
            case Condition() if term.relation in ">≥":
                self.require(term)
                node = ar.ZERO
            case _:
                node = ar.log(self.value(term))
        return [(node, here)]

    def _wall(self, condition: Condition) -> Node:
        value = self.value(condition.value)
        if condition.relation == ">" and all(own.whole for own in value.variables):
            value = ar.subtract(value, ar.constant(1e-9 if value.variables else 1e-300))
        return ar.call(ops.WALL, value)

    def keep_positive(self, node: Node) -> None:
        self.walls.append(Factor(ar.call(ops.WALL, node), self.rows))

    def require(self, condition: Condition, owner: Variable | None = None, strict: bool = False) -> None:
        """Refuse data that break a condition, and keep the unknowns within it.

        An unknown parameter may touch the end of its domain, as a rate does when a switch turns it off.
        """
        if not self.checks or not self.rows:
            return
        if shape_of(condition.value):
            Matrices(self).factored(condition.value)
            return
        value, relation = self.value(condition.value), condition.relation
        if isinstance(value, Constant):
            numbers = np.ravel(value.value)
            good = _TESTS[relation](numbers, 0) if relation in _TESTS else np.isfinite(numbers)
            good &= numbers % 1 == 0 if condition.whole else True
        elif condition.whole and isinstance(value, Element) and not value.variable.whole:
            raise ValueError(f"{value.variable.name} must be a whole number, so give it a prior on counts")
        elif relation in ">≥":
            wall = self._wall(condition) if strict else ar.call(ops.WALL, value)
            if wall is ar.ZERO:
                return
            self.walls.append(Factor(wall, self.rows, owner))
            low, high = np.broadcast_arrays(*map(np.ravel, interval(value)))
            numbers, good = (
                np.full(len(low), np.nan),
                (high > 0) | (low == 0) | ((high == 0) & (relation == "≥")),
            )
        elif relation == "=" or (relation == "≠" and strict and all(own.whole for own in value.variables)):
            raise ReadError(f"an unknown can be bounded with < or >, but {relation} is not read as a bound")
        else:
            return
        if not good.all():
            raise ValueError(self._complaint(condition, row := int(good.argmin()), numbers[row]))

    def _said(self, term: Term, row: int, value: float) -> str:
        if not isinstance(term := bare(term), tm.Variable) or term.symbol not in self.scope.data.values:
            return f"it is {value:g}"
        own, at = self.scope.network.quantities[term.symbol], self.positions(term)
        place = "" if at is None else self.scope.data.layout.place(own.axes, int(at[min(row, len(at) - 1)]))
        return f"{own.name}{place} is {value:g}"

    def _complaint(self, condition: Condition, row: int, number: float) -> str:
        wanted = " and ".join(filter(None, ["a whole number" * condition.whole, _WORDS[condition.relation]]))
        value, known = bare(condition.value), self.scope.data.values
        if isinstance(value, tm.Variable) and value.symbol in known:
            return (
                f"{plain_name(value.symbol.spelling)} must be {wanted}, but {self._said(value, row, number)}"
            )
        plain = (
            own for own in value.find(tm.Variable, (tm.Sum, tm.Product, tm.Column)) if not own.has_matrices
        )
        given = [own for own in plain if own.symbol in known and not own.symbol.hidden]
        numbers = [np.ravel(self.value(own).columns[0]) for own in given]
        said = [
            self._said(own, row, at[min(row, len(at) - 1)]) for own, at in zip(given, numbers, strict=True)
        ]
        names = " or ".join(plain_name(own.spelling) for own in sorted(value.symbols & known.keys()))
        return (
            (
                f"the model does not allow the value of {names}: "
                if names
                else "the model contradicts itself: "
            )
            + f"{Translation({})(value)} must be {wanted}, but "
            + ("it cannot be" if np.isnan(number) else f"it is {number:g}")
            + f" where {' and '.join(said)}" * bool(said)
        )


def _log_add(logs: list[Node]) -> Node:
    return reduce(lambda a, b: ar.call(ops.LOG_ADD, a, b), logs)


def _zero_where_walled(node: Node, walls: list[Node]) -> Node:
    """Where the data alone rule a component out, its formula may not even be a number."""
    inside = sum((own.value for own in walls if isinstance(own, Constant)), np.float64(0)) == 0
    return ar.combination((np.where(inside, weight, 0.0), term) for weight, term in ar.terms(node))
