"""What each output format can hold. Imports nothing heavy."""

from __future__ import annotations

import math
import os
from collections.abc import Container
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from pca_image.errors import FormatError, OptionError

if TYPE_CHECKING:
    import numpy as np

    from pca_image.files.picture import Tags

_UP_TO_8_BITS = ("bool", "uint8")
_UP_TO_16_BITS = (*_UP_TO_8_BITS, "uint16")
_ANY_TYPE = (
    *(*_UP_TO_16_BITS, "uint32", "uint64"),
    *("int8", "int16", "int32", "int64", "float16", "float32", "float64"),
)
_ANY_BANDS = range(1, 2**16)


@dataclass(frozen=True)
class OutputFormat:
    name: str
    writer: str  # A function of pca_image.files.formats.
    types: tuple[str, ...] = _UP_TO_8_BITS
    colours: Container[int] = (1, 3)
    tags: tuple[str, ...] = ()  # The fields of Tags that it holds; see `policy.names_by_field`.
    longest_side: int = 2**31 - 1
    most_dpi: float = 5e7
    most_xmp_bytes: float = math.inf
    alpha: bool = False
    bilevel: bool = False
    stacks: bool = False
    lossy: bool = False
    grey_as_rgb: bool = False
    holds_bare_samples: bool = False  # Its users want the numbers, so colours are never converted.
    is_array: bool = False

    def refusal(self, shape: tuple[int, ...], dtype: np.dtype, alpha: bool, tags: Tags) -> str | None:
        """Why an image would lose bands, depth or its mark as HDR here, or is too large."""
        axes = tags.axes_of(shape)
        height, width = (shape[axes.index(axis)] for axis in "YX")
        is_stack = axes not in ("YX", "YXS")
        if dtype.name not in self.types:
            return f"cannot hold {dtype.name} samples without losing depth"
        if is_stack and not self.stacks:
            return f"cannot hold a stack of {' x '.join(map(str, shape))}"
        colours = 3 if tags.is_for_print and not self.holds_bare_samples else math.prod(shape[2:]) - alpha
        if not is_stack and colours not in self.colours:
            return f"cannot hold {colours} bands"
        if max(width, height) > self.longest_side:
            return f"holds at most {self.longest_side:,} pixels a side, not {width} x {height}"
        if tags.is_hdr and "colour_chunks" not in self.tags and not self.holds_bare_samples:
            return "cannot mark this image as HDR"
        return None

    def check_holds(self, shape: tuple[int, ...], dtype: np.dtype, alpha: bool, tags: Tags) -> None:
        if refusal := self.refusal(shape, dtype, alpha, tags):
            way_out = next(
                (other for other in (_PNG, _TIFF) if not other.refusal(shape, dtype, alpha, tags)), _NPY
            )
            raise FormatError(f"{self.name} {refusal}; write a {way_out.name} file")


_EMBEDDED = ("icc", "exif", "xmp")
_PNG = OutputFormat(
    "PNG",
    "png.write",
    _UP_TO_16_BITS,
    tags=(*_EMBEDDED, "colour_chunks", "dpi", "iptc", "comment", "text", "png_chunks"),
    alpha=True,
    bilevel=True,
)
_TIFF = OutputFormat(
    "TIFF",
    "tiff.writing.write",
    _ANY_TYPE,
    _ANY_BANDS,
    (*_EMBEDDED, "dpi", "iptc", "calibration", "white", "tiff_tags"),
    most_dpi=math.inf,
    alpha=True,
    bilevel=True,
    stacks=True,
)
_JPEG = OutputFormat(
    "JPEG",
    "jpeg.write",
    tags=(*_EMBEDDED, "dpi", "iptc", "comment", "jpeg_segments"),
    longest_side=65_500,
    most_dpi=65_535,
    most_xmp_bytes=65_504,
    lossy=True,
)
_PNM = OutputFormat(
    "PNM", "pnm.write", _UP_TO_16_BITS, tags=("white",), bilevel=True, holds_bare_samples=True
)
_NPY = OutputFormat(
    "NumPy",
    "npy.write",
    _ANY_TYPE,
    range(2**63),
    alpha=True,
    stacks=True,
    holds_bare_samples=True,
    is_array=True,
)

FORMAT_OF_EXTENSION = {
    "png": _PNG,
    "tiff": _TIFF,
    "tif": _TIFF,
    "jpg": _JPEG,
    "jpeg": _JPEG,
    "webp": OutputFormat(
        "WebP", "webp.write", tags=_EMBEDDED, longest_side=16_383, alpha=True, grey_as_rgb=True
    ),
    "avif": OutputFormat("AVIF", "avif.write", tags=_EMBEDDED, longest_side=32_768, alpha=True, lossy=True),
    "heic": OutputFormat("HEIC", "heic.write", tags=_EMBEDDED, longest_side=16_384, alpha=True, lossy=True),
    "jp2": OutputFormat("JPEG 2000", "jpeg2000.write", _UP_TO_16_BITS, alpha=True),
    "bmp": OutputFormat("BMP", "bmp.write", tags=("dpi",), bilevel=True),
    "gif": OutputFormat("GIF", "pillow.write_gif", tags=("comment",), longest_side=65_535, lossy=True),
    "pnm": _PNM,
    "ppm": replace(_PNM, name="PPM", bilevel=False),
    "pgm": replace(_PNM, name="PGM", colours=(1,), bilevel=False),
    "pbm": replace(_PNM, name="PBM", colours=(1,), types=("bool",)),
    "pam": replace(_PNM, name="PAM", writer="pnm.write_pam", colours=_ANY_BANDS, alpha=True, bilevel=False),
    "npy": _NPY,
}
# `.pca` files store a place in this list, so it only ever grows at its end.
_ORIGINALS = ("png", "jpg", "tiff", "webp", "avif", "heic", "jp2", "bmp", "gif", "pnm", "pam", "npy")


def original_code(extension: str, *settings: int) -> bytes:
    """`Picture.original`: a format, and the settings with which its writer codes a picture as it was."""
    return bytes([_ORIGINALS.index(extension), *settings])


def original_extension(original: bytes) -> str:
    if not original or original[0] >= len(_ORIGINALS):
        raise FormatError(
            "it does not record an original format that can be written; choose another --format"
        )
    return _ORIGINALS[original[0]]


def output_format(extension: str) -> OutputFormat:
    """`extension` is like "png" or ".PNG"."""
    if format := FORMAT_OF_EXTENSION.get(extension.lower().removeprefix(".")):
        return format
    raise OptionError(f"cannot write the format {extension!r}; choose from {', '.join(FORMAT_OF_EXTENSION)}")


def chosen_extension(format: str | None, output: str | os.PathLike[str] | None) -> str | None:
    """The extension that `--format` or the output file's name asks for, if either does."""
    in_name = os.path.splitext(output or "")[1].lower().removeprefix(".")
    if not (extension := (format or in_name).lower().removeprefix(".")):
        return None
    chosen = output_format(extension)
    if FORMAT_OF_EXTENSION.get(in_name, chosen) != chosen:
        raise OptionError(f"the format {extension} does not match the output's extension .{in_name}")
    return extension


def extension_for(shape: tuple[int, ...], dtype: np.dtype, alpha: bool, tags: Tags) -> str:
    """The default: PNG, unless only TIFF holds the samples or what they mean."""
    if not tags.calibration and not _PNG.refusal(shape, dtype, alpha, tags):
        return "png"
    return "npy" if _TIFF.refusal(shape, dtype, alpha, tags) else "tiff"
