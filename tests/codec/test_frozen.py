"""Files of each format, with their pixels. Never remake one: if it fails here, users' files fail too."""

import os
import subprocess
import sys

import numpy as np
import pytest

import pca_image
from pca_image.codec import container, model
from pca_image.codec.adaptive.choices import FIRST_LOCAL
from pca_image.codec.adaptive.partition import SHAPES
from pca_image.codec.adaptive.spectrum import SpectrumFit
from pca_image.codec.arrays.numbering import KINDS
from pca_image.codec.arrays.tile import TileCoder
from pca_image.codec.header import MODES, SAMPLE_TYPES
from pca_image.codec.search.effort import EFFORTS
from pca_image.codec.stored import StoredImage
from pca_image.files.decompressing import read_any
from pca_image.files.metadata.block import unpack_tags
from pca_image.files.origin import Origin
from pca_image.files.picture import Tags
from tests.codec.fuzz import FROZEN
from tests.codec.pictures import ROOT

FORMAT_1, FORMAT_2 = sorted(FROZEN.glob("*.pca")), sorted(FROZEN.glob("2/*.pca"))
FILES = FORMAT_1 + FORMAT_2
RELEASED_MODELS = {
    "58e8": "58e8ca03f5c4bb8f5396afb6286d2dde025b0bd9cdffadfb088d7ab4a90f76e6",
    "c6ec": "c6ecdedb403a132d3dd22477f277becb9a4e65f80ce2edd8e7499fe6ef53cac7",
}
RECORDS = Tags(
    xmp=b"<x:xmpmeta xmlns:x='adobe:ns:meta/'/>",
    iptc=b"\x1c\x02\x05\x00\x04name",
    axes="YXS",
    calibration=b"II*\0\x08\0\0\0\x01\0\x06\x01\x03\0\x01\0\0\0\x02\0\0\0\0\0\0\0",
    tiff_tags=b"II*\0\x08\0\0\0\x01\0\x0d\x01\x02\0\x04\0\0\0doc\0\0\0\0\0",
    jpeg_segments=(b"\xe5one", b"\xe5two"),
    png_chunks=(b"prVtdata",),
)


def check_pixels(path):
    data, stored = path.read_bytes(), np.load(path.with_suffix(".npz"))
    expected = stored["pixels"]
    pixels, header = pca_image.decode(data), container.check(data)
    assert (pixels.shape, pixels.dtype) == (expected.shape, expected.dtype)
    assert np.array_equal(np.ma.getmask(pixels), stored.get("mask", False))
    if not header.in_patches and path.stem != "strips_photograph":
        assert np.ma.getdata(pixels).tobytes() == expected.tobytes()
        return
    difference = np.abs(pixels.astype(float) - expected)
    if expected.dtype.kind == "f":
        assert difference.max() <= header.psnr_peak * 1e-5
    else:
        assert difference.max() <= 1 and difference.mean() < 0.01
    assert not header.alpha or np.array_equal(pixels[..., -1], expected[..., -1])


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_frozen_file_gives_its_pixels(path):
    check_pixels(path)


@pytest.mark.parametrize(("core", "threads"), [("Nehalem", "1"), ("Sandybridge", "2"), ("Prescott", "4")])
def test_other_arithmetic_gives_the_same_pixels(core, threads):
    program = "from tests.codec.test_frozen import *; print(len([check_pixels(path) for path in FILES]))"
    environment = os.environ | {"OPENBLAS_CORETYPE": core, "OPENBLAS_NUM_THREADS": threads}
    output = subprocess.check_output([sys.executable, "-c", program], env=environment, cwd=ROOT)
    assert int(output) == len(FILES)


def test_frozen_metadata_is_read():
    tags = read_any(FROZEN / "metadata.pca").tags
    assert tags.dpi == pytest.approx((300, 300), abs=0.01) and tags.icc[36:40] == b"acsp"
    assert b"Public domain" in tags.exif and tags.text == {"Copyright": "Public domain"}


def test_the_files_of_format_2_use_every_new_tool(monkeypatch):
    files, layouts = [StoredImage(path.read_bytes()) for path in FORMAT_2], []
    assert {file.header.dtype for file in files} == set(SAMPLE_TYPES)
    assert {file.header.mode for file in files} == set(MODES)
    assert {len(file.header.shape) for file in files} == {2, 3, 4, 5}
    assert {file.header.post_filter for file in files} >= {effort.post_filter for effort in EFFORTS.values()}
    assert set(b"".join(b"".join(file.file.tile(0)) for file in files)) == set(b"TAEUVFKLSWJRP")

    read = TileCoder._code_layout
    monkeypatch.setattr(TileCoder, "_code_layout", lambda self: layouts.append(read(self)) or layouts[-1])
    for path in FORMAT_2:
        pca_image.decode(path.read_bytes())
    assert {type(numbering) for numbering, _ in layouts} == set(KINDS)
    ways = {(bool(layout.gain), bool(layout.step), layout.reach) for _, layout in layouts if layout.top}
    assert ways == {(1, 0, 0), (1, 1, 0), (0, 1, 0), (0, 1, 1)}
    assert any(layout.plain_bits for _, layout in layouts) and any(layout.refinement for _, layout in layouts)


def test_the_files_of_format_1_use_every_tool():
    files = [StoredImage(path.read_bytes()) for path in FORMAT_1]
    tiles = [
        file.tile(index) for file in files if not file.header.textbook for index in range(len(file.windows))
    ]
    keys = {run.key for tile in tiles for run in tile.patches.runs}
    fits = [fit for tile in tiles for fit in tile.fits.values()]
    rotations = [fit for fit in fits if not isinstance(fit, SpectrumFit)]
    assert {file.header.dtype for file in files} == set(SAMPLE_TYPES[:6])
    assert {file.header.post_filter for file in files} == {0, 1, 2, 3}
    assert {(file.header.textbook, len(file.windows) > 1) for file in files} == {
        (0, 0),
        (0, 1),
        (1, 0),
        (1, 1),
    }
    assert {key.shape for key in keys} == set(SHAPES)
    assert {(key.choice > 0) + (key.choice >= FIRST_LOCAL) for key in keys} == {0, 1, 2}
    assert len(rotations) < len(fits)
    assert any(fit.rounds and fit.scan_order for fit in rotations) and any(
        fit.start_choice for fit in rotations
    )
    assert any(tile.outline.slopes.any() for tile in tiles) and any(tile.outline.steps.vary for tile in tiles)
    assert any(container.OUTLIERS in file.file.tile(0) for file in files)


@pytest.mark.parametrize("model_id", RELEASED_MODELS)
def test_a_released_model_has_not_changed(model_id):
    assert model.load_model(model_id).digest == RELEASED_MODELS[model_id]


def test_the_models_are_small_and_named_by_their_contents():
    paths = list(model.FOLDER.glob("*.npz"))
    assert all(model.load_model(path.stem).id == path.stem for path in paths)
    assert sum(path.stat().st_size for path in paths) < 3_200_000


def test_the_frozen_records_of_format_2_are_read():
    header = container.check((FROZEN / "2" / "records.pca").read_bytes())
    assert unpack_tags(header.metadata) == RECORDS
    assert Origin.unpack(header.origin) == Origin(bytes(range(8)), ".JPEG", bytes([1, 90, 2, 0]))
