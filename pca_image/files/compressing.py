"""An image file to the bytes of a `.pca` file. Nothing is written here."""

import io
import os
from dataclasses import replace
from pathlib import Path

from pca_image.codec.container import read_header
from pca_image.codec.options import Options
from pca_image.files.archive.policy import archive_options
from pca_image.files.formats.reading import open_source, read_image
from pca_image.files.messages import about_file
from pca_image.files.metadata.block import pack_tags
from pca_image.files.metadata.calibration import with_no_data
from pca_image.files.origin import Origin, digest_of
from pca_image.files.output import StrPath
from pca_image.files.picture import Picture
from pca_image.files.report import COMPRESSED, Report, report_of
from pca_image.limits import MAX_PIXELS
from pca_image.workers import Progress, default_float_errors

EXACT_BY_DEFAULT = "stored exactly, as it may hold measurements; --max-error or -q makes it smaller"


@default_float_errors
def compressed(
    source: StrPath | bytes,
    options: Options,
    *,
    name: str = "",
    sidecars: dict[str, bytes] | None = None,
    metadata: str = "safe",
    frame: int | None = None,
    archive: bool = False,
    max_pixels: int = MAX_PIXELS,
    threads: int | None = None,
    progress: Progress | None = None,
) -> tuple[bytes, Report]:
    """The `.pca` file for an image file. `name` and `sidecars` are those of the file that bytes came from.

    For an `archive`, a file is refused unless all of it can be held and brought back.
    """
    name = name if isinstance(source, bytes) else os.fspath(source)
    with about_file(name), open_source(source) as stream:
        picture = read_image(
            stream,
            frame=frame,
            max_pixels=max_pixels,
            metadata=metadata,
            name=name,
            exact=options.bound is not None,
            sidecars=sidecars,
        )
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
