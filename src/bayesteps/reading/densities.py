"""p(A | B): one of the model's densities or, failing that, a ratio of unknown marginals."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from bayesteps.probability.graph import Query, Unanswered
from bayesteps.reading import calculus, independence
from bayesteps.reading.lexicon import label_of
from bayesteps.reading.reader import Option, Reader, Standing, Trace
from bayesteps.syntax.alphabet import shown
from bayesteps.syntax.errors import ReadError
from bayesteps.syntax.formulas import Formula, Group
from bayesteps.syntax.names import Name
from bayesteps.terms import Call, Defined, Determinant, Number, Term, Variable
from bayesteps.terms.analysis import as_power, is_one_to_one
from bayesteps.terms.arithmetic import ONE, multiply, number
from bayesteps.terms.binders import substitute
from bayesteps.terms.symbols import Symbol

USUAL_LETTERS = ("p", "P", "f", "pi", "Pr", "Prob")
LETTERS = (*USUAL_LETTERS, "q", "g", "h", "k")
LIKELIHOODS = {"L": False, "Lcal": False, "ell": True, "l": True, "LL": True}  # and whether it is a log
THE_DATA = ("D", "Dcal", "data", "Data")
THE_REST = ("rest", "others", "else", "all")
_MODEL_LABELS = ("m", "M", "Mcal", "H", "I", "model")


class Argument(NamedTuple):
    formula: Formula
    name: Name | None  # that of the whole sample, for y_1, ..., y_n
    value: Formula | None  # as in p(Y = 3)
    wanted: bool

    @property
    def is_rest(self) -> bool:
        return self.name.key in THE_REST if self.name else self.formula.tokens[0].type in ("DOTS", "WORDS")


def is_density(name: Name, group: Group) -> bool:
    """Whether ``name(...)`` has the form of a density. p(1 - p) has not."""
    plain = group.parts[0].name is not None or (name.label and name.subscript[0].type == "NAME")
    return (
        name.stem in LETTERS and not name.squared and bool(group.separators or (plain and name.stem != "k"))
    )


def arguments(group: Group) -> list[Argument]:
    if set(group.separators) - set(",;|=") or not all(part.tokens for part in group.parts):
        raise ReadError("it holds the probability of an event, which is not read")
    found: list[Argument] = []
    for at, (part, mark) in enumerate(zip(group.parts, (",", *group.separators), strict=True)):
        name, wanted = part.name, at < group.before_the_bar
        if mark == "=":
            same = name and found[-1].name and name.key.lower() == found[-1].name.key.lower()
            found[-1] = Argument(part, name, None, wanted) if same else found[-1]._replace(value=part)
        elif name and found and found[-1].is_rest and not found[-1].name and name.label:  # y_1, ..., y_n
            found = [
                own
                for own in found[:-1]
                if not (own.name and own.name.stem == name.stem and own.wanted == wanted)
            ]
            found.append(Argument(part, replace(name, subscript=(), label=""), None, wanted))
        else:
            whole = name and re.fullmatch(r"1(:|,(\.+|[a-z]*dots),)\w+", name.label)
            found.append(
                Argument(
                    part, replace(name, subscript=(), label="") if name and whole else name, None, wanted
                )
            )
    return found


class Request(NamedTuple):
    query: Query
    subject: Term | None  # the one variable, as written, if there is just one
    jacobian: Term  # for the density of σ or 1/σ², when the model's variable is σ²
    values: dict[Term, Term]  # put in for the variables


def _vector(reader: Reader, name: Name) -> Symbol | None:
    """The model's vector of this name, if it has one."""
    stem = reader.context.lexicon.realised(name.stem)
    return next(
        (x for rank in (1, 2) if (x := Symbol(stem, rank, name.squared)) in reader.graph.symbols), None
    )


def _term(reader: Reader, argument: Argument) -> Term:
    return (
        reader.name(replace(argument.name, bold=False)) if argument.name else reader.formula(argument.formula)
    )


