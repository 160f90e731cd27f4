import matplotlib.pyplot as plt
import numpy as np
import pytest
from PIL import Image

import bayesteps as bs

WORDS = {"caption": "A caption.", "alt": "What is drawn."}


def scene():
    fig, ax = plt.subplots(figsize=(3, 2))
    ax.plot([0, 1], [1, 0], color="C6", label="still", zorder=0)
    ax.set(xlim=(-0.5, 1.5), ylim=(-1, 4))

    def draw(k):
        ax.plot([0, 1], [0, k], label="line")
        ax.bar([0.5], [k], alpha=0.4, label="bar")
        ax.errorbar([1], [k], yerr=0.5, label="error")
        ax.legend(loc="upper left")
        return f"twice that is {2 * k}"

    return fig, draw


def test_each_stop_looks_like_the_figure_drawn_afresh(read):
    _, [ground, *sheets] = read(bs.figures.slider(*scene(), [1, 2, 3], label="k", **WORDS))
    for k, sheet in zip([1, 2, 3], sheets, strict=True):
        fig, draw = scene()
        draw(k)
        _, [afresh] = read(bs.figures.show(fig, **WORDS))
        error = np.abs(np.asarray(Image.alpha_composite(ground, sheet), float) - np.asarray(afresh))
        assert (error > 64).mean() < 1e-3


def test_it_begins_at_start_and_reads_out_each_stop(read):
    page, _ = read(bs.figures.slider(*scene(), np.array([0.5, 1, 2]), start=1, label='<"k">', **WORDS))
    sheets = page.select(".bs-sheet")
    assert ["display:none" in sheet["style"] for sheet in sheets] == [True, False, True]
    assert sheets[0]["title"] == '<"k"> = 0.5, twice that is 1.0'
    assert page.select_one(".bs-readout").text == page.input["aria-valuetext"] == sheets[1]["title"]
    assert (page.input["value"], page.input["max"], page.input["aria-label"]) == ("1", "2", '<"k">')
    assert [img["alt"] for img in page("img")] == [WORDS["alt"], "", "", ""]


def test_free_axes_fit_every_stop():
    fig, ax = plt.subplots(figsize=(3, 2))
    bs.figures.slider(fig, lambda k: ax.plot([0, k]), [-5, 9, 1], label="k", **WORDS)
    low, high = ax.get_ylim()
    assert low <= -5 and high >= 9


@pytest.mark.parametrize(
    ("draw", "values", "start", "message"),
    [
        (lambda ax, k: ax.plot([k]), [1], None, "from 2 to 200"),
        (lambda ax, k: ax.plot([k]), range(201), None, "from 2 to 200"),
        (lambda ax, k: ax.plot([k]), [1, 2], 3, "start must be one of"),
        (lambda ax, k: None, [1, 2], None, "added nothing"),
        (lambda ax, k: ax.set_title(f"k = {k}"), [1, 2], None, "a title"),
    ],
)
def test_what_cannot_move_is_refused(draw, values, start, message):
    fig, ax = plt.subplots()
    with pytest.raises(ValueError, match=message):
        bs.figures.slider(fig, lambda k: draw(ax, k), values, start=start, label="k", **WORDS)
