"""How a problem uses its names. This is surveyed before any formula is given a meaning."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from bayesteps.probability.families import family_spelt
from bayesteps.probability.graph import DATA_LETTERS
from bayesteps.reading.shapes import Sign, signs_in
from bayesteps.reading.vector_laws import vector_law
from bayesteps.syntax.errors import ReadError
from bayesteps.syntax.formulas import Derivative, Factor, Formula, Integral, Item, Operator, call_at, joined
from bayesteps.syntax.names import Name, Token
from bayesteps.syntax.statements import Display, Statement
from bayesteps.terms.symbols import Symbol

SPREADS = ("sigma", "tau", "omega", "s", "S")  # the letters whose squares are variances
FUNCTION_LETTERS = frozenset(
    ["f", "g", "h", "F", "G", "H", "L", "ell", "Phi", "Psi", "psi", "O", "I", "Lcal"]
)
_symbol = lru_cache(maxsize=2**12)(Symbol)
_RANGED = frozenset("ijktlmghrsn")

_CAPITALS = ("X", "Y", "Z", "Theta")  # random variables, whose values are the small letters


def label_of(name: Name) -> str:
    """How a density knows one of its variables: X and x alike."""
    label = name.without("prime").key + "^2" * name.squared
    return label.lower() if name.letter in _CAPITALS else label


class Use(Enum):
    INDEX = auto()
    SIZE = auto()  # in the limit of a sum or a range
    GROUP = auto()  # the subscript of an outer sum, or of a group's mean
    FROM_ZERO = auto()  # y_0 is an element of y
    BARE = auto()  # with no bracket after it
    BARRED = auto()  # y, if ȳ is seen
    SQUARE = auto()  # its square is one positive variable
    UNSQUARED = auto()
    ARGUMENT = auto()  # of a derivative, an integral, a density or a likelihood
    INTEGRATED = auto()
    VARIABLE = auto()  # whatever a convention would make of it
    REAL = auto()  # declared to be any real number
    RANDOM = auto()  # a capital that has a distribution

    __hash__ = object.__hash__  # Enum's own is slow


class Place(NamedTuple):
    """A name, resolved: a plain variable, or an element of a vector."""

    stem: str
    subscripts: tuple[Formula, ...] = ()

    def symbol(self, squared: bool = False) -> Symbol:
        return _symbol(self.stem, len(self.subscripts), squared)

    @property
    def letters(self) -> tuple[str, ...]:
        """Each subscript's letter, or nothing where the subscript is not a single name."""
        return tuple(own.name.key if own.name and not own.name.label else "" for own in self.subscripts)


