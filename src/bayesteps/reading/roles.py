"""What a statement is for. The role comes from its form and its place, never from whether it is true."""

import re
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Literal

from bayesteps.probability.families import family_spelt
from bayesteps.probability.graph import DATA_LETTERS
from bayesteps.reading import densities, randomness, results
from bayesteps.reading.applications import inverse_of
from bayesteps.reading.context import (
    Context,
    Definition,
    Entry,
    Independence,
    ModelLine,
    Premise,
    one_over,
    reciprocal_of,
)
from bayesteps.reading.densities import uses_a_density
from bayesteps.reading.distributions import whole_law
from bayesteps.reading.lexicon import SPREADS, Use
from bayesteps.reading.model_lines import drawn_like_the_data, is_data, model_line, standing
from bayesteps.reading.shapes import Sign, is_transpose
from bayesteps.syntax.alphabet import OPERATORS
from bayesteps.syntax.errors import ReadError
from bayesteps.syntax.formulas import Factor, Formula, group_of, joined
from bayesteps.syntax.names import Name
from bayesteps.syntax.statements import Display, Statement
from bayesteps.terms.symbols import Symbol

_RESERVED = frozenset(["e", "pi", "Gamma", "partial", "nabla", *OPERATORS]) - {"V", "E", "SD", "sd"}
_NUMERAL = re.compile(r"(- )?([\d.e-]+( / [\d.]+)?|\\frac\{[\d.]+}\{[\d.]+})")


@dataclass(frozen=True)
class Role:
    """`links` is how many of the statement's relations the role covers; the others are claims."""

    kind: Literal["model line", "definition", "value", "premise", "claim"]
    entries: tuple[Entry, ...] = ()
    checked: bool = False  # it may be a claim as well, so it is judged as one too
    tentative: bool = False  # it may be a result, so it counts only if a checked step uses it
    links: int = 1


CLAIM = Role("claim", checked=True, links=0)


def role_of(
    statement: Statement, display: Display, context: Context, introduced: bool, inline: bool = False
) -> Role:
    """A statement is `introduced` if it is put forward as given: in an argument, or by "let" or its like."""
    if statement.is_inequality:
        return Role("premise", (Premise(statement),), links=len(statement.relations))
    if not statement.relations or not statement.sides[0].tokens:
        return CLAIM
    try:
        if statement.relations == ("⊥",):
            return Role("premise", (_independence(statement),))
        if line := model_line(statement, display):
            role, call = _of_a_model_line(line, context), statement.sides[0].call
            return (
                replace(role, checked=True)
                if call and results.is_named(call.name) and not context.complete
                else role
            )
        if statement.relations[0] not in "=≔≕":
            return CLAIM
        introduced |= statement.relations[0] != "="
        if introduced and _is_a_symmetry(statement):
            return Role("premise", (Premise(statement),))
        return (
            _of_a_value(statement, context, introduced)
            or _of_a_definition(statement, context, introduced, inline)
            or _of_a_constraint(statement, context, introduced or inline)
        )
    except ReadError:
        return CLAIM


def _is_a_symmetry(statement: Statement) -> bool:
    """A = Aᵀ, either way round."""
    plain, turned, *others = sorted(statement.sides, key=lambda own: len(own.tokens))
    factor = turned.factor
    return bool(
        not others and factor and factor.base == plain.name and [*map(is_transpose, factor.marks)] == [True]
    )


def _independence(statement: Statement) -> Independence:
    first, second = (own.as_group for own in statement.sides)
    assert first is not None and second is not None
    sides = []
    for parts in (first.parts, second.parts[: second.before_the_bar], second.parts[second.before_the_bar :]):
        inner = group_of(parts[0].factor) if len(parts) == 1 and parts[0].factor else None
        names = [own.name for own in (inner.parts if inner else parts)]
        if not all(names) or first.before_the_bar < len(first.parts):
            raise ReadError("independence is read only between names")
        sides.append(tuple(filter(None, names)))
    return Independence(tuple(sides))


def is_numeral(side: Formula) -> bool:
    return bool(_NUMERAL.fullmatch(side.tex))


def _of_a_model_line(line: ModelLine, context: Context) -> Role:
    match found := standing(line, context):
        case "claim":
            return CLAIM
        case "prediction":
            return replace(CLAIM, entries=drawn_like_the_data(line, context))
    return Role("model line", (line,), checked=found == "rival", tentative=found != "new")


