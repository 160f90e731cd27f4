"""Where a formula is defined. This is read off the tree, before SymPy can cancel the evidence."""

from collections.abc import Iterable, Iterator

import sympy as sp

from bayesteps.algebra.atoms import free, is_whole
from bayesteps.algebra.engine import Algebra
from bayesteps.algebra.signs import NONNEGATIVE, NONZERO, POSITIVE, Signs
from bayesteps.latex import tree
from bayesteps.latex.symbolic import Symbols
from bayesteps.latex.tree import Node


class _Renamed(Symbols):
    """Symbols in which a bound name is a new one, so that what is learnt of it stays apart."""

    def __init__(self, outer: Symbols, binder: Node) -> None:
        super().__init__(Symbols.inside(outer, binder).kinds, outer.keep)
        self.outer, self.name = outer, binder.value
        letter = binder.value if binder.op == "integral" or binder.value in "ijk" else "k"
        self.own = sp.Dummy(letter.rstrip("#'"), **self.kinds[binder.value])

    def symbol(self, name: str) -> sp.Expr:
        return self.own if name == self.name else self.outer.symbol(name)

    def inside(self, binder: Node) -> Symbols:
        return _Renamed(self, binder)


def _parts(node: Node, symbols: Symbols, algebra: Algebra, seen: set[Node]) -> Iterator[tuple[Node, Symbols]]:
    """Every part of a formula, with the symbols that hold there."""
    if node in seen or not node.args:
        return
    seen.add(node)
    for arg in node.args[node.op in tree.BINDERS :]:
        yield from _parts(arg, symbols, algebra, seen)
    if node.op == "derivative":
        yield from _parts(
            tree.substitute(node.args[0], {tree.variable(node.value): node.args[1]}), symbols, algebra, seen
        )
    elif node.op in tree.BINDERS:
        inside = _Renamed(symbols, node)
        low, high = map(symbols, node.args[1:])
        signs = POSITIVE if node.op == "integral" else NONNEGATIVE
        for distance in (inside.own - low, high - inside.own):
            if not distance.has(sp.oo, -sp.oo):
                algebra.facts.note(algebra.flat(distance), signs)
        yield from _parts(node.args[0], inside, algebra, {own for own in seen if node.value not in own.names})
    yield node, symbols


def _needs(node: Node, symbols: Symbols, algebra: Algebra) -> tuple[sp.Expr, Signs] | None:
    if node.op == "where":
        return symbols(node.args[1]), node.value.signs
    if node.op == "call" and node.value in ("log", "gamma"):
        return symbols(node.args[0]), POSITIVE
    if node.op == "call" and node.value == "tan":
        return sp.cos(symbols(node.args[0])), NONZERO
    if node.op in ("sum", "product") and node.args[2] != tree.INFINITY:
        return symbols(node.args[2]) - symbols(node.args[1]) + 1, NONNEGATIVE
    if node.op != "power" or (
        node.args[1].op == "number" and node.args[1].value.denominator == 1 <= node.args[1].value
    ):
        return None
    base, exponent = map(symbols, node.args)
    if algebra.sign(base) == POSITIVE:
        return None
    if is_whole(exponent):
        return None if algebra.sign(exponent) <= NONNEGATIVE else (base, NONZERO)
    return base, NONNEGATIVE if algebra.sign(exponent) == POSITIVE else POSITIVE


def require_defined(algebra: Algebra, nodes: Iterable[Node], symbols: Symbols) -> None:
    """Add to the algebra's conditions whatever the formulas need, beyond its facts, to be defined."""
    seen: set[Node] = set()
    parts = [part for node in nodes for part in _parts(node, symbols, algebra, seen)]
    parts.sort(
        key=lambda part: part[0].args[part[0].op == "where"].size
    )  # so that the simplest condition is listed
    given = len(algebra.conditions)
    for node, own in parts:
        if node.op == "where" and node.value.assumed:
            algebra.require(own(node.args[1]), node.value.signs)
    del algebra.conditions[given:]
    for node, own in parts:
        if need := _needs(node, own, algebra):
            algebra.require(*need)
    # An integral does not mind that its integrand is undefined at single points.
    algebra.conditions[given:] = [
        (expr, signs)
        for expr, signs in algebra.conditions[given:]
        if signs != NONZERO or not any(name.is_Dummy and not name.is_integer for name in free(expr))
    ]
