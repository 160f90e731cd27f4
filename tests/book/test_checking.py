"""The checker in the built book's pages, beside the same checker run natively."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

import bayesteps as bs
from bayesteps.page import reply

SQUARES = "book/02-completing-the-square.html"
LONG = 120_000  # milliseconds, for a busy machine
# The worker never gets past the first step of a document, unless that is skipped.
STUCK = """
const stall = `let skips;
    addEventListener("message", ({ data }) => skips = data.request?.skipped.length);
    const send = postMessage;
    postMessage = (message) => { send(message); while (message.progress && !skips); };`;
Worker = class extends Worker {
    constructor(address, options) { super(address.replace(",", "," + encodeURIComponent(stall)), options) }
};
"""
MARKUP = (
    r'<img src=x onerror="oops()"> \href{javascript:oops()}{a} \mmlToken{mi}[href="javascript:oops()"]{a}'
)


def verdict_in(place):
    own = place.locator("[role=status] .verdict")
    own.wait_for(timeout=LONG)
    return own.text_content()


def press(place, name):
    place.get_by_role("button", name=name, exact=True).click()


def check_agreement(tab, report):
    assert verdict_in(tab).startswith(report.count)
    items = tab.locator("#findings li:not(.count)").all()
    assert len(items) == len(report.findings)
    for item, finding in zip(items, report.findings, strict=True):
        assert item.locator(".line").text_content() == f"line {finding.line}"
        assert item.get_attribute("class") == finding.status
        assert finding.verdict.message in item.locator(".verdict").text_content()


def test_the_check_page_agrees_with_native_python(tab, address):
    tab.goto(f"{address}/book/check.html")
    counts = []
    for example in tab.locator("#examples button").all():
        example.click()
        text = tab.locator("#draft").input_value()
        marked = text if "$" in text else "".join(f"$$ {line} $$\n" for line in text.splitlines())
        check_agreement(tab, report := bs.check_text(marked))
        counts.append(report.exit_status)
    assert counts == [1, 0, 1, 0]


def test_a_visit_to_the_check_page(tab, site, tmp_path):
    """One visit, since starting Python is most of the cost."""
    asked = []
    tab.on("request", lambda request: asked.append(request.url))
    tab.goto((site / "book/check.html").as_uri())
    assert not [own for own in asked if "runtime" in own]
    box = tab.locator("#draft")

    box.fill(draft := f"My own words. {MARKUP}\n$$ a = a {MARKUP} $$")
    press(tab, "Check")
    expect(tab.locator("progress")).to_be_visible()
    check_agreement(tab, bs.check_text(draft))
    assert not tab.locator("#findings :is(img, a)").count()

    path = tmp_path / "Übung.tex"
    path.write_text(
        "% $1 = 2$\r\n" * 60 + "\\[ (θ + 1)^2 = θ^2 + 1 \\]\r\n" + "%\r\n" * 40, "utf-16", newline=""
    )
    tab.locator("input[type=file]").set_input_files(path)
    tab.locator("#findings .refuted mjx-container").wait_for(state="attached", timeout=LONG)
    check_agreement(tab, bs.check_file(path))
    press(tab, "line 61")
    assert (
        box.evaluate("e => e.value.slice(e.selectionStart, e.selectionEnd)") == r"\[ (θ + 1)^2 = θ^2 + 1 \]"
    )
    assert box.evaluate("e => (e.scrollTop + e.clientHeight / 2) / e.scrollHeight") == pytest.approx(
        0.6, abs=0.03
    )

    tab.locator("input[type=file]").set_input_files({"name": "a.pdf", "mimeType": "", "buffer": b"%PDF"})
    expect(tab.locator("#draft-outcome")).to_contain_text("it is not a .tex", timeout=LONG)

    opened = box.input_value()
    tab.reload()
    expect(box).to_have_value(opened)
    press(tab, "Bring back my draft")
    expect(box).to_have_value(draft)


def test_a_slow_step_can_be_stopped_or_skipped(tab, site):
    tab.add_init_script(STUCK)
    tab.goto((site / "book/check.html").as_uri())
    tab.locator("#draft").fill("$$ x x = x^2 $$\n$$ x + x = 2x $$")
    press(tab, "Check")
    tab.get_by_text("Checking line 1").wait_for(timeout=LONG)
    press(tab, "Stop")
    assert verdict_in(tab) == "Stopped."
    press(tab, "Check")
    tab.get_by_role("button", name="Skip this step").click(timeout=LONG)
    assert verdict_in(tab) == "1 proved, 0 refuted, 1 undecided."


def recipes(site, page):
    script = Path(site, page).with_suffix(".recipes.js").read_text(encoding="ascii")
    return json.loads(script[script.index("[") : -1])


def test_each_step_can_be_edited_and_put_back(tab, site):
    tab.goto((site / SQUARES).as_uri())
    steps = tab.locator(".tagged-equation", has_text="✓")
    assert tab.locator(".tagged-equation .edit-step").count() == steps.count() > 20
    editor, step = tab.locator(".editor"), steps.filter(has_text="A17")
    press(step, "Edit this step")
    expect(step).to_be_hidden()
    text = editor.locator("textarea").input_value()
    press(editor, "Check")
    assert verdict_in(editor) == "✓ Proved. "  # it needs Q, f, m and n > 1 from far above

    editor.locator("textarea").fill(slip := text.replace("n_1", "n"))
    press(editor, "Check")
    recipe = recipes(site, SQUARES)[int(step.locator("button").get_attribute("data-number"))]
    native = json.loads(reply(json.dumps({"step": slip, "recipe": recipe})))
    assert verdict_in(editor).startswith(f"✗ Refuted: {native['message']}")

    editor.locator("textarea").fill(MARKUP)
    press(editor, "Check")
    assert "could not be read" in verdict_in(editor)
    assert not editor.locator("img, a").count()
    press(editor, "Put back")
    expect(step).to_be_visible()
    expect(editor).to_have_count(0)


def test_each_exercise_is_marked(tab, site):
    tab.goto((site / SQUARES).as_uri())
    answers = [
        ("48", "64"),
        (r"(n-1)s^2 + n\bar y^2", r"n s^2"),
        ("32.8", r"\frac{1}{3}"),
        (r"\frac{n_1 k}{n_1 + k}(z - m)^2", "k (z - m)^2"),
        (r"\frac{\sum_i x_i y_i}{n_0 + \sum_i x_i^2}", "0"),
    ]
    for form, (right, wrong) in zip(tab.locator("form.exercise").all(), answers, strict=True):
        for answer, heading in [(wrong, "✗ Not yet"), (right, "✓ Right")]:
            form.locator("input").fill(answer)
            press(form, "Mark")
            assert verdict_in(form).startswith(heading)
    expect(form.locator("mjx-mfrac").first).to_be_visible()


def test_the_site_carries_the_licences_of_what_it_runs(site):
    texts = {path.stem: path.read_text(encoding="utf-8") for path in site.glob("_static/licences/*.txt")}
    assert set(texts) == {"pyodide", "python", "mathjax", "sympy", "mpmath", "charset_normalizer"}
    assert "Mozilla Public License" in texts["pyodide"]
