"""Run the notebooks named on the command line, and store their outputs in a form that repeats."""

import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import nbformat
from nbclient import NotebookClient

METADATA = {
    "kernelspec": {
        "display_name": "Python 3",
        "language": "python",
        "name": "python3",
    },
    "language_info": {
        "name": "python",
        "file_extension": ".py",
        "pygments_lexer": "ipython3",
    },
}
# What makes JupyterLab fold the cells that the book folds.
FOLDS = {
    "hide-input": {"jupyter": {"source_hidden": True}},
    "solution": {"jp-MarkdownHeadingCollapsed": True},
}


def refresh(path: Path) -> None:
    """Rewrite one notebook, unless a cell fails. Of each cell's metadata, only its tags count."""
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(notebook, kernel_name="python3", coalesce_streams=True).execute(
        cwd=path.parent
    )
    notebook.metadata = METADATA
    for cell in notebook.cells:
        tags = cell.metadata.get("tags", [])
        cell.metadata = {"tags": tags} if tags else {}
        for tag in tags:
            cell.metadata.update(FOLDS.get(tag, {}))
    nbformat.write(notebook, path)
    print(path)


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        list(pool.map(refresh, map(Path, sys.argv[1:])))
