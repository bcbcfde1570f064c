"""Steps that follow the eye: finer where an error shows, coarser where the picture masks it."""

import numpy as np

from pca_image.codec.adaptive.partition import BLOCK
from pca_image.codec.adaptive.steps import LARGEST_CHANGE, REGION, Steps
from pca_image.codec.patches import pad_to_multiple, patch_sums

# Brightness, red against green, and blue against yellow.
OPPONENTS = np.array([[0.3, 0.6, 0.1], [0.5, -0.5, 0], [-0.25, -0.25, 0.5]]) * np.sqrt(3)
# For each, the step in octaves at which an error shows alike, from the lowest frequency to the highest.
THRESHOLDS = np.array(
    [
        [-0.5, -0.5, -0.3, -0.1, 0.2, 0.4, 0.8],
        [0.3, 0.3, 0.6, 0.9, 1.2, 1.5, 1.8],
        [0.6, 0.6, 0.8, 0.9, 1.1, 1.8, 2.6],
    ]
)
PIECE = 8
MASKING = 0.35  # Octaves of step for each octave of contrast.
CONTRAST_FLOOR, USUAL_CONTRAST = 3, 10  # In grey levels.
FINEST_EIGHTHS = -12


def perceptual_steps(planes: np.ndarray, axes: np.ndarray, step: float) -> Steps:
    """Steps for planes (channels, H, W), measured in `step`s along the colour `axes`."""
    if len(axes) == len(OPPONENTS):
        brightness = axes @ OPPONENTS[0] / np.sqrt(3)
        by_frequency = -np.log2((axes @ OPPONENTS.T) ** 2 @ 4.0**-THRESHOLDS) / 2
    else:
        brightness, by_frequency = axes.mean(axis=1), THRESHOLDS[[0] * len(axes)]
    grey = pad_to_multiple(np.tensordot((brightness * step).astype(np.float32), planes, 1), (BLOCK, BLOCK))
    mean, square = (patch_sums(values, (PIECE, PIECE)) / PIECE**2 for values in (grey, grey * grey))
    contrast = np.sqrt(np.maximum(square - mean * mean, 0) + CONTRAST_FLOOR**2)
    octaves, side = MASKING * np.log2(contrast / USUAL_CONTRAST), REGION // PIECE
    # The most exposed part of a region matters most.
    by_region = -np.log2(patch_sums(4.0**-octaves, (side, side)) / side**2) / 2
    return Steps(_eighths(by_frequency), _eighths(by_region))


def _eighths(octaves: np.ndarray) -> np.ndarray:
    return np.rint(8 * octaves).astype(int).clip(FINEST_EIGHTHS, LARGEST_CHANGE)
