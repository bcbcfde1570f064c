"""The TIFF tags that give samples their meaning: a map's place and no-data value, a microscope's scale."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from pca_image.files.metadata.directory import (
    Directory,
    Value,
    bytes_in,
    number_in,
    numbers_in,
    read_directory,
    write_directory,
)

if TYPE_CHECKING:
    from pca_image.files.picture import Tags

SUBFILE_TYPE, PHOTOMETRIC, DESCRIPTION, ORIENTATION, SAMPLES, PLANAR = 254, 262, 270, 274, 277, 284
X_RESOLUTION, Y_RESOLUTION, RESOLUTION_UNIT, COLOUR_MAP, EXTRA_SAMPLES = 282, 283, 296, 320, 338
PIXEL_SCALE, TIE_POINTS, TRANSFORMATION, CAMERA_MODEL = 33550, 33922, 34264, 50844
GEO_KEYS, GEO_NUMBERS, GEO_TEXT = 34735, 34736, 34737
WHITE = 281  # The largest possible sample.
GDAL_METADATA, NO_DATA, IMAGEJ_LENGTHS, IMAGEJ_METADATA = 42112, 42113, 50838, 50839
GRID_TAGS, PROJECTION_TAGS = {PIXEL_SCALE, TIE_POINTS, TRANSFORMATION}, {GEO_KEYS, GEO_NUMBERS, GEO_TEXT}
MAP_TAGS = {*GRID_TAGS, *PROJECTION_TAGS, CAMERA_MODEL}
# The values of PHOTOMETRIC, and the kinds of alpha in EXTRA_SAMPLES.
WHITE_IS_ZERO, GREY, RGB, CMYK, SIGNED_LAB, LAB = 0, 1, 2, 5, 8, 9
FOR_PRINT = {CMYK, SIGNED_LAB, LAB}
PREMULTIPLIED, STRAIGHT = 1, 2
_TAGS_OF_NAME = {
    "map position": MAP_TAGS,
    "no-data value": {NO_DATA},
    "scale, offset and band names": {GDAL_METADATA},
    "pixel size": {X_RESOLUTION},
    "microscope's description": {DESCRIPTION},
}


def calibration_names(tags: Tags) -> list[str]:
    present = read_directory(tags.calibration).keys()
    names = [name for name, wanted in _TAGS_OF_NAME.items() if present & wanted]
    marks = {
        "CMYK or Lab colours": space_of(tags) in FOR_PRINT,
        "premultiplied alpha": is_premultiplied(tags),
    }
    return names + [name for name, is_set in marks.items() if is_set]


def with_entries(tags: Tags, entries: Directory) -> Tags:
    return replace(tags, calibration=write_directory(read_directory(tags.calibration) | entries))


def no_data_of(tags: Tags, dtype: np.dtype) -> float | None:
    """GDAL's no-data value, as a sample of that type has it."""
    text = bytes_in(read_directory(tags.calibration), NO_DATA).strip(b"\0 ").replace(b",", b".")
    with suppress(ValueError, OverflowError), np.errstate(all="ignore"):
        if dtype.kind == "f":
            # Writers print the lowest float with too few digits, which can round it out of range.
            value, largest = float(text), float(np.finfo(dtype).max)
            is_extreme = abs(abs(value) / largest - 1) < 1e-5
            return float(dtype.type(np.sign(value) * largest if is_extreme else value))
        value = int(text) if text.lstrip(b"-").isdigit() else float(text)
        if dtype.kind in "iu" and value == int(value) and np.iinfo(dtype).min <= value <= np.iinfo(dtype).max:
            return int(value)
    return None


def with_no_data(tags: Tags, value: float | None) -> Tags:
    """The tags, declaring `value` for missing samples."""
    if value is None:
        return tags
    return with_entries(tags, {NO_DATA: Value.of_text(str(value).removesuffix(".0"))})


def space_of(tags: Tags) -> float:
    return number_in(read_directory(tags.calibration), PHOTOMETRIC, GREY)


def white_of(tags: Tags) -> int:
    """The value of white in samples that fill only a part of their 16 bits; 0 for all others."""
    white = number_in(read_directory(tags.calibration), WHITE)
    return int(white) if 255 < white < 65535 else 0


def is_premultiplied(tags: Tags) -> bool:
    return PREMULTIPLIED in numbers_in(read_directory(tags.calibration), EXTRA_SAMPLES)


def is_unconverted(tags: Tags) -> bool:
    """Whether the samples are as `read_image` gives them with `exact`, and perhaps not as without."""
    return space_of(tags) in FOR_PRINT or is_premultiplied(tags) or bool(white_of(tags))


def palette_of(tags: Tags) -> np.ndarray | None:
    """The colours (N, 3) of samples that are classes, as those of a land-cover map are."""
    entries = bytes_in(read_directory(tags.calibration), COLOUR_MAP)
    return np.frombuffer(entries, "<u2", len(entries) // 6 * 3).reshape(3, -1).T if entries else None
