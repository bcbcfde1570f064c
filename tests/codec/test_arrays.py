"""Cubes, stacks and volumes."""

import itertools
import math
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pca_image
from pca_image.codec.arrays import axes
from pca_image.codec.arrays.mask import code_mask
from pca_image.codec.arrays.tokens import CONTEXTS, Tables, prior_counts
from pca_image.codec.entropy.coder import Reader, Writer
from pca_image.codec.search.arrays import encoder
from tests.codec.pictures import field, psnr, round_trip

quick = settings(max_examples=30, deadline=None, derandomize=True, database=None)


@cache
def cube(bands=60, side=64):
    """Five materials with jagged spectra, which no cosines suit, and noise."""
    random = np.random.default_rng(0)
    amounts = np.stack([field((side, side), seed) for seed in range(5)], axis=-1) + 3
    spectra = random.uniform(0, 200, bands) + random.uniform(0, 100, (5, bands))
    return (amounts @ spectra + random.normal(0, 3, (side, side, bands))).astype(np.float32)


@quick
@given(st.integers(1, 40), st.integers(1, 90))
def test_lapped_blocks_are_orthonormal(block, length):
    blocks = axes.Axis(block).blocks(length)
    matrix = np.zeros((len(blocks), block, blocks[-1].span.stop))
    for (span, vectors), rows in zip(blocks, matrix, strict=True):
        rows[:, span] = vectors / axes.ONE
    matrix = matrix.reshape(-1, matrix.shape[2])
    np.testing.assert_allclose(matrix @ matrix.T, np.eye(len(matrix)), atol=1e-5)


def test_no_cosine_is_near_enough_to_a_half_for_machines_to_differ():
    angles = np.concatenate(
        [np.pi / (4 * size) * np.arange(8 * size) for size in range(1, axes.LONGEST_BLOCK + 1)]
    )
    assert np.abs(np.cos(angles) * axes.TABLE_UNIT % 1 - 0.5).min() > 1e-7


