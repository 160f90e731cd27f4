"""What the way a statement is written shows of its vectors and matrices."""

import re
from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from itertools import pairwise

from bayesteps.probability.families import family_spelt
from bayesteps.probability.multivariate import MATRIX_FAMILIES
from bayesteps.syntax.alphabet import OF_MATRICES
from bayesteps.syntax.formulas import (
    Factor,
    Formula,
    Group,
    Item,
    Mark,
    Operator,
    call_at,
    group_of,
    marks_of,
)
from bayesteps.syntax.names import Name
from bayesteps.syntax.statements import Statement

#: The letters that are usually those of a covariance or a precision.
COVARIANCES = ("Sigma", "Lambda", "Omega", "Psi")
_NEVER = ("N", "Gamma", "Delta", "E", "Phi", "Theta")


class Sign(Enum):
    CAPITAL = auto()  # it stands among matrices, so it may be one
    ARRAY = auto()  # it is no number
    BOLD = auto()  # where it is read, whatever it is elsewhere
    WIDE = auto()  # nor is it a vector
    TURNED = auto()  # it is written with a transpose
    PRIMED = auto()  # its prime is a transpose
    CALLED = auto()  # it is a function, as in Σ(X)

    __hash__ = object.__hash__  # Enum's own is slow


def is_a_capital(name: Name) -> bool:
    return name.letter[0].isupper() and not name.is_word


def may_be_a_matrix(name: Name) -> bool:
    return is_a_capital(name) and name.letter not in _NEVER


def is_transpose(mark: Mark) -> bool:
    return mark.kind == "TRANSPOSE" or (mark.kind == "POWER" and mark.formula.tex == "T")


def _name(item: Item | None) -> Name | None:
    return item.base if isinstance(item, Factor) and isinstance(item.base, Name) else None


def _is_applied(items: Sequence[Item], at: int) -> bool:
    """Whether a name stands before a bracket that holds a list or one name."""
    call = call_at(items, at)
    return bool(
        call and call.group.bracket != "matrix" and (call.group.separators or call.group.parts[0].name)
    )


def _last_names(group: Group) -> Iterator[Name]:
    """Those that end its terms, as y and β do in (y − Xβ)."""
    for _, items in group.parts[0].monomials if not group.separators and group.parts[0].readable else ():
        name = _name(items[-1])
        if name and not (name.squared or marks_of(items[-1]) or any(own.kind == "SLASH" for own in items)):
            yield name


def _primes_transpose(monomials: Sequence[Sequence[Item]]) -> bool:
    """As in X'X, y'y, β'X and (y − Xβ)'(y − Xβ)."""
    for items in monomials:
        for at, (item, after) in enumerate(pairwise(items)):
            name, other, group = _name(item), _name(after), group_of(item)
            if name and name.accents[-1:] == ("prime",) and not _is_applied(items, at):
                is_its_own = other and other.key == name.without("prime").key
                is_a_row = (
                    name.label and other and other.letter in ("beta", "gamma", "theta") and not other.label
                )
                if (
                    is_its_own
                    or is_a_row
                    or (other and may_be_a_matrix(other))
                    or (other and may_be_a_matrix(name))
                ):
                    return True
            elif group and any(own.kind == "PRIME" for own in marks_of(item)):
                again = group_of(after)
                if (other and may_be_a_matrix(other)) or (again and again.parts[0].tex == group.parts[0].tex):
                    return True
    return False


