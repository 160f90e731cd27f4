"""Whether a formula is worked out, or still holds the question."""

from collections.abc import Collection, Iterator

from bayesteps.reading.context import Context
from bayesteps.reading.densities import LIKELIHOODS, uses_a_density
from bayesteps.reading.information import is_a_divergence
from bayesteps.reading.randomness import OF_A_VARIABLE, holds_a_moment
from bayesteps.reading.results import is_named
from bayesteps.syntax.formulas import Call, Factor, Formula, Operator, joined

CALCULUS = "integral, derivative or p(·)"
MOMENTS = "expectation, probability or limit"


def written_out(context: Context, formula: Formula) -> list[Formula]:
    """A formula, and the definitions that it uses."""
    symbols = context.reach(formula)
    found = [context.definitions.get(own) for own in symbols]
    found += [own for name in {x.name for x in symbols} for own in context.functions.get(name, [])[:1]]
    return [formula, *(own.values[-1] for own in dict.fromkeys(found) if own)]


def operations(context: Context, formula: Formula) -> set[str]:
    """What is left for someone else to do."""
    found = set()
    for own in written_out(context, formula):
        calls = [call for call in own.calls if call.name.key not in context.functions]
        if own.has_calculus or uses_a_density(own) or any(_is_a_slope(context, call) for call in calls):
            found.add(CALCULUS)
        if holds_a_moment(context, own) or any(map(_is_a_question, calls)) or r"\lim" in own.tex:
            found.add(MOMENTS)
    return found


def _is_a_slope(context: Context, call: Call) -> bool:
    return call.name.without("prime").key in (*context.functions, *LIKELIHOODS)


def _is_a_question(call: Call) -> bool:
    name = call.name
    return is_named(name) or is_a_divergence(name) or name.stem in ("H", "h", *OF_A_VARIABLE)


def series(formula: Formula) -> Iterator[tuple[str, Formula]]:
    """Each "sum" and "product", with the part of its term that it cannot be taken out of."""
    for items in formula.walk():
        for at, item in enumerate(items):
            if isinstance(item, Operator) and item.name == "product":
                yield item.name, joined(items[at + 1 :])
            elif isinstance(item, Operator) and item.name == "sum":
                factors = (own for own in items[at + 1 :] if isinstance(own, Factor))
                varying = [
                    own for own in factors if any(n.label in ("i", "j", "k") for n in joined([own]).names)
                ]
                yield (
                    item.name,
                    joined([own for own in varying if any(t.type == "SIGN" for t in own.tokens)] or [item]),
                )


def caught(context: Context, formula: Formula, kinds: Collection[str]) -> set[str]:
    """The names, other than the data and its summaries, that are still inside sums or products."""
    insides = [
        inside for own in written_out(context, formula) for kind, inside in series(own) if kind in kinds
    ]
    symbols = context.reach(*insides)
    elements = {own.name for own in symbols if own.rank}
    plain = (own for own in symbols if not context.definition_of(own))
    return {own.name for own in plain if own.name.removesuffix("bar") not in {*elements, *"ijkne", "pi"}}


def occurrences(context: Context, formula: Formula, name: str) -> int:
    """How often a name stands in a formula, its indicators apart."""
    count = 0
    for own in written_out(context, formula):
        bounds = [part for call in own.calls if call.group.holds_a_relation for part in call.group.parts]
        count += sum(n.key == name for n in own.names) - sum(
            n.key == name for part in bounds for n in part.names
        )
    return count
