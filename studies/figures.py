"""One look for every study's figures. Lines differ in dash, marker and shade, so grey works."""

from __future__ import annotations

import io
from pathlib import Path
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from PIL import Image

STYLES: list[dict[str, Any]] = [
    {"color": "#12355b", "linestyle": "-", "marker": "o"},
    {"color": "#d9730d", "linestyle": "--", "marker": "s", "markerfacecolor": "white"},
    {"color": "#2a7f62", "linestyle": ":", "marker": "^"},
    {"color": "#8c8c8c", "linestyle": "-.", "marker": "D", "markerfacecolor": "white"},
    {"color": "#7b2d5b", "linestyle": (0, (6, 2)), "marker": "x"},
]


def panels(
    rows: int = 1,
    columns: int = 1,
    *,
    size: tuple[float, float] = (7, 4),
    sharey: bool | Literal["row"] = True,
) -> tuple[Figure, list[Axes]]:
    """A figure of `size` inches, and its axes row by row."""
    figure = Figure(figsize=size, layout="constrained")
    axes = list(figure.subplots(rows, columns, sharey=sharey, squeeze=False).flat)
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(axis="y", color="#e6e6e6")
        panel.set_axisbelow(True)
    return figure, axes


def line(axes: Axes, x: ArrayLike, y: ArrayLike, label: str, style: int = 0) -> None:
    """One series, in the look of `STYLES[style]`."""
    axes.plot(x, y, label=label, markersize=4.5, linewidth=1.6, **STYLES[style])


def band(axes: Axes, x: ArrayLike, runs: ArrayLike, label: str, style: int = 0) -> None:
    """The mean of `runs`, one run a row, in a band that holds the middle 90% of them."""
    values = np.asarray(runs, dtype=float)
    low, high = np.quantile(values, [0.05, 0.95], axis=0)
    axes.fill_between(x, low, high, color=STYLES[style]["color"], alpha=0.16, linewidth=0)
    line(axes, x, values.mean(axis=0), label, style)


def save(figure: Figure, path: Path) -> None:
    """Write a PNG with a palette, which is about a third of the size."""
    drawn = io.BytesIO()
    figure.savefig(drawn, format="png", dpi=110)
    path.parent.mkdir(parents=True, exist_ok=True)
    image = Image.open(drawn).convert("RGB")
    image.quantize(256, method=Image.Quantize.MAXCOVERAGE).save(path, optimize=True)
