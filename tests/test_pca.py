import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.decomposition import PCA as ReferencePCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from pca_image import PCA
from tests.cli.program import ENVIRONMENT

solvers = pytest.mark.parametrize("solver", ["eigh", "svd"])


def correlated(samples, features, seed=0):
    random = np.random.default_rng(seed)
    return random.normal(size=(samples, features)) @ random.normal(size=(features, features)) + 7


@solvers
@pytest.mark.parametrize("shape", [(200, 12), (9, 30)])
@pytest.mark.parametrize("n_components", [3, 0.9])
@pytest.mark.parametrize("whiten", [False, True])
def test_agrees_with_scikit_learn(solver, shape, n_components, whiten):
    data = correlated(*shape)
    ours = PCA(n_components, solver=solver, whiten=whiten).fit(data)
    theirs = ReferencePCA(n_components, svd_solver="full", whiten=whiten).fit(data)
    for name in (
        "components_",
        "mean_",
        "explained_variance_",
        "explained_variance_ratio_",
        "singular_values_",
        "noise_variance_",
    ):
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-8, err_msg=name)
    if not whiten:
        assert ours.score(data[::2]) == pytest.approx(theirs.score(data[::2]))
    scores = ours.transform(data)
    np.testing.assert_allclose(scores, theirs.transform(data), atol=1e-8)
    np.testing.assert_allclose(ours.inverse_transform(scores), theirs.inverse_transform(scores), atol=1e-8)


@solvers
@given(
    samples=st.integers(2, 30), features=st.integers(1, 30), seed=st.integers(0, 99), share=st.floats(0, 1)
)
def test_the_error_is_the_discarded_variance(solver, samples, features, seed, share):
    data = correlated(samples, features, seed)
    k = max(int(share * min(samples, features)), 1)
    pca = PCA(k, solver=solver)
    error = np.square(data - pca.inverse_transform(pca.fit_transform(data))).sum() / (samples - 1)
    assert error == pytest.approx(PCA().fit(data).explained_variance_[k:].sum(), abs=1e-8)
    np.testing.assert_allclose(pca.components_ @ pca.components_.T, np.eye(k), atol=1e-9)


@solvers
def test_five_samples_worked_by_hand(solver):
    data = np.transpose([(-1, -1, 0, 2, 1), (2, 0, 0, -1, -1), (2, 0, 1, 1, 0)])
    pca = PCA(2, solver=solver)
    first = pca.fit_transform(data)[:, 0]
    expected = [2.50856792, 0.59089386, 0.19057608, -1.84517782, -1.44486004]
    np.testing.assert_allclose(first * np.sign(first[0]), expected, atol=1e-8)
    np.testing.assert_allclose(pca.explained_variance_ratio_, [0.7801724, 0.21479774], atol=1e-8)


@solvers
def test_lindsay_smiths_tutorial(solver):
    x = 2.5, 0.5, 2.2, 1.9, 3.1, 2.3, 2, 1, 1.5, 1.1
    y = 2.4, 0.7, 2.9, 2.2, 3.0, 2.7, 1.6, 1.1, 1.6, 0.9
    variances = PCA(solver=solver).fit(np.transpose([x, y])).explained_variance_
    np.testing.assert_allclose(variances, [1.28402771, 0.0490834], atol=1e-8)


def test_standardizing_gives_the_correlation_matrixs_eigenvalues():
    data = correlated(80, 5) * [1, 10, 100, 0.01, 3]
    pca = PCA(standardize=True).fit(data)
    np.testing.assert_allclose(pca.explained_variance_, np.linalg.eigvalsh(np.corrcoef(data.T))[::-1])
    np.testing.assert_allclose(pca.inverse_transform(pca.transform(data)), data)


@pytest.mark.parametrize("standardize", [False, True])
def test_loadings_are_correlations_with_the_scores(standardize):
    data = correlated(80, 5)
    pca = PCA(3, standardize=standardize).fit(data)
    np.testing.assert_allclose(pca.loadings_, np.corrcoef(data.T, pca.transform(data).T)[:5, 5:])


