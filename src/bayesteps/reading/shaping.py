"""Giving each part of a term its shape, once it is settled which names are no numbers."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from bayesteps import terms as tm
from bayesteps.reading.sizes import Open, Parts, Size, Sizes
from bayesteps.syntax.alphabet import shown
from bayesteps.syntax.errors import ReadError
from bayesteps.terms import Term, Variable
from bayesteps.terms.analysis import rational
from bayesteps.terms.arithmetic import INFINITY, ONE, ZERO, multiply
from bayesteps.terms.binders import Binder
from bayesteps.terms.expectations import undrawn
from bayesteps.terms.matrices import ENTRY, UNSIZED, Declared, Rows, Structure, ones
from bayesteps.terms.symbols import Symbol

MAX_POWER = 8


class ShapeError(ReadError):
    """It is `firm` if two sizes that were stated cannot agree."""

    def __init__(self, message: str, firm: bool = False) -> None:
        super().__init__(f"its shapes cannot agree: {message}")
        self.firm = firm


class Promotion(Exception):
    """Some names that were taken for numbers stand where only vectors or matrices can."""


class Shaped(NamedTuple):
    term: Term
    rows: Size = ONE
    columns: Size = ONE


@dataclass
class Shaper:
    """One pass joins what sizes it can. Once a pass joins no more, its terms are right."""

    arrays: Mapping[Symbol, bool]  # and whether each may have more than one column
    numbers: Collection[Symbol]  # the names that stay numbers
    by_rows: bool = False  # the derivative in a vector is laid out as a row
    by_entries: bool = False
    sizes: Sizes = field(default_factory=Sizes)
    structures: dict[Symbol, Structure] = field(default_factory=dict)
    listed: set[Symbol] = field(default_factory=set)  # the vectors whose elements are written too
    orders: dict[Size, None] = field(default_factory=dict)  # the sizes on which a value may turn
    spare: dict[Size, None] = field(default_factory=dict)  # those of a 0 among blocks
    has_a_jacobian: bool = False
    _places: int = 0
    _seen: dict[Term, Shaped] = field(default_factory=dict)
    _holding: dict[Term, bool] = field(default_factory=dict)

    def copy(self) -> Shaper:
        """One whose sizes and structures can be settled further."""
        return replace(
            self,
            sizes=self.sizes.copy(),
            structures=dict(self.structures),
            listed=set(),
            orders=dict(self.orders),
        )

    def restart(self) -> None:
        self._places, self._seen = 0, {}

    def _open(self) -> Open:
        self._places += 1
        return Open(self._places)

    def shape(self, x: Symbol) -> tuple[Size, Size]:
        key: Hashable = (x := undrawn(x))
        return Open((key, 0)), Open((key, 1)) if self.arrays[x] else ONE

    def is_number(self, own: Shaped) -> bool:
        return self.sizes.is_one(own.rows) and self.sizes.is_one(own.columns)

    def said(self, own: Shaped) -> str:
        """Its shape, in words."""
        if self.is_number(own):
            return "a number"
        names = (_spelt(self.sizes.term(size)) for size in own[1:])
        name = f"{shown(own.term.symbol.name)}, " if isinstance(own.term, Variable | tm.Defined) else ""
        rows, columns = names
        if "?" in rows + columns:
            return name + ("a column" if columns == "1" else "a row" if rows == "1" else "a matrix")
        return f"{name}which is {rows} × {columns}" if name else f"something {rows} × {columns}"

    def _join(self, a: Size, b: Size, what: str, *parts: Shaped) -> None:
        if not self.sizes.join(a, b):
            firm = all(not self.is_number(own) and "?" not in self.said(own) for own in parts)
            firm = firm and all(isinstance(self.sizes.find(own), Term) for own in (a, b))
            raise ShapeError(
                what.format(*(self.said(own) + "," * ("," in self.said(own)) for own in parts)).rstrip(","),
                firm,
            )

    def number(self, term: Term) -> Term:
        own = self.visit(term)
        for size in own[1:]:
            self._join(size, ONE, "{} stands where a number must", own)
        return own.term

    def _square(self, term: Term, what: str) -> Shaped:
        own = self.visit(term)
        self._join(own.rows, own.columns, f"it takes {what} of {{}} and that must be square", own)
        return own

    def _promotable(self, term: Term) -> set[Symbol]:
        """The names that would make a vector of a term that is now a number."""
        match term:
            case Variable(symbol):
                x = undrawn(symbol)
                return set() if x in self.arrays or x in self.numbers else {x}
            case tm.Add(terms):
                found = [self._promotable(own) for own in terms if rational(own) != 0]
                return set().union(*found) if all(found) else set()
            case tm.Multiply(factors):
                return next(filter(None, map(self._promotable, reversed(factors))), set())
            case (
                tm.Defined()
                | tm.Guarded()
                | Declared()
                | tm.Expectation()
                | tm.Sum()
                | tm.Integral()
                | tm.Over()
            ):
                return self._promotable(term.children[0])
        return set()

    def _promote(self, term: Term, wide: bool = False) -> None:
        if names := self._promotable(term):
            raise Promotion(dict.fromkeys(names, wide))

    def alike(self, terms: Sequence[Term], what: str) -> list[Shaped]:
        """A 0 takes the shape of the others."""
        found = {at: self.visit(own) for at, own in enumerate(terms) if rational(own) != 0}
        ranked = sorted(found, key=lambda at: (self.is_number(found[at]), bool(self._promotable(terms[at]))))
        first = found[ranked[0]] if found else Shaped(ZERO)
        for at in ranked[1:]:
            if self.is_number(found[at]) and not self.is_number(first):
                self._promote(terms[at])
                found[at] = self._repeated(found[at], first)
            for a, b in zip(first[1:], found[at][1:], strict=True):
                self._join(a, b, what, first, found[at])
        return [found.get(at) or self._zeros(*first[1:]) for at in range(len(terms))]

    def _repeated(self, number: Shaped, wanted: Shaped) -> Shaped:
        if not self.by_entries or not self.sizes.is_one(wanted.columns):
            return number
        return Shaped(number.term * ones(self.sizes.term(wanted.rows)), wanted.rows)

    def _zeros(self, rows: Size, columns: Size) -> Shaped:
        own = Shaped(tm.Zeros(self.sizes.term(rows), self.sizes.term(columns)), rows, columns)
        return Shaped(ZERO) if self.is_number(own) else own

    def _size(self, term: Term) -> Size:
        if isinstance(term, Rows):
            return self.visit(term.matrix).rows
        if self._holds_an_array(term):
            raise ShapeError("a matrix stands in the size of another")
        return self._open() if term == UNSIZED else self.sizes.term(term)

    def _holds_an_array(self, term: Term) -> bool:
        if term not in self._holding:
            is_one = isinstance(term, Variable) and undrawn(term.symbol) in self.arrays
            self._holding[term] = is_one or any(map(self._holds_an_array, term.children))
        return self._holding[term]

    def visit(self, term: Term) -> Shaped:
        """Each I that is written has a size of its own, but a name has one shape."""
        if not term.has_matrices and not self._holds_an_array(term):
            return Shaped(term)
        if term not in self._seen or (UNSIZED.symbol in term.symbols and not isinstance(term, tm.Defined)):
            self._seen[term] = self._visit(term)
        return self._seen[term]

    def _visit(self, term: Term) -> Shaped:
        match term:
            case Variable():
                return self._array(term)
            case tm.Defined(_, value):
                return (own := self.visit(value))._replace(term=replace(term, value=own.term))
            case tm.Identity(order):
                size = self._size(order)
                return Shaped(
                    ONE if self.sizes.is_one(size) else tm.Identity(self.sizes.term(size)), size, size
                )
            case tm.Zeros(rows, columns):
                return self._zeros(self._size(rows), self._size(columns))
            case tm.Column():
                size = self._size(term.high)
                return Shaped(
                    ONE if self.sizes.is_one(size) else replace(term, high=self.sizes.term(size)), size
                )
            case tm.Blocks():
                return self._blocks(term)
            case tm.Add(terms):
                parts = self.alike(terms, "it adds {} to {}")
                return parts[0]._replace(term=tm.Add(tuple(own.term for own in parts)))
            case tm.Multiply(factors):
                return self._product(factors)
            case tm.Power():
                return self._power(term)
            case tm.Transposed(matrix):
                return self._transposed(matrix)
            case tm.Call("abs", matrix) | tm.Determinant(matrix) | tm.Trace(matrix):
                is_trace = isinstance(term, tm.Trace)
                own = self._square(matrix, "the trace" if is_trace else "the determinant")
                self.orders[own.rows] = None
                if self.is_number(own):
                    return Shaped(tm.Call("abs", own.term) if isinstance(term, tm.Call) else own.term)
                return Shaped((tm.Trace if is_trace else tm.Determinant)(own.term))
            case Rows():
                self.orders[size := self._size(term)] = None
                return Shaped(self.sizes.term(size))
            case Declared():
                return self._declared(term)
            case tm.Guarded(body, condition):
                own, kept = self.visit(body), self.condition(condition)
                return own._replace(term=replace(term, body=own.term, condition=kept)) if kept else own
            case tm.Supported(body, subject, low, high, False) if high == INFINITY and low in (
                ZERO,
                -INFINITY,
            ):
                if not self.is_number(self.visit(subject)):
                    return Shaped(self.number(body))
            case tm.Unknown() | tm.Marginal():
                return Shaped(term.map(self._argument))
            case tm.Derivative():
                return self._derivative(term)
            case tm.Sum() | tm.Integral() | tm.Over() | tm.Expectation():
                return self._linear(term)
            case tm.OverSample() if undrawn(term.variable) in self.arrays:
                raise ReadError("an expectation over a sample of vectors is not read")
        return Shaped(term.map(self.number))

    def _array(self, x: Variable) -> Shaped:
        if (key := undrawn(x.symbol)) not in self.arrays or self.is_number(
            own := Shaped(x, *self.shape(key))
        ):
            return Shaped(x)
        rows, columns = map(self.sizes.term, own[1:])
        if x.symbol in self.listed:
            entry = Variable(replace(key, rank=1), (Variable(ENTRY),))
            return own._replace(term=tm.Column(ENTRY, entry, ONE, rows))
        return own._replace(
            term=tm.Array(x.symbol, x.subscripts, rows, columns, self.structures.get(key, "general"))
        )

    def _argument(self, term: Term) -> Term:
        """Of a function that has no formula. A name stands for its value there."""
        if isinstance(term, Variable) and not term.symbol.hidden and term.symbol not in self.listed:
            return term
        return own.term if self.is_number(own := self.visit(term)) else tm.Probed(own.term)

    def _transposed(self, matrix: Term) -> Shaped:
        if not self.is_number(own := self.visit(matrix)):
            return Shaped(tm.Transposed(own.term), own.columns, own.rows)
        if not (own.term.has_matrices or any(matrix.find(Declared)) or self._holds_an_array(matrix)):
            self._promote(matrix)
            raise ShapeError("it transposes a number")
        return own

    def _power(self, term: tm.Power) -> Shaped:
        k, exponent = rational(term.exponent), self.number(term.exponent)
        if k is None or k.denominator > 2 or not 0 < abs(k) <= MAX_POWER:
            try:
                return Shaped(self.number(term.base) ** exponent)
            except ShapeError:
                raise ReadError(
                    f"a power of a matrix is read only if it is whole or half, and {MAX_POWER} at most"
                ) from None
        if self.is_number(own := self._square(term.base, "the inverse" if k < 0 else "a power")):
            return Shaped(own.term**exponent)
        base, count = tm.SquareRoot(own.term) if k.denominator > 1 else own.term, abs(k.numerator)
        base = tm.Inverse(base) if k < 0 else base
        return own._replace(term=tm.MatrixProduct((base,) * count) if count > 1 else base)

    def _product(self, factors: Sequence[Term]) -> Shaped:
        """A run that is 1 × 1 is a number, wherever it stands. A name after a matrix is a vector."""
        parts, numbers = list(map(self.visit, factors)), []
        runs: list[list[Shaped]] = []
        for at, own in enumerate(parts):
            is_open = bool(runs) and not self.sizes.is_one(runs[-1][-1].columns)
            if self.is_number(own):
                if is_open and all(
                    self.is_number(one) or self.sizes.is_one(one.rows) for one in parts[at:][:2]
                ):
                    self._promote(factors[at])
                numbers.append(own.term)
                continue
            if not runs or (is_open and self.sizes.is_one(own.rows)):
                runs.append([own])
            else:
                self._extend(runs[-1], own)
            if self.is_number(Shaped(ONE, runs[-1][0].rows, own.columns)):
                numbers.append(_chained(runs.pop()))
        for own in (own for run in runs[1:] for own in run):
            self._extend(runs[0], own)
        if not runs:
            return Shaped(multiply(numbers))
        return Shaped(multiply([*numbers, _chained(runs[0])]), runs[0][0].rows, runs[0][-1].columns)

    def _extend(self, run: list[Shaped], own: Shaped) -> None:
        self._join(run[-1].columns, own.rows, "it multiplies {} by {}", run[-1], own)
        run.append(own)

    def _blocks(self, term: tm.Blocks) -> Shaped:
        rows, columns = [self._open() for _ in term.grid], [self._open() for _ in range(term.width)]
        places = [(rows[at // term.width], columns[at % term.width]) for at in range(len(term.entries))]
        found = {at: self.visit(own) for at, own in enumerate(term.entries) if rational(own) != 0}
        for at in sorted(found, key=lambda at: self.is_number(found[at])):
            beside = (own for k, own in found.items() if places[k][0] == places[at][0])
            is_tall = any(not self.sizes.is_one(own.rows) for own in beside)
            if self.is_number(found[at]) and (
                is_tall or isinstance(self.sizes.find(places[at][0]), Variable)
            ):
                self._promote(term.entries[at])
            for a, b in zip(places[at], found[at][1:], strict=True):
                self._join(a, b, "{} does not fit the blocks beside it", found[at])
        self.spare |= {size: None for at, own in enumerate(places) if at not in found for size in own}
        entries = tuple((found.get(at) or self._zeros(*own)).term for at, own in enumerate(places))
        shape = Parts(tuple(rows)), Parts(tuple(columns))
        return Shaped(
            tm.Blocks(entries, term.width, *map(self.sizes.term, shape)) if entries[1:] else entries[0],
            *shape,
        )

    def _declared(self, term: Declared) -> Shaped:
        rows, columns = self._size(term.rows), self._size(term.columns)
        if rational(term.value) == 0:
            return self._zeros(rows, columns)
        own, wanted = self.visit(term.value), Shaped(ONE, rows, columns)
        if self.is_number(own) and not self.is_number(wanted):
            self._promote(term.value, wide=term.columns != ONE)
            own = own if term.rows == UNSIZED else self._repeated(own, wanted)
        for a, b in zip(own[1:], wanted[1:], strict=True):
            self._join(a, b, "{} stands where {} must", own, wanted)
        if term.structure != "general":
            self._join(rows, columns, "{} must be square", own)
            if x := _scaled_array(own.term):
                key = undrawn(x.symbol)
                self.structures[key] = min(term.structure, self.structures.get(key, term.structure))
        return own

    def condition(self, condition: tm.Condition) -> tm.Condition | None:
        """None, if it says no more than the shapes do. A matrix above 0 is positive definite."""
        value, relation = condition.value, condition.relation
        if relation == ">" and isinstance(value, Variable) and self.arrays.get(undrawn(value.symbol)):
            value = Declared(value, structure="definite")
        if relation == "=" and (x := _said_to_be_symmetric(value)):
            value, relation = Declared(x, structure="symmetric"), "real"
        if isinstance(value, Declared) and (value is not condition.value or relation == "real"):
            term = self.visit(value).term
            if isinstance(term, tm.Multiply) and isinstance(term.factors[-1], tm.Identity):
                term = multiply(term.factors[:-1])
            return (
                None
                if value.structure == "general" or isinstance(term, tm.Array)
                else tm.Condition(term, ">")
            )
        try:
            return replace(condition, value=self.visit(value).term if relation == "=" else self.number(value))
        except ShapeError as error:
            error.firm &= relation == "="  # A ≠ 0 is no mistake, though it is not read
            raise

    def _linear(self, term: Binder | tm.Expectation) -> Shaped:
        body = self.visit(term.body)
        if isinstance(term, tm.Expectation) and any(undrawn(x) in self.arrays for x in term.given):
            raise ReadError("with no model, an expectation that is given a vector is not read")
        if isinstance(term, tm.Sum | tm.Integral) and term.variable in self.arrays:
            x = self._array(Variable(term.variable))
            is_all = isinstance(term, tm.Integral) and term.high == INFINITY
            if not self.is_number(x) and not (
                is_all and (term.low == -INFINITY or self.arrays[term.variable])
            ):
                raise ReadError("an integral over a vector is read only over all its values")
        children = iter([body.term, *map(self.number, term.children[1:])])
        return body._replace(term=term.map(lambda _: next(children)))

    def _derivative(self, term: tm.Derivative) -> Shaped:
        body = self.visit(term.body)
        x, at = self.alike([Variable(term.variable), term.at], "it takes a derivative in {} at {}")
        if self.is_number(x):
            stem = term.variable.name.partition("_")[0]
            if any(
                own != term.variable and own.name.lower() == stem and own in self.arrays
                for own in term.body.symbols
            ):
                raise ReadError("a derivative in one entry of a vector or a matrix is not read")
            return body._replace(term=tm.Derivative(term.variable, body.term, at.term))
        hidden = (own for own in term.body.find(Term) if isinstance(own, tm.Unknown | tm.Marginal))
        if any(term.variable in own.symbols for own in hidden):
            raise ReadError("it differentiates a function of a vector that has no formula")
        if self.sizes.is_one(body.rows) and not self.is_number(body):
            body = Shaped(tm.Transposed(body.term), body.columns)
        for size in (body.columns, *[x.columns] * (not self.is_number(body))):
            self._join(size, ONE, "it takes the derivative of {} in {}", body, x)
        own = Shaped(tm.Derivative(term.variable, body.term, at.term), x.rows, x.columns)
        if not self.is_number(body):
            own, self.has_a_jacobian = own._replace(columns=body.rows), True
        is_turned = self.by_rows and self.sizes.is_one(x.columns)
        return Shaped(tm.Transposed(own.term), own.columns, own.rows) if is_turned else own


def _chained(run: Sequence[Shaped]) -> Term:
    return tm.MatrixProduct(tuple(own.term for own in run)) if run[1:] else run[0].term


def _said_to_be_symmetric(zero: Term) -> Term | None:
    inner = next(zero.find(tm.Transposed), None)
    x = inner.matrix if inner and isinstance(inner.matrix, Variable) else None
    return x if x and inner and zero in (inner - x, x - inner) else None


def _scaled_array(term: Term) -> tm.Array | None:
    """V, in σ²V or (τV)⁻¹."""
    if isinstance(term, tm.Multiply | tm.Inverse | tm.Defined):
        return _scaled_array(term.children[-1])
    return term if isinstance(term, tm.Array) else None


def _spelt(size: Term) -> str:
    match size:
        case tm.Number(value):
            return str(value)
        case Variable(symbol) | tm.Defined(symbol) if not symbol.hidden:
            return shown(symbol.name)
        case tm.Add(terms):
            return f"({' + '.join(map(_spelt, terms))})"
    return "?"
