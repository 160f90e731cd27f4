"""The conventions about the sample: how long a vector is, and what ȳ and s² stand for."""

from typing import TYPE_CHECKING

from bayesteps.latex import tree
from bayesteps.latex.scope import DATA_LETTERS
from bayesteps.latex.tree import ONE, TWO, Node, stem_of, variable, vector_key

if TYPE_CHECKING:
    from bayesteps.latex.reading import Reading


def letters_of(reading: "Reading", key: str) -> tuple[str, ...]:
    """The subscripts that a vector is usually written with."""
    rank = key.count(",") + 1
    letters = reading.scope.vectors.get(key.replace("^2", ""), ())
    return letters if len(set(letters) - {""}) == rank else tuple("ijk"[:rank])


def extent(reading: "Reading", key: str, axis: int) -> Node:
    """The last value of one subscript, in terms of the vector's usual subscripts."""
    key = key.replace("^2", "")
    if side := reading.scope.extent(key, axis):
        return reading.side(side)
    letters = letters_of(reading, key)
    if len(letters) == 2:
        return reading.lookup("J") if axis else reading.lookup("n", (variable(letters[1]),))
    grouped = next((own for own in reading.scope.vectors if own.endswith("[,]")), None)
    if grouped and letters[axis] == letters_of(reading, grouped)[outer := 1 - inner_axis(reading, grouped)]:
        return extent(reading, grouped, outer)
    return reading.lookup("n")


def inner_axis(reading: "Reading", key: str) -> int:
    """For y_ij, the subscript that runs within a group."""
    return int(letters_of(reading, key)[0] in extent(reading, key, 1).names)


def over(reading: "Reading", key: str, axis: int, body: Node, op: str = "sum") -> Node:
    return Node(op, letters_of(reading, key)[axis], body, ONE, extent(reading, key, axis))


def generic(reading: "Reading", key: str) -> Node:
    """y_i, or y_ij."""
    return reading.lookup(stem_of(key), tuple(map(variable, letters_of(reading, key))))


def mean(reading: "Reading", stem: str, label: str, subscripts: tuple[Node, ...]) -> Node | None:
    """The meaning of a bar over `stem`, or None if it is only part of a name."""
    vectors = reading.scope.vectors
    single, double = vector_key(stem, 1), vector_key(stem, 2)
    if double in vectors and not label and (subscripts or single not in vectors):
        inner = inner_axis(reading, double)
        total, size = over(reading, double, inner, generic(reading, double)), extent(reading, double, inner)
        if not subscripts:
            return over(reading, double, 1 - inner, total) / over(reading, double, 1 - inner, size)
        group = variable(letters_of(reading, double)[1 - inner])
        return tree.substitute(total / size, {group: subscripts[0]}) if len(subscripts) == 1 else None
    if subscripts or (single not in vectors and stem not in DATA_LETTERS):
        return None
    size = extent(reading, single, 0)
    if label in ("n-1", "n+1"):  # the mean of the first so many
        size = reading.lookup("n") + tree.number(int(label[1:]))
    elif label and size != variable(label):
        return None
    return Node("sum", letters_of(reading, single)[0], generic(reading, single), ONE, size) / size


def variance(reading: "Reading", label: str, subscripts: tuple[Node, ...]) -> Node | None:
    """The meaning of s², s_x² or s_j², or None if there is no sample for it to describe."""
    scope = reading.scope
    rank = 1 + len(subscripts)
    barred = scope.barred if rank == 1 else ()
    stems = [stem for stem in DATA_LETTERS if vector_key(stem, rank) in scope.vectors or stem in barred]
    stem = label if label in stems else stems[0] if stems and not label else None
    if stem is None or rank > 2:
        return None
    key = vector_key(stem, rank)
    axis = inner_axis(reading, key) if subscripts else 0
    group = [variable(letters_of(reading, key)[1 - axis])] if subscripts else []
    deviation = generic(reading, key) - reading.lookup(f"{stem}bar", tuple(group))
    value = over(reading, key, axis, deviation**TWO) / (extent(reading, key, axis) - ONE)
    return tree.substitute(value, dict(zip(group, subscripts, strict=True)))


def covariance(reading: "Reading") -> Node:
    """The meaning of s_xy."""
    key = vector_key("x", 1)
    index = (variable(letters_of(reading, key)[0]),)
    x, y = (reading.lookup(stem, index) - reading.lookup(f"{stem}bar") for stem in "xy")
    return over(reading, key, 0, x * y) / (extent(reading, key, 0) - ONE)
