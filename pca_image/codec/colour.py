"""Colour PCA: the rotation from an image's bands to its principal channels.

It is stored as mirrors (Householder reflections) that carry the cosine basis over the bands onto
the principal axes. Any whole numbers make an exact rotation that way, however coarsely they are stored.
"""

import numpy as np

from pca_image.codec.binary import require
from pca_image.codec.patches import cosines
from pca_image.pca import PCA

NOISE_FLOOR = 3  # Components within this factor of the weakest are noise, and any axes serve them.
MOST_COARSE_BANDS = 4  # The axes of so few bands are stored in single bytes.
DISTANCE = 3


def fit_colour(pixels: np.ndarray) -> bytes:
    """The stored axes for pixels (..., H, W, bands), fitted to the differences between nearby ones.

    Differences weigh the detail, which costs the bytes, above large areas of flat colour.
    """
    *_, height, width, bands = pixels.shape
    sparse = pixels[..., :: min(DISTANCE, height - 1) or 1, :: min(DISTANCE, width - 1) or 1, :].astype(
        np.float64
    )
    steps = [np.diff(sparse, axis=axis).reshape(-1, bands) for axis in (-3, -2)]
    differences, start = np.concatenate([np.zeros((1, bands)), *steps]), cosines(bands)
    # Differences have no true mean; with both signs, a steady ramp counts as detail too.
    pca = PCA().fit(np.concatenate([differences, -differences]) @ start.T)
    variances = pca.explained_variance_
    floor = (
        variances[0] * 1e-9
        if bands <= MOST_COARSE_BANDS
        else max(variances[0] * 1e-9, NOISE_FLOOR * variances[-1])
    )
    axes = pca.components_[: min(max(np.count_nonzero(variances > floor), 1), bands - 1)].copy()
    number, unit = _number_type(bands)
    stored = []
    for index, axis in enumerate(axes):
        tail = axis[index + 1 :] / (axis[index] + np.copysign(1, axis[index]))
        stored.append(np.rint(tail * unit).astype(number))
        _reflect(axes[:, index:].T, stored[-1] / unit)
    return b"".join(mirror.tobytes() for mirror in stored)


def colour_axes(data: bytes, bands: int) -> np.ndarray:
    """The orthonormal (channels, bands) matrix that `data` stores. With no data, the bands stay."""
    if not data:
        return np.eye(bands, dtype=np.float32)
    number, unit = _number_type(bands)
    require(len(data) % number.itemsize == 0, "its colour axes are cut short")
    numbers, axes = np.frombuffer(data, number) / unit, cosines(bands).copy()
    for index in range(bands - 1):
        tail, numbers = np.split(numbers, [bands - 1 - index])
        if len(tail):
            require(len(tail) == bands - 1 - index, "its colour axes are cut short")
            _reflect(axes[index:], tail)
            axes[index] *= -1  # Undoes the mirror's flip, so that the first channel rises with brightness.
    require(not len(numbers), "it has too many colour axes")
    return axes.astype(np.float32)


def mix(matrix: np.ndarray, planes: np.ndarray) -> np.ndarray:
    """Applies a matrix to every pixel of (C, H, W)."""
    return (matrix @ planes.reshape(len(planes), -1)).reshape(planes.shape)


def _number_type(bands: int) -> tuple[np.dtype, int]:
    return (np.dtype("i1"), 127) if bands <= MOST_COARSE_BANDS else (np.dtype("<i2"), 32767)


def _reflect(rows: np.ndarray, tail: np.ndarray) -> None:
    normal = np.concatenate([[1], tail])
    rows -= np.outer(normal, normal @ rows * (2 / (normal @ normal)))