def _of_an_item(items: Sequence[Item], at: int, primes: bool) -> Iterator[tuple[Sign, str]]:
    """Any sign at all shows that the statement is about matrices."""
    item, after = items[at], items[at + 1] if items[at + 1 :] else None
    name, group, call = _name(item), group_of(item), call_at(items, at)
    turned = any(is_transpose(own) or (primes and own.kind == "PRIME") for own in marks_of(item))
    if name and primes and name.accents[-1:] == ("prime",) and not _is_applied(items, at):
        yield Sign.PRIMED, name.key
        name, turned = name.without("prime"), True
    if name and turned:
        yield from ((Sign.ARRAY, name.key), (Sign.TURNED, name.key))
    if turned and item.kind == "NUMBER":
        yield Sign.ARRAY, ""
    if group and (turned or group.bracket == "‖"):
        yield from [(Sign.ARRAY, ""), *((Sign.ARRAY, own.key) for own in _last_names(group))]
    if isinstance(item, Operator) and item.name in ("det", "tr") and after:
        inside = Formula(after.tokens).names
        yield from [(Sign.ARRAY, ""), *((Sign.ARRAY, own.key) for own in inside if may_be_a_matrix(own))]
    is_a_determinant = (
        group
        and group.bracket == "|"
        and group.parts[0].items
        and any(may_be_a_matrix(own) and own.letter not in "XYZT" for own in group.parts[0].names)
    )
    following = _name(after)
    is_bold = name and is_a_capital(name) and (name.bold or (following and following.bold and not call))
    within = group.parts[0] if group and not group.separators else Formula(())
    is_a_compound = sum(map(may_be_a_matrix, within.names)) > 1 and (
        within.tex[:3] in ("I -", "I +") or any(own.formula.tex == "- 1" for own in marks_of(item))
    )
    if is_a_determinant or is_a_compound or is_bold or (group and group.bracket == "matrix"):
        yield Sign.CAPITAL, ""
    if name and (name.letter in COVARIANCES or (call and _is_multivariate(*call))):
        yield Sign.CAPITAL, ""


def _is_multivariate(name: Name, group: Group) -> bool:
    family, last = family_spelt(name.letter), group.parts[-1].names
    if family and family.name == "Normal":
        return bool(name.label) or any(own.letter == "I" for own in last)
    return name.letter in OF_MATRICES or (family in MATRIX_FAMILIES and name.upright)


def signs_in(statement: Statement, has: Callable[[Sign, str], bool]) -> Iterator[tuple[Sign, str]]:
    """`has` says what other statements have shown."""
    monomials = [own for side in statement.sides for own in side.walk()]
    primes = has(Sign.PRIMED, "") or _primes_transpose(monomials)
    found = [own for items in monomials for at in range(len(items)) for own in _of_an_item(items, at, primes)]
    is_declared = statement.relations == ("∈",) and re.match(
        r"\\mathbb\{R}\^\{(?!\+)", statement.sides[1].tex
    )
    if is_declared or "≻" in statement.relations:
        found += [(Sign.ARRAY, own.name.key if own.name else "") for own in statement.sides[0].listed]
    capitals = [
        (name, items, at)
        for items in monomials
        for at, item in enumerate(items)
        if (name := _name(item)) and may_be_a_matrix(name)
    ]
    plain = [(name, items[at:]) for name, items, at in capitals if not _is_applied(items, at)]
    inverts = any(own.formula.tex == "- 1" for _, items in plain for own in marks_of(items[0]))
    if found or any(
        has(Sign.ARRAY, name.key)
        or has(Sign.CAPITAL, name.key)
        or (name.letter == "I" and inverts)
        or (items[1:] and (other := _name(items[1])) and has(Sign.ARRAY, other.key))
        for name, items in plain
    ):
        yield from (own for own in found if own[1])
        yield from [(Sign.PRIMED, "")] * primes
        yield from ((Sign.CALLED, name.key) for name, items, at in capitals if _is_applied(items, at))
        for name, items in plain:
            key = name.without("prime").key if primes else name.key
            yield Sign.CAPITAL, key
            other = _name(items[1]) if items[1:] and key == name.key and not marks_of(items[0]) else None
            if other and has(Sign.ARRAY, key) and other.letter.islower() and not marks_of(items[1]):
                yield from [(Sign.WIDE, key)] * (has(Sign.ARRAY, other.key) and "prime" not in other.accents)
