"""Reading integrals and derivatives, whose variable may be σ², σ or a defined name such as a precision."""

import re
from collections.abc import Sequence
from dataclasses import replace
from math import prod

from bayesteps import terms as tm
from bayesteps.probability.supports import support_of
from bayesteps.reading.lexicon import Use, label_of
from bayesteps.reading.reader import Option, Reader
from bayesteps.reading.shapes import Sign
from bayesteps.syntax.alphabet import shown
from bayesteps.syntax.errors import ReadError
from bayesteps.syntax.formulas import Formula, Integral, Mark
from bayesteps.syntax.names import Name
from bayesteps.terms import Term, Variable
from bayesteps.terms.analysis import as_power
from bayesteps.terms.arithmetic import INFINITIES, INFINITY, ONE, ZERO, bare, number
from bayesteps.terms.binders import Binder, fresh, rewrite, substitute
from bayesteps.terms.conditions import Support
from bayesteps.terms.expectations import is_law
from bayesteps.terms.matrices import Declared
from bayesteps.terms.symbols import Symbol


def as_function_of(x: Term, body: Term, new: Term, alone: bool = True) -> Term:
    """The body, written in a new variable that stands for x.

    With `alone`, it is an error if the body still varies with x through the names that x is defined by.
    """
    if power := as_power(x):
        return substitute(body, {x: new, power[0]: new if power[1] == 1 else new ** number(1 / power[1])})
    if not isinstance(x, tm.Defined):
        raise ReadError("the variable of an integral, a derivative or a function must be a name")
    changed = substitute(body, {x: new})
    if alone and (x.symbols & changed.symbols) - {Symbol("n")}:
        raise ReadError(
            f"{shown(x.symbol.spelling)} cannot vary alone: names that define it are used here too"
        )
    return changed


def bind(x: Term, body: Term) -> tuple[Symbol, Term]:
    """A plain symbol that stands for x, and the body in terms of it."""
    if not x.symbols:
        raise ReadError("the variable of an integral or a derivative is a constant")
    power = as_power(x)
    stem = power[0].symbol if power else x.symbol if isinstance(x, tm.Defined) else min(x.symbols)
    if isinstance(x, Variable) and not x.subscripts:
        symbol = x.symbol
    else:
        body = as_function_of(x, body, Variable(symbol := replace(fresh(stem, body), squared=False)))
    if any(own.name == stem.name and own.rank for own in body.symbols):
        raise ReadError(f"it cannot tell {shown(stem.name)} from its elements")
    return symbol, body


def derivative(x: Term, body: Term) -> Term:
    """What is unknown may depend on x without showing it."""

    def dependent(part: Term) -> Term:
        if isinstance(part, tm.Unknown) and part.implicit and part.symbols.isdisjoint(x.symbols):
            return replace(part, arguments=(*part.arguments, x))
        return part

    has_no_formula = isinstance(body, Variable) or any(body.find(tm.Marginal)) or any(body.find(tm.Unknown))
    if body.symbols.isdisjoint(x.symbols) and has_no_formula:
        raise ReadError("nothing says how what is differentiated depends on the variable")
    if any(map(is_law, body.symbols)) and body.symbols.isdisjoint(x.symbols):
        raise ReadError("nothing says how the distribution depends on the variable")
    body = rewrite(body, dependent)
    if isinstance(x, Variable) and x.subscripts:
        has_others = any(own.symbol == x.symbol and own != x for own in body.find(Variable))
        if has_others or any(own.variable in x.symbols for own in body.find(Binder)):
            return tm.Partial(body, x)
    return tm.Derivative(*bind(x, body), x)


