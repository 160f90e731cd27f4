"""The letters that a student's model has in place of the key's."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter

from bayesteps.reading.context import ModelLine
from bayesteps.reading.distributions import whole_law
from bayesteps.syntax.formulas import Formula
from bayesteps.syntax.names import Name
from bayesteps.syntax.statements import Display

_INDICES = ("i", "j", "k", "ij")


def _spelling(name: Name) -> tuple[str, str]:
    """An element goes by the letter of its vector."""
    return name.letter, "" if name.label in _INDICES else name.label


@dataclass(frozen=True)
class Aliases:
    """Pairs of a name in the key and the student's name for it."""

    pairs: frozenset[tuple[tuple[str, str], tuple[str, str]]] = frozenset()

    def __bool__(self) -> bool:
        return any(old != new for old, new in self.pairs)

    def name(self, name: Name) -> Name:
        """An estimate or an element follows its letter. A name that the student has taken moves aside."""
        spellings, own = dict(self.pairs), _spelling(name)
        if new := spellings.get(own):
            return replace(name if new[1] == own[1] else name.labelled(new[1]), letter=new[0])
        name = replace(name, letter=spellings.get((name.letter, ""), own)[0])
        return name.accented("check", "check") if _spelling(name) in spellings.values() else name

    def display(self, display: Display) -> Display:
        statements = (
            replace(own, sides=tuple(side.respelt(self.name) for side in own.sides))
            for own in display.statements
        )
        return replace(display, statements=tuple(statements))


def aliases_of(given: Sequence[ModelLine], theirs: Sequence[ModelLine], used: Iterable[Name]) -> Aliases:
    """Lines that are the key's but for their letters give aliases, unless they only swap the letters about.

    `used` are all the student's names: one of the key's that is among them has not been given up.
    """
    found: dict[tuple[str, str], tuple[str, str]] = {}
    for line in given:
        for other in sorted(theirs, key=lambda own: own.targets[0].letter != line.targets[0].letter):
            pairs = list(_paired(line, other))
            joint = dict(pairs) | found
            if (
                pairs
                and all(joint[old] == new for old, new in pairs)
                and len(set(joint.values())) == len(joint)
            ):
                found = joint
                break
    changed = {old: [new] for old, new in found.items() if old != new}
    kept = {_spelling(own) for line in given for own in line.law.names} - found.keys()
    try:
        TopologicalSorter(changed).prepare()
    except CycleError:
        return Aliases()
    is_mixed = (changed.keys() - found.values()) & set(map(_spelling, used)) or kept & set(found.values())
    return Aliases() if is_mixed else Aliases(frozenset(found.items()))


def _paired(line: ModelLine, other: ModelLine) -> Iterator[tuple[tuple[str, str], tuple[str, str]]]:
    laws = whole_law(line.law.items), whole_law(other.law.items)
    if not laws[0] or not laws[1] or laws[0][0] is not laws[1][0]:
        return
    ours, theirs = ([*own.targets] for own in (line, other))
    shapes = [[_shape(part) for part in law[2].parts] for law in laws if law]
    if shapes[0] == shapes[1] and [own.squared for own in ours] == [own.squared for own in theirs]:
        for names, law in zip((ours, theirs), (laws[0], laws[1]), strict=True):
            names += [t.value for part in law[2].parts for t in part.tokens if t.type == "NAME"]
        yield from zip(map(_spelling, ours), map(_spelling, theirs), strict=True)


def _shape(formula: Formula) -> list[object]:
    return [own.value.squared if own.type == "NAME" else own[:2] for own in formula.tokens]
