"""Exercises that mark themselves. A formula goes through the one checker; a number is compared."""

import math
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from typing import Any

from bayesteps.checking.derivation import Derivation
from bayesteps.checking.exercises import Exercise, Formula, Mark, Solution

__all__ = ["Exercise", "Formula", "Mark", "Number"]


class Number(Exercise):
    """A question whose answer is a number, right if it is within `tolerance` (relative) of `value`.

    With `decimals`, it must instead agree with `value` to that many decimal places.

    Examples
    --------
    >>> exercise = Number(2 / 3, tolerance=0.01)
    >>> exercise.check(0.667), exercise.check(0.5)
    (✓ Right. 0.667 is within 1% of the answer., ✗ Not yet. 0.5 is too low.)
    >>> exercise.check(0.7)
    ✗ Not yet. 0.7 is close, but too rough. Give a number, to within 1%.
    """

    def __init__(self, value: float, *, tolerance: float = 0.01, decimals: int | None = None) -> None:
        if not math.isfinite(value) or not 0 <= tolerance < 1:
            raise ValueError("the value must be finite, and the tolerance at least 0 and below 1")
        self.value, self.tolerance, self.decimals = float(value), tolerance, decimals
        if decimals is not None:
            places = f"{decimals} decimal place{'s' * (decimals != 1)}"
            self._slack, self._closeness = 10.0**-decimals / 2, f"the answer, to {places}"
            self.advice = f"Give a number, to {places}."
        elif tolerance:
            share = f"within {100 * tolerance:g}%"
            self._slack, self._closeness = tolerance * (abs(self.value) or 1), f"{share} of the answer"
            self.advice = f"Give a number, to {share}."
        else:
            self._slack, self._closeness, self.advice = 0, "the answer", "Give the exact number."

    def _mark(self, answer: Any) -> Mark:
        if not math.isfinite(number := _number(answer)):
            return Mark("unmarked", "Give the answer as one number.")
        if self.decimals is None:
            digits = 4 if self.tolerance else 12
        else:
            digits = max(6, len(f"{abs(number):.0f}") + self.decimals)
        miss, shown = abs(number - self.value), _spelt(number, digits)
        if miss <= self._slack + 1e-12 * (abs(self.value) or 1):
            return Mark("right", f"{shown} is {self._closeness}.")
        last_place = min(int(Decimal(f"{number:.12g}").normalize().as_tuple().exponent), 0)
        if number and last_place and miss <= 10.0**last_place / 2:
            return Mark("wrong", f"{shown} is close, but too rough. {self.advice}")
        return Mark("wrong", f"{shown} is too {'high' if number > self.value else 'low'}.")

    def solution(self, right: Any, *, slip: Any) -> Solution:
        solution = super().solution(right, slip=slip)
        digits = math.ceil(math.log10((abs(self.value) or 1) / self._slack)) + 1 if self._slack else 12
        answer = _spelt(self.value, digits) if self.decimals is None else f"{self.value:.{self.decimals}f}"
        return replace(solution, right=replace(solution.right, message=f"The answer is {answer}."))


def _number(answer: Any) -> float:
    """A number as Python writes it, or else a formula with no names in it."""
    with suppress(TypeError, ValueError, OverflowError):
        is_a_share = isinstance(answer, str) and answer.strip().endswith("%")
        return float(answer.strip()[:-1]) / 100 if is_a_share else float(answer)
    with suppress(TypeError):
        return float(Derivation().expr(answer)) if isinstance(answer, str) else math.nan
    return math.nan


def _spelt(number: float, digits: int) -> str:
    """To so many significant digits, with no exponent unless it is needed."""
    rounded = float(f"{number:.{digits}g}")
    return f"{rounded:,.12g}" if abs(rounded) >= 1e4 else f"{rounded:.12g}"
