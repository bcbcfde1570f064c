"""The codecs that PCA is compared with, behind one interface. They take grey or colour, without alpha."""

import io
import math
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import imagecodecs
import numpy as np
from PIL import Image, features

from pca_image.analysis.display import tones_of
from pca_image.analysis.measuring.codec_names import LABELS
from pca_image.analysis.measuring.ssimulacra2 import linear_light
from pca_image.codec.interface import sample_range
from pca_image.files.formats.output_formats import output_format
from pca_image.files.picture import Picture

SEARCH_STEPS = 9
DECIBELS = 30, 35, 40, 45, 50, 55, 60, 70, 80
MOST_JPEG_2000_BANDS = 16_384
WHITE = 65_535


class Trial(NamedTuple):
    """A codec at one setting on one image, ready to be timed."""

    setting: dict[str, Any]
    encode: Callable[[], list[bytes]]  # One file, or one for each band.
    decode: Callable[[list[bytes]], np.ndarray]  # As (H, W, bands).


def decibels_for(dtype: np.dtype, peak: float) -> list[int]:
    """The PSNR targets of a curve of data, until rounding to whole numbers ends it."""
    finest = math.inf if dtype.kind == "f" else 20 * math.log10(2 * peak)
    return [decibels for decibels in DECIBELS if decibels < finest] or [*DECIBELS[:2]]


@dataclass(frozen=True)
class Peer:
    label: str
    method: str  # The library and its fixed options, in words.
    knob: str  # What a setting means.
    settings: tuple[float, ...]  # The points of a curve, from coarse to fine.
    limits: tuple[float, float]  # The coarsest and the finest setting; whole numbers if the knob is.
    encode: Callable[[np.ndarray, float], bytes]
    read: Callable[[bytes], np.ndarray]
    longest_side: int
    types: tuple[str, ...] = ("uint8",)
    bands: Container[int] = (1, 3)
    by_eye: bool = False  # Whether it drops what is too dark to see.

    def refusal(self, pixels: np.ndarray) -> str | None:
        """Why the codec cannot take these pixels, if it cannot."""
        height, width, bands = np.atleast_3d(pixels).shape
        if pixels.dtype.name not in self.types:
            return f"no {pixels.dtype.name} samples"
        if bands not in self.bands:
            return f"no room for {bands} bands"
        if max(height, width) > self.longest_side:
            return f"at most {self.longest_side:,} pixels a side"
        return None

    def trials(self, pixels: np.ndarray, peak: float) -> Iterator[Trial]:
        """Of (H, W, bands), from coarse to fine."""
        shape, low, gain = pixels.shape, 0, 1.0
        if self.by_eye and pixels.dtype == np.uint16 and tones_of(Picture(pixels)).stretched:
            low, gain = int(pixels.min()), WHITE / (int(np.ptp(pixels)) or WHITE)
            pixels = np.rint((pixels - low) * gain).astype(np.uint16)
        coded = pixels[..., 0] if shape[2] == 1 else pixels

        def decode(files: list[bytes]) -> np.ndarray:
            back = self.decode(files[0], shape)
            return back if (low, gain) == (0, 1) else np.rint(back / gain + low).astype(np.uint16)

        finer = []
        if self.knob == "target_db" and pixels.itemsize > 1:
            finer = [target for target in decibels_for(pixels.dtype, peak) if target > self.settings[-1]]
        for setting in *self.settings, *finer:
            yield Trial({self.knob: setting}, lambda s=setting: [self.encode(coded, s)], decode)  # type: ignore[misc]

    def decode(self, data: bytes, shape: tuple[int, ...]) -> np.ndarray:
        """The pixels of a file, in the original's `shape`."""
        pixels = self.read(data)
        if pixels.size > math.prod(shape):  # WebP stores grey as colour.
            pixels = np.asarray(Image.fromarray(pixels).convert("L"))
        return pixels.reshape(shape)

    def encode_within(self, pixels: np.ndarray, budget_bytes: int) -> tuple[float, bytes]:
        """The finest setting that fits the budget, and its file. If none fits, the coarsest."""
        coarse, fine = self.limits
        best = coarse, self.encode(pixels, coarse)
        if len(best[1]) > budget_bytes:
            return best
        whole = isinstance(fine, int)
        fine += whole  # Bisection never tries its ends.
        for _ in range(SEARCH_STEPS):
            middle = (coarse + fine) // 2 if whole else math.sqrt(coarse * fine)
            if middle == coarse:
                break
            if len(data := self.encode(pixels, middle)) <= budget_bytes:
                coarse, best = middle, (middle, data)
            else:
                fine = middle
        return best


