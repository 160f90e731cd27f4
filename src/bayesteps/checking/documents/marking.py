"""Giving each link of a document its verdict, in the light of the links before it."""

import re
from contextlib import suppress
from dataclasses import replace

from bayesteps.checking import claims, entries
from bayesteps.checking.case import Case, Claim
from bayesteps.checking.documents import habits
from bayesteps.checking.documents.outline import Link
from bayesteps.checking.documents.parts import CONSTANT_WORDS, Part
from bayesteps.checking.documents.runs import Runs
from bayesteps.checking.judge import judge
from bayesteps.checking.problem import Problem
from bayesteps.checking.refuter import refute
from bayesteps.checking.verdict import Verdict, defined, undecided, unread
from bayesteps.latex import tree
from bayesteps.latex.alphabet import shown
from bayesteps.latex.calls import LIKELIHOODS
from bayesteps.latex.declarations import as_density_claim, head_side, lone_side, mentions
from bayesteps.latex.errors import ReadError
from bayesteps.latex.premises import gather
from bayesteps.latex.reading import Reading
from bayesteps.latex.scope import Definition
from bayesteps.latex.statements import Side, Statement

_NOT_CHECKED = {"≈": "an approximation", "→": "a limit", "∈": "a membership"}
_DESCRIBING = re.compile(r"(is|denotes?|be|stands|represents?)\b")
FAILED = "the checker itself failed on this line"
_FOLLOWS = "it is false as it stands, but it follows from line"


def _noted(verdict: Verdict, note: str) -> Verdict:
    return replace(verdict, notes=[*verdict.notes, note])


