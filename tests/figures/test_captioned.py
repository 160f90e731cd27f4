import matplotlib.pyplot as plt
import numpy as np
import pytest

import bayesteps as bs

WORDS = {"caption": "A caption.", "alt": "What is drawn."}


def test_the_picture_is_what_matplotlib_draws(read):
    fig, ax = plt.subplots()
    ax.contourf(np.random.default_rng(1).random((8, 8)))
    ax.plot([0, 7], [0, 7])
    _, [picture] = read(bs.figures.show(fig, **WORDS))
    assert np.abs(np.asarray(picture, float) - np.asarray(fig.canvas.buffer_rgba())).mean() < 1
    assert picture.getpixel((5, 5)) == (255, 255, 255, 255)


@pytest.mark.parametrize("part", [lambda f, a: f, lambda f, a: a, lambda f, a: a[1], lambda f, a: list(a)])
def test_a_figure_or_its_axes_is_shown_and_closed(read, part):
    fig, axes = plt.subplots(1, 2, figsize=(2, 1))
    _, [picture] = read(bs.figures.show(part(fig, axes), **WORDS))
    assert picture.size == (400, 200)
    assert fig not in map(plt.figure, plt.get_fignums())


def test_words_stay_text(read):
    words = '"><script>σ² & $x$</script>'
    page, _ = read(bs.figures.show(plt.figure(), caption=words, alt=words))
    assert page.figcaption.text == page.img["alt"] == words
    assert not page("script")


@pytest.mark.parametrize("name", WORDS)
@pytest.mark.parametrize("blank", ["", " ", None])
def test_words_are_required(name, blank):
    with pytest.raises(ValueError, match=name):
        bs.figures.show(plt.figure(), **WORDS | {name: blank})


@pytest.mark.parametrize("thing", [None, [], "figure.png", np.zeros(3)])
def test_anything_else_is_refused(thing):
    with pytest.raises(TypeError, match="Matplotlib figure"):
        bs.figures.show(thing, **WORDS)
