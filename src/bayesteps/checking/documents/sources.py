"""A document's text: from a file, from a notebook's Markdown cells, or from a string."""

import json
import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

SUFFIXES = (".tex", ".md", ".qmd", ".rmd", ".txt", ".ipynb")
MAX_CHARACTERS = 2_000_000
MAX_BYTES = 50_000_000  # a notebook's outputs count here, but are not read
_EXCERPT = 96


class FileError(ValueError):
    """A document cannot be opened as text of a kind that the checker reads."""


@dataclass(frozen=True)
class Source:
    text: str
    is_tex: bool
    cell: int | None = None

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def line(self, position: int) -> int:
        return bisect_right(self._line_starts, position)

    def excerpt(self, position: int) -> str:
        """The line at a position or, if it is long, the part of it from the relation before there."""
        start = self._line_starts[self.line(position) - 1]
        before = self.text[max(start, position - _EXCERPT) : position]
        ahead = self.text[position : position + _EXCERPT + 1].partition("\n")[0]
        if len((before + ahead).strip()) <= _EXCERPT:
            return (before + ahead).strip()
        relation = re.search(r"(=|\\[a-z]+|\S)[\s&]*$", before)
        lead = before[relation.start() :] if relation else ""
        return (
            "… " * (lead.strip() != before.strip())
            + (lead + ahead)[:_EXCERPT].strip()
            + " …" * (len(lead + ahead) > _EXCERPT)
        )


def from_text(text: str, is_tex: bool, cell: int | None = None) -> Source:
    return Source(re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")), is_tex, cell)


def within_size(sources: list[Source]) -> list[Source]:
    if sum(len(source.text) for source in sources) > MAX_CHARACTERS:
        raise FileError(f"the text is longer than the limit of {MAX_CHARACTERS:,} characters")
    return sources


def from_file(path: Path) -> list[Source]:
    suffix = path.suffix.lower()
    try:
        if path.stat().st_size > MAX_BYTES:
            raise FileError(f"the file is larger than the limit of {MAX_BYTES // 10**6} MB")
        if suffix not in SUFFIXES or not path.is_file():
            raise FileError("it is not a .tex, .md, .qmd, .Rmd, .txt or .ipynb file")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise FileError(error.strerror or "it cannot be opened") from None
    except UnicodeDecodeError:
        raise FileError("it is not UTF-8 text; save it with that encoding") from None
    if "\0" in text:
        raise FileError("it is not UTF-8 text; save it with that encoding")
    if suffix != ".ipynb":
        return within_size(
            [from_text(text, suffix == ".tex" or (r"\begin{document}" in text and suffix == ".txt"))]
        )
    try:
        cells = list(enumerate(json.loads(text)["cells"], start=1))
        return within_size(
            [from_text("".join(c["source"]), False, k) for k, c in cells if c["cell_type"] == "markdown"]
        )
    except (json.JSONDecodeError, KeyError, TypeError, RecursionError):
        raise FileError("it is not a Jupyter notebook") from None
