"""Inequalities, memberships and equations, as conditions."""

from itertools import pairwise

from bayesteps.reading.matrix_notation import sizes_in
from bayesteps.reading.reader import Reader
from bayesteps.syntax.errors import ReadError
from bayesteps.syntax.formulas import Formula
from bayesteps.syntax.statements import Range, Statement
from bayesteps.terms import Condition, Number, Term, Variable
from bayesteps.terms.arithmetic import INFINITIES, INFINITY, ZERO, number
from bayesteps.terms.binders import rewrite, substitute
from bayesteps.terms.conditions import Relation, compared
from bayesteps.terms.expectations import is_law
from bayesteps.terms.matrices import declared
from bayesteps.terms.symbols import ANY_SUBSCRIPTS

_SETS: dict[str, tuple[Relation, bool]] = {"R": ("real", False), "Z": ("real", True), "N": (">", True)}
_SETS |= {"N0": ("≥", True), "R+": (">", False), "R>0": (">", False), "R≥0": ("≥", False)}
_SETS |= {"Z+": (">", True), "N+": (">", True), "Z>0": (">", True), "Z≥0": ("≥", True)}
_TURNED: dict[str, Relation] = {"<": ">", "≤": "≥"}
_STRAIGHT: dict[str, Relation] = {">": ">", "≥": "≥", "≠": "≠", "=": "=", "≔": "=", "≟": "="}


def _compared(left: Term, relation: str, right: Term, whole: bool = False) -> list[Condition]:
    if relation == "≻":
        return [declared(left if right == ZERO else left - right, structure="definite")]
    if relation not in _TURNED | _STRAIGHT:
        raise ReadError(f"the relation {relation} is not read as a condition")
    if left in INFINITIES or right in INFINITIES:
        if left == right or _STRAIGHT.get(relation) == "=":
            raise ReadError("this comparison with infinity is not read")
        low, high = (left, right) if relation in _TURNED else (right, left)
        return [] if relation == "≠" or low == -INFINITY or high == INFINITY else [Condition(ZERO, ">")]
    if relation in _TURNED:
        return [compared(right, _TURNED[relation], left, whole)]
    return [compared(left, _STRAIGHT[relation], right, whole)]


def conditions_of(reader: Reader, said: Statement | Range) -> list[Condition]:
    if isinstance(said, Range):
        value = reader.formula(said.name)
        above = _compared(value, "≤", reader.formula(said.last)) if said.last else []
        return _compared(value, "≥", number(said.first), whole=True) + above
    found = []
    for relation, (left, right) in zip(said.relations, pairwise(said.sides), strict=True):
        for value in map(reader.formula, (own for own in left.listed if own.tex != r"\ldots")):
            if relation == "∈":
                found += _membership(reader, value, right)
            else:
                found += [c for own in right.listed for c in _compared(value, relation, reader.formula(own))]
    return found


def _membership(reader: Reader, value: Term, where: Formula) -> list[Condition]:
    flat = [own for t in where.tokens for own in (t.value if t.type == "SUBSCRIPT" else [t])]
    name = "".join(str(t.value) for t in flat if t.type not in ("POWER", "OPEN", "CLOSE"))
    if name in _SETS:
        return [Condition(value, *_SETS[name])]
    if name.startswith("R") and where.factor and [own.kind for own in where.factor.marks] == ["POWER"]:
        return [declared(value, *sizes_in(reader, where.factor.marks[0].formula))]
    ends = Formula(where.tokens[1:-1]).listed
    if len(ends) == 2 and (where.tokens[0].type, where.tokens[-1].type) == ("OPEN", "CLOSE"):
        (low, high), (opening, closing) = (
            map(reader.formula, ends),
            (where.tokens[0].value, where.tokens[-1].value),
        )
        neighbours = isinstance(low, Number) and low.value.denominator == 1 and high == number(low.value + 1)
        if opening != "{" or neighbours:
            above = _compared(value, ">" if opening == "(" else "≥", low, whole=opening == "{")
            return above + _compared(value, "<" if closing == "(" else "≤", high)
    raise ReadError(
        r"the set is not read; use an interval, \{0, 1\}, or one of \mathbb{R}, \mathbb{Z}, \mathbb{N}"
    )


def for_every_element(condition: Condition) -> Condition:
    """What is said of w_i holds for every subscript, unless i itself is in it."""
    subscripts = (own for element in condition.find(Variable) for own in element.subscripts)
    letters = [
        own
        for own in subscripts
        if isinstance(own, Variable) and not own.subscripts and own.symbol.name.islower()
    ]
    blanked = rewrite(condition, lambda own: ZERO if isinstance(own, Variable) and own.subscripts else own)
    letters = [own for own in dict.fromkeys(letters) if own.symbol in condition.symbols - blanked.symbols]
    if any(map(is_law, condition.symbols)):  # E[X_n] = 0 is about one n
        letters = [own for own in letters if own.symbol.name in "ijk"]
    general = substitute(condition, dict(zip(letters, map(Variable, ANY_SUBSCRIPTS), strict=False)))
    assert isinstance(general, Condition)
    return general
