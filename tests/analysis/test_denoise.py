import math

import numpy as np
import pytest
from PIL import Image, ImageDraw

from pca_image import FormatError, OptionError
from pca_image.analysis.denoising.denoise import denoise
from tests.analysis.samples import crop, with_noise

CLEAN = crop(height=128, width=160)
NOISY = with_noise(CLEAN, 25)


def psnr(clean, other, peak):
    return 10 * math.log10(peak**2 / np.mean((clean.astype(float) - other) ** 2))


def gain(clean, noisy, result):
    return psnr(clean, result.pixels, 1) - psnr(clean, noisy, 1)


def test_it_gains_ten_decibels_and_beats_non_local_means():
    restoration = pytest.importorskip("skimage.restoration")
    result = denoise(NOISY)
    rival = restoration.denoise_nl_means(NOISY.astype(float), 5, 6, 12.5, sigma=25, channel_axis=2)
    assert gain(CLEAN, NOISY, result) > 10
    assert psnr(CLEAN, result.pixels, 255) > psnr(CLEAN, rival, 255) + 0.5


@pytest.mark.parametrize("sigma", [5, 25, 50])
@pytest.mark.parametrize("name", ["astronaut", "camera"])
def test_the_noise_level_is_measured(name, sigma):
    grain = denoise(crop(name)).sigma
    assert grain < 4
    assert denoise(with_noise(crop(name), sigma)).sigma == pytest.approx(math.hypot(sigma, grain), rel=0.1)


@pytest.mark.parametrize("name", ["astronaut", "camera", "coffee"])
def test_a_clean_photograph_comes_back_nearly_unchanged(name):
    assert psnr(crop(name), denoise(crop(name)).pixels, 255) > 43


def test_clean_text_and_flat_images_come_back_unchanged():
    page = Image.new("L", (200, 100), 255)
    ImageDraw.Draw(page).multiline_text((2, 2), "Sharp edges are not noise, however many.\n" * 8, spacing=1)
    for pixels in np.asarray(page), np.full((40, 40, 3), 7, np.uint8):
        assert np.array_equal(denoise(pixels).pixels, pixels)


def test_a_given_sigma_overrides_the_measured_one():
    assert np.array_equal(denoise(NOISY, 0).pixels, NOISY)
    assert gain(CLEAN, NOISY, denoise(NOISY, 5)) < 2 < 10 < gain(CLEAN, NOISY, denoise(NOISY, 25))


@pytest.mark.parametrize(
    ("clean", "sigma"),
    [
        (CLEAN[..., :1], 25),
        (CLEAN.astype(np.uint16) * 10 + 2000, 250),
        (CLEAN.astype(np.int16) * 10 - 2000, 250),
        (CLEAN.astype(np.float32) * 1e-9, 25e-9),
        (np.dstack([CLEAN, CLEAN[..., ::-1]]), 25),
        (np.tile(CLEAN[:1], (1, 20, 1)), 25),
        (np.tile(CLEAN[:, :3], (9, 1, 1)), 25),
    ],
)
def test_every_kind_of_image_keeps_its_type_and_gains(clean, sigma):
    noisy = with_noise(clean, sigma)
    result = denoise(noisy)
    assert (result.pixels.shape, result.pixels.dtype) == (clean.shape, clean.dtype)
    assert result.sigma == pytest.approx(sigma, rel=0.15)
    assert gain(clean, noisy, result) > 4


def test_noise_that_all_bands_share_is_found():
    clean = crop("camera")
    clean, noisy = (np.dstack([grey] * 3) for grey in (clean, with_noise(clean, 25)))
    assert gain(clean, noisy, denoise(noisy)) > 8


def test_a_plain_border_does_not_hide_the_noise():
    assert denoise(np.pad(NOISY, ((100, 100), (0, 0), (0, 0)))).sigma == pytest.approx(25, rel=0.15)


@pytest.mark.parametrize("level", [0, 255])
def test_clipped_noise_does_not_turn_black_or_white_grey(level):
    result = denoise(with_noise(np.full((96, 96), level, np.uint8), 25))
    assert result.pixels.mean() == pytest.approx(level, abs=3)


def test_alpha_and_what_it_hides_stay():
    pixels = np.dstack([NOISY, np.full(NOISY.shape[:2], 200, np.uint8)])
    pixels[:, :60] = 0
    result = denoise(pixels, alpha=True).pixels
    assert np.array_equal(result[..., 3], pixels[..., 3])
    assert not result[:, :60].any()
    assert psnr(CLEAN[:, 60:], result[:, 60:, :3], 255) > 29


def test_no_data_marks_stay_and_do_not_spread():
    clean = CLEAN[..., 0].astype(np.float32)
    noisy = with_noise(clean, 25)
    noisy[:20, :20] = -3e38
    result = denoise(noisy).pixels
    assert np.array_equal(result[:20, :20], noisy[:20, :20])
    assert psnr(clean[20:], result[20:], 255) > 28


def test_tiles_leave_no_seam_and_threads_no_trace():
    noisy = with_noise(np.full((420, 420), 100, np.uint8), 25)
    result = denoise(noisy, threads=1).pixels
    error = (result - 100.0) ** 2
    assert error[:, 208:212].mean() < 2 * error.mean() < 25
    assert np.array_equal(result, denoise(noisy, threads=3).pixels)


@pytest.mark.parametrize("shape", [(1, 1), (2, 3, 3), (1, 9, 2)])
def test_a_tiny_image_needs_a_sigma(shape):
    pixels = with_noise(np.full(shape, 100, np.uint8), 5)
    with pytest.raises(FormatError, match="--sigma"):
        denoise(pixels)
    assert np.abs(denoise(pixels, 5).pixels - 100.0).max() < 15


@pytest.mark.parametrize("sigma", [-1, math.nan, math.inf])
def test_a_bad_sigma_is_refused(sigma):
    with pytest.raises(OptionError, match="sigma"):
        denoise(NOISY, sigma)


def test_a_bilevel_image_is_refused():
    with pytest.raises(FormatError, match="bilevel"):
        denoise(CLEAN > 99)


@pytest.mark.parametrize(("mark", "no_data"), [(np.nan, None), (120, 120)])
def test_scattered_missing_samples_stay_and_harm_no_neighbour(mark, no_data):
    clean = CLEAN[..., 0].astype(np.float32 if no_data is None else np.uint8)
    noisy = with_noise(clean, 10)
    gaps = (np.random.default_rng(1).random(clean.shape) < 0.02) | (noisy == mark)
    whole = denoise(noisy).pixels
    result = denoise(np.where(gaps, clean.dtype.type(mark), noisy), no_data=no_data).pixels
    assert np.array_equal(np.isnan(result) | (result == mark), gaps)
    assert psnr(clean[~gaps], result[~gaps], 255) > psnr(clean[~gaps], whole[~gaps], 255) - 0.7
