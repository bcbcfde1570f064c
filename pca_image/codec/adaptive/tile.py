"""A tile of the adaptive codec: its parts in the order that they are coded."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from pca_image.codec.adaptive.bases import LEANS, Basis
from pca_image.codec.adaptive.choices import (
    CHOICES,
    WAVES,
    BasisKey,
    Fits,
    basis_of,
    code_choices,
    code_fits,
)
from pca_image.codec.adaptive.layout import LOG_SIDES, MEAN_UNIT, Layout, Wanted, code_layout, signed_log
from pca_image.codec.adaptive.partition import AREA, BLOCK, LEFT, NODES, SHAPE_INDEX, SHAPES, TOP, Grid
from pca_image.codec.adaptive.slopes import code_slopes
from pca_image.codec.adaptive.spectrum import SpectrumFit
from pca_image.codec.adaptive.steps import Steps, code_steps
from pca_image.codec.entropy.coder import Coder, Known
from pca_image.codec.entropy.coefficients import PatchSet, code_coefficients, rank_order_hints
from pca_image.codec.entropy.network import feature_rows, log_scale
from pca_image.codec.model import Model

LEAN_HINTS = log_scale(np.array(LEANS)) - log_scale(np.array(LEANS[0]))


class Run(NamedTuple):
    """Patches that lie together in a tile's order and share a basis."""

    key: BasisKey
    basis: Basis
    patches: slice


@dataclass(frozen=True)
class Patches:
    """A tile's patches, sorted by shape, choice of basis, block and node. Arrays have an entry a patch."""

    layout: Layout
    steps: Steps
    block: np.ndarray
    node: np.ndarray
    mean: np.ndarray  # In steps.
    runs: list[Run]

    @cached_property
    def sizes(self) -> np.ndarray:
        return AREA.take(self.node)

    @cached_property
    def starts(self) -> np.ndarray:
        """Where each patch begins in the flat coefficients, and after them where the last one ends."""
        return np.concatenate([[0], np.cumsum(self.sizes)])

    @cached_property
    def run_numbers(self) -> np.ndarray:
        return np.repeat(
            np.arange(len(self.runs)), [run.patches.stop - run.patches.start for run in self.runs]
        )


@dataclass(frozen=True)
class Tile:
    patches: Patches
    slopes: np.ndarray
    fits: Fits
    coefficients: np.ndarray  # Flat whole numbers: patch after patch, by rank.

    def keep_first(self, k: int) -> None:
        """Zeroes all but the first k coefficients of each patch."""
        ranks = np.arange(len(self.coefficients)) - self.patches.starts[:-1].repeat(self.patches.sizes)
        self.coefficients[ranks > k] = 0


class Draft(Protocol):
    """What the encoder has decided about a tile."""

    steps: Steps
    wanted: Wanted
    slopes: np.ndarray
    fits: Fits
    choices: np.ndarray  # (blocks, NODES)

    def coefficients(self, patches: Patches) -> np.ndarray: ...


def code_tile(coder: Coder, grid: Grid, model: Model, draft: Draft | None) -> Tile:
    known: Known = draft
    coder.topic = "steps"
    steps = code_steps(coder, grid, known and known.steps)
    layout = code_layout(coder, grid, steps, known and known.wanted)
    coder.topic = "slopes"
    slopes = code_slopes(coder, layout, known and known.slopes)
    fits = code_fits(coder, grid.channels, model, known and known.fits)

    block, node = np.divmod(layout.ids, NODES)
    channel = grid.origins[0].take(block)
    number_of = np.empty(len(layout.means), np.int32)
    number_of[layout.ids] = np.arange(len(node))
    around = number_of.take(layout.cells.around(block, node))
    mean = layout.means.take(layout.ids)
    contrast = mean.take(around[:8]) - mean
    wanted_choices = known and known.choices.take(layout.ids).astype(int)
    choice = code_choices(coder, model, fits, channel, node, around, contrast, wanted_choices)

    order, runs = _sort_into_runs(channel, node, choice, fits, model)
    block, node, channel, choice, mean = (part.take(order) for part in (block, node, channel, choice, mean))
    contrast, new_number = contrast.take(order, axis=1), np.empty_like(order)
    new_number[order] = np.arange(len(order))
    around = new_number.take(around.take(order, axis=1))
    patches = Patches(layout, steps, block, node, mean.astype(np.float32) / MEAN_UNIT, runs)

    hints = _hints(channel, node, choice, around, contrast, runs, fits)
    patch_set = PatchSet(
        scans=[run.basis.scan for run in runs],
        scan=patches.run_numbers,
        place=(block * BLOCK + TOP.take(node)) * BLOCK + LEFT.take(node),
        sheet_size=grid.blocks * BLOCK * BLOCK,
        follower=channel > 0,
        ring=around[:8],
        guide=around[8],
        hints=hints,
        limit=patches.sizes,
    )
    coder.topic = "coefficients"
    return Tile(
        patches, slopes, fits, code_coefficients(coder, patch_set, known and known.coefficients(patches))
    )


def _sort_into_runs(
    channel: np.ndarray, node: np.ndarray, choice: np.ndarray, fits: Fits, model: Model
) -> tuple[np.ndarray, list[Run]]:
    group = (SHAPE_INDEX.take(node) * CHOICES + choice).astype(np.uint16)
    order = np.argsort(group, kind="stable")
    changes = (np.diff(group.take(order)) != 0) | (np.diff(channel.take(order)) != 0)
    edges = [0, *(np.flatnonzero(changes) + 1).tolist(), len(order)]
    first = order[edges[:-1]]
    shapes = [SHAPES[index] for index in SHAPE_INDEX[node[first]]]
    keys = map(BasisKey, channel[first].tolist(), shapes, choice[first].tolist())
    spans = map(slice, edges, edges[1:])
    return order, [Run(key, basis_of(key, fits, model), span) for key, span in zip(keys, spans, strict=True)]


def _hints(
    channel: np.ndarray,
    node: np.ndarray,
    choice: np.ndarray,
    around: np.ndarray,
    contrast: np.ndarray,
    runs: list[Run],
    fits: Fits,
) -> np.ndarray:
    """(patches, HINTS). A basis that was turned from a built-in one is hinted as that one."""
    choice, lean, by_rank = choice.copy(), np.zeros_like(choice), []
    for key, _, span in runs:
        if isinstance(fit := fits.get(key), SpectrumFit):
            by_rank.append((span, rank_order_hints(key.shape, key.channel > 0, fit.shape[0] * fit.shape[1])))
        elif fit:
            choice[span], lean[span] = fit.start_choice, LEAN_HINTS[fit.profile % len(LEANS)]
    sides = LOG_SIDES.take(node, axis=1)
    area = sides.sum(axis=0)
    nearby_area, jumps = area.take(around), np.abs(contrast)
    hints = feature_rows(
        sides,
        16 * np.array([channel > 0, 0 * channel, choice > 0]),
        2 * WAVES[:, :2].take(choice, axis=0).T,
        lean,
        signed_log(np.array([jumps[:4].sum(axis=0), jumps[4:].sum(axis=0)])),
        (nearby_area[:8].sum(axis=0) >> 3) - area,
        nearby_area[8] - area,
    )[:, 1:].astype(np.int8, order="C")
    for span, row in by_rank:
        hints[span] = row
    return hints
