"""A derivation: a model, definitions, and steps that are each proved as they are written."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, TypeAlias

import sympy as sp

from bayesteps.algebra.atoms import Undecided
from bayesteps.algebra.signs import NEGATIVE, NONNEGATIVE, POSITIVE
from bayesteps.checking import claims, entries, solving
from bayesteps.checking.case import Case, Claim
from bayesteps.checking.display import Line, is_inert, laid_out
from bayesteps.checking.entries import Text
from bayesteps.checking.judge import judge
from bayesteps.checking.verdict import Verdict, undecided
from bayesteps.latex import declarations, premises, tree
from bayesteps.latex.errors import ReadError
from bayesteps.latex.reading import Reading
from bayesteps.latex.scope import Scope
from bayesteps.latex.statements import Display, Side, Statement
from bayesteps.latex.symbolic import Symbols

if TYPE_CHECKING:
    from bayesteps.exercises import Formula

Texts: TypeAlias = Text | Iterable[Text]
_KINDS = {POSITIVE: "positive", NONNEGATIVE: "nonnegative", NEGATIVE: "negative"}


class StepError(ValueError):
    """A step was not proved. Its `verdict` says why."""

    def __init__(self, verdict: Verdict, label: str | None = None) -> None:
        name = f"step {label}" if label else "this step"
        super().__init__(f"{name} is {verdict.status}: {verdict.message}")
        self.verdict = verdict

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a stack of frames."""
        text = str(self).replace("; ", "\n  ").replace(": ", ":\n  ", 1)
        return [text[0].upper() + text[1:]]


