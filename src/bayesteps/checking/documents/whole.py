"""Checking a whole document."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from bayesteps.checking import arguments
from bayesteps.checking.arguments import Text, Texts
from bayesteps.checking.documents.judging import Marker
from bayesteps.checking.documents.keys.key import Key
from bayesteps.checking.documents.keys.submissions import Submission
from bayesteps.checking.documents.outcomes import verdicts
from bayesteps.checking.documents.outline import Link, Passage, passages_of
from bayesteps.checking.documents.plan import Plan
from bayesteps.checking.documents.report import Finding, Report
from bayesteps.checking.verdict import Verdict, unread
from bayesteps.reading.context import Context
from bayesteps.reading.distributions import whole_law
from bayesteps.syntax import sources
from bayesteps.syntax.sources import Source
from bayesteps.syntax.typeset import RELATIONS

_AGREES = Verdict("proved", notes=["it agrees with the key"])


def check_file(
    path: str | PathLike[str], *, assume: Texts = (), wrt: Texts = (), key: str | PathLike[str] | None = None
) -> Report:
    """Check every relation in a .tex, .md, .qmd, .Rmd, .txt or .ipynb file.

    `assume` and `wrt` are as for `check`, and hold throughout. `key` is the file of an instructor's key.
    A file that cannot be opened, or a key that is wrong, raises `ValueError`.
    """
    return _checked(str(path), _opened(path), None if key is None else _opened(key), assume, wrt)


def _opened(path: str | PathLike[str]) -> list[Source]:
    try:
        return sources.from_file(Path(path))
    except sources.FileError as error:
        raise sources.FileError(f"{path}: {error}") from None


def check_text(
    text: str, *, name: str = "text", assume: Texts = (), wrt: Texts = (), key: str | None = None
) -> Report:
    r"""Check every relation in a string: Markdown or, if `name` ends in ``.tex``, LaTeX. So is a `key` read.

    Examples
    --------
    >>> report = check_text(r"$$ (a + b)^2 = a^2 + 2ab + b^2 = a^2 + b^2 $$")
    >>> [finding.status for finding in report.findings]
    ['proved', 'refuted']
    """
    answers = None if key is None else [sources.from_text(f"key{Path(name).suffix}", key)]
    return _checked(name, [sources.from_text(name, text)], answers, assume, wrt)


def _checked(
    name: str, found: list[Source], answers: list[Source] | None, assume: Texts, wrt: Texts
) -> Report:
    assume, wrt, key = arguments.several(assume), arguments.several(wrt), None
    if answers is not None:
        key = Key(passages_of(answers), assume)
        if fault := check_sources("the key", answers, assume, wrt, key=key).fault_as_a_key:
            raise sources.FileError(fault)
    try:
        return check_sources(name, found, assume, wrt, key=key)
    except sources.FileError as error:
        raise sources.FileError(f"{name}: {error}") from None


@arguments.seldom_collecting()
def check_sources(
    name: str,
    found: list[Source],
    assume: Sequence[Text],
    wrt: Sequence[Text],
    starting: Callable[[int, int], object] = lambda step, line: None,
    abandoned: Callable[[int], str] = lambda step: "",
    key: Key | None = None,
) -> Report:
    """`starting` is told the number and line of each step; `abandoned` gives the reason not to judge one.

    The search for each of a key's goals counts as one more step.
    """
    arguments.variables_of(wrt)
    arguments.told(Context(), assume, "an assumption")
    passages = passages_of(found)
    submission = key and Submission(passages, key, assume)
    plan = submission.plan if submission else Plan(passages, assume)
    marker = Marker(plan, wrt)
    for number, (step, link) in enumerate((own, link) for own in plan.steps for link in own.chain.links):
        starting(number, link.passage.source.line(link.right.position))
        if reason := abandoned(number):
            marker.give_up(link, reason)
        else:
            marker.mark(step, link)
    judged, goals = verdicts(plan, marker.outcomes), []
    failing = {link for link, own in judged.items() if own.counterexample or own.status == "refuted"}
    for at, goal in enumerate(submission.goals if submission else (), start=1):
        starting(number := len(judged) + at, 0)
        finding, links = (goal.unreached, []) if abandoned(number) else goal.searched(failing)
        judged |= {own: _AGREES for own in links if marker.outcomes[own].if_used and not judged[own]}
        goals.append(finding)
    keyed = submission.resting_on_the_key(marker.outcomes) if submission else set()
    return Report(name, _findings(plan, judged, keyed), goals)


def _findings(plan: Plan, judged: dict[Link, Verdict], keyed: set[Link]) -> list[Finding]:
    places = {(own.passage, own.right.position) for own in keyed}
    marked = [
        (link.passage, link.right.position, replace(own, claim=_typeset(link)))
        for link, own in judged.items()
    ]
    marked += [
        (own, own.start + len(own.text) - len(own.text.lstrip()), verdict) for own, verdict in _unread(plan)
    ]
    order = {own: at for at, own in enumerate(plan.passages)}
    return [
        Finding(
            own.source.file,
            own.source.line(position),
            own.source.cell,
            verdict,
            own.source.excerpt(position),
            own.kind == "inline",
            (own, position) in places,
        )
        for own, position, verdict in sorted(marked, key=lambda item: (order[item[0]], item[1]))
    ]


def _unread(plan: Plan) -> Iterator[tuple[Passage, Verdict]]:
    """The passages that say something, but hold no link."""
    linked = {own for step in plan.steps for own in step.chain.passages}
    heads = {step.chain.statement.sides[0] for step in plan.steps}
    for passage in plan.passages:
        sides = [own.sides[0] for own in passage.display.statements if own.sides[0] not in heads]
        if reason := plan.unused.get(passage) or (passage.kind != "assume" and passage.error):
            yield passage, unread(reason)
        elif (
            passage.kind == "display" and passage not in linked and any(whole_law(own.items) for own in sides)
        ):
            yield passage, unread("a distribution stands alone; say whose it is, with a ~")


def _typeset(link: Link) -> str:
    """The link in LaTeX, or nothing if a side of it could not be parsed."""
    sides = [link.right] if link.place else [link.left, link.right]
    if not all(own.readable or own.bracketed().call or not own.tokens for own in sides[-1:]) or any(
        t.type == "ERROR" for own in sides for t in own.tokens
    ):
        return ""
    return f"{'' if link.place else link.left.tex} {RELATIONS[link.relation]} {link.right.tex}".strip()
