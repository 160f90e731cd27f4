"""The built book, and Chromium to open it in.

Two chapters are run as it is built, so that their steps and exercises are live. The rest show their stored
outputs, which nbval compares with fresh ones.
"""

import os
import shutil
import subprocess
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest
import yaml
from filelock import FileLock
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[2]
LIVE = ("00-welcome", "02-completing-the-square")


def build(folder):
    shutil.copytree(ROOT / "book", folder / "book")
    shutil.copy(ROOT / "_toc.yml", folder)
    config = yaml.safe_load((ROOT / "_config.yml").read_text(encoding="utf-8"))
    config["execute"]["exclude_patterns"] = [
        own.name for own in ROOT.glob("book/*.ipynb") if own.stem not in LIVE
    ]
    (folder / "_config.yml").write_text(yaml.safe_dump(config))
    command = "from jupyter_book.cli.main import main; main()"
    subprocess.run([sys.executable, "-c", command, "build", folder, "-qWn", "--keep-going"], check=True)


@pytest.fixture(scope="session")
def site(tmp_path_factory, worker_id):
    """Under xdist, the workers share one build."""
    base = tmp_path_factory.getbasetemp()
    folder = (base if worker_id == "master" else base.parent) / "book"
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            build(folder)
    return folder / "_build/html"


@pytest.fixture(scope="module", params=["from disk", "over HTTP"])
def address(request, site):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield site.as_uri() if request.param == "from disk" else f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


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
    """A phone's tab. The test fails if a script does, or if a page asks for anything from elsewhere."""
    tab = browser.new_page(viewport={"width": 390, "height": 800}, color_scheme="dark")
    faults, own = [], ("file:", "data:", "blob:", "http://127.0.0.1:")
    tab.on("request", lambda r: r.url.startswith(own) or faults.append(f"asked for {r.url}"))
    tab.on("pageerror", lambda error: faults.append(error.message))
    yield tab
    tab.close()
    assert not faults
