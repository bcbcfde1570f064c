"""Everything about an image but its samples, and the bytes that say it."""

import io
import math
import struct
from dataclasses import dataclass, replace
from typing import Any, BinaryIO

import numpy as np

from pca_image.codec.binary import read_bytes, read_fields, read_varint, require, varint
from pca_image.codec.patches import Shape

VERSION = 2
# Format 1 has the first six types, and the first two modes.
SAMPLE_TYPES = [
    np.dtype(name) for name in ("u1", "u2", "i2", "f4", "f8", "?", "i1", "u4", "i4", "u8", "i8", "f2")
]
MODES = ADAPTIVE, TEXTBOOK, ARRAY, FLAT = "adaptive", "textbook", "array", "flat"
STEP_RANGE = 2.0**-12, 2.0**14

_MODEL_AND_STEP = struct.Struct("<2sf")
_RANGE = struct.Struct("<dd")  # offset, peak
_FIGURES = {1: struct.Struct("<ff"), 2: struct.Struct("<ffd")}  # PSNR, retained variance, largest error


@dataclass(frozen=True)
class Header:
    shape: tuple[int, ...]  # As the caller has it. Alpha is the last entry of the last axis.
    dtype: np.dtype
    alpha: bool
    offset: float  # Steps are measured on (sample - offset) * 255 / psnr_peak.
    psnr_peak: float
    model: str
    step: float
    tile: tuple[int, ...]  # Along the coded axes; along any that it leaves out, a tile is whole.
    patch: Shape | None = None  # Textbook PCA alone has one patch shape.
    post_filter: int = 0
    mode: str = ADAPTIVE
    picture_axes: tuple[int, int] = 0, 1  # These are coded first, and then the others in their order.
    limits: tuple[Any, Any] | None = None  # Of the ordinary samples; others are stored exactly.
    no_data: Any = None
    masked: bool = False  # Whether the array is a numpy masked array.
    hidden: bytes = b""  # The one colour of every pixel under alpha 0, if there is such a colour.
    psnr: float | None = None  # Infinite where the samples come back exactly.
    retained_variance: float | None = None
    largest_error: float | None = None
    metadata: bytes = b""
    origin: bytes = b""  # What the caller noted of the source file.
    version: int = VERSION

    @property
    def order(self) -> tuple[int, ...]:
        return *self.picture_axes, *(axis for axis in range(len(self.shape)) if axis not in self.picture_axes)

    @property
    def coded_shape(self) -> tuple[int, ...]:
        return tuple(self.shape[axis] for axis in self.order)

    @property
    def colour_shape(self) -> tuple[int, ...]:
        return *self.coded_shape[:-1], self.coded_shape[-1] - self.alpha

    @property
    def height(self) -> int:
        return self.shape[self.picture_axes[0]]

    @property
    def width(self) -> int:
        return self.shape[self.picture_axes[1]]

    @property
    def channels(self) -> int:
        return math.prod(self.coded_shape[2:])

    @property
    def colour_channels(self) -> int:
        return math.prod(self.colour_shape[2:])

    @property
    def textbook(self) -> bool:
        return self.mode == TEXTBOOK

    @property
    def in_patches(self) -> bool:
        return self.mode in (ADAPTIVE, TEXTBOOK)

    @property
    def psnr_status(self) -> str:
        return "not measured" if self.psnr is None else "exact" if self.psnr == math.inf else "measured"

    @property
    def psnr_db(self) -> float | None:
        return self.psnr if self.psnr_status == "measured" else None


def pack_header(header: Header) -> bytes:
    assert header.limits
    flags = header.alpha, header.no_data is not None, header.masked, bool(header.hidden)
    kind = SAMPLE_TYPES.index(header.dtype) | MODES.index(header.mode) << 4 | len(header.shape) - 2 << 6
    numbers = (
        *header.shape,
        *header.picture_axes[: 2 * (len(header.shape) > 2)],
        *header.tile,
        *(header.patch or ()),
    )
    samples = [*header.limits, header.no_data][: 2 + flags[1]]
    return b"".join(
        [
            bytes([kind, sum(flag << bit for bit, flag in enumerate(flags)) | header.post_filter << 4]),
            _MODEL_AND_STEP.pack(bytes.fromhex(header.model), header.step),
            *map(varint, numbers),
            b"" if fixed_peak(header.dtype) else _RANGE.pack(header.offset, header.psnr_peak),
            np.array(samples, header.dtype.newbyteorder("<")).tobytes(),
            header.hidden,
        ]
    )


