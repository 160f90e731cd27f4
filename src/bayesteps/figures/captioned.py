"""A Matplotlib figure as a PNG picture with a caption and alt text."""

from base64 import b64encode
from dataclasses import dataclass
from html import escape
from io import BytesIO
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

DOTS_PER_INCH = 200
PAGE_PIXELS_PER_INCH = 105


@dataclass(frozen=True, repr=False)
class CaptionedFigure:
    """What :func:`show` and :func:`slider` return. A notebook draws it when it is a cell's last line.

    ``html`` stands alone: it needs no script, style sheet or other file.
    """

    html: str
    caption: str

    def _repr_html_(self) -> str:
        return self.html

    def __repr__(self) -> str:
        return f"Figure: {self.caption}"


def show(figure: Any, *, caption: str, alt: str) -> CaptionedFigure:
    """Turn a figure into a picture with a caption, and close it so that it is shown only once.

    ``figure`` is a Matplotlib figure, or one or more of its axes. ``caption`` says what to notice, and
    ``alt`` says what is drawn, for a reader who cannot see it. Both are plain text.

    >>> import matplotlib.pyplot as plt
    >>> import bayesteps as bs
    >>> fig, ax = plt.subplots()
    >>> _ = ax.plot([1, 2, 4], [1, 0.5, 0.25])
    >>> bs.figures.show(fig, caption="More data, less doubt.", alt="A curve that falls as 1/n.")
    Figure: More data, less doubt.
    """
    canvas = take(figure)
    require_text(caption=caption, alt=alt)
    canvas.draw()
    return captioned(canvas, picture(canvas, alt), caption)


def require_text(**texts: str) -> None:
    for name, text in texts.items():
        if not isinstance(text, str) or not text.strip():
            raise ValueError(f"{name} must be some words of text, not {text!r}")


def take(figure: Any) -> FigureCanvasAgg:
    """Take a figure, or the figure of some axes, away from pyplot and onto a canvas of our own."""
    found = getattr(next(iter(np.ravel(figure)), None), "figure", None)
    if not isinstance(found, Figure):
        raise TypeError(f"figure must be a Matplotlib figure or its axes, not {type(figure).__name__}")
    plt.close(found)
    canvas = FigureCanvasAgg(found)
    found.set_dpi(DOTS_PER_INCH)
    return canvas


def picture(canvas: FigureCanvasAgg, alt: str) -> str:
    """What is on the canvas, as an ``<img>``. A palette makes the PNG a third of the size."""
    pixels = np.asarray(canvas.buffer_rgba())
    image = Image.fromarray(pixels).quantize()
    # The palette holds averages, and an off-white ground would show as a box on the page.
    palette = np.array(image.getpalette("RGBA"), np.uint8).reshape(-1, 4)
    palette[np.asarray(image)[0, 0]] = pixels[0, 0]
    image.putpalette(palette.tobytes(), "RGBA")
    png = BytesIO()
    image.save(png, "PNG")
    return (
        f'<img alt="{escape(alt)}" style="width:100%;height:auto;margin:0" '
        f'src="data:image/png;base64,{b64encode(png.getvalue()).decode()}">'
    )


def captioned(canvas: FigureCanvasAgg, body: str, caption: str) -> CaptionedFigure:
    width = round(canvas.figure.get_figwidth() * PAGE_PIXELS_PER_INCH)
    return CaptionedFigure(
        f'<figure class="bs-figure mathjax_ignore" style="max-width:{width}px;margin:0.5em auto">'
        f"{body}<figcaption>{escape(caption)}</figcaption></figure>",
        caption,
    )
