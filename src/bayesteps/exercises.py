"""Exercises that mark themselves. A formula goes through the one checker; a number is compared."""

import math
from typing import Any

from bayesteps.checking.derivation import Derivation
from bayesteps.checking.exercises import Exercise, Formula, Mark

__all__ = ["Exercise", "Formula", "Mark", "Number"]


class Number(Exercise):
    """A question whose answer is a number, right if it is within `tolerance` (relative) of `value`.

    Examples
    --------
    >>> exercise = Number(2 / 3, tolerance=0.01)
    >>> exercise.check(0.667), exercise.check(0.5)
    (✓ Right. 0.667 is within 1% of the answer., ✗ Not yet. 0.5 is too low.)
    """

    def __init__(self, value: float, *, tolerance: float = 0.01) -> None:
        if not math.isfinite(value) or not 0 <= tolerance < 1:
            raise ValueError("the value must be finite, and the tolerance at least 0 and below 1")
        self.value, self.tolerance = float(value), tolerance

    def _mark(self, answer: Any) -> Mark:
        try:
            number = float(Derivation().expr(answer) if isinstance(answer, str) else answer)
        except TypeError:
            number = math.nan
        if not math.isfinite(number):
            return Mark("unmarked", "Give the answer as one number.")
        if abs(number - self.value) <= max(self.tolerance, 1e-12) * (abs(self.value) or 1):
            closeness = f"within {100 * self.tolerance:g}% of the answer" if self.tolerance else "the answer"
            return Mark("right", f"{number:.4g} is {closeness}.")
        return Mark("wrong", f"{number:.4g} is too {'high' if number > self.value else 'low'}.")