@dataclass(frozen=True)
class Lexicon:
    uses: frozenset[tuple[Use | Sign, str]] = frozenset(
        [*((Use.INDEX, own) for own in "ijk"), (Use.SIZE, "n")]
    )
    vectors: Mapping[Symbol, tuple[str, ...]] = field(default_factory=dict)  # with the subscripts first used
    extents: Mapping[tuple[Symbol, int] | str, Formula] = field(default_factory=dict)  # by axis, or by letter

    def has(self, use: Use | Sign, key: str = "") -> bool:
        return (use, key) in self.uses

    def noting(self, uses: Iterable[tuple[Use | Sign, str]]) -> Lexicon:
        return replace(self, uses=self.uses.union(uses))

    def realised(self, stem: str) -> str:
        """A random variable X and its value x are one name."""
        letter = stem.removesuffix("bar").removesuffix("tilde")
        return stem.lower() if self.has(Use.RANDOM, letter) else stem

    def locate(self, name: Name, bound: Collection[str] = ()) -> Place:
        """Decide whether a subscript picks an element, as in y_i, or is part of the name, as in n_0."""
        name = name.without("prime") if name.accents and self.has(Sign.PRIMED, name.key) else name
        stem = self.realised(name.stem)
        if not name.subscript and not name.turn:
            return Place(stem)
        label = Place(name.key.replace(name.stem, stem, 1))

        def is_index(own: Name) -> bool:
            return (
                self.has(Use.INDEX, own.key)
                or own.key in bound
                or bool(own.label and self.locate(own, bound)[1])
            )

        turns = (Formula(name.iteration),) if any(map(is_index, Formula(name.iteration).names)) else ()
        if name.turn and not (turns and name.letter in DATA_LETTERS):
            stem += "^()" if turns else f"^{name.turn}"
        names = [token.value for token in name.subscript if token.type == "NAME"]
        indexed = [is_index(own) for own in names]
        worded = len(names) == len(name.subscript) > 2 and not all(indexed)
        if worded or (any(own.is_word for own in names) and not any(indexed)):
            return label
        parts = _subscripts(name.subscript)
        dotted = [not own.tokens[1:] and own.tokens[0].type in ("TIMES", "STOP") for own in parts]
        if any(dotted):  # a total or a mean over the subscripts that are dots
            kept = tuple(own for own, dot in zip(parts, dotted, strict=True) if not dot)
            if all(own.name and is_index(own.name) for own in kept):
                return Place(f"{stem}_{''.join('.' if dot else '*' for dot in dotted)}", kept)
        elif any(indexed):
            if parts[0].tokens[0].type == "OPEN" or not all(own.readable for own in parts):
                raise ReadError(f"the subscript of {name.stem} is not read")
            return Place(stem, (*parts, *turns))
        if turns:
            return Place(stem + f"_{name.label}" * bool(name.label), turns)
        if re.fullmatch(r"\d\d", name.label) and Symbol(stem, 2) in self.vectors:
            parts = tuple(Formula([name.subscript[0]._replace(value=digit)]) for digit in name.label)
        counted = all(
            t.type in ("NUMBER", "SIGN", "SEP") or (t.type == "NAME" and self.has(Use.SIZE, t.value.key))
            for t in name.subscript
        )
        known = Symbol(stem, len(parts)) in self.vectors or (len(parts) == 1 and self.has(Use.BARRED, stem))
        from_one = name.label != "0" or self.has(Use.FROM_ZERO, stem)
        return Place(stem, parts) if parts and counted and known and from_one else label

    def extent(self, vector: Symbol, axis: int) -> Formula | None:
        """The last value of one subscript of a vector, if anything has said what it is."""
        letter = self.vectors.get(vector, ("",) * (axis + 1))[axis]
        return self.extents.get((vector, axis)) or self.extents.get(letter)

    def extend(self, displays: Iterable[Display]) -> Lexicon:
        """The lexicon that has seen these displays too. What it knew before stands."""
        displays = list(displays)
        lexicon = self.noting(use for display in displays for use in _uses(display))
        lexicon = lexicon._with_signs([own for display in displays for own in display.statements])
        vectors, ranges, limits, uses = dict(self.vectors), dict(self.extents), {}, set()
        for display in displays:
            stated = [
                r for r in display.ranges if r.first == 1 and r.last and lexicon.has(Use.INDEX, r.letter)
            ]
            for statement in display.statements:
                after = [own for own in stated if own.name.position > statement.sides[-1].position]
                lasts = {own.letter: own.last for own in (*stated, *reversed(after)) if own.last}
                for vector, letters in lexicon._elements(
                    own for side in statement.sides for own in side.names
                ):
                    if not all(vectors.get(vector, ("",))):
                        vectors[vector] = letters
                    ranges = {
                        (vector, at): lasts[own] for at, own in enumerate(letters) if own in lasts
                    } | ranges
                ranges = lasts | ranges
                for items in (own for side in statement.sides for own in side.walk()):
                    for axis, last in lexicon._limits(items):
                        if axis not in limits or last is _SAMPLE_SIZE:
                            limits[axis] = last
        for vector, length in (own for display in displays for own in lexicon._of_chances(display)):
            vectors.setdefault(vector, ("",))
            limits.setdefault((vector, 0), length)
        lexicon = Lexicon(lexicon.uses, vectors, limits | ranges)
        for statement in (own for display in displays for own in display.statements):
            for use, name in _arguments(statement, lexicon):
                with suppress(ReadError):
                    uses.add((use, lexicon.locate(name).stem))
        return lexicon.noting(uses)

    def _with_signs(self, statements: Sequence[Statement]) -> Lexicon:
        """What one statement shows to be a matrix may show more in the others."""
        lexicon = self
        for _ in range(3):
            before, lexicon = (
                lexicon,
                lexicon.noting(own for said in statements for own in signs_in(said, lexicon.has)),
            )
            if len(lexicon.uses) == len(before.uses):
                break
        return lexicon

    def _of_chances(self, display: Display) -> Iterator[tuple[Symbol, Formula]]:
        """The vectors in a Dirichlet or a multinomial line, with their length."""
        for statement in (own for own in display.statements if own.relations == ("~",)):
            with suppress(ReadError):
                law = vector_law(statement.sides[1])
                if law and law.kind != "Categorical" and (law.is_dotted or not law.entries[1:]):
                    names = [own for own in law.entries[0].names if own.label == "1" * law.is_dotted]
                    for name in (*statement.sides[0].names[:1], *names):
                        yield Symbol(self.realised(name.stem), 1), law.length

    def _elements(
        self, names: Iterable[Name], bound: Collection[str] = ()
    ) -> Iterator[tuple[Symbol, tuple[str, ...]]]:
        for name in names:
            with suppress(ReadError):
                if (place := self.locate(name, bound)).subscripts:
                    yield (
                        place.symbol(),
                        tuple(own * (self.has(Use.INDEX, own) or own in bound) for own in place.letters),
                    )

    def _limits(self, items: Sequence[Item]) -> Iterator[tuple[tuple[Symbol, int], Formula]]:
        """How far the sums among some items run along each vector."""
        for at, item in enumerate(items):
            if (
                (letter := index_of(item))
                and isinstance(item, Operator)
                and item.below
                and (last := item.above)
            ):
                if letter != "n" and any(own.key == "n" for own in last.names):
                    last = _SAMPLE_SIZE
                elif [own.value for own in item.below.tokens[1:]] != ["=", "1"] or not (
                    last.name or last.numeral
                ):
                    continue
                for vector, letters in self._elements(joined(items[at + 1 :]).names, [letter]):
                    yield from (((vector, axis), last) for axis, own in enumerate(letters) if own == letter)


