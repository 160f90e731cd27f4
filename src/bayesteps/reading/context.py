"""All that has been said: definitions, model lines, premises and conventions, as syntax. It never changes."""

import re
from collections.abc import Collection, Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from bayesteps.probability.families import Family, family_spelt
from bayesteps.reading.lexicon import Lexicon, Place, Use
from bayesteps.syntax.errors import ReadError
from bayesteps.syntax.formulas import Command, Factor, Formula, Group, Mark
from bayesteps.syntax.names import Name, Token
from bayesteps.syntax.statements import Display, Range, Statement
from bayesteps.terms.symbols import Symbol


@dataclass(frozen=True, eq=False)
class Entry:
    pass


@dataclass(frozen=True, eq=False)
class Definition(Entry):
    name: Name
    values: tuple[Formula, ...]  # the sides of its chain; the first that can be read in full is used
    parameters: Group | None = None  # the bracket of F(θ) = ...

    @property
    def signature(self) -> Hashable:
        """A function's first parameter and the marks between the others, by which its namesakes differ."""
        return self.parameters and (self.parameters.parts[0].tex, self.parameters.separators)


@dataclass(frozen=True, eq=False)
class ModelLine(Entry):
    targets: tuple[Name, ...]
    givens: tuple[Name, ...]
    relation: str  # ~, = or ∝; or + for y = m + ε
    law: Formula
    display: Display
    letter: str = "p"  # the h of h(θ) ∝ ...

    @property
    def noise(self) -> Name | None:
        return self.law.tokens[-1].value if self.relation == "+" else None


@dataclass(frozen=True, eq=False)
class Premise(Entry):
    statement: Statement | Range

    @property
    def is_equation(self) -> bool:
        return isinstance(self.statement, Statement) and not self.statement.is_inequality

    @property
    def is_a_shape(self) -> bool:
        return self.sides[-1].tex.startswith(r"\mathbb{R}^")

    @property
    def sides(self) -> tuple[Formula, ...]:
        return self.statement.sides if isinstance(self.statement, Statement) else (self.statement.name,)

    @property
    def subject(self) -> str:
        """What it is about, as x in 0 < x < b."""
        return next((own.tex for own in self.sides[len(self.sides) == 3 :] if own.names), "")


@dataclass(frozen=True, eq=False)
class Independence(Entry):
    sides: tuple[tuple[Name, ...], ...]  # the A, B and C of A ⊥ B | C


@dataclass(frozen=True, eq=False)
class Convention(Entry):
    subject: Family | None  # None for the base of logarithms
    choice: str


def convention_in(text: str) -> Convention | None:
    """``Gamma: scale`` or ``log: 10``; None if the text is nothing of that kind."""
    if not (match := re.fullmatch(r"\s*\\?([A-Za-z-]+)\s*:\s*(\w+)\s*", text)):
        return None
    family, choice = family_spelt(match[1]), match[2]
    if family and choice in (*family.variants, list(family.parameters)[-1]):
        return Convention(family, choice)
    if match[1] == "log" and choice.isdecimal() and int(choice) > 1:
        return Convention(None, choice)
    raise ReadError(f"{text.strip()!r} is no convention; try 'Gamma: scale', 'N: sd' or 'log: 10'")


def reciprocal_of(formula: Formula) -> Name | None:
    """τ², if the formula is 1/τ² or τ^{-2}."""
    match formula.items:
        case [Factor(base=Command("fraction", (top, bottom)), marks=())] if top.numeral == "1":
            return bottom.name
        case [Factor(numeral="1"), slash, Factor(name=name)] if slash.kind == "SLASH":
            return name
        case [Factor(base=base, marks=(Mark("POWER", power),))] if power.tex in ("- 1", "- 2"):
            name = base if isinstance(base, Name) else base.parts[0].name if isinstance(base, Group) else None
            return replace(name, squared=True) if name and power.tex == "- 2" else name
    return None


def one_over(formula: Formula) -> Formula:
    minus_one = Formula(
        [Token("OPEN", "", 0), Token("SIGN", "-", 0), Token("NUMBER", "1", 0), Token("CLOSE", "", 0)]
    )
    return Formula([*formula.bracketed().tokens, Token("POWER", "^", 0), *minus_one.tokens])


def formula_of(name: Name) -> Formula:
    square = [Token("POWER", "^", 0), Token("OPEN", "", 0), Token("NUMBER", "2", 0), Token("CLOSE", "", 0)]
    return Formula([Token("NAME", replace(name, squared=False), 0), *square * name.squared])


