"""What may be taken for granted in a claim: the assumptions, the model's domains and the conventions."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TYPE_CHECKING

from bayesteps.algebra import signs as sg
from bayesteps.algebra.engine import Algebra
from bayesteps.latex import tree
from bayesteps.latex.errors import ReadError
from bayesteps.latex.statements import Range, Side, Statement, listed
from bayesteps.latex.symbolic import Assumptions, Symbols
from bayesteps.latex.tree import ZERO, Bound, Node

if TYPE_CHECKING:
    from bayesteps.latex.reading import Reading

Fact = tuple[Node, Bound]

_SIGNS = {">": sg.POSITIVE, "≥": sg.NONNEGATIVE, "<": sg.NEGATIVE, "≤": sg.NONPOSITIVE, "≠": sg.NONZERO}
_SETS = {"R": (sg.ANY, False), "Z": (sg.ANY, True), "N": (sg.POSITIVE, True), "N0": (sg.NONNEGATIVE, True)}
_SETS |= {"R+": (sg.POSITIVE, False), "R>0": (sg.POSITIVE, False), "R≥0": (sg.NONNEGATIVE, False)}
_SETS |= {"Z+": (sg.POSITIVE, True), "Z>0": (sg.POSITIVE, True), "Z≥0": (sg.NONNEGATIVE, True)}


def _fact(value: Node, signs: sg.Signs, whole: bool = False) -> Fact:
    return value, Bound(signs, assumed=True, whole=whole)


def _compared(left: Node, relation: str, right: Node, whole: bool = False) -> list[Fact]:
    if tree.INFINITY in (left, right) or -tree.INFINITY in (left, right):
        return []
    if left.op == "number" and right.op != "number":
        return _compared(right, {"<": ">", "≤": "≥", ">": "<", "≥": "≤", "≠": "≠"}[relation], left, whole)
    return [_fact(left if right == ZERO else left - right, _SIGNS[relation], whole)]


def facts_in(reading: "Reading", assumption: Statement | Range) -> Iterator[Fact]:
    if isinstance(assumption, Range):
        value = reading.side(assumption.name)
        yield from _compared(value, "≥", tree.number(assumption.first), whole=True)
        yield from _compared(value, "≤", reading.side(assumption.last) if assumption.last else tree.INFINITY)
        return
    for relation, (left, right) in zip(assumption.relations, pairwise(assumption.sides), strict=True):
        for value in map(reading.side, listed(left)):
            if relation == "∈":
                yield from _membership(reading, value, right)
            else:
                yield from (
                    fact for own in listed(right) for fact in _compared(value, relation, reading.side(own))
                )


def set_named(side: Side) -> str:
    """``R+`` for ℝ⁺, and so on."""
    flat = [own for t in side.tokens for own in (t.value if t.type == "SUBSCRIPT" else [t])]
    return "".join(str(t.value) for t in flat if t.type in ("SET", "SIGN", "NUMBER", "RELATION", "NAME"))


def _membership(reading: "Reading", value: Node, where: Side) -> list[Fact]:
    if set_named(where) in _SETS:
        return [_fact(value, *_SETS[set_named(where)])]
    tokens = where.tokens
    ends = listed(Side(tokens[1:-1]))
    if len(ends) == 2 and tokens[0].type == "OPEN" and tokens[-1].type == "CLOSE":
        low, high = map(reading.side, ends)
        whole = tokens[0].value == "{"
        if not whole or (
            low.op == high.op == "number" and high.value - low.value == 1 == low.value.denominator
        ):
            above = _compared(value, ">" if tokens[0].value == "(" else "≥", low, whole)
            return above + _compared(value, "<" if tokens[-1].value == "(" else "≤", high)
    raise ReadError(
        r"the set is not read; use an interval, \{0, 1\}, or one of \mathbb{R}, \mathbb{Z}, \mathbb{N}"
    )


@dataclass
class Premises:
    facts: list[Fact] = field(default_factory=list)
    whole: set[str] = field(default_factory=set)  # names of whole numbers
    counts: set[str] = field(default_factory=set)  # those of them that are at least 1
    subscripts: set[str] = field(default_factory=set)  # those that pick an element

    @property
    def kinds(self) -> dict[str, Assumptions]:
        return {
            name: {"integer": True} | ({"positive": True} if name in self.counts else {})
            for name in self.whole
        }

    def algebra(self, symbols: Symbols) -> Algebra:
        """A new algebra that knows the facts, the simplest first."""
        algebra = Algebra()
        for value, bound in sorted(dict.fromkeys(self.facts), key=lambda fact: fact[0].size):
            if bound.signs != sg.ANY:
                algebra.require(symbols(value), bound.signs)
        algebra.conditions.clear()
        return algebra


def gather(reading: "Reading", nodes: Sequence[Node], extra: Iterable[Fact] = ()) -> Premises:
    """The premises of a claim about these formulas."""
    scope = reading.scope
    facts = [*extra, *(fact for own in scope.assumptions for fact in facts_in(reading, own))]
    roots = [*nodes, *(value for value, _ in facts)]
    facts += reading.joint.facts_about(frozenset().union(*(node.names for node in roots)))
    return with_conventions(reading, nodes, facts)


def with_conventions(reading: "Reading", nodes: Sequence[Node], facts: list[Fact]) -> Premises:
    scope, premises = reading.scope, Premises(list(facts))
    everything = Node("add", None, *nodes, *dict.fromkeys(value for value, _ in facts))
    for value, bound in facts:
        lone = (
            value.args[0]
            if value.op == "add" and len(value.args) == 2 and value.args[1].op == "number"
            else value
        )
        if bound.whole and lone.op in ("variable", "element"):
            premises.whole.add(lone.value)
    counted = set(premises.whole)
    for node in everything.walk():
        if node.op == "element":
            premises.subscripts |= {
                own.value for arg in node.args for own in arg.walk() if own.op == "variable"
            }
        elif node.op in ("sum", "product"):
            limits = {own.value for arg in node.args[1:] for own in _plain_parts(arg)}
            premises.whole |= limits
            if node.args[1] == ZERO and (last := node.args[2]).op == "variable" and last.value != "n":
                premises.facts.append(_fact(last, sg.NONNEGATIVE))
            else:
                premises.counts |= limits - counted
        if (
            node.op in ("variable", "element")
            and node.value in everything.names
            and node.value not in scope.real
        ):
            square = node.value.replace("[", "^2[") if node.op == "element" else f"{node.value}^2"
            if tree.stem_of(node.value).endswith("^2") or square in scope.squares:
                premises.facts.append(_fact(_generic(node), sg.POSITIVE))
    premises.subscripts &= everything.names
    premises.counts |= (premises.subscripts | {"n", "n[]"}) - scope.real
    premises.counts &= everything.names
    premises.whole = (premises.whole | premises.counts) & everything.names
    premises.subscripts -= scope.sizes - scope.indices
    loose = {
        name for value, _ in premises.facts for name in value.names
    } & sg.INDEX_LETTERS - everything.names
    for names in (premises.whole, premises.counts, premises.subscripts):
        names |= loose
    return premises


def _plain_parts(limit: Node) -> Iterator[Node]:
    """The names in a limit such as n or n - 1, but not those that a defined name stands for."""
    if limit.op in ("variable", "element"):
        yield limit
    elif limit.op in ("add", "mul", "named"):
        yield from (own for arg in limit.args for own in _plain_parts(arg))


def _generic(node: Node) -> Node:
    letters = map(tree.variable, "ijk"[: len(node.args)])
    return Node("element", node.value, *letters) if node.op == "element" else node
