"""The syntax of one side of a relation.

A formula is a signed sum of monomials, each a flat list of items. What juxtaposition means, and how far a
sum, a logarithm or a slash reaches, depends on what the names are, and is settled in reading. What stands in
a bracket is parsed only when it is asked for, so a bracket that cannot be read spoils nothing around it.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

from bayesteps.syntax.errors import ReadError
from bayesteps.syntax.names import Name, Token, names_in, with_depths
from bayesteps.syntax.repairs import paired, with_series
from bayesteps.syntax.typeset import written

BARS = ("|", "‖")


@dataclass(frozen=True)
class Group:
    bracket: str  # empty for TeX's braces
    parts: tuple[Formula, ...]
    separators: tuple[str, ...]  # commas, semicolons, bars and relations

    @property
    def before_the_bar(self) -> int:
        """How many of the parts stand before the first | or semicolon."""
        return next((at + 1 for at, mark in enumerate(self.separators) if mark in "|;"), len(self.parts))

    @property
    def holds_a_relation(self) -> bool:
        return self.bracket != "matrix" and any(mark not in ",;|" for mark in self.separators)


@dataclass(frozen=True)
class Command:
    name: Literal["fraction", "binomial", "root", "mean"]
    arguments: tuple[Formula, ...]


class Mark(NamedTuple):
    """What follows a factor."""

    kind: str  # POWER, SUBSCRIPT, BANG, TRANSPOSE or PRIME
    formula: Formula


@dataclass(frozen=True, eq=False)
class Item:
    """On its own, this is a multiplication sign or a slash."""

    tokens: Sequence[Token]

    @property
    def kind(self) -> str:
        return self.tokens[0].type


@dataclass(frozen=True, eq=False)
class Factor(Item):
    base: Name | Group | Command | Token
    marks: tuple[Mark, ...] = ()

    @cached_property
    def name(self) -> Name | None:
        """The name, if the factor is just a name or its square."""
        if isinstance(self.base, Group) and len(self.base.parts) == 1 and self.base.bracket not in BARS:
            inner = self.base.parts[0].name
            if inner and not inner.squared and _is_square(self.marks):
                return replace(inner, squared=True)
            return None if self.marks else inner
        return self.base if isinstance(self.base, Name) and not self.marks else None

    @property
    def numeral(self) -> str | None:
        return self.tokens[0].value if self.kind == "NUMBER" and not self.marks else None


@dataclass(frozen=True, eq=False)
class Operator(Item):
    """A sum, a product, a function or an extremum, without its argument."""

    name: str
    below: Formula | None
    above: Formula | None


@dataclass(frozen=True, eq=False)
class Integral(Item):
    below: Formula | None
    above: Formula | None
    integrand: Formula | None
    variable: Factor


@dataclass(frozen=True, eq=False)
class Derivative(Item):
    """d/dx, ∂_x or ∂²f/∂μ∂σ². With no `top`, it applies to what follows."""

    top: Formula | None
    variables: tuple[Name, ...]


class Monomial(NamedTuple):
    negative: bool
    items: tuple[Item, ...]


class Call(NamedTuple):
    name: Name
    group: Group


@dataclass(frozen=True, eq=False)
class Formula:
    tokens: Sequence[Token] = ()
    position: int = 0
    shown: str = ""  # LaTeX to show in place of the tokens

    @cached_property
    def _parsed(self) -> tuple[Monomial, ...] | str:
        try:
            return tuple(_Parser(with_series(paired(self.tokens))).monomials())
        except ReadError as error:
            return str(error)

    @property
    def monomials(self) -> tuple[Monomial, ...]:
        if isinstance(self._parsed, str):
            raise ReadError(self._parsed)
        return self._parsed

    @property
    def readable(self) -> bool:
        return not isinstance(self._parsed, str)

    @cached_property
    def tex(self) -> str:
        """The formula as it was written, without macros, layout or decoration."""
        return self.shown or written(self.tokens)

    @cached_property
    def names(self) -> tuple[Name, ...]:
        return tuple(names_in(self.tokens))

    @cached_property
    def items(self) -> tuple[Item, ...]:
        """The items of a formula that is one monomial with no sign, looking through TeX's braces."""
        if not self.readable or len(self.monomials) != 1 or self.monomials[0].negative:
            return ()
        match self.monomials[0].items:
            case (Factor(base=Group("", (inner,), _), marks=()),):
                return inner.items
        return self.monomials[0].items

    @property
    def factor(self) -> Factor | None:
        return self.items[0] if len(self.items) == 1 and isinstance(self.items[0], Factor) else None

    @cached_property
    def name(self) -> Name | None:
        return self.factor.name if self.factor else None

    @property
    def numeral(self) -> str | None:
        return self.factor.numeral if self.factor else None

    @cached_property
    def call(self) -> Call | None:
        """``f`` and the bracket, if the formula is just ``f(...)``."""
        found = call_at(self.items, 0) if len(self.items) == 2 else None
        return found if found and found.group.bracket in "([" and not marks_of(self.items[1]) else None

    @cached_property
    def listed(self) -> list[Formula]:
        """The members of a list such as ``a, b``."""
        members: list[list[Token]] = [[]]
        for token, depth in with_depths(self.tokens):
            if (token.type, token.value, depth) == ("SEP", ",", 0):
                members.append([])
            else:
                members[-1].append(token)
        return [self] if len(members) == 1 else [Formula(member, self.position) for member in members]

    def walk(self) -> Iterator[tuple[Item, ...]]:
        """The items of every monomial that can be parsed, at any depth."""
        return iter(self._walked)

    @cached_property
    def _walked(self) -> list[tuple[Item, ...]]:
        found = []
        for _, items in self.monomials if self.readable else ():
            found += [
                items,
                *(own for item in items for inner in _inside(item) if inner for own in inner.walk()),
            ]
        return found

    @cached_property
    def calls(self) -> list[Call]:
        """Every name with a bracket after it, at any depth."""
        return [own for items in self.walk() for at in range(len(items)) if (own := call_at(items, at))]

    @property
    def has_calculus(self) -> bool:
        return any(isinstance(own, Derivative | Integral) for items in self.walk() for own in items)

    def respelt(self, spell: Callable[[Name], Name]) -> Formula:
        """With each name replaced. Those in subscripts stay."""
        tokens = [own._replace(value=spell(own.value)) if own.type == "NAME" else own for own in self.tokens]
        return Formula(tokens, self.position)

    @property
    def as_group(self) -> Group | None:
        """Its parts, as they would be between brackets."""
        return group_of(self.bracketed().monomials[0].items[0])

    def bracketed(self, before: Token | None = None) -> Formula:
        """``(formula)``, perhaps after a name or a function."""
        opening, closing = Token("OPEN", "(", self.position), Token("CLOSE", "(", self.position)
        return Formula([*filter(None, [before]), opening, *self.tokens, closing], self.position)


