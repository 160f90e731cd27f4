"""The error for mathematics that cannot be read."""


class ReadError(ValueError):
    """The text is not mathematics that the checker can read."""

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a stack of frames."""
        return [f"ReadError: {self}"]
