"""Slides on whole pictures as vectors."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pca_image.analysis.figures.panels import grid_of_panels, show
from pca_image.analysis.figures.slide import BLUE, remark
from pca_image.analysis.teaching.collection import Collection
from pca_image.analysis.teaching.variance import draw_variances

EXAMPLES, COMPONENTS, REBUILT, MOVED, RISING_KS = 20, 18, 3, 3, 6
DEVIATIONS = (-3, -2, -1, 0, 1, 2, 3)
THUMBNAILS_ACROSS = 13, 7  # The cells of the plot of scores, each of which shows one picture at most.


def _spread(count: int, most: int) -> np.ndarray:
    return np.unique(np.linspace(0, count - 1, most).round().astype(int))


def draw_mean(figure: Figure, collection: Collection) -> None:
    pictures = collection.pictures
    left, right = figure.subfigures(1, 2, width_ratios=[2, 1], squeeze=False)[0]
    chosen = _spread(len(pictures), EXAMPLES)
    for axes, index in zip(
        grid_of_panels(left, len(chosen), pictures.shape[1:], aspect=1.3), chosen, strict=True
    ):
        show(axes, collection.shown(pictures[index]))
    left.suptitle(
        f"{len(chosen)} of {len(pictures):,} pictures, each a vector of {pictures[0].size:,} numbers"
    )
    (axes,) = grid_of_panels(right, 1, pictures.shape[1:])
    show(axes, collection.shown(collection.model.mean))
    right.suptitle("Their mean")


def draw_eigenvalues(figure: Figure, collection: Collection) -> None:
    model = collection.model
    draw_variances(
        figure, model.eigenvalues, model.cumulative, f"{len(collection.pictures):,} pictures", collection.ks
    )


def draw_components(figure: Figure, collection: Collection) -> None:
    model = collection.model
    components = model.components[:COMPONENTS]
    for number, axes in enumerate(grid_of_panels(figure, len(components), model.mean.shape)):
        levels = 127.5 * (1 + components[number] / np.abs(components[number]).max())
        show(axes, levels.round().astype(np.uint8))
        axes.set_title(f"{number + 1}: {model.shares[number]:.1%}", fontsize=14, pad=4)


def draw_reconstructions(figure: Figure, collection: Collection) -> None:
    pictures, count = collection.pictures, len(collection.model.components)
    ks = sorted({min(round(k), count) for k in collection.ks or np.geomspace(1, count, RISING_KS)})
    rows = [
        (pictures[index], collection.model, "In the fit")
        for index in _spread(len(pictures) // 2, REBUILT - 1)
    ]
    rows.append((pictures[-1], collection.without_last, "Left out of it"))
    peak = collection.tones.high - collection.tones.low
    grid = _table(figure, [label for *_, label in rows], ["Original", *(f"k = {k}" for k in ks)])
    for row, (picture, model, _) in zip(grid, rows, strict=True):
        show(row[0], collection.shown(picture))
        for axes, k in zip(row[1:], ks, strict=True):
            rebuilt = model.rebuilt(picture, k)
            show(axes, collection.shown(rebuilt))
            error = np.sqrt(np.mean(((rebuilt - picture) / peak) ** 2))
            axes.set_xlabel("exact" if error < 1e-6 else f"{-20 * math.log10(error):.1f} dB", fontsize=13)


def draw_scores(figure: Figure, collection: Collection) -> None:
    axes, model = figure.subplots(), collection.model
    if len(model.components) < 2:
        return remark(axes, "The pictures differ along one component alone.")
    scores = model.scores(collection.pictures, 2)
    axes.plot(*scores.T, "o", color=BLUE, markersize=4)
    axes.margins(0.08, 0.12)
    axes.set_xlabel(f"Score on component 1 ({model.shares[0]:.1%})")
    axes.set_ylabel(f"Score on component 2 ({model.shares[1]:.1%})")
    cells = (scores - scores.min(axis=0)) / np.ptp(scores, axis=0) * THUMBNAILS_ACROSS
    size, taken = np.ptp(scores, axis=0) / THUMBNAILS_ACROSS * 0.95, np.empty((0, 2))
    for index in np.argsort(-np.hypot(*(cells - cells.mean(axis=0)).T)):  # The outermost first.
        if not (np.abs(taken - cells[index]) < 1).all(axis=1).any():
            taken = np.vstack([taken, cells[index]])
            inset = axes.inset_axes((*(scores[index] - size / 2), *size), transform=axes.transData)
            show(inset, collection.shown(collection.pictures[index]))
            inset.set_axis_off()


def draw_moves(figure: Figure, collection: Collection) -> None:
    model = collection.model
    names = [f"Component {number + 1}" for number in range(min(len(model.components), MOVED))]
    grid = _table(figure, names, [f"{steps:+}" if steps else "The mean" for steps in DEVIATIONS])
    for row, component, variance in zip(grid, model.components, model.eigenvalues, strict=False):
        for axes, steps in zip(row, DEVIATIONS, strict=True):
            show(axes, collection.shown(model.mean + steps * math.sqrt(variance) * component))


def _table(figure: Figure, rows: Sequence[str], columns: Sequence[str]) -> list[list[Axes]]:
    grid = figure.subplots(
        len(rows), len(columns), squeeze=False, subplot_kw={"xticks": [], "yticks": [], "frame_on": False}
    )
    for axes, name in zip(grid[0], columns, strict=True):
        axes.set_title(name, fontsize=14)
    for axes, name in zip(grid[:, 0], rows, strict=True):
        axes.set_ylabel(name, fontsize=14)
    return grid.tolist()
