"""Principal component analysis: the mathematics, and nothing about images."""

from collections.abc import Sequence
from inspect import signature
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

# They work whatever the host has told numpy to do about underflow.
_quiet_underflow = np.errstate(under="ignore")


class PCA:
    """Finds the orthogonal directions along which samples vary most. Rows are samples.

    Args:
        n_components: a count; a float in (0, 1], to keep the fewest components that retain that
            share of the variance; or None, to keep all min(n_samples, n_features).
        solver: "eigh" takes the eigenvectors of the covariance, "svd" the right singular vectors
            of the centred data. They agree.
        whiten: scale the scores to unit variance.
        standardize: scale each feature to unit variance first: PCA of the correlation matrix.

    After `fit`:
        mean_, scale_: (n_features,), what is subtracted from each feature and what it is divided by.
        components_: (n_components, n_features), orthonormal rows, strongest first.
        explained_variance_: (n_components,), the eigenvalues of the unbiased covariance.
        explained_variance_ratio_: each eigenvalue's share of `total_variance_`.
        singular_values_: those of the centred data.
        loadings_: (n_features, n_components), each feature's correlation with each component.
        noise_variance_: the mean of the eigenvalues left out.

    It follows scikit-learn's protocol, so `Pipeline`, `clone` and `GridSearchCV` take it. They pass
    targets as `y`, which PCA does not use.
    """

    _output = "default"
    _column_names: Sequence[str] = ()

    def __init__(
        self,
        n_components: int | float | None = None,
        *,
        solver: str = "eigh",
        whiten: bool = False,
        standardize: bool = False,
    ) -> None:
        self.n_components = n_components
        self.solver = solver
        self.whiten = whiten
        self.standardize = standardize

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments."""
        return {name: getattr(self, name) for name in signature(type(self)).parameters}

    def set_params(self, **arguments: Any) -> Self:
        """Changes them, for the next `fit`."""
        if unknown := arguments.keys() - (known := self.get_params()):
            raise ValueError(f"PCA has no parameter {min(unknown)!r}; it has {', '.join(known)}")
        vars(self).update(arguments)
        return self

    def set_output(self, *, transform: str | None = None) -> Self:
        """With "pandas", `transform` gives a DataFrame; with "default", an array."""
        if transform not in (None, "default", "pandas"):
            raise ValueError(f"the output must be 'default' or 'pandas', not {transform!r}")
        self._output = transform or self._output
        return self

    def __sklearn_clone__(self) -> Self:
        return type(self)(**self.get_params()).set_output(transform=self._output)

    def __repr__(self) -> str:
        defaults = signature(type(self)).parameters
        given = (f"{n}={value!r}" for n, value in self.get_params().items() if value != defaults[n].default)
        return f"{type(self).__name__}({', '.join(given)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags, TransformerTags  # Only scikit-learn calls this.

        return Tags(None, TargetTags(required=False), TransformerTags())

    @_quiet_underflow
    def fit(self, samples: ArrayLike, y: object = None) -> Self:
        """Learns the mean and the components of `samples`, shaped (n_samples, n_features)."""
        if self.solver not in SOLVERS:
            raise ValueError(f"solver must be 'eigh' or 'svd', not {self.solver!r}")
        data = _as_matrix(samples)
        n_samples, n_features = data.shape
        degrees_of_freedom = max(n_samples - 1, 1)

        # Measuring from the first sample makes a constant feature exactly zero, not rounding noise.
        centred = data - data[0]
        shift = centred.mean(axis=0)
        centred -= shift
        deviation = np.sqrt(np.einsum("ij,ij->j", centred, centred) / degrees_of_freedom)
        scale = np.ones(n_features)
        if self.standardize:
            scale = _one_where_zero(deviation)
            centred /= scale
            deviation = deviation / scale

        variances, components = SOLVERS[self.solver](centred, degrees_of_freedom)
        ratios = variances / (variances.sum() or 1)
        kept = self._count_components(ratios)  # It may raise, so the last fit is untouched until here.

        self.n_components_, self.n_features_in_, self._column_names = kept, n_features, _column_names(samples)
        self.mean_, self.scale_, self.total_variance_ = data[0] + shift, scale, float(variances.sum())
        self.noise_variance_ = float(variances[kept:].mean()) if kept < len(variances) else 0.0
        self.components_ = fix_signs(components[:kept])
        self.explained_variance_ = variances[:kept]
        self.explained_variance_ratio_ = ratios[:kept]
        self.singular_values_ = np.sqrt(variances[:kept] * degrees_of_freedom)
        self.loadings_ = self.components_.T * np.sqrt(variances[:kept]) / _one_where_zero(deviation)[:, None]
        return self

    @_quiet_underflow
    def transform(self, samples: ArrayLike) -> np.ndarray:
        """The scores: each sample's coordinates along the components, (n_samples, n_components)."""
        scores = self._centred(samples) @ self.components_.T / self._score_scale()
        if self._output == "default":
            return scores
        from pandas import DataFrame

        return DataFrame(
            scores, samples.index if isinstance(samples, DataFrame) else None, self.get_feature_names_out()
        )

    def fit_transform(self, samples: ArrayLike, y: object = None) -> np.ndarray:
        """`fit`, then `transform`."""
        return self.fit(samples).transform(samples)

    @_quiet_underflow
    def inverse_transform(self, scores: ArrayLike) -> np.ndarray:
        """Samples rebuilt as mean + scores x components, (n_samples, n_features)."""
        data = _as_matrix(scores, columns=self._fitted().n_components_)
        return data * self._score_scale() @ self.components_ * self.scale_ + self.mean_

    @_quiet_underflow
    def score(self, samples: ArrayLike, y: object = None) -> float:
        """The mean log-likelihood under probabilistic PCA. On held-out samples it peaks at a good count."""
        centred = self._centred(samples)
        scores = centred @ self.components_.T
        left_out = self.n_features_in_ - self.n_components_
        squares = np.append(
            np.mean(scores**2, axis=0), np.mean((centred - scores @ self.components_) ** 2, axis=0).sum()
        )
        variances = np.append(self.explained_variance_, self.noise_variance_ if left_out else 1)
        if not variances.all():
            return -np.inf
        counts = np.append(np.ones(self.n_components_), left_out)
        spread = counts @ np.log(2 * np.pi * variances) + 2 * np.log(self.scale_).sum()
        return -float(np.sum(squares / variances) + spread) / 2

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        """Names for the columns of the scores: pca0, pca1 and so on."""
        return np.array([f"pca{number}" for number in range(self._fitted().n_components_)], object)

    def _fitted(self) -> Self:
        if not hasattr(self, "components_"):
            raise AttributeError("this PCA is not fitted yet; call fit first")
        return self

    def _centred(self, samples: ArrayLike) -> np.ndarray:
        data, names = _as_matrix(samples, self._fitted().n_features_in_), _column_names(samples)
        if names and self._column_names and names != self._column_names:
            raise ValueError(f"the columns must be those of fit, in order: {', '.join(self._column_names)}")
        return (data - self.mean_) / self.scale_

    def _score_scale(self) -> np.ndarray | float:
        if not self.whiten:
            return 1.0
        # Whitening a component that holds only rounding noise would blow the noise up.
        real = self.explained_variance_ratio_ > 1e-14
        return np.sqrt(np.where(real, self.explained_variance_, 1))

    def _count_components(self, ratios: np.ndarray) -> int:
        wanted, available = self.n_components, len(ratios)
        if wanted is None:
            return available
        if isinstance(wanted, Integral):
            if 1 <= wanted <= available:
                return int(wanted)
        elif isinstance(wanted, Real) and 0 < wanted <= 1:
            retained = np.cumsum(ratios)
            return int(np.argmax(retained >= min(wanted, retained[-1]) - 1e-12)) + 1
        raise ValueError(
            f"n_components must be a count from 1 to {available} or a share in (0, 1], not {wanted!r}"
        )


