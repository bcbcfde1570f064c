"""Chooses how each block is cut, and a basis for each patch, by pricing every patch that could arise."""

from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np

from pca_image.codec.adaptive.bases import DIRECTIONS
from pca_image.codec.adaptive.partition import (
    AREA,
    BLOCK,
    CELL,
    HALVES,
    HEIGHT,
    LEFT,
    NODES,
    NODES_AT_DEPTH,
    NODES_OF,
    TOP,
    WIDTH,
    Grid,
)
from pca_image.codec.adaptive.steps import Steps
from pca_image.codec.model import Model
from pca_image.codec.patches import Shape, cosines, frequencies, patch_sums
from pca_image.codec.search import cost
from pca_image.codec.search.effort import Effort

BLOCKS_AT_ONCE = 40  # So that the arrays stay in the processor's cache.
DIRECTION_BITS = 5.0
LEAF_DIRECTIONS = 3
LEAST_DIRECTIONAL_COST = 22
COST_PER_PIXEL = 0.14
LARGE_AREA = 1024
BUSY_RANGE = 3  # In steps.
TIE_BITS = 1.0
UNPRICED = 1e30


class Edged(NamedTuple):
    """Patches of one shape that are worth trying in the bases for their edge direction."""

    shape: Shape
    ids: np.ndarray
    leading: np.ndarray  # Their first cosine coordinates.
    angles: np.ndarray
    plain_costs: np.ndarray


@dataclass(frozen=True)
class Prices:
    """For every node of every block, (blocks, NODES): its cost as one patch, with the best basis so far."""

    costs: np.ndarray
    choices: np.ndarray
    edged: list[Edged] = field(default_factory=list)


def pool(cells: np.ndarray) -> np.ndarray:
    """Sums of cells (blocks, 16, 16) over every node: (blocks, NODES)."""
    spans, places = _spans()
    sums = spans @ (cells.reshape(-1, cells.shape[2]) @ spans.T).reshape(len(cells), -1, len(spans))
    return sums.reshape(len(cells), -1).take(places, axis=1)


def node_means(blocks: np.ndarray) -> np.ndarray:
    return pool(patch_sums(blocks, (CELL, CELL))) / AREA.astype(np.float32)


def edge_directions(blocks: np.ndarray) -> np.ndarray:
    """(2, blocks, NODES): the first component of each node's gradients, for `angles_of`."""
    flat = blocks.ravel()
    falling, rising = np.zeros((2, *blocks.shape), np.float32)
    np.subtract(flat[BLOCK + 1 :], flat[: -BLOCK - 1], out=falling.ravel()[: -BLOCK - 1])
    np.subtract(flat[1:-BLOCK], flat[BLOCK:-1], out=rising.ravel()[: -BLOCK - 1])
    for diagonal in falling, rising:
        diagonal[:, -1] = diagonal[:, :, -1] = 0
    products = falling * falling - rising * rising, 2 * falling * rising
    return np.stack([pool(patch_sums(product, (CELL, CELL))) for product in products])


def angles_of(directions: np.ndarray) -> np.ndarray:
    """With DIRECTIONS to a half turn."""
    return np.arctan2(*directions) * (DIRECTIONS / (2 * np.pi))


