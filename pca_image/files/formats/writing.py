"""A Picture to an image file, in a format that can hold it."""

import io
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from pca_image.cores import usable_cores
from pca_image.files.formats import blaming_the_data, format_function
from pca_image.files.formats.appearance import as_shown, straightened
from pca_image.files.formats.orientation import turned_for_viewing
from pca_image.files.formats.output_formats import (
    OutputFormat,
    extension_for,
    original_extension,
    output_format,
)
from pca_image.files.formats.samples import full_scale, on_white, strips, without_bool
from pca_image.files.messages import about_file
from pca_image.files.metadata.flaws import without_flaws
from pca_image.files.metadata.names import has_thumbnail, names_by_field
from pca_image.files.output import StrPath, write_atomically
from pca_image.files.picture import Picture, Tags


@dataclass(frozen=True)
class ImageFile:
    data: bytes
    same_pixels: bool  # Whether the file holds the picture's very samples.
    notes: tuple[str, ...]


def image_bytes(picture: Picture, format: str | None = None) -> bytes:
    """The file that holds `picture`. `format` is an extension like "png"; the default holds any picture."""
    return image_file(picture, format).data


def write_image(
    picture: Picture, path: StrPath, *, force: bool = False, inputs: Iterable[StrPath] = ()
) -> tuple[str, ...]:
    """Writes the format of the path's extension. Returns notes of what the format made it change."""
    with about_file(path):
        file = image_file(picture, Path(path).suffix or None)
    write_atomically(path, file.data, force=force, inputs=inputs)
    return file.notes


def original_file(picture: Picture, original: bytes, threads: int | None = None) -> ImageFile:
    """The picture in the format of its source, coded much as that was. See `Picture.original`."""
    extension, settings = original_extension(original), original[1:]
    file = image_file(picture, extension, threads, settings)
    return replace(file, same_pixels=False) if extension == "webp" and settings else file


def can_write_back(picture: Picture) -> bool:
    """Whether the format of its source can be written with all that the picture holds."""
    if not picture.original:
        return False
    format, tags = output_format(original_extension(picture.original)), picture.tags
    tags = tags if "dpi" in format.tags or not tags.exif else replace(tags, dpi=None)  # The EXIF has it.
    return not (
        format.refusal(picture.pixels.shape, picture.pixels.dtype, picture.alpha, tags)
        or picture.alpha > format.alpha
        or (tags.icc and "icc" not in format.tags)
        or _fitted_tags(tags, format)[1]
    )


def image_file(
    picture: Picture, extension: str | None, threads: int | None = None, settings: bytes = b""
) -> ImageFile:
    outline = picture.pixels.shape, picture.pixels.dtype, picture.alpha, picture.tags
    format = output_format(extension or extension_for(*outline))
    format.check_holds(*outline)
    fitted, same_pixels = replace(picture, notes=()), not format.lossy
    if "calibration" not in format.tags and not format.holds_bare_samples:
        fitted = turned_for_viewing(as_shown(fitted))
        same_pixels &= fitted.pixels is picture.pixels
    fitted = without_flaws(fitted)
    if not (format.is_array or fitted.is_stack) and (fitted.channels > 1 or not format.bilevel):
        fitted = without_bool(fitted)
    if fitted.alpha and not format.alpha:
        plain = straightened(fitted)
        same_pixels &= plain is fitted and bool(plain.pixels[..., -1].min() >= full_scale(plain.pixels.dtype))
        fitted = on_white(plain).noting(f"{format.name} has no alpha, so the image was composited on white")
    elif fitted.alpha and format.is_array:
        fitted = fitted.noting("the array's last band is alpha")
    if fitted.tags.icc or fitted.tags.colour_chunks or fitted.tags.exif:  # EXIF can mark Adobe RGB.
        recoloured = _with_colours_kept(fitted, format)
        same_pixels &= recoloured.pixels is fitted.pixels
        fitted = recoloured
    tags, left_out = _fitted_tags(fitted.tags, format)
    if left_out:
        fitted = fitted.noting(f"left out of the {format.name} file: {', '.join(dict.fromkeys(left_out))}")
    stream = io.BytesIO()
    with blaming_the_data(f"it cannot be written as {format.name}; try PNG or TIFF"):
        format_function(format.writer)(
            replace(fitted, tags=tags), stream, threads or usable_cores(), *settings
        )
    return ImageFile(stream.getvalue(), same_pixels, fitted.notes)


def _fitted_tags(tags: Tags, format: OutputFormat) -> tuple[Tags, list[str]]:
    """The tags less those that are too large for the format, and the names of all that it leaves out."""
    names_of, held = names_by_field(tags), set(format.tags)
    if tags.dpi and not all(0.5 < dpi <= format.most_dpi for dpi in tags.dpi) and "calibration" not in held:
        tags, held = replace(tags, dpi=None), held - {"dpi"}
    if len(tags.xmp) > format.most_xmp_bytes:
        tags, held = replace(tags, xmp=b""), held - {"xmp"}
    names = [name for field, names in names_of.items() if field not in held for name in names]
    return tags, names + ["the EXIF thumbnail"] * ("tiff_tags" in held and has_thumbnail(tags.exif))


def _with_colours_kept(picture: Picture, format: OutputFormat) -> Picture:
    """Says the same of the colours in the format's own way, or converts them to sRGB."""
    tags = picture.tags
    if "colour_chunks" in format.tags:
        return picture
    if format.holds_bare_samples:
        is_tagged = tags.icc or tags.colour_chunks
        return picture.noting(f"left out of the {format.name} file: colour tags") if is_tagged else picture

    from pca_image.files.formats.colour import equivalent_profile, to_srgb

    if tags.colour_chunks.keys() & {"mDCV", "cLLI"}:
        picture = picture.noting(f"left out of the {format.name} file: light levels")
    if "icc" in format.tags and not (picture.colours == 1 and format.grey_as_rgb):
        return picture.with_tags(icc=equivalent_profile(tags, picture.colours), colour_chunks={})
    converted = to_srgb(picture)
    if _largest_change(picture.pixels, converted.pixels) <= full_scale(picture.pixels.dtype) / 255:
        return picture.with_tags(icc=b"", colour_chunks={})  # It was sRGB already.
    return converted.noting(f"converted to sRGB, as the {format.name} file cannot hold its colour profile")


def _largest_change(before: np.ndarray, after: np.ndarray) -> float:
    if before is after:
        return 0
    before, after = np.atleast_3d(before, after)
    return max(
        np.abs(before[rows].astype(np.int32) - after[rows]).max() for rows in strips(*before.shape[:2])
    )
