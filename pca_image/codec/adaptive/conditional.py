"""Conditional PCA: a patch is predicted from its decoded border, and what is left has a basis of its own.

Each built-in basis comes with a linear map from the two rows above and the two columns to the left.
A patch must wait for its neighbours there, so patches are rebuilt in waves from the top left corner.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from pca_image.codec.adaptive.choices import FIRST_LOCAL
from pca_image.codec.adaptive.layout import Layout
from pca_image.codec.adaptive.outline import Outline
from pca_image.codec.adaptive.partition import BLOCK, CELL, NODES, SHAPE_INDEX, SHAPES, Grid
from pca_image.codec.adaptive.runs import Patches
from pca_image.codec.model import Model
from pca_image.codec.patches import Shape, cosine_basis, grid_of, patch_view

DEPTH = 2  # Of a border, in pixels.
LARGEST_BORDER = 2.0**30  # No picture comes near it, but a damaged file's chains could overflow.


class Borders(NamedTuple):
    """Where the borders of n patches of one shape lie in a tile's flat planes, which hold whole blocks."""

    places: np.ndarray  # (n, border)
    inside: np.ndarray  # (n, border): false above the tile and to its left
    means: np.ndarray  # (n, 1)

    def read(self, planes: np.ndarray) -> np.ndarray:
        """The borders, less their patches' means."""
        return (planes.take(self.places) - self.means) * self.inside

    def read_errors(self, errors: np.ndarray) -> np.ndarray:
        return errors.take(self.places) * self.inside


class Group(NamedTuple):
    """The patches of one shape in one wave."""

    shape: Shape
    numbers: np.ndarray  # Among the tile's patches.
    place: tuple[np.ndarray, ...]  # In a `patch_view` of the planes.
    borders: Borders


@cache
def border_offsets(shape: Shape) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of a border's pixels, from the patch's top left corner and in reading order."""
    down, across = np.indices((shape[0] + DEPTH, shape[1] + DEPTH)) - DEPTH
    outside = (down < 0) | (across < 0)
    return down[outside], across[outside]


def borders_of(grid: Grid, shape: Shape, ids: np.ndarray, means: np.ndarray) -> Borders:
    (channel, top, left), (down, across) = grid.locate(*np.divmod(ids, NODES)), border_offsets(shape)
    # What lies past the tile's last row or column is not coded, so that row or column stands in.
    y = np.minimum(top[:, None] + down, grid.size[0] - 1)
    x = np.minimum(left[:, None] + across, grid.size[1] - 1)
    _, rows, columns = grid.shape
    inside = (y >= 0) & (x >= 0)
    return Borders(
        ((channel[:, None] * rows * BLOCK + y) * columns * BLOCK + x) * inside, inside, means[:, None]
    )


def waves(layout: Layout, patches: Patches) -> list[list[Group]]:
    """The patches that are predicted. A wave's borders are finished once the waves before it are."""
    numbers = np.flatnonzero((patches.choice > 0) & (patches.choice < FIRST_LOCAL))
    wave_of = _wave_numbers(layout, patches.ids.take(numbers))
    schedule: list[list[Group]] = [[] for _ in range(wave_of.max(initial=-1) + 1)]
    shape_index = SHAPE_INDEX.take(patches.node.take(numbers))
    for index in np.unique(shape_index).tolist():
        shape, members = SHAPES[index], np.flatnonzero(shape_index == index)
        members = members[np.argsort(wave_of[members], kind="stable")]
        ids = patches.ids.take(these := numbers.take(members))
        borders = borders_of(layout.grid, shape, ids, layout.means_of(ids))
        channel, top, left = layout.grid.locate(*np.divmod(ids, NODES))
        places = np.stack([channel, top // shape[0], left // shape[1]])
        used, starts = (part.tolist() for part in np.unique(wave_of[members], return_index=True))
        for wave, rows in zip(used, map(slice, starts, [*starts[1:], None]), strict=True):
            own = Borders(*(part[rows] for part in borders))
            schedule[wave].append(Group(shape, these[rows], tuple(places[:, rows]), own))
    return schedule


def add_predictions(planes: np.ndarray, outline: Outline, patches: Patches) -> None:
    """Completes planes of whole blocks, in which each patch has its mean and its coefficients' part."""
    strides = {shape: outline.model.direction_stride(shape) for shape in SHAPES}
    views = {shape: patch_view(planes, shape) for shape in SHAPES}
    for wave in waves(outline.layout, patches):
        for shape, numbers, place, borders in wave:
            classes = (patches.choice.take(numbers) - 1) // strides[shape]
            values = borders.read(planes).clip(-LARGEST_BORDER, LARGEST_BORDER)
            views[shape][place] += predict(values, classes, shape, outline.model)


def predict(borders: np.ndarray, classes: np.ndarray, shape: Shape, model: Model) -> np.ndarray:
    """(n, height, width): what each border foretells in its class."""
    coordinates = (borders[:, None] @ model.predictors(shape).take(classes, axis=0))[:, 0]
    return (coordinates @ _cosines(shape, coordinates.shape[1])).reshape(-1, *shape)


@cache
def _cosines(shape: Shape, support: int) -> np.ndarray:
    return cosine_basis(shape, 1 + support)[1:].astype(np.float32)


def _wave_numbers(layout: Layout, ids: np.ndarray) -> np.ndarray:
    """For each of these patches, the longest chain of them that ends in its border."""
    number_of = np.full(len(layout.means), -1, np.int32)
    number_of[ids] = np.arange(len(ids))
    rows, columns = grid_of(layout.grid.size, (CELL, CELL))
    cells = number_of.take(layout.cells.ids[:, :rows, :columns])
    touching = (
        (cells[:, :-1], cells[:, 1:]),
        (cells[..., :-1], cells[..., 1:]),
        (cells[:, :-1, :-1], cells[:, 1:, 1:]),
    )
    # A diagonal step that enters a patch anywhere but at its corner starts in its border too.
    links = [
        earlier[linked].astype(np.int64) * len(ids) + later[linked]
        for earlier, later in touching
        for linked in [(earlier != later) & (earlier >= 0) & (later >= 0)]
    ]
    earlier, later = np.divmod(np.unique(np.concatenate(links)), max(len(ids), 1))
    bounds, waiting = (
        np.searchsorted(earlier, np.arange(len(ids) + 1)),
        np.bincount(later, minlength=len(ids)),
    )
    wave_of, ready, wave = np.zeros(len(ids), int), np.flatnonzero(waiting == 0), 0
    while len(ready):
        wave_of[ready], wave = wave, wave + 1
        starts, counts = bounds[ready], bounds[ready + 1] - bounds[ready]
        following = later[np.arange(counts.sum()) + (starts + counts - counts.cumsum()).repeat(counts)]
        np.subtract.at(waiting, following, 1)
        ready = np.unique(following[waiting[following] == 0])
    return wave_of
