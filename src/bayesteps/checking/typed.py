"""An answer as it is typed into a calculator, turned into LaTeX."""

import re

from bayesteps.syntax.alphabet import GREEK

_WORDS = re.compile(rf"(?<![\\A-Za-z])(?:({'|'.join(sorted(GREEK))})|([a-z])bar)(?![A-Za-z])")
_LABEL = re.compile(r"(?<![\\A-Za-z\d^_])([A-Za-z])(\d)(?![\d.])")


def as_latex(text: str, of_matrices: bool) -> str:
    """It may have lambda for λ, ybar for ȳ, a0 for a₀, x^(a + b) for a power, and X' for a transpose."""
    text = _WORDS.sub(lambda m: f"\\{m[1]}" if m[1] else rf"\bar {m[2]}", _LABEL.sub(r"\1_\2", text))
    closings: list[str] = []

    def brace(found: re.Match[str]) -> str:
        if found[0] == ")":
            return closings.pop() if closings else ")"
        closings.append("}" if found[1] else ")")
        return "^{" if found[1] else "("

    text = re.sub(r"(\^|\*\*)\s*\(|[()]", brace, text)
    return text.replace("'", r"^\top ") if of_matrices else text
