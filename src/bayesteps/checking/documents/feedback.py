"""A report as one page for its author. It has no script, loads nothing, and shows nothing of a key."""

import html
from xml.etree import ElementTree

from latex2mathml.converter import convert_to_element

from bayesteps.checking.documents.report import Finding, GoalFinding, Report

_TALL = ("mfrac", "munder", "munderover", "mtable")
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Feedback on {name}</title>
<style>
:root {{ color-scheme: light dark; font: 17px/1.5 system-ui, sans-serif; }}
body {{ max-width: 46em; margin: 2em auto; padding: 0 1em; overflow-wrap: anywhere; }}
ol {{ padding: 0; list-style: none; }}
ol li {{ margin: 0.7em 0; padding: 0.2em 0.9em; border-left: 3px solid var(--verdict, gray); }}
li p {{ margin: 0.2em 0; }}
math, pre {{ overflow: auto hidden; padding: 0.4em 0; margin: 0; }}
math {{ font-size: 1.15em; }}
small {{ float: right; color: gray; }}
strong {{ color: var(--verdict); }}
.proved, .reached {{ --verdict: #17924b; }}
.refuted {{ --verdict: #e03a3a; }}
.undecided, .unread, .missed {{ --verdict: #d07400; }}
</style>
<h1>Feedback on {name}</h1>
{body}
</html>
"""


def page(name: str, result: Report | str) -> str:
    if isinstance(result, str):
        body = f"<p>This file could not be checked: {html.escape(result)}.</p>"
    else:
        goals = "".join(map(_goal, result.goals))
        lines = "\n".join(map(_line, result.findings))
        body = (
            f"<p>{html.escape(result.count)}.</p>\n"
            + f"<ul>{goals}</ul>\n" * bool(goals)
            + f"<ol>{lines}</ol>"
        )
    return _PAGE.format(name=html.escape(name), body=body)


def _goal(goal: GoalFinding) -> str:
    words = html.escape(str(goal).replace("goal", "Goal", 1))
    return f'<li class="{"reached" if goal.is_reached else "missed"}"><strong>{words}.</strong></li>'


def _line(finding: Finding) -> str:
    """How far out a step is, against the key's model, would tell what the answer is."""
    verdict = finding.verdict
    message = verdict.message
    if finding.rests_on_a_key and (found := verdict.counterexample):
        doubts = [own for own in verdict.notes if verdict.status != "refuted" or finding.differs]
        message = "; ".join(
            [f"the two sides do not agree{f' at {found.place}' * bool(found.values)}", *doubts]
        )
    maths = _mathml(verdict.claim) if verdict.claim else f"<pre>{html.escape(finding.source)}</pre>"
    words = f"<strong>{verdict.heading}</strong>{html.escape(f': {message}' * bool(message))}."
    return f'<li class="{finding.status}">{maths}<p><small>{finding.where}</small>{words}</p></li>'


def _mathml(tex: str) -> str:
    """The converter leaves entities in its text. Without a maths font, a browser makes brackets too tall."""
    tree = convert_to_element(tex, display="block")
    for node in tree.iter():
        node.text = node.text and html.unescape(node.text)
        if not any(own.tag in _TALL for own in node.iter()):
            for bracket in node.findall("mo"):
                bracket.set("stretchy", "false")
    return ElementTree.tostring(tree, encoding="unicode")
