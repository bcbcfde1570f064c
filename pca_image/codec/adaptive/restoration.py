"""Restoration: PCA shrinkage of overlapping patches, which takes out blocking and ringing.

In patches that straddle the coded ones, the picture still lies in a few strong components, while
quantisation error spreads thinly over all of them. So weak components are shrunk, each by a gain
that a small network reads from the strengths of all the others.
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
from pca_image.codec.overlap import Shift, average_over_shifts
from pca_image.codec.patches import grid_of

SIDE = 8
REACH = 2 * SIDE  # Later channels follow the restored first one, so two patches' widths matter.
MOST_CHANNELS = 4
_SHIFTS = [(2, 2), (6, 6), (0, 4), (4, 0), (3, 7), (7, 3), (1, 1), (5, 5)]
SIDE_FEATURES = 13 + len(_SHIFTS)


class Stage(NamedTuple):
    network: str
    shifts: list[Shift]
    components: int


# For each level of restoration: the first channel's stage, then the later channels'.
LEVELS = {
    1: (Stage("first quick", _SHIFTS[:2], 63), Stage("later quick", _SHIFTS[:2], 20)),
    2: (Stage("first", _SHIFTS[:4], 63), Stage("later", _SHIFTS[:2], 35)),
    3: (Stage("first thorough", _SHIFTS, 63), Stage("later thorough", _SHIFTS[:6], 43)),
}

# Maps the network's inputs, and the terms (patches, components) that its gains multiply, to a correction.
Shrink = Callable[[np.ndarray, list[np.ndarray]], np.ndarray]


def describe_cells(tile: Tile) -> np.ndarray:
    """(4, channels, cell rows, cell columns): each cell's patch number, size, share coded, and step."""
    patches = tile.patches
    grid, steps = patches.layout.grid, patches.steps
    patch_of = np.searchsorted(patches.starts, np.flatnonzero(tile.coefficients != 0), side="right") - 1
    share = np.bincount(patch_of, minlength=len(patches.node)) / patches.sizes
    channel, place = np.divmod(patches.block, grid.blocks // grid.channels)
    eighths = steps.by_frequency[:, -3].take(channel)
    if steps.vary:
        eighths = eighths + steps.of_nodes[place, patches.node]
    size = LOG_SIDES.sum(axis=0).take(patches.node) / 16
    table = np.array([np.arange(len(share)), size, 2 * np.sqrt(share), power_scale(eighths)], np.float32)
    number_of = np.empty(grid.blocks * NODES, np.int32)
    number_of[patches.block * NODES + patches.node] = np.arange(len(share))
    rows, columns = grid_of(grid.size, (CELL, CELL))
    return table.take(number_of.take(patches.layout.cells.ids[:, :rows, :columns]), axis=1)


def restore(planes: np.ndarray, cells: np.ndarray, model: Model, level: int) -> None:
    """Improves planes (channels, H, W), measured in steps, in place."""
    first, later = LEVELS[level]
    basis = model.arrays["restoration basis"].astype(np.float32)
    for stage, span in (first, slice(0, 1)), (later, slice(1, None)):
        if len(planes[span]):
            layers = [layer.astype(np.float32) for layer in model.layers(stage.network)]
            seen = planes[: span.stop]
            planes[span] += correction(seen, cells[:, span], stage, basis, partial(_shrink, layers))


def correction(planes: np.ndarray, cells: np.ndarray, stage: Stage, basis: np.ndarray, shrink: Shrink) -> np.ndarray:
    """What to add to the planes that `cells` describes. Planes before those are their guides."""
    basis, guides = basis[: stage.components], len(planes) - cells.shape[1]
    padded_cells = np.pad(cells, ((0, 0), (0, 0), (2, 5), (2, 5)), "edge")

    def estimate(vectors: np.ndarray, shift: Shift) -> np.ndarray:
        side, step = _side_features(padded_cells, shift, vectors.shape[1:3])
        scores = (vectors.reshape(-1, SIDE * SIDE) @ basis.T).reshape(len(vectors), -1, len(basis))
        guide, own = scores[:guides], scores[guides:]
        varies = (step != 1).any()
        if varies:
            own /= step
        weakness = _weakness(own)
        inputs, terms = [side, weakness], [own * weakness]
        if guides:
            # Within a patch, colour tends to follow brightness in a straight line.
            slope = np.vecdot(own, guide) / (np.vecdot(guide, guide) + 1)
            departure = slope[..., None] * guide - own
            closeness = _weakness(departure)
            inputs += [closeness, np.broadcast_to(_weakness(guide), own.shape)]
            terms.append(departure * closeness)
        flat_inputs = np.concatenate(inputs, axis=2).reshape(own.shape[0] * own.shape[1], -1)
        change = shrink(flat_inputs, [term.reshape(-1, len(basis)) for term in terms])
        if varies:
            change *= step.reshape(-1, 1)
        return (change @ basis).reshape(len(own), *vectors.shape[1:])

    return average_over_shifts(planes, SIDE, stage.shifts, estimate)


def _weakness(scores: np.ndarray) -> np.ndarray:
    """1 for a score of 0, falling to 0 for one far above the quantiser's step."""
    squares = scores * scores
    squares += 0.25
    return np.divide(0.25, squares, out=squares)


def _shrink(layers: Sequence[np.ndarray], inputs: np.ndarray, terms: list[np.ndarray]) -> np.ndarray:
    for layer in layers[:-1]:
        inputs = inputs @ layer
        inputs.clip(0, np.inf, out=inputs)
    gains = np.split(layers[-1], len(terms), axis=1)
    for term, weights in zip(terms, gains, strict=True):
        term *= inputs @ weights
    return sum(terms[1:], terms[0])


def _side_features(padded_cells: np.ndarray, shift: Shift, grid: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """How the four quarters of each overlapping patch were coded, and the step there."""
    top, left = (2 + (CELL // 2 - offset) // CELL for offset in shift)
    corners = [(top + down, left + across) for down in (0, 1) for across in (0, 1)]
    quarters = [padded_cells[..., y : y + 2 * grid[0] : 2, x : x + 2 * grid[1] : 2] for y, x in corners]
    number, size, share, step = np.stack(quarters, axis=1)
    features = np.zeros((SIDE_FEATURES, *number.shape[1:]), np.float32)
    features[0] = features[13 + _SHIFTS.index(shift)] = 1
    features[1:5], features[5:9], features[9:13] = size, share, number != number[[1, 3, 0, 2]]
    channels = number.shape[1]
    return features.reshape(SIDE_FEATURES, channels, -1).transpose(1, 2, 0), step.mean(axis=0).reshape(channels, -1, 1)
