"""Checking one claim."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from bayesteps.checking import arguments, solving
from bayesteps.checking.arguments import Text, Texts
from bayesteps.checking.judge import explained, judge
from bayesteps.checking.questions import Question
from bayesteps.checking.verdict import Verdict
from bayesteps.reading.claims import Claim, as_density
from bayesteps.reading.context import Context, Premise
from bayesteps.reading.lexicon import Use
from bayesteps.reading.model import qualifiers
from bayesteps.syntax.errors import ReadError
from bayesteps.syntax.formulas import Formula
from bayesteps.syntax.statements import Display, Statement


def check(claim: Text, *, where: Texts = (), assume: Texts = (), wrt: Texts = ()) -> Verdict:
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
    given, wrt = (*arguments.several(where), *arguments.several(assume)), arguments.several(wrt)
    with arguments.within_limits():
        display, variables = arguments.display_of(claim), arguments.variables_of(wrt)
        context = beside(arguments.told(Context(), given, "where or assume", [display]), display, variables)
        statement = the_statement(display)
        verdicts = [verdict_on(context, own) for own in claims_in(statement, variables)]
        return replace(worst(verdicts), claim=statement.tex, question=Question(claim, given, wrt))


def verdict_on(context: Context, claim: Claim, *advice: str) -> Verdict:
    """The verdict where all has been told. What is unread raises."""
    judgement = judge(context, claim)
    if judgement.verdict.status == "unread":
        raise ReadError(judgement.verdict.message)
    if reason := solving.may_be_an_equation(claim, judgement):
        return replace(judgement.verdict, status="undecided", notes=[reason, *advice])
    return explained(context, claim, judgement).concluded()


def beside(context: Context, display: Display, wrt: Sequence[Formula] = ()) -> Context:
    """The context of a display's own claims, with the inequalities that stand beside them."""
    context = context.seeing([display])
    if any(own.tex == r"\pi" for own in wrt):
        context = replace(context, lexicon=context.lexicon.noting([(Use.VARIABLE, "pi")]))
    return context.extend(*map(Premise, qualifiers(context, display)))


def the_statement(display: Display) -> Statement:
    """The one chain of relations in a display; the rest must be inequalities that go with it."""
    chains = [own for own in display.statements if not own.is_inequality]
    if len(chains) == 1 and not chains[0].relations and chains[0].sides[0].tokens:
        chains[0].sides[0].monomials  # noqa: B018 (it raises the more exact error, if there is one)
    if len(chains) != 1 or not chains[0].relations or not set(chains[0].relations) <= set("=≔≕≐∝~"):
        raise ReadError(r"a claim is one relation, or one chain of them, with = or \propto")
    return chains[0]


def subject_of(statement: Statement) -> Formula:
    """The first side of a chain, as a density if it is given a distribution."""
    return as_density(statement.sides[0]) if statement.relations[0] == "~" else statement.sides[0]


def claims_in(statement: Statement, wrt: Sequence[Formula], head: Formula | None = None) -> list[Claim]:
    """The claim that each relation of a chain makes."""
    head = head or subject_of(statement)
    links = enumerate(zip(statement.relations, pairwise(statement.sides), strict=True))
    return [
        Claim(left, "=" if mark in "≔≕≟" else mark, right, head, wrt, "∝" in statement.relations[:at])
        for at, (mark, (left, right)) in links
    ]


def worst(verdicts: list[Verdict]) -> Verdict:
    """The verdict on a chain."""
    if failed := sorted((own for own in verdicts if not own), key=lambda own: own.status != "refuted"):
        return failed[0]
    conditions = dict(
        pair for own in verdicts for pair in zip(own.conditions, own.plain_conditions, strict=True)
    )
    notes = list(dict.fromkeys(note for own in verdicts for note in own.notes))
    basis = list(dict.fromkeys(part for own in verdicts for part in own.basis))
    return Verdict("proved", list(conditions), None, notes, basis, list(conditions.values()))
