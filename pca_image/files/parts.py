"""The picture in a `.pca` file, a region of it, or what is left of a damaged one."""

import re
from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from pca_image.codec.container import Container, read_header
from pca_image.codec.header import Header
from pca_image.errors import FormatError, OptionError
from pca_image.files.messages import counted
from pca_image.files.metadata.block import unpack_tags
from pca_image.files.metadata.calibration import DESCRIPTION, no_data_of, with_no_data
from pca_image.files.metadata.directory import Value, read_directory, text_in, write_directory
from pca_image.files.metadata.maps import moved
from pca_image.files.picture import Picture, Tags


class Region(NamedTuple):
    """In pixels from the top left."""

    x: int
    y: int
    width: int
    height: int

    def __str__(self) -> str:
        return ",".join(map(str, self))

    def slices(self, header: Header) -> tuple[slice, ...]:
        axes = tags_of(header).axes_of(header.shape)
        height, width = header.shape[axes.index("Y")], header.shape[axes.index("X")]
        if self.x + self.width > width or self.y + self.height > height:
            raise OptionError(f"the region {self} does not lie within the image of {width} x {height}")
        spans = {"X": slice(self.x, self.x + self.width), "Y": slice(self.y, self.y + self.height)}
        return tuple(spans.get(axis, slice(None)) for axis in axes)


def checked_region(region: str | Sequence[Any]) -> Region:
    """From four numbers, or a text like "0,0,256,256"."""
    numbers = region
    if isinstance(region, str):
        numbers = [int(part) if part.strip().isdecimal() else part for part in region.split(",")]
    whole = [int(number) for number in numbers if isinstance(number, Integral)]
    if not len(whole) == len(numbers) == 4 or min(whole[:2]) < 0 or min(whole[2:]) < 1:
        raise OptionError(f"region must be X,Y,WIDTH,HEIGHT in pixels, like 0,0,256,256, not {region!r}")
    return Region(*whole)


def tags_of(header: Header) -> Tags:
    """With the no-data value, which a file made from an array has in its header alone."""
    tags = unpack_tags(header.metadata)
    return with_no_data(tags, header.no_data) if no_data_of(tags, header.dtype) is None else tags


def picture_of(pixels: np.ndarray, header: Header, region: Region | None = None) -> Picture:
    """`pixels` are those of the `region`, if there is one."""
    tags = tags_of(header)
    if region:
        axes, tags = tags.axes_of(header.shape), tags_of_region(tags, region)
        if tags.axes_of(pixels.shape) != axes:  # A bare array's axes are guessed from its shape.
            tags = replace(tags, axes=axes)
    return Picture(pixels, header.alpha, tags)


def mask_as_no_data(picture: Picture) -> Picture:
    """No image file holds a masked array, so its masked samples become NaN or a declared value."""
    pixels = picture.pixels
    plain = replace(picture, pixels=np.ma.getdata(pixels))
    if not np.ma.is_masked(pixels):
        return plain
    value = picture.no_data
    if value is None and pixels.dtype.kind == "f":
        value = np.nan
    elif value is None and pixels.dtype.kind in "iu":
        limits = np.iinfo(pixels.dtype)
        value = limits.max if pixels.max() < limits.max else limits.min if pixels.min() > limits.min else None
    if value is None:
        return plain.noting("left out: the array's mask, as no value is free to mark it; decode gives it")
    filled = replace(picture, pixels=np.ma.filled(pixels, value), tags=with_no_data(picture.tags, value))
    return filled.noting(f"masked samples were written as {value}")


def tags_of_region(tags: Tags, region: Region) -> Tags:
    """A map's part stays in its place on the ground, and OME's description gets the new size."""
    sizes = {b"X": region.width, b"Y": region.height}

    def cut(block: bytes) -> bytes:
        directory = read_directory(block)
        if text := text_in(directory, DESCRIPTION):
            text = re.sub(rb' Size([XY])="\d+"', lambda old: b' Size%s="%d"' % (old[1], sizes[old[1]]), text)
            directory[DESCRIPTION] = Value.of_text(text)
        return write_directory(directory | moved(directory, region.x, region.y))

    return replace(tags, calibration=cut(tags.calibration), tiff_tags=cut(tags.tiff_tags))


def surviving_header(stream: BinaryIO, max_pixels: int) -> Header:
    """The header, without its metadata if that is damaged."""
    try:
        return read_header(stream, max_pixels)
    except FormatError:
        stream.seek(0)
        return Container(stream, max_pixels, with_metadata=False).header


def losses(lost: list[tuple[slice, ...]], header: Header, lost_metadata: bool) -> dict[str, Any]:
    """What a report says of a salvage."""
    axes = tags_of(header).axes_of(header.shape)
    regions, names = [], []
    for index in lost:
        across, down = index[axes.index("X")], index[axes.index("Y")]
        regions.append(Region(across.start, down.start, across.stop - across.start, down.stop - down.start))
        planes = [
            f" ({axis} {span.start} to {span.stop - 1})"
            for axis, span, size in zip(axes, index, header.shape, strict=True)
            if axis not in "YX" and span.stop - span.start < size
        ]
        names.append(f"{regions[-1]}{''.join(planes)}")
    parts = []
    if lost:
        parts.append(f"lost {counted(len(lost), 'tile')}, left blank at X,Y,WIDTH,HEIGHT {'; '.join(names)}")
    if lost_metadata:
        parts.append("lost its metadata, with any colour profile or scale")
    return {"damage": "; ".join(parts) or None, "lost_regions": list(map(list, regions))}
