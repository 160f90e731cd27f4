"""Print the built book as one PDF, and link each of its pages to that.

Chromium cannot look up a page number, so it prints twice: once to find where
each heading falls, and again with those numbers in the contents. The
arguments, if any, are the site's folder and the pages to print.
"""

import shutil
import sys
from io import BytesIO
from pathlib import Path

from playwright.sync_api import sync_playwright
from pypdf import PdfReader
from single_page import joined
from sphinx_external_toc.parsing import parse_toc_yaml

ROOT = Path(__file__).parents[2]
NAME = "bayes-step-by-step.pdf"
WIDTH = 643  # pixels across the text: A4, less the margins in print.css
NUMBER = """numbers => document.querySelectorAll("[data-page-of]").forEach(
    own => own.textContent = numbers[own.dataset.pageOf] ?? "")"""


def printed(page: Path) -> bytes:
    with sync_playwright() as playwright:
        path = shutil.which("chromium")
        choice = {"executable_path": path} if path else {"channel": "chrome"}
        browser = playwright.chromium.launch(**choice)
        tab = browser.new_page(viewport={"width": WIDTH, "height": 1000})
        tab.emulate_media(media="print")
        tab.goto(page.as_uri(), timeout=0)
        tab.evaluate("MathJax.startup.promise.then(() => document.fonts.ready)")
        tab.evaluate("new Promise(done => setTimeout(done, 1000))")  # to be fitted
        options = {"prefer_css_page_size": True, "print_background": True}
        draft = PdfReader(BytesIO(tab.pdf(**options)))
        numbers = {
            name.lstrip("/"): draft.get_destination_page_number(place) + 1
            for name, place in draft.named_destinations.items()
        }
        tab.evaluate(NUMBER, numbers)
        return tab.pdf(**options, outline=True, tagged=True)


def link(page: Path, site: Path) -> None:
    """In the menu of downloads."""
    text = page.read_text(encoding="utf-8")
    before, button, after = text.partition("dropdown-download-buttons")
    address = "../" * len(page.parent.relative_to(site).parts) + NAME
    item = f'<li><a class="btn btn-sm dropdown-item" href="{address}">'
    menu = '<ul class="dropdown-menu">'
    if item not in after:
        after = after.replace(
            menu, f"{menu}{item}The whole book, as PDF</a></li>", 1
        )
    page.write_text(before + button + after, encoding="utf-8")


def main(site: Path, names: list[str]) -> None:
    page = site / "book/single-page.html"
    page.write_text(joined(site, names), encoding="utf-8")
    try:
        (site / NAME).write_bytes(printed(page))
    finally:
        page.unlink()
    for own in site.glob("book/**/*.html"):
        link(own, site)
    print(site / NAME)


if __name__ == "__main__":
    folder, *chosen = sys.argv[1:] or [ROOT / "_build/html"]
    every = [
        own for own in parse_toc_yaml(ROOT / "_toc.yml") if own != "book/check"
    ]
    main(Path(folder).resolve(), chosen or every)
