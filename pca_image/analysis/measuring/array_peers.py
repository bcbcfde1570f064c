"""The compressors that people pick for scientific arrays: SZ3, SPERR and ZFP. They take floats."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import imagecodecs
import numpy as np

from pca_image.analysis.measuring.peers import Trial
from pca_image.analysis.scale import as_type

SHARE_PER_DB = 0.05  # About what a decibel adds to a file; it ranks layouts whose errors differ.
LEAST_PLANE = 32 * 32


@dataclass(frozen=True)
class ArrayPeer:
    method: str
    knob: str
    settings: tuple[float, ...]
    write: Callable[[np.ndarray, float, float], bytes]  # Of an array, a setting and the peak.
    read: Callable[[bytes, np.ndarray], np.ndarray]  # The array is one of the same shape and type.

    def refusal(self, pixels: np.ndarray) -> str | None:
        return "all samples are equal" if pixels.min() == pixels.max() else None

    def trials(self, pixels: np.ndarray, peak: float) -> Iterator[Trial]:
        """Of (H, W, bands), in the layout that suits the codec best at its middle setting."""
        floats = pixels.astype(np.promote_types(pixels.dtype, np.float32))

        def trial(layout: str, setting: float) -> Trial:
            planes = floats if layout == "bands last" else np.moveaxis(floats, 2, 0)
            parts = [np.ascontiguousarray(part) for part in (planes if layout == "by band" else [planes])]

            def decode(files: list[bytes]) -> np.ndarray:
                back = np.reshape(list(map(self.read, files, parts)), planes.shape)
                return as_type(back if planes is floats else np.moveaxis(back, 0, 2), pixels.dtype)

            return Trial({self.knob: setting}, lambda: [self.write(p, setting, peak) for p in parts], decode)

        def cost(layout: str) -> float:
            _, encode, decode = trial(layout, self.settings[len(self.settings) // 2])
            files = encode()
            error = np.mean(np.square((decode(files) - floats) / peak), dtype=np.float64)
            return math.log(sum(map(len, files))) + SHARE_PER_DB * 10 * math.log10(error + 1e-12)

        layouts = ["bands first", "bands last"]
        if pixels[..., 0].size >= LEAST_PLANE:
            layouts.append("by band")
        best = "by band" if pixels.shape[2] == 1 else min(layouts, key=cost)
        return map(partial(trial, best), self.settings)


def _write_sperr(array: np.ndarray, psnr_db: float, peak: float) -> bytes:
    own_peak = float(np.ptp(array)) or peak  # SPERR's PSNR is over the range of what it is given.
    target = max(psnr_db + 20 * math.log10(own_peak / peak), 1)
    return bytes(imagecodecs.sperr_encode(array, target, "psnr", numthreads=1))


ARRAY_PEERS = {
    "sz3": ArrayPeer(
        f"{imagecodecs.sz3_version()}, absolute error bound",
        "bound",
        (0.06, 0.02, 0.006, 0.002, 0.0006, 0.0002, 0.0001),
        lambda array, share, peak: bytes(imagecodecs.sz3_encode(array, mode="abs", abs=share * peak)),
        lambda data, like: imagecodecs.sz3_decode(data, like.shape, like.dtype),
    ),
    "sperr": ArrayPeer(
        f"{imagecodecs.sperr_version()}, fixed PSNR",
        "target_db",
        (22, 30, 40, 50, 60, 70, 80),
        _write_sperr,
        lambda data, like: imagecodecs.sperr_decode(data, numthreads=1).reshape(like.shape),
    ),
    "zfp": ArrayPeer(
        f"{imagecodecs.zfp_version()}, fixed accuracy",
        "bound",
        tuple(4.0**power for power in range(0, -6, -1)),  # Its errors lie far under its bound.
        lambda array, share, peak: bytes(
            imagecodecs.zfp_encode(array, level=share * peak, mode=imagecodecs.ZFP.MODE.FIXED_ACCURACY)  # type: ignore[arg-type]
        ),
        lambda data, _: imagecodecs.zfp_decode(data),
    ),
}
