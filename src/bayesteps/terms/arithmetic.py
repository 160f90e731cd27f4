"""The base of all terms, with the one way to walk them; numbers, variables and arithmetic."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from typing import Any, ClassVar, Literal, Self

from bayesteps.terms.symbols import Symbol

MAX_SIZE = 30_000  # nodes, with every definition written out
MAX_DEPTH = 120
_MOST_SHARED = 50_000


class TooLarge(ValueError):
    """A term passes the limit on size."""


class _Shared(type):
    """A term that is built again from the same parts is the same object, and knows what that one knew."""

    made: ClassVar[dict[tuple[Any, ...], Any]] = {}

    def __call__(cls, *fields: Any, **named: Any) -> Any:
        key = (cls, *map(_identity, fields), *map(_identity, named.items()))
        if (term := _Shared.made.get(key)) is None:
            if len(_Shared.made) > _MOST_SHARED:
                _Shared.made.clear()
            term = _Shared.made[key] = super().__call__(*fields, **named)
        return term


def _identity(value: Any) -> Any:
    """Equal symbols may differ in their domains, and so may equal terms. A term keeps its parts alive."""
    kind = type(value)
    if type(kind) is _Shared:
        return (id(value),)
    if kind is Symbol:
        return value.identity
    if kind is Fraction:
        return value.numerator, value.denominator
    return tuple(map(_identity, value)) if kind is tuple else value


@dataclass(frozen=True, eq=False)
class Term(metaclass=_Shared):
    """A subclass only declares its fields. Those that hold terms, or tuples of them, are its children."""

    children: tuple[Term, ...] = field(init=False, repr=False)
    symbols: frozenset[Symbol] = field(init=False, repr=False)  # the free ones
    size: int = field(init=False, repr=False)
    depth: int = field(init=False, repr=False)
    has_matrices: bool = field(init=False, repr=False)
    is_of_matrices: ClassVar[bool] = False
    _fields: tuple[Any, ...] = field(init=False, repr=False)
    _hash: int = field(init=False, repr=False)

    def __post_init__(self) -> None:
        known = vars(self)
        fields = tuple(known.values())
        spread = (part for value in fields for part in (value if type(value) is tuple else (value,)))
        children = tuple([part for part in spread if isinstance(part, Term)])
        size = 1 + sum([child.size for child in children])
        depth = 1 + max([child.depth for child in children], default=0)
        if size > MAX_SIZE or depth > MAX_DEPTH:
            raise TooLarge("with its definitions written out, the formula passes the size limit")
        known.update(children=children, size=size, depth=depth, _fields=fields)
        known.update(has_matrices=self.is_of_matrices or True in [child.has_matrices for child in children])
        known.update(symbols=self._free(), _hash=hash((type(self).__name__, fields)))

    def _free(self) -> frozenset[Symbol]:
        return symbols_in(self.children)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Term) and self._hash == other._hash and self._fields == other._fields
        )

    def __add__(self, other: Term) -> Term:
        return Add((self, other))

    def __neg__(self) -> Term:
        return Number(-self.value) if isinstance(self, Number) else number(-1) * self

    def __sub__(self, other: Term) -> Term:
        return self + -other

    def __mul__(self, other: Term) -> Term:
        return Multiply((self, other))

    def __pow__(self, other: Term) -> Term:
        return Power(self, other)

    def __truediv__(self, other: Term) -> Term:
        return self * other ** number(-1)

    def map(self, change: Callable[[Term], Term]) -> Self:
        """The same node, with each child changed."""

        def changed(value: Any) -> Any:
            if type(value) is tuple:
                return tuple(map(changed, value))
            return change(value) if isinstance(value, Term) else value

        return type(self)(*map(changed, self._fields)) if self.children else self

    def find[T: Term](self, kind: type[T], outside: tuple[type[Term], ...] = ()) -> Iterator[T]:
        """Each distinct part of one kind, from the outside in, but none inside the kinds in `outside`."""
        if (key := (kind, outside)) not in (found := vars(self).setdefault("_found", {})):
            parts = self._parts(outside) if kind is Term else self.find(Term, outside)
            found[key] = [own for own in parts if isinstance(own, kind)]
        return iter(found[key])

    def _parts(self, outside: tuple[type[Term], ...]) -> Iterator[Term]:
        seen, waiting = {self}, [self]
        while waiting:
            yield (term := waiting.pop())
            for child in () if isinstance(term, outside) else reversed(term.children):
                if child not in seen:
                    seen.add(child)
                    waiting.append(child)


def symbols_in(terms: Iterable[Term]) -> frozenset[Symbol]:
    return frozenset().union(*[term.symbols for term in terms])


@dataclass(frozen=True, eq=False)
class Number(Term):
    value: Fraction


@dataclass(frozen=True, eq=False)
class Constant(Term):
    name: Literal["pi", "infinity"]


@dataclass(frozen=True, eq=False)
class Variable(Term):
    """A symbol, with as many subscripts as its rank."""

    symbol: Symbol
    subscripts: tuple[Term, ...] = ()

    def _free(self) -> frozenset[Symbol]:
        return symbols_in(self.subscripts) | {self.symbol}


@dataclass(frozen=True, eq=False)
class Defined(Term):
    """A defined name, with its value written out."""

    symbol: Symbol
    value: Term


@dataclass(frozen=True, eq=False)
class Add(Term):
    terms: tuple[Term, ...]


@dataclass(frozen=True, eq=False)
class Multiply(Term):
    factors: tuple[Term, ...]


@dataclass(frozen=True, eq=False)
class Power(Term):
    base: Term
    exponent: Term


@dataclass(frozen=True, eq=False)
class Call(Term):
    """A function that SymPy and mpmath both know under this name."""

    function: str
    argument: Term


@lru_cache(maxsize=1024)
def number(value: int | Fraction) -> Number:
    return Number(Fraction(value))


ZERO, ONE, TWO, HALF = number(0), number(1), number(2), number(Fraction(1, 2))
PI, INFINITY = Constant("pi"), Constant("infinity")
INFINITIES = (INFINITY, -INFINITY)


def add(terms: Iterable[Term]) -> Term:
    terms = tuple(terms)
    return terms[0] if len(terms) == 1 else Add(terms) if terms else ZERO


def multiply(factors: Iterable[Term]) -> Term:
    factors = tuple(factors)
    return factors[0] if len(factors) == 1 else Multiply(factors) if factors else ONE


def bare(term: Term) -> Term:
    """The term without the name that a definition gives it."""
    return bare(term.value) if isinstance(term, Defined) else term
