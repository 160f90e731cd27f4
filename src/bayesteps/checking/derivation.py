"""A derivation: a model, definitions, and steps that are each proved as they are written."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import sympy as sp

from bayesteps.algebra.atoms import Undecided
from bayesteps.checking import arguments, claims, solving
from bayesteps.checking.arguments import Text, Texts
from bayesteps.checking.cells import Cells
from bayesteps.checking.display import Line, typeset_model
from bayesteps.checking.exercises import Formula as Exercise
from bayesteps.checking.inert import is_inert, laid_out
from bayesteps.checking.questions import Call, Question
from bayesteps.checking.verdict import Verdict
from bayesteps.proving.translation import signed
from bayesteps.reading.arrays import shaped
from bayesteps.reading.claims import Claim, pose
from bayesteps.reading.context import Context, Definition, Entry, convention_in
from bayesteps.reading.formulas import is_opaque
from bayesteps.reading.givens import with_premises, with_supports
from bayesteps.reading.model import reader_of
from bayesteps.reading.roles import role_of
from bayesteps.syntax.errors import ReadError
from bayesteps.syntax.formulas import Formula
from bayesteps.syntax.statements import Display, Statement
from bayesteps.terms import Term
from bayesteps.terms.goals import Goal
from bayesteps.terms.symbols import Symbol


class StepError(ValueError):
    """A step was not proved. Its `verdict` says why."""

    def __init__(self, verdict: Verdict, label: str | None = None) -> None:
        name = f"step {label}" if label else "this step"
        super().__init__(f"{name} is {verdict.status}: {verdict.message}")
        self.verdict = verdict

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a stack of frames."""
        text = str(self).replace("; ", "\n  ").replace(": ", ":\n  ", 1)
        sides = "".join(
            f"\n  {name:<6} {tex}" for name, tex in zip(("left:", "right:"), self.verdict.sides, strict=False)
        )
        return [text[0].upper() + text[1:] + sides]


@dataclass(frozen=True)
class _Record:
    """What one call added."""

    call: Call
    displays: tuple[Display, ...]
    entries: tuple[Entry, ...] = ()
    line: Line | None = None
    last: Claim | None = None  # from whose right side the next step may go on

    @property
    def is_equation(self) -> bool:
        return self.call.method in ("equation", "solution")


