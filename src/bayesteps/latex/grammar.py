"""The grammar of one side of a relation.

It leaves each term as a flat list of factors and operators. What juxtaposition means, and how far
a sum, a logarithm or a slash reaches, depends on what the names are, and is settled in `terms`.
"""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from lark import Lark, Tree
from lark.exceptions import UnexpectedToken
from lark.lexer import Lexer

from bayesteps.latex.errors import ReadError
from bayesteps.latex.tex import MAX_NESTING, pieces
from bayesteps.latex.tokens import Name, Token, tokenize
from bayesteps.latex.typeset import written

Syntax = Tree[Any]

_GRAMMAR = """
sum: SIGN* term (SIGN+ term)*
term: (factor | operator | integral | TIMES | SLASH)+
operator: (BIG | FUNCTION) [SUBSCRIPT] [power]
integral: INTEGRAL [SUBSCRIPT] [power] [sum] DIFFERENTIAL factor
factor: _primary (power | BANG | TRANSPOSE | SUBSCRIPT)*
_primary: NUMBER | NAME | INFINITY | DOTS | WORDS | group | infix | command
group: OPEN sum (SEP sum)* CLOSE
infix: OPEN sum INFIX sum CLOSE
command: (FRACTION | BINOMIAL | ROOT) (group | infix) (group | infix)
power: POWER (group | infix)

%declare SIGN TIMES SLASH BIG FUNCTION SUBSCRIPT INTEGRAL DIFFERENTIAL BANG TRANSPOSE NUMBER NAME INFINITY
%declare DOTS WORDS OPEN SEP CLOSE INFIX FRACTION BINOMIAL ROOT POWER
"""
_BEFORE_AN_OPERAND = ("OPEN", "SIGN", "TIMES", "SLASH", "SEP", "FUNCTION", "RELATION")


class _Given(Lexer):
    """The tokens are made beforehand."""

    def __init__(self, configuration: object) -> None:
        pass

    def lex(self, tokens: Any) -> Any:  # type: ignore[override]
        return iter(tokens)


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, start="sum", parser="lalr", lexer=_Given)


def parse(tokens: Sequence[Token]) -> Syntax:
    if bad := next((token for token in tokens if token.type == "ERROR"), None):
        raise ReadError(bad.value, bad.position)
    if not tokens:
        raise ReadError("one side of the relation is empty")
    parser = _parser().parse_interactive([])
    for token in [
        *_with_differentials(_with_bars(_with_sums(tokens))),
        Token("$END", "", tokens[-1].position),
    ]:
        try:
            tree = parser.feed_token(token)  # type: ignore[arg-type]
        except UnexpectedToken as error:
            raise ReadError(_complaint(token, error.expected), token.position) from None
    return tree


def _complaint(token: Token, expected: set[str]) -> str:
    if token.type in ("$END", "CLOSE"):
        if expected == {"DIFFERENTIAL"} or ("DIFFERENTIAL" in expected and "CLOSE" not in expected):
            return "an integral has no differential, such as dx, after its integrand"
        return "the formula, or a bracket in it, ends too soon"
    if token.type == "SUBSCRIPT":
        return "a subscript stands where none is read"
    value = token.value.key if token.type == "NAME" else token.value
    return f"{value!r} was not expected here"


def _with_bars(tokens: Sequence[Token]) -> list[Token]:
    """Check the brackets, and tell each plain | as opening or closing a modulus, or as meaning "given"."""
    result: list[Token] = []
    opened: list[Token] = []
    for place, token in enumerate(tokens):
        previous = result[-1].type if result else "OPEN"
        if token.type == "BAR":
            if previous not in _BEFORE_AN_OPERAND and opened and opened[-1].value == "|":
                token = token._replace(type="CLOSE")
            else:
                opens = previous in _BEFORE_AN_OPERAND or _bars_ahead(tokens, place) % 2 == 1
                token = token._replace(type="OPEN" if opens else "SEP")
        if token.type == "OPEN":
            opened.append(token)
            if len(opened) > MAX_NESTING:
                raise ReadError(f"it nests deeper than the limit of {MAX_NESTING} levels", token.position)
        elif token.type == "CLOSE":
            if not opened or opened.pop().value != token.value:
                raise ReadError("its brackets do not match", token.position)
            if previous in ("SIGN", "TIMES") and result[-2].type == "SEP":  # p(μ | ·)
                result[-1] = result[-1]._replace(type="DOTS")
        elif token.type == "RELATION" and token.value == "=":  # Gamma(a, scale = b)
            token = token._replace(type="SEP")
        elif token.type == "SIGN" and previous == "TIMES":  # a × -b
            result.append(Token("NUMBER", token.value + "1", token.position))
            token = token._replace(type="TIMES")
        if token.type not in ("GAP", "TILDE", "COLUMN", "ROW"):
            result.append(token)
    if opened:
        raise ReadError("a bracket is never closed", opened[-1].position)
    return result


def _bars_ahead(tokens: Sequence[Token], place: int) -> int:
    depth = count = 0
    for token in tokens[place + 1 : place + 500]:
        depth += (token.type == "OPEN") - (token.type == "CLOSE")
        if depth < 0:
            break
        count += token.type == "BAR" and depth == 0
    return count


def _with_differentials(tokens: list[Token]) -> list[Token]:
    """Mark the d that closes each integral."""
    waiting = [0]  # open integrals, at each level of brackets
    result = list(tokens)
    for place, token in enumerate(tokens[:-1]):
        following = tokens[place + 1]
        if token.type == "OPEN":
            waiting.append(0)
        elif token.type == "CLOSE":
            waiting.pop()
        elif token.type == "INTEGRAL":
            waiting[-1] += 1
        elif (
            token.type == "NAME"
            and token.value.key == "d"
            and waiting[-1]
            and following.type in ("NAME", "OPEN")
        ):
            waiting[-1] -= 1
            result[place] = token._replace(type="DIFFERENTIAL")
    return result


def _with_sums(tokens: Sequence[Token]) -> list[Token]:
    """Write y_1 + ... + y_n as a sum."""
    result = list(tokens)
    shape = "".join(
        "y"
        if t.type == "NAME" and t.value.label
        else "."
        if t.type == "DOTS"
        else t.value
        if t.type == "SIGN"
        else " "
        if t.type in ("OPEN", "CLOSE")
        else "?"
        for t in tokens
    )
    for match in reversed(list(re.finditer(r"(?<![^ +])(?:y\+){1,3}\.\+y(?![^ +-])", shape))):
        *first, last = [own.value for own in tokens[match.start() : match.end()] if own.type == "NAME"]
        alone = match.start() == 0 or tokens[match.start() - 1].type != "CLOSE"
        alone &= match.end() == len(tokens) or tokens[match.end()].type != "OPEN"
        if alone and [(own.stem, own.label) for own in first] == [
            (last.stem, str(k + 1)) for k in range(len(first))
        ]:
            vector = written([Token("NAME", Name(last.stem), 0)])
            text = rf"{{\sum_{{i=1}}^{{{written(last.subscript)}}} {vector}_i}}"
            at = tokens[match.start()].position
            result[match.start() : match.end()] = [
                own._replace(position=at) for own in tokenize(pieces(text))
            ]
    return result
