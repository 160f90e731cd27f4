"""One reading of a scope's formulas: what each name, bracket and command means, as a tree."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from fractions import Fraction
from typing import Any

from bayesteps.algebra.families import Family
from bayesteps.latex import calculus, laws, sample, symbolic, tree
from bayesteps.latex import syntax as sx
from bayesteps.latex.alphabet import shown
from bayesteps.latex.errors import ReadError
from bayesteps.latex.grammar import Syntax, parse
from bayesteps.latex.joint import Joint
from bayesteps.latex.scope import Definition, Scope
from bayesteps.latex.statements import Side
from bayesteps.latex.syntax import Lone
from bayesteps.latex.terms import Site, Term
from bayesteps.latex.tokens import Name
from bayesteps.latex.tree import HALF, ONE, TWO, Node, vector_key


class Reading:
    """Where notation has several usual readings, `choices` picks one at each site; the default is the first.

    The names in `undefined` are taken as unknowns, whatever defines them.
    """

    def __init__(
        self,
        scope: Scope,
        choices: Mapping[Site, int] | None = None,
        variants: Mapping[Family, str] | None = None,
        undefined: Collection[str] = (),
        variants_in_model: bool = True,
    ) -> None:
        self.scope, self.choices, self.undefined = scope, choices or {}, undefined
        self.variants = {**scope.variants, **(variants or {})}
        self._model_variants = self.variants if variants_in_model else scope.variants
        self.sites: dict[Site, int] = {}  # each one met, with its number of readings
        self.families: set[Family] = set()
        self.supports: dict[Node, laws.Support] = {}  # of the variables of the named densities met
        self.limitless: set[str] = set()  # the variables of the integrals met that have no limits
        self.bound: list[str] = []
        self._values: dict[Definition, Node] = {}
        self._open: list[Definition] = []
        self._joint: Joint | None = None

    @property
    def is_default(self) -> bool:
        return not (self.choices or self.undefined) and self._model_variants == self.scope.variants

    @property
    def joint(self) -> Joint:
        if self._joint is None:
            cached = self.scope.cache.get("joint") if self.is_default else None
            self._joint = cached or Joint(
                Reading(self.scope, self.choices, self._model_variants, self.undefined)
            )
            if self.is_default:
                self.scope.cache["joint"] = self._joint
        return self._joint

    def choose(self, site: Site, options: list[Any]) -> Any:
        options = list(dict.fromkeys(options))
        if len(options) > 1:
            self.sites[site] = len(options)
        return options[min(self.choices.get(site, 0), len(options) - 1)]

    @contextmanager
    def binding(self, *names: str, alone: bool = False) -> Iterator[None]:
        outside = self.bound
        self.bound = [*(() if alone else outside), *names]
        try:
            yield
        finally:
            self.bound = outside

    def side(self, side: Side, subject: Node | None = None) -> Node:
        """The meaning of one side. A distribution on its own, as N(m, v), is the density of `subject`."""
        try:
            if side.expr is not None:
                return symbolic.from_sympy(side.expr, self._sympy_name)
            if subject is not None and (found := laws.whole_law(self, sx.items_of(side.syntax))):
                return found.density(found.x or subject)
            return self.sum(side.syntax)
        except RecursionError:
            raise ReadError("the formula nests too deeply") from None

    def _sympy_name(self, name: str, subscripts: tuple[Node, ...]) -> Node:
        if "#" in name:
            return tree.variable(name)
        return self.lookup(name.removesuffix("^2"), subscripts, name.endswith("^2"))

    def sum(self, syntax: Syntax) -> Node:
        terms: list[Node] = []
        summed: set[str] = set()
        negative = False
        for part in syntax.children:
            if sx.is_token(part, "SIGN"):
                negative ^= part.value == "-"
                continue
            term = Term(self, part.children)
            node = term.node()
            if loose := (summed & node.names) - set(self.bound):
                reason = f"a sum ends at a + or −, but {min(loose)} is used after it; add brackets"
                raise ReadError(reason, sx.position_of(part))
            summed |= term.indices
            terms.append(-node if negative else node)
            negative = False
        return terms[0] if len(terms) == 1 else Node("add", None, *terms)

    def factor(self, factor: Syntax) -> Node:
        if factor.data == "integral":
            return calculus.integral(self, factor)
        first, *postfix = factor.children
        if postfix and sx.is_token(postfix[0], "SUBSCRIPT"):
            return calculus.between_limits(self, self._primary(first), postfix)
        own = sx.lone_factor(factor)
        if own and own.squared:
            return self.lone(own)
        return self.marked(self._primary(first), postfix)

    def marked(self, node: Node, postfix: list[Any]) -> Node:
        """Apply the powers and factorials that follow something."""
        for mark, following in zip(postfix, [*postfix[1:], None], strict=False):
            if sx.is_token(mark, "TRANSPOSE") or self.is_transpose(mark):
                raise ReadError("it holds matrix algebra, which is not read", sx.position_of(mark))
            if sx.is_token(mark, "SUBSCRIPT"):
                raise ReadError("a subscript stands where none is read", mark.position)
            if sx.is_token(mark, "BANG") and sx.is_token(following, "BANG"):
                raise ReadError("a double factorial is not read", mark.position)
            node = (
                symbolic.factorial(node)
                if sx.is_token(mark, "BANG")
                else node ** self._primary(mark.children[1])
            )
        return node

    def is_transpose(self, mark: Any) -> bool:
        if not sx.is_tree(mark, "power"):
            return sx.is_token(mark, "TRANSPOSE")
        own = sx.lone(inside) if (inside := sx.content(mark)) else None
        return own == Lone(Name("T"), False) and "T" not in self.scope.sizes | self.scope.definitions.keys()

    def _primary(self, part: Any) -> Node:
        if sx.is_token(part, "NUMBER"):
            return tree.number(Fraction(part.value))
        if sx.is_token(part, "NAME"):
            return self.lone(Lone(part.value, False), part.position)
        if sx.is_token(part, "INFINITY"):
            return tree.INFINITY
        if sx.is_token(part, "DOTS") or sx.is_token(part, "WORDS"):
            reason = (
                "dots stand for missing terms" if part.type == "DOTS" else "words stand in place of a formula"
            )
            raise ReadError(reason, part.position)
        if part.data == "group":
            opening, *inside, _ = part.children
            if len(inside) > 1:
                raise ReadError("a list or a condition in brackets is not a number", inside[1].position)
            return tree.call("abs", self.sum(inside[0])) if opening.value == "|" else self.sum(inside[0])
        if part.data == "infix":
            kind, first, second = (
                part.children[2].value,
                self.sum(part.children[1]),
                self.sum(part.children[3]),
            )
        else:
            kind, first, second = part.children[0].type.lower(), *map(self._primary, part.children[1:])
        if kind == "root":
            return second ** (
                tree.number(1 / first.value) if first.op == "number" and first.value else ONE / first
            )
        return first / second if kind == "fraction" else symbolic.binomial(first, second)

    def lone(self, own: Lone, position: int | None = None) -> Node:
        """A name, or its square."""
        name, scope = own.name, self.scope
        place = scope.locate(name, self.bound)
        defined = any(place.key(squared) in scope.definitions for squared in (False, True))
        if not place.subscripts and not defined and name.key not in self.bound:
            if name.key in scope.matrices or name.stem == "partial" or ":" in name.label:
                raise ReadError(
                    f"{shown(name.key)} is a vector, a matrix or an operator, which is not read", position
                )
            if self.is_vector(place.stem) and place.stem not in scope.random:
                raise ReadError(
                    f"{shown(name.key)} is a vector in the model, and has no subscript here", position
                )
            if name.upright and len(name.stem) > 1 and name.key not in scope.declared | scope.random.keys():
                raise ReadError(
                    f"the word {name.key!r} stands in place of a formula, and has no definition", position
                )
        return self.lookup(place.stem, tuple(self.sum(parse(part)) for part in place.subscripts), own.squared)

    def is_vector(self, stem: str) -> str | None:
        """The key of the model's random vector of this name, if it has one."""
        return next((key for rank in (1, 2) if (key := vector_key(stem, rank)) in self.scope.random), None)

    def lookup(self, stem: str, subscripts: tuple[Node, ...] = (), squared: bool = False) -> Node:
        root, square = (
            vector_key(own, len(subscripts)) if subscripts else own for own in (stem, f"{stem}^2")
        )
        if root in self.bound:
            value = tree.variable(root)
        elif self.square_is_the_variable(root, square):
            value = self._value(square, subscripts)
            return value if squared else value**HALF
        else:
            value = self._value(root, subscripts)
        return value**TWO if squared else value

    def square_is_the_variable(self, root: str, square: str) -> bool:
        scope = self.scope
        if square in scope.definitions or square in scope.random:
            return True
        taken = root in scope.definitions or root in scope.random or root in scope.real
        return square in scope.squares and not taken

    def _value(self, key: str, subscripts: tuple[Node, ...]) -> Node:
        scope, stem = self.scope, tree.stem_of(key)
        itself = tree.element(stem, *subscripts) if subscripts else tree.variable(key)
        definition = scope.definitions.get(key)
        if key in self.undefined or (
            not definition and (key in scope.random or key in scope.real | scope.declared)
        ):
            return itself
        if definition:
            letters = dict(zip(map(tree.variable, definition.letters), subscripts, strict=True))
            return Node("named", key, tree.substitute(self.defined(key, definition), letters))
        if key in ("e", "pi"):
            return tree.PI if key == "pi" else tree.call("exp", ONE)
        base, _, label = stem.removesuffix("^2").partition("_")
        value = None
        if base.endswith("bar") and not stem.endswith("^2"):
            value = sample.mean(self, base.removesuffix("bar"), label, subscripts)
        elif base in ("s", "S") and stem.endswith("^2"):
            value = sample.variance(self, label, subscripts)
        elif key in ("s_xy", "s_yx"):
            value = sample.covariance(self)
        return itself if value is None else Node("named", key, value)

    def defined(self, key: str, definition: Definition) -> Node:
        """The right side of a definition."""
        if definition not in self._values:
            if definition in self._open:
                raise ReadError(f"{shown(tree.stem_of(key))} is defined in terms of itself")
            self._open.append(definition)
            try:
                with self.binding(*definition.letters, alone=True):
                    self._values[definition] = self.side(definition.value)
            except ReadError as error:
                outermost = len(self._open) == 1
                prefix = f"the definition of {shown(tree.stem_of(key))} is not read: " * outermost
                raise ReadError(prefix + str(error)) from None
            finally:
                self._open.pop()
        return self._values[definition]
