"""The sizes of matrices, as far as sums and products have shown them to be equal."""

from collections.abc import Hashable
from dataclasses import dataclass

from bayesteps.terms import Add, Condition, Term, Variable
from bayesteps.terms.analysis import rational
from bayesteps.terms.arithmetic import ONE, add, bare, number
from bayesteps.terms.conditions import compared
from bayesteps.terms.symbols import Symbol


@dataclass(frozen=True)
class Open:
    """A size that has no name."""

    key: Hashable


@dataclass(frozen=True)
class Parts:
    """That of some blocks together."""

    sizes: tuple[Size, ...]


Size = Open | Parts | Term


class Sizes:
    def __init__(self) -> None:
        self._known: dict[Open, Size] = {}
        self._names: dict[Open, Term] = {}
        self._totals: dict[tuple[Term, Parts], None] = {}

    def copy(self) -> Sizes:
        other = Sizes()
        other._known, other._totals = dict(self._known), dict(self._totals)
        return other

    def __len__(self) -> int:
        return len(self._known)

    def find(self, size: Size) -> Size:
        while isinstance(size, Open) and size in self._known:
            size = self._known[size]
        if isinstance(size, Parts):
            return Parts(tuple(map(self.find, size.sizes))) if size.sizes[1:] else self.find(size.sizes[0])
        return size

    def opens(self, size: Size) -> list[Open]:
        size = self.find(size)
        if isinstance(size, Parts):
            return [own for part in size.sizes for own in self.opens(part)]
        return [size] if isinstance(size, Open) else []

    def join(self, first: Size, second: Size) -> bool:
        """Take them to be equal, if they can be."""
        a, b = sorted(
            map(self.find, (first, second)), key=lambda own: (type(own) is not Open, type(own) is not Parts)
        )
        if a == b:
            return True
        if isinstance(a, Open):
            if is_possible := a not in self.opens(b):
                self._known[a] = b
            return is_possible
        if isinstance(a, Parts):
            parts = b.sizes if isinstance(b, Parts) else b.terms if isinstance(b, Add) else ()
            if len(parts) == len(a.sizes) and not (isinstance(b, Add) and set(b.terms) == set(a.sizes)):
                return all(map(self.join, a.sizes, parts, strict=True))
            return self._divide(self.term(b), a)
        return _summands(self.term(a)) == _summands(self.term(b))

    def _divide(self, total: Term, parts: Parts) -> bool:
        opens, count = self.opens(parts), rational(total)
        known = [rational(self.term(own)) for own in parts.sizes if not isinstance(own, Open)]
        if count is None or None in known:
            self._totals[total, parts] = None
            return count != 1
        left = count - sum(filter(None, known))
        if left == len(opens) or (len(opens) == 1 and left > 0):
            return all(self.join(own, number(left / len(opens))) for own in opens)
        self._totals[total, parts] = None
        return bool(opens) and left > len(opens)

    def term(self, size: Size) -> Term:
        size = self.find(size)
        if isinstance(size, Open):
            name = Symbol(f"#size {len(self._names)}", domain="count", hidden=True)
            return self._names.setdefault(size, Variable(name))
        term = add(map(self.term, size.sizes)) if isinstance(size, Parts) else size
        return term if (value := rational(term)) is None else number(value)

    def is_one(self, size: Size) -> bool:
        return self.find(size) == ONE

    @property
    def equations(self) -> list[Condition]:
        """That some blocks add up to a size that has a name."""
        pairs = ((total, self.term(parts)) for total, parts in self._totals)
        return [compared(a, "=", b) for a, b in pairs if _summands(a) != _summands(b)]


def _summands(term: Term) -> list[int]:
    return sorted(map(hash, term.terms if isinstance(term := bare(term), Add) else [term]))
