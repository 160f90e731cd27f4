"""Which files of a folder are documents to check."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from bayesteps.syntax.sources import SUFFIXES, FileError, fragments, from_file

_TEX_SUPPORT = (".sty", ".cls", ".bib", ".bst")


class Listing(NamedTuple):
    documents: list[Path]
    passed_over: list[Path]

    @property
    def unopened(self) -> list[Path]:
        """Those passed over that may hold work: not TeX's own files, nor what a document was made into."""
        stems = {own.with_suffix("") for own in self.documents}
        others = (own for own in self.passed_over if own.suffix.lower() not in _TEX_SUPPORT)
        return [own for own in others if own.with_suffix("") not in stems]


def listing(folder: Path, apart: Sequence[Path] = ()) -> Listing:
    """Hidden files are left out, and a file that another includes is checked as part of that.

    So are the files `apart`, and the pages in a folder that is.
    """
    inside = (
        own for own in sorted(folder.rglob("*")) if not own.is_dir() and not _is_among(own.resolve(), apart)
    )
    files = [own for own in inside if not any(part[0] == "." for part in own.relative_to(folder).parts)]
    includes = {own: _included_by(own) for own in files if own.suffix.lower() in SUFFIXES}
    parts: set[Path] = set()
    for own in sorted(includes, key=lambda own: -len(includes[own])):
        parts |= includes[own] if own.resolve() not in parts else set()
    documents = [own for own in includes if own.resolve() not in parts]
    return Listing(documents, [own for own in files if own not in includes and own.resolve() not in parts])


def _is_among(path: Path, places: Sequence[Path]) -> bool:
    return path in places or (path.suffix == ".html" and any(map(path.is_relative_to, places)))


def _included_by(path: Path) -> set[Path]:
    with suppress(FileError):  # it is reported when the file is checked
        found = fragments(from_file(path), {})
        return {Path(own.text).resolve() for _, own in found if own.kind == "package"} - {path.resolve()}
    return set()
