"""What a ∝ is in: the variables that a dropped constant may not contain."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from bayesteps.latex import calculus, calls, tree
from bayesteps.latex import syntax as sx
from bayesteps.latex.alphabet import shown
from bayesteps.latex.declarations import head_side, lone_side
from bayesteps.latex.errors import ReadError
from bayesteps.latex.premises import Premises
from bayesteps.latex.reading import Reading
from bayesteps.latex.statements import Side
from bayesteps.latex.tree import Node

_FUNCTIONS = calls.DENSITY_LETTERS | {"l", *calls.LIKELIHOODS}
Variable = Node | str  # one variable or element, or all that has this key


@dataclass
class Dropped:
    variables: list[Variable] = field(default_factory=list)
    stated: bool = False  # by the reader, so that each must be in the claim
    guessed: bool = False  # nothing says what the ∝ is in
    other: list[Variable] = field(default_factory=list)  # what else it may have been meant to be in
    subject: Node | None = None  # x, in a chain that starts at p(x | ...)

    def among(self, left: Node, right: Node, premises: Premises) -> list[Variable]:
        """Those of the variables that the claim holds."""
        names = left.names | right.names
        if self.guessed:
            real = sorted(name for name in names - premises.whole if not name.startswith("#"))
            return list(
                [name for name in real if "[" not in name] or real or sorted(names - premises.subscripts)
            )
        found: list[Variable] = []
        for x in self.variables:
            if isinstance(x, str):
                found += [key for key in (x, tree.vector_key(x, 1), tree.vector_key(x, 2)) if key in names][
                    :1
                ]
            elif x.value in names:
                one = x.op == "element" and all(arg.names <= names for arg in x.args)
                found.append(x if one else x.value)
        if self.stated and not found:
            stated = names_of(self.variables)
            raise ReadError(f"wrt names {stated}, which the claim does not hold, so the ∝ would say nothing")
        return found


def _variable(reading: Reading, own: sx.Lone) -> Variable:
    stem = reading.scope.realised(own.name.key)
    indexed = any(tree.vector_key(stem, rank) in reading.scope.vectors for rank in (1, 2))
    if indexed and not own.squared and (stem not in reading.scope.bare or reading.is_vector(stem)):
        return reading.is_vector(stem) or stem
    node = reading.lone(own)
    if power := calculus.as_power(node):
        return power[0] if power[0].op == "element" else power[0].value
    names = node.names - reading.scope.sizes
    if len(names) != 1:
        raise ReadError(
            f"a ∝ cannot be in {shown(own.name.key)}, which is defined by other names; name those"
        )
    return min(names)


def dropped(reading: Reading, head: Side, wrt: Sequence[Side], needed: bool) -> Dropped:
    """As stated; else the variables of the density or function at the chain's head; else the unknowns."""
    found, joint, request = head_side(head), reading.joint, None
    definition = reading.scope.definitions.get(found[0].key) if found else None
    if found and not definition and calls.is_density(*found):
        try:
            request = joint.request(reading, found[1])
        except ReadError:
            request = None  # if that side is part of the claim, reading it says why
    is_function = found and (
        found[0].stem in _FUNCTIONS or (definition and definition.parameters and not joint.of)
    )
    result = Dropped(subject=request.subject if request else None)
    if not needed:
        return result
    if wrt:
        result.variables, result.stated = (
            [_variable(reading, own) for own in map(lone_side, wrt) if own],
            True,
        )
    elif request and found:
        wanted: list[Variable] = [
            Node("element", key, *request.elements[key]) if key in request.elements else key
            for key in request.wanted
        ]
        result.variables = [
            x for key, x in zip(request.wanted, wanted, strict=True) if not joint.is_observed(key)
        ]
        if not result.variables:  # a likelihood is in its parameters
            parameters = [
                x for x in _named(reading, found[1], after_bar=True) if not joint.is_observed(_key(x))
            ]
            result.variables, result.other = (parameters, wanted) if parameters else (wanted, [])
    elif found and is_function and (named := _named(reading, found[1], after_bar=False)):
        result.variables = [
            x for x in named if "[" not in _key(x) and not joint.is_observed(_key(x))
        ] or named
    else:
        result.variables = list(joint.unknowns)
    result.guessed = not result.variables
    return result


def _key(x: Variable) -> str:
    return x if isinstance(x, str) else str(x.value)


def names_of(variables: Sequence[Variable]) -> str:
    """The variables as a list in a message."""
    return ", ".join(shown(tree.stem_of(_key(x))) for x in variables)


def _named(reading: Reading, group: sx.Group, after_bar: bool) -> list[Variable]:
    split = group.before_the_bar
    found = []
    for own in map(sx.lone, group.parts[split:] if after_bar else group.parts[:split]):
        try:
            found += [_variable(reading, own)] if own else []
        except ReadError:
            continue
    return found


def without_evidence(node: Node, wrt: Sequence[Variable]) -> Node:
    """Drop a conditional density's denominator where it is a positive constant of the ∝, unevaluated."""
    if node.op == "evidence":
        return node if any(_key(x) in node.names for x in wrt) else tree.ONE
    if node.op in ("mul", "named") or (node.op == "power" and node.args[1].op == "number"):
        return node.with_args(lambda arg: without_evidence(arg, wrt))
    return node
