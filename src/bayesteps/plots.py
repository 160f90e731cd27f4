"""The plots behind every ``plot()`` method. Each returns its Figure, in Matplotlib's current style."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import matplotlib.figure
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike, NDArray

__all__ = ["densities", "forest", "importance", "ranks", "resamples", "shrinkage", "traces"]

_SYMBOLS = {"mu": "μ", "sigma2": "σ²", "sigma": "σ", "tau": "τ", "tau2": "τ²", "theta": "θ", "lambda": "λ"}
_DASHES = ("-", "--", ":", "-.")
#: With more groups than this, labels would collide, and a plot shows ranks in their place.
MOST_LABELS = 40
_MOST_POINTS = 4_000


class Figure(matplotlib.figure.Figure):
    """A Matplotlib figure that a notebook shows once, not both as a cell's value and as an open figure."""

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        if "inline" in plt.get_backend():
            plt.close(self)
        return {}


def _panels(rows: int, columns: int, height: float, **options: Any) -> tuple[Figure, NDArray[Any]]:
    """A figure of the style's width, and ``height`` times that width high."""
    width = plt.rcParams["figure.figsize"][0]
    figure = plt.figure(figsize=(width, width * height), layout="constrained", FigureClass=Figure)
    assert isinstance(figure, Figure)
    return figure, figure.subplots(rows, columns, squeeze=False, **options)


def _grid(panels: int) -> tuple[Figure, NDArray[Any]]:
    columns = panels if panels <= 3 else 2 if panels == 4 else 3
    rows = math.ceil(panels / columns)
    figure, axes = _panels(rows, columns, 0.5 if panels == 1 else 0.08 + 0.32 * rows)
    for spare in axes.flat[panels:]:
        spare.remove()
    return figure, axes.ravel()[:panels]


def _literal(text: object) -> str:
    """Anyone's text, so that Matplotlib reads no maths in it."""
    return str(text).replace("$", r"\$")


def _symbol(name: str) -> str:
    stem, bracket, label = name.partition("[")
    return _literal(_SYMBOLS.get(stem, stem) + bracket + label)


def _legend(figure: Figure, columns: int = 5) -> None:
    """One legend above all the panels, where it hides nothing."""
    found = [zip(*axes.get_legend_handles_labels(), strict=True) for axes in figure.axes]
    if entries := {label: handle for pairs in found for handle, label in pairs}:
        spacing = {"columnspacing": 1.2, "handlelength": 1.5, "handletextpad": 0.5}
        figure.legend(entries.values(), entries, loc="outside upper center", ncols=columns, **spacing)


def _window(quantiles: ArrayLike) -> tuple[float, float]:
    """From the quantiles at 0.1%, 25%, 75% and 99.9%, a range that heavy tails do not swamp."""
    low, first, third, high = np.asarray(quantiles)
    return max(low, first - 5 * (third - first)), min(high, third + 5 * (third - first))


def densities(marginals: Mapping[str, Any], p: float = 0.95) -> Figure:
    """A panel for each marginal, with the central interval that holds ``p`` shaded.

    >>> from scipy import stats
    >>> densities({"mu": stats.norm(3, 1)}).axes[0].get_xlabel()
    'μ'
    >>> plt.close()
    """
    intervals = [marginal.interval(p) for marginal in marginals.values()]
    figure, panels = _grid(len(marginals))
    for axes, (name, marginal), (low, high) in zip(panels, marginals.items(), intervals, strict=True):
        quantiles = marginal.ppf([0.001, 0.25, 0.75, 0.999])
        # A positive quantity that spans powers of ten is shown as the density of its log.
        logged = quantiles[0] > 0 and quantiles[2] > 20 * quantiles[1] and math.isfinite(quantiles[3])
        left, right = quantiles[[0, 3]] if logged else _window(quantiles)
        room = 5 * (right - left)  # the whole interval is in view, unless that would flatten the curve
        left, right = min(left, max(low, left - room)), max(right, min(high, right + room))
        axes.set(xlabel=_symbol(name), ylabel="density" if axes.get_subplotspec().is_first_col() else "")
        if not math.isfinite(right - left):
            axes.text(0.5, 0.5, "too wide to draw", ha="center", transform=axes.transAxes)
            continue
        # Even steps in probability as well, so that a narrow mode is not stepped over.
        steps = np.geomspace(left, right, 200) if logged else np.linspace(left, right, 200)
        x = np.concatenate([steps, marginal.ppf(np.linspace(0.002, 0.998, 60))])
        x = np.unique(np.append(x, [low, high]).clip(left, right))
        y = marginal.pdf(x) * (x if logged else 1)
        if logged:
            axes.set(xscale="log", ylabel=f"density of log {_symbol(name)}")
        axes.plot(x, y, color="C0")
        inside = (x >= low) & (x <= high)
        axes.fill_between(x, y, where=inside, color="C0", alpha=0.25, lw=0, label=f"{100 * p:g}% interval")
        axes.set_ylim(bottom=0)
    _legend(figure)
    return figure


