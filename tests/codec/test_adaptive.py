import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pca_image
from pca_image.codec import tiles
from pca_image.codec.container import check
from pca_image.codec.describe import describe
from pca_image.codec.encoder import encode_image
from pca_image.codec.options import Options
from pca_image.codec.patch_map import patch_map
from pca_image.codec.quality import step_of
from tests.codec.pictures import KINDS, content, grain, page, photo, psnr, round_trip

shapes = st.tuples(st.integers(1, 140), st.integers(1, 140), st.sampled_from([(), (1,), (2,), (3,), (5,)]))


@given(st.sampled_from(KINDS), shapes, st.integers(1, 100), st.integers(1, 9), st.integers(0, 99))
def test_the_error_stays_below_the_step(kind, shape, quality, effort, seed):
    pixels = content(kind, (*shape[:2], *shape[2]), seed)
    _, decoded = round_trip(pixels, quality=quality, effort=effort)
    assert psnr(pixels, decoded) > 20 * np.log10(255 / (0.75 * step_of(quality)))


@given(st.sampled_from(KINDS), shapes, st.sampled_from(["psnr", "perceptual"]))
def test_extreme_coefficients_do_not_overflow(kind, shape, tune):
    pixels = content(kind, (*shape[:2], *shape[2])).astype(np.float32)
    assert psnr(pixels, round_trip(pixels, psnr=85, tune=tune)[1]) >= 85


@pytest.mark.parametrize("level", [0, 1, 77, 128, 255])
@pytest.mark.parametrize("shape", [(1, 1), (1, 1, 3), (5, 3, 3), (70, 130, 3)])
def test_a_flat_image_keeps_its_level(level, shape):
    pixels = np.full(shape, level, np.uint8)
    size, decoded = round_trip(pixels)
    assert np.array_equal(decoded, pixels) and size < 80


@pytest.mark.parametrize("effort", [1, 5])
@pytest.mark.parametrize("shape", [(7, 3), (65, 8), (200, 200)])
@pytest.mark.parametrize("seed", range(4))
def test_a_star_stays_a_bright_point(effort, shape, seed):
    pixels = content("one bright pixel", shape, seed)
    assert np.abs(round_trip(pixels, effort=effort)[1] - pixels.astype(int)).max() < 40


def test_size_and_psnr_rise_with_quality():
    results = [round_trip(photo(), quality=quality) for quality in (1, 25, 50, 75, 90, 100)]
    sizes, psnrs = [size for size, _ in results], [psnr(photo(), decoded) for _, decoded in results]
    assert sizes == sorted(sizes) and psnrs == sorted(psnrs)
    assert psnrs[0] < 29 and 37 < psnrs[3] < 40 and psnrs[-1] > 50


def test_more_effort_gives_smaller_files():
    quick, default, thorough = (
        len(pca_image.encode(photo(), psnr=36, effort=effort)) for effort in (1, 5, 9)
    )
    assert quick > default > thorough


@pytest.mark.parametrize(("pixels", "most"), [(grain(), 0.85), (page(), 0.97), (photo(), 1.01)])
def test_fitted_bases_pay(pixels, most):
    fitted, built_in = (pca_image.encode(pixels, psnr=36, fit=fit, pca_only=True) for fit in (True, False))
    assert len(fitted) <= most * len(built_in)
    assert not patch_map(built_in).fitted.any() and (most > 1 or patch_map(fitted).fitted.any())


def test_perceptual_tuning_spends_on_faint_texture():
    pixels = np.random.default_rng(0).normal(0, 1, (128, 128)).repeat(2, axis=0).repeat(2, axis=1)
    pixels = (pixels * np.where(np.arange(256) < 128, 4, 40) + 110).clip(0, 255).astype(np.uint8)
    plain, tuned = (round_trip(pixels, size=9000, tune=tune)[1] for tune in ("psnr", "perceptual"))
    assert psnr(pixels[:, :128], tuned[:, :128]) > psnr(pixels[:, :128], plain[:, :128]) + 0.5


def test_fewer_components_give_a_rougher_picture():
    data = pca_image.encode(photo())
    psnrs = [psnr(photo(), pca_image.decode(data, k=k)) for k in (1, 4, 16, 64)]
    assert psnrs == sorted(psnrs)
    assert np.array_equal(pca_image.decode(data, k=4096), pca_image.decode(data))


@pytest.mark.parametrize("options", [{}, {"effort": 9}, {"k": 8}])
def test_threads_change_neither_bytes_nor_pixels(monkeypatch, options):
    monkeypatch.setattr(tiles, "TILE_SAMPLES", 3 * 128 * 128)
    data = pca_image.encode(photo(), threads=1, **options)
    assert describe(data)["tiles"] == 4
    assert pca_image.encode(photo(), threads=3, **options) == data
    assert np.array_equal(pca_image.decode(data, threads=1), pca_image.decode(data, threads=3))


def test_tile_borders_are_no_rougher_than_block_borders(monkeypatch):
    def jump_in_error():
        error = round_trip(photo(), quality=40)[1] - photo().astype(float)
        return np.square(error[:, 128] - error[:, 127]).mean() + np.square(error[128] - error[127]).mean()

    within_a_tile = jump_in_error()
    monkeypatch.setattr(tiles, "TILE_SAMPLES", 3 * 128 * 128)
    assert jump_in_error() < 1.1 * within_a_tile


@pytest.mark.parametrize("options", [{}, {"k": 8}, {"tune": "perceptual"}])
def test_the_stored_psnr_is_that_of_the_decoded_pixels(monkeypatch, options):
    monkeypatch.setattr(tiles, "TILE_SAMPLES", 3 * 128 * 128)
    data = encode_image(photo(), Options(**options), measure=True)
    header = check(data)
    assert header.psnr == pytest.approx(psnr(photo(), pca_image.decode(data)), abs=1e-3)
    assert 0.9 < header.retained_variance < 1


@pytest.mark.parametrize("options", [{}, {"k": 8}])
def test_the_bytes_are_all_accounted_for(options):
    data = pca_image.encode(photo(), **options)
    split = describe(data)["bytes"]
    assert sum(split.values()) == len(data) and min(split.values()) >= 0
    assert split["header"] < 64 and split["bases"] > 0
