"""A TIFF's samples as they are stored, decoded into one array with no second copy of the whole."""

import math
import struct
from collections.abc import Callable
from functools import cache, partial
from typing import Any, BinaryIO

import imagecodecs
import numpy as np
import tifffile
from tifffile import COMPRESSION, PHOTOMETRIC

from pca_image.errors import FormatError
from pca_image.files.formats import Request, read_samples, whole_file
from pca_image.files.formats.samples import strips
from pca_image.files.formats.tiff.pages import Image
from pca_image.files.metadata.calibration import ORIENTATION

_JPEG = {COMPRESSION.JPEG, COMPRESSION.ALT_JPEG, COMPRESSION.JPEG_LOSSY}
_PICTURE_CODERS = {*_JPEG, COMPRESSION.JPEG2000, COMPRESSION.APERIO_JP2000_YCBC}  # They undo subsampling.
# tifffile misreads empty runs in faxes, has no old-style JPEG, and ignores LERC's mask of NaN.
_FOR_LIBTIFF = {COMPRESSION.CCITTRLE, COMPRESSION.CCITTFAX3, COMPRESSION.CCITTFAX4, COMPRESSION.OJPEG}
_BUFFER_BYTES = 2**24


def samples_of(image: Image, stream: BinaryIO, request: Request, missing: float) -> np.ndarray:
    """A stack in its shape, or a picture as (H, W, C). YCbCr comes as RGB, and absent tiles as `missing`."""
    first = image.pages[0]
    shape = image.shape or (first.imagelength, first.imagewidth, first.samplesperpixel)
    request.check_shape(shape)
    if first.dtype is None or first.dtype.kind not in "biuf":
        raise FormatError("its samples are not real numbers of 1 to 64 bits")
    if image.offset is not None:
        stream.seek(image.offset)
        dtype = first.dtype.newbyteorder(first.parent.byteorder)
        samples = read_samples(stream, image.shape or first.shaped, dtype)
        return samples if image.shape else np.moveaxis(samples, 0, -1).reshape(shape)
    for page in image.pages:
        _check_decodable(page, request)
    samples = np.empty(shape, first.dtype)
    in_file_order = samples if image.shape or first.shaped[0] == 1 else np.moveaxis(samples, -1, 0)
    file = cache(lambda: bytearray(whole_file(stream)))
    for page, out in zip(image.pages, in_file_order.reshape(-1, *first.shaped, copy=False), strict=True):
        _decode(page, out, missing, file)
    return samples


def _decode(page: Any, out: np.ndarray, missing: float, file: Callable[[], bytearray]) -> None:
    """`out` is (planes, depth, H, W, samples of a plane)."""
    absent = [index for index, count in enumerate(page.databytecounts) if not count]
    place = partial(_place, out, missing)
    if _needs_libtiff(page) and any(page.databytecounts):
        _decode_with_libtiff(page, file(), absent, out)
        for index in absent:
            place(page.decode(None, index))
    elif page.is_contiguous and not absent and out.flags.c_contiguous:
        page.asarray(out=out.view())  # It may reshape what it is given.
    else:
        list(page.segments(func=place, sort=True, buffersize=_BUFFER_BYTES))
    is_rgb = _is_rgb_from_libtiff(page) or (page.compression in _JPEG and len(out) == 1)
    if page.photometric == PHOTOMETRIC.YCBCR and not is_rgb:
        _ycbcr_to_rgb(page, out)


