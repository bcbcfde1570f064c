"""Reading an image for its pixels alone."""

import math
import os
from dataclasses import replace
from typing import Any

import numpy as np

from pca_image.codec.interface import checked, header_of
from pca_image.errors import OptionError
from pca_image.files.decompressing import decode_picture, read_any
from pca_image.files.metadata.calibration import with_no_data
from pca_image.files.picture import Picture


def picture_from(source: Any, frame: int | None, max_pixels: int, no_data: float | None = None) -> Picture:
    """The picture in a file, in the bytes of a `.pca` file, or in an array."""
    if isinstance(source, str | os.PathLike):
        picture = read_any(source, frame=frame, max_pixels=max_pixels)
    elif isinstance(source, bytes):
        picture = declaring(
            decode_picture(source, max_pixels=max_pixels), header_of(source, max_pixels).no_data
        )
    else:
        alpha = getattr(source, "mode", None) in ("LA", "RGBA")  # Of a Pillow image.
        picture = Picture(checked(source, alpha, max_pixels), alpha)
    if isinstance(pixels := picture.pixels, np.ma.MaskedArray):
        floats = pixels.astype(np.promote_types(pixels.dtype, np.float32))
        picture = replace(picture, pixels=np.ma.filled(floats, np.nan) if pixels.mask.any() else pixels.data)
    return declaring(picture, no_data)


def declaring(picture: Picture, no_data: float | None) -> Picture:
    """The picture with this no-data value in place of its own, if one is given."""
    picture = replace(picture, tags=with_no_data(picture.tags, no_data))
    if no_data is not None and math.isfinite(no_data) and picture.no_data is None:
        raise OptionError(
            f"no_data is {no_data:g}, which no sample of type {picture.pixels.dtype.name} can be"
        )
    return picture


def with_bands(picture: Picture, bands: np.ndarray) -> Picture:
    """The inverse of `Picture.bands`: the picture, in its own axes, with the samples (H, W, channels)."""
    places = picture.axes.index("Y"), picture.axes.index("X")
    moved = np.moveaxis(picture.pixels, places, (0, 1))
    return replace(picture, pixels=np.moveaxis(bands.reshape(moved.shape), (0, 1), places))


def band_name(picture: Picture, band: int) -> str:
    """Like "green", "band 37", or "Z 4, C 1" in a stack. Numbers count from 0, as numpy's do."""
    if not picture.is_stack:
        names = {1: ["grey"], 3: ["red", "green", "blue"]}.get(picture.colours)
        return names[band] if names else f"band {band}"
    sizes = {
        place: size for place, size in enumerate(picture.pixels.shape) if picture.axes[place] not in "YX"
    }
    names = [
        {"Q": f"axis {place} at", "S": "band"}.get(picture.axes[place], picture.axes[place])
        for place in sizes
    ]
    numbers = np.unravel_index(band, tuple(sizes.values()))
    return ", ".join(f"{name} {number}" for name, number in zip(names, numbers, strict=True))
