"""Results that read well in a terminal and in a notebook."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
lazy import pandas as pd

from bayesteps.sampling.inputs import tails

MOST_ROWS = 60
#: More columns than this would run off a page, so Markdown puts them in a second table.
PAGE_COLUMNS = 5
_FORMATS = {"mcse": "#.2g", "ess": ".0f", "ess_bulk": ".0f", "ess_tail": ".0f", "r_hat": ".3f", "p": "#.2g"}


def rounded(value: float, spread: float) -> str:
    """Write ``value`` down to the third significant digit of ``spread``.

    >>> rounded(1e9 + 0.95635, 0.31), rounded(2.98812e-150, 3.8e-151)
    ('1000000000.956', '2.988e-150')
    """
    if not (math.isfinite(value) and 0 < spread < math.inf):
        return f"{value:.6g}"
    # A spread that is a power of ten must not fall on either side by rounding error.
    decimals = 2 - math.floor(math.log10(spread) + 1e-6)
    if -6 <= decimals <= 7 and abs(value) < 1e15:
        return f"{value:z.{max(decimals, 0)}f}"
    if abs(value) < 10.0**-decimals:
        return "0"
    return f"{value:.{min(decimals + math.floor(math.log10(abs(value))), 14)}e}"


def printable(text: object) -> str:
    """Anyone's text on one line, with control characters spelled out."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text))


def code(text: object) -> str:
    """Anyone's text as a Markdown code span, in which neither markup nor maths is read."""
    text = printable(text)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _cell(text: str) -> str:
    """A code span for a table, where a bar would end the cell even inside the span."""
    return re.sub(r"(\\*)\|", r"\1\1\\|", code(text))


class Table(Mapping[str, dict[str, float]]):
    """Named rows of numbers, shown rounded and kept at full precision.

    ``table["mu"]["mean"]`` is one number. NaN, shown as a dash, stands for one that does not exist.

    Attributes
    ----------
    title : str
        A line above the table.
    notes : list of str
        What a reader should know about the numbers.

    Examples
    --------
    >>> table = Table(["mu"], {"mean": [3.03668], "sd": [0.34497]}, spread=[0.34])
    >>> table
         mean     sd
    mu  3.037  0.345
    >>> table["mu"]["mean"]
    3.03668
    """

    def __init__(
        self,
        rows: Sequence[str],
        columns: Mapping[str, ArrayLike],
        *,
        spread: ArrayLike = math.nan,
        title: str = "",
        notes: Sequence[str] = (),
    ) -> None:
        self._rows = {name: position for position, name in enumerate(rows)}
        if len(self._rows) < len(rows):
            raise ValueError("two rows have the same name: give each group a label of its own")
        self._columns = {name: np.asarray(values, dtype=float) for name, values in columns.items()}
        self._spread = np.broadcast_to(spread, len(rows))
        self.title, self.notes = title, list(notes)

    def __getitem__(self, row: str) -> dict[str, float]:
        return {name: float(values[self._rows[row]]) for name, values in self._columns.items()}

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    def to_pandas(self) -> Any:
        """The whole table as a ``pandas.DataFrame``, unrounded."""
        return pd.DataFrame(self._columns, index=list(self._rows))

    def _shown(self) -> tuple[list[list[str]], list[str]]:
        """The cells, heading first, and the notes."""
        names, notes = list(self._rows), self.notes
        if len(names) > MOST_ROWS:
            notes = [f"The first 20 of {len(names):,} rows; `to_pandas()` has them all.", *notes]
            names = names[:20]
        cells = [["", *self._columns]]
        for name, spread in zip(names, self._spread, strict=False):
            cells.append([name, *(_written(key, value, spread) for key, value in self[name].items())])
        return cells, notes

    def __repr__(self) -> str:
        cells, notes = self._shown()
        cells = [[printable(cell) for cell in row] for row in cells]
        first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
        lines = [
            "  ".join([name.ljust(first), *map(str.rjust, row, widths, strict=True)]) for name, *row in cells
        ]
        return "\n".join(filter(None, [self.title, *lines, *notes]))

    def _repr_markdown_(self) -> str:
        (heading, *cells), notes = self._shown()
        rule = [":--", *["--:"] * len(self._columns)]
        rows = [heading, rule, *([_cell(name), *rest] for name, *rest in cells)]
        tables = [
            "\n".join(f"| {' | '.join([row[0], *row[first : first + PAGE_COLUMNS]])} |" for row in rows)
            for first in range(1, len(heading), PAGE_COLUMNS)
        ]
        return "\n\n".join(filter(None, [self.title, *tables, *notes]))


def _written(column: str, value: float, spread: float) -> str:
    if math.isnan(value):
        return "—"
    return format(value, _FORMATS[column]).rstrip(".") if column in _FORMATS else rounded(value, spread)


def quantile_levels(p: float) -> list[float]:
    """The levels of a summary's three quantiles: a central interval's ends and the median."""
    low, high = tails(p)
    return [low, 0.5, high]


def row_names(name: str, labels: Sequence[object]) -> list[str]:
    """The rows of a quantity that has one value a group."""
    return [f"{name}[{label}]" for label in labels]


def summary_table(
    rows: Sequence[str],
    figures: ArrayLike,
    p: float,
    tail_index: Mapping[str, float],
    *,
    extra: Mapping[str, ArrayLike] | None = None,
    title: str = "",
    notes: Sequence[str] = (),
) -> Table:
    """Lay out ``figures``, five a row: the mean, the sd and the quantiles at `quantile_levels`."""
    mean, sd, low, median, high = np.asarray(figures, dtype=float).T
    columns = {"mean": np.where(np.isinf(mean), np.nan, mean), "sd": np.where(np.isinf(sd), np.nan, sd)}
    names = [f"{100 * level:.10g}%" for level in quantile_levels(p)]
    columns |= dict(zip(names, (low, median, high), strict=True))
    missing = []
    for moments, least, most in (("mean or sd", -math.inf, 1), ("sd", 1, 2)):
        if heavy := [code(name) for name, index in tail_index.items() if least < index <= most]:
            missing.append(f"No {moments} exists for {', '.join(heavy)}: the tails are too heavy.")
    with np.errstate(invalid="ignore"):
        spread = np.minimum(median - low, high - median) / 2
        spread = np.where(spread > 0, spread, sd)
    return Table(rows, {**columns, **(extra or {})}, spread=spread, title=title, notes=[*missing, *notes])


class Shown:
    """A result that shows itself as a `Table`."""

    def _table(self) -> Table:
        raise NotImplementedError

    def __repr__(self) -> str:
        return repr(self._table())

    def _repr_markdown_(self) -> str:
        return self._table()._repr_markdown_()
