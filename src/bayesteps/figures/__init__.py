"""The book's figures: one style, a captioned picture, and a picture with a slider."""

from bayesteps.figures.captioned import CaptionedFigure, show
from bayesteps.figures.moving import slider
from bayesteps.figures.theme import style

__all__ = ["CaptionedFigure", "show", "slider", "style"]