def _of_a_value(statement: Statement, context: Context, introduced: bool) -> Role | None:
    """``n = 10`` or ``a = b = 1``. Where all is told, a plain name is simply defined by it."""
    *names, last = statement.sides
    if not is_numeral(last) or not all(own.name for own in names) or set(statement.relations) - set("=≔"):
        return None
    first = names[0].name
    assert first is not None
    x = context.symbol(first)
    is_plain = not (x.rank or "bar" in first.accents or first.letter in "sS" or x in context.random)
    if context.complete and is_plain and len(names) == 1:
        return None
    entries = tuple(Premise(replace(statement, sides=(own, last), relations=("=",))) for own in names)
    derived = bool(context.definition_of(x))
    tentative = not introduced and (derived or "hat" in first.accents)
    return Role(
        "value", entries, (derived or "bar" in first.accents) and len(names) == 1, tentative, links=len(names)
    )


def _of_a_definition(statement: Statement, context: Context, introduced: bool, inline: bool) -> Role | None:
    left, right = statement.sides[:2]
    count = len(list(takewhile(lambda own: own in "=≔≕", statement.relations)))
    values = statement.sides[1 : count + 1]
    if product := _name_times_a_defined_one(left, context):
        definition = Definition(product[0], tuple(_over(own, product[1]) for own in values))
        return Role("definition", (definition,), tentative=not introduced)
    match left.items:
        case [Factor(base=Name(letter="f" | "g" | "h") as name, marks=(mark,)), bracket] if (
            mark.formula.tex == "- 1"
        ):
            group = group_of(bracket)
            if group and all(own.name for own in group.parts) and not right.name:
                return Role(
                    "definition", (Definition(inverse_of(name), values[:1], group),), tentative=not introduced
                )
    if statement.relations[0] == "≕" or not (left.name or left.call or reciprocal_of(left)):
        return _of_a_name_on_the_right(statement, context, introduced)
    if right.name and inline and not introduced:  # X = x, or μ = μ_0
        return None
    if left.call and (found := _function(left, values, context)):
        is_known = found.name.key in densities.LIKELIHOODS or results.is_named(found.name)
        is_likelihood = bool(context.random) and (
            is_known or randomness.is_of_a_variable(context, *left.call)
        )
        again = any(own.signature == found.signature for own in context.functions.get(found.name.key, ()))
        return Role("definition", (found,), again or is_likelihood, not introduced)
    role = _of_a_name(left, values, context, introduced)
    is_new = right.call and right.call.name.key in set("fgh") - context.functions.keys()
    if (
        role and role.entries and is_new and (inner := _function(right, values[1:], context))
    ):  # y = g(x) = ...
        return replace(role, entries=(*role.entries, inner), links=2)
    return role


def _of_a_name(left: Formula, values: tuple[Formula, ...], context: Context, introduced: bool) -> Role | None:
    """``m = ...``, or ``1/v = ...``."""
    name = left.name or reciprocal_of(left)
    if name is None or not _can_be_defined(name, context, introduced):
        return None
    if _is_a_list(values[0]):
        return Role("premise")
    if (x := context.symbol(name)) in context.reach(values[0]):
        return None
    values = tuple(own if left.name else one_over(own) for own in values if x not in context.reach(own))
    is_meant = context.complete or introduced or _is_a_name_for(x, values[0], context)
    if not reciprocal_of(values[0]) and (x.name in {own.name for own in context.random} or not is_meant):
        return None
    is_a_mean = "bar" in name.accents and not name.label and name.letter not in "sS"
    return Role(
        "definition",
        (Definition(name, values),),
        bool(context.definition_of(x) or (name.label and results.is_named(name) and context.random)),
        not (introduced or is_a_mean),
    )


def _name_times_a_defined_one(left: Formula, context: Context) -> tuple[Name, Formula] | None:
    """As in ν_n σ_n² = ..., once ν_n is defined."""
    names = [own.name for own in left.items if isinstance(own, Factor)]
    if (
        len(left.items) != 2
        or len(names) != 2
        or not (names[0] and names[1] and names[1].label == names[0].label != "")
    ):
        return None
    known, new = (context.definition_of(context.symbol(own)) for own in filter(None, names))
    return (names[1], joined(left.items[:1])) if known and not new else None


def _over(top: Formula, bottom: Formula) -> Formula:
    return Formula([*one_over(bottom).tokens, *top.bracketed().tokens])


