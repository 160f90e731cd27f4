"""Checking a whole document."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import count, takewhile
from os import PathLike
from pathlib import Path

from bayesteps.checking import entries
from bayesteps.checking.documents import sources, stretches
from bayesteps.checking.documents.marking import Marker
from bayesteps.checking.documents.outline import Link, Passage, outline
from bayesteps.checking.documents.parts import Part
from bayesteps.checking.documents.report import Finding, Report
from bayesteps.checking.documents.sources import Source
from bayesteps.checking.entries import Text
from bayesteps.checking.verdict import Verdict, undecided, unread
from bayesteps.latex.scope import Scope
from bayesteps.latex.typeset import RELATIONS


def check_file(
    path: str | PathLike[str], *, assume: Text | Iterable[Text] = (), wrt: Text | Iterable[Text] = ()
) -> Report:
    """Check every displayed relation in a .tex, .md, .qmd, .Rmd, .txt or .ipynb file.

    `assume` and `wrt` are as for `check`, and hold throughout. A file that cannot be opened raises
    `ValueError`.
    """
    try:
        found = sources.from_file(Path(path))
    except sources.FileError as error:
        raise sources.FileError(f"{path}: {error}") from None
    return check_sources(str(path), found, entries.several(assume), entries.several(wrt))


def check_text(
    text: str, *, name: str = "text", assume: Text | Iterable[Text] = (), wrt: Text | Iterable[Text] = ()
) -> Report:
    r"""Check every displayed relation in a string: Markdown or, if `name` ends in ``.tex``, LaTeX.

    Examples
    --------
    >>> report = check_text(r"$$ (a + b)^2 = a^2 + 2ab + b^2 = a^2 + b^2 $$")
    >>> [finding.status for finding in report.findings]
    ['proved', 'refuted']
    """
    found = sources.within_size([sources.from_text(text, name.lower().endswith(".tex"))])
    return check_sources(name, found, entries.several(assume), entries.several(wrt))


def check_sources(
    name: str,
    found: Sequence[Source],
    assume: list[Text],
    wrt: list[Text],
    starting: Callable[[int], object] = lambda step: None,
    abandoned: Callable[[int], bool] = lambda step: False,
) -> Report:
    """`starting` is told the number of each step before it is judged; the `abandoned` ones are not judged."""
    entries.variables_of(Scope(), wrt)
    document = outline(found)
    report, steps = Report(name, inclusions=document.inclusions), count()
    preamble = list(
        takewhile(lambda own: own.kind == "assume", document.passages)
    )  # it holds in every problem
    context: list[Passage] = []
    for stretch in stretches.split(document.passages):
        passages = stretch.passages
        comments = list(dict.fromkeys([*preamble, *(own for own in passages if own.kind == "assume")]))
        part = Part(passages, context if stretch.inherits else [], comments, assume)
        context = part.context
        marker = Marker(part, wrt)
        for at, link in enumerate(marker.links):
            if abandoned(step := next(steps)) and link.verdict is None:
                link.verdict = undecided("the time limit for one step was reached")
            starting(step)
            marker.mark(at)
        report.findings += _findings(name, part, marker.links)
        used = {link.statement for link in part.links if link.defines or link.verdict is not None}
        inline = [own for own in passages if own.kind == "inline"]
        report.inline_relations += sum(bool(own.error) and own.holds_a_relation for own in inline)
        report.inline_relations += sum(
            len(s.relations) - (s in used) for own in inline for s in own.display.statements
        )
        report.bare_displays += sum(
            own.kind == "display" and not own.error and not own.holds_a_relation for own in passages
        )
    return report


def _findings(name: str, part: Part, links: list[Link]) -> list[Finding]:
    found: list[tuple[Passage, int, Verdict]] = []
    for link in links:
        assert link.verdict is not None
        found.append((link.passage, link.right.position, replace(link.verdict, claim=_typeset(link))))
    own = set(part.passages)
    failed = [
        (passage, passage.error) for passage in part.passages if passage.kind == "display" and passage.error
    ]
    failed += [
        (passage, f"the assumption is not read: {reason}")
        for passage, reason in part.unused.items()
        if passage in own
    ]
    for passage, reason in failed:
        found.append(
            (passage, passage.start + len(passage.text) - len(passage.text.lstrip()), unread(reason))
        )
    found.sort(key=lambda item: (item[0].source.cell or 0, item[1]))
    return [
        Finding(
            name,
            passage.source.line(position),
            passage.source.cell,
            verdict,
            passage.source.excerpt(position),
        )
        for passage, position, verdict in found
    ]


def _typeset(link: Link) -> str:
    """The link in LaTeX, or nothing if a side of it could not be parsed."""
    left = link.statement.sides[0] if link.opens else None
    if (
        link.verdict is not None
        and link.verdict.status == "unread"
        and not (link.right.readable and (not left or left.readable))
    ):
        return ""
    return f"{left.tex if left else ''} {RELATIONS[link.relation]} {link.right.tex}".strip()
