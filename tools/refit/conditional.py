"""Fits conditional PCA, as in k-means: regress each class on its borders, take the PCA of what is left, and
let every patch move to the class that codes it cheapest. The classes start as edge directions.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np

from pca_image.codec.adaptive.bases import DIRECTIONS
from pca_image.codec.adaptive.conditional import border_offsets, borders_of
from pca_image.codec.adaptive.partition import AREA, NODES, SHAPE_INDEX, SHAPES, Grid
from pca_image.codec.adaptive.steps import Steps
from pca_image.codec.model import BASIS_UNIT, CONDITIONAL, PREDICTOR_UNIT, Model
from pca_image.codec.patches import Shape, frequencies
from pca_image.codec.search import conditional, tree
from pca_image.codec.search.candidates import Candidates
from pca_image.codec.search.cost import vector_costs
from pca_image.codec.search.effort import EFFORTS
from pca_image.pca import principal_axes
from tools.refit.bases import slots_of

# For each shape that is not tall: its classes, and how many cosine functions they mix. Those end with a
# whole diagonal, so that a tall shape can have the transposed classes.
FAMILIES: dict[Shape, tuple[int, int]] = {
    (4, 4): (16, 15),
    (4, 8): (32, 31),
    (8, 8): (32, 63),
    (8, 16): (32, 78),
    (16, 16): (32, 119),
    (16, 32): (16, 120),
    (32, 32): (16, 135),
}
MOST_PATCHES = 160000
UNCHOSEN_WEIGHT = 0.15


class Sample(NamedTuple):
    """Patches of one shape."""

    leading: np.ndarray
    borders: np.ndarray
    angles: np.ndarray

    def transposed(self, shape: Shape) -> "Sample":
        cosines, pixels = _transposition(shape, self.leading.shape[1])
        return Sample(self.leading[:, cosines], self.borders[:, pixels], DIRECTIONS / 2 - self.angles)


def collect(pictures: Iterable[np.ndarray], model: Model) -> dict[Shape, Sample]:
    """The busy patches that the encoder would cut planes into, with such conditional bases as it has."""
    parts, random = defaultdict(list), np.random.default_rng(0)
    for planes in pictures:
        grid = Grid(len(planes), planes.shape[1:])
        blocks, steps = grid.to_blocks(planes), Steps.flat(grid)
        plain = tree.price_patches(blocks, steps, model, EFFORTS[3])
        candidates = Candidates(blocks, grid, steps, plain, EFFORTS[9].cut_bits)
        trial = conditional.trial_planes(candidates, model)
        prices = conditional.price_conditionally(candidates, trial, model.conditional, SHAPES)
        # Large patches are rare and have the most to learn, so they are favoured.
        favour = (AREA / 64) ** -random.uniform(0, 0.035)
        candidates.adopt(tree.Prices(prices.costs * favour.astype(np.float32), prices.choices))
        angles = tree.angles_of(tree.edge_directions(blocks))
        for index, shape in enumerate(SHAPES):
            if (wide := (min(shape), max(shape))) in FAMILIES:
                ids = candidates.leaves[SHAPE_INDEX[candidates.leaves % NODES] == index]
                ids = ids[plain.costs.take(ids) > conditional.least_cost(shape)]
                leading = candidates.coordinates(shape, ids)[:, : FAMILIES[wide][1]].copy()
                borders = borders_of(grid, shape, ids, candidates.means.take(ids)).read(trial)
                sample = Sample(leading, borders, angles.take(ids))
                parts[wide] += [sample] * (shape == wide) + [sample.transposed(shape)] * (shape[::-1] == wide)
    samples = {shape: Sample(*map(np.concatenate, zip(*parts.pop(shape), strict=True))) for shape in FAMILIES}
    return {
        shape: Sample(*(part[order] for part in sample))
        for shape, sample in samples.items()
        for order in [random.permutation(len(sample.angles))[:MOST_PATCHES]]
    }


def fit_classes(samples: dict[Shape, Sample], model: Model, rounds: int) -> dict[str, np.ndarray]:
    """Goes on from the model's classes, if it has any."""
    arrays = {}
    for shape, sample in samples.items():
        count, current = FAMILIES[shape][0], model.conditional
        plain = vector_costs(sample.leading)
        member = np.rint(sample.angles * count / DIRECTIONS).astype(int) % count
        chosen, energy = np.ones(len(member), bool), np.vecdot(sample.leading, sample.leading) / 2
        for _ in range(rounds):
            if current.direction_stride(shape):
                member, costs, energy = _assign(sample, shape, current)
                chosen = costs < plain
            # Bits grow with the logarithm of energy, so strong patches must not dominate.
            weights = np.where(chosen, 1, UNCHOSEN_WEIGHT) / (2 + energy)
            fits = [_fit_class(sample, np.flatnonzero(member == index), weights) for index in range(count)]
            predictors, bases = (np.array(part) for part in zip(*fits, strict=True))
            current = Model(family := _stored(shape, predictors, bases), CONDITIONAL)
        share = np.minimum(_assign(sample, shape, current)[1], plain).sum() / max(plain.sum(), 1)
        print(
            f"conditional {shape}: {len(plain):,} patches, {share:.4f} of their cost in cosines", flush=True
        )
        cosines, pixels = _transposition(shape, bases.shape[1])
        mirrored = (count // 2 - np.arange(count)) % count
        tall = _stored(
            shape[::-1], predictors[mirrored][:, pixels][..., cosines], bases[mirrored][..., cosines]
        )
        arrays |= tall | family
    return arrays


def _assign(sample: Sample, shape: Shape, model: Model) -> list[np.ndarray]:
    """Each patch's cheapest class, its cost there, and the energy that is left."""
    parts = []
    for rows in np.array_split(np.arange(len(sample.angles)), sample.leading.size // 12000 + 1):
        left = conditional.residuals(sample.leading[rows], sample.borders[rows], None, shape, model)[1]
        costs = vector_costs(left)
        left = left[best := costs.argmin(axis=0), np.arange(len(rows))]
        parts.append((best, costs.min(axis=0) + conditional.CHOICE_BITS, np.vecdot(left, left)))
    return [np.concatenate(part) for part in zip(*parts, strict=True)]


def _fit_class(sample: Sample, rows: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The ridge regression of these patches on their borders, and the principal axes of what it leaves."""
    root = np.sqrt(weights[rows, None])
    borders, leading = sample.borders[rows] * root, sample.leading[rows] * root
    scatter, size = borders.T @ borders, borders.shape[1]
    ridge = (0.001 + 0.3 * size / (len(rows) + 1)) * np.trace(scatter) / size + 1e-6
    predictor = np.linalg.solve(scatter + ridge * np.eye(size), borders.T @ leading)
    left = leading - borders @ predictor
    covariance = left.T @ left
    # Where patches are few, the basis stays nearer to the cosines.
    prior = np.diagonal(covariance) * len(covariance) / (len(rows) + 1) + 1e-4 / np.arange(
        1, len(covariance) + 1
    )
    return predictor, principal_axes(covariance + np.diag(prior))[1]


def _stored(shape: Shape, predictors: np.ndarray, bases: np.ndarray) -> dict[str, np.ndarray]:
    name = f"{shape[0]}x{shape[1]}"
    return {
        f"{CONDITIONAL}predictors {name}": np.rint(predictors * PREDICTOR_UNIT)
        .clip(-127, 127)
        .astype(np.int8),
        f"{CONDITIONAL}bases {name}": np.rint(bases * BASIS_UNIT).astype(np.int8),
        f"{CONDITIONAL}slots {name}": np.array([slots_of(matrix) for matrix in bases], np.uint8),
    }


@cache
def _transposition(shape: Shape, support: int) -> list[np.ndarray]:
    """For the leading cosine functions and the border's pixels of the transposed shape, those of `shape`."""
    orders = []
    for places, span in (frequencies, slice(1, 1 + support)), (border_offsets, slice(None)):
        own = list(zip(*(part[span].tolist() for part in places(shape)), strict=True))
        down, across = (part[span].tolist() for part in places(shape[::-1]))
        orders.append(np.array([own.index(place) for place in zip(across, down, strict=True)]))
    return orders
