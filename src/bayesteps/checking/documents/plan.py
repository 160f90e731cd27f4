"""Giving each chain of a document its role and its context, before anything is judged."""

import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, takewhile

from bayesteps.checking import arguments
from bayesteps.checking.documents import cues
from bayesteps.checking.documents.outline import Chain, Passage, chains_of
from bayesteps.reading.context import Context, Definition, Entry, ModelLine, Premise, convention_in
from bayesteps.reading.lexicon import Lexicon
from bayesteps.reading.model import qualifiers
from bayesteps.reading.model_lines import is_data, model_line, spells_out
from bayesteps.reading.roles import CLAIM, Role, role_of
from bayesteps.reading.shapes import Sign, may_be_a_matrix
from bayesteps.syntax.errors import ReadError
from bayesteps.syntax.statements import Display

RESTATED = Role("model line")
MAX_ENTRIES = 200  # in force at once; the oldest give way


@dataclass(frozen=True, eq=False)
class Step:
    number: int
    chain: Chain
    role: Role
    context: Context  # all that stands before it, equations apart
    equations: tuple[Premise, ...]  # the values and the constraints in force
    is_local: bool  # it holds only for the display that it stands by


class Plan:
    """`steps` has each chain in order, and `origins` the step that made each entry.

    Only model lines outlast their problem. `settings` has, by problem, what a key gives; a line that would
    change its model is `RESTATED`, and changes nothing.
    """

    def __init__(
        self,
        passages: Sequence[Passage],
        assume: Sequence[arguments.Text],
        settings: Mapping[int, Context] = {},
    ) -> None:
        self.passages = passages
        self.blocks = {key: list(own) for key, own in groupby(passages, lambda own: own.block)}
        self.steps: list[Step] = []
        self.origins: dict[Entry, Step] = {}
        self.unused: dict[Passage, str] = {}  # assumptions that could not be read
        self.told: dict[int, Context] = {}  # what holds throughout each problem
        self._standing: dict[Hashable, Entry] = {}
        chains = {
            key: list(own) for key, own in groupby(chains_of(passages), lambda own: own.passage.section)
        }
        preamble = list(takewhile(lambda own: own.kind == "assume", passages))
        for number, inside in groupby(passages, lambda own: own.problem):
            problem, setting = list(inside), settings.get(number, Context())
            values = [own for own in setting.premises if own.is_equation]
            comments = dict.fromkeys([*preamble, *(own for own in problem if own.kind == "assume")])
            told = self.told[number] = self._told(
                setting.without(values), () if number in settings else assume, comments
            )
            lines = [own for own in self._standing.values() if isinstance(own, ModelLine)]
            self._standing = {own: own for own in (*lines, *values)}
            lexicon = (
                Lexicon().extend(own.display for own in (*setting.lines, *lines)).noting(told.lexicon.uses)
            )
            for section, part in groupby(problem, lambda own: own.section):
                lexicon = _surveyed(lexicon, list(part))
                self._plan(chains.get(section, []), Context(lexicon, told.entries, complete=False), setting)

    def _told(
        self, setting: Context, assume: Sequence[arguments.Text], comments: Iterable[Passage]
    ) -> Context:
        context = arguments.told(setting, assume, "an assumption")
        for comment in comments:
            try:
                with arguments.within_limits():
                    if convention := convention_in(comment.text):
                        context = context.extend(convention)
                    elif comment.error:
                        raise ReadError(comment.error)
                    else:
                        context = arguments.with_displays(context, [comment.display], "an assumption")
            except ReadError as error:
                self.unused[comment] = f"the assumption is not read: {error}"
        return context

    def _plan(self, chains: list[Chain], base: Context, setting: Context) -> None:
        context = base
        for chain, (introduced, in_a_case) in zip(
            chains, cues.settings(own.passage for own in chains), strict=True
        ):
            entries = list(self._standing.values())[-MAX_ENTRIES:]
            equations = tuple(own for own in entries if isinstance(own, Premise) and own.is_equation)
            kept = (*base.entries, *(own for own in entries if own not in equations))
            context = context if context.entries == kept else replace(base, entries=kept)
            role = self._role(chain, context, introduced)
            if setting.lines and _restates(chain, role, setting):
                role = RESTATED
            is_local = (in_a_case or chain.is_condition) and role.kind != "model line"
            step = Step(
                len(self.steps),
                chain,
                _as_a_case(chain, role) if is_local else role,
                context,
                equations,
                is_local,
            )
            self.steps.append(step)
            made = list(step.role.entries)
            if role.kind == "model line" and role is not RESTATED:
                made += map(
                    Premise, qualifiers(context, Display(chain.conditions, chain.passage.display.ranges))
                )
            self.origins |= dict.fromkeys(made, step)
            for entry in () if is_local else made:
                self._enter(entry, step)

    def _role(self, chain: Chain, context: Context, introduced: bool) -> Role:
        """What an earlier section said of a variable does not stand in the way of a new model line for it."""
        statement, passage = chain.statement, chain.passage
        is_a_result = statement.follows or all(own.is_inequality for own in passage.display.statements)
        if (
            statement.is_inequality
            and passage.kind == "display"
            and is_a_result
            and not (chain.is_condition or introduced)
        ):
            return CLAIM
        try:
            with arguments.within_limits():
                role = role_of(statement, passage.display, context, introduced, passage.kind == "inline")
                line = (
                    model_line(statement, passage.display)
                    if role.checked and statement.sides[0].tokens
                    else None
                )
                inherited = self.inherited(context.entries, passage) if line else []
                older = [own for own in inherited if line and context.subjects(own) & context.subjects(line)]
                if not line or not older or (role is CLAIM and spells_out(line, older, context)):
                    return role
                anew = role_of(statement, passage.display, context.without(older), introduced)
        except ReadError:
            return CLAIM
        is_the_same = any(isinstance(own, ModelLine) and own.law.tex == line.law.tex for own in older)
        return replace(anew, checked=not is_the_same) if anew.kind == "model line" else role

    def _enter(self, entry: Entry, step: Step) -> None:
        """It takes the place of what was said of the same name. Bounds in one block add up."""
        key: Hashable = entry
        match entry:
            case ModelLine():
                for line in self._ended_by(entry, step):
                    del self._standing[line]
            case Definition():
                key = (entry.name.key, entry.parameters and tuple(own.tex for own in entry.parameters.parts))
            case Premise():
                key = (entry.subject, entry.is_equation, entry.is_a_shape)
                earlier = self._standing.get(key)
                is_near = earlier and self.origins[earlier].chain.passage.block == step.chain.passage.block
                key = entry if is_near and not entry.is_equation else key
        self._standing.pop(key, None)
        self._standing[key] = entry

    def _ended_by(self, new: ModelLine, step: Step) -> list[ModelLine]:
        """Lines for the same variable; and, if it is for data, the data of earlier sections."""
        lines = [own for own in self._standing.values() if isinstance(own, ModelLine)]
        kept, older = step.context.extend(new).lines, self.inherited(lines, step.chain.passage)
        return [
            own
            for own in lines
            if (own not in kept and "epsilon" not in own.targets[0].letter)
            or (own in older and all(any(map(is_data, line.targets)) for line in (own, new)))
        ]

    @cached_property
    def spoken(self) -> set[str]:
        """The words of the document's sentences, and the names in their maths."""
        inline = (said for own in self.passages if own.kind != "display" for said in own.display.statements)
        names = {name.key for said in inline for side in said.sides for name in side.names}
        return names | {word for own in self.passages for word in re.findall(r"\w+", own.before)}

    def inherited(self, entries: Iterable[Entry], passage: Passage) -> list[Entry]:
        """Those that earlier sections made."""
        made = (own for own in entries if own in self.origins)
        return [own for own in made if self.origins[own].chain.passage.section != passage.section]

    def around(self, step: Step, reach: int = 60) -> Iterator[Step]:
        """The other steps of a step's problem, the nearest first."""
        for distance in range(1, reach):
            for at in (step.number - distance, step.number + distance):
                if (
                    0 <= at < len(self.steps)
                    and self.steps[at].chain.passage.problem == step.chain.passage.problem
                ):
                    yield self.steps[at]

    def later(self, step: Step, reach: int = 60) -> list[Step]:
        """The steps that follow in its section."""
        return _in_the_section(step, self.steps[step.number + 1 : step.number + 1 + reach])

    def earlier(self, step: Step, reach: int) -> list[Step]:
        """The steps before it in its section, the nearest first."""
        return _in_the_section(step, self.steps[max(step.number - reach, 0) : step.number][::-1])

    def lead_in(self, passage: Passage) -> list[Passage]:
        """The inline maths before a passage, in its block."""
        return list(takewhile(lambda own: own is not passage, self.blocks[passage.block]))[-12:]

    def attached(self, step: Step) -> list[Step]:
        """What belongs with a step: its conditions, the cases in its sentence, and a clause after it."""
        first, last = step.chain.passages[0], step.chain.passages[-1]
        sentence = cues.last_sentence([*self.lead_in(first), first])
        cases = (own for own in self.earlier(step, 20) if own.is_local and not own.chain.is_condition)
        found, clause = [own for own in cases if own.chain.passage in sentence], None
        for own in self.later(step, 20):
            passage = own.chain.passage
            if passage not in step.chain.passages and passage is not clause:
                if (
                    not (cues.qualifies(passage) or (clause and cues.joins(passage)))
                    or passage.block > last.block + 2
                ):
                    break
                clause = passage
            if not own.chain.is_condition or own.chain.statement in step.chain.conditions:
                found.append(own)
        return found


