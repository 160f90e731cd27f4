"""A document's text: from a string, or from a file and those that it includes."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from os.path import isfile, realpath
from pathlib import Path

from bayesteps.syntax.markup import Fragment, Scanner
from bayesteps.syntax.tex import Macro

SUFFIXES = (".tex", ".md", ".markdown", ".qmd", ".rmd", ".rnw", ".txt", ".ipynb")
KINDS = ".tex, .md, .qmd, .Rmd, .txt or .ipynb"
MAX_CHARACTERS = 2_000_000
MAX_BYTES = 50_000_000  # a notebook's outputs count here, but are not read
_EXCERPT = 96
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_TOO_LONG = f"the text is longer than the limit of {MAX_CHARACTERS:,} characters"


class FileError(ValueError):
    """A document cannot be opened as text of a kind that the checker reads."""


@dataclass(frozen=True, eq=False)
class Source:
    file: str
    text: str
    is_tex: bool
    cell: int | None = None
    folder: Path | None = None  # None for a string, which includes nothing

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


def from_text(file: str, text: str, cell: int | None = None, folder: Path | None = None) -> Source:
    if len(text) > MAX_CHARACTERS:
        raise FileError(_TOO_LONG)
    suffix = Path(file).suffix.lower()
    is_tex = suffix in (".tex", ".rnw", ".sty") or (suffix == ".txt" and r"\begin{document}" in text)
    return Source(file, re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")), is_tex, cell, folder)


def from_file(path: Path, suffixes: tuple[str, ...] = SUFFIXES) -> list[Source]:
    from charset_normalizer import from_path

    try:
        if path.stat().st_size > MAX_BYTES:
            raise FileError(f"the file is larger than the limit of {MAX_BYTES // 10**6} MB")
        if path.suffix.lower() not in suffixes or not path.is_file():
            raise FileError(f"it is not a {KINDS} file")
        decoded = from_path(path, cp_isolation=_ENCODINGS, threshold=1.0, preemptive_behaviour=False)
    except OSError as error:
        raise FileError(error.strerror or "it cannot be opened") from None
    # Its `best` takes some UTF-8 for Windows-1252, so the order is ours.
    texts = (str(own) for name in _ENCODINGS for own in decoded if name in own.could_be_from_charset)
    if "\0" in (text := next(texts, "\0")):
        raise FileError("it is not text in UTF-8, UTF-16 or Windows-1252")
    if path.suffix.lower() != ".ipynb":
        return [from_text(str(path), text, folder=path.parent)]
    try:
        cells = [(cell["cell_type"], "".join(cell["source"])) for cell in json.loads(text)["cells"]]
    except json.JSONDecodeError, KeyError, TypeError, RecursionError:
        raise FileError("it is not a Jupyter notebook") from None
    return [
        from_text(str(path), re.sub(r"\A%%\w+", "", text), number, path.parent)
        for number, (kind, text) in enumerate(cells, start=1)
        if kind != "code" or text.startswith(("%%latex", "%%markdown"))
    ]


def fragments(sources: list[Source], macros: dict[str, Macro]) -> Iterator[tuple[Source, Fragment]]:
    """Every fragment, with those of included files in their places.

    Only files inside the first source's folder are opened, each once. An inclusion that is not followed is
    yielded with the reason as its text; one that is followed, as a package with the file's path.
    """
    root = sources[0].folder if sources else None
    seen = {Path(own.file).resolve() for own in sources}
    size = 0

    def scan(source: Source) -> Iterator[tuple[Source, Fragment]]:
        nonlocal size
        if (size := size + len(source.text)) > MAX_CHARACTERS:
            raise FileError(_TOO_LONG)
        for fragment in Scanner(source.text, source.is_tex, macros):
            if fragment.kind not in ("include", "package"):
                yield source, fragment
                continue
            try:
                path = _included(fragment, source, root)
                inner = [] if path.resolve() in seen else from_file(path, (*SUFFIXES, ".sty"))
            except FileError as error:
                if fragment.kind == "include":
                    yield source, fragment._replace(text=f"{fragment.text} is not included: {error}")
                continue
            seen.add(path.resolve())
            yield source, Fragment("package", fragment.start, str(path))
            yield from (found for own in inner for found in scan(own) if fragment.kind == "include")

    for source in sources:
        yield from scan(source)


def _included(fragment: Fragment, source: Source, root: Path | None) -> Path:
    if root is None or source.folder is None or "\0" in fragment.text:
        raise FileError("only a file can include another")
    names = [fragment.text + suffix for suffix in ([".sty"] if fragment.kind == "package" else [".tex", ""])]
    paths = [folder / name for folder in (root, source.folder) for name in names]
    inside = [path for path in paths if Path(realpath(path)).is_relative_to(root.resolve())]
    if found := next((path for path in inside if isfile(path)), None):
        return found
    raise FileError("there is no such file" if inside else "it lies outside the folder of the checked file")