def price_patches(blocks: np.ndarray, steps: Steps, model: Model, effort: Effort) -> Prices:
    """Prices every patch in cosine coordinates, and in the built-in bases for its edge direction."""
    prices = Prices(
        np.full((len(blocks), NODES), UNPRICED, np.float32), np.zeros((len(blocks), NODES), np.uint8)
    )
    directions = np.empty((2, len(blocks), NODES), np.float32)
    busy_patches: dict[Shape, list] = {
        shape: [] for shape in effort.directional if model.direction_stride(shape)
    }

    def price(block: np.ndarray, shapes: list[Shape]) -> np.ndarray:
        """Prices these blocks in these shapes, and returns each block's largest term in the last shape."""
        some = blocks.take(block, axis=0)
        along_rows = {width: some.reshape(-1, width) @ _cosines(width).T for width in {w for _, w in shapes}}
        for shape in shapes:
            spectra = (_cosines(shape[0]) @ along_rows[shape[1]].reshape(-1, shape[0], BLOCK)).reshape(
                some.shape
            )
            spectra[:, :: shape[0], :: shape[1]] = 0
            if steps.vary:
                spectra /= _multipliers(steps, shape, block)
            terms = cost.log_terms(spectra)
            costs = patch_sums(terms, shape).reshape(len(block), -1) * cost.BITS_PER_TERM
            prices.costs[block, NODES_OF[shape]] = costs
            if shape in busy_patches:
                row, node = np.nonzero(costs > least_directional_cost(shape))
                node += NODES_OF[shape].start
                corner = (row * BLOCK + TOP.take(node)) * BLOCK + LEFT.take(node)
                leading = spectra.take(corner[:, None] + _places(shape, model.basis(shape, 1).support))
                busy_patches[shape].append((block.take(row) * NODES + node, leading))
        return terms.reshape(len(block), -1).max(axis=1) / cost.OCTAVE

    # Small patches and edge directions are tried only in blocks that have a strong coefficient, or a dot:
    # a large patch spreads a star over all its coefficients.
    large = [shape for shape in effort.shapes if shape[0] * shape[1] >= LARGE_AREA]
    peaks = np.concatenate([price(some, large) for some in _batches(np.arange(len(blocks)))])
    is_busy = (peaks > effort.busy_term) | (np.ptp(blocks, axis=(1, 2)) > BUSY_RANGE)
    for some in _batches(np.flatnonzero(is_busy)):
        price(some, [shape for shape in effort.shapes if shape not in large])
        if busy_patches:
            directions[:, some] = edge_directions(blocks.take(some, axis=0))
    for shape, parts in busy_patches.items():
        if parts:
            ids, leading = (np.concatenate(part) for part in zip(*parts, strict=True))
            rows = np.flatnonzero(is_busy.take(ids // NODES))
            ids, leading = (ids, leading) if len(rows) == len(ids) else (ids[rows], leading[rows])
            angles = angles_of(directions.reshape(2, -1).take(ids, axis=1))
            prices.edged.append(Edged(shape, ids, leading, angles, prices.costs.take(ids)))
            _try_directions(prices, prices.edged[-1], model, effort.directions)
    return prices


def try_more_directions(prices: Prices, leaves: np.ndarray, model: Model) -> None:
    """Once the cuts are chosen, the few patches that are left can afford a wider search."""
    is_leaf = np.zeros(prices.costs.size, bool)
    is_leaf[leaves] = True
    while prices.edged:
        shape, *columns = prices.edged.pop()
        if len(rows := np.flatnonzero(is_leaf.take(columns[0]))):
            _try_directions(prices, Edged(shape, *(part[rows] for part in columns)), model, LEAF_DIRECTIONS)


def least_directional_cost(shape: Shape) -> float:
    return LEAST_DIRECTIONAL_COST + COST_PER_PIXEL * shape[0] * shape[1]


def _try_directions(prices: Prices, patches: Edged, model: Model, tries: int) -> None:
    """Tries the bases nearest to each patch's angle, and notes the best where it beats the cosines."""
    shape, ids, leading, angles, plain_costs = patches
    stride, plain = model.direction_stride(shape), cost.vector_costs(leading) - DIRECTION_BITS
    nearest = np.floor(angles / stride + 1 - tries / 2).astype(int)
    choices = 1 + (nearest + np.arange(tries)[:, None]) * stride % DIRECTIONS
    gains = plain - costs_in_bases(leading, choices, shape, model)
    best = gains.argmax(axis=0), np.arange(len(ids))
    prices.choices.ravel()[ids] = choices[best] * (gains[best] > 0)
    prices.costs.ravel()[ids] = plain_costs - gains[best].clip(0)


def _batches(blocks: np.ndarray) -> list[np.ndarray]:
    return [blocks[first : first + BLOCKS_AT_ONCE] for first in range(0, len(blocks), BLOCKS_AT_ONCE)]


def costs_in_bases(leading: np.ndarray, choices: np.ndarray, shape: Shape, model: Model) -> np.ndarray:
    """The cost of each row of leading cosine coordinates in each built-in basis of `choices` (..., rows)."""
    order = np.argsort(choices.astype(np.uint8), axis=None, kind="stable")
    grouped, counts = leading.take(order % len(leading), axis=0), np.bincount(choices.ravel())
    turned, ends = np.empty_like(grouped), np.cumsum(counts).tolist()
    for choice in np.flatnonzero(counts).tolist():
        rows = slice(ends[choice] - counts[choice], ends[choice])
        np.matmul(grouped[rows], model.basis(shape, choice).matrix.T, out=turned[rows])
    costs = np.empty(len(order), np.float32)
    costs[order] = cost.vector_costs(turned)
    return costs.reshape(choices.shape)


def choose_cuts(
    costs: np.ndarray, means: np.ndarray, grid: Grid, cut_bits: float
) -> tuple[np.ndarray, float]:
    """The cheapest cut of every node, found from the smallest patches up, and the total cost."""
    best, means = costs.T.copy(), means.T.copy()
    if grid.size[0] % BLOCK or grid.size[1] % BLOCK:
        best *= (TOP[:, None] + grid.origins[1] < grid.size[0]) & (
            LEFT[:, None] + grid.origins[2] < grid.size[1]
        )
    cuts = np.zeros(best.shape, np.uint8)
    for nodes in NODES_AT_DEPTH[-2::-1]:
        for cut in 1, 2:
            allowed = nodes.start + np.flatnonzero(HALVES[0, cut, nodes] >= 0)
            first, second = HALVES[:, cut, allowed]
            detail = (means[first] - means[second]) * np.sqrt(AREA[allowed, None] / 4, dtype=np.float32)
            # Both ways to quarter a square cost the same; always taking the first makes it predictable.
            split = best[first] + best[second] + cost.BITS_PER_TERM * cost.log_terms(detail) + cut_bits
            whole = best[allowed]
            cuts[allowed] = np.where(split + (cut - 1) * TIE_BITS < whole, cut, cuts[allowed])
            best[allowed] = np.where(cuts[allowed] == cut, split, whole)
    return cuts.T.copy(), float(best[0].sum())


def _multipliers(steps: Steps, shape: Shape, block: np.ndarray) -> np.ndarray:
    """Step multipliers laid out like the spectra of `block`."""
    nodes = np.arange(NODES)[NODES_OF[shape]]
    by_rank = steps.of_patches(shape, block.repeat(len(nodes)), np.tile(nodes, len(block)))
    places = (TOP[nodes] * BLOCK + LEFT[nodes])[:, None] + np.concatenate(
        [[0], _places(shape, BLOCK * BLOCK)]
    )
    return by_rank.reshape(len(block), -1).take(np.argsort(places.ravel()), axis=1).reshape(-1, BLOCK, BLOCK)


@cache
def _places(shape: Shape, count: int) -> np.ndarray:
    """Where the first cosine coordinates after the mean lie in a block of spectra."""
    down, across = frequencies(shape)
    return (down * BLOCK + across)[1 : 1 + count]


@cache
def _cosines(length: int) -> np.ndarray:
    return cosines(length).astype(np.float32)


@cache
def _spans() -> tuple[np.ndarray, np.ndarray]:
    """The cells of every span that a node's side can have, and each node's place among the pairs of spans."""
    side = BLOCK // CELL
    spans = np.vstack([np.eye(count).repeat(side // count, axis=1) for count in (1, 2, 4, 8, 16)])
    down, across = ((BLOCK + start) // length - 1 for start, length in ((TOP, HEIGHT), (LEFT, WIDTH)))
    return spans.astype(np.float32), down * len(spans) + across
