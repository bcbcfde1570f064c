"""A mask: one bit for each sample of a tile, coded in the context of its neighbours' bits."""

import numpy as np

from pca_image.codec.arrays import pyramid
from pca_image.codec.arrays.pyramid import NEAREST
from pca_image.codec.arrays.tokens import code_places
from pca_image.codec.entropy.coder import Coder, Prediction

FARTHER = 8
SMALL_PASS = 2048
BATCH = 2048
SIGHTING = 16
TRUST = 128  # What a context's probabilities weigh beside a pattern's own counts.
# A context is the pass, how many nearest and farther neighbours are set, and the references' own detail.
CONTEXT_SHAPE = len(pyramid.PASSES), NEAREST + 1, FARTHER + 1, 2 * NEAREST + 1
_PLACE_VALUES = 2.0 ** np.arange(NEAREST + FARTHER, dtype=np.float32)


class Counts:
    """Of 0 and 1. Contexts learn quickly. Patterns of the neighbours see an edge's slope."""

    def __init__(self) -> None:
        _, nearest, _, detail = np.indices(CONTEXT_SHAPE).reshape(4, -1)
        likely = (3 * nearest + 2 * detail - 6).clip(1, SIGHTING - 1)
        self._by_context = 2.0 * np.stack([SIGHTING - likely, likely], axis=1)
        self._by_pattern = np.zeros((len(pyramid.PASSES) << NEAREST + FARTHER, 2))

    def code(
        self, coder: Coder, contexts: np.ndarray, patterns: np.ndarray | None, bits: np.ndarray | None
    ) -> np.ndarray:
        """Patterns know nothing of references, so a plane with those has none."""
        counts = self._by_context.take(contexts, axis=0)
        if patterns is not None:
            counts = counts * (TRUST / (counts[:, :1] + counts[:, 1:])) + self._by_pattern.take(
                patterns, axis=0
            )
        bits = coder.symbols(Prediction(counts), bits)
        np.add.at(self._by_context.reshape(-1), 2 * contexts + bits, float(SIGHTING))
        if patterns is not None:
            np.add.at(self._by_pattern.reshape(-1), 2 * patterns + bits, float(SIGHTING))
        return bits


def code_mask(coder: Coder, shape: tuple[int, ...], mask: np.ndarray | None) -> np.ndarray:
    """Codes a boolean array whose last two axes are the picture. What repeats is coded once."""
    sides = list(shape)
    for axis, side in enumerate(shape):
        first = None if mask is None else mask.take([0], axis)
        if side > 1 and coder.flag(None if mask is None else (mask == first).all()):
            sides[axis], mask = 1, first
    known = None if mask is None else mask.reshape(-1, *sides[-2:]).view(np.uint8)
    bits, counts = np.zeros(sides, np.uint8).reshape(-1, *sides[-2:]), Counts()
    for level in pyramid.levels(bits.shape):
        padded = level.padded(bits, 0)
        for number in level.passes:
            wanted = None if known is None else level.samples_in(known, number).ravel()
            _code_pass(coder, counts, padded, number, wanted)
        level.store(bits, padded)
    return np.broadcast_to(bits.view(bool).reshape(sides), shape)


def _code_pass(
    coder: Coder, counts: Counts, padded: np.ndarray, number: int, wanted: np.ndarray | None
) -> None:
    around, target = pyramid.known_neighbours(number), pyramid.samples_of(padded[0], number)
    bits, in_doubt = np.zeros(target.size, np.uint8), np.ones(target.size, bool)
    if number and len(bits) > SMALL_PASS:
        # Most samples are like all their neighbours, so only those that are not are listed.
        voters = around[: NEAREST if len(padded) > 1 else NEAREST + FARTHER]
        votes = [pyramid.samples_of(padded[0], number, offset) for offset in voters]
        votes += list(pyramid.samples_of(padded[1:], number))
        total = sum(votes[1:], votes[0]).ravel()
        bits = (total > 0).view(np.uint8)
        in_doubt = bits != (total == len(votes))
        surprises = None if wanted is None else np.flatnonzero((wanted != bits) > in_doubt)
        bits[code_places(coder, len(bits), surprises)] ^= 1

    doubtful, places = (
        np.flatnonzero(in_doubt),
        pyramid.places_of(padded.shape, number, in_doubt.reshape(target.shape)),
    )
    contexts, patterns = _contexts(padded, number, places)
    for start in range(0, len(doubtful), BATCH):
        batch = slice(start, start + BATCH)
        known = None if wanted is None else wanted[doubtful[batch]]
        bits[doubtful[batch]] = counts.code(
            coder, contexts[batch], patterns[batch] if len(padded) == 1 else None, known
        )
    target[...] = bits.reshape(target.shape)


def _contexts(padded: np.ndarray, number: int, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each place's context, and its pattern."""
    around, own = pyramid.known_neighbours(number), NEAREST + FARTHER
    offsets = [(0, *offset) for offset in around[:own]]
    offsets += [(plane, *offset) for offset in [(0, 0), *around[:NEAREST]] for plane in range(1, len(padded))]
    terms = np.zeros((4, len(offsets)), np.float32)
    terms[0, :NEAREST], terms[1, NEAREST:own], terms[3, :own] = 1, 1, _PLACE_VALUES
    terms[2, own:], terms[2, own : own + 2] = -1, NEAREST
    near = pyramid.gather(padded, places, offsets).astype(np.float32)
    nearest, farther, detail, pattern = (terms @ near).astype(np.intp)
    contexts = np.ravel_multi_index(
        (number, nearest, farther, NEAREST + np.sign(detail) * (np.abs(detail) + 1 >> 1)), CONTEXT_SHAPE
    )
    return contexts, (number << own) + pattern