def _in_the_section(step: Step, steps: Iterable[Step]) -> list[Step]:
    return list(takewhile(lambda own: own.chain.passage.section == step.chain.passage.section, steps))


def _restates(chain: Chain, role: Role, setting: Context) -> bool:
    """Whether it is a model line for a name of the setting's model, or for other data."""
    if role.kind != "model line":
        is_a_law = chain.statement.relations == ("~",) and chain.statement.sides[0].tokens
        return bool(is_a_law) and any(own.law.tex == chain.statement.sides[1].tex for own in setting.lines)
    names = {own.name for own in (*setting.random, *setting.reach(*(line.law for line in setting.lines)))}
    lines = [own for own in role.entries if isinstance(own, ModelLine)]
    of_data = (own for own in lines if any(is_data(x) and x.label for x in own.targets))
    return any(of_data) or any(
        setting.subjects(own) & names
        or (any(map(is_data, own.targets)) and setting.reach(own.law) & setting.random.keys())
        for own in lines
    )


def _as_a_case(chain: Chain, role: Role) -> Role:
    """An equation after "if", or beside a line, is supposed for the moment."""
    if role.kind == "value":
        return replace(role, checked=False, tentative=False)
    if chain.statement.relations == ("=",) and (role.entries or chain.is_condition):
        return Role("premise", (Premise(chain.statement),))
    return role


def _surveyed(lexicon: Lexicon, section: list[Passage]) -> Lexicon:
    """What a section says of the length of a vector comes before what earlier ones said."""
    found = replace(lexicon, extents={}).extend(own.display for own in section)
    found = replace(found, extents={**lexicon.extents, **found.extents})
    said = (
        own.display.statements for own in section if own.kind == "inline" and cues.speaks_of_matrices(own)
    )
    names = (name for statements in said for own in statements for name in own.sides[0].names[:1])
    matrices = [
        (sign, own.key) for own in names if may_be_a_matrix(own) for sign in (Sign.CAPITAL, Sign.ARRAY)
    ]
    return found.noting(matrices).extend(own.display for own in section) if matrices else found
