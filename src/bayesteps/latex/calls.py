"""A name before a bracket: a function, a density, or only a product?"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from bayesteps.latex import calculus, laws, sample, symbolic, tree
from bayesteps.latex import syntax as sx
from bayesteps.latex.alphabet import OPERATORS_NOT_READ, shown
from bayesteps.latex.errors import ReadError
from bayesteps.latex.scope import Definition
from bayesteps.latex.syntax import Group
from bayesteps.latex.tokens import Name
from bayesteps.latex.tree import ONE, Node

if TYPE_CHECKING:
    from bayesteps.latex.reading import Reading

DENSITY_LETTERS = frozenset(["p", "P", "f", "pi", "q", "g", "h", "k"])
LIKELIHOODS = {"L": False, "Lcal": False, "ell": True, "LL": True}  # and whether it is the logarithm
_FUNCTION_LETTERS = frozenset(
    ["f", "g", "h", "F", "G", "H", "L", "ell", "Phi", "Psi", "psi", "O", "I", "Lcal"]
)
Application = tuple[str, Callable[[], Node]]


def application(reading: "Reading", items: list[Any], at: int) -> Application | None:
    """The kind and the meaning of two neighbouring items, if they belong together."""
    if dot := _dot_product(reading, items[at], items[at + 1]):
        return "value", dot
    name, group = sx.name_of(items[at]), sx.group_of(items[at + 1])
    if name is None or name.key in reading.bound:
        return None
    position = sx.position_of(items[at])
    applied = name.upright or (group and (group.bracket == "[" or name.key not in reading.scope.bare))
    if applied and name.stem in OPERATORS_NOT_READ and name.key not in reading.scope.definitions:
        raise ReadError(f"it holds {OPERATORS_NOT_READ[name.stem]}, which is not read", position)
    if group is None or group.bracket == "|":
        return None
    if not group.bracket and (inner := sx.items_of(group.parts[0])) and len(inner) == 1:  # Γ{\left(a\right)}
        inside = sx.group_of(inner[0])
        group = inside._replace(postfix=group.postfix) if inside and not inside.postfix else group
    after_number = (
        at > 0 and sx.is_tree(items[at - 1], "factor") and sx.is_token(items[at - 1].children[0], "NUMBER")
    )
    if (name.key == "pi" and after_number) or not (found := _called(reading, name, group, position)):
        return None
    return found[0], lambda: reading.marked(found[1](), group.postfix)


def _called(reading: "Reading", name: Name, group: Group, position: int) -> Application | None:
    scope = reading.scope
    lones = [sx.lone(part) for part in group.parts]
    simple = lones[0] is not None and not group.postfix
    if not group.bracket and name.stem != "Gamma":
        return None
    key = name.key.replace("prime", "") if name.key not in scope.definitions else name.key
    if definition := scope.definitions.get(key):
        if definition.parameters is not None:
            return "value", lambda: _defined_call(reading, name, key, definition, group)
        if (
            key == name.key
            and (group.separators or simple)
            and _only_lists_its_names(reading, key, definition, lones)
        ):
            return "value", lambda: reading.lookup(key)
        if not group.separators:
            return None
    if name.key == "Gamma" and not group.separators:
        return "value", lambda: tree.call("gamma", reading.sum(group.parts[0]))
    if name.key in ("B", "Bcal", "Beta") and group.separators == [","]:
        return "value", lambda: symbolic.beta(*map(reading.sum, group.parts))
    if family := laws.family_called(name, group):
        return "density", lambda: _density(reading, laws.law(reading, family, name, group), name, position)
    usual = (
        name.stem in ("p", "P", "f", "pi", *(line.letter for line in scope.lines)) or "|" in group.separators
    )
    if is_density(name, group) and usual:
        return "density", lambda: reading.joint.density(reading, group)
    if name.key in LIKELIHOODS and (likelihood := reading.joint.likelihood(reading, group)) is not None:
        return "value", lambda: tree.call("log", likelihood) if LIKELIHOODS[name.key] else likelihood
    function_like = (
        name.stem in _FUNCTION_LETTERS or (name.upright and len(name.stem) > 1) or "prime" in name.stem
    )
    unused = name.key not in scope.bare and name.key not in scope.random and not name.stem.startswith("n")
    if (
        group.separators
        or (function_like and simple)
        or ((function_like or simple or name.key == "p") and unused)
    ):
        raise ReadError(
            rf"the function {shown(name.key)} has no definition (for a product, write \cdot)", position
        )
    return None


def is_density(name: Name, group: Group) -> bool:
    """Whether ``name(...)`` asks for one of the model's own densities."""
    if name.stem not in DENSITY_LETTERS:
        return False
    return bool(group.separators) or (
        sx.lone(group.parts[0]) is not None and name.stem != "k" and not (name.stem == "pi" and group.postfix)
    )


