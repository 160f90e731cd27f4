"""Finding the runs of equations that a document solves, and judging each against the one before it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from bayesteps.checking import solving
from bayesteps.checking.case import Case, Claim
from bayesteps.checking.documents.outline import Link
from bayesteps.checking.judge import judge
from bayesteps.checking.solving import unhatted
from bayesteps.checking.verdict import Verdict, defined, undecided
from bayesteps.latex.declarations import head_side, lone_side, mentions
from bayesteps.latex.scope import Scope
from bayesteps.latex.statements import Side
from bayesteps.latex.tokens import Token

_TO_ZERO = re.compile(r"\bzero\b|=\s*0\b|\bto \$?0\b|vanish")
_LOOKAHEAD = 12  # lines, for the solution of an equation
_PREMISE = "an equation to solve"


@dataclass
class Run:
    """The latest of some equations that are being solved."""

    link: Link
    claim: Claim
    unknowns: set[str] = field(default_factory=set)  # names whose definitions the run arrives at
    is_identity: bool = False  # it holds as it stands, given the definitions
    is_certain: bool = False  # the run began by setting a derivative to zero
    is_system: bool = False  # other equations stand beside it


class Runs:
    """Follows a part's displayed links in order. A run goes on only while each link extends it."""

    def __init__(self, scope: Scope, links: Sequence[Link]) -> None:
        self.scope, self.links = scope, links
        self._run: Run | None = None  # up to the link before
        self._next: Run | None = None  # up to this link
        self._score: Run | None = None  # the derivative on the line before, if it were set to zero

    def advance(self, link: Link, before: Claim | None) -> None:
        """Move on to a link; `before` is the claim of the link before it."""
        self._run, self._next = self._next, None
        self._score = None
        if not self._run and before and link.opens and before.relation == "=":
            zero = replace(before, left=before.right, right=Side([Token("NUMBER", "0", 0)]))
            self._score = (
                Run(link, zero, is_certain=True) if solving.is_score_equation(self.scope, zero) else None
            )
            if _TO_ZERO.search(link.passage.prose_before):
                self._run = self._score

    def before_judging(self, link: Link, claim: Claim) -> Verdict | None:
        """The verdict on a link as the next in a run, where that comes before reading it as anything else."""
        run = self._run
        if run and link.opens and claim.relation == "=" and (not run.is_identity or link.defines):
            return self._following(run, link, claim)
        return None

    def after_judging(self, at: int, claim: Claim, verdict: Verdict) -> Verdict:
        """A line that is no identity may be an equation to solve, or follow from one."""
        link, run = self.links[at], self._run
        is_score = solving.is_score_equation(self.scope, claim)
        if verdict:
            return self._identity(at, claim, verdict, is_score)
        if is_score:
            self._next = Run(link, claim, self.solved_for(at) or set(), is_certain=True)
            return defined(_PREMISE)
        if verdict.status != "refuted":
            return verdict
        if run and run.is_identity and run.is_certain and link.opens:
            found = self._following(run, link, claim)
            if found is not None:
                return found
        if self._score and (found := solving.equivalence(self.scope, self._score.claim, claim)):
            self._next = Run(link, claim, is_certain=True)
            return replace(found, notes=["it is equivalent to setting the derivative before it to zero"])
        soon = {own.defines for own in self.links[at + 1 : at + 4] if own.defines}
        unknowns = set() if lone_side(claim.left) else soon & mentions(self.scope, claim.left)
        reason, solved = (
            solving.may_be_an_equation(self.scope, claim, undefined=unknowns),
            self.solved_for(at),
        )
        if reason is None and solved is None:
            return verdict
        self._next = Run(link, claim, solved or unknowns, is_system=run is not None and not run.is_identity)
        return undecided(reason or "it is no identity, but it may be an equation to solve")

    def _identity(self, at: int, claim: Claim, verdict: Verdict, is_score: bool) -> Verdict:
        link, run = self.links[at], self._run
        has_zero = "0" in (claim.left.tex, claim.right.tex)
        key = self.links[at + 1].defines if at + 1 < len(self.links) else None
        if has_zero and not is_score and not run and key and key in self._names(claim):
            self._next = Run(link, claim, {key})  # it holds only because its own solution defines the name
            return defined(_PREMISE)
        if is_score or has_zero or (run and link.opens):
            self._next = Run(
                link, claim, is_identity=True, is_certain=is_score or bool(run and run.is_certain)
            )
        return verdict

    def _names(self, claim: Claim) -> set[str]:
        return mentions(self.scope, claim.left) | mentions(self.scope, claim.right)

    def solved_for(self, at: int) -> set[str] | None:
        """The unknown, if the rest of the display, or lines after arrows, solve this link; else None."""
        link = self.links[at]
        if link.left is None or (link.opens and (lone_side(link.left) or head_side(link.left))):
            return None
        names = set(map(unhatted, mentions(self.scope, link.left)))
        for later in self.links[at + 1 : at + _LOOKAHEAD]:
            joined = later.statement.follows or later.passage is link.passage
            if not (joined and later.opens and later.relation == "="):
                break
            own = lone_side(later.statement.sides[0])
            if own and unhatted(self.scope.key(own)) in names:
                return {self.scope.key(own)}
        arrow = [own for own in self.links[at + 1 : at + 2] if own.statement.follows and own.relation == "="]
        return set() if arrow and arrow[0].opens else None

    def _following(self, run: Run, link: Link, claim: Claim) -> Verdict | None:
        """The verdict on a line as the next in a run; None if it does not seem to be one."""
        scope, before = self.scope, self._names(run.claim)
        if head_side(claim.left) or solving.is_score_equation(scope, claim):
            return None
        own = lone_side(claim.left) or lone_side(claim.right)
        solved = {scope.key(own)} if own and unhatted(scope.key(own)) in map(unhatted, before) else set()
        hats = {name for name in before if "hat" in name}
        if link.defines and (not solved or (run.is_identity and not hats and not run.is_certain)):
            return None
        unknowns = run.unknowns | solved or hats
        verdict = solving.equivalence(scope, run.claim, claim, unknowns)
        extended = replace(run, link=link, claim=claim, is_identity=False)
        if verdict:
            if run.link.verdict is not None and run.link.verdict.status == "undecided":
                run.link.verdict = defined(_PREMISE)
            self._next = extended
            return verdict
        if not (solved or link.statement.follows or link.passage is run.link.passage):
            return None
        if not link.defines and solved.isdisjoint(scope.definitions) and judge(scope, claim):
            return None
        certain = run.is_certain and not self._may_stand_beside(run.claim, claim)
        clear = not run.is_system and bool(link.statement.follows or solved or certain)
        self._next = replace(extended, is_system=not clear)
        if verdict.status == "refuted" and clear and not (solved and self._uses_others(run, claim, unknowns)):
            return verdict
        return undecided("it is no identity, and it does not follow from the equation before it alone")

    def _may_stand_beside(self, before: Claim, claim: Claim) -> bool:
        """Two formulas set to zero, in two or more unknowns, may be simultaneous equations."""
        case = Case(self.scope, claim)
        unknowns = [name for name in case.names - case.premises.whole if "[" not in name]
        return len(unknowns) > 1 and all("0" in (own.left.tex, own.right.tex) for own in (before, claim))

    def _uses_others(self, run: Run, claim: Claim, unknowns: set[str]) -> bool:
        """Whether a name has gone for which the document solves elsewhere: its value may have been put in."""
        first, second = (Case(self.scope, own, undefined=unknowns) for own in (run.claim, claim))
        gone = set(map(unhatted, first.names - first.premises.whole)) - set(map(unhatted, second.names))
        solved = (
            lone_side(own.statement.sides[0]) for own in self.links if own.opens and own.relation == "="
        )
        return any(own and unhatted(own.name.key + "^2" * own.squared) in gone for own in solved)
