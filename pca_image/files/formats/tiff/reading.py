"""What a TIFF's samples mean. A picture becomes grey or RGB; data stays as it is, with tags to say how."""

from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, FILETYPE, PHOTOMETRIC

from pca_image.errors import FormatError
from pca_image.files.formats import Request
from pca_image.files.formats.appearance import calibrated, with_white
from pca_image.files.formats.output_formats import original_code
from pca_image.files.formats.samples import full_scale, grey_if_colourless, stretch
from pca_image.files.formats.tiff.microscopes import scale_of
from pca_image.files.formats.tiff.pages import Image, image_in
from pca_image.files.formats.tiff.samples import samples_of
from pca_image.files.metadata import calibration as tag
from pca_image.files.metadata.directory import (
    EXIF_DIRECTORY,
    LONG,
    MAKER_NOTES,
    SHORT,
    Directory,
    Value,
    bytes_in,
    child_of,
    pinned_maker_notes,
)
from pca_image.files.metadata.sidecars import with_sidecars
from pca_image.files.metadata.tiff_tags import tags_in
from pca_image.files.picture import Picture

_COLOURS_OF = {
    **dict.fromkeys([PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.PALETTE], 1),
    **dict.fromkeys([PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR, PHOTOMETRIC.CIELAB, PHOTOMETRIC.ICCLAB], 3),
    PHOTOMETRIC.SEPARATED: 4,
}
# Maker notes that start so count their offsets from their own start.
_MOVABLE_NOTES = (b"Apple iOS", b"FUJIFILM", b"Nikon\0\2", b"OLYMPUS\0", b"OM SYSTEM", b"PENTAX \0")
# For these kinds tifffile would open other files, or make up pages.
_ONE_FILE: dict[str, Any] = dict.fromkeys(["is_ome", "is_mmstack", "is_ndtiff", "is_scanimage"], False)


def read(stream: BinaryIO, request: Request) -> Picture:
    with tifffile.TiffFile(stream, **_ONE_FILE) as tiff:
        image = image_in(tiff, stream, request)
        page = image.pages[0]
        if page.samplesperpixel < _COLOURS_OF.get(page.photometric, np.inf):
            kind = getattr(page.photometric, "name", page.photometric)
            raise FormatError(f"TIFF colours of kind {kind} are not supported; save it as RGB")
        _drop_broken_maker_notes(image)
        tags = replace(tags_in(image.directory), axes=image.axes)
        picture = with_sidecars(calibrated(Picture(np.empty(0), tags=tags), scale_of(tiff)), request.sidecars)
        no_data = None if page.dtype is None else tag.no_data_of(picture.tags, page.dtype)
        picture = replace(picture, pixels=samples_of(image, stream, request, no_data or 0))
        picture = _interpreted(picture, page, is_stack=bool(image.shape))
        if image.mask and picture.alpha:
            image.left_out.append("a mask beside its alpha")
        elif image.mask:
            picture = _masked(picture, samples_of(Image([image.mask], {}), stream, request, 0))
    original = original_code("tiff", page.compression != COMPRESSION.NONE)
    return replace(picture, original=original).leaving_out(*image.left_out)


def _drop_broken_maker_notes(image: Image) -> None:
    details = child_of(image.directory, EXIF_DIRECTORY)
    notes = bytes_in(details, MAKER_NOTES)
    if len(notes) > 8 and not pinned_maker_notes(image.directory) and not notes.startswith(_MOVABLE_NOTES):
        del details[MAKER_NOTES]
        image.left_out.append("maker notes")