def request(
    reader: Reader,
    listed: list[Argument],
    averaged: Sequence[Symbol] | None = None,
    implied: Iterable[Symbol] = (),
) -> Request:
    """What p(...) asks of the model; or an expectation, of the variables `averaged` that are not given."""
    graph = reader.graph
    if not graph.of:
        raise Unanswered(
            "p(·) has no meaning without a model; add a line such as y_i \\sim N(\\mu, \\sigma^2)"
        )
    sides: dict[bool, list[Symbol]] = {True: [], False: []}
    elements: dict[Symbol, tuple[Term, ...]] = {}
    values: dict[Term, Term] = {}
    jacobian: Term = ONE
    subjects = []
    for argument in (own for own in listed if not own.is_rest):
        name, symbols = argument.name, sides[argument.wanted]
        vector = _vector(reader, name) if name else None
        if name and name.key in THE_DATA and Symbol(name.key) not in graph.of and graph.data:
            symbols += graph.data
        elif name and vector and not name.label and Symbol(vector.name, 0, name.squared) not in graph.of:
            if argument.wanted and vector not in graph.of:
                raise Unanswered(f"the model gives no distribution for {shown(name.key)}")
            if vector in graph.of and Symbol(vector.name) in reader.written:
                raise Unanswered(f"{shown(name.key)} is a sample in the model, but one number here")
            symbols += [vector] * (vector in graph.of)
        elif not (name and vector and name.label.startswith("-") and not argument.wanted):  # θ_{-j}
            term = _term(reader, argument)
            x, power = as_power(term) or (None, Fraction(1))
            if name and not (term.symbols & graph.symbols) and name.accents != ("tilde",):  # at θ* or θ̂
                plain = as_power(reader.name(replace(name, accents=(), iteration=(), turn="", bold=False)))
                if plain and plain[1] == 1 and plain[0].symbol in graph.symbols and "bar" not in name.accents:
                    x, values[plain[0]] = plain[0], term
            if x is None and not argument.value and (x := _transformed(reader, term)) and argument.wanted:
                slope = calculus.derivative(x, term)
                jacobian /= Call("abs", Determinant(slope) if reader.is_of_matrices(term) else slope)
            if x and argument.value:
                values[x] = reader.formula(argument.value)
            if x is None or x.symbol not in graph.of:
                _require_fixed(reader, argument, x or term)
                continue
            if x.symbol in symbols:
                raise Unanswered(
                    f"p(·) names {shown(x.symbol.name)} twice; it takes one element, or them all"
                )
            support = graph.support(x.symbol)
            if power != 1 and not (support and isinstance(support.low, Number) and support.low.value >= 0):
                raise Unanswered(f"p(·) takes a power of {shown(x.symbol.name)} only if that is positive")
            symbols.append(x.symbol)
            elements |= {x.symbol: x.subscripts} if x.subscripts else {}
            if argument.wanted:
                subjects.append(values.get(x, term))
                jacobian = jacobian if power == 1 else jacobian * x ** number(1 - power) / number(abs(power))
    wanted, given = [*sides[True], *(x for x in averaged or () if x not in sides[False])], sides[False]
    if any(own.is_rest for own in listed):
        given = [x for x in graph.of if x not in wanted and not graph.is_predicted(x)]
    if not (wanted or averaged is not None) or not set(wanted).isdisjoint(given):
        raise Unanswered("p(·) must name its variables, each on one side of the bar")
    if implied := sorted((reader.written & graph.of.keys() - set(wanted)).union(implied) - set(given)):
        subject_name = "p(·)" if averaged is None else "an expectation"
        meaning = f"{subject_name} is also given {', '.join(shown(x.spelling) for x in implied)}"
        standing: Standing = "convention" if given or any(map(graph.is_observed, implied)) else "free"
        given += implied * reader.choose("given", False, [Option(True, standing, meaning)])
        wanted = [x for x in wanted if x not in given]
    subject = subjects[0] if len(subjects) == len(wanted) == 1 else None
    return Request(Query(tuple(wanted), tuple(given), elements), subject, jacobian, values)


def _transformed(reader: Reader, term: Term) -> Variable | None:
    """The one continuous variable of the model that a defined name is a one-to-one function of."""
    inside = [own for own in term.find(Variable) if own.symbol in reader.graph.of]
    support = (
        reader.graph.support(inside[0].symbol) if len(inside) == 1 and not inside[0].subscripts else None
    )
    is_fit = (
        isinstance(term, Defined)
        and support
        and not support.whole
        and is_one_to_one(term, inside[0].symbol, support)
    )
    return inside[0] if is_fit else None


def _require_fixed(reader: Reader, argument: Argument, term: Term) -> None:
    """What has no distribution can only be given, and must be a constant of the model or its label."""
    name = shown(argument.name.key) if argument.name else "an argument of p(·)"
    if argument.wanted or term.symbols & reader.graph.of.keys():
        raise Unanswered(f"the model gives no distribution for {name}")
    is_label = argument.name and argument.name.key in _MODEL_LABELS
    if not is_label and not (term.symbols and term.symbols <= reader.graph.symbols | {Symbol("n")}):
        raise Unanswered(f"p(·) is given {name}, which is not in the model")


def _from_the_model(reader: Reader, group: Group) -> Term:
    asked = request(reader, arguments(group))
    term, factors = reader.graph.conditional(asked.query)
    for x in sorted((term.symbols & reader.context.random.keys()) - reader.graph.of.keys()):
        if not any(own.name and own.name.stem == x.name for own in arguments(group)):
            raise Unanswered(f"the model line of {shown(x.spelling)} is not read")
    if reader.choose("unmodelled", False, [Option(True, "free", "p(·) is any density at all")]):
        raise Unanswered("p(·) is taken to be any density at all")
    reader.trace.absorb(*map(Trace.of, factors))
    return substitute(term if asked.jacobian == ONE else term * asked.jacobian, asked.values)


