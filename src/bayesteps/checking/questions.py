"""What was asked of the checker, in the words of the calls, so that it can be asked again elsewhere."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple


class Call(NamedTuple):
    """One call that added to a derivation. A step that was an equivalent equation is a ``solution``."""

    method: Literal["assume", "define", "equation", "expr", "step", "solution"]
    texts: tuple[Any, ...]
    wrt: tuple[Any, ...] = ()


@dataclass(frozen=True)
class Question:
    """A claim with all that was given. `calls` are those before it in its derivation, if it is in one."""

    text: Any
    given: tuple[Any, ...]
    wrt: tuple[Any, ...]
    assume: tuple[Any, ...] = ()
    calls: tuple[Call, ...] | None = None
