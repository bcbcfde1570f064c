"""Finds floats that are whole numbers times a scale, plus an offset, as netCDF and GRIB unpack them."""

import itertools
import math
from typing import NamedTuple

import numpy as np

SAMPLE = 1 << 13
LEAST_SLICE = 256  # Fewer samples do not show a lattice.
SLICE_BITS = 120  # For its own origin and unit.
AXIS_BITS = 0.2  # For each sample, since slices with their own units predict each other less well.
JITTER = 8  # In last bits. Values this close are one level, which arithmetic has rounded two ways.
LEAST_SAVING = 2.2  # Bits for each sample.
TRUSTED_GAPS = 1, 6, 48, 400  # In units. Each estimate of the unit can count the levels in longer gaps.


class Lattice(NamedTuple):
    """A sample is about origin + n * unit. Both are shaped to broadcast."""

    origins: np.ndarray
    units: np.ndarray


@np.errstate(all="ignore")
def find_lattice(samples: np.ndarray, seen: np.ndarray | None, least_unit: float = 0) -> Lattice | None:
    """One for all the samples, or one for each slice across some axes: whichever saves the most."""

    coarsest = float(np.spacing(np.abs(samples.ravel()[:: samples.size // SAMPLE | 1]).max()))

    def fit(sides: tuple[int, ...], part: tuple[slice, ...]) -> tuple[float, Lattice]:
        varying = tuple(axis for axis, side in enumerate(sides) if side > 1)
        origins, units, savings = _fit(_rows(samples, seen, part, varying), samples.dtype, coarsest)
        saving = (
            min(savings.mean(), np.median(savings))
            - SLICE_BITS * math.prod(sides) / samples.size
            - AXIS_BITS * len(varying)
        )
        return saving * (np.median(units) > least_unit), Lattice(origins, units)

    trials = {
        sides: fit(
            sides, tuple(slice(side // 2, side // 2 + 1) if side > 1 else slice(None) for side in sides)
        )[0]
        for sides in itertools.product(*({1, side} for side in samples.shape))
        if samples.size >= LEAST_SLICE * math.prod(sides) and sides.count(1) >= min(samples.ndim, 2)
    }
    for sides in sorted(sorted(trials), key=lambda sides: -trials[sides])[:2]:
        if trials[sides] > LEAST_SAVING and (found := fit(sides, ()))[0] > LEAST_SAVING:
            return Lattice(*(part.reshape(sides) for part in found[1]))
    return None


def _rows(samples: np.ndarray, seen: np.ndarray | None, part: tuple, varying: tuple[int, ...]) -> np.ndarray:
    """Some samples of each slice, sorted. The unseen become their slice's least."""

    def some(values: np.ndarray) -> np.ndarray:
        slices = np.moveaxis(values[part], varying, range(len(varying)))
        rows = slices.reshape(math.prod(slices.shape[: len(varying)]), -1)
        return rows[:, :: rows.shape[1] // SAMPLE | 1]

    rows = some(samples)
    if seen is not None:
        rows = np.where(some(seen), rows, rows.min(1, where=some(seen), initial=rows.max(), keepdims=True))
    return np.sort(rows).astype(np.float64)


def _fit(rows: np.ndarray, dtype: np.dtype, coarsest: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each row: its origin, its unit, and the bits saved on a sample with the `coarsest` last bit."""
    lowest, gaps = rows[:, :1], np.diff(rows)
    last_bit = np.spacing(np.maximum(-lowest, rows[:, -1:]).astype(dtype)).astype(np.float64)
    units = np.where(gaps > JITTER * last_bit, gaps, np.inf).min(axis=1, keepdims=True)
    for most in TRUSTED_GAPS:
        levels = np.rint(gaps / units)
        trusted = (levels <= most).astype(np.float64)
        units = (np.vecdot(gaps, trusted) / np.vecdot(levels, trusted))[:, None]

    # Least squares, on what is still missed, since the samples themselves would swamp the sums.
    numbers = np.rint((rows - lowest) / units)
    centred = numbers - numbers.mean(axis=1, keepdims=True)
    units += (np.vecdot(rows - lowest - numbers * units, centred) / np.vecdot(centred, centred))[:, None]
    # Numbers with no more bits than matter are shorter in the file, and find a power of two exactly.
    powers, spans = np.exp2(np.rint(np.log2(units))), numbers[:, -1:]
    units = np.where(np.abs(powers - units) * spans < last_bit, powers, _rounded(units, last_bit / spans / 8))
    misses = rows - lowest - numbers * units
    shifts = misses.mean(axis=1, keepdims=True)
    jitter = np.abs(misses - shifts).mean(axis=1, keepdims=True)
    savings = np.log2(units / (coarsest + 4 * jitter))
    found = np.isfinite(savings) & (jitter < JITTER * last_bit)
    # A row that shows no lattice gets one so fine that any value is near it.
    origins = lowest + np.where(found, _rounded(shifts, last_bit / 8), 0)
    return origins, np.where(found, units, JITTER * last_bit), np.where(found, savings, 0)


def _rounded(values: np.ndarray, precision: np.ndarray) -> np.ndarray:
    unit = np.exp2(np.floor(np.log2(precision)))
    return np.rint(values / unit) * unit
