"""What comes back bit for bit: alpha, and outliers such as hot pixels."""

import lzma

import numpy as np

from pca_image.codec.container import require
from pca_image.codec.patches import enlarge, pad_to_multiple, patch_sums

_LZMA = {"format": lzma.FORMAT_RAW, "filters": [{"id": lzma.FILTER_LZMA2, "preset": 1, "dict_size": 1 << 20}]}


def pack_alpha(alpha: np.ndarray) -> bytes:
    """Stores each sample's bits as their difference from the left and upper neighbours'."""
    bits = _as_unsigned(alpha)
    zero = bits.dtype.type(0)
    return _squeeze(np.diff(np.diff(bits, axis=0, prepend=zero), axis=1, prepend=zero))


def unpack_alpha(data: bytes, shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    differences = _expand(data, shape, dtype)
    bits = differences.cumsum(axis=0, dtype=differences.dtype).cumsum(axis=1, dtype=differences.dtype)
    return _from_unsigned(bits, dtype)


def pack_outliers(colour: np.ndarray, outliers: np.ndarray) -> bytes:
    """Stores the samples where `outliers` is set. Both are (H, W, C)."""
    if not outliers.any():
        return b""
    return _squeeze(np.stack([outliers, _as_unsigned(colour) * outliers]))


def unpack_outliers(data: bytes, colour: np.ndarray) -> None:
    """Writes the stored samples into `colour`."""
    if data:
        outliers, bits = _expand(data, (2, *colour.shape), colour.dtype)
        np.copyto(colour, _from_unsigned(bits, colour.dtype), where=outliers != 0)


def fill_unseen(planes: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Replaces unseen samples of (C, H, W) by a smooth spread of the seen ones, which is cheap to code.

    Each takes the mean of the seen samples in the smallest aligned square around it that has any.
    """
    if seen.all():
        return planes
    weights = np.broadcast_to(seen, planes.shape).astype(np.float32)
    if planes.shape[1:] == (1, 1):
        return planes * weights
    sums, counts = (patch_sums(pad_to_multiple(a, (2, 2)), (2, 2)) for a in (planes * weights, weights))
    coarse = fill_unseen(sums / np.maximum(counts, 1), counts > 0)
    return np.where(seen, planes, enlarge(coarse, (2, 2))[:, : planes.shape[1], : planes.shape[2]])


def _as_unsigned(samples: np.ndarray) -> np.ndarray:
    # A true boolean may be any byte but 0: Pillow's are 255.
    return samples.astype(np.uint8) if samples.dtype.kind == "b" else samples.view(f"u{samples.itemsize}")


def _from_unsigned(bits: np.ndarray, dtype: np.dtype) -> np.ndarray:
    return bits != 0 if dtype.kind == "b" else bits.view(dtype)


def _squeeze(numbers: np.ndarray) -> bytes:
    """Compresses all the lowest bytes, then all the next ones, since they differ in kind."""
    by_byte = np.frombuffer(numbers.astype(f"<u{numbers.itemsize}").tobytes(), np.uint8)
    return lzma.compress(by_byte.reshape(-1, numbers.itemsize).T.tobytes(), **_LZMA)  # type: ignore[arg-type]


def _expand(data: bytes, shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    size = int(np.prod(shape)) * dtype.itemsize
    try:
        plain = lzma.LZMADecompressor(**_LZMA).decompress(data, size + 1)  # type: ignore[arg-type]
    except lzma.LZMAError:
        plain = b""
    require(len(plain) == size, "its alpha or its outliers do not unpack")
    by_sample = np.frombuffer(plain, np.uint8).reshape(dtype.itemsize, -1).T.tobytes()
    return np.frombuffer(by_sample, f"<u{dtype.itemsize}").astype(f"u{dtype.itemsize}").reshape(shape)
