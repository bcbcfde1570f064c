"""One module for each family of image formats, with its reader beside its writer."""

import io
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

from pca_image.errors import FormatError
from pca_image.limits import MAX_METADATA_BYTES, check_size

RAW_REFUSAL = "camera RAW is not supported; develop it to TIFF or JPEG first"


@dataclass(frozen=True)
class Request:
    """What the caller of a reader asks for."""

    frame: int | None
    max_pixels: int

    def check_size(self, width: int, height: int, channels: int = 1) -> None:
        check_size(width, height, channels, self.max_pixels)

    def frame_among(self, count: int, noun: str = "frames") -> int:
        if self.frame is None and count > 1:
            raise FormatError(f"it has {count} {noun}; choose one with --frame 0 to {count - 1}")
        if not 0 <= (self.frame or 0) < count:
            raise FormatError(f"it has no frame {self.frame}; --frame can be 0 to {count - 1}")
        return self.frame or 0


def check_metadata_size(size_bytes: int) -> None:
    if size_bytes > MAX_METADATA_BYTES:
        raise FormatError(f"the metadata is past the limit of {MAX_METADATA_BYTES:,} bytes")


def bytes_left(stream: BinaryIO) -> int:
    position = stream.tell()
    end = stream.seek(0, io.SEEK_END)
    return end - stream.seek(position)


def whole_file(stream: BinaryIO) -> bytes:
    stream.seek(0)
    return stream.read()


def read_samples(stream: BinaryIO, shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """Uncompressed samples, read straight into their array, in this machine's byte order."""
    size_bytes = int(np.prod(shape)) * dtype.itemsize
    if bytes_left(stream) < size_bytes:
        raise EOFError(f"{size_bytes - bytes_left(stream):,} bytes are missing")
    samples = np.empty(shape, dtype)
    stream.readinto(samples.reshape(-1).view(np.uint8))  # type: ignore[attr-defined]
    return samples if dtype.isnative else samples.byteswap(inplace=True).view(dtype.newbyteorder())
