"""An exact file holds the samples of its source, not those of a conversion."""

import io

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image

import pca_image.pillow_plugin  # noqa: F401
from pca_image.files.formats.reading import read_image
from pca_image.files.formats.writing import can_write_back, image_bytes, image_file
from tests.files.inputs import camera_exif, opened, photo, saved, stored, tiff

INKS, TWELVE_BITS = photo(channels=4), photo(dtype=np.uint16) >> 4
PREMULTIPLIED = np.dstack([photo() // 2, photo(channels=1) // 2 + 128])
CMYK_JPEG = saved(Image.frombytes("CMYK", (32, 24), INKS.tobytes()), "JPEG", exif=camera_exif(6))
SPOT = photo(channels=6)
SOURCES = {
    "CMYK": (tiff(INKS, photometric="separated"), INKS),
    "CMYK, alpha and a spot": (tiff(SPOT, photometric="separated", extrasamples=[1, 0]), SPOT),
    "turned CMYK JPEG": (CMYK_JPEG, np.asarray(opened(CMYK_JPEG))),
    "Lab": (tiff(photo(), photometric="cielab"), photo()),
    "premultiplied": (tiff(PREMULTIPLIED, photometric="rgb", extrasamples=[1]), PREMULTIPLIED),
    "12-bit PPM": (b"P6 32 24 4095\n" + TWELVE_BITS.astype(">u2").tobytes(), TWELVE_BITS),
    "12-bit JP2": (imagecodecs.jpeg2k_encode(TWELVE_BITS, bitspersample=12, reversible=True), TWELVE_BITS),
}


@pytest.mark.parametrize("name", SOURCES)
def test_a_tiff_gets_the_stored_samples_and_a_png_the_picture(name):
    source, samples = SOURCES[name]
    exact, converted = stored(source, exact=True), read_image(source)
    back, shown = image_file(exact, None), image_file(exact, "png")
    assert back.same_pixels and np.array_equal(tifffile.imread(io.BytesIO(back.data)), samples)
    assert not shown.same_pixels and np.array_equal(read_image(shown.data).pixels, converted.pixels)
    assert set(converted.lost) > set(exact.lost)


def test_inks_are_not_said_to_fit_a_jpeg():
    assert not can_write_back(read_image(CMYK_JPEG, exact=True))


def test_premultiplied_colours_are_laid_on_white_once():
    source, _ = SOURCES["premultiplied"]
    assert image_bytes(read_image(source, exact=True), "ppm") == image_bytes(read_image(source), "ppm")


def test_grey_counts_keep_their_values_and_their_maximum_by_default():
    counts = TWELVE_BITS[..., 0]
    source = b"P5\n32 24\n4095\n" + counts.astype(">u2").tobytes()
    picture = stored(source)
    assert image_bytes(picture, "pgm") == source
    assert np.array_equal(tifffile.imread(io.BytesIO(image_bytes(picture))), counts)
    assert np.array_equal(opened(image_bytes(picture, "png")), opened(source))


@pytest.mark.parametrize("mode", ["CMYK", "LAB", "RGBa"])
def test_pillow_gets_back_the_mode_that_it_saved_without_loss(mode):
    image = Image.frombytes(mode, (32, 24), photo(channels=Image.getmodebands(mode)).tobytes())
    back = opened(saved(image, "PCA", lossless=True))
    assert (back.mode, back.tobytes()) == (mode, image.tobytes())
