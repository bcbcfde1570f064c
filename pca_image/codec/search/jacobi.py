"""PCA by Jacobi's method, stopped when the next rotation would cost more bits than it saves.

Each rotation removes the correlation between two components. Run to the end, that diagonalises the
covariance, and the result is exact PCA.
"""

import numpy as np

from pca_image.codec.adaptive.bases import ANGLE_UNIT, Basis, RotationFit, Round
from pca_image.codec.model import Model
from pca_image.codec.patches import Shape
from pca_image.codec.search import cost

ROTATION_BITS = 14  # About what one takes in the file.
FIT_BITS = 40
LEAST_GAIN_BITS = 18
NOISE = 0.06  # A variance, in steps, below which a component is not coded anyway.
ACTIVE_SHARE = 0.02
SOFTEN = 8


def active_support(coordinates: np.ndarray) -> int:
    """How many leading components are coded often enough to be worth turning."""
    used = np.count_nonzero(np.abs(coordinates) > 0.6, axis=0) > max(ACTIVE_SHARE * len(coordinates), 4)
    return int(np.flatnonzero(used).max(initial=-1)) + 1


def fit_basis(
    coordinates: np.ndarray, model: Model, shape: Shape, start_choice: int, most_rounds: int
) -> RotationFit | None:
    """Fits rows of leading cosine coordinates, from the built-in basis that `start_choice` names."""
    start = model.basis(shape, start_choice).widened(max(active_support(coordinates), 2))
    scores = coordinates[:, : start.support] @ start.matrix.T
    # Bits grow with the logarithm of energy, so strong patches must not dominate.
    weights = 1 / np.sqrt(1 + SOFTEN * np.vecdot(scores, scores) / scores.shape[1])
    scores *= weights[:, None]
    covariance = scores.T @ scores
    every = np.arange(len(covariance))
    covariance[every, every] += NOISE * np.vecdot(weights, weights)
    least_correlation = 1 - 2 ** (-2 * LEAST_GAIN_BITS / len(scores))

    rounds: list[Round] = []
    while len(rounds) < most_rounds and (rotations := _best_round(covariance, least_correlation)):
        rotations.turn(covariance)
        covariance = covariance.T.copy()
        rotations.turn(covariance)
        rounds.append(rotations)
    return RotationFit(start, start_choice, rounds) if rounds else None


def rotation_bits(fit: RotationFit) -> float:
    """About what a fit takes in the file."""
    return FIT_BITS + ROTATION_BITS * sum(len(rotations.first) for rotations in fit.rounds)


def gains(coordinates: np.ndarray, basis: Basis) -> np.ndarray:
    """The bits that each row of cosine coordinates saves in `basis`."""
    leading = coordinates[:, : basis.support]
    return cost.vector_costs(leading) - cost.vector_costs(leading @ basis.matrix.T)


def _best_round(covariance: np.ndarray, least_correlation: float) -> Round | None:
    """Pairs of components that are each other's most correlated, and the angles that part them."""
    # Turning a very strong component away can leave a variance of 0, or less, by rounding.
    variances = np.maximum(covariance.diagonal(), 1e-6 * covariance.max())
    every = np.arange(len(covariance))
    correlations = covariance * covariance
    correlations /= variances
    correlations[every, every] = 0
    partner = correlations.argmax(axis=1)
    strength = correlations[every, partner] / variances
    first = np.flatnonzero((partner[partner] == every) & (every < partner) & (strength > least_correlation))
    second = partner[first]
    difference = variances[first] - variances[second]
    angles = np.arctan2(2 * covariance[first, second] * np.copysign(1, difference), np.abs(difference)) / 2
    angles = np.rint(angles / ANGLE_UNIT).astype(int)
    turning = angles != 0
    if not turning.any():
        return None
    return Round(first[turning], second[turning], angles[turning])
