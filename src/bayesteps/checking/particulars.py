"""Putting particular numbers into a claim: a value for a name, or for the mean or the total of a sample."""

from fractions import Fraction
from typing import NamedTuple

from bayesteps.algebra.atoms import Undecided
from bayesteps.latex import calculus, sample, tree
from bayesteps.latex.errors import ReadError
from bayesteps.latex.reading import Reading
from bayesteps.latex.statements import Side
from bayesteps.latex.symbolic import Symbols
from bayesteps.latex.tree import Node


class Mean(NamedTuple):
    """That a vector of `size` elements has the mean `value`, or the total `value`."""

    key: str
    size: Node
    value: Fraction
    is_total: bool


def mean_in(reading: Reading, left: Side, right: Side) -> Mean | None:
    """What ``Σ y_i = 20`` or ``ȳ = 0`` says; None for any other equation."""
    try:
        node, value = tree.bare(reading.side(left)), Symbols({})(reading.side(right))
    except (ReadError, Undecided):
        return None
    total = node.args[0] if node.op == "mul" and node.args[0].op == "sum" else node
    if total.op != "sum" or not value.is_Rational or node not in (total, total / total.args[2]):
        return None
    term, first, size = total.args
    size, own = tree.bare(size), (tree.variable(total.value),)
    if term.op != "element" or term.args != own or first != tree.ONE or size.op not in ("variable", "number"):
        return None
    return Mean(term.value, size, Fraction(value.p, value.q), node == total)


class Particulars:
    """Puts into a formula the assumed means and, with `given`, the numbers of a document's example."""

    def __init__(self, reading: Reading, given: bool) -> None:
        scope = reading.scope
        self.values = _given_values(reading) if given else {}
        stated = [mean_in(reading, *own) for own in [*scope.totals, *scope.example_totals * given]]
        means = {mean.key: mean for mean in stated if mean}.values()
        self._shifts = {mean.key: _shift(reading, mean) for mean in means}
        self.means = [mean._replace(size=self.values.get(mean.size, mean.size)) for mean in means]

    def __call__(self, node: Node) -> Node:
        node = tree.substitute(node, {old: new for old, new in self.values.items() if old.op == "named"})
        for key, shift in self._shifts.items():
            node = _shifted(node, key, shift)
        return tree.substitute(node, self.values)


def _shift(reading: Reading, mean: Mean) -> Node:
    """Adding this to each element of any sample gives one with the stated mean; every such one arises."""
    target = tree.number(mean.value) / mean.size if mean.is_total else tree.number(mean.value)
    return target - sample.over(reading, mean.key, 0, sample.generic(reading, mean.key)) / mean.size


def _shifted(node: Node, key: str, shift: Node) -> Node:
    if key not in node.names:
        return node
    return (
        node + shift
        if node.op == "element" and node.value == key
        else node.with_args(lambda arg: _shifted(arg, key, shift))
    )


def _given_values(reading: Reading) -> dict[Node, Node]:
    """The names that the document sets to a number, as substitutions."""
    values = {}
    for key, definition in reading.scope.values.items():
        if "[" not in key and (not key.endswith("bar") or key in reading.scope.random):  # ȳ is a `Mean`
            name, value = (
                reading.lookup(key.removesuffix("^2"), squared=key.endswith("^2")),
                reading.side(definition.value),
            )
            base, power = (calculus.as_power(name) if name.op != "named" else None) or (name, tree.ONE)
            values[base] = value if power == tree.ONE else value ** tree.number(1 / power.value)
    return values
