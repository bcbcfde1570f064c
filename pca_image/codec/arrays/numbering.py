"""The ways in which a tile's whole numbers, from 0 up, stand for samples."""

import math
from typing import NamedTuple

import numpy as np

from pca_image.codec.arrays.tokens import CONTEXTS, Tables, code_wide, context_of
from pca_image.codec.binary import require
from pca_image.codec.entropy.coder import Coder
from pca_image.codec.header import Header
from pca_image.codec.samples import from_real

MOST_RANKS = 1 << 20
MOST_GRIDS = 1 << 16
_SIGN = np.int64(-(1 << 63))


class Grid(NamedTuple):
    """A sample is (origin + number) * unit. Both may differ along some axes, and are shaped to broadcast."""

    origins: np.ndarray
    units: np.ndarray


class Keys(NamedTuple):
    """A sample's key is origin + number * unit, modulo 2**64."""

    origin: int
    unit: int


class Ranks(NamedTuple):
    """A sample's key is the entry of a rising table."""

    keys: np.ndarray


class Cells(NamedTuple):
    """A float lies in cell origin + number, of width 2**exponent. Plain bits say which float there it is."""

    origin: int
    exponent: int
    spare_bits: int  # So many last bits are 0 in every float.


Numbering = Grid | Keys | Ranks | Cells
KINDS = Grid, Keys, Ranks, Cells


def keys_of(samples: np.ndarray) -> np.ndarray:
    """int64 in the order of the samples. A float's is its sign and magnitude; both zeros have 0."""
    if samples.dtype.kind == "f":
        bits = samples.view(f"i{samples.itemsize}")
        return np.where(bits < 0, np.iinfo(bits.dtype).min - bits, bits).astype(np.int64)
    return samples.view(np.int64) ^ _SIGN if samples.dtype == np.uint64 else samples.astype(np.int64)


def samples_of_keys(keys: np.ndarray, dtype: np.dtype) -> np.ndarray:
    if dtype.kind == "f":
        bits = keys.astype(f"i{dtype.itemsize}")
        return np.where(bits < 0, np.iinfo(bits.dtype).min - bits, bits).view(dtype)
    return (keys ^ _SIGN if dtype == np.uint64 else keys).astype(dtype)


def cell_keys(cells: Cells, numbers: np.ndarray, dtype: np.dtype) -> tuple[np.ndarray, np.ndarray]:
    """The key of the first float in each cell, and the plain bits that it takes to name any of them."""
    with np.errstate(over="ignore"):
        first, beyond = (
            keys_of(np.ldexp(numbers + float(cells.origin + edge), cells.exponent).astype(dtype))
            for edge in (0, 1)
        )
    # The largest offset may be rounded up to a power of two here, which costs a bit but loses nothing.
    largest = np.maximum(beyond - first - 1 >> cells.spare_bits, 0)
    return first, np.frexp(largest.astype(np.float64))[1].astype(np.int64)


def samples_of(numbering: Numbering, numbers: np.ndarray, header: Header) -> np.ndarray:
    """It may change `numbers`."""
    if isinstance(numbering, Grid):
        real, samples = numbers.astype(np.float64, copy=False), np.empty(numbers.shape, header.dtype)
        with np.errstate(over="ignore"):
            real += numbering.origins
            real *= numbering.units
            from_real(real, header, samples)
        return samples
    if isinstance(numbering, Cells):
        return samples_of_keys(cell_keys(numbering, numbers, header.dtype)[0], header.dtype)
    whole = numbers.astype(np.int64, copy=False)
    if isinstance(numbering, Ranks):
        return samples_of_keys(numbering.keys, header.dtype).take(whole, mode="clip")
    return samples_of_keys(whole * np.int64(numbering.unit) + np.int64(numbering.origin), header.dtype)


def code_numbering(coder: Coder, shape: tuple[int, ...], known: Numbering | None) -> Numbering:
    kind = KINDS[coder.number(len(KINDS) - 1, None if known is None else KINDS.index(type(known)))]
    if kind is Grid:
        return _code_grid(coder, shape, known if isinstance(known, Grid) else None)
    if kind is Ranks:
        return _code_ranks(coder, known if isinstance(known, Ranks) else None)
    fields = code_wide(
        coder, len(kind._fields), None if known is None else np.array(known, np.int64)
    ).tolist()
    if kind is Keys:
        return Keys(*fields)
    cells = Cells(*fields)
    require(
        abs(cells.origin) < 1 << 54 and abs(cells.exponent) < 1100 and 0 <= cells.spare_bits < 64,
        "its cells are out of range",
    )
    return cells


def _code_grid(coder: Coder, shape: tuple[int, ...], grid: Grid | None) -> Grid:
    sides = [
        side if coder.flag(None if grid is None else grid.origins.shape[axis] > 1) else 1
        for axis, side in enumerate(shape)
    ]
    count = math.prod(sides)
    require(count <= MOST_GRIDS, "its grid is too large")
    # With its bytes reversed, a round float is a short number.
    reversed_bits = None if grid is None else np.array(grid, np.float64).ravel().view(np.int64).byteswap()
    origins, units = code_wide(coder, 2 * count, reversed_bits).byteswap().view(np.float64).reshape(2, *sides)
    require(np.isfinite([origins, units]).all() and units.min() > 0, "its grid is not finite")
    return Grid(origins, units)


def _code_ranks(coder: Coder, ranks: Ranks | None) -> Ranks:
    """Each gap is coded as its change from the gap before, which is often none, in a low and a high part."""
    summary = low = high = None
    if ranks is not None:
        changes = np.diff(np.diff(ranks.keys), prepend=0)
        high = changes + (1 << 31) >> 32
        low, typical = changes - (high << 32), np.median(np.abs(changes.astype(float)))
        summary = np.array([len(changes), ranks.keys[0], context_of(typical + 0.1)], np.int64)
    count, first, context = code_wide(coder, 3, summary).tolist()
    require(0 <= count < MOST_RANKS and 0 <= context < CONTEXTS, "its table of values is out of range")
    tables = Tables(coder)
    changes = tables.code(np.full(count, context, np.uint8), low)
    changes = changes + (tables.code(np.zeros(count, np.uint8), high) << 32)
    return Ranks(np.cumsum(np.append(first, changes.cumsum())))
