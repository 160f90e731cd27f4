"""A class's reports as a table, for a spreadsheet."""

import csv
from collections import Counter
from collections.abc import Iterable
from typing import TextIO

from bayesteps.checking.documents.report import STATUSES, Report, printable

_COLUMNS = ["file", "goals reached", "goals", "goals missed", "model", *STATUSES, "first slip", "error"]


def write(file: TextIO, results: Iterable[tuple[str, Report | str]]) -> None:
    """One row for each file, with its report or the reason that there is none."""
    table = csv.DictWriter(file, _COLUMNS)
    table.writeheader()
    for name, result in results:
        row = {"file": name, **({"error": result} if isinstance(result, str) else _row(result))}
        table.writerow(
            {column: _as_text(own) if isinstance(own, str) else own for column, own in row.items()}
        )


def _row(report: Report) -> dict[str, str | int]:
    counts, slip = Counter(own.status for own in report.findings), report.first_slip
    row: dict[str, str | int] = {own: counts[own] for own in STATUSES}
    row["first slip"] = f"{slip.where}, {slip.status}: {slip.source}" if slip else ""
    if report.goals:
        row["goals reached"], row["goals"] = len(report.goals) - len(report.missed), len(report.goals)
        row["goals missed"] = "; ".join(str(own) for own in report.missed)
        row["model"] = "differs" * report.has_another_model
    return row


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula. Some split a row at a semicolon, too."""
    parts = printable(cell).split(";")
    return ";".join("'" * own.lstrip(' "').startswith(("=", "+", "-", "@")) + own for own in parts)
