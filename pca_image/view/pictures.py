"""The files that the viewer opens: `.pca` files, and the pictures that an archive holds as copies."""

from collections import OrderedDict
from dataclasses import dataclass, field, replace
from pathlib import Path
from threading import Lock
from typing import Any, Self

import numpy as np

from pca_image.errors import FormatError
from pca_image.files.batch.discovery import is_pca
from pca_image.files.formats.appearance import as_shown, is_colour_to_convert
from pca_image.files.formats.reading import read_image
from pca_image.files.metadata.block import unpack_tags
from pca_image.files.metadata.calibration import is_unconverted, palette_of, with_no_data
from pca_image.files.opened import open as open_pca
from pca_image.files.picture import Picture, Tags
from pca_image.files.report import Report, report_of

MOST_HELD, MOST_HELD_BYTES = 4, 400_000_000
MOST_SAMPLES_AHEAD = 80_000_000
THUMBNAIL_SIDE = 320


@dataclass(frozen=True)
class Version:
    """A file as it is now, so that nothing remembered outlives a change to it."""

    path: Path
    size_bytes: int
    modified_ns: int

    @classmethod
    def of(cls, path: Path) -> Self:
        status = path.stat()
        return cls(path, status.st_size, status.st_mtime_ns)


@dataclass(frozen=True, eq=False)
class Opened:
    samples: Any  # An array; or, for a stack too large to hold, a `.pca` file that decodes what is sliced.
    alpha: bool
    tags: Tags
    notes: tuple[str, ...] = ()
    report: Report | None = None  # Of a `.pca` file.
    _last_plane: dict[tuple[int, ...], Picture] = field(default_factory=dict)

    @property
    def axes(self) -> str:
        return self.tags.axes_of(self.samples.shape)

    @property
    def sliders(self) -> dict[int, int]:
        """The length of each axis, by its number, of which the screen shows one place at a time."""
        lengths = {
            number: length - (self.alpha and axis == "S")
            for number, (axis, length) in enumerate(zip(self.axes, self.samples.shape, strict=True))
            if axis not in "YX"
        }
        return {number: n for number, n in lengths.items() if n > 1 and (self.axes[number], n) != ("S", 3)}

    def plane(self, places: tuple[int, ...]) -> Picture:
        """The grey or RGB picture at a place on each slider."""
        if (known := self._last_plane.get(places)) is not None:
            return known
        index: list[Any] = [slice(None) if axis in "YXS" else 0 for axis in self.axes]
        for number, place in zip(self.sliders, places, strict=True):
            index[number] = slice(place, place + 1) if self.axes[number] == "S" else place
        pixels = self._bands_at(index)
        if self.alpha and pixels.shape[2] == 1:
            pixels = np.dstack([pixels, self._bands_at([*index[:-1], slice(-1, None)])])
        plane = Picture(
            pixels[..., 0] if pixels.shape[2] == 1 else pixels, self.alpha, replace(self.tags, axes="")
        )
        self._last_plane.clear()
        self._last_plane[places] = plane
        return plane

    def middle_plane(self) -> Picture:
        return self.plane(tuple(length // 2 for length in self.sliders.values()))

    def _bands_at(self, index: list[Any]) -> np.ndarray:
        samples = self.samples[tuple(index)]
        if np.ma.isMaskedArray(samples):
            samples = np.ma.filled(samples.astype(np.float64), np.nan)
        return Picture(samples, tags=Tags(axes="".join(axis for axis in self.axes if axis in "YXS"))).bands


class Shelf:
    """The pictures that were last looked at, decoded."""

    def __init__(self, max_pixels: int) -> None:
        self._max_pixels = max_pixels
        self._held: OrderedDict[Version, Opened] = OrderedDict()
        self._holding, self._decoding = Lock(), Lock()

    def open(self, version: Version) -> Opened:
        if opened := self._recalled(version):
            return opened
        with self._decoding:  # One decoding uses every core, and the wait may bring this very picture.
            opened = self._recalled(version) or _opened(version, self._max_pixels)
            with self._holding:
                self._held[version] = opened
                while len(self._held) > 1 and self._is_overfull():
                    self._held.popitem(last=False)
        return opened

    def prepare(self, version: Version) -> None:
        """Decodes a `.pca` file ahead of its turn, unless that could keep the wanted one waiting."""
        if is_pca(version.path) and _stored(version, self._max_pixels).samples.size <= MOST_SAMPLES_AHEAD:
            self.open(version)

    def _recalled(self, version: Version) -> Opened | None:
        with self._holding:
            if version in self._held:
                self._held.move_to_end(version)
            return self._held.get(version)

    def _is_overfull(self) -> bool:
        held_bytes = sum(getattr(opened.samples, "nbytes", 0) for opened in self._held.values())
        return len(self._held) > MOST_HELD or held_bytes > MOST_HELD_BYTES


def small_picture(version: Version, max_pixels: int) -> Picture:
    """As little of a file as makes a thumbnail."""
    if not is_pca(version.path):
        return _copied(version.path, max_pixels, THUMBNAIL_SIDE).middle_plane()
    opened = _stored(version, max_pixels, threads=1)
    image, tags = opened.samples, opened.tags
    if is_unconverted(tags):  # Such as CMYK, of which the codec's thumbnail would show three inks.
        return _opened(version, max_pixels).middle_plane()
    # The codec's thumbnail lies along the axes that coded best, and knows nothing of a class map's colours.
    if image.header.picture_axes != tuple(map(opened.axes.index, "YX")) or palette_of(tags) is not None:
        return opened.middle_plane()
    return Picture(image.thumbnail(), opened.alpha, Tags(tags.icc, tags.colour_chunks, exif=tags.exif))


def _opened(version: Version, max_pixels: int) -> Opened:
    if not is_pca(version.path):
        return _copied(version.path, max_pixels)
    opened = _stored(version, max_pixels)
    image = opened.samples
    if opened.sliders and image.size * image.dtype.itemsize > MOST_HELD_BYTES:
        return opened
    picture = Picture(image[...], opened.alpha, opened.tags)
    picture = as_shown(picture) if is_colour_to_convert(picture) else picture
    return replace(opened, samples=picture.pixels, alpha=picture.alpha, tags=picture.tags)


def _stored(version: Version, max_pixels: int, threads: int | None = None) -> Opened:
    image = open_pca(version.path, max_pixels=max_pixels, threads=threads)
    header = image.header
    tags = with_no_data(unpack_tags(header.metadata), header.no_data)
    return Opened(image, header.alpha, tags, report=report_of(header, version.size_bytes))


def _copied(path: Path, max_pixels: int, least_side: int = 0) -> Opened:
    def read(frame: int | None) -> Picture:
        return read_image(path, frame=frame, max_pixels=max_pixels, metadata="all", least_side=least_side)

    try:
        picture = read(None)
    except FormatError:  # Any fault but that of having several frames is raised again here.
        picture = read(0).noting("only its first frame is shown")
    return Opened(picture.pixels, picture.alpha, picture.tags, picture.notes)
