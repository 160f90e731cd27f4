"""Telling a slip from a step that rests on something unsaid, and a new slip from an old one carried on."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import islice, product

from bayesteps import terms as tm
from bayesteps.checking.judge import may_hold
from bayesteps.reading.formulas import is_opaque
from bayesteps.refuting.search import ALLOWANCE, Search, Witness
from bayesteps.terms import Term
from bayesteps.terms.arithmetic import ZERO, bare, number
from bayesteps.terms.binders import rewrite, substitute
from bayesteps.terms.goals import Goal
from bayesteps.terms.matrices import shape_of
from bayesteps.terms.symbols import Symbol

_MAX_MENDINGS, _MOST_NAMES = 120, 6
_SCALES = (-1, Fraction(1, 2), 2)


def _mendings(term: Term, whole: bool) -> Iterator[Term]:
    """The term with one summand negated, halved or doubled, or with one number dropped from a sum."""
    if whole and not (isinstance(term, tm.Defined) and term.symbol.hidden):
        yield from (number(scale) * term for scale in _SCALES)
        yield from [ZERO] * isinstance(term, tm.Number)
    if isinstance(
        term, tm.Defined | tm.Evidence | tm.Unknown | tm.Marginal | tm.Supported | tm.Guarded | tm.Variable
    ):
        return
    for at, child in enumerate(term.children):
        is_signed = isinstance(child, tm.Number) and child.value < 0 and not isinstance(term, tm.Add)
        for mended in [-child] if is_signed else _mendings(child, isinstance(term, tm.Add)):
            children = iter([*term.children[:at], mended, *term.children[at + 1 :]])
            yield term.map(lambda _: next(children))  # noqa: B023


def is_near_miss(goal: Goal, witness: Witness) -> bool:
    """Whether one sign, a factor of 2 or one added number is all that keeps a goal from holding."""
    if not goal.symbols and not is_opaque(goal.everything):
        return False
    rights = islice(_mendings(goal.right, goal.right != ZERO), _MAX_MENDINGS)
    lefts = islice(_mendings(goal.left, False), _MAX_MENDINGS)
    mended = [*((goal.left, own) for own in rights), *((own, goal.right) for own in lefts)]
    mended = [own for own in mended if ZERO not in own or goal.right != ZERO]
    held = Search(goal, ALLOWANCE).surviving(witness, mended)
    goals = (replace(goal, left=mended[at][0], right=mended[at][1]) for at in held)
    return any(not Search(own).fails_at(witness) and may_hold(own) for own in goals)


def is_misnamed(goal: Goal, witness: Witness, stray: Symbol) -> bool:
    """Whether a goal holds once a name on its right side is replaced by one of its left side."""
    lost = [own for own in goal.left.find(tm.Variable) if own.symbol in goal.symbols - goal.arrays.keys()]
    for name in lost[:_MOST_NAMES]:
        right = rewrite(goal.right, lambda own: name if own == tm.Variable(stray) else own)  # noqa: B023
        mended = replace(goal, right=right)
        if not Search(mended).fails_at(witness) and may_hold(mended):
            return True
    return False


def carries(goal: Goal, witness: Witness, right: Term, wrong: Term) -> bool:
    """Whether a failed goal holds once a slip is granted: that the term `right` comes to `wrong`."""
    granted = [
        replace(goal, left=substitute(goal.left, {right: wrong, bare(right): wrong})),
        replace(goal, right=substitute(goal.right, {right: wrong, bare(right): wrong})),
    ]
    if shape_of(goal.left) == shape_of(right) == shape_of(wrong):
        granted += [replace(goal, left=goal.left + gap) for gap in (wrong - right, right - wrong)]
    if not shape_of(right) and not shape_of(wrong):
        granted += [replace(goal, left=goal.left * ratio) for ratio in (wrong / right, right / wrong)]
    return any(not Search(own).fails_at(witness) and may_hold(own) for own in granted if own != goal)


def special_values(
    goal: Goal, witness: Witness, constants: Sequence[Symbol]
) -> dict[Symbol, Fraction] | None:
    """Simple values of some constants for which a goal holds; none at all, if there are too many to try."""
    written = {own.value for own in goal.right.find(tm.Number, outside=(tm.Defined,))}
    if len(constants) > 3 or any(abs(own) > 2 or own.denominator > 2 for own in written):
        return {}
    loose = replace(goal, premises=tuple(own for own in goal.premises if own.symbols.isdisjoint(constants)))
    for values in product(map(Fraction, ("1", "0", "1/2", "2")), repeat=len(constants)):
        near = [number(own or Fraction(1, 10**60)) for own in values]
        if not Search(loose.substituted(dict(zip(map(tm.Variable, constants), near, strict=True)))).fails_at(
            witness
        ):
            return dict(zip(constants, values, strict=True))
    return None
