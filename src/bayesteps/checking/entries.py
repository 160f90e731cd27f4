"""Taking a reader's arguments into a scope: claims, definitions, model lines and assumptions."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

import sympy as sp

from bayesteps.checking import particulars
from bayesteps.latex import declarations, syntax
from bayesteps.latex.alphabet import shown
from bayesteps.latex.errors import ReadError
from bayesteps.latex.reading import Reading
from bayesteps.latex.scope import Scope
from bayesteps.latex.statements import Display, Side, Statement, listed, read_display

Text: TypeAlias = str | sp.Basic
_RELATIONS = {"==": "=", ">": ">", "<": "<", ">=": "≥", "<=": "≤", "!=": "≠"}
_SIGNS = {"positive": ">", "negative": "<", "nonnegative": "≥", "nonpositive": "≤", "nonzero": "≠"}


@contextmanager
def within_limits() -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise ReadError("the formula nests too deeply") from None


def several(given: Text | Iterable[Text]) -> list[Text]:
    """One string counts as a list of one."""
    return [given] if isinstance(given, str | sp.Basic) else list(given)


def unwrapped(text: str) -> str:
    """LaTeX without the $ or \\[ that it may have been pasted with."""
    text = text.strip()
    for opening, closing in (("$$", "$$"), ("$", "$"), (r"\[", r"\]"), (r"\(", r"\)")):
        if text.startswith(opening) and text.endswith(closing):
            return text[len(opening) : -len(closing)]
    return text


def display_of(text: Text) -> Display:
    if isinstance(text, str):
        if any(control in text for control in "\a\b\f\v") or any(
            own in text for own in ("\theta", "\tau", "\times", "\right")
        ):
            raise ReadError(
                r'a backslash in the LaTeX became a control character; write the string as r"..."'
            )
        return read_display(unwrapped(text))
    if isinstance(text, sp.core.relational.Relational):
        return Display([Statement([_sympy_side(own) for own in text.args], [_RELATIONS[text.rel_op]])])
    if isinstance(text, sp.Expr):
        return Display([Statement([_sympy_side(text)], [])])
    if isinstance(text, bool | sp.logic.boolalg.BooleanAtom):
        raise ReadError(
            "SymPy has already decided this relation; write sympy.Eq(left, right, evaluate=False)"
        )
    raise TypeError(f"expected LaTeX in a string, or a SymPy relation, not {type(text).__name__}")


def _sympy_side(expr: sp.Basic) -> Side:
    """A symbol whose name is LaTeX, such as Symbol(r"\\mu"), is the same as that name in LaTeX."""
    if not isinstance(expr, sp.Expr):
        raise ReadError(f"SymPy's {type(expr).__name__} is not read")
    renamed = {}
    for symbol in expr.atoms(sp.Symbol):
        if "\\" in symbol.name or "{" in symbol.name:
            statements = read_display(symbol.name).statements
            if statements and (own := declarations.lone_side(statements[0].sides[0])):
                renamed[symbol] = sp.Symbol(own.name.key + "^2" * own.squared, **symbol.assumptions0)
    with sp.evaluate(False):
        return Side(expr=expr.xreplace(renamed))


def symbol_assumptions(display: Display) -> Iterator[Statement]:
    """What the SymPy symbols in a display say of themselves."""
    exprs = [
        side.expr for statement in display.statements for side in statement.sides if side.expr is not None
    ]
    for own in sorted(
        {own for expr in exprs for own in expr.free_symbols if isinstance(own, sp.Symbol)}, key=str
    ):
        elements = [e for expr in exprs for e in expr.atoms(sp.Indexed) if e.base.label == own]
        value = Side(expr=elements[0].base[sp.symbols("i j k")[: elements[0].rank]] if elements else own)
        if relation := next((mark for word, mark in _SIGNS.items() if getattr(own, f"is_{word}")), None):
            yield Statement([value, Side(expr=sp.S.Zero)], [relation])
        if own.is_integer:
            yield Statement([value, Side([syntax.Token("SET", "Z", 0)])], ["∈"])


def enter(scope: Scope, displays: Iterable[Display], what: str) -> None:
    """Enter model lines, definitions and assumptions, and refuse anything else."""
    for display in displays:
        scope.survey(display)
        for statement in display.statements:
            line = declarations.as_model_line(statement, display)
            if statement.is_assumption:
                declarations.assume(scope, statement)
            elif line and len(statement.relations) == 1:
                if not declarations.add_model_line(scope, line):
                    raise ReadError(
                        f"{statement.sides[0].tex} has a distribution already, or depends on itself"
                    )
            elif statement.relations == ["="] and particulars.mean_in(Reading(scope), *statement.sides):
                scope.totals.append((statement.sides[0], statement.sides[1]))
            elif statement.relations == ["="]:
                define(scope, statement)
            else:
                raise ReadError(f"{what} takes definitions, model lines and inequalities, one relation each")
        for own in display.ranges:
            if own.letter not in scope.indices:
                declarations.assume(scope, own)
        for statement in symbol_assumptions(display):
            declarations.assume(scope, statement)


def define(scope: Scope, statement: Statement) -> str:
    left, right = statement.sides
    found = declarations.as_definition(scope, left, right, any_square=True)
    if found is None:
        raise ReadError(f"{left.tex} is not a name, or a function of names, that can be defined")
    if not declarations.define(scope, *found):
        reason = "is defined already, is one of the model's variables, or is used in its own definition"
        raise ReadError(f"{shown(found[0])} {reason}")
    return found[0]


def assumptions_of(scope: Scope, assume: Text | Iterable[Text]) -> list[Display]:
    """The assumptions as displays; those that set a convention are taken in at once."""
    return [
        display_of(own) for own in several(assume) if not (isinstance(own, str) and scope.set_convention(own))
    ]


def names_of(scope: Scope, names: Text | Iterable[Text]) -> list[Side]:
    """Each member of some lists such as ``\\mu, \\sigma^2``."""
    displays = map(display_of, several(names))
    return [
        own for display in displays for s in display.statements for side in s.sides for own in listed(side)
    ]


def variables_of(scope: Scope, wrt: Text | Iterable[Text]) -> list[Side]:
    sides = names_of(scope, wrt)
    for own in map(declarations.lone_side, sides):
        if own is None:
            raise ReadError(r"wrt takes names, such as \mu or \sigma^2")
        scope.declared.update({own.name.key} & {"pi"})
    return sides


def check_model(scope: Scope) -> None:
    """Raise the error of the first model line that cannot be read."""
    for error in Reading(scope).joint.errors.values():
        raise ReadError(f"a model line is not read: {error}")