def principal_axes(covariance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Eigenvalues, falling, and eigenvectors as rows, of a covariance matrix."""
    variances, columns = np.linalg.eigh(covariance)
    # A variance cannot be negative, but rounding can make a zero one so.
    return np.maximum(variances[::-1], 0), fix_signs(columns.T[::-1])


def fix_signs(components: np.ndarray) -> np.ndarray:
    """An eigenvector's sign is arbitrary; making its largest entry positive makes results repeat."""
    size = np.abs(components)
    # Among entries that tie but for rounding, the first one decides.
    largest = np.argmax(size >= size.max(axis=1, keepdims=True) * (1 - 1e-9), axis=1)
    return components * np.sign(components[np.arange(len(components)), largest])[:, None]


def _solve_by_eigenvectors(centred: np.ndarray, degrees_of_freedom: int) -> tuple[np.ndarray, np.ndarray]:
    n_samples, n_features = centred.shape
    if n_features > n_samples:
        # Wide data spans at most n_samples directions, so work in an orthonormal basis of those.
        span, coordinates = np.linalg.qr(centred.T)
        variances, components = _solve_by_eigenvectors(coordinates.T, degrees_of_freedom)
        return variances, components @ span.T
    return principal_axes(centred.T @ centred / degrees_of_freedom)


def _solve_by_svd(centred: np.ndarray, degrees_of_freedom: int) -> tuple[np.ndarray, np.ndarray]:
    _, singular_values, components = np.linalg.svd(centred, full_matrices=False)
    return singular_values**2 / degrees_of_freedom, components


SOLVERS = {"eigh": _solve_by_eigenvectors, "svd": _solve_by_svd}


def _one_where_zero(values: np.ndarray) -> np.ndarray:
    return np.where(values > 0, values, 1.0)


def _column_names(samples: ArrayLike) -> list[str]:
    """Those of a data frame, if they are text."""
    return [name for name in getattr(samples, "columns", ()) if isinstance(name, str)]


def _as_matrix(values: ArrayLike, columns: int | None = None) -> np.ndarray:
    if np.ma.is_masked(values):
        raise ValueError("the samples have masked values; drop or fill them first")
    if hasattr(values, "toarray"):
        raise ValueError("sparse samples are not supported, as centring fills them; pass samples.toarray()")
    if np.iscomplexobj(values):
        raise ValueError("complex samples are not supported; pass their real and imaginary parts as columns")
    matrix = np.asarray(values, dtype=np.float64)
    if matrix.ndim != 2 or matrix.size == 0:
        raise ValueError(f"expected a 2-D array with a sample in each row, not shape {matrix.shape}")
    if columns is not None and matrix.shape[1] != columns:
        raise ValueError(f"expected {columns} columns, not {matrix.shape[1]}")
    if not np.isfinite(matrix).all():
        raise ValueError("the samples hold NaN or infinity")
    return matrix
