"""The meaning of a formula: a tree of a few operations, with nothing simplified.

The prover turns it into SymPy and the refuter evaluates it, each on its own.
"""

from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from typing import Any, NamedTuple

from bayesteps.algebra.signs import Signs
from bayesteps.latex.errors import ReadError

MAX_SIZE = 30_000  # nodes, with every definition written out
MAX_DEPTH = 120

BINDERS = ("sum", "product", "integral", "derivative")


class Bound(NamedTuple):
    """What a `where` node says of its second argument."""

    signs: Signs
    assumed: bool  # a parameter's domain is taken for granted; any other bound is a condition
    whole: bool = False


class Node:
    """An operation, its own value, and its arguments.

    ========== =================== =====================================
    op         value               args
    ========== =================== =====================================
    number     a Fraction
    constant   pi or infinity
    variable   the name
    element    the vector's key    the subscripts
    add, mul                       the terms, the factors
    power                          base, exponent
    call       the function        its argument
    sum, ...   the bound variable  body, limits (a derivative: the point)
    named      the defined name    its value
    where      a `Bound`           body, the quantity that is bounded
    evidence                       the denominator of a conditional density
    ========== =================== =====================================
    """

    __slots__ = ("_hash", "args", "depth", "names", "op", "size", "value")

    def __init__(self, op: str, value: Any = None, *args: "Node") -> None:
        self.op, self.value, self.args = op, value, args
        self._hash = hash((op, value, args))
        self.size: int = 1 + sum(arg.size for arg in args)
        self.depth: int = 1 + max((arg.depth for arg in args), default=0)
        if self.size > MAX_SIZE or self.depth > MAX_DEPTH:
            raise ReadError("with its definitions written out, the formula passes the size limit")
        inside = [arg.names for arg in args]
        if op in BINDERS:
            inside[0] -= {value}
        #: The free variables, and the keys of the vectors.
        self.names: frozenset[str] = frozenset([value] if op in ("variable", "element") else []).union(
            *inside
        )

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Node)
            and self._hash == other._hash
            and (self.op, self.value, self.args) == (other.op, other.value, other.args)
        )

    def __repr__(self) -> str:
        return f"{self.op}({', '.join(map(str, [self.value] * (self.value is not None) + list(self.args)))})"

    def __add__(self, other: "Node") -> "Node":
        return Node("add", None, self, other)

    def __neg__(self) -> "Node":
        return number(-self.value) if self.op == "number" else number(-1) * self

    def __sub__(self, other: "Node") -> "Node":
        return self + -other

    def __mul__(self, other: "Node") -> "Node":
        return Node("mul", None, self, other)

    def __pow__(self, other: "Node") -> "Node":
        return Node("power", None, self, other)

    def __truediv__(self, other: "Node") -> "Node":
        return self * other ** number(-1)

    def walk(self) -> Iterator["Node"]:
        """Every distinct node, this one first."""
        seen, waiting = {self}, [self]
        while waiting:
            node = waiting.pop()
            yield node
            for arg in reversed(node.args):
                if arg not in seen:
                    seen.add(arg)
                    waiting.append(arg)

    def with_args(self, change: Callable[["Node"], "Node"]) -> "Node":
        return Node(self.op, self.value, *map(change, self.args)) if self.args else self


def number(value: int | Fraction) -> Node:
    return Node("number", Fraction(value))


def variable(name: str) -> Node:
    return Node("variable", name)


def vector_key(stem: str, rank: int) -> str:
    """``y[]`` for y_i and ``y[,]`` for y_ij, so that neither is mistaken for a plain y."""
    return f"{stem}[{',' * (rank - 1)}]"


def stem_of(key: str) -> str:
    return key.partition("[")[0]


def element(stem: str, *subscripts: Node) -> Node:
    return Node("element", vector_key(stem, len(subscripts)), *subscripts)


def call(function: str, argument: Node) -> Node:
    return Node("call", function, argument)


def product(factors: list[Node]) -> Node:
    return factors[0] if len(factors) == 1 else Node("mul", None, *factors) if factors else ONE


ZERO, ONE, TWO, HALF = number(0), number(1), number(2), number(Fraction(1, 2))
PI, INFINITY = Node("constant", "pi"), Node("constant", "infinity")


def substitute(node: Node, values: Mapping[Node, Node]) -> Node:
    """Replace variables, elements or named parts, renaming a bound variable that would capture a value."""
    if node in values:
        return values[node]
    values = {old: new for old, new in values.items() if old.names <= node.names}
    if not values:
        return node
    if node.op not in BINDERS:
        changed = node.with_args(lambda arg: substitute(arg, values))
        return changed.args[0] if node.op == "named" and changed != node else changed
    bound, (body, *limits) = node.value, node.args
    inside = {old: new for old, new in values.items() if bound not in old.names}
    while any(bound in new.names for new in inside.values()) or (bound != node.value and bound in body.names):
        bound += "'"
    if bound != node.value:
        body = substitute(body, {variable(node.value): variable(bound)})
    return Node(node.op, bound, substitute(body, inside), *(substitute(limit, values) for limit in limits))


def bare(node: Node) -> Node:
    """The node without the name that a definition gives it."""
    return bare(node.args[0]) if node.op == "named" else node
