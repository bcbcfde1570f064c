"""An image as patch vectors, and the cosine coordinates that bases are stored in."""

from functools import cache

import numpy as np

Shape = tuple[int, int]  # height, width
LARGEST_DENSE_TRANSFORM = 64  # Past this many pixels, rows then columns beats one big matrix.


def pad_to_multiple(planes: np.ndarray, shape: Shape) -> np.ndarray:
    """Repeats the last row and column of (..., H, W) until whole patches fit."""
    extra = [(0, -size % side) for size, side in zip(planes.shape[-2:], shape, strict=True)]
    if extra == [(0, 0), (0, 0)]:
        return planes
    return np.pad(planes, [(0, 0)] * (planes.ndim - 2) + extra, "edge")


def grid_of(size: Shape, shape: Shape) -> Shape:
    """How many rows and columns of patches cover an image."""
    return -(-size[0] // shape[0]), -(-size[1] // shape[1])


def patch_view(planes: np.ndarray, shape: Shape) -> np.ndarray:
    """(..., H, W) seen, without a copy, as (..., rows, columns, height, width)."""
    *lead, height, width = planes.shape
    return planes.reshape(*lead, height // shape[0], shape[0], width // shape[1], shape[1]).swapaxes(-3, -2)


def to_vectors(planes: np.ndarray, shape: Shape) -> np.ndarray:
    """(..., H, W) to (..., patches, pixels): each patch is a row, in reading order."""
    view = patch_view(pad_to_multiple(planes, shape), shape)
    return view.reshape(*planes.shape[:-2], -1, shape[0] * shape[1])


def from_vectors(vectors: np.ndarray, shape: Shape, size: Shape) -> np.ndarray:
    """The inverse of `to_vectors`, for planes of `size`."""
    lead, (rows, columns) = vectors.shape[:-2], grid_of(size, shape)
    tiled = vectors.reshape(*lead, rows, columns, *shape).swapaxes(-3, -2)
    return tiled.reshape(*lead, rows * shape[0], columns * shape[1])[..., : size[0], : size[1]]


def patch_sums(planes: np.ndarray, shape: Shape) -> np.ndarray:
    """The sum over each patch: (..., H, W) to (..., rows, columns). Matrix products are the fastest way."""
    *lead, height, width = planes.shape
    down = np.ones(shape[0], planes.dtype) @ planes.reshape(-1, shape[0], width)
    across = down.reshape(-1, shape[1]) @ np.ones(shape[1], planes.dtype)
    return across.reshape(*lead, height // shape[0], width // shape[1])


def enlarge(grid: np.ndarray, shape: Shape) -> np.ndarray:
    """Repeats each entry of (..., rows, columns) over a patch."""
    return grid.repeat(shape[1], axis=-1).repeat(shape[0], axis=-2)


@cache
def cosines(length: int) -> np.ndarray:
    """The orthonormal cosine basis (DCT-II) of one dimension, a function in each row."""
    waves = np.cos(np.pi / length * np.outer(np.arange(length), np.arange(length) + 0.5))
    return waves / np.linalg.norm(waves, axis=1, keepdims=True)


@cache
def frequencies(shape: Shape) -> tuple[np.ndarray, np.ndarray]:
    """The vertical and horizontal index of each cosine function, from low frequency to high."""
    height, width = shape
    down, across = np.divmod(np.arange(height * width), width)
    order = np.lexsort((down, abs(down * width - across * height), down * width + across * height))
    return down[order], across[order]


def cosine_basis(shape: Shape, count: int | None = None) -> np.ndarray:
    """The cosine functions of a patch as rows, from low frequency to high: all, or the first `count`."""
    down, across = (
        cosines(side)[index[:count]] for side, index in zip(shape, frequencies(shape), strict=True)
    )
    return (down[:, :, None] * across[:, None]).reshape(len(down), -1)


def to_cosine(vectors: np.ndarray, shape: Shape) -> np.ndarray:
    """Patch vectors (n, pixels) in cosine coordinates: `vectors @ cosine_basis(shape).T`, faster."""
    if vectors.shape[1] <= LARGEST_DENSE_TRANSFORM:
        return vectors @ _dense(shape, vectors.dtype).T
    down, across = (cosines(side).astype(vectors.dtype) for side in shape)
    spectra = down @ (vectors.reshape(-1, shape[1]) @ across.T).reshape(len(vectors), *shape)
    return spectra.reshape(vectors.shape).take(_raster_of_rank(shape), axis=1)


def from_cosine(coordinates: np.ndarray, shape: Shape) -> np.ndarray:
    """The inverse of `to_cosine`. A few leading coordinates may stand for all."""
    if coordinates.shape[1] <= LARGEST_DENSE_TRANSFORM:
        return coordinates @ _dense(shape, coordinates.dtype)[: coordinates.shape[1]]
    down, across = (cosines(side).astype(coordinates.dtype) for side in shape)
    spectra = coordinates.take(_rank_of_raster(shape), axis=1)
    return (down.T @ (spectra.reshape(-1, shape[1]) @ across).reshape(-1, *shape)).reshape(coordinates.shape)


@cache
def _raster_of_rank(shape: Shape) -> np.ndarray:
    down, across = frequencies(shape)
    return down * shape[1] + across


@cache
def _rank_of_raster(shape: Shape) -> np.ndarray:
    return np.argsort(_raster_of_rank(shape))


@cache
def _dense(shape: Shape, dtype: np.dtype) -> np.ndarray:
    return cosine_basis(shape, LARGEST_DENSE_TRANSFORM).astype(dtype)
