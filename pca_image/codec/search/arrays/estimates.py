"""Quick forecasts of bits and error, from runs of neighbouring numbers that are taken to share a scale."""

import itertools
import math

import numpy as np

from pca_image.codec.arrays.pyramid import FEW_PLANES
from pca_image.codec.arrays.tokens import prior_counts
from pca_image.codec.search.survey import spread
from pca_image.codec.search.targets import OCTAVES, Forecast

RUN = 32
RUNS = 512
ROUNDING = 0.45  # A magnitude rounds up a little past the half, since the smaller number is cheaper.
BIT_IN_SQUARED_STEPS = 0.11
PREDICTED_RUN, PREDICTED_RUNS = 8, 256
SMOOTH_STEP = 2  # In steps of the corrections.
SMALLEST_FOR_PCA = 1 << 12


def thresholds() -> np.ndarray:
    """For each context, the largest magnitude whose error is not worth the bits of a 1."""
    zero, one = np.maximum(prior_counts()[:, :2], 1).T
    return np.maximum(0.5 + BIT_IN_SQUARED_STEPS / 2 * np.log2(zero / one), 1 - ROUNDING).astype(np.float32)


def runs_of(values: np.ndarray, share: int = 1) -> np.ndarray:
    """(runs, RUN): magnitudes from all over an array."""
    flat = values.reshape(-1)
    length = min(RUN, len(flat))
    starts = spread(len(flat) // length, RUNS // share) * length
    return np.abs(flat[starts[:, None] + np.arange(length)])


def bits_of_runs(rounded: np.ndarray) -> float:
    """The mean bits for a number, if each run's magnitudes are geometric."""
    mean = rounded.mean(axis=-1, dtype=np.float64) + 1e-9
    return float(np.mean(np.log2(1 + mean) + mean * np.log2(1 + 1 / mean) + mean / (0.8 + mean)))


def transform_cost(runs: np.ndarray, step: float) -> tuple[float, float]:
    """The mean bits and the mean squared error, in squared steps, of coefficients quantised by `step`."""
    sizes = runs / np.float32(step)
    rounded = np.floor(sizes + np.float32(ROUNDING))
    rounded *= sizes > np.where(rounded.mean(axis=1, keepdims=True) > 0.3, 0.58, 0.78)
    sizes -= rounded
    return bits_of_runs(rounded), float(np.vdot(sizes, sizes)) / sizes.size


def forecast_of(runs: np.ndarray, count: float, error_share: float) -> Forecast:
    """For `count` coefficients in all. Steps far from their sizes need no trial."""
    low, high = np.log2(np.percentile(runs, [30, 100]) + 2.0**-14)
    tried = np.arange(max(min(low, 13), -12), min(high, 14) + 1.5)
    bits, errors = np.array([transform_cost(runs, 2**octave) for octave in tried]).T
    finer = (tried[0] - OCTAVES).clip(0)
    errors = np.exp2(np.interp(OCTAVES, tried, np.log2(errors + 1e-30) + 2 * tried) - 2 * finer)
    return Forecast(errors * error_share, (np.interp(OCTAVES, tried, bits) + finer) * count / 8)


def correction_bits(deviation: float) -> float:
    """The mean bits for a correction, where errors have this deviation in steps and are nearly Gaussian."""
    if deviation > 1:
        return math.log2(4.13 * deviation)
    tails = [
        (math.erfc(edge / (1.2 * deviation + 1e-9)) + math.erfc(edge / (1.6 * deviation + 1e-9))) / 2
        for edge in (0.5, 1.5, 2.5, 3.5)
    ]
    shares = [1 - tails[0], *(2 * [(near - far) / 2 for near, far in itertools.pairwise(tails)])]
    return -sum(share * math.log2(share) for share in shares if share > 0)


def best_step(runs: np.ndarray, correction_step: float, seen_share: float) -> tuple[float, float]:
    """The PCA layer's step that leaves the fewest bits in all, and those bits for each coefficient."""

    def cost(step: float) -> tuple[float, float]:
        rate, error = transform_cost(runs, step)
        # Stand-ins are smooth, so nearly all of the error falls on the seen samples.
        deviation = math.sqrt(error / seen_share) * step / correction_step
        return rate + seen_share * correction_bits(deviation), deviation

    steps = correction_step * 2.0 ** np.arange(-1, 14)
    best = min(steps[: np.searchsorted(steps, float(runs.max())) + 1], key=cost)
    (bits, deviation), step = min(
        (cost(step), step) for step in best * 2.0 ** np.array([-0.5, -0.25, 0, 0.25, 0.5])
    )
    if deviation < 0.5 and step > SMOOTH_STEP * correction_step:
        # Only a very smooth field allows such a step. Its errors are not Gaussian, but crowd at the edges.
        step *= (SMOOTH_STEP * correction_step / step) ** 0.65
    return step, bits


def interpolation_misses(values: np.ndarray, seen: np.ndarray | None, step: float) -> np.ndarray:
    """Runs of how many steps a least-squares prediction misses seen samples of (..., H, W) by.

    It predicts in reading order, which by the chain rule costs about what interpolation does.
    """
    values = values.reshape(-1, *values.shape[-2:])
    if len(values) > FEW_PLANES:
        return _misses(values, 0, seen, step)
    # Each of a few bands has weights of its own.
    bands = range(len(values))
    return np.concatenate([_misses(values[: band + 1], band * values[0].size, seen, step) for band in bands])


def _misses(values: np.ndarray, start: int, seen: np.ndarray | None, step: float) -> np.ndarray:
    """Among the samples from `start` on."""
    places = start + spread(values.size - start, PREDICTED_RUNS * (1 if seen is None else 16))
    places = (places if seen is None else places[seen.ravel()[places]])[:PREDICTED_RUNS]
    if len(places) < 32 or values.size < SMALLEST_FOR_PCA:
        return np.zeros((1, PREDICTED_RUN))
    near = [
        (0, 0, 0),
        (0, 0, -1),
        (0, -1, 0),
        (0, 0, -2),
        *((0, -2, x) for x in range(-2, 3)),
        *((0, -1, x) for x in (-2, -1, 1, 2)),
    ]
    near += [
        (-z, y, x)
        for z in (1, 2)
        for y in (-1, 0, 1)
        for x in (-1, 0, 1)
        if z < len(values) and (z == 1 or not y * x)
    ]
    offsets = np.array(near) @ (values[0].size, values.shape[2], 1)
    starts = (places[:, None] + np.arange(PREDICTED_RUN)).ravel()
    gathered = values.take(starts + offsets[:, None], mode="wrap").astype(np.float64) / step
    if step != 1:  # The neighbours will have been rounded.
        gathered[1:] += np.random.default_rng(0).uniform(-0.5, 0.5, gathered[1:].shape)
    wanted, known = gathered[0] - gathered[1], gathered[2:] - gathered[1]
    trust = 1 / (np.abs(known[:2]).sum(axis=0) + np.abs(wanted) / 4 + 1)
    weighted = known * trust
    gram = weighted @ weighted.T
    ridge = np.eye(len(known)) * (1e-3 + 1e-12 * gram.trace())  # In a narrow tile, neighbours coincide.
    weights = np.linalg.solve(gram + ridge, weighted @ (wanted * trust))
    return np.abs(wanted - weights @ known).reshape(-1, PREDICTED_RUN)
