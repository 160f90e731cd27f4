"""Which of a document's equations define a name. A definition holds before it is stated as well as after."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from bayesteps.checking import particulars
from bayesteps.checking.documents.outline import Link
from bayesteps.checking.documents.stretches import DATA_NAMES
from bayesteps.checking.verdict import defined, unread
from bayesteps.latex import calls, declarations, tree
from bayesteps.latex import syntax as sx
from bayesteps.latex.declarations import head_side, is_a_number, lone_side, mentions
from bayesteps.latex.errors import ReadError
from bayesteps.latex.reading import Reading
from bayesteps.latex.scope import DATA_LETTERS, Definition, Scope
from bayesteps.latex.statements import Side

_PARAMETER = re.compile(r"(mu|theta|lambda|sigma|tau|alpha|beta|phi|p)(\^2)?")
_NAMING = re.compile(r"\b(where|let|with|defin\w+|set\w*|denot\w+|writ\w+|here|put|and)\W*$", re.IGNORECASE)
_A_CASE = {  # the words before it that make an equation a special case
    "display": re.compile(r"\b(if|when|at)\W*$", re.IGNORECASE),
    "inline": re.compile(
        r"\b(if|when\w*|at|for|case|unless|whether|around|near|hypothesis)\W*$", re.IGNORECASE
    ),
}


def enter_definitions(scope: Scope, links: Sequence[Link]) -> None:
    """Set `defines` on each link that defines a name or gives it a value."""
    entry = _Entry(scope, links)
    for link in links:
        if link.left is not None and link.verdict is None:
            entry.consider(link, link.left)
    entry.prefer_readable()


class _Entry:
    def __init__(self, scope: Scope, links: Sequence[Link]) -> None:
        self.scope = scope
        sides = [side for link in links for side in (link.left, link.right) if side and side.readable]
        self.variables = {key for side in sides for key in _variables_in(scope, side)}
        self.parameters = {name for line in scope.lines for name in mentions(scope, line.law)}
        self.seen: set[str] = set()  # in the displays so far
        self.options: dict[str, list[tuple[Link, Definition]]] = {}

    def consider(self, link: Link, left: Side) -> None:
        scope, last = self.scope, link.statement.sides[-1]
        found, displayed = _candidate(scope, link), link.passage.kind == "display"
        numeric = link.opens and link.relation == "=" and is_a_number(last)
        if numeric and particulars.mean_in(Reading(scope), left, last):
            scope.example_totals.append((left, last))
        if found and _is_a_list(link.right):
            link.verdict = defined("it names the sample")
        elif found and numeric and all(map(lone_side, link.statement.sides[:-1])):
            scope.values.setdefault(found[0], Definition(last, found[1].letters))
            link.defines, link.gives_a_value = found[0], True
        elif found and (displayed or not lone_side(link.right) or _NAMING.search(link.passage.prose_before)):
            self._define(link, *found)
        elif displayed and link.relation == "=" and not link.statement.conditional:
            self._name_the_left_side(link, left)
        if displayed:
            self.seen |= mentions(scope, left) | mentions(scope, link.right)

    def _define(self, link: Link, key: str, definition: Definition) -> None:
        names = mentions(self.scope, link.right)
        is_random = any("epsilon" in name or name in self.scope.random for name in names)
        if tree.stem_of(key) in DATA_LETTERS and is_random:
            link.verdict = unread(
                "a relation between random variables is read only as y = m + ε, with ε normal"
            )
            return
        if (
            link.opens
            and not self._is_solved_for(key, link.right)
            and declarations.define(self.scope, key, definition)
        ):
            link.defines = key
        self.options.setdefault(key, []).append((link, definition))

    def _is_solved_for(self, key: str, value: Side) -> bool:
        """λ = 1/x̄ is the solution of an equation in λ, whereas τ = 1/σ² is another name for σ²."""
        names = {name.replace("^2", "") for name in mentions(self.scope, value)}
        if key == "n":  # it may be defined only as a count of counts
            return not all(name[0] in "nNmkJK" for name in names)
        data = {"ybar", "xbar", *(DATA_NAMES & self.scope.random.keys())}
        of_data = any("[" in name or name in data for name in names)
        is_power = any(token.type in ("POWER", "SLASH", "FRACTION", "ROOT") for token in value.tokens)
        if len(names) == 1 and not of_data and is_power:
            return False
        is_parameter = key in self.parameters or (key in self.seen and bool(_PARAMETER.fullmatch(key)))
        return key in self.variables or (is_parameter and of_data)

    def _name_the_left_side(self, link: Link, left: Side) -> None:
        """Σ y_i = S, where S is new."""
        own = lone_side(link.right)
        if own is None or re.search("bar|^[sn]$", own.name.key) or is_a_number(left):
            return
        found = declarations.as_definition(self.scope, link.right, left)
        known = (self.seen, self.parameters, self.variables, self.scope.random)
        if (
            found
            and not any(found[0] in names for names in known)
            and declarations.define(self.scope, *found)
        ):
            link.defines = found[0]

    def prefer_readable(self) -> None:
        """Where a name's first definition cannot be read, as in θ̂ = argmax L = ȳ, take the first that can."""
        scope = self.scope
        for key, options in self.options.items():
            first = scope.definitions.get(key)
            if first is None or len(options) < 2:
                continue
            for link, definition in options:
                scope.definitions[key] = definition
                with suppress(ReadError):
                    body = (reading := Reading(scope)).defined(key, definition)
                    for parameter in (definition.parameters or [])[:1]:
                        calls.require_dependence(reading, key, body, parameter)
                    if definition is not first:
                        options[0][0].verdict = unread(
                            "its right side is not read; a later one defines the name"
                        )
                    link.defines = key
                    break
            else:
                scope.definitions[key] = first
            scope.cache.clear()


