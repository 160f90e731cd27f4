"""A class of 200, marked from the command line. Each student has their own letters, and most have a slip."""

import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

WORK = r"""\documentclass{article}\begin{document}
\section*{Problem 1}
The model is \[ DATA_i \mid MEAN \sim \mathrm{Poisson}(MEAN), \quad MEAN \sim \mathrm{Gamma}(a, b). \]
Let $TOTAL = \sum_{i=1}^n DATA_i$. By Bayes' theorem,
\begin{align*}
p(MEAN \mid DATA) &\propto p(MEAN) \, p(DATA \mid MEAN) \\
&\propto MEAN^{a-1} e^{-b MEAN} \prod_{i=1}^n \frac{MEAN^{DATA_i} e^{-MEAN}}{DATA_i!} \\
&\propto MEAN^{a-1} e^{-b MEAN} MEAN^{TOTAL} e^{-n MEAN} \\
&= MEAN^{a + TOTAL - 1} e^{-(b + n) MEAN}.
\end{align*}
% bayesteps: goal the posterior
\[ MEAN \mid DATA \sim \mathrm{Gamma}(a + TOTAL, b + n) \]
% bayesteps: goal its mean
\[ E[MEAN \mid DATA] = \frac{a + TOTAL}{b + n} \]
\section*{Problem 2}
Now \[ z_i \mid \mu \sim N(\mu, \sigma^2), \quad \mu \sim N(m, \tau^2). \]
Let $PRECISION = \frac{n}{\sigma^2} + \frac{1}{\tau^2}$.
\begin{align*}
p(\mu \mid z) &\propto \exp\left(-\frac{(\mu - m)^2}{2\tau^2} - \frac{\sum (z_i-\mu)^2}{2\sigma^2}\right) \\
&\propto \exp\left(-\frac{PRECISION}{2} \mu^2 + \mu (m / \tau^2 + n \bar z / \sigma^2)\right)
\end{align*}
% bayesteps: goal the normal posterior
\[ \mu \mid z \sim N\left(\frac{m / \tau^2 + n \bar z / \sigma^2}{PRECISION}, \frac{1}{PRECISION}\right) \]
\end{document}
"""
NAMES = {"DATA": "yx", "MEAN": [r"\lambda", r"\theta"], "TOTAL": "STU", "PRECISION": "PAW"}
SLIPS = [
    ("", ""),
    ("b + n", "b + 1"),
    ("a + TOTAL", "a + TOTAL + 1"),
    (r"n \bar z", r"\bar z"),
    ("{1}{PRECISION}", "{PRECISION}{1}"),
    ("Gamma}(a, b)", "Gamma}(a, 2b)"),
    (r"\[ E[MEAN", r"% \[ E[MEAN"),
]


def written(text, choose):
    for name, letters in NAMES.items():
        text = text.replace(name, choose(letters))
    return text


def mark(folder):
    rng, key = random.Random(1), folder / "key.tex"
    key.write_text(written(WORK, lambda letters: letters[0]))
    work = "\n".join(own for own in WORK.splitlines() if "bayesteps" not in own)
    for number in range(200):
        (folder / f"{number:03}.tex").write_text(written(work.replace(*rng.choice(SLIPS)), rng.choice))
    outputs = ["--csv", folder / "marks.csv", "--html", folder / "feedback"]
    start = time.perf_counter()
    command = [sys.executable, "-m", "bayesteps", "check", folder, "--key", key, *outputs]
    print(subprocess.run(command, capture_output=True, text=True).stdout.splitlines()[-1])
    print(f"{time.perf_counter() - start:.0f} s by the clock")


def main():
    with tempfile.TemporaryDirectory() as name:
        mark(Path(name))
