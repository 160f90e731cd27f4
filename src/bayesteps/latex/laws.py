"""Named distributions: N(μ, σ²) after a ~, and N(x | μ, σ²) as a density."""

from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

import sympy as sp

from bayesteps.algebra.families import Domain, Family, family_spelt
from bayesteps.algebra.signs import NONNEGATIVE, POSITIVE
from bayesteps.latex import syntax as sx
from bayesteps.latex import tree
from bayesteps.latex.errors import ReadError
from bayesteps.latex.grammar import parse
from bayesteps.latex.symbolic import from_sympy
from bayesteps.latex.tokens import Name
from bayesteps.latex.tree import INFINITY, Bound, Node

if TYPE_CHECKING:
    from bayesteps.latex.reading import Reading

_SLOTS = sp.symbols("#x #0 #1 #2")


class Support(NamedTuple):
    low: Node
    high: Node
    whole: bool

    def bounds(self, value: Node) -> list[tuple[Node, Bound]]:
        bound = Bound(NONNEGATIVE if self.whole else POSITIVE, assumed=True, whole=self.whole)
        above = (
            [] if self.low == -INFINITY else [(value if self.low == tree.ZERO else value - self.low, bound)]
        )
        return above + ([] if self.high == INFINITY else [(self.high - value, bound)])


class Law(NamedTuple):
    family: Family
    parameters: tuple[Node, ...]
    x: Node | None  # None in N(μ, σ²), which does not say whose distribution it is

    def _filled(self, template: Node, x: Node = tree.ZERO) -> Node:
        slots = map(tree.variable, map(str, _SLOTS))
        return tree.substitute(template, dict(zip(slots, [x, *self.parameters], strict=False)))

    @property
    def support(self) -> Support:
        low, high, whole = _template(self.family)[1]
        return Support(self._filled(low), self._filled(high), whole)

    def density(self, x: Node) -> Node:
        """The density at x. Its parameters are taken to be in their domains; x must be in the support."""
        node = self._filled(_template(self.family)[0], x)
        bounds = [(value, bound._replace(assumed=False)) for value, bound in self.support.bounds(x)]
        for parameter, domain in zip(self.parameters, self.family.parameters.values(), strict=True):
            bounds += support_of(domain).bounds(parameter)
        for value, bound in bounds:
            node = Node("where", bound, node, value)
        return node


def support_of(domain: Domain) -> Support:
    return Support(from_sympy(domain.low), from_sympy(domain.high), domain.whole)


@cache
def _template(family: Family) -> tuple[Node, Support]:
    x, *parameters = _SLOTS[: len(family.parameters) + 1]
    return from_sympy(family.density(x, *parameters)), support_of(family.support(*parameters))


def family_called(name: Name, group: sx.Group) -> Family | None:
    """The family, if ``name(...)`` is a distribution. N(μ), t(1 - x) and Γ(a) are not."""
    family = family_spelt(name.stem)
    spelt_out = len(name.stem) > 1 and name.stem[0].isupper() and name.stem != "Gamma"
    if family and name.stem not in ("gamma", "beta") and (group.separators or spelt_out):
        return family if not name.subscript or family.name == "StudentT" else None
    return family if name.upright and name.stem in ("gamma", "beta") and group.separators else None


def law(reading: "Reading", family: Family, name: Name, group: sx.Group | None) -> Law:
    parts, marks = (list(group.parts), list(group.separators)) if group else ([], [])
    variant = reading.variants.get(family)
    while "=" in marks:  # Gamma(shape = a, scale = b)
        at = marks.index("=")
        word, _ = sx.lone(parts.pop(at)), marks.pop(at)
        from_end = (
            list(family.parameters)[::-1][len(parts) - at - 1 :][:1]
            if "=" not in marks
            else family.parameters
        )
        if word and word.name.stem in family.variants and at == len(parts) - 1:
            variant = word.name.stem
        elif (
            word
            and word.name.stem in from_end
            and (at == len(parts) - 1 or word.name.stem == next(iter(family.parameters)))
        ):
            variant = None
        else:
            raise ReadError(f"the named parameters of {name.stem} are not read; give them in order")
    values = [reading.sum(part) for part in parts]
    wanted = len(family.parameters) - bool(name.subscript)
    x = values.pop(0) if marks[:1] in (["|"], [";"]) or len(values) == wanted + 1 else None
    if name.subscript:
        values.insert(0, reading.sum(parse(name.subscript)))
    if family.name == "StudentT" and len(values) == 1:
        values += [tree.ZERO, tree.ONE]
    if len(values) != len(family.parameters) or "|" in marks[1:]:
        raise ReadError(f"{name.stem} takes the parameters {', '.join(family.parameters)}")
    if variant:
        values[-1] = tree.substitute(
            from_sympy(family.variants[variant](_SLOTS[0])), {tree.variable("#x"): values[-1]}
        )
    reading.families.add(family)
    return Law(family, tuple(values), x)


def whole_law(reading: "Reading", items: list[Any]) -> Law | None:
    """The distribution, if the items are one and nothing more."""
    if head := sx.head_of(items):
        family = family_called(*head) or (
            family_spelt("t") if head[0].stem == "t" and head[0].subscript else None
        )
        if family and (family.name != "StudentT" or head[1].separators or head[0].stem != "t"):
            return law(reading, family, *head)
    own = sx.lone_factor(items[0]) if items else None
    if own and own.name.stem == "chi" and own.squared and (family := family_spelt("ChiSq")):
        group = sx.group_of(items[1]) if len(items) == 2 else None
        return law(reading, family, own.name, group) if group or len(items) == 1 else None
    return None
