"""The book's Sphinx extension: solutions, labels, downloads, and a build on every core."""

import os
import re
from pathlib import Path

import nbformat
from docutils import nodes
from page_scripts import write_data
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util.typing import ExtensionMetadata

TAG = re.compile(r"\\tag(\*?)\s*\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}")


def fold_solutions(app: Sphinx, docname: str, source: list[str]) -> None:
    """Fold a heading tagged ``solution``, and all down to the next heading, as JupyterLab does."""
    if not str(app.env.doc2path(docname)).endswith(".ipynb"):
        return
    notebook = nbformat.reads(source[0], as_version=4)
    folding = False
    for cell in notebook.cells:
        if cell.cell_type != "markdown" or not cell.source.startswith("#"):
            continue
        close = "</details>\n\n" if folding else ""
        folding = "solution" in cell.metadata.get("tags", [])
        if folding:
            cell.source = f'<details class="solution"><summary>{cell.source.lstrip("# ")}</summary>'
        cell.source = close + cell.source
    if folding:
        notebook.cells.append(nbformat.v4.new_markdown_cell("</details>"))
    source[0] = nbformat.writes(notebook)


def lift_tags(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    r"""Set an equation's ``\tag`` beside it, where it stays in sight while a long equation breaks."""
    for block in list(doctree.findall(nodes.math_block)):
        tex = block.astext()
        tags = TAG.findall(tex)
        if (
            len(tags) != 1 or r"\begin{align}" in tex
        ):  # there, a tag belongs to one row
            block["nowrap"] = block.get("nowrap") or r"\begin{align}" in tex
            continue
        [(bare, label)] = tags
        row = nodes.container(classes=["tagged-equation"])
        row["ids"], block["ids"] = block["ids"], []
        block.parent.replace(block, row)
        block[:] = [nodes.Text(TAG.sub("", tex).strip())]
        row += [
            block,
            nodes.math(
                text=rf"\text{{{label}}}" if bare else rf"\text{{({label})}}"
            ),
        ]


def offer_notebooks(app: Sphinx, error: Exception | None) -> None:
    for path in Path(app.outdir).glob("_sources/**/*.ipynb"):
        write_data(path.with_suffix(".ipynb.js"), path.read_bytes().decode("utf-8"))


def use_every_core(app: Sphinx) -> None:
    """Run the notebooks side by side. jupyter-book has no option for it."""
    app.parallel = min(os.process_cpu_count() or 1, 4)
    # It does not say that it is safe, but it acts only after every page has been read.
    app.extensions["sphinx_multitoc_numbering"].parallel_read_safe = True


def share_out(app: Sphinx, env: BuildEnvironment, docnames: list[str]) -> None:
    """Deal the pages out in turn: Sphinx would give one core a run of ten notebooks."""
    docnames[:] = [
        name
        for core in range(app.parallel)
        for name in docnames[core :: app.parallel]
    ]


def setup(app: Sphinx) -> ExtensionMetadata:
    app.connect("source-read", fold_solutions)
    app.connect("doctree-resolved", lift_tags)
    app.connect("env-before-read-docs", share_out)
    app.connect("builder-inited", use_every_core)
    app.connect("build-finished", offer_notebooks)
    return {"parallel_read_safe": True}
