import matplotlib as mpl
import numpy as np
import pytest


def contrast_with_white(colour):
    """The contrast ratio of WCAG 2."""
    rgb = np.array(mpl.colors.to_rgb(colour))
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    return 1.05 / (linear @ [0.2126, 0.7152, 0.0722] + 0.05)


def test_a_figure_brings_its_own_white_ground():
    assert mpl.colors.to_rgba(mpl.rcParams["figure.facecolor"]) == (1, 1, 1, 1)


@pytest.mark.parametrize("setting", ["text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"])
def test_words_stand_out(setting):
    assert contrast_with_white(mpl.rcParams[setting]) >= 7


@pytest.mark.parametrize("colour", ["C0", "C1", "C2"])
def test_the_first_colours_stand_out(colour):
    assert contrast_with_white(colour) >= 3
