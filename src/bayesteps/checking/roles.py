"""Which of a document's relations are its model, its definitions and its assumptions, wherever they stand."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import takewhile

from bayesteps.checking import entries, particulars
from bayesteps.checking.outline import Link, Passage, links
from bayesteps.checking.verdict import Verdict
from bayesteps.latex import calls, declarations, tree
from bayesteps.latex import syntax as sx
from bayesteps.latex.declarations import head_side, lone_side, mentions
from bayesteps.latex.errors import ReadError
from bayesteps.latex.reading import Reading
from bayesteps.latex.scope import DATA_LETTERS, Definition, ModelLine, Scope
from bayesteps.latex.statements import Side

CONSTANT_WORDS = ("const", "constant", "Const", "cst")
_DATA_NAMES = frozenset("xyzkXYZD") | {"ybar", "xbar", "data"}
_A_CASE = re.compile(
    r"\b(if|when|whenever|at|for|case|unless|whether|around|near|hypothesis|test)\W*$", re.IGNORECASE
)
_PARAMETER = re.compile(r"(mu|theta|lambda|sigma|tau|alpha|beta|phi|p)(\^2)?")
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
    context: list[Passage] = field(default_factory=list)  # those that gave the model and the definitions
    described: set[str] = field(default_factory=set)  # names that only the prose explains
    unused: list[tuple[Passage, str]] = field(default_factory=list)  # assumptions that could not be read


def _model_lines(passage: Passage) -> Iterator[ModelLine]:
    for statement in passage.display.statements:
        if line := declarations.as_model_line(statement, passage.display):
            yield line


@dataclass
class Stretch:
    passages: list[Passage] = field(default_factory=list)
    inherits: bool = False  # only a prior has changed, so the rest of the model before it still holds


def split(passages: Sequence[Passage]) -> list[Stretch]:
    """A numbered problem with a model of its own starts afresh; so does a new distribution for a variable."""
    worked_out = {
        own.name.key
        for passage in passages
        for statement in passage.display.statements
        if statement.relations[:1] == ["="]
        and (own := lone_side(statement.sides[0]))
        and not _is_a_number(statement.sides[1])
    }
    stated = [_laws(passage, worked_out) for passage in passages]
    stretches = [Stretch()]
    laws: dict[str, str] = {}
    for at, (passage, own) in enumerate(zip(passages, stated, strict=True)):
        current = stretches[-1].passages
        if passage.opens_a_task:
            task = takewhile(
                lambda k, at=at: k == at or not passages[k].opens_a_task, range(at, len(passages))
            )
            if not laws or any(name.removesuffix("_i") in _DATA_NAMES for k in task for name in stated[k]):
                stretches.append(Stretch())
                laws = {}
        if changed := [name for name, law in own.items() if laws.get(name, law) != law]:
            lead = []  # the new model may have begun a line or two earlier
            while (
                current
                and not _holds_steps(current[-1])
                and not (lead and lead[0].heading)
                and not _laws(current[-1], worked_out).keys() & own.keys()
            ):
                lead.insert(0, current.pop())
            stretches.append(
                Stretch(lead, inherits=not any(name.removesuffix("_i") in _DATA_NAMES for name in changed))
            )
            laws = laws if stretches[-1].inherits else {}
        stretches[-1].passages.append(passage)
        laws |= own
    return [own for own in stretches if own.passages]


def _holds_steps(passage: Passage) -> bool:
    return passage.kind == "display" and all(map(_is_posterior, _model_lines(passage)))


def _laws(passage: Passage, worked_out: set[str]) -> dict[str, str]:
    """The distributions that a passage states with a ~, but for those that look like posteriors."""
    found = {}
    for line in _model_lines(passage):
        names = {token.value.key for token in line.law.tokens if token.type == "NAME"}
        uses_data = any(
            token.value.stem in ("y", "ybar", "xbar") for token in line.law.tokens if token.type == "NAME"
        )
        if (
            line.relation == "~"
            and not _is_posterior(line)
            and not uses_data
            and names.isdisjoint(worked_out)
        ):
            found |= {
                own.name.stem.lower() + "_i" * (own.name.label in ("i", "j"))
                if own.name.label in ("", "i", "j")
                else own.name.key: line.law.tex
                for own in line.targets
            }
    return found


def _is_posterior(line: ModelLine) -> bool:
    def is_data(own: sx.Lone) -> bool:
        return own.name.stem in _DATA_NAMES

    return any(map(is_data, line.givens)) and not any(
        is_data(own) and not _is_new(own) for own in line.targets
    )


def _is_new(own: sx.Lone) -> bool:
    """Whether the name is that of an observation still to come."""
    return bool(re.fullmatch(r"[xy](tilde|\^\*|_(new|rep|n\+1))", own.name.key))


def assign(
    passages: list[Passage],
    inherited: list[Passage],
    comments: Sequence[Passage],
    assume: Sequence[entries.Text],
) -> Part:
    """Fill a scope from the passages, and give its verdict to each link that is no claim.

    The `inherited` passages supply the model lines and definitions that the others lack.
    """
    part = Part(passages, links=list(links([own for own in [*passages, *inherited] if own.kind != "assume"])))
    scope = part.scope
    scope.declared.update(CONSTANT_WORDS)
    given = entries.assumptions_of(scope, assume)
    stated = []
    for passage in comments:
        try:
            stated += [passage] * (not scope.set_convention(passage.text))
        except ReadError as error:
            part.unused.append((passage, str(error)))
    for display in [*(own.display for own in [*passages, *inherited, *stated]), *given]:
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
    part.context = list(dict.fromkeys(link.passage for link in part.links if link in lines or link.defines))
    own = set(passages)
    part.links = [link for link in part.links if link.passage in own]
    return part


def _enter_model(part: Part) -> dict[Link, ModelLine]:
    scope = part.scope
    found = {
        link: declarations.as_model_line(link.statement, link.passage.display)
        for link in part.links
        if link.opens
    }
    errors = {
        own.name.stem: line
        for line in found.values()
        if line
        for own in line.targets
        if "epsilon" in own.name.stem
    }
    found = {link: line or _error_form(link, errors) for link, line in found.items()}
    lines = {}
    for link, line in sorted(
        ((link, line) for link, line in found.items() if line), key=lambda own: _is_posterior(own[1])
    ):
        with suppress(ReadError):
            if _is_posterior(line) and _is_new(line.targets[0]):  # ỹ is drawn as the data were
                stem = line.targets[0].name.stem[0]
                like = scope.random.get(tree.vector_key(stem, 1)) or scope.random.get(stem)
                if (
                    like
                    and like.relation == "~"
                    and not any("[" in name for name in mentions(scope, like.law))
                ):
                    declarations.add_model_line(scope, replace(like, targets=line.targets[:1]))
            elif not link.statement.conditional and declarations.add_model_line(scope, line):
                lines[link] = line
    return lines


def _error_form(link: Link, errors: dict[str, ModelLine]) -> ModelLine | None:
    """y_i = m + ε_i, with ε_i ~ N(0, v), says that y_i ~ N(m, v)."""
    target, tokens = lone_side(link.statement.sides[0]), link.right.tokens
    if (
        link.relation != "="
        or not target
        or len(tokens) < 3
        or tokens[-1].type != "NAME"
        or tokens[-2].value != "+"
    ):
        return None
    noise = errors.get(tokens[-1].value.stem)
    law = list(noise.law.tokens) if noise else []
    if (
        len(law) < 5
        or law[0].type != "NAME"
        or law[0].value.stem != "N"
        or [own.value for own in law[2:4]] != ["0", ","]
    ):
        return None
    return ModelLine(
        [target], [], "~", Side([*law[:2], *tokens[:-2], *law[3:]], link.right.position), link.passage.display
    )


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
    """The names that are differentiated or integrated in, or that a density or a likelihood takes."""
    scope, found = part.scope, set()
    for link in part.links:
        for side in (own for own in (link.left, link.right) if own and own.readable):
            lones = [sx.lone_factor(own.children[-1]) for own in side.syntax.find_data("integral")]
            lones += [
                v
                for own in side.syntax.find_data("factor")
                if (d := sx.differentials(own))
                for v in d.variables
            ]
            if (head := head_side(side)) and head[0].stem.removesuffix("prime") in (
                "p",
                "l",
                *calls.LIKELIHOODS,
            ):
                lones += map(sx.lone, head[1].parts)
            with suppress(ReadError):
                found |= {scope.key(own) for own in lones if own and not re.search("hat|bar", own.name.stem)}
    return found


def _is_a_number(side: Side) -> bool:
    return side.readable and not any(t.type == "NAME" and t.value.key not in ("e", "pi") for t in side.tokens)


def _enter_definitions(part: Part) -> None:
    scope, variables = part.scope, _variables(part)
    parameters = {name for line in scope.lines for name in mentions(scope, line.law)}
    data = {"ybar", "xbar", *(key for key in scope.random if key in _DATA_NAMES)}
    later: dict[str, list[tuple[Link, Definition]]] = {}
    seen: set[str] = set()
    for link in part.links:
        inline = link.passage.kind == "inline"
        if link.left is None or link.verdict is not None or link.head is None:
            continue
        found = _candidate(scope, link)
        last = link.statement.sides[-1]
        if (
            link.opens
            and link.relation == "="
            and _is_a_number(last)
            and particulars.mean_in(Reading(scope), link.left, last)
        ):
            scope.example_totals.append((link.left, last))
        if found and _is_a_list(link.right):
            link.verdict = defined("it names the sample")
        elif found and link.opens and _is_a_number(last) and all(map(lone_side, link.statement.sides[:-1])):
            scope.values.setdefault(found[0], Definition(last, found[1].letters))
            link.defines = found[0]
        elif found and (not inline or not lone_side(link.right) or _NAMING.search(link.passage.prose_before)):
            key, names = found[0], mentions(scope, link.right)
            of_data = any("[" in name or name in data for name in names)
            rescales = (
                len({name.replace("^2", "") for name in names}) == 1
                and not of_data
                and not lone_side(link.right)
            )
            unknown = key in parameters or (key in seen and _PARAMETER.fullmatch(key))
            solved = not rescales and (key in variables or (unknown and of_data))
            if tree.stem_of(key) in DATA_LETTERS and any(
                "epsilon" in name or name in scope.random for name in names
            ):
                link.verdict = unread(
                    "a relation between random variables is read only as y = m + ε, with ε normal"
                )
            elif link.opens and not solved and declarations.define(scope, *found):
                link.defines = key
            later.setdefault(key, []).append((link, found[1]))
        elif (
            link.relation == "="
            and not inline
            and (own := lone_side(link.right))
            and not link.statement.conditional
        ):
            named = declarations.as_definition(scope, link.right, link.left)  # Σ y_i = S
            new = named and not any(
                named[0] in known for known in (seen, parameters, variables, scope.random, {"n"})
            )
            if (
                new
                and named
                and not re.search("bar|^s$", own.name.stem)
                and not _is_a_number(link.left)
                and declarations.define(scope, *named)
            ):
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
    if (
        link.head is None
        or set(link.statement.relations[: link.place + 1]) != {"="}
        or link.statement.conditional
    ):
        return None
    if _A_CASE.search(link.passage.prose_before) and not _is_a_number(link.right):
        return None
    head = head_side(link.head)
    if head and calls.is_density(*head) and (head[0].stem in ("p", "P", "pi") or "|" in head[1].separators):
        return None
    found = declarations.as_definition(scope, link.head, link.right)
    if found and head and head[0].stem == "f" and found[1].parameters:  # f(x) and f_X(x) are the density of X
        keys = [scope.key(own) for own in found[1].parameters]
        plain = (
            head[0].label or tree.stem_of(keys[0]) in DATA_LETTERS or declarations.uses_a_density(link.right)
        )
        return None if plain and keys[0] in scope.random else found
    return found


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
                    options[0][0].verdict = unread(
                        "the right side is not read; a later line defines the name"
                    )
                link.defines = key
                break
        else:
            scope.definitions[key] = first
        scope.cache.clear()
