"""The range coder in plain Python, as docs/format.md specifies it.

It writes and reads the same words as `compiled_range_coder`, which is faster but cannot be installed
everywhere.
"""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import repeat

import numpy as np

from pca_image.errors import FormatError

PRECISION = 24
TOTAL = 1 << PRECISION
WORD_BITS = 32
WORD_LIMIT = 1 << WORD_BITS
STATE_LIMIT = 1 << 2 * WORD_BITS
INVALID = "the file is damaged: a coded stream is invalid"


def interval_edges(probabilities: np.ndarray) -> np.ndarray:
    """(n, symbols + 1) edges that share out TOTAL, and leave no symbol an empty interval."""
    count, symbols = probabilities.shape
    sums = np.zeros((count, symbols + 1))
    np.cumsum(probabilities, axis=1, dtype=np.float64, out=sums[:, 1:])
    edges = (sums * ((TOTAL - symbols) / sums[:, -1:])).astype(np.int32) + np.arange(
        symbols + 1, dtype=np.int32
    )
    edges[:, -1] = TOTAL
    return edges


class RangeEncoder:
    def __init__(self) -> None:
        self._low, self._range = 0, STATE_LIMIT - 1
        self._words: list[int] = []

    def categorical(self, probabilities: np.ndarray, symbols: np.ndarray) -> None:
        edges, rows = interval_edges(probabilities), np.arange(len(symbols))
        self._narrow(edges[rows, symbols], edges[rows, symbols + 1])

    def run(self, table: np.ndarray, symbols: np.ndarray) -> None:
        edges = interval_edges(table[None])[0]
        self._narrow(edges[symbols], edges[symbols + 1])

    def uniform(self, sizes: np.ndarray, values: np.ndarray) -> None:
        widths = TOTAL // sizes
        self._narrow(values * widths, np.where(values + 1 < sizes, (values + 1) * widths, TOTAL))

    def words(self) -> np.ndarray:
        """Ends the stream on a point that stays in the last interval, whatever words follow it."""
        if self._range < STATE_LIMIT - 1:
            point = self._carried(self._low + WORD_LIMIT - 1)
            self._words.append(point >> WORD_BITS)
            if (self._low + self._range) % STATE_LIMIT >> WORD_BITS == self._words[-1]:
                self._words.append(0)
        return np.array(self._words, np.uint32)

    def _narrow(self, starts: np.ndarray, ends: np.ndarray) -> None:
        low, span = self._low, self._range
        for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
            scale = span >> PRECISION
            low, span = low + scale * start, scale * (end - start)
            if low >= STATE_LIMIT:
                low = self._carried(low)
            if span < WORD_LIMIT:
                word, low = divmod(low << WORD_BITS, STATE_LIMIT)
                self._words.append(word)
                span <<= WORD_BITS
        self._low, self._range = low, span

    def _carried(self, point: int) -> int:
        """Hands what overflows the state to the words that are already written."""
        if point < STATE_LIMIT:
            return point
        index = -1
        while self._words[index] == WORD_LIMIT - 1:
            self._words[index] = 0
            index -= 1
        self._words[index] += 1
        return point - STATE_LIMIT


class RangeDecoder:
    def __init__(self, words: np.ndarray) -> None:
        self._words = iter(words.tolist())
        self._point = next(self._words, 0) << WORD_BITS | next(self._words, 0)
        self._range = STATE_LIMIT - 1

    def categorical(self, probabilities: np.ndarray) -> np.ndarray:
        edges, width = interval_edges(probabilities).ravel().data, probabilities.shape[1] + 1
        return self._symbols(edges[first : first + width] for first in range(0, len(edges), width))

    def run(self, table: np.ndarray, count: int) -> np.ndarray:
        return self._symbols(repeat(interval_edges(table[None])[0].tolist(), count))

    def uniform(self, sizes: np.ndarray) -> np.ndarray:
        return self._symbols(map(_even_edges, sizes.tolist()))

    def _symbols(self, rows: Iterable[Sequence[int]]) -> np.ndarray:
        """One symbol for each row of edges."""
        point, span, symbols = self._point, self._range, []
        for edges in rows:
            scale = span >> PRECISION
            if point < (first := scale * edges[1]):  # The first symbol is by far the commonest.
                span = first
                symbols.append(0)
            elif (quantile := point // scale) < TOTAL:
                symbol = bisect_right(edges, quantile) - 1
                point, span = point - scale * edges[symbol], scale * (edges[symbol + 1] - edges[symbol])
                symbols.append(symbol)
            else:
                raise FormatError(INVALID)
            if span < WORD_LIMIT:
                point, span = point << WORD_BITS | next(self._words, 0), span << WORD_BITS
        self._point, self._range = point, span
        return np.array(symbols, np.int32)


@lru_cache(maxsize=64)
def _even_edges(size: int) -> Sequence[int]:
    width = TOTAL // size
    return range(0, TOTAL + 1, width) if width * size == TOTAL else [*range(0, size * width, width), TOTAL]
