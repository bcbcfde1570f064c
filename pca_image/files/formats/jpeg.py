"""JPEG. libjpeg-turbo decodes the scans; the segments around them are read and written here.

Pillow's reader stops at 179 million pixels and at 8 bits, and gives up on a flaw in the metadata.
"""

import io
import re
import struct
import zlib
from dataclasses import dataclass, field, replace
from itertools import product
from typing import BinaryIO

import imagecodecs
import numpy as np
from PIL.JpegImagePlugin import JpegImageFile

from pca_image.files.formats import Request, check_metadata_size, whole_file
from pca_image.files.formats.appearance import marked, with_white
from pca_image.files.formats.jpeg_tags import segments_of, tagged, with_extras_named
from pca_image.files.formats.output_formats import original_code
from pca_image.files.formats.pillow import image_of
from pca_image.files.formats.samples import stretch
from pca_image.files.metadata.calibration import CMYK, white_of
from pca_image.files.picture import Picture

_START, _END = b"\xff\xd8", b"\xff\xd9"
_SCAN, _TABLES, _COMMENT = 0xDA, 0xDB, 0xFE
_FRAMES = {0xC0, 0xC1, 0xC2, 0xC3, 0xC9, 0xCA, 0xCB}
_PROGRESSIVE, _LOSSLESS = {0xC2, 0xCA}, {0xC3, 0xCB}
_METADATA = {*range(0xE0, 0xF0), _COMMENT}
_MARKER = re.compile(rb"\xff[^\0\xd0-\xd7\xff]")  # Restarts are part of their scan.
_FRAME = struct.Struct(">BHHB")  # Bits, height, width, components.
_MOST_PIXELS_TO_REDUCE = 80_000_000  # Pillow warns of more.
# The start of the standard's table of quantisation steps for luma, in the order of the file.
_STANDARD_STEPS = np.array(
    [16, 11, 12, 14, 12, 10, 16, 14, 13, 14, 18, 17, 16, 19, 24, 40, 26, 24, 22, 22, 24]
)
# Read as more of an unfinished scan, wherever its next restart is due, and skipped after a finished one.
_FILLER = b"".join(bytes(range(165, 229)) + bytes([0xFF, restart]) for restart in range(0xD0, 0xD8))


@dataclass
class _Parts:
    process: int = 0  # The frame's marker.
    frame: bytes = b""
    tables: bytes = b""
    metadata: list[bytes] = field(default_factory=list)  # Each from the last byte of its marker on.
    end: int = 0  # Where the scans end.


def read(stream: BinaryIO, request: Request) -> Picture:
    request.frame_among(1)
    data = whole_file(stream)
    parts = _parts(data, request)
    bits, height, width, channels = _FRAME.unpack_from(parts.frame)
    if request.least_side and bits == 8 and channels < 4 and width * height <= _MOST_PIXELS_TO_REDUCE:
        pixels = _reduced(data[: parts.end] + _END, request.least_side)
    else:
        pixels = _pixels(data, parts.end)
    is_lossy = parts.process not in _LOSSLESS
    if is_lossy:
        pixels = stretch(pixels, 2**bits - 1)
    picture = tagged(Picture(pixels, from_camera=bits > 8 and is_lossy), parts.metadata)
    if not is_lossy and channels > 1:  # Lossless grey is a measurement, which has no white.
        picture = with_white(picture, 2**bits - 1)
    if is_lossy and bits == 8:
        picture = replace(picture, original=_original(parts))
    if channels == 4:  # Adobe's programs store the light that each ink leaves, and the others follow them.
        inks = np.subtract(white_of(picture.tags) or np.iinfo(picture.pixels.dtype).max, picture.pixels)
        picture = marked(replace(picture, pixels=inks), CMYK)
    return with_extras_named(picture, parts.metadata, trailer=data[parts.end :].removeprefix(_END))


