"""The image being encoded, handed out tile by tile as colour channels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pca_image.codec import exact, samples
from pca_image.codec.colour import colour_axes, fit_colour, mix
from pca_image.codec.container import Header
from pca_image.codec.patches import Shape, patch_view
from pca_image.codec.tiles import Window

SAMPLE_SIDE = 8
SAMPLED_VALUES = 1 << 17


@dataclass(frozen=True)
class Image:
    pixels: np.ndarray
    header: Header
    color: str

    @cached_property
    def colour(self) -> np.ndarray:
        return samples.split_alpha(self.pixels, self.header.alpha)[0]

    @cached_property
    def alpha(self) -> np.ndarray | None:
        return samples.split_alpha(self.pixels, self.header.alpha)[1]

    @cached_property
    def sample(self) -> np.ndarray:
        """(bands, n, height, width): small patches from all over the image, without unseen samples."""
        shape: Shape = min(SAMPLE_SIDE, self.header.height), min(SAMPLE_SIDE, self.header.width)
        rows, columns = self.header.height // shape[0], self.header.width // shape[1]
        wanted = max(SAMPLED_VALUES // (SAMPLE_SIDE**2 * self.header.colour_channels), 128)
        # An odd stride, so that the sample does not line up with columns of the image.
        row, column = np.divmod(np.arange(0, rows * columns, rows * columns // wanted | 1), columns)
        whole = np.moveaxis(np.atleast_3d(self.pixels)[: rows * shape[0], : columns * shape[1]], 2, 0)
        strip = np.moveaxis(patch_view(whole, shape)[:, row, column], 0, -1).reshape(-1, shape[1], len(whole))
        return self._bands(*samples.split_alpha(strip, self.header.alpha)).reshape(-1, len(row), *shape)

    @cached_property
    def stored_axes(self) -> bytes:
        return fit_colour(np.moveaxis(self.sample, 0, -1)) if self.color == "pca" else b""

    @cached_property
    def axes(self) -> np.ndarray:
        return colour_axes(self.stored_axes, self.header.colour_channels)

    def planes(self, window: Window, step: float = 1) -> np.ndarray:
        """(channels, H, W) in steps."""
        bands = self._bands(self.colour[window], None if self.alpha is None else self.alpha[window])
        return mix(self.axes / np.float32(step), bands)

    def stored_alpha(self, window: Window) -> bytes:
        assert self.alpha is not None
        return exact.pack_alpha(self.alpha[window])

    def stored_outliers(self, window: Window) -> bytes:
        outliers = np.moveaxis(samples.outliers_in(samples.to_planes(self.colour[window], self.header)), 0, 2)
        if self.alpha is not None:
            outliers &= self.alpha[window][..., None] != 0
        return exact.pack_outliers(self.colour[window], outliers)

    def _bands(self, colour: np.ndarray, alpha: np.ndarray | None) -> np.ndarray:
        planes = samples.to_planes(colour, self.header)
        seen = np.array(True) if alpha is None else alpha != 0
        if self.header.dtype.itemsize > 1:
            seen = seen & ~samples.outliers_in(planes)
        return exact.fill_unseen(planes, seen)
