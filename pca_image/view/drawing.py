"""A plane of a picture as the files that the page shows and saves."""

import io
from contextlib import suppress
from dataclasses import replace

import imagecodecs
import numpy as np
from PIL import Image

from pca_image.analysis.display import Tones, displayable, tones_of
from pca_image.analysis.missing import is_missing
from pca_image.errors import FormatError
from pca_image.files.formats.samples import full_scale
from pca_image.files.formats.writing import image_bytes
from pca_image.files.metadata.policy import keep_metadata
from pca_image.files.picture import Picture
from pca_image.view.pictures import THUMBNAIL_SIDE

SCREEN_SIDE = 2048
Box = tuple[int, int, int, int]  # left, top, right, bottom


def thumbnail(picture: Picture) -> bytes:
    stream = io.BytesIO()
    _reduced(picture, tones_of(picture), THUMBNAIL_SIDE).save(stream, "WebP", quality=85, method=0)
    return stream.getvalue()


def for_screen(plane: Picture, tones: Tones, box: Box) -> bytes:
    """PNG, so that the only flaws on show are the file's own. It is uncompressed, as it is sent locally."""
    left, top, right, bottom = box
    region = replace(plane, pixels=plane.pixels[top:bottom, left:right])
    pixels = np.asarray(_reduced(region, tones, SCREEN_SIDE))
    return bytes(imagecodecs.png_encode(pixels, level=0, filter=imagecodecs.PNG.FILTER.NONE))


def for_saving(plane: Picture, tones: Tones, extension: str) -> bytes:
    """The samples themselves if they look as on screen and the format holds them; else what is on screen."""
    plane = keep_metadata(plane, "safe")  # A download is for passing on, and an archive keeps locations.
    if not tones.stretched:
        with suppress(FormatError):
            return image_bytes(plane, extension)
    shown = _shown(plane, tones)
    return image_bytes(Picture(np.asarray(shown), alpha=shown.has_transparency_data), extension)


def _reduced(plane: Picture, tones: Tones, side: int) -> Image.Image:
    """Converting colours is slow, so as much of the reducing as is safe comes first."""
    if plane.pixels.dtype == np.uint8 and not plane.needs_exact and plane.no_data is None:
        pixels = np.asarray(_within(Image.fromarray(plane.pixels), side))
    else:  # Class numbers and no-data must not be averaged.
        stride = max(max(plane.width, plane.height) // (2 * side), 1)
        pixels = plane.pixels[::stride, ::stride]
    return _within(_shown(replace(plane, pixels=pixels), tones), side)


def _within(image: Image.Image, side: int) -> Image.Image:
    if (scale := side / max(image.size)) >= 1:
        return image
    size = max(round(image.width * scale), 1), max(round(image.height * scale), 1)
    return image.resize(size, Image.Resampling.HAMMING, reducing_gap=2)


def _shown(picture: Picture, tones: Tones) -> Image.Image:
    """8-bit sRGB. What is clear, or has no data, lets the page's background through."""
    if picture.alpha:
        opacity = picture.bands[..., -1] / np.float32(full_scale(picture.pixels.dtype))
        picture = Picture(picture.colour, tags=picture.tags)
    else:
        opacity = ~is_missing(picture.bands, picture.no_data).all(axis=2)
    image = Image.fromarray(displayable(picture, tones))
    if opacity.min() < 1:
        image.putalpha(Image.fromarray(np.rint(opacity.clip(0, 1) * np.float32(255)).astype(np.uint8)))
    return image
