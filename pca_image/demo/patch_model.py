"""An image as the textbook codec sees it before any rounding: patch vectors and a PCA for each channel."""

from functools import lru_cache

import numpy as np

from pca_image.codec.colour import mix
from pca_image.codec.encoder import new_header
from pca_image.codec.options import Options
from pca_image.codec.patches import from_vectors, grid_of, to_vectors
from pca_image.codec.search.image import Image
from pca_image.demo.drawing import as_bytes
from pca_image.demo.images import LessonImage
from pca_image.pca import PCA

CHANNEL_NAMES = {"pca": ["First", "Second", "Third"], "rgb": ["Red", "Green", "Blue"]}


class PatchModel:
    """The fit of one image at one patch size.

    planes: (channels, H, W).
    means: (channels, 1, pixels), the mean patches.
    centred: (channels, patches, pixels), each patch less the mean one.
    bases: (channels, components, pixels), the eigenpatches.
    eigenvalues: (channels, components).
    """

    def __init__(self, pixels: np.ndarray, side: int, color: str) -> None:
        bands = np.atleast_3d(pixels)
        self.side, self.size = side, (pixels.shape[0], pixels.shape[1])
        self.channel_names = CHANNEL_NAMES[color] if bands.shape[2] > 1 else ["Grey"]
        self.axes = Image(pixels, new_header(pixels, False, Options()), color).axes  # The codec's very own.
        self.planes = mix(self.axes, np.moveaxis(bands, 2, 0).astype(np.float32))
        vectors = to_vectors(self.planes, (side, side))
        fits = [PCA().fit(channel) for channel in vectors]
        self.means = np.array([[fit.mean_] for fit in fits], np.float32)
        self.centred = vectors - self.means
        self.bases = np.array([fit.components_ for fit in fits], np.float32)
        self.eigenvalues = np.array([fit.explained_variance_ for fit in fits])

    def index_at(self, x: int, y: int) -> int:
        """Which patch holds a pixel."""
        return y // self.side * grid_of(self.size, (self.side, self.side))[1] + x // self.side

    def scores(self, bases: np.ndarray) -> np.ndarray:
        """Every patch's coefficients in orthonormal `bases`: (channels, patches, components)."""
        return self.centred @ bases.swapaxes(1, 2)

    def rebuilt(self, bases: np.ndarray) -> np.ndarray:
        """The image from its patches' coefficients in `bases`: 8-bit, (H, W, bands)."""
        vectors = self.means + self.scores(bases) @ bases
        return self.in_colour(from_vectors(vectors, (self.side, self.side), self.size))

    def in_colour(self, channels: np.ndarray) -> np.ndarray:
        """(channels, ...) as 8-bit pixels (..., bands)."""
        return np.moveaxis(as_bytes(mix(self.axes.T, channels)), 0, -1)


@lru_cache(maxsize=6)
def model_of(image: LessonImage, side: int, color: str) -> PatchModel:
    return PatchModel(image.pixels, side, color)


def cumulative_shares(variances: np.ndarray) -> np.ndarray:
    """The share that the first 1, 2, ... variances hold. Where nothing varies, nothing is lost."""
    sums = np.cumsum(variances, dtype=np.float64)
    return sums / sums[-1] if sums[-1] else np.ones_like(sums)
