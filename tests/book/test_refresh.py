"""`make notebooks`."""

import subprocess
import sys
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

REFRESH = Path(__file__).parents[2] / "book/_tools/refresh.py"


def test_outputs_and_folds_are_stored_and_a_failing_notebook_is_left_alone(tmp_path):
    good, bad = tmp_path / "good.ipynb", tmp_path / "bad.ipynb"
    cells = [
        new_code_cell("6 * 7", metadata={"tags": ["hide-input"], "scrolled": True}),
        new_markdown_cell("#### Solution", metadata={"tags": ["solution"]}),
    ]
    nbformat.write(new_notebook(cells=cells), good)
    nbformat.write(new_notebook(cells=[new_code_cell("1 / 0")]), bad)
    before = bad.read_bytes()

    run = subprocess.run([sys.executable, REFRESH, good, bad], capture_output=True, text=True)

    assert run.returncode == 1 and "ZeroDivisionError" in run.stderr
    assert bad.read_bytes() == before
    code, heading = nbformat.read(good, as_version=4).cells
    assert code.outputs[0].data == {"text/plain": "42"}
    assert code.metadata == {"tags": ["hide-input"], "jupyter": {"source_hidden": True}}
    assert heading.metadata == {"tags": ["solution"], "jp-MarkdownHeadingCollapsed": True}
