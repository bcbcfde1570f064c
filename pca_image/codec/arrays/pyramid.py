"""The order in which the samples of a tile (planes, height, width) are coded: from coarse to fine.

Planes come in stages, each from two planes that are already known. Within a stage a sparse grid comes first,
and each level then doubles it in three passes, so every sample has known neighbours on all sides.
"""

import itertools
import math
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

MARGIN = 3
FEW_PLANES = 8  # So few are bands, each unlike the others, and each is a stage.
NEAREST = 4
GRID_SHARE = 1024  # A stage's first grid has about one sample for this many in the tile.
PASSES = (0, 0), (1, 1), (0, 1), (1, 0)  # The row and column, in each 2 x 2, that a pass codes.


class Level(NamedTuple):
    planes: tuple[slice, ...]  # Those to code, and then any two references of each.
    spacing: int
    passes: range
    coarseness: int  # Each of its samples stands for 2**coarseness of the finest level's.

    @property
    def has_references(self) -> bool:
        return len(self.planes) > 1

    def padded(self, tile: np.ndarray, fill: float) -> np.ndarray:
        """This level's samples as (1 or 3, n, height, width), with a margin."""
        parts = [tile[planes, :: self.spacing, :: self.spacing] for planes in self.planes]
        count, height, width = parts[0].shape
        padded = np.empty((len(parts), count, height + 2 * MARGIN, width + 2 * MARGIN), tile.dtype)
        for margin in slice(MARGIN), slice(-MARGIN, None):
            padded[..., margin, :] = padded[..., margin] = fill
        for inner, part in zip(padded[..., MARGIN:-MARGIN, MARGIN:-MARGIN], parts, strict=True):
            inner[: len(part)] = part
            if len(part) < count:  # The last plane has none after it.
                inner[-1] = parts[1][-1]
        return padded

    def samples_in(self, tile: np.ndarray, number: int) -> np.ndarray:
        """The samples that a pass codes."""
        rows, columns = (slice(first * self.spacing, None, 2 * self.spacing) for first in PASSES[number])
        return tile[self.planes[0], rows, columns]

    def store(self, tile: np.ndarray, padded: np.ndarray) -> None:
        tile[self.planes[0], :: self.spacing, :: self.spacing] = padded[0, :, MARGIN:-MARGIN, MARGIN:-MARGIN]


def levels(shape: tuple[int, ...]) -> Iterator[Level]:
    depth, height, width = shape
    most = max(math.prod(shape) // GRID_SHARE, 16)
    for plane_power, planes in _stages(depth):
        top = 0
        while (
            len(range(depth)[planes[0]]) * -(-height >> top + 1) * -(-width >> top + 1) > most
            and max(shape[1:]) > 2 << top
        ):
            top += 1
        for power in range(top, -1, -1):
            yield Level(planes, 1 << power, range(power < top, len(PASSES)), 2 * power + plane_power)


def _stages(depth: int) -> Iterator[tuple[int, tuple[slice, ...]]]:
    """Their planes lie 2**power apart."""
    powers = (depth - 1).bit_length() if depth > FEW_PLANES else 0
    yield powers, (slice(1),)
    for plane in range(1, 1 if powers else depth):
        yield 0, tuple(slice(first, first + 1) for first in (plane, plane - 1, max(plane - 2, 0)))
    for power in reversed(range(powers)):
        gap = 1 << power
        yield (
            power,
            (slice(gap, depth, 2 * gap), slice(0, depth - gap, 2 * gap), slice(2 * gap, depth, 2 * gap)),
        )


def samples_of(padded: np.ndarray, number: int, offset: tuple[int, int] = (0, 0)) -> np.ndarray:
    """A view of the samples that a pass codes, or of one neighbour of each."""
    rows, columns = (
        slice(MARGIN + first + shift, side - MARGIN + shift, 2)
        for first, shift, side in zip(PASSES[number], offset, padded.shape[-2:], strict=True)
    )
    return padded[..., rows, columns]


def places_of(shape: tuple[int, ...], number: int, wanted: np.ndarray) -> np.ndarray:
    """Where the `wanted` ones among a pass's `samples_of` lie in the flattened padded array."""
    marks = np.zeros(shape[1:], bool)
    samples_of(marks, number)[...] = wanted
    return np.flatnonzero(marks)


@cache
def known_neighbours(number: int) -> list[tuple[int, int]]:
    """Offsets to the samples of earlier passes, nearest first. The first pass finds none of its own known."""
    row, column = PASSES[number or 1]
    near = itertools.product(range(-MARGIN, MARGIN + 1), repeat=2)
    known = [(y, x) for y, x in near if ((row + y) % 2, (column + x) % 2) in PASSES[: number or 1]]
    return sorted(known, key=lambda offset: (offset[0] ** 2 + offset[1] ** 2, offset))


def gather(padded: np.ndarray, places: np.ndarray, offsets: list[tuple[int, int, int]]) -> np.ndarray:
    """(offsets, places): the neighbours at each (reference, rows, columns) from each place."""
    flat, width = padded.reshape(len(padded), -1), padded.shape[-1]
    gathered, corner = np.empty((len(offsets), len(places)), padded.dtype), places - MARGIN * (width + 1)
    for (reference, y, x), out in zip(offsets, gathered, strict=True):
        flat[reference, (MARGIN + y) * width + MARGIN + x :].take(corner, out=out, mode="clip")
    return gathered
