"""The one error that reading raises."""


class ReadError(ValueError):
    """The text is not mathematics that the checker can read. `position` is an offset into it, if known."""

    def __init__(self, reason: str, position: int | None = None) -> None:
        super().__init__(reason)
        self.position = position

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a stack of frames."""
        return [f"ReadError: {self}"]
