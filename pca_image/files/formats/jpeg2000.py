"""JPEG 2000, as a JP2 file or a bare codestream. Pillow would cut 16-bit colour to 8 bits."""

import math
import struct
from collections.abc import Iterator
from dataclasses import replace
from typing import BinaryIO

import imagecodecs

from pca_image.files.formats import Request, whole_file
from pca_image.files.formats.appearance import marked, with_white
from pca_image.files.formats.boxes import box, boxes
from pca_image.files.formats.output_formats import original_code
from pca_image.files.formats.pillow import tags_of
from pca_image.files.metadata.calibration import CMYK
from pca_image.files.metadata.directory import read_directory
from pca_image.files.metadata.flaws import profile_space
from pca_image.files.metadata.maps import position_in_gml
from pca_image.files.metadata.tiff_tags import tags_in
from pca_image.files.metadata.values import dpi_of_metric
from pca_image.files.picture import Picture, Tags

_CODESTREAM_START = b"\xff\x4f\xff\x51"
_SIZE = struct.Struct(">8xIIII16xHB")  # Far corner, near corner, components, the first one's depth.
_CHANNEL = struct.Struct(">HHH")
_NAMED_SPACE = 1  # The other methods of a colour box hold a profile.
_CMYK, _SRGB = 12, 16
_STRAIGHT_ALPHA, _PREMULTIPLIED_ALPHA = 1, 2
_INFO_NAME_OF_UUID = {
    b"JpgTiffExif->JP2": "exif",
    bytes.fromhex("be7acfcb97a942e89c71999491e3afac"): "xmp",
    bytes.fromhex("b14bf8bd083d4b43a5ae8cd7d5a6ce03"): "geotiff",  # A TIFF of one pixel, with the map's tags.
}
_PICTURE_BOXES = {b"jP  ", b"ftyp", b"rreq", b"jp2h", b"jp2c", b"free"}


def read(stream: BinaryIO, request: Request) -> Picture:
    request.frame_among(1)
    file = bytearray(whole_file(stream))
    data = memoryview(file)
    is_bare = data[:4] == _CODESTREAM_START
    container = data[:0] if is_bare else data
    right, bottom, left, top, channels, depth_code = _SIZE.unpack_from(
        data if is_bare else box(data, b"jp2c")
    )
    request.check_size(right - left, bottom - top, channels)
    header = box(container, b"jp2h")
    tags = _tags(container)
    colour_box = box(header, b"colr")
    if tags.icc:  # Hidden from the decoder, which would apply it and clip the colours to sRGB.
        colour_box[:7] = struct.pack(">BxxI", _NAMED_SPACE, _SRGB)
    pixels = imagecodecs.jpeg2k_decode(file)
    # The decoder has put the channels in order, with alpha last.
    kinds = {kind for _, kind, _ in _CHANNEL.iter_unpack(box(header, b"cdef")[2:])}
    picture = Picture(
        pixels, pixels.ndim == 3 and bool(kinds & {_STRAIGHT_ALPHA, _PREMULTIPLIED_ALPHA}), tags
    )
    is_map = tags.calibration or _gml(container) or request.sidecars
    if depth_code < 16 and not box(header, b"pclr") and not is_map:  # Unsigned levels of light.
        picture = with_white(picture, 2 ** (depth_code + 1) - 1)
    is_cmyk = int.from_bytes(colour_box[3:7]) == _CMYK or profile_space(tags.icc) == "cmyk"
    space = CMYK if is_cmyk and picture.colours == 4 else None
    picture = marked(picture, space, premultiplied=picture.alpha and _PREMULTIPLIED_ALPHA in kinds)
    picture = replace(picture, original=b"" if is_bare else original_code("jp2"))
    return picture.leaving_out(*_extras(container, tags))


def _tags(container: memoryview) -> Tags:
    info = {
        _INFO_NAME_OF_UUID.get(bytes(contents[:16])): bytes(contents[16:])
        for name, contents in boxes(container)
        if name == b"uuid"
    }
    place = read_directory(info.get("geotiff", b"")) or position_in_gml(_gml(container))
    tags = replace(tags_of(info), calibration=tags_in(place).calibration)
    if (colour := box(container, b"jp2h", b"colr")) and colour[0] != _NAMED_SPACE:
        tags = replace(tags, icc=bytes(colour[3:]))
    resolutions = box(container, b"jp2h", b"res ")
    if len(resolution := box(resolutions, b"resc") or box(resolutions, b"resd")) == 10:
        fields = struct.unpack(">4H2b", resolution)  # Two fractions, then a power of ten for each.
        down, across = (fields[2 * n] / (fields[2 * n + 1] or math.inf) * 10 ** fields[4 + n] for n in (0, 1))
        tags = replace(tags, dpi=dpi_of_metric(across, down))
    return tags


def _gml(container: memoryview) -> bytes:
    contents = box(container, b"asoc")
    return bytes(contents) if b"gml.data" in bytes(contents[:32]) else b""


def _extras(container: memoryview, tags: Tags) -> Iterator[str]:
    if box(container, b"jp2h", b"res ") and not tags.dpi:
        yield "an impossible resolution"
    for name, contents in boxes(container):
        if name == b"asoc" and _gml(container):
            yield from ["its position, which is in GML"] * (not tags.calibration)
        elif name not in _PICTURE_BOXES and bytes(contents[:16]) not in _INFO_NAME_OF_UUID:
            yield "other JP2 boxes"


def write(picture: Picture, stream: BinaryIO, threads: int) -> None:
    spaces = imagecodecs.JPEG2K.CLRSPC
    data = imagecodecs.jpeg2k_encode(
        picture.colour if picture.channels == 1 else picture.pixels,
        codecformat=imagecodecs.JPEG2K.CODEC.JP2,
        colorspace=spaces.GRAY if picture.colours == 1 else spaces.SRGB,
        planar=False,
        reversible=True,
        numthreads=threads,
    )
    for name, contents in boxes(memoryview(data)):
        declares_alpha = name == b"jp2h" and picture.alpha and not box(contents, b"cdef")
        stream.write(_boxed(name, bytes(contents) + _alpha_box(picture.colours) * declares_alpha))


def _alpha_box(colours: int) -> bytes:
    """Each channel's number, its kind, and the colour that it is or applies to, 0 being all."""
    channels = [(number, 0, number + 1) for number in range(colours)] + [(colours, _STRAIGHT_ALPHA, 0)]
    return _boxed(
        b"cdef", len(channels).to_bytes(2) + b"".join(_CHANNEL.pack(*fields) for fields in channels)
    )


def _boxed(name: bytes, contents: bytes) -> bytes:
    return (8 + len(contents)).to_bytes(4) + name + contents
