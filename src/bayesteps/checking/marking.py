"""Giving each link of a document its verdict, in the light of the links before it."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction

from bayesteps.checking import claims, entries, solving
from bayesteps.checking.judge import Case, Claim, judge, undecided
from bayesteps.checking.outline import Link
from bayesteps.checking.problem import Problem
from bayesteps.checking.refuter import refute
from bayesteps.checking.roles import CONSTANT_WORDS, Part, defined, unread
from bayesteps.checking.solving import unhatted
from bayesteps.checking.verdict import Verdict
from bayesteps.latex import tree
from bayesteps.latex.alphabet import shown
from bayesteps.latex.calls import LIKELIHOODS
from bayesteps.latex.declarations import as_density_claim, head_side, lone_side, mentions, written_names
from bayesteps.latex.errors import ReadError
from bayesteps.latex.premises import gather
from bayesteps.latex.reading import Reading
from bayesteps.latex.scope import Definition
from bayesteps.latex.statements import Side
from bayesteps.latex.tokens import Token
from bayesteps.latex.tree import stem_of

_NOT_CHECKED = {"≈": "an approximation", "→": "a limit", "∈": "a membership"}
_TO_ZERO = re.compile(r"\bzero\b|=\s*0\b|\bto \$?0\b|vanish")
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
        self._inline = {
            link.defines: link for link in part.links if link.defines and link.passage.kind == "inline"
        }
        self._run: Run | None = None
        self._slips: dict[
            str, Link
        ] = {}  # for each head of a chain, its last link, if the chain has gone wrong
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
            with suppress(ReadError), entries.within_limits():
                link.verdict = self._across_the_unread(link, at)
        head = link.head.tex if link.head else ""
        self._last[head] = link
        if link.verdict.status == "refuted" or (
            head in self._slips and (not link.opens or _FOLLOWS in link.verdict.message)
        ):
            self._slips[head] = link
        elif link.opens:
            self._slips.pop(head, None)

    def _across_the_unread(self, link: Link, at: int) -> Verdict:
        """In A = (not read) = C, A can still be held against C; so can the right sides of E[X] = A and E[X] = C."""
        assert link.verdict is not None
        last = self._last.get(link.head.tex) if link.head else None
        if last is None or not last.relation == link.relation == "=":
            return link.verdict
        line = last.passage.source.line(last.right.position)
        if not link.opens and last.left and last.right is link.left:
            verdict = judge(self.scope, replace(self._claim(link), left=last.left))
            note = f"it is held against what stands before the unread side on line {line}"
            return (
                replace(verdict, notes=[*verdict.notes, note])
                if verdict.status != "undecided"
                else link.verdict
            )
        words = {"proved": "agrees with", "refuted": "differs from"}.get(
            judge(self.scope, Claim(last.right, "=", link.right)).status
        )
        return replace(
            link.verdict,
            notes=[*link.verdict.notes, *[f"its right side {words} that on line {line}"] * bool(words)],
        )

    def _claim(self, link: Link) -> Claim:
        if link.left is None:
            raise ReadError("it goes on from a line that is missing, or was not read")
        if link.relation not in "=∝~":
            raise ReadError(f"{_NOT_CHECKED.get(link.relation, 'an inequality')} is not checked")
        if any(own.conditional and not own.is_assumption for own in link.passage.display.statements):
            raise ReadError("it holds in a special case, which is not read")
        if link.opens or link.passage.wrt:
            self._wrt = entries.variables_of(self.scope, link.passage.wrt or self.wrt)
        local = [
            own
            for own in claims.qualifiers(self.scope, link.passage.display)
            if not getattr(own, "follows", False)
        ]
        if link.relation == "~":
            left = as_density_claim(link.statement).sides[0]
            return Claim(left, "=", link.right, left, self._wrt, local)
        head = as_density_claim(link.statement).sides[0] if link.statement.relations[0] == "~" else link.head
        return Claim(link.left, link.relation, link.right, head, self._wrt, local)

    def _verdict(self, link: Link, at: int) -> Verdict:
        claim, run = self._claim(link), self._run or self._run_in_words(link, at)
        self._run = None
        if (
            run
            and link.opens
            and claim.relation == "="
            and not run.is_identity
            and (found := self._next_equation(run, link, claim)) is not None
        ):
            return found
        if link.defines and not (
            link.defines in self.scope.definitions
            and self.scope.values.get(link.defines, _NONE).value is link.statement.sides[-1]
        ):
            return self._definition(link, run, claim)
        if (twin := self._repeated_inline(link)) is not None:
            return defined(f"a definition, as given on line {twin.passage.source.line(twin.right.position)}")
        verdict = judge(self.scope, _up_to_a_constant(claim, self.scope.definitions))
        if (
            verdict.status == "refuted"
            and claim.relation == "∝"
            and _is_a_logarithm(claim)
            and judge(self.scope, _raised(claim))
        ):
            return undecided(
                r"it holds up to an added constant, which is not what ∝ says; write = ... + \text{const}"
            )
        if verdict.status == "refuted" and self._solved_for(link, at) is None:
            verdict = self._with_values(claim, verdict)
        if claim.relation == "=" and link.relation == "=":
            verdict = self._as_equation(link, at, claim, verdict, run)
        return self._excused(link, claim, verdict) if verdict.status == "refuted" else verdict

    def _run_in_words(self, link: Link, at: int) -> Run | None:
        """A derivative, and then "setting this to zero"."""
        if (
            not at
            or not link.opens
            or self.shown[at - 1].passage is link.passage
            or not _TO_ZERO.search(link.passage.prose_before)
        ):
            return None
        with suppress(ReadError):
            before = self._claim(self.shown[at - 1])
            claim = replace(before, left=before.right, right=Side([Token("NUMBER", "0", 0)]))
            if before.relation == "=" and solving.is_score_equation(self.scope, claim):
                return Run(self.shown[at - 1], claim, is_certain=True)
        return None

    def _against_the_likelihood(self, claim: Claim) -> Verdict | None:
        """L(θ) = ... defines L, but it is worth knowing if that is not the model's likelihood."""
        head = head_side(claim.left)
        reading = Reading(self.scope)
        if (
            not head
            or head[0].key not in LIKELIHOODS
            or (known := reading.joint.likelihood(reading, head[1])) is None
        ):
            return None
        case = Case(self.scope, replace(claim, relation="∝"))
        own = tree.call("exp", case.right) if LIKELIHOODS[head[0].key] else case.right
        found = refute(
            Problem(own, known, gather(reading, [own, known]), case.wrt), thorough=False
        ).counterexample
        if found is None or not own.names <= known.names | set(CONSTANT_WORDS):
            return None
        return undecided(
            f"it is taken as a definition, but the model's likelihood is no multiple of what it gives: {found}"
        )

    def _definition(self, link: Link, run: Run | None, claim: Claim) -> Verdict:
        key = link.defines or ""
        if key in self.scope.values and key not in self.scope.definitions:
            self.scope.values[key] = Definition(link.statement.sides[-1], self.scope.values[key].letters)
            return defined("a given value")
        if (
            run
            and run.is_identity
            and link.opens
            and (found := self._next_equation(run, link, claim)) is not None
        ):
            return found
        definition = self.scope.definitions.get(key)
        if definition is not None:
            with (reading := Reading(self.scope)).binding(*definition.letters):
                reading.side(definition.value)
        doubt = self._against_the_likelihood(claim) if link.opens else None
        return defined("a definition") if doubt is None else doubt

    def _repeated_inline(self, link: Link) -> Link | None:
        """The inline definition that a display only repeats."""
        own = lone_side(link.left) if link.left and link.opens else None
        twin = self._inline.pop(self.scope.key(own), None) if own else None
        return twin if twin and twin.right.tex == link.right.tex else None

    def _with_values(self, claim: Claim, verdict: Verdict) -> Verdict:
        """A line that is false in general may have the document's own numbers put into it."""
        scope = self.scope
        joint = Reading(scope).joint
        variables = {name.removesuffix("^2") for name in joint.unknowns}
        numeric = written_names(claim.right) <= variables | {"e", "pi", "Gamma", "B"}
        if scope.values or scope.example_totals:
            special = judge(scope, claim, given=True)
            if special and not numeric:
                return undecided("it holds for the values that the document gives, but not in general")
            if special:
                return replace(special, notes=["with the values that the document gives"])
            verdict = special if numeric and special.status == "refuted" else verdict
        if (
            numeric
            and verdict.counterexample
            and any(map(joint.is_observed, Case(scope, claim, given=True).names))
        ):
            if any(token.type == "NUMBER" and float(token.value) > 2 for token in claim.right.tokens):
                return undecided(
                    "numbers seem to stand for the data here; give their values as formulas, such as $n = 10$"
                )
        left, right = (
            {t.value for t in side.tokens if t.type == "NUMBER" and "." in t.value}
            for side in (claim.left, claim.right)
        )
        rounded = [own for own in left ^ right if Fraction(own).denominator not in (1, 2, 4)]
        rounded = [
            own
            for own in rounded
            if len(own.replace(".", "").lstrip("0")) > 1
            or not (verdict.counterexample and verdict.counterexample.values)
        ]
        places = [len(own.partition(".")[2]) for own in rounded]
        found = verdict.counterexample
        if (
            places
            and found
            and (
                found.values
                or abs(found.left - found.right) <= max(10.0 ** -min(places), 0.005 * abs(found.left))
            )
        ):
            return undecided(f"it is not exact, but its decimals may be rounded: {found}")
        return verdict

    def _as_equation(self, link: Link, at: int, claim: Claim, verdict: Verdict, run: Run | None) -> Verdict:
        """A line that is no identity may be an equation to solve, or follow from one."""
        is_score = solving.is_score_equation(self.scope, claim)
        if verdict and not is_score and not run and (key := self._defined_by_the_next_line(link, at)):
            self._run = Run(link, claim, {key})  # it holds only because its own solution defines the name
            return defined("an equation to solve")
        if verdict:
            if is_score or (run and link.opens) or any(side.tex == "0" for side in (claim.left, claim.right)):
                self._run = Run(
                    link, claim, is_identity=True, is_certain=is_score or bool(run and run.is_certain)
                )
            return verdict
        if is_score:
            self._run = Run(link, claim, self._solved_for(link, at) or set(), is_certain=True)
            return defined("an equation to solve")
        if verdict.status != "refuted":
            return verdict
        if (
            run
            and run.is_identity
            and run.is_certain
            and link.opens
            and (found := self._next_equation(run, link, claim)) is not None
        ):
            return found
        solved = self._solved_for(link, at)
        soon = {
            own.defines for own in self.shown[at + 1 : at + 4] if own.defines and not lone_side(claim.left)
        }
        reason = solving.may_be_an_equation(
            self.scope, claim, undefined=soon & mentions(self.scope, claim.left)
        )
        if reason is None and solved is None:
            return verdict
        self._run = Run(link, claim, solved or set(), is_system=run is not None and not run.is_identity)
        return undecided(reason or "it is no identity, but it may be an equation to solve")

    def _defined_by_the_next_line(self, link: Link, at: int) -> str | None:
        key = self.shown[at + 1].defines if at + 1 < len(self.shown) else None
        is_equation = link.left and "0" in (link.left.tex, link.right.tex)
        return (
            key
            if key
            and is_equation
            and link.left
            and key in mentions(self.scope, link.left) | mentions(self.scope, link.right)
            else None
        )

    def _solved_for(self, link: Link, at: int) -> set[str] | None:
        """The unknown, if the next lines of the display, or those that arrows lead to, end by giving its value."""
        if link.left is None or (link.opens and (lone_side(link.left) or head_side(link.left))):
            return None
        arrow = False
        for later in self.shown[at + 1 : at + _LOOKAHEAD]:
            if (
                not later.opens
                or later.relation != "="
                or not (later.statement.follows or later.passage is link.passage)
            ):
                break
            arrow |= later.statement.follows
            own = lone_side(later.left) if later.left else None
            if own and unhatted(self.scope.key(own)) in {
                unhatted(name) for name in mentions(self.scope, link.left)
            }:
                return {self.scope.key(own)}
        return set() if arrow and self.shown[at + 1].statement.follows else None

    def _next_equation(self, run: Run, link: Link, claim: Claim) -> Verdict | None:
        """The verdict on a line as the next in a run of equations; None if it does not seem to be one."""
        if solving.is_score_equation(self.scope, claim) or (link.left and head_side(link.left)):
            return None
        own = lone_side(claim.left) or lone_side(claim.right)
        before, now = (
            {unhatted(name) for side in (c.left, c.right) for name in mentions(self.scope, side)}
            for c in (run.claim, claim)
        )
        key = self.scope.key(own) if own else None
        solves = key is not None and unhatted(key) in before
        hats = {
            name
            for side in (run.claim.left, run.claim.right)
            for name in mentions(self.scope, side)
            if "hat" in name
        }
        unknowns = run.unknowns | ({key} if solves and key else set() if run.unknowns else hats)
        if (link.defines and not solves) or (
            run.is_identity and not hats and link.defines and not run.is_certain
        ):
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
        dropped = {unhatted(name) for name in first.names - first.premises.whole if "[" not in name}
        dropped -= {unhatted(name) for name in second.names}
        together = link.statement.follows or link.passage is run.link.passage
        if not (solves or together):
            return None
        self._run = replace(run, link=link, claim=claim, is_identity=False)
        clear = not run.is_system and (link.statement.follows or solves or run.is_certain)
        if (
            verdict.status == "refuted"
            and clear
            and not (dropped and solves and self._has_other_solutions(dropped))
        ):
            return verdict
        self._run.is_system = not clear
        return undecided("it is no identity, and it does not follow from the equation before it alone")

    def _has_other_solutions(self, names: set[str]) -> bool:
        """Whether the document solves for one of these names elsewhere, so that its value may have been put in."""
        lones = (
            lone_side(link.left)
            for link in self.part.links
            if link.opens and link.left and link.relation == "="
        )
        return any(own and unhatted(own.name.key + "^2" * own.squared) in names for own in lones)

    def _excused(self, link: Link, claim: Claim, verdict: Verdict) -> Verdict:
        """A false line is not reported twice, nor where the prose may explain it."""
        case = Case(self.scope, claim)
        if link.relation == "~" and "|" not in (token.value for token in link.statement.sides[0].tokens):
            return undecided(
                "the variable has another distribution already; for a posterior, write what it is given"
            )
        for name in sorted((case.left.names ^ case.right.names) & self.part.described):
            if not case.reading.joint.connected([name]) and "[" not in name and name != "n":
                return undecided(f"{shown(stem_of(name))} is explained only in words; give it a formula")
        slip = self._slips.get(link.head.tex) if link.head else None
        if slip is None or slip.right.tex == link.right.tex:
            return verdict
        line = slip.passage.source.line(slip.right.position)
        if link.opens and judge(
            self.scope,
            replace(claim, left=slip.right, relation="∝" if slip.relation == "∝" else claim.relation),
        ):
            return undecided(f"it is false as it stands, but {_FOLLOWS} {line}, which holds the slip")
        if (
            not link.opens
            and slip.left
            and slip.right is link.left
            and slip.relation == claim.relation
            and judge(self.scope, replace(claim, left=slip.left))
        ):
            return replace(
                verdict,
                notes=[*verdict.notes, f"it does agree with what stood before the slip on line {line}"],
            )
        return verdict


