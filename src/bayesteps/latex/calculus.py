"""Reading integrals and derivatives, whose variable may be σ², σ or a defined name such as a precision."""

from typing import TYPE_CHECKING, Any

from bayesteps.latex import syntax as sx
from bayesteps.latex import tree
from bayesteps.latex.alphabet import shown
from bayesteps.latex.errors import ReadError
from bayesteps.latex.grammar import Syntax, parse
from bayesteps.latex.laws import Support
from bayesteps.latex.symbolic import bind
from bayesteps.latex.tree import HALF, INFINITY, ONE, TWO, ZERO, Node

if TYPE_CHECKING:
    from bayesteps.latex.reading import Reading

_PLAIN = ("variable", "element")


def as_power(node: Node) -> tuple[Node, Node] | None:
    """(v, k), if the node is v**k for a variable v and a number k, as σ, σ² and 1/σ² are of each other."""
    node = tree.bare(node)
    if node.op in _PLAIN:
        return node, ONE
    if node.op == "mul" and len(node.args) == 2 and node.args[0] == ONE:
        return as_power(node.args[1])
    if (
        node.op == "power"
        and node.args[1].op == "number"
        and node.args[1].value
        and (inner := as_power(node.args[0]))
    ):
        return inner[0], tree.number(inner[1].value * node.args[1].value)
    return None


def as_function_of(x: Node, body: Node, new: Node, alone: bool = True) -> Node:
    """The body, written in a new variable that stands for x.

    With `alone`, it is an error if the body still varies with x through the names that x is defined by.
    """
    if power := as_power(x):
        return tree.substitute(
            body, {x: new, power[0]: new if power[1] == ONE else new ** tree.number(1 / power[1].value)}
        )
    if x.op != "named":
        raise ReadError("the variable of an integral, a derivative or a function must be a name")
    changed = tree.substitute(body, {x: new})
    if alone and (x.names & changed.names) - {"n"}:
        raise ReadError(
            f"{shown(x.value)} is defined by other names that are used here too, so it cannot vary alone"
        )
    return changed


def _bound(op: str, x: Node, body: Node, *limits: Node) -> Node:
    if x.op in _PLAIN:
        return bind(op, x, body, *limits)
    if not x.names:
        raise ReadError("the variable of an integral or a derivative is a constant")
    name = x.value if x.op == "named" else f"{tree.stem_of(min(x.names))}#"
    if (power := as_power(x)) and power[0].op == "element":
        raise ReadError("one element of a vector can vary only under its own name")
    return Node(op, name, as_function_of(x, body, tree.variable(name)), *limits)


def derivative(x: Node, body: Node) -> Node:
    return _bound("derivative", x, body, x)


def quotient(reading: "Reading", found: sx.Differentials) -> Node:
    """df/dx. Of a defined function at a point, as dL(μ̂)/dμ, it is the derivative at that point."""
    from bayesteps.latex.calls import defined_at

    head = sx.head_of(found.top)
    definition = reading.scope.definitions.get(head[0].key) if head else None
    if head and definition and definition.parameters and len(definition.parameters) == len(head[1].parts):
        keys = [reading.scope.key(own) for own in definition.parameters]
        slopes = [reading.scope.key(own).replace("hat", "") for own in found.variables]
        if set(slopes) <= set(keys) and all(sx.lone(part) or sx.number_in(part) for part in head[1].parts):
            given = [reading.scope.key(own) if (own := sx.lone(part)) else None for part in head[1].parts]
            if all(own not in slopes or own == key for own, key in zip(given, keys, strict=True)):
                return defined_at(
                    reading,
                    head[0].key,
                    definition,
                    head[1],
                    [definition.parameters[keys.index(own)] for own in slopes],
                )
    body = reading.sum(Syntax("sum", [Syntax("term", found.top)]))
    variables = [reading.lone(own) for own in found.variables]
    if body.op in _PLAIN and body not in variables and not any(body.names & x.names for x in variables):
        raise ReadError(
            f"nothing says how {shown(tree.stem_of(body.value))} depends on the variable of the derivative"
        )
    for x in variables:
        body = derivative(x, body)
    return body


def integral(reading: "Reading", syntax: Syntax) -> Node:
    children: list[Any] = syntax.children
    sign, below, above, integrand, _, differential = children
    own = sx.lone_factor(differential)
    if own is None:
        raise ReadError("the differential of an integral must be of one name, as in dx", sign.position)
    with reading.binding(*[own.name.key] * (own.name.key in ("e", "pi"))):
        x, body = reading.lone(own), ONE if integrand is None else reading.sum(integrand)
    if above is not None and below is not None:
        low, high = reading.sum(parse(below.value)), reading.factor(Syntax("factor", [above.children[1]]))
    elif below is not None and [(t.type, t.value) for t in below.value] == [("SET", "R")]:
        low, high = -INFINITY, INFINITY
    elif above is None and (below is None or _names_the_support(below.value, own)):
        low, high, _ = support(reading, x, whole=False)
        reading.limitless |= x.names if below is None else set()
    else:
        raise ReadError("the limits of this integral are not read", sign.position)
    return _bound("integral", x, body, low, high)


def between_limits(reading: "Reading", body: Node, marks: list[Any]) -> Node:
    """[F]_a^b. At an infinite limit it is the integral of the derivative of F."""
    below = list(marks[0].value)
    if len(marks) != 2 or not sx.is_tree(marks[1], "power") or not below:
        raise ReadError("a subscript stands where none is read", marks[0].position)
    above = Syntax("factor", [marks[1].children[1]])
    names = sorted(body.names & reading.scope.integrated)
    if [own.value for own in below[1:2]] == ["="] and below[0].type == "NAME":
        names, below = [below[0].value.key], below[2:]
    group = sx.group_of(above)
    low, high = (
        reading.sum(parse(below)),
        reading.sum(group.parts[-1]) if group and group.separators == ["="] else reading.factor(above),
    )
    names = [name for name in names if name not in high.names | low.names] or names
    if len(names) != 1:
        raise ReadError(
            "it is not clear which name takes these limits; write the lower one as x=0", marks[0].position
        )
    x = tree.variable(names[0])
    if {low, high} & {INFINITY, -INFINITY}:
        return bind("integral", x, derivative(x, body), low, high)
    return tree.substitute(body, {x: high}) - tree.substitute(body, {x: low})


def _names_the_support(tokens: list[sx.Token], own: sx.Lone) -> bool:
    """As in ∫_θ and ∫_Θ."""
    return (
        tokens[0].type == "NAME" and tokens[0].value.stem.lower().removesuffix("cal") == own.name.stem.lower()
    )


def support(reading: "Reading", x: Node, whole: bool) -> Support:
    """Where a variable lives, by the model or by a named density of it."""
    found = reading.joint.support(x) if x.op in _PLAIN else None
    found = found or reading.supports.get(x)
    power = as_power(x)
    if found is None and power and (power[1] in (HALF, TWO) or tree.stem_of(power[0].value).endswith("^2")):
        found = Support(ZERO, INFINITY, whole=False)
    if found is None or found.whole != whole:
        what = "sum" if whole else "integral"
        raise ReadError(f"this {what} has no limits, and nothing gives its variable a support that suits it")
    return found