def _interpreted(picture: Picture, page: Any, is_stack: bool) -> Picture:
    """From samples (H, W, C), or a stack of them."""
    extras = _extra_bands(picture.pixels, page)
    is_data = bool(picture.tags.calibration)
    alpha = next((kind for kind in extras if kind != EXTRASAMPLE.UNSPECIFIED), None)
    bits = page.bitspersample if isinstance(page.bitspersample, int) else 8  # Mixed depths come as 8.
    is_counts = bits > 8 and page.photometric == PHOTOMETRIC.MINISBLACK and not alpha
    keeps_values = is_counts or is_data or page.photometric == PHOTOMETRIC.PALETTE
    if picture.pixels.dtype.kind == "u" and bits < 16 and not keeps_values:
        picture = with_white(picture, 2**bits - 1)
    if is_stack:
        return _with_layout(picture, page, extras)
    if page.photometric in tag.FOR_PRINT:
        if page.tags.valueof("InkSet", 1) != 1:
            raise FormatError("inks other than CMYK are not supported; save it as RGB")
        return _with_layout(_with_alpha_last(picture, extras, alpha), page, extras)
    is_inverted = page.photometric == PHOTOMETRIC.MINISWHITE
    if is_data or len(extras) > bool(alpha) or (is_inverted and picture.pixels.dtype.kind not in "bu"):
        alpha = None if alpha == EXTRASAMPLE.ASSOCALPHA else alpha  # Its colours must not be converted.
        return _with_layout(_with_alpha_last(picture, extras, alpha), page, extras)
    picture = _with_alpha_last(picture, extras, alpha)
    if page.photometric == PHOTOMETRIC.PALETTE:
        return grey_if_colourless(_from_palette(picture, _palette(page)))
    if alpha == EXTRASAMPLE.ASSOCALPHA or picture.tags.calibration:
        return _with_layout(picture, page, extras)
    return picture.with_colour(~picture.colour) if is_inverted else picture


def _with_alpha_last(picture: Picture, extras: list[int], alpha: int | None) -> Picture:
    samples = picture.pixels
    if alpha and (band := extras.index(alpha) - len(extras)) != -1:
        samples = np.dstack([np.delete(samples, band, axis=2), samples[..., band]])
    return replace(picture, pixels=samples[..., 0] if samples.shape[2] == 1 else samples, alpha=bool(alpha))


def _extra_bands(samples: np.ndarray, page: Any) -> list[int]:
    """The kind of each band past the colours.

    tifffile calls any fourth band alpha. One of deep samples that is nowhere half opaque is a stain.
    """
    count = page.samplesperpixel - _COLOURS_OF[page.photometric]
    kinds = [*page.extrasamples, *[EXTRASAMPLE.UNSPECIFIED] * count][:count]
    is_guessed = kinds == [EXTRASAMPLE.UNASSALPHA] and page.software == "tifffile.py"
    if is_guessed and samples.shape[-1] == 4 and samples.itemsize > 1:
        most_opaque = samples[..., 3].max() / full_scale(samples.dtype)
        return kinds if 0.5 <= most_opaque <= 1 else [EXTRASAMPLE.UNSPECIFIED]
    return kinds


def _with_layout(picture: Picture, page: Any, extras: list[int]) -> Picture:
    """Notes how the file laid out its samples, so that another TIFF can say the same of them."""
    is_decoded = page.photometric == PHOTOMETRIC.YCBCR
    layout: Directory = {
        tag.PHOTOMETRIC: Value.of(SHORT, PHOTOMETRIC.RGB if is_decoded else page.photometric),
        tag.SAMPLES: Value.of(SHORT, page.samplesperpixel),
        tag.PLANAR: Value.of(SHORT, 1 + (page.shaped[0] > 1)),
    }
    if extras:
        layout[tag.EXTRA_SAMPLES] = Value.of(SHORT, *extras)
    if page.photometric == PHOTOMETRIC.PALETTE:
        entries = 2 if page.dtype == bool else 256**page.dtype.itemsize
        palette = np.pad(_palette(page)[:entries], ((0, entries), (0, 0)))[:entries]
        layout[tag.COLOUR_MAP] = Value(SHORT, palette.T.astype("<u2").tobytes())
    return calibrated(picture, layout)


def _masked(picture: Picture, mask: np.ndarray) -> Picture:
    """Maps often keep their transparency in a page of its own, and get it back there."""
    dtype = picture.pixels.dtype
    alpha = (mask[..., 0] > 0) * dtype.type(full_scale(dtype))
    picture = replace(picture, pixels=np.dstack([picture.pixels, alpha]), alpha=True)
    if picture.tags.calibration:
        return calibrated(picture, {tag.SUBFILE_TYPE: Value.of(LONG, FILETYPE.MASK)})
    return picture


def _palette(page: Any) -> np.ndarray:
    """(N, 3) in 16 bits. Some writers do not scale their 8-bit entries."""
    if page.dtype.itemsize > 2:
        raise ValueError("its palette has over 16 bits")
    return page.colormap.T.astype(np.uint16) * np.uint16(1 if page.colormap.max() > 255 else 257)


def _from_palette(picture: Picture, palette: np.ndarray) -> Picture:
    colour = (palette >> 8).astype(np.uint8).take(picture.colour, axis=0)
    if picture.alpha:
        colour = np.dstack([colour, stretch(picture.pixels[..., -1], len(palette) - 1)])
    return replace(picture, pixels=colour)
