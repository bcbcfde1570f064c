"""SSIMULACRA 2.1, the perceptual metric of Jon Sneyers (Cloudinary). The constants are its definition.

The Python package of that name blurs differently at the edges, and misses libjxl's scores by a point.
"""

import numpy as np

from pca_image.analysis.measuring.filtering import halved, moments
from pca_image.files.formats.samples import full_scale, strips

LEAST_SIDE, SCALES = 8, 6
CONTRAST_FLOOR = 0.0009
CONES = np.array(
    [[0.30, 0.622, 0.078], [0.23, 0.692, 0.078], [0.24342269, 0.20476744, 0.55180987]], np.float32
)
CONE_BIAS = 0.0037930733
# From the cones' cube roots to X, Y and B - Y, each moved to lie between about 0 and 1.
OPPONENTS = np.array([[7, -7, 0], [0.5, 0.5, 0], [-0.5, -0.5, 1]], np.float32)
OPPONENT_OFFSETS = np.array([0.42, 0.01 - CONE_BIAS ** (1 / 3), 0.55], np.float32)
# The response of libjxl's recursive Gaussian of sigma 1.5.
BLUR = np.pad([0.009414368, 0.036011115, 0.109335373, 0.212928592, 0.264621105], (0, 4), "reflect")
# A row for each channel and scale: dissimilarity, added edges and lost edges by their means, then by 4-norms.
WEIGHTS = np.array(
    [
        [0, 0.0007377, 0, 0, 0.0007793, 0],
        [0, 0.0004371, 0, 1.104173, 0.0006628, 0.0001523],
        [0, 0.0016406, 0, 1.842246, 11.44117, 0],
        [0.0007989, 0.0001768, 0, 1.878759, 10.94907, 0],
        [0.0007289, 0.9677937, 0, 0.00014, 0.9981767, 0.0003195],
        [0.0004551, 0, 0, 0.0013649, 0, 0],
        [0, 0, 0, 7.46689, 0, 17.44583],
        [0.0006236, 0, 0, 6.683678, 0.0003772, 1.02789],
        [225.2052, 0, 0, 19.21324, 0.0011402, 0.0012378],
        [176.3932, 0, 0, 24.43301, 0.285208, 0.0004485],
        [0, 0, 0, 34.77906, 44.83563, 0],
        [0, 0, 0, 0, 0, 0],
        [0, 0.0008681, 0, 0, 0, 0],
        [0, 0.0005313, 0, 0.0001653, 0, 0],
        [0, 0, 0, 0.0004179, 0.0017291, 0],
        [0.0020827, 0, 0, 8.826983, 23.19243, 0],
        [95.10805, 0.9863978, 0.9834383, 0.0012286, 171.2667, 0.9807859],
        [0, 0, 0, 0.000513, 0, 0.0001085],
    ]
)


def ssimulacra2(original: np.ndarray, other: np.ndarray) -> float:
    """For sRGB or grey (H, W, bands) of 8 or 16 bits: 100 is identical, 90 looks it, 50 is medium quality."""
    white = full_scale(original.dtype)
    pair = [linear_light(np.moveaxis(image, 2, 0), white) for image in (original, other)]
    norms = [_norms(*pair)]
    while len(norms) < SCALES and min(pair[0].shape[1:]) >= LEAST_SIDE:
        pair = list(map(halved, pair))
        norms.append(_norms(*pair))
    # Where a small image has fewer scales, libjxl does not skip their weights, so nor does this.
    by_channel = np.stack(norms, axis=1).ravel()
    error = 0.9562382616834844 * float(by_channel @ WEIGHTS.ravel()[: len(by_channel)])
    error = 2.326765642916932 * error - 0.020884521182843837 * error**2 + 6.248496625763138e-05 * error**3
    return 100 - 10 * error**0.6276336467831387


def linear_light(samples: np.ndarray, white: float) -> np.ndarray:
    """sRGB samples as float32 from 0 to 1."""
    light = np.empty(samples.shape, np.float32)
    for part, out in zip(samples, light, strict=True):  # The temporaries of a whole image would be large.
        values = np.divide(part, white, dtype=np.float32, order="C").clip(0, 1)
        out[...] = np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)
    return light


def _norms(original: np.ndarray, other: np.ndarray) -> np.ndarray:
    """(channels, 6), as a row of WEIGHTS."""
    (_, height, width), margin, sums = original.shape, len(BLUR) // 2, np.zeros((3, 2, 3))
    for rows in strips(height, 4 * width):
        top, bottom = rows.start - margin, rows.stop + margin
        black = (0, 0), (max(-top, 0), max(bottom - height, 0)), (margin, margin)
        x, y = (np.pad(_opponents(image[:, max(top, 0) : bottom]), black) for image in (original, other))
        mean_x, mean_y, variances, gap = moments(x, y, BLUR)
        similarity = (1 - (mean_x - mean_y) ** 2) * (1 - gap / (variances + CONTRAST_FLOOR))
        inner = np.s_[:, margin:-margin, margin:-margin]
        sharpening = (1 + np.abs(y[inner] - mean_y)) / (1 + np.abs(x[inner] - mean_x)) - 1
        for kind, signed in enumerate((1 - similarity, sharpening, -sharpening)):
            errors = np.maximum(signed, 0)
            sums[:, 0, kind] += errors.sum(axis=(1, 2))
            sums[:, 1, kind] += np.square(errors * errors).sum(axis=(1, 2))
    return ((sums / (height * width)) ** [[1], [0.25]]).reshape(3, -1)


def _opponents(linear: np.ndarray) -> np.ndarray:
    cones = np.cbrt(np.tensordot(CONES, np.broadcast_to(linear, (3, *linear.shape[1:])), 1) + CONE_BIAS)
    return np.tensordot(OPPONENTS, cones, 1) + OPPONENT_OFFSETS[:, None, None]
