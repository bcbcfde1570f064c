"""The real files that the slides show of one image. Each is made when it is first needed."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from pca_image.analysis.measuring.metrics import Reference
from pca_image.analysis.measuring.peers import PEERS
from pca_image.codec.interface import Options, decode, encode_image, header_of
from pca_image.errors import TargetError

QUALITY_APART = 8  # Two files this far apart in quality give the slope of a codec's curve.
MOST_PSNR = 200
MOST_PICTURE_BANDS = 4
MOST_ROUNDED_PIXELS = 256  # A larger patch spends so much on its basis that 8 x 8 stands in for it.


@dataclass(frozen=True)
class Coded:
    """One file of the image, and what it decodes to."""

    name: str
    data: bytes
    pixels: np.ndarray  # (H, W, bands)
    psnr_db: float
    retained_variance: float | None = None

    @property
    def psnr_text(self) -> str:
        return "exact" if self.psnr_db == math.inf else f"PSNR {self.psnr_db:.1f} dB"


@dataclass(frozen=True)
class CodedFiles:
    reference: Reference
    patch: str
    ks: list[int]
    quality: float
    max_pixels: int

    @property
    def has_patches(self) -> bool:
        """Whether the adaptive codec takes it. More bands go to the array codec, whose PCA is along axes."""
        return self.reference.picture.colours <= MOST_PICTURE_BANDS

    @cached_property
    def top_k(self) -> list[Coded]:
        """Textbook PCA at rising k."""
        return [self._coded(f"k = {k}", k=k, patch=self.patch) for k in self.ks]

    @cached_property
    def adaptive(self) -> Coded:
        return self._coded(f"Adaptive, quality {self.quality:g}", quality=self.quality)

    @cached_property
    def rounded(self) -> Coded:
        """Textbook PCA at its best, at the adaptive file's PSNR."""
        try:
            return self._by_rounding(psnr=min(max(self.adaptive.psnr_db, 1), MOST_PSNR))
        except TargetError:
            return self._by_rounding(quality=100)

    def contest(self) -> list[Coded]:
        """JPEG and the three kinds of PCA, none larger than one of the top-k files."""
        jpeg, pixels = PEERS["jpeg"], self.reference.picture.pixels
        least = len(jpeg.encode(pixels, jpeg.limits[0]))
        wanted = max(len(self.rounded.data), least)
        top_k = min(
            self.top_k, key=lambda file: (len(file.data) < least, abs(math.log(len(file.data) / wanted)))
        )
        quality, data = jpeg.encode_within(pixels, len(top_k.data))
        files = [
            self._measured(f"JPEG, quality {quality}", data, jpeg.decode(data, pixels.shape)),
            replace(top_k, name=f"Textbook, {top_k.name}"),
        ]
        with suppress(TargetError):
            files.append(self._by_rounding(size=len(data)))
        with suppress(TargetError):
            files.append(self._coded("Adaptive", size=len(data)))
        return files

    def stages(self) -> dict[str, float]:
        """Bytes at one PSNR, from cosines alone to the whole codec. Empty if a file is exact."""
        cosines = {"directional": False, "fit": False}
        ladder: dict[str, dict[str, Any]]
        if self.has_patches:
            ladder = {"Cosines alone": cosines | {"color": "rgb"}}
            if self.reference.picture.colours > 1:
                ladder["+ colour PCA"] = cosines
            ladder["+ built-in bases"] = {"fit": False}
            last = "+ fitted bases, and cosines' order"
        else:
            ladder = {"Cosines, each band alone": cosines | {"color": "rgb"}}
            ladder["+ cosines across the bands"] = cosines
            last = "Fitted PCA in their place"
        sizes = {name: self._size_at_equal_psnr(choices) for name, choices in ladder.items()}
        sizes[last] = len(self.adaptive.data)
        return sizes if all(map(math.isfinite, sizes.values())) else {}

    def _size_at_equal_psnr(self, choices: dict[str, Any]) -> float:
        """Between two real files, in log size. A search would miss the PSNR by more than a stage gains."""
        first, target = self._coded("", quality=self.quality, **choices), self.adaptive.psnr_db
        if not math.isfinite(first.psnr_db + target):
            return math.nan
        if math.isclose(first.psnr_db, target, abs_tol=1e-3):
            return len(first.data)
        apart = math.copysign(max(QUALITY_APART, 4 * abs(target - first.psnr_db)), target - first.psnr_db)
        other = self.quality + apart if 1 <= self.quality + apart <= 100 else self.quality - apart
        second = self._coded("", quality=float(np.clip(other, 1, 100)), **choices)
        if not 0.1 < abs(second.psnr_db - first.psnr_db) < math.inf:
            return math.nan
        share = (target - first.psnr_db) / (second.psnr_db - first.psnr_db)
        return len(first.data) * (len(second.data) / len(first.data)) ** share

    def _by_rounding(self, **target: Any) -> Coded:
        shape = Options(patch=self.patch).patch_shape(self.reference.picture.width)
        if math.prod(shape) > MOST_ROUNDED_PIXELS:
            return self._coded("Textbook 8 x 8, rounding", patch=8, **target)
        return self._coded("Textbook, coarse rounding", patch=self.patch, **target)

    def _coded(self, name: str, **choices: Any) -> Coded:
        picture = self.reference.picture
        options = Options(**choices, no_data=picture.no_data, pca_only=self.has_patches)
        data = encode_image(picture.pixels, options, measure=True, max_pixels=self.max_pixels)
        file = self._measured(name, data, decode(data, max_pixels=self.max_pixels))
        return replace(file, retained_variance=header_of(data, self.max_pixels).retained_variance or 0.0)

    def _measured(self, name: str, data: bytes, pixels: np.ndarray) -> Coded:
        samples = np.atleast_3d(pixels)
        return Coded(name, data, samples, self.reference.errors(samples).psnr_db)
