"""Which of a document's relations are its model, its definitions and its assumptions, wherever they stand."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from bayesteps.checking import entries
from bayesteps.checking.outline import Link, Passage, links
from bayesteps.checking.verdict import Verdict
from bayesteps.latex import calls, declarations, tree
from bayesteps.latex import syntax as sx
from bayesteps.latex.declarations import head_side, lone_side, mentions
from bayesteps.latex.errors import ReadError
from bayesteps.latex.reading import Reading
from bayesteps.latex.scope import Definition, ModelLine, Scope
from bayesteps.latex.statements import Side

CONSTANT_WORDS = ("const", "constant", "Const", "cst")
_DATA_NAMES = frozenset("xyzkXYZD") | {"ybar", "xbar", "data"}
_A_CASE = re.compile(r"\b(if|when|whenever|at|for|case|unless|whether|around|near|hypothesis|test)\W*$", re.IGNORECASE)
_NAMING = re.compile(r"\b(where|let|with|defin\w+|set\w*|denot\w+|writ\w+|here|put|and)\W*$", re.IGNORECASE)
_DESCRIBING = re.compile(r"(is|denotes?|be|stands|represents?)\b")


def defined(note: str) -> Verdict:
    return Verdict("defined", notes=[note])


def unread(reason: object) -> Verdict:
    return Verdict("unread", notes=[str(reason)])


@dataclass
class Part:
    """A stretch of a document with one model: all of it, or one problem of several."""

    passages: list[Passage]
    scope: Scope = field(default_factory=Scope)
    links: list[Link] = field(default_factory=list)
    described: set[str] = field(default_factory=set)  # names that only the prose explains
    unused: list[tuple[Passage, str]] = field(default_factory=list)  # assumptions that could not be read


def _model_lines(passage: Passage) -> Iterator[ModelLine]:
    for statement in passage.display.statements:
        if line := declarations.as_model_line(statement, passage.display):
            yield line


def split(passages: Sequence[Passage]) -> list[list[Passage]]:
    """A numbered problem with a model of its own starts afresh; so does a section that changes the model."""
    sections: list[list[Passage]] = []
    for passage in passages:
        if not sections or passage.heading is not None:
            sections.append([])
        sections[-1].append(passage)
    parts: list[list[Passage]] = []
    laws: dict[str, str] = {}
    for at, section in enumerate(sections):
        own = _laws(section)
        task = section[0].opens_a_task and (own or not laws or _task_has_a_model(sections, at))
        if not parts or (task and _states_relations(parts[-1])) or any(laws.get(name, law) != law for name, law in own.items()):
            parts.append([])
            laws = {}
        parts[-1] += section
        laws = own | laws
    return parts


def _states_relations(passages: list[Passage]) -> bool:
    return any(passage.kind == "display" and passage.holds_a_relation for passage in passages)


def _task_has_a_model(sections: list[list[Passage]], at: int) -> bool:
    for section in sections[at + 1 : at + 20]:
        if section[0].opens_a_task:
            break
        if _laws(section):
            return True
    return False


def _laws(passages: list[Passage]) -> dict[str, str]:
    """The first distribution that is stated, with a ~, for each variable that is not given the data."""
    found: dict[str, str] = {}
    for line in (line for passage in passages for line in _model_lines(passage)):
        if line.relation == "~" and not _is_posterior(line):
            for own in line.targets:
                found.setdefault(own.name.stem + "_i" * (own.name.label in ("i", "j")) or own.name.key, line.law.tex)
    return found


def _is_posterior(line: ModelLine) -> bool:
    def is_data(own: sx.Lone) -> bool:
        return own.name.stem in _DATA_NAMES

    return any(map(is_data, line.givens)) and not any(map(is_data, line.targets))


def assign(passages: list[Passage], comments: Sequence[Passage], assume: Sequence[entries.Text]) -> Part:
    """Fill a scope from the passages, and give its verdict to each link that is no claim."""
    part = Part(passages, links=list(links([own for own in passages if own.kind != "assume"])))
    scope = part.scope
    scope.declared.update(CONSTANT_WORDS)
    given = entries.assumptions_of(scope, assume)
    stated = []
    for passage in comments:
        try:
            stated += [passage] * (not scope.set_convention(passage.text))
        except ReadError as error:
            part.unused.append((passage, str(error)))
    for display in [*(own.display for own in [*passages, *stated]), *given]:
        scope.survey(display)
    lines = _enter_model(part)
    _enter_definitions(part)
    entries.enter(scope, given, "an assumption")
    for passage in stated:
        try:
            if passage.error:
                raise ReadError(passage.error)
            entries.enter(scope, [passage.display], "an assumption")
        except ReadError as error:
            part.unused.append((passage, str(error)))
    _enter_qualifiers(part, {link.passage for link in lines})
    errors = Reading(scope).joint.errors
    for link, line in lines.items():
        link.verdict = unread(errors[line]) if line in errors else defined("a model line")
    return part


def _enter_model(part: Part) -> dict[Link, ModelLine]:
    found = [(link, declarations.as_model_line(link.statement, link.passage.display)) for link in part.links if link.opens]
    lines = {}
    for link, line in sorted(((link, line) for link, line in found if line), key=lambda own: _is_posterior(own[1])):
        with suppress(ReadError):
            if not link.statement.conditional and declarations.add_model_line(part.scope, line):
                lines[link] = line
    return lines


def _enter_qualifiers(part: Part, with_model: set[Passage]) -> None:
    """An inequality beside a model line holds throughout; beside a claim, for that display."""
    for link in part.links:
        statement, passage = link.statement, link.passage
        if not statement.is_assumption or passage.kind != "display":
            continue
        if statement.follows or all(own.is_assumption for own in passage.display.statements):
            link.verdict = unread("an inequality is not checked; to assume it, see 'assume' in the manual")
            continue
        link.verdict = defined("an assumption")
        try:
            if passage in with_model and link.place == 0:
                declarations.assume(part.scope, statement)
        except ReadError as error:
            link.verdict = unread(error)


def _variables(part: Part) -> set[str]:
    """The names that are differentiated or integrated in, or that the model's densities take."""
    scope, found = part.scope, set()
    for link in part.links:
        for side in (own for own in (link.left, link.right) if own and own.readable):
            lones = [sx.lone_factor(own.children[-1]) for own in side.syntax.find_data("integral")]
            lones += [v for own in side.syntax.find_data("factor") if (d := sx.differentials(own)) for v in d.variables]
            if (head := head_side(side)) and head[0].stem == "p" and calls.is_density(*head):
                lones += map(sx.lone, head[1].parts)
            with suppress(ReadError):
                found |= {scope.key(own) for own in lones if own and "hat" not in own.name.stem}
    return found


