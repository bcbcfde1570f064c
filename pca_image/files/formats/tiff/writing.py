"""Writing TIFF. tifffile cannot write EXIF, nor Pillow 16-bit colour."""

import json
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import accumulate, repeat
from typing import BinaryIO

import numpy as np

from pca_image.files.formats.samples import strips
from pca_image.files.metadata import calibration as tag
from pca_image.files.metadata.directory import (
    BYTE,
    LONG,
    LONG8,
    SHORT,
    UNDEFINED,
    Directory,
    DirectoryWriter,
    Value,
    number_in,
    numbers_in,
    read_directory,
    text_in,
    without,
)
from pca_image.files.metadata.flaws import profile_space
from pca_image.files.metadata.tiff_tags import (
    ICC,
    IPTC,
    LAYOUT_TAGS,
    RESOLUTION_TAGS,
    UNMOVABLE_TAGS,
    XMP,
    items_in,
)
from pca_image.files.picture import PICTURE_AXES, Picture, Tags

MAX_CLASSIC_BYTES = 4_000_000_000  # Past this, offsets need BigTIFF.
_WIDTH, _HEIGHT, _BITS, _COMPRESSION, _PREDICTOR, _SAMPLE_FORMAT = 256, 257, 258, 259, 317, 339
_STRIP_OFFSETS, _STRIP_ROWS, _STRIP_BYTES = 273, 278, 279
_SEPARATE, _MASK, _DEFLATE = 2, 4, 8
_MASK_TAGS: Directory = {tag.SUBFILE_TYPE: Value.of(LONG, _MASK), tag.PHOTOMETRIC: Value.of(SHORT, _MASK)}
_ONCE = {tag.DESCRIPTION, tag.IMAGEJ_LENGTHS, tag.IMAGEJ_METADATA}  # These describe the whole stack.


def write(picture: Picture, stream: BinaryIO, threads: int, deflate: int = 0) -> None:
    """All samples come first, in one run, as ImageJ needs; then each page's directory."""
    tags, calibration = picture.tags, read_directory(picture.tags.calibration)
    masks = []
    if calibration.pop(tag.SUBFILE_TYPE, None) and picture.alpha:
        masks = [(picture.pixels[None, ..., -1:] > 0, _MASK_TAGS)]
        picture = replace(picture, pixels=picture.colour, alpha=False)
    pages, shape = (_stack_pages if picture.is_stack else _picture_page)(picture, calibration)
    samples = pages.shape[1] * pages.shape[-1]
    if samples != number_in(calibration, tag.SAMPLES):  # It was not read from a TIFF of data.
        calibration = without(calibration, LAYOUT_TAGS - {tag.WHITE}) | _colour_tags(picture, samples)
    common = _resolution(tags) | calibration
    first = _descriptive(tags) | common | read_directory(tags.tiff_tags) | _description(picture, shape)
    contents = [(pages[0], first), *zip(pages[1:], repeat(without(common, _ONCE))), *masks]
    big = pages.nbytes + 1000 * len(pages) > MAX_CLASSIC_BYTES
    writer = DirectoryWriter(stream, first, big=big)
    # ImageJ 1.53 ignores the predictor under Deflate, so data goes without.
    subtracts = bool(deflate) and pages.dtype in ("u1", "u2") and not tags.calibration
    with ThreadPoolExecutor(threads) as pool:
        directories = [
            directory | _write_samples(page, stream, writer.order, big, pool if deflate else None, subtracts)
            for page, directory in contents
        ]
    for directory in directories:
        writer.write(directory)


def _stack_pages(picture: Picture, calibration: Directory) -> tuple[np.ndarray, tuple[int, ...]]:
    """The samples as (pages, planes, H, W, samples of a plane), and the shape that readers should find."""
    shape, axes = picture.pixels.shape, picture.axes
    while shape[-1] == 1 and axes[-1] not in "YX":
        shape, axes = shape[:-1], axes[:-1]
    samples = number_in(calibration, tag.SAMPLES, shape[-1] if axes[-1] == "S" else 1)
    if number_in(calibration, tag.PLANAR) == _SEPARATE and shape[-3:-2] == (samples,):
        page = (*shape[-3:], 1)
    elif samples == shape[-1] > 1:
        page = (1, *shape[-3:])
    else:
        page = (1, *shape[-2:], 1)
    return picture.pixels.reshape(-1, *page), picture.pixels.shape