class Marker:
    """Marks the displayed links of one part. `mark` must be called on each in order."""

    def __init__(self, part: Part, wrt: list[entries.Text]) -> None:
        self.scope, self.wrt = part.scope, wrt
        self.links = [link for link in part.links if link.passage.kind == "display"]
        self._runs = Runs(self.scope, self.links)
        self._inline = {
            own.defines: own for own in part.links if own.defines and own.passage.kind == "inline"
        }
        self._described = {  # as in "where S is the sum of squares"
            name
            for own in part.passages
            if own.kind == "inline" and not own.holds_a_relation and _DESCRIBING.match(own.prose_after)
            for statement in own.display.statements
            for name in mentions(self.scope, statement.sides[0])
        }
        self._last: dict[str, Link] = {}  # for each head of a chain, its last link
        self._gone_wrong: set[str] = set()  # the heads whose chains hold a slip
        self._before: Claim | None = None
        self._wrt: list[Side] = []

    def mark(self, at: int) -> None:
        link = self.links[at]
        if link.verdict is not None:
            return
        try:
            with entries.within_limits():
                link.verdict = self._verdict(link, at)
        except ReadError as error:
            link.verdict = unread(error)
            with suppress(ReadError), entries.within_limits():
                link.verdict = self._across_the_unread(link, link.verdict)
        except Exception as error:  # a fault of ours on one line must not cost the reader the other lines
            link.verdict = undecided(f"{FAILED} ({type(error).__name__})")
        self._last[link.chain] = link
        if link.verdict.status == "refuted":
            self._gone_wrong.add(link.chain)
        elif link.opens and _FOLLOWS not in link.verdict.message:
            self._gone_wrong.discard(link.chain)

    def _claim(self, link: Link) -> Claim:
        display = link.passage.display
        if link.left is None:
            raise ReadError("it goes on from a line that is missing, or was not read")
        if link.relation not in "=∝~":
            raise ReadError(f"{_NOT_CHECKED.get(link.relation, 'an inequality')} is not checked")
        if any(own.conditional and not own.is_assumption for own in display.statements):
            raise ReadError("it holds in a special case, which is not read")
        if link.opens or link.passage.wrt:
            self._wrt = entries.variables_of(self.scope, link.passage.wrt or self.wrt)
        local = claims.qualifiers(self.scope, display)
        local = [own for own in local if not (isinstance(own, Statement) and own.follows)]
        head = as_density_claim(link.statement).sides[0] if link.statement.relations[0] == "~" else link.head
        if link.relation == "~" and head:
            return Claim(head, "=", link.right, head, self._wrt, local)
        return Claim(link.left, link.relation, link.right, head, self._wrt, local)

    def _verdict(self, link: Link, at: int) -> Verdict:
        before, self._before = self._before, None
        self._runs.advance(link, before if self.links[at - 1].passage is not link.passage else None)
        claim = self._before = self._claim(link)
        if (found := self._runs.before_judging(link, claim)) is not None:
            return found
        if link.defines and not (link.gives_a_value and link.defines in self.scope.definitions):
            return self._definition(link, link.defines, claim)
        if (twin := self._repeated_inline(link)) is not None:
            return defined(f"a definition, as given on line {twin.line}")
        verdict = habits.judge_up_to_a_constant(self.scope, claim)
        if verdict.status == "refuted" and self._runs.solved_for(at) is None:
            verdict = habits.with_numbers(self.scope, claim, verdict)
        if link.relation == "=":
            verdict = self._runs.after_judging(at, claim, verdict)
        return self._excused(link, claim, verdict) if verdict.status == "refuted" else verdict

    def _definition(self, link: Link, key: str, claim: Claim) -> Verdict:
        if link.gives_a_value:
            self.scope.values[key] = Definition(link.statement.sides[-1], self.scope.values[key].letters)
            return defined("a given value")
        if definition := self.scope.definitions.get(key):
            with (reading := Reading(self.scope)).binding(*definition.letters):
                reading.side(definition.value)  # one that cannot be read is reported here
        doubt = self._against_the_likelihood(claim) if link.opens else None
        return defined("a definition") if doubt is None else doubt

    def _against_the_likelihood(self, claim: Claim) -> Verdict | None:
        """L(θ) = ... defines L, but it is worth knowing if that is not the model's likelihood."""
        head, reading = head_side(claim.left), Reading(self.scope)
        known = reading.joint.likelihood(reading, head[1]) if head and head[0].key in LIKELIHOODS else None
        if head is None or known is None:
            return None
        case = Case(self.scope, replace(claim, relation="∝"))
        own = tree.call("exp", case.right) if LIKELIHOODS[head[0].key] else case.right
        if not own.names <= known.names | set(CONSTANT_WORDS):
            return None
        found = refute(Problem(own, known, gather(reading, [own, known]), case.wrt), False).counterexample
        return undecided(f"it is a definition, but not of the model's likelihood: {found}") if found else None

    def _repeated_inline(self, link: Link) -> Link | None:
        """The inline definition that a display only repeats."""
        own = lone_side(link.left) if link.left and link.opens else None
        twin = self._inline.pop(self.scope.key(own), None) if own else None
        return twin if twin and twin.right.tex == link.right.tex else None

    def _across_the_unread(self, link: Link, verdict: Verdict) -> Verdict:
        """In A = (not read) = C, hold A against C. In E[X] = A and E[X] = C, say whether A and C agree."""
        last = self._last.get(link.chain)
        if last is None or not last.relation == link.relation == "=":
            return verdict
        if not link.opens and last.left and last.right is link.left:
            across = judge(self.scope, replace(self._claim(link), left=last.left))
            note = f"it is held against what stands before the unread side on line {last.line}"
            return verdict if across.status == "undecided" else _noted(across, note)
        status = judge(self.scope, Claim(last.right, "=", link.right)).status
        words = {"proved": "agrees with", "refuted": "differs from"}.get(status)
        return _noted(verdict, f"its right side {words} that on line {last.line}") if words else verdict

    def _excused(self, link: Link, claim: Claim, verdict: Verdict) -> Verdict:
        """A false line is not reported twice, nor where the prose may explain it."""
        if link.relation == "~" and "|" not in (token.value for token in link.statement.sides[0].tokens):
            return undecided("the variable has another distribution; for a posterior, write what it is given")
        case = Case(self.scope, claim)
        for name in sorted((case.left.names ^ case.right.names) & self._described):
            if not case.reading.joint.connected([name]) and "[" not in name and name != "n":
                return undecided(f"{shown(name)} is explained only in words; give it a formula")
        slip = self._last[link.chain] if link.chain in self._gone_wrong else None
        if slip is None or slip.right.tex == link.right.tex:
            return verdict
        if link.opens:
            relation = "∝" if slip.relation == "∝" else claim.relation
            follows = judge(self.scope, replace(claim, left=slip.right, relation=relation))
            return undecided(f"{_FOLLOWS} {slip.line}, which holds the slip") if follows else verdict
        if (
            slip.left
            and slip.relation == claim.relation
            and judge(self.scope, replace(claim, left=slip.left))
        ):
            return _noted(verdict, f"it does agree with what stood before the slip on line {slip.line}")
        return verdict
