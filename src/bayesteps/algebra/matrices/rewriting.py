"""Reducing sums of words by relations, which are completed as far as a bounded effort goes.

Each rule is a consequence of the relations, so a reduction is right even where the rules are incomplete.
"""

import heapq
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import count

import sympy as sp

from bayesteps.algebra.atoms import TOO_MUCH_WORK, Undecided
from bayesteps.algebra.normal import NO_POINT
from bayesteps.algebra.polynomials import MAX_TERMS, TOO_LARGE, cancel

Word = tuple[str, ...]
Terms = Mapping[Word, sp.Expr]

MAX_RULES = 90
MAX_STEPS = 60_000  # words examined, in one proof
_MAX_PAIRS = 400  # overlaps examined for one relation
_MAX_LENGTH = 9  # of the left side of a rule that completion adds


def collected(terms: Iterable[tuple[Word, sp.Expr]]) -> Terms:
    found: dict[Word, list[sp.Expr]] = {}
    for word, c in terms:
        found.setdefault(word, []).append(c)
    if len(found) > MAX_TERMS:
        raise Undecided(TOO_LARGE)
    return {word: c for word, parts in found.items() if (c := cancel(sp.Add(*parts))) != 0}


class Rules:
    """Each takes a word to lighter ones. `is_nonzero` says which coefficients may be divided by."""

    def __init__(self, weights: Mapping[str, int], is_nonzero: Callable[[sp.Expr], bool]) -> None:
        self._weights, self._is_nonzero = weights, is_nonzero
        self._rules: dict[Word, Terms] = {}
        self._reduced: dict[Word, Terms] = {}
        self._lengths: list[int] = []
        self._steps = 0

    def rank(self, word: Word) -> tuple[int, int, Word]:
        return sum(map(self._weights.__getitem__, word)), len(word), word

    def reduce(self, terms: Iterable[tuple[Word, sp.Expr]]) -> Terms:
        return collected((new, c * d) for word, c in terms for new, d in self._of_word(word).items())

    def _of_word(self, word: Word) -> Terms:
        if word not in self._reduced:
            self._steps += 1
            if self._steps > MAX_STEPS:
                raise Undecided(TOO_MUCH_WORK)
            places = ((at, at + size) for size in self._lengths for at in range(len(word) - size + 1))
            found = next(((a, b) for a, b in places if word[a:b] in self._rules), None)
            self._reduced[word] = self.reduce(self._applied(word, *found)) if found else {word: sp.S.One}
        return self._reduced[word]

    def _applied(self, word: Word, start: int, end: int) -> list[tuple[Word, sp.Expr]]:
        return [((*word[:start], *new, *word[end:]), c) for new, c in self._rules[word[start:end]].items()]

    def relate(self, *zeros: Terms) -> None:
        """From here on these are zero. What follows from them is added, the shortest first."""
        turn = count()
        waiting = [(0, next(turn), list(own.items())) for own in zeros]
        for _ in range(_MAX_PAIRS):
            if not waiting:
                return
            length, _, relation = heapq.heappop(waiting)
            if not (zero := self.reduce(relation)):
                continue
            head = max(zero, key=self.rank)
            if not self._is_nonzero(zero[head]) or (length and self._is_too_much(head)):
                continue
            if not head:
                raise Undecided(NO_POINT)
            for old in [own for own in self._rules if _holds(own, head)]:
                stale = [(old, sp.S.NegativeOne), *self._rules.pop(old).items()]
                heapq.heappush(waiting, (0, next(turn), stale))
            self._rules[head] = collected((own, -c / zero[head]) for own, c in zero.items() if own != head)
            self._lengths, self._reduced = sorted({len(own) for own in self._rules}), {}
            for word, difference in self._overlaps(head):
                heapq.heappush(waiting, (len(word), next(turn), difference))

    def _is_too_much(self, head: Word) -> bool:
        return len(head) > _MAX_LENGTH or (len(self._rules) >= MAX_RULES and len(head) > 1)

    def _overlaps(self, head: Word) -> Iterator[tuple[Word, list[tuple[Word, sp.Expr]]]]:
        """Each word that two rules both apply to, with the difference between their results."""
        for first, second in dict.fromkeys(
            pair for own in self._rules for pair in ((head, own), (own, head))
        ):
            for size in range(1, min(len(first), len(second))):
                if first[-size:] == second[:size]:
                    word = first + second[size:]
                    other = self._applied(word, len(first) - size, len(word))
                    yield word, [*self._applied(word, 0, len(first)), *((own, -c) for own, c in other)]


def _holds(word: Word, part: Word) -> bool:
    return any(word[at : at + len(part)] == part for at in range(len(word) - len(part) + 1))
