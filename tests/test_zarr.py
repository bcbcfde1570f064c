import io
import subprocess
import sys
from zipfile import ZipFile

import numpy as np
import pytest
import xarray
import zarr
from distributed import Client, LocalCluster
from zarr.codecs import TransposeCodec

import pca_image
from pca_image.zarr import PCACodec
from tests.codec.fuzz import FROZEN
from tests.codec.pictures import field, photo, psnr


def stored(tmp_path, values, chunks, **options):
    zarr.create_array(
        tmp_path / "a.zarr", data=values, chunks=chunks, serializer=PCACodec(**options), compressors=None
    )
    return zarr.open_array(tmp_path / "a.zarr")[...]


def test_a_store_is_read_with_no_import_of_ours(tmp_path):
    values = (field((50, 40, 30)) * 100).astype(np.int16)
    assert np.abs(stored(tmp_path, values, (32, 32, 30), max_error=2) - values).max() == 2
    program = "import zarr; print(zarr.open_array('a.zarr')[3, 4, 5])"
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path)
    assert abs(int(printed) - values[3, 4, 5]) <= 2


@pytest.mark.parametrize("shape", [(), (9,), (2, 1, 3, 2, 2, 4)])
def test_chunks_may_have_any_number_of_axes(tmp_path, shape):
    values = np.asarray(np.random.default_rng(0).normal(size=shape))
    assert np.array_equal(stored(tmp_path, values, shape), values)


def test_by_default_even_photographs_are_exact(tmp_path):
    assert np.array_equal(stored(tmp_path, photo(), (100, 128, 3)), photo())


def test_the_padding_of_a_chunk_does_not_set_its_range(tmp_path):
    values = field((70, 70)) + 6
    assert psnr(values, stored(tmp_path, values, (64, 64), psnr=50), np.ptp(values)) >= 50


@pytest.mark.parametrize(
    "layout", [{"compressors": None}, {"shards": (12, 20, 48)}, {"filters": TransposeCodec(order=(2, 0, 1))}]
)
def test_the_bound_holds_in_a_chunk_that_is_written_in_parts(layout):
    values = (280 + field((12, 20, 24))).astype(np.float32)
    codec = PCACodec(max_error=0.05)
    array = zarr.create_array(
        {}, shape=values.shape, dtype="f4", chunks=values.shape, serializer=codec, **layout
    )
    for start in range(0, 12, 4):
        array[start : start + 4] = values[start : start + 4]
    before, scattered = array[...], np.random.default_rng(0).random(values.shape) < 0.01
    array.vindex[scattered] = values[scattered] = np.nan
    assert np.array_equal(array[...], np.where(scattered, np.nan, before), equal_nan=True)
    assert np.nanmax(np.abs(array[...] - values)) <= 0.05 and type(before) is np.ndarray


def test_a_part_that_is_written_over_takes_no_room():
    values, store = field((20, 24)), {}
    array = zarr.create_array(store, data=values, serializer=PCACodec(max_error=0.01), compressors=None)
    for step in range(1, 4):
        array[5:9] = values[5:9] + step
    assert ZipFile(io.BytesIO(store["c/0/0"].to_bytes())).namelist() == ["0.0.0.pca", "1.5.0.pca"]
    array[...] = values
    assert pca_image.decode(store["c/0/0"].to_bytes()).shape == values.shape


def test_a_fill_value_that_marks_missing_samples_is_exact_under_a_bound():
    values = np.random.default_rng(0).integers(240, 256, (20, 24), np.uint8)
    array = zarr.create_array({}, data=values, fill_value=255, serializer=PCACodec(max_error=3))
    assert np.array_equal(array[...] == 255, values == 255)


def test_mistakes_show_when_the_store_is_made(tmp_path):
    with pytest.raises(pca_image.OptionError, match="exclude"):
        PCACodec(max_error=1, quality=50)
    with pytest.raises(pca_image.FormatError, match="complex"):
        stored(tmp_path, np.zeros((4, 4), complex), (4, 4))


@pytest.mark.filterwarnings("ignore:Consolidated metadata")
def test_xarray_writes_and_reads_on_a_cluster(tmp_path):
    values = (280 + field((24, 30, 40))).astype(np.float32)
    values[:, :5, :9] = np.nan
    data = xarray.Dataset({"air": (("time", "y", "x"), values)}).chunk(time=10)
    encoding = {"air": {"serializer": PCACodec(max_error=0.05), "compressors": None}}
    with LocalCluster(n_workers=1, threads_per_worker=2, dashboard_address=None) as cluster, Client(cluster):
        data.to_zarr(tmp_path / "a.zarr", encoding=encoding)
        back = xarray.open_zarr(tmp_path / "a.zarr").air.compute().values
    assert np.array_equal(np.isnan(back), np.isnan(values)) and np.nanmax(np.abs(back - values)) <= 0.05
    assert sum(path.stat().st_size for path in (tmp_path / "a.zarr/air/c").rglob("0")) < values.nbytes / 4


def test_a_frozen_store_gives_its_samples():
    store = zarr.open_array(FROZEN / "2" / "store.zarr", mode="r")
    assert store[:].tobytes() == np.load(FROZEN / "2" / "store.npz")["pixels"].tobytes()
