import html

import pytest
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

from bayesteps.sampling.tables import Table, rounded


@pytest.mark.parametrize(
    ("value", "spread", "text"),
    [
        (3.0366804, 0.345, "3.037"),
        (-1e-17, 0.345, "0.000"),
        (62502.6756, 42000, "62503"),
        (5.8593415e10, 1.5e10, "5.86e+10"),
        (1e-170, 3e-151, "0"),
        (1.23456, 1 - 1e-16, "1.23"),
        (1.23456, 1 + 2e-16, "1.23"),
        (2.5, 0, "2.5"),
        (float("inf"), 1, "inf"),
    ],
)
def test_rounding_follows_the_spread(value, spread, text):
    assert rounded(value, spread) == text


@pytest.mark.parametrize("label", ["<b>x</b>", "$5 or $6", "a|b", "``x`", "*a* [b](c)", "{eq}`x`", "&amp;"])
def test_a_label_stays_text_in_markdown(label):
    markdown = Table([label], {"mean": [1.0]})._repr_markdown_()
    page = MarkdownIt("commonmark").enable("table").use(dollarmath_plugin).render(markdown)
    assert f"<code>{html.escape(label, quote=False)}</code></td>" in page
    assert page.count("<td") == 2


def test_control_characters_are_spelled_out():
    table = Table(["a\nb\x1b[2J"], {"mean": [1.0]})
    assert r"a\nb\x1b[2J" in repr(table)
    assert r"a\nb\x1b[2J" in table._repr_markdown_()


def test_a_long_table_is_cut_short_only_on_show():
    table = Table([f"row{k}" for k in range(500)], {"mean": range(500)})
    assert len(repr(table).splitlines()) == 22
    assert "20 of 500 rows" in repr(table)
    assert table.to_pandas().loc["row499", "mean"] == table["row499"]["mean"] == 499


def test_a_wide_table_continues_in_a_second():
    markdown = Table(["x"], {name: [1.0] for name in "abcdefg"})._repr_markdown_()
    assert [table.splitlines()[0] for table in markdown.split("\n\n")] == [
        "|  | a | b | c | d | e |",
        "|  | f | g |",
    ]
