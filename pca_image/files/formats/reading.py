"""Any supported image file to an upright Picture."""

import io
import os
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np

from pca_image.codec.container import MAGIC
from pca_image.errors import FormatError
from pca_image.files.formats import RAW_REFUSAL, Request, blaming_the_data, format_function
from pca_image.files.formats.appearance import as_shown, is_colour_to_convert
from pca_image.files.formats.orientation import upright
from pca_image.files.formats.signatures import RAW_SUFFIXES, SIGNATURE_BYTES, identify
from pca_image.files.formats.writing import can_write_back
from pca_image.files.messages import about_file
from pca_image.files.metadata.directory import read_directory
from pca_image.files.metadata.flaws import without_flaws
from pca_image.files.metadata.policy import keep_metadata
from pca_image.files.metadata.sidecars import sidecars_of, with_sidecars
from pca_image.files.metadata.values import resolution_in
from pca_image.files.output import StrPath
from pca_image.files.picture import Picture
from pca_image.limits import MAX_PIXELS

Source = StrPath | bytes | BinaryIO

_READERS = {
    "PNG": "png.read",
    "JPEG": "jpeg.read",
    "TIFF": "tiff.reading.read",
    "WebP": "webp.read",
    "AVIF": "avif.read",
    "HEIC": "heic.read",
    "BMP": "bmp.read",
    "GIF": "pillow.read_gif",
    "PNM": "pnm.read",
    "JPEG 2000": "jpeg2000.read",
    "NumPy": "npy.read",
}


def read_image(
    source: Source,
    *,
    frame: int | None = None,
    max_pixels: int = MAX_PIXELS,
    metadata: str = "safe",
    name: str = "",
    least_side: int = 0,
    exact: bool = False,
    sidecars: dict[str, bytes] | None = None,
) -> Picture:
    """Reads an image whatever its extension. `name` is the file that bytes or a stream came from.

    With `least_side`, a JPEG may come reduced, which is quicker, to no fewer pixels a side than that.
    With `exact`, colours stay as the file has them, such as CMYK, and its tags say what they are.
    `sidecars` are those of `sidecars_of`, for bytes. A file on disk needs none to be given.
    """
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else name
    with about_file(name), open_source(source) as stream:
        if sidecars is None and isinstance(path := getattr(stream, "name", None), str | os.PathLike):
            sidecars = sidecars_of(Path(path))
        format, request = _format_of(stream, name), Request(frame, max_pixels, least_side, sidecars or {})
        with blaming_the_data(
            f"the {format} file is damaged, cut short or of a rare kind; copy or save it again"
        ):
            picture = format_function(_READERS[format])(stream, request)
        if format != "TIFF":  # Its reader does this, as a map's samples are read otherwise than a picture's.
            picture = with_sidecars(picture, request.sidecars)
        picture = prepared(picture.losing("other frames") if request.frames > 1 else picture, metadata, exact)
        return picture if can_write_back(picture) else replace(picture, original=b"")


def prepared(picture: Picture, metadata: str, exact: bool = False) -> Picture:
    """A picture as its file held it, made ready for the codec."""
    picture = without_flaws(as_shown(picture) if not exact and is_colour_to_convert(picture) else picture)
    dpi = picture.tags.dpi or resolution_in(read_directory(picture.tags.exif))
    picture = upright(picture.with_tags(dpi=dpi))
    pixels = np.ascontiguousarray(picture.pixels, picture.pixels.dtype.newbyteorder("="))
    return keep_metadata(replace(picture, pixels=pixels), metadata)


def open_source(source: Source) -> AbstractContextManager[BinaryIO]:
    """A stream that can seek, also for a pipe."""
    if isinstance(source, bytes):
        return io.BytesIO(source)
    if not isinstance(source, str | os.PathLike):
        return nullcontext(source)
    return io.BytesIO(Path(source).read_bytes()) if Path(source).is_fifo() else open(source, "rb")


def _format_of(stream: BinaryIO, name: str) -> str:
    start = stream.read(SIGNATURE_BYTES)
    stream.seek(0)
    format = identify(start)
    # Some camera formats differ from TIFF only in their makers' private tags.
    if format == "camera RAW" or (format in (None, "TIFF") and Path(name).suffix.lower() in RAW_SUFFIXES):
        raise FormatError(RAW_REFUSAL)
    if format is not None:
        return format
    if start.startswith(MAGIC):
        raise FormatError("it is a .pca file already; use decompress to get the image")
    cause = "not an image in a supported format" if start else "the file is empty, so it is not an image"
    raise FormatError(f"{cause}; the formats are {', '.join(_READERS)}")