def _can_be_defined(name: Name, context: Context, introduced: bool) -> bool:
    place = context.locate(name)
    generic = all(context.lexicon.has(Use.INDEX, own) for own in place.letters)
    is_label = (
        bool(place.subscripts)
        and not any(context.lexicon.has(Use.INDEX, own.key) for own in Formula(name.subscript).names)
        and name.letter not in DATA_LETTERS
    )
    return (
        name.key not in _RESERVED
        and (generic or is_label)
        and (not name.squared or introduced or name.letter in (*SPREADS, "R", "v", "r"))
    )


def _is_a_name_for(x: Symbol, value: Formula, context: Context) -> bool:
    """λ = 1/x̄ is the solution of an equation in λ, and no definition of it."""
    names = {own.name for own in context.mentions(value)}
    if x == Symbol("n"):  # it may be defined only as a count of counts
        return all(own[0] in "nNmkJKijab" for own in names)
    of_data = any(own.removesuffix("bar") in DATA_LETTERS for own in names)
    is_parameter = any(x in context.mentions(line.law) for line in context.lines if whole_law(line.law.items))
    return not context.lexicon.has(Use.ARGUMENT, x.name) and not (is_parameter and of_data)


def _function(left: Formula, values: tuple[Formula, ...], context: Context) -> Definition | None:
    if not left.call or not values:
        return None
    name, group = left.call
    built_in = name.stem in _RESERVED | OPERATORS or (
        (family_spelt(name.stem) or name.key == "B") and group.separators
    )
    is_density = densities.is_density(name, group) and (
        name.stem in ("p", "P", "pi") or "|" in group.separators
    )
    if name.stem == "f" and context.mentions(group.parts[0]) & context.random.keys():  # the density of X
        is_density |= bool(name.label) or is_data(group.parts[0].names[0]) or uses_a_density(values[0])
    is_product = (
        context.lexicon.has(Use.BARE, name.key)
        and name.letter[0].islower()
        and name.letter not in ("f", "g", "h", "ell", "l")
    )
    if (
        built_in
        or is_density
        or group.holds_a_relation
        or not all(own.name for own in group.parts)
        or (is_product and not context.complete)
    ):
        return None
    values = tuple(own for own in values if left.tex not in own.tex)
    return Definition(name, values, group) if values and "prime" not in name.accents else None


def _of_a_name_on_the_right(statement: Statement, context: Context, introduced: bool) -> Role | None:
    """``Σ y_i = S``, where S is new."""
    left, right = statement.sides[:2]
    name = right.name
    if name is None or not left.names or not _can_be_defined(name, context, False) or uses_a_density(left):
        return None
    x = context.symbol(name)
    is_known = (
        context.definition_of(x)
        or x in context.random
        or any(x in context.mentions(own.law) for own in context.lines)
    )
    is_identity = name.stem == "I" and context.lexicon.has(Sign.CAPITAL, name.key)
    is_usual = (
        is_identity
        or "bar" in name.accents
        or name.key in ("s", "n")
        or context.lexicon.has(Use.ARGUMENT, x.name)
    )
    if is_known or is_usual or x in context.reach(left) or any(own.stem in OPERATORS for own in left.names):
        return None
    return Role("definition", (Definition(name, (left,)),), tentative=not introduced)


def _of_a_constraint(statement: Statement, context: Context, given: bool) -> Role:
    """``p + q = 1`` in a sentence, or a displayed ``Σ w_i = 1``: an equation between different names."""
    left, right = statement.sides[:2]
    if len(statement.relations) > 1 or any(own.has_calculus or uses_a_density(own) for own in (left, right)):
        return CLAIM
    names = [{own.name for own in context.mentions(side)} - set("ijkn") for side in (left, right)]
    is_total = left.tex.startswith(r"\sum") and is_numeral(right)
    is_a_moment = (
        left.call
        and randomness.holds_a_moment(context, left)
        and not randomness.holds_a_moment(context, right)
        and {x.name.removesuffix("bar") for x in context.reach(left)}.isdisjoint(
            ["s", *(x.name for x in context.random)]
        )
    )
    is_a_property = (  # as A^T = A and H^2 = H are
        given
        and names[0] == names[1]
        and [context.lexicon.has(Sign.CAPITAL, own) for own in names[0]] == [True]
    )
    if is_a_property or (any(names) and names[0].isdisjoint(names[1]) and (given or is_total or is_a_moment)):
        return Role("premise", (Premise(statement),), checked=True, tentative=not context.complete)
    return CLAIM


def _is_a_list(side: Formula) -> bool:
    """As in y = (y_1, ..., y_n)."""
    group = group_of(side.factor) if side.factor else None
    members = group.parts if group and "," in group.separators else ()
    return bool(members) and all(own.name or own.numeral or own.tex == r"\ldots" for own in members)