def traces(chains: Mapping[str, NDArray[Any]], pdfs: Mapping[str, Callable[..., Any]]) -> Figure:
    """For each (chain, draw) array, a trace and a histogram, under its exact density if ``pdfs`` has one."""
    figure, panels = _panels(len(chains), 2, 0.08 + 0.3 * len(chains), width_ratios=[3, 2])
    for (trace, histogram), (name, values) in zip(panels, chains.items(), strict=True):
        values = values.astype(float)
        for k, chain in enumerate(values[:8]):
            shown = _extremes(chain)
            style = {
                "color": f"C{k}",
                "ls": _DASHES[k % 4],
                "lw": 0.5 if len(chain) > 300 else 1,
                "alpha": 0.8,
            }
            trace.plot(shown, chain[shown], label=f"chain {k}" if len(values) > 1 else None, **style)
        trace.set(xlabel="draw", ylabel=_symbol(name))
        finite = values[np.isfinite(values)]
        if len(finite):
            edges = _bins(finite)
            # Draws outside the window still count, or the bars would stand too high.
            heights = np.histogram(finite, edges)[0] / values.size / np.diff(edges)
            histogram.stairs(heights, edges, fill=True, color="C0", alpha=0.5)
            if name in pdfs:
                x = np.linspace(edges[0], edges[-1], 300)
                histogram.plot(x, pdfs[name](x), color="C1", label="exact")
        histogram.locator_params(axis="x", nbins=3)
        histogram.set(xlabel=_symbol(name), ylabel="density")
    _legend(figure)
    return figure


def _extremes(chain: NDArray[Any]) -> NDArray[np.intp]:
    """The positions to draw: in a long chain, the lowest and highest of each stretch, which look the same."""
    step = len(chain) // (_MOST_POINTS // 4)
    if len(chain) <= _MOST_POINTS:
        return np.arange(len(chain))
    starts = np.append(np.arange(0, len(chain) - step, step), len(chain) - step)
    stretches = np.lib.stride_tricks.sliding_window_view(chain, step)[starts]
    return np.unique([starts + stretches.argmin(axis=1), starts + stretches.argmax(axis=1)])


