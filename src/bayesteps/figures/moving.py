"""A figure with a slider that needs no kernel and no network.

What stands still is drawn once. What moves is drawn on a clear sheet for each stop of the slider, and
the slider chooses the sheet that lies on top.
"""

from collections.abc import Callable, Iterable
from html import escape
from numbers import Real
from typing import Any

from matplotlib.artist import Artist
from matplotlib.figure import Figure

from bayesteps.figures.captioned import CaptionedFigure, captioned, picture, require_text, take

MAX_STOPS = 200

ON_INPUT = (
    "const figure = this.closest('figure'), sheets = figure.querySelectorAll('.bs-sheet');"
    "sheets.forEach((sheet, i) => sheet.style.display = i == this.value ? 'block' : 'none');"
    "this.ariaValueText = figure.querySelector('.bs-readout').textContent = sheets[this.value].title"
)


def slider(
    figure: Any,
    draw: Callable[[Any], object],
    values: Iterable[Any],
    *,
    label: str,
    caption: str,
    alt: str,
    start: Any = None,
) -> CaptionedFigure:
    """Show a figure with a slider that runs over ``values``, beginning at ``start`` or else the first.

    ``figure`` already holds all that stands still. ``draw(value)`` is called once for each value and adds
    what moves to the figure's axes. It may return a few words, which are shown after ``label = value``.
    Each call begins again at the first colour. Axes whose limits are not set grow to fit every value.
    ``figure``, ``caption`` and ``alt`` are as in :func:`show`.

    >>> import matplotlib.pyplot as plt
    >>> import bayesteps as bs
    >>> fig, ax = plt.subplots()
    >>> def draw(k):
    ...     ax.plot([0, 1], [0, k])
    >>> bs.figures.slider(fig, draw, [1, 2, 3], label="slope", caption="A line.", alt="A rising line.")
    Figure: A line.
    """
    canvas = take(figure)
    require_text(label=label, caption=caption, alt=alt)
    stops = list(values)
    if not 2 <= len(stops) <= MAX_STOPS:
        raise ValueError(f"values must hold from 2 to {MAX_STOPS} stops, not {len(stops)}")
    if start is not None and start not in stops:
        raise ValueError(f"start must be one of the values, and {start!r} is not")
    first = 0 if start is None else stops.index(start)

    sheets, readouts = [], []
    for value in stops:
        artists, note = _added_by(draw, value, canvas.figure)
        sheets.append(artists)
        readout = f"{label} = {float(value):.6g}" if isinstance(value, Real) else f"{label} = {value}"
        readouts.append(escape(f"{readout}, {note}" if isinstance(note, str) else readout))

    canvas.draw()
    layers = [picture(canvas, alt)]
    renderer = canvas.get_renderer()
    for stop, artists in enumerate(sheets):
        renderer.clear()
        for artist in artists:
            artist.set_visible(True)
            artist.draw(renderer)
        display = "block" if stop == first else "none"  # an untrusted notebook keeps this, but not `hidden`
        layers.append(
            f'<div class="bs-sheet" title="{readouts[stop]}" '
            f'style="position:absolute;top:0;width:100%;display:{display}">{picture(canvas, "")}</div>'
        )
    body = (
        f'<div class="bs-sheets" style="position:relative">{"".join(layers)}</div>'
        f'<input type="range" min="0" max="{len(stops) - 1}" value="{first}" autocomplete="off" '
        f'aria-label="{escape(label)}" aria-valuetext="{readouts[first]}" oninput="{ON_INPUT}" '
        # JupyterLab would take the arrow keys to move between cells.
        'data-lm-suppress-shortcuts="true" style="width:100%;height:2em;margin:0">'
        f'<div class="bs-readout" style="text-align:center">{readouts[first]}</div>'
    )
    return captioned(canvas, body, caption)


def _added_by(draw: Callable[[Any], object], value: Any, figure: Figure) -> tuple[list[Artist], object]:
    """Call ``draw``; return the artists that it added, hidden and from back to front, and its result."""
    before, words = set(_artists(figure)), _fixed_words(figure)
    containers = [len(ax.containers) for ax in figure.axes]
    for ax in figure.axes:
        ax.set_prop_cycle(None)
    note = draw(value)
    if _fixed_words(figure) != words:
        raise ValueError("draw changed the axes, a title or an axis label; return changing words instead")
    added = [artist for artist in _artists(figure) if artist not in before and artist.get_visible()]
    if not added:
        raise ValueError(f"draw added nothing to the figure for the value {value!r}")
    # Without their labels, these stay out of the next value's legend.
    for artist in added:
        artist.set(visible=False, label=None)
    for ax, count in zip(figure.axes, containers, strict=True):
        del ax.containers[count:]
    return sorted(added, key=Artist.get_zorder), note


def _artists(figure: Figure) -> list[Artist]:
    return [*figure.texts, *figure.legends, *(child for ax in figure.axes for child in ax.get_children())]


def _fixed_words(figure: Figure) -> list[tuple[str, ...]]:
    return [(figure.get_suptitle(),)] + [
        (ax.get_title("left"), ax.get_title(), ax.get_title("right"), ax.get_xlabel(), ax.get_ylabel())
        for ax in figure.axes
    ]
