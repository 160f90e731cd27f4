"""What each name, bracket and command in a formula means, as a term."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from bayesteps import terms as tm
from bayesteps.reading import calculus, matrix_notation, sample
from bayesteps.reading.applications import indicator
from bayesteps.reading.context import Definition
from bayesteps.reading.lexicon import Use
from bayesteps.reading.monomials import Monomial, differentiated
from bayesteps.reading.reader import Option, Reader
from bayesteps.reading.shapes import Sign, is_a_capital, is_transpose
from bayesteps.syntax.alphabet import shown
from bayesteps.syntax.errors import ReadError
from bayesteps.syntax.formulas import (
    Command,
    Derivative,
    Factor,
    Formula,
    Group,
    Integral,
    Item,
    Mark,
    group_of,
    joined,
)
from bayesteps.syntax.names import Name, Token
from bayesteps.terms import Term, Variable
from bayesteps.terms.arithmetic import HALF, INFINITY, ONE, PI, TWO, add, number
from bayesteps.terms.binders import substitute
from bayesteps.terms.conditions import binomial, factorial
from bayesteps.terms.expectations import is_law
from bayesteps.terms.symbols import Domain, Symbol

_NOT_A_NUMBER = {"DOTS": "dots stand for missing terms", "WORDS": "words stand in place of a formula"}


class FormulaReader(Reader):
    def formula(self, formula: Formula) -> Term:
        terms: list[Term] = []
        summed: set[Symbol] = set()
        for at, (negative, items) in enumerate(formula.monomials):
            first = items[0]
            if (
                isinstance(first, Derivative)
                and not first.top
                and at + 1 < len(formula.monomials)
                and items[1:]
            ):
                meaning = "the derivative takes the whole side (add brackets)"
                if self.choose(
                    (first.tokens[0].position, meaning), False, [Option(True, "notation", meaning)]
                ):
                    rest = [Token("SIGN", "+-"[own.negative], 0) for own in formula.monomials[at + 1 :]]
                    tails = zip(rest, formula.monomials[at + 1 :], strict=True)
                    tokens = [
                        *joined(items[1:]).tokens,
                        *(t for sign, own in tails for t in (sign, *joined(own.items).tokens)),
                    ]
                    term = differentiated(self, Formula(tokens), first.variables)
                    return add([*terms, -term if negative else term])
            monomial = Monomial(self, items)
            term = monomial.product(self)
            if loose := [own.name for own in summed & term.symbols if own.name not in self.bound]:
                raise ReadError(f"a sum ends at a + or −, but {min(loose)} is used after it; add brackets")
            summed |= monomial.indices
            terms.append(-term if negative else term)
        return add(terms)

    def factor(self, item: Item) -> Term:
        if isinstance(item, Integral):
            return calculus.integral(self, item)
        assert isinstance(item, Factor)
        group, marks = group_of(item), item.marks
        script = marks[0].formula if marks and marks[0].kind == "SUBSCRIPT" else None
        if group and group.bracket == "‖" and not group.separators:
            norm = matrix_notation.norm(self, group.parts[0], script.tex if script else "")
            return self.marked(norm, marks[bool(script) :])
        if script and item.kind == "NUMBER" and item.tokens[0].value in ("0", "1"):
            return self.marked(matrix_notation.filled(self, item.tokens[0].value, script), marks[1:])
        if group and set(group.separators) == {","} and any(map(is_transpose, marks)):
            return self.marked(matrix_notation.blocks(self, group), marks)
        if script:  # bars with limits are no modulus
            body = self.formula(group.parts[0]) if group and not group.separators else self._primary(item)
            return calculus.between_limits(self, body, item.marks)
        if (name := item.name) and name.squared:
            return self.name(name)
        return self.marked(self._primary(item), item.marks)

    def marked(self, term: Term, marks: Sequence[Mark]) -> Term:
        is_size = self.context.lexicon.has(Use.SIZE, "T") or Symbol("T") in self.context.definitions
        if [own.kind for own in marks] == ["BANG", "BANG"]:
            self.trace.reasons["!!"] = "a double factorial is not read"
            return tm.Unknown("!!", (term,), positive=True)
        for mark, following in zip(marks, [*marks[1:], None], strict=False):
            is_primed = mark.kind == "PRIME" and (
                self.context.lexicon.has(Sign.PRIMED) or self.is_of_matrices(term)
            )
            if is_primed or (is_transpose(mark) and not (is_size and mark.formula.tex == "T")):
                term = tm.Transposed(term)
                continue
            if mark.kind == "PRIME":
                raise ReadError("a prime after a bracket is read only as the transpose of a matrix")
            if mark.kind == "SUBSCRIPT":
                raise ReadError("a subscript stands where none is read")
            if mark.kind == "BANG" and following and following.kind == "BANG":
                raise ReadError("a double factorial is not read")
            term = factorial(term) if mark.kind == "BANG" else term ** self.formula(mark.formula)
        return term

    def _primary(self, factor: Factor) -> Term:
        match factor.base:
            case Name() as name:
                return self.name(name)
            case Group("matrix") as group:
                return matrix_notation.blocks(self, group)
            case Group(bracket, (inside,), _):
                return tm.Call("abs", self.formula(inside)) if bracket == "|" else self.formula(inside)
            case Group():
                raise ReadError("a list or a condition in brackets is not a number")
            case Command("mean", (inside,)):
                return self._mean(inside)
            case Command("binomial", (_, below)) if below.listed[1:] or _is_a_tuple(below):
                return self.unknown(factor.tokens, "a multinomial coefficient is not read")
            case Command(command, (first, second)):
                a, b = self.formula(first), self.formula(second)
                if command == "root":
                    return b ** (number(1 / a.value) if isinstance(a, tm.Number) and a.value else ONE / a)
                return a / self.as_a_number(b) if command == "fraction" else binomial(a, b)
        token = factor.tokens[0]
        if token.type == "NUMBER":
            return number(Fraction(token.value))
        if token.type == "INFINITY":
            return INFINITY
        raise ReadError(_NOT_A_NUMBER.get(token.type, "a set is not a number"))

    def _mean(self, inside: Formula) -> Term:
        """A bar over xy or x²."""
        vector = Symbol(inside.names[0].stem, 1)
        values = {
            Variable(Symbol(own.stem)): self.value(own.stem, sample.indices(self, vector))
            for own in inside.names
        }
        body = substitute(self.binding(*(own.stem for own in inside.names)).formula(inside), values)
        return sample.total(self, vector, [0], body) / sample.extent(self, vector, 0)

    def name(self, name: Name) -> Term:
        context, lexicon = self.context, self.context.lexicon
        if name.letter in ("1", "I") and name.subscript:
            inside = Formula(name.subscript)
            group = group_of(inside.items[0]) if inside.factor else inside.as_group
            if group and group.holds_a_relation:
                return indicator(self, group)
        if name.accents and lexicon.has(Sign.PRIMED, name.key):
            return tm.Transposed(self.name(name.without("prime")))
        if (constant := matrix_notation.constant(self, name)) is not None:
            return constant**TWO if name.squared else constant
        place = context.locate(name, self.bound)
        if name.letter in ("partial", "nabla") or ":" in name.label:
            raise ReadError(f"{shown(name.key)} is an operator or a part of a vector, which is not read")
        signs = [own for own in Sign if lexicon.has(own, name.key)] + [Sign.ARRAY, Sign.BOLD] * name.bold
        signs += [Sign.CAPITAL] * (is_a_capital(name) and Sign.ARRAY in signs)
        self.trace.signs |= {(own, place.symbol()) for own in signs}
        if name.key in context.functions and not (
            name.key in self.bound or context.definition_of(place.symbol())
        ):
            value = tm.Defined(
                Symbol(name.key), self.defined(context.functions[name.key][0])
            )  # Q, for Q(μ, y)
            return value**TWO if name.squared else value
        is_known = (
            name.key in self.bound
            or context.definition_of(place.symbol())
            or place.symbol() in context.random
        )
        if (
            name.is_word
            and name.letter[1:].islower()
            and not name.letter.lower().startswith("const")
            and not (is_known or lexicon.has(Use.VARIABLE, name.key))
        ):
            raise ReadError(f"the word {name.key!r} stands in place of a formula, and has no definition")
        term = self.value(place.stem, tuple(map(self.formula, place.subscripts)), name.squared)
        if name.iteration and name.turn.startswith("(") and not name.squared:
            meaning = f"the superscript {name.turn} is a power (drop its brackets)"
            if self.choose(meaning, False, [Option(True, "notation", meaning)]):
                return self.name(replace(name, iteration=(), turn="")) ** self.formula(
                    Formula(name.iteration)
                )
        return term

    def value(self, stem: str, subscripts: tuple[Term, ...] = (), squared: bool = False) -> Term:
        context, lexicon = self.context, self.context.lexicon
        root, square = (Symbol(stem, len(subscripts), own) for own in (False, True))
        if stem in self.bound and not subscripts and not lexicon.has(Use.SQUARE, stem):
            term: Term = Variable(self._symbol(root))
        elif (
            square in context.definitions
            or square in context.random
            or (
                lexicon.has(Use.SQUARE, stem)
                and not (root in context.definitions or root in context.random or self._is_real(stem))
            )
        ):
            term = self._meaning(square, subscripts)
            return term if squared else term**HALF
        else:
            term = self._meaning(root, subscripts)
        return term**TWO if squared else term

    def _is_real(self, stem: str) -> bool:
        return self.context.lexicon.has(Use.REAL, stem)

    def _symbol(self, x: Symbol) -> Symbol:
        """With the domain that its name gives it. In a document, σ and τ are positive."""
        lexicon = self.context.lexicon
        domain: Domain = "real"
        is_spread = not self.context.complete and x.name.partition("_")[0].removesuffix("hat") in (
            "sigma",
            "tau",
        )
        if x.squared or lexicon.has(Use.SQUARE, x.name) or is_spread:
            domain = "positive"
        elif x.name == "n" or (x.rank and x.name.startswith("n_.")):
            domain = "count"
        return replace(x, domain="real" if self._is_real(x.name) else domain)

    def _meaning(self, x: Symbol, subscripts: tuple[Term, ...]) -> Term:
        context, itself = self.context, Variable(self._symbol(x), subscripts)
        if definition := context.definitions.get(x):
            if self.choose("names", False, [Option(True, "free", "")]):
                return self._opaque(definition, x, subscripts, "it is left as a name")
            letters = map(Variable, map(Symbol, context.locate(definition.name).letters))
            try:
                return tm.Defined(
                    x, substitute(self.defined(definition), dict(zip(letters, subscripts, strict=True)))
                )
            except ReadError as error:
                if definition in self.within or context.complete:
                    raise
                return self._opaque(
                    definition, x, subscripts, f"the definition of {shown(x.spelling)} is not read: {error}"
                )
        if x in context.random or self._is_real(x.name):
            return itself
        if x in (Symbol("e"), Symbol("pi")) and not context.lexicon.has(Use.VARIABLE, x.name):
            return PI if x.name == "pi" else tm.Call("exp", ONE)
        meaning = sample.conventional(self, x, subscripts)
        return itself if meaning is None else tm.Defined(x, meaning)

    def _opaque(self, definition: Definition, x: Symbol, subscripts: tuple[Term, ...], reason: str) -> Term:
        """A defined name, as some function of all that its definition mentions."""
        self.trace.reasons[x.spelling] = reason
        mentioned = sorted(own for own in self.context.reach(*definition.values) if own.name not in "ijk")
        arguments = [
            Variable(own, (ONE,) * own.rank)
            for own in mentioned
            if not own.squared or self.context.lexicon.has(Use.SQUARE, own.name)
        ]
        return tm.Unknown(x.spelling, (*subscripts, *arguments), positive=x.squared)

    def defined(self, definition: Definition) -> Term:
        if definition in self.within:
            raise ReadError(f"{shown(definition.name.key)} is defined in terms of itself")
        if definition not in self.trace.values:
            letters = self.context.locate(definition.name).letters
            inside = replace(
                self, bound=frozenset(letters), within=(*self.within, definition), written=frozenset()
            )
            found, errors = [], []
            for value in definition.values:
                try:
                    found.append(inside.formula(value))
                except ReadError as error:
                    errors.append(error)
                    continue
                if not is_opaque(found[-1]):
                    found = found[-1:]
                    break
            if not found:
                raise errors[0]
            self.trace.values[definition] = found[0]
        self.trace.entries[definition] = None
        return self.trace.values[definition]


def _is_a_tuple(formula: Formula) -> bool:
    return bool(formula.factor and (group := group_of(formula.factor)) and "," in group.separators)


def is_opaque(term: Term) -> bool:
    unknown = (isinstance(own, tm.Unknown | tm.Marginal | tm.Over) for own in term.find(Term))
    return any(unknown) or any(map(is_law, term.symbols))
