"""Tiles: parts of an image that are coded apart, which bounds memory and lets threads share the work."""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from threading import Lock
from typing import TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from pca_image.codec.container import Header
from pca_image.codec.patches import Shape, grid_of
from pca_image.cores import usable_cores

Window = tuple[slice, slice]
Progress = Callable[[int, int], None]  # Called with the tiles done and their total.
Item = TypeVar("Item")
Result = TypeVar("Result")

TILE_SAMPLES = 3 << 20
MOST_TILE_SAMPLES = 1 << 25  # What a reader accepts.
MOST_THREADS = 16

# glibc gives freed arrays back to the system, and faulting them in again takes a sixth of a decode.
# Once it has seen a block this large come and go, it keeps them.
np.empty(30 << 20, np.uint8)


def choose_tile(size: Shape, unit: Shape, samples_per_unit: int) -> Shape:
    """Near-square tiles of even size, made of whole units."""
    rows, columns = grid_of(size, unit)
    units = max(TILE_SAMPLES // samples_per_unit, 1)
    across = _even_share(columns, max(math.isqrt(units * unit[0] // unit[1]), units // rows, 1))
    return _even_share(rows, max(units // across, 1)) * unit[0], across * unit[1]


def _even_share(total: int, most: int) -> int:
    return math.ceil(total / math.ceil(total / most))


def windows(header: Header) -> list[Window]:
    """The tiles, in reading order."""
    (height, width), (tall, wide) = header.shape[:2], header.tile
    return [
        (slice(top, min(top + tall, height)), slice(left, min(left + wide, width)))
        for top in range(0, height, tall)
        for left in range(0, width, wide)
    ]


def size_of(window: Window) -> Shape:
    return window[0].stop - window[0].start, window[1].stop - window[1].start


class Workers:
    """Maps a function over tiles, in order, and reports progress over every map so far."""

    def __init__(self, threads: int | None = None, progress: Progress | None = None) -> None:
        self.threads = threads or min(usable_cores(), MOST_THREADS)
        self._progress = progress
        self._done = self._total = 0

    def map(
        self, function: Callable[[Item], Result], items: Sequence[Item], counted: bool = True
    ) -> list[Result]:
        self._total += len(items) * counted
        results = []
        with ThreadPoolExecutor(self.threads) as pool:
            try:
                for result in (pool.map if self.threads > 1 and len(items) > 1 else map)(function, items):
                    results.append(result)
                    self._done += counted
                    if self._progress and counted:
                        self._progress(self._done, self._total)
            finally:
                pool.shutdown(cancel_futures=True)
        return results


_blas_lock = Lock()
_blas_limits: list = []


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """BLAS threads fight the tiles' threads, and their number changes float sums and so the bytes."""
    # The setting is the whole process's, so of callers that overlap the last one out restores it.
    with _blas_lock:
        _blas_limits.append(None if _blas_limits else _thread_pools().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _blas_lock:
            if limit := _blas_limits.pop():
                limit.restore_original_limits()
