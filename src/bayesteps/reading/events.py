"""What stands in the bracket of a probability, or after the bar of an expectation."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby

from bayesteps.reading.premises import conditions_of
from bayesteps.reading.reader import Reader
from bayesteps.syntax.errors import ReadError
from bayesteps.syntax.formulas import Formula, Group, group_of
from bayesteps.syntax.names import Name, Token, with_depths
from bayesteps.syntax.statements import Statement
from bayesteps.terms import Condition, Term, Variable
from bayesteps.terms.arithmetic import ONE, multiply
from bayesteps.terms.binders import substitute
from bayesteps.terms.symbols import Symbol

_COMPLEMENTS = ("c", "C", r"\mathrm{c}", r"\mathrm{C}")


def clauses(group: Group) -> tuple[list[Statement], list[Statement]]:
    """The members of the list before the bar, and of that after it."""
    found: list[Statement] = []
    count = 0
    for at, (part, mark) in enumerate(zip(group.parts, (",", *group.separators), strict=True)):
        if mark in ",;|":
            found.append(Statement((part,), ()))
        else:
            found[-1] = Statement((*found[-1].sides, part), (*found[-1].relations, mark))
        count = len(found) if at < group.before_the_bar else count
    return found[:count], found[count:]


def listed(members: Sequence[Statement]) -> Group:
    marks = tuple(mark for own in members for mark in (",", *own.relations))
    return Group("(", tuple(side for own in members for side in own.sides), marks[1:])


def is_a_variable(reader: Reader, clause: Statement) -> bool:
    """Whether what is given is X or X = x, and no event."""
    first = clause.sides[0]
    if reader.randomness.events and not reader.randomness.modelled and clause.relations:
        return False
    is_lettered = reader.randomness.events and first.name and first.name.letter in "ABCEFGH"
    return clause.relations in ((), ("=",)) and bool(first.name or first.tex == r"\ldots") and not is_lettered


def with_values_apart(reader: Reader, group: Group) -> tuple[Group, Callable[[Term], Term]]:
    """X and x are one name where X has a distribution, but not in Pr(X ≤ x). So x gets a stand-in."""
    before = group.parts[: group.before_the_bar]
    names = [own for part in before for own in part.names]
    capitals = {
        own.letter.lower() for own in names if reader.context.lexicon.realised(own.letter) != own.letter
    }
    apart = {own.key: own for own in names if own.letter in capitals}
    stand_ins = {key: Name(f"Value{at}") for at, key in enumerate(apart)}

    values = {Variable(Symbol(stand_ins[key].key)): reader.name(own) for key, own in apart.items()}
    parts = (
        *(own.respelt(lambda name: stand_ins.get(name.key, name)) for own in before),
        *group.parts[len(before) :],
    )
    return replace(group, parts=parts) if apart else group, lambda term: substitute(term, values)


def indicator_of(reader: Reader, clause: Statement) -> Term:
    if clause.relations:
        return multiply(conditions_of(reader, clause))
    return _event(reader, clause.sides[0].tokens)


def _split(tokens: Sequence[Token], marks: Sequence[str]) -> list[list[Token]]:
    cuts = groupby(
        with_depths(tokens), lambda own: not own[1] and own[0].type == "SYMBOL" and own[0].value in marks
    )
    return [[token for token, _ in own] for is_mark, own in cuts if not is_mark]


def _event(reader: Reader, tokens: Sequence[Token]) -> Term:
    """Unions of intersections of events, each a name, a bracket or the complement of one."""
    for marks in ((r"\cup", r"\lor"), (r"\setminus",), (r"\cap", r"\land")):
        pieces = _split(tokens, marks)
        if len(pieces) > 1:
            first, *rest = (_event(reader, own) for own in pieces)
            if r"\cup" in marks:
                return ONE - multiply(ONE - own for own in (first, *rest))
            return multiply([first, *(own if r"\cap" in marks else ONE - own for own in rest)])
    if tokens and tokens[0][:2] == ("SYMBOL", r"\neg"):
        return ONE - _event(reader, tokens[1:])
    factor = Formula(tokens).factor
    if factor is None or (
        factor.marks and [own.formula.tex in _COMPLEMENTS for own in factor.marks] != [True]
    ):
        raise ReadError("an event in it is not read")
    if group := group_of(factor):
        term = multiply(indicator_of(reader, own) for side in clauses(group) for own in side)
    elif isinstance(name := factor.base, Name) and name.letter[0].isupper() and name.letter != "Omega":
        plain = name.without("bar").without("prime")
        if reader.context.locate(plain, reader.bound).subscripts or reader.context.definition_of(
            Symbol(plain.key)
        ):
            raise ReadError("an event with a subscript or a definition is not read")
        term = Condition(Variable(Symbol(plain.key, domain="event")), ">")
        term = term if plain == name else ONE - term
    else:
        raise ReadError("an event in it is not read")
    return ONE - term if factor.marks else term