_FOLLOWS = "it follows from line"
_NONE = Definition(Side())


def _is_a_logarithm(claim: Claim) -> bool:
    return bool(re.match(r"\\(log|ln|ell)\b", (claim.head or claim.left).tex))


def _raised(claim: Claim) -> Claim:
    """That the exponentials of the two sides are proportional."""

    def raised(side: Side) -> Side:
        exp, opening, closing = (
            Token(*own, side.position) for own in (("FUNCTION", "exp"), ("OPEN", "("), ("CLOSE", "("))
        )
        return Side([exp, opening, *side.tokens, closing], side.position)

    head = claim.head or claim.left
    head = Side(head.tokens[1:]) if head.tokens and head.tokens[0].type == "FUNCTION" else head
    return replace(claim, left=raised(claim.left), relation="∝", right=raised(claim.right), head=head)


def _up_to_a_constant(claim: Claim, definitions: dict[str, Definition]) -> Claim:
    """``log f = g + const`` says that exp(log f) ∝ exp(g)."""
    words = {*CONSTANT_WORDS, *("C", "c", "K") * _is_a_logarithm(claim)} - definitions.keys()

    def without(side: Side) -> Side:
        ending = [t.value.key if t.type == "NAME" else t.value for t in side.tokens[-2:]]
        return (
            Side(side.tokens[:-2], side.position)
            if len(side.tokens) > 2 and ending[0] == "+" and ending[1] in words
            else side
        )

    left, right = without(claim.left), without(claim.right)
    if claim.relation != "=" or (left is claim.left and right is claim.right):
        return claim
    return _raised(replace(claim, left=left, right=right, head=claim.head or claim.left))
