"""Denoising one channel by shrinking the weak components of its overlapping patches.

The picture lies in a few strong components, while white noise spreads evenly over all of them.
A first pass drops the scores that noise alone could explain. Its result, the pilot, tells a second
pass how much of each score is picture. Planes are measured in units of the noise's deviation.
"""

import math

import numpy as np

from pca_image.analysis.denoising.noise import patch_basis, sample_patches
from pca_image.codec.interface import Shift, average_over_shifts

SIDE = 8
REACH = 2 * SIDE  # How far a pixel's influence carries through both passes.
THRESHOLD = 2.45
WIENER_NOISE = 0.7  # Under 1, as the pilot has lost some of the picture's energy.
LEAST_COHERENCE = 0.3  # A patch whose gradients agree less than this has no direction.
PATCHES_PER_BASIS = 2500
DIRECTIONS = 8

# Each row and each column of a patch starts one grid, and the two passes use different grids.
_PILOT_SHIFTS = [(step, 3 * step % SIDE) for step in range(SIDE)]
_FINAL_SHIFTS = [(down, (across + SIDE // 2) % SIDE) for down, across in _PILOT_SHIFTS]
_PIXELS = np.eye(SIDE**2, dtype=np.float32).reshape(-1, SIDE, SIDE)
_DIAGONAL_GRADIENTS = [
    (_PIXELS[:, 1:, :-1] - _PIXELS[:, :-1, 1:]).reshape(SIDE**2, -1),
    (_PIXELS[:, 1:, 1:] - _PIXELS[:, :-1, :-1]).reshape(SIDE**2, -1),
]


def shrink(noisy: np.ndarray, local: bool) -> np.ndarray:
    """The plane (H, W) without its noise. With `local`, patches whose edges run one way share a basis."""
    height, width = noisy.shape
    if min(height, width) < SIDE:
        # Mirroring repeats each sample within a patch, which gathers its noise into fewer components.
        louder = SIDE / math.sqrt(min(height, SIDE) * min(width, SIDE))
        return louder * shrink(np.pad(noisy / louder, (0, SIDE), "symmetric"), local)[:height, :width]
    return _wiener_pass(noisy, _threshold_pass(noisy), DIRECTIONS if local else 0)


def _threshold_pass(noisy: np.ndarray) -> np.ndarray:
    basis = patch_basis(sample_patches(noisy, (SIDE, SIDE), 2 * PATCHES_PER_BASIS))

    def estimate(vectors: np.ndarray, _: Shift) -> np.ndarray:
        scores = vectors.reshape(-1, SIDE**2) @ basis.T
        return _weighted(scores, (np.abs(scores) > THRESHOLD).astype(np.float32), basis)

    total, weight = average_over_shifts(noisy[None], SIDE, _PILOT_SHIFTS, estimate)
    return total / weight


def _wiener_pass(noisy: np.ndarray, pilot: np.ndarray, directions: int) -> np.ndarray:
    both = np.stack([noisy, pilot])
    count = (directions + 2) * PATCHES_PER_BASIS
    samples = sample_patches(np.moveaxis(both, 0, 2), (SIDE, SIDE), count)
    bases = [patch_basis(samples[group, 0]) for group in _by_direction(samples[:, 1], directions)]

    def estimate(vectors: np.ndarray, _: Shift) -> np.ndarray:
        patches, guides = vectors.reshape(2, -1, SIDE**2)
        estimates = np.empty((2, *patches.shape), np.float32)
        for group, basis in zip(_by_direction(guides, directions), bases, strict=True):
            gains = np.square(guides[group] @ basis.T)
            gains /= gains + WIENER_NOISE
            estimates[:, group] = _weighted(patches[group] @ basis.T, gains, basis)
        return estimates

    total, weight = average_over_shifts(both, SIDE, _FINAL_SHIFTS, estimate)
    return total / weight


def _weighted(scores: np.ndarray, gains: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """Patches rebuilt from shrunk scores and times their weights, then the weights: (2, n, pixels).

    A patch that lets less noise through counts for more.
    """
    gains[:, 0] = 1  # The patch's mean.
    weights = 1 / np.vecdot(gains, gains)[:, None]
    estimates = np.empty((2, *scores.shape), np.float32)
    gains *= weights
    np.matmul(scores * gains, basis, out=estimates[0])
    estimates[1] = weights
    return estimates


def _by_direction(patches: np.ndarray, directions: int) -> list[np.ndarray | slice]:
    """The patches with no direction, then those of each direction, by their structure tensors."""
    if not directions:
        return [slice(None)]
    rising, falling = (patches @ operator for operator in _DIAGONAL_GRADIENTS)
    first, second = np.vecdot(rising, rising), np.vecdot(falling, falling)
    cross = 2 * np.vecdot(rising, falling)
    direction = np.rint(np.arctan2(cross, first - second) * (directions / (2 * np.pi))) % directions
    group = np.where(np.hypot(cross, first - second) > LEAST_COHERENCE * (first + second), direction, -1)
    return [np.flatnonzero(group == number) for number in range(-1, directions)]
