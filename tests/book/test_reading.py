"""The built book, opened from file:// in Chromium.

It is built here from the stored outputs, which nbval compares with fresh ones. The tests share one file
so that, under xdist, they share one build.
"""

import os
import shutil
import subprocess
import sys
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import unquote, urljoin, urlsplit
from urllib.request import url2pathname

import nbformat
import pytest
import yaml
from bs4 import BeautifulSoup
from playwright.sync_api import expect, sync_playwright
from sphinx_external_toc.parsing import parse_toc_yaml

ROOT = Path(__file__).parents[2]
PAGES = list(parse_toc_yaml(ROOT / "_toc.yml"))
CHAPTERS = [name for name in PAGES if "/reference/" not in name]
PHONE = 390


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("book")
    shutil.copytree(ROOT / "book", folder / "book")
    shutil.copy(ROOT / "_toc.yml", folder)
    config = yaml.safe_load((ROOT / "_config.yml").read_text(encoding="utf-8"))
    config["execute"]["execute_notebooks"] = "off"
    (folder / "_config.yml").write_text(yaml.safe_dump(config))
    command = "from jupyter_book.cli.main import main; main()"
    subprocess.run([sys.executable, "-c", command, "build", folder, "-qWn", "--keep-going"], check=True)
    return folder / "_build/html"


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if chromium is None:
        stop = pytest.fail if os.environ.get("REQUIRE_BROWSER") else pytest.skip
        stop("the browser tests need `chromium` on the PATH (on Debian: apt install chromium)")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def tab(browser):
    """A phone's tab with no network. The test fails if a page asks for anything that is not a file."""
    tab = browser.new_page(viewport={"width": PHONE, "height": 800}, color_scheme="dark", offline=True)
    faults = []
    tab.on("request", lambda r: r.url.startswith(("file:", "data:")) or faults.append(f"asked for {r.url}"))
    tab.on("pageerror", lambda error: faults.append(error.message))
    yield tab
    tab.close()
    assert not faults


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
    assert tab.evaluate("document.documentElement.scrollWidth") <= PHONE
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
    assert not tab.locator("article .math:not(:has(mjx-container))").all_text_contents()
    # MathJax shows bad syntax as an merror, and an unknown command in red.
    assert not tab.locator("mjx-merror, mjx-assistive-mml mtext[mathcolor=red]").all_text_contents()
    prose = tab.locator("article.bd-article").evaluate(
        """article => {
            const copy = article.cloneNode(true);
            copy.querySelectorAll('pre, code, .math').forEach(e => e.remove());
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


def test_the_book_has_its_moving_figures(site):
    assert sum(len(parsed(site / f"{name}.html").select("figure input")) for name in CHAPTERS) >= 4


@pytest.mark.parametrize("name", CHAPTERS)
def test_a_chapter_offers_its_notebook(site, name):
    page = site / f"{name}.html"
    link = parsed(page).select_one("a.btn-download-source-button")["href"]
    assert (page.parent / link).read_bytes() == (ROOT / f"{name}.ipynb").read_bytes()


@pytest.mark.parametrize("from_disk", [True, False])
def test_the_download_button_saves_the_notebook(browser, site, from_disk):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        root = site.as_uri() if from_disk else f"http://127.0.0.1:{server.server_port}"
        with browser.new_page() as tab:
            tab.goto(f"{root}/{CHAPTERS[1]}.html")
            tab.locator(".dropdown-download-buttons > button").click()
            with tab.expect_download() as download:
                tab.locator("a.btn-download-source-button").click()
            saved = download.value.path().read_bytes()
            expect(tab.get_by_role("status").get_by_text("pip install")).to_be_in_viewport()
        server.shutdown()
    assert download.value.suggested_filename == f"{Path(CHAPTERS[1]).name}.ipynb"
    assert saved == (ROOT / f"{CHAPTERS[1]}.ipynb").read_bytes()


def typeset(tab):
    tab.wait_for_load_state()
    tab.evaluate("async () => { await window.MathJax?.startup?.promise; await document.fonts.ready }")


@pytest.mark.parametrize(
    ("page", "label"), [(CHAPTERS[2], "A9"), ("book/reference/sources", "A18"), (CHAPTERS[15], "15.3")]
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
    tab.goto((site / f"{CHAPTERS[1]}.html").as_uri())
    typeset(tab)
    tab.locator("button.secondary-toggle:visible").click()
    tab.locator(".bd-sidebar-secondary").get_by_role("link", name="Summary").click()
    expect(tab.locator(".bd-sidebar-secondary")).not_to_be_in_viewport()
    expect(tab.locator("#summary h2")).to_be_in_viewport()


def test_a_formula_is_no_stop_on_the_way_to_a_slider(tab, site):
    tab.goto((site / f"{CHAPTERS[15]}.html").as_uri())
    typeset(tab)
    tab.locator("article a").first.focus()
    for _ in range(20):
        tab.keyboard.press("Tab")
        if tab.evaluate("document.activeElement.type") == "range":
            return
    pytest.fail("the slider was not reached")


def test_a_phone_reaches_the_contents_and_the_search(tab, site):
    tab.goto((site / f"{CHAPTERS[1]}.html").as_uri())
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
