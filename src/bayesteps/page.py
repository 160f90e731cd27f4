"""The checker as the book's pages call it, from a worker in the browser. All that passes is JSON."""

import json
import re
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from bayesteps.checking.claims import check
from bayesteps.checking.derivation import resumed
from bayesteps.checking.documents.whole import check_sources
from bayesteps.checking.exercises import HEADINGS, Exercise, Formula, Mark
from bayesteps.checking.questions import Call, Question
from bayesteps.checking.verdict import Verdict
from bayesteps.exercises import Number
from bayesteps.syntax import sources
from bayesteps.syntax.errors import ReadError

Json = dict[str, Any]
Progress = Callable[[int, int], object]


def recipe_of(subject: Verdict | Exercise) -> Json:
    """All that `reply` needs, to judge another line or an answer in the same place."""
    match subject:
        case Number():
            return {"value": subject.value, "tolerance": subject.tolerance, "decimals": subject.decimals}
        case Formula():
            return {"question": asdict(subject.question), "using": subject.using}
        case Verdict(question=Question() as question):
            return {"question": asdict(question)}
    raise TypeError(f"a page cannot ask again for {subject!r}")


def reply(request: str, progress: Progress = lambda step, line: None) -> str:
    """Serve one request. In a document, `progress` is told the number and the line of each step in turn."""
    try:
        match json.loads(request):
            case {"step": text, "recipe": recipe}:
                found = _verdict(_ask(replace(_question(recipe), text=text)))
            case {"answer": text, "recipe": recipe}:
                found = _mark(_exercise(recipe).check(text))
            case {"document": text, "isTex": is_tex, "skipped": skipped}:
                found = _report(text, is_tex, skipped, progress)
            case {"file": path}:
                parts = sources.from_file(Path(path))
                found = {
                    "text": "\n\n".join(own.text for own in parts),
                    "isTex": any(own.is_tex for own in parts),
                }
            case _:
                raise ValueError("the request is of no known kind")
    except (ReadError, sources.FileError) as error:
        found = {"error": str(error)}
    return json.dumps(found)


def _question(recipe: Json) -> Question:
    question = Question(**recipe["question"])
    return replace(question, calls=question.calls and tuple(Call(*own) for own in question.calls))


def _ask(question: Question) -> Verdict:
    if question.calls is None:
        return check(question.text, where=question.given, wrt=question.wrt)
    return resumed(question).check(question.text, wrt=question.wrt, assume=question.assume)


def _exercise(recipe: Json) -> Exercise:
    if "value" in recipe:
        return Number(**recipe)
    own = _question(recipe)
    return resumed(own).exercise(own.text, using=recipe["using"], wrt=own.wrt, assume=own.assume)


def _verdict(verdict: Verdict) -> Json:
    return {
        "status": verdict.status,
        "heading": verdict.heading,
        "message": verdict.message,
        "tex": verdict.claim,
        "basis": verdict.basis,
    }


def _mark(mark: Mark) -> Json:
    return {
        "status": mark.status,
        "heading": HEADINGS[mark.status],
        "message": mark.message,
        "tex": mark.answer,
    }


def _report(text: str, is_tex: bool, skipped: list[int], progress: Progress) -> Json:
    if not re.search(r"\$|\\[\[(]|\\begin|```", text):  # no maths is marked, so a line with a relation is one
        text = re.sub(r"(?m)^.*([=~∝]|\\propto|\\sim).*$", r"$$ \g<0> $$", text)
    source = sources.from_text("draft.tex" if is_tex else "draft.txt", text)
    report = check_sources(
        "draft", [source], [], [], progress, lambda step: "it was skipped" * (step in skipped)
    )
    findings = [{"line": own.line, "source": own.source, **_verdict(own.verdict)} for own in report.findings]
    return {"findings": findings, "count": report.count}
