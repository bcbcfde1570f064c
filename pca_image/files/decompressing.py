"""A `.pca` file to a picture, or to the bytes of an image file. Nothing is written here."""

import io
from pathlib import Path
from typing import Any

import numpy as np

from pca_image.codec import decoder
from pca_image.codec.container import MAGIC, read_header
from pca_image.codec.header import Header
from pca_image.codec.tiles import tile_count
from pca_image.errors import FormatError
from pca_image.files import opened
from pca_image.files.format_choice import ORIGINAL, outline
from pca_image.files.formats.appearance import as_shown, is_colour_to_convert
from pca_image.files.formats.output_formats import (
    output_format,
)
from pca_image.files.formats.reading import Source, open_source, read_image
from pca_image.files.formats.writing import image_file, original_file
from pca_image.files.messages import about_file
from pca_image.files.metadata.policy import keep_metadata
from pca_image.files.origin import Origin
from pca_image.files.output import StrPath
from pca_image.files.parts import Region, losses, mask_as_no_data, picture_of, surviving_header
from pca_image.files.picture import Picture
from pca_image.files.report import DECOMPRESSED, Report, report_of
from pca_image.limits import MAX_PIXELS
from pca_image.workers import Progress, default_float_errors

NO_PATCHES = "this picture is not stored as patches, so -k may change nothing; compress -k makes patches"
NOT_MEASURED = "the output is not the stored pixels, so their figures do not apply; compare measures it"
NO_ORIGINAL = "its original format is not known or cannot be written, so it has the default one"


@default_float_errors
def decompressed(
    source: StrPath | bytes,
    format: str | None,
    *,
    name: str = "",
    k: int | None = None,
    region: Region | None = None,
    salvage: bool = False,
    max_pixels: int = MAX_PIXELS,
    threads: int | None = None,
    progress: Progress | None = None,
) -> tuple[bytes, Report]:
    """The image file for a `.pca` file. `name` is the file that bytes came from."""
    settings: dict[str, Any] = {"k": k, "max_pixels": max_pixels, "threads": threads, "progress": progress}
    extension, damage = None if format == ORIGINAL else format, {}
    with about_file(name if isinstance(source, bytes) else source), open_source(source) as stream:
        header = (surviving_header if salvage else read_header)(stream, max_pixels)
        size_bytes, index = stream.seek(0, io.SEEK_END), region.slices(header) if region else ()
        stream.seek(0)
        if extension and not region:  # Before the long work.
            output_format(extension).check_holds(*outline(header))
        if salvage:
            rescued = decoder.salvage(stream.read(), **settings)
            pixels, damage = rescued.pixels[index], losses(rescued.lost, header, rescued.lost_metadata)
        elif region:
            is_in_memory = isinstance(stream, io.BytesIO)  # A pipe cannot be opened twice.
            pixels = opened.open(stream.read() if is_in_memory else source, **settings)[index]
        else:
            pixels = _decoded(stream.read(), header, settings)
        picture = mask_as_no_data(picture_of(pixels, header, region))
        coding = Origin.unpack(header.origin).coding if format == ORIGINAL else b""
        file = original_file(picture, coding, threads) if coding else image_file(picture, extension, threads)
    report = Report(report_of(header, size_bytes) | damage, action=DECOMPRESSED, output_bytes=len(file.data))
    report.update(left_out=[], notes=[*picture.notes, *file.notes])
    if region:
        report["region"] = list(region)
        report.notes.append(f"the output is the region {region}; size and figures are the whole image's")
    if k is not None and not header.in_patches and report.channels <= 4:
        report.notes.append(NO_PATCHES)
    if format == ORIGINAL and not coding:
        report.notes.append(NO_ORIGINAL)
    if k is not None or damage.get("lost_regions") or not file.same_pixels:
        report.update(psnr_db=None, psnr_status="not measured", largest_error=None, retained_variance=None)
        if format != ORIGINAL and not salvage:
            report.notes.append(NOT_MEASURED)
    return file.data, report


def _decoded(data: bytes, header: Header, settings: dict[str, Any]) -> np.ndarray:
    try:
        return decoder.decode(data, **settings)
    except FormatError as error:
        if header.version == 1 or tile_count(header) == 1:
            raise
        raise FormatError(f"{error}; --salvage gives the tiles that are intact") from error


def decode_picture(
    data: bytes,
    *,
    k: int | None = None,
    max_pixels: int = MAX_PIXELS,
    threads: int | None = None,
    exact: bool = False,
) -> Picture:
    """The picture in a `.pca` file, with its alpha and tags. `exact` is as for `read_image`."""
    header = read_header(io.BytesIO(data), max_pixels)
    picture = picture_of(decoder.decode(data, k=k, max_pixels=max_pixels, threads=threads), header)
    return as_shown(picture) if not exact and is_colour_to_convert(picture) else picture


def read_pca(source: Source, max_pixels: int = MAX_PIXELS) -> tuple[Header, bytes]:
    """The header and the whole file, which is read only once the header has passed its checks."""
    with open_source(source) as stream:
        header = read_header(stream, max_pixels)
        stream.seek(0)
        return header, stream.read()


def read_any(
    source: StrPath, *, frame: int | None = None, max_pixels: int = MAX_PIXELS, metadata: str = "all"
) -> Picture:
    """The picture in an image file or in a `.pca` file."""
    with about_file(source), open_source(source) as stream:
        is_pca = stream.read(len(MAGIC)) == MAGIC or Path(source).suffix.lower() == ".pca"
        stream.seek(0)
        if not is_pca:
            return read_image(stream, frame=frame, max_pixels=max_pixels, metadata=metadata, name=str(source))
        _, data = read_pca(stream, max_pixels)
        return keep_metadata(decode_picture(data, max_pixels=max_pixels), metadata)
