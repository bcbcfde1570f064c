"""Whole numbers, each predicted from its known neighbours and corrected by a whole number of steps.

The weights are fitted to each pass by least squares, and stored. Unknown and absent samples are NaN.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pca_image.codec.arrays import pyramid
from pca_image.codec.arrays.contexts import BIAS_SIZE, code_weights, contexts_of, logarithms
from pca_image.codec.arrays.pyramid import NEAREST
from pca_image.codec.arrays.stencil import WEIGHT_BITS, Stencil, stencil_of
from pca_image.codec.arrays.tokens import Tables
from pca_image.codec.binary import require
from pca_image.codec.entropy.coder import Coder
from pca_image.codec.entropy.integers import code_signed_list

LARGEST_WEIGHT = 4 << WEIGHT_BITS
CHUNK = 8192
LARGEST_NOTED = 1 << 18  # Of a correction, as its neighbours' context.
COARSEST = 12
FITTED_PASS = 160  # A pass with fewer samples keeps the weights that it inherits.
# For: a constant; the nearest and the farther neighbours' corrections; the nearest's distance from the
# prediction; whether any is lacking; the prediction's distance from 0 and from the top; and the
# references' corrections.
FIRST_SCALE_WEIGHTS = np.array([100, 14, 16, 12, 24, 0, 0]), np.array([100, 10, 14, 10, 20, 0, 0, 14])


class Method(NamedTuple):
    step: int
    reach: int  # Which of the stencils.
    refinement: int  # How much finer the coarse levels' steps are, since all the rest is predicted from them.

    def step_at(self, coarseness: int) -> int:
        return max(16 * self.step // (16 + self.refinement * min(coarseness, COARSEST)), 1)


class Update(NamedTuple):
    shift: int
    changes: np.ndarray  # In units of 2**shift.


class Source(NamedTuple):
    """What the writer knows."""

    values: np.ndarray
    rounding: float  # A correction is rounded up where its fraction and this make 1.
    sample_size: int
    # From differences (weights, n), their targets, the weights so far, the samples in all, and the step.
    fit_weights: Callable[[np.ndarray, np.ndarray, np.ndarray, float, int], Update | None]
    # From logarithms (features, n), the corrections, and the weights so far.
    fit_scale: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray | None]


class Pass(NamedTuple):
    stencil: Stencil
    values: np.ndarray  # The level's, padded.
    sizes: np.ndarray  # The magnitudes of their corrections.
    places: np.ndarray
    targets: np.ndarray | None
    step: int


class Weights(NamedTuple):
    prediction: np.ndarray  # A row for samples that have all their neighbours, and one for the rest.
    scale: np.ndarray


class Interpolator:
    """Codes the numbers, from 0 to `top`, of a tile (planes, height, width)."""

    def __init__(self, coder: Coder, top: int, method: Method, source: Source | None) -> None:
        self._coder, self._top, self._method, self._source = coder, top, method, source
        self._tables = Tables(coder)

    def code(self, seen: np.ndarray) -> np.ndarray:
        values, sizes = np.full(seen.shape, np.nan), np.zeros(seen.shape, np.float32)
        latest: dict[tuple, Weights] = {}
        for level in pyramid.levels(seen.shape):
            padded, padded_sizes = level.padded(values, np.nan), level.padded(sizes, 0)
            for number in level.passes:
                wanted = level.samples_in(seen, number)
                places = pyramid.places_of(padded.shape, number, wanted)
                if not len(places):
                    continue
                stencil = stencil_of(number, len(level.planes) - 1, self._method.reach)
                targets = (
                    None if self._source is None else level.samples_in(self._source.values, number)[wanted]
                )
                # A pass inherits from the last of its kind at this spacing, or else at any.
                first = Weights(stencil.first_weights, FIRST_SCALE_WEIGHTS[level.has_references])
                weights = latest.get((stencil, level.spacing)) or latest.get((stencil,)) or first
                step = self._method.step_at(level.coarseness)
                weights = self._code_pass(Pass(stencil, padded, padded_sizes, places, targets, step), weights)
                latest[stencil, level.spacing] = latest[stencil,] = weights
            level.store(values, padded)
            level.store(sizes, padded_sizes)
        return values

    def _code_pass(self, this: Pass, weights: Weights) -> Weights:
        count, source = len(this.places), self._source
        if count >= FITTED_PASS:
            weights = weights._replace(prediction=self._code_weights(this, weights.prediction))
        matrix = weights.prediction @ this.stencil.differences / (1 << WEIGHT_BITS)
        matrix[:, 0] += 1
        predicted, features = np.empty(count), np.empty((len(weights.scale), count), np.float32)
        for start in range(0, count, CHUNK):
            chunk = slice(start, start + CHUNK)
            predicted[chunk] = self._predict(this, matrix, this.places[chunk], features[:, chunk])
        centres, logs = np.rint(predicted), logarithms(features)
        # Where every unit counts, the side that the prediction leans to is the likelier one.
        step = np.copysign(1, predicted - centres) if this.step == 1 else np.float64(this.step)

        corrections = fitted = None
        if source and this.targets is not None:
            misses = (this.targets - centres) / step
            corrections = np.trunc(misses + np.copysign(source.rounding, misses))
            fitted = source.fit_scale(logs, corrections, weights.scale) if count >= FITTED_PASS else None
        if count >= FITTED_PASS and self._coder.flag(None if source is None else fitted is not None):
            weights = weights._replace(scale=code_weights(self._coder, weights.scale, fitted))
        corrections = self._tables.code(contexts_of(weights.scale, logs), corrections)
        centres += corrections * step
        this.values.ravel()[this.places] = centres.clip(0, self._top, out=centres)
        this.sizes.ravel()[this.places] = np.minimum(np.abs(corrections), LARGEST_NOTED).astype(np.float32)
        return weights

    def _code_weights(self, this: Pass, weights: np.ndarray) -> np.ndarray:
        updates: list[Update | None] = [None, None]
        if self._source and this.targets is not None:
            stride = len(this.places) // self._source.sample_size | 1
            near, lacking = this.stencil.neighbours(this.values, this.places[::stride])
            differences, wanted = this.stencil.differences @ near, this.targets[::stride] - near[0]
            for row, columns in enumerate([np.delete(np.arange(len(wanted)), lacking), lacking]):
                some = differences.take(columns, axis=1), wanted[columns]
                updates[row] = self._source.fit_weights(*some, weights[row], stride * len(columns), this.step)
        weights = weights.copy()
        for row, update in zip(weights, updates, strict=True):
            if self._coder.flag(None if self._source is None else update is not None):
                shift = self._coder.number(WEIGHT_BITS, None if update is None else update.shift)
                row += (
                    code_signed_list(self._coder, len(row), None if update is None else update.changes)
                    << shift
                )
        require(np.abs(weights).max() <= LARGEST_WEIGHT, "a weight in it is out of range")
        return weights

    def _predict(
        self, this: Pass, matrix: np.ndarray, places: np.ndarray, features: np.ndarray
    ) -> np.ndarray:
        """Also fills in the sizes that the contexts come from."""
        near, lacking = this.stencil.neighbours(this.values, places)
        predicted = matrix[0] @ near
        predicted[lacking] = matrix[1] @ near.take(lacking, axis=1)
        centres = np.rint(predicted.clip(0, self._top, out=predicted))
        references = [(plane, 0, 0) for plane in range(1, len(this.sizes))]
        sizes = pyramid.gather(this.sizes, places, this.stencil.offsets[: 3 * NEAREST] + references)
        features[0], features[4], features[4, lacking] = BIAS_SIZE, 1, 2
        features[1:3] = _MEANS @ sizes[: 3 * NEAREST] + np.float32(1 / 8)
        features[3] = (np.abs(near[:NEAREST] - centres).sum(axis=0) / this.step + 1 / 2) / NEAREST
        features[5], features[6] = centres / this.step + 1, (self._top - centres) / this.step + 1
        if references:
            features[7] = (sizes[-2] + sizes[-1] + 1) / 2
        return predicted


_MEANS = np.array([[1 / 4] * 4 + [0] * 8, [0] * 4 + [1 / 8] * 8], np.float32)
