"""A reader can hold the note beside the book: its equations A1-A26 appear under the same labels."""

import re
from pathlib import Path

import nbformat
import pytest

BOOK = Path(__file__).parents[2] / "book"
CHAPTERS = {
    "01-joint-posterior": range(1, 10),
    "02-completing-the-square": range(10, 18),
    "03-factorisation": range(18, 27),
}
DEFINITIONS = {8, 16}  # of Q and f; every other equation is a claim


def labels(chapter):
    """The mark and number in the tag of each typeset output that has one of the note's labels, in order."""
    cells = nbformat.read(BOOK / f"{chapter}.ipynb", as_version=4).cells
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    typeset = "\n".join(output.get("data", {}).get("text/latex", "") for output in outputs)
    return [(mark, int(number)) for mark, number in re.findall(r"\\tag\*\{(\S+) \(A(\d+)\)\}", typeset)]


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_each_equation_of_the_note_is_typeset_under_its_label_and_proved(chapter):
    expected = [("definition" if number in DEFINITIONS else "✓", number) for number in CHAPTERS[chapter]]
    assert list(dict.fromkeys(labels(chapter))) == expected  # A25 is two lines
