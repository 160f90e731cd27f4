"""Showing steps and verdicts in a notebook. A reader's text stays text."""

import re
import sys
from dataclasses import dataclass, field
from typing import Any

from bayesteps.checking.verdict import Verdict

MARKS = {"proved": "✓", "refuted": "✗", "undecided": "?", "defined": "≔", "unread": "…"}
_ACTIVE = re.compile(
    r"\$|\\(href|url|class|cssId|style|require|html\w*|def|let|(re)?newcommand|unicode)(?![A-Za-z])"
)


def markdown_text(text: str) -> str:
    """Text with every character that Markdown, HTML or MathJax would act on written as an entity."""
    return re.sub(
        r"[\\`*_{}\[\]<>#|$~&!\n]", lambda m: f"&#{ord(m[0])};" if m[0] not in "$\\" else "\\" + m[0], text
    )


def verdict_markdown(verdict: Verdict) -> str:
    maths = f"$$\n{verdict.claim}\n$$\n\n" if verdict.claim else ""
    message = f": {markdown_text(verdict.message)}" if verdict.message else ""
    return f"{maths}**{MARKS[verdict.status]} {verdict.status.capitalize()}**{message}."


def is_inert(tex: str) -> bool:
    """Whether LaTeX can be typeset as it stands, with nothing in it that acts on the page."""
    return not _ACTIVE.search(tex)


def laid_out(tex: str) -> str:
    """LaTeX on one line, inside the environment that its line breaks and alignment marks need."""
    tex = " ".join(tex.split())
    if (r"\\" in tex or "&" in tex) and r"\begin" not in tex:
        layout = "aligned" if "&" in tex else "gathered"
        return rf"\begin{{{layout}}} {tex} \end{{{layout}}}"
    return tex


def _shell() -> Any:
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


@dataclass
class Line:
    """One typeset line of a derivation: a proved step, a definition, a model line or an equation to solve."""

    tex: str
    kind: str  # "proved", "definition", "model" or "to solve"
    label: str | None = None
    verdict: Verdict | None = None
    _shown_in: int | None = field(default=None, repr=False)

    @property
    def status(self) -> str:
        return "proved" if self.kind == "proved" else "defined"

    @property
    def conditions(self) -> list[str]:
        return self.verdict.conditions if self.verdict is not None else []

    def _tag(self) -> str:
        label = re.sub(r"[^\w .,'′–-]|_", "", self.label or "")
        return " ".join(
            [MARKS["proved"] if self.kind == "proved" else self.kind, *[f"({label})"] * bool(label)]
        )

    def __repr__(self) -> str:
        conditions = f"  if {', '.join(self.conditions)}" if self.conditions else ""
        return f"{' '.join(self.tex.split())}{conditions}  {self._tag()}"

    def _repr_latex_(self) -> str:
        tex = self.tex
        if self.conditions:
            tex += rf" \qquad {{\scriptstyle \text{{if }} {', '.join(self.conditions)}}}"
        tex = laid_out(tex)
        return rf"$$ {tex} \tag*{{{self._tag()}}} $$"

    def show(self) -> "Line":
        """Typeset the line now, if this is a notebook, so that a cell can hold several."""
        if (shell := _shell()) is not None:
            self._ipython_display_()
            self._shown_in = shell.execution_count
        return self

    def _ipython_display_(self) -> None:
        if self._shown_in != _shell().execution_count:  # not again as the value of the cell that made it
            bundle = {"text/latex": self._repr_latex_(), "text/plain": repr(self)}
            sys.modules["IPython"].display.display(bundle, raw=True)
