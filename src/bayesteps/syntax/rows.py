"""Formulas that are laid out in rows: cases, as a sum of indicators, and matrices."""

import re
from collections.abc import Sequence
from itertools import groupby

from bayesteps.syntax.errors import ReadError
from bayesteps.syntax.names import Name, Token

_FILLERS = re.compile(r"\W*(if|for|when|otherwise|else|elsewhere|o\.?w)?\W*", re.I)
_FENCES = {"pmatrix": "(", "bmatrix": "[", "Bmatrix": "{", "vmatrix": "|"}


def _split(tokens: Sequence[Token], kind: str) -> list[list[Token]]:
    return [list(own) for is_mark, own in groupby(tokens, lambda own: own.type == kind) if not is_mark]


def _trimmed(tokens: list[Token]) -> list[Token]:
    """Without the words and the punctuation at its ends."""

    def is_filler(token: Token) -> bool:
        word = token.value.letter if token.type == "NAME" else token.value if token.type == "WORDS" else None
        return token.type in ("SEP", "STOP", "GAP", "TILDE") or bool(word and _FILLERS.fullmatch(word))

    kept = [at for at, own in enumerate(tokens) if not is_filler(own)]
    return tokens[kept[0] : kept[-1] + 1] if kept else []


def as_indicators(tokens: Sequence[Token], position: int) -> list[Token]:
    """The first case that holds gives the value. Where none does, it has no value."""
    one, minus, plus = (
        Token("NUMBER", "1", position),
        Token("SIGN", "-", position),
        Token("SIGN", "+", position),
    )
    times, slash = Token("TIMES", "*", position), Token("SLASH", "/", position)

    def bracketed(*inside: Token) -> list[Token]:
        return [Token("OPEN", "(", position), *inside, Token("CLOSE", "(", position)]

    total: list[Token] = []
    so_far_none: list[Token] = []
    for row in filter(_trimmed, _split(tokens, "ROW")):
        cells = [_trimmed(own) for own in _split(row, "COLUMN")]
        condition = [token for own in cells[1:] for token in own]
        if (
            not cells[1:]
            or not cells[0]
            or (condition and not any(own.type == "RELATION" for own in condition))
        ):
            raise ReadError("a case is not read; write its value, then &, then an inequality or 'otherwise'")
        total += [*[plus] * bool(total), *so_far_none, *bracketed(*cells[0])]
        if not condition:
            return bracketed(*total)
        holds = [Token("NAME", Name("1", upright=True), position), *bracketed(*condition)]
        total += [times, *holds]
        so_far_none += [*bracketed(one, minus, *holds), times]
    return bracketed(*bracketed(*total), slash, *bracketed(one, minus, *so_far_none[:-1]))


def as_a_matrix(tokens: Sequence[Token], environment: str, position: int) -> list[Token]:
    """A bracket of its own kind, in which & and \\\\ part the entries."""
    marks, found = {"COLUMN": "&", "ROW": "\\\\"}, list(tokens)
    while found and found[-1].type in ("ROW", "GAP"):
        found.pop()
    found = [Token("SEP", marks[own.type], own.position) if own.type in marks else own for own in found]
    for bracket in filter(None, ["matrix", _FENCES.get(environment.replace("small", "").rstrip("*"))]):
        found = [Token("OPEN", bracket, position), *found, Token("CLOSE", bracket, position)]
    return found