class Derivation:
    r"""A chain of algebra that remembers its model and definitions. In a notebook, each call typesets.

    There, a cell goes on from those that first ran before it, and running it again replaces what it added.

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
        self._model = model
        self._given = (*model, *arguments.several(where), *arguments.several(assume))
        self._cells: Cells[_Record] = Cells()
        self._known: tuple[list[_Record], Context] | None = None
        with arguments.within_limits():
            self._start = arguments.told(Context(), self._given, "a Derivation")

    def __repr__(self) -> str:
        return f"Derivation({', '.join(map(repr, self._model))})"

    def _repr_latex_(self) -> str | None:
        return typeset_model(self._model)

    @property
    def lines(self) -> list[Line]:
        """The lines so far."""
        return [own.line for part in self._cells.split() for own in part if own.line]

    def _context(self) -> Context:
        """What holds in the running cell. A cell that was put in later may define a name that is new here."""
        before, after = self._cells.split()
        if after:
            sides = [
                side
                for own in (*before, *self._cells.replaced)
                for d in own.displays
                for s in d.statements
                for side in s.sides
            ]
            used = {name.key for side in sides for name in side.names}
            new = [
                own
                for own in after
                if any(isinstance(e, Definition) and e.name.key not in used for e in own.entries)
            ]
            before = [*(replace(own, displays=()) for own in new), *before]
        done, context = (
            self._known
            if self._known and self._known[0] == before[: len(self._known[0])]
            else ([], self._start)
        )
        for record in before[len(done) :]:
            context = context.seeing(record.displays).extend(*record.entries)
        self._known = before, context
        return context

    def _previous(self) -> _Record | None:
        return next((own for own in reversed(self._cells.split()[0]) if own.last), None)

    def _read(self, text: Text, value: sp.Expr | None) -> tuple[Display, Statement, str]:
        display = arguments.display_of(text)
        statement = claims.the_statement(display)
        tex = (
            arguments.unwrapped(text)
            if isinstance(text, str) and is_inert(arguments.unwrapped(text))
            else None
        )
        if value is not None:
            if statement.sides[-1].tokens:
                raise ReadError("to give the right side in SymPy, end the LaTeX with = or \\propto")
            right = arguments.display_of(sp.sympify(value, strict=True)).statements[0].sides[0]
            whole = replace(statement, sides=(*statement.sides[:-1], right))
            display = replace(
                display, statements=tuple(whole if own is statement else own for own in display.statements)
            )
            statement, tex = whole, tex and f"{tex} {right.tex}"
        return display, statement, tex or statement.tex

    def _keep(self, record: _Record) -> Line:
        assert record.line is not None
        self._cells.add(record)
        return record.line.show()

    def assume(self, *assumptions: Text) -> None:
        """Add assumptions, which hold for every later step."""
        with arguments.within_limits():
            context = self._context()
            entries = arguments.told(context, assumptions, "assume").entries[len(context.entries) :]
            texts = [own for own in assumptions if not (isinstance(own, str) and convention_in(own))]
            self._cells.add(
                _Record(Call("assume", assumptions), tuple(map(arguments.display_of, texts)), entries)
            )

    def define(self, text: Text, value: sp.Expr | None = None, *, label: str | None = None) -> Line:
        """Give a name, or a function of names, a meaning. Defining a name again claims that the two agree.

        The right side may be given in SymPy, as in ``d.define("m =", square.centre)``.
        """
        with arguments.within_limits():
            display, statement, tex = self._read(text, value)
            if statement.relations not in (("=",), ("≔",)):
                raise ReadError("a definition is one name, an =, and a formula")
            context, (claim,) = self._context().seeing([display]), claims.claims_in(statement, [])
            role = role_of(statement, display, context, introduced=True)
            entries: tuple[Entry, ...] = ()
            if role.kind == "definition" and arguments.is_taken(context, role.entries[0]):
                if not (verdict := claims.verdict_on(context, claim)):
                    raise StepError(
                        replace(verdict, claim=tex).noting("the name has a definition already"), label
                    )
            else:
                entries = arguments.entries_of(context, statement, display, "define")
                reader = reader_of(context.extend(*entries))
                for own in (own for own in entries if isinstance(own, Definition)):
                    _require_known(reader.defined(own), reader.trace.reasons)
        line = Line(tex, "definition", label)
        return self._keep(_Record(Call("define", (tex,)), (display,), entries, line, claim))

    def _question(self, text: Text, wrt: Texts, assume: Texts) -> Question:
        calls = tuple(own.call for own in self._cells.split()[0])
        return Question(text, self._given, arguments.several(wrt), arguments.several(assume), calls)

    def _judge(
        self, context: Context, previous: _Record | None, question: Question, value: sp.Expr | None = None
    ) -> tuple[Verdict, _Record, str]:
        """The verdict on a line, what it would add, and its LaTeX."""
        with arguments.within_limits():
            display, written, tex = self._read(question.text, value)
            statement, links = _going_on(previous, written, question.wrt)
            own = list(map(arguments.display_of, question.assume))
            if not all(part.is_inequality for each in own for part in each.statements):
                raise ReadError("a step's own assumptions are inequalities or memberships")
            for each in (display, *own):
                context = claims.beside(context, each, links[0].wrt)
            equation = previous.last if previous and previous.is_equation and statement is written else None
            verdicts = [
                _step(context, link, equation if link is links[0] else None, statement.follows)
                for link in links
            ]
        verdict = replace(
            claims.worst(verdicts), claim=laid_out(tex if statement is written else statement.tex)
        )
        failed = next(
            (link for link, own in zip(links, verdicts, strict=True) if own.status == verdict.status),
            links[0],
        )
        call = Call("solution" if solving.EQUIVALENT in verdict.notes else "step", (tex,), question.wrt)
        verdict = replace(
            verdict, sides=(failed.left.tex, failed.right.tex), question=replace(question, text=tex)
        )
        return verdict, _proved(call, display, links), tex

    def _repeat(self, call: Call) -> None:
        """Add what a call once added, without proving it again."""
        if call.method not in ("step", "solution"):
            getattr(self, call.method)(*call.texts)
            return
        display, statement, _ = self._read(call.texts[0], None)
        self._cells.add(_proved(call, display, _going_on(self._previous(), statement, call.wrt)[1]))

    def check(
        self, text: Text, value: sp.Expr | None = None, *, wrt: Texts = (), assume: Texts = ()
    ) -> Verdict:
        """The verdict on a line, as `step` would find it. It is not kept, and a false one raises nothing."""
        return self._judge(self._context(), self._previous(), self._question(text, wrt, assume), value)[0]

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
        question = self._question(text, wrt, assume)
        verdict, record, tex = self._judge(self._context(), self._previous(), question, value)
        if not verdict:
            raise StepError(verdict, label)
        return self._keep(replace(record, line=Line(tex, "proved", label, verdict)))

    def equation(self, text: Text, *, label: str | None = None) -> Line:
        """State an equation to solve. The steps that follow are proved equivalent to it, one by one."""
        with arguments.within_limits():
            display, statement, tex = self._read(text, None)
            if statement.relations != ("=",):
                raise ReadError("an equation has one =")
            (claim,) = claims.claims_in(statement, [])
            posed = pose(self._context().seeing([display]), claim)
            _require_known(posed.plain.left - posed.plain.right, posed.trace.reasons)
        line = Line(tex, "to solve", label)
        return self._keep(_Record(Call("equation", (tex,)), (display,), (), line, claim))

    def expr(self, text: str, *, keep: str | Iterable[str] = ()) -> sp.Expr:
        r"""A formula as plain SymPy, with its definitions written out, except for the names in `keep`.

        Each symbol carries the sign that the model and the assumptions give it, and σ² is one symbol.

        Examples
        --------
        >>> d = Derivation(r"y_i \sim N(\mu, \sigma^2)", where=r"z = (\bar y - \mu) / \sigma")
        >>> d.expr(r"n z^2", keep=r"\bar y")
        n*(-mu + ybar)**2/sigma^2
        """
        with arguments.within_limits():
            display = arguments.display_of(text)
            if len(display.statements) != 1 or display.statements[0].relations:
                raise ReadError("expr takes one formula, with no relation in it")
            self._cells.add(_Record(Call("expr", (text,)), (display,)))
            reader = reader_of(context := self._context())
            term = _require_known(reader.formula(display.statements[0].sides[0]), reader.trace.reasons)
            goal = shaped(reader, with_premises(reader, with_supports(Goal(term, term))[0]))
            try:
                return signed(goal, {_symbol(context, own) for own in arguments.names_of(keep)})(goal.left)
            except Undecided as reason:
                raise ReadError(str(reason)) from None

    def exercise(
        self, claim: str, *, using: str | Iterable[str] | None = None, wrt: Texts = (), assume: Texts = ()
    ) -> Exercise:
        """A claim with a ``?`` for the reader to fill in; see `bayesteps.exercises.Formula`."""
        context, previous, question = self._context(), self._previous(), self._question(claim, wrt, assume)
        previous = previous and replace(previous, call=Call("step", ()))  # an answer solves no equation

        def verdict(text: str) -> Verdict:
            return self._judge(context, previous, replace(question, text=text))[0]

        return Exercise(question, context, verdict, None if using is None else arguments.several(using))


def resumed(question: Question) -> Derivation:
    """The derivation as it stood when the question was asked."""
    derivation = Derivation(where=question.given)
    for call in question.calls or ():
        derivation._repeat(call)
    return derivation


def _going_on(previous: _Record | None, statement: Statement, wrt: Texts) -> tuple[Statement, list[Claim]]:
    """A statement and its links. If it has no left side, it takes the right side of the line before."""
    head, variables = None, arguments.variables_of(wrt)
    if not statement.sides[0].tokens:
        if previous is None or previous.last is None:
            raise ReadError("there is no earlier line for this one to go on from")
        statement = replace(statement, sides=(previous.last.right, *statement.sides[1:]))
        head, variables = previous.last.head, variables or list(previous.last.wrt)
    return statement, claims.claims_in(statement, variables, head)


def _proved(call: Call, display: Display, links: list[Claim]) -> _Record:
    return _Record(call, (display,), last=links[0 if call.method == "solution" else -1])


def _step(context: Context, claim: Claim, equation: Claim | None, after_an_arrow: bool) -> Verdict:
    """After an equation, a line that is no identity must be equivalent to it."""
    verdict = claims.verdict_on(
        context, claim, "use define for a definition, or equation for an equation to solve"
    )
    fails = verdict.counterexample or (after_an_arrow and not verdict)
    return (
        solving.following(context, equation, claim).concluded()
        if equation and claim.relation == "=" and fails
        else verdict
    )


def _require_known(term: Term, reasons: dict[str, str]) -> Term:
    if is_opaque(term):
        raise ReadError(next(iter(reasons.values()), "it holds a function that has no formula"))
    return term


def _symbol(context: Context, side: Formula) -> Symbol:
    if side.name is None and side.call is None:
        raise ReadError(r"keep takes names, such as \bar y or s^2")
    return context.symbol(side.name) if side.name else Symbol(side.names[0].key)
