"""The letters that a student's model has in place of the key's."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter

from bayesteps.reading.context import ModelLine
from bayesteps.reading.distributions import whole_law
from bayesteps.syntax.formulas import Formula
from bayesteps.syntax.names import Name
from bayesteps.syntax.statements import Display

Spelling = tuple[str, str]  # a letter and its label
_INDICES = ("i", "j", "k", "ij")


def _spelling(name: Name) -> Spelling:
    """An element goes by the letter of its vector."""
    return name.letter, "" if name.label in _INDICES else name.label


@dataclass(frozen=True)
class Aliases:
    """Pairs of a name in the key and the student's name for it.

    A student may also give a name to a whole parameter, as v to τ², or α to 2.
    """

    pairs: frozenset[tuple[Spelling, Spelling]] = frozenset()
    definitions: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.definitions) or any(old != new for old, new in self.pairs)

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
    found: dict[Spelling, Spelling] = {}
    named: list[tuple[Formula, Formula]] = []
    for line in given:
        for other in sorted(theirs, key=lambda own: own.targets[0].letter != line.targets[0].letter):
            pairs, wholes = _paired(line, other)
            joint = dict(pairs) | found
            is_one_to_one = all(joint[old] == new for old, new in pairs) and len(set(joint.values())) == len(
                joint
            )
            if pairs and is_one_to_one:
                found, named = joint, named + wholes
                break
    changed = {old: [new] for old, new in found.items() if old != new}
    kept = {_spelling(own) for line in given for own in line.law.names} - found.keys()
    try:
        TopologicalSorter(changed).prepare()
    except CycleError:
        return Aliases()
    if (changed.keys() - found.values()) & set(map(_spelling, used)) or kept & set(found.values()):
        return Aliases()
    aliases, taken = Aliases(frozenset(found.items())), {*kept, *found.values(), ("n", "")}
    new = {name.tex: value for name, value in named if _spelling(name.names[0]) not in taken}
    return replace(
        aliases, definitions=tuple(f"{x} = {own.respelt(aliases.name).tex}" for x, own in new.items())
    )


def _paired(
    line: ModelLine, other: ModelLine
) -> tuple[list[tuple[Spelling, Spelling]], list[tuple[Formula, Formula]]]:
    """The names that stand in the same places; and the student's names for whole parameters, with those."""
    ours, theirs = whole_law(line.law.items), whole_law(other.law.items)
    is_alike = [own.squared for own in line.targets] == [own.squared for own in other.targets]
    if not (
        ours and theirs and is_alike and ours[0] is theirs[0] and len(ours[2].parts) == len(theirs[2].parts)
    ):
        return [], []
    pairs, wholes = list(zip(line.targets, other.targets, strict=True)), []
    for part, same in zip(ours[2].parts, theirs[2].parts, strict=True):
        if _shape(part) == _shape(same):
            tokens = zip(part.tokens, same.tokens, strict=True)
            pairs += [(a.value, b.value) for a, b in tokens if a.type == "NAME"]
        elif same.name:
            wholes.append((same, part))
        else:
            return [], []
    return [(_spelling(a), _spelling(b)) for a, b in pairs], wholes


def _shape(formula: Formula) -> list[object]:
    return [own.type == "NAME" or own[:2] for own in formula.tokens]
