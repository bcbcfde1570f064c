"""Looks for an even, slanted texture, and measures its power spectrum."""

import numpy as np

from pca_image.codec.adaptive.partition import BLOCK
from pca_image.codec.adaptive.spectrum import GRID, HIGHEST_LEVEL, STORED_SHAPE
from pca_image.codec.search import cost

FLOOR = 0.03  # A power, in squared steps, far below what is coded.
SPECTRUM_BITS = 900  # About what a spectrum takes in the file.
TRIAL_BLOCKS = 16
_TAPER = np.hanning(BLOCK + 2)[1:-1].astype(np.float32)
_WINDOW = np.outer(_TAPER, _TAPER) / np.vecdot(_TAPER, _TAPER)


def texture_levels(blocks: np.ndarray, least_gain: float) -> np.ndarray | None:
    """The stored spectrum of the blocks' texture, if its PCA promises to save that share of their cost."""
    for some in blocks[:: len(blocks) // TRIAL_BLOCKS | 1], blocks:
        gains, costs = _slant_gains(powers := _powers(some))
        if gains.clip(0).sum() <= least_gain * costs.sum():
            return None
    power = _pooled(powers[gains >= gains.max() / 4])
    coarse = power[:: BLOCK // GRID, :: BLOCK // GRID][: STORED_SHAPE[0]]
    floor = max(FLOOR, coarse.max() / 2**HIGHEST_LEVEL)
    return np.rint(np.log2(np.maximum(coarse / floor, 1))).astype(int)


def _powers(blocks: np.ndarray) -> np.ndarray:
    """(blocks, BLOCK, BLOCK) power by frequency. The window keeps a block's edges out of it."""
    level = (blocks * _WINDOW).sum(axis=(1, 2), keepdims=True) / _WINDOW.sum()
    spectra = np.fft.fft2((blocks - level) * _WINDOW)
    return spectra.real**2 + spectra.imag**2


def _pooled(powers: np.ndarray) -> np.ndarray:
    """The common spectrum, a little smoothed. Each block counts alike, however strong."""
    power = np.average(powers, axis=0, weights=1 / (powers.mean(axis=(1, 2)) + FLOOR))
    for axis in 0, 1:
        power = (2 * power + np.roll(power, 1, axis) + np.roll(power, -1, axis)) / 4
    return power


def _slant_gains(powers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each block's gain from telling a slant from its mirror image, as no cosine can, and its plain cost."""
    common = _pooled(powers) + 1e-9
    share = common / (common + _mirrored(common))
    both = powers + _mirrored(powers)
    # Where the common slant is not the block's own, the power stays mixed or gets worse.
    fit = (powers / share + _mirrored(powers) / (1 - share + 1e-6)) / 2
    blind, slanted = (cost.vector_costs(np.sqrt(p).reshape(len(p), -1)) for p in (both / 2, fit * share))
    return blind - slanted, blind


def _mirrored(powers: np.ndarray) -> np.ndarray:
    return np.roll(powers[..., ::-1], 1, axis=-1)
