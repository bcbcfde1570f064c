"""BMP, through Pillow, but for what it ignores or refuses: profiles, and most bit fields."""

import struct
from dataclasses import replace
from typing import BinaryIO

import numpy as np
from PIL.BmpImagePlugin import BmpImageFile

from pca_image.files.formats import Request, check_metadata_size, read_samples
from pca_image.files.formats.output_formats import original_code
from pca_image.files.formats.pillow import image_of, picture_of
from pca_image.files.formats.samples import stretch
from pca_image.files.metadata.values import dpi_of_metric
from pca_image.files.picture import Picture

_HEADER = struct.Struct("<10xIIii2xHI4xii8x4I4s52xII")  # That of version 5; older ones end sooner.
_BIT_FIELDS, _ALPHA_BIT_FIELDS = 3, 6
_FIRST_WITH_MASKS, _FIRST_WITH_ALPHA_MASK, _VERSION_5 = 40, 56, 124  # A header's size tells its version.


def read(stream: BinaryIO, request: Request) -> Picture:
    request.frame_among(1)
    fields = _HEADER.unpack(stream.read(_HEADER.size).ljust(_HEADER.size, b"\0"))
    start, version, width, height, bits, coding, across, down = fields[:8]
    *masks, space, profile_offset, profile_bytes = fields[8:]
    if version >= _FIRST_WITH_MASKS and bits in (16, 32) and coding in (_BIT_FIELDS, _ALPHA_BIT_FIELDS):
        request.check_size(width, abs(height))
        alpha = bool(masks[3]) and (version >= _FIRST_WITH_ALPHA_MASK or coding == _ALPHA_BIT_FIELDS)
        stream.seek(start)
        padded = width + width % 2 * (bits == 16)
        words = read_samples(stream, (abs(height), padded), np.dtype(f"<u{bits // 8}"))[:, :width]
        pixels = _fields(words[::-1] if height > 0 else words, masks[: 3 + alpha])
        picture = Picture(pixels, alpha)
    else:
        stream.seek(0)
        image = BmpImageFile(stream)
        request.check_size(*image.size)
        picture = picture_of(image)
    if version >= _FIRST_WITH_MASKS:
        picture = picture.with_tags(dpi=dpi_of_metric(across, down))
    if version == _VERSION_5 and space == b"DEBM":
        check_metadata_size(profile_bytes)
        stream.seek(14 + profile_offset)  # It counts from the second header.
        picture = picture.with_tags(icc=stream.read(profile_bytes))
    return replace(picture, original=original_code("bmp"))


def _fields(words: np.ndarray, masks: list[int]) -> np.ndarray:
    """All in 8 bits, or in 16 if one of them needs more."""
    steps = [mask & -mask or 1 for mask in masks]
    whites = [mask // step or 1 for mask, step in zip(masks, steps, strict=True)]
    if max(whites) > 65535:
        raise ValueError("a channel has over 16 bits")
    dtype = np.dtype(np.uint16 if max(whites) > 255 else np.uint8)
    return np.dstack(
        [
            stretch((words & mask) // step, white, dtype)
            for mask, step, white in zip(masks, steps, whites, strict=True)
        ]
    )


def write(picture: Picture, stream: BinaryIO, threads: int) -> None:
    image_of(picture).save(stream, "BMP", dpi=picture.tags.dpi or (0, 0))
