"""Checking one claim."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

from bayesteps.checking import entries, solving
from bayesteps.checking.case import Claim
from bayesteps.checking.entries import Text
from bayesteps.checking.judge import judge
from bayesteps.checking.verdict import Verdict, undecided
from bayesteps.latex.declarations import as_density_claim
from bayesteps.latex.errors import ReadError
from bayesteps.latex.grammar import parse
from bayesteps.latex.scope import Scope
from bayesteps.latex.statements import Display, Range, Side, Statement
from bayesteps.latex.typeset import RELATIONS


def check(
    claim: Text,
    *,
    where: Text | Iterable[Text] = (),
    assume: Text | Iterable[Text] = (),
    wrt: Text | Iterable[Text] = (),
) -> Verdict:
    r"""Prove or refute one claim, for every sample size n.

    Parameters
    ----------
    claim : str or sympy.Eq
        LaTeX with ``=`` or ``\propto``, or an unevaluated SymPy equation. A chain is checked link by link.
    where : list of str
        Definitions, such as ``Q = ...`` or ``F(\theta) = ...``, and model lines.
    assume : list of str
        Inequalities, memberships such as ``k \in \mathbb{N}``, and conventions such as ``Gamma: scale``.
    wrt : list of str
        For ``\propto``: what the dropped constant may not contain.

    Raises
    ------
    ReadError
        If something cannot be read. It is a `ValueError`.

    Examples
    --------
    >>> check(r"\sum_{i=1}^n (y_i - \bar y) = 0")
    proved
    >>> check(r"\sqrt{a} \sqrt{a} = a").conditions
    ['a \\ge 0']
    >>> check(r"\sum_{i=1}^n (y_i - \mu) = n \bar y - \mu").status
    'refuted'
    """
    scope = Scope()
    with entries.within_limits():
        display = entries.display_of(claim)
        assumptions = entries.assumptions_of(scope, assume)
        definitions = [entries.display_of(own) for own in entries.several(where)]
        for part in (display, *definitions, *assumptions):
            scope.survey(part)
        entries.enter(scope, definitions, "where")
        entries.enter(scope, assumptions, "assume")
        entries.check_model(scope)
        statement = the_statement(display)
        verdicts = []
        for own in claims_in(scope, statement, display, entries.variables_of(scope, wrt)):
            verdict = judge(scope, own)
            if verdict.status == "refuted" and (
                reason := solving.may_be_an_equation(scope, own, strictly=True)
            ):
                verdict = undecided(reason)
            verdicts.append(verdict)
        return replace(worst(verdicts), claim=written(statement))


def the_statement(display: Display) -> Statement:
    """The one chain of relations in a display; the rest must be inequalities that go with it."""
    chains = [own for own in display.statements if not own.is_assumption]
    if len(chains) == 1 and not chains[0].relations and chains[0].sides[0].tokens:
        parse(chains[0].sides[0].tokens)  # it raises the more exact error, if there is one
    if len(chains) != 1 or not chains[0].relations or not set(chains[0].relations) <= set("=∝~"):
        raise ReadError(r"a claim is one relation, or one chain of them, with = or \propto")
    return chains[0]


def qualifiers(scope: Scope, display: Display) -> list[Statement | Range]:
    """The assumptions that a display makes for its own claims."""
    stated = [own for own in display.statements if own.is_assumption]
    return [
        *stated,
        *(own for own in display.ranges if own.letter not in scope.indices),
        *entries.symbol_assumptions(display),
    ]


def claims_in(
    scope: Scope, statement: Statement, display: Display, wrt: Sequence[Side], head: Side | None = None
) -> list[Claim]:
    statement = as_density_claim(statement)
    local, head = qualifiers(scope, display), head or statement.sides[0]
    links = zip(statement.relations, pairwise(statement.sides), strict=True)
    return [Claim(left, relation, right, head, wrt, local) for relation, (left, right) in links]


def worst(verdicts: list[Verdict]) -> Verdict:
    """The verdict on a chain."""
    failed = sorted((own for own in verdicts if not own), key=lambda own: own.status != "refuted")
    if failed:
        return failed[0]
    conditions = dict(
        pair for own in verdicts for pair in zip(own.conditions, own.plain_conditions, strict=True)
    )
    notes = list(dict.fromkeys(note for own in verdicts for note in own.notes))
    return Verdict("proved", list(conditions), notes=notes, plain_conditions=list(conditions.values()))


def written(statement: Statement) -> str:
    pairs = zip(statement.relations, statement.sides[1:], strict=True)
    return " ".join(
        [statement.sides[0].tex, *(f"{RELATIONS[relation]} {side.tex}" for relation, side in pairs)]
    )
