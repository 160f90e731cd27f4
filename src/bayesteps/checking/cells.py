"""What each cell of a notebook has added, so that running a cell again replaces it."""

import sys
from collections.abc import Hashable
from typing import Any


def shell() -> Any:
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


def _running() -> tuple[Hashable, Hashable]:
    """The cell that is running, by its identity or else by its text; and this run of it."""
    request = getattr(shell(), "parent_header", None) or {}
    metadata = request.get("metadata", {})
    cell = (
        metadata.get("cellId")
        or metadata.get("colab", {}).get("cell_id")
        or request.get("content", {}).get("code")
    )
    return cell, request.get("header", {}).get("msg_id")


class Cells[T]:
    """Records, in the order in which their cells first ran. Outside a notebook, all is one cell."""

    def __init__(self) -> None:
        self._records: dict[Hashable, list[T]] = {}
        self._runs: dict[Hashable, Hashable] = {}
        self.replaced: list[T] = []  # what the running cell had added before

    def _current(self) -> Hashable:
        cell, run = _running()
        if cell not in self._records or self._runs[cell] != run:
            self.replaced, self._records[cell], self._runs[cell] = self._records.get(cell, []), [], run
        return cell

    def add(self, record: T) -> None:
        self._records[self._current()].append(record)

    def split(self) -> tuple[list[T], list[T]]:
        """The records up to and of the running cell, and those after it."""
        cell = self._current()
        groups, end = list(self._records.values()), list(self._records).index(cell) + 1
        return [own for group in groups[:end] for own in group], [
            own for group in groups[end:] for own in group
        ]
