"""Fits the filter's weights to a tile, by least squares."""

from itertools import groupby

import numpy as np

from pca_image.codec.adaptive.fitted_filter import (
    REACH,
    WEIGHT_UNIT,
    Pairs,
    Weights,
    built_in_weights,
    strips,
    terms_of,
)
from pca_image.codec.search.rounding import DENSE

WEIGHT_BITS = 5
RIDGE = 1e-4


def fit_weights(original: np.ndarray, decoded: np.ndarray) -> Weights:
    """For planes (channels, H, W) in steps: fitted weights, built-in ones or none, whichever pays most."""
    fitted, built_in = [], built_in_weights(len(decoded))
    gains = np.zeros(2)
    for channel, usual in enumerate(built_in):
        products, targets = _normal_equations(original, decoded, channel)
        fitted.append(_whole_solution(products, targets))
        both = np.array([fitted[-1], usual]) / WEIGHT_UNIT
        gains += 2 * both @ targets - np.vecdot(both @ products, both)
        gains[0] -= DENSE.price * WEIGHT_BITS * len(usual)
    return [] if gains.max() <= 0 else built_in if gains.argmax() else fitted


def _normal_equations(
    original: np.ndarray, decoded: np.ndarray, channel: int
) -> tuple[np.ndarray, np.ndarray]:
    terms = terms_of(channel)
    products, targets = np.zeros((len(terms), len(terms))), np.zeros(len(terms))
    for rows in strips(decoded):
        top = max(rows.start - REACH, 0)
        around = decoded[:, top : rows.stop + REACH].copy()
        changes = np.zeros((len(terms), *around.shape[1:]), np.float32)
        for offset, members in groupby(zip(terms, changes, strict=True), lambda pair: pair[0].offset):
            pairs = Pairs(around, channel, offset, slice(0, around.shape[1]))
            for term, change in members:
                pairs.move(change, pairs.flow(term, 1))
        inner = changes[:, rows.start - top : rows.stop - top].reshape(len(terms), -1)
        products += inner @ inner.T
        targets += inner @ (original[channel, rows] - decoded[channel, rows]).ravel()
    return products, targets


def _whole_solution(products: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Rounds one weight at a time, the most sensitive first, and lets the others make up for it."""
    weights, free = np.zeros(len(targets), int), np.argsort(-products.diagonal())
    steadied = products + np.diag(RIDGE * products.diagonal() + 1e-6)
    while len(free):
        left = targets[free] * WEIGHT_UNIT - steadied[free] @ weights
        exact = np.linalg.solve(steadied[np.ix_(free, free)], left)[0]
        weights[free[0]], free = np.clip(np.rint(exact), -WEIGHT_UNIT, WEIGHT_UNIT), free[1:]
    return weights
