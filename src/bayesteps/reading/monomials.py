"""Reading one monomial: how far each slash, function, sum, product and derivative reaches."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from bayesteps import terms as tm
from bayesteps.reading import calculus, extrema, sample
from bayesteps.reading.applications import Application, application, defined_at, indicator
from bayesteps.reading.lexicon import Use, index_of
from bayesteps.reading.reader import Option, Reader
from bayesteps.reading.shapes import is_transpose
from bayesteps.syntax.alphabet import EXTREMA, GREEK, shown
from bayesteps.syntax.errors import ReadError
from bayesteps.syntax.formulas import (
    BARS,
    Call,
    Command,
    Derivative,
    Factor,
    Formula,
    Group,
    Item,
    Mark,
    Operator,
    group_of,
    joined,
    marks_of,
)
from bayesteps.syntax.names import Name, names_in
from bayesteps.terms import Term, Variable
from bayesteps.terms.arithmetic import INFINITY, ONE, PI, multiply, number
from bayesteps.terms.binders import substitute
from bayesteps.terms.expectations import is_law
from bayesteps.terms.symbols import Symbol

_INFIXES = ("times", "slash")
_PREFIXES = ("function", "repeated", "derivative", "extremum")


class Unit(NamedTuple):
    """A factor (its kind is value, bracket or density), one of the infixes, or one of the prefixes."""

    kind: str
    items: Sequence[Item]
    applied: Application | None = None

    @property
    def names(self) -> set[str]:
        """Those that no sum inside it binds."""
        text = joined(self.items)
        bound = {
            (id(token), letter)
            for items in (text.walk() if self.kind != "repeated" else ())
            for at, own in enumerate(items)
            if isinstance(own, Operator) and own.name in ("sum", "product")
            for letter in [index_of(own)] * bool(index_of(own)) or "ijk"
            for token in joined(items[at:]).tokens
        }
        return {
            own.key for token in text.tokens for own in names_in([token]) if (id(token), own.key) not in bound
        }


def _unit(reader: Reader, items: Sequence[Item], at: int) -> Unit:
    item = items[at]
    if isinstance(item, Operator):
        kind = (
            "repeated"
            if item.name in ("sum", "product")
            else "extremum"
            if item.name in EXTREMA
            else "function"
        )
        return Unit(kind, [item])
    if isinstance(item, Derivative):
        return Unit("value" if item.top else "derivative", [item])
    if type(item) is Item:
        return Unit(item.kind.lower(), [item])
    if items[at + 1 :] and (found := application(reader, items, at)):
        return Unit(found.kind, items[at : at + 2], found)
    group = group_of(item)
    return Unit("bracket" if group and group.bracket not in BARS else "value", [item])


class Monomial:
    """Each method reads some of the units, and says where it stopped."""

    def __init__(self, reader: Reader, items: Sequence[Item]) -> None:
        self.units: list[Unit] = []
        self.indices: set[Symbol] = set()  # of its sums
        at = 0
        while at < len(items):
            self.units.append(_unit(reader, items, at))
            at += len(self.units[-1].items)

    def product(self, reader: Reader, at: int = 0, end: int | None = None) -> Term:
        factors: list[Term] = []
        end = len(self.units) if end is None else end
        while at < end:
            unit = self.units[at]
            if factors:
                _require_unambiguous(reader, self.units[at - 1], unit, self.units[at + 1 : end])
            elif unit.kind in _INFIXES:
                raise ReadError("an operator has nothing before it")
            if unit.kind == "slash":
                advice = r"the slash reaches further or less far (write \frac, or bracket its denominator)"
                term, at = self._run(reader, at + 1, end, advice, (*_PREFIXES, "density"))
                factors.append(reader.as_a_number(term) ** number(-1))
            else:
                term, at = self._operand(reader, at + (unit.kind == "times"), end)
                factors.append(term)
        return multiply(factors)

    def _operand(self, reader: Reader, at: int, end: int) -> tuple[Term, int]:
        if at >= end or self.units[at].kind in _INFIXES:
            raise ReadError("an operator or a function has nothing after it")
        unit = self.units[at]
        match item := unit.items[0]:
            case Operator() if unit.kind == "extremum":
                group = None if item.below or at + 1 == end else group_of(self.units[at + 1].items[0])
                end = at + 2 if group else end
                return self._extremum(reader, item, at, end), end
            case Operator():
                return (self._repeated if unit.kind == "repeated" else self._function)(reader, item, at, end)
            case Derivative(top=None):
                bracket = (
                    self.units[at + 1] if at + 1 < end and self.units[at + 1].kind == "bracket" else None
                )
                is_a_row = at + 1 < end and any(
                    is_transpose(own) or (bracket and own.kind == "PRIME")
                    for own in marks_of(self.units[at + 1].items[0])
                )
                first = at + 2 if bracket and not is_a_row else end
                stop = self._choose(
                    reader,
                    at,
                    "the derivative reaches further (bracket all that it takes)",
                    first,
                    [end] if is_a_row else [end, min(at + 2, end)],
                )
                return differentiated(reader, self._text(at + 1, stop), item.variables), stop
            case Derivative(top=Formula() as top):
                return differentiated(reader, top, item.variables), at + 1
        following = self.units[at + 1].items[0] if at + 1 < end else None
        after_two = at and self._text(at - 1, at + 1).tex == r"2 \pi"
        if after_two and self._choose(
            reader, at, "the π in 2π is the variable", reader.factor(item) != PI, [False]
        ):
            return PI, at + 1
        is_d = isinstance(item, Factor) and item.name and item.name.key == "d" and not unit.applied
        if is_d and following and following.kind == "NAME" and not reader.context.lexicon.has(Use.BARE, "d"):
            reason = "a differential stands outside an integral or a derivative"
            return reader.unknown(self._text(at, at + 2).tokens, reason), at + 2
        return unit.applied.meaning(reader) if unit.applied else reader.factor(item), at + 1

    def _extremum(self, reader: Reader, operator: Operator, at: int, end: int) -> Term:
        reason = "it holds a limit or an extremum"
        if not reader.choose("extrema", False, [Option(True, "free", "")]):
            try:
                return extrema.extremum(reader, operator, self._text(at + 1, end))
            except ReadError as error:
                reason = str(error)
        return reader.unknown(self._text(at, end).tokens, reason)

    def _text(self, at: int, end: int) -> Formula:
        return joined([item for unit in self.units[at:end] for item in unit.items])

    def _choose[T](self, reader: Reader, at: int, meaning: str, usual: T, others: Iterable[T]) -> T:
        site = (self.units[at].items[0].tokens[0].position, meaning)
        return reader.choose(site, usual, [Option(own, "notation", meaning) for own in others])

    def _run(
        self, reader: Reader, at: int, end: int, meaning: str, stops: tuple[str, ...]
    ) -> tuple[Term, int]:
        """Factors side by side, up to one of the `stops` or an exponential; another run may be meant."""
        starts = [at]
        factors: list[Term] = []
        while not factors or (starts[-1] < end and self.units[starts[-1]].kind not in _INFIXES):
            term, after = self._operand(reader, starts[-1], end)
            factors.append(term)
            starts.append(after)
        later = [self.units[start] for start in starts[1:-1]]
        usual = next(
            (
                k + 1
                for k, own in enumerate(later)
                if own.kind in stops or _is_exponential(own) or own.items[0].kind == "INTEGRAL"
            ),
            len(factors),
        )
        count = self._choose(reader, at - 1, meaning, usual, [len(factors), *range(1, min(len(factors), 5))])
        return multiply(factors[:count]), starts[count]

    def _function(self, reader: Reader, operator: Operator, at: int, end: int) -> tuple[Term, int]:
        if operator.name == "logit" and operator.above and operator.above.tex == "- 1":
            operator = replace(operator, name="expit", above=None)
        name, outside = operator.name, []
        meaning = rf"\{name} reaches further or less far (bracket its whole argument)"
        following = (
            self.units[at + 1].items[0] if at + 1 < end and self.units[at + 1].kind == "bracket" else None
        )
        if isinstance(following, Factor):
            marks, at = following.marks, at + 2
            if [own.kind for own in marks] == ["POWER"]:  # log(x)^2
                usual = name not in ("log", "ln") or marks[0].formula.numeral == "2"
                if name == "exp" or self._choose(reader, at - 1, meaning, usual, [not usual]):
                    outside, marks = list(marks), ()
            argument = reader.factor(replace(following, marks=marks))
        elif name == "exp" and operator.above:  # exp^{x}
            return tm.Call("exp", reader.formula(operator.above)), at + 1
        else:
            argument, at = self._run(reader, at + 1, end, meaning, (*_PREFIXES, "bracket", "density"))
        if operator.above and name == "exp" and not operator.above.numeral:
            return tm.Call("exp", reader.formula(operator.above)) * argument, at
        if operator.above and not operator.above.numeral:
            raise ReadError(rf"the power on \{name} may mean its inverse; move it after the argument")
        powers = [Mark("POWER", operator.above)] if operator.above else []
        return reader.marked(_elementary(reader, operator, argument), powers + outside), at

    def _repeated(self, reader: Reader, operator: Operator, at: int, end: int) -> tuple[Term, int]:
        letter = self._index(reader, at, end)
        again = (
            k
            for k in range(at + 2, end)
            if self.units[k].kind == "repeated" and self._index(reader, k, end) == letter
        )
        limit = next(again, end)
        while limit < end and self.units[limit - 1].kind in (*_INFIXES, "function"):
            limit -= 1
        uses = [k for k in range(at + 1, limit) if letter in self.units[k].names]
        inner = {
            own for unit in self.units[at + 1 : max(uses, default=0)] if (own := index_of(unit.items[0]))
        }
        if operator.name == "sum" and any(
            own.kind == "repeated" for own in self.units[max(uses, default=end) : limit]
        ):
            inner |= {own for unit in self.units[at + 1 : limit] if (own := index_of(unit.items[0]))}
        uses += [k for k in range(at + 1, limit) if inner & self.units[k].names]
        least = max([at + 1, *uses]) + 1
        while least < limit and self.units[least - 1].kind in _PREFIXES:
            least += 1
        breaks = [k for k in range(least, limit) if self.units[k - 1].kind not in (*_INFIXES, *_PREFIXES)]
        if operator.name == "sum":
            stop = next((k for k in breaks if self.units[k].kind in _INFIXES and uses), limit)
        else:
            usual = next((k for k in breaks if self._ends_product(at, k, limit)), limit)
            meaning = "the product reaches further or less far (bracket it, or put other factors before it)"
            stop = self._choose(reader, at, meaning, usual, [limit, *breaks[:4]])
        if stop <= at + 1:
            raise ReadError(f"a {operator.name} has nothing after it")
        self.indices.add(Symbol(letter))
        return _ranged(reader, operator, letter, self.product(reader.binding(letter), at + 1, stop)), stop

    def _ends_product(self, start: int, at: int, limit: int) -> bool:
        """A density free of the index ends a product. So does a new symbol after a · or a bracket."""
        unit = self.units[at + (self.units[at].kind == "times" and at + 1 < limit)]
        inside, after = (
            {n for own in part for n in own.names} for part in (self.units[start:at], self.units[at:limit])
        )
        opening = self.units[start + 1].items[0]
        closed = (
            at == start + 2 and bool((group := group_of(opening)) and group.bracket) and not marks_of(opening)
        )
        return unit.kind == "density" or (
            (closed or self.units[at].kind == "times") and bool(after - inside - {"e", "pi"})
        )

    def _index(self, reader: Reader, at: int, end: int) -> str:
        """The index of a sum. A bare sum runs over the subscript that nothing else binds."""
        operator = self.units[at].items[0]
        assert isinstance(operator, Operator)
        if letter := index_of(operator):
            return letter
        inner = next((k for k in range(at + 1, end) if self.units[k].kind != "repeated"), end)
        until = next((k for k in range(inner, end) if self.units[k].kind == "repeated"), end)
        taken = {own for k in range(at + 1, inner) if (own := index_of(self.units[k].items[0]))}
        letters = [
            own for name in self._text(inner, until).names for own in reader.context.locate(name).letters
        ]
        letters = [
            own
            for own in dict.fromkeys(letters)
            if reader.context.lexicon.has(Use.INDEX, own) and own not in taken
        ]
        free = [own for own in letters if own not in reader.bound] or letters
        if len(free) != inner - at - len(taken) or (operator.below and operator.below.numeral != "1"):
            raise ReadError(f"it is not clear what this {operator.name} runs over; give its index")
        return free[-1]


def _ranged(reader: Reader, operator: Operator, letter: str, body: Term) -> Term:
    """A sum or a product over what stands under its sign: i, i = 1, i ≠ j, i : z_i = 1 or x ∈ 𝒳."""
    kind, index = tm.Sum if operator.name == "sum" else tm.Product, Variable(Symbol(letter))
    below = operator.below.tokens if operator.below and index_of(operator) else ()
    mark, rest = (below[1].value, Formula(below[2:])) if below[1:] else ("", Formula())
    low = reader.formula(rest) if mark in ("=", "≥") else ONE
    if mark == "≥" and kind is tm.Sum and not operator.above:
        return tm.Sum(index.symbol, body, low, INFINITY)
    if mark == ":" and (group := rest.as_group):
        chosen = indicator(reader.binding(letter), group)
        body = chosen * body if kind is tm.Sum else body**chosen
    elif mark not in ("", "=", "≠", "∈"):
        raise ReadError(f"the range of this {operator.name} is not read; write it as i=1 to n")
    elements = [own for own in body.find(Variable) if index in own.subscripts]
    support = calculus.known_support(reader, index, body)
    if operator.above:
        term: Term = kind(index.symbol, body, low, reader.formula(operator.above))
    elif low != ONE:
        raise ReadError(f"this {operator.name} has no upper limit")
    elif elements and mark != "∈":
        vector, subscripts = elements[0].symbol, elements[0].subscripts
        last = sample.extent(reader, vector, subscripts.index(index))
        term = kind(
            index.symbol,
            body,
            ONE,
            substitute(last, dict(zip(sample.indices(reader, vector), subscripts, strict=True))),
        )
    elif support and support.whole and not any(body.find(tm.Marginal)):
        term = kind(index.symbol, body, support.low, support.high)
    elif reader.context.lexicon.has(Use.INDEX, letter) and mark != "∈":
        alike = [
            (x, own.index(letter)) for x, own in reader.context.lexicon.vectors.items() if own == (letter,)
        ]
        term = kind(index.symbol, body, ONE, sample.extent(reader, *alike[0]) if alike else reader.value("n"))
    elif kind is tm.Sum and (name := below[0].value):
        region = "" if mark != "∈" or calculus.names_all_values(rest, name) else rest.tex
        term = calculus.over(reader, name, index.symbol, body, region, continuous=False)
    else:
        raise ReadError("the range of this product is not read; write it as i=1 to n")
    if mark != "≠":
        return term
    left_out = substitute(body, {index: reader.formula(rest)})
    return term - left_out if kind is tm.Sum else term / left_out


def differentiated(reader: Reader, top: Formula, variables: Sequence[Name]) -> Term:
    """df/dx. Of a defined function at a point, as dL(μ̂)/dμ, it is the derivative at that point."""
    if not top.tokens:
        raise ReadError("a derivative has nothing after it")
    slopes = [own.without("hat") for own in variables]
    function = top.name or (top.call.name if top.call else None)
    known = reader.context.functions.get(function.key) if function else None
    if function and known and (parameters := known[0].parameters):
        group = top.call.group if top.call else parameters  # dℓ/dθ
        if _is_at_a_point(group, parameters, slopes):
            return defined_at(reader, Call(function, group), slopes)
    body = reader.formula(top)
    modelled = {x.name for line in reader.context.lines for x in reader.context.mentions(line.law)}
    for name in variables:
        if any(map(is_law, body.symbols)) and (name.letter in GREEK or name.key in modelled):
            raise ReadError(f"nothing says how the distribution depends on {shown(name.key)}")
        body = calculus.derivative(reader.name(name), body)
    return body


def _is_at_a_point(arguments: Group, parameters: Group, slopes: Sequence[Name]) -> bool:
    """Whether the slopes are in parameters, and no argument moves with them."""
    given, keys = (
        [own.name and (own.name.key, own.name.squared) for own in x.parts] for x in (arguments, parameters)
    )
    wanted = {(own.key, own.squared) for own in slopes}
    is_plain = len(given) == len(keys) and all(own.name or own.numeral for own in arguments.parts)
    in_place = all(own not in wanted or own == key for own, key in zip(given, keys, strict=False))
    return is_plain and wanted <= set(keys) and in_place


def _elementary(reader: Reader, operator: Operator, argument: Term) -> Term:
    function, base = operator.name, reader.formula(operator.below) if operator.below else None
    if base is not None and function != "log":
        raise ReadError(rf"\{function} takes no subscript")
    if function in ("det", "tr"):
        return (tm.Trace if function == "tr" else tm.Determinant)(argument)
    if function == "logit":
        return tm.Call("log", argument / (ONE - argument))
    if function == "expit":
        return ONE / (ONE + tm.Call("exp", -argument))
    if function == "log" and base is None:
        stated = reader.context.conventions.get(None)
        others = [Option(own, "convention", f"log is to base {own}") for own in ("2", "10") if not stated]
        chosen = reader.choose("log", stated or "", others * (not argument.symbols))
        base = number(int(chosen)) if chosen else None
    value = tm.Call("log" if function == "ln" else function, argument)
    return value if base is None else value / tm.Call("log", base)


def _is_exponential(unit: Unit) -> bool:
    first = unit.items[0]
    return isinstance(first, Factor) and isinstance(first.base, Name) and first.base.key == "e"


def _require_unambiguous(reader: Reader, before: Unit, unit: Unit, after: Sequence[Unit]) -> None:
    first, item = before.items[-1], unit.items[0]
    if (
        unit.kind == "times"
        and item.tokens[0].value == "∗"
        and {before.kind, *(own.kind for own in after[:1])} == {"density"}
    ):
        raise ReadError("a star between two densities may be a convolution")
    if isinstance(first, Factor) and first.numeral and isinstance(item, Factor):
        if item.kind == "NUMBER":
            raise ReadError("two numbers stand side by side")
        command = item.base if isinstance(item.base, Command) and not item.marks else None
        if command and command.name == "fraction" and all(own.numeral for own in command.arguments):
            raise ReadError(r"this may be a mixed number or a product; write + or \cdot")
