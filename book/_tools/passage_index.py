"""A Sphinx extension: each paragraph gets an address, and the search page a list of them all."""

from collections.abc import Iterator
from pathlib import Path

from bs4 import BeautifulSoup
from docutils import nodes
from page_scripts import write_data
from sphinx.application import Sphinx
from sphinx.util.typing import ExtensionMetadata

PASSAGES = (
    "p[id^=passage-], .tagged-equation[id], dt[id], section > :is(h1, h2, h3)"
)


def number(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    for at, paragraph in enumerate(doctree.findall(nodes.paragraph)):
        if not paragraph["ids"]:
            paragraph["ids"] = [f"passage-{at}"]


def passages(path: Path) -> Iterator[dict[str, str]]:
    """`defines` has the words that a passage is the home of: a heading's, a label, or those in bold."""
    article = BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser").article
    for own in article.select("a.headerlink"):
        own.decompose()
    for own in article.select(PASSAGES):
        section = own.find_parent("section")
        heading = section.find(["h1", "h2", "h3", "h4"]) if section else None
        is_a_label = own.name == "div"
        text = " ".join(own.get_text().split())
        text = own["id"].replace("equation-", "Equation ") if is_a_label else text
        bold = " ".join(part.get_text() for part in own("strong"))
        yield {
            "anchor": own.get("id") or section["id"],
            "chapter": article.h1.get_text(),
            "section": (heading or article.h1).get_text(),
            "text": text,
            "defines": bold if own.name == "p" else text,
        }


def write(app: Sphinx, error: Exception | None) -> None:
    if error or app.builder.format != "html":
        return
    pages = (f"{name}.html" for name in sorted(app.env.found_docs))
    found = {page: list(passages(Path(app.outdir, page))) for page in pages}
    write_data(Path(app.outdir, "passages.js"), found)


def setup(app: Sphinx) -> ExtensionMetadata:
    app.connect("doctree-resolved", number)
    app.connect("build-finished", write)
    return {"parallel_read_safe": True}