def save_pixels(format: str, pixels: np.ndarray, quality: float, **options: Any) -> bytes:
    stream = io.BytesIO()
    Image.fromarray(pixels).save(stream, format, quality=round(quality), **options)
    return stream.getvalue()


def open_pixels(data: bytes) -> np.ndarray:
    return np.asarray(Image.open(io.BytesIO(data)))


def _encode_jpeg(pixels: np.ndarray, quality: float, subsampling: str) -> bytes:
    return save_pixels(
        "JPEG", pixels, quality, optimize=True, subsampling=subsampling if pixels.ndim == 3 else -1
    )


def _encode_avif(pixels: np.ndarray, quality: float, tune: str = "psnr") -> bytes:
    subsampling = "4:4:4" if pixels.ndim == 3 else "4:0:0"
    return save_pixels(
        "AVIF",
        pixels,
        quality,
        subsampling=subsampling,
        advanced={"tune": tune},
        max_threads=1,
        autotiling=False,
    )


def _encode_jpeg2000(pixels: np.ndarray, psnr_db: float) -> bytes:
    # OpenJPEG's peak is the type's whole range, of which a 16-bit image may use little.
    headroom_db = 20 * math.log10((256**pixels.itemsize - 1) / sample_range(pixels)[1])
    level: Any = psnr_db + headroom_db
    return bytes(
        imagecodecs.jpeg2k_encode(
            pixels, level, codecformat="jp2", reversible=False, planar=False, numthreads=1
        )
    )


def _encode_jpegxl(pixels: np.ndarray, distance: float) -> bytes:
    # imagecodecs marks all but 8-bit samples as linear light, so they must be that.
    samples = pixels if pixels.dtype == np.uint8 else linear_light(pixels, WHITE)
    return bytes(
        imagecodecs.jpegxl_encode(samples, distance=distance, effort=7, lossless=False, numthreads=1)
    )


def _read_jpegxl(data: bytes) -> np.ndarray:
    samples = imagecodecs.jpegxl_decode(data, numthreads=1)
    if samples.dtype == np.uint8:
        return samples
    light = samples.clip(0, 1)
    coded = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.rint(coded * WHITE).astype(np.uint16)


def _jpeg(name: str, subsampling: str) -> Peer:
    return Peer(
        LABELS[name],
        f"libjpeg-turbo {features.version('libjpeg_turbo')}, {subsampling}, optimised Huffman tables",
        "quality",
        (3, 8, 15, 30, 50, 70, 85, 93, 98),
        (1, 100),
        partial(_encode_jpeg, subsampling=subsampling),
        open_pixels,
        output_format("jpg").longest_side,
    )


PEERS = {
    "jpeg": _jpeg("jpeg", "4:2:0"),
    "jpeg444": _jpeg("jpeg444", "4:4:4"),
    "webp": Peer(
        LABELS["webp"],
        f"libwebp {features.version('webp')}, lossy, method 4",
        "quality",
        (0, 5, 20, 45, 70, 84, 92, 98),
        (0, 100),
        partial(save_pixels, "WEBP", method=4),
        open_pixels,
        output_format("webp").longest_side,
    ),
    "jpeg2000": Peer(
        LABELS["jpeg2000"],
        f"{imagecodecs.jpeg2k_version()}, 9/7 wavelet, colour transform, one layer",
        "target_db",
        (24, 27, 30, 33, 36, 39, 42, 46),
        (15.0, 60.0),
        _encode_jpeg2000,
        partial(imagecodecs.jpeg2k_decode, numthreads=1),
        output_format("jp2").longest_side,
        ("uint8", "uint16", "int16"),
        range(1, MOST_JPEG_2000_BANDS + 1),
    ),
    "jpegxl": Peer(
        LABELS["jpegxl"],
        f"{imagecodecs.jpegxl_version()}, effort 7, which aims at perceived quality and not at PSNR",
        "distance",
        (20, 12, 7, 4, 2.5, 1.5, 0.9, 0.5),
        (25.0, 0.1),
        _encode_jpegxl,
        _read_jpegxl,
        2**30,
        ("uint8", "uint16"),
        by_eye=True,
    ),
    "avif": Peer(
        LABELS["avif"],
        f"libavif {features.version('avif')}, libaom at speed 6, 4:4:4, one tile, tuned for PSNR",
        "quality",
        (2, 15, 28, 42, 56, 70, 84, 93),
        (0, 99),
        _encode_avif,
        open_pixels,
        output_format("avif").longest_side,
    ),
}
PERCEPTUAL_PEERS = PEERS | {
    "avif": replace(
        PEERS["avif"],
        method=PEERS["avif"].method.replace("for PSNR", "for image quality (iq)"),
        encode=partial(_encode_avif, tune="iq"),
    )
}
