"""Small questions about a parse tree, asked before its names have a meaning."""

from collections.abc import Iterator
from typing import Any, NamedTuple, TypeGuard

from bayesteps.latex.grammar import Syntax
from bayesteps.latex.tokens import Name, Token


def is_token(part: Any, kind: str) -> TypeGuard[Token]:
    return isinstance(part, Token) and part.type == kind


def is_tree(part: Any, rule: str) -> bool:
    return not isinstance(part, Token) and part is not None and part.data == rule


def tokens_in(part: Any) -> Iterator[Token]:
    """Every token, those in subscripts too."""
    waiting = [part]
    while waiting:
        part = waiting.pop()
        if isinstance(part, Token):
            yield part
            waiting += (
                part.value.subscript
                if part.type == "NAME"
                else part.value
                if part.type == "SUBSCRIPT"
                else ()
            )
        elif part is not None:
            waiting += reversed(part.children)


def position_of(part: Any) -> int:
    return next(tokens_in(part)).position


def items_of(part: Syntax) -> list[Any]:
    """The factors and operators of a sum that is one term with no sign, looking through TeX's braces."""
    if len(part.children) != 1:
        return []
    items = part.children[0].children
    if len(items) == 1 and (group := group_of(items[0])) and not group.bracket and len(group.parts) == 1:
        return items_of(group.parts[0]) if not group.postfix else items
    return list(items)


class Group(NamedTuple):
    bracket: str  # empty for TeX's braces
    parts: list[Syntax]
    separators: list[str]
    postfix: list[Any]

    @property
    def before_the_bar(self) -> int:
        """How many of the parts stand before the first | or semicolon."""
        return next((at + 1 for at, mark in enumerate(self.separators) if mark in "|;"), len(self.parts))


def group_of(factor: Any) -> Group | None:
    if not is_tree(factor, "factor") or not is_tree(factor.children[0], "group"):
        return None
    opening, *inside, _ = factor.children[0].children
    return Group(opening.value, inside[::2], [mark.value for mark in inside[1::2]], factor.children[1:])


def content(argument: Syntax) -> Syntax | None:
    """The sum inside a power, or inside the braces of a command's argument."""
    group = argument.children[1] if argument.data == "power" else argument
    return group.children[1] if is_tree(group, "group") and len(group.children) == 3 else None


def number_in(part: Syntax | None) -> str | None:
    items = items_of(part) if part is not None else []
    if len(items) == 1 and is_tree(items[0], "factor") and len(items[0].children) == 1:
        token = items[0].children[0]
        return token.value if is_token(token, "NUMBER") else None
    return None


class Lone(NamedTuple):
    """A name on its own, or its square: μ, σ², y_i."""

    name: Name
    squared: bool


def lone_factor(factor: Any) -> Lone | None:
    if not is_tree(factor, "factor"):
        return None
    first, *postfix = factor.children
    squared = len(postfix) == 1 and is_tree(postfix[0], "power") and number_in(content(postfix[0])) == "2"
    if postfix and not squared:
        return None
    if is_token(first, "NAME"):
        return Lone(first.value, squared)
    group = group_of(factor)
    inner = lone(group.parts[0]) if group and len(group.parts) == 1 and group.bracket != "|" else None
    return (
        inner._replace(squared=inner.squared or squared)
        if inner and not (inner.squared and squared)
        else None
    )


def lone(part: Syntax) -> Lone | None:
    items = items_of(part)
    return lone_factor(items[0]) if len(items) == 1 else None


def name_of(factor: Any) -> Name | None:
    """The name, if the factor is a name with no power or other mark."""
    plain = is_tree(factor, "factor") and len(factor.children) == 1 and is_token(factor.children[0], "NAME")
    return factor.children[0].value if plain else None


def head_of(items: list[Any]) -> tuple[Name, Group] | None:
    """``f`` and the bracket, if the items are just ``f(...)``."""
    if len(items) == 2 and (name := name_of(items[0])) and (group := group_of(items[1])):
        return (name, group) if group.bracket in ("(", "[") and not group.postfix else None
    return None


class Differentials(NamedTuple):
    top: list[Any]  # what follows the d above the line; nothing, for an operator
    variables: list[Lone]


def differentials(factor: Any) -> Differentials | None:
    """Read a fraction such as d/dx, ∂²f/∂μ² or ∂²/(∂μ ∂σ²)."""
    command: Any = factor.children[0] if is_tree(factor, "factor") else None
    if not is_tree(command, "command") or command.children[0].type != "FRACTION":
        return None
    top, bottom = (items_of(part) if (part := content(arg)) else [] for arg in command.children[1:])

    def is_d(item: Any) -> bool:
        first: Any = item.children[0] if is_tree(item, "factor") else None
        return is_token(first, "NAME") and first.value.key in ("d", "partial")

    if not top or not is_d(top[0]) or not bottom or len(bottom) % 2 or not all(map(is_d, bottom[::2])):
        return None
    marks = top[0].children[1:]
    order = (
        number_in(content(marks[0]))
        if len(marks) == 1 and is_tree(marks[0], "power")
        else None
        if marks
        else "1"
    )
    below = bottom[1::2]
    if order in ("2", "3", "4") and len(below) == 1 and is_tree(below[0], "factor"):
        first, *raised = below[0].children
        if len(raised) != 1 or not is_tree(raised[0], "power") or number_in(content(raised[0])) != order:
            return None
        below = [Syntax("factor", [first])] * int(order)
    variables = [found for item in below if (found := lone_factor(item))]
    return Differentials(top[1:], variables) if str(len(variables)) == order == str(len(below)) else None
