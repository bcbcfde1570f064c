"""Which format a `.pca` file's image is written in, and how its name then ends."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from pca_image.codec.header import Header
from pca_image.errors import FormatError, OptionError
from pca_image.files.batch.naming import DECODED
from pca_image.files.formats.output_formats import FORMAT_OF_EXTENSION, chosen_extension, extension_for
from pca_image.files.formats.reading import open_source
from pca_image.files.formats.signatures import IMAGE_SUFFIXES
from pca_image.files.messages import about_file
from pca_image.files.origin import Origin
from pca_image.files.output import StrPath
from pca_image.files.parts import surviving_header, tags_of
from pca_image.files.picture import Tags

ORIGINAL = "original"  # As a format: that of the file which was compressed.


def chosen_format(format: str | None, output: StrPath | None) -> str | None:
    """What `format` or the output file's name asks for, if either does: an extension, or ORIGINAL."""
    return ORIGINAL if (format or "").lower() == ORIGINAL else chosen_extension(format, output)


def check_output_name(output: StrPath, source: StrPath | bytes, format: str | None, max_pixels: int) -> None:
    """The original format must not be written under another format's extension."""
    if format == ORIGINAL and (named := Path(output).suffix.lower()) in IMAGE_SUFFIXES:
        suffix = suffix_for(source, format, max_pixels)
        first, second = (FORMAT_OF_EXTENSION.get(ending[1:], ending) for ending in (named, suffix.lower()))
        if first != second:
            raise OptionError(f"the original was a {suffix} file, which does not match the output's {named}")


def suffix_for(source: StrPath | bytes, format: str | None, max_pixels: int) -> str:
    """How the name of a `.pca` file's image ends, like ".png"."""
    if format and format != ORIGINAL:
        return f".{format}"
    with about_file("" if isinstance(source, bytes) else source), open_source(source) as stream:
        header = surviving_header(stream, max_pixels)
        origin = Origin.unpack(header.origin)
        return origin.source_suffix if format and origin.coding else f".{extension_for(*outline(header))}"


def ending_of(source: Path | bytes, format: str | None, is_beside: bool, max_pixels: int) -> str:
    """What takes the place of ".pca" in a name that the user leaves to the command."""
    suffix = ".png"
    with suppress(FormatError, OSError):  # The file's own job will report the fault.
        suffix = suffix_for(source, format, max_pixels)
    if is_beside:
        return DECODED + suffix
    has_it = format == ORIGINAL and isinstance(source, Path) and source.stem.endswith(suffix)
    return "" if has_it else suffix


def outline(header: Header) -> tuple[tuple[int, ...], np.dtype, bool, Tags]:
    """What decides which formats can hold an image."""
    return header.shape, header.dtype, header.alpha, tags_of(header)
