"""Signed whole numbers under probabilities that adapt, with one table for each expected magnitude."""

from functools import cache

import numpy as np

from pca_image.codec.binary import require
from pca_image.codec.entropy.coder import Coder
from pca_image.codec.entropy.integers import code_bits

CONTEXTS = 120
PER_OCTAVE = 3
CONTEXT_OF_ONE = 27
_context = np.arange(CONTEXTS) - CONTEXT_OF_ONE
EXPECTED = np.ldexp(np.array([1, 1.25, 1.5625])[_context % PER_OCTAVE], _context // PER_OCTAVE)


def fold(values: np.ndarray) -> np.ndarray:
    """0, 1, -1, 2, -2... become 0, 1, 2, 3, 4..."""
    return 2 * np.abs(values) - (values > 0)


def unfold(folded: np.ndarray) -> np.ndarray:
    return (folded + 1 >> 1) * (2 * (folded & 1) - 1)


# The first 16 folded numbers are tokens, and then each octave has four.
PLAIN_TOKENS = 16
TOKEN_BITS = np.concatenate([np.zeros(PLAIN_TOKENS, np.int64), np.arange(2, 31).repeat(4)])
TOKEN_START = np.cumsum(1 << TOKEN_BITS) - (1 << TOKEN_BITS)
TOKENS = len(TOKEN_BITS)
_FOLDED = fold(np.arange(-PLAIN_TOKENS, PLAIN_TOKENS + 1, dtype=np.int32))
_UNFOLDED = unfold(TOKEN_START)

SIGHTING = 4096  # What one coded number adds to its token's count.
PRIOR_SIGHTINGS = 64
MOST_SIGHTINGS = 4096  # After so many, a table's counts are halved, so that it follows the data.
BATCH = 1 << 15
FEW = 8192  # A table takes time to set up, so fewer numbers share one for each octave.
_BY_OCTAVE = (np.arange(CONTEXTS) // PER_OCTAVE * PER_OCTAVE + 1).astype(np.uint8)


def context_of(magnitude: float | np.ndarray) -> np.ndarray:
    """The first context that expects at least this mean magnitude."""
    return np.searchsorted(EXPECTED[:-1], magnitude).astype(np.uint8)


@cache
def prior_counts() -> np.ndarray:
    """(contexts, tokens): geometric magnitudes with the expected mean, and a little of a far heavier tail."""
    mean = EXPECTED[:, None]
    not_zero = mean / (mean + 0.4 + 0.6 / (1 + mean))
    edges = np.append(TOKEN_START[1:], 2 * TOKEN_START[-1]) - 1

    def beyond(magnitude: np.ndarray) -> np.ndarray:
        geometric, ratio = np.ones((CONTEXTS, TOKENS)), 1 - not_zero / mean
        for bit in range(34):  # A power by squaring, since numpy's own differs between machines.
            geometric, ratio = np.where(magnitude >> bit & 1, geometric * ratio, geometric), ratio * ratio
        heavy = (1 + mean) / (1 + mean + magnitude)
        return not_zero * (0.97 * geometric + 0.03 * (heavy * heavy))

    tails = (beyond(edges >> 1) + beyond(edges + 1 >> 1)) / 2
    return np.floor(-np.diff(tails, prepend=1) * (PRIOR_SIGHTINGS * SIGHTING))


class Tables:
    """The counts of tokens in each context, which writer and reader keep in step."""

    def __init__(self, coder: Coder) -> None:
        self._coder, self._counts, self._sightings = coder, prior_counts().copy(), [0] * CONTEXTS

    def code(self, contexts: np.ndarray, values: np.ndarray | None) -> np.ndarray:
        """Codes one number, below 2**32 in magnitude, for each of the uint8 `contexts`."""
        if len(contexts) < FEW:
            contexts = _BY_OCTAVE.take(contexts)
        if values is None:
            values = np.empty(len(contexts), np.int64)
            for start in range(0, len(contexts), BATCH):
                self._read(contexts[start : start + BATCH], values[start : start + BATCH])
        else:
            for start in range(0, len(contexts), BATCH):
                self._write(contexts[start : start + BATCH], values[start : start + BATCH])
        return values

    def _write(self, contexts: np.ndarray, values: np.ndarray) -> None:
        """Numbers go in order of context, since a run under one table codes several times faster."""
        values = values.take(contexts.argsort(kind="stable")).astype(np.int64)
        tokens = _FOLDED.take(values + PLAIN_TOKENS, mode="clip")
        wide = np.flatnonzero(tokens >= PLAIN_TOKENS)
        if len(wide):
            folded = fold(values[wide])
            tokens[wide] = wide_tokens = np.searchsorted(TOKEN_START, folded, "right") - 1
        self._code_tokens(contexts, tokens)
        if len(wide):
            code_bits(self._coder, TOKEN_BITS[wide_tokens], folded - TOKEN_START[wide_tokens])

    def _read(self, contexts: np.ndarray, out: np.ndarray) -> None:
        tokens = self._code_tokens(contexts, None)
        values = _UNFOLDED.take(tokens)
        if len(wide := np.flatnonzero(tokens >= PLAIN_TOKENS)):
            tokens = tokens[wide]
            values[wide] = unfold(TOKEN_START[tokens] + code_bits(self._coder, TOKEN_BITS[tokens], None))
        out[contexts.argsort(kind="stable")] = values

    def _code_tokens(self, contexts: np.ndarray, tokens: np.ndarray | None) -> np.ndarray:
        sizes = np.bincount(contexts)
        used, runs, start = np.flatnonzero(sizes), [], 0
        sizes = sizes[used]
        for context, size in zip(used.tolist(), sizes.tolist(), strict=True):
            table = self._counts[context]
            known = None if tokens is None else tokens[start : start + size]
            runs.append(self._coder.run(table, size, known))
            start += size
            self._sightings[context] += size
            if self._sightings[context] > MOST_SIGHTINGS:
                np.ceil(table / 2, out=table)
                self._sightings[context] = 0
        tokens = np.concatenate(runs)
        places = np.arange(0, len(used) * TOKENS, TOKENS).repeat(sizes)
        places += tokens
        self._counts[used] += SIGHTING * np.bincount(places, minlength=len(used) * TOKENS).reshape(-1, TOKENS)
        return tokens


def code_wide(coder: Coder, count: int, values: np.ndarray | None) -> np.ndarray:
    """Codes any int64, each as its length and sign, and then its bits."""
    heads = magnitudes = None
    if values is not None:
        magnitudes = np.where(values < 0, ~values, values)
        heads = 2 * np.array([value.bit_length() for value in magnitudes.tolist()]) + (values < 0)
    widths, signs = np.divmod(coder.uniform(np.full(count, 128), heads).astype(np.int64), 2)
    return code_bits(coder, widths, magnitudes) ^ -signs


def code_places(coder: Coder, size: int, places: np.ndarray | None) -> np.ndarray:
    """Codes a few rising places below `size`, by the gaps between them."""
    length = coder.number(size.bit_length(), None if places is None else len(places).bit_length())
    if not length:
        return np.zeros(0, np.int64)
    rest = code_bits(coder, np.array([length - 1]), None if places is None else np.array([len(places)]))
    count = (1 << length - 1) + int(rest[0])
    require(count <= size, "it lists more samples than it has")
    gaps = None if places is None else unfold(np.diff(places, prepend=-1) - 1)
    places = np.cumsum(fold(Tables(coder).code(np.full(count, context_of(size / count / 2)), gaps)) + 1) - 1
    require(places[-1] < size, "it lists a sample past its end")
    return places
