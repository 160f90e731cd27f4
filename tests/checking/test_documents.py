import json

import pytest

import bayesteps as bs
from bayesteps.checking import arguments, claims
from bayesteps.reading.claims import pose
from bayesteps.reading.context import Context

POISSON = (
    r"$$ y_i \sim \mathrm{Poisson}(\lambda), \quad i = 1, \ldots, n, \qquad \lambda \sim Gamma(a, b) $$"
    + "\n"
)
BINOMIAL = r"Let $y | \theta \sim Bin(n, \theta)$ and $\theta \sim Beta(1, 1)$. "
LETTERS = {"proved": "P", "defined": "D", "refuted": "R", "undecided": "?", "unread": "U"}


def marks(text, name="notes.md", **options):
    """One letter for each displayed relation."""
    findings = bs.check_text(text, name=name, **options).findings
    return "".join(LETTERS[own.status] for own in findings if not own.inline)


def displays(*lines):
    return "\n\n".join(f"$$ {line} $$" for line in lines)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        # Chains
        (displays("(a+b)^2", "= a^2 + 2ab + b^2", r"= a(a + 2b) + b^2."), "PP"),
        (displays("= a"), "U"),
        (displays(r"(a+b)^2 &= a^2 + 2ab \\ &\quad + b^2 \\ (a-b)^2 &= a^2 - b^2"), "PR"),
        (displays(r"2ab = {} & 2 \cdot \\ & a \times \\ & \times b"), "P"),
        (displays(r"a + a &= 2a & b + b &= 3b"), "PR"),
        (displays(r"a + a &= 2a && \text{by (3), as before} \\ &= a \cdot 2 \quad (4)"), "PP"),
        (displays(r"\boxed{\underbrace{a + b}_{\text{sum}} \cdot 2 = 2a + 2b} \tag{1} \label{eq:a=b}"), "P"),
        # One slip is reported once
        (displays(r"(a+b)^2 &= a^2 + b^2 \\ &= b^2 + a^2 \\ &= a \cdot a + b^2"), "RPP"),
        (displays("(a+b)^2 = a^2 + b^2", "(a+b)^2 = b^2 + a^2"), "R?"),
        # Definitions
        (displays("(x+1)^2 = x^2 + R", "R = 2x + 1"), "PD"),
        (displays("(x+1)^2 = x^2 + R") + " where $R = 2x + 1$.", "P"),
        (displays("R = 2x + 1", "R = x + x + 1", "R = 2x"), "DPR"),
        ("Let $R = 2x$." + displays("R = 2x"), "D"),
        ("Let $R = 2x$." + displays("R = 3x"), "R"),
        (displays(r"\sum_i y_i = T", r"T/n = \bar y"), "DP"),
        (displays(r"\hat\mu = \arg\max_\mu L(\mu) = \bar y", r"n\hat\mu = \sum y_i"), "DUP"),
        (displays(r"b = \operatorname{vec}(X \otimes X)", "2b = b + b"), "UP"),
        (displays(r"b = (X^T X)^{-1} X^T y", "X^T X b = X^T y"), "DP"),
        ("At $x = c$ it vanishes." + displays("(x-c)^2 = x^2 - c^2"), "?"),
        ("At $x = c$ we have" + displays("(x-c)^2 = x^2 - c^2"), "P"),
        (displays("(x+1)^2 = x^2 + 2x + C"), "?"),
        (displays(r"\sum (y_i - \bar y)^2 + 1 = S + 1") + " where $S$ is the sum of squares.", "?"),
        (displays(r"\sum (y_i - \mu)^2 = \sum (y_i - \bar y)^2 + (\bar y - \mu)^2", r"\mu = \bar y"), "??"),
        # Numbers put in
        (
            BINOMIAL
            + "Here $n = 10$, $y = 7$."
            + displays(r"\theta | y \sim Beta(8, 4)", r"\theta | y \sim Beta(8, 3)"),
            "PR",
        ),
        (BINOMIAL + "Seven of ten." + displays(r"\theta | y \sim Beta(8, 4)"), "?"),
        (POISSON + displays(r"\lambda | y \sim Gamma(a + n\bar y, 1 + n)") + " Later $b = 1$.", "DD?"),
        (
            r"With $\sum x_i = 0$," + displays(r"\sum (x_i - \bar x)^2 = \sum x_i^2", r"\sum (x_i - 1) = n"),
            "PR",
        ),
        (displays(r"\frac{n \bar x}{n + 0.01} = \frac{\bar x}{n + 0.01}"), "R"),
        ("Here $a = 2$ and $n = 10$." + displays("a + n/2 = 2 + 5 = 7", "a n = 2 \\cdot 10 = 21"), "PPPR"),
        ("Take $n = 1$." + displays(r"\sum_i \mu + n = \mu + n"), "?"),
        (displays(r"\frac{10}{3} = 3.33", r"\frac{10}{3} = 3.63"), "PR"),
        # Models
        (POISSON + displays(r"p(\lambda | y) \propto \lambda^{a + n\bar y - 1} e^{-(b+n)\lambda}"), "DDP"),
        (
            POISSON
            + displays(r"p(\lambda | y_1, \ldots, y_n) \propto \lambda^{a + n\bar y - 1} e^{-(b+1)\lambda}"),
            "DDR",
        ),
        (POISSON + displays(r"p(y) = \int p(y | \lambda) p(\lambda) \, \mathrm{d}\lambda"), "DDP"),
        (
            POISSON
            + displays(r"\log p(\lambda | y) = (a + n\bar y - 1)\log\lambda - (b+n)\lambda + \text{const}"),
            "DDP",
        ),
        (
            POISSON
            + displays(r"\log p(\lambda | y) = (a + n\bar y)\log\lambda - (b+n)\lambda + \text{const}"),
            "DDR",
        ),
        (
            POISSON
            + displays(
                r"p(y, \lambda) = \prod_i p(y_i | \lambda) \cdot \frac{b^a}{\Gamma(a)}"
                r" \lambda^{a-1} e^{-b\lambda}"
            ),
            "DDP",
        ),
        (POISSON + displays(r"p(\lambda | x) \propto \lambda"), "DDU"),
        (
            displays(
                r"p(\theta | y) = Beta(a + y, b + n - y)",
                r"Y \sim Bin(n, \theta)",
                r"p(\theta) = Beta(\theta; a, b)",
            ),
            "PDD",
        ),
        (
            displays(
                r"f(x | \theta) = \theta e^{-\theta x}, \quad x > 0",
                r"\prod_i f(x_i | \theta) = \theta^n e^{-n\theta\bar x}",
            ),
            "DDP",
        ),
        (
            "With $\\tau = 1/\\sigma^2$,"
            + displays(
                r"y \sim N(0, \sigma^2)", r"\tau \sim Ga(a, b)", r"\tau | y \sim Ga(a + 1/2, b + y^2/2)"
            ),
            "DDP",
        ),
        (
            "## Problem 1\n"
            + POISSON
            + displays("c = a + n")
            + "\n\n## Problem 2\n"
            + displays(
                r"y_i \sim Exp(\lambda)",
                r"\lambda \sim Gamma(a, b)",
                r"c = b + n\bar y",
                r"\lambda | y \sim Gamma(a + n, c)",
            ),
            "DD?DDDP",
        ),
        (
            BINOMIAL
            + displays(r"\theta | y \sim Beta(y + 1, n - y + 1)")
            + r" Now take $\theta \sim Beta(2, 2)$."
            + displays(r"\theta | y \sim Beta(y + 2, n - y + 2)", r"p(\theta | y) = Beta(y + 1, n - y + 1)"),
            "PPR",
        ),
        (
            displays(
                r"y_i = a + b x_i + \epsilon_i, \quad \epsilon_i \sim N(0, v)",
                r"p(y_i) = N(y_i | a + b x_i, v)",
            ),
            "DDP",
        ),
        (
            displays(
                r"y_i \sim N(\mu, 1)",
                r"\mu \sim N(0, 1)",
                r"\tilde y | y \sim N(\frac{n\bar y}{n+1}, \frac{1}{n+1})",
            ),
            "DDR",
        ),
        (displays(r"X \sim N(\mu, 1)", r"f_X(x) = e^{-(x - \mu)^2/2}"), "DR"),
        (POISSON + displays(r"L(\lambda) = \lambda^{\sum y_i} e^{-\lambda}"), "DDR"),
        (POISSON + displays(r"\ell(\lambda) = \sum y_i \log\lambda - n\lambda"), "DDP"),
        (POISSON + displays(r"\log p(y | \lambda) \propto \sum y_i \log\lambda - n\lambda"), "DDP"),
        (
            displays(
                r"\theta_j \sim N(\mu, 1)",
                r"\mu \sim N(0, 1)",
                r"\mu | \theta \sim N(\frac{n\bar\theta}{n+1}, \frac{1}{n+1})",
            ),
            "DDP",
        ),
        # Equations being solved
        (
            displays(r"\ell(t) = n \log t - t \sum x_i", r"\ell'(t) = n/t - \sum x_i")
            + " Setting this to zero,"
            + displays(r"\hat t = \bar x"),
            "DPR",
        ),
        (displays(r"\frac{n}{\hat t} - S = 0", r"\hat t = \frac{n}{S}"), "DP"),
        (displays(r"a/b = \bar x", r"a/b^2 = s^2", r"b = \bar x/s^2"), "???"),
        (displays(r"\frac{d}{dt}(n \log t - t S) = 0", r"\frac{n}{t} = S", r"\hat t = \frac{n}{S}"), "DPP"),
        (displays(r"\frac{d}{dt}(n \log t - t S) = 0 \implies t = \frac{S}{n}"), "DR"),
        (displays(r"2z + 3 &= 7z \\ 3 &= 5z \\ z &= 3/5"), "DPP"),
        (displays(r"a + b &= 3 \\ a - b &= 1"), "??"),
        (displays(r"\frac{n}{t} - S = 0"), "?"),
        (displays(r"\sum_i w_i (y_i - \bar y) = 0"), "?"),
        (displays(r"\frac{d}{dt}(n \log t - t S) = n/t - S", r"n/t = S", r"n = tS"), "PPP"),
        (
            displays(
                r"\frac{\partial}{\partial a} \sum (y_i - a x_i - b)^2 &= 0 \\"
                r"0 &= \sum x_i (y_i - a x_i - b) \\ 0 &= \sum (y_i - a x_i - b)"
            ),
            "DP?",
        ),
        # What is not read
        (POISSON + displays(r"p(y | m_1) = p(y | m_0)"), "DDU"),
        (displays(r"\mathrm{LME}(m_1) = a + b", r"\mathrm{LME}(m_1) - \mathrm{LME}(m_0) = 0"), "?U"),
        (displays(r"R(a) = \sum \epsilon_i^2 = \sum (y_i - a)^2", r"R'(a) = 0 \cdot a"), "??U"),
        (displays(r"x_i \sim Zeta(s)", r"s \sim Exp(1)", r"p(s | x) \propto e^{-s}"), "UDU"),
        (displays(r"\frac{s_{xy}}{s_x^2} = \frac{\sum (x_i - \bar x) y_i}{\sum (x_i - \bar x)^2}"), "P"),
        (displays(r"2a + 2a = \sup(4a, 4a) = 8a"), "UR"),
        (displays(r"E[X] = \frac{2a}{2b} = \frac{a}{b}"), "UP"),
        (displays(r"A = \operatorname{diag}(1, 2)", "a + a = 2a"), "UP"),
        (displays(r"\text{posterior} \propto \text{prior} \times \text{likelihood}"), "U"),
        (displays(r"e^x \approx 1 + x", r"x^2 \ge 0"), "UP"),
        (displays(r"\sum_i y_i = y_1 \quad \text{if } n = 1"), "PD"),
        ("$$ a = \n\nThe text goes on.\n\n$$ b + b = 2b $$", "UP"),
        # Assumptions, and what is skipped
        (displays(r"\sqrt{x^2} = x"), "?"),
        (displays(r"\sqrt{x^2} = x, \quad x > 0"), "PD"),
        ("<!-- bayesteps: assume x > 0 -->\n" + displays(r"\sqrt{x^2} = x"), "P"),
        ("<!-- bayesteps: assume x -->\n" + displays("x + x = 2x"), "UP"),
        ("<!-- bayesteps: wrt x -->\n" + displays(r"e^{x + z} \propto e^x", r"e^{x + z} \propto e^x"), "P?"),
        ("---\ntitle: $$1 = 2$$\n---\n```{r}\n$$1 = 2$$\n```\n`$$1 = 2$$` <!-- $$1 = 2$$ --> $$1 = 1$$", "P"),
        ("```{math}\n:label: a\n1 + 1 = 2\n```\n> $$\n> 2 + 2\n> = 4\n> $$", "PP"),
        ("It costs $5 or $6, and fit$mu is R. $$(μ − ȳ)² = μ² − 2μȳ + ȳ²$$", "P"),
    ],
)
def test_markdown(text, expected):
    assert marks(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"\newcommand{\sq}[1]{\left(#1\right)^2} \[ \sq{a+b} = \sq{b+a} \]", "P"),
        (r"\newcommand\s[1][i]{\sum_{#1=1}^n} \[ \s y_i = \s[j] y_j \]", "P"),
        (r"\def\h#1{\frac{#1}{2}} \[ \h a + \h a = a \] \def\h#1{#1} \[ \h a + \h a = a \]", "PR"),
        (r"\DeclareMathOperator{\Ga}{Ga} \[ \Ga(x; 1, b) = b e^{-bx} \]", "P"),
        (r"\def\be{\begin{equation}}\def\ee{\end{equation}} \be 1 + 1 = 3 \ee", "R"),
        ("% \\[ 1 = 2 \\]\n50\\% \\begin{gather*} 1 = 1 % = 2\n \\\\ 2 = 2 \\end{gather*}", "PP"),
        (r"\begin{verbatim} \[ 1 = 2 \] \end{verbatim} \iffalse \[ 1 = 2 \] \fi a \\[2pt] \[ 1 = 1 \]", "P"),
        (r"\begin{equation} \begin{split} a + a & = 2a \\[1ex] & = 3a \end{split} \end{equation}", "PR"),
        (r"\begin{eqnarray} a + a & = & 2a \nonumber \\ & = & a \cdot 2 \end{eqnarray}", "PP"),
        ("% bayesteps: assume Gamma: scale\n" + r"\[ Ga(x; 1, b) = e^{-x/b}/b \]", "P"),
    ],
)
def test_latex(text, expected):
    assert marks(text, "notes.tex") == expected


