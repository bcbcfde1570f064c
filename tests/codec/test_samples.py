import numpy as np
import pytest

import pca_image
from tests.codec.pictures import photo, psnr, round_trip, spectra

modes = pytest.mark.parametrize("options", [{}, {"patch": 8}])


@modes
@pytest.mark.parametrize(
    ("dtype", "scale", "offset"),
    [
        ("u2", 257, 0),
        ("u2", 0.8, 300),
        ("i2", 10, -1500),
        ("f4", 1e-9, 0),
        ("f4", 1e30, -1e32),
        ("f8", 1e-3, 1e9),
        ("f8", 1e200, 0),
    ],
)
def test_the_step_follows_the_images_own_range(options, dtype, scale, offset):
    pixels = (photo() * float(scale) + offset).astype(dtype)
    decoded = round_trip(pixels, **options)[1]
    assert psnr((pixels.astype(float) - offset) / scale, (decoded.astype(float) - offset) / scale) > 35


@modes
@pytest.mark.parametrize("hot", [65535, 4095, 1500])
def test_hot_pixels_neither_hide_detail_nor_get_clipped(options, hot):
    pixels = (300 + photo("camera") * (200 / 255)).astype(np.uint16)
    spots = (5, 70, 150), (9, 200, 31)
    pixels[spots] = hot
    decoded = round_trip(pixels, **options)[1]
    assert psnr(pixels, decoded, peak=200) > 35
    np.testing.assert_allclose(decoded[spots], hot, atol=40)


def test_a_no_data_mark_comes_back_exactly():
    pixels = photo("camera").astype(np.float32)
    pixels[:, :100] = np.finfo(np.float32).min
    decoded = round_trip(pixels)[1]
    assert np.array_equal(decoded[:, :100], pixels[:, :100])
    assert psnr(pixels[:, 100:], decoded[:, 100:]) > 35


@modes
@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_alpha_is_exact_and_hidden_colour_is_free(options, dtype):
    alpha = (np.hypot(*np.indices((192, 256))) * 3 - 400).clip(0, 255)
    noise = np.random.default_rng(0).integers(0, 256, photo().shape)
    clean, dirty = (
        np.dstack([np.where(alpha[..., None] >= 1, photo(), hidden), alpha.astype(int)]).astype(dtype)
        for hidden in (0, noise)
    )
    data = pca_image.encode(clean, alpha=True, **options)
    assert pca_image.encode(dirty, alpha=True, **options) == data
    decoded, seen = pca_image.decode(data), clean[..., 3] > 0
    assert np.array_equal(decoded[..., 3], clean[..., 3])
    assert psnr(clean[seen, :3], decoded[seen, :3]) > 35


def test_correlated_bands_take_under_half_the_bytes_of_single_bands():
    cube = spectra()
    size, decoded = round_trip(cube)
    error = np.sqrt(np.mean((cube - decoded.astype(float)) ** 2))
    bands = np.moveaxis(cube, 2, 0)
    alone = [pca_image.encode(band, psnr=20 * np.log10(np.ptp(band) / error)) for band in bands]
    assert size < sum(map(len, alone)) / 2


def test_256_bands_work():
    cube = spectra(256, 24)
    assert psnr(cube, round_trip(cube)[1], peak=float(np.ptp(cube))) > 36


def test_bilevel_pixels_come_back_exactly():
    pixels = photo("camera") > 128
    assert np.array_equal(round_trip(pixels)[1], pixels)


def test_memory_layout_and_byte_order_do_not_matter():
    pixels = photo().astype(np.uint16) * 9
    data = pca_image.encode(pixels)
    assert pca_image.encode(np.asfortranarray(pixels)) == pca_image.encode(pixels.astype(">u2")) == data


@pytest.mark.parametrize(
    ("pixels", "message"),
    [
        (np.array([[1, np.nan]]), "NaN"),
        (np.array([[1, np.inf]]), "infinity"),
        (np.zeros((4, 4), np.int64), "int64"),
        (np.zeros(4, np.uint8), r"\(H, W\)"),
        (np.zeros((0, 4), np.uint8), "empty"),
        (np.zeros((2, 2, 257), np.uint8), "257 bands"),
        (np.broadcast_to(np.uint8(0), (30000, 30000)), "max-pixels"),
    ],
)
def test_unusable_arrays_are_refused_by_name(pixels, message):
    with pytest.raises(pca_image.FormatError, match=message):
        pca_image.encode(pixels)
