"""Choosing which metadata to keep. `safe` copies a few known facts, so nothing unknown can slip through."""

from dataclasses import replace

from pca_image.errors import OptionError
from pca_image.files.metadata.dates import dates_and_copyright
from pca_image.files.metadata.directory import (
    EXIF_DIRECTORY,
    INTEROPERABILITY_DIRECTORY,
    SHORT,
    Directory,
    Value,
    bytes_in,
    child_of,
    read_directory,
    write_directory,
)
from pca_image.files.metadata.names import names_beyond_safe
from pca_image.files.picture import Picture, Tags

LEVELS = ("safe", "all", "none")
COLOUR_SPACE = 40961


def keep_metadata(picture: Picture, level: str) -> Picture:
    """The picture with the tags that `level` keeps, and a note of the others.

    Colour tags, axes and calibration always stay: without them the samples would mean something else.
    """
    if level not in LEVELS:
        raise OptionError(f"metadata must be safe, all or none, not {level!r}")
    if level == "all":
        return picture
    tags = picture.tags
    exif = read_directory(tags.exif)
    facts = dates_and_copyright(tags, exif)
    main, details = facts if level == "safe" else ({}, {})
    details = details | _adobe_rgb_mark(exif)
    kept_exif = main | ({EXIF_DIRECTORY: details} if details else {})
    kept = Tags(
        icc=tags.icc,
        colour_chunks=tags.colour_chunks,
        dpi=tags.dpi if level == "safe" else None,
        exif=write_directory(kept_exif),
        axes=tags.axes,
        calibration=tags.calibration,
    )
    left_out = names_beyond_safe(tags, exif)
    if level == "none":
        left_out += ["dates and copyright"] * any(facts) + ["resolution"] * bool(tags.dpi)
    return replace(picture, tags=kept).leaving_out(*left_out, advice=" (--metadata all keeps them)")


def is_adobe_rgb(exif: Directory) -> bool:
    """Cameras mark Adobe RGB in EXIF and embed no profile."""
    details = child_of(exif, EXIF_DIRECTORY)
    return bytes_in(child_of(details, INTEROPERABILITY_DIRECTORY), 1).startswith(b"R03")


def _adobe_rgb_mark(exif: Directory) -> Directory:
    if not is_adobe_rgb(exif):
        return {}
    return {COLOUR_SPACE: Value.of(SHORT, 0xFFFF), INTEROPERABILITY_DIRECTORY: {1: Value.of_text("R03")}}