def density(reader: Reader, name: Name, group: Group) -> Term:
    letters = {own.letter for own in reader.context.lines} | set(LETTERS) - {"q"}
    labels = Formula(name.subscript).names
    try:
        if name.stem not in letters or (name.label and not _are_labels(reader, labels, group)):
            raise Unanswered(f"the density {shown(name.key)} has no formula")
        return _from_the_model(reader, group)
    except Unanswered as reason:
        listed = list(_labelled(reader, labels, arguments(group)))
        joint = (
            "p" if name.stem in USUAL_LETTERS and (not name.label or len(labels) == len(listed)) else name.key
        )
        shape = frozenset((label, wanted) for label, _, wanted in listed)
        if reader.trace.letters.setdefault(shape, name.key) != name.key:  # f(x) and p(x) in one claim
            joint = name.key
        reader.trace.reasons.setdefault(joint, str(reason))

    given = {label: value for label, value, wanted in listed if not wanted}
    wanted = {label: value for label, value, wanted in listed if wanted}
    is_alike = not given or len({own[0] for own in wanted}) == 1
    apart = len(wanted) > 1 and is_alike and independence.supposed(reader)
    parts = [{label: value} for label, value in wanted.items()] if apart else [wanted]
    terms = [independence.marginal(reader, joint, own | given) for own in parts]
    return multiply(own / independence.marginal(reader, joint, given) if given else own for own in terms)


def at_a_point(reader: Reader, name: Name, group: Group) -> Callable[[Term], Term] | None:
    """f_X or one of its derivatives, where the bracket holds something other than x."""
    label = Formula(name.subscript).name if name.letter in USUAL_LETTERS and not group.separators else None
    x, order = reader.context.symbol(label) if label else None, name.accents.count("prime")
    if x is None or x.rank or x not in reader.graph.of or reader.graph.parents(factor := reader.graph.of[x]):
        return None
    if not factor.law or (
        not order and reader.context.mentions(group.parts[0]) & {x} and group.parts[0].name
    ):
        return None
    reader.trace.absorb(Trace.of(factor))
    term = factor.density
    for _ in range(order):
        term = calculus.derivative(Variable(x), term)
    return lambda value: substitute(term, {Variable(x): value})


def _are_labels(reader: Reader, labels: tuple[Name, ...], group: Group) -> bool:
    """Whether the subscript of f_X(x) names the variables in the bracket."""
    names = {own.stem.lower() for part in group.parts for own in part.names}
    return bool(labels) and all(own.stem.lower() in names for own in labels)


def _labelled(
    reader: Reader, labels: tuple[Name, ...], listed: list[Argument]
) -> Iterator[tuple[str, Term, bool]]:
    """Each argument's variable, its value, and whether it stands before the bar."""
    seen = set()
    for at, argument in enumerate(listed):
        name = labels[at] if len(labels) == len(listed) else argument.name
        if name is None or argument.is_rest:
            raise ReadError("with no model, the arguments of p(·) must be names")
        running = any(own.key in reader.bound for own in Formula(name.subscript).names)
        label = label_of(replace(name, label="*", turn="") if running else name)
        while label in seen:
            label += "'"
        seen.add(label)
        plain = argument.name and not argument.value and reader.context.symbol(argument.name)
        try:
            value = reader.formula(argument.value) if argument.value else _term(reader, argument)
        except ReadError:
            if not plain:
                raise
            value = Variable(replace(plain, rank=0))
        yield label, value, argument.wanted


def likelihood(reader: Reader, name: Name, group: Group) -> Term | None:
    """The model's likelihood or its logarithm, if the bracket of L(θ) lists some of its parameters."""
    graph, names = reader.graph, [part.name for part in group.parts[: group.before_the_bar]]
    term = graph.likelihood()
    if not graph.data or not all(
        own and reader.context.mentions(Formula(p.tokens)) & term.symbols
        for own, p in zip(names, group.parts, strict=False)
    ):
        return None
    reader.trace.absorb(*(Trace.of(graph.of[x]) for x in graph.data))
    is_log = LIKELIHOODS[name.key]
    other = Option(not is_log, "notation", f"{shown(name.key)} is the {'log ' * (not is_log)}likelihood")
    return Call("log", term) if reader.choose("likelihood", is_log, [other]) else term


def uses_a_density(side: Formula) -> bool:
    return any(own.name.stem in USUAL_LETTERS and is_density(*own) for own in side.calls)
