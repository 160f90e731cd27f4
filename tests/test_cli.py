import json

import pytest

from bayesteps.cli import main

TEXTS = {
    "right": "$$ a + a = 2a $$",
    "wrong": "Then\n$$ a + a = 3a $$",
    "open": "$$ E[X] = 1 $$",
    "empty": "No maths.",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in TEXTS.items():
        (tmp_path / f"{name}.md").write_text(text)
    return tmp_path


@pytest.mark.parametrize(
    ("files", "status"),
    [
        ("right", 0),
        ("wrong", 1),
        ("open", 3),
        ("empty", 3),
        ("missing", 2),
        ("open wrong right", 1),
        ("right open", 3),
    ],
)
def test_exit_statuses(files, status):
    assert main(["check", *(f"{name}.md" for name in files.split())]) == status


def test_the_report_gives_the_place_the_step_a_counterexample_and_a_count(capsys):
    main(["check", "wrong.md"])
    place, step, counterexample, discrepancy, count = capsys.readouterr().out.splitlines()
    assert (place, step) == ("wrong.md:2: refuted", "    | $$ a + a = 3a $$")
    assert counterexample.startswith("    at a = ")
    assert discrepancy in ("    the ratio is 2/3", "    left − right is -a")
    assert count.startswith("wrong.md: 1 refuted")


def test_json_and_options(folder, capsys):
    (folder / "a.tex").write_text(r"\[ \sqrt{x^2} e^z \propto x \] \[ \frac{n-1}{n-1} = 1 \]")
    assert main(["check", "a.tex", "--json", "--assume", "x > 0", "--wrt", "x"]) == 0
    assert json.loads(capsys.readouterr().out) == [
        {"file": "a.tex", "line": 1, "status": "proved", "conditions": [], "message": ""},
        {"file": "a.tex", "line": 1, "status": "proved", "conditions": ["n > 1"], "message": "if n > 1"},
    ]


def test_a_bad_file_among_many_stops_nothing(folder, capsys):
    (folder / "latin.txt").write_bytes("$$ µ = µ $$".encode("latin-1"))
    (folder / "broken.ipynb").write_text("{")
    assert main(["check", "."]) == 2
    out, errors = capsys.readouterr()
    assert "latin.txt: error: it is not UTF-8" in errors
    assert "broken.ipynb: error: it is not a Jupyter notebook" in errors
    assert out.splitlines()[-2].endswith("first refuted at wrong.md:2")
    assert out.splitlines()[-1] == "6 files: 1 proved, 1 refuted, 1 unread; 2 could not be checked"


def test_a_bad_option_is_bad_usage(capsys):
    assert main(["check", "right.md", "--assume", "a +"]) == 2
    assert "--assume" in capsys.readouterr().err


def test_a_step_that_outlasts_its_time_is_given_up(folder, capsys):
    model = r"$$ y_i \sim N(\mu, v), \quad \mu \sim N(0, v), \quad v \sim IG(a, b) $$"
    (folder / "slow.md").write_text(model + r"$$ p(y) = a b $$")
    assert main(["check", "slow.md", "--json", "--timeout", "0.02"]) == 3
    last = json.loads(capsys.readouterr().out)[-1]
    assert (last["status"], last["message"]) == ("undecided", "the time limit for one step was reached")
