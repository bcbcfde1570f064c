"""Image files to `.pca` files and back."""

import io
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from pca_image.codec import decoder
from pca_image.codec.container import MAGIC, read_header
from pca_image.codec.header import Header
from pca_image.codec.options import Options
from pca_image.codec.tiles import tile_count
from pca_image.errors import FormatError
from pca_image.files import opened
from pca_image.files.archive.policy import archive_options
from pca_image.files.batch.naming import DECODED, check_pca_name
from pca_image.files.format_choice import ORIGINAL, check_output_name, chosen_format, outline, suffix_for
from pca_image.files.formats.output_formats import (
    output_format,
)
from pca_image.files.formats.reading import Source, open_source, read_image
from pca_image.files.formats.writing import image_file, original_file
from pca_image.files.messages import about_file
from pca_image.files.metadata.block import pack_tags
from pca_image.files.metadata.calibration import with_no_data
from pca_image.files.metadata.policy import keep_metadata
from pca_image.files.origin import Origin, digest_of
from pca_image.files.output import StrPath, check_output, write_atomically
from pca_image.files.parts import Region, checked_region, losses, picture_of, surviving_header
from pca_image.files.picture import Picture
from pca_image.files.report import COMPRESSED, DECOMPRESSED, Report, report_of
from pca_image.files.traits import traits_of
from pca_image.limits import MAX_PIXELS
from pca_image.workers import Progress, default_float_errors

EXACT_BY_DEFAULT = "stored exactly, as it may hold measurements; --max-error or -q makes it smaller"
NO_PATCHES = "this picture is not stored as patches, so -k may change nothing; compress -k makes patches"
NOT_MEASURED = "the output is not the stored pixels, so their figures do not apply; compare measures it"


