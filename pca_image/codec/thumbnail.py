"""A small 8-bit picture of any array."""

import numpy as np
from PIL import Image

from pca_image.codec.header import Header
from pca_image.codec.samples import set_aside, split_alpha, to_real

SIDE = 256
SAMPLES_FOR_A_PIXEL = 4  # Along each side.


def shown_part(header: Header) -> tuple[slice, ...]:
    """The samples that a thumbnail is made from, along the coded axes: the middle plane, in its colours."""
    stride = max(max(header.height, header.width) // (SIDE * SAMPLES_FOR_A_PIXEL), 1)
    others = [slice(side // 2, side // 2 + 1) for side in header.coded_shape[2:]]
    if header.alpha or (others and header.coded_shape[-1] in (3, 4)):
        others[-1] = slice(None)
    return slice(None, None, stride), slice(None, None, stride), *others


def thumbnail_of(part: np.ndarray, header: Header) -> np.ndarray:
    """(h, w) or (h, w, bands) from the `shown_part`: grey or RGB, and then any alpha."""
    colour, opacity = split_alpha(part.reshape(*part.shape[:2], -1), header.alpha)
    colour = colour[..., : 3 if colour.shape[2] >= 3 else 1]
    white = 1 if header.dtype.kind in "fb" else np.iinfo(header.dtype).max
    bands = list(np.moveaxis(colour if header.dtype == np.uint8 else _tones(colour, header, white), 2, 0))
    if opacity is not None:
        with np.errstate(invalid="ignore"):  # Signalling NaNs.
            shares = np.nan_to_num(np.ma.getdata(opacity).astype(np.float64).clip(0, white) / white)
        bands.append(np.rint(255 * shares).astype(np.uint8))
    scale = min(SIDE / max(header.height, header.width), 1)
    size = max(round(header.width * scale), 1), max(round(header.height * scale), 1)
    small = [
        np.asarray(Image.fromarray(np.ma.getdata(band)).resize(size, Image.Resampling.HAMMING))
        for band in bands
    ]
    return np.dstack(small) if len(small) > 1 else small[0].copy()


def _tones(colour: np.ndarray, header: Header, white: float) -> np.ndarray:
    """A picture that uses much of its type's range keeps its tones. Other data is stretched."""
    aside, plain = set_aside(colour, header), np.ma.getdata(colour)
    with np.errstate(invalid="ignore"):
        values = to_real(plain, header.limits and header.limits[0]) / 2  # So that no difference overflows.
    ordinary = values.ravel() if aside is None else values[~aside]
    if not len(ordinary):
        return np.full(colour.shape, 255, np.uint8)
    low, high = 0, white / 2
    if not (ordinary.min() >= 0 and white / 16 < ordinary.max() <= white / 2):
        low, high = np.percentile(ordinary, [0.1, 99.9], method="nearest")
        low, high = (low, high) if low < high else (ordinary.min(), ordinary.max())
    with np.errstate(all="ignore"):
        tones = np.nan_to_num((values - low) / (high - low) * 255).clip(0, 255).round().astype(np.uint8)
    return tones if aside is None else np.where(aside, np.uint8(255), tones)
