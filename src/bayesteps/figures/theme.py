"""The one figure style."""

import matplotlib as mpl
from matplotlib.rcsetup import cycler

INK = "#333333"
# Okabe and Ito's colours for colour-blind readers, less the yellow, which is faint on white.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#E69F00", "#56B4E9", "#CC79A7", INK]


def style() -> None:
    """Give every later Matplotlib figure the book's look.

    The colours ``"C0"`` to ``"C6"`` become blue, vermilion, green, orange, sky blue, pink and charcoal.
    The background is white, not clear, so a figure is as legible on a dark page as on a light one.

    >>> import matplotlib as mpl
    >>> import bayesteps as bs
    >>> with mpl.rc_context():
    ...     bs.figures.style()
    ...     mpl.colors.to_hex("C0")
    '#0072b2'
    """
    mpl.rc("figure", figsize=(6, 3.4), facecolor="white", titlesize="medium")
    mpl.rc("figure.constrained_layout", use=True, h_pad=0.08, w_pad=0.08)
    mpl.rc("font", size=11)  # about 9 px when the figure is as narrow as a phone
    mpl.rc("text", color=INK)
    mpl.rc("axes", prop_cycle=cycler(color=COLOURS), facecolor="white", edgecolor="#777777")
    mpl.rc("axes", labelcolor=INK, titlesize="medium", titlelocation="left", axisbelow=True)
    mpl.rc("axes.spines", top=False, right=False)
    for ticks in ("xtick", "ytick"):
        mpl.rc(ticks, color="#777777", labelcolor=INK, labelsize=10)
    mpl.rc("grid", color="#E3E3E3")
    mpl.rc("lines", linewidth=2, markersize=5)
    mpl.rc("legend", frameon=False, fontsize=10)
    mpl.rc("image", cmap="cividis")
