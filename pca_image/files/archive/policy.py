"""Which images an archive stores with loss, which exactly, and which only as a copy."""

import os
import re
from dataclasses import replace
from pathlib import Path

from pca_image.codec.options import Options
from pca_image.errors import FormatError
from pca_image.files.formats.output_formats import original_extension
from pca_image.files.formats.writing import can_write_back
from pca_image.files.picture import Picture

LOSSY_FORMATS = {"jpg", "heic", "avif", "webp"}  # Each unless its file was coded without a quality.


def archive_options(picture: Picture, options: Options, name: str) -> Options:
    """The options for this picture. Raises if a `.pca` file could not stand in for its file."""
    if picture.lost:
        raise FormatError(f"a .pca would lack: {', '.join(picture.lost)}")
    if not can_write_back(picture):
        raise FormatError("it could not be written back in its format")
    if _is_called_a_screenshot(picture, name):
        options = Options(lossless=True, effort=options.effort)
    elif _is_a_measurement(picture) and options.bound is None and not options.asks_for_loss:
        options = replace(options, lossless=True, tune="psnr")
    is_written_with_loss = original_extension(picture.original) in LOSSY_FORMATS and picture.original[1:]
    if options.bound is not None and is_written_with_loss:
        raise FormatError("writing it back in its format would add loss")
    return options


def _is_called_a_screenshot(picture: Picture, name: str) -> bool:
    """Its pixels cannot show it if a photograph fills the screen, but phones and desktops say so."""
    tags = picture.tags
    words = [os.fsencode(Path(name).name), tags.exif, tags.xmp, " ".join(tags.text.values()).encode()]
    return bool(re.search(rb"(?i)screen ?shot", b"\0".join(words)))


def _is_a_measurement(picture: Picture) -> bool:
    """A map or a micrograph may have 8 bits, but it has a scale or bands that no photograph has."""
    return bool(picture.tags.calibration) or picture.colours not in (1, 3)
