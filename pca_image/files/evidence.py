"""Whether a `.pca` file is intact, and what it holds of the file that it may have been made from."""

import math
import sys
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from pca_image.codec import container, figures
from pca_image.codec.header import Header
from pca_image.errors import FormatError
from pca_image.files.decompressing import decode_picture, read_pca
from pca_image.files.formats.reading import open_source, read_image
from pca_image.files.messages import about_file, fact_of
from pca_image.files.metadata.calibration import is_unconverted
from pca_image.files.metadata.policy import keep_metadata
from pca_image.files.origin import Origin, digest_of
from pca_image.files.picture import Picture

PSNR_TOLERANCE_DB = 0.02  # Lossy decoding may differ in its last bit from one machine to another.


@dataclass(frozen=True)
class Match:
    missed: tuple[str, ...]  # What of the source people would miss: parts of the picture, and its location.
    left_out: tuple[str, ...] = ()  # The metadata that was not kept.
    as_promised: bool = True  # Whether it decodes as well as its header says.
    psnr_db: float | None = None
    largest_error: float | None = None


def checked_header(pca: Path) -> Header:
    """Checks every byte against the checksums, and decodes nothing."""
    return container.check(read_pca(pca, sys.maxsize)[1], sys.maxsize)


def notes_origin(pca: Path | bytes, digest: bytes) -> bool:
    """Whether this is a `.pca` file whose header names the file with this digest as its source."""
    with suppress(FormatError), open_source(pca) as stream:
        return Origin.unpack(container.read_header(stream, sys.maxsize).origin).is_of(digest)
    return False


def is_made_from(pca: Path, source: Path | bytes, frame: int | None, max_pixels: int) -> bool:
    with about_file(pca):
        origin = Origin.unpack(checked_header(pca).origin)
    digest = digest_of(source)
    if origin.digest:
        return origin.is_of(digest)
    return compared_with_source(pca, source, digest, max_pixels, frame) is not None


def compared_with_source(
    pca: Path, source: Path | bytes, digest: bytes, max_pixels: int, frame: int | None = None
) -> Match | None:
    """Decodes both files. None if `pca` was not made from `source`, which has this digest.

    A file with no note of its origin shows it by the PSNR that it remembers, which no other image gives.
    """
    header, data = read_pca(pca, max_pixels)
    origin = Origin.unpack(header.origin)
    if origin.digest and not origin.is_of(digest):
        return None
    stored = decode_picture(data, max_pixels=max_pixels, threads=1, exact=True)
    exact = is_unconverted(stored.tags)
    try:
        picture = read_image(source, frame=frame, max_pixels=max_pixels, metadata="all", exact=exact)
    except FormatError as error:
        return Match((f"part of the source, as {fact_of(error)}",)) if origin.digest else None
    if (picture.pixels.shape, picture.alpha) != (header.shape, header.alpha):
        return Match(("other pages",)) if origin.digest else None
    errors = figures.measure(picture.pixels, stored.pixels, header)
    psnr = errors.psnr
    as_promised = header.psnr is not None and math.isclose(psnr, header.psnr, abs_tol=PSNR_TOLERANCE_DB)
    if header.psnr_status == "exact" and header.version > 1:  # PSNR leaves out alpha, NaN and no-data.
        as_promised = np.array_equal(picture.pixels, stored.pixels, equal_nan=header.dtype.kind == "f")
    if not (origin.digest or as_promised):
        return None
    kept = _metadata_names(stored)
    left_out = tuple(name for name in _metadata_names(picture) if name not in kept)
    missed = picture.lost + ("location",) * ("location" in left_out)
    if picture.tags.calibration and not stored.tags.calibration:
        missed += ("calibration",)
    return Match(missed, left_out, as_promised, psnr if psnr < math.inf else None, errors.largest)


def _metadata_names(picture: Picture) -> tuple[str, ...]:
    return keep_metadata(replace(picture, lost=()), "none").lost
