"""Which coder writes an array: patches, the array coder or flat artwork, with loss or exactly."""

import io
import math
from contextlib import suppress

from pca_image.codec import container, samples
from pca_image.codec.options import DEFAULT_QUALITY, Options
from pca_image.codec.quality import step_of
from pca_image.codec.search import flat
from pca_image.codec.search.arrays.encoder import suits_patches, write_array
from pca_image.codec.search.arrays.estimates import BIT_IN_SQUARED_STEPS
from pca_image.codec.search.arrays.numbering import level_spacing
from pca_image.codec.search.artwork import Kind, rough_exact_bytes
from pca_image.codec.search.patches import write_patches
from pca_image.codec.search.regions import BlockBits
from pca_image.codec.search.source import Source
from pca_image.codec.search.targets import Attempt
from pca_image.errors import TargetError
from pca_image.workers import Workers

TINY_SAMPLES = 1 << 14  # So few cost nothing to try every way.
NEARLY_EXACT = 1.9  # A step, in gaps between the samples' values.
BEST_EXACT = 0.6  # An exact file is hardly ever under this share of its rough size.
LINE_ART_BITS = 0.06  # For each pixel. On busier scans, JPEG XL is slow and loses to a mask.
LEAST_DRAWN_SHARE = 0.03
HOPELESS = 1.2  # PCA never costs under this many times the rough count of its bits.
EXACTLY = Options(lossless=True)


def write_best(source: Source, options: Options, kind: Kind, workers: Workers, measure: bool) -> Attempt:
    if options.textbook or options.pca_only:
        return write_patches(source, options, workers, measure)
    if options.bound is not None:
        return _write_within_bound(source, options, kind, workers)
    in_patches = source.is_picture and suits_patches(source, options)
    if in_patches and kind.artwork:
        return _write_artwork(source, options, workers)
    try:
        if in_patches:
            lossy = write_patches(source, options, workers, measure)
        else:
            lossy = write_array(source, options, workers)
    except TargetError:
        if options.size:
            raise
        return write_array(source, EXACTLY, workers)  # It passes any PSNR or quality.
    if not _may_be_smaller_exact(source, lossy):
        return lossy
    exact = _write_within_bound(source, EXACTLY, kind, workers)
    return exact if _size(exact) <= (options.budget_bytes(0) or _size(lossy)) else lossy


def _may_be_smaller_exact(source: Source, lossy: Attempt) -> bool:
    if source.is_drawable and source.pixels.size > TINY_SAMPLES // 8:
        return BEST_EXACT * rough_exact_bytes(flat.bands_of(source)) < _size(lossy)
    if source.pixels.size <= TINY_SAMPLES:
        return True
    # A step near to the gap between the samples' values codes their rounding as if it were detail.
    header = container.read_header(io.BytesIO(lossy.data), math.inf)
    return header.step * header.psnr_peak / samples.FULL_SCALE < NEARLY_EXACT * level_spacing(source.sample)


def _write_within_bound(source: Source, options: Options, kind: Kind, workers: Workers) -> Attempt:
    found = []
    if not kind.artwork or kind.bilevel or options.bound or source.pixels.size <= TINY_SAMPLES:
        found.append(write_array(source, options, workers))
    # A pattern or a ramp has too many colours to count as artwork, but a library's coder finds its rule.
    if kind.artwork or (source.is_drawable and rough_exact_bytes(flat.bands_of(source)) < _size(found[0])):
        is_scanned_text = kind.bilevel and 8 * _size(found[0]) > LINE_ART_BITS * source.pixels.size
        found.append(flat.write_exact(source, workers, thorough=not is_scanned_text))
    return min(found, key=_size)


def _write_artwork(source: Source, options: Options, workers: Workers) -> Attempt:
    """Of PCA, fewer colours and an exact copy, the one that is best by what the target leaves open."""
    step, budget = step_of(options.quality or DEFAULT_QUALITY), options.budget_bytes(0)
    bits = BlockBits.of(flat.bands_of(source)[..., : source.header.colour_channels], step)
    found, failures = [], []

    def cost(attempt: Attempt) -> float:
        if options.psnr or budget:
            return _size(attempt) if options.psnr else -attempt.psnr
        squares = 255**2 * 10 ** (-attempt.psnr / 10) * math.prod(source.header.colour_shape)
        return 8 * _size(attempt) + squares / (BIT_IN_SQUARED_STEPS * step**2)

    # Fewer colours could turn a sample into the no-data value.
    if (is_drawn := bits.drawn_share() > LEAST_DRAWN_SHARE) and source.header.no_data is None:
        with suppress(TargetError):
            found.append(flat.write_reduced(source, options, workers))
    if not found or options.psnr or budget or cost(found[0]) > HOPELESS * bits.as_cosines.sum():
        try:
            found.append(write_patches(source, options, workers, measure=True))
        except TargetError as error:
            failures.append(error)
    lossy = min(found, key=cost, default=None)
    if lossy and not is_drawn and flat.is_noisy(source, bits):
        return lossy
    exact = flat.write_exact(source, workers, thorough=False)
    if _size(exact) <= (budget or (_size(lossy) if lossy else math.inf)):
        return exact
    if lossy is None:
        raise failures[0]
    return lossy


def _size(attempt: Attempt) -> int:
    return len(attempt.data)
