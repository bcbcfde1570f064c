"""Codes each patch's k, and then its top k coefficients: format 2's coder for adaptive tiles.

With every k known, a patch needs nothing more from its neighbours. So a pass takes the next few ranks of
every patch that has them, and costs little beyond its tokens.
"""

from functools import cache
from itertools import pairwise

import numpy as np

from pca_image.codec.binary import require
from pca_image.codec.entropy.coder import Coder
from pca_image.codec.entropy.coefficients import LARGEST_PATCH, MAP_MARGIN, MAP_WIDTH, PatchSet, last_ranks
from pca_image.codec.entropy.integers import TOKENS, code_bits, code_remainders, code_signs, tokens_of
from pca_image.codec.entropy.network import feature_rows, log_scale

K_CLASSES = 24  # Half octaves, which plain bits divide further.
_K_BITS = np.maximum((np.arange(K_CLASSES) >> 1) - 1, 0)
_K_START = np.cumsum(1 << _K_BITS) - (1 << _K_BITS)
_TURNS = np.array([[0, 3, 2, 3, 1, 3, 2, 3], [4, 5, 4, 5, 4, 5, 4, 5]])  # First channel, secondary ones.

# The places on the context map that a token sees, nearest first. Only the larger network sees them all.
_NEARBY = [(0, -1), (-1, 0), (-1, -1), (0, -2), (-2, 0), (-1, 1), (1, -1), (0, 1), (1, 0)]
_NEARBY += [(-1, -2), (-2, -1), (-2, 1), (1, -2), (-2, -2), (0, -3), (-3, 0), (1, 1), (0, -4), (-4, 0)]
_NEARBY_STARTS = [MAP_MARGIN + down * MAP_WIDTH + across for down, across in _NEARBY]
FEW_NEARBY = 3
_LINES = np.indices((MAP_WIDTH, MAP_WIDTH)).reshape(2, -1) + np.array([[0], [MAP_WIDTH]])
_LEVEL = np.minimum(log_scale(np.arange(TOKENS) + 1), 31).astype(np.int8)
_TO_GO = np.concatenate([[-32], log_scale(np.arange(1, LARGEST_PATCH))]).astype(np.int8)


def code_top_k(coder: Coder, patches: PatchSet, wanted: np.ndarray | None) -> np.ndarray:
    """Codes flat whole-number coefficients, as float32, with 0 at each patch's rank 0."""
    coder.topic = "coefficients"
    ks = _code_ks(coder, patches, None if wanted is None else last_ranks(wanted, patches.limit))
    values = np.zeros(patches.limit.sum(), np.float32) if wanted is None else wanted
    if ks.any():
        index, tokens = _code_tokens(coder, patches, ks, wanted)
        kept = np.flatnonzero(tokens != 0)
        index, tokens = index.take(kept), tokens.take(kept)
        known = None if wanted is None else wanted.take(index)
        magnitudes = code_remainders(coder, tokens, None if known is None else np.abs(known).astype(np.int64))
        values[index] = code_signs(coder, magnitudes, known)
    return values


def _code_ks(coder: Coder, patches: PatchSet, wanted: np.ndarray | None) -> np.ndarray:
    """In turns, so that most patches can follow some of their neighbours."""
    ks = np.zeros(len(patches.limit), int)
    seen = np.zeros((len(ks), 4), np.int16)  # Once a patch has its k: 8, and the features of that k.
    turn_of = _TURNS[patches.secondary.astype(int), np.arange(len(ks)) % _TURNS.shape[1]]
    for turn in range(_TURNS.max() + 1):
        if not len(now := np.flatnonzero(turn_of == turn)):
            continue
        around = seen.take(patches.neighbours.take(now, axis=1), axis=0)
        sums = around.sum(axis=0, dtype=np.int16).T
        features = feature_rows(
            patches.hints.take(now, axis=0).T,
            sums[0],
            8 * sums[1:] // np.maximum(sums[0], 8),
            around.max(axis=0).T[2],
            seen.take(patches.guide.take(now), axis=0).T[1:3],
        )
        known = None if wanted is None else wanted.take(now)
        classes = coder.choice(
            "k", features, None if known is None else _K_START.searchsorted(known, "right") - 1
        )
        start, sizes = _K_START.take(classes), patches.limit.take(now)
        ks[now] = k = start + code_bits(
            coder, _K_BITS.take(classes), None if known is None else known - start
        )
        require((k < sizes).all(), "a patch has more coefficients than pixels")
        seen[now] = np.array([0 * k + 8, *_k_features(k, sizes), 32 * (k == 0)]).T
    return ks


