"""An instructor's key: for each of its problems, what is given and what must be reached."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

from bayesteps.checking.arguments import Text
from bayesteps.checking.documents.keys.aliases import Aliases
from bayesteps.checking.documents.outline import Link, Passage
from bayesteps.checking.documents.plan import Plan, Step
from bayesteps.reading.context import Context, Definition, Entry
from bayesteps.syntax.sources import FileError

NO_GOAL = "the key has no goal; put the comment `bayesteps: goal` before each display that must be reached"
RESULT_RELATIONS = "=≔∝~≈≐"


@dataclass(frozen=True, eq=False)
class Wanted:
    """One result of a goal's display: the last link there of one of its chains."""

    link: Link
    context: Context  # all that the key has said by then
    rivals: frozenset[str] = frozenset()  # the names to which its problem's goals give values


@dataclass(frozen=True, eq=False)
class Problem:
    task: str  # its number
    setting: Context  # what holds in every submission
    goals: dict[Passage, list[Wanted]]


class Key:
    def __init__(self, passages: Sequence[Passage], assume: Sequence[Text]) -> None:
        self._passages, self._assume = passages, assume
        self._aliased: dict[Aliases, Key] = {}
        self.goals = [own for own in passages if own.goal is not None]
        if not self.goals:
            raise FileError(NO_GOAL)

    @cached_property
    def problems(self) -> list[Problem]:
        """Those that have a goal."""
        plan = Plan(self._passages, self._assume)
        return [_problem(plan, list(goals)) for _, goals in groupby(self.goals, lambda own: own.problem)]

    def under(self, aliases: Aliases) -> Key:
        """The key as it would read with a student's letters."""
        if aliases and aliases not in self._aliased:
            passages = [replace(own, display=aliases.display(own.display)) for own in self._passages]
            self._aliased[aliases] = Key(passages, (*self._assume, *aliases.definitions))
        return self._aliased.get(aliases, self)


def _problem(plan: Plan, goals: list[Passage]) -> Problem:
    steps = [own for own in plan.steps if own.chain.passage.problem == goals[0].problem]
    wanted = {goal: [found for own in steps for found in _wanted(plan, own, goal)] for goal in goals}
    if empty := next((own for own in goals if not wanted[own]), None):
        raise FileError(f"the goal on line {empty.source.line(empty.start)} is no result that can be read")
    heads = [own.link.chain.statement.sides[0].name for found in wanted.values() for own in found]
    names = frozenset(own.key for own in heads if own)
    wanted = {goal: [replace(own, rivals=names) for own in found] for goal, found in wanted.items()}
    return Problem(
        goals[0].task, _setting(plan, steps, [own for found in wanted.values() for own in found]), wanted
    )


def _setting(plan: Plan, steps: list[Step], wanted: list[Wanted]) -> Context:
    """All that is given by the end of a problem, less a model or values that changed on the way."""
    last, results = steps[-1], {own.link.chain for own in wanted}
    entries = [*last.context.entries, *last.equations, *last.role.entries * (not last.is_local)]
    origins = {own: plan.origins.get(own) for own in entries}
    earlier = (
        own for step in steps if step.chain in results for own in (*step.context.lines, *step.equations)
    )
    changed = {type(own) for own in earlier if own not in origins and own in plan.origins}
    modelled = last.context.reach(*(own.law for own in last.context.lines)) | last.context.random.keys()
    needed = [own for x, own in last.context.definitions.items() if x in modelled]
    given = [
        own
        for own, step in origins.items()
        if not step
        or own in needed
        or (step.chain not in results and type(own) not in changed and _is_given(own, step))
    ]
    displays = [step.chain.passage.display for own in given if (step := origins[own])]
    told = plan.told[last.chain.passage.problem]
    return Context(Context().lexicon.noting(told.lexicon.uses).extend(displays), tuple(given))


def _is_given(entry: Entry, step: Step) -> bool:
    """A definition is the key's own, and so is whatever may be a result."""
    is_a_result = step.role.tentative and step.role.kind == "value"
    return not isinstance(entry, Definition) and not is_a_result


def _wanted(plan: Plan, step: Step, goal: Passage) -> list[Wanted]:
    links = [own for own in step.chain.links if own.passage is goal and own.relation in RESULT_RELATIONS]
    if step.chain.is_condition or not links:
        return []
    later = [
        entry for own in plan.attached(step) for entry in own.role.entries if isinstance(entry, Definition)
    ]
    return [Wanted(links[-1], step.context.extend(*later))]
