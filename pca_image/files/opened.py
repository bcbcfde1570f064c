"""A `.pca` file that is read in parts."""

import io
import math
import operator
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from types import EllipsisType
from typing import Any, BinaryIO

import numpy as np

from pca_image.codec.arithmetic import own_arithmetic
from pca_image.codec.container import Container
from pca_image.codec.decoder import check_k
from pca_image.codec.stored import StoredImage, nested
from pca_image.codec.thumbnail import SIDE, shown_part, thumbnail_of
from pca_image.errors import FormatError
from pca_image.files.messages import about_file
from pca_image.files.report import Report, report_of
from pca_image.limits import MAX_PIXELS
from pca_image.workers import Progress, Workers


def open(
    source: str | os.PathLike[str] | bytes,
    *,
    k: int | None = None,
    max_pixels: float = MAX_PIXELS,
    threads: int | None = None,
    progress: Progress | None = None,
) -> "OpenImage":
    """Reads the header of a `.pca` file, from its path or bytes. Index the result to decode a part."""
    check_k(k)
    place = os.fspath(source) if isinstance(source, str | os.PathLike) else bytes(source)
    return OpenImage(place, k, max_pixels, threads, progress)


class OpenImage:
    """It holds no file open, so it needs no closing, and threads and processes can share it."""

    def __init__(
        self,
        source: str | bytes,
        k: int | None,
        max_pixels: float,
        threads: int | None,
        progress: Progress | None,
    ) -> None:
        self._name = source if isinstance(source, str) else None
        self._source = source if isinstance(source, bytes) else os.path.abspath(source)
        self._k, self._max_pixels, self._threads, self._progress = k, max_pixels, threads, progress
        with self._stream() as stream:
            file = Container(stream, max_pixels)
        self.header, self._head = file.header, file.head
        self.shape, self.dtype = self.header.shape, self.header.dtype
        self.ndim, self.size = len(self.shape), math.prod(self.shape)

    def __repr__(self) -> str:
        return f"<pca_image {self.dtype.name} {self.shape}>"

    def __len__(self) -> int:
        return self.shape[0]

    def __enter__(self) -> "OpenImage":
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def __array__(self, dtype: np.dtype | None = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self[...], dtype)

    @own_arithmetic()
    def __getitem__(self, key: Any) -> Any:
        """numpy's basic indexing. Only the tiles that it needs are read and decoded."""
        ranges, rest = _ranges_of(key, self.shape)
        coded = [ranges[axis] for axis in self.header.order]
        with self._image() as image:
            tiles = {index: image.file.tile(index) for index in image.tiles_under(coded)}
            return image.read(coded, tiles, Workers(self._threads, self._progress), self._k)[rest]

    @own_arithmetic()
    def thumbnail(self) -> np.ndarray:
        """8-bit grey or RGB, then any alpha. Its longer side is 256 pixels, unless the image is smaller."""
        with self._image() as image:
            if preview := image.file.preview:
                return nested(preview, (SIDE, SIDE, 4))
        part = dict(zip(self.header.order, shown_part(self.header), strict=True))
        plane = self[tuple(part[axis] for axis in range(self.ndim))]
        return thumbnail_of(plane.transpose(self.header.order), self.header)

    @cached_property
    def info(self) -> Report:
        """What `pca-image info --json` prints. It reads the whole file."""
        from pca_image.codec.describe import describe
        from pca_image.files.metadata.block import unpack_tags
        from pca_image.files.metadata.names import tag_names

        with self._stream() as stream:
            data = stream.read()
            details, tags = describe(data, self._max_pixels), tag_names(unpack_tags(self.header.metadata))
        return Report(report_of(self.header, len(data)) | details, input=self._name, metadata=tags)

    @contextmanager
    def _stream(self) -> Iterator[BinaryIO]:
        if isinstance(self._source, bytes):
            yield io.BytesIO(self._source)
            return
        with about_file(self._name or ""), Path(self._source).open("rb") as stream:
            yield stream

    @contextmanager
    def _image(self) -> Iterator[StoredImage]:
        with self._stream() as stream:
            file = Container(stream, self._max_pixels)
            if file.head != self._head:
                raise FormatError("the file has changed since it was opened")
            yield StoredImage(file)


def _ranges_of(key: Any, shape: tuple[int, ...]) -> tuple[list[range], tuple]:
    """A rising range along each axis, and the index that turns those samples into what `key` asks for."""
    key = key if isinstance(key, tuple) else (key,)
    basic = slice | int | np.integer | EllipsisType | None
    if any(not isinstance(part, basic) or isinstance(part, bool) for part in key):
        raise IndexError(
            "a .pca file takes whole numbers, slices, ... and None as indices; slice it first, and index that"
        )
    np.broadcast_to(0, shape)[key]  # numpy's own errors for a wrong index.
    ranges: list[range] = []
    rest: list[Any] = []
    for part in key:
        if part is Ellipsis:
            skipped = len(shape) - sum(other is not None and other is not Ellipsis for other in key)
            ranges += map(range, shape[len(ranges) :][:skipped])
        elif isinstance(part, slice):
            wanted = range(shape[len(ranges)])[part]
            ranges.append(wanted if wanted.step > 0 else wanted[::-1])
            part = slice(None, None, 1 if wanted.step > 0 else -1)
        elif part is not None:
            place, part = range(shape[len(ranges)])[operator.index(part)], 0
            ranges.append(range(place, place + 1))
        rest.append(part)
    return [*ranges, *map(range, shape[len(ranges) :])], tuple(rest)
