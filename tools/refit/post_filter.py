"""Fits the networks that set the gains of the post-filter, to the error of really decoded pictures."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from pca_image.codec.adaptive.decoding import rebuild_planes
from pca_image.codec.adaptive.fitted_filter import apply_fitted_filter, built_in_weights
from pca_image.codec.adaptive.partition import CELL
from pca_image.codec.adaptive.post_filter import (
    BASIS,
    LEVELS,
    SIDE,
    TWO_CHANNELS,
    Stage,
    add_correction,
    describe_cells,
    to_scores,
)
from pca_image.codec.adaptive.tile import Tile
from pca_image.codec.model import Model
from pca_image.codec.overlap import sum_over_grids
from pca_image.codec.patches import cosines
from pca_image.pca import PCA
from tools.refit.learning import Perceptron

# For each network: its hidden layers, and its training steps.
NETWORKS = {
    "first quick": ([24], 10000),
    "later quick": ([16], 6000),
    "later quickest": ([16], 6000),
    "first": ([48], 8000),
    "later": ([24], 3000),
    "first thorough": ([128, 96], 8000),
    "later thorough": ([64, 48], 2500),
}
CROP, CROPS = 56, 8
RATE = 0.01


class Example(NamedTuple):
    """Decoded planes (channels, H, W) in steps, their errors, and how the cells were coded."""

    errors: np.ndarray  # In half precision, since hundreds are held at once.
    decoded: np.ndarray
    cells: np.ndarray


def example(planes: np.ndarray, tile: Tile) -> Example:
    cells, decoded = describe_cells(tile), rebuild_planes(tile)
    return Example((decoded - planes).astype(np.float16), decoded.copy(), cells)


def fit_basis(examples: list[Example]) -> np.ndarray:
    """The constant, then the principal components of short runs of a photograph's rows and columns."""
    planes = [example.decoded[0] - example.errors[0] for example in examples]
    runs = np.concatenate(
        [side[::16, : side.shape[1] // SIDE * SIDE].reshape(-1, SIDE) for p in planes for side in (p, p.T)]
    )
    waves = cosines(SIDE)
    details = np.concatenate([runs, runs[:, ::-1]]) @ waves[1:].T  # A mirrored run is as likely.
    details /= np.sqrt(1 + np.vecdot(details, details))[:, None]
    return np.vstack(
        [waves[0], PCA().fit(np.concatenate([details, -details])).components_ @ waves[1:]]
    ).astype(np.float32)


def fit_stage(examples: list[Example], stage: Stage, model: Model, patience: float) -> dict[str, np.ndarray]:
    """Goes on from the model's network, if it has one."""
    basis, start = model.arrays[BASIS], model.layers(stage.network)
    hidden, steps = NETWORKS[stage.network]
    steps, random = max(int(steps * patience), 20), np.random.default_rng(0)
    later = [1] if stage == LEVELS[TWO_CHANNELS][1] else [1, 1, 2] if "later" in stage.network else []
    net = Perceptron.like(start, steps, RATE / 3) if start else None
    passes: list = []

    def shrink(inputs: np.ndarray, terms: np.ndarray) -> np.ndarray:
        nonlocal net
        net = net or Perceptron([len(inputs), *hidden, len(terms) * stage.rank**2], steps, RATE)
        values = net.forward(inputs.T)
        passes.append((values, terms))
        return (terms * values[-1].T.reshape(terms.shape)).sum(axis=0)

    def back(errors: np.ndarray, *_: object) -> np.ndarray:
        values, terms = passes.pop(0)
        slope = terms * to_scores(errors, basis[: stage.rank])
        passes.append(net.gradients(values, slope.reshape(-1, slope.shape[-1]).T))
        return errors

    # A crop's rim lacks its real surroundings.
    inner = np.pad(np.ones((CROP - SIDE, CROP - SIDE), np.float32), SIDE // 2)
    inner, gains = np.tile(inner, (1, CROPS)), []
    for _ in range(steps):
        errors, decoded, cells = _batch(examples, later, random)
        before, original = errors[-1] * inner, decoded[-1] - errors[-1]
        add_correction(decoded, cells, stage, basis, shrink, None)
        apply_fitted_filter(decoded[-1:], built_in_weights(1))  # So that the two do not smooth twice.
        after = (decoded[-1] - original) * inner
        # Dividing by each crop's error counts decibels, as the codec is judged, not squares.
        weight = 1 / (0.02 + np.square(before).reshape(CROP, CROPS, CROP).mean(axis=(0, 2))).repeat(CROP)
        sum_over_grids((after * weight)[None], SIDE, stage.shifts, back)
        net.learn([sum(parts) for parts in zip(*passes, strict=True)])
        passes.clear()
        gains.append((np.square(before).sum(), np.square(after).sum()))
    before, after = np.sum(gains[-steps // 5 :], axis=0)
    print(f"{stage.network}: {10 * np.log10(before / after):.3f} dB", flush=True)
    return {f"{stage.network}.{index}": layer.astype(np.float16) for index, layer in enumerate(net.layers)}


def _batch(examples: list[Example], later: list[int], random: np.random.Generator) -> Iterable[np.ndarray]:
    """Crops side by side, as one picture: the first channel, with one of any `later` channels."""
    crops = []
    for index in random.integers(len(examples), size=CROPS):
        errors, decoded, cells = examples[index]
        top, left = (SIDE * random.integers((side - CROP) // SIDE + 1) for side in errors.shape[1:])
        channels = [0, random.choice(later)] if later else [0]
        window = np.s_[channels, top : top + CROP, left : left + CROP]
        in_cells = cells[
            :, channels[-1:], top // CELL : (top + CROP) // CELL, left // CELL : (left + CROP) // CELL
        ]
        crops.append((errors[window], decoded[window], in_cells))
    return (np.concatenate(part, axis=-1) for part in zip(*crops, strict=True))