@pytest.mark.parametrize(
    "text",
    [
        r"\[ 9^{9^{9^9}} = 1 \]",
        r"\[ (a+b+c)^{5000} = (a+b+c)^{4999} (a+b) + c (a+b+c)^{4999} \]",
        r"\def\a{\a\a} \[ \a = 1 \]",
        r"\def\a#1{#1#1#1#1#1#1#1#1} \[ \a{\a{\a{\a{\a{\a{\a{x}}}}}}} = 1 \]",
        r"\[ " + "(" * 10_000 + r"x = 1 \]",
        r"\[ " + "{" * 10_000 + r"x = 1 \]",
        r"\[ " + "{" * 3_000 + "x" + "}" * 3_000 + r" = 1 \]",
        r"\[ " + r"\log " * 3_000 + r"x = 1 \]",
        r"\[ " + r"\sum_{i=1}^n " * 30 + r"y_i + x = x \]",
        r"\[ " + "x + " * 50_000 + r"x = x \]",
        r"\[ " + "9" * 5_000 + r" = 1 \]",
        r"\[" * 3_000,
        "".join(rf"$a_{{{k}}} = a_{{{k - 1}}}^2 + a_{{{k - 1}}}$ " for k in range(1, 60))
        + r"\[ a_{59} + x = x \]",
    ],
    ids=lambda text: text[:24],
)
def test_what_is_past_the_limits_is_left_open_and_the_rest_is_checked(text):
    found = marks(text + "\n\nNow a fair step: $$ b + b = 2b $$", "notes.tex")
    assert found[-1] == "P"
    assert set(found[:-1]) <= {"U", "?"}
    assert found[:-1]


