"""Panels that show an image, or a value for each of its pixels."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colorbar import Colorbar
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from pca_image.analysis.figures.slide import whole_ticks

MOST_ASPECT = 8  # A thinner image is stretched across, or it would be a line.
WIDE_ASPECT = 2.6  # From here on, panels lie better above each other than side by side.
MOST_SHOWN_SIDE = 2048
ERROR_PERCENTILE = 99.9


def is_wide(size: Sequence[int]) -> bool:
    return size[1] > WIDE_ASPECT * size[0]


def panels(figure: Figure, count: int, size: Sequence[int]) -> list[Axes]:
    """Room for `count` images of `size`, in a row or in a column."""
    if size[1] >= size[0]:  # Tall panels stay apart, as their titles are wider than they are.
        figure.set_layout_engine("compressed")
    shape = (count, 1) if is_wide(size) else (1, count)
    grid = figure.subplots(*shape, sharex=True, sharey=True)
    for axes in grid:
        label_in_pixels(axes, size)
        axes.label_outer()
    return list(grid)


def label_in_pixels(axes: Axes, size: Sequence[int]) -> None:
    axes.set(xlabel="x (pixels)", ylabel="y (pixels)")
    for axis, length in (axes.yaxis, size[0]), (axes.xaxis, size[1]):
        if WIDE_ASPECT * length < max(size[:2]):  # A short side has room for one number.
            axis.set_ticks([length])
        else:
            whole_ticks(axis, most=3 if length < 10_000 else 2)


def show(axes: Axes, values: np.ndarray, *, smooth: bool = True, **options: Any) -> AxesImage:
    """Draws an 8-bit image, or a map (H, W) with the colour `options`. Without `smooth`, no values mix."""
    height, width = values.shape[:2]
    for axis, length in enumerate((height, width)):
        if (stride := math.ceil(length / MOST_SHOWN_SIDE)) > 1:
            values = _thinned(values, axis, stride, smooth)
    aspect = np.clip(height / width, 1 / MOST_ASPECT, MOST_ASPECT) * width / height
    return axes.imshow(
        values,
        extent=(0, width, height, 0),
        aspect=aspect,
        interpolation="antialiased" if smooth else "nearest",
        **(options or {"cmap": "gray", "vmin": 0, "vmax": 255}),
    )


def _thinned(values: np.ndarray, axis: int, stride: int, smooth: bool) -> np.ndarray:
    starts = np.arange(0, values.shape[axis] - stride + 1, stride)
    if not smooth:
        return values.take(starts, axis)
    total = sum(values.take(starts + offset, axis) / np.float32(stride) for offset in range(stride))
    return np.asarray(total).astype(values.dtype)


def colour_bar(
    figure: Figure, image: AxesImage, under: Sequence[Axes], label: str, **options: Any
) -> Colorbar:
    _, width, height, _ = image.get_extent()
    length = 50 if len(under) > 1 or is_wide((round(height), round(width))) else 25  # In thicknesses.
    return figure.colorbar(
        image, ax=list(under), location="bottom", pad=0.02, aspect=length, label=label, **options
    )


def show_errors(figure: Figure, row: Sequence[Axes], maps: Sequence[np.ndarray]) -> None:
    """Error maps in a row's last panels. The scale ends early, or a few large errors would set it."""
    largest = max(float(errors.max()) for errors in maps)
    top = max(float(np.percentile(errors, ERROR_PERCENTILE)) for errors in maps) or largest or 1
    for axes, errors in zip(row[-len(maps) :], maps, strict=True):
        image = show(axes, errors, cmap="magma", vmin=0, vmax=top)
    extend = "max" if largest > top else "neither"
    colour_bar(figure, image, row, "Absolute error in a pixel's worst band (sample values)", extend=extend)
