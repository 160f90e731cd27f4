"""Telling definitions, model lines and assumptions from claims, and entering them in a scope."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import sympy as sp

from bayesteps.algebra.families import family_spelt
from bayesteps.latex import calculus, calls, premises, tree
from bayesteps.latex import syntax as sx
from bayesteps.latex.alphabet import OPERATORS_NOT_READ
from bayesteps.latex.errors import ReadError
from bayesteps.latex.reading import Reading
from bayesteps.latex.scope import SPREADS, Definition, ModelLine, Scope
from bayesteps.latex.statements import Display, Range, Side, Statement, listed
from bayesteps.latex.syntax import Lone
from bayesteps.latex.tokens import Name, Token

_RESERVED = frozenset(["e", "pi", "Gamma", "partial", *OPERATORS_NOT_READ]) - {"V", "E", "SD", "sd"}


def lone_side(side: Side) -> Lone | None:
    if side.expr is not None:
        named = side.expr.is_Symbol and not side.expr.is_Indexed
        return Lone(Name(side.expr.name.removesuffix("^2")), side.expr.name.endswith("^2")) if named else None
    return sx.lone(side.syntax) if side.readable else None


def head_side(side: Side) -> tuple[Name, sx.Group] | None:
    return sx.head_of(sx.items_of(side.syntax)) if side.readable else None


def is_a_number(side: Side) -> bool:
    return side.readable and not any(t.type == "NAME" and t.value.key not in ("e", "pi") for t in side.tokens)


def mentions(scope: Scope, side: Side) -> set[str]:
    """The keys of the names in a side, with and without a square, whether or not it can be read."""
    if side.expr is not None:
        return {own.name for own in side.expr.atoms(sp.Symbol)}
    found = set()
    for token in (own for part in side.tokens for own in sx.tokens_in(part) if own.type == "NAME"):
        with suppress(ReadError):
            place = scope.locate(token.value)
            found |= {place.key(), place.key(squared=True)}
    return found


def depends_on(scope: Scope, side: Side, key: str) -> bool:
    """Whether a side uses a name, directly or through definitions."""
    seen: set[str] = set()
    waiting = [side]
    while waiting:
        new = mentions(scope, waiting.pop()) - seen
        seen |= new
        waiting += [scope.definitions[own].value for own in new if own in scope.definitions]
    return key in seen


def as_definition(
    scope: Scope, left: Side, right: Side, any_square: bool = False
) -> tuple[str, Definition] | None:
    """The name that ``left = right`` would define, if it has the form of a definition."""
    if own := lone_side(left):
        try:
            place = scope.locate(own.name)
        except ReadError:
            return None
        if own.name.key in _RESERVED or (
            own.squared and not any_square and not SPREADS.fullmatch(own.name.stem)
        ):
            return None
        if not set(place.letters) <= scope.indices:  # y_1 = 3 gives one element
            return None
        return place.key(own.squared), Definition(right, place.letters)
    if head := head_side(left):
        name, group = head
        parameters = [own for part in group.parts if (own := sx.lone(part))]
        built_in = name.stem in _RESERVED | OPERATORS_NOT_READ.keys() or (
            (family_spelt(name.stem) or name.key == "B") and group.separators
        )
        derived = "prime" in name.stem  # a derivative
        if (
            len(parameters) == len(group.parts)
            and "=" not in group.separators
            and not built_in
            and not derived
        ):
            return name.key, Definition(right, parameters=parameters)
    return None


def is_defined(scope: Scope, key: str) -> bool:
    other = key.replace("^2", "") if "^2" in key else re.sub(r"(\[,*])?$", r"^2\1", key, count=1)
    return key in scope.definitions or other in scope.definitions


def define(scope: Scope, key: str, definition: Definition) -> bool:
    """Enter a definition. False if it cannot be one: the name is taken, or is used on the right."""
    if is_defined(scope, key) or depends_on(scope, definition.value, key):
        return False
    if key in scope.random or key.replace("^2", "") in scope.random:
        return _define_the_other_name(scope, key, definition)
    scope.definitions[key] = definition
    scope.cache.clear()
    return True


def _define_the_other_name(scope: Scope, key: str, definition: Definition) -> bool:
    """With τ in the model, τ = 1/σ² says what σ² is."""
    try:
        power = calculus.as_power(Reading(scope).side(definition.value))
    except ReadError:
        return False
    if (
        not power
        or power[0].op != "variable"
        or power[1].value >= 0
        or power[0].value in scope.random
        or key not in scope.random
    ):
        return False
    inverse = sp.Symbol(key) ** sp.Rational(1 / power[1].value)
    scope.definitions[power[0].value] = Definition(Side(expr=inverse))
    scope.cache.clear()
    return True


def split_given(side: Side) -> tuple[list[Lone], list[Lone]] | None:
    """The names before and after the bar in ``y_i | μ, σ²``; ``y_1, ..., y_n`` counts as y_i."""
    bracketed = Side([Token("OPEN", "(", side.position), *side.tokens, Token("CLOSE", "(", side.position)])
    group = sx.group_of(sx.items_of(bracketed.syntax)[0]) if bracketed.readable else None
    return _arguments(group) if group else None


def _arguments(group: sx.Group) -> tuple[list[Lone], list[Lone]] | None:
    split = group.before_the_bar
    found = [sx.lone(part) for part in group.parts]
    targets, givens = found[:split], [own for own in found[split:] if own]
    if len(targets) > 2 and targets[-2] is None and targets[0] and targets[0].name.label == "1":
        index = Token("NAME", Name("i"), 0)
        targets = [Lone(Name(targets[0].name.stem, (index,), "i"), targets[0].squared)]
    return None if None in targets or "=" in group.separators else ([own for own in targets if own], givens)


def as_model_line(statement: Statement, display: Display) -> ModelLine | None:
    """The first relation of a statement, if it has the form of a model line."""
    if not statement.relations or statement.sides[0].expr is not None:
        return None
    relation, (left, right) = statement.relations[0], statement.sides[:2]
    if relation == "~":
        names = split_given(left)
    elif (
        relation in "=∝"
        and (head := head_side(left))
        and calls.is_density(*head)
        and not uses_a_density(right)
    ):
        is_function = head[0].stem not in ("p", "pi") and "|" not in head[1].separators and relation == "="
        names = None if is_function else _arguments(head[1])
    else:
        return None
    return (
        ModelLine(*names, relation, right, display, head[0].stem if relation != "~" and head else "p")
        if names
        else None
    )


def uses_a_density(side: Side) -> bool:
    return side.readable and any(
        (head := sx.head_of(term.children[at : at + 2]))
        and head[0].stem in ("p", "P", "pi", "f")
        and calls.is_density(*head)
        for term in side.syntax.find_data("term")
        for at in range(len(term.children))
    )


def uses_calculus_or_a_density(side: Side) -> bool:
    derivative = any(sx.differentials(factor) for factor in side.syntax.find_data("factor"))
    return derivative or any(token.type == "INTEGRAL" for token in side.tokens) or uses_a_density(side)


def written_names(side: Side) -> set[str]:
    """The names in a side, apart from those of families; an element goes by its vector's name."""
    pairs = zip(side.tokens, [*side.tokens[1:], None], strict=True)
    names = [
        t.value
        for t, after in pairs
        if t.type == "NAME" and not (after and after.value == "(" and family_spelt(t.value.stem))
    ]
    return {name.stem + "_i" if name.label in ("i", "j", "k") else name.key for name in names}