def test_lines_are_those_of_the_right_sides_however_the_file_was_saved(tmp_path):
    text = "Text.\n$$\n(a+b)^2\n=\na^2 + 2ab + b^2\n\\\\ = a^2 + b^2\n$$\n"
    (tmp_path / "windows.Rmd").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    report = bs.check_file(tmp_path / "windows.Rmd")
    assert [(finding.line, finding.status) for finding in report.findings] == [(5, "proved"), (6, "refuted")]


def test_a_notebook_is_read_by_its_markdown_cells(tmp_path):
    cells = [
        ("markdown", ["$\\newcommand{\\t}{2}$ Let $R = \\t x$."]),
        ("code", ["'$$1 = 2$$'"]),
        ("markdown", "So\n$$R = x$$"),
    ]
    notebook = {"cells": [{"cell_type": kind, "source": source} for kind, source in cells]}
    (tmp_path / "a.ipynb").write_text(json.dumps(notebook))
    _, finding = bs.check_file(tmp_path / "a.ipynb").findings
    assert (finding.cell, finding.line, finding.status) == (3, 2, "refuted")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(tmp_path, encoding):
    (tmp_path / "a.md").write_text("Schön – “so”: $$ µ² = µ × µ = µ · 2 $$", encoding)
    assert [own.status for own in bs.check_file(tmp_path / "a.md").findings] == ["proved", "refuted"]


