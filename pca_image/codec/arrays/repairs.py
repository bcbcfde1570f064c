"""The end of a tile: the writer checks its promise on the very samples that a reader will have."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pca_image.codec.arrays.numbering import keys_of, samples_of_keys
from pca_image.codec.arrays.tokens import CONTEXT_OF_ONE, CONTEXTS, PER_OCTAVE, Tables, code_places
from pca_image.codec.entropy.coder import Coder
from pca_image.codec.entropy.integers import code_bits

LEAST_MISSES, LEAST_MISSED_SHARE = 64, 1 / 256
FARTHEST_KEY = 1 << 31


class Promise(NamedTuple):
    samples: np.ndarray
    broken_at: Callable[[np.ndarray], np.ndarray]  # The places where rebuilt samples are too far from those.


def code_repairs(
    coder: Coder, samples: np.ndarray, seen_places: Callable[[], slice | np.ndarray], promise: Promise | None
) -> None:
    """Mends `samples` in place."""
    coder.topic = "exact"
    wrong = None if promise is None else promise.broken_at(samples)
    if samples.dtype.kind == "f":
        misses = None if promise is None or wrong is None else _misses(samples, promise.samples, wrong)
        if coder.flag(None if misses is None else len(misses) > 0):
            _code_last_bits(coder, samples.ravel(), seen_places(), misses)
            wrong = None if promise is None else promise.broken_at(samples)
    if len(places := code_places(coder, samples.size, wrong)):
        known = None if promise is None else promise.samples.ravel()[places]
        samples.ravel()[places] = _code_whole_samples(coder, len(places), samples.dtype, known)


def _misses(samples: np.ndarray, wanted: np.ndarray, wrong: np.ndarray) -> np.ndarray:
    """How many keys each sample is off by, or nothing if a list of the wrong ones is cheaper."""
    some = keys_of(wanted.ravel()[wrong]) - keys_of(samples.ravel()[wrong])
    some[(some < -FARTHEST_KEY) | (some > FARTHEST_KEY)] = 0
    if np.count_nonzero(some) < LEAST_MISSES + samples.size * LEAST_MISSED_SHARE:
        return some[:0]
    misses = np.zeros(samples.size, np.int64)
    misses[wrong] = some
    return misses


def _code_last_bits(
    coder: Coder, samples: np.ndarray, seen: slice | np.ndarray, misses: np.ndarray | None
) -> None:
    """Floats on a grid miss by what their source's arithmetic rounded, which is more keys nearer to 0."""
    keys = keys_of(samples)[seen]
    octaves = np.abs(keys) >> np.finfo(samples.dtype).nmant
    contexts = np.minimum(CONTEXT_OF_ONE + PER_OCTAVE * (octaves.max(initial=0) - octaves - 1), CONTEXTS - 1)
    keys += Tables(coder).code(contexts.astype(np.uint8), None if misses is None else misses[seen])
    samples[seen] = samples_of_keys(keys, samples.dtype)


def _code_whole_samples(coder: Coder, count: int, dtype: np.dtype, samples: np.ndarray | None) -> np.ndarray:
    unsigned = f"u{dtype.itemsize}"
    known = None if samples is None else samples.view(unsigned).astype(np.int64)
    # Most often they are all one value, such as the zero with a sign.
    if coder.flag(None if known is None else (known == known[0]).all()):
        count = 1
    bits = code_bits(coder, np.full(count, 8 * dtype.itemsize), None if known is None else known[:count])
    return bits != 0 if dtype.kind == "b" else bits.astype(unsigned).view(dtype)
