"""Reading a part, thumbnails, and salvage."""

import json
import pickle
from functools import cache

import dask.array
import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import basic_indices

import pca_image
from pca_image.cli import info
from pca_image.codec import container, encoder, tiles
from pca_image.codec.decoder import salvage
from pca_image.codec.search.arrays import encoder as array_encoder
from pca_image.files.parts import mask_as_no_data
from pca_image.files.picture import Picture
from tests.codec.fuzz import FROZEN
from tests.codec.pictures import field, photo, psnr

KINDS = {
    "photograph": (lambda: photo("coffee", 150, 190), {}),
    "bands first": (lambda: np.moveaxis(photo("coffee", 150, 190), 2, 0), {}),
    "textbook": (lambda: photo("coffee", 150, 190), {"k": 3}),
    "volume": (lambda: np.ma.masked_greater(field((20, 40, 50)), 2), {"max_error": 0.1}),
}


@cache
def tiled(kind):
    """A file of several tiles, and its pixels."""
    if kind == "format 1":
        files = [path.read_bytes() for path in sorted(FROZEN.glob("*.pca"))]
        data = next(data for data in files if pca_image.open(data).info.tiles > 1)
        return data, pca_image.decode(data)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tiles, "TILE_SAMPLES", 3 * 64 * 64)
        patch.setattr(array_encoder, "ARRAY_TILE_SAMPLES", 6000)
        data = pca_image.encode(KINDS[kind][0](), **KINDS[kind][1])
    return data, pca_image.decode(data)


def flipped(data, tile):
    """With one bit of a tile changed."""
    stream = container.Container.checked(data).tile(tile)[container.TILE]
    at = data.index(stream) + len(stream) // 2
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


@pytest.mark.parametrize("kind", [*KINDS, "format 1"])
@settings(max_examples=12, deadline=None, derandomize=True, database=None)
@given(st.data())
def test_a_part_is_that_part_of_the_whole(kind, draws):
    data, whole = tiled(kind)
    key = draws.draw(basic_indices(whole.shape, allow_newaxis=True))
    part = pca_image.open(data)[key]
    assert np.shape(part) == np.shape(whole[key]) and np.ma.allequal(part, whole[key])
    assert np.array_equal(np.ma.getmaskarray(part), np.ma.getmaskarray(whole[key]))


@pytest.mark.parametrize("kind", ["photograph", "volume"])
def test_a_slice_needs_only_its_own_tiles_to_be_whole(tmp_path, kind):
    data, whole = tiled(kind)
    (path := tmp_path / "a.pca").write_bytes(flipped(data, 0))
    image = pca_image.open(path)
    assert (image.shape, image.dtype) == (whole.shape, whole.dtype)
    assert np.ma.allequal(image[-5:, -5:, -1], whole[-5:, -5:, -1])
    with pytest.raises(pca_image.FormatError, match="wrong checksum"):
        image[0, 0]


@pytest.mark.parametrize("key", [[0, 1], np.array([1]), True, 1.0, 150, (0, 0, 0, 0), (..., ...)])
def test_other_indices_are_refused(key):
    with pytest.raises(IndexError):
        pca_image.open(tiled("photograph")[0])[key]


def test_a_file_that_was_replaced_is_not_mixed_with_the_old_one(tmp_path):
    (path := tmp_path / "a.pca").write_bytes(tiled("photograph")[0])
    image = pca_image.open(path)
    path.write_bytes(tiled("textbook")[0])
    with pytest.raises(pca_image.FormatError, match="changed since"):
        image[0]


def test_dask_reads_it_in_chunks(tmp_path):
    (path := tmp_path / "a.pca").write_bytes(tiled("photograph")[0])
    image = pickle.loads(pickle.dumps(pca_image.open(path)))
    assert np.array_equal(dask.array.from_array(image, chunks=(64, 128, 3)).compute(), tiled("photograph")[1])


def test_info_is_what_the_command_prints(tmp_path):
    (path := tmp_path / "a.pca").write_bytes(tiled("volume")[0])
    assert pca_image.open(path).info == json.loads(
        CliRunner().invoke(info.command, [str(path), "--json"]).stdout
    )


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("cut_short", [False, True])
def test_salvage_gives_every_whole_tile(kind, cut_short):
    data, whole = tiled(kind)
    damaged = data[:-30] if cut_short else flipped(data, 1)
    with pytest.raises(pca_image.FormatError):
        pca_image.decode(damaged)
    pixels, lost, *_ = salvage(damaged)
    sound = np.ones(whole.shape, bool)
    for part in lost:
        sound[part] = False
    assert 0.5 < sound.mean() < 1 and np.ma.allequal(pixels[sound], whole[sound])


def test_a_small_images_thumbnail_is_all_of_it():
    data, whole = tiled("photograph")
    assert np.array_equal(pca_image.open(data).thumbnail(), whole)
    assert np.array_equal(pca_image.open(tiled("bands first")[0]).thumbnail(), whole)


@pytest.mark.parametrize(("dtype", "top", "mark"), [("f4", 9, np.nan), ("u1", 9, 255), ("u1", 255, 0)])
def test_a_masked_array_goes_into_a_file_with_a_no_data_value(dtype, top, mark):
    picture = mask_as_no_data(Picture(np.ma.masked_equal(np.array([[1, 5, top]], dtype), 5)))
    np.testing.assert_equal((picture.pixels.tolist(), picture.no_data), ([[1, mark, top]], mark))


def test_deep_data_is_stretched_for_its_thumbnail():
    values = field((300, 600, 7)) * 1e-6 + 280
    values[:50] = np.nan
    small = pca_image.open(pca_image.encode(values, quality=50)).thumbnail()
    assert small.shape == (128, 256) and (small[:15] == 255).all() and small[30:].std() > 20


@pytest.mark.parametrize("options", [{"quality": 95}, {"size": 90_000}])
def test_a_large_image_stores_its_thumbnail(monkeypatch, options):
    pixels = photo("astronaut", 400, 400)
    computed = pca_image.open(plain := pca_image.encode(pixels, effort=1, **options)).thumbnail()
    monkeypatch.setattr(encoder, "PREVIEWED_SAMPLES", pixels.size)
    data = pca_image.encode(pixels, effort=1, **options)
    assert len(data) <= options.get("size", 1.015 * len(plain))
    stored = pca_image.open(flipped(data, 0)).thumbnail()
    assert stored.shape == (256, 256, 3) and psnr(computed, stored) > 20
