"""Reading the built book in Chromium: its links, maths, figures, search and downloads."""

import re
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit
from urllib.request import url2pathname

import nbformat
import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect
from pypdf import PdfReader
from sphinx_external_toc.parsing import parse_toc_yaml

ROOT = Path(__file__).parents[2]
PAGES = list(parse_toc_yaml(ROOT / "_toc.yml"))
CHAPTERS = [name for name in PAGES if (ROOT / f"{name}.ipynb").exists()]


def chapter(number):
    return next(name for name in CHAPTERS if name.startswith(f"book/{number:02}-"))


@cache
def parsed(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_under_one_and_a_half_mb(site, name):
    page = site / f"{name}.html"
    pictures = [page.parent / img["src"] for img in parsed(page)("img") if not img["src"].startswith("data:")]
    assert sum(path.stat().st_size for path in [page, *pictures]) < 1_500_000


@pytest.mark.parametrize("name", PAGES)
def test_links_within_the_book_lead_somewhere(site, name):
    page = site / f"{name}.html"
    for element in parsed(page).select("[href], [src]"):
        link = element.get("href") or element["src"]
        url = urlsplit(urljoin(page.as_uri(), link))
        if url.scheme == "file":
            target = Path(url2pathname(url.path))
            assert target.is_file(), link
            assert not url.fragment or parsed(target).find(id=unquote(url.fragment)), link


@pytest.mark.parametrize("name", PAGES)
def test_a_page_works_on_a_phone(tab, site, name):
    """One visit a page, since typesetting it is most of the cost."""
    tab.goto((site / f"{name}.html").as_uri())
    typeset(tab)
    check_solutions(tab, ROOT / f"{name}.ipynb")
    tab.evaluate("document.querySelectorAll('article details').forEach(fold => fold.open = true)")
    check_maths(tab)
    check_sliders(tab)
    check_widths(tab)


def check_widths(tab):
    """Each formula fits. So does each table, unless it says that it scrolls."""
    tab.evaluate("async () => { for (const _ of [1, 2, 3]) await new Promise(requestAnimationFrame) }")
    cut = """boxes => boxes.filter(e => e.scrollWidth > e.clientWidth + 2).map(e => e.textContent)"""
    assert not tab.locator("article div.math").evaluate_all(cut)
    assert not tab.locator("article :has(> table):not(.is-wide, .is-wide *)").evaluate_all(cut)
    assert tab.evaluate("document.documentElement.scrollWidth") <= tab.viewport_size["width"]
    assert tab.locator("article.bd-article").evaluate("e => e.scrollWidth <= e.clientWidth")


def check_solutions(tab, notebook):
    cells = nbformat.read(notebook, as_version=4).cells if notebook.exists() else []
    folds = tab.locator("details.solution")
    assert folds.count() == sum("solution" in cell.metadata.get("tags", []) for cell in cells)
    assert not folds.locator("section").count()
    for fold in folds.all():
        content = fold.locator("> summary + *")
        assert not content.is_visible()
        fold.locator("> summary").press("Enter")
        assert content.is_visible()


def check_maths(tab):
    assert not tab.locator("article .math:not(:has(mjx-container), :empty)").all_text_contents()
    # MathJax shows bad syntax as an merror, and an unknown command in red.
    assert not tab.locator("mjx-merror, mjx-assistive-mml mtext[mathcolor=red]").all_text_contents()
    prose = tab.locator("article.bd-article").evaluate(
        """article => {
            const copy = article.cloneNode(true);
            copy.querySelectorAll('pre, code, .math, noscript').forEach(e => e.remove());
            return copy.textContent.split('\\n');
        }"""
    )
    assert not [line for line in prose if "$" in line or "\\" in line]


def check_sliders(tab):
    for figure in tab.locator("figure:has(input[type=range])").all():
        control, sheets = figure.locator("input"), figure.locator(".bs-sheet")
        for key, stop in [("End", sheets.count() - 1), ("Home", 0), ("ArrowRight", 1)]:
            control.press(key)
            words = sheets.nth(stop).get_attribute("title")
            assert figure.locator(".bs-sheet:visible").get_attribute("title") == words
            assert figure.locator(".bs-readout").text_content() == words
            assert control.get_attribute("aria-valuetext") == words
        sheet = sheets.nth(1).locator("img")
        assert sheet.bounding_box() == figure.locator("img").first.bounding_box()
        expect(sheet).to_have_css("background-color", "rgba(0, 0, 0, 0)")


def test_formulas_are_broken_anew_when_the_phone_is_turned(tab, site):
    tab.set_viewport_size({"width": 800, "height": 390})
    tab.goto((site / f"{chapter(7)}.html").as_uri())
    typeset(tab)
    tab.evaluate("document.querySelectorAll('article details').forEach(fold => fold.open = true)")
    broken = tab.locator("div.math:has(mjx-linestack)")
    expect(broken).to_have_count(0)
    tab.set_viewport_size({"width": 390, "height": 800})
    expect(broken.first).to_be_attached()
    check_widths(tab)


def test_a_wide_table_says_that_it_scrolls(tab, site):
    tab.goto((site / f"{chapter(5)}.html").as_uri())
    table = tab.locator(".is-wide", has_text="ess")
    expect(table).to_contain_class("has-more")
    assert "scrolls" in table.evaluate("e => getComputedStyle(e, '::before').content")
    table.evaluate("e => e.scrollLeft = 1000")
    expect(table).not_to_contain_class("has-more")


def test_the_book_has_its_moving_figures(site):
    assert sum(len(parsed(site / f"{name}.html").select("figure input")) for name in CHAPTERS) >= 4


@pytest.mark.parametrize("name", CHAPTERS)
def test_a_chapter_offers_its_notebook(site, name):
    page = site / f"{name}.html"
    link = parsed(page).select_one("a.btn-download-source-button")["href"]
    assert (page.parent / link).read_bytes() == (ROOT / f"{name}.ipynb").read_bytes()


def test_the_download_button_saves_the_notebook(browser, address):
    with browser.new_page() as tab:
        tab.goto(f"{address}/{chapter(1)}.html")
        tab.locator(".dropdown-download-buttons > button").click()
        with tab.expect_download() as download:
            tab.locator("a.btn-download-source-button").click()
        saved = download.value.path().read_bytes()
        expect(tab.get_by_role("status").get_by_text("pip install")).to_be_in_viewport()
    assert download.value.suggested_filename == f"{Path(chapter(1)).name}.ipynb"
    assert saved == (ROOT / f"{chapter(1)}.ipynb").read_bytes()


def typeset(tab):
    tab.wait_for_load_state()
    tab.evaluate("async () => { await window.MathJax?.startup?.promise; await document.fonts.ready }")


@pytest.mark.parametrize(
    ("page", "label"), [(chapter(2), "A9"), ("book/reference/sources", "A18"), (chapter(15), "15.3")]
)
def test_a_label_in_the_prose_leads_to_its_equation(tab, site, page, label):
    tab.goto((site / f"{page}.html").as_uri())
    typeset(tab)
    tab.locator("article").get_by_role("link", name=label, exact=True).last.click()
    tab.wait_for_url(f"**#equation-{label}")
    typeset(tab)
    expect(tab.locator(".tagged-equation:target")).to_contain_text(label)
    expect(tab.locator(".tagged-equation:target")).to_be_in_viewport()


def test_the_drawer_closes_on_the_section_that_is_picked(tab, site):
    tab.goto((site / f"{chapter(1)}.html").as_uri())
    typeset(tab)
    tab.locator("button.secondary-toggle:visible").click()
    tab.locator(".bd-sidebar-secondary").get_by_role("link", name="Summary").click()
    expect(tab.locator(".bd-sidebar-secondary")).not_to_be_in_viewport()
    expect(tab.locator("#summary h2")).to_be_in_viewport()


def test_a_formula_is_no_stop_on_the_way_to_a_slider(tab, site):
    tab.goto((site / f"{chapter(15)}.html").as_uri())
    typeset(tab)
    tab.locator("article a").first.focus()
    for _ in range(20):
        tab.keyboard.press("Tab")
        if tab.evaluate("document.activeElement.type") == "range":
            return
    pytest.fail("the slider was not reached")


def test_a_phone_reaches_the_contents_and_the_search(tab, site):
    tab.goto((site / f"{chapter(1)}.html").as_uri())
    tab.locator("button.primary-toggle:visible").click()
    tab.locator(".bd-links a[href*='07-gibbs']").click(timeout=10_000)
    tab.wait_for_url("**/07-gibbs.html")
    tab.locator(".bd-header-article .search-button__button").click()
    tab.locator("input[name=q]:visible").fill("Gibbs", timeout=10_000)
    tab.keyboard.press("Enter")
    expect(tab.locator("#search-results a[href*='07-gibbs.html']").first).to_be_visible(timeout=30_000)


@pytest.mark.parametrize(("word", "chapter"), [("Student", "04-"), ("bootstrap", "05-"), ("A17", "02-")])
def test_a_search_leads_to_the_passage_that_defines_a_word(tab, site, word, chapter):
    tab.goto(f"{(site / 'search.html').as_uri()}?q={word}")
    first = tab.locator("#search-results li").first
    expect(first.locator("mark").first).to_have_text(word, ignore_case=True)
    first.locator("a").click()
    tab.wait_for_url(f"**/{chapter}*")
    typeset(tab)
    expect(tab.locator(":target")).to_contain_text(word, ignore_case=True)
    expect(tab.locator(":target")).to_be_in_viewport()


def test_a_search_stays_text(tab, site):
    tab.goto(f"{(site / 'search.html').as_uri()}?q=<img src=x onerror=oops()> [")
    expect(tab.locator("#search-results")).to_have_text("Found in 0 sections.")


def test_the_pdf_has_its_contents_links_and_solutions(browser, site, tmp_path):
    """Of three pages, since the whole book takes minutes."""
    copy = shutil.copytree(site, tmp_path / "site", ignore=shutil.ignore_patterns("runtime"))
    pages = [CHAPTERS[0], chapter(2), "book/reference/notation"]
    subprocess.run([sys.executable, ROOT / "book/_tools/pdf.py", copy, *pages], check=True)
    address = parsed(copy / f"{chapter(2)}.html").find("a", string=re.compile("whole book"))["href"]
    book = PdfReader(copy / "book" / address)
    texts = [" ".join(own.extract_text().split()) for own in book.pages]
    for title in ("Completing the square", "Notation", "Solutions"):
        number = int(re.search(rf"{title} (\d+)", texts[1])[1])
        assert title in texts[number - 1][:30]
        assert texts[number - 1].startswith(f"{number} ")  # the footer is drawn first
    number = int(re.search(r"Solution on page (\d+)", " ".join(texts))[1])
    assert "Exercise 2.1" in texts[number - 1]
    links = [own.get_object() for page in book.pages for own in page.annotations or ()]
    assert all(own["/A"]["/URI"].startswith("https:") for own in links if "/A" in own)
    assert {own["/Dest"] for own in links if "/Dest" in own} <= book.named_destinations.keys()
