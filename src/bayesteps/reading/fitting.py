"""Finding which names of a goal must be vectors or matrices for its shapes to agree."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from bayesteps import terms as tm
from bayesteps.reading.shapes import Sign
from bayesteps.reading.shaping import Promotion, ShapeError, Shaper
from bayesteps.syntax.alphabet import shown
from bayesteps.terms import Term, Variable
from bayesteps.terms.analysis import rational
from bayesteps.terms.arithmetic import ONE, bare
from bayesteps.terms.binders import Between
from bayesteps.terms.expectations import undrawn
from bayesteps.terms.goals import Goal
from bayesteps.terms.matrices import Declared, Rows
from bayesteps.terms.symbols import Symbol

_MOST_ROUNDS = 60
_MOST_TRIED = 12  # names that are each taken otherwise


def listed(names: Collection[Symbol]) -> str:
    *first, last = [shown(x.name + "_i" * bool(x.rank)) for x in names] or [""]
    return f"{', '.join(first)} and {last}" if first else last


def _plain(term: Term) -> Iterator[Symbol]:
    """The names that have a term's own shape."""
    term = bare(term)
    if isinstance(term, Variable):
        yield undrawn(term.symbol)
    elif isinstance(term, tm.Add) or (
        isinstance(term, tm.Multiply) and len(term.symbols) == 1 and not term.has_matrices
    ):
        yield from (x for own in term.children for x in _plain(own))


def _numbers_in(term: Term) -> Iterator[Symbol]:
    """The names that stand where only a number can."""
    for own in term.find(Term):
        match own:
            case Variable(symbol, subscripts):
                yield from [undrawn(symbol)] * (symbol.domain != "real" or symbol.squared)
                yield from (x for index in subscripts for x in index.symbols)
            case tm.Power(base, exponent):
                is_plain = (k := rational(exponent)) is not None and k.denominator <= 2
                yield from (x for x in _plain(base) if not is_plain or x.name[0].islower())
                yield from _plain(exponent)
            case tm.Call(function, argument) if function != "abs":
                yield from _plain(argument)
            case tm.Add(terms) if any(map(rational, terms)):
                yield from _plain(own)
            case Declared(value, rows, columns):
                yield from (
                    *_plain(rows),
                    *_plain(columns),
                    *_plain(value if rows == columns == ONE else ONE),
                )
            case Between():
                yield from (x for child in own.children[1:] for x in _plain(child))


