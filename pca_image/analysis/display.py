"""Any picture as a screen can show it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pca_image.analysis.missing import is_missing
from pca_image.codec.interface import sample_range
from pca_image.files.formats.colour import to_srgb
from pca_image.files.formats.samples import full_scale, strips
from pca_image.files.picture import Picture

MOST_LOOKED_AT = 1 << 20
# As shares of white. Data under them would be a dark or a blank panel in its own tones.
LEAST_BRIGHTNESS, LEAST_8_BIT_BRIGHTNESS, LEAST_CONTRAST = 1 / 4, 1 / 16, 1 / 64
MISSING_COLOUR = np.array([190, 222, 245], np.uint8)
OVERSHOOT = 0.1  # Filters and lossy codecs leave floats a little outside 0 to 1.


class Tones(NamedTuple):
    """The sample values shown as black and as white. Unless `stretched`, they are the picture's own."""

    low: float
    high: float
    stretched: bool = True


def tones_of(picture: Picture) -> Tones:
    """A picture's own tones; or the range of its data, if that has no white or would be invisible."""
    dtype = picture.pixels.dtype
    own = Tones(0, full_scale(dtype), stretched=False)
    stride = math.isqrt(picture.pixels.size // MOST_LOOKED_AT) | 1
    some = picture.bands[::stride, ::stride, : picture.colours]
    values = some[~is_missing(some, picture.no_data)]
    if dtype.kind == "b" or not values.size:
        return own
    low, high = float(values.min()), float(values.max())
    if dtype.itemsize > 1 and low < high:
        low, span = sample_range(values[:, None])
        high = low + span
    if dtype.kind == "f":
        has_white = low >= -OVERSHOOT and high <= 1 + OVERSHOOT
    else:
        has_white = dtype == np.uint8 or (dtype == np.uint16 and picture.colours <= 4)
    if low == high:
        return own if has_white else Tones(min(low, 0), max(low, 0) if low else 1)
    if dtype == np.uint8:
        is_visible = high > LEAST_8_BIT_BRIGHTNESS * own.high
    else:
        is_visible = high > LEAST_BRIGHTNESS * own.high and high - low > LEAST_CONTRAST * own.high
    return own if has_white and is_visible else Tones(low, high)


def shown_bands(picture: Picture) -> list[int]:
    """Grey or RGB as it is, the middle plane of a stack, the first of two bands, or three far apart."""
    count = picture.colours
    if picture.is_stack:
        per_plane = picture.pixels.shape[-1] if picture.axes.endswith("S") else 1
        first = count // per_plane // 2 * per_plane
        return list(range(first, first + (3 if per_plane >= 3 else 1)))
    return [0] if count < 3 else [0, 1, 2] if count <= 4 else [0, count // 2, count - 1]


def displayable(picture: Picture, tones: Tones | None = None, bands: Sequence[int] = ()) -> np.ndarray:
    """8-bit grey (H, W) or sRGB (H, W, 3) of one or three `bands`. Clear and missing pixels are white."""
    tones, no_data, stored = tones or tones_of(picture), picture.no_data, picture.bands
    if not bands and not picture.is_stack and (converted := to_srgb(picture)) is not picture:
        if converted.colours != picture.colours:  # Class numbers became their colours.
            tones = tones_of(converted)._replace(stretched=False)
        picture = picture if tones.stretched else converted
    is_plain = picture.pixels.dtype == np.uint8 and picture.colours in (1, 3) and not picture.is_stack
    if is_plain and tones[:2] == (0, 255) and not (bands or picture.alpha) and no_data is None:
        return picture.colour
    samples, chosen = picture.bands, list(bands or shown_bands(picture))
    shown = np.empty((picture.height, picture.width, len(chosen)), np.uint8)
    for rows in strips(picture.height, picture.width):
        with np.errstate(all="ignore"):
            values = samples[rows][..., chosen].astype(np.float64)
            light = ((values - tones.low) / (tones.high - tones.low or 1)).clip(0, 1)
            if picture.alpha:
                light = 1 - (1 - light) * (samples[rows, :, -1:] / full_scale(samples.dtype)).clip(0, 1)
        source = stored[rows] if stored.shape[2] < len(chosen) else stored[rows][..., chosen]
        # A pixel of a colour map is missing when all its bands are: one of them may well be 0.
        light[is_missing(source, no_data).all(axis=2)] = 1
        shown[rows] = np.rint(np.nan_to_num(light) * 255)
    return shown[..., 0] if len(chosen) == 1 else shown


def with_gaps_marked(picture: Picture, tones: Tones) -> np.ndarray:
    """`displayable`, for a figure: missing pixels are pale blue, which no grey can be taken for."""
    shown = displayable(picture, tones)
    gaps = is_missing(picture.bands[..., : picture.colours], picture.no_data).all(axis=2, keepdims=True)
    return np.where(gaps, MISSING_COLOUR, np.atleast_3d(shown)) if gaps.any() else shown