def line_keys(scope: Scope, line: ModelLine) -> list[str]:
    return [scope.key(own) for own in line.targets]


def add_model_line(scope: Scope, line: ModelLine) -> bool:
    """Enter a model line. False if its variables have a distribution already, or it is a posterior."""
    for own in line.targets:
        if own.name.stem in ("X", "Y", "Z", "Theta") and line.relation == "~":
            scope.declared.add(f"~{own.name.stem}")
    keys = line_keys(scope, line)
    stems = {tree.stem_of(key) for key in scope.random}
    for key in keys:
        stem = tree.stem_of(key).removesuffix("^2")
        if {stem, f"{stem}^2"} & stems or stem.removesuffix("bar") in stems or is_defined(scope, key):
            return False
    if not set(keys).isdisjoint(_ancestors(scope, line)):
        return False
    scope.lines.append(line)
    scope.random.update(dict.fromkeys(keys, line))
    for own in line.targets:
        place = scope.locate(own.name)
        if place.subscripts:
            scope.vectors.setdefault(place.key(), place.letters)
    if (
        (head := head_side(line.law))
        and (last := sx.lone(head[1].parts[-1]))
        and last.name.stem in ("s", "S")
    ):
        scope.declared.add(scope.key(last))
    scope.cache.clear()
    return True


def _ancestors(scope: Scope, line: ModelLine) -> Iterator[str]:
    """The names on which the model's variables on the right of this line, or given in it, depend."""
    own = set(line_keys(scope, line))
    given = {
        key
        for lone in line.givens
        for key in (scope.key(lone), *(tree.vector_key(lone.name.key, r) for r in (1, 2)))
    }
    waiting, seen = list((mentions(scope, line.law) | given) - own), set()
    while waiting:
        if (key := waiting.pop()) in scope.random and key not in seen:
            seen.add(key)
            names = mentions(scope, scope.random[key].law)
            yield from names
            waiting += names


def assume(scope: Scope, assumption: Statement | Range) -> None:
    """Enter an assumption. A name that it bounds is a variable; one it calls real obeys no convention."""
    sides = assumption.sides if isinstance(assumption, Statement) else [assumption.name]
    for own in (lone_side(member) for side in sides for member in listed(side)):
        if (own and own.name.key in ("e", "pi") and (lone_side(sides[0]) == own or len(sides) > 2)) or (
            own and own.name.upright
        ):
            scope.declared.add(own.name.key)
    if (
        isinstance(assumption, Statement)
        and assumption.relations == ["∈"]
        and premises.set_named(sides[1]).startswith("R")
    ):
        scope.real.update(scope.key(own) for member in listed(sides[0]) if (own := lone_side(member)))
    if (
        isinstance(assumption, Statement)
        and assumption.relations == [">"]
        and [t.value for t in sides[1].tokens] == ["0"]
    ):
        squares = [own for member in listed(sides[0]) if (own := lone_side(member)) and own.squared]
        scope.squares.update(
            scope.key(own)
            for own in squares
            if own.name.key not in scope.unsquared and SPREADS.fullmatch(own.name.stem)
        )
    list(premises.facts_in(Reading(scope), assumption))  # an unreadable one is refused now
    scope.assumptions.append(assumption)
    scope.cache.clear()


def as_density_claim(statement: Statement) -> Statement:
    """``μ | y ~ N(m, v)`` claims that p(μ | y) = N(m, v)."""
    if statement.relations[:1] != ["~"]:
        return statement
    left = statement.sides[0]
    opening, closing = Token("OPEN", "(", left.position), Token("CLOSE", "(", left.position)
    density = Side([Token("NAME", Name("p"), left.position), opening, *left.tokens, closing], left.position)
    return replace(
        statement, sides=[density, *statement.sides[1:]], relations=["=", *statement.relations[1:]]
    )
