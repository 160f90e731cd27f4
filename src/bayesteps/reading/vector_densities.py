"""The densities of the Dirichlet and the multinomial."""

from typing import NamedTuple

from bayesteps import terms as tm
from bayesteps.reading import sample
from bayesteps.reading.reader import Reader
from bayesteps.reading.vector_laws import Called
from bayesteps.syntax.errors import ReadError
from bayesteps.syntax.names import Name
from bayesteps.terms import Condition, Term, Variable
from bayesteps.terms.arithmetic import ONE
from bayesteps.terms.binders import substitute
from bayesteps.terms.conditions import compared, factorial
from bayesteps.terms.symbols import Symbol


class VectorDensity(NamedTuple):
    element: Variable
    density: Term
    facts: tuple[Condition, ...]


def density_of(reader: Reader, law: Called, name: Name) -> VectorDensity:
    """Unless something says otherwise, the vector has K elements."""
    if law.kind == "Categorical" or (law.entries[1:] and not law.is_dotted):
        raise ReadError(rf"give {law.kind} a vector's name, or a list such as a_1, \ldots, a_K")
    vector = Symbol(reader.context.lexicon.realised(name.stem), 1)
    (k,), is_known = (
        sample.indices(reader, vector),
        reader.context.lexicon.extent(vector, 0) and not law.is_dotted,
    )
    last = sample.extent(reader, vector, 0) if is_known else reader.formula(law.length)
    x, entry = Variable(vector, (k,)), _entry(reader, law, k)

    def total(body: Term) -> Term:
        return tm.Sum(k.symbol, body, ONE, last)

    if law.trials is None:
        each = x ** (entry - ONE) / tm.Call("gamma", entry)
        density = tm.Call("gamma", total(entry)) * tm.Product(k.symbol, each, ONE, last)
        return VectorDensity(
            x, density, (Condition(x, ">"), Condition(entry, ">"), compared(total(x), "=", ONE))
        )
    trials = reader.formula(law.trials)
    density = factorial(trials) * tm.Product(k.symbol, entry**x / factorial(x), ONE, last)
    return VectorDensity(
        x, density, (Condition(x, "≥", whole=True), Condition(entry, ">"), compared(total(x), "=", trials))
    )


def _entry(reader: Reader, law: Called, k: Variable) -> Term:
    """Entry k. In a dotted list the subscript 1 moves; with no list, every name is a vector."""
    first = law.entries[0]
    moving = {own.key: own for own in first.names if own.label == "1" or not law.is_dotted}
    if not law.is_dotted and (
        unclear := [own for own in moving.values() if own.label or own.stem in ("n", "K")]
    ):
        raise ReadError(
            rf"it is not clear whether {unclear[0].key} is a vector; write a list such as a_1, \ldots, a_K"
        )
    stand_ins = {key: Name(f"Entry{at}") for at, key in enumerate(moving)}
    stems = {key: reader.context.lexicon.realised(own.stem) for key, own in moving.items()}
    values = {Variable(Symbol(stand_ins[key].key)): reader.value(stem, (k,)) for key, stem in stems.items()}
    return substitute(reader.formula(first.respelt(lambda own: stand_ins.get(own.key, own))), values)