ZERO = Formula([Token("NUMBER", "0", 0)])


def _inside(item: Item) -> list[Formula | None]:
    match item:
        case Factor(base=base, marks=marks):
            inner = (
                base.parts if isinstance(base, Group) else base.arguments if isinstance(base, Command) else ()
            )
            return [*inner, *(mark.formula for mark in marks)]
        case Operator():
            return [item.above, item.below and Formula(item.below.tokens[2:])]
        case Integral():
            return [item.below, item.above, item.integrand]
    return [item.top] if isinstance(item, Derivative) else []


def marks_of(item: Item) -> tuple[Mark, ...]:
    return item.marks if isinstance(item, Factor) else ()


def group_of(item: Item) -> Group | None:
    return item.base if isinstance(item, Factor) and isinstance(item.base, Group) else None


def call_at(items: Sequence[Item], at: int) -> Call | None:
    """The name and the bracket after it, if they stand at this place."""
    match items[at : at + 2]:
        case [Factor(base=Name() as name, marks=()), Factor(base=Group() as group)] if group.bracket not in (
            *BARS,
            "matrix",
        ):
            inner = None if group.bracket or not group.parts[0].factor else group_of(group.parts[0].factor)
            if inner and inner.bracket not in BARS and not marks_of(group.parts[0].items[0]):  # Γ{(a)}
                return Call(name, inner)
            return Call(name, group) if group.bracket or name.letter == "Gamma" else None
    return None