def test_input_is_followed_only_inside_the_folder(tmp_path):
    (project := tmp_path / "project" / "parts").mkdir(parents=True)
    (tmp_path / "outside.tex").write_text(r"\[ 1 = 2 \]")
    (project / "one.tex").write_text("\n" r"\[ R/2 = \twice/2 \] \input{main}")
    (project.parent / "main.tex").write_text(
        r"\def\twice{2x} Let $R = 2x$. \input{parts/one} \input{../outside} \input{missing}"
    )
    report = bs.check_file(project.parent / "main.tex")
    _, inside, outside, missing = report.findings
    assert (inside.file, inside.line, inside.status) == (str(project / "one.tex"), 2, "proved")
    assert "outside the folder" in outside.verdict.message
    assert "no such file" in missing.verdict.message
    assert report.exit_status == 3


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("$$ a + a = 2a $$ and $b + b = 2b$", 0),
        ("$$ a + a = 2a $$ and $b + b = 3b$", 1),
        (r"$$ 2 + 2 = 5 \Rightarrow 4 = 5 $$", 1),
        ("It costs $5. $$ 1 + 1 = 2 $$ Or $6. $$ 1 + 1 = 3 $$", 1),
        ("Let $R = 2x$.", 3),
        (BINOMIAL + displays(r"\hat\theta = n/y", "a + a = 2a"), 3),
        (displays("m = 3x", "(m + 1)^2 = m^2 + 2m + 1"), 3),
        ("With $n = 10$ and $y = 7$," + displays(r"\hat\theta = y/n", r"\hat\theta = 0.9"), 1),
        (displays(r"\partial_{\theta_K} \sum_{k=1}^{K-1} \theta_k = 1"), 1),
    ],
)
def test_exit_status_0_means_that_all_was_checked(text, status):
    assert bs.check_text(text).exit_status == status


