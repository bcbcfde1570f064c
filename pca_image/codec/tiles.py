"""Tiles: parts of an image that are coded apart, which bounds memory and lets threads share the work."""

import math

from pca_image.codec.container import Header
from pca_image.codec.patches import Shape, grid_of

Window = tuple[slice, slice]

TILE_SAMPLES = 2 << 20
MOST_TILE_SAMPLES = 1 << 25  # What a reader accepts.


def choose_tile(size: Shape, unit: Shape, samples_per_unit: int) -> Shape:
    """Near-square tiles of even size, made of whole units."""
    rows, columns = grid_of(size, unit)
    units = max(TILE_SAMPLES // samples_per_unit, 1)
    across = _even_share(columns, max(math.isqrt(units * unit[0] // unit[1]), units // rows, 1))
    return _even_share(rows, max(units // across, 1)) * unit[0], across * unit[1]


def _even_share(total: int, most: int) -> int:
    return math.ceil(total / math.ceil(total / most))


def windows(header: Header) -> list[Window]:
    """The tiles, in reading order."""
    (height, width), (tall, wide) = header.shape[:2], header.tile
    return [
        (slice(top, min(top + tall, height)), slice(left, min(left + wide, width)))
        for top in range(0, height, tall)
        for left in range(0, width, wide)
    ]


def size_of(window: Window) -> Shape:
    return window[0].stop - window[0].start, window[1].stop - window[1].start