def integral(reader: Reader, item: Integral) -> Term:
    if (name := item.variable.name) is None:
        return _substituted(reader, item)
    is_plain = (not name.squared and not as_power(reader.name(name))) or name.key in (
        "e",
        "pi",
    )  # whatever defines it
    inside = reader.binding(name.key) if is_plain and not reader.context.locate(name).subscripts else reader
    x, body = inside.name(name), inside.formula(item.integrand) if item.integrand else ONE
    symbol, bound = bind(x, body)
    region = item.below.tex if item.below and not names_all_values(item.below, name) else ""
    is_everywhere = not item.above and re.fullmatch(r"(\\mathbb\{R}\^.*|.* \\(succ|gt) 0)?", region)
    if is_everywhere and _is_over_an_array(reader, name, x, body):
        return tm.Integral(symbol, bound, -INFINITY, INFINITY)
    if item.above and item.below:
        ends = end_of(reader, item.below), end_of(reader, item.above)
        if ends != (-INFINITY, INFINITY) or not _is_abstract(bound, symbol):
            return tm.Integral(symbol, bound, *ends)
        region = ""
    elif item.above:
        raise ReadError("the limits of this integral are not read")
    elif region == r"\mathbb{R}" and not _is_abstract(bound, symbol):
        return tm.Integral(symbol, bound, -INFINITY, INFINITY)
    elif not region and (found := _support(reader, x, body, symbol, bound)):
        return tm.Integral(symbol, bound, found.low, found.high)
    return over(reader, name, symbol, bound, region.removeprefix(r"\mathbb{R}"), continuous=True)


def _is_over_an_array(reader: Reader, name: Name, x: Term, body: Term) -> bool:
    """And of a formula that is known."""
    if any(isinstance(own, tm.Unknown | tm.Marginal) and own.symbols & x.symbols for own in body.find(Term)):
        return False
    signs = (reader.context.lexicon.has(own, name.key) for own in (Sign.ARRAY, Sign.CAPITAL))
    is_declared = any(own.value == x and own.rows != ONE for own in body.find(Declared))
    return reader.is_of_matrices(body) and (name.bold or is_declared or any(signs))


def _substituted(reader: Reader, item: Integral) -> Term:
    """∫ f d(g(t)) is ∫ f g′(t) dt, between values of t."""
    inner, body = (
        reader.formula(own) if own else ONE for own in (Formula(item.variable.tokens), item.integrand)
    )
    names = [
        x for x in sorted(inner.symbols) if reader.context.lexicon.has(Use.INTEGRATED, x.name) and not x.rank
    ]
    names = names or [x for x in inner.symbols if not x.rank]
    if len(names) != 1 or not (item.below and item.above):
        raise ReadError("the differential of an integral must be of one name, as in dx")
    reader.trace.doubts[f"the limits are not those of {shown(names[0].spelling)}"] = None
    slope = derivative(Variable(names[0]), inner)
    return tm.Integral(names[0], body * slope, end_of(reader, item.below), end_of(reader, item.above))


def end_of(reader: Reader, formula: Formula) -> Term:
    """A limit. One such as (−∞ − μ)/σ is infinite."""
    term = reader.formula(limit(formula))
    return term if not (sign := _infinite(term)) else INFINITY if sign > 0 else -INFINITY


def _infinite(term: Term) -> int:
    """The sign of a term that is infinite, and 0 for any other."""
    parts = [own for own in term.children if INFINITY in own.find(tm.Constant)]
    if len(parts) != 1 or not isinstance(term, tm.Add | tm.Multiply):
        return int(term == INFINITY)
    scales = [_sign(own) for own in term.children if own is not parts[0] and isinstance(term, tm.Multiply)]
    return prod(scales, start=_infinite(parts[0]))


def _sign(term: Term) -> int:
    """That which the build of a term shows, and 0 if it shows none."""
    match bare(term):
        case tm.Number(value):
            return (value > 0) - (value < 0)
        case Variable(symbol):
            return int(symbol.domain != "real")
        case tm.Multiply(factors):
            return prod(map(_sign, factors))
        case tm.Power(base, _):
            return int(_sign(base) > 0)
    return 0


def digamma(x: Term) -> Term:
    u = fresh(Symbol("u", hidden=True), x)
    return tm.Derivative(u, tm.Call("log", tm.Call("gamma", x + Variable(u))), ZERO)


def slope_of_antiderivatives(x: Symbol, term: Term) -> Term:
    """The derivative of a side in which integrals over x, with no limits, are added and scaled."""

    def is_one(part: Term) -> bool:
        return isinstance(part, tm.Integral | tm.Over) and part.variable == x

    holders = [own for own in term.children if any(map(is_one, own.find(Term)))]
    if is_one(term) and not any(term.find(tm.Supported)):
        return term.children[0]
    if not holders and not is_one(term) and not isinstance(term, tm.Add):
        return derivative(Variable(x), term) if x in term.symbols else ZERO
    is_scaled = isinstance(term, tm.Multiply) and len(holders) == 1
    if isinstance(term, tm.Add) or (
        is_scaled and all(x not in own.symbols or own in holders for own in term.children)
    ):
        return term.map(
            lambda own: slope_of_antiderivatives(x, own) if own in holders or not is_scaled else own
        )
    raise ReadError("this antiderivative is not read; give the integral its limits")


