"""An image in memory, with what its file said about it."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

# The PNG chunks that describe colour, with their sizes. Other formats' code points are kept as cICP.
COLOUR_CHUNK_BYTES = {"cICP": 4, "mDCV": 24, "cLLI": 8, "sRGB": 1, "gAMA": 4, "cHRM": 32}


@dataclass(frozen=True)
class Tags:
    """What travels with the pixels. A plain image has none of it."""

    icc: bytes = b""
    colour_chunks: dict[str, bytes] = field(default_factory=dict)
    dpi: tuple[float, float] | None = None  # Across, then down.
    exif: bytes = b""  # Starts with its TIFF header.
    xmp: bytes = b""
    iptc: bytes = b""
    text: dict[str, str] = field(default_factory=dict)  # PNG text, and other formats' comments.


@dataclass(frozen=True, eq=False)
class Picture:
    """Upright pixels, (H, W) or (H, W, C). With `alpha`, the last band is straight alpha.

    `notes` tell the user what was converted or left out on the way.
    """

    pixels: np.ndarray
    alpha: bool = False
    tags: Tags = field(default_factory=Tags)
    notes: tuple[str, ...] = ()

    @property
    def height(self) -> int:
        return self.pixels.shape[0]

    @property
    def width(self) -> int:
        return self.pixels.shape[1]

    @property
    def channels(self) -> int:
        """All bands, alpha included."""
        return self.pixels.shape[2] if self.pixels.ndim == 3 else 1

    @property
    def colours(self) -> int:
        """The bands that are not alpha."""
        return self.channels - self.alpha

    @property
    def colour(self) -> np.ndarray:
        """A view of the pixels without alpha: (H, W) for grey, else (H, W, colours)."""
        bands = np.atleast_3d(self.pixels)
        return bands[..., 0] if self.colours == 1 else bands[..., : self.colours]

    def with_colour(self, colour: np.ndarray) -> Self:
        """The same picture, alpha included, with other colour bands."""
        return replace(self, pixels=np.dstack([colour, self.pixels[..., -1]]) if self.alpha else colour)

    def noting(self, *notes: str) -> Self:
        return replace(self, notes=self.notes + notes)
