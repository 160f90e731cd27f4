import doctest
import re
from pathlib import Path

from bayesteps.cli import main

README = Path(__file__).parents[1] / "README.md"


def block(language):
    return re.search(rf"```{language}\n(.*?)```", README.read_text(encoding="utf-8"), re.DOTALL)[1]


def test_the_python_examples_run():
    failed, attempted = doctest.testfile(str(README), module_relative=False, encoding="utf-8")
    assert attempted > 5
    assert not failed


def test_the_command_prints_what_is_shown(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("homework.tex").write_text(block("latex"))
    command, _, shown = block("console").partition("\n")
    assert main(command.split()[2:]) == 1
    assert capsys.readouterr().out == shown
