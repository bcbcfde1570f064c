"""Chooses the whole numbers that stand for a tile's samples."""

import math
from typing import NamedTuple

import numpy as np

from pca_image.codec.arrays.numbering import (
    MOST_RANKS,
    Cells,
    Grid,
    Keys,
    Numbering,
    Ranks,
    keys_of,
)
from pca_image.codec.arrays.tile import NUMBER_BITS
from pca_image.codec.figures import distances
from pca_image.codec.header import Header
from pca_image.codec.samples import to_real
from pca_image.codec.search.arrays.lattice import find_lattice

STEP = 16  # Numbers in one step of a float's corrections.
MOST_UNITS = 1 << 15  # Only a band's own strays can lie farther.
APART = 1.7  # In bounds. Floats whose values lie so far apart are smaller exact.
SAMPLES_FOR_A_RANK = 12
SAMPLES_FOR_A_LEVEL = 32  # With fewer, a table may hold many strays, which a bound would have merged.
SAMPLE = 1 << 13


class Numbered(NamedTuple):
    numbering: Numbering
    numbers: np.ndarray  # float64, less their plain bits.
    step: int = 1
    plain_bits: int = 0
    plain: np.ndarray | None = None
    narrowed: np.ndarray | None = None  # The samples that the numbers stand for, if their type is narrower.


def number_in_units(samples: np.ndarray, units: np.ndarray, header: Header) -> Numbered:
    """Real numbers that count `units`, which are shaped to broadcast."""
    assert header.limits
    numbers = to_real(samples, header.limits[0])
    axes = tuple(axis for axis, side in enumerate(units.shape) if side == 1)
    origins = numbers.min(axes, keepdims=True)
    numbers -= origins
    units = np.maximum(units, numbers.max(axes, keepdims=True) / MOST_UNITS)
    numbers /= units
    return Numbered(Grid(origins / units, units), numbers)


def rescaled(numbered: Numbered, unit: float) -> Numbered:
    """With a grid whose numbers count this part of the old ones."""
    grid = numbered.numbering
    assert isinstance(grid, Grid)
    return numbered._replace(numbering=Grid(grid.origins / unit, grid.units * unit))


def _narrowed(samples: np.ndarray) -> np.ndarray:
    """As float32, where float64 holds no more than that."""
    with np.errstate(over="ignore"):
        if samples.dtype == np.float64 and all(
            (some.astype(np.float32) == some).all() for some in (_some(samples), samples)
        ):
            return samples.astype(np.float32)
    return samples


def number_within(bound: float, samples: np.ndarray, seen: np.ndarray | None, header: Header) -> Numbered:
    """Numbers whose corrections keep each of these finite samples within `bound`."""
    lowest, highest = samples.min(), samples.max()
    if samples.dtype.kind != "f":
        whole, span = min(int(bound), 1 << 62), int(highest) - int(lowest)
        if not whole or usual_gap(samples) > whole:  # Values that far apart gain nothing from the bound.
            return _exact_integers(samples)
        if span >> NUMBER_BITS:
            return _by_keys(keys_of(samples), whole + 1)
        return _on_grid(samples, to_real(lowest, header.limits and header.limits[0]), 1, header)._replace(
            step=2 * min(whole, span) + 1
        )
    # The cast to the samples' type rounds too, and so do the sums before it.
    narrowed = _narrowed(samples)
    largest, kind = max(-float(lowest), float(highest)), np.finfo(narrowed.dtype)
    reach = bound * (1 - 2**-30) - max(
        largest * (float(kind.eps) / 2 + 2**-50), float(kind.smallest_subnormal)
    )
    on_lattice = _on_lattice(narrowed, seen, APART * bound)
    # Values that lie farther apart than the bound gain nothing from it, if all of them do.
    all_apart = on_lattice and on_lattice.numbers.max() * APART * bound <= float(highest) - float(lowest)
    if all_apart or reach < max(bound / 2, 1e-300):
        return _exact_floats(narrowed, on_lattice)._replace(narrowed=narrowed)
    if usual_gap(samples) > APART * bound and (by_ranks := _by_ranks(keys_of(narrowed), SAMPLES_FOR_A_LEVEL)):
        return by_ranks._replace(narrowed=narrowed)
    unit = _round_down(min(reach, 1e300) * 2 / STEP)
    if (float(highest) / unit - float(lowest) / unit) < 1 << NUMBER_BITS - 1:
        return _on_grid(samples, math.floor(float(lowest) / unit), unit, header)._replace(step=STEP)
    grid = _on_grid(samples, math.floor(float(lowest) / (unit * STEP)), unit * STEP, header)
    return _with_plain_bits(grid.numbering, np.rint(grid.numbers).astype(np.int64))


def _round_down(number: float) -> float:
    """To 13 bits, which the file stores in fewer bytes."""
    fraction, exponent = math.frexp(number)
    return math.ldexp(math.floor(fraction * 8192), exponent - 13)


def _on_grid(
    samples: np.ndarray, origins: float | np.ndarray, units: float | np.ndarray, header: Header
) -> Numbered:
    grid = Grid(
        *np.broadcast_arrays(np.array(origins, np.float64, ndmin=samples.ndim), np.array(units, np.float64))
    )
    numbers = to_real(samples, header.limits and header.limits[0])
    if (grid.units != 1).any():
        numbers /= grid.units
    numbers -= grid.origins
    return Numbered(grid, numbers)