def _density(reading: "Reading", law: laws.Law, name: Name, position: int) -> Node:
    if law.x is None:
        raise ReadError(f"this density does not name its variable; write {name.stem}(x | ...)", position)
    reading.supports[law.x] = law.support
    return law.density(law.x)


def _only_lists_its_names(
    reading: "Reading", key: str, definition: Definition, lones: list[sx.Lone | None]
) -> bool:
    """Q(μ, y), where Q was defined with no arguments."""
    stems = {tree.stem_of(own).removesuffix("^2") for own in reading.defined(key, definition).names}
    return all(own is not None and own.name.key.removesuffix("bar") in stems for own in lones)


def _defined_call(reading: "Reading", name: Name, key: str, definition: Definition, group: Group) -> Node:
    assert definition.parameters is not None
    order = name.key.count("prime") - key.count("prime")
    if len(group.parts) != len(definition.parameters):
        raise ReadError(f"{shown(key)} was defined with {len(definition.parameters)} arguments")
    return defined_at(reading, key, definition, group, definition.parameters[:1] * order)


def defined_at(
    reading: "Reading", key: str, definition: Definition, group: Group, slopes: list[sx.Lone]
) -> Node:
    """A defined function, differentiated in the parameters `slopes`, at the arguments in the bracket."""
    body, values = reading.defined(key, definition), {}
    with reading.binding(alone=True):
        for own in slopes:
            require_dependence(reading, key, body, own)
            body = calculus.derivative(reading.lone(own), body)
    for place, (parameter, part) in enumerate(zip(definition.parameters or (), group.parts, strict=True)):
        argument = sx.lone(part)
        if argument and (argument.name.key, argument.squared) == (parameter.name.key, parameter.squared):
            continue
        if tree.vector_key(parameter.name.key, 1) in body.names:
            raise ReadError(f"{shown(key)} is read only with the sample that it was defined with")
        with reading.binding(alone=True):
            require_dependence(reading, key, body, parameter)
            slot = tree.variable(f"#{key}{place}")
            body = calculus.as_function_of(reading.lone(parameter), body, slot, alone=False)
        values[slot] = reading.sum(part)
    return tree.substitute(body, values) if values or slopes else Node("named", key, body)


def require_dependence(reading: "Reading", key: str, body: Node, parameter: sx.Lone) -> None:
    """A parameter that a formula lacks is a label, as in LME(m_1), or acts through names that hide it."""
    if reading.lone(parameter).names.isdisjoint(body.names):
        raise ReadError(
            f"the formula for {shown(key)} does not show how it depends on {shown(parameter.name.key)}"
        )


def _dot_product(reading: "Reading", first: Any, second: Any) -> Callable[[], Node] | None:
    """yᵀy, y'y or xᵀy, for vectors written as small Latin letters."""
    left, right = first.children if sx.is_tree(first, "factor") else [None], sx.name_of(second)
    if not sx.is_token(left[0], "NAME") or right is None:
        return None
    stem = left[0].value.key
    if len(left) == 1 and stem == f"{right.key}prime":
        stem = right.key
    elif len(left) != 2 or not reading.is_transpose(left[1]):
        return None
    if not all(len(own) == 1 and own.islower() for own in (stem, right.key)):
        return None
    key = tree.vector_key(stem, 1)
    index = (tree.variable(sample.letters_of(reading, key)[0]),)
    return lambda: sample.over(
        reading, key, 0, reading.lookup(stem, index) * reading.lookup(right.key, index)
    )


def elementary(reading: "Reading", function: str, argument: Node, base: Node | None) -> Node:
    if base is not None and function != "log":
        raise ReadError(rf"\{function} takes no subscript")
    if function == "logit":
        return tree.call("log", argument / (ONE - argument))
    if function == "expit":
        return ONE / (ONE + tree.call("exp", -argument))
    if function == "log" and base is None and reading.scope.log_base:
        base = tree.number(reading.scope.log_base)
    value = tree.call("log" if function == "ln" else function, argument)
    return value if base is None else value / tree.call("log", base)
