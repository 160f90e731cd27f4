"""Reading one term: how far each slash, logarithm, sum and product reaches."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from bayesteps.latex import calculus, calls, sample, tree
from bayesteps.latex import syntax as sx
from bayesteps.latex.errors import ReadError
from bayesteps.latex.grammar import parse
from bayesteps.latex.tokens import Token
from bayesteps.latex.tree import ONE, Node

if TYPE_CHECKING:
    from bayesteps.latex.reading import Reading

_OPERATORS = ("times", "slash")
_PREFIXES = ("function", "big", "derivative")


class Site(NamedTuple):
    """A place where notation has more than one usual reading."""

    identity: int
    advice: str  # the brackets that would settle it


@dataclass
class Unit:
    """A factor (its kind is value, bracket or density), one of the operators, or one of the prefixes."""

    kind: str
    items: list[Any]
    make: Callable[[], Node] | None = None
    names: set[str] = field(init=False)

    def __post_init__(self) -> None:
        self.names = {t.value.key for item in self.items for t in sx.tokens_in(item) if t.type == "NAME"}

    @property
    def is_exponential(self) -> bool:
        first: Any = self.items[0].children[0] if self.kind == "value" else None
        return sx.is_token(first, "NAME") and first.value.key == "e"


class Term:
    def __init__(self, reading: "Reading", items: list[Any]) -> None:
        self.reading = reading
        self.indices: set[str] = set()  # of its sums
        self.units: list[Unit] = []
        at = 0
        while at < len(items):
            self.units.append(self._unit(items, at))
            at += len(self.units[-1].items)

    def _unit(self, items: list[Any], at: int) -> Unit:
        item, reading = items[at], self.reading
        if isinstance(item, Token):
            return Unit(item.type.lower(), [item])
        if item.data == "operator":
            return Unit(item.children[0].type.lower(), [item])
        if found := sx.differentials(item):
            if not found.top:
                return Unit("derivative", [item])
            return Unit(
                "value", [item], lambda: reading.marked(calculus.quotient(reading, found), item.children[1:])
            )
        if items[at + 1 :] and (called := calls.application(reading, items, at)):
            return Unit(called[0], items[at : at + 2], called[1])
        group = sx.group_of(item)
        return Unit(
            "bracket" if group and group.bracket != "|" else "value", [item], lambda: reading.factor(item)
        )

    def node(self) -> Node:
        return self._product(0, len(self.units))

    def _product(self, at: int, end: int) -> Node:
        factors: list[Node] = []
        while at < end:
            unit = self.units[at]
            if unit.kind in _OPERATORS and not factors:
                raise ReadError("an operator has nothing before it", sx.position_of(unit.items[0]))
            if unit.kind == "slash":
                node, at = self._denominator(at + 1, end)
                factors.append(node ** tree.number(-1))
                continue
            previous: Any = self.units[at - 1].items[-1] if factors else None
            if (
                _starts_with_number(unit.items[0])
                and _starts_with_number(previous)
                and len(previous.children) == 1
            ):
                raise ReadError("two numbers stand side by side", sx.position_of(previous))
            if (
                _starts_with_number(previous)
                and len(previous.children) == 1
                and _is_a_fraction_of_numbers(unit.items[0])
            ):
                raise ReadError(
                    r"this may be a mixed number or a product; write + or \cdot", sx.position_of(previous)
                )
            node, at = self._operand(at + (unit.kind == "times"), end)
            factors.append(node)
        return tree.product(factors)

    def _operand(self, at: int, end: int) -> tuple[Node, int]:
        if at >= end or self.units[at].kind in _OPERATORS:
            raise ReadError(
                "an operator or a function has nothing after it", sx.position_of(self.units[at - 1].items[0])
            )
        unit = self.units[at]
        if unit.make:
            return unit.make(), at + 1
        return {"function": self._function, "big": self._big, "derivative": self._derivative}[unit.kind](
            at, end
        )

    def _choose(self, at: int, advice: str, options: list[Any]) -> Any:
        return self.reading.choose(Site(id(self.units[at].items[0]), advice), options)

    def _run(self, at: int, end: int, advice: str, stops: tuple[str, ...]) -> tuple[Node, int]:
        """Factors side by side, up to one of the `stops` or an exponential; another run may be meant."""
        starts = [at]
        factors: list[Node] = []
        while not factors or (starts[-1] < end and self.units[starts[-1]].kind not in _OPERATORS):
            node, after = self._operand(starts[-1], end)
            factors.append(node)
            starts.append(after)
        later = [self.units[start] for start in starts[1:-1]]
        usual = next(
            (k + 1 for k, unit in enumerate(later) if unit.kind in stops or unit.is_exponential), len(factors)
        )
        count = self._choose(at - 1, advice, [usual, 1, len(factors), *range(1, min(len(factors), 5))])
        return tree.product(factors[:count]), starts[count]

    def _denominator(self, at: int, end: int) -> tuple[Node, int]:
        return self._run(
            at, end, r"write the fraction with \frac, or bracket its denominator", (*_PREFIXES, "density")
        )

    def _function(self, at: int, end: int) -> tuple[Node, int]:
        name, below, above = self.units[at].items[0].children
        advice = rf"bracket the whole argument of \{name.value}"
        base = self.reading.sum(parse(below.value)) if below else None
        following = self.units[at + 1] if at + 1 < end else None
        outside = []
        if following and following.kind == "bracket" and (group := sx.group_of(following.items[0])):
            marks, at = group.postfix, at + 2
            if len(marks) == 1 and sx.is_tree(marks[0], "power"):  # log(x)^2
                usually_outside = name.value not in ("log", "ln") or sx.number_in(sx.content(marks[0])) == "2"
                if name.value == "exp" or self._choose(
                    at - 1, advice, [usually_outside, not usually_outside]
                ):
                    outside, marks = marks, []
            argument = self.reading.factor(sx.Syntax("factor", [following.items[0].children[0], *marks]))
        else:
            argument, at = self._run(at + 1, end, advice, (*_PREFIXES, "bracket", "density"))
        value = calls.elementary(self.reading, name.value, argument, base)
        if above is not None and not sx.number_in(sx.content(above)):
            raise ReadError(
                rf"the power on \{name.value} may mean its inverse; move it after the argument", name.position
            )
        return self.reading.marked(value, [above] * (above is not None) + outside), at

    def _derivative(self, at: int, end: int) -> tuple[Node, int]:
        found = sx.differentials(self.units[at].items[0])
        assert found is not None
        bracketed = at + 1 < end and self.units[at + 1].kind == "bracket"
        first = min(at + 2, end) if bracketed else end
        stop = self._choose(at, "bracket everything that is differentiated", [first, end])
        items = [item for unit in self.units[at + 1 : stop] for item in unit.items]
        if not items:
            raise ReadError("a derivative has nothing after it", sx.position_of(self.units[at].items[0]))
        return calculus.quotient(self.reading, found._replace(top=items)), stop

    def _big(self, at: int, end: int) -> tuple[Node, int]:
        operator = self.units[at].items[0]
        op, letter = operator.children[0].value, self._index(at, end)
        repeats = (
            k for k in range(at + 2, end) if self.units[k].kind == "big" and self._index(k, end) == letter
        )
        limit = next(repeats, end)
        while limit < end and self.units[limit - 1].kind in (*_OPERATORS, "function"):
            limit -= 1
        uses = [k for k in range(at + 1, limit) if letter in self.units[k].names]
        least = max([at + 1, *uses]) + 1
        while least < limit and self.units[least - 1].kind in _PREFIXES:
            least += 1
        breaks = [k for k in range(least, limit) if self.units[k - 1].kind not in (*_OPERATORS, *_PREFIXES)]
        if op == "sum":
            stop = next((k for k in breaks if self.units[k].kind in _OPERATORS and uses), limit)
        else:
            usual = next((k for k in breaks if self._ends_product(at, k, limit)), limit)
            stop = self._choose(
                at, "bracket the product, or put the other factors before it", [usual, limit, *breaks[:4]]
            )
        with self.reading.binding(letter):
            body = self._product(at + 1, stop) if stop > at + 1 else self._operand(stop, stop)[0]
        self.indices.add(letter)
        return Node(op, letter, body, *self._limits(operator, letter, body)), stop

    def _ends_product(self, start: int, at: int, limit: int) -> bool:
        """A density free of the index ends a product. So does a new symbol after a · or a bracket."""
        unit = self.units[at + (self.units[at].kind == "times" and at + 1 < limit)]
        inside, after = (
            set().union(*(own.names for own in part)) for part in (self.units[start:at], self.units[at:limit])
        )
        first = sx.group_of(self.units[start + 1].items[0])
        closed = at == start + 2 and first is not None and bool(first.bracket) and not first.postfix
        return unit.kind == "density" or (
            (closed or self.units[at].kind == "times") and bool(after - inside - {"e", "pi"})
        )

    def _index(self, at: int, end: int) -> str:
        """The index of a sum. A bare sum runs over the subscript that nothing else binds."""
        sign, below, _ = self.units[at].items[0].children
        if below is not None:
            shape = [(t.type, t.value if t.type == "RELATION" else None) for t in below.value[:2]]
            if shape not in ([("NAME", None)], [("NAME", None), ("RELATION", "=")]):
                raise ReadError(
                    f"the range of this {sign.value} is not read; write it as i=1 to n", sign.position
                )
            return str(below.value[0].value.key)
        inner = next((k for k in range(at + 1, end) if self.units[k].kind != "big"), end)
        until = next((k for k in range(inner, end) if self.units[k].kind == "big"), end)
        names = [
            t.value
            for unit in self.units[inner:until]
            for item in unit.items
            for t in sx.tokens_in(item)
            if t.type == "NAME"
        ]
        letters = [letter for name in names for letter in self.reading.scope.locate(name).letters if letter]
        taken = {self._index(k, end) for k in range(at + 1, inner) if self.units[k].items[0].children[1]}
        letters = [
            own for own in dict.fromkeys(letters) if own in self.reading.scope.indices and own not in taken
        ]
        free = [own for own in letters if own not in self.reading.bound] or letters
        if len(free) != inner - at - len(taken):
            raise ReadError(
                f"it is not clear what this {sign.value} runs over; give its index", sign.position
            )
        return free[-1]

    def _limits(self, operator: Any, letter: str, body: Node) -> tuple[Node, Node]:
        reading = self.reading
        sign, below, above = operator.children
        low = reading.sum(parse(below.value[2:])) if below is not None and len(below.value) > 1 else None
        if above is not None:
            return ONE if low is None else low, reading.factor(sx.Syntax("factor", [above.children[1]]))
        if low is not None and low != ONE:
            raise ReadError(f"this {sign.value} has no upper limit", sign.position)
        index = tree.variable(letter)
        for own in body.walk():
            if own.op == "element" and index in own.args:
                usual = map(tree.variable, sample.letters_of(reading, own.value))
                last = sample.extent(reading, own.value, own.args.index(index))
                return ONE, tree.substitute(last, dict(zip(usual, own.args, strict=True)))
        if letter in reading.scope.indices and letter not in reading.scope.random:
            return ONE, reading.lookup("n")
        support = calculus.support(reading, index, whole=True)
        return support.low, support.high


def _starts_with_number(item: Any) -> bool:
    return sx.is_tree(item, "factor") and sx.is_token(item.children[0], "NUMBER")


def _is_a_fraction_of_numbers(item: Any) -> bool:
    command: Any = item.children[0] if sx.is_tree(item, "factor") and len(item.children) == 1 else None
    is_fraction = sx.is_tree(command, "command") and command.children[0].type == "FRACTION"
    return is_fraction and all(sx.number_in(sx.content(part)) for part in command.children[1:])
