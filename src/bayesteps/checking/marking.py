"""Giving each link of a document its verdict, in the light of the links before it."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction

from bayesteps.checking import claims, entries, solving
from bayesteps.checking.judge import Case, Claim, judge, undecided
from bayesteps.checking.outline import Link
from bayesteps.checking.roles import CONSTANT_WORDS, Part, defined, unread
from bayesteps.checking.verdict import Verdict
from bayesteps.latex.alphabet import shown
from bayesteps.latex.declarations import as_density_claim, head_side, lone_side, mentions
from bayesteps.latex.errors import ReadError
from bayesteps.latex.reading import Reading
from bayesteps.latex.scope import Definition
from bayesteps.latex.statements import Side
from bayesteps.latex.tokens import Token
from bayesteps.latex.tree import stem_of

_NOT_CHECKED = {"≈": "an approximation", "→": "a limit", "∈": "a membership"}
_LOOKAHEAD = 12  # lines, for the solution of an equation


@dataclass
class Run:
    """Equations that are being solved, one after another."""

    link: Link
    claim: Claim
    unknowns: set[str] = field(default_factory=set)  # names whose definitions the run arrives at
    is_identity: bool = False  # the last one holds as it stands, given the definitions
    is_certain: bool = False  # it began by setting a derivative to zero
    is_system: bool = False  # other equations stand beside it


class Marker:
    def __init__(self, part: Part, wrt: list[entries.Text]) -> None:
        self.part, self.scope, self.wrt = part, part.scope, wrt
        self.shown = [link for link in part.links if link.passage.kind == "display"]
        self._inline = {link.defines: link for link in part.links if link.defines and link.passage.kind == "inline"}
        self._run: Run | None = None
        self._slips: dict[str, Link] = {}  # for each head of a chain, its last link, if the chain has gone wrong
        self._last: dict[str, Link] = {}  # for each head, its last link
        self._wrt: list[Side] = []

    def mark(self, at: int) -> None:
        link = self.shown[at]
        if link.verdict is not None:
            return
        try:
            with entries.within_limits():
                link.verdict = self._verdict(link, at)
        except ReadError as error:
            link.verdict, self._run = unread(error), None
            link.verdict.notes.extend(self._against_the_last(link))
        head = link.head.tex if link.head else ""
        self._last[head] = link
        if link.verdict.status == "refuted" or (head in self._slips and (not link.opens or _FOLLOWS in link.verdict.message)):
            self._slips[head] = link
        elif link.opens:
            self._slips.pop(head, None)

    def _against_the_last(self, link: Link) -> list[str]:
        """Where E[X] = A was followed by E[X] = B, the two right sides can still be compared."""
        last = self._last.get(link.head.tex) if link.opens and link.head else None
        with suppress(ReadError), entries.within_limits():
            if last and last.relation == link.relation == "=":
                verdict = judge(self.scope, Claim(last.right, "=", link.right))
                words = {"proved": "agrees with", "refuted": "differs from"}.get(verdict.status)
                return [f"its right side {words} that on line {last.passage.source.line(last.right.position)}"] * bool(words)
        return []

    def _claim(self, link: Link) -> Claim:
        if link.left is None:
            raise ReadError("it goes on from a line that is missing, or was not read")
        if link.relation not in "=∝~":
            raise ReadError(f"{_NOT_CHECKED.get(link.relation, 'an inequality')} is not checked")
        if any(own.conditional and not own.is_assumption for own in link.passage.display.statements):
            raise ReadError("it holds in a special case, which is not read")
        if link.opens or link.passage.wrt:
            self._wrt = entries.variables_of(self.scope, link.passage.wrt or self.wrt)
        local = [own for own in claims.qualifiers(self.scope, link.passage.display) if not getattr(own, "follows", False)]
        if link.relation == "~":
            left = as_density_claim(link.statement).sides[0]
            return Claim(left, "=", link.right, left, self._wrt, local)
        head = as_density_claim(link.statement).sides[0] if link.statement.relations[0] == "~" else link.head
        return Claim(link.left, link.relation, link.right, head, self._wrt, local)

    def _verdict(self, link: Link, at: int) -> Verdict:
        claim, run = self._claim(link), self._run
        self._run = None
        if run and link.opens and claim.relation == "=" and not run.is_identity and (found := self._next_equation(run, link, claim)) is not None:
            return found
        if link.defines and not (link.defines in self.scope.definitions and self.scope.values.get(link.defines, _NONE).value is link.statement.sides[-1]):
            return self._definition(link, run, claim)
        if (twin := self._repeated_inline(link)) is not None:
            return defined(f"a definition, as given on line {twin.passage.source.line(twin.right.position)}")
        verdict = judge(self.scope, _up_to_a_constant(claim, self.scope.definitions))
        if verdict.status == "refuted":
            verdict = self._with_values(claim, verdict)
        if claim.relation == "=" and link.relation == "=":
            verdict = self._as_equation(link, at, claim, verdict, run)
        return self._excused(link, claim, verdict) if verdict.status == "refuted" else verdict

    def _definition(self, link: Link, run: Run | None, claim: Claim) -> Verdict:
        key = link.defines or ""
        if key in self.scope.values and key not in self.scope.definitions:
            self.scope.values[key] = Definition(link.statement.sides[-1], self.scope.values[key].letters)
            return defined("a given value")
        if run and run.is_identity and link.opens and (found := self._next_equation(run, link, claim)) is not None:
            return found
        definition = self.scope.definitions.get(key)
        if definition is not None:
            with (reading := Reading(self.scope)).binding(*definition.letters):
                reading.side(definition.value)
        return defined("a definition")

    def _repeated_inline(self, link: Link) -> Link | None:
        """The inline definition that a display only repeats."""
        own = lone_side(link.left) if link.left and link.opens else None
        twin = self._inline.pop(self.scope.key(own), None) if own else None
        return twin if twin and twin.right.tex == link.right.tex else None

    def _with_values(self, claim: Claim, verdict: Verdict) -> Verdict:
        """A line that is false in general may have the document's own numbers put into it."""
        if self.scope.values:
            special = judge(self.scope, claim, given=True)
            written = [mentions(self.scope, side) & self.scope.values.keys() for side in (claim.left, claim.right)]
            if special and all(written):
                return undecided("it holds for the values that the document gives, but not in general")
            if special:
                return replace(special, notes=["with the values that the document gives"])
            verdict = special if not written[1] and special.status == "refuted" and not special.counterexample.values else verdict
        decimals = [t.value for side in (claim.left, claim.right) for t in side.tokens if t.type == "NUMBER" and "." in t.value]
        places = [len(own.partition(".")[2]) for own in decimals if Fraction(own).denominator not in (1, 2, 4)]
        found = verdict.counterexample
        if places and found and (found.values or abs(found.left - found.right) <= max(10.0 ** -min(places), 0.005 * abs(found.left))):
            return undecided(f"it is not exact, but its decimals may be rounded: {found}")
        return verdict

    def _as_equation(self, link: Link, at: int, claim: Claim, verdict: Verdict, run: Run | None) -> Verdict:
        """A line that is no identity may be an equation to solve, or follow from one."""
        is_score = solving.is_score_equation(self.scope, claim)
        if verdict:
            if is_score or (run and link.opens) or any(side.tex == "0" for side in (claim.left, claim.right)):
                self._run = Run(link, claim, is_identity=True, is_certain=is_score or bool(run and run.is_certain))
            return verdict
        if is_score:
            self._run = Run(link, claim, self._solved_for(link, at) or set(), is_certain=True)
            return defined("an equation to solve")
        if verdict.status != "refuted":
            return verdict
        if run and run.is_identity and run.is_certain and link.opens and (found := self._next_equation(run, link, claim)) is not None:
            return found
        solved = self._solved_for(link, at)
        reason = solving.may_be_an_equation(self.scope, claim)
        if reason is None and solved is None:
            return verdict
        self._run = Run(link, claim, solved or set(), is_system=run is not None and not run.is_identity)
        return undecided(reason or "it is no identity, but it may be an equation to solve")

    def _solved_for(self, link: Link, at: int) -> set[str] | None:
        """The unknown, if the next lines of the display, or those that arrows lead to, end by giving its value."""
        if link.left is None or (link.opens and (lone_side(link.left) or head_side(link.left))):
            return None
        arrow = False
        for later in self.shown[at + 1 : at + _LOOKAHEAD]:
            if not later.opens or later.relation != "=" or not (later.statement.follows or later.passage is link.passage):
                break
            arrow |= later.statement.follows
            own = lone_side(later.left) if later.left else None
            if own and self.scope.key(own).replace("hat", "") in {name.replace("hat", "") for name in mentions(self.scope, link.left)}:
                return {self.scope.key(own)}
        return set() if arrow and self.shown[at + 1].statement.follows else None

    def _next_equation(self, run: Run, link: Link, claim: Claim) -> Verdict | None:
        """The verdict on a line as the next in a run of equations; None if it does not seem to be one."""
        if solving.is_score_equation(self.scope, claim) or (link.left and head_side(link.left)):
            return None
        own = lone_side(claim.left) or lone_side(claim.right)
        before, now = (
            {name.replace("hat", "") for side in (c.left, c.right) for name in mentions(self.scope, side)} for c in (run.claim, claim)
        )
        key = self.scope.key(own) if own else None
        solves = key is not None and key.replace("hat", "") in before
        hats = {name for side in (run.claim.left, run.claim.right) for name in mentions(self.scope, side) if "hat" in name}
        unknowns = run.unknowns | ({key} if solves and key else set() if run.unknowns else hats)
        if (link.defines and not solves) or (run.is_identity and not hats and link.defines and not run.is_certain):
            return None
        verdict = solving.equivalence(self.scope, run.claim, claim, unknowns)
        if verdict:
            if run.link.verdict is not None and run.link.verdict.status == "undecided":
                run.link.verdict = defined("an equation to solve")
            self._run = replace(run, link=link, claim=claim, is_identity=False)
            return verdict
        if not link.defines and judge(self.scope, claim) and not (solves and key in self.scope.definitions):
            return None
        first, second = (Case(self.scope, own, undefined=unknowns) for own in (run.claim, claim))
        dropped = {name.replace("hat", "") for name in first.names - first.premises.whole if "[" not in name}
        dropped -= {name.replace("hat", "") for name in second.names}
        together = link.statement.follows or link.passage is run.link.passage
        if not (solves or together):
            return None
        self._run = replace(run, link=link, claim=claim, is_identity=False)
        clear = not run.is_system and (link.statement.follows or solves or run.is_certain)
        if verdict.status == "refuted" and clear and not (dropped and solves and self._has_other_solutions(dropped)):
            return verdict
        self._run.is_system = not clear
        return undecided("it is no identity, and it does not follow from the equation before it alone")

    def _has_other_solutions(self, names: set[str]) -> bool:
        """Whether the document solves for one of these names elsewhere, so that its value may have been put in."""
        lones = (lone_side(link.left) for link in self.part.links if link.opens and link.left and link.relation == "=")
        return any(own and (own.name.key + "^2" * own.squared).replace("hat", "") in names for own in lones)

    def _excused(self, link: Link, claim: Claim, verdict: Verdict) -> Verdict:
        """A false line is not reported twice, nor where the prose may explain it."""
        case = Case(self.scope, claim)
        if link.relation == "~" and "|" not in (token.value for token in link.statement.sides[0].tokens):
            return undecided("the variable has another distribution already; for a posterior, write what it is given")
        for name in sorted((case.left.names ^ case.right.names) & self.part.described):
            if not case.reading.joint.connected([name]) and "[" not in name and name != "n":
                return undecided(f"{shown(stem_of(name))} is explained only in words; give it a formula")
        slip = self._slips.get(link.head.tex) if link.head else None
        if slip is None or slip.right.tex == link.right.tex:
            return verdict
        line = slip.passage.source.line(slip.right.position)
        if link.opens and judge(self.scope, replace(claim, left=slip.right, relation="∝" if slip.relation == "∝" else claim.relation)):
            return undecided(f"it is false as it stands, but {_FOLLOWS} {line}, which holds the slip")
        if not link.opens and slip.left and slip.right is link.left and slip.relation == claim.relation and judge(self.scope, replace(claim, left=slip.left)):
            return replace(verdict, notes=[*verdict.notes, f"it does agree with what stood before the slip on line {line}"])
        return verdict


_FOLLOWS = "it follows from line"
_NONE = Definition(Side())


def _up_to_a_constant(claim: Claim, definitions: dict[str, Definition]) -> Claim:
    """``log f = g + const`` says that exp(log f) ∝ exp(g)."""

    def loose(side: Side) -> bool:
        ending = [t.value.key if t.type == "NAME" else t.value for t in side.tokens[-2:]]
        return len(side.tokens) > 2 and ending[0] == "+" and ending[1] in CONSTANT_WORDS and ending[1] not in definitions

    def raised(side: Side) -> Side:
        exp, opening, closing = (Token(*own, side.position) for own in (("FUNCTION", "exp"), ("OPEN", "("), ("CLOSE", "(")))
        return Side([exp, opening, *side.tokens, closing], side.position)

    if claim.relation != "=" or not (loose(claim.left) or loose(claim.right)):
        return claim
    head = claim.head or claim.left
    head = Side(head.tokens[1:]) if re.match(r"\\(log|ln)\b", head.tex) else head
    return replace(claim, left=raised(claim.left), relation="∝", right=raised(claim.right), head=head)
