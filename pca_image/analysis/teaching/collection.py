"""A folder of like-sized pictures, each taken as one vector: the setting of eigenfaces."""

import math
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from pca_image.analysis.display import displayable, tones_of
from pca_image.analysis.missing import is_missing
from pca_image.analysis.reading import picture_from
from pca_image.analysis.teaching.vector_model import VectorModel
from pca_image.errors import FormatError
from pca_image.files.formats.samples import on_white, without_bool
from pca_image.files.messages import about_file
from pca_image.files.picture import Picture
from pca_image.workers import Progress

LEAST_PICTURES = 3
MOST_VALUES = 1 << 24  # Of all pictures together. The fit needs some 40 bytes for each.


class Collection:
    """pictures: (n, H, W, 1 or 3), reduced if there are too many values to fit."""

    def __init__(
        self, paths: Sequence[Path], ks: Sequence[int], frame: int | None, max_pixels: int, progress: Progress
    ) -> None:
        if len(paths) < LEAST_PICTURES:
            raise FormatError(
                f"PCA of whole pictures needs at least {LEAST_PICTURES}, and it holds {len(paths)}; "
                "name one image, or use -r for subfolders"
            )
        first, reduced = None, []
        for path in paths:
            with about_file(path):
                picture = on_white(without_bool(picture_from(path, frame, max_pixels)))
                first = first or picture
                _check(picture, first, paths[0])
            factor = math.ceil(math.sqrt(len(paths) * first.pixels.size / MOST_VALUES))
            reduced.append(_reduced(picture.bands, min(factor, first.height, first.width)))
            progress(len(reduced), len(paths))
        self.pictures = np.stack(np.broadcast_arrays(*reduced))  # Grey among colour becomes colour.
        _, height, width, bands = self.pictures.shape
        stacked = self.pictures.reshape(-1, width, bands).astype(picture.pixels.dtype)
        self.ks, self.tones, self.notes = ks, tones_of(Picture(stacked).with_tags(axes="YXS")), []
        if factor > 1:
            self.notes.append(f"the pictures are reduced to {width} x {height}, so that the fit stays small")
        self.model = VectorModel(self.pictures)
        if not len(self.model.components):
            raise FormatError("its pictures are all the same, so no component has any variance")

    @cached_property
    def without_last(self) -> VectorModel:
        return VectorModel(self.pictures[:-1])

    def shown(self, values: np.ndarray) -> np.ndarray:
        return displayable(Picture(values), self.tones)


def _check(picture: Picture, first: Picture, first_path: Path) -> None:
    if picture.is_stack or picture.colours not in (1, 3):
        raise FormatError("a folder must hold grey or RGB pictures; to explain a cube, name it alone")
    if is_missing(picture.pixels, picture.no_data).any():
        raise FormatError("it has missing samples, so it is no whole vector; fill them, or leave it out")
    own, wanted = (f"{each.width} x {each.height} of {each.pixels.dtype.name}" for each in (picture, first))
    if own != wanted:
        raise FormatError(
            f"it is {own}, and {first_path.name} is {wanted}; whole pictures must be alike to be vectors, "
            "so resize them, or name one image"
        )


def _reduced(samples: np.ndarray, factor: int) -> np.ndarray:
    height, width = (length // factor for length in samples.shape[:2])
    blocks = samples[: height * factor, : width * factor].reshape(height, factor, width, factor, -1)
    return blocks.mean(axis=(1, 3), dtype=np.float64)