def test_the_report_puts_the_worst_first_and_says_what_it_rests_on():
    steps = r"\lim_x f = 1", r"\sqrt{x^2} = x", r"\lim_x g = 2", r"\lambda | y \sim Gamma(a + n\bar y, b - n)"
    lines = bs.check_text(POISSON + displays(*steps), name="a").text().splitlines()
    assert [own.split()[:2] for own in lines if own[0] != " "][:3] == [
        ["a:8:", "refuted"],
        ["a:4:", "undecided"],
        ["a:2:", "unread:"],
    ]
    assert "    basis: line 1; Gamma takes its rate" in lines
    assert lines[-2].endswith("(also at 6)")


def test_a_rate_that_should_be_a_scale_is_named():
    report = bs.check_text(POISSON + displays(r"p(\lambda) \propto \lambda^{a-1} e^{-\lambda/b}"))
    assert "unless Gamma takes its scale" in report.findings[-1].verdict.message


def test_a_strangers_text_stays_text():
    text = "$$ \\text{<script>x</script>} = \\href{javascript:x}{1} \x1b[2J $$"
    text += " $$ a \\text{ <img src=x> y} = a $$"
    report = bs.check_text(text, name="<b>.md")
    assert "\x1b" not in report.text()
    assert "<" not in report._repr_markdown_()


