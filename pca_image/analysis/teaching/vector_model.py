"""PCA of things that are vectors already: the spectra of a cube's pixels, or whole pictures."""

from typing import Self

import numpy as np

from pca_image.pca import PCA

LEAST_REAL_SHARE = 1e-12
MOST_FITTED_VALUES = 1 << 23


class VectorModel:
    """The fit of `items` (n, ...), in their own units. An item is a spectrum (bands,) or a picture.

    mean: shaped like an item.
    components: (count, ...), the eigenspectra or eigenpictures that hold more than rounding noise.
    eigenvalues, shares, cumulative: (count,), their variances, each one's share, and the shares' sums.
    """

    def __init__(self, items: np.ndarray) -> None:
        pca = PCA().fit(items.reshape(len(items), -1))
        count = real_components(pca)
        self.mean = pca.mean_.reshape(items.shape[1:])
        self._basis = pca.components_[:count]
        self.components = self._basis.reshape(count, *self.mean.shape)
        self.eigenvalues = pca.explained_variance_[:count]
        self.shares = pca.explained_variance_ratio_[:count]
        self.cumulative = np.cumsum(self.shares)

    @classmethod
    def of_cube(cls, cube: np.ndarray, whole: np.ndarray | None = None) -> Self:
        """Of the spectra of (H, W, bands), or of those that the mask `whole` names. Very many are sampled."""
        places = np.flatnonzero(np.ones(cube.shape[:2], bool) if whole is None else whole)
        most = max(MOST_FITTED_VALUES // cube.shape[2], 4 * cube.shape[2])
        if len(places) > most:
            places = np.random.default_rng(0).choice(places, most, replace=False)
        return cls(cube[np.divmod(places, cube.shape[1])])

    def scores(self, items: np.ndarray, k: int | None = None) -> np.ndarray:
        """(..., k): the coordinates of an item, or of an array of them. A cube's are its component images."""
        leading = items.shape[: items.ndim - self.mean.ndim]
        return (items - self.mean).reshape(*leading, self.mean.size) @ self._basis[:k].T

    def from_scores(self, scores: np.ndarray) -> np.ndarray:
        """The mean plus the first components, each times its score. Not rounded or clipped."""
        return self.mean + np.tensordot(scores, self.components[: scores.shape[-1]], 1)

    def rebuilt(self, items: np.ndarray, k: int) -> np.ndarray:
        return self.from_scores(self.scores(items, k))


def real_components(pca: PCA) -> int:
    """How many components hold more than rounding noise."""
    return int(np.count_nonzero(pca.explained_variance_ratio_ > LEAST_REAL_SHARE))
