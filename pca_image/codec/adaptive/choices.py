"""Local PCA: the bases that a tile offers, and which one each patch names.

Choice 0 is the main basis of the patch's channel and shape: PCA fitted to this tile, which is the
cosine basis where no rotation pays. 1 to DIRECTIONS are built in, by edge direction. Later choices are
further bases fitted to this tile.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np

from pca_image.codec.adaptive.bases import DIRECTIONS, Basis, RotationFit, code_rotation_fit
from pca_image.codec.adaptive.layout import LOG_SIDES, Leaves, signed_log
from pca_image.codec.adaptive.partition import SHAPE_INDEX, SHAPES
from pca_image.codec.adaptive.spectrum import SpectrumFit, code_spectrum_fit
from pca_image.codec.binary import require
from pca_image.codec.entropy.coder import Coder
from pca_image.codec.entropy.integers import code_count
from pca_image.codec.entropy.network import feature_rows, log_scale, power_scale
from pca_image.codec.model import Model
from pca_image.codec.patches import Shape

FIRST_LOCAL = 1 + DIRECTIONS
MOST_LOCAL = 32
CHOICES = FIRST_LOCAL + MOST_LOCAL
MOST_FIT_ENTRIES = 1 << 23  # In all of a tile's fitted bases: it bounds a reader's time and memory.

# Directions wrap around, so they are averaged as waves: cosine and sine of 1, 2 and 4 times the angle.
_ANGLES = np.outer([1, 2, 4], np.arange(DIRECTIONS)) * (2 * np.pi / DIRECTIONS)
WAVES = np.zeros((CHOICES, 6), np.int16)
WAVES[1:FIRST_LOCAL] = np.rint(8 * np.vstack([np.cos(_ANGLES), np.sin(_ANGLES)])).T
_VOTES = np.hstack([8 * np.eye(2, dtype=np.int16)[np.minimum(np.arange(CHOICES), 1)], WAVES])
_TURNS = np.array([0, 3, 2, 3, 1, 3, 2, 3, 1, 3, 2, 3, 1, 3, 2, 3])


class BasisKey(NamedTuple):
    channel: int
    shape: Shape
    choice: int


Fit = RotationFit | SpectrumFit
Fits = dict[BasisKey, Fit]


def basis_of(key: BasisKey, fits: Fits, model: Model) -> Basis:
    return fits[key].basis if key in fits else model.basis(key.shape, key.choice)


def code_fits(coder: Coder, channels: int, model: Model, wanted: Fits | None) -> Fits:
    """Codes the fitted bases, in the order of their keys."""
    coder.topic = "bases"
    count = code_count(coder, None if wanted is None else len(wanted))
    require(count <= channels * len(SHAPES) * (1 + MOST_LOCAL), "a tile has too many bases")
    fits: Fits = {}
    entries = 0
    for wanted_key in [None] * count if wanted is None else sorted(wanted):
        coder.topic = "bases"
        key = coder.topic = _code_key(coder, channels, fits, wanted_key)
        fits[key] = _code_fit(coder, key, model, None if wanted is None else wanted[key])
        entries += matrix_entries(fits[key])
        require(entries <= MOST_FIT_ENTRIES, "a tile's bases are too large")
    return fits


def _code_key(coder: Coder, channels: int, earlier: Fits, key: BasisKey | None) -> BasisKey:
    channel = coder.number(channels - 1, None if key is None else key.channel)
    shape = SHAPES[coder.number(len(SHAPES) - 1, None if key is None else SHAPES.index(key.shape))]
    if not coder.flag(None if key is None else key.choice > 0):
        return BasisKey(channel, shape, 0)
    choice = max([FIRST_LOCAL] + [other.choice + 1 for other in earlier if other[:2] == (channel, shape)])
    require(choice < CHOICES, "a patch shape has too many bases")
    return BasisKey(channel, shape, choice)


def matrix_entries(fit: Fit) -> int:
    return (fit.shape[0] * fit.shape[1] if isinstance(fit, SpectrumFit) else fit.start.support) ** 2


def _code_fit(coder: Coder, key: BasisKey, model: Model, fit: Fit | None) -> Fit:
    if key.choice and coder.flag(None if fit is None else isinstance(fit, SpectrumFit)):
        assert not isinstance(fit, RotationFit)
        return code_spectrum_fit(coder, key.shape, fit)
    assert not isinstance(fit, SpectrumFit)
    start = 0
    if key.choice and (stride := model.direction_stride(key.shape)):
        index = coder.number(DIRECTIONS // stride, None if fit is None else -(-fit.start_choice // stride))
        start = index and 1 + (index - 1) * stride
    return code_rotation_fit(coder, model.basis(key.shape, start), start, fit)


def code_choices(
    coder: Coder, model: Model, fits: Fits, leaves: Leaves, wanted: np.ndarray | None
) -> np.ndarray:
    """Codes the choice of each of the `leaves`."""
    coder.topic = "choices"
    channel, node, neighbours, guide, contrast = leaves
    choices = np.zeros(len(node), int)
    if not coder.flag(None if wanted is None else wanted.any()):
        return choices
    shape_index = SHAPE_INDEX.take(node)
    stride = np.array([model.direction_stride(shape) for shape in SHAPES]).take(shape_index)
    for (in_channel, shape), count in Counter(key[:2] for key in fits if key.choice).items():
        group = np.flatnonzero((channel == in_channel) & (shape_index == SHAPES.index(shape)))
        choices[group] = _code_local_choices(
            coder, count, len(group), None if wanted is None else wanted[group]
        )
    has_options = (stride > 0) & (choices == 0)

    votes = np.zeros((len(node), _VOTES.shape[1]), np.int16)  # All 0 until a patch has chosen.
    tally, voters = np.zeros(_VOTES.shape[1], int), 4
    turn_of = _TURNS.take(np.arange(len(node)) % len(_TURNS))
    for turn in range(_TURNS.max() + 1):
        if not len(now := np.flatnonzero(has_options & (turn_of == turn))):
            continue
        around = neighbours.take(now, axis=1)
        near = votes.take(around, axis=0)
        sides = LOG_SIDES.take(node.take(now), axis=1)
        features = feature_rows(
            sides,
            (LOG_SIDES.take(node.take(around), axis=1).sum(axis=1) >> 2) - 2 * sides,
            16 * (channel.take(now) > 0),
            near[:4].sum(axis=0).T,
            near[4:].sum(axis=0).T,
            2 * votes.take(guide.take(now), axis=0).T,
            (8 * tally // voters)[:, None].repeat(len(now), axis=1),
            _edge_features(contrast.take(now, axis=1)),
        )
        known = None if wanted is None else wanted.take(now)
        rows = np.flatnonzero(coder.choice("kind", features, None if known is None else known > 0))
        strides = stride.take(now[rows])
        prediction = coder.predict("direction", features[rows])
        prediction.probabilities[np.arange(DIRECTIONS) % strides[:, None] != 0] = 0
        direction = coder.symbols(prediction, None if known is None else known[rows] - 1)
        require(not (direction % strides).any(), "a patch names a direction that its shape does not have")
        choices[now[rows]] = 1 + direction

        votes[now] = _VOTES.take(choices.take(now), axis=0)
        tally, voters = tally + np.bincount(choices.take(now), minlength=CHOICES) @ _VOTES, voters + len(now)
    return choices


def _code_local_choices(coder: Coder, bases: int, patches: int, wanted: np.ndarray | None) -> np.ndarray:
    """Codes which local basis each patch of one channel and shape names, or 0, by how often each is named."""
    symbols = None if wanted is None else np.maximum(wanted - FIRST_LOCAL + 1, 0)
    octaves = None if symbols is None else log_scale(np.bincount(symbols, minlength=bases + 1) + 1) + 4 >> 3
    probabilities = power_scale(8 * coder.uniform(np.full(bases + 1, 20), octaves))
    symbols = coder.run(probabilities, patches, symbols)
    return (symbols + FIRST_LOCAL - 1) * (symbols > 0)


def _edge_features(contrast: np.ndarray) -> np.ndarray:
    """The means around a patch, and the direction of their slope as waves."""
    pairs = (contrast[0::2] + contrast[1::2] >> 6).clip(-4096, 4096)
    down, across = pairs[1] - pairs[0], pairs[3] - pairs[2]
    strength = down * down + across * across + 64
    cos, sin = 32 * (across * across - down * down) // strength, 64 * across * down // strength
    return np.vstack([signed_log(contrast), cos, sin, cos * cos - sin * sin >> 5, cos * sin >> 4])
