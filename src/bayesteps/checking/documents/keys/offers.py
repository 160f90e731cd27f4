"""Comparing one formula of a student's with one result of a key."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import sympy as sp

from bayesteps.checking import arguments, worked
from bayesteps.checking.claims import subject_of
from bayesteps.checking.documents import rounding
from bayesteps.checking.documents.keys.key import Wanted
from bayesteps.checking.documents.outline import Link
from bayesteps.checking.judge import is_proved, judge
from bayesteps.reading import densities
from bayesteps.reading.claims import Claim, pose
from bayesteps.reading.context import Context, Definition, formula_of
from bayesteps.reading.distributions import whole_law
from bayesteps.reading.roles import is_numeral
from bayesteps.syntax.formulas import Formula, Group
from bayesteps.syntax.names import Name
from bayesteps.syntax.statements import Display, Statement

_IN_A_SQUARE = 2  # how often a vector stands in its quadratic form


def head_of(link: Link) -> Formula:
    return subject_of(link.chain.statement)


@dataclass(frozen=True)
class Offer:
    """A formula of the student's, and what they say it is. It is judged in the key's context."""

    wanted: Wanted
    setting: Context
    theirs: Context
    head: Formula | None  # None if only words say what it is
    value: Formula
    where: str
    link: Link | None = None

    @cached_property
    def _definitions(self) -> list[Definition]:
        """The student's that are needed here. None changes what the setting says of a name."""
        fixed = {own.name for line in self.setting.lines for own in self.setting.reach(line.law)}
        fixed |= {own.name for own in (*self.setting.random, *self.setting.definitions)}
        symbols = [own for own in self.theirs.reach(self.value) if own.name not in fixed]
        found = [self.theirs.definitions.get(own) for own in symbols]
        found += [own for x in symbols for own in self.theirs.functions.get(x.name, [])[:1]]
        return [own for own in dict.fromkeys(found) if own]

    def _apart(self, name: Name) -> Name:
        """A name that either document defines for itself is kept from the other."""
        key, spelling = self.wanted.context, self.theirs.symbol(name).name
        if any(self.theirs.symbol(own.name).name == spelling for own in self._definitions):
            return name.accented("check")
        is_usual = "bar" in name.accents or name.letter == "s" or self.setting.definition_of(key.symbol(name))
        is_the_keys = key.definition_of(key.symbol(name)) or name.key in key.functions
        return name.accented("check") if is_the_keys and not is_usual else name

    @cached_property
    def _context(self) -> Context:
        entries = [
            replace(own, name=self._apart(own.name), values=tuple(v.respelt(self._apart) for v in own.values))
            for own in self._definitions
        ]
        sides = [self._value, *(side for own in entries for side in (formula_of(own.name), *own.values))]
        return self.wanted.context.seeing(
            [Display((Statement(tuple(sides), ("=",) * len(sides[1:])),))]
        ).extend(*entries)

    @cached_property
    def _value(self) -> Formula:
        return self.value.respelt(self._apart)

    @cached_property
    def _relation(self) -> str:
        link, call = self.wanted.link, head_of(self.wanted.link).call
        is_loose = set(link.chain.statement.relations[: link.place + 1]) & set("∝~≐") or whole_law(
            link.right.items
        )
        return "∝" if is_loose or (call and call.name.key in densities.LIKELIHOODS) else "="

    @property
    def is_worked(self) -> bool:
        """Whether it is worked out as far as the key's result is."""
        context, ours, theirs = self._context, self.wanted.link.right, self._value
        has_products = any(
            own[0] == "product" for f in worked.written_out(context, ours) for own in worked.series(f)
        )
        kinds = ["sum"] if has_products else ["sum", "product"]
        return (
            (self._has_parameters(ours) or not self._has_parameters(theirs))
            and worked.operations(context, theirs) <= worked.operations(context, ours)
            and worked.caught(context, theirs, kinds) <= worked.caught(context, ours, kinds)
            and all(worked.occurrences(context, theirs, x) <= most for x, most in self._allowance.items())
        )

    @property
    def _allowance(self) -> dict[str, int]:
        """How often each variable of a density stands in the key's result, or in the kernel that it names."""
        call, result = head_of(self.wanted.link).call, self.wanted.link.right
        if not call or self._relation != "∝" or not densities.is_density(*call):
            return {}
        names = [own.name.key for own in densities.arguments(call.group) if own.wanted and own.name]
        least = _IN_A_SQUARE if result.call else 0
        if law := whole_law(result.items):
            x, family = sp.Dummy(), law[0]
            density = family.density(x, *(sp.Dummy() for _ in family.parameters))
            is_a_vector = re.search(r"\^(\\top|\{T})|'", self._value.tex) is not None
            least = max(density.count(x), _IN_A_SQUARE * is_a_vector)
        return {own: max(worked.occurrences(self._context, result, own), least) for own in names}

    def _has_parameters(self, formula: Formula) -> bool:
        """Whether it holds a name, other than a family, a constant, or a variable of the key's head."""
        call = head_of(self.wanted.link).call
        known = {
            own.key
            for part in (call.group.parts[: call.group.before_the_bar] if call else ())
            for own in part.names
        }
        parts = worked.written_out(self._context, formula)
        functions = {
            own.name.key for part in parts for own in part.calls if own.name.is_word or whole_law(part.items)
        }
        plain = (
            own
            for part in parts
            for own in part.names
            if not self._context.definition_of(self._context.symbol(own))
        )
        return bool({own.key for own in plain} - known - functions - {"e", "pi"})

    @property
    def is_right(self) -> bool:
        ours, theirs = self.wanted.link.right, self._value
        if self._equals(ours, theirs, self._context) or self._is_rounded(ours, theirs):
            return True
        values = [own for own in self.setting.premises if own.is_equation]
        is_numeric = not (self._has_parameters(ours) and self._has_parameters(theirs))
        return bool(values) and is_numeric and self._equals(ours, theirs, self._context.extend(*values))

    @property
    def has_the_keys_head(self) -> bool:
        """A density is the same if it is of the same variables, and is given something if the key's is."""
        ours, head = head_of(self.wanted.link), self.head
        if head is None or head.tex == ours.tex:
            return head is not None
        if head.call and ours.call and densities.is_density(*head.call) and densities.is_density(*ours.call):
            return _subject(head.call.group) == _subject(ours.call.group)
        return (
            not head.name and not ours.name and self._equals(ours, head.respelt(self._apart), self._context)
        )

    @property
    def is_about_it(self) -> bool:
        """Whether its head is the key's, or is a name of the student's own for it."""
        ours, head, context = head_of(self.wanted.link), self.head, self._context
        modelled = {own.name for line in context.lines for own in context.mentions(line.law)}
        modelled |= {own.name for own in context.random}
        if ours.name and ours.name.letter in modelled and "hat" in ours.name.accents:  # an estimate
            return bool(head and head.name and head.name.letter == ours.name.letter)
        if head is None or head.tex == ours.tex:
            return True
        if head.name:
            return "bar" not in head.name.accents and head.name.key not in modelled | self.wanted.rivals
        is_their_own = (head.call and head.call.name.key in self.theirs.functions) or not head.names
        return bool(is_their_own or ours.name or self.has_the_keys_head)

    def _equals(self, ours: Formula, theirs: Formula, context: Context) -> bool:
        if ours.tex == theirs.tex:
            return True
        claim = Claim(ours, self._relation, theirs, head_of(self.wanted.link), self._variables)
        goal = pose(context, claim).goal
        return goal.varying != () and is_proved(goal)

    @property
    def _variables(self) -> list[Formula]:
        return arguments.variables_of(self.wanted.link.passage.wrt)

    def _is_rounded(self, ours: Formula, theirs: Formula) -> bool:
        """Either may be the other, rounded."""
        claims = [
            Claim(*sides) for sides in ((ours, "=", theirs), (theirs, "=", ours)) if is_numeral(sides[2])
        ]
        return any(rounding.is_rounded(own, judge(self._context, own)) for own in claims)


def _subject(group: Group) -> tuple[set[str], bool]:
    wanted = group.parts[: group.before_the_bar]
    return {own.tex for own in wanted}, len(wanted) < len(group.parts)