def _check_decodable(page: Any, request: Request) -> None:
    if page.is_tiled:
        request.check_shape((*page.tile, page.shaped[-1]))
    if page.compression not in tifffile.TIFF.DECOMPRESSORS:
        kind = getattr(page.compression, "name", page.compression)
        raise FormatError(f"TIFF compression {kind} is not supported; save it with LZW or Deflate")
    offsets, counts = np.array([*zip(page.dataoffsets, page.databytecounts, strict=False)], float).T
    if len(offsets) < math.prod(page.chunked) and not page.is_contiguous:
        raise EOFError("some of its strips or tiles are not listed")
    needed = counts.sum()
    if page.compression == COMPRESSION.NONE and not page.is_tiled:  # Some writers overstate the last strip.
        needed = min(needed, page.size * np.mean(page.bitspersample) // 8)
    if (page.parent.filehandle.size - offsets).clip(0, counts).sum() < needed:
        raise EOFError("its pixels reach past its end")  # Some decoders would fill the gap with grey.


def _is_rgb_from_libtiff(page: Any) -> bool:
    is_subsampled = page.photometric == PHOTOMETRIC.YCBCR and page.subsampling != (1, 1)
    is_left_subsampled = is_subsampled and page.compression not in _PICTURE_CODERS
    return page.samplesperpixel == 3 and (is_left_subsampled or page.compression == COMPRESSION.OJPEG)


def _needs_libtiff(page: Any) -> bool:
    is_float_lerc = page.compression == COMPRESSION.LERC and page.dtype.kind == "f"
    return page.compression in _FOR_LIBTIFF or is_float_lerc or _is_rgb_from_libtiff(page)


def _decode_with_libtiff(page: Any, file: bytearray, absent: list[int], out: np.ndarray) -> None:
    """Changes `file`: the page becomes its first, loses its orientation, and has no absent tiles."""
    if absent:
        present = next(index for index, count in enumerate(page.databytecounts) if count)
        piece = "Tile" if page.is_tiled else "Strip"
        _overwrite(file, page.tags[f"{piece}Offsets"], absent, page.dataoffsets[present])
        _overwrite(file, page.tags[f"{piece}ByteCounts"], absent, page.databytecounts[present])
    order = page.parent.byteorder
    link, place = ("Q", 8) if page.parent.is_bigtiff else ("I", 4)
    struct.pack_into(order + link, file, place, page.offset)
    if orientation := page.tags.get(ORIENTATION):
        struct.pack_into(order + "H", file, orientation.offset, 65535)
    if _is_rgb_from_libtiff(page):
        rgb = imagecodecs.tiff_decode(file, asrgb=True)[..., :3]
        out[...] = (rgb if len(out) == 1 else np.moveaxis(rgb, -1, 0)).reshape(out.shape)
    else:
        out[...] = imagecodecs.tiff_decode(file).reshape(out.shape)


def _overwrite(file: bytearray, tag: Any, indices: list[int], value: int) -> None:
    numbers = np.frombuffer(file, tag.parent.byteorder + tag.dataformat[-1], tag.count, tag.valueoffset)
    numbers[indices] = value


def _place(out: np.ndarray, missing: float, decoded: tuple) -> None:
    """Puts a strip or tile, as tifffile decoded it, into its page."""
    segment, (plane, *corner, _), shape = decoded
    part = out[plane][tuple(slice(start, start + size) for start, size in zip(corner, shape, strict=False))]
    part[...] = missing if segment is None else segment[tuple(map(slice, part.shape))]


def _ycbcr_to_rgb(page: Any, out: np.ndarray) -> None:
    """In place. libtiff does this for 8 bits only, and imagecodecs does not always ask it to."""

    def fractions(name: str, default: list[float]) -> np.ndarray:
        parts = page.tags.valueof(name)
        return np.array(default) if parts is None else np.divide(parts[::2], parts[1::2])

    samples = (out[0, 0] if len(out) == 1 else np.moveaxis(out[:, 0, ..., 0], 0, -1))[..., :3]
    white = 2**page.bitspersample - 1
    middle = (white + 1) / 2
    red, _, blue = luma = fractions("YCbCrCoefficients", [0.299, 0.587, 0.114])
    zeros, peaks = fractions("ReferenceBlackWhite", [0, white, middle, white, middle, white]).reshape(3, 2).T
    to_ycbcr = np.array([luma, ([0, 0, 1] - luma) / (2 - 2 * blue), ([1, 0, 0] - luma) / (2 - 2 * red)])
    for rows in strips(*samples.shape[:2]):
        centred = (samples[rows] - zeros) * [white, middle - 1, middle - 1] / (peaks - zeros)
        samples[rows] = np.clip(np.rint(centred @ np.linalg.inv(to_ycbcr).T), 0, white)