_SAMPLE_SIZE = Formula([Token("NAME", Name("n"), 0)])


def index_of(item: Item) -> str | None:
    """The letter under a sum or a product sign."""
    below = item.below if isinstance(item, Operator) and item.name in ("sum", "product") else None
    return below.tokens[0].value.key if below and below.tokens and below.tokens[0].type == "NAME" else None


def _subscripts(tokens: Sequence[Token]) -> tuple[Formula, ...]:
    if all(token.type in ("NAME", "NUMBER", "TIMES", "STOP") for token in tokens):
        return tuple(Formula([token]) for token in tokens)
    return tuple(own for own in Formula(tokens).listed if own.tokens) or (Formula(tokens),)


def _uses(display: Display) -> Iterator[tuple[Use, str]]:
    """What can be seen without knowing which subscripts pick elements."""
    labels = {own.label for statement in display.statements for side in statement.sides for own in side.names}
    for own in display.ranges:
        if own.first == 1 and own.last and own.letter in _RANGED and (own.letter != "n" or "n" in labels):
            yield Use.INDEX, own.letter
            yield from ((Use.SIZE, name.key) for name in own.last.names)
    for statement in display.statements:
        if statement.relations[:1] == ("~",) and (names := statement.sides[0].names):
            yield from [(Use.RANDOM, names[0].letter)] * (names[0].letter in _CAPITALS)
        for side in statement.sides:
            for at, token in enumerate(side.tokens):
                after = side.tokens[at + 1 : at + 7]
                is_inverted = [own.value for own in after[:5]] == ["^", "", "-", "1", ""] and after[5:]
                if is_inverted and token.type == "NAME" and token.value.letter in FUNCTION_LETTERS:
                    after = after[5:]
                kind = after[0].type if after else ""
                if token.type == "NAME" and kind != "OPEN" and (token.value.key, kind) != ("d", "NAME"):
                    yield Use.BARE, token.value.key
            for name in side.names:
                if "bar" in name.accents:
                    yield from [(Use.BARRED, name.letter)] * (name.letter in DATA_LETTERS)
                    yield Use.GROUP, name.label.strip(".,")
                elif re.fullmatch(r"[ijkt]-1", name.label):
                    yield Use.FROM_ZERO, name.stem
            for items in side.walk():
                yield from _uses_in_sums(items)


