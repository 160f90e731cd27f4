"""What the stored notebooks must hold, for nbval to mean something and for the book to look right."""

import re
from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup
from sphinx_external_toc.parsing import parse_toc_yaml

ROOT = Path(__file__).parents[2]
NOTEBOOKS = sorted((ROOT / "book").glob("*.ipynb"))


@pytest.fixture(params=NOTEBOOKS, ids=lambda path: path.stem)
def cells(request):
    return nbformat.read(request.param, as_version=4).cells


def outputs(cells):
    return [output for cell in cells for output in cell.get("outputs", [])]


def tags(cell):
    return cell.metadata.get("tags", [])


def test_the_contents_list_every_page():
    pages = [*NOTEBOOKS, *ROOT.glob("book/*.md"), *ROOT.glob("book/reference/*.md")]
    found = {page.relative_to(ROOT).with_suffix("").as_posix() for page in pages}
    assert found == set(parse_toc_yaml(ROOT / "_toc.yml"))


def test_the_notebooks_total_under_8_mb():
    assert sum(path.stat().st_size for path in NOTEBOOKS) < 8_000_000


def test_outputs_are_stored_from_one_run_and_all_are_compared(cells):
    code = [cell for cell in cells if cell.cell_type == "code"]
    assert outputs(cells), "run `make notebooks`"
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1)), "run `make notebooks`"
    for cell in code:
        assert not re.search("nbval.(skip|ignore)", f"{cell.source} {tags(cell)}", re.I), cell.source


def test_nothing_tells_of_the_machine_or_the_hour(cells):
    assert not [cell.source for cell in cells if "execution" in cell.metadata], "run `make notebooks`"
    for output in outputs(cells):
        assert output.get("name") != "stderr", output.text
        text = re.sub(r"base64,[^\"]*", "", str(output))
        assert not re.findall(rf"{re.escape(str(ROOT))}|site-packages|ipykernel_\d|\bat 0x", text), text


def test_figures_are_png_with_alt_text_and_a_caption(cells):
    for output in outputs(cells):
        data = output.get("data", {})
        assert not any(kind.startswith("image/") for kind in data), "use bs.figures.show"
        for figure in BeautifulSoup(data.get("text/html", ""), "html.parser")("figure"):
            assert figure.img["src"].startswith("data:image/png;")
            assert len(figure.img["alt"].split()) >= 5
            assert figure.figcaption.text not in ("", figure.img["alt"])


def test_jupyterlab_folds_what_the_book_folds(cells):
    for cell in cells:
        solution = cell.cell_type == "markdown" and cell.source.startswith("#### Solution")
        assert solution == ("solution" in tags(cell)), cell.source
        assert not (solution and "\n" in cell.source), "JupyterLab folds only the cells after the heading's"
        assert solution == cell.metadata.get("jp-MarkdownHeadingCollapsed", False), "run `make notebooks`"
        assert ("hide-input" in tags(cell)) == cell.metadata.get("jupyter", {}).get("source_hidden", False)


def test_a_fold_ends_between_cells(cells):
    """A heading in the middle of a cell would end a solution in one viewer and not in the other."""
    folded = False
    for cell in cells:
        if cell.cell_type == "markdown":
            folded = "solution" in tags(cell) if cell.source.startswith("#") else folded
            assert not (folded and re.search(r"\n#+ ", cell.source)), cell.source


def test_running_every_cell_does_not_end_in_a_solution(cells):
    """JupyterLab would unfold it, to show the last cell."""
    headings = [cell for cell in cells if cell.cell_type == "markdown" and cell.source.startswith("#")]
    assert "solution" not in tags(headings[-1])


def test_the_homework_on_disk_is_that_of_its_chapter():
    chapter = nbformat.read(ROOT / "book/09-check-your-own.ipynb", as_version=4)
    homework = (ROOT / "book/homework.tex").read_text(encoding="utf-8").strip()
    assert any(f'r"""{homework}"""' in cell.source for cell in chapter.cells)