def over(reader: Reader, name: Name, symbol: Symbol, body: Term, region: str, continuous: bool) -> Term:
    """Over a region that has only a name, or else over all the values of the variable."""
    region = region or label_of(name)
    reader.trace.reasons[region] = f"nothing says what values {shown(name.key)} takes; give the limits"
    return tm.Over(symbol, body, region, continuous)


def over_all(reader: Reader, name: Name, body: Term) -> Term:
    """The sum or the integral over all the values of a variable, of a term that holds its density."""
    x = reader.name(name)
    symbol, bound = bind(x, body)
    if not _is_abstract(bound, symbol) and (found := known_support(reader, x, body)):
        return (tm.Sum if found.whole else tm.Integral)(symbol, bound, found.low, found.high)
    if _is_over_an_array(reader, name, x, body):
        return tm.Integral(symbol, bound, -INFINITY, INFINITY)
    return over(reader, name, symbol, bound, "", reader.randomness.continuous)


def _is_abstract(body: Term, x: Symbol) -> bool:
    return any(x in own.symbols for own in body.find(tm.Marginal))


def limit(formula: Formula) -> Formula:
    """A limit, without any ``x =`` before it."""
    named = [own.type for own in formula.tokens[:2]] == ["NAME", "RELATION"]
    return Formula(formula.tokens[2:]) if named else formula


def names_all_values(region: Formula, variable: Name) -> bool:
    """As in ∫_θ, ∫_Θ and ∫_𝒳."""
    return bool(region.name and region.name.letter.lower().removesuffix("cal") == variable.letter.lower())


def known_support(reader: Reader, x: Term, body: Term) -> Support | None:
    """Where a variable lives, by the model or by a named density of it."""
    named = [own.support for own in body.find(tm.Supported) if own.subject == x]
    in_model = reader.graph.support(x.symbol) if isinstance(x, Variable) else None
    return in_model or next(iter(named), None)


def _support(reader: Reader, x: Term, body: Term, symbol: Symbol, bound: Term) -> Support | None:
    if _is_abstract(bound, symbol):
        return None
    found, power = known_support(reader, x, body), as_power(x)
    if found is None and power and (power[1] in (0.5, 2) or power[0].symbol.squared):
        found = Support(ZERO, INFINITY)
    if found is None and not any(symbol in own.symbols for own in bound.find(tm.Unknown)):
        natural = support_of(symbol, (), [bound])
        meaning = (
            f"the integral is over all the values of {shown(symbol.name)} at which its integrand is defined"
        )
        return reader.choose("natural limits", None, [Option(natural, "free", meaning)])
    return found if found and not found.whole else None


def between_limits(reader: Reader, body: Term, marks: Sequence[Mark]) -> Term:
    """[F]_a^b, or F at one point. At an infinite limit it is the integral of the derivative of F."""
    below = marks[0].formula
    named = below.tokens[0].value if limit(below) is not below else None
    if [own.kind for own in marks[1:]] != ["POWER"] and not (named and len(marks) == 1):
        raise ReadError("a subscript stands where none is read")
    low, high = (reader.formula(limit(own.formula)) for own in (marks[0], marks[-1]))
    candidates = [own for own in sorted(body.symbols) if reader.context.lexicon.has(Use.INTEGRATED, own.name)]
    candidates = [own for own in candidates if own not in low.symbols | high.symbols] or candidates
    if not named and len(candidates) != 1:
        raise ReadError("it is not clear which name takes these limits; write the lower one as x=0")
    x = reader.name(named) if named else Variable(candidates[0])
    symbol, bound = bind(x, body)
    if len(marks) == 1:
        return substitute(bound, {Variable(symbol): low})
    if {low, high} & set(INFINITIES):
        return tm.Integral(symbol, tm.Derivative(symbol, bound, Variable(symbol)), low, high)
    return substitute(bound, {Variable(symbol): high}) - substitute(bound, {Variable(symbol): low})
