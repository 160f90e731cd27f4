"""Trees to SymPy and back."""

from collections.abc import Callable, Collection, Mapping
from fractions import Fraction

import sympy as sp

from bayesteps.algebra.atoms import Undecided
from bayesteps.algebra.normal import MAX_SHIFT, exact_power
from bayesteps.algebra.signs import NONNEGATIVE
from bayesteps.latex import tree
from bayesteps.latex.errors import ReadError
from bayesteps.latex.tree import Bound, Node

FUNCTIONS = {
    name: getattr(sp, name)
    for name in ["exp", "log", "gamma", "sin", "cos", "tan", "sinh", "cosh", "tanh", "erf"]
}
FUNCTIONS |= {"abs": sp.Abs, "arctan": sp.atan}
_CALLS = {function: name for name, function in FUNCTIONS.items()}
_BINDERS = {"sum": sp.Sum, "product": sp.Product, "integral": sp.Integral}
Assumptions = Mapping[str, bool]


class Symbols:
    """Turns trees into SymPy. A name is real unless `kinds` says more; those in `keep` stay names."""

    def __init__(self, kinds: Mapping[str, Assumptions], keep: Collection[str] = ()) -> None:
        self.kinds, self.keep = kinds, keep
        self._made: dict[Node, sp.Expr] = {}

    def symbol(self, name: str) -> sp.Expr:
        """The symbol of a variable, or the base of a vector."""
        kind = sp.IndexedBase if name.endswith("]") else sp.Symbol
        return kind(tree.stem_of(name), **self.kinds.get(name, {"real": True}))

    def inside(self, binder: Node) -> "Symbols":
        """The symbols of a binder's body. What is known of a free name does not carry over to a bound one."""
        low = binder.args[1]
        if binder.op == "derivative":
            positive = low == tree.variable(binder.value) and self.kinds.get(binder.value, {}).get("positive")
            kind = {"real": True, "positive": True} if positive else {"real": True}
        elif binder.op == "integral":
            from_zero = low == tree.ZERO and binder.args[2] in (tree.ONE, tree.INFINITY)
            kind = {"positive": True} if from_zero else {"real": True}
        else:
            kind = {"integer": True} | ({"positive": True} if low.op == "number" and low.value >= 1 else {})
        if self.kinds.get(binder.value) == kind:
            return self
        return Symbols({**self.kinds, binder.value: kind}, self.keep)

    def __call__(self, node: Node) -> sp.Expr:
        if node not in self._made:
            self._made[node] = self._make(node)
        return self._made[node]

    def _make(self, node: Node) -> sp.Expr:
        match node.op:
            case "number":
                return sp.Rational(node.value.numerator, node.value.denominator)
            case "constant":
                return sp.pi if node == tree.PI else sp.oo
            case "variable":
                return self.symbol(node.value)
            case "element":
                return self.symbol(node.value)[tuple(map(self, node.args))]
            case "named" if node.value in self.keep:
                return self.symbol(node.value)
            case "named" | "where" | "evidence":
                return self(node.args[0])
            case "add":
                return sp.Add(*map(self, node.args))
            case "mul":
                return sp.Mul(*map(self, node.args))
            case "power":
                return exact_power(*map(self, node.args))
            case "call":
                argument = self(node.args[0])
                if node.value == "gamma" and argument.is_Rational and abs(argument) > 20 * MAX_SHIFT:
                    raise Undecided("a factorial in it passes the size limit")
                if node.value == "exp":  # SymPy would turn exp(c log 2) into 2**c, however large c is
                    for term in sp.Add.make_args(argument):
                        exact_power(sp.S(2), term.as_coeff_Mul()[0] if term.has(sp.log) else 1)
                return FUNCTIONS[node.value](argument)
        inside = self.inside(node)
        body, x, limits = (
            inside(node.args[0]),
            inside.symbol(node.value),
            [self(arg) for arg in node.args[1:]],
        )
        if node.op != "derivative":
            return _BINDERS[node.op](body, (x, *limits))
        return sp.Derivative(body, x) if limits == [x] else sp.Subs(sp.Derivative(body, x), x, limits[0])


