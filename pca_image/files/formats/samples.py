"""Arithmetic on samples: their type, their range and their alpha."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pca_image.errors import FormatError
from pca_image.files.picture import Picture

STRIP_PIXELS = 2**18


def strips(height: int, width: int) -> Iterator[slice]:
    """Runs of rows so short that a temporary copy of one costs little memory."""
    rows = max(STRIP_PIXELS // width, 1)
    return (slice(top, min(top + rows, height)) for top in range(0, height, rows))


def full_scale(dtype: np.dtype) -> float:
    """The value of white, and of opaque alpha."""
    return np.iinfo(dtype).max if dtype.kind in "iu" else 1


def stretch(samples: np.ndarray, white: int, dtype: np.dtype | None = None) -> np.ndarray:
    """Samples from 0 to `white` as 8 or 16 bits, so that they look the same."""
    dtype = dtype or np.dtype(np.uint8 if white < 256 else np.uint16)
    if white == full_scale(dtype):
        return samples.astype(dtype, copy=False)
    if samples.max() > white:
        raise FormatError(f"a sample is above the file's own maximum of {white}")
    return np.rint(np.linspace(0, full_scale(dtype), white + 1)).astype(dtype)[samples]


def without_bool(picture: Picture) -> Picture:
    """Bilevel samples as 0 and 255; any other picture as it is."""
    is_bilevel = picture.pixels.dtype == bool
    return replace(picture, pixels=picture.pixels * np.uint8(255)) if is_bilevel else picture


def grey_if_colourless(picture: Picture) -> Picture:
    """A palette image whose colours are all grey is a grey image, unless a profile describes it as RGB."""
    colour = picture.colour
    if picture.colours != 3 or picture.tags.icc:
        return picture
    if all((colour[rows] == colour[rows, :, :1]).all() for rows in strips(picture.height, picture.width)):
        return picture.with_colour(colour[..., 0])
    return picture


def on_white(picture: Picture) -> Picture:
    """The picture as it looks over a white background, without alpha."""
    if not picture.alpha:
        return picture
    white = full_scale(picture.pixels.dtype)
    flat = np.empty_like(picture.pixels[..., :-1])
    for rows, colour, opacity in _colour_and_opacity(picture):
        flat[rows] = _rounded(colour * opacity + white * (1 - opacity), flat.dtype)
    return replace(picture, pixels=flat[..., 0] if picture.colours == 1 else flat, alpha=False)


def laid_over(top: np.ndarray, below: np.ndarray) -> np.ndarray:
    """One image on another; both end in straight alpha."""
    white = full_scale(top.dtype)
    cover = top[..., -1:] / white
    through = below[..., -1:] / white * (1 - cover)
    share = cover / np.where(cover + through > 0, cover + through, 1)
    colour = top[..., :-1] * share + below[..., :-1] * (1 - share)
    return _rounded(np.dstack([colour, (cover + through) * white]), top.dtype)


def unpremultiplied(picture: Picture) -> Picture:
    """Straight alpha, from colours that were stored multiplied by it."""
    pixels = picture.pixels.copy()
    for rows, colour, opacity in _colour_and_opacity(picture):
        pixels[rows, :, :-1] = _rounded(colour / np.where(opacity > 0, opacity, 1), pixels.dtype)
    return replace(picture, pixels=pixels).losing(
        "premultiplied colours", "premultiplied alpha was made straight"
    )


def _colour_and_opacity(picture: Picture) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
    for rows in strips(picture.height, picture.width):
        strip = picture.pixels[rows]
        yield rows, strip[..., :-1], strip[..., -1:] / full_scale(strip.dtype)


def _rounded(values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    if dtype.kind in "iu":
        return np.clip(np.rint(values), np.iinfo(dtype).min, np.iinfo(dtype).max)
    return values
