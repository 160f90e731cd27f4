"""From a model line to its factors of the joint density, with the support of each variable."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import sympy as sp

from bayesteps.algebra.atoms import Undecided, free
from bayesteps.algebra.polynomials import atoms_of, coefficients
from bayesteps.algebra.readable import plain
from bayesteps.algebra.signs import NONNEGATIVE, NONZERO
from bayesteps.latex import laws, premises, sample, tree
from bayesteps.latex import syntax as sx
from bayesteps.latex.alphabet import shown
from bayesteps.latex.domain import require_defined
from bayesteps.latex.errors import ReadError
from bayesteps.latex.laws import Law, Support
from bayesteps.latex.premises import Fact
from bayesteps.latex.scope import ModelLine
from bayesteps.latex.statements import Range, Statement
from bayesteps.latex.symbolic import Symbols, from_sympy
from bayesteps.latex.tree import INFINITY, Node

if TYPE_CHECKING:
    from bayesteps.latex.reading import Reading


@dataclass(eq=False)
class Factor:
    """The density of some variables given their parents, for one value of each subscript."""

    targets: list[Node]
    density: Node
    plates: dict[str, Node]  # each subscript's last value, the outer ones first
    exact: bool  # False if it is given only up to a constant
    law: Law | None
    facts: list[Fact]
    supports: dict[str, Support]

    @property
    def keys(self) -> list[str]:
        return [target.value for target in self.targets]

    def over_plates(self, body: Node, fixed: frozenset[str] = frozenset()) -> Node:
        for letter, last in reversed(self.plates.items()):
            body = body if letter in fixed else Node("product", letter, body, tree.ONE, last)
        return body


def factors_of(reading: "Reading", line: ModelLine) -> Iterator[Factor]:
    targets = [reading.lone(own) for own in line.targets]
    for target in targets:
        if target.op not in ("variable", "element") or any(arg.op != "variable" for arg in target.args):
            raise ReadError("a model line must be about a plain name, or an element such as y_i")
    items = sx.items_of(line.law.syntax)
    whole = laws.whole_law(reading, items)
    if line.relation == "~" or (whole and len(targets) == 1):
        if whole is None:
            raise ReadError("the distribution is not in the table of families", line.law.position)
        named = [whole._replace(x=whole.x or target) for target in targets]
    else:
        items = [item for item in items if not sx.is_token(item, "TIMES")]
        named = [
            own for at in range(0, len(items), 2) if (own := laws.whole_law(reading, items[at : at + 2]))
        ]
        named = named if 2 * len(named) == len(items) else []
    if len(named) == len(targets) and {own.x for own in named} == set(targets):
        yield from (_named_factor(reading, own) for own in named)
    elif whole:
        raise ReadError(
            "the density on the right is of another variable than the one on the left", line.law.position
        )
    else:
        said: list[Statement | Range] = [
            *(own for own in line.display.statements if own.is_assumption),
            *line.display.ranges,
        ]
        ranges = [
            own for own in said if not isinstance(own, Range) or own.letter not in reading.scope.indices
        ]
        facts = [fact for own in ranges for fact in premises.facts_in(reading, own)]
        density = reading.side(line.law)
        yield Factor(
            targets, density, _plates(reading, targets, density), line.relation == "=", None, facts, {}
        )


def _named_factor(reading: "Reading", law: Law) -> Factor:
    assert law.x is not None
    if any(law.x.value in parameter.names for parameter in law.parameters):
        raise ReadError(f"the distribution of {shown(tree.stem_of(law.x.value))} depends on itself")
    node = density = law.density(law.x)
    facts = []
    while node.op == "where":
        # That y < θ under a uniform is part of the formula, so it stays a condition of each claim.
        if node.value.assumed or node.value.whole or node.args[1].names <= law.x.names:
            facts.append((node.args[1], node.value))
        node = node.args[0]
    return Factor(
        [law.x], density, _plates(reading, [law.x], density), True, law, facts, {law.x.value: law.support}
    )


def _plates(reading: "Reading", targets: list[Node], density: Node) -> dict[str, Node]:
    plates = {}
    if len({target.args for target in targets}) > 1:
        raise ReadError("the variables of a joint density must all have the same subscripts")
    target = targets[0]
    usual = dict(zip(map(tree.variable, sample.letters_of(reading, target.value)), target.args, strict=False))
    for axis, index in enumerate(target.args):
        plates[index.value] = tree.substitute(sample.extent(reading, target.value, axis), usual)
    loose = {
        own.value for node in density.walk() if node.op == "element" for own in node.args
    } & density.names
    if loose := (loose & reading.scope.indices) - plates.keys():
        raise ReadError(f"the subscript {min(loose)} is on the right of the model line but not on its left")
    return dict(sorted(plates.items(), key=lambda plate: not plate[1].names.isdisjoint(plates)))


def find_supports(reading: "Reading", factor: Factor, others: list[Factor]) -> None:
    """A density given by a formula lives where the assumptions hold and the whole model is defined."""
    facts = [fact for own in others for fact in own.facts if own.law or own is factor]
    facts += [fact for own in reading.scope.assumptions for fact in premises.facts_in(reading, own)]
    formulas = [own.density for own in others if own.law is None]
    counted = {
        name
        for own in formulas
        for node in own.walk()
        if node.op == "where" and node.value.whole
        for name in node.args[1].names
    }
    known = premises.with_conventions(reading, [*formulas, *factor.targets], facts)
    known.whole |= counted & set(factor.keys)
    symbols = Symbols(known.kinds)
    for target in factor.targets:
        try:
            found = _support(target, known, formulas, symbols, others)
        except Undecided:
            found = None
        if found is not None:
            factor.supports[target.value] = found
            factor.facts += found.bounds(target)


def _support(
    target: Node, known: premises.Premises, formulas: list[Node], symbols: Symbols, others: list[Factor]
) -> Support | None:
    x = symbols(target)
    # A child's own support, as y < θ under a uniform, is no bound on the prior's.
    children = {key for own in others if own.law for key in own.keys}
    facts = [
        fact
        for fact in known.facts
        if target.value not in fact[0].names or children.isdisjoint(fact[0].names)
    ]
    algebra = premises.Premises([fact for fact in facts if target.value not in fact[0].names]).algebra(
        symbols
    )
    for value, bound in sorted(facts, key=lambda fact: fact[0].size):
        algebra.require(symbols(value), bound.signs)
    require_defined(algebra, formulas, symbols)
    ends: dict[bool, sp.Expr] = {}
    for expr, signs in algebra.conditions:
        if signs == NONZERO or symbols.symbol(target.value) not in free(expr):
            continue
        line = coefficients(expr, x, 1) if x in atoms_of(expr) else None
        if line is None or not line[1].is_Rational:
            if algebra.facts.of(x) <= NONNEGATIVE:
                continue
            return None
        lower, end = (1 in signs) == (line[1] > 0), -line[0] / line[1]
        if lower not in ends or algebra.facts.of((end - ends[lower]) * (1 if lower else -1)) <= NONNEGATIVE:
            ends[lower] = end
    low, high = (
        from_sympy(plain(algebra, ends.get(lower, default)))
        for lower, default in ((True, -sp.oo), (False, sp.oo))
    )
    if target.value in known.counts and low == -INFINITY:
        low = tree.ONE
    return Support(low, high, whole=target.value in known.whole)