def _k_features(ks: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The logarithms of k, and of the share of the patch's components that it stands for."""
    return log_scale(ks + 1), log_scale(ks * LARGEST_PATCH // sizes + 16) - 32


def _code_tokens(
    coder: Coder, patches: PatchSet, ks: np.ndarray, wanted: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """The flat index of each token, and the tokens."""
    places, component_features = (np.concatenate(part) for part in zip(*patches.scans, strict=True))
    scan_sizes = np.array([len(scan.places) for scan in patches.scans])
    first_component = (np.cumsum(scan_sizes) - scan_sizes).take(patches.scan)
    first_value = np.cumsum(patches.limit) - patches.limit
    log_k, share = _k_features(ks, patches.limit)
    around = share.take(patches.neighbours)
    of_neighbours = around.sum(axis=0) >> 3, around.max(axis=0), share.take(patches.guide)
    shared = coder.share("coefficient", feature_rows(patches.hints.T, log_k, share, *of_neighbours))

    context_map = np.zeros(patches.map_size + 2 * MAP_MARGIN, np.int8)
    thorough = bool(coder.family)  # Conditional tiles take the time for more features.
    nearby = [context_map[start:] for start in _NEARBY_STARTS[: None if thorough else FEW_NEARBY]]
    # For each patch, a running mean of the tokens in each row and each column of its frequencies. The pass
    # that last changed one lies in its high byte, so that `maximum` prefers the new to the old.
    means = np.zeros(len(ks) * 2 * MAP_WIDTH, np.int16)
    component_features = component_features.T[0 if thorough else 2 :].copy()  # Orientation adds little.
    live, coded = np.arange(len(ks)), []
    for number, (start, end) in enumerate(_bands(), 1):
        if not len(live := live[ks.take(live) >= start]):
            break
        patch, rank = _members(live, ks, start, end)
        component = first_component.take(patch) + rank
        within, index = places.take(component), first_value.take(patch) + rank
        place, line = patches.place.take(patch) + within, _LINES.take(within, axis=1)
        line = np.add(line, patch * (2 * MAP_WIDTH), out=line).ravel()

        features = np.empty((4 + len(component_features) + len(nearby), len(patch)), np.int8)
        features[:2] = means.take(line).reshape(2, -1)
        features[2], features[3] = _TO_GO.take(ks.take(patch) - rank), _TO_GO[start]
        component_features.take(component, axis=1, out=features[4 : -len(nearby)], mode="wrap")
        for row, shifted_map in zip(features[-len(nearby) :], nearby, strict=True):
            shifted_map.take(place, out=row, mode="wrap")  # The default mode would copy.
        if thorough:
            features = np.vstack([features, _means_around(patches, means, patch, line)])
        known = None if wanted is None else tokens_of(np.abs(wanted.take(index)).astype(np.int64))
        tokens = coder.choice("coefficient", features.T, known, shared.at(patch))

        levels = _LEVEL.take(tokens)
        context_map[MAP_MARGIN:][place] = 2 * levels + 4  # 0 stays free to mean "not coded yet".
        np.maximum.at(
            means, line, (features[:2] - (features[:2] + 3 >> 2) + levels + np.int16(number << 8)).ravel()
        )
        coded.append((index, tokens))
    index, tokens = (np.concatenate(part) for part in zip(*coded, strict=True))
    return index, tokens


def _means_around(patches: PatchSet, means: np.ndarray, patch: np.ndarray, line: np.ndarray) -> np.ndarray:
    """(10, tokens): the means that other patches have at each token's frequency.

    Edges run on, so these are the columns of those above and below, and the rows of those to each side.
    The guide shows both.
    """
    features = np.empty((10, len(patch)), np.int8)
    others = [*patches.neighbours, patches.guide]
    rows = iter(features)
    for axis, numbers in (1, (0, 1, 2, 3, 8)), (0, (4, 5, 6, 7, 8)):
        octaves = 2 - (patches.hints[:, axis] >> 3)  # Below the longest side.
        frequency = line.reshape(2, -1)[axis] % MAP_WIDTH << octaves.take(patch)
        for number in numbers:
            other = others[number].take(patch)
            next(rows)[:] = means.take((2 * other + axis) * MAP_WIDTH + (frequency >> octaves.take(other)))
    return features


@cache
def _bands() -> list[tuple[int, int]]:
    """A band is a sixth as wide as all before it, and a third once few patches are left."""
    edges = [1]
    while edges[-1] < LARGEST_PATCH:
        edges.append(edges[-1] + max(edges[-1] // (6 if edges[-1] < 128 else 3), 1))
    return list(pairwise(edges))


def _members(live: np.ndarray, ks: np.ndarray, start: int, end: int) -> tuple[np.ndarray, np.ndarray | int]:
    """The patch and the rank of each token in a band."""
    if end == start + 1:
        return live, start
    widths = np.minimum(ks.take(live) + 1, end) - start
    ends = widths.cumsum()
    return live.repeat(widths), np.arange(start, start + ends[-1]) - (ends - widths).repeat(widths)