def unpack_header(data: bytes, version: int) -> Header:
    stream = io.BytesIO(data)
    kind = read_bytes(stream, 1)[0]
    if version == 1:
        require(kind & 7 < 6, "its sample type is unknown")
        dtype, mode, axes = SAMPLE_TYPES[kind & 7], MODES[kind >> 5 & 1], 2 + (kind >> 4 & 1)
        flags = kind >> 3 & 1 | kind >> 6 << 4
    else:
        require(kind & 15 < len(SAMPLE_TYPES), "its sample type is unknown")
        dtype, mode, axes = SAMPLE_TYPES[kind & 15], MODES[kind >> 4 & 3], 2 + (kind >> 6)
        flags = read_bytes(stream, 1)[0]
    alpha, has_no_data, masked, hidden = (bool(flags >> bit & 1) for bit in range(4))
    model, step = read_fields(stream, _MODEL_AND_STEP)
    shape = _read_numbers(stream, axes)
    picture_axes = _read_numbers(stream, 2) if version > 1 and axes > 2 else (0, 1)
    tile = _read_numbers(stream, axes if mode == ARRAY else 2)
    patch = _read_numbers(stream, 2) if mode == TEXTBOOK else None
    offset, peak = (0.0, fixed_peak(dtype)) if fixed_peak(dtype) else read_fields(stream, _RANGE)
    require(picture_axes[0] < picture_axes[1] < axes - alpha, "its axes are out of order")
    require(min(*shape, *tile, *(patch or ()), shape[-1] - alpha) > 0, "a size in its header is 0")
    require(STEP_RANGE[0] <= step <= STEP_RANGE[1], f"its quantiser step is {step}")
    require(math.isfinite(offset) and 0 < peak < math.inf, "its sample range is not finite")
    header = Header(
        shape,
        dtype,
        alpha,
        offset,
        peak,
        model.hex(),
        step,
        tile,
        patch,
        flags >> 4,
        mode,
        picture_axes,
        version=version,
    )
    if version == 1:
        return header
    lowest, highest, *no_data = _read_samples(stream, dtype, 2 + has_no_data)
    require(np.isfinite([lowest, highest]).all() and lowest <= highest, "its sample range is not finite")
    require(alpha or not hidden, "it hides a colour under no alpha")
    colour = read_bytes(stream, (shape[-1] - 1) * dtype.itemsize) if hidden else b""
    return replace(
        header, limits=(lowest, highest), no_data=(no_data or [None])[0], masked=masked, hidden=colour
    )


def pack_figures(header: Header) -> bytes:
    """An exact file has nothing more to say."""
    if header.psnr == math.inf and header.retained_variance == 1:
        return b""
    return _FIGURES[VERSION].pack(header.psnr, header.retained_variance, header.largest_error)


def with_figures(header: Header, data: bytes) -> Header:
    if not data and header.version > 1:
        return replace(header, psnr=math.inf, retained_variance=1.0, largest_error=0.0)
    psnr, retained, *largest = read_fields(io.BytesIO(data), _FIGURES[header.version])
    error = largest[0] if largest else 0.0 if psnr == math.inf else None
    require(
        psnr > -math.inf and 0 <= retained <= 1 and (error or 0) >= 0,
        "its PSNR or retained variance is impossible",
    )
    return replace(header, psnr=psnr, retained_variance=retained, largest_error=error)


def fixed_peak(dtype: np.dtype) -> float:
    """The peak of the types whose files need not store a range, else 0."""
    return 1.0 if dtype.kind == "b" else 255.0 if dtype == np.uint8 else 0.0


def _read_numbers(stream: BinaryIO, count: int) -> Any:
    return tuple(read_varint(stream) for _ in range(count))


def _read_samples(stream: BinaryIO, dtype: np.dtype, count: int) -> np.ndarray:
    return np.frombuffer(read_bytes(stream, count * dtype.itemsize), dtype.newbyteorder("<"))
