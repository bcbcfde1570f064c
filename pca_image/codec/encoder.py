"""Pixels to bytes: whether an array may lose anything, and the thumbnail that goes with it."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from pca_image.codec import container, samples
from pca_image.codec.arithmetic import own_arithmetic
from pca_image.codec.options import Options
from pca_image.codec.search import flat
from pca_image.codec.search.artwork import Kind, kind_of
from pca_image.codec.search.choice import EXACTLY, write_best
from pca_image.codec.search.source import Source
from pca_image.codec.thumbnail import shown_part, thumbnail_of
from pca_image.errors import FormatError, TargetError
from pca_image.limits import MAX_METADATA_BYTES, MAX_PIXELS
from pca_image.workers import Progress, Workers

PREVIEWED_SAMPLES = 6_000_000
PREVIEW_SHARE = 0.014
PREVIEW_QUALITY = 75
INDEX_ENTRY_BYTES = 8


def encode(
    pixels: np.ndarray,
    *,
    alpha: bool = False,
    max_pixels: float = MAX_PIXELS,
    threads: int | None = None,
    **options: Any,
) -> bytes:
    """Compresses an array of 2 to 5 axes to the bytes of a `.pca` file.

    `options` are quality, max_error, lossless and the others that `help(pca_image)` lists. With `alpha`, the
    last band is opacity, and comes back exactly.
    """
    return encode_image(pixels, Options(**options), alpha=alpha, max_pixels=max_pixels, threads=threads)


@own_arithmetic()
def encode_image(
    pixels: np.ndarray,
    options: Options,
    *,
    alpha: bool = False,
    metadata: bytes = b"",
    origin: bytes = b"",
    measure: bool = False,
    from_camera: bool = False,
    artwork_exact: bool = False,
    picture_axes: tuple[int, int] | None = None,
    threads: int | None = None,
    max_pixels: float = MAX_PIXELS,
    progress: Progress | None = None,
) -> bytes:
    """`encode`, with a block of metadata. With `measure`, the file always remembers its errors.

    Deep samples that come `from_camera` count as a picture. With `artwork_exact`, flat artwork loses nothing.
    A stack that knows its `picture_axes` names them in rising order.
    """
    pixels = samples.checked(pixels, alpha, max_pixels)
    if len(metadata) > MAX_METADATA_BYTES:
        raise FormatError(f"the metadata takes {len(metadata):,} bytes; the limit is {MAX_METADATA_BYTES:,}")
    source = Source.of(pixels, alpha, options.no_data, max_pixels, picture_axes)
    source = replace(source, header=replace(source.header, metadata=metadata, origin=origin))
    kind = kind_of(flat.bands_of(source)) if source.is_drawable else Kind()

    is_photograph = source.is_picture and (pixels.dtype == np.uint8 or from_camera) and not kind.few_levels
    by_default = options.bound is None and not options.asks_for_loss
    if (by_default and not is_photograph) or (artwork_exact and kind.artwork):
        options = replace(EXACTLY, effort=options.effort)

    preview, budget = b"", options.budget_bytes(pixels.nbytes)
    if budget is not None:
        preview = _preview(source, budget)
        budget -= len(preview) + INDEX_ENTRY_BYTES if preview else 0
        options = replace(options, ratio=None, size=min(max(budget, 1), 10**14))
    workers = Workers(threads, progress)
    with workers.several_passes():
        data = write_best(source, options, kind, workers, measure).data
    if budget is None and not kind.artwork:
        preview = _preview(source, len(data))
    return container.with_preview(data, preview) if preview else data


def _preview(source: Source, size_bytes: int) -> bytes:
    """The thumbnail of a large array as a `.pca` file, if one fits in its small share of the bytes."""
    if source.pixels.size >= PREVIEWED_SAMPLES:
        small = thumbnail_of(source.pixels[shown_part(source.header)], source.header)
        budget = int(size_bytes * PREVIEW_SHARE)
        for options in Options(PREVIEW_QUALITY, pca_only=True), Options(size=max(budget, 1), pca_only=True):
            with suppress(TargetError):
                if len(data := encode_image(small, options, alpha=source.header.alpha, threads=1)) <= budget:
                    return data
    return b""
