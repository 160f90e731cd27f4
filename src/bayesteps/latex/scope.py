"""What a document, or a derivation, has said about its names. It holds syntax; `reading` gives it meaning."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import sympy as sp

from bayesteps.algebra.families import Family, family_spelt
from bayesteps.algebra.signs import INDEX_LETTERS
from bayesteps.latex import syntax as sx
from bayesteps.latex.errors import ReadError
from bayesteps.latex.statements import Display, Range, Side, Statement
from bayesteps.latex.syntax import Lone
from bayesteps.latex.tokens import Name, Token
from bayesteps.latex.tree import vector_key

SPREADS = re.compile(
    r"(sigma|tau|omega|[sS])(hat|bar|tilde|prime)*(\^\*)?"
)  # names whose squares are variances
DATA_LETTERS = ("y", "x", "Y", "X", "z", "Z")
_CONVENTION = re.compile(r"\s*\\?([A-Za-z-]+)\s*:\s*(\w+)\s*")
_DOTS = ("TIMES", "STOP")


class Place(NamedTuple):
    """A name, resolved: a plain variable, or an element of a vector with the tokens of each subscript."""

    stem: str
    subscripts: Sequence[Sequence[Token]] = ()

    def key(self, squared: bool = False) -> str:
        stem = self.stem + "^2" * squared
        return vector_key(stem, len(self.subscripts)) if self.subscripts else stem

    @property
    def letters(self) -> tuple[str, ...]:
        """Each subscript's letter, or nothing where the subscript is not a single name."""
        return tuple(p[0].value.key if len(p) == 1 and p[0].type == "NAME" else "" for p in self.subscripts)


@dataclass(eq=False)
class Definition:
    value: Side
    letters: tuple[str, ...] = ()  # the subscripts of w_j = ...
    parameters: list[Lone] | None = None  # the arguments of F(θ) = ...


@dataclass(eq=False)
class ModelLine:
    targets: list[Lone]
    givens: list[Lone]
    relation: str  # ~, = or ∝
    law: Side
    display: Display
    letter: str = "p"  # the h of h(θ) ∝ ...