@solvers
@pytest.mark.parametrize("data", [np.full((6, 3), 0.1), np.outer(range(6), [1, 2, 3]), np.ones((1, 4))])
def test_constant_and_rank_deficient_data_come_back(solver, data):
    pca = PCA(solver=solver, whiten=True, standardize=True)
    np.testing.assert_allclose(pca.inverse_transform(pca.fit_transform(data)), data, atol=1e-9)
    assert np.isfinite(pca.loadings_).all() and np.isfinite(pca.explained_variance_ratio_).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: PCA(9).fit(correlated(20, 4)), "from 1 to 4"),
        (lambda: PCA(solver="qr").fit([[1, 2]]), "'eigh' or 'svd'"),
        (lambda: PCA().set_params(k=3), "no parameter 'k'"),
        (lambda: PCA().fit([[1j, 2]]), "complex"),
        (lambda: PCA().fit(csr_array([[1, 2]])), "toarray"),
        (lambda: PCA().fit([1, 2, 3]), "2-D array"),
        (lambda: PCA().fit([[1, np.nan]]), "NaN"),
        (lambda: PCA().fit(np.ma.masked_equal([[1, 2], [3, 0]], 0)), "masked"),
        (lambda: PCA().fit(correlated(20, 4)).transform(np.ones((2, 3))), "expected 4 columns"),
    ],
)
def test_wrong_use_names_the_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_grid_search_over_a_pipeline_scores_as_with_scikit_learns():
    samples, kinds = load_iris(return_X_y=True)
    grid = {"pca__n_components": np.arange(1, 4), "pca__whiten": [False, True]}
    ours, theirs = (
        GridSearchCV(make_pipeline(pca, LogisticRegression()), grid, cv=2, error_score="raise").fit(
            samples, kinds
        )
        for pca in (PCA(), ReferencePCA())
    )
    np.testing.assert_allclose(ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"])


def test_it_can_end_a_pipeline():
    data = correlated(40, 5)
    pipeline = make_pipeline(StandardScaler(), PCA(5)).fit(data)
    np.testing.assert_allclose(pipeline.inverse_transform(pipeline.transform(data)), data)
    assert list(pipeline.get_feature_names_out()[:2]) == ["pca0", "pca1"]
    assert "PCA(n_components=5)" in repr(pipeline)


def test_a_grid_search_of_pca_alone_finds_the_true_rank():
    random = np.random.default_rng(0)
    data = random.normal(size=(300, 3)) @ random.normal(size=(3, 10)) + random.normal(0, 0.3, (300, 10))
    assert GridSearchCV(PCA(), {"n_components": [1, 2, 3, 6, 10]}).fit(data).best_params_ == {
        "n_components": 3
    }


def test_a_clone_has_the_arguments_and_no_fit():
    copy = clone(PCA(0.9, solver="svd", standardize=True).fit(correlated(20, 4)))
    assert repr(copy) == "PCA(n_components=0.9, solver='svd', standardize=True)"
    with pytest.raises(AttributeError, match="not fitted"):
        copy.transform(correlated(20, 4))


def test_a_pipeline_may_ask_for_data_frames():
    samples = pytest.importorskip("pandas").DataFrame(correlated(3, 4), index=list("xyz"))
    scores = clone(make_pipeline(PCA(2)).set_output(transform="pandas")).fit_transform(samples)
    assert (list(scores.index), list(scores.columns)) == (list("xyz"), ["pca0", "pca1"])


def test_it_needs_no_scikit_learn():
    code = "import sys, pca_image; sys.modules['sklearn'] = None; print(pca_image.PCA(1).fit([[1], [2]]))"
    subprocess.run([sys.executable, "-c", code], env=ENVIRONMENT, check=True, capture_output=True)


def test_a_refused_fit_leaves_the_last_one_whole():
    samples = np.random.default_rng(0).normal(size=(20, 3))
    pca = PCA(3).fit(samples)
    scores = pca.transform(samples)
    with pytest.raises(ValueError, match="n_components"):
        pca.fit(samples[:2] + 100)
    assert np.array_equal(pca.transform(samples), scores)


def test_a_table_s_columns_in_another_order_are_refused():
    table = pytest.importorskip("pandas").DataFrame(
        np.random.default_rng(0).normal(size=(9, 2)), None, ["a", "b"]
    )
    pca = PCA().fit(table)
    assert np.array_equal(pca.transform(table), pca.transform(table.to_numpy()))
    with pytest.raises(ValueError, match="in order: a, b"):
        pca.transform(table[["b", "a"]])
