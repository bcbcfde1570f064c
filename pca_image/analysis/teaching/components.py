"""Slides on PCA itself: patches, their covariance, its eigenvalues and its eigenvectors."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from pca_image.analysis.figures.panels import label_in_pixels, outline, show
from pca_image.analysis.figures.slide import BLACK, BLUE, GREY, SKY, heading, remark, whole_ticks
from pca_image.analysis.teaching.subject import Subject
from pca_image.analysis.teaching.variance import draw_variances
from pca_image.analysis.teaching.vector_model import real_components
from pca_image.codec.interface import Shape, cosine_basis

CLOSE_UP_PATCHES = 7
MOST_NUMBERED_SIDE = 8
MOST_EIGENPATCHES, MOST_EIGENROWS = 64, 6
MOST_COVARIANCE_SIDE = 1024
PLURALS = {"patch": "patches", "row": "rows"}
NO_VARIANCE = "No two patches differ,\nso no component has any variance.\nTry a smaller --patch."


def draw_patches(figure: Figure, subject: Subject) -> None:
    (height, width), count = subject.shape, math.prod(subject.model.grid)
    shown, example = (
        subject.shown(subject.reference.samples),
        subject.around_spot(subject.shape, subject.shape),
    )
    vector = subject.pca.mean_ + subject.model.centred[0, subject.model.index_at(*subject.spot[::-1])]
    top: Any = ["image"] if subject.patch == "row" else ["image", "grid", "patch"]
    layout = figure.subplot_mosaic([top, ["vector"] * len(top)], height_ratios=[5, 3])

    show(layout["image"], shown)
    label_in_pixels(layout["image"], shown.shape)
    noun = _noun(subject)
    heading(layout["image"], f"Image: {count:,} {noun if count == 1 else PLURALS[noun]}")
    if subject.patch == "row":
        outline(layout["image"], *example)
    else:
        side = CLOSE_UP_PATCHES * math.isqrt(height * width)
        close = subject.around_spot((side, side), subject.shape)
        outline(layout["image"], *close)
        _draw_grid(layout["grid"], shown, close, subject.shape)
        outline(layout["grid"], *example)
        _draw_patch(layout["patch"], vector.reshape(subject.shape))

    axes = layout["vector"]
    for start in range(width, len(vector), 2 * width):  # Every other row of the patch is shaded.
        axes.axvspan(start - 0.5, start + width - 0.5, color="#EEEEEE", zorder=0)
    axes.plot(vector, color=BLUE, marker="o" if len(vector) <= MOST_NUMBERED_SIDE**2 else "")
    axes.set(
        xlim=(-0.5, len(vector) - 0.5), xlabel="Entry of the vector (pixel index)", ylabel="Value (levels)"
    )
    heading(axes, f"The marked {noun} as a vector of {len(vector):,} numbers ({_channel_name(subject)})")
    whole_ticks(axes.xaxis, most=8)


def _draw_grid(axes: Axes, shown: np.ndarray, close: tuple[slice, slice], shape: Shape) -> None:
    rows, columns = close
    corner = rows.start, columns.start
    show(axes, shown[close], corner=corner)
    axes.hlines(range(rows.start, rows.stop, shape[0]), columns.start, columns.stop, color=SKY, linewidth=1.2)
    axes.vlines(range(columns.start, columns.stop, shape[1]), rows.start, rows.stop, color=SKY, linewidth=1.2)
    label_in_pixels(axes, shown[close].shape, corner)
    heading(axes, "The grid, close up")


def _draw_patch(axes: Axes, patch: np.ndarray) -> None:
    image = _show_patch(axes, patch, cmap="gray")
    heading(axes, "One patch")
    if max(patch.shape) <= MOST_NUMBERED_SIDE:
        for (row, column), value in np.ndenumerate(patch):
            colour = BLACK if value > np.mean(image.get_clim()) else "white"
            axes.text(column, row, f"{value:z.0f}", ha="center", va="center", color=colour, fontsize=10)


def _show_patch(axes: Axes, patch: np.ndarray, **colours: Any) -> AxesImage:
    axes.set(xlabel="Column (pixels)", ylabel="Row (pixels)")
    whole_ticks(axes.xaxis, axes.yaxis)
    aspect = np.clip(len(patch) / patch.shape[1], 1 / 2, 2) * patch.shape[1] / len(patch)
    return axes.imshow(patch, interpolation="nearest", aspect=aspect, **colours)


def draw_covariance(figure: Figure, subject: Subject) -> None:
    if not real_components(subject.pca):
        return remark(figure.subplots(), NO_VARIANCE)
    whole, single = figure.subplots(1, 2, width_ratios=[3, 2])
    pca, (height, width) = subject.pca, subject.shape
    pixels, middle = height * width, ((height - 1) // 2, (width - 1) // 2)
    scaled, index = pca.components_.T * np.sqrt(pca.explained_variance_), middle[0] * width + middle[1]
    some = scaled[:: math.ceil(pixels / MOST_COVARIANCE_SIDE)]
    ends = -0.5, pixels - 0.5
    image = whole.imshow(some @ some.T, cmap="viridis", interpolation="nearest", extent=(*ends, *ends[::-1]))
    whole.set(xlabel="Pixel j (index in the vector)", ylabel="Pixel i (index in the vector)")
    heading(whole, f"Covariance matrix ({_channel_name(subject)})")
    whole_ticks(whole.xaxis, whole.yaxis)
    outline(whole, slice(index, index + 1), slice(0, pixels), -0.5)
    if height == 1:
        single.plot(scaled @ scaled[index], color=BLUE)
        single.set(xlabel="Pixel j", title=f"Row {index} of the matrix", box_aspect=1)
        whole_ticks(single.xaxis)
    else:
        _show_patch(single, (scaled @ scaled[index]).reshape(subject.shape), norm=image.norm)
        single.set_title(f"Row {index}, folded into a patch")
        outline(single, slice(middle[0], middle[0] + 1), slice(middle[1], middle[1] + 1), -0.5)
    figure.colorbar(image, ax=whole if height == 1 else single, label="Covariance (levels²)", shrink=0.7)


def draw_eigenvalues(figure: Figure, subject: Subject) -> None:
    if not (count := real_components(subject.pca)):
        return remark(figure.subplots(), NO_VARIANCE)
    eigenvalues, shares = (
        subject.pca.explained_variance_[:count],
        subject.pca.explained_variance_ratio_[:count],
    )
    draw_variances(
        figure, eigenvalues, np.cumsum(shares), _channel_name(subject), subject.chosen_ks, "levels"
    )


def draw_eigenpatches(figure: Figure, subject: Subject) -> None:
    mean, fitted, fixed = figure.subplots(1, 3, width_ratios=[3 if subject.shape[0] == 1 else 2, 5, 5])
    if subject.shape[0] == 1:
        mean.plot(subject.pca.mean_, color=BLUE)
        mean.set(xlabel="Column (pixels)", ylabel="Value (levels)", box_aspect=1)
        whole_ticks(mean.xaxis, most=2)
    else:
        image = _show_patch(mean, subject.pca.mean_.reshape(subject.shape), cmap="gray")
        bar = figure.colorbar(image, cax=mean.inset_axes((0, -0.8, 1, 0.09)), orientation="horizontal")
        bar.set_label("Value (levels)")
        low, high = image.get_clim()
        bar.set_ticks([low, high], labels=[f"{low:.1f}", f"{high:.1f}"])
    mean.set_title(f"Mean {_noun(subject)}")

    slots = min(math.prod(subject.shape), MOST_EIGENROWS if subject.shape[0] == 1 else MOST_EIGENPATCHES)
    cosines = cosine_basis(subject.shape)
    vectors = subject.pca.components_[: min(real_components(subject.pca), slots)]
    # An eigenvector's sign is free; that of its nearest cosine makes the two easier to compare.
    likeness = vectors @ cosines.T
    signs = np.sign(np.take_along_axis(likeness, np.abs(likeness).argmax(axis=1)[:, None], axis=1))
    if len(vectors):
        _draw_basis(fitted, vectors * signs, subject.shape, slots)
        fitted.set(title="This image's eigenvectors", xlabel="Strongest first")
    else:
        remark(fitted, NO_VARIANCE)
    _draw_basis(fixed, cosines[:slots], subject.shape, slots)
    fixed.set(title="The cosine basis", xlabel="Lowest frequency first")


def _draw_basis(axes: Axes, vectors: np.ndarray, shape: Shape, slots: int) -> None:
    """Each vector at full contrast: as a patch in which grey is zero and white positive, or as a line."""
    across = 1 if shape[0] == 1 else math.isqrt(slots - 1) + 1
    down = math.ceil(slots / across)
    for number, vector in enumerate(vectors / np.abs(vectors).max(axis=1, keepdims=True)):
        row, column = divmod(number, across)
        if shape[0] == 1:
            axes.axhline(row, color=GREY, linewidth=0.6)
            axes.plot(np.linspace(-0.5, 0.5, len(vector)), row - 0.42 * vector, color=BLUE, linewidth=1.5)
        else:
            extent = column - 0.45, column + 0.45, row + 0.45, row - 0.45
            look = {"cmap": "gray", "vmin": -1, "vmax": 1, "aspect": np.clip(shape[0] / shape[1], 0.4, 1.2)}
            axes.imshow(vector.reshape(shape), extent=extent, interpolation="nearest", **look)
            axes.set_facecolor("#CFE6F5")
    axes.set(xlim=(-0.55, across - 0.45), ylim=(down - 0.45, -0.55), xticks=[])
    axes.set_yticks(range(down), [str(row * across + 1) for row in range(down)], color=GREY)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def _noun(subject: Subject) -> str:
    return "row" if subject.patch == "row" else "patch"


def _channel_name(subject: Subject) -> str:
    name = {1: "grey", 3: "colour component 1"}.get(subject.picture.colours, "component 1")
    return name if subject.picture.pixels.dtype == np.uint8 else f"{name}, as 8 bits"
