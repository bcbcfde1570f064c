import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import pca_image
from pca_image.codec import tiles
from pca_image.codec.container import check
from pca_image.codec.encoder import encode_image
from pca_image.codec.interface import stored_components
from pca_image.codec.options import Options
from pca_image.codec.stored import StoredImage
from tests.codec.pictures import KINDS, content, photo, psnr, round_trip


def plain_numpy(pixels, k, height, width):
    """The top-k reconstruction of each band, and the eigenvalues (bands, pixels)."""
    rebuilt, eigenvalues = [], []
    for band in np.moveaxis(np.atleast_3d(pixels), 2, 0).astype(float):
        grid = band.reshape(-1, height, band.shape[1] // width, width).swapaxes(1, 2)
        vectors = grid.reshape(-1, height * width)
        values, columns = np.linalg.eigh(np.cov(vectors.T))
        top = columns[:, -k:]
        vectors = (vectors - vectors.mean(axis=0)) @ top @ top.T + vectors.mean(axis=0)
        rebuilt.append(vectors.reshape(grid.shape).swapaxes(1, 2).reshape(band.shape))
        eigenvalues.append(values[::-1])
    return np.dstack(rebuilt).round().clip(0, 255), np.array(eigenvalues)


@pytest.mark.parametrize("solver", ["eigh", "svd"])
@pytest.mark.parametrize("tile_samples", [tiles.TILE_SAMPLES, 3 * 192 * 128])
@pytest.mark.parametrize(
    ("k", "patch", "shape"),
    [(16, 8, (8, 8)), (1, 8, (8, 8)), (3, 4, (4, 4)), (20, "8x16", (8, 16)), (30, "row", (1, 256))],
)
def test_matches_pca_in_plain_numpy(monkeypatch, solver, tile_samples, k, patch, shape):
    monkeypatch.setattr(tiles, "TILE_SAMPLES", tile_samples)
    expected, eigenvalues = plain_numpy(photo(), k, *shape)
    data = encode_image(photo(), Options(k=k, patch=patch, color="rgb", solver=solver), measure=True)
    assert psnr(photo(), pca_image.decode(data)) == pytest.approx(psnr(photo(), expected), abs=0.25)
    assert check(data).retained_variance == pytest.approx(
        eigenvalues[:, :k].sum() / eigenvalues.sum(), abs=1e-5
    )


def test_variance_keeps_the_fewest_components_that_reach_it():
    _, eigenvalues = plain_numpy(photo(), 1, 8, 8)
    shares = eigenvalues.cumsum(axis=1) / eigenvalues.sum(axis=1, keepdims=True)
    data = pca_image.encode(photo(), variance=0.99, color="rgb")
    assert stored_components(data) == list((shares < 0.99).sum(axis=1) + 1)


def test_the_output_is_mean_plus_coefficients_times_basis():
    data, limits = pca_image.encode(photo("camera"), k=6), (photo("camera").min(), photo("camera").max())
    file = StoredImage(data)
    [basis], [scores], step = file.bases, file.scores(0), file.header.step
    mean, components, coefficients = basis.mean * step, basis.components, scores * step
    np.testing.assert_allclose(components @ components.T, np.eye(6), atol=1e-5)
    for k in 2, 6:
        by_hand = (mean + coefficients[:, :k] @ components[:k]).reshape(24, 32, 8, 8).swapaxes(1, 2)
        assert np.abs(by_hand.reshape(192, 256).clip(*limits) - pca_image.decode(data, k=k)).max() < 0.501


@given(
    st.sampled_from(KINDS),
    st.tuples(st.integers(1, 50), st.integers(1, 50), st.integers(1, 4)),
    st.sampled_from([1, 2, 8, "3x5", "row"]),
)
@example("checkerboard", (1, 6, 1), 1)
def test_all_components_give_50_db_at_any_size(kind, shape, patch):
    pixels = content(kind, shape, seed=3)
    assert psnr(pixels, round_trip(pixels, variance=1.0, patch=patch)[1]) >= 49.75


def test_a_k_above_the_patch_gives_the_range():
    with pytest.raises(pca_image.OptionError, match="from 1 to 64"):
        pca_image.encode(photo(), k=65)
    with pytest.raises(pca_image.OptionError, match="from 1 to 256"):
        pca_image.encode(photo(), k=257, patch="row")


def test_a_patch_too_large_to_fit_is_refused():
    with pytest.raises(pca_image.FormatError, match="too large"):
        pca_image.encode(np.broadcast_to(np.uint8(0), (20000, 20000)), patch="row")


def test_a_long_vector_is_stored_only_if_it_pays():
    """Rows of a photograph have many weak components, each as long as a row."""
    pixels = photo("camera", 256, 256)
    chosen, few = (pca_image.encode(pixels, patch="row", size=3000, k=k) for k in (None, 16))
    assert psnr(pixels, pca_image.decode(chosen)) > psnr(pixels, pca_image.decode(few)) - 0.3