def joined(items: Sequence[Item]) -> Formula:
    return Formula([token for item in items for token in item.tokens])


def _is_square(marks: Sequence[Mark]) -> bool:
    return len(marks) == 1 and marks[0].kind == "POWER" and marks[0].formula.numeral == "2"


def _is_d(token: Token, letters: Sequence[str] = ("d",)) -> bool:
    return token.type == "NAME" and token.value.key in letters


class _Parser:
    def __init__(self, tokens: Sequence[Token]) -> None:
        self.tokens, self.at = tokens, 0

    def peek(self, ahead: int = 0) -> str:
        return self.tokens[self.at + ahead].type if self.at + ahead < len(self.tokens) else ""

    def next(self) -> Token:
        if not self.peek():
            raise ReadError("the formula, or a bracket in it, is empty or ends too soon")
        self.at += 1
        return self.tokens[self.at - 1]

    def monomials(self) -> Iterator[Monomial]:
        while True:
            negative = False
            while self.peek() == "SIGN":
                negative ^= self.next().value == "-"
            items = [self.item()]
            while self.peek() not in ("", "SIGN"):
                items.append(self.item())
            yield Monomial(negative, tuple(items))
            if not self.peek():
                return

    def item(self) -> Item:
        start, token = self.at, self.next()
        base: Name | Group | Command | Token
        match token.type:
            case "TIMES" | "SLASH":
                return Item([token])
            case "OPERATOR":
                below, above = self.limits()
                return Operator(self.tokens[start : self.at], token.value, below, above)
            case "INTEGRAL":
                return self.integral(start)
            case "NAME" if token.value.letter in ("partial", "nabla") and token.value.subscript:
                if variable := Formula(token.value.subscript).name:
                    order = 1 + (written(self.tokens[self.at : self.at + 4]) == "^{2}")
                    self.at += 4 * (order - 1)
                    return Derivative(self.tokens[start : self.at], None, (variable,) * order)
                base = token.value
            case "NAME":
                base = token.value
            case "NUMBER" | "INFINITY" | "DOTS" | "WORDS" | "SET":
                base = token
            case "OPEN":
                base = self.group(token)
            case "COMMAND":
                base = Command(
                    token.value, tuple(self.argument() for _ in range(1 + (token.value != "mean")))
                )
                if base.name == "fraction" and (found := _derivative(*base.arguments)):
                    return Derivative(self.tokens[start : self.at], *found)
            case "ERROR":
                raise ReadError(token.value)
            case _:
                raise ReadError(f"{written([token]) or 'a break'} is not read where it stands")
        marks = self.marks()
        if isinstance(base, Name) and _is_square(marks):
            base, marks = replace(base, squared=True), ()
        return Factor(self.tokens[start : self.at], base, marks)

    def marks(self) -> tuple[Mark, ...]:
        marks = []
        while self.peek() in ("POWER", "SUBSCRIPT", "BANG", "TRANSPOSE", "PRIME"):
            kind, value, position = self.next()
            below = Formula(value if kind == "SUBSCRIPT" else (), position)
            marks.append(Mark(kind, self.argument() if kind == "POWER" else below))
        return tuple(marks)

    def limits(self) -> tuple[Formula | None, Formula | None]:
        found = dict(self.marks())
        return found.get("SUBSCRIPT"), found.get("POWER")

    def enclosed(self) -> Sequence[Token]:
        """The tokens up to the bracket that closes the one just passed."""
        start, depth = self.at, 1
        while depth:
            kind = self.next().type
            depth += (kind == "OPEN") - (kind == "CLOSE")
        return self.tokens[start : self.at - 1]

    def argument(self) -> Formula:
        opening = self.next()
        inside = self.enclosed()
        infix = any(token.type == "INFIX" for token in inside)
        return Formula([opening, *inside, self.tokens[self.at - 1]] if infix else inside, opening.position)

    def group(self, opening: Token) -> Group | Command:
        parts: list[list[Token]] = [[]]
        marks, depth = [], 0
        inside = self.enclosed()
        norms = [own for own in inside if own[:2] == ("SYMBOL", r"\|")]
        for token in inside:
            if [token] == norms:  # Markdown's way to write one bar
                token = Token("SEP", "|", token.position)
            depth += (token.type == "OPEN") - (token.type == "CLOSE")
            if depth == 0 and token.type in ("SEP", "RELATION", "INFIX"):
                marks.append(token)
                parts.append([])
            else:
                parts[-1].append(token)
        formulas = tuple(Formula(part, opening.position) for part in parts)
        if [mark.type for mark in marks] == ["INFIX"]:
            return Command(marks[0].value, formulas)
        return Group(opening.value, formulas, tuple(mark.value for mark in marks))

    def integral(self, start: int) -> Integral:
        """Up to the d that closes it. One sign with several differentials is as many integrals."""
        below, above = self.limits()
        first, waiting, depth = self.at, 1, 0
        while waiting:
            if not self.peek():
                raise ReadError("an integral has no differential, such as dx, after its integrand")
            token = self.next()
            depth += (token.type == "OPEN") - (token.type == "CLOSE")
            closes = _is_d(token) and self.peek() in ("NAME", "OPEN")
            waiting += 0 if depth else (token.type == "INTEGRAL") - closes
        integrand, variable = self.tokens[first : self.at - 1], self.item()
        while below is None and self.peek(1) == "NAME" and _is_d(self.tokens[self.at]):
            integrand = self.tokens[start : self.at]
            self.next()
            variable = self.item()
        rest = self.at
        while not integrand and self.peek() not in ("", "SIGN"):  # ∫ dx f(x)
            self.item()
        integrand = integrand or self.tokens[rest : self.at]
        integrand = integrand[:-1] if integrand and integrand[-1].type == "TIMES" else integrand
        if not isinstance(variable, Factor):
            raise ReadError("the differential of an integral must be of one name, as in dx")
        return Integral(
            self.tokens[start : self.at], below, above, Formula(integrand) if integrand else None, variable
        )