def compress(
    source: StrPath,
    output: StrPath | None = None,
    *,
    metadata: str = "safe",
    frame: int | None = None,
    force: bool = False,
    max_pixels: int = MAX_PIXELS,
    threads: int | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Report:
    """Writes an image file as a `.pca` file, by default beside it.

    `options` are quality, psnr, size and the others that `help(pca_image)` lists. `metadata` is
    "safe", "all" or "none". An existing output needs `force`. The report is a dict whose keys are
    attributes too, like `compression_ratio`, `psnr_db` and `retained_variance`.
    """
    _require_path(source, "for an array, use pca_image.encode")
    checked = Options(**options)
    if output:
        check_pca_name(output, source)
    return _convert_file(
        source,
        output or _beside(source, ".pca"),
        force,
        lambda: compressed(
            source,
            checked,
            metadata=metadata,
            frame=frame,
            max_pixels=max_pixels,
            threads=threads,
            progress=progress,
        ),
    )


def decompress(
    source: StrPath,
    output: StrPath | None = None,
    *,
    k: int | None = None,
    format: str | None = None,
    region: str | Sequence[int] | None = None,
    salvage: bool = False,
    force: bool = False,
    max_pixels: int = MAX_PIXELS,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Report:
    """Writes the image in the `.pca` file `source` as `format`, or as the extension of `output` says.

    `format="original"` is that of the file which was compressed. `region` is (x, y, width, height).
    With `salvage`, a damaged file gives its intact tiles, and the report's `damage` names the others.
    """
    _require_path(source, "for bytes, use pca_image.decode")
    format = chosen_format(format, output)
    if output:
        check_output_name(output, source, format, max_pixels)
    else:
        output = _beside(source, DECODED + suffix_for(source, format, max_pixels))
    part = None if region is None else checked_region(region)
    settings: dict[str, Any] = {"k": k, "max_pixels": max_pixels, "threads": threads, "progress": progress}
    return _convert_file(
        source, output, force, lambda: decompressed(source, format, region=part, salvage=salvage, **settings)
    )


def _require_path(source: object, advice: str) -> None:
    if not isinstance(source, str | os.PathLike):
        raise TypeError(f"expected a file's path, not {type(source).__name__}; {advice}")


def _beside(source: StrPath, ending: str) -> Path:
    return Path(source).parent / (Path(source).stem + ending)


def _convert_file(
    source: StrPath, output: StrPath, force: bool, convert: Callable[[], tuple[bytes, Report]]
) -> Report:
    status = traits_of(source)
    check_output(output, force=force, inputs=[source])
    data, report = convert()
    write_atomically(output, data, force=force, inputs=[source], like=status)
    return Report(report, input=os.fspath(source), output=os.fspath(output))


@default_float_errors
def compressed(
    source: StrPath | bytes,
    options: Options,
    *,
    name: str = "",
    metadata: str = "safe",
    frame: int | None = None,
    archive: bool = False,
    max_pixels: int = MAX_PIXELS,
    threads: int | None = None,
    progress: Progress | None = None,
) -> tuple[bytes, Report]:
    """The `.pca` file for an image file. `name` is the file that bytes came from.

    For an `archive`, a file is refused unless all of it can be held and brought back.
    """
    name = name if isinstance(source, bytes) else os.fspath(source)
    with about_file(name), open_source(source) as stream:
        picture = read_image(stream, frame=frame, max_pixels=max_pixels, metadata=metadata, name=name)
        if archive:
            options = archive_options(picture, options, name)
        stream.seek(0)
        origin = Origin.of(digest_of(stream), Path(name).suffix, picture.original)
        source_bytes = stream.seek(0, io.SEEK_END)
        data = encode_picture(
            picture,
            options,
            origin=origin.pack(),
            artwork_exact=archive,
            max_pixels=max_pixels,
            threads=threads,
            progress=progress,
        )
    report = report_of(read_header(io.BytesIO(data), max_pixels), len(data))
    report.update(action=COMPRESSED, source_bytes=source_bytes, output_bytes=len(data))
    report.update(left_out=list(picture.lost), notes=list(picture.notes))
    is_picture = report.dtype in ("uint8", "bool") and report.channels <= 4 and not picture.is_stack
    if report.psnr_status == "exact" and _leaves_loss_open(options) and not is_picture:
        report.notes.append(EXACT_BY_DEFAULT)
    return data, report


@default_float_errors
def decompressed(
    source: StrPath | bytes,
    format: str | None,
    *,
    name: str = "",
    region: Region | None = None,
    salvage: bool = False,
    max_pixels: int = MAX_PIXELS,
    threads: int | None = None,
    **settings: Any,
) -> tuple[bytes, Report]:
    """The image file for a `.pca` file. `name` is the file that bytes came from. `settings` go to decode."""
    settings |= {"max_pixels": max_pixels, "threads": threads}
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
        elif region:  # A pipe has been read already.
            pixels = opened.open(stream.read() if isinstance(stream, io.BytesIO) else source, **settings)[
                index
            ]
        else:
            pixels = _decoded(stream.read(), header, settings)
        picture = picture_of(np.ma.getdata(pixels) if header.masked else pixels, header, region)
        coding = Origin.unpack(header.origin).coding if format == ORIGINAL else b""
        file = original_file(picture, coding, threads) if coding else image_file(picture, extension, threads)
    report = Report(report_of(header, size_bytes) | damage, action=DECOMPRESSED, output_bytes=len(file.data))
    report.update(left_out=[], notes=list(file.notes))
    if region:
        report["region"] = list(region)
        report.notes.append(f"the output is the region {region}; size and figures are the whole image's")
    if settings.get("k") is not None and not header.in_patches and report.channels <= 4:
        report.notes.append(NO_PATCHES)
    if header.masked:
        report.notes.append("left out: the array's mask; pca_image.decode gives it")
    if format == ORIGINAL and not coding:
        report.notes.append("it records no format that it can return to, so it is written in the default one")
    if settings.get("k") is not None or damage.get("lost_regions") or not file.same_pixels:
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


def encode_picture(
    picture: Picture,
    options: Options,
    *,
    origin: bytes = b"",
    artwork_exact: bool = False,
    max_pixels: int = MAX_PIXELS,
    threads: int | None = None,
    progress: Progress | None = None,
) -> bytes:
    """The bytes that `compress` writes for this picture, but for the note of their `origin`."""
    from pca_image.codec.encoder import encode_image  # Decompressing need not load the search.

    tags = with_no_data(picture.tags, options.no_data)
    if options.no_data is None:
        options = replace(options, no_data=picture.no_data)
    if picture.needs_exact and _leaves_loss_open(options):
        options = replace(options, lossless=True)
    down, across = map(picture.axes.index, "YX")
    return encode_image(
        picture.pixels,
        options,
        alpha=picture.alpha,
        metadata=pack_tags(tags),
        origin=origin,
        measure=True,
        from_camera=picture.from_camera,
        artwork_exact=artwork_exact,
        picture_axes=(down, across) if picture.tags.axes and down < across else None,
        threads=threads,
        max_pixels=max_pixels,
        progress=progress,
    )


def _leaves_loss_open(options: Options) -> bool:
    return options.bound is None and not options.asks_for_loss


def decode_picture(
    data: bytes,
    *,
    k: int | None = None,
    max_pixels: int = MAX_PIXELS,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Picture:
    """The picture in a `.pca` file, with its alpha and tags."""
    header = read_header(io.BytesIO(data), max_pixels)
    return picture_of(
        decoder.decode(data, k=k, max_pixels=max_pixels, threads=threads, progress=progress), header
    )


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
        if is_pca:
            return keep_metadata(
                decode_picture(read_pca(stream, max_pixels)[1], max_pixels=max_pixels), metadata
            )
        return read_image(
            stream, frame=frame, max_pixels=max_pixels, metadata=metadata, name=os.fspath(source)
        )
