"""Turn what a user passes into numbers, or say which argument is wrong and why."""

import math
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

type Floats = NDArray[np.float64]
type Seed = int | np.random.Generator | np.random.SeedSequence | None

#: Long arrays are worked through in pieces of this many numbers, which stay in the processor's cache.
BLOCK = 16_384


def blocks(rows: int, width: int = 1) -> list[slice]:
    """Cut ``rows`` rows of ``width`` numbers into slices of about `BLOCK` numbers."""
    step = max(1, BLOCK // max(1, width))
    return [slice(start, min(start + step, rows)) for start in range(0, rows, step)]


def number(name: str, value: Any, *, above: float = -math.inf, at_least: float = -math.inf) -> float:
    """Return ``value`` as a finite float within the given bound."""
    if isinstance(value, str | bytes | bool | complex) or np.ndim(value) or not hasattr(value, "__float__"):
        raise TypeError(f"{name} must be a number, not {value!r}")
    result = float(value)
    if not math.isfinite(result):
        raise ValueError(f"{name} must be finite, not {result}")
    if result <= above:
        raise ValueError(f"{name} must be greater than {above:g}, not {result:g}")
    if result < at_least:
        raise ValueError(f"{name} must be at least {at_least:g}, not {result:g}")
    return result


def count(name: str, value: Any, *, at_least: int = 1) -> int:
    """Return ``value`` as an int. A whole float, such as ``1e4``, will do."""
    if type(value) is int and value >= at_least:
        return value
    if not number(name, value, at_least=at_least).is_integer():
        raise ValueError(f"{name} must be a whole number, not {value}")
    return int(value)


def probability(name: str, value: Any) -> float:
    """Return ``value`` as a float strictly between 0 and 1."""
    result = number(name, value)
    if not 0 < result < 1:
        raise ValueError(f"{name} must lie between 0 and 1 (0.95 for 95%), not {result:g}")
    return result


def tails(p: float) -> tuple[float, float]:
    """The probabilities below the two ends of a central interval that holds ``p``."""
    p = probability("p", p)
    return (1 - p) / 2, (1 + p) / 2


def unmasked(*columns: Any) -> NDArray[np.bool_] | slice:
    """An index for the rows that none of these equally long columns masks."""
    masks = [np.ma.getmaskarray(column) for column in columns if np.ma.is_masked(column)]
    return ~np.logical_or.reduce(masks) if masks else slice(None)


def index_of(data: Any) -> Any:
    """The index of a pandas Series; None for anything else."""
    index = getattr(data, "index", None)
    return index if hasattr(index, "equals") else None


def column(name: str, data: ArrayLike) -> NDArray[Any]:
    """Return ``data`` as a 1-D array of real numbers, masked ones included, copying only if it must."""
    try:
        values = np.asarray(data)
    except ValueError:
        raise ValueError(f"{name} must be one-dimensional, but it holds sequences") from None
    if values.ndim == 0:
        raise TypeError(f"{name} must be a list or array of numbers, not {type(data).__name__}")
    if values.ndim > 1:
        raise ValueError(f"{name} must be one-dimensional, but its shape is {values.shape}: pass one column")
    if values.dtype.kind in "biuf":
        return values
    if values.dtype.kind in "mM":
        raise TypeError(f"{name} must hold numbers, not dates or durations: divide by a unit of time")
    items: NDArray[Any] = np.ma.filled(np.ma.asarray(data, dtype=object), 0)
    if others := [at for at, item in enumerate(items) if not isinstance(item, Real | Decimal)]:
        # One stray word makes a whole column of a file text, so the word is the one to name.
        at = next((own for own in others if not _spells_a_number(items[own])), others[0])
        rows = index_of(data)
        row = f", in the row labelled {rows[at]}," if rows is not None and rows[at] != at else ""
        raise TypeError(f"{name} must hold numbers, but {name}[{at}]{row} is {items[at]!r}")
    return items.astype(float)


def _spells_a_number(item: object) -> bool:
    try:
        return isinstance(item, str) and math.isfinite(float(item))
    except ValueError:
        return False


def require_finite(name: str, data: ArrayLike) -> None:
    """Raise an error that points to the first NaN or infinity that is not masked."""
    values = column(name, data)
    bad = ~np.isfinite(values)
    if np.ma.is_masked(data):
        bad &= ~np.ma.getmaskarray(data)
    if bad.any():
        position = int(bad.argmax())
        cause = "NaN: drop or mask missing values" if np.isnan(values[position]) else "infinite"
        raise ValueError(f"{name} must be finite, but {name}[{position}] is {cause}")