@pytest.mark.parametrize(("divisor", "expected"), [("n", "DDDPP"), ("n - 1", "DDDPR")])
def test_each_estimate_goes_with_its_own_equation(divisor, expected):
    slopes = [rf"\frac{{\partial \ell(\mu, \sigma^2)}}{{\partial {x}}} = 0" for x in (r"\mu", r"\sigma^2")]
    variance = rf"\hat\sigma^2 = \frac{{1}}{{{divisor}}} \sum_i (y_i - \bar y)^2"
    assert marks(displays(r"y_i \sim N(\mu, \sigma^2)", *slopes, r"\hat\mu = \bar y", variance)) == expected


MISNAMED = displays("(y + 1)^2 = w^2 + 2w + 1")
TRACE = r"Let $\Sigma \succ 0$." + displays(r"\mathrm{tr}(\Sigma^{-1} \Sigma) = ?")
NESTED = displays(r"y \sim N(\mu, 1/\tau)", r"\mu \sim N(0, 1)", r"\tau \sim Gamma(1, 1)")


@pytest.mark.parametrize(
    ("text", "status"),
    [
        (MISNAMED, "refuted"),
        ("At the value $w$," + MISNAMED, "undecided"),
        ("Call it w." + MISNAMED, "undecided"),
        (TRACE.replace("?", "n"), "proved"),
        (TRACE.replace("?", "2n"), "refuted"),
        (TRACE.replace("?", "n^3"), "undecided"),
        (displays("H(X) - H(X | Y) = H(Y) - H(Y | X)"), "proved"),
        (displays("H(X) - H(X | Y) = H(Y) + H(Y | X)"), "refuted"),
        (NESTED + displays(r"\langle \tau \mu \rangle_{Gamma(a, b)} = \mu a / b"), "proved"),
        (NESTED + displays(r"\langle \tau \mu \rangle_{N(m, v)} = \tau m"), "proved"),
    ],
)
def test_a_near_miss_is_not_excused_by_words(text, status):
    assert bs.check_text(text).findings[-1].status == status


def test_a_matrix_equation_in_the_text_may_save_a_step():
    model, choice = displays(r"y \sim N(X\beta, \sigma^2 V)"), "Choose it well:" + displays(r"W V W^T = I_n")
    claim = "Let $z = W y$. Then" + displays(r"z \sim N(W X \beta, \sigma^2 I_n)")
    statuses = [bs.check_text(own + claim).findings[-1].status for own in (model, model + choice)]
    assert statuses == ["refuted", "undecided"]


def test_reading_on_does_not_change_what_a_claim_rests_on():
    context = arguments.told(Context(), "c = 2", "where")
    (claim,) = claims.claims_in(arguments.display_of("a = a").statements[0], [])
    pose(context, claim).reader.formula(arguments.display_of("c").statements[0].sides[0])
    assert not pose(context, claim).trace.entries


@pytest.mark.parametrize("conditions", [r"x > 0, \quad y > 0", r"y > 0, \quad x > 0"])
def test_conditions_at_the_end_of_a_display_hold_for_all_of_it(conditions):
    report = bs.check_text(rf"$$ \sqrt{{x^2}} = x, \quad \sqrt{{y^2}} = y, \quad {conditions} $$")
    assert [own.status for own in report.findings].count("proved") == 2