def _by_keys(keys: np.ndarray, unit: int = 0) -> Numbered:
    """Without a `unit`, it is the largest power of two that loses nothing."""
    origin = keys.min()
    offsets = (keys - origin).view(np.uint64)
    unit = unit or min(1 << _last_zeros(offsets), 1 << 62)
    return _with_plain_bits(
        Keys(int(origin), unit), (offsets // np.uint64(unit) if unit > 1 else offsets).view(np.int64)
    )


def _with_plain_bits(numbering: Numbering, whole: np.ndarray) -> Numbered:
    bits = max(int(whole.view(np.uint64).max()).bit_length() - NUMBER_BITS, 0)
    if not bits:
        return Numbered(numbering, whole.astype(np.float64))
    return Numbered(numbering, (whole.view(np.uint64) >> np.uint64(bits)).astype(np.float64), 1, bits, whole)


def _last_zeros(whole: np.ndarray) -> int:
    bits = int(np.bitwise_or.reduce(whole, axis=None))
    return max((bits & -bits).bit_length() - 1, 0)


def _exact_integers(samples: np.ndarray) -> Numbered:
    numbered = _by_keys(keys_of(samples))
    assert isinstance(numbered.numbering, Keys)
    # Ranks pay where the values leave gaps all through their range, as after a stretch of the contrast.
    return (_by_ranks(keys_of(samples)) if usual_gap(samples) > numbered.numbering.unit else None) or numbered


def level_spacing(samples: np.ndarray) -> float:
    """How far apart the values are that some finite samples can take, or 0 if they may take any."""
    gap = usual_gap(samples)
    lattice = None if gap or samples.dtype.kind != "f" or not samples.size else find_lattice(samples, None)
    return float(lattice.units.min()) if lattice else gap


def usual_gap(samples: np.ndarray) -> float:
    """Between the values that samples take, where some of them are dense enough to tell."""
    values = np.unique(some := _some(samples))
    gaps = np.sort(distances(values[1:], values[:-1]))
    return float(gaps[len(gaps) * 2 // 5] if 0 < len(gaps) < len(some) // 4 else samples.dtype.kind != "f")


def _exact_floats(samples: np.ndarray, on_lattice: Numbered | None) -> Numbered:
    keys = keys_of(samples)
    spare_bits, kind = _last_zeros(keys), np.finfo(samples.dtype)
    lowest, highest = float(samples.min()), float(samples.max())
    largest = max(-lowest, highest)
    # A table has each value to its last bit, but is long where slices have levels of their own.
    most = MOST_RANKS if on_lattice is None else min(MOST_RANKS, 2 * int(on_lattice.numbers.max()) + 2)
    if numbered := _by_ranks(keys, most=most) or on_lattice:
        return numbered
    # Doubles do not repeat by chance, and each repeat saves so many bits that a few repay a table.
    if samples.itemsize == 8 and (by_ranks := _by_ranks(keys, 2)):
        return by_ranks
    finest = max(math.frexp(largest)[1] - 1, kind.minexp) - kind.nmant  # The largest's last bit.
    exponent = max(
        finest + min(spare_bits, kind.nmant), math.frexp(highest / 4 - lowest / 4)[1] + 3 - NUMBER_BITS
    )
    # Floats of one sign over many octaves are smoothest as their bits, which are about their logarithms.
    typical = float(np.median(np.abs(_some(samples).astype(np.float64)) / 2))
    if (
        ((lowest >= 0 or highest <= 0) and not largest / 256 < typical)
        or lowest == highest
        or largest > 1e300
        or largest < 1e-280
    ):
        return _by_keys(keys)
    cells = np.floor(np.ldexp(samples.astype(np.float64), -exponent))
    cells[(cells == 0) & (samples < 0)] = -1
    origin = cells.min()
    return Numbered(Cells(int(origin), exponent, min(spare_bits, kind.nmant)), cells - origin)


def _on_lattice(samples: np.ndarray, seen: np.ndarray | None, least_unit: float) -> Numbered | None:
    if not (lattice := find_lattice(samples, seen, least_unit)):
        return None
    with np.errstate(all="ignore"):
        numbers = np.rint((samples - lattice.origins) / lattice.units)
        numbers = numbers if seen is None else np.where(seen, numbers, 0)
        lowest = numbers.min(tuple(np.flatnonzero(np.array(lattice.units.shape) == 1)), keepdims=True)
        numbers -= lowest
        origins = lattice.origins / lattice.units + lowest
    fits = numbers.max() < 1 << NUMBER_BITS and np.isfinite(origins).all()
    return Numbered(Grid(origins, lattice.units), numbers) if fits else None


def _by_ranks(keys: np.ndarray, least: int = SAMPLES_FOR_A_RANK, most: int = MOST_RANKS) -> Numbered | None:
    """Where there are at `least` so many samples for each value, and at `most` so many values."""
    some = np.sort(_some(keys))
    # Among n draws from m values, about n * n / 2m repeat an earlier one.
    if np.count_nonzero(some[1:] == some[:-1]) * keys.size < len(some) ** 2 * least / 16:
        return None
    table = np.unique(keys)
    if not 1 < len(table) <= min(keys.size // least, most):
        return None
    return Numbered(Ranks(table), np.searchsorted(table, keys).astype(np.float64))


def _some(values: np.ndarray) -> np.ndarray:
    return values.ravel()[:: values.size // SAMPLE | 1]
