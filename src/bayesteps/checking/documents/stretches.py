"""Cutting a document where its model changes: at a new problem, or at a new distribution for a variable."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from bayesteps.checking.documents.outline import Passage
from bayesteps.latex import declarations
from bayesteps.latex.declarations import lone_side
from bayesteps.latex.scope import ModelLine
from bayesteps.latex.syntax import Lone
from bayesteps.latex.tokens import Name

DATA_NAMES = frozenset("xyzkXYZD") | {"ybar", "xbar", "data"}
Laws = dict[str, ModelLine]  # for each variable, the line that gives its distribution


@dataclass
class Stretch:
    passages: list[Passage] = field(default_factory=list)
    inherits: bool = False  # only a prior has changed, so the rest of the model before it still holds


def is_new_observation(own: Lone) -> bool:
    return bool(re.fullmatch(r"[xy](tilde|\^\*|_(new|rep|n\+1))", own.name.key))


def is_posterior(line: ModelLine) -> bool:
    """Whether the line is about something other than the data, given the data."""
    of_data = any(own.name.stem in DATA_NAMES and not is_new_observation(own) for own in line.targets)
    return not of_data and any(own.name.stem in DATA_NAMES for own in line.givens)


def _model_lines(passage: Passage) -> list[ModelLine]:
    found = (declarations.as_model_line(own, passage.display) for own in passage.display.statements)
    return [line for line in found if line and not is_posterior(line)]


def _laws(passage: Passage, worked_out: set[str]) -> Laws:
    """What a passage states with a ~. A law that uses the data, or a derived name, is a loose posterior."""
    laws = {}
    for line in _model_lines(passage):
        names = [token.value for token in line.law.tokens if token.type == "NAME"]
        derived = any(name.key in worked_out or name.stem in ("y", "ybar", "xbar") for name in names)
        for name in (own.name for own in line.targets if line.relation == "~" and not derived):
            laws[_variable(name)] = line
    return laws


def _variable(name: Name) -> str:
    return name.stem.lower() if name.label in ("i", "j", "ij") or name.key in DATA_NAMES else name.key


def _is_a_conditional(variable: str, line: ModelLine, laws: Laws) -> bool:
    """Whether the line is given something that depends on its variable, as a Gibbs sampler's lines are."""
    given = [laws[key] for own in line.givens if (key := _variable(own.name)) in laws]
    return any(t.type == "NAME" and _variable(t.value) == variable for own in given for t in own.law.tokens)


def _worked_out(passages: Sequence[Passage]) -> set[str]:
    """The names that some line sets equal to a formula."""
    equations = [s for own in passages for s in own.display.statements if s.relations[:1] == ["="]]
    names = [lone_side(own.sides[0]) for own in equations if not declarations.is_a_number(own.sides[1])]
    return {own.name.key for own in names if own}


def split(passages: Sequence[Passage]) -> list[Stretch]:
    worked_out = _worked_out(passages)
    stated = {passage: _laws(passage, worked_out) for passage in passages}
    with_data: set[Passage] = set()  # the first passage of each problem that has a likelihood of its own
    task = None
    for passage in passages:
        task = passage if passage.opens_a_task else task
        if task and not DATA_NAMES.isdisjoint(stated[passage]):
            with_data.add(task)

    stretches = [Stretch()]
    laws: Laws = {}
    for passage in passages:
        if passage.opens_a_task and (passage in with_data or not laws):
            stretches.append(Stretch())
            laws = {}
        new = {
            name: line for name, line in stated[passage].items() if not _is_a_conditional(name, line, laws)
        }
        if changed := [name for name, line in new.items() if laws.get(name, line).law.tex != line.law.tex]:
            lead = _lead_up(stretches[-1].passages, passage, stated)
            stretches.append(Stretch(lead, inherits=DATA_NAMES.isdisjoint(changed)))
            laws = laws if stretches[-1].inherits else {}
        stretches[-1].passages.append(passage)
        laws |= new
    return [own for own in stretches if own.passages]


def _lead_up(before: list[Passage], change: Passage, stated: dict[Passage, Laws]) -> list[Passage]:
    """Take from `before` the lines with which the new model began: those since the last step or heading."""
    lead: list[Passage] = []
    while before and not (lead or [change])[0].heading:
        is_step = before[-1].kind == "display" and not stated[before[-1]]
        if is_step or stated[before[-1]].keys() & stated[change].keys():
            break
        lead.insert(0, before.pop())
    return lead
