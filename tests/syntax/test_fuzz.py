"""Whatever the text, the answer is a verdict or a ReadError, never a traceback."""

import random
import re

import pytest

import bayesteps as bs
from bayesteps.checking.documents.judging import FAILED

PIECES = [
    r"a",
    r"x",
    r"y",
    r"n",
    r"i",
    r"p",
    r"e",
    r"d",
    r"N",
    r"0",
    r"1",
    r"2",
    r"0.5",
    r"+",
    r"-",
    r"/",
    r"(",
    r")",
    r"[",
    r"]",
    r"{",
    r"}",
    r"|",
    r",",
    r";",
    r"^",
    r"_",
    r"!",
    r"'",
    r"&",
    r"\\",
    r"=",
    r"=",
    r"\propto",
    r"\sim",
    r"<",
    r"\mid",
    r"\cdot",
    r"\frac",
    r"\sqrt",
    r"\sum",
    r"\prod",
    r"\int",
    r"\log",
    r"\exp",
    r"\Gamma",
    r"\bar",
    r"\hat",
    r"\mu",
    r"\sigma^2",
    r"y_i",
    r"y_{ij}",
    r"\infty",
    r"\left(",
    r"\right)",
    r"\text{if}",
    r"\mathrm{d}",
    r"\partial",
    r"\binom",
    r"\choose",
    r"\ldots",
    r"\quad",
    r"\underbrace",
    r"\boxed",
    r"\begin{aligned}",
    r"\end{aligned}",
    r"\in",
    r"\mathbb{R}",
    r"\implies",
    r"²",
    r"μ",
    r"%",
    r"$",
    r"\tag",
    r"~",
    r":",
    r".",
    r"^T",
]
SEEDS = [
    r"p(\mu \mid y) \propto \prod_{i=1}^n N(y_i \mid \mu, \sigma^2) \cdot p(\mu)",
    r"\int_0^\infty x^{a-1} e^{-x} \, dx = \Gamma(a), \quad a > 0",
    r"\frac{d}{d\mu} \sum_{i=1}^n (y_i - \mu)^2 = 0 \implies \hat\mu = \bar y",
    r"F(x) = \log {n \choose x} = \log n! - \log x! - \log (n-x)!",
    r"z_j \mid \mu \sim t_2(\mu, s^2), \quad j = 1, \ldots, J",
]
MODEL = r"$$ y_i \sim N(\mu, \sigma^2), \quad \mu \sim N(0, 1) $$ "


def noise(rng):
    return " ".join(rng.choices(PIECES, k=rng.randint(1, 14))) + rng.choice([" = x", ""])


def damaged(rng):
    pieces = re.findall(r"\\[a-zA-Z]+|\\.|\S", rng.choice(SEEDS))
    for _ in range(rng.randint(1, 2)):
        at = rng.randrange(len(pieces))
        pieces[at : at + rng.randint(0, 1)] = rng.choices(PIECES, k=rng.randint(0, 1))
    return " ".join(pieces)


@pytest.mark.parametrize(("make", "count"), [(noise, 400), (damaged, 100)])
def test_no_text_gives_a_traceback(make, count):
    rng = random.Random(make.__name__)
    statuses = set()
    for _ in range(count):
        text = make(rng)
        report = bs.check_text(f"{MODEL} $$ {text} $$")
        statuses |= {finding.status for finding in report.findings}
        assert FAILED not in report.text() + report._repr_markdown_(), text
        try:
            statuses.add(bs.check(text).status)
        except bs.ReadError as error:
            assert str(error)
    assert statuses >= {"unread", "undecided"}
