"""True steps are changed at random, and each verdict is held against independent arithmetic."""

import math
import random
import re
from fractions import Fraction

import pytest

import bayesteps as bs

# Each step is written once, in a small notation that becomes both LaTeX and Python:
# <a|b> is a fraction, P<a|b> a power, and S<.>, M<.>, E<.>, L<.> a sum, a product, exp and log.
STEPS = [
    "S<P<y-m|2>> = S<P<y-Y|2>>+n*P<Y-m|2>",
    "a*P<m-t|2>+n*P<Y-m|2> = (a+n)*P<m-<a*t+n*Y|a+n>|2>+<a*n|a+n>*P<Y-t|2>",
    "M<P<2*a|-<1|2>>*E<-<P<y-m|2>|2*a>>> = P<2*a|-<n|2>>*E<-<1|2*a>*S<P<y-m|2>>>",
    "M<b*E<-b*y>> = P<b|n>*E<-n*b*Y>",
    "L<M<P<a|y>*P<b|1-y>>> = n*Y*L<a>+(n-n*Y)*L<b>",
    "<E<-t>|P<1+E<-t>|2>> = <1|1+E<t>>*(1-<1|1+E<t>>)",
    "P<a|-(b+1)>*P<a|-<1|2>>*P<a|-<n|2>> = P<a|-(b+1+<n+1|2>)>",
    "S<(y-Y)*(y-t)> = S<P<y|2>>-n*P<Y|2>",
    "P<P<t|2>+2*t*m+P<m|2>|<1|2>>*P<P<t+m|2>|<1|2>> = P<t+m|2>",
    "<1|<1|a>+<n|b>>*(<t|a>+<n*Y|b>) = t+<n*a|n*a+b>*(Y-t)",
]
LATEX = {
    "": r"\frac{%s}{%s}",
    "P": r"\left(%s\right)^{%s}",
    "E": r"\exp\left(%s\right)",
    "L": r"\log\left(%s\right)",
}
LATEX |= {
    "S": r"\left(\sum_{i=1}^n \left(%s\right)\right)",
    "M": r"\left(\prod_{i=1}^n \left(%s\right)\right)",
}
PYTHON = {"": "((%s)/(%s))", "P": "math.pow(%s,%s)", "E": "math.exp(%s)", "L": "math.log(%s)"}
PYTHON |= {"S": "math.fsum(%s for y in ys)", "M": "math.prod(%s for y in ys)"}
SWAPS = {"+": "-", "-": "+", "1": "2", "2": "3", "n": "1", "a": "b", "b": "a", "m": "t", "t": "m", "Y": "m"}


def rendered(step, forms):
    while match := re.search(r"([PELSM]?)<([^<>]*)>", step):
        step = step[: match.start()] + forms[match[1]] % tuple(match[2].split("|")) + step[match.end() :]
    return step


def in_latex(step):
    return rendered(step.replace("y", "{y_i}").replace("Y", r"{\bar y}").replace("*", r" \cdot "), LATEX)


def holds(step, values):
    values = {
        name: float(value) if name != "ys" else list(map(float, value)) for name, value in values.items()
    }
    values |= {"math": math, "n": len(values["ys"]), "Y": math.fsum(values["ys"]) / len(values["ys"])}
    try:
        left, right = (eval(side, values) for side in rendered(step, PYTHON).split("="))
    except ArithmeticError, ValueError:
        return None
    return math.isclose(left, right, rel_tol=1e-7, abs_tol=1e-300) or (
        abs(left) + abs(right) < 1e-11 and "E" not in step
    )


def point(rng):
    values = {name: rng.uniform(-2, 2) for name in "mt"} | {name: rng.uniform(0.3, 2) for name in "ab"}
    return values | {"ys": [rng.uniform(-2, 2) for _ in range(rng.randint(1, 6))]}


def mutated(step, rng):
    for _ in range(rng.choice([1, 1, 2])):
        at = rng.choice([at for at, mark in enumerate(step) if mark in SWAPS])
        step = step[:at] + SWAPS[step[at]] + step[at + 1 :]
    return step


@pytest.mark.parametrize("step", STEPS)
def test_no_mutant_gets_a_wrong_verdict(step):
    rng = random.Random(step)
    renamed = step.translate(str.maketrans("abmt", "batm"))  # still true
    statuses = []
    for mutant in [step, renamed, *(mutated(step, rng) for _ in range(12))]:
        verdict = bs.check(in_latex(mutant), assume=["a > 0", "b > 0"])
        statuses.append(verdict.status)
        trials = {holds(mutant, point(rng)) for _ in range(60)}
        if verdict.status == "proved":
            assert False not in trials, mutant
        elif verdict.status == "refuted":
            values = verdict.counterexample.values
            ys = [value for name, value in values.items() if name[0] == "y"] or [0] * int(values.get("n", 1))
            witness = {name: values.get(name, Fraction(1)) for name in "abmt"} | {"ys": ys}
            assert holds(mutant, witness) is False, mutant
    assert statuses[:2] == ["proved", "proved"]
    assert statuses.count("undecided") <= 1
