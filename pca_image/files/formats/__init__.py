"""One module for each family of image formats, with its reader beside its writer."""

import io
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from typing import BinaryIO

import numpy as np

from pca_image.errors import FormatError
from pca_image.limits import MAX_METADATA_BYTES, check_shape, check_size

RAW_REFUSAL = "camera RAW is not supported; develop it to TIFF or JPEG first"


@dataclass
class Request:
    """What the caller of a reader asks for."""

    frame: int | None
    max_pixels: int
    least_side: int = 0  # If set, a reduced picture of at least this size will do.
    sidecars: dict[str, bytes] = field(default_factory=dict)
    frames: int = 1  # How many the reader found to choose from.

    def check_size(self, width: int, height: int, channels: int = 1) -> None:
        check_size(width, height, channels, self.max_pixels)

    def check_shape(self, shape: tuple[int, ...]) -> None:
        check_shape(shape, self.max_pixels)

    def frame_among(self, count: int, noun: str = "frames") -> int:
        self.frames = count
        if self.frame is None and count > 1:
            raise FormatError(f"it has {count} {noun}; choose one with --frame 0 to {count - 1}")
        if not 0 <= (self.frame or 0) < count:
            raise FormatError(f"it has no frame {self.frame}; --frame can be 0 to {count - 1}")
        return self.frame or 0


def format_function(dotted_name: str) -> Callable:
    """A reader or writer, like "png.read". Its libraries are loaded only now."""
    module, function = dotted_name.rsplit(".", 1)
    return getattr(import_module(f"{__name__}.{module}"), function)


@contextmanager
def blaming_the_data(cause: str) -> Iterator[None]:
    """Turns a library's error into a FormatError. Each library has errors of its own, of every type."""
    try:
        yield
    except (FormatError, MemoryError, ImportError):
        raise
    except Exception as error:
        detail = " ".join(str(error).split())[:200] or type(error).__name__
        raise FormatError(f"{cause} ({detail})") from error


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
    size_bytes = math.prod(shape) * dtype.itemsize
    if bytes_left(stream) < size_bytes:
        raise EOFError(f"{size_bytes - bytes_left(stream):,} bytes are missing")
    samples = np.empty(shape, dtype)
    stream.readinto(samples.reshape(-1).view(np.uint8))  # type: ignore[attr-defined]
    return samples if dtype.isnative else samples.byteswap(inplace=True).view(dtype.newbyteorder())
