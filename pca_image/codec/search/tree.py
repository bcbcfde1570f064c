"""Chooses how each block is cut, and a basis for each patch, by pricing every patch that could arise."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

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

BLOCKS_AT_ONCE = 48  # So that the arrays stay in the processor's cache.
CUT_BITS = 2.5
DIRECTION_BITS = 4.5
LEAST_DIRECTIONAL_COST = 14
UNPRICED = 1e30


@dataclass(frozen=True)
class Prices:
    """For every node of every block, (blocks, NODES): its cost as one patch, with the best basis so far."""

    costs: np.ndarray
    choices: np.ndarray


def pool(cells: np.ndarray) -> np.ndarray:
    """Sums of cells (..., blocks, 16, 16) over every node: (..., blocks, NODES)."""
    return cells.reshape(*cells.shape[:-2], -1) @ _cells_of_nodes()


def node_means(blocks: np.ndarray) -> np.ndarray:
    return pool(patch_sums(blocks, (CELL, CELL))) / AREA.astype(np.float32)


def edge_directions(blocks: np.ndarray) -> np.ndarray:
    """(blocks, NODES) angles in [0, DIRECTIONS): the first principal component of each node's gradients."""
    flat = blocks.ravel()
    falling, rising = np.zeros((2, *blocks.shape), np.float32)
    np.subtract(flat[BLOCK + 1 :], flat[: -BLOCK - 1], out=falling.ravel()[: -BLOCK - 1])
    np.subtract(flat[1 : -BLOCK], flat[BLOCK:-1], out=rising.ravel()[: -BLOCK - 1])
    for diagonal in falling, rising:
        diagonal[:, -1] = diagonal[:, :, -1] = 0
    products = 2 * falling * rising, falling * falling - rising * rising
    cos, sin = (pool(patch_sums(product, (CELL, CELL))) for product in products)
    return np.arctan2(sin, cos) * np.float32(DIRECTIONS / (2 * np.pi)) % DIRECTIONS


def price_patches(
    blocks: np.ndarray, shapes: Sequence[Shape], steps: Steps, model: Model, directional: Sequence[Shape]
) -> Prices:
    """Prices every patch in cosine coordinates, and in the built-in basis for its edge direction."""
    prices = Prices(np.full((len(blocks), NODES), UNPRICED, np.float32), np.zeros((len(blocks), NODES), np.uint8))
    busy_parts: dict[Shape, list] = {shape: [] for shape in directional if model.direction_stride(shape)}
    for first in range(0, len(blocks), BLOCKS_AT_ONCE):
        some = slice(first, first + BLOCKS_AT_ONCE)
        along_rows = {width: blocks[some].reshape(-1, width) @ _cosines(width).T for width in {w for _, w in shapes}}
        for shape in shapes:
            spectra = (_cosines(shape[0]) @ along_rows[shape[1]].reshape(-1, shape[0], BLOCK)).reshape(-1, BLOCK, BLOCK)
            spectra[:, :: shape[0], :: shape[1]] = 0
            if steps.vary:
                spectra /= _multipliers(steps, shape, np.arange(len(blocks))[some])
            costs = patch_sums(cost.log_terms(spectra), shape).reshape(len(spectra), -1) * cost.BITS_PER_OCTAVE
            prices.costs[some, NODES_OF[shape]] = costs
            if shape in busy_parts:
                block, node = np.nonzero(costs > LEAST_DIRECTIONAL_COST + 0.12 * shape[0] * shape[1])
                node += NODES_OF[shape].start
                corner = (block * BLOCK + TOP.take(node)) * BLOCK + LEFT.take(node)
                leading = spectra.take(corner[:, None] + _places(shape, model.basis(shape, 1).support))
                busy_parts[shape].append(((block + first) * NODES + node, leading))
    if busy_parts:
        angles = edge_directions(blocks)
    for shape, parts in busy_parts.items():
        ids, leading = (np.concatenate(part) for part in zip(*parts, strict=True))
        stride = model.direction_stride(shape)
        choices = 1 + np.rint(angles.take(ids) / stride).astype(np.uint8) * stride % DIRECTIONS
        gains = cost.vector_costs(leading) - costs_in_bases(leading, choices, shape, model) - DIRECTION_BITS
        better = gains > 0
        prices.costs.ravel()[ids[better]] -= gains[better]
        prices.choices.ravel()[ids[better]] = choices[better]
    return prices


def costs_in_bases(leading: np.ndarray, choices: np.ndarray, shape: Shape, model: Model) -> np.ndarray:
    """The cost of each row of leading cosine coordinates in the built-in basis that `choices` gives it."""
    order = np.argsort(choices.astype(np.uint8), kind="stable")
    grouped, counts = leading.take(order, axis=0), np.bincount(choices)
    turned, ends = np.empty_like(grouped), np.cumsum(counts).tolist()
    for choice in np.flatnonzero(counts).tolist():
        rows = slice(ends[choice] - counts[choice], ends[choice])
        np.matmul(grouped[rows], model.basis(shape, choice).matrix.T, out=turned[rows])
    costs = np.empty(len(order), np.float32)
    costs[order] = cost.vector_costs(turned)
    return costs


def choose_cuts(costs: np.ndarray, means: np.ndarray, grid: Grid) -> tuple[np.ndarray, float]:
    """The cheapest cut of every node, found from the smallest patches up, and the total cost."""
    best, means = costs.T.copy(), means.T.copy()
    if grid.size[0] % BLOCK or grid.size[1] % BLOCK:
        best *= (TOP[:, None] + grid.origins[1] < grid.size[0]) & (LEFT[:, None] + grid.origins[2] < grid.size[1])
    cuts = np.zeros(best.shape, np.uint8)
    for nodes in NODES_AT_DEPTH[-2::-1]:
        for cut in 1, 2:
            allowed = nodes.start + np.flatnonzero(HALVES[0, cut, nodes] >= 0)
            first, second = HALVES[:, cut, allowed]
            detail = (means[first] - means[second]) * np.sqrt(AREA[allowed, None] / 4, dtype=np.float32)
            # Both ways to quarter a square cost the same; always taking the first makes it predictable.
            split = best[first] + best[second] + cost.BITS_PER_OCTAVE * cost.log_terms(detail) + CUT_BITS
            whole = best[allowed]
            cuts[allowed] = np.where(split + (cut - 1) * TIE_BITS < whole, cut, cuts[allowed])
            best[allowed] = np.where(cuts[allowed] == cut, split, whole)
    return cuts.T.copy(), float(best[0].sum())


TIE_BITS = 0.5


def _multipliers(steps: Steps, shape: Shape, block: np.ndarray) -> np.ndarray:
    """Step multipliers laid out like the spectra of `block`."""
    nodes = np.arange(NODES)[NODES_OF[shape]]
    by_rank = steps.of_patches(shape, block.repeat(len(nodes)), np.tile(nodes, len(block)))
    places = (TOP[nodes] * BLOCK + LEFT[nodes])[:, None] + np.concatenate([[0], _places(shape, BLOCK * BLOCK)])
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
def _cells_of_nodes() -> np.ndarray:
    top, left = np.indices((BLOCK // CELL, BLOCK // CELL)).reshape(2, -1, 1) * CELL
    return ((top >= TOP) & (top < TOP + HEIGHT) & (left >= LEFT) & (left < LEFT + WIDTH)).astype(np.float32)
