"""A Sphinx extension: a step gains a button to edit it, and an exercise a box.

record_recipes.py says, from inside the kernel, what each one needs to be judged
again. That goes into a file beside the page, which is loaded when it is wanted.
"""

import html
import json
import os
import re
from pathlib import Path

import nbformat
from docutils import nodes
from page_scripts import write_data
from sphinx.application import Sphinx
from sphinx.util.typing import ExtensionMetadata

from bayesteps.checking.inert import laid_out

RECIPE = re.compile(r'<div data-recipe="(.*)"></div>')
UNANSWERED = re.compile(r'\.check\((r""|None)\)\s*$')
BUTTON = '<button class="edit-step" aria-label="Edit this step" {}>edit</button>'
FORM = """<form class="exercise" {}><div class="actions">
<input aria-label="Your answer" placeholder="{}" autocomplete="off"
 autocapitalize="off" spellcheck="false"><button class="action">Mark</button></div>
<small>{}</small></form>"""


def fold_exercises(app: Sphinx, docname: str, source: list[str]) -> None:
    """The box takes the place of the call that a notebook's reader fills in."""
    if str(app.env.doc2path(docname)).endswith(".ipynb"):
        notebook = nbformat.reads(source[0], as_version=4)
        for cell in notebook.cells:
            if cell.cell_type == "code" and UNANSWERED.search(cell.source):
                is_alone = "\n" not in cell.source
                cell.metadata["tags"] = [
                    "remove-input" if is_alone else "hide-input"
                ]
        source[0] = nbformat.writes(notebook)


def raw(markup: str) -> nodes.raw:
    return nodes.raw("", markup, format="html")


def exercise(recipe: dict, advice: str, data: str) -> list[nodes.Node]:
    if "question" not in recipe:
        return [raw(FORM.format(data, "A number", html.escape(advice)))]
    claim = laid_out(recipe["question"]["text"].replace("?", r"{\boxed{\,?\,}}"))
    return [
        nodes.math_block("", claim, nowrap=False, number=None),
        raw(FORM.format(data, "The ?, in LaTeX", html.escape(advice))),
    ]


def enliven(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    recipes, path = [], Path(app.outdir, f"{docname}.recipes.js")
    for marker in list(doctree.findall(nodes.raw)):
        if not (found := RECIPE.fullmatch(marker.astext())):
            continue
        left = json.loads(html.unescape(found[1]))
        data = f'data-recipes="{path.name}" data-number="{len(recipes)}"'
        recipes.append(left["recipe"])
        before = marker.previous_sibling()
        if "advice" in left:
            marker.parent.replace(marker, exercise(**left, data=data))
        elif before is not None and "tagged-equation" in before["classes"]:
            marker.parent.remove(marker)
            before += raw(BUTTON.format(data))
        else:
            marker.parent.replace(marker, raw(BUTTON.format(data)))
    if recipes:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_data(path, recipes)


def setup(app: Sphinx) -> ExtensionMetadata:
    os.environ["PYTHONSTARTUP"] = str(Path(__file__).with_name("record_recipes.py"))
    app.connect("source-read", fold_exercises)
    app.connect("doctree-resolved", enliven, priority=600)  # after tags are lifted
    return {"parallel_read_safe": True}
