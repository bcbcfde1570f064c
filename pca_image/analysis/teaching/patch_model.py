"""An image as the textbook codec sees it before any rounding: patch vectors and a PCA for each channel."""

import numpy as np

from pca_image.analysis.scale import Scale
from pca_image.codec.interface import Shape, colour_axes_of, from_vectors, grid_of, mix, to_vectors
from pca_image.files.formats.samples import strips
from pca_image.pca import PCA

CHANNEL_NAMES = {"pca": ["First", "Second", "Third"], "rgb": ["Red", "Green", "Blue"]}


class PatchModel:
    """The fit of an image's first `channels`, or of all, at one patch shape. Values are 8-bit levels.

    planes: (channels, H, W).
    fits: each channel's PCA, of the patches whose pixels are all `whole` (H, W) if there are some.
    means: (channels, 1, pixels), the mean patches.
    centred: (channels, patches, pixels), each patch less the mean one.
    bases: (channels, components, pixels), the eigenpatches.
    eigenvalues: (channels, components).
    """

    def __init__(
        self,
        pixels: np.ndarray,
        shape: Shape,
        color: str = "pca",
        channels: int | None = None,
        whole: np.ndarray | None = None,
    ) -> None:
        bands = np.atleast_3d(pixels)
        self.shape, self.size, self.scale = shape, (pixels.shape[0], pixels.shape[1]), Scale.of(pixels)
        self.grid = grid_of(self.size, shape)
        self.channel_names = CHANNEL_NAMES[color] if bands.shape[2] > 1 else ["Grey"]
        self.axes = colour_axes_of(pixels, color)[:channels]
        parts = [np.tensordot(self.axes, self.scale.planes(bands[rows]), 1) for rows in strips(*self.size)]
        self.planes = np.concatenate(parts, axis=1)
        vectors = to_vectors(self.planes, shape)
        fitted = vectors
        if whole is not None and (intact := to_vectors(whole[None], shape)[0].all(axis=1)).sum() > 1:
            fitted = vectors[:, intact]
        self.fits = [PCA().fit(channel) for channel in fitted]
        self.means = np.array([[fit.mean_] for fit in self.fits], np.float32)
        self.centred = vectors - self.means
        self.bases = np.array([fit.components_ for fit in self.fits], np.float32)
        self.eigenvalues = np.array([fit.explained_variance_ for fit in self.fits])

    def index_at(self, x: int, y: int) -> int:
        """Which patch holds a pixel."""
        return y // self.shape[0] * self.grid[1] + x // self.shape[1]

    def scores(self, bases: np.ndarray) -> np.ndarray:
        """Every patch's coefficients in orthonormal `bases`: (channels, patches, components)."""
        return self.centred @ bases.swapaxes(1, 2)

    def rebuilt(self, bases: np.ndarray) -> np.ndarray:
        """The image (H, W, bands) from its patches' coefficients in `bases`."""
        vectors = self.means + self.scores(bases) @ bases
        return self.in_colour(from_vectors(vectors, self.shape, self.size))

    def in_colour(self, channels: np.ndarray) -> np.ndarray:
        """All channels (channels, ...) as pixels (..., bands)."""
        return self.scale.samples(mix(self.axes.T, channels))


def cumulative_shares(variances: np.ndarray) -> np.ndarray:
    """The share that the first 1, 2, ... variances hold. Where nothing varies, nothing is lost."""
    sums = np.cumsum(variances, dtype=np.float64)
    return sums / sums[-1] if sums[-1] else np.ones_like(sums)


def components_for(share: float, cumulative: np.ndarray) -> int:
    """The fewest components that retain a share of the variance."""
    return min(int(np.searchsorted(cumulative, share - 1e-12)) + 1, len(cumulative))
