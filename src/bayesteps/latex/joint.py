"""The model's joint density, and every p(·) and p(·|·) that it defines."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from bayesteps.latex import calculus, tree
from bayesteps.latex import syntax as sx
from bayesteps.latex.alphabet import shown
from bayesteps.latex.errors import ReadError
from bayesteps.latex.factors import Factor, factors_of, find_supports
from bayesteps.latex.laws import Support
from bayesteps.latex.premises import Fact
from bayesteps.latex.scope import ModelLine
from bayesteps.latex.symbolic import bind
from bayesteps.latex.tree import ONE, Node

if TYPE_CHECKING:
    from bayesteps.latex.reading import Reading

UNSTATED = "#constant"  # the start of the name of a constant that a ∝ in a model line leaves out
_OBSERVED = re.compile(r"[a-oA-Zr-z](bar)?(_\d+)?(\[,*])?")
_MODEL_LABELS = ("m", "M", "Mcal", "H", "I", "model")
_THE_DATA = ("D", "Dcal", "data", "Data")
_THE_REST = ("rest", "others", "else")


@dataclass
class Request:
    """p(wanted | given), as keys of the model's variables."""

    wanted: list[str] = field(default_factory=list)
    given: list[str] = field(default_factory=list)
    elements: dict[str, tuple[Node, ...]] = field(default_factory=dict)  # where one element is meant
    copies: dict[Node, Node] = field(default_factory=dict)  # x -> x_i, one of many drawn like x
    jacobian: Node = ONE  # for the density of σ or 1/σ², when the model's variable is σ²
    subject: Node | None = None  # the one variable, as written, if there is just one


def _text(key: str) -> str:
    return shown(tree.stem_of(key))


