"""What the reading of each kind of notation can ask for, and the record of what a reading met."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, Self

from bayesteps.probability.graph import Factor, Graph
from bayesteps.reading.context import Context, Definition, Entry
from bayesteps.reading.shapes import Sign
from bayesteps.syntax.errors import ReadError
from bayesteps.syntax.formulas import Formula, Item, Mark
from bayesteps.syntax.names import Name, Token
from bayesteps.terms import Term, Unknown, Variable
from bayesteps.terms.arithmetic import ONE
from bayesteps.terms.expectations import undrawn
from bayesteps.terms.matrices import Declared
from bayesteps.terms.symbols import Symbol

#: How another reading bears on a verdict. One that is `free` is as good as the first. Doubtful `notation`
#: saves a step from being refuted. So does another `convention` in a document, which may state it in words.
Standing = Literal["free", "notation", "convention"]
Choices = Mapping[Hashable, int]
INDEPENDENT = "independent"  # the site at which variables may be taken to be so


@dataclass(frozen=True)
class Option[T]:
    value: T
    standing: Standing
    meaning: str  # as in "it holds if ..."


class Site(NamedTuple):
    """A place that has more than one usual reading."""

    usual: str  # what the first reading takes for granted, if that is worth saying
    others: Sequence[Option]


@dataclass
class Trace:
    sites: dict[Hashable, Site] = field(default_factory=dict)
    entries: dict[Entry, None] = field(default_factory=dict)  # those that were used
    reasons: dict[str, str] = field(default_factory=dict)  # why each unknown function is unknown
    values: dict[Definition, Term] = field(default_factory=dict)
    letters: dict[Hashable, str] = field(default_factory=dict)  # of the first density of some names
    doubts: dict[str, None] = field(
        default_factory=dict
    )  # what the terms leave out, so that no witness is firm
    signs: set[tuple[Sign, Symbol]] = field(default_factory=set)  # of the names that may be no numbers
    assumed: dict[str, str] = field(default_factory=dict)  # of their shapes, in LaTeX and in words

    @staticmethod
    def of(factor: Factor) -> Trace:
        """What was met in reading a factor's line."""
        assert isinstance(factor.origin, Trace)
        return factor.origin

    def copy(self) -> Trace:
        return Trace(**{name: own.copy() for name, own in vars(self).items()})

    def absorb(self, *others: Trace) -> None:
        for other in others:
            self.sites |= other.sites
            self.entries |= other.entries
            self.reasons |= other.reasons
            self.doubts |= other.doubts
            self.signs |= other.signs


@dataclass(frozen=True)
class Randomness:
    """How the expectations and probabilities of one claim are read."""

    names: frozenset[str] = frozenset()  # of the random variables
    outside: frozenset[str] = frozenset()  # the names that stand outside every expectation
    modelled: bool = False  # the model gives all the distributions
    is_moved: bool = False  # its expectations stand beside calculus, which may move their parameters
    events: bool = False  # probabilities are of events, not of the values of variables
    densities: bool = False  # it holds densities, which may have no formula
    variable: Name | None = None  # that of its first density
    continuous: bool = True  # the variables of such densities are integrated over, not summed


@dataclass(frozen=True)
class Reader(ABC):
    """One reading of a context's formulas. `choices` picks a reading at each site; 0 is the usual one."""

    context: Context
    graph: Graph
    choices: Choices = field(default_factory=dict)
    trace: Trace = field(default_factory=Trace)
    bound: frozenset[str] = frozenset()
    within: tuple[Entry, ...] = ()  # the definitions and the model line that are being read
    written: frozenset[Symbol] = frozenset()  # the variables that stand in the claim outside any p(·)
    randomness: Randomness = Randomness()

    @abstractmethod
    def formula(self, formula: Formula) -> Term: ...

    @abstractmethod
    def factor(self, item: Item) -> Term: ...

    @abstractmethod
    def marked(self, term: Term, marks: Sequence[Mark]) -> Term:
        """Apply the powers and factorials that follow something."""

    @abstractmethod
    def name(self, name: Name) -> Term: ...

    @abstractmethod
    def value(self, stem: str, subscripts: tuple[Term, ...] = (), squared: bool = False) -> Term:
        """The meaning of a name that has been located."""

    @abstractmethod
    def defined(self, definition: Definition) -> Term:
        """The right side of a definition."""

    def is_of_matrices(self, term: Term) -> bool:
        """Whether it has an operation on matrices, a capital that may be one, or a bold name."""
        names = {x for sign, x in self.trace.signs if sign in (Sign.CAPITAL, Sign.BOLD)}
        return term.has_matrices or (
            bool(names) and any(undrawn(x.symbol) in names for x in term.find(Variable))
        )

    def as_a_number(self, term: Term) -> Term:
        return Declared(term, ONE, ONE) if self.is_of_matrices(term) else term

    def binding(self, *letters: str) -> Self:
        return replace(self, bound=self.bound.union(letters))

    def choose[T](self, key: Hashable, first: T, others: Iterable[Option[T]], usual: str = "") -> T:
        others = list({own.value: own for own in others if own.value != first}.values())
        if others:
            self.trace.sites[key] = Site(usual, others)
        pick = self.choices.get(key, 0)
        return others[pick - 1].value if 0 < pick <= len(others) else first

    def unknown(self, tokens: Sequence[Token], reason: str) -> Term:
        """What is not read, as some function of the names in it. The same text is the same function."""
        names = dict.fromkeys(Formula(tokens).names)
        slots = {
            key: f"#{at}" for at, key in enumerate(dict.fromkeys(n.key for n in names if n.key in self.bound))
        }
        function = _spelt(tokens, slots)
        self.trace.reasons[function] = reason
        arguments: dict[Term, None] = {}
        for name in names:
            with suppress(ReadError):
                place = self.context.locate(name, self.bound)
                if not self.context.definition_of(place.symbol()) and name.key not in self.context.functions:
                    arguments[Variable(place.symbol(), tuple(map(self.formula, place.subscripts)))] = None
                arguments[self.name(replace(name, bold=False))] = None
        return Unknown(function, tuple(arguments), implicit=True)


def _spelt(tokens: Sequence[Token], slots: Mapping[str, str]) -> str:
    """The tokens as text that leaves out the kind of each bracket, and the letters of bound variables."""
    parts = []
    for kind, value, _ in tokens:
        if kind == "ERROR":
            raise ReadError(value)
        if kind == "NAME":
            scripts = f"_{_spelt(value.subscript, slots)}^{_spelt(value.iteration, slots)}"
            parts.append(slots.get(value.key) or f"<{value.stem}{scripts}>")
        elif kind == "SUBSCRIPT":
            parts.append(f"_({_spelt(value, slots)})")
        elif kind != "TIMES":
            parts.append(kind if kind in ("OPEN", "CLOSE") and value != "|" else str(value))
    return " ".join(parts)