@dataclass(frozen=True, eq=False)
class Context:
    """A later entry for a name takes the place of an earlier one.

    It is `complete` if it has been told everything, as in a call. In a document, words may say more.
    """

    lexicon: Lexicon = field(default_factory=Lexicon)
    entries: tuple[Entry, ...] = ()
    complete: bool = True

    def extend(self, *entries: Entry) -> Context:
        return replace(self, entries=(*self.entries, *entries)) if entries else self

    def without(self, entries: Collection[Entry]) -> Context:
        kept = tuple(own for own in self.entries if own not in entries)
        return replace(self, entries=kept) if len(kept) < len(self.entries) else self

    def seeing(self, displays: Iterable[Display]) -> Context:
        lexicon = self.lexicon.extend(displays)
        return self if lexicon == self.lexicon else replace(self, lexicon=lexicon)

    @cached_property
    def _labels(self) -> set[str]:
        """The defined names, such as μ_n and a_1, whose subscripts might be taken to pick an element."""
        named = (own.name for own in self.entries if isinstance(own, Definition))
        return {
            n.key
            for n in named
            if n.label and not any(self.lexicon.has(Use.INDEX, i.key) for i in formula_of(n).names[1:])
        }

    def locate(self, name: Name, bound: Collection[str] = ()) -> Place:
        is_label = name.key in self._labels and name.label not in bound
        return Place(name.key) if is_label else self.lexicon.locate(name, bound)

    def symbol(self, name: Name) -> Symbol:
        if name not in self._symbols:
            self._symbols[name] = self.locate(name).symbol(name.squared)
        return self._symbols[name]

    @cached_property
    def _symbols(self) -> dict[Name, Symbol]:
        return {}

    def subjects(self, entry: Entry) -> set[str]:
        """The names to which an entry gives a distribution or a meaning."""
        if isinstance(entry, ModelLine):
            return {self.symbol(own).name for own in entry.targets}
        return {self.symbol(entry.name).name} if isinstance(entry, Definition) else set()

    def mentions(self, *formulas: Formula) -> set[Symbol]:
        """The symbols of the names in some formulas, squared and not, whether or not they can be read."""
        for formula in (own for own in formulas if own not in self._mentioned):
            found = self._mentioned[formula] = set()
            for name in formula.names:
                with suppress(ReadError):
                    place = self.locate(name)
                    found |= {place.symbol(), place.symbol(squared=True)}
        return set().union(*(self._mentioned[own] for own in formulas))

    @cached_property
    def _mentioned(self) -> dict[Formula, set[Symbol]]:
        return {}

    def reach(self, *formulas: Formula) -> set[Symbol]:
        """All that some formulas mention, directly or through definitions."""
        seen: set[Symbol] = set()
        while new := self.mentions(*formulas) - seen:
            seen |= new
            found = [self.definitions.get(own) for own in new] + [
                f for own in new for f in self.functions.get(own.name, ())
            ]
            formulas = tuple(value for own in found if own for value in own.values)
        return seen

    @cached_property
    def random(self) -> dict[Symbol, ModelLine]:
        found: dict[Symbol, ModelLine] = {}
        for line in (own for own in self.entries if isinstance(own, ModelLine)):
            symbols = list(map(self.symbol, line.targets))
            replaced = {old for x, old in found.items() if any(x.name == new.name for new in symbols)}
            found = {x: old for x, old in found.items() if old not in replaced} | dict.fromkeys(symbols, line)
        noises = {own.noise.stem for own in found.values() if own.noise}
        return {x: own for x, own in found.items() if x.name not in noises}

    @cached_property
    def lines(self) -> list[ModelLine]:
        return list(dict.fromkeys(self.random.values()))

    @cached_property
    def definitions(self) -> dict[Symbol, Definition]:
        """With τ in the model, τ = 1/σ² says what σ² is; and y = m + ε says what ε is."""
        found: dict[Symbol, Definition] = {}
        for line in (own for own in self.lines if own.noise):
            data, mean = formula_of(line.targets[0]), Formula(line.law.tokens[:-2]).bracketed()
            first, second = (mean, data) if line.law.tokens[-2].value == "-" else (data, mean)
            error = Formula([*first.tokens, Token("SIGN", "-", 0), *second.tokens])
            found[self.symbol(line.law.tokens[-1].value)] = Definition(line.law.tokens[-1].value, (error,))
        random = {own.name for own in self.random}
        for own in (own for own in self.entries if isinstance(own, Definition) and not own.parameters):
            x, other = self.symbol(own.name), reciprocal_of(own.values[0])
            if x.name in random and other:
                x, own = self.symbol(other), Definition(other, (one_over(formula_of(own.name)),))
            if x.name not in random or not any(
                drawn.rank == x.rank and drawn.name == x.name for drawn in self.random
            ):
                found.pop(replace(x, squared=not x.squared), None)
                found[x] = own
        return found

    @cached_property
    def functions(self) -> dict[str, list[Definition]]:
        """For each name, the latest first."""
        found: dict[str, list[Definition]] = {}
        for own in reversed(self.entries):
            if isinstance(own, Definition) and own.parameters:
                found.setdefault(own.name.key, []).append(own)
        return found

    def definition_of(self, x: Symbol) -> Definition | None:
        """That of the symbol, of its square or of its root."""
        found = self.definitions
        return found.get(x) or found.get(Symbol(x.name, x.rank, not x.squared, x.copy)) if found else None

    @cached_property
    def premises(self) -> list[Premise]:
        return [own for own in self.entries if isinstance(own, Premise)]

    @cached_property
    def independences(self) -> list[Independence]:
        return [own for own in self.entries if isinstance(own, Independence)]

    @cached_property
    def conventions(self) -> dict[Family | None, str]:
        return {own.subject: own.choice for own in self.entries if isinstance(own, Convention)}
