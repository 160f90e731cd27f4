"""A line asked again from its recipe has the verdict that it had in its own place."""

import json

import pytest

import bayesteps as bs
from bayesteps.page import recipe_of, reply


def ask(**request):
    return json.loads(reply(json.dumps(request)))


@pytest.fixture(scope="module")
def lines():
    d = bs.Derivation(r"y_i \sim Poisson(\lambda)", r"\lambda \sim Gamma(a, b)", assume="Gamma: scale")
    d.define("S =", d.expr(r"\sum_i y_i"))
    d.assume("c > 0")
    found = [
        d.step(r"p(\lambda \mid y) \propto p(\lambda) \prod_i p(y_i \mid \lambda)"),
        d.step(r"\propto \lambda^{a + S - 1} e^{-(1/b + n) \lambda}"),
        d.step(r"\sqrt{c^2 t^2} = c t", assume="t > 0"),
        d.step(r"c u^2 \propto u^2", wrt="u"),
    ]
    d.equation("c x + 1 = 3")
    return [*found, d.step("c x = 2"), d.step("x = 2 / c")]


@pytest.mark.parametrize(
    ("at", "old", "new"),
    [
        (0, r"p(\lambda) ", ""),
        (1, "1/b", "b"),
        (2, "= c", "= -c"),
        (3, "o u^2", "o u"),
        (4, "2", "4"),
        (5, "/", ""),
    ],
)
def test_a_step_is_judged_in_its_own_context(lines, at, old, new):
    recipe, text = recipe_of(lines[at].verdict), lines[at].tex
    assert ask(step=text, recipe=recipe)["status"] == "proved"
    assert ask(step=text.replace(old, new), recipe=recipe)["status"] == "refuted"


def test_a_claim_on_its_own_keeps_what_it_was_told():
    recipe = recipe_of(bs.check(r"\sqrt{v} = s", where="v = s^2", assume="s > 0"))
    assert ask(step=r"\sqrt{4 v} = 2 s", recipe=recipe)["status"] == "proved"


def test_an_exercise_keeps_its_rules():
    formula = recipe_of(bs.Derivation(where="z = 2a").exercise("z + a = ?", using="a"))
    assert [ask(answer=own, recipe=formula)["status"] for own in ("3a", "2a", "z + a")] == [
        "right",
        "wrong",
        "unmarked",
    ]
    number = recipe_of(bs.exercises.Number(1 / 3, tolerance=0.02))
    assert [ask(answer=own, recipe=number)["status"] for own in ("0.33", "0.3")] == ["right", "wrong"]


def test_bare_formulas_keep_their_lines():
    found = ask(document="First,\n\na + a = 2a\nso\na a = 2a + 0 a", isTex=False, skipped=[1])["findings"]
    assert [(own["line"], own["status"]) for own in found] == [(3, "proved"), (5, "undecided")]


def test_what_cannot_be_read_says_why(lines, tmp_path):
    assert "ends too soon" in ask(step=r"\frac{a = b", recipe=recipe_of(lines[0].verdict))["error"]
    assert "limit" in ask(document="$a$ " * 600_000, isTex=False, skipped=[])["error"]
    assert "No such file" in ask(file=str(tmp_path / "gone.tex"))["error"]
