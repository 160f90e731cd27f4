"""One stretch of a document, with its model, definitions and assumptions entered, wherever they stand."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from bayesteps.checking import entries
from bayesteps.checking.documents.definitions import enter_definitions
from bayesteps.checking.documents.outline import Link, Passage, links
from bayesteps.checking.documents.stretches import is_new_observation, is_posterior
from bayesteps.checking.verdict import defined, unread
from bayesteps.latex import declarations, tree
from bayesteps.latex.declarations import lone_side, mentions
from bayesteps.latex.errors import ReadError
from bayesteps.latex.reading import Reading
from bayesteps.latex.scope import ModelLine, Scope
from bayesteps.latex.statements import Side

CONSTANT_WORDS = ("const", "constant", "Const", "cst")


class Part:
    """Each link that is no claim gets its verdict here.

    The `inherited` passages supply the model lines and definitions that the part's own passages lack.
    """

    def __init__(
        self,
        passages: list[Passage],
        inherited: list[Passage],
        comments: Sequence[Passage],
        assume: Sequence[entries.Text],
    ) -> None:
        self.passages = passages
        self.scope = scope = Scope(declared=set(CONSTANT_WORDS))
        self.unused: dict[Passage, ReadError] = {}  # assumptions that could not be read
        self.links = list(links([own for own in [*passages, *inherited] if own.kind != "assume"]))

        given = entries.assumptions_of(scope, assume)
        stated = [own for own in comments if not self._is_convention(own)]
        for display in [*(own.display for own in [*passages, *inherited, *stated]), *given]:
            scope.survey(display)
        lines = self._enter_model()
        enter_definitions(scope, self.links)
        entries.enter(scope, given, "an assumption")
        for passage in stated:
            self._enter_comment(passage)
        self._enter_qualifiers({link.passage for link in lines})
        errors = Reading(scope).joint.errors
        for link, line in lines.items():
            link.verdict = unread(errors[line]) if line in errors else defined("a model line")

        #: The passages that gave the model and the definitions, for the next part to inherit.
        self.context = list(dict.fromkeys(own.passage for own in self.links if own in lines or own.defines))
        own = set(passages)
        self.links = [link for link in self.links if link.passage in own]

    def _is_convention(self, comment: Passage) -> bool:
        try:
            return self.scope.set_convention(comment.text)
        except ReadError as error:
            self.unused[comment] = error
            return True

    def _enter_comment(self, comment: Passage) -> None:
        try:
            if comment.error:
                raise ReadError(comment.error)
            entries.enter(self.scope, [comment.display], "an assumption")
        except ReadError as error:
            self.unused[comment] = error

    def _enter_model(self) -> dict[Link, ModelLine]:
        """Enter the model lines in order, but those that look like posteriors last."""
        opening = [link for link in self.links if link.opens and not link.statement.conditional]
        stated = {link: declarations.as_model_line(link.statement, link.passage.display) for link in opening}
        laws = {own.name.stem: line.law for line in stated.values() if line for own in line.targets}
        found = [(link, line) for link in opening if (line := stated[link] or _error_form(link, laws))]
        lines = {}
        for link, line in sorted(found, key=lambda own: is_posterior(own[1])):
            with suppress(ReadError):
                if is_posterior(line) and is_new_observation(line.targets[0]):
                    self._draw_like_the_data(line)
                elif declarations.add_model_line(self.scope, line):
                    lines[link] = line
        return lines

    def _draw_like_the_data(self, prediction: ModelLine) -> None:
        """A prediction of ỹ takes it for granted that ỹ has the data's own distribution."""
        stem = prediction.targets[0].name.stem[0]
        like = self.scope.random.get(tree.vector_key(stem, 1)) or self.scope.random.get(stem)
        if like and like.relation == "~" and not any("[" in name for name in mentions(self.scope, like.law)):
            declarations.add_model_line(self.scope, replace(like, targets=prediction.targets[:1]))

    def _enter_qualifiers(self, with_model: set[Passage]) -> None:
        """An inequality beside a model line holds throughout; beside a claim, for that display."""
        for link in self.links:
            statement, passage = link.statement, link.passage
            if not statement.is_assumption or passage.kind != "display":
                continue
            if statement.follows or all(own.is_assumption for own in passage.display.statements):
                link.verdict = unread("an inequality is not checked; it can be assumed in a comment")
                continue
            link.verdict = defined("an assumption")
            try:
                if passage in with_model and link.place == 0:
                    declarations.assume(self.scope, statement)
            except ReadError as error:
                link.verdict = unread(error)


def _error_form(link: Link, laws: dict[str, Side]) -> ModelLine | None:
    """y_i = m + ε_i, with ε_i ~ N(0, v), says that y_i ~ N(m, v)."""
    target, tokens = lone_side(link.statement.sides[0]), link.right.tokens
    if link.relation != "=" or not target or [t.type for t in tokens[1:][-2:]] != ["SIGN", "NAME"]:
        return None
    noise = laws.get(tokens[-1].value.stem) if "epsilon" in tokens[-1].value.stem else None
    if noise is None or not noise.tex.replace(r"\mathrm{N}", "N").startswith(r"N \left(0,"):
        return None
    law = Side([*noise.tokens[:2], *tokens[:-2], *noise.tokens[3:]], link.right.position)
    return ModelLine([target], [], "~", law, link.passage.display)