def _uses_in_sums(items: Sequence[Item]) -> Iterator[tuple[Use, str]]:
    for at, item in enumerate(items):
        if isinstance(item, Factor) and isinstance(item.base, Name) and not item.base.squared:
            yield Use.UNSQUARED, item.base.key
        if (letter := index_of(item)) and isinstance(item, Operator) and item.below:
            indexed = [own for own in joined(items[at + 1 :]).names if own.label == letter]
            yield from [(Use.INDEX, letter)] * (bool(indexed) and letter in _RANGED)
            yield from ((Use.SIZE, own.key) for own in (item.above.names if item.above else ()))
            if [own.value for own in item.below.tokens[1:]] == ["=", "0"]:
                yield from ((Use.FROM_ZERO, own.stem) for own in indexed)
            if any(map(index_of, items[at + 1 : at + 2])) and not item.above:
                yield Use.GROUP, letter


def _arguments(statement: Statement, lexicon: Lexicon) -> Iterator[tuple[Use, Name]]:
    """The names that stand where only a variable can, and the squares that stand where a variance does."""
    found: list[Name | None] = []
    for items in (own for side in statement.sides for own in side.walk()):
        for at, item in enumerate(items):
            if isinstance(item, Derivative):
                found += item.variables
                yield from ((Use.SQUARE, own) for own in item.variables if own.squared)
            elif isinstance(item, Integral) and (name := item.variable.name):
                yield from ((Use.ARGUMENT, name), (Use.INTEGRATED, name))
            elif isinstance(item, Factor) and item.name and item.name.squared and item.name.letter in "sS":
                yield Use.SQUARE, item.name
            elif call := call_at(items, at):
                names = [part.name for part in call.group.parts]
                family = (
                    family_spelt(call.name.letter) if call.group.separators or call.name.is_word else None
                )
                if call.name.letter in ("p", "L", "ell", "l") or (
                    call.name.letter in ("f", "pi") and names[1:]
                ):
                    found += names
                    yield from ((Use.SQUARE, own) for own in names if own and own.squared)
                elif family:
                    subject = names[:1] if call.group.before_the_bar < len(names) else []
                    is_variance = list(family.parameters)[-1] in ("variance", "scale2")
                    spreads = [
                        own.name
                        for inner in call.group.parts[-1].walk()
                        for own in inner
                        if isinstance(own, Factor) and own.name and own.name.letter in SPREADS
                    ]
                    squares = [*subject, *([names[-1], *spreads] if is_variance else ())]
                    yield from ((Use.SQUARE, own) for own in squares if own and own.squared)
                    chances = names if "p" in family.parameters or family.name == "Beta" else []
                    yield from ((Use.VARIABLE, own) for own in chances if own and own.key == "pi")
                    if statement.relations[:1] == ("~",) and names[-1] and names[-1].letter in "sS":
                        yield Use.VARIABLE, names[-1]
    for name in filter(None, found):
        yield from [(Use.ARGUMENT, name)] * (not name.accents)
        yield from [(Use.VARIABLE, name)] * (name.key in ("e", "pi"))
    if statement.is_inequality:
        first = [own.name for own in statement.sides[0].listed]
        middle = [side.name for side in statement.sides[1:-1]]
        yield from (
            (Use.VARIABLE, own)
            for own in (*first, *middle)
            if own and (own.key in ("e", "pi") or own.upright)
        )
        for name in filter(None, first):
            if statement.relations == ("∈",) and statement.sides[1].tex.startswith(r"\mathbb{R}"):
                yield Use.REAL, name
            elif statement.relations == (">",) and name.squared and name.letter in SPREADS:
                yield from [(Use.SQUARE, name)] * (not lexicon.has(Use.UNSQUARED, name.key))
