import csv
import json
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

from bayesteps.cli import main

TEXTS = {
    "right": "$$ a + a = 2a $$",
    "wrong": "Then\n$$ a + a = 3a $$",
    "open": "$$ A \\otimes B = 1 $$",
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
    common = {"file": "a.tex", "line": 1, "inline": False, "status": "proved"}
    assert json.loads(capsys.readouterr().out) == [
        common | {"conditions": [], "message": "", "basis": ["the assumptions", "the ∝ is in x"]},
        common | {"conditions": ["n > 1"], "message": "if n > 1", "basis": []},
    ]


def test_a_bad_file_among_many_stops_nothing(folder, capsys):
    (folder / "binary.txt").write_bytes(bytes(range(255)))
    (folder / "broken.ipynb").write_text("{")
    assert main(["check", "."]) == 2
    out, errors = capsys.readouterr()
    assert "binary.txt: error: it is not text" in errors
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


def test_a_folder_names_what_it_passed_over(folder, capsys):
    (project := folder / "project").mkdir()
    (project / "main.tex").write_text(r"Let $R = 2x$. \input{part}")
    (project / "part.tex").write_text(r"\[ R/2 = x \]")
    (project / "main.pdf").write_text("")
    assert main(["check", "project"]) == 0
    out, errors = capsys.readouterr()
    assert out.endswith("main.tex: 1 proved, 1 defined, 0 refuted\n")
    assert "main.pdf" in errors
    (project / "second.docx").write_text("")
    assert main(["check", "project"]) == 3
    assert "second.docx" in capsys.readouterr().err


def command(*arguments):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-m", "bayesteps", "check", *arguments], **pipes)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows reports a closed pipe in its own way")
def test_a_closed_pipe_is_no_traceback():
    with command("wrong.md") as process:
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.skipif(sys.platform != "linux", reason="it finds the workers in /proc")
def test_a_killed_command_leaves_no_worker(folder):
    (folder / "long.md").write_text("".join(f"$$ (a+b+c)^9 = {k} a + b + c $$\n\n" for k in range(3_000)))
    with command("right.md", "long.md", "long.md") as process:
        process.stdout.readline()
        workers = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
        process.kill()
    assert workers

    def is_running(pid):
        try:
            return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
        except OSError:
            return False

    deadline = time.monotonic() + 20
    while any(map(is_running, workers)) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not any(map(is_running, workers))


KEY = r"""$$ y_i \sim Poisson(\lambda), \quad \lambda \sim Gamma(a, b) $$
Here $a = 2$, $b = 1$, $n = 5$ and $\bar y = 4$. A secret remark.
<!-- bayesteps: goal the mean -->
$$ E[\lambda \mid y] = \frac{a + n \bar y}{b + n} = 22/6 $$
"""


@pytest.fixture
def a_class(tmp_path_factory):
    tmp_path = tmp_path_factory.mktemp("class")
    files = {
        "key.md": KEY,
        "ann/work.md": r"$$ E[\lambda \mid y] = 11/3 $$",
        "=1+1;@x.md": r"$$ E[\lambda \mid y] = 11 $$" + '\n$$ u = <img src=x onerror="oops()"> $$',
        "short.md": r"$$ p(\lambda \mid y) \propto p(\lambda) p(y \mid \lambda) $$",
        "binary.tex": "\0\0\0",
        "scan.pdf": "%PDF",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    return tmp_path


def test_a_class_gets_a_row_and_a_page_each(a_class, capsys):
    outputs = ["--csv", str(a_class / "marks.csv"), "--html", str(a_class / "pages")]
    for _ in range(2):  # what the first run writes is no part of the second
        assert main(["check", str(a_class), "--key", str(a_class / "key.md"), *outputs]) == 2
    assert "4 files: 1 reach every goal" in capsys.readouterr().out
    with (a_class / "marks.csv").open(encoding="utf-8-sig") as file:
        rows = {Path(row.pop("file")).as_posix(): row for row in csv.DictReader(file)}
    assert {name: row["goals reached"] for name, row in rows.items()} == {
        "'=1+1;'@x.md": "0",
        "ann/work.md": "1",
        "binary.tex": "",
        "scan.pdf": "",
        "short.md": "0",
    }
    assert rows["'=1+1;'@x.md"]["first slip"].startswith("line 1, refuted: ")
    assert "not text" in rows["binary.tex"]["error"]
    assert "not a .tex" in rows["scan.pdf"]["error"]

    page = BeautifulSoup((a_class / "pages/=1+1;@x.md.html").read_text(encoding="utf-8"), "html.parser")
    assert page.select(".refuted math")
    assert not page.select("img, script, link, [src], [href]")
    assert not re.search(r"3\.6|22|11/3|secret", page.ol.get_text(" "))


def test_one_file_needs_every_goal_for_status_0(a_class):
    statuses = [
        main(["check", str(a_class / own), "--key", str(a_class / "key.md")]) for own in ("ann", "short.md")
    ]
    assert statuses == [0, 3]


def test_nothing_is_marked_against_a_wrong_key(a_class, capsys):
    (a_class / "key.md").write_text(KEY.replace("22/6", "22/5"))
    assert (
        main(["check", str(a_class), "--key", str(a_class / "key.md"), "--csv", str(a_class / "m.csv")]) == 2
    )
    assert "key.md:4: refuted" in capsys.readouterr().err
    assert not (a_class / "m.csv").exists()


def test_a_table_is_not_written_over_a_document(a_class):
    assert main(["check", str(a_class / "ann"), "--csv", str(a_class / "key.md")]) == 2
    assert (a_class / "key.md").read_text() == KEY


def test_a_pattern_is_expanded_where_the_shell_has_not(a_class, capsys):
    main(["check", str(a_class / "*.md")])
    assert "3 files" in capsys.readouterr().out
