"""Steps that follow the eye: finer where an error shows, coarser where the picture masks it."""

import numpy as np

from pca_image.codec.adaptive.partition import BLOCK, Grid
from pca_image.codec.adaptive.steps import LARGEST_CHANGE, REGION, Steps
from pca_image.codec.patches import pad_to_multiple, patch_sums

# Brightness, red against green, and blue against yellow.
OPPONENTS = np.array([[0.3, 0.6, 0.1], [0.5, -0.5, 0], [-0.25, -0.25, 0.5]]) * np.sqrt(3)
# For each, the step in octaves at which an error shows alike, from the lowest frequency to the highest.
Y0, Y1, Y2, X0, X1, X2, B0, B1, B2 = -0.7, -0.4, 0.6, -0.7, -0.4, 1.2, 0.0, 0.5, 2.0
PIECE = 8
MASKING = 0.2  # Octaves of step for each octave of contrast,
CONTRAST_FLOOR = 3.0  # above this many grey levels.
DARKNESS = 0.4  # Octaves of step for each octave of brightness,
BRIGHTNESS_FLOOR = 20.0  # above this.
REGION_UNIT = 1


def perceptual_steps(planes: np.ndarray, axes: np.ndarray, step: float) -> Steps:
    """Steps for planes (channels, H, W), measured in `step`s along the colour `axes`."""
    thresholds = np.array([np.interp(range(7), [1, 4, 6], k) for k in ((Y0, Y1, Y2), (X0, X1, X2), (B0, B1, B2))])
    if len(axes) == len(OPPONENTS):
        brightness = axes @ OPPONENTS[0] / np.sqrt(3)
        by_frequency = -np.log2((axes @ OPPONENTS.T) ** 2 @ 4.0**-thresholds) / 2
    else:
        brightness = axes.mean(axis=1)
        by_frequency = thresholds[[0] * len(axes)]
    grey = pad_to_multiple(np.tensordot((brightness * step).astype(np.float32), planes, 1), (BLOCK, BLOCK))
    mean, square = (patch_sums(values, (PIECE, PIECE)) / PIECE**2 for values in (grey, grey * grey))
    contrast = np.sqrt(np.maximum(square - mean * mean, 0) + CONTRAST_FLOOR**2)
    octaves = MASKING * np.log2(contrast / 10) + DARKNESS * np.log2((np.abs(mean) + BRIGHTNESS_FLOOR) / 128)
    # The most exposed part of a region matters most.
    side = REGION // PIECE
    by_region = -np.log2(patch_sums(4.0**-octaves, (side, side)) / side**2) / 2
    return Steps(_eighths(by_frequency, 1), _eighths(by_region, REGION_UNIT))


def _eighths(octaves: np.ndarray, unit: int) -> np.ndarray:
    return (np.rint(8 * octaves / unit).astype(int) * unit).clip(-12, LARGEST_CHANGE)
