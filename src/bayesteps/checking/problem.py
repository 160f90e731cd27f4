"""A claim, read and ready for the prover and the refuter."""

from dataclasses import dataclass, field

from bayesteps.checking.particulars import Mean
from bayesteps.latex.premises import Premises
from bayesteps.latex.tree import Node


@dataclass
class Problem:
    left: Node
    right: Node
    premises: Premises
    #: None for =. For ∝, what the ratio must be free of: variables, elements, or vectors by their keys.
    wrt: list[Node | str] | None = None
    also: list[Node] = field(default_factory=list)  # formulas that must be defined as well
    means: list[Mean] = field(default_factory=list)  # which the samples of a counterexample must have

    @property
    def nodes(self) -> list[Node]:
        return [self.left, self.right, *self.also]
