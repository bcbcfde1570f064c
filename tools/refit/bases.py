"""Fits the built-in bases: PCA of photographs' patches, grouped by the direction of their edges."""

from collections.abc import Iterable

import numpy as np

from pca_image.codec.adaptive.bases import DIRECTIONS
from pca_image.codec.adaptive.partition import NODES_OF, Grid
from pca_image.codec.model import BASIS_UNIT, Model
from pca_image.codec.patches import Shape, frequencies, to_cosine, to_vectors
from pca_image.codec.search import tree
from pca_image.codec.search.cost import vector_costs
from pca_image.pca import principal_axes

# For each shape: how many directions, and how many cosine functions its bases mix.
FAMILIES: dict[Shape, tuple[int, int]] = {
    (4, 4): (8, 15),
    (4, 8): (16, 31),
    (8, 4): (16, 31),
    (8, 8): (32, 63),
    (8, 16): (16, 79),
    (16, 8): (16, 79),
    (16, 16): (32, 119),
    (16, 32): (16, 119),
    (32, 16): (16, 119),
    (32, 32): (16, 135),
}
MOST_PATCHES = 120000
ROUNDS = 3


def fit_bases(planes: Iterable[np.ndarray]) -> dict[str, np.ndarray]:
    """`planes` are first channels (1, H, W), measured in steps."""
    parts: dict[Shape, list] = {shape: [] for shape in FAMILIES}
    for plane in planes:
        blocks = Grid(1, plane.shape[1:]).to_blocks(plane)
        angles = tree.angles_of(tree.edge_directions(blocks))
        for shape, (_, support) in FAMILIES.items():
            vectors = to_vectors(blocks, shape).reshape(-1, shape[0] * shape[1])
            leading = to_cosine(vectors, shape)[:, 1 : 1 + support]
            busy = np.flatnonzero(
                vector_costs(leading) > tree.LEAST_DIRECTIONAL_COST + tree.COST_PER_PIXEL * support
            )
            busy = busy[:: len(busy) // 600 + 1]
            parts[shape].append((leading[busy], angles[:, NODES_OF[shape]].ravel()[busy]))
    arrays = {}
    for shape in FAMILIES:
        leading, angles = (
            np.concatenate(part)[:MOST_PATCHES] for part in zip(*parts.pop(shape), strict=True)
        )
        arrays |= _fit_family(shape, leading, angles)
    return arrays


def _fit_family(shape: Shape, leading: np.ndarray, angles: np.ndarray) -> dict[str, np.ndarray]:
    count, support = FAMILIES[shape]
    stride, name = DIRECTIONS // count, f"{shape[0]}x{shape[1]}"
    down, across = (index[1 : 1 + support] for index in frequencies(shape))
    # A mirrored patch is as likely, with the opposite direction; a half turn keeps the direction.
    mirror, half_turn = (-1.0) ** across, (down + across) % 2
    same_parity = half_turn[:, None] == half_turn
    member = np.rint(angles / stride).astype(int) % count
    # Without this weight, the few strongest edges would decide everything.
    weights = 1 / np.sqrt(0.5 + np.vecdot(leading, leading))
    plain = vector_costs(leading)
    for _ in range(ROUNDS):
        weighted = leading * weights[:, None]
        scatters = [weighted[member == index].T @ weighted[member == index] for index in range(count)]
        matrices = []
        for index in range(count):
            covariance = (scatters[index] + scatters[-index] * np.outer(mirror, mirror)) * same_parity
            prior = np.diag(1e-4 / np.arange(1, support + 1))  # Decides where there are too few patches.
            matrices.append(principal_axes(covariance + prior)[1])
        arrays = {
            f"bases {name}": np.rint(np.array(matrices) * BASIS_UNIT).astype(np.int8),
            f"slots {name}": np.array([slots_of(matrix) for matrix in matrices], np.uint8),
        }
        model, nearby = Model(arrays), (member + np.array([[0], [-1], [1]])) % count
        costs = np.array([tree.costs_in_bases(leading, 1 + stride * near, shape, model) for near in nearby])
        member = np.take_along_axis(nearby, costs.argmin(axis=0)[None], axis=0)[0]
        # Patches that would never choose their basis should hardly shape it.
        weights = np.where(plain - costs.min(axis=0) > 0.03 * plain, 1, 0.3) / np.sqrt(
            0.5 + np.vecdot(leading, leading)
        )
    share = np.minimum(costs.min(axis=0), plain).sum() / plain.sum()
    print(f"bases {name}: {len(leading):,} patches, {share:.4f} of their cost in cosines", flush=True)
    return arrays


def slots_of(matrix: np.ndarray) -> np.ndarray:
    """Gives each component, strongest first, the free cosine function that it is most like."""
    likeness, slots = np.abs(matrix), []
    for row in likeness:
        slots.append(row.argmax())
        likeness[:, slots[-1]] = -1
    return np.array(slots)
