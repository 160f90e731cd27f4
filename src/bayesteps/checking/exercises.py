"""Marking an answer. A formula goes through the one checker."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import sympy as sp

from bayesteps.algebra.atoms import BY_ZERO
from bayesteps.algebra.kernels import POSITIVE, UNIT
from bayesteps.algebra.normal import NO_POINT
from bayesteps.algebra.printing import latex
from bayesteps.checking import arguments, worked
from bayesteps.checking.arguments import Text
from bayesteps.checking.inert import is_inert, markdown_text
from bayesteps.checking.judge import NOWHERE, UNDEFINED
from bayesteps.checking.questions import Question
from bayesteps.checking.typed import as_latex
from bayesteps.checking.verdict import Verdict, spelt
from bayesteps.probability.families import family_spelt
from bayesteps.reading.context import Context
from bayesteps.reading.shapes import Sign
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
_DOMAINS = {POSITIVE: "positive", UNIT: "between 0 and 1"}
_PARAMETERS = {"scale2": "squared scale", "a": "first parameter", "b": "second parameter", "p": "chance"}
_MEANINGLESS = {NOWHERE, NO_POINT, BY_ZERO}
_ALWAYS_ALLOWED = {"e", "pi", "Gamma", "B", "I"}


@dataclass(frozen=True)
class Mark:
    """How an answer fared. It is true only if the answer is right."""

    status: str  # "right", "wrong", "unanswered" or "unmarked"
    message: str = ""
    answer: str = ""  # LaTeX
    exercise: Exercise | None = field(default=None, compare=False)  # if it is still to be answered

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

    An answer is LaTeX, plain text such as ``lambda^(a0 + 1)``, or SymPy.
    It may not hold integrals, derivatives, expectations or ``p(...)``.
    If `using` is given, it may use only those names, so that the question itself is no answer.

    Examples
    --------
    >>> from bayesteps import Derivation
    >>> exercise = Derivation().exercise(r"\sum_{i=1}^n (y_i - \mu) = ?", using=r"n, \bar y, \mu")
    >>> exercise.check(r"n \bar y - n \mu").status, exercise.check(r"n \bar y - \mu").status
    ('right', 'wrong')
    """

    def __init__(
        self,
        question: Question,
        context: Context,
        judge: Callable[[str], Verdict],
        using: tuple[Text, ...] | None,
    ) -> None:
        if question.text.count("?") != 1:
            raise ValueError("an exercise is a claim with one ? in it")
        self.question, self.using, self._judge = question, using, judge
        self._context = context
        self._is_of_matrices = any(use is Sign.ARRAY for use, _ in context.lexicon.uses)
        self._using = None if using is None else arguments.names_of(using)
        if self._using is not None:
            names = ", ".join(map(_in_words, self._using))
            self.advice = f"Use no names but {names}." if names else "Give a number."

    def _mark(self, answer: Any) -> Mark:
        if not isinstance(answer, str | Real | sp.Expr):
            return Mark("unmarked", "Give the answer as LaTeX in a string, or as a SymPy expression.")
        if not isinstance(answer, str) and sp.sympify(answer).has(sp.nan):
            return Mark("unmarked", "The answer is NaN, which is no number.")
        text = (
            as_latex(arguments.unwrapped(answer), self._is_of_matrices)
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
        return self._failure(verdict, side.tex, alone and not after.strip() and before.rstrip().endswith("="))

    def _failure(self, verdict: Verdict, tex: str, is_a_side: bool) -> Mark:
        """An exercise tells all, so only the answer's own notation can leave a failure open."""
        if "shapes cannot agree" in verdict.message:
            return Mark("wrong", "It has the wrong shape.", tex)
        if _MEANINGLESS.intersection(verdict.notes):
            return Mark("wrong", self._domain or "With it, the claim has no meaning.", tex)
        is_open = any(own.startswith("so it fails, unless") and UNDEFINED not in own for own in verdict.notes)
        if (found := verdict.counterexample) is None or is_open:
            return Mark("unmarked", f"The checker could not decide: {verdict.message}.", tex)
        place = f" at {found.place}" if found.values else ""
        if found.then:
            moved = " and ".join(f"{name} moves to {spelt(value)}" for name, value in found.moved.items())
            return Mark("wrong", f"The ratio of the two sides{place} changes when {moved}.", tex)
        if is_a_side and not any(isinstance(own, tuple) for own in found.values.values()):
            size = "high" if found.right > found.left else "low"
            return Mark("wrong", f"It comes to {found.right:.4g}{place}, which is too {size}.", tex)
        return Mark("wrong", f"The two sides do not agree{place}.", tex)

    @property
    def _domain(self) -> str:
        """If the ? is a parameter of a distribution, what values that may take."""
        blank = r"\check{z}"
        statements = arguments.display_of(self.question.text.replace("?", blank)).statements
        for call in (own for each in statements for side in each.sides for own in side.calls):
            family = family_spelt(call.name.letter)
            parameters = family.parameters.items() if family else ()
            for (name, domain), part in zip(
                reversed([*parameters]), reversed(call.group.parts), strict=False
            ):
                if part.tex == blank and domain in _DOMAINS:
                    return (
                        f"The {_PARAMETERS.get(name, name)} of this distribution must be {_DOMAINS[domain]}."
                    )
        return ""

    def _objection(self, side: formulas.Formula) -> str | None:
        if left := worked.operations(self._context, side):
            return f"That restates the question. Work it out, with no {min(left)}."
        if self._using is None:
            return None
        allowed = {name for own in self._using for name in _written_names(own)}
        if any(worked.series(side)) and not any(own.endswith("_i") for own in allowed):
            return f"That restates the question. Work it out, with no sum or product sign. {self.advice}"
        if extra := sorted(_written_names(side) - allowed - _ALWAYS_ALLOWED):
            return f"The answer should not use {', '.join(map(shown, extra))}. {self.advice}"
        return None


def _in_words(formula: formulas.Formula) -> str:
    name = formula.name
    return shown(name.key) + "²" * name.squared if name else formula.tex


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