def _derivative(top: Formula, bottom: Formula) -> tuple[Formula | None, tuple[Name, ...]] | None:
    """What stands after the d above the line, and the variables below it."""
    above, below, letters = top.tokens, bottom.items, ("d", "partial")
    if not (above and _is_d(above[0], letters) and below and len(below) % 2 == 0):
        return None
    marked = [token.type for token in above[1:5]] == ["POWER", "OPEN", "NUMBER", "CLOSE"]
    order, variables = above[3].value if marked else "1", []
    for d, item in zip(below[::2], below[1::2], strict=True):
        if not _is_d(d.tokens[0], letters) or not isinstance(item, Factor):
            return None
        repeated = len(below) == 2 and order in ("2", "3", "4")
        is_turned = [own.kind == "TRANSPOSE" or own.formula.tex == "T" for own in item.marks] == [True]
        name = item.base if is_turned and isinstance(item.base, Name) else item.name
        if repeated and len(d.tokens) == 1:  # dx², and not d²x
            name = Formula(item.tokens[:-4]).name if written(item.tokens[-4:]) == f"^{{{order}}}" else None
        variables += [name] * (int(order) if repeated else 1)
    if str(len(variables)) != order or not all(variables):
        return None
    rest = above[5 if marked else 1 :]
    return Formula(rest) if rest else None, tuple(filter(None, variables))
