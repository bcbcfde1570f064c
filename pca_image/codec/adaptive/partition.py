"""The patches that a block can be cut into, by halving it again and again.

Every patch that can arise is a numbered node, so that a whole partition is a table of choices.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from pca_image.codec.patches import Shape, grid_of, patch_view, to_vectors

BLOCK = 64
CELL = 4  # The smallest patch side.
LONGEST_ASPECT = 2
WHOLE, HALVE_HEIGHT, HALVE_WIDTH = range(3)

SHAPES: list[Shape] = sorted(
    ((h, w) for h, w in product((64, 32, 16, 8, 4), repeat=2) if max(h, w) <= LONGEST_ASPECT * min(h, w)),
    key=lambda shape: -shape[0] * shape[1],
)
_COUNTS = [BLOCK * BLOCK // (height * width) for height, width in SHAPES]
NODES_OF = {shape: slice(sum(_COUNTS[:i]), sum(_COUNTS[: i + 1])) for i, shape in enumerate(SHAPES)}
NODES = sum(_COUNTS)

_BOXES = [(y, x, h, w) for h, w in SHAPES for y in range(0, BLOCK, h) for x in range(0, BLOCK, w)]
TOP, LEFT, HEIGHT, WIDTH = np.array(_BOXES).T.copy()
SHAPE_INDEX = np.repeat(np.arange(len(SHAPES)), _COUNTS)
AREA = HEIGHT * WIDTH
DEPTH = np.frexp(BLOCK * BLOCK // AREA)[1] - 1
DEEPEST = int(DEPTH.max())
NODES_AT_DEPTH = [slice(*np.searchsorted(DEPTH, [depth, depth + 1])) for depth in range(DEEPEST + 1)]


def _halves() -> np.ndarray:
    node_of = {box: node for node, box in enumerate(_BOXES)}
    table: list = [
        [
            (None, None),
            ((y, x, h // 2, w), (y + h // 2, x, h // 2, w)),
            ((y, x, h, w // 2), (y, x + w // 2, h, w // 2)),
        ]
        for y, x, h, w in _BOXES
    ]
    return np.array([[[node_of.get(box, -1) for box in pair] for pair in row] for row in table]).T.copy()


HALVES = _halves()  # [first or second half, cut, node]; -1 where that cut is not allowed

# Eight cells just outside a node, two on each side: above, below, left, right. Then its centre.
_NEAR, _FAR = (HEIGHT // 4, WIDTH // 4), (3 * HEIGHT // 4, 3 * WIDTH // 4)
_OUT = np.full(NODES, -1)
_PROBE_Y = (
    TOP + np.array([_OUT, _OUT, HEIGHT, HEIGHT, _NEAR[0], _FAR[0], _NEAR[0], _FAR[0], HEIGHT // 2])
) // CELL
_PROBE_X = (
    LEFT + np.array([_NEAR[1], _FAR[1], _NEAR[1], _FAR[1], _OUT, _OUT, WIDTH, WIDTH, WIDTH // 2])
) // CELL


@dataclass(frozen=True)
class Grid:
    """A tile's blocks, numbered by channel, row and column. A patch's id is block * NODES + node."""

    channels: int
    size: Shape

    @cached_property
    def shape(self) -> tuple[int, int, int]:
        return self.channels, *grid_of(self.size, (BLOCK, BLOCK))

    @cached_property
    def origins(self) -> np.ndarray:
        """(3, blocks): each block's channel, top and left."""
        return np.indices(self.shape).reshape(3, -1) * np.array([[1], [BLOCK], [BLOCK]])

    @property
    def blocks(self) -> int:
        return self.origins.shape[1]

    def locate(self, block: np.ndarray, node: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The channel, top and left of patches."""
        channel, top, left = self.origins.take(block, axis=1)
        return channel, top + TOP.take(node), left + LEFT.take(node)

    def inside(self, block: np.ndarray, node: np.ndarray) -> np.ndarray:
        """Whether patches hold any real pixel. Those that lie wholly in the padding are not coded."""
        _, top, left = self.locate(block, node)
        return (top < self.size[0]) & (left < self.size[1])

    def to_blocks(self, planes: np.ndarray) -> np.ndarray:
        """(channels, H, W) to (blocks, BLOCK, BLOCK)."""
        return to_vectors(planes, (BLOCK, BLOCK)).reshape(-1, BLOCK, BLOCK)


class CellMap:
    """Which patch covers each 4 x 4 cell of a tile. It starts with whole blocks."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        side = BLOCK // CELL
        whole = np.arange(grid.blocks, dtype=np.int32).reshape(grid.shape) * NODES
        self.ids = whole.repeat(side, axis=2).repeat(side, axis=1)
        self._last_row, self._last_column = (count - 1 for count in grid_of(grid.size, (CELL, CELL)))

    def paint(self, ids: np.ndarray) -> None:
        block, node = np.divmod(ids, NODES)
        channel, top, left = self.grid.locate(block, node)
        shape_index = SHAPE_INDEX.take(node)
        for index in np.flatnonzero(np.bincount(shape_index)):
            (height, width), these = SHAPES[index], np.flatnonzero(shape_index == index)
            view = patch_view(self.ids, (height // CELL, width // CELL))
            view[channel[these], top[these] // height, left[these] // width] = ids[these, None, None]

    def around(self, block: np.ndarray, node: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The ids of each patch's neighbours (8, n), and of its guide: the first channel's patch there."""
        channel, top, left = self.grid.origins.take(block, axis=1)
        row = (_PROBE_Y.take(node, axis=1) + top // CELL).clip(0, self._last_row)
        column = (_PROBE_X.take(node, axis=1) + left // CELL).clip(0, self._last_column)
        row[:-1] += channel * self.ids.shape[1]
        ids = self.ids.take(row * self.ids.shape[2] + column)
        return ids[:-1], ids[-1]


def leaves_of(grid: Grid, cuts: np.ndarray) -> np.ndarray:
    """The ids of the patches that a table of cuts (blocks, NODES) ends in, rising."""
    ids, leaves = np.arange(grid.blocks) * NODES, []
    while len(ids):
        cut = cuts.take(ids)
        leaves.append(ids[cut == WHOLE])
        ids, cut = ids[cut != WHOLE], cut[cut != WHOLE]
        node = ids % NODES
        ids = (ids - node + HALVES[:, cut, node]).ravel()
        ids = ids[grid.inside(*np.divmod(ids, NODES))]
    return np.sort(np.concatenate(leaves))


def patches_in(
    blocks: np.ndarray, shape: Shape, block: np.ndarray, node: np.ndarray
) -> tuple[np.ndarray, tuple]:
    """A view of (blocks, BLOCK, BLOCK) and an index into it that picks patches of one shape."""
    return patch_view(blocks, shape), (block, TOP.take(node) // shape[0], LEFT.take(node) // shape[1])