@dataclass(frozen=True)
class Fitting:
    goal: Goal
    signs: frozenset[tuple[Sign, Symbol]]
    by_entries: bool = False  # a number that stands where a vector must is each of its entries

    def has(self, sign: Sign, x: Symbol) -> bool:
        return (sign, replace(x, copy=0)) in self.signs

    @cached_property
    def names(self) -> list[Symbol]:
        return sorted({undrawn(own.symbol) for own in self.goal.everything.find(Variable)})

    @cached_property
    def _declared_wide(self) -> set[Symbol]:
        found = ((own.value, own.columns) for own in self.goal.everything.find(Declared))
        return {undrawn(x.symbol) for x, columns in found if isinstance(x, Variable) and columns != ONE}

    def _is_wide(self, x: Symbol) -> bool:
        return x in self._declared_wide or self.has(Sign.CAPITAL, x) or x.name[0].isupper()

    @cached_property
    def numbers(self) -> frozenset[Symbol]:
        """Those that surely are."""
        goal = self.goal
        found = {x for x in self.names if x.domain == "count" or x.hidden or x in goal.subscripts}
        found |= {x for own in goal.premises if own.relation == "real" for x in _plain(own.value)}
        firm = (
            x for x in self.names if self.has(Sign.ARRAY, x) and (self.has(Sign.BOLD, x) or self._is_wide(x))
        )
        return frozenset(found.union(_numbers_in(tm.Add(goal.terms))).difference(firm))

    @cached_property
    def arrays(self) -> Mapping[Symbol, bool]:
        """Those that the signs point to, and whether each may have more than one column."""
        hinted = (x for x in self.names if self.has(Sign.ARRAY, x) or self.has(Sign.CAPITAL, x))
        return {x: self._is_wide(x) for x in hinted if x not in self.numbers}

    def first_that_fits(self) -> Shaper:
        """As the signs have it; else with derivatives laid out the other way, or one name taken otherwise."""
        arrays, numbers = self.arrays, self.numbers
        try:
            return self.fitted(arrays, numbers)
        except ShapeError as error:
            with suppress(ShapeError):
                if any(self.goal.everything.find(tm.Derivative)):
                    return self.fitted(arrays, numbers, by_rows=True)
            unsure = [x for x in self.names if not self.has(Sign.ARRAY, x) and x not in numbers]
            for x in unsure[:_MOST_TRIED]:
                with suppress(ShapeError):
                    return self.fitted({own: wide for own, wide in arrays.items() if own != x}, {*numbers, x})
                with suppress(ShapeError):
                    if x not in arrays:
                        return self.fitted({**arrays, x: self._is_wide(x)}, numbers)
            raise error from None

    def fitted(
        self, arrays: Mapping[Symbol, bool], numbers: Collection[Symbol], by_rows: bool = False
    ) -> Shaper:
        for _ in range(_MOST_ROUNDS):
            shaper = Shaper(arrays, numbers, by_rows, self.by_entries)
            try:
                self.settled(shaper)
            except Promotion as promotion:
                arrays = {**arrays, **{x: wide or self._is_wide(x) for x, wide in promotion.args[0].items()}}
                continue
            named = {own for x in arrays for size in shaper.shape(x) for own in shaper.sizes.opens(size)}
            for size in {own for spare in shaper.spare for own in shaper.sizes.opens(spare)} - named:
                shaper.sizes.join(size, ONE)
            if not (shrunk := self._shrunk(shaper)):
                return shaper
            arrays, numbers = {x: wide for x, wide in arrays.items() if x not in shrunk}, {*numbers, *shrunk}
        raise ShapeError("it is not clear which names are vectors")

    def _shrunk(self, shaper: Shaper) -> set[Symbol]:
        """The names that have turned out to be numbers. Those that surely are none make an error."""
        ones = {x: [shaper.sizes.is_one(own) for own in shaper.shape(x)] for x in shaper.arrays}
        found = {x for x, own in ones.items() if all(own)}
        is_written_out = any(self.goal.everything.find(tm.Column))
        if weak := {x for x in found if is_written_out or not self.has(Sign.ARRAY, x)}:
            return weak
        if found:
            raise ShapeError(f"{listed(sorted(found))} would have to be 1 × 1")
        for x in (x for x, own in ones.items() if any(own) and self.has(Sign.WIDE, x)):
            if x not in self._declared_wide and not is_written_out:
                raise ShapeError(f"{shown(x.name)} would have to be a vector")
        return set()

    def settled(self, shaper: Shaper) -> Goal:
        """The goal with its shapes, once a pass joins no more sizes."""
        goal = self.goal
        ranked = sorted(goal.premises, key=lambda own: not isinstance(own.value, Declared))
        while True:
            before = len(shaper.sizes), dict(shaper.structures)
            shaper.restart()
            stated = {own: shaper.condition(own) for own in ranked if is_read(own, shaper)}
            if goal.varying is None:
                pair = shaper.alike([goal.left, goal.right], "one side is {} and the other is {}")
                left, right = (own.term for own in pair)
            else:
                left, right = map(shaper.number, (goal.left, goal.right))
            others = tuple(shaper.visit(own).term for own in goal.also_defined)
            if before == (len(shaper.sizes), shaper.structures):
                premises = [own for premise in goal.premises if (own := stated.get(premise))]
                return Goal(left, right, (*premises, *shaper.sizes.equations), goal.varying, others)

    def with_plain_premises(self) -> Fitting:
        """Without those about arrays that do more than to give a name its shape."""

        def is_plain(premise: tm.Condition) -> bool:
            if isinstance(premise.value, Declared) and isinstance(premise.value.value, Variable):
                return not any(premise.find(Rows))
            return not premise.has_matrices and premise.symbols.isdisjoint(self.arrays)

        return replace(self, goal=replace(self.goal, premises=tuple(filter(is_plain, self.goal.premises))))


def is_read(premise: tm.Condition, shaper: Shaper) -> bool:
    """A bound on a vector, such as x > 0, is on its entries."""
    inside = {undrawn(x) for x in premise.symbols} & shaper.arrays.keys()
    if premise.has_matrices or premise.relation == "=" or not inside:
        return True
    return premise.relation != "real" and all(shaper.arrays[x] for x in inside)


@lru_cache(maxsize=128)
def fit(fitting: Fitting, complete: bool) -> tuple[Fitting, Shaper] | ShapeError:
    """A document may say of a name, somewhere else, what cannot hold of it here."""
    try:
        return fitting, fitting.first_that_fits()
    except ShapeError as error:
        with suppress(ShapeError):
            if not complete and (fewer := fitting.with_plain_premises()) != fitting:
                return fewer, fewer.first_that_fits()
        return error
