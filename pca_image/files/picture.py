"""An image in memory, with what its file said about it."""

import math
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from pca_image.files.metadata.calibration import FOR_PRINT, no_data_of, palette_of, space_of

# The PNG chunks that describe colour, with their sizes. Other formats' code points are kept as cICP.
COLOUR_CHUNK_BYTES = {"cICP": 4, "mDCV": 24, "cLLI": 8, "sRGB": 1, "gAMA": 4, "cHRM": 32}
PICTURE_AXES = ("YX", "YXS")  # Any others make a stack.
HDR_CURVES = {16, 18}  # The code points of PQ and HLG.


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
    axes: str = ""  # As the file named them; see `axes_of`.
    calibration: bytes = b""  # The TIFF tags that give samples their meaning, laid out like EXIF.
    tiff_tags: bytes = b""  # Tags that belong in a TIFF alone, laid out likewise.
    jpeg_segments: tuple[bytes, ...] = ()  # Other APPn segments: the marker's last byte, then the data.
    png_chunks: tuple[bytes, ...] = ()  # Other ancillary chunks: the name, then the data.

    @property
    def is_hdr(self) -> bool:
        return "cICP" in self.colour_chunks and self.colour_chunks["cICP"][1] in HDR_CURVES

    @property
    def is_for_print(self) -> bool:
        """Whether the colours are CMYK or Lab."""
        return space_of(self) in FOR_PRINT

    def axes_of(self, shape: tuple[int, ...]) -> str:
        """A letter for each axis: Y runs down the picture, X across it, and S over a pixel's samples.

        The others are tifffile's, such as T for time, Z for depth, C for channels and Q for unknown.
        A bare array is taken to end in its picture, unless its last axis looks like bands.
        """
        if len(self.axes) == len(shape) and self.axes.count("Y") == self.axes.count("X") == 1:
            return self.axes
        if len(shape) == 3:
            first, second, last = shape
            is_stack = first != second == last or (last >= 32 and 4 * first <= min(second, last))
            return "QYX" if last > 4 and is_stack else "YXS"
        return ("YXS" if len(shape) > 3 and shape[-1] <= 4 else "YX").rjust(len(shape), "Q")


@dataclass(frozen=True, eq=False)
class Picture:
    """Upright pixels: (H, W), (H, W, C), or a stack of them. With `alpha`, the last band is alpha.

    `notes` tell the user what was converted or left out on the way.
    """

    pixels: np.ndarray
    alpha: bool = False
    tags: Tags = field(default_factory=Tags)
    notes: tuple[str, ...] = ()
    from_camera: bool = False  # Its samples are deep, but were coded with loss already.
    lost: tuple[str, ...] = ()  # What of its file it does not hold, such as "location".
    original: bytes = b""  # Its file's format and how it was coded, for `writing.original_file`.

    @property
    def axes(self) -> str:
        return self.tags.axes_of(self.pixels.shape)

    @property
    def is_stack(self) -> bool:
        return self.axes not in PICTURE_AXES

    @property
    def height(self) -> int:
        return self.pixels.shape[self.axes.index("Y")]

    @property
    def width(self) -> int:
        return self.pixels.shape[self.axes.index("X")]

    @property
    def channels(self) -> int:
        """All bands, alpha included. Each plane of a stack counts."""
        return math.prod(self.pixels.shape) // (self.height * self.width)

    @property
    def colours(self) -> int:
        """The bands that are not alpha."""
        return self.channels - self.alpha

    @property
    def space(self) -> str | None:
        """ICC's name for its colours, if they are grey or RGB."""
        return None if self.is_stack else {1: "gray", 3: "rgb"}.get(self.colours)

    @property
    def bands(self) -> np.ndarray:
        """The pixels as (H, W, channels)."""
        moved = np.moveaxis(self.pixels, (self.axes.index("Y"), self.axes.index("X")), (0, 1))
        return moved.reshape(self.height, self.width, self.channels)

    @property
    def colour(self) -> np.ndarray:
        """The pixels without alpha: (H, W) for grey, else (H, W, colours)."""
        return self.bands[..., 0] if self.colours == 1 else self.bands[..., : self.colours]

    @property
    def no_data(self) -> float | None:
        """The value that the file declares for missing samples, if their type can hold it."""
        return no_data_of(self.tags, self.pixels.dtype)

    @property
    def needs_exact(self) -> bool:
        """Whether it is data that its shape and type would pass off as a picture: a stack, or classes."""
        return (self.is_stack and bool(self.tags.axes)) or palette_of(self.tags) is not None

    def with_colour(self, colour: np.ndarray) -> Self:
        """The same picture, alpha included, with other colour bands."""
        return replace(self, pixels=np.dstack([colour, self.pixels[..., -1]]) if self.alpha else colour)

    def with_tags(self, **tags: object) -> Self:
        return replace(self, tags=replace(self.tags, **tags))  # type: ignore[arg-type]

    def noting(self, *notes: str) -> Self:
        return replace(self, notes=self.notes + notes)

    def losing(self, name: str, *notes: str) -> Self:
        return replace(self, lost=(*self.lost, name)).noting(*notes)

    def leaving_out(self, *names: str, advice: str = "") -> Self:
        if not (names := tuple(dict.fromkeys(names))):
            return self
        return replace(self, lost=self.lost + names).noting(f"left out: {', '.join(names)}{advice}")
