"""A student's document, set beside a key: in the student's letters, and problem by problem."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bayesteps.checking.arguments import Text
from bayesteps.checking.documents import goals
from bayesteps.checking.documents.aliases import aliases_of
from bayesteps.checking.documents.keys import Key, Problem, Wanted
from bayesteps.checking.documents.outline import Passage
from bayesteps.checking.documents.plan import Plan, Step
from bayesteps.checking.documents.report import GoalFinding
from bayesteps.reading.context import Context, ModelLine


@dataclass(frozen=True)
class Search:
    """One goal, and the steps among which it may be reached."""

    unreached: GoalFinding
    results: list[Wanted]
    setting: Context
    plan: Plan
    steps: list[Step]

    def searched(self) -> GoalFinding:
        status, link = goals.progress(self.results, self.setting, self.plan, self.steps)
        return replace(self.unreached, status=status, where=link.where if link else "")


class Submission:
    """If the key has several problems, the student's are matched with them by their numbers."""

    def __init__(self, passages: Sequence[Passage], key: Key, assume: Sequence[Text]) -> None:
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
            steps = [own for own in self.plan.steps if own.chain.passage.problem in numbers]
            for goal, results in problem.goals.items():
                unreached = GoalFinding(len(self.goals) + 1, goal.goal or "", "not reached", "")
                self.goals.append(Search(unreached, results, problem.setting, self.plan, steps))
