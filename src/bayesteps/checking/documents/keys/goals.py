"""Whether a submission reaches the results that a key asks for."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from bayesteps.checking import arguments
from bayesteps.checking.documents.keys.key import RESULT_RELATIONS, Wanted
from bayesteps.checking.documents.keys.offers import Offer, head_of
from bayesteps.checking.documents.outline import Link, Passage
from bayesteps.checking.documents.plan import Plan, Step
from bayesteps.checking.documents.report import GoalFinding, Progress
from bayesteps.reading.context import Context, Definition
from bayesteps.reading.distributions import whole_law
from bayesteps.reading.model_lines import is_data
from bayesteps.syntax.errors import ReadError
from bayesteps.syntax.formulas import Formula

_ORDER: tuple[Progress, ...] = ("not reached", "not worked out", "reached")


@dataclass(frozen=True)
class Search:
    """One goal, and the part of a submission in which it may be reached."""

    unreached: GoalFinding
    results: list[Wanted]
    setting: Context
    plan: Plan
    passages: Sequence[Passage]

    def searched(self, failing: Collection[Link]) -> tuple[GoalFinding, list[Link]]:
        """A display is reached if each of its results is. With the finding come the links that reach them."""
        found = [self._progress(own, failing) for own in self.results]
        status, offer = min(found, key=lambda own: _ORDER.index(own[0]))
        links = [own.link for progress, own in found if progress == "reached" and own and own.link]
        return replace(self.unreached, status=status, where=offer.where if offer else ""), links

    def _progress(self, wanted: Wanted, failing: Collection[Link]) -> tuple[Progress, Offer | None]:
        """From the end backwards, since a wrong last word on a quantity takes back the earlier ones."""
        unfinished = []
        for offer in reversed(list(self._offers(wanted))):
            with suppress(ReadError), arguments.within_limits():
                if offer.link in failing:
                    if offer.has_the_keys_head:
                        return "not reached", None
                elif not offer.is_worked:
                    unfinished += [offer] * bool(offer.link and offer.link == offer.link.chain.links[-1])
                elif offer.is_right and offer.is_about_it:
                    return "reached", offer
                elif offer.link is None and self._names_a_posterior(offer):
                    return "not reached", None
        for offer in unfinished:
            with suppress(ReadError), arguments.within_limits():
                if offer.is_right and offer.is_about_it:
                    return "not worked out", offer
        return "not reached", None

    def _names_a_posterior(self, offer: Offer) -> bool:
        """Whether it is a distribution of the goal's family that holds the data."""
        ours, theirs = whole_law(offer.wanted.link.right.items), whole_law(offer.value.items)
        holds_data = any(map(is_data, offer.value.names))
        return bool(ours and theirs and ours[0] is theirs[0] and holds_data)

    def _offers(self, wanted: Wanted) -> Iterator[Offer]:
        """Each right side, and each formula that stands alone in a sentence, in order."""
        steps: dict[Passage, list[Step]] = {}
        for step in self.plan.steps:
            steps.setdefault(step.chain.passage, []).append(step)
        context = self.setting
        for passage in self.passages:
            for step in steps.get(passage, ()):
                context = self._with_definitions(step)
                for link in step.chain.links if not step.is_local and step.role.kind != "model line" else ():
                    if link.relation in RESULT_RELATIONS:
                        yield from _parts(
                            Offer(wanted, self.setting, context, head_of(link), link.right, link.where, link)
                        )
            for value in _lone_formulas(passage):
                yield from _parts(
                    Offer(wanted, self.setting, context, None, value, passage.where(value.position))
                )

    def _with_definitions(self, step: Step) -> Context:
        """Those that stand before it come first, and then the nearest after it."""
        later = [entry for own in self.plan.later(step) if not own.is_local for entry in own.role.entries]
        entries = [*reversed(later), *step.context.entries, *step.role.entries]
        return step.context.extend(*(own for own in entries if isinstance(own, Definition)))


def _lone_formulas(passage: Passage) -> list[Formula]:
    """A single name or a whole number is too easily written by chance."""
    sides = [
        own.sides[0] for own in passage.display.statements if not own.relations and own.sides[0].readable
    ]
    return [own for own in sides if not own.name and not (own.numeral or "").isdecimal()]


def _parts(offer: Offer) -> list[Offer]:
    """A goal that gives a name a value may be met by a parameter of a distribution."""
    law = whole_law(offer.value.items)
    if law and head_of(offer.wanted.link).name:
        return [replace(offer, head=None, value=own) for own in law[2].parts]
    return [offer]
