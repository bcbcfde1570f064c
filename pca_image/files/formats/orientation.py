"""Turning pixels upright, once."""

import re
from dataclasses import replace

import numpy as np

from pca_image.files.formats.appearance import calibrated
from pca_image.files.metadata.calibration import ORIENTATION
from pca_image.files.metadata.directory import SHORT, Value, number_in, read_directory, without_tag
from pca_image.files.picture import Picture, Tags

_XMP_ORIENTATION = re.compile(
    rb"""\stiff:Orientation\s*=\s*["'](\d)["']|<tiff:Orientation>\s*(\d)\s*</tiff:Orientation>"""
)
# By EXIF orientation: whether to swap the axes, then the step down the rows and along them.
_TURNS: dict[float, tuple[bool, int, int]] = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}


def upright(picture: Picture) -> Picture:
    """Applies the orientation in the picture's tags, and removes it so that no viewer applies it again."""
    orientation = _orientation(picture.tags)
    picture = replace(picture, tags=without_orientation(picture.tags))
    if picture.tags.calibration and orientation in _TURNS:  # A map's position is that of its stored rows.
        return calibrated(picture, {ORIENTATION: Value.of(SHORT, int(orientation))})
    return _turned(picture, orientation)


def turned_for_viewing(picture: Picture) -> Picture:
    """Data keeps its rows as stored, and its orientation among the tags that only TIFF holds."""
    return _turned(picture, number_in(read_directory(picture.tags.calibration), ORIENTATION))


def _turned(picture: Picture, orientation: float) -> Picture:
    if orientation not in _TURNS:
        return picture
    swap, down, along = _TURNS[orientation]
    pixels = np.ascontiguousarray(picture.pixels)
    # Moving whole pixels is several times as fast as moving their samples.
    whole = np.atleast_3d(pixels).view(f"V{picture.channels * pixels.itemsize}")[..., 0]
    turned = (whole.T if swap else whole)[::down, ::along].copy()
    tags = picture.tags
    if swap and tags.dpi:
        tags = replace(tags, dpi=(tags.dpi[1], tags.dpi[0]))
    return replace(
        picture, pixels=turned.view(pixels.dtype).reshape(turned.shape + pixels.shape[2:]), tags=tags
    )


def without_orientation(tags: Tags) -> Tags:
    return replace(tags, exif=without_tag(tags.exif, ORIENTATION), xmp=_XMP_ORIENTATION.sub(b"", tags.xmp))


def _orientation(tags: Tags) -> float:
    in_xmp = _XMP_ORIENTATION.search(tags.xmp)
    return number_in(read_directory(tags.exif), ORIENTATION, int(in_xmp[1] or in_xmp[2]) if in_xmp else 1)
