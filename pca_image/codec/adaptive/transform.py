"""From pixels to each patch's PCA coefficients, and back. Everything is measured in quantiser steps."""

import math
from collections.abc import Iterator
from functools import cache
from itertools import groupby

import numpy as np

from pca_image.codec.adaptive.ac_prediction import predicted_ranks
from pca_image.codec.adaptive.bases import rank_order
from pca_image.codec.adaptive.partition import BLOCK, patches_in
from pca_image.codec.adaptive.runs import Patches, Run
from pca_image.codec.adaptive.steps import Steps
from pca_image.codec.patches import Shape, from_cosine, patch_view, to_cosine

SMOOTH_RANKS, LEAST_SORTED_AREA = 32, 512


def project(blocks: np.ndarray, patches: Patches, steps: Steps, expected: np.ndarray | None) -> np.ndarray:
    """The flat coefficients of blocks (n, BLOCK, BLOCK), unrounded, with 0 in place of the means.

    `expected` is what `predict_ac` foretells of them, which is taken off.
    """
    coefficients = np.empty(patches.starts[-1], np.float32)
    for shape, span, runs in _by_shape(patches):
        view, index = patches_in(blocks, shape, patches.block[span], patches.node[span])
        coordinates = to_cosine(view[index].reshape(span.stop - span.start, -1), shape)
        coordinates[:, 0] = 0
        if expected is not None:
            coordinates[:, predicted_ranks(shape)] -= expected[span]
        if steps.vary:
            coordinates /= steps.of_patches(shape, patches.block[span], patches.node[span])
        _turn(coordinates, runs, span.start, back=False)
        coefficients[patches.starts[span.start] : patches.starts[span.stop]] = coordinates.ravel()
    return coefficients


def rebuild(
    coefficients: np.ndarray, means: np.ndarray, patches: Patches, steps: Steps, expected: np.ndarray | None
) -> np.ndarray:
    """The inverse of `project`: mean + coefficients x basis, as planes (channels, H, W) of whole blocks.

    It overwrites `coefficients`.
    """
    channels, rows, columns = patches.grid.shape
    planes = np.zeros((channels, rows * BLOCK, columns * BLOCK), np.float32)
    corners = np.array(patches.grid.locate(patches.block, patches.node))
    for shape, span, runs in _by_shape(patches):
        flat = coefficients[patches.starts[span.start] : patches.starts[span.stop]]
        coordinates = flat.reshape(span.stop - span.start, -1)
        _turn(coordinates, runs, span.start, back=True)
        if steps.vary:
            coordinates *= steps.of_patches(shape, patches.block[span], patches.node[span])
        if expected is not None:
            coordinates[:, predicted_ranks(shape)] += expected[span]
        coordinates[:, 0] = means[span] * math.sqrt(coordinates.shape[1])
        view, place = patch_view(planes, shape), corners[:, span] // np.array([1, *shape])[:, None]
        for some, ranks in _by_detail(coordinates):
            view[*place[:, some]] = from_cosine(coordinates[some, :ranks], shape).reshape(-1, *shape)
    return planes


def _by_detail(coordinates: np.ndarray) -> list[tuple[np.ndarray | slice, int | None]]:
    """Rows, and how many of their ranks matter. Most large patches are smooth, and need only a few."""
    if coordinates.shape[1] < LEAST_SORTED_AREA:
        return [(slice(None), None)]
    detailed = (coordinates[:, SMOOTH_RANKS:] != 0).any(axis=1)
    return [(~detailed, SMOOTH_RANKS), (detailed, None)]


def _by_shape(patches: Patches) -> Iterator[tuple[Shape, slice, list[Run]]]:
    for shape, group in groupby(patches.runs, lambda run: run.key.shape):
        runs = list(group)
        yield shape, slice(runs[0].patches.start, runs[-1].patches.stop), runs


def _turn(coordinates: np.ndarray, runs: list[Run], first: int, back: bool) -> None:
    """Cosine coordinates to the coefficients of each patch's own basis, or back, in place."""
    for _, basis, span in runs:
        rows = coordinates[span.start - first : span.stop - first]
        if basis.scan_order and back:
            rows[:] = rows.take(_inverse_order(basis.shape, basis.scan_order), axis=1)
        if basis.support:
            leading = rows[:, 1 : 1 + basis.support]
            leading[:] = leading @ (basis.matrix if back else basis.matrix.T)
        if basis.scan_order and not back:
            rows[:] = rows.take(rank_order(basis.shape, basis.scan_order), axis=1)


@cache
def _inverse_order(shape: Shape, scan_order: int) -> np.ndarray:
    return np.argsort(rank_order(shape, scan_order))
