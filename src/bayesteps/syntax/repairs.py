"""Settling, before a formula is parsed, what its bars and its dots stand for."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bayesteps.syntax.errors import ReadError
from bayesteps.syntax.names import SPACING, Name, Token, names_in, with_depths
from bayesteps.syntax.tex import MAX_NESTING, TOO_DEEP
from bayesteps.syntax.typeset import written

_BEFORE_AN_OPERAND = ("OPEN", "SIGN", "TIMES", "SLASH", "SEP", "OPERATOR", "RELATION")
_BEFORE_A_NORM = (*_BEFORE_AN_OPERAND, "CLOSE", "NAME", "NUMBER", "SUBSCRIPT")


def paired(tokens: Sequence[Token]) -> list[Token]:
    """Check the brackets, and tell each plain | as part of a modulus, as "given", or as "evaluated at"."""
    result: list[Token] = []
    opened: list[int] = []  # places in the result
    for place, token in enumerate(tokens := _with_norms(tokens)):
        previous = result[-1].type if result else "OPEN"
        in_modulus = bool(opened) and result[opened[-1]].value == "|"
        is_bar = token.type == "BAR" or (token.type, token.value) == ("CLOSE", "|")
        if is_bar and not in_modulus and place + 1 < len(tokens) and tokens[place + 1].type == "SUBSCRIPT":
            result.insert(
                opened[-1] + 1 if opened else _last_monomial(result), Token("OPEN", "[", token.position)
            )
            result.append(Token("CLOSE", "[", token.position))
            continue
        if (
            is_bar
            and not in_modulus
            and previous not in _BEFORE_AN_OPERAND
            and tokens[place + 1 :][:1]
            and tokens[place + 1].type == "BAR"
        ):
            token = Token("SYMBOL", r"\|", token.position)  # as in KL(p || q)
        elif is_bar and previous == "SYMBOL":
            continue
        elif is_bar and in_modulus and previous not in _BEFORE_AN_OPERAND:
            token = token._replace(type="CLOSE")
        elif is_bar:
            opens = previous in _BEFORE_AN_OPERAND or _bars_ahead(tokens, place) % 2 == 1
            token = token._replace(type="OPEN" if opens else "SEP")
        if token.type == "OPEN":
            opened.append(len(result))
            if len(opened) > MAX_NESTING:
                raise ReadError(TOO_DEEP)
        elif token.type == "CLOSE":
            if not opened or result[opened.pop()].value != token.value:
                raise ReadError("its brackets do not match")
            if previous in ("SIGN", "TIMES", "STOP") and result[-2].type == "SEP":  # p(μ | ·)
                result[-1] = result[-1]._replace(type="DOTS")
        elif token.type == "SIGN" and previous in ("TIMES", "SLASH"):  # a × -b
            result.insert(-1, token._replace(type="TIMES", value="*"))
            result.insert(-1, Token("NUMBER", token.value + "1", token.position))
            continue
        if token.type not in SPACING:
            result.append(token)
    if opened:
        raise ReadError("a bracket is never closed")
    return result


def _with_norms(tokens: Sequence[Token]) -> list[Token]:
    """Double bars are a norm where they pair up within one bracket."""
    found: list[Token] = []
    waiting: list[list[int]] = [[]]  # in each open bracket, the place of a double bar that has no partner yet
    for token in tokens:
        before = found[-1].type if found else "OPEN"
        is_doubled = token.type == before == "BAR" and token.position == found[-1].position + 1
        if is_doubled and (waiting[-1] or (found[-2].type if found[1:] else "OPEN") in _BEFORE_A_NORM):
            token = Token("SYMBOL", r"\|", found.pop().position)
        if token[:2] == ("SYMBOL", r"\|") and waiting[-1]:
            at, token = waiting[-1].pop(), Token("CLOSE", "‖", token.position)
            found[at] = Token("OPEN", "‖", found[at].position)
        elif token[:2] == ("SYMBOL", r"\|"):
            waiting[-1].append(len(found))
        elif token.type in ("OPEN", "CLOSE") and token.value != "|":
            waiting = [*waiting, []] if token.type == "OPEN" else waiting[:-1] or [[]]
        found.append(token)
    return found if any(own.value == "‖" for own in found) else list(tokens)


def _last_monomial(tokens: Sequence[Token]) -> int:
    signs = [
        at for at, (token, depth) in enumerate(with_depths(tokens)) if token.type == "SIGN" and not depth
    ]
    return signs[-1] + 1 if signs else 0


def _bars_ahead(tokens: Sequence[Token], place: int) -> int:
    count = 0
    for token, depth in with_depths(tokens[place + 1 : place + 500]):
        if depth < 0:
            break
        count += token.type == "BAR" and depth == 0
    return count


def with_series(tokens: list[Token]) -> list[Token]:
    """Write f(y_1) + ... + f(y_n) as a sum, and f(y_1) ⋯ f(y_n) as a product."""
    dots = next(
        (at for at, (t, depth) in enumerate(with_depths(tokens)) if t.type == "DOTS" and not depth), 0
    )
    if not 0 < dots < len(tokens) - 1 or "SEP" in (tokens[dots - 1].type, tokens[dots + 1].type):
        return tokens
    adds = tokens[dots - 1][:2] == tokens[dots + 1][:2] == ("SIGN", "+")
    skip = ("SIGN",) if adds else ("TIMES",)
    after = dots + 1 + (tokens[dots + 1].type in skip)
    for end in _ends(tokens, after, adds):
        last = tokens[after:end]
        top = next((name for name in names_in(last) if re.fullmatch(r"[nmNKJTk]", name.label)), None)
        for count in (3, 2, 1) if top else ():
            start = dots
            for k in range(count, 0, -1):
                start -= len(last) + (tokens[start - 1].type in skip)
                own = renumbered(last, top, Token("NUMBER", str(k), 0), str(k))
                if start < 0 or written(tokens[start : start + len(last)]) != written(own):
                    break
            else:
                if adds and start and tokens[start - 1][:2] != ("SIGN", "+"):
                    continue
                return [*tokens[:start], *_series(last, top, adds), *tokens[end:]]
    return tokens


def _ends(tokens: Sequence[Token], start: int, adds: bool) -> Iterator[int]:
    """The places at which the last member of a series may end, the furthest first."""
    ends = []
    for at, (token, depth) in enumerate(with_depths(tokens[start : start + 80]), start):
        if token.type == "SIGN" and not depth:
            break
        ends += [at + 1] * (not depth and token.type != "OPEN")
    yield from ends[-1:] if adds else reversed(ends)


def renumbered(tokens: Sequence[Token], top: Name | None, index: Token, label: str) -> list[Token]:
    return [
        own._replace(value=replace(own.value, subscript=(index,), label=label))
        if top and own.type == "NAME" and own.value.label == top.label
        else own
        for own in tokens
    ]


def _series(last: Sequence[Token], top: Name | None, adds: bool) -> list[Token]:
    at = last[0].position
    taken = {name.key for name in names_in(last)}
    if not (letter := next((own for own in "ijl" if own not in taken), None)):
        raise ReadError(r"the dots need an index, but i, j and l are taken; write \sum or \prod")
    index = Token("NAME", Name(letter), at)

    def braced(inside: Sequence[Token]) -> list[Token]:
        return [Token("OPEN", "", at), *inside, Token("CLOSE", "", at)]

    below = Token("SUBSCRIPT", (index, Token("RELATION", "=", at), Token("NUMBER", "1", at)), at)
    operator = [Token("OPERATOR", "sum" if adds else "product", at), below, Token("POWER", "^", at)]
    return braced(
        [*operator, *braced(top.subscript if top else ()), *braced(renumbered(last, top, index, letter))]
    )