class Joint:
    def __init__(self, reading: "Reading") -> None:
        self.reading = reading
        self.factors: list[Factor] = []
        self.errors: dict[ModelLine, ReadError] = {}
        reading._joint = self
        self.of: dict[str, Factor] = {}
        for line in reading.scope.lines:
            try:
                self.factors += list(factors_of(reading, line))
            except ReadError as error:
                self.errors[line] = error
        self.of = {key: factor for factor in self.factors for key in factor.keys}
        self._using: dict[str, list[Factor]] = {}
        for factor in self.factors:
            for name in (factor.density.names | set(factor.keys)) - factor.plates.keys():
                self._using.setdefault(name, []).append(factor)
        for factor in self.factors:
            if factor.law is None:
                find_supports(reading, factor, self.connected(factor.keys))

    def connected(self, names: Iterable[str]) -> list[Factor]:
        found: dict[Factor, None] = {}
        waiting = sorted(names)
        while waiting:
            for factor in self._using.get(waiting.pop(), ()):
                if factor not in found:
                    found[factor] = None
                    waiting += sorted(factor.density.names | set(factor.keys))
        return list(found)

    def facts_about(self, names: Iterable[str]) -> list[Fact]:
        return [fact for factor in self.connected(names) for fact in factor.facts]

    def support(self, x: Node) -> Support | None:
        return self.of[x.value].supports.get(x.value) if x.value in self.of else None

    def is_observed(self, key: str) -> bool:
        """Data are the variables with Latin names on which nothing else depends."""
        return key in self.of and self._using[key] == [self.of[key]] and bool(_OBSERVED.fullmatch(key))

    @property
    def unknowns(self) -> list[str]:
        """The variables that are neither data nor, like a new observation, only predicted."""
        return [key for key in self.of if not self.is_observed(key)]

    def request(self, reading: "Reading", group: sx.Group) -> Request:
        if "=" in group.separators:
            raise ReadError("it holds the probability of an event, which is not read")
        if not self.of:
            raise ReadError(
                "p(·) has no meaning without a model; add a line such as y_i \\sim N(\\mu, \\sigma^2)"
            )
        split = group.before_the_bar
        request, rest = Request(), False
        dots = [at for at, part in enumerate(group.parts) if [t.type for t in sx.tokens_in(part)] == ["DOTS"]]
        for at, part in enumerate(group.parts):
            own = sx.lone(part)
            if at >= split and (
                own.name.key in _THE_REST if own else at in dots and at == len(group.parts) - 1
            ):
                rest = True
            elif own is None and at not in dots:
                if calculus.as_power(node := reading.sum(part)) is None:
                    raise ReadError(
                        "the arguments of p(·) must be names, or powers of them", sx.position_of(part)
                    )
                self._add_node(request, node, at < split)
            elif own is not None:
                listed = (
                    bool(dots)
                    and dots[-1] < len(group.parts) - 1
                    and bool(re.fullmatch(r"\d|[nmNJK]", own.name.label))
                )
                self._add(reading, request, own, at < split, listed)
        if rest:
            request.given = [
                key for key in self.of if key not in request.wanted and not self._is_predicted(key)
            ]
        if not request.wanted or not set(request.wanted).isdisjoint(request.given):
            raise ReadError("p(·) must name its variables, each on one side of the bar")
        request.subject = request.subject if split == 1 else None
        return request

    def _is_predicted(self, key: str) -> bool:
        return self._using[key] == [self.of[key]] and bool(re.search(r"tilde|new|rep|\*|\+", key))

    def _add(self, reading: "Reading", request: Request, own: sx.Lone, wanted: bool, listed: bool) -> None:
        keys, name = request.wanted if wanted else request.given, own.name
        stem = reading.scope.realised(name.stem) + "^2" * own.squared
        vector = reading.is_vector(stem)
        if name.key in _THE_DATA and name.key not in self.of:
            keys += filter(self.is_observed, self.of)
            return
        if vector and vector not in self.of:
            raise ReadError(f"the model line of {_text(vector)} is not read")
        if vector and stem not in self.of and (not name.label or listed or ":" in name.label):
            keys += [vector] * (vector not in keys)
            return
        if vector and name.label.startswith("-") and not wanted:  # θ_{-j}
            return
        if (
            not wanted
            and not name.label
            and stem not in self.of
            and any(tree.vector_key(stem, rank) in self._using for rank in (1, 2))
        ):
            return  # covariates
        node = reading.lone(sx.Lone(sx.Name(name.stem, name.subscript, name.label), own.squared))
        if (
            wanted
            and node.op == "element"
            and node.value not in self.of
            and stem in self.of
            and not request.copies
        ):
            request.copies[tree.variable(stem)] = node  # p(x_i | θ), from a line about x
            node = tree.variable(stem)
        if wanted or name.key in self._using or name.stem not in _MODEL_LABELS:
            self._add_node(request, node, wanted)
        elif name.label:
            raise ReadError(f"{_text(name.key)} is one of several models, and only one is read at a time")

    def _add_node(self, request: Request, node: Node, wanted: bool) -> None:
        keys = request.wanted if wanted else request.given
        base, power = calculus.as_power(node) or (node, ONE)
        name = _text(base.value) if isinstance(base.value, str) else "an argument"
        if base.op in ("variable", "element") and base.value in self.of:
            if base.value in keys:
                raise ReadError(f"p(·) names {name} twice; it takes one element, or them all")
            keys.append(base.value)
            if base.op == "element":
                request.elements[base.value] = base.args
            support = self.support(base)
            if power != ONE and not (
                support and support.low.op == "number" and support.low.value >= 0 and not support.whole
            ):
                raise ReadError(f"p(·) takes a power of {name} only if {name} is positive")
            if wanted:
                request.subject = node
                if power != ONE:
                    request.jacobian *= base ** tree.number(1 - power.value) / tree.number(abs(power.value))
        elif wanted or node.names & self.of.keys():
            raise ReadError(f"the model gives no distribution for {name}")
        elif not node.names <= self._using.keys() | {"n"}:
            raise ReadError(f"p(·) is given {name}, which is not in the model")

    def density(self, reading: "Reading", group: sx.Group) -> Node:
        request = self.request(reading, group)
        reading.sites.update(self.reading.sites)
        reading.families |= self.reading.families
        return self.conditional(request)

    def likelihood(self, reading: "Reading", group: sx.Group) -> Node | None:
        """The density of the data given their parameters, if the bracket of L(θ) lists some of those."""
        data = [self.of[key] for key in self.of if self.is_observed(key)]
        split = group.before_the_bar
        lones = [sx.lone(part) for part in group.parts[:split]]
        node = tree.product([factor.over_plates(factor.density) for factor in dict.fromkeys(data)])
        if not data or not all(own and reading.scope.key(own) in node.names for own in lones):
            return None
        return (
            node if all(factor.exact for factor in data) else tree.call("exp", tree.variable(UNSTATED)) * node
        )

    def conditional(self, request: Request) -> Node:
        """p(wanted, given) / p(given), less the factors that they share."""
        fixed = self._fixed_subscripts(request)
        top = self._marginal(request.wanted + request.given, frozenset(fixed))
        bottom = self._marginal(request.given, frozenset(fixed))
        top, bottom = [own for own in top if own not in bottom], [own for own in bottom if own not in top]
        node = tree.product(top + [request.jacobian] * (request.jacobian != ONE))
        for key in (node.names & self.reading.scope.random.keys()) - self.of.keys():
            if key not in request.given:
                raise ReadError(f"the model line of {_text(key)} is not read")
        node = node / Node("evidence", None, tree.product(bottom)) if bottom else node
        return tree.substitute(
            node, {tree.variable(letter): value for letter, value in fixed.items()} | request.copies
        )

    def _fixed_subscripts(self, request: Request) -> dict[str, Node]:
        """Where single elements are asked for, the other groups are independent of them and drop out."""
        fixed: dict[str, Node] = {}
        for key, subscripts in request.elements.items():
            factor = self.of[key]
            for usual, own in zip(factor.targets[0].args, subscripts, strict=True):
                if fixed.setdefault(usual.value, own) != own:
                    raise ReadError("p(·) with elements of different groups is not read")
        named = request.wanted + request.given
        whole = [
            key for key in named if key not in request.elements and fixed.keys() & self.of[key].plates.keys()
        ]
        shared = [key for f in self._ancestors(named) if not fixed.keys() & f.plates.keys() for key in f.keys]
        inner = [key for key in request.elements if len(self.of[key].plates) > 1]
        if whole and (set(whole) & set(request.wanted) or not set(shared) <= set(request.given)):
            raise ReadError(
                "p(·) of one element, given whole vectors, is read only given all that the groups share"
            )
        if any(len(self.of[key].plates) > 1 for key in whole) and inner:
            raise ReadError("p(·) of one element, given whole vectors with two subscripts, is not read")
        return fixed

    def _ancestors(self, keys: list[str]) -> list[Factor]:
        """The factors of these variables and of all that they depend on, each after its parents."""
        found: dict[Factor, None] = {}

        def visit(factor: Factor, below: tuple[Factor, ...]) -> None:
            if factor in below:
                raise ReadError("the model lines depend on each other in a circle")
            if factor not in found:
                for name in sorted((factor.density.names & self.of.keys()) - set(factor.keys)):
                    visit(self.of[name], (*below, factor))
                found[factor] = None

        for key in keys:
            visit(self.of[key], ())
        return list(found)

    def _marginal(self, keys: list[str], fixed: frozenset[str]) -> list[Node]:
        """p(keys), as factors. What they do not depend on integrates to 1; the rest goes, children first."""
        factors = self._ancestors(keys)
        pieces = [(self.normalised(factor), factor, set(factor.keys)) for factor in factors]
        for factor in reversed(factors):
            for target in (target for target in reversed(factor.targets) if target.value not in keys):
                inside = [piece for piece in pieces if target.value in piece[0].names | piece[2]]
                pieces = [piece for piece in pieces if piece not in inside]
                if not all(factor.plates.keys() <= own.plates.keys() for _, own, _ in inside):
                    raise ReadError(
                        f"integrating out every element of {_text(target.value)} together is not read"
                    )
                body = tree.product(
                    [own.over_plates(node, fixed | factor.plates.keys()) for node, own, _ in inside]
                )
                others = set().union(*(names for _, _, names in inside))
                pieces.append((self._integrated(target, body), factor, others))
        unstated = [
            tree.variable(f"{UNSTATED} of {own.keys[0]}") for own in factors if self._lacks_a_constant(own)
        ]
        return [
            *(tree.call("exp", own) for own in unstated),
            *(own.over_plates(node, fixed) for node, own, _ in pieces),
        ]

    def _integrated(self, target: Node, body: Node) -> Node:
        support = self.support(target)
        if support is None:
            raise ReadError(f"the support of {_text(target.value)} is not clear; state it as an assumption")
        return bind("sum" if support.whole else "integral", target, body, support.low, support.high)

    def _lacks_a_constant(self, factor: Factor) -> bool:
        """What a ∝ leaves out is constant for a prior or a likelihood, but not for a conditional prior."""
        unconditional = (factor.density.names & self.of.keys()) <= set(factor.keys)
        return not factor.exact and (unconditional or all(map(self.is_observed, factor.keys)))

    def normalised(self, factor: Factor) -> Node:
        if factor.exact or self._lacks_a_constant(factor):
            return factor.density
        total = factor.density
        for target in factor.targets:
            total = self._integrated(target, total)
        return factor.density / total
