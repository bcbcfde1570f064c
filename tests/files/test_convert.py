import json
import math
import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import pca_image
from pca_image.codec.options import Options
from pca_image.files.compressing import encode_picture
from pca_image.files.decompressing import read_any, read_pca
from pca_image.files.formats.reading import read_image
from tests.cli.program import ENVIRONMENT
from tests.files.inputs import WIDE_PROFILE, camera_exif, npy, photo, png, saved


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "photo.jpg"
    path.write_bytes(saved(photo(), "JPEG", exif=camera_exif(6), icc_profile=WIDE_PROFILE))
    os.utime(path, (10**9, 10**9))
    return path


def test_there_and_back(source):
    report = pca_image.compress(source, quality=80)
    back = pca_image.decompress(report.output)
    assert (report.output, back.output) == (
        str(source.with_name("photo.pca")),
        str(source.with_name("photo.decoded.png")),
    )
    assert (report["width"], report["height"], report.size_bytes) == (24, 32, os.path.getsize(report.output))
    error = read_image(source).pixels.astype(float) - read_image(back.output).pixels
    assert (
        report.psnr_db == back.psnr_db == pytest.approx(10 * np.log10(255**2 / np.mean(error**2)), abs=0.01)
    )
    assert os.path.getmtime(back.output) == 10**9
    with Image.open(back.output) as image:
        assert image.info["icc_profile"] == WIDE_PROFILE
    assert json.loads(json.dumps(report)) == report


def test_encode_picture_gives_the_files_bytes(source):
    pca_image.compress(source, k=4)
    header, data = read_pca(source.with_suffix(".pca"))
    assert data == encode_picture(read_image(source), Options(k=4), origin=header.origin)
    assert read_any(source.with_suffix(".pca")).tags == read_any(source, metadata="safe").tags


@pytest.mark.parametrize(("name", "options"), [("a.jpg", {}), ("a.png", {"k": 1})])
def test_stored_figures_are_not_passed_off_as_another_outputs(source, name, options):
    report = pca_image.decompress(pca_image.compress(source, k=8).output, source.with_name(name), **options)
    assert (report.psnr_db, report.psnr_status, report.retained_variance) == (None, "not measured", None)


@pytest.mark.parametrize(("options", "has_patches"), [({"k": 8}, True), ({"lossless": True}, False)])
def test_a_note_says_when_k_finds_no_patches(source, options, has_patches):
    report = pca_image.decompress(pca_image.compress(source, **options).output, k=1)
    assert any("-k may change nothing" in note for note in report.notes) != has_patches


@pytest.mark.parametrize(
    ("data", "suffix"),
    [
        (png(photo(channels=4, dtype=np.uint16)), ".png"),
        (saved(photo(channels=1, dtype=bool), "PNG"), ".png"),
        (npy(photo(channels=4)), ".tiff"),
        (npy(photo(channels=1, dtype=np.float32)), ".tiff"),
    ],
    ids=range(4),
)
def test_type_bands_and_alpha_come_back(data, suffix, tmp_path):
    (tmp_path / "a").write_bytes(data)
    output = pca_image.decompress(pca_image.compress(tmp_path / "a").output).output
    before, after = read_image(data), read_image(output)
    assert output.endswith(suffix)
    assert (after.pixels.shape, after.pixels.dtype, after.alpha) == (
        before.pixels.shape,
        before.pixels.dtype,
        before.alpha,
    )
    assert not before.alpha or np.array_equal(after.pixels[..., -1], before.pixels[..., -1])


def test_outputs_are_guarded(source):
    pca_image.compress(source)
    with pytest.raises(FileExistsError, match="exists"):
        pca_image.compress(source)
    with pytest.raises(FileExistsError, match="is an input"):
        pca_image.compress(source, source, force=True)


def test_data_in_place_of_a_path_points_to_the_array_functions():
    with pytest.raises(TypeError, match=r"pca_image\.encode"):
        pca_image.compress(photo())
    with pytest.raises(TypeError, match=r"pca_image\.decode"):
        pca_image.decompress(pca_image.encode(photo()))


def test_a_pca_is_not_written_under_an_images_name(source):
    with pytest.raises(pca_image.OptionError, match=r"small\.pca"):
        pca_image.compress(source, source.with_name("small.jpg"))


def test_no_limit_and_a_strict_numpy_are_no_obstacle(source):
    with np.errstate(all="raise"):
        stored = pca_image.compress(source, max_pixels=math.inf).output
        assert pca_image.decompress(stored, format="bmp", max_pixels=math.inf).width == 24


GUEST = """
import logging, signal, sys, numpy, psutil, pca_image
def settings():
    return logging.root.manager.disable, logging.root.handlers[:], numpy.geterr(), signal.getsignal(2)
before = settings()
pca_image.decompress(pca_image.compress(sys.argv[1]).output)
assert settings() == before
resident = psutil.Process().memory_info().rss
arrays = [numpy.ones(20_000_000, "u1") for _ in range(5)]
del arrays[:-1]
assert psutil.Process().memory_info().rss - resident < 60_000_000
"""


def test_the_library_leaves_its_host_alone(source):
    subprocess.run([sys.executable, "-c", GUEST, source], env=ENVIRONMENT, check=True)