def _parts(data: bytes, request: Request) -> _Parts:
    """Reads up to the end of the last scan. Some phones put a trailer there, and no end marker."""
    parts, position, metadata_bytes = _Parts(), len(_START), 0
    uncoded: set[tuple[int, int]] = set()  # Components, with the coefficients that lack their last bit.
    while (match := _MARKER.search(data, position)) and match[0] != _END and (uncoded or not parts.frame):
        marker, start = match[0][1], match.end()
        position = start + max(int.from_bytes(data[start : start + 2]), 2)
        segment = data[start + 2 : position]
        if marker in _METADATA:
            check_metadata_size(metadata_bytes := metadata_bytes + position - start)
            parts.metadata.append(bytes([marker]) + segment)
        elif marker == _TABLES:
            parts.tables += segment
        elif marker in _FRAMES:
            parts.process, parts.frame = marker, segment
            _, height, width, channels = _FRAME.unpack_from(segment)
            request.check_size(width, height, channels)
            uncoded = set(product(segment[_FRAME.size :: 3], range(64)))
        elif marker == _SCAN:
            first, last, bits = segment[-3:] if parts.process in _PROGRESSIVE else (0, 63, 0)
            uncoded -= set(product(segment[1:-3:2], range(first, last + 1) if bits % 16 == 0 else ()))
    if not parts.frame or (uncoded and not match):
        raise EOFError("it ends before its last scan")
    # The zeros of a download that stopped short would pass for a scan.
    parts.end = match.start() if match else len(data[: len(data.rstrip(b"\0")) + 2].rstrip(b"\xff"))
    return parts


def _pixels(data: bytes, end: int) -> np.ndarray:
    """libjpeg finishes a short scan in grey. A scan is whole if nothing after it can change its pixels."""
    pixels = imagecodecs.jpeg8_decode(data[:end] + _END)
    ends_in_grey = np.isin(pixels[-1, -1], (2**7, 2**11)).all()
    if ends_in_grey or not data.startswith(_END, end):
        checksum = zlib.crc32(pixels.data)
        if zlib.crc32(imagecodecs.jpeg8_decode(data[:end] + _FILLER + _END, out=pixels).data) != checksum:
            raise EOFError("its last scan is truncated")
    return pixels


def _reduced(data: bytes, least_side: int) -> np.ndarray:
    image = JpegImageFile(io.BytesIO(data))
    image.draft(None, (least_side, least_side))
    return np.asarray(image)


def _original(parts: _Parts) -> bytes:
    """The quality of libjpeg whose steps are as fine as these, the subsampling, and if it is progressive."""
    _, sampling, table = parts.frame[_FRAME.size : _FRAME.size + 3]
    steps, rest = _STANDARD_STEPS, parts.tables
    while len(rest) > 64:
        step_bytes = 1 + (rest[0] >> 4)
        if rest[0] % 16 == table:
            steps = np.frombuffer(rest, f">u{step_bytes}", len(_STANDARD_STEPS), offset=1)
        rest = rest[1 + 64 * step_bytes :]
    qualities = np.arange(100, 0, -1)[:, None]
    percent = np.where(qualities < 50, 5000 // qualities, 200 - 2 * qualities)
    standard = np.clip((_STANDARD_STEPS * percent + 50) // 100, 1, 255)
    quality = 100 - int(np.abs(np.log(standard / np.maximum(steps, 1)).sum(axis=1)).argmin())
    is_subsampled = len(set(parts.frame[_FRAME.size + 1 :: 3])) > 1
    subsampling = 0 if not is_subsampled else 1 if sampling in (0x21, 0x12) else 2
    return original_code("jpg", quality, subsampling, parts.process in _PROGRESSIVE)


def write(
    picture: Picture,
    stream: BinaryIO,
    threads: int,
    quality: int = 95,
    subsampling: int = 0,
    progressive: int = 0,
) -> None:
    """`subsampling` is Pillow's: 0 for 4:4:4, 1 for 4:2:2 and 2 for 4:2:0."""
    coded = io.BytesIO()
    settings = {"quality": quality, "subsampling": subsampling, "progressive": bool(progressive)}
    image_of(picture).save(coded, "JPEG", dpi=picture.tags.dpi or (0, 0), **settings)
    data = coded.getbuffer()
    after_jfif = 4 + int.from_bytes(data[4:6])
    stream.write(data[:after_jfif])
    for segment in segments_of(picture.tags):
        stream.writelines([b"\xff", segment[:1], (len(segment) + 1).to_bytes(2), segment[1:]])
    stream.write(data[after_jfif:])