@dataclass(eq=False)
class Scope:
    definitions: dict[str, Definition] = field(default_factory=dict)
    values: dict[str, Definition] = field(default_factory=dict)  # n = 10: true of one example only
    totals: list[tuple[Side, Side]] = field(default_factory=list)  # Σx_i = 0, assumed
    example_totals: list[tuple[Side, Side]] = field(default_factory=list)  # Σy_i = 217, of one example only
    lines: list[ModelLine] = field(default_factory=list)
    random: dict[str, ModelLine] = field(default_factory=dict)
    assumptions: list[Statement | Range] = field(default_factory=list)
    variants: dict[Family, str] = field(default_factory=dict)
    log_base: int | None = None
    declared: set[str] = field(default_factory=set)  # variables, whatever convention would make of them
    real: set[str] = field(default_factory=set)  # declared to be any real number
    squares: set[str] = field(default_factory=set)  # such as sigma^2, taken as one positive variable
    bare: set[str] = field(default_factory=set)  # names seen with no bracket after them
    barred: set[str] = field(default_factory=set)  # y, if ȳ is seen
    integrated: set[str] = field(default_factory=set)  # names seen in the differential of an integral
    unsquared: set[str] = field(default_factory=set)  # names seen other than as their squares
    matrices: set[str] = field(default_factory=set)
    vectors: dict[str, tuple[str, ...]] = field(default_factory=dict)  # with the subscripts first used
    indices: set[str] = field(default_factory=lambda: set(INDEX_LETTERS))
    sizes: set[str] = field(default_factory=lambda: {"n"})
    from_zero: bool = False  # whether y_0 is an element of y
    cache: dict[str, Any] = field(default_factory=dict)  # what was derived from all this; emptied on a change
    _ranges: dict[tuple[str, int] | str, Side] = field(default_factory=dict)
    _limits: dict[tuple[str, int], Side] = field(default_factory=dict)

    def locate(self, name: Name, bound: Collection[str] = ()) -> Place:
        """Decide whether a subscript picks an element, as in y_i, or is part of the name, as in n_0."""
        stem = self.realised(name.stem)
        label = Place(name.key.replace(name.stem, stem, 1))
        if not name.subscript or any(label.key(squared) in self.definitions for squared in (False, True)):
            return label
        tokens = [t for t in name.subscript if t.type not in _DOTS or not stem.endswith("bar")]
        names = [t.value for t in tokens if t.type == "NAME"]
        indexed = [own.key in self.indices or own.key in bound for own in names]
        worded = len(names) > 2 and len(names) == len(tokens) and not all(indexed)
        if worded or (any(own.upright and len(own.stem) > 1 for own in names) and not any(indexed)):
            return label
        if not tokens:
            return Place(stem)
        parts = _subscripts(tokens)
        if any(indexed):
            if any(t.type in (*_DOTS, "ERROR", "WORDS") for t in tokens) or tokens[0].type == "OPEN":
                raise ReadError(f"the subscript of {name.key} is not read", tokens[0].position)
            return Place(stem, parts)
        if len(tokens) == 1 and re.fullmatch(r"\d\d", name.label) and vector_key(stem, 2) in self.vectors:
            parts = [[tokens[0]._replace(value=digit)] for digit in name.label]
        counted = all(
            t.type in ("NUMBER", "SIGN", "SEP") or (t.type == "NAME" and t.value.key in self.sizes)
            for t in tokens
        )
        known = vector_key(stem, len(parts)) in self.vectors or (len(parts) == 1 and stem in self.barred)
        if counted and known and (name.label != "0" or self.from_zero):
            return Place(stem, parts)
        return label

    def realised(self, stem: str) -> str:
        """A random variable X and its value x are one name."""
        letter = stem.removesuffix("bar")
        return stem.lower() if letter in ("X", "Y", "Z", "Theta") and f"~{letter}" in self.declared else stem

    def key(self, lone: Lone) -> str:
        return self.locate(lone.name).key(lone.squared)

    def extent(self, key: str, axis: int) -> Side | None:
        """The last value of one subscript of a vector, if anything has said what it is."""
        letter = self.vectors.get(key, ("",) * (axis + 1))[axis]
        return self._ranges.get((key, axis)) or self._limits.get((key, axis)) or self._ranges.get(letter)

    def set_convention(self, text: str) -> bool:
        """Take in ``Gamma: scale`` or ``log: 10``. False if the text is nothing of that kind."""
        if not (match := _CONVENTION.fullmatch(text)):
            return False
        family, choice = family_spelt(match[1]), match[2]
        if match[1] == "log" and choice.isdecimal() and int(choice) > 1:
            self.log_base = int(choice)
        elif family and choice in family.variants:
            self.variants[family] = choice
        elif not family or choice != list(family.parameters)[-1]:
            raise ReadError(f"{text.strip()!r} is no convention; try 'Gamma: scale', 'N: sd' or 'log: 10'")
        self.cache.clear()
        return True

    def survey(self, display: Display) -> None:
        """Note how a display uses its names. This comes before anything in it is read."""
        before = self._extent_of_knowledge()
        for own in display.ranges:
            if (
                own.first == 1
                and own.last
                and own.letter in (*INDEX_LETTERS, "t", "l", "m", "g", "h", "r", "s")
            ):
                self.indices.add(own.letter)
                self._ranges.setdefault(own.letter, own.last)
                self.sizes.update(t.value.key for t in own.last.tokens if t.type == "NAME")
        for statement in display.statements:
            after = [r for r in display.ranges if r.name.position > statement.sides[-1].position]
            ranges = {
                r.letter: r.last for r in [*display.ranges, *reversed(after)] if r.last and r.first == 1
            }
            for side in statement.sides:
                if side.expr is not None:
                    self._survey_sympy(side.expr)
                    continue
                self._survey_tokens(side.tokens, ranges)
                for term in side.syntax.find_data("term") if side.readable else ():
                    self._survey_term(term.children)
        if before != self._extent_of_knowledge():
            self.cache.clear()

    def _extent_of_knowledge(self) -> list[int]:
        known = (
            self.squares,
            self.vectors,
            self.indices,
            self.matrices,
            self.declared,
            self._ranges,
            self._limits,
        )
        return [*map(len, known), self.from_zero]

    def _survey_sympy(self, expr: sp.Expr) -> None:
        for own in expr.atoms(sp.Indexed):
            self.vectors.setdefault(
                vector_key(own.base.name.replace("^2", ""), own.rank), tuple(map(str, own.indices))
            )
        symbols = expr.atoms(sp.Symbol)
        self.squares.update(own.name for own in symbols if own.name.endswith("^2"))
        self.declared.update(own.name for own in symbols if own.name in ("e", "pi"))
        self.real.update(
            own.name for own in symbols if own.name == "n" and own.is_real and not own.is_integer
        )

    def _survey_tokens(self, tokens: Sequence[Token], ranges: dict[str, Side]) -> None:
        for token, following in zip(tokens, [*tokens[1:], None], strict=False):
            if token.type != "NAME":
                continue
            name = token.value
            if following is None or following.type != "OPEN":
                self.bare.add(name.key)
            self.barred.update(letter for letter in DATA_LETTERS if name.stem == f"{letter}bar")
            if name.bold or (following and following.type == "TRANSPOSE"):
                self.matrices.add(name.key)
            self.from_zero |= bool(re.fullmatch(r"[ijkt]-1", name.label)) and not name.stem.endswith("bar")
            for key, axis, letter in self._vector_uses([token], ()):
                if letter in ranges:
                    self._ranges.setdefault((key, axis), ranges[letter])

    def _vector_uses(self, parts: Sequence[Any], bound: Collection[str]) -> Iterator[tuple[str, int, str]]:
        for token in (token for part in parts for token in sx.tokens_in(part) if token.type == "NAME"):
            try:
                place = self.locate(token.value, bound)
            except ReadError:
                continue
            if place.subscripts:
                if not all(self.vectors.get(place.key(), ("",))):
                    self.vectors[place.key()] = place.letters
                yield from ((place.key(), axis, letter) for axis, letter in enumerate(place.letters))

    def _survey_term(self, items: list[Any]) -> None:
        for at, item in enumerate(items):
            if sx.is_tree(item, "factor") and sx.is_token(item.children[0], "NAME"):
                own = sx.lone_factor(item)
                self.unsquared.update([] if own and own.squared else [item.children[0].value.key])
            if sx.is_tree(item, "operator") and item.children[0].type == "BIG":
                self._survey_sum(item, items[at + 1 :])
            elif found := sx.differentials(item):
                self._note_squares(found.variables)
                self._note_variables(found.variables)
            elif sx.is_tree(item, "integral") and (own := sx.lone_factor(item.children[-1])):
                self.integrated.add(own.name.key)
            elif (own := sx.lone_factor(item)) and own.squared and own.name.stem in ("s", "S"):
                self._note_squares([own])
            elif (name := sx.name_of(item)) and (
                group := sx.group_of(items[at + 1] if items[at + 1 :] else None)
            ):
                family = family_spelt(name.stem)
                if name.stem in ("L", "ell", "l", "p") and not group.postfix:
                    self._note_variables(map(sx.lone, group.parts))
                if family and (group.separators or len(name.stem) > 1):
                    self._survey_law(family, group)
                elif (
                    name.stem in ("p", "f", "pi")
                    and not group.postfix
                    and (group.separators or name.stem == "p")
                ):
                    self._note_squares([sx.lone(part) for part in group.parts])

    def _note_variables(self, found: Iterable[Lone | None]) -> None:
        self.declared.update(own.name.key for own in found if own and own.name.key in ("e", "pi"))

    def _survey_law(self, family: Family, group: sx.Group) -> None:
        self._note_variables(
            map(sx.lone, group.parts) if "p" in family.parameters or family.name == "Beta" else ()
        )
        if group.separators[:1] in (["|"], [";"]):
            self._note_squares([sx.lone(group.parts[0])])
        if list(family.parameters)[-1] in ("variance", "scale2") and family not in self.variants:
            inside = map(sx.lone_factor, group.parts[-1].find_data("factor"))
            self._note_squares([own for own in inside if own and SPREADS.fullmatch(own.name.stem)])
            self._note_squares([sx.lone(group.parts[-1])])

    def _note_squares(self, found: Sequence[Lone | None]) -> None:
        for own in found:
            if own and own.squared and not any(t.type == "ERROR" for t in own.name.subscript):
                with suppress(ReadError):
                    self.squares.add(self.key(own))

    def _survey_sum(self, operator: Any, body: list[Any]) -> None:
        _, below, above = operator.children
        if below is None or not below.value or below.value[0].type != "NAME":
            return
        letter, start = below.value[0].value.key, [t.value for t in below.value[1:]]
        self.from_zero |= start == ["=", "0"]
        uses = [(key, axis) for key, axis, own in self._vector_uses(body, [letter]) if own == letter]
        last = sx.content(above) if above is not None else None
        names = [t for t in sx.tokens_in(last) if t.type == "NAME"]
        self.sizes.update(t.value.key for t in names)
        if last is not None and any(t.value.key == "n" for t in names):
            self._limits.update(dict.fromkeys(uses, _SAMPLE_SIZE))
        elif last is not None and start == ["=", "1"] and (sx.lone(last) or sx.number_in(last)):
            for use in uses:
                self._limits.setdefault(use, Side([next(sx.tokens_in(last))]))


_SAMPLE_SIZE = Side([Token("NAME", Name("n"), 0)])


def _subscripts(tokens: list[Token]) -> list[list[Token]]:
    if all(token.type in ("NAME", "NUMBER") for token in tokens):
        return [[token] for token in tokens]
    parts: list[list[Token]] = [[]]
    for token in tokens:
        if token.type == "SEP":
            parts.append([])
        else:
            parts[-1].append(token)
    return parts
