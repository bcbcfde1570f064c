"""The post-filter: PCA shrinkage of overlapping patches, which takes out blocking and ringing.

In patches that straddle the coded ones, the picture still lies in a few strong components, while
quantisation error spreads thinly over all of them. So weak components are shrunk, each by a gain
that a small network reads from the strengths of all the others. The components are built in: the
products of those of a photograph's rows and columns.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from pca_image.codec.adaptive.layout import LOG_SIDES
from pca_image.codec.adaptive.partition import CELL, NODES
from pca_image.codec.adaptive.tile import Tile
from pca_image.codec.entropy.network import power_scale
from pca_image.codec.model import Model
from pca_image.codec.overlap import Shift, sum_over_grids
from pca_image.codec.patches import Shape, grid_of

BASIS = "restoration basis"  # Its name in the model.
SIDE = 8
REACH = 2 * SIDE  # Secondary channels follow the filtered first one, so two patches' widths matter.
MOST_CHANNELS = 4
PATCHES_AT_ONCE = 1800  # So that the arrays stay in the processor's cache, and their memory is reused.
_SHIFTS = [(2, 2), (6, 6), (0, 4), (4, 0), (3, 7), (7, 3), (1, 1), (5, 5)]
SIDE_FEATURES = 12 + len(_SHIFTS)


class Stage(NamedTuple):
    network: str
    shifts: list[Shift]
    rank: int  # Components of a row, and of a column.


# For each level of the post-filter: the first channel's stage, then the secondary channels'.
LEVELS = {
    1: (Stage("first quick", _SHIFTS[:2], 8), Stage("later quick", _SHIFTS[:2], 4)),
    2: (Stage("first", _SHIFTS[:4], 8), Stage("later", _SHIFTS[:2], 6)),
    3: (Stage("first thorough", _SHIFTS, 8), Stage("later thorough", _SHIFTS[:6], 6)),
}
# The quickest level leaves out all but the two strongest channels. The others have little error to take out.
TWO_CHANNELS = 4
LEVELS[TWO_CHANNELS] = LEVELS[1][0], Stage("later quickest", _SHIFTS[:1], 4)

# Maps the network's inputs (features, patches), and the terms that its gains multiply, to a change of scores.
Shrink = Callable[[np.ndarray, np.ndarray], np.ndarray]


def describe_cells(tile: Tile) -> np.ndarray:
    """(4, channels, cell rows, cell columns): each cell's patch number, size, share coded, and step."""
    patches = tile.patches
    grid, steps = patches.grid, tile.outline.steps
    by_eights = np.bitwise_count((tile.coefficients != 0).view(np.uint64))  # Twice as fast as any search.
    share = np.add.reduceat(by_eights, patches.starts[:-1] // 8, dtype=np.int32) / patches.sizes
    channel, place = np.divmod(patches.block, grid.blocks // grid.channels)
    eighths = steps.by_frequency[:, -3].take(channel)
    if steps.vary:
        eighths = eighths + steps.of_nodes[place, patches.node]
    size = LOG_SIDES.sum(axis=0).take(patches.node) / 16
    table = np.array([np.arange(len(share)), size, 2 * np.sqrt(share), power_scale(eighths)], np.float32)
    number_of = np.empty(grid.blocks * NODES, np.int32)
    number_of[patches.ids] = np.arange(len(share))
    rows, columns = grid_of(grid.size, (CELL, CELL))
    return table.take(number_of.take(tile.outline.layout.cells.ids[:, :rows, :columns]), axis=1)


def apply_post_filter(planes: np.ndarray, cells: np.ndarray, model: Model, level: int) -> None:
    """Improves planes (channels, H, W), measured in steps, in place."""
    first, secondary = LEVELS[level]
    basis = model.arrays[BASIS]
    for stage, span in (first, slice(0, 1)), (secondary, slice(1, 2 if level == TWO_CHANNELS else None)):
        if len(planes[span]):
            shrink = partial(_shrink, [layer.T.astype(np.float32) for layer in model.layers(stage.network)])
            add_correction(planes[: span.stop], cells[:, span], stage, basis, shrink, PATCHES_AT_ONCE)


def add_correction(
    planes: np.ndarray,
    cells: np.ndarray,
    stage: Stage,
    basis: np.ndarray,
    shrink: Shrink,
    patches_at_once: int | None,
) -> None:
    """Corrects the planes that `cells` describes. A plane before those is their guide."""
    basis, channels = basis[: stage.rank], cells.shape[1]
    for_mean = basis / np.float32(len(stage.shifts) ** 0.5)  # It is applied twice.
    guided, varies = len(planes) > channels, (cells[-1] != 1).any()
    padded_cells = np.pad(cells, ((0, 0), (0, 0), (2, 5), (2, 7)), "edge")

    def estimate(under_grid: np.ndarray, shift: Shift, first_row: int) -> np.ndarray:
        grid, scores = grid_of(under_grid.shape[1:], (SIDE, SIDE)), to_scores(under_grid, basis)
        scores[:, 0] = 0  # A patch keeps its mean.
        guide, (components, patches) = scores[0], scores.shape[1:]
        inputs = np.empty((SIDE_FEATURES + (1 + 2 * guided) * components, patches), np.float32)
        weakness = inputs[SIDE_FEATURES:].reshape(-1, components, patches)
        terms = np.empty((1 + guided, components, patches), np.float32)
        if guided:
            _weakness(guide, weakness[2])
            energy = np.einsum("ij,ij->j", guide, guide) + 1
        changes = []
        for channel, own in enumerate(scores[-channels:]):
            quarters = _quarters(padded_cells[: None if varies else -1, channel], shift, first_row, grid)
            _side_features(quarters, shift, inputs[:SIDE_FEATURES].reshape(-1, *grid))
            step = quarters[-1].mean(axis=0).ravel() if varies else 1
            if varies:
                own /= step
            np.multiply(own, _weakness(own, weakness[0]), out=terms[0])
            if guided:
                # Within a patch, colour tends to follow brightness in a straight line.
                departure = np.multiply(guide, np.einsum("ij,ij->j", own, guide) / energy, out=terms[1])
                departure -= own
                departure *= _weakness(departure, weakness[1])
            change = shrink(inputs, terms)
            changes.append(_from_scores(change * step if varies else change, for_mean, grid))
        return np.stack(changes) if channels > 1 else changes[0][None]

    sum_over_grids(planes, SIDE, stage.shifts, estimate, planes[-channels:], patches_at_once)


def to_scores(planes: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """(channels, H, W) to (channels, rank**2, patches): down the columns, then along the rows."""
    channels, height, width = planes.shape
    down = np.empty((channels, len(basis), height // SIDE, width), np.float32)
    np.matmul(basis, planes.reshape(channels, -1, SIDE, width), out=down.swapaxes(1, 2))
    return (basis @ down.reshape(channels, -1, SIDE).mT).reshape(channels, len(basis) ** 2, -1)


def _from_scores(scores: np.ndarray, basis: np.ndarray, grid: Shape) -> np.ndarray:
    along = (scores.reshape(len(basis), -1).T @ basis).reshape(len(basis), grid[0], -1)
    return (basis.T @ along.swapaxes(0, 1)).reshape(grid[0] * SIDE, -1)


def _weakness(scores: np.ndarray, out: np.ndarray) -> np.ndarray:
    """1 for a score of 0, falling to 0 for one far above the quantiser's step."""
    np.square(scores, out=out)
    out += 0.25
    return np.divide(0.25, out, out=out)


def _shrink(layers: Sequence[np.ndarray], inputs: np.ndarray, terms: np.ndarray) -> np.ndarray:
    for layer in layers[:-1]:
        inputs = layer @ inputs
        inputs.clip(0, np.inf, out=inputs)
    terms *= (layers[-1] @ inputs).reshape(terms.shape)
    return sum(terms[1:], terms[0])


def _quarters(padded_cells: np.ndarray, shift: Shift, first_row: int, grid: Shape) -> np.ndarray:
    """(descriptions, 4, rows, columns): the cells at the four quarters of each patch of a grid."""
    (top, left), (rows, columns) = (2 + (CELL // 2 - offset) // CELL for offset in shift), grid
    corners = [(top + 2 * first_row + down, left + across) for down in (0, 1) for across in (0, 1)]
    return np.stack(
        [padded_cells[:, y : y + 2 * rows : 2, x : x + 2 * columns : 2] for y, x in corners], axis=1
    )


def _side_features(quarters: np.ndarray, shift: Shift, out: np.ndarray) -> None:
    """Fills (features, rows, columns) with how each patch's quarters were coded, and with the shift."""
    number, size, share = quarters[:3]
    out[0], out[1:5], out[5:9], out[9:13] = 1, size, share, number != number[[1, 3, 0, 2]]
    out[13:] = 0
    if place := _SHIFTS.index(shift):
        out[12 + place] = 1
