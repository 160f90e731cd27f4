"""Marking an answer. A formula goes through the one checker."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import sympy as sp

from bayesteps.algebra.printing import latex
from bayesteps.checking import arguments
from bayesteps.checking.arguments import Text
from bayesteps.checking.inert import is_inert, markdown_text
from bayesteps.checking.questions import Question
from bayesteps.checking.verdict import Verdict, spelt
from bayesteps.probability.families import family_spelt
from bayesteps.reading.context import Context
from bayesteps.reading.densities import uses_a_density
from bayesteps.reading.information import is_a_divergence
from bayesteps.reading.randomness import OF_A_VARIABLE, holds_a_moment
from bayesteps.reading.results import is_named
from bayesteps.syntax import formulas
from bayesteps.syntax.alphabet import shown
from bayesteps.syntax.errors import ReadError
from bayesteps.syntax.names import Token

HEADINGS = {
    "right": "✓ Right",
    "wrong": "✗ Not yet",
    "unanswered": "Not answered yet",
    "unmarked": "? Not marked",
}
_ALWAYS_ALLOWED = {"e", "pi", "Gamma", "B", "I"}


@dataclass(frozen=True)
class Mark:
    """How an answer fared. It is true only if the answer is right."""

    status: str  # "right", "wrong", "unanswered" or "unmarked"
    message: str = ""
    answer: str = ""  # LaTeX
    exercise: "Exercise | None" = field(default=None, compare=False)  # if it is still to be answered

    def __bool__(self) -> bool:
        return self.status == "right"

    def __repr__(self) -> str:
        return f"{HEADINGS[self.status]}. {self.message}".strip()

    def _repr_markdown_(self) -> str:
        maths = f"$$\n{self.answer}\n$$\n\n" if self.answer else ""
        return f"{maths}**{HEADINGS[self.status]}.** {markdown_text(self.message)}".strip()


@dataclass(frozen=True, repr=False)
class Solution:
    """A worked answer that was marked right, and a typical slip that was marked wrong."""

    right: Mark
    wrong: Mark

    def __repr__(self) -> str:
        return f"{self.right!r}\nA common slip: {self.wrong!r}"

    def _repr_markdown_(self) -> str:
        return f"{self.right._repr_markdown_()}\n\nA common slip:\n\n{self.wrong._repr_markdown_()}"


class Exercise:
    advice = ""  # what form an answer must take

    def check(self, answer: Any = None) -> Mark:
        """Mark an answer. None, ``...`` and an empty string leave the exercise unanswered."""
        if answer is None or answer is ... or (isinstance(answer, str) and not answer.strip()):
            return Mark("unanswered", self.advice, exercise=self)
        try:
            with arguments.within_limits():
                return self._mark(answer)
        except ReadError as error:
            return Mark("unmarked", f"The answer could not be read: {error}.")

    def _mark(self, answer: Any) -> Mark:
        raise NotImplementedError

    def solution(self, right: Any, *, slip: Any) -> Solution:
        """Show the answer and a typical wrong one; raise `AssertionError` unless they are marked so."""
        marks = Solution(self.check(right), self.check(slip))
        if (marks.right.status, marks.wrong.status) != ("right", "wrong"):
            raise AssertionError(f"the solution is not marked as it should be:\n{marks!r}")
        return marks


class Formula(Exercise):
    r"""A claim with one ``?`` in it, made by `Derivation.exercise`. Any answer that makes it true passes.

    An answer is LaTeX or SymPy. It may not hold integrals, derivatives, expectations or ``p(...)``.
    If `using` is given, it may use only those names, so that the question itself is no answer.

    Examples
    --------
    >>> from bayesteps import Derivation
    >>> exercise = Derivation().exercise(r"\sum_{i=1}^n (y_i - \mu) = ?", using=r"n, \bar y, \mu")
    >>> exercise.check(r"n \bar y - n \mu").status, exercise.check(r"n \bar y - \mu").status
    ('right', 'wrong')
    """

    def __init__(
        self, question: Question, judge: Callable[[str], Verdict], using: tuple[Text, ...] | None
    ) -> None:
        if question.text.count("?") != 1:
            raise ValueError("an exercise is a claim with one ? in it")
        self.question, self.using, self._judge = question, using, judge
        self._using = None if using is None else arguments.names_of(using)

    def _mark(self, answer: Any) -> Mark:
        if not isinstance(answer, str | Real | sp.Expr):
            return Mark("unmarked", "Give the answer as LaTeX in a string, or as a SymPy expression.")
        text = (
            arguments.unwrapped(answer)
            if isinstance(answer, str)
            else latex(sp.nsimplify(answer, rational=True))
        )
        statements = arguments.display_of(text).statements
        if len(statements) != 1 or statements[0].relations:
            return Mark("unmarked", "Give only the formula that stands for the question mark.")
        side = statements[0].sides[0]
        side.monomials  # noqa: B018 (an answer that does not parse on its own is refused here)
        if objection := self._objection(side):
            return Mark("unmarked", objection, side.tex)
        before, after = self.question.text.split("?")
        opens = before.rstrip().endswith(("=", r"\propto", r"\sim", ",", "|", r"\mid", "(", "{"))
        alone = (opens and after.lstrip().startswith((",", ")", "}", r"\right"))) or (
            opens and not after.strip()
        )
        tex = text if is_inert(text) else side.tex
        verdict = self._judge(f"{before} {tex} {after}" if alone else rf"{before} \left({tex}\right) {after}")
        if verdict:
            return Mark("right", f"It holds {verdict.message}." if verdict.conditions else "", verdict.claim)
        if (found := verdict.counterexample) is None or verdict.status != "refuted":
            return Mark("unmarked", f"The checker could not decide: {verdict.message}.", side.tex)
        place = f" at {found.place}" if found.values else ""
        if found.then:
            moved = " and ".join(f"{name} moves to {spelt(value)}" for name, value in found.moved.items())
            return Mark("wrong", f"The ratio of the two sides{place} changes when {moved}.", side.tex)
        is_of_numbers = not any(isinstance(own, tuple) for own in found.values.values())
        if (
            is_of_numbers
            and alone
            and not after.strip()
            and r"\propto" not in before
            and r"\sim" not in before
        ):
            size = "high" if found.right > found.left else "low"
            return Mark("wrong", f"It comes to {found.right:.4g}{place}, which is too {size}.", side.tex)
        return Mark("wrong", f"The two sides do not agree{place}.", side.tex)

    def _objection(self, side: formulas.Formula) -> str | None:
        if side.has_calculus or uses_a_density(side):
            return "Work it out: the answer may not hold an integral, a derivative or p(·)."
        if holds_a_moment(Context(), side) or any(map(_is_a_question, side.calls)) or r"\lim" in side.tex:
            return "Work it out: the answer may not hold an expectation, a probability or a limit."
        if self._using is None:
            return None
        allowed = {name for own in self._using for name in _written_names(own)}
        if extra := sorted(_written_names(side) - allowed - _ALWAYS_ALLOWED):
            return f"The answer should not use {', '.join(map(shown, extra))}."
        return None


def _is_a_question(call: formulas.Call) -> bool:
    name = call.name
    return is_named(name) or is_a_divergence(name) or name.stem in ("H", "h", *OF_A_VARIABLE)


def _is_a_transpose(tokens: Sequence[Token]) -> bool:
    """Whether the last is the T of ^T."""
    *before, last = [own for own in tokens[-3:] if own.type != "OPEN"] or [tokens[-1]]
    return last.type == "NAME" and last.value.key == "T" and bool(before) and before[-1].type == "POWER"


def _written_names(side: formulas.Formula) -> set[str]:
    """The names in a side, apart from those of families; an element goes by its vector's name."""
    tokens = [t for at, t in enumerate(side.tokens) if not _is_a_transpose(side.tokens[: at + 1])]
    pairs = zip(tokens, [*tokens[1:], None], strict=True)
    names = [
        t.value
        for t, after in pairs
        if t.type == "NAME" and not (after and after.value == "(" and family_spelt(t.value.stem))
    ]
    return {name.stem + "_i" if name.label in ("i", "j", "k") else name.key for name in names}