def _bins(values: NDArray[Any]) -> NDArray[Any]:
    low, high = _window(np.quantile(values, [0.001, 0.25, 0.75, 0.999]))
    if low == high:
        low, high = values.min(), values.max()
    if low == high or (values == values.round()).all():  # counts: a whole number of them to each bar
        step = max(1.0, math.ceil((high - low) / 40), 4 * math.ulp(high))
        return np.floor(low) - 0.5 + step * np.arange((high - np.floor(low) + 0.5) // step + 2)
    return np.unique(np.linspace(low, high, 41))


def importance(
    running: NDArray[Any], draws: NDArray[Any], weights: NDArray[Any], exact: float | None
) -> Figure:
    """A weighted mean as its draws come in, and the weight of each draw."""
    figure, ((path, spread),) = _panels(1, 2, 0.42)
    m = np.unique(np.geomspace(1, len(running), 1_000).round().astype(int))
    path.plot(m, running[m - 1], color="C0", label="estimate")
    if exact is not None:
        path.axhline(exact, color="C1", ls="--", label="exact")
    path.set(xscale="log", xlabel="draws, m", ylabel="$T_m$")
    _legend(figure)
    heaviest = np.argpartition(weights, -min(200, len(weights)))[-200:]
    shown = np.union1d(np.arange(min(len(draws), _MOST_POINTS)), heaviest)
    spread.plot(draws[shown], weights[shown], ".", color="C0", markersize=3)
    spread.set(xlabel="draw of θ", ylabel="share of the weight")
    return figure


def resamples(values: NDArray[Any], interval: tuple[float, float], p: float) -> Figure:
    """A histogram of bootstrap estimates, with the ends of their interval."""
    figure, (axes,) = _grid(1)
    axes.stairs(*np.histogram(values, _bins(values)), fill=True, color="C0", alpha=0.5)
    for end, label in zip(interval, (f"{100 * p:g}% interval", None), strict=True):
        axes.axvline(end, color="C1", ls="--", label=label)
    axes.set(xlabel="$T_m$ from a resample", ylabel="resamples")
    _legend(figure)
    return figure


def ranks(counts: Mapping[str, NDArray[Any]], band: tuple[float, float], xlabel: str) -> Figure:
    """A histogram of ranks for each quantity, over the band in which a bar of a right sampler lies."""
    figure, panels = _grid(len(counts))
    for axes, (name, heights) in zip(panels, counts.items(), strict=True):
        axes.axhspan(*band, color="C1", alpha=0.25, lw=0, label="99% range for a right sampler")
        axes.stairs(heights, np.linspace(0, 1, len(heights) + 1), color="C0", lw=1.5, label="observed")
        axes.set(title=_literal(name), xlabel=xlabel, xlim=(0, 1), ylim=(0, 1.15 * max(*heights, band[1])))
        axes.set_ylabel("count" if axes.get_subplotspec().is_first_col() else "")
    _legend(figure)
    return figure


def forest(
    labels: Sequence[object], quantiles: NDArray[Any], observed: NDArray[Any], centre: float, p: float
) -> Figure:
    """Each group's interval and median (the three columns of ``quantiles``) beside its own estimate."""
    few = len(labels) <= MOST_LABELS
    figure, ((axes,),) = _panels(1, 1, 0.28 + 0.04 * max(len(labels), 4) if few else 0.7)
    order = np.arange(len(labels)) if few else np.argsort(quantiles[:, 1])
    low, median, high = quantiles[order].T
    rows = np.arange(1, len(labels) + 1)
    axes.hlines(rows, low, high, color="C0", alpha=1 if few else 0.25, label=f"{100 * p:g}% interval")
    size = None if few else 2
    axes.plot(observed[order], rows, "x", color="C1", markersize=size, label="own estimate")
    axes.plot(median, rows, "o", color="C0", markersize=size, label="posterior median")
    axes.axvline(centre, color="C2", ls=":", label="median of μ")
    if few:
        axes.set_yticks(rows, [_literal(label) for label in labels])
    else:
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="θ", ylabel="group" if few else "group, ranked by median")
    axes.set_ylim(len(labels) + 0.7, 0.3)
    _legend(figure, columns=2)
    return figure


def shrinkage(
    labels: Sequence[object], observed: NDArray[Any], pooled: NDArray[Any], centre: float
) -> Figure:
    """A line from each group's own estimate to its posterior mean."""
    figure, ((axes,),) = _panels(1, 1, 0.6)
    few = len(labels) <= MOST_LABELS
    x, y = np.tile([0, 1, np.nan], len(labels)), np.column_stack([observed, pooled, pooled]).ravel()
    axes.plot(x, y, color="C0", marker="o" if few else "", alpha=1 if few else 0.15, label="a group")
    axes.axhline(centre, color="C1", ls=":", label="median of μ")
    if few:
        # Labels keep a line's height apart, climbing from the lowest.
        order, gap = np.argsort(observed), (np.ptp(y) or 1) / max(18, len(labels))
        steps = gap * np.arange(len(order))
        heights = np.maximum.accumulate(observed[order] - steps) + steps
        for group, height in zip(order, heights, strict=True):
            axes.text(-0.03, height, _literal(labels[group]), ha="right", va="center", fontsize="small")
        axes.update_datalim([(0, heights[-1])])
        axes.autoscale_view()
    axes.set_xticks([0, 1], ["own estimate", "posterior mean"])
    axes.set(xlim=(-0.3, 1.15), xlabel="before and after pooling", ylabel="θ")
    _legend(figure)
    return figure
