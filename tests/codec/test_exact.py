"""The promises: exact, within a bound, and missing samples in their places."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import pca_image
from pca_image.codec.container import check
from pca_image.codec.header import SAMPLE_TYPES
from pca_image.codec.search.arrays import tile
from tests.codec.pictures import field, page, photo, psnr, round_trip, spectra

quick = settings(max_examples=40, deadline=None, derandomize=True, database=None)
wild = arrays(st.sampled_from(SAMPLE_TYPES), array_shapes(min_dims=2, max_dims=5, max_side=4))
LOSSY = [{"quality": 60}, {"psnr": 40}, {"ratio": 8}, {"patch": 8}, {"tune": "perceptual", "quality": 60}]


@st.composite
def fields(draw):
    """Smooth or rough arrays at any scale, with holes, flat regions and a few wild samples."""
    dtype, random = draw(st.sampled_from(SAMPLE_TYPES)), np.random.default_rng(draw(st.integers(0, 99)))
    values = field(draw(st.sampled_from([(70, 90), (3, 50, 40), (30, 20, 24), (9, 8, 7, 10)])))
    values += random.normal(0, draw(st.sampled_from([0, 0.01, 1])), values.shape)
    values = (values - values.min()) / np.ptp(values)
    if draw(st.booleans()):
        values = np.maximum(values, 0.4)
    if dtype.kind == "f":
        exponent = draw(st.integers(np.finfo(dtype).minexp - 8, np.finfo(dtype).maxexp - 2))
        samples = np.ldexp(values - draw(st.sampled_from([0, 0.4, 1.5])), exponent).astype(dtype)
    else:
        bits = draw(st.integers(1, 8 * dtype.itemsize))
        samples = (
            values > 0.5 if dtype.kind == "b" else np.ldexp(values * 0.999, bits).astype("u8").astype(dtype)
        )
    strays = draw(arrays(dtype, st.integers(0, 6)))
    samples.flat[random.integers(0, samples.size, len(strays))] = strays
    return samples


@pytest.fixture(autouse=True, scope="module")
def without_lzma():
    """It would hide the array codec behind itself on small arrays."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tile, "TINY_TILE", 0)
        yield


def largest_error(original, decoded):
    """In Python's own numbers, which neither round nor overflow."""
    finite = np.isfinite(original)
    assert original[~finite].tobytes() == decoded[~finite].tobytes()
    pairs = zip(original[finite].tolist(), decoded[finite].tolist(), strict=True)
    return max((abs(first - second) for first, second in pairs), default=0)


