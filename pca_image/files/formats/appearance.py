"""Samples that are not plain grey or RGB: the tags that say what they are, and the picture that they mean."""

from dataclasses import replace

import numpy as np

from pca_image.files.formats.samples import stretch, unpremultiplied
from pca_image.files.metadata import calibration as tag
from pca_image.files.metadata.directory import (
    SHORT,
    Directory,
    Value,
    read_directory,
    without,
    write_directory,
)
from pca_image.files.picture import Picture

_COLOUR_TAGS = {tag.SUBFILE_TYPE, tag.PHOTOMETRIC, tag.SAMPLES, tag.PLANAR, tag.EXTRA_SAMPLES, tag.WHITE}


def calibrated(picture: Picture, entries: Directory) -> Picture:
    return replace(picture, tags=tag.with_entries(picture.tags, entries))


def marked(picture: Picture, space: int | None = None, *, premultiplied: bool = False) -> Picture:
    """Notes that the colours are in a `space` for print, or are multiplied by alpha, if either is so."""
    if space is None and not premultiplied:
        return picture
    entries: Directory = {
        tag.PHOTOMETRIC: Value.of(SHORT, space or (tag.GREY if picture.colours == 1 else tag.RGB)),
        tag.SAMPLES: Value.of(SHORT, picture.channels),
    }
    if picture.alpha:
        entries[tag.EXTRA_SAMPLES] = Value.of(SHORT, tag.PREMULTIPLIED if premultiplied else tag.STRAIGHT)
    return calibrated(picture, entries)


def with_white(picture: Picture, white: int) -> Picture:
    """For samples from 0 to `white`. Those of over 8 bits may be a sensor's counts, so their values stay."""
    if not 255 < white < 65535:
        return replace(picture, pixels=stretch(picture.pixels, white))
    if picture.pixels.max() > white:
        raise ValueError(f"a sample is above the file's own maximum of {white}")
    picture = replace(picture, pixels=picture.pixels.astype(np.uint16, copy=False))
    return calibrated(picture, {tag.WHITE: Value.of(SHORT, white)})


def is_colour_to_convert(picture: Picture) -> bool:
    """Whether it is a picture that `as_shown` makes plain, rather than data whose values matter."""
    tags = picture.tags
    is_scaled = bool(tag.white_of(tags)) and (picture.alpha or picture.colours == 3)
    is_premultiplied = picture.alpha and tag.is_premultiplied(tags)
    return not picture.is_stack and (is_scaled or is_premultiplied or tags.is_for_print)


def as_shown(picture: Picture) -> Picture:
    """The grey or RGB picture, with straight alpha, that the samples mean by their tags."""
    tags, space = picture.tags, tag.space_of(picture.tags)
    if picture.is_stack or not tags.calibration:
        return picture
    shown = straightened(picture)
    if space in tag.FOR_PRINT:
        from pca_image.files.formats.colour import print_to_srgb

        shown = print_to_srgb(shown, space)
    elif picture.colours == 1 and picture.pixels.dtype.kind in "bu":
        if (palette := tag.palette_of(tags)) is not None:
            is_deep = picture.alpha and picture.pixels.itemsize > 1
            palette = palette if is_deep else (palette >> 8).astype(np.uint8)
            shown = shown.with_colour(palette.take(shown.colour, axis=0, mode="clip"))
            return shown.noting("its values were replaced by their palette's colours")
        if space == tag.WHITE_IS_ZERO:
            shown = shown.with_colour(~shown.colour).noting("its values were inverted, as zero is white")
    return picture if shown is picture else _without_colour_tags(shown)


def straightened(picture: Picture) -> Picture:
    """With samples that use their type's whole range, and colours that are not multiplied by alpha."""
    plain, white = picture, tag.white_of(picture.tags)
    if white and picture.pixels.dtype == np.uint16:
        plain = replace(plain, pixels=stretch(np.minimum(plain.pixels, white), white))  # Loss can pass white.
        plain = plain.losing("unscaled values", f"samples up to {white} were scaled up to 65535")
    if picture.alpha and tag.is_premultiplied(picture.tags):
        plain = unpremultiplied(plain)
    return picture if plain is picture else _without_colour_tags(plain)


def _without_colour_tags(picture: Picture) -> Picture:
    entries = read_directory(picture.tags.calibration)
    return picture.with_tags(calibration=write_directory(without(entries, _COLOUR_TAGS)))
