"""Plots, as SVG images to embed in a page."""

import base64
import io
import warnings
from collections.abc import Callable, Mapping, Sequence

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from deontic_jax.reporting.escaping import plain

_INK = "#7b8494"  # Legible on a light page and on a dark one.
_COLORS = ["#3b7dd8", "#e08a2e", "#2fa37c", "#c4589b", "#8a6fd6", "#a39a35"]
_STYLE = {
    "svg.fonttype": "none",  # The browser sets the text, so any script shows.
    "svg.hashsalt": "deontic",
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 10,
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans", "Noto Sans CJK SC"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "grid.alpha": 0.2,
    "legend.frameon": False,
    **dict.fromkeys(("text.color", "axes.labelcolor", "axes.edgecolor", "grid.color"), _INK),
    **dict.fromkeys(("xtick.color", "ytick.color"), _INK),
}


def line_plot(lines: Mapping[str, Sequence[tuple[float, float]]], x: str, y: str) -> str:
    """A data URL. `lines` has the (x, y) points of each name, and x is a whole number."""

    def draw(axes: Axes) -> None:
        axes.xaxis.set_major_locator(
            MaxNLocator(6, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1)
        )
        for points in lines.values():
            marker = "o" if len(points) <= 30 else ""
            axes.plot(*zip(*points, strict=True), marker=marker, markersize=3.5, linewidth=1.5)
        if 1 < len(lines) <= len(_COLORS):
            axes.legend(axes.lines, [plain(name) for name in lines], fontsize="small")

    return _image(draw, x, y)


def trend_plot(lines: Mapping[str, Sequence[tuple[float, float, float]]], x: str, y: str) -> str:
    """A data URL. Each point is (x, mean, standard deviation), and has a tick of its own."""

    def draw(axes: Axes) -> None:
        for name, points in lines.items():
            at, means, spreads = zip(*sorted(points), strict=True)
            axes.errorbar(at, means, spreads, marker="o", markersize=4, label=plain(name))
            axes.set_xticks(at, [f"{value:g}" for value in at])
        axes.legend(fontsize="small")

    return _image(draw, x, y)


def _image(draw: Callable[[Axes], None], x: str, y: str) -> str:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(4.8, 2.7), layout="constrained")
        axes = figure.add_subplot(xlabel=plain(x), ylabel=plain(y))
        axes.set_prop_cycle(color=_COLORS)
        draw(axes)
        image = io.BytesIO()
        figure.savefig(image, format="svg", transparent=True, metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"
