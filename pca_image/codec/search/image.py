"""The image being encoded, handed out tile by tile as colour channels."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pca_image.codec import samples
from pca_image.codec.colour import colour_axes, fit_colour, mix
from pca_image.codec.header import Header
from pca_image.codec.patches import Shape, patch_view, to_cosine
from pca_image.codec.search.filling import fill_unseen
from pca_image.codec.tiles import Window

SAMPLE_SIDE = 8
SAMPLED_VALUES = 1 << 17


@dataclass(frozen=True)
class Image:
    pixels: np.ndarray  # (H, W) or (H, W, bands)
    header: Header
    color: str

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
        return self._bands(strip).reshape(-1, len(row), *shape)

    @cached_property
    def stored_axes(self) -> bytes:
        return fit_colour(np.moveaxis(self.sample, 0, -1)) if self.color == "pca" else b""

    @cached_property
    def axes(self) -> np.ndarray:
        return colour_axes(self.stored_axes, self.header.colour_channels)

    def cosine_coordinates(self) -> np.ndarray:
        """Those of the sample's patches, for forecasts."""
        patches = mix(self.axes, self.sample)
        coordinates = to_cosine(patches.reshape(-1, math.prod(patches.shape[2:])), patches.shape[2:])
        # Means are coded from their neighbours'.
        coordinates[:, 0] = np.diff(coordinates[:, 0], prepend=0) / 8
        return coordinates

    def planes(self, window: Window, step: float = 1) -> np.ndarray:
        """(channels, H, W) in steps."""
        return mix(self.axes / np.float32(step), self._bands(self.pixels[window]))

    def _bands(self, pixels: np.ndarray) -> np.ndarray:
        colour, opacity = samples.split_alpha(pixels, self.header.alpha)
        aside = samples.set_aside(colour, self.header)
        seen = None if aside is None else np.moveaxis(~aside, 2, 0)
        if self.header.hidden and opacity is not None:
            seen = opacity != 0 if seen is None else seen & (opacity != 0)
        return fill_unseen(samples.to_planes(colour, self.header, aside), seen, apart=1)