def factorial(node: Node) -> Node:
    return Node(
        "where", Bound(NONNEGATIVE, assumed=False, whole=True), tree.call("gamma", node + tree.ONE), node
    )


def binomial(n: Node, k: Node) -> Node:
    return factorial(n) / (factorial(k) * factorial(n - k))


def beta(a: Node, b: Node) -> Node:
    return tree.call("gamma", a) * tree.call("gamma", b) / tree.call("gamma", a + b)


def _plain_name(name: str, subscripts: tuple[Node, ...]) -> Node:
    return tree.element(name, *subscripts) if subscripts else tree.variable(name)


def from_sympy(expr: sp.Expr, resolve: Callable[[str, tuple[Node, ...]], Node] = _plain_name) -> Node:
    """The tree of a SymPy expression; `resolve` gives the meaning of each free name and its subscripts."""

    def convert(part: sp.Expr) -> Node:
        return from_sympy(part, resolve)

    if expr.is_Rational or expr.is_Float:
        return tree.number(Fraction(str(expr)))
    constants = {
        sp.pi: tree.PI,
        sp.oo: tree.INFINITY,
        -sp.oo: -tree.INFINITY,
        sp.E: tree.call("exp", tree.ONE),
    }
    if expr in constants:
        return constants[expr]
    match expr:
        case sp.Indexed():
            return resolve(expr.base.name, tuple(map(convert, expr.indices)))
        case sp.Symbol() if expr.is_commutative:
            return resolve(f"{expr.name}#{expr.dummy_index}" if expr.is_Dummy else expr.name, ())
        case sp.Add() | sp.Mul() | sp.Pow() if not expr.is_Matrix:
            return Node(
                "add" if expr.is_Add else "mul" if expr.is_Mul else "power", None, *map(convert, expr.args)
            )
        case sp.factorial() | sp.binomial() | sp.beta():
            return {"factorial": factorial, "binomial": binomial, "beta": beta}[type(expr).__name__](
                *map(convert, expr.args)
            )  # type: ignore[operator]
        case sp.Function() if expr.func in _CALLS and len(expr.args) == 1:
            return tree.call(_CALLS[expr.func], convert(expr.args[0]))
        case sp.UnevaluatedExpr():
            return convert(expr.args[0])
        case sp.Sum() | sp.Product() | sp.Integral() if all(len(limit) == 3 for limit in expr.limits):
            node = convert(expr.function)
            for x, low, high in expr.limits:
                node = bind(type(expr).__name__.lower(), convert(x), node, convert(low), convert(high))
            return node
        case sp.Derivative():
            node = convert(expr.expr)
            for x in map(convert, expr.variables):
                node = bind("derivative", x, node, x)
            return node
    raise ReadError(f"SymPy's {type(expr).__name__} is not read")


def bind(op: str, x: Node, body: Node, *limits: Node) -> Node:
    """A sum, product, integral or derivative in x, which is a variable or one element of a vector."""
    if x.op == "variable":
        return Node(op, x.value, body, *limits)
    if x.op != "element":
        raise ReadError("the variable of an integral or a derivative must be a name that has no definition")
    name = f"{tree.stem_of(x.value)}#"
    return Node(op, name, _with_element(body, x, tree.variable(name)), *limits)


def _with_element(node: Node, x: Node, value: Node) -> Node:
    """The tree with the element x changed to `value`, in the sums and products over its vector as well."""
    if node == x or x.value not in node.names:
        return value if node == x else node
    if node.op in ("sum", "product") and len(x.args) == 1 and node.args[1] == tree.ONE:
        index = tree.variable(node.value)
        if all(own.args == (index,) for own in node.walk() if own.op == "element" and own.value == x.value):
            term = tree.substitute(node.args[0], {index: x.args[0]})
            changed = _with_element(term, x, value)
            return node + changed - term if node.op == "sum" else node * changed / term
    if node.op == "element" or (node.op in tree.BINDERS and node.value in x.names):
        raise ReadError(f"it cannot tell one element of {tree.stem_of(x.value)} from the others")
    changed = node.with_args(lambda arg: _with_element(arg, x, value))
    return changed.args[0] if node.op == "named" else changed
