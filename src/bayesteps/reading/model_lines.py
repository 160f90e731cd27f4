"""Telling a line that gives a variable its distribution from one that claims what a distribution is."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from bayesteps.probability.graph import DATA_LETTERS, OBSERVED_LETTERS
from bayesteps.reading import densities
from bayesteps.reading.claims import as_density
from bayesteps.reading.context import Context, Entry, ModelLine, reciprocal_of
from bayesteps.reading.distributions import whole_law
from bayesteps.reading.model import model_of
from bayesteps.syntax.formulas import Call, Formula
from bayesteps.syntax.names import Name, Token
from bayesteps.syntax.statements import Display, Statement

_DATA = (*OBSERVED_LETTERS, *densities.THE_DATA)

#: What a line with the form of a model line is, given what came before. A `result` is for a new variable but
#: holds the data; a `rival` gives a variable a second distribution.
Standing = Literal["new", "result", "rival", "claim", "prediction"]


def is_new_observation(name: Name) -> bool:
    return bool(re.fullmatch(r"[xyXY](tilde|\^\*|_(new|rep|n\+1))", name.key))


def is_data(name: Name) -> bool:
    return name.without("bar").stem in _DATA and not is_new_observation(name)


def model_line(statement: Statement, display: Display) -> ModelLine | None:
    """The first relation of a statement, if it has the form of a model line."""
    relation, (left, right) = statement.relations[0].replace("≔", "="), statement.sides[:2]
    if statement.relations[0] == "=" and left.name and _is_data_plus_noise(left.name, right):
        return ModelLine((left.name,), (), "+", right, display)
    is_shorthand = left.name and (
        right.numeral or left.name.key in {own.key for own in right.names}
    )  # σ ∝ 1/σ
    call = (as_density(left) if relation == "~" or (relation == "∝" and is_shorthand) else left).call
    if (
        relation not in "~=∝"
        or not call
        or not densities.is_density(*call)
        or densities.uses_a_density(right)
    ):
        return None
    listed = densities.arguments(call.group)
    wanted = [own for own in listed if own.wanted]
    if (relation == "=" and _is_a_function(call, right)) or not all(
        own.name and not own.value for own in wanted
    ):
        return None
    index = Token("NAME", Name("i"), 0)  # y_1, ..., y_n is y_i
    targets = [
        name if name == own.formula.name else replace(name, subscript=(index,), label="i")
        for own in wanted
        if (name := own.name)
    ]
    givens = [own.name or Name("rest") for own in listed if not own.wanted and (own.name or own.is_rest)]
    if relation == "∝" and (law := whole_law(right.items)) and law[2].before_the_bar == len(law[2].parts):
        relation = "~"
    return ModelLine(tuple(targets), tuple(givens), relation, right, display, call.name.stem)


def _is_data_plus_noise(name: Name, right: Formula) -> bool:
    """As in y_i = a + b x_i + ε_i."""
    if (
        name.letter not in DATA_LETTERS
        or name.accents
        or [own.type for own in right.tokens[1:][-2:]] != ["SIGN", "NAME"]
    ):
        return False
    last = right.tokens[-1].value
    return bool("epsilon" in last.letter or (last.letter == "e" and last.label)) and not last.accents


def _is_a_function(call: Call, right: Formula) -> bool:
    """f(x) = x² defines a function, and f(x) = N(x; 0, 1) a distribution."""
    if call.name.stem in ("p", "pi", "P") or "|" in call.group.separators:
        return False
    return call.name.stem != "f" or not whole_law(right.items)


def standing(line: ModelLine, context: Context) -> Standing:
    """It is a claim if it is given the data, or what depends on its variable; or if that has a formula."""
    names, given = context.subjects(line), {context.symbol(own).name for own in line.givens}
    below, random = _descendants(context, names), {own.name for own in context.random}
    reached = {own.name for own in context.reach(line.law)}
    used = {own.removesuffix("bar") for own in reached}
    of_data = any(map(is_data, line.targets))
    sees_data = not of_data and any(is_data(own) or own.key in densities.THE_REST for own in line.givens)
    if is_new_observation(line.targets[0]) and (sees_data or (not below and given & random & set(_DATA))):
        return "prediction"
    is_a_mean = any(own.removesuffix("bar") in random - names for own in names)
    if sees_data or below & (given | used) or is_a_mean or _has_a_formula(line, context):
        return "claim"
    earlier = next((own for x, own in context.random.items() if x.name in names), None)
    if not earlier or (earlier in model_of(context).errors and line.relation != "~" and not line.givens):
        observed = {own for own in random & set(_DATA) if not _descendants(context, {own})}
        return "result" if not of_data and (observed & used or "ybar" in reached) else "new"
    return "claim" if _restates(line, earlier, context) else "rival"


def _descendants(context: Context, targets: set[str]) -> set[str]:
    """The names of the model's variables that depend on these."""
    found: set[str] = set()
    while new := {
        x.name
        for x, line in context.random.items()
        if x.name not in found | targets
        and any(own.name in found | targets for own in context.reach(line.law))
    }:
        found |= new
    return found


def _has_a_formula(line: ModelLine, context: Context) -> bool:
    """With τ = 1/σ², though, either of the two may be given the distribution."""
    for own in (context.definition_of(context.symbol(name)) for name in line.targets):
        if own and own in context.entries:
            other = reciprocal_of(own.values[0])
            return other is None or context.symbol(other).name in {x.name for x in context.random}
    return False


def _restates(line: ModelLine, earlier: ModelLine, context: Context) -> bool:
    """Whether it writes out the earlier line's density, and is no other distribution for the variable."""
    if line.law.tex == earlier.law.tex or line.relation == "~":
        return line.law.tex == earlier.law.tex
    names, used = context.subjects(line), {own.name for own in context.reach(line.law)}
    family = earlier.law.names[:1] if whole_law(earlier.law.items) else ()
    parameters = {own.name for own in context.reach(earlier.law)} - names - {own.key for own in family}
    is_a_formula = not whole_law(line.law.items) and (any(map(is_data, line.targets)) or len(names) > 1)
    is_related = bool(parameters & used) or len(names) > len(earlier.targets)
    return bool(parameters and parameters <= used) or (is_a_formula and is_related)


def spells_out(line: ModelLine, older: Sequence[Entry], context: Context) -> bool:
    """Whether a formula for the data holds just the parameters of an older line, and perhaps n."""
    if line.relation == "~" or whole_law(line.law.items) or not any(map(is_data, line.targets)):
        return False
    names = [
        {x.name.removesuffix("bar") for x in context.reach(own.law)}
        - {"n", "i", "e", "pi"}
        - context.subjects(own)
        for own in (line, *older)
        if isinstance(own, ModelLine)
    ]
    return names[0] <= names[-1]


def drawn_like_the_data(prediction: ModelLine, context: Context) -> tuple[ModelLine, ...]:
    """A prediction of ỹ takes it for granted that ỹ has the data's own distribution."""
    new = prediction.targets[0]
    like = next((own for x, own in context.random.items() if x.name == new.letter.lower()), None)
    if not like or not whole_law(like.law.items) or context.symbol(new) in context.random:
        return ()
    return () if any(own.rank for own in context.mentions(like.law)) else (replace(like, targets=(new,)),)
