"""Every step of the built book, checked in Chromium from disk and then natively."""

import json
import shutil
import statistics
import time
from multiprocessing import get_context
from pathlib import Path

from playwright.sync_api import sync_playwright

from bayesteps.page import reply

BOOK = Path(__file__).parents[2] / "_build/html/book"
STOPWATCH = """
exchanges = [];
Worker = class extends Worker {
    postMessage(message) {
        const start = performance.now(), { request } = message;
        const note = ({ data }) => exchanges.push([request, data.reply, (performance.now() - start) / 1000]);
        if (request) this.addEventListener("message", note, { once: true });
        super.postMessage(message);
    }
};
"""
CHECK_ALL = """async () => {
    const until = async (find) => { while (!find()) await new Promise((go) => setTimeout(go, 10)) };
    const start = performance.now();
    let first;
    for (const opener of document.querySelectorAll(".edit-step")) {
        opener.click();
        await until(() => document.querySelector(".editor"));
        const [check, putBack] = document.querySelectorAll(".editor button");
        check.click();
        await until(() => document.querySelector(".editor .verdict"));
        first ??= (performance.now() - start) / 1000;
        putBack.click();
    }
    return [first, exchanges];
}"""


def natively(request):
    start = time.perf_counter()
    return json.loads(reply(json.dumps(request))), time.perf_counter() - start


def main():
    firsts, times, differ = [], [], 0
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for path in sorted(BOOK.glob("*.recipes.js")):
            with browser.new_page() as tab:
                tab.add_init_script(STOPWATCH)
                tab.goto(path.with_suffix("").with_suffix(".html").as_uri())
                tab.evaluate("MathJax.startup.promise")
                first, exchanges = tab.evaluate(CHECK_ALL)
            with get_context("spawn").Pool(1) as fresh:
                native = fresh.map(natively, [own[0] for own in exchanges])
            firsts += [first] * bool(exchanges)
            differ += sum(own[1] != other[0] for own, other in zip(exchanges, native, strict=True))
            times += [(own[2], other[1]) for own, other in zip(exchanges[1:], native[1:], strict=True)]
    page, native = zip(*times, strict=True)
    print(f"{len(times) + len(firsts)} steps, of which {differ} differ in their verdict or its wording")
    print(f"first verdict: median {statistics.median(firsts):.1f} s, slowest {max(firsts):.1f} s")
    ratio = sum(page) / sum(native)
    print(f"later ones: median {1000 * statistics.median(page):.0f} ms; in all, {ratio:.2f} times native")
