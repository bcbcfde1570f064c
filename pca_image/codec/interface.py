"""All that analysis and the demo may use of the codec. Nothing here depends on how a file is laid out."""

import io
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from pca_image.codec import container
from pca_image.codec.colour import mix
from pca_image.codec.decoder import decode
from pca_image.codec.describe import describe
from pca_image.codec.encoder import encode_image
from pca_image.codec.figures import distances, psnr
from pca_image.codec.header import Header
from pca_image.codec.options import Options
from pca_image.codec.overlap import Shift, average_over_shifts
from pca_image.codec.patch_map import patch_map
from pca_image.codec.patches import Shape, cosine_basis, from_vectors, grid_of, to_vectors
from pca_image.codec.samples import FULL_SCALE, checked, is_wide, split_alpha
from pca_image.codec.search.filling import fill_unseen
from pca_image.codec.search.patches import image_of
from pca_image.codec.search.source import Source
from pca_image.codec.stored import StoredImage
from pca_image.limits import MAX_PIXELS

__all__ = [  # noqa: RUF022
    # Coding, and what a file says of itself
    "Options",
    "encode_image",
    "decode",
    "header_of",
    "byte_split",
    "patch_map",
    "stored_components",
    # Samples
    "FULL_SCALE",
    "checked",
    "split_alpha",
    "surveyed",
    "sample_range",
    "fill_unseen",
    "distances",
    "psnr",
    # Channels and patches
    "colour_axes_of",
    "mix",
    "Shape",
    "grid_of",
    "to_vectors",
    "from_vectors",
    "cosine_basis",
    "Shift",
    "average_over_shifts",
]


def header_of(data: bytes, max_pixels: int = MAX_PIXELS) -> Header:
    """For `report_of`, and for a file's `step` and `retained_variance`."""
    return container.read_header(io.BytesIO(data), max_pixels)


def byte_split(data: bytes, max_pixels: int = MAX_PIXELS) -> dict[str, int]:
    """The bytes of each part of a file, which add up to its size. "bases" is always one of them."""
    return describe(data, max_pixels, details=False)["bytes"]


def stored_components(data: bytes) -> list[int]:
    """How many eigenpatches a textbook file holds for each channel."""
    return [len(basis.vector_numbers) for basis in StoredImage(data).bases]


def colour_axes_of(pixels: np.ndarray, color: str = "pca") -> np.ndarray:
    """The orthonormal (channels, bands) that textbook PCA turns (H, W) or (H, W, bands) by."""
    source = Source.of(pixels)
    source = replace(source, header=replace(source.header, picture_axes=(0, 1)))
    return image_of(source, Options(color=color)).axes


class SampleRange(NamedTuple):
    lowest: float  # Where the bulk of the samples starts,
    peak: float  # and its span, which is PSNR's peak.
    limits: tuple[Any, Any]  # Samples outside are strays, such as no-data marks, and count in no figure.


def surveyed(pixels: np.ndarray, alpha: bool = False, no_data: float | None = None) -> SampleRange:
    """The range that `compress` goes by."""
    header = Source.of(pixels, alpha, no_data).header
    assert header.limits
    zero = float(header.limits[0]) if is_wide(pixels.dtype) else 0
    return SampleRange(zero + header.offset, header.psnr_peak, header.limits)


def sample_range(pixels: np.ndarray) -> tuple[float, float]:
    """The lowest ordinary value, and the peak."""
    return surveyed(pixels)[:2]
