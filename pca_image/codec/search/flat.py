"""Flat artwork as a file: exact, or with fewer colours and its photographs in PCA."""

import math
from dataclasses import replace

import numpy as np

from pca_image.codec import container, exact, figures, flat, strips
from pca_image.codec.binary import varint
from pca_image.codec.container import Sections
from pca_image.codec.decoder import decode
from pca_image.codec.figures import Errors
from pca_image.codec.header import FLAT, Header
from pca_image.codec.options import Options
from pca_image.codec.patches import enlarge
from pca_image.codec.quality import quality_of
from pca_image.codec.search import targets
from pca_image.codec.search.boxes import find_boxes
from pca_image.codec.search.filling import fill_unseen
from pca_image.codec.search.palette import Colours, Indexed
from pca_image.codec.search.patches import write_patches
from pca_image.codec.search.regions import BlockBits
from pca_image.codec.search.source import Source
from pca_image.codec.tiles import FLAT_TILE_PIXELS, FLAT_TILE_SIDE, Window, even_share, split_evenly, windows
from pca_image.workers import Workers

PALETTE_BIT = 0.2  # In squared steps. Above a coefficient's, so that the lowest qualities do get coarse.
MOST_ATTEMPTS = 10
TRIAL_SIDE, NOISY_BITS = 64, 1.5
CLEAR_WIN = 0.7  # Where strips take this share of WebP's bytes, JPEG XL has no chance.


def bands_of(source: Source) -> np.ndarray:
    return np.atleast_3d(source.pixels).view(np.uint8)


def is_noisy(source: Source, bits: BlockBits) -> bool:
    """Whether its busiest part takes a lossless coder as many bits as a photograph would."""
    row, column = np.unravel_index(bits.as_pixels.argmax(), bits.as_pixels.shape)
    top, left = (
        max(int(place) * side - TRIAL_SIDE // 2, 0)
        for place, side in zip((row, column), flat.REGION_BLOCK, strict=True)
    )
    part = bands_of(source)[top : top + TRIAL_SIDE, left : left + TRIAL_SIDE]
    return part.size < source.pixels.size / 16 and 8 * _size(flat.pack_webp(part)) > NOISY_BITS * part.size


def write_exact(source: Source, workers: Workers, thorough: bool) -> targets.Attempt:
    """Each of three coders is by far the best on some pictures. The slowest is for a `thorough` try."""
    header, pixels = _header(source), bands_of(source)

    def write_tile(window: Window) -> Sections:
        tile = pixels[window]
        found, colours = [flat.pack_webp(tile)], Colours(tile)
        if len(colours.values) <= strips.MOST_COLOURS:
            found.append(_pack_strips(colours.exact()))
        if thorough and _size(found[-1]) > CLEAR_WIN * _size(found[0]):
            found.append(flat.pack_jpeg_xl(tile))
        return min(found, key=_size)

    return source.attempt(header, {}, workers.map(write_tile, windows(header)), Errors())


def write_reduced(source: Source, options: Options, workers: Workers) -> targets.Attempt:
    header, pixels = _header(source), bands_of(source)

    def attempt(step: float, _: bool = False) -> targets.Attempt:
        def write_tile(window: Window) -> tuple[Sections, Errors]:
            sections, shown = _reduce(pixels[window], header, step, options)
            return sections, figures.measure(pixels[window], shown, header)

        tiles, errors = zip(*workers.map(write_tile, windows(header)), strict=True)
        final = replace(header, step=float(np.float32(step)))
        return source.attempt(final, {}, list(tiles), figures.total(errors))

    def forecast() -> targets.Forecast:
        """That of a typical screenshot."""
        steps = 2**targets.OCTAVES
        return targets.Forecast(steps**1.7 / 130, pixels.size / 40 * steps**-0.3)

    return targets.reach(options, attempt, forecast, 2**-4, len(header.metadata), MOST_ATTEMPTS)


def _header(source: Source) -> Header:
    size = [even_share(side, FLAT_TILE_SIDE) for side in (source.header.height, source.header.width)]
    return source.header_for(mode=FLAT, tile=split_evenly(size, FLAT_TILE_PIXELS, (1, 2)))


def _size(sections: Sections) -> int:
    return sum(map(len, sections.values()))


def _pack_strips(picture: Indexed) -> Sections:
    return {container.STRIPS: strips.pack(*picture, find_boxes(picture.indices))}


def _reduce(pixels: np.ndarray, header: Header, step: float, options: Options) -> tuple[Sections, np.ndarray]:
    """A tile's sections, and the pixels that they show."""
    bands = header.colour_channels
    blocks = BlockBits.of(pixels[..., :bands], step).photographic()
    if not blocks.any():
        return _reduce_colours(pixels, header, step)
    rows, columns = (np.flatnonzero(blocks.any(axis)).tolist() for axis in (1, 0))
    blocks = blocks[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    top, left = rows[0] * flat.REGION_BLOCK[0], columns[0] * flat.REGION_BLOCK[1]
    region = enlarge(blocks, flat.REGION_BLOCK)[: len(pixels) - top, : pixels.shape[1] - left]
    box = slice(top, top + len(region)), slice(left, left + region.shape[1]), slice(bands)

    planes = fill_unseen(np.moveaxis(pixels[box], 2, 0).astype(np.float32), region, apart=1)
    photograph = Source.of(np.moveaxis(np.rint(planes).astype(np.uint8), 0, 2))
    nested = Options(quality_of(step), effort=options.effort, tune=options.tune)
    data = write_patches(photograph, nested, Workers(1), measure=False).data
    drawn = pixels.copy()
    for row, hidden in enumerate(region, top):  # What repeats the pixel above it is free.
        np.copyto(drawn[row, *box[1:]], drawn[row - 1, *box[1:]] if row else 0, where=hidden[:, None])
    sections, shown = _reduce_colours(drawn, header, step)
    np.copyto(shown[box], decode(data, threads=1, max_pixels=math.inf), where=region[..., None])
    photo = {
        container.REGION: exact.pack_mask(blocks),
        container.PHOTOGRAPH: varint(top) + varint(left) + data,
    }
    return sections | photo, shown


def _reduce_colours(pixels: np.ndarray, header: Header, step: float) -> tuple[Sections, np.ndarray]:
    colours = Colours(pixels)
    see_through = (colours.values[:, -1] < 255) & header.alpha
    indexed = colours.reduced(PALETTE_BIT * step**2, see_through)
    shown = indexed.palette.take(indexed.indices, axis=0)
    fits = len(indexed.palette) <= strips.MOST_COLOURS
    return _pack_strips(indexed) if fits else flat.pack_webp(shown), shown
