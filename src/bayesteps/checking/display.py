"""The lines of a derivation, as a notebook shows them."""

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field

from bayesteps.checking.cells import shell
from bayesteps.checking.inert import is_inert, laid_out
from bayesteps.checking.verdict import MARKS, Verdict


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

    def show(self) -> Line:
        """Typeset the line now, if this is a notebook, so that a cell can hold several."""
        if (running := shell()) is not None:
            sys.modules["IPython"].display.display(self)
            self._shown_in = running.execution_count
        return self

    @property
    def is_shown(self) -> bool:
        """Whether the running cell has typeset it, so that it need not again as the cell's value."""
        return self._shown_in == shell().execution_count

    def _ipython_display_(self) -> None:
        if not self.is_shown:
            bundle = {"text/latex": self._repr_latex_(), "text/plain": repr(self)}
            sys.modules["IPython"].display.display(bundle, raw=True)


def typeset_model(lines: Sequence[str]) -> str | None:
    rows = [re.sub(r"\\sim|\\propto|=", r"&\g<0>", own, count=1) for own in lines]
    return Line(r" \\ ".join(rows), "model")._repr_latex_() if rows and all(map(is_inert, rows)) else None