@quick
@given(st.one_of(wild, fields()), st.booleans())
def test_lossless_is_bit_for_bit(samples, alpha):
    if alpha := alpha and samples.ndim > 2 and samples.shape[-1] > 1:
        samples[: len(samples) // 2] = 0
    assert round_trip(samples, lossless=True, alpha=alpha)[1].tobytes() == samples.tobytes()


@quick
@given(st.one_of(wild, fields()), st.floats(-20, 1))
def test_the_bound_holds_for_every_sample(samples, power):
    typical = np.abs(samples[np.isfinite(samples)].astype(float)).tolist() or [1]
    bound = min(sorted(typical)[len(typical) * 3 // 4] * 10**power, 1e308)
    data = pca_image.encode(samples, max_error=bound)
    error = largest_error(samples, pca_image.decode(data))
    assert error <= bound and check(data).largest_error == pytest.approx(error)


@quick
@given(st.one_of(wild, fields()), st.sampled_from([{"quality": 30}, {"psnr": 50}, {"k": 1}]))
def test_loss_keeps_samples_within_their_range(samples, options):
    decoded, finite = round_trip(samples, **options)[1], np.isfinite(samples)
    assert decoded[~finite].tobytes() == samples[~finite].tobytes()
    if finite.any():
        assert (
            samples[finite].min() <= decoded[finite].min() and decoded[finite].max() <= samples[finite].max()
        )


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_zeros_keep_their_signs_and_nans_their_bits(dtype):
    samples = np.round(field((60, 70)) * 3).astype(dtype)
    samples.view(f"i{samples.itemsize}")[5, :9] = -np.arange(1, 10)
    assert np.signbit(samples[samples == 0]).any() and np.isnan(samples[5, :9]).all()
    assert round_trip(samples)[1].tobytes() == samples.tobytes()


@pytest.mark.parametrize("options", [*LOSSY, {"max_error": 30}])
@pytest.mark.parametrize(("dtype", "mark"), [("u1", 0), ("u1", 100), ("i2", 100), ("f4", 100)])
def test_no_data_neither_spreads_nor_shrinks(options, dtype, mark):
    samples = photo("camera", 96, 128).astype(dtype)
    samples[:40, :50] = mark
    decoded = round_trip(samples, no_data=mark, **options | ({"ratio": 3} if "ratio" in options else {}))[1]
    assert np.array_equal(decoded == mark, samples == mark)


@pytest.mark.parametrize("options", LOSSY[:2])
def test_missing_samples_count_in_no_figure(tmp_path, options):
    samples = field((90, 120)).astype("f4")
    samples[:50], samples[60, :3] = np.nan, (np.inf, -np.inf, -7777)
    np.save(tmp_path / "a.npy", samples)
    report = pca_image.compress(tmp_path / "a.npy", tmp_path / "a.pca", no_data=-7777, **options)
    decoded, there = pca_image.decode((tmp_path / "a.pca").read_bytes()), np.abs(samples) < 100
    assert decoded[~there].tobytes() == samples[~there].tobytes()
    assert report.psnr_db == pytest.approx(
        psnr(samples[there], decoded[there], np.ptp(samples[there])), abs=0.01
    )
    assert report.largest_error == pytest.approx(np.abs(samples[there] - decoded[there].astype(float)).max())


@pytest.mark.parametrize("options", [{}, *LOSSY[:2], {"patch": 4}, {"max_error": 5}])
def test_a_masked_array_comes_back_masked(options):
    samples = np.ma.masked_where(field((40, 40, 6)) > 0.5, spectra(6, 40))
    decoded = round_trip(samples, **options)[1]
    assert np.array_equal(decoded.mask, samples.mask)
    assert np.array_equal(decoded.data[samples.mask], samples.data[samples.mask])
    assert psnr(samples.compressed(), decoded.compressed(), float(np.ptp(samples))) > 28


@pytest.mark.parametrize("marks", [(-32768, -9999), (-999, 1e20, -1e30, 9.96921e36), (30000, 31000, 32000)])
def test_no_marks_set_the_range_for_the_rest(marks):
    samples = photo("camera").astype("f4")
    for index, mark in enumerate(marks):
        samples[30 * index : 30 * index + 20] = mark
    decoded, marked = round_trip(samples, quality=75)[1], np.isin(samples, np.float32(marks))
    assert np.array_equal(decoded[marked], samples[marked]) and psnr(samples[~marked], decoded[~marked]) > 34


def test_a_hot_pixel_does_not_erase_sparse_counts():
    counts = np.random.default_rng(0).poisson(0.004, (400, 400)).astype("u2") * 3
    counts[::50, ::40], counts[7, 7] = np.arange(1, 11), 60000
    decoded = round_trip(counts, quality=90)[1]
    assert decoded[7, 7] == 60000 and np.abs(decoded - counts.astype(int)).max() <= 1


@pytest.mark.parametrize(
    "samples",
    [
        photo().astype("u2") * 200,
        photo().astype("i1"),
        photo() / np.float32(255),
        spectra().astype("u1"),
        np.stack([photo()[:64]] * 2),
        (photo("camera") > 100).astype("u1"),
        photo("camera") // 40,
        page(),
        np.eye(3, dtype="u1"),
    ],
    ids=["16-bit", "signed", "float", "bands", "axes", "mask", "labels", "text", "tiny mask"],
)
def test_by_default_only_photographs_lose_anything(samples):
    assert np.array_equal(round_trip(samples)[1], samples)


def test_a_photograph_gets_quality_75_by_default():
    assert pca_image.encode(photo()) == pca_image.encode(photo(), quality=75)


@pytest.mark.parametrize("other", ["quality", "psnr", "size", "ratio", "k", "patch", "max_error"])
def test_a_promise_excludes_other_targets(other):
    with pytest.raises(pca_image.OptionError, match="exclude each other"):
        pca_image.encode(photo(), lossless=True, **{other: 8})


@pytest.mark.parametrize(
    "options", [{"max_error": -1}, {"max_error": np.nan}, {"no_data": 256}, {"no_data": 0.5}]
)
def test_an_impossible_promise_is_refused(options):
    with pytest.raises(pca_image.OptionError, match=next(iter(options))):
        pca_image.encode(photo(), **options)


@pytest.mark.parametrize("options", [{"lossless": True}, {"max_error": 3}])
@pytest.mark.parametrize("hidden", [None, 7])
def test_alpha_and_the_colour_under_it_keep_the_promise(options, hidden):
    pixels = np.dstack([photo(), photo("camera") * (photo("camera") > 90)])
    if hidden:
        pixels[pixels[..., 3] == 0, :3] = hidden
    decoded = round_trip(pixels, alpha=True, **options)[1]
    assert np.array_equal(decoded[..., 3], pixels[..., 3])
    assert np.abs(decoded - pixels.astype(int)).max() == options.get("max_error", 0)


def test_floats_that_came_from_whole_numbers_cost_what_those_do():
    whole = np.rint(field((12, 60, 80)) * 300 + np.random.default_rng(0).normal(0, 2, (12, 60, 80)))
    whole -= whole.min(axis=(1, 2), keepdims=True)
    by_plane = (whole / 64 + np.linspace(250.123, 250.5, 12).astype("f4")[:, None, None]).astype("f4")
    scaled = (whole * 0.0137 + 3.3).astype("f4")
    size = round_trip(whole.astype("i2"))[0]
    for floats in whole, by_plane, scaled:
        float_size, decoded = round_trip(floats)
        assert np.array_equal(decoded, floats) and float_size < 1.08 * size


def packed(shape, varying=()):
    """Whole numbers, with a scale and an offset that differ along some axes."""
    random, sides = (
        np.random.default_rng(0),
        [side if axis in varying else 1 for axis, side in enumerate(shape)],
    )
    whole = np.rint(field(shape) * 1500 + random.normal(0, 4, shape))
    return whole, random.uniform(0.0031, 0.0032, sides), random.uniform(-2, 2, sides)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize(
    ("shape", "varying"), [((150, 160), ()), ((10, 50, 48), (0,)), ((3, 4, 50, 40), (0, 1))]
)
def test_unpacked_floats_cost_little_more_than_their_whole_numbers(dtype, shape, varying):
    whole, scale, offset = packed(shape, varying)
    floats = whole.astype(dtype) * scale.astype(dtype) + offset.astype(dtype)
    floats[..., :9, :9] = np.nan
    size, decoded = round_trip(floats)
    assert decoded.tobytes() == floats.tobytes()
    assert 8 * (size - round_trip(whole.astype("i2"))[0]) < (4 if dtype == "f4" else 5.5) * whole.size


def test_float64_that_holds_float32_costs_no_more():
    narrow = field((90, 100)).astype("f4")
    size, decoded = round_trip(narrow.astype("f8"))
    assert np.array_equal(decoded, narrow) and size < round_trip(narrow)[0] + 24


def test_a_few_doubles_of_both_signs_cost_what_their_ranks_do():
    ranks = np.rint(field((100, 120)) * 9).astype("i1")
    size, decoded = round_trip(np.sinh(ranks / 7))
    assert np.array_equal(decoded, np.sinh(ranks / 7)) and size < round_trip(ranks)[0] + 700


@pytest.mark.parametrize("options", [{"max_error": 0.02}, {"psnr": 80}, {"size": 10**6}])
@pytest.mark.parametrize("shape", [(150, 140), (8, 60, 50)])
def test_loss_finer_than_the_samples_own_steps_costs_no_more_than_none(options, shape):
    heights = (np.rint(field(shape) * 40) * 0.3048).astype("f4")
    assert round_trip(heights, **options)[0] <= round_trip(heights)[0] + 16  # The figures take 16 bytes.


@pytest.mark.parametrize("options", [{}, {"lossless": True}])
def test_a_ramp_is_exact_and_nearly_free(options):
    down, across = np.indices((120, 160))
    ramp = np.dstack([3 * across, 5 * down, across + down]).astype("u1")
    size, decoded = round_trip(ramp, **options)
    assert np.array_equal(decoded, ramp) and size < 300


@pytest.mark.parametrize("options", [{}, {"max_error": 0.002}])
def test_eighths_rounded_to_two_decimals_cost_what_the_eighths_do(options):
    eighths = np.rint(np.maximum(field((10, 60, 50)), 0) * np.arange(10, 110, 10)[:, None, None])
    rain = (eighths / 8).round(2).astype("f4")
    assert round_trip(rain, **options)[0] < 1.1 * round_trip(eighths.astype("i2"))[0]


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("finer", [np.s_[:, ::3, ::3], np.s_[8:]])
def test_floats_that_are_only_partly_rounded_still_gain_from_a_bound(dtype, finer):
    smooth = field((10, 60, 50)) + np.random.default_rng(0).normal(0, 0.02, (10, 60, 50))
    mixed = smooth.round(2)
    mixed[finer] = smooth[finer]
    sizes = [round_trip(values.astype(dtype), max_error=2e-4)[0] for values in (mixed, smooth)]
    assert sizes[0] < 1.02 * sizes[1]


@pytest.mark.parametrize("shape", [(150, 140), (12, 50, 40)])
def test_a_large_array_with_nothing_but_missing_samples_takes_a_target(shape):
    assert np.isnan(round_trip(np.full(shape, np.nan, "f4"), psnr=60)[1]).all()


def test_a_bound_may_leave_nothing_but_the_fill_value():
    samples = np.maximum(field((70, 90)), 1.5) + 0.3
    assert np.abs(round_trip(samples, max_error=50)[1] - samples).max() <= 50
