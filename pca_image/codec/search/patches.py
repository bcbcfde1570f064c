"""A picture as PCA of patches, adaptive or textbook."""

import math
from dataclasses import replace

import numpy as np

from pca_image.codec import container, exact, figures, samples
from pca_image.codec.adaptive.partition import BLOCK
from pca_image.codec.canvas import Canvas
from pca_image.codec.entropy.vectors import square_side
from pca_image.codec.header import ADAPTIVE, TEXTBOOK, Header
from pca_image.codec.model import load_model
from pca_image.codec.options import Options
from pca_image.codec.search import targets
from pca_image.codec.search.adaptive import AdaptiveEncoder
from pca_image.codec.search.encoding import post_filter_level
from pca_image.codec.search.image import Image
from pca_image.codec.search.source import Source
from pca_image.codec.search.textbook import TextbookEncoder, check_patch
from pca_image.codec.textbook import MOST_COMPONENTS
from pca_image.codec.tiles import Window, choose_tile, windows
from pca_image.errors import OptionError
from pca_image.workers import Workers


def image_of(source: Source, options: Options) -> Image:
    """With the header that these options lead to, but for its step."""
    size, channels = (source.header.height, source.header.width), source.header.colour_channels
    if source.header.alpha and source.pixels.ndim > 3:
        raise OptionError("PCA of patches takes alpha only in an array of three axes")
    mode, patch, post_filter = ADAPTIVE, None, post_filter_level(options, channels)
    tile = choose_tile(size, (BLOCK, BLOCK), channels * BLOCK * BLOCK)
    if options.textbook:
        mode, patch, post_filter = TEXTBOOK, check_patch(options, size, channels), 0
        coded = square_side(min(options.k or MOST_COMPONENTS, math.prod(patch))) ** 2
        tile = choose_tile(size, patch, channels * max(math.prod(patch), coded, 32))
    header = source.header_for(mode=mode, tile=tile, patch=patch, post_filter=post_filter)
    return Image(source.pixels.reshape(*size, -1), header, options.color)


def write_patches(source: Source, options: Options, workers: Workers, measure: bool) -> targets.Attempt:
    image = image_of(source, options)
    header, model = image.header, load_model(image.header.model)

    def exact_sections(window: Window) -> container.Sections:
        tile = source.pixels[window]
        return exact.exact_sections(tile, samples.set_aside(exact.colour_of(tile, header), header), header)

    exact_parts = workers.map_briefly(exact_sections, windows(header))
    shared = {container.COLOUR: image.stored_axes}
    encoder = (TextbookEncoder if options.textbook else AdaptiveEncoder)(image, options, model, workers)

    def attempt(step: float, analyse_afresh: bool = False) -> targets.Attempt:
        if analyse_afresh:
            encoder.forget_analysis()
        final = replace(header, step=float(np.float32(step)))
        canvas = Canvas(final, image.axes, model, workers) if measure or options.psnr else None
        bases, streams, retained = encoder.write(final.step, canvas)
        tiles = [{container.TILE: stream} | part for stream, part in zip(streams, exact_parts, strict=True)]
        errors = figures.measure(source.pixels, canvas.finish(), header) if canvas else None
        attempt = source.attempt(final, shared | bases, tiles, errors if measure else None, retained)
        return attempt._replace(psnr=errors.psnr) if errors else attempt

    finest = _finest_step(header, options)
    if isinstance(encoder, TextbookEncoder) and encoder.sets_own_step:
        return attempt(max(encoder.own_step(), finest))

    def forecast() -> targets.Forecast:
        return targets.forecast_of(
            image.cosine_coordinates(), targets.habits_of(options), math.prod(header.colour_shape)
        )

    fixed_bytes = len(container.pack(header, shared, exact_parts)) if options.size else 0
    return targets.reach(options, attempt, forecast, finest, fixed_bytes)


def _finest_step(header: Header, options: Options) -> float:
    """Below this, coefficients could overflow, or whole samples come back exactly anyway."""
    longest = math.sqrt(max(math.prod(header.patch or (1,)) / BLOCK**2, 1) * header.colour_channels)
    exact = targets.exact_step(header)
    if options.tune == "perceptual":  # It makes some steps finer than this one, and others much coarser.
        return max(longest * 2**-8, exact / 16)
    return max(longest * 2**-10, exact)