def _variables_in(scope: Scope, side: Side) -> Iterator[str]:
    """The names that a side differentiates or integrates in, or that its density or likelihood takes."""
    lones = [sx.lone_factor(own.children[-1]) for own in side.syntax.find_data("integral")]
    for found in filter(None, map(sx.differentials, side.syntax.find_data("factor"))):
        lones += found.variables
    head = head_side(side)
    if head and head[0].stem.removesuffix("prime") in ("p", "l", *calls.LIKELIHOODS):
        lones += map(sx.lone, head[1].parts)
    with suppress(ReadError):
        yield from (scope.key(own) for own in lones if own and not re.search("hat|bar", own.name.stem))


def _candidate(scope: Scope, link: Link) -> tuple[str, Definition] | None:
    """The name at the head of the link's chain, with the link's right side as its value."""
    statement, passage = link.statement, link.passage
    if link.head is None or statement.conditional or set(statement.relations[: link.place + 1]) != {"="}:
        return None
    if _A_CASE[passage.kind].search(passage.prose_before) and not is_a_number(link.right):
        return None
    head = head_side(link.head)
    if head and calls.is_density(*head) and (head[0].stem in ("p", "P", "pi") or "|" in head[1].separators):
        return None
    found = declarations.as_definition(scope, link.head, link.right)
    if found and head and head[0].stem == "f" and found[1].parameters:  # f(x) and f_X(x) are the density of X
        key = scope.key(found[1].parameters[0])
        usual = head[0].label or tree.stem_of(key) in DATA_LETTERS or declarations.uses_a_density(link.right)
        return None if usual and key in scope.random else found
    return found


def _is_a_list(side: Side) -> bool:
    """As in y = (y_1, ..., y_n)."""
    kinds = [token.type for token in side.tokens]
    return kinds[:1] == ["OPEN"] and "DOTS" in kinds and "SEP" in kinds and "SIGN" not in kinds
