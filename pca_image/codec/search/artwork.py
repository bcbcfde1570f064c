"""Tells flat artwork from photographs, by a few rows."""

import zlib
from typing import NamedTuple

import numpy as np

from pca_image.codec.search.survey import spread

ROWS = 48
RUNS, RUN = 32, 32  # Of a long row, so many runs of pixels are looked at.
FEW_LEVELS = 64
PALETTE = 256
EVEN_SHARE = 0.3  # Of pixels that repeat both the next one and the one below. Photographs stay near a tenth.
CHART_SHARE = 0.94  # Of the pixels, in its commonest levels. The rest smooth its edges.


class Kind(NamedTuple):
    artwork: bool = False  # A standard lossless coder may do better than PCA.
    few_levels: bool = False  # A mask, labels, a bilevel scan or a chart, which any loss would harm.
    bilevel: bool = False


def packed(pixels: np.ndarray) -> np.ndarray:
    """uint8 (..., 1 to 4 bands) as one uint32 for each pixel."""
    words = np.zeros((*pixels.shape[:-1], 4), np.uint8)
    for band in range(pixels.shape[-1]):
        words[..., band] = pixels[..., band]
    return words.view(np.uint32)[..., 0]


def rough_exact_bytes(pixels: np.ndarray) -> float:
    """What Deflate makes of uint8 (H, W, bands) after a plain prediction, going by a few rows."""
    rows, next_rows = (some[: ROWS // 3] for some in _some_rows(pixels))
    misses = np.diff(next_rows - rows, axis=1)
    misses[..., 1:] -= misses[..., :-1].copy()
    return len(zlib.compress(np.moveaxis(misses, 2, 0).tobytes(), 1)) * pixels.size / rows.size


def _some_rows(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """And the row below each."""
    height, width = pixels.shape[:2]
    rows = spread(max(height - 1, 1), ROWS)
    some, next_rows = pixels[rows], pixels[np.minimum(rows + 1, height - 1)]
    if width > RUNS * RUN:
        columns = (np.arange(RUNS)[:, None] * (width // RUNS) + np.arange(RUN)).ravel()
        some, next_rows = some[:, columns], next_rows[:, columns]
    return some, next_rows


def kind_of(pixels: np.ndarray) -> Kind:
    """For uint8 (H, W, bands)."""
    (some, next_rows), bands = _some_rows(pixels), pixels.shape[2]
    here = packed(some)
    as_below, as_next = (here == packed(next_rows))[:, :-1], here[:, :-1] == here[:, 1:]
    is_drawn = np.count_nonzero(as_below & as_next) > EVEN_SHARE * as_next.size
    # A grey photograph has no more levels than a palette, and is no artwork for that.
    most_levels = PALETTE if bands > 2 and (some[..., 0] != some[..., 1]).any() else FEW_LEVELS
    if not is_drawn and len(np.unique(here.ravel()[::17])) > most_levels:
        return Kind()

    counts = np.sort(np.unique(here, return_counts=True)[1])[::-1]
    is_chart = counts[:FEW_LEVELS].sum() > CHART_SHARE * here.size
    is_labels = len(counts) <= PALETTE and np.count_nonzero(as_below | as_next) > CHART_SHARE * as_next.size
    few = len(counts) <= FEW_LEVELS or (is_drawn and (is_chart or is_labels))
    has_palette = most_levels == PALETTE >= len(counts)
    return Kind(bool(few or is_drawn or has_palette), bool(few), len(counts) <= 2)
