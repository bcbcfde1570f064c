"""Slides on a cube: each pixel's spectrum is a vector, and a few eigenspectra build them all."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pca_image.analysis.figures.panels import grid_of_panels, label_in_pixels, show
from pca_image.analysis.figures.slide import (
    BLACK,
    BLUE,
    COLOURS,
    GREY,
    ORANGE,
    heading,
    legend,
    remark,
    whole_ticks,
)
from pca_image.analysis.teaching.subject import Subject
from pca_image.analysis.teaching.variance import draw_variances

EIGENSPECTRA, COMPONENT_IMAGES, EXAMPLES = 4, 8, 12
MOST_SIDE = 600
NO_VARIANCE = "No two spectra differ,\nso no component has any variance."


def _thinned(subject: Subject) -> tuple[np.ndarray, np.ndarray, int]:
    """The cube at every nth row and column, where its spectra are whole, and n."""
    stride = math.ceil(max(subject.picture.height, subject.picture.width) / MOST_SIDE)
    cube = subject.reference.samples[::stride, ::stride]
    missing = np.moveaxis(~subject.reference.counted(np.s_[::stride, ::stride]), 0, 2)
    whole = np.logical_not(missing.any(axis=2))
    return np.where(missing, subject.spectra.mean, cube), whole if whole.any() else ~whole, stride


def _short(value: float) -> str:
    """Three digits, with no exponent for thousands."""
    return f"{float(f'{value:.3g}'):g}"


def _label_bands(axes: Axes) -> None:
    axes.set_xlabel("Band, from 0")
    whole_ticks(axes.xaxis, most=6)


def draw_eigenspectra(figure: Figure, subject: Subject) -> None:
    model = subject.spectra
    if not (count := min(len(model.components), EIGENSPECTRA)):
        return remark(figure.subplots(), NO_VARIANCE)
    layout = figure.subplot_mosaic([["mean", str(number)] for number in range(count)], sharex=True)
    cube, whole, _ = _thinned(subject)
    examples = np.random.default_rng(0).permutation(np.argwhere(whole))[:EXAMPLES]
    axes = layout["mean"]
    lines = axes.plot(cube[*examples.T].T, color=GREY, linewidth=0.7)[:1]
    lines += axes.plot(model.mean, color=ORANGE)
    axes.margins(y=0.18)
    axes.set_ylabel("Value")
    axes.yaxis.set_major_formatter("{x:.5g}")
    legend(axes, lines, ["Some pixels", "The mean spectrum"], loc="upper center", ncols=2)
    for number, share in enumerate(model.shares[:count]):
        axes = layout[str(number)]
        axes.axhline(0, color=GREY, linewidth=0.8)
        axes.plot(model.components[number], color=BLUE)
        axes.set_title(f"Eigenspectrum {number + 1}: {share:.2%} of the variance", fontsize=14, pad=3)
        axes.set_yticks([0])
    _label_bands(layout["mean"])
    _label_bands(axes)


def draw_band_eigenvalues(figure: Figure, subject: Subject) -> None:
    model = subject.spectra
    if not len(model.components):
        return remark(figure.subplots(), NO_VARIANCE)
    draw_variances(figure, model.eigenvalues, model.cumulative, f"{len(model.mean)} bands", subject.chosen_ks)


def draw_component_images(figure: Figure, subject: Subject) -> None:
    model = subject.spectra
    if not (count := len(model.components)):
        return remark(figure.subplots(), NO_VARIANCE)
    cube, whole, _ = _thinned(subject)
    # The last one shown is a weak one, for contrast.
    numbers = sorted(
        {*range(min(count, COMPONENT_IMAGES - 1)), max(count // 2, min(count, COMPONENT_IMAGES) - 1)}
    )
    for axes, number in zip(grid_of_panels(figure, len(numbers), cube.shape), numbers, strict=True):
        scores = (cube - model.mean) @ model.components[number]
        reach = np.percentile(np.abs(scores[whole]), 99) or 1
        show(axes, np.where(whole, scores, np.nan), cmap="RdBu_r", vmin=-reach, vmax=reach)
        axes.set_title(
            f"Component {number + 1}\n{100 * model.shares[number]:.2g}%, ±{_short(reach)}", fontsize=14
        )


def draw_rebuilt_spectrum(figure: Figure, subject: Subject) -> None:
    model = subject.spectra
    if not (count := len(model.components)):
        return remark(figure.subplots(), NO_VARIANCE)
    layout = figure.subplot_mosaic([["image", "spectrum"], ["image", "error"]], width_ratios=[1, 2])
    cube, whole, stride = _thinned(subject)
    # A pixel far from the mean along the second component, which the first alone cannot rebuild.
    distances = np.abs(model.scores(cube[whole], 2)[:, -1])
    row, column = np.argwhere(whole)[np.argsort(distances)[int(0.9 * len(distances))]]
    spectrum = cube[row, column]
    show(layout["image"], subject.shown(subject.reference.samples))
    layout["image"].plot(
        column * stride + 0.5, row * stride + 0.5, "o", color=ORANGE, fillstyle="none", ms=14, mew=3
    )
    label_in_pixels(layout["image"], subject.reference.samples.shape)
    heading(layout["image"], f"The pixel at x {column * stride}, y {row * stride}")

    lines, labels = layout["spectrum"].plot(spectrum, color=BLACK, linewidth=3), ["Original"]
    colours = [colour for colour in COLOURS if colour != BLACK]
    for number, k in enumerate(subject.ks_up_to(count, 16)):
        rebuilt, colour = model.rebuilt(spectrum, k), colours[number % len(colours)]
        lines += layout["spectrum"].plot(rebuilt, color=colour, linewidth=1.3)
        layout["error"].plot(rebuilt - spectrum, color=colour, linewidth=1.3)
        labels.append(f"k = {k}: RMS error {_short(np.sqrt(np.mean((rebuilt - spectrum) ** 2)))}")
    for name, label in ("spectrum", "Value"), ("error", "Error"):
        layout[name].set_ylabel(label)
        layout[name].yaxis.set_major_formatter("{x:.5g}")
        whole_ticks(layout[name].xaxis, most=6)
    _label_bands(layout["error"])
    legend(figure, lines, labels, loc="outside upper center", ncols=3, fontsize=14)
