"""Brings two pictures to the same shape, bands and scale, so that their samples can be subtracted."""

from dataclasses import replace

import numpy as np

from pca_image.analysis.reading import declaring
from pca_image.errors import FormatError
from pca_image.files.formats.colour import equivalent_profile
from pca_image.files.formats.samples import full_scale, on_white, without_bool
from pca_image.files.picture import Picture

ICC_HEADER_BYTES = 128  # They hold the time at which a profile was made.


def comparable(original: Picture, other: Picture) -> tuple[Picture, Picture]:
    """Both with the same bands, on the original's scale. The second one's notes say what that took."""
    if original.no_data is None and original.pixels.dtype == other.pixels.dtype:  # As after --no-data.
        original = declaring(original, other.no_data)
    shapes = original.pixels.shape, other.pixels.shape
    if shapes[0] == shapes[1]:  # One file may name its axes, and the other not.
        axes = original.tags.axes or other.tags.axes
        original, other = original.with_tags(axes=axes), other.with_tags(axes=axes)
    elif original.is_stack or other.is_stack:
        if original.pixels.squeeze().shape != other.pixels.squeeze().shape:
            raise FormatError(
                f"its shape is {shapes[1]} and the original's is {shapes[0]}; only arrays of one shape can "
                "be compared"
            )
        other = replace(other, pixels=other.pixels.reshape(shapes[0])).with_tags(axes=original.axes)
    if (original.width, original.height) != (other.width, other.height):
        raise FormatError(
            f"it is {other.width} x {other.height} pixels and the original is "
            f"{original.width} x {original.height}; only images of one size can be compared"
        )
    if len({equivalent_profile(p.tags, p.colours)[ICC_HEADER_BYTES:] for p in (original, other)}) > 1:
        other = other.noting(
            "the colour profiles differ; the stored values are compared, not the colours seen"
        )
    if original.pixels.dtype != other.pixels.dtype:
        original, other = _as_levels(original, like=other), _as_levels(other, like=original)
    if original.alpha != other.alpha and original.channels == other.channels:  # An array names no alpha.
        original, other = replace(original, alpha=True), replace(other, alpha=True)
    if original.alpha != other.alpha:
        original, other = on_white(original), on_white(other).noting("one has alpha, so it is laid on white")
    if {original.colours, other.colours} == {1, 3}:
        original, other = _as_rgb(original), _as_rgb(other).noting("one is grey, so it is taken as RGB")
    if original.colours != other.colours:
        raise FormatError(
            f"it has {other.colours} colour bands and the original has {original.colours}; "
            "only images with the same bands can be compared"
        )
    other = _on_scale_of(original, other)
    return original, replace(other, pixels=other.pixels.reshape(original.pixels.shape))


def _as_levels(picture: Picture, like: Picture) -> Picture:
    """Bilevel samples as 0 and 1 beside a mask of those values, and else as black and white."""
    if picture.pixels.dtype == bool and like.pixels.max() <= 1:
        return replace(picture, pixels=picture.pixels.astype(like.pixels.dtype))
    return without_bool(picture)


def _as_rgb(picture: Picture) -> Picture:
    return picture if picture.colours == 3 else picture.with_colour(np.dstack([picture.colour] * 3))


def _on_scale_of(original: Picture, other: Picture) -> Picture:
    dtype, own = original.pixels.dtype, other.pixels.dtype
    if own == dtype or own.kind == dtype.kind == "f":
        return other
    if {own.name, dtype.name} == {"uint8", "uint16"}:
        scaled = other.pixels.astype(np.float32) * full_scale(dtype) / full_scale(own)
        return replace(other, pixels=scaled).noting(
            f"its {own.name} samples are scaled to {dtype.name}'s range"
        )
    whole, floats = sorted((original.pixels, other.pixels), key=lambda pixels: pixels.dtype.kind == "f")
    if floats.dtype.kind == "f" and not (floats > 1.5).any() and whole.max() > 2:
        raise FormatError(
            f"its samples are {own.name} and the original's are {dtype.name}, and the floats end near 1, "
            "so they share no scale; convert one of them"
        )
    return other.noting(f"its {own.name} values are compared with the original's {dtype.name} as they are")