def _is_a_number(side: Side) -> bool:
    return side.readable and not any(t.type == "NAME" and t.value.key not in ("e", "pi") for t in side.tokens)


def _enter_definitions(part: Part) -> None:
    scope, variables = part.scope, _variables(part)
    parameters = {name for line in scope.lines for name in mentions(scope, line.law)}
    data = {name for key in scope.random if tree.stem_of(key) in _DATA_NAMES for name in (key, tree.stem_of(key) + "bar")}
    later: dict[str, list[tuple[Link, Definition]]] = {}
    seen: set[str] = set()
    for link in part.links:
        inline, earlier = link.passage.kind == "inline", set(seen) if lone_side(link.right) else seen
        if link.left is None or link.verdict is not None or link.head is None:
            continue
        found = _candidate(scope, link)
        if found and _is_a_list(link.right):
            link.verdict = defined("it names the sample")
        elif found and link.opens and _is_a_number(link.statement.sides[-1]) and all(map(lone_side, link.statement.sides[:-1])):
            scope.values.setdefault(found[0], Definition(link.statement.sides[-1], found[1].letters))
            link.defines = found[0]
        elif found and (not inline or not lone_side(link.right) or _NAMING.search(link.passage.prose_before)):
            names = mentions(scope, link.right)
            rescales = len({name.replace("^2", "") for name in names}) == 1 and not names & data and not lone_side(link.right)
            solved = not rescales and (found[0] in variables or (found[0] in parameters and names & data))
            if link.opens and not solved and declarations.define(scope, *found):
                link.defines = found[0]
            later.setdefault(found[0], []).append((link, found[1]))
        elif link.relation == "=" and not inline and (own := lone_side(link.right)) and not link.statement.conditional:
            named = declarations.as_definition(scope, link.right, link.left)  # Σ y_i = S
            new = named and named[0] not in earlier | parameters | variables | scope.random.keys() | {"n"}
            if new and named and not re.search("bar|^s$", own.name.stem) and not _is_a_number(link.left) and declarations.define(scope, *named):
                link.defines = named[0]
        if not inline:
            seen |= mentions(scope, link.left) | mentions(scope, link.right)
    _prefer_readable(scope, later)
    for passage in part.passages:
        sides = [side for own in passage.display.statements for side in own.sides]
        if passage.kind == "inline" and len(sides) == 1 and _DESCRIBING.match(passage.prose_after):
            part.described |= mentions(scope, sides[0])


def _candidate(scope: Scope, link: Link) -> tuple[str, Definition] | None:
    """The name at the head of the link's chain, with the link's right side as its value."""
    if link.head is None or set(link.statement.relations[: link.place + 1]) != {"="} or link.statement.conditional:
        return None
    if link.passage.kind == "inline" and _A_CASE.search(link.passage.prose_before) and not _is_a_number(link.right):
        return None
    head = head_side(link.head)
    if head and calls.is_density(*head) and (head[0].stem in ("p", "P", "pi") or "|" in head[1].separators):
        return None
    found = declarations.as_definition(scope, link.head, link.right)
    of_the_model = found and head and calls.is_density(*head) and found[1].parameters and declarations.uses_a_density(link.right)
    return None if of_the_model and head and all(scope.key(own) in scope.random for own in found[1].parameters) else found


def _is_a_list(side: Side) -> bool:
    """As in y = (y_1, ..., y_n)."""
    kinds = [token.type for token in side.tokens]
    return kinds[:1] == ["OPEN"] and "DOTS" in kinds and "SEP" in kinds and "SIGN" not in kinds


def _prefer_readable(scope: Scope, later: dict[str, list[tuple[Link, Definition]]]) -> None:
    """Where a name's first definition cannot be read, as in θ̂ = argmax L = ȳ, take its first that can."""
    for key, options in later.items():
        first = scope.definitions.get(key)
        if first is None or len(options) < 2:
            continue
        for link, definition in options:
            scope.definitions[key] = definition
            with suppress(ReadError, RecursionError):
                Reading(scope).defined(key, definition)
                if definition is not first:
                    options[0][0].verdict = unread("the right side is not read; a later line defines the name")
                link.defines = key
                break
        else:
            scope.definitions[key] = first
        scope.cache.clear()
