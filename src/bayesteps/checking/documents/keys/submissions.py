"""A student's document, set beside a key: in the student's letters, and problem by problem."""

from collections.abc import Sequence
from dataclasses import replace

from bayesteps.checking.arguments import Text
from bayesteps.checking.documents.keys.aliases import aliases_of
from bayesteps.checking.documents.keys.goals import Search
from bayesteps.checking.documents.keys.key import Key, Problem
from bayesteps.checking.documents.outcomes import Outcomes
from bayesteps.checking.documents.outline import Link, Passage
from bayesteps.checking.documents.plan import Plan
from bayesteps.checking.documents.report import GoalFinding
from bayesteps.reading.context import Context, ModelLine


class Submission:
    """If the key has several problems, the student's are matched with them by number, or else by order."""

    def __init__(self, passages: Sequence[Passage], key: Key, assume: Sequence[Text]) -> None:
        passages = _numbered(passages, key)
        alone = Plan(passages, assume)
        self.settings: dict[int, Context] = {}
        matched: list[tuple[Problem, set[int]]] = []
        for at, problem in enumerate(key.problems):
            mine = [own for own in passages if not key.problems[1:] or own.task == problem.task]
            numbers = {own.problem for own in mine or passages}
            steps = [own for own in alone.steps if own.chain.passage.problem in {0, *numbers}]
            lines = [own for step in steps for own in step.role.entries if isinstance(own, ModelLine)]
            used = (name for step in steps for side in step.chain.statement.sides for name in side.names)
            problem = key.under(aliases_of(problem.setting.lines, lines, used)).problems[at]
            matched.append((problem, numbers))
            self.settings |= dict.fromkeys((own.problem for own in mine), problem.setting)
        self.plan = Plan(passages, assume, self.settings)
        self.goals: list[Search] = []
        for problem, numbers in matched:
            part = [own for own in passages if own.problem in numbers]
            for goal, results in problem.goals.items():
                unreached = GoalFinding(len(self.goals) + 1, goal.goal or "", "not reached", "")
                self.goals.append(Search(unreached, results, problem.setting, self.plan, part))

    def resting_on_the_key(self, outcomes: Outcomes) -> set[Link]:
        given = {entry for own in self.settings.values() for entry in own.entries}
        return {link for link, own in outcomes.items() if given.intersection(own.judgement.entries)}


def _numbered(passages: Sequence[Passage], key: Key) -> Sequence[Passage]:
    """A document with no numbered problems may have a heading or an item for each of the key's."""
    sections = list(dict.fromkeys(own.section for own in passages if own.kind != "assume"))
    if not key.problems[1:] or any(own.task for own in passages) or len(sections) != len(key.problems):
        return passages
    tasks = {section: problem.task for section, problem in zip(sections, key.problems, strict=True)}
    return [replace(own, problem=own.section, task=tasks.get(own.section, "")) for own in passages]