def _picture_page(picture: Picture, calibration: Directory) -> tuple[np.ndarray, tuple[int, ...]]:
    """`_stack_pages` for one picture. Reading moved its alpha last, and its planes into each pixel."""
    bands, extras = picture.bands, numbers_in(calibration, tag.EXTRA_SAMPLES).tolist()
    if picture.alpha and any(extras[:-1]):
        place = picture.channels - len(extras) + np.flatnonzero(extras)[0]
        bands = np.insert(bands[..., :-1], place, bands[..., -1], axis=2)
    if number_in(calibration, tag.PLANAR) == _SEPARATE:
        planes = np.moveaxis(bands, 2, 0)
        return planes[None, ..., None], planes.shape
    return bands[None, None], bands.shape[: 2 + (picture.channels > 1)]


def _colour_tags(picture: Picture, samples: int) -> Directory:
    colours = samples - picture.alpha
    is_rgb = colours == 3 or (colours > 3 and profile_space(picture.tags.icc) == "rgb")
    directory: Directory = {tag.PHOTOMETRIC: Value.of(SHORT, tag.RGB if is_rgb else tag.GREY)}
    if extras := [0] * (colours - (3 if is_rgb else 1)) + [tag.STRAIGHT] * picture.alpha:
        directory[tag.EXTRA_SAMPLES] = Value.of(SHORT, *extras)
    return directory


def _write_samples(
    page: np.ndarray,
    stream: BinaryIO,
    order: str,
    big: bool,
    deflaters: ThreadPoolExecutor | None,
    subtracts: bool,
) -> Directory:
    """Writes a page of (planes, H, W, samples of a plane), and gives the tags that find it."""
    planes, height, width, samples = page.shape
    rows = list(strips(height, width * -(-samples // 4)))
    parts = [plane[part] for plane in page for part in rows]
    coded = partial(_coded, order=order, subtracts=subtracts)
    blocks = deflaters.map(lambda part: zlib.compress(coded(part)), parts) if deflaters else map(coded, parts)
    offsets = list(accumulate(map(stream.write, blocks), initial=stream.tell()))
    offset_type, count = LONG8 if big else LONG, planes * samples
    directory: Directory = {
        _WIDTH: Value.of(LONG, width),
        _HEIGHT: Value.of(LONG, height),
        _BITS: Value.of(SHORT, *[1 if page.dtype == bool else 8 * page.itemsize] * count),
        _COMPRESSION: Value.of(SHORT, _DEFLATE if deflaters else 1),
        _STRIP_OFFSETS: Value.of(offset_type, *offsets[:-1]),
        tag.SAMPLES: Value.of(SHORT, count),
        _STRIP_ROWS: Value.of(LONG, rows[0].stop),
        _STRIP_BYTES: Value.of(offset_type, *np.diff(offsets)),
        tag.PLANAR: Value.of(SHORT, 1 + (planes > 1)),
        _SAMPLE_FORMAT: Value.of(SHORT, *[{"i": 2, "f": 3}.get(page.dtype.kind, 1)] * count),
    }
    return directory | ({_PREDICTOR: Value.of(SHORT, 2)} if subtracts else {})


def _coded(strip: np.ndarray, order: str, subtracts: bool) -> memoryview:
    if strip.dtype == bool:
        strip = np.packbits(strip.reshape(len(strip), -1), axis=1)
    elif subtracts:
        strip = np.diff(strip, axis=1, prepend=strip.dtype.type(0))
    return np.ascontiguousarray(strip, order + strip.dtype.str[1:]).data


def _description(picture: Picture, shape: tuple[int, ...]) -> Directory:
    """tifffile's record of the shape and axes, for an array that neither ImageJ nor OME describes."""
    own = text_in(
        read_directory(picture.tags.calibration) | read_directory(picture.tags.tiff_tags), tag.DESCRIPTION
    )
    items = items_in(own)
    if not items and (own or picture.axes.removeprefix("I") in PICTURE_AXES):
        return {}
    if len(str(items.get("axes", ""))) != len(shape):
        items.pop("axes", None)
        items |= {"axes": picture.axes} if picture.is_stack else {}
    return {tag.DESCRIPTION: Value.of_text(json.dumps({"shape": shape, **items}))}


def _descriptive(tags: Tags) -> Directory:
    directory = without(read_directory(tags.exif), {*LAYOUT_TAGS, *UNMOVABLE_TAGS, *RESOLUTION_TAGS})
    blocks = (ICC, UNDEFINED, tags.icc), (XMP, BYTE, tags.xmp), (IPTC, UNDEFINED, tags.iptc)
    return directory | {code: Value(type, data) for code, type, data in blocks if data}


def _resolution(tags: Tags) -> Directory:
    across, down = map(Value.of_fraction, tags.dpi or (1, 1))
    unit = Value.of(SHORT, 2 if tags.dpi else 1)  # The inch, or none.
    return {tag.X_RESOLUTION: across, tag.Y_RESOLUTION: down, tag.RESOLUTION_UNIT: unit}
