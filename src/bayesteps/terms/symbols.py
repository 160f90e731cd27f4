"""The names that terms are built on."""

from dataclasses import dataclass, field
from typing import Literal

Domain = Literal["real", "positive", "count", "event"]


@dataclass(frozen=True, order=True)
class Symbol:
    """A name, with what its spelling and its use say of it. Premises may say more.

    The rank is the number of subscripts, so y, y_i and y_ij are three symbols. A squared symbol, as σ² is
    where it is a variance, is one variable. Copies keep bound variables apart.
    """

    name: str
    rank: int = 0
    squared: bool = False
    copy: int = 0
    domain: Domain = field(default="real", compare=False)
    hidden: bool = field(default=False, compare=False)  # no reader wrote it, so no message shows it
    identity: tuple[object, ...] = field(init=False, repr=False, compare=False)  # all of the above
    _hash: int = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        compared = (self.name, self.rank, self.squared, self.copy)
        vars(self).update(_hash=hash(compared), identity=(*compared, self.domain, self.hidden))

    def __hash__(self) -> int:
        return self._hash

    @property
    def spelling(self) -> str:
        """The name that SymPy and messages know it by."""
        return self.name + "'" * self.copy + "^2" * self.squared


#: A premise written with these subscripts holds for every element.
ANY_SUBSCRIPTS = tuple(Symbol(f"_{letter}", domain="count", hidden=True) for letter in "ijk")