class Derivation:
    r"""A chain of algebra that remembers its model and definitions. In a notebook, each call typesets.

    Parameters
    ----------
    *model : str
        Model lines, such as ``y_i \mid \mu \sim N(\mu, 1)``. They give ``p(...)`` its meaning.
    where : list of str
        Definitions to start with, which are not typeset.
    assume : list of str
        Inequalities, memberships and conventions, as for `check`.

    Examples
    --------
    >>> d = Derivation(r"y_i \mid \lambda \sim Poisson(\lambda)", r"\lambda \sim Gamma(a, b)")
    >>> d.step(r"p(\lambda \mid y) \propto p(\lambda) \prod_i p(y_i \mid \lambda)").status
    'proved'
    >>> d.step(r"\propto \lambda^{a + n \bar y - 1} e^{-(b + n) \lambda}", label="2").status
    'proved'
    >>> d.check(r"\propto \lambda^{a + n \bar y - 1} e^{-(b + 1) \lambda}").status
    'refuted'
    """

    def __init__(self, *model: str, where: Texts = (), assume: Texts = ()) -> None:
        self.scope = Scope()
        self.lines: list[Line] = []
        self._model = model
        self._last: Side | None = None  # where the next step may go on from
        self._head: Side | None = None
        self._wrt: list[Side] = []
        self._equation: Claim | None = None
        with entries.within_limits():
            assumptions = entries.assumptions_of(self.scope, assume)
            displays = [entries.display_of(own) for own in (*model, *entries.several(where))]
            for display in (*displays, *assumptions):
                self.scope.survey(display)
            entries.enter(self.scope, [*displays, *assumptions], "a Derivation")
            entries.check_model(self.scope)

    def __repr__(self) -> str:
        return f"Derivation({', '.join(map(repr, self._model))})"

    def _repr_latex_(self) -> str | None:
        rows = [re.sub(r"\\sim|\\propto|=", r"&\g<0>", own, count=1) for own in self._model]
        return Line(r" \\ ".join(rows), "model")._repr_latex_() if rows and all(map(is_inert, rows)) else None

    def _read(self, text: Text, value: sp.Expr | None) -> tuple[Display, Statement, str]:
        display = entries.display_of(text)
        statement = claims.the_statement(display)
        tex = entries.unwrapped(text) if isinstance(text, str) and is_inert(entries.unwrapped(text)) else None
        if value is not None:
            if statement.sides[-1].tokens or statement.sides[-1].expr is not None:
                raise ReadError("to give the right side in SymPy, end the LaTeX with = or \\propto")
            statement.sides[-1] = entries.display_of(sp.sympify(value, strict=True)).statements[0].sides[0]
            tex = tex and f"{tex} {statement.sides[-1].tex}"
        self.scope.survey(display)
        return display, statement, tex or claims.written(statement)

    def _record(self, line: Line) -> Line:
        self.lines.append(line)
        return line.show()

    def assume(self, *assumptions: Text) -> None:
        """Add assumptions, which hold for every later step."""
        with entries.within_limits():
            entries.enter(self.scope, entries.assumptions_of(self.scope, assumptions), "assume")

    def define(self, text: Text, value: sp.Expr | None = None, *, label: str | None = None) -> Line:
        """Give a name, or a function of names, a meaning. Defining a name again claims that the two agree.

        The right side may be given in SymPy, as in ``d.define("m =", square.centre)``.
        """
        with entries.within_limits():
            _, statement, tex = self._read(text, value)
            if statement.relations != ["="]:
                raise ReadError("a definition is one name, an =, and a formula")
            found = declarations.as_definition(self.scope, statement.sides[0], statement.sides[1], True)
            if found and declarations.is_defined(self.scope, found[0]):
                verdict = replace(
                    judge(self.scope, Claim(statement.sides[0], "=", statement.sides[1])), claim=tex
                )
                if not verdict:
                    raise StepError(
                        replace(verdict, notes=[*verdict.notes, "the name has a definition already"]), label
                    )
            else:
                with (reading := Reading(self.scope)).binding(*found[1].letters if found else ()):
                    reading.side(statement.sides[1])  # an unreadable one is refused before it is kept
                entries.define(self.scope, statement)
        self._head, self._last, self._wrt = statement.sides[0], statement.sides[-1], []
        return self._record(Line(tex, "definition", label))

    def _links(
        self, text: Text, value: sp.Expr | None, wrt: Texts, assume: Texts
    ) -> tuple[list[Claim], Statement, str]:
        """The links of a line, the line with its left side filled in, and its LaTeX."""
        with entries.within_limits():
            display, statement, tex = self._read(text, value)
            head, variables = None, entries.variables_of(self.scope, wrt)
            if not statement.sides[0].tokens and statement.sides[0].expr is None:
                if self._last is None:
                    raise ReadError("there is no earlier line for this one to go on from")
                statement = replace(statement, sides=[self._last, *statement.sides[1:]])
                head, variables = self._head, variables or self._wrt
            for own in (entries.display_of(own) for own in entries.several(assume)):
                self.scope.survey(own)
                if not all(part.is_assumption for part in own.statements):
                    raise ReadError("a step's own assumptions are inequalities or memberships")
                display.statements += own.statements
                display.ranges += own.ranges
            return claims.claims_in(self.scope, statement, display, variables, head), statement, tex

    def _judge(
        self, text: Text, value: sp.Expr | None, wrt: Texts, assume: Texts
    ) -> tuple[Verdict, list[Claim], str]:
        links, statement, tex = self._links(text, value, wrt, assume)
        with entries.within_limits():
            verdicts = [self._judge_link(own, statement.follows and at == 0) for at, own in enumerate(links)]
        whole = tex if links[0].left is not self._last else claims.written(statement)
        return replace(claims.worst(verdicts), claim=laid_out(whole)), links, tex

    def _judge_link(self, claim: Claim, follows: bool) -> Verdict:
        verdict = judge(self.scope, claim)
        if verdict or claim.relation != "=" or (verdict.status != "refuted" and not follows):
            return verdict
        if self._equation is not None and claim.head is claim.left:
            return solving.equivalence(self.scope, self._equation, claim)
        if reason := solving.may_be_an_equation(self.scope, claim, strictly=True):
            return undecided(reason, "use define for a definition, or equation for an equation to solve")
        return verdict

    def check(
        self, text: Text, value: sp.Expr | None = None, *, wrt: Texts = (), assume: Texts = ()
    ) -> Verdict:
        """The verdict on a line, as `step` would find it. Nothing is raised, and the line is not kept."""
        return self._judge(text, value, wrt, assume)[0]

    def step(
        self,
        text: Text,
        value: sp.Expr | None = None,
        *,
        label: str | None = None,
        wrt: Texts = (),
        assume: Texts = (),
    ) -> Line:
        r"""Prove a line and typeset it; raise `StepError` unless it is proved.

        A line that starts with ``=`` or ``\propto`` goes on from the last one. After `equation`, a line
        that is no identity must be an equivalent equation. The right side may be given in SymPy, as in
        ``d.step("m =", square.centre)``.
        """
        verdict, links, tex = self._judge(text, value, wrt, assume)
        if not verdict:
            raise StepError(verdict, label)
        self._head, self._last, self._wrt = links[-1].head, links[-1].right, list(links[-1].wrt)
        self._equation = links[0] if solving.EQUIVALENT in verdict.notes else None
        return self._record(Line(tex, "proved", label, verdict))

    def equation(self, text: Text, *, label: str | None = None) -> Line:
        """State an equation to solve. The steps that follow are proved equivalent to it, one by one."""
        with entries.within_limits():
            display, statement, tex = self._read(text, None)
            if statement.relations != ["="]:
                raise ReadError("an equation has one =")
            (claim,) = claims.claims_in(self.scope, statement, display, [])
            Case(self.scope, claim)  # an unreadable one is refused now
        self._head, self._last, self._wrt, self._equation = claim.left, claim.right, [], claim
        return self._record(Line(tex, "to solve", label))

    def expr(self, text: str, *, keep: str | Iterable[str] = ()) -> sp.Expr:
        r"""A formula as plain SymPy, with its definitions written out, except for the names in `keep`.

        Each symbol carries the sign that the model and the assumptions give it, and σ² is one symbol.

        Examples
        --------
        >>> d = Derivation(r"y_i \sim N(\mu, \sigma^2)", where=r"z = (\bar y - \mu) / \sigma")
        >>> d.expr(r"n z^2", keep=r"\bar y")
        n*(-mu + ybar)**2/sigma^2
        """
        with entries.within_limits():
            display = entries.display_of(text)
            if len(display.statements) != 1 or display.statements[0].relations:
                raise ReadError("expr takes one formula, with no relation in it")
            self.scope.survey(display)
            reading = Reading(self.scope)
            node = reading.side(display.statements[0].sides[0])
            kept = {self._key(side) for side in entries.names_of(self.scope, entries.several(keep))}
            try:
                return Symbols(_kinds(reading, node, kept), kept)(node)
            except Undecided as reason:
                raise ReadError(str(reason)) from None

    def _key(self, side: Side) -> str:
        own, head = declarations.lone_side(side), declarations.head_side(side)
        if own is None and head is None:
            raise ReadError(r"keep takes names, such as \bar y or s^2")
        return self.scope.key(own) if own else head[0].key  # type: ignore[index]

    def exercise(
        self, claim: str, *, using: str | Iterable[str] | None = None, wrt: Texts = (), assume: Texts = ()
    ) -> "Formula":
        """A claim with a ``?`` for the reader to fill in; see `bayesteps.exercises.Formula`."""
        from bayesteps.exercises import Formula

        def as_an_identity(text: str) -> Verdict:
            links, _, tex = self._links(text, None, wrt, assume)
            return replace(claims.worst([judge(self.scope, own) for own in links]), claim=laid_out(tex))

        return Formula(claim, as_an_identity, None if using is None else entries.names_of(self.scope, using))


def _kinds(reading: Reading, node: tree.Node, kept: set[str]) -> dict[str, dict[str, bool]]:
    """For each name in a formula, the SymPy assumptions that follow from the premises."""
    known = premises.gather(reading, [node])
    symbols = Symbols(known.kinds)
    algebra = known.algebra(symbols)
    kinds = {name: dict(kind) for name, kind in known.kinds.items()}
    for own in node.walk():
        if (own.op in ("variable", "element") and own.value in node.names) or (
            own.op == "named" and own.value in kept
        ):
            sign = _KINDS.get(algebra.sign(symbols(own)))
            kinds[own.value] = kinds.get(own.value, {"real": True}) | ({sign: True} if sign else {})
    return kinds