@quick
@given(st.lists(st.integers(1, 20), min_size=2, max_size=4), st.floats(-2, 2), st.booleans())
def test_a_mask_comes_back(shape, level, speckled):
    values = (
        np.random.default_rng(0).normal(size=shape) if speckled else field(np.add(shape, 60 // len(shape)))
    )
    code_mask(writer := Writer({}), values.shape, values > level)
    assert np.array_equal(code_mask(Reader({}, writer.finish()), values.shape, None), values > level)


def test_tables_code_any_number_in_any_context_near_its_entropy():
    random = np.random.default_rng(0)
    wild = random.integers(-(2**31), 2**31, 500) >> random.integers(0, 32, 500)
    for values, contexts in (
        (wild, random.integers(0, CONTEXTS, 500)),
        (np.rint(random.normal(0, 8, 50_000)), 36),
    ):
        contexts = np.broadcast_to(contexts, len(values)).astype(np.uint8)
        Tables(writer := Writer({})).code(contexts, values)
        assert np.array_equal(Tables(Reader({}, data := writer.finish())).code(contexts, None), values)
    assert 8 * len(data) / len(values) < 1.1 * math.log2(8 * math.sqrt(2 * math.pi * math.e))
    assert prior_counts().min() >= 0


def test_fitted_components_halve_a_cube():
    fitted, cosines = (round_trip(cube(), psnr=50, fit=fit)[0] for fit in (True, False))
    assert fitted < cosines / 2


def test_info_shows_the_band_pca():
    info = pca_image.open(pca_image.encode(cube(), psnr=50)).info
    bands = info.axis_details[2]
    assert 5 <= bands["fitted_components"] <= 7 and 0 < bands["bytes"] < 600
    assert 0.99 < sum(bands["eigenvalues"]) < 1.03 and sum(info.bytes.values()) == info.size_bytes


@pytest.mark.parametrize("options", [{"psnr": 55}, {"max_error": 4}, {}])
def test_the_order_of_the_axes_costs_nothing(options):
    orders = itertools.permutations(range(3))
    sizes = [len(pca_image.encode(cube(24, 48).transpose(order), **options)) for order in orders]
    assert max(sizes) < 1.03 * min(sizes)


def test_k_rebuilds_a_cube_from_its_first_components():
    data = pca_image.encode(cube(), max_error=4)
    errors = [np.std(pca_image.decode(data, k=k) - cube()) for k in (1, 2, 4, 6)]
    assert errors == sorted(errors, reverse=True) and errors[0] > 10 and errors[-1] < 3.5


@pytest.mark.parametrize("shape", [(40, 50, 3), (40, 50, 6), (6, 40, 50), (5, 3, 40, 50)])
def test_bands_of_unlike_scales_do_not_drown_each_other(shape):
    axis = next(axis for axis, side in enumerate(shape) if side in (3, 6))
    bands = [
        field(np.delete(shape, axis), seed) * 0.01**seed + 300 * (seed == 0) for seed in range(shape[axis])
    ]
    decoded = round_trip(np.stack(bands, axis), quality=75)[1]
    for band, back in zip(bands, np.moveaxis(decoded, axis, 0), strict=True):
        assert psnr(band, back, np.ptp(band)) > 32


@pytest.mark.parametrize("shape", [(8, 9, 700), (3, 4, 5, 30, 31), (2, 5000, 2), (1, 1, 1, 1, 1)])
@pytest.mark.parametrize("options", [{}, {"psnr": 50}, {"max_error": 0.05}])
def test_any_shape_is_taken(shape, options):
    values = (field(shape) if max(shape) > 1 else np.ones(shape)).astype(np.float32)
    assert np.abs(round_trip(values, **options)[1] - values).max() <= (0.2 if options else 0)


@pytest.mark.parametrize("rough", [False, True])
def test_targets_are_met_over_several_tiles(monkeypatch, rough):
    monkeypatch.setattr(encoder, "ARRAY_TILE_SAMPLES", 40_000)
    values = np.maximum(field((30, 70, 60)) * 3, 0).clip(0, 2) if rough else cube()
    assert 45 <= psnr(values, round_trip(values, psnr=45)[1], float(np.ptp(values))) < 45.5
    assert 9500 < round_trip(values, size=10_000)[0] <= 10_000


def test_threads_do_not_change_the_bytes(monkeypatch):
    monkeypatch.setattr(encoder, "ARRAY_TILE_SAMPLES", 60_000)
    assert pca_image.encode(cube(), max_error=4, threads=1) == pca_image.encode(
        cube(), max_error=4, threads=3
    )


def test_a_region_of_one_value_is_exact_and_nearly_free():
    inside = np.hypot(*np.indices((200, 200)) - 100) < 80
    values = field((200, 200)) + 5
    whole, (size, decoded) = (
        round_trip(values, max_error=0.01)[0],
        round_trip(values * inside, max_error=0.01),
    )
    assert not decoded[~inside].any() and size < 0.65 * whole


def test_textbook_pca_takes_at_most_256_bands():
    with pytest.raises(pca_image.FormatError, match="at most 256"):
        pca_image.encode(cube(300, 20), k=2)


@pytest.mark.parametrize("options", [{"quality": 75}, {"max_error": 40}])
def test_a_gentle_slope_beside_a_lake_does_not_become_a_plateau(options):
    down, across = np.indices((200, 240))
    ground = np.maximum(across - 16, 0) * 0.25 + np.maximum(down - 150, 0) * 20.0
    decoded = round_trip(np.rint(ground).astype("i2"), **options)[1]
    assert decoded[:140, 100:120].mean() > 12 + decoded[:140, :16].mean()


def test_a_looser_bound_makes_a_smooth_field_no_larger():
    depth, down, across = np.indices((32, 48, 48)) / 15
    wave = (np.sin(2 * across + down * depth) * np.cos(3 * down - depth)).astype("f4")
    assert round_trip(wave, max_error=0.02)[0] < 0.75 * round_trip(wave, max_error=0.002)[0]
