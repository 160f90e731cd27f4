"""Tokens as LaTeX again. Only what the tokenizer knows is written, so no other text passes through."""

import re
from collections.abc import Sequence

import sympy as sp

from bayesteps.latex.tokens import Name, Token

RELATIONS = {"∝": r"\propto", "~": r"\sim", "≤": r"\le", "≥": r"\ge", "≠": r"\ne", "≈": r"\approx"}
RELATIONS |= {"∈": r"\in", "→": r"\to", "<": r"\lt", ">": r"\gt", "=": "=", "⇔": r"\iff"}
_FIXED = {"TIMES": r"\cdot", "DOTS": r"\ldots", "INFINITY": r"\infty", "INTEGRAL": r"\int", "ROOT": r"\sqrt"}
_FIXED |= {"FRACTION": r"\frac", "BINOMIAL": r"\binom", "TRANSPOSE": r"^\top", "ERROR": r"\boxed{?}"}
_FIXED |= dict.fromkeys(["GAP", "TILDE", "COLUMN", "ROW", "ARROW", "BREAK"], "")
_VALUES = {"sum": r"\sum", "product": r"\prod", "binomial": r"\choose", "fraction": r"\over"}
_BRACKETS = {"(": "()", "[": "[]", "{": (r"\{", r"\}"), "|": "||"}


def written(tokens: Sequence[Token]) -> str:
    balanced = sum((t.type == "OPEN") - (t.type == "CLOSE") for t in tokens) == 0
    text = " ".join(_token(token, balanced) for token in tokens)
    text = re.sub(r"\\sqrt \{ (\d+|\w) }", lambda m: r"\sqrt" if m[1] == "2" else rf"\sqrt[{m[1]}]", text)
    return re.sub(r" (?=[\^_{}!,])|(?<=[\^{(\[]) | (?=\\right)", "", text)


def _token(token: Token, balanced: bool) -> str:
    kind, value = token.type, token.value
    if kind in _FIXED:
        return _FIXED[kind]
    if kind == "NAME":
        return _name(value)
    if kind in ("OPEN", "CLOSE"):
        if not value:
            return "{" if kind == "OPEN" else "}"
        size = (r"\left" if kind == "OPEN" else r"\right") if balanced else ""
        return size + _BRACKETS[value][kind == "CLOSE"]
    if kind == "SUBSCRIPT":
        return f"_{{{written(value)}}}"
    if kind == "FUNCTION":
        return rf"\operatorname{{{value}}}" if value in ("logit", "expit", "erf") else f"\\{value}"
    if kind in ("WORDS", "SET", "STOP"):
        return rf"\text{{{re.sub(r'[^A-Za-z0-9 .,-]', '', value)}}}"
    if kind == "RELATION":
        return RELATIONS[value]
    return r"\mid" if (kind, value) == ("SEP", "|") else _VALUES.get(value, value)


def _name(name: Name) -> str:
    stem = r"\partial" if name.stem == "partial" else sp.latex(sp.Symbol(name.stem))
    if name.upright and name.stem.isalpha() and (stem.isalpha() or name.stem in ("Gamma", "Beta")):
        stem = rf"\mathrm{{{name.stem}}}"
    stem = rf"\boldsymbol{{{stem}}}" if name.bold else stem
    return f"{stem}_{{{written(name.subscript)}}}" if name.subscript else stem
