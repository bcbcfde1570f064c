"""The Netpbm family: PBM, PGM and PPM in text and binary, PAM, and float PFM.

Pillow has no PAM or 16-bit colour, and netpbmfile reads a second image's header as pixels.
"""

import io
import math
import re
from dataclasses import dataclass, replace
from typing import BinaryIO

import numpy as np

from pca_image.files.formats import Request, read_samples
from pca_image.files.formats.appearance import marked, with_white
from pca_image.files.formats.output_formats import original_code
from pca_image.files.formats.samples import full_scale, strips
from pca_image.files.metadata.calibration import CMYK, white_of
from pca_image.files.picture import Picture

_MAX_HEADER_BYTES = 2**16
_FIELD = rb"(?:\s|#[^\r\n]*+)++([-+.\deE]+)"
_END = rb"(?:#[^\r\n]*+)?\s"
_HEADER = re.compile(
    rb"P([14])%s%s()%s|P([2356Ff])%s%s%s%s" % (_FIELD, _FIELD, _END, _FIELD, _FIELD, _FIELD, _END)
)


@dataclass(frozen=True)
class _Header:
    kind: str  # The character after the P.
    width: int
    height: int
    channels: int
    white: float  # For PFM, its sign is the byte order.
    tuple_type: bytes = b""  # What a PAM's bands mean.

    @property
    def dtype(self) -> np.dtype:
        if self.kind in "Ff":
            return np.dtype("<f4" if self.white < 0 else ">f4")
        return np.dtype(">u2" if self.white > 255 else "u1")

    @property
    def shape(self) -> tuple[int, ...]:
        if self.kind == "4":
            return self.height, -(-self.width // 8)
        return (self.height, self.width) + (self.channels,) * (self.channels > 1)


def read(stream: BinaryIO, request: Request) -> Picture:
    frames = []
    while header := _read_header(stream):  # Binary images may follow each other in one file.
        request.check_size(header.width, header.height, header.channels)
        frames.append((header, stream.tell()))
        if header.kind in "123":
            break
        stream.seek(math.prod(header.shape) * header.dtype.itemsize, io.SEEK_CUR)
    if not frames:
        raise ValueError("its header is incomplete")
    header, start = frames[request.frame_among(len(frames))]
    stream.seek(start)
    is_text = header.kind in "123"
    samples = _text_samples(stream, header) if is_text else read_samples(stream, header.shape, header.dtype)
    if header.kind in "Ff":
        return Picture(samples[::-1])  # Rows run upwards.
    if header.kind in "14":
        ink = np.unpackbits(samples, axis=1, count=header.width) if header.kind == "4" else samples
        return Picture(ink == 0, original=original_code("pnm"))
    alpha = header.channels > 1 and header.tuple_type.endswith(b"_ALPHA")
    picture = with_white(Picture(samples, alpha), int(header.white))
    picture = marked(
        picture, CMYK if header.tuple_type.startswith(b"CMYK") and picture.colours == 4 else None
    )
    if header.white < 255:
        return picture.noting(f"samples up to {header.white:g} were scaled up to 255")
    return replace(picture, original=original_code("pam" if header.kind == "7" else "pnm"))


def _read_header(stream: BinaryIO) -> _Header | None:
    position = stream.tell()
    start = stream.read(_MAX_HEADER_BYTES)
    if match := _HEADER.match(start):
        kind, width, height, white = (group.decode() for group in match.groups() if group is not None)
        header = _Header(kind, int(width), int(height), 3 if kind in "36F" else 1, float(white or 1))
    elif match := re.match(rb"P7\s.*?^ENDHDR\n", start, re.DOTALL | re.MULTILINE):
        fields = dict(re.findall(rb"^[ \t]*([A-Z]+)[ \t]+(\S+)", match[0], re.MULTILINE))
        width_, height_, channels, maximum = (
            int(fields[name]) for name in (b"WIDTH", b"HEIGHT", b"DEPTH", b"MAXVAL")
        )
        header = _Header("7", width_, height_, channels, maximum, fields.get(b"TUPLTYPE", b""))
    else:
        return None
    if header.kind not in "Ff" and not 1 <= header.white <= 65535:
        raise ValueError(f"its maximum value is {header.white:g}")
    stream.seek(position + match.end())
    return header


def _text_samples(stream: BinaryIO, header: _Header) -> np.ndarray:
    text = re.sub(rb"#[^\r\n]*", b"", stream.read())
    if header.kind == "1":  # Its digits need no space between them.
        samples = np.frombuffer(text.translate(None, b" \t\r\n"), np.uint8) - ord("0")
    else:
        samples = np.fromstring(text, np.int64, sep=" ")
    count = math.prod(header.shape)
    if samples.size < count:
        raise EOFError(f"{count - samples.size:,} samples are missing")
    samples = samples[:count].reshape(header.shape)
    if samples.min() < 0 or samples.max() > header.white:
        raise ValueError(f"a sample is outside 0 to {header.white:g}")
    return samples


def write(picture: Picture, stream: BinaryIO, threads: int) -> None:
    """PBM, PGM or PPM, whichever the pixels need."""
    size = f"{picture.width} {picture.height}"
    if picture.pixels.dtype == bool:
        stream.write(f"P4\n{size}\n".encode() + np.packbits(~picture.colour, axis=1).tobytes())
    else:
        kind = "P5" if picture.channels == 1 else "P6"
        _write_binary(picture, stream, f"{kind}\n{size}\n{_white(picture)}\n")


def write_pam(picture: Picture, stream: BinaryIO, threads: int) -> None:
    kind = {1: "GRAYSCALE", 3: "RGB"}.get(picture.colours, "BANDS") + "_ALPHA" * picture.alpha
    header = (
        f"P7\nWIDTH {picture.width}\nHEIGHT {picture.height}\nDEPTH {picture.channels}\n"
        f"MAXVAL {_white(picture)}\nTUPLTYPE {kind}\nENDHDR\n"
    )
    _write_binary(picture, stream, header)


def _white(picture: Picture) -> float:
    white = white_of(picture.tags)
    return max(white, picture.pixels.max()) if white else full_scale(picture.pixels.dtype)


def _write_binary(picture: Picture, stream: BinaryIO, header: str) -> None:
    stream.write(header.encode())
    for rows in strips(picture.height, picture.width):
        stream.write(np.ascontiguousarray(picture.pixels[rows], picture.pixels.dtype.newbyteorder(">")).data)
