"""Chooses between the PCA layer and interpolation, and fits what the PCA layer's tiles share."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pca_image.codec.arrays.axes import Axis
from pca_image.codec.arrays.coefficients import FIRST_WEIGHTS, scan
from pca_image.codec.arrays.pyramid import FEW_PLANES
from pca_image.codec.arrays.tokens import EXPECTED
from pca_image.codec.arrays.transform import MOST_PADDED_SAMPLES, Bases
from pca_image.codec.options import Options
from pca_image.codec.search.arrays import bases, estimates, regression
from pca_image.codec.search.arrays.tile import LOSSY_ROUNDING, Tile
from pca_image.codec.search.targets import OCTAVES, Forecast

THOROUGH_EFFORT = 6
HOPEFUL_BITS = 0.15, 0.5  # What interpolation's forecast misses for each sample, with a bound and without.
HANDICAP = 0.25  # It takes twice as long for each seen sample, which counts below the thorough efforts.
ERROR_POWER = 1.72  # Its error grows with this power of the step,
REFINED_ERROR = 0.64  # and its finer coarse levels leave this share of it.
BEST_GAIN = 0.75, 0.5  # What better bases could leave of the bits: with two axes, and with more.
FITTED_COEFFICIENTS = 1 << 17


class Plan(NamedTuple):
    bases: Bases | None  # None for interpolation.
    forecast: Forecast


def make_plan(
    tiles: list[Tile],
    shape: tuple[int, ...],
    size: int,
    options: Options,
    step_for: Callable[[Forecast], float],
) -> Plan:
    """From some tiles of an array of `size` samples, whose full tiles have this `shape`."""
    # Interpolation gives a few exact bands all that they share, with no second rounding.
    if not tiles or (options.bound == 0 and math.prod(shape[:-2]) <= FEW_PLANES and options.color != "rgb"):
        return Plan(None, Forecast(4.0**OCTAVES / 1e6, np.zeros(len(OCTAVES))))
    samples, seen = sum(tile.samples.size for tile in tiles), sum(tile.seen_count for tile in tiles)
    measured, weight = sum(tile.measured_count for tile in tiles), size / samples
    correction_step = tiles[0].numbered.step

    def judge(coefficients: list[np.ndarray]) -> tuple[float, float, Forecast]:
        """The PCA layer's step, its cost in bits at that step, and the forecast."""
        runs = np.concatenate([estimates.runs_of(part, len(tiles)) for part in coefficients])
        count = sum(part.size for part in coefficients)
        if options.bound is not None:
            step, bits = estimates.best_step(runs, correction_step, seen / count)
            return step, bits * count, Forecast(OCTAVES, OCTAVES)
        forecast = estimates.forecast_of(runs, count * weight, count / measured * (seen / samples) ** 0.15)
        bits, error = estimates.transform_cost(runs, step := step_for(forecast))
        return step, (bits + error / estimates.BIT_IN_SQUARED_STEPS) * count, forecast

    first, filled = bases.first_axes(shape, options), [tile.filled() for tile in tiles]
    coefficients = [bases.analyse(_padded(values, shape), first) for values in filled]
    step, bits, forecast = judge(coefficients)
    rival, error = _interpolation_cost(tiles, filled, step, options)
    del filled
    if rival > bits * BEST_GAIN[len(shape) > 2]:
        axes, eigenvalues, coefficients = bases.choose_axes(coefficients, shape, step, weight, options)
        step, bits, better = judge(coefficients)
        if rival > bits and coefficients[0].size <= MOST_PADDED_SAMPLES:
            for tile, part in zip(tiles, coefficients, strict=True):
                if tile.samples.shape == shape:
                    tile.coefficients = part
            return Plan(Bases(axes, _fit_context_weights(coefficients[0], axes, step), eigenvalues), better)
    errors = REFINED_ERROR * error * step**2 * (2.0**OCTAVES / step) ** ERROR_POWER * seen / measured
    return Plan(None, Forecast(errors, forecast.sizes * min(rival / bits, 1)))


def _interpolation_cost(
    tiles: list[Tile], filled: list[np.ndarray], step: float, options: Options
) -> tuple[float, float]:
    """The bits that the PCA layer has to beat, and interpolation's mean error in squared steps."""
    lossy, seen = options.bound is None, sum(tile.seen_count for tile in tiles)
    step = step if lossy else tiles[0].numbered.step
    pairs = zip(filled, tiles, strict=True)
    misses = np.concatenate(
        [estimates.interpolation_misses(values, tile.seen, step) for values, tile in pairs]
    )
    rounded = np.floor(misses + (LOSSY_ROUNDING if lossy else 0.5))
    error = float(np.mean((misses - rounded) ** 2)) + 1e-6
    bits = estimates.bits_of_runs(rounded) + lossy * error / estimates.BIT_IN_SQUARED_STEPS
    if lossy or step > 1:
        handicap = (
            HANDICAP * seen / sum(values.size for values in filled) * (options.effort < THOROUGH_EFFORT)
        )
        bits = (bits + HOPEFUL_BITS[lossy]) * (1.05 + handicap)
    return math.inf if options.color == "rgb" else seen * bits, error


def _padded(values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    extra = [(0, full - side) for full, side in zip(shape, values.shape, strict=True)]
    return values if values.shape == shape else np.pad(values, extra, "edge")


def _fit_context_weights(coefficients: np.ndarray, axes: list[Axis], step: float) -> np.ndarray:
    known = bases.kept_coefficients(coefficients, axes, step)
    kept = known.values.shape[: len(axes)]
    rows = known.values.reshape(math.prod(kept), -1)
    # Blocks do not look at each other, so some will do. Nor need all of a long axis be there.
    values = rows[:, :: rows.size // FITTED_COEFFICIENTS | 1].reshape(*kept, -1)
    while values.size > 2 * FITTED_COEFFICIENTS:
        axis = int(np.argmax(values.shape))
        values = values.take(range(values.shape[axis] * 2 // 3), axis)
    some = known._replace(values=values.reshape(*values.shape, *[1] * (len(axes) - 1)))
    stride = values.size // regression.SCALE_SAMPLE // 2 | 1
    logs: list[np.ndarray] = []
    numbers: list[np.ndarray] = []

    def decide(rows: np.ndarray, contexts: np.ndarray, features: np.ndarray) -> np.ndarray:
        rounded, start = some.rounded(rows, contexts), len(logs) * 7919 % stride
        logs.append(features[:, start::stride])
        numbers.append(rounded[start::stride])
        return rounded

    weights = np.array(FIRST_WEIGHTS)
    scan(values.shape[:-1], values.shape[-1], EXPECTED[some.first_context()], weights, decide)
    fitted = regression.fit_scale(
        np.hstack(logs), np.concatenate(numbers), weights, coefficients.size, 2 * regression.SCALE_SAMPLE
    )
    return weights if fitted is None else fitted
