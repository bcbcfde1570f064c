"""The image that the slides are about: how it is drawn, its PCA, and where they look closely."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from pca_image.analysis.display import Tones, tones_of, with_gaps_marked
from pca_image.analysis.measuring.metrics import Reference
from pca_image.analysis.missing import filled, is_missing
from pca_image.analysis.teaching.coded_files import CodedFiles
from pca_image.analysis.teaching.patch_model import PatchModel
from pca_image.analysis.teaching.vector_model import VectorModel
from pca_image.codec.interface import Options, Shape, grid_of, to_vectors
from pca_image.errors import OptionError
from pca_image.files.formats.samples import on_white, without_bool
from pca_image.files.picture import Picture
from pca_image.limits import MAX_PIXELS
from pca_image.pca import PCA

RECONSTRUCTIONS = 5
SPOT_QUANTILE = 0.97  # Of the cells' contrast: plainly an edge, but no freak.
MOST_CELL_SIDE = 16
PART = 768, 1024


class Subject:
    """`picture` is (H, W) or (H, W, bands), without alpha. `shape` is that of a textbook patch."""

    def __init__(
        self,
        picture: Picture,
        patch: str = "8",
        ks: Sequence[int] = (),
        quality: float = 50,
        max_pixels: int = MAX_PIXELS,
    ) -> None:
        if picture.alpha:
            picture = picture.noting("shown and coded over white, without its alpha")
        picture = on_white(without_bool(picture))
        self.picture = replace(picture, pixels=np.ascontiguousarray(picture.colour))
        self.picture = self.picture.with_tags(axes="YXS"[: self.picture.pixels.ndim])
        self.patch, self.quality, self.max_pixels = patch.strip().lower(), quality, max_pixels
        self.shape: Shape = Options(patch=self.patch).patch_shape(picture.width)
        if ks and max(ks) > math.prod(self.shape) and not self.is_cube:
            height, width = self.shape
            raise OptionError(
                f"k must be from 1 to {height * width} for {height} x {width} patches, not {max(ks)}"
            )
        self.chosen_ks = tuple(ks)
        self.reference = Reference(self.picture)
        self.reference.require_samples()

    @property
    def is_cube(self) -> bool:
        return self.picture.colours > 3

    @cached_property
    def files(self) -> CodedFiles:
        most = math.prod(self.shape)
        if self.patch == "row":
            most = min(most, self.picture.height)
        return CodedFiles(
            self.reference, self.patch, self.ks_up_to(most, most // 4), self.quality, self.max_pixels
        )

    def ks_up_to(self, most: int, default_most: int) -> list[int]:
        """The user's values of k, or five in equal ratios."""
        default = np.geomspace(1, min(max(default_most, 2 * RECONSTRUCTIONS), most), RECONSTRUCTIONS)
        return sorted({min(round(k), most) for k in self.chosen_ks or default})

    @cached_property
    def shown_bands(self) -> slice:
        """All of grey or RGB; of other bands, the one that varies most."""
        if self.picture.colours in (1, 3):
            return slice(None)
        band = int(np.argmax(self.spectra.eigenvalues @ self.spectra.components**2))
        return slice(band, band + 1)

    @cached_property
    def tones(self) -> Tones:
        return tones_of(self._part(self.reference.samples))

    def shown(self, pixels: np.ndarray) -> np.ndarray:
        """The picture, or a part or a copy of it (H, W, bands), for a screen."""
        return with_gaps_marked(self._part(pixels), self.tones)

    def _part(self, pixels: np.ndarray) -> Picture:
        return replace(self.picture, pixels=pixels[..., self.shown_bands]).with_tags(axes="YXS")

    @property
    def notes(self) -> list[str]:
        notes = list(self.picture.notes)
        if (band := self.shown_bands.start) is not None:
            notes.append(f"the image is drawn by band {band}, which varies most; the figures cover all bands")
        if self.tones.stretched:
            notes.append(
                f"the image is drawn with {self.tones.low:g} as black and {self.tones.high:g} as white"
            )
        if is_missing(self.picture.pixels, self.picture.no_data).any():
            notes.append("missing samples are pale blue")
        return notes

    @cached_property
    def whole(self) -> np.ndarray | None:
        """The pixels (H, W) that miss no sample, or None if all are whole."""
        return None if self.reference.missing is None else np.logical_not(self.reference.missing.any(axis=2))

    @cached_property
    def model(self) -> PatchModel:
        """Of the first colour component."""
        return PatchModel(
            filled(self.reference.samples, self.reference.missing), self.shape, channels=1, whole=self.whole
        )

    @property
    def pca(self) -> PCA:
        return self.model.fits[0]

    @cached_property
    def spectra(self) -> VectorModel:
        whole = self.whole if self.whole is not None and self.whole.sum() > 1 else None
        return VectorModel.of_cube(filled(self.reference.samples, self.reference.missing), whole)

    @cached_property
    def spot(self) -> tuple[int, int]:
        """The row and column of a pixel amid detail: the middle of a patch, or of a piece of a long one."""
        size = self.model.size
        cell = min(self.shape[0], size[0], MOST_CELL_SIDE), min(self.shape[1], size[1], MOST_CELL_SIDE)
        uncut = np.s_[..., : size[0] - size[0] % cell[0], : size[1] - size[1] % cell[1]]
        plane = self.model.planes[uncut]
        order = np.argsort(to_vectors(plane, cell)[0].std(axis=1))
        if (
            self.whole is not None
            and (intact := to_vectors(self.whole[None][uncut], cell)[0].all(axis=1)).any()
        ):
            order = order[intact[order]]
        row, column = divmod(int(order[int(SPOT_QUANTILE * len(order))]), grid_of(plane.shape[1:], cell)[1])
        return row * cell[0] + cell[0] // 2, column * cell[1] + cell[1] // 2

    def around_spot(self, size: Shape, unit: Shape = (1, 1)) -> tuple[slice, slice]:
        """The rows and columns, about `size` in whole `unit`s, that lie nearest the spot."""
        spans = []
        for middle, length, wanted, step in zip(self.spot, self.model.size, size, unit, strict=True):
            count, wanted = math.ceil(length / step), math.ceil(wanted / step)
            first = max(min(middle // step - wanted // 2, count - wanted), 0)
            spans.append(slice(first * step, min((first + wanted) * step, length)))
        return spans[0], spans[1]

    @cached_property
    def part(self) -> "Subject":
        """Itself, or a part of a large image: what the slides that code it many times over use."""
        height, width = self.picture.height, self.picture.width
        if height * width <= 2 * math.prod(PART):
            return self
        pixels = self.picture.pixels[self.around_spot(PART)]
        most = math.prod(Options(patch=self.patch).patch_shape(pixels.shape[1]))
        ks = [min(k, most) for k in self.chosen_ks]
        return Subject(replace(self.picture, pixels=pixels), self.patch, ks, self.quality, self.max_pixels)
