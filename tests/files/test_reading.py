import io
import struct
import sys
import zlib

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, ImageCms, ImageOps

from pca_image import FormatError
from pca_image.files.formats.reading import read_image
from pca_image.files.formats.writing import image_bytes
from pca_image.files.messages import error_line
from tests.files.inputs import (
    WIDE_PROFILE,
    camera_exif,
    chunk,
    largest_error,
    npy,
    opened,
    photo,
    png,
    saved,
    tiff,
)

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:PIL")

RGB, GREY, RGBA = photo(), photo(channels=1), photo(channels=4)
DEEP = photo(dtype=np.uint16)


def heic(pixels, mode="RGB", **options):
    stream = io.BytesIO()
    image = pillow_heif.from_bytes(mode, pixels.shape[1::-1], pixels.tobytes())
    image.save(stream, quality=-1, chroma=444, **options)
    return stream.getvalue()


def low_depth_png(depth, row, *chunks):
    """One row of grey samples."""
    bits = "".join(f"{sample:0{depth}b}" for sample in row)
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", len(row), 1, depth, 0, 0, 0, 0))
    data = chunk(b"IDAT", zlib.compress(b"\0" + int(bits, 2).to_bytes(len(bits) // 8)))
    return b"\x89PNG\r\n\x1a\n" + header + b"".join(chunks) + data + chunk(b"IEND", b"")


FILES = {
    "PNG": png(RGB),
    "JPEG": saved(RGB, "JPEG", quality=100, subsampling=0),
    "TIFF": tiff(RGB, compression="lzw"),
    "JPEG in TIFF": tiff(RGB, compression="jpeg", compressionargs={"level": 100}, subsampling=(1, 1)),
    "YCbCr TIFF": saved(Image.fromarray(RGB).convert("YCbCr"), "TIFF"),
    "tiled BigTIFF": tiff(RGB, tile=(16, 16), bigtiff=True, byteorder=">"),
    "WebP": saved(RGB, "WEBP", lossless=True),
    "AVIF": saved(RGB, "AVIF", quality=100, subsampling="4:4:4"),
    "HEIC": heic(RGB),
    "BMP": saved(RGB, "BMP"),
    "PPM": saved(RGB, "PPM"),
    "JP2": saved(RGB, "JPEG2000"),
    "J2K": saved(RGB, "JPEG2000", no_jp2=True),
    "NumPy": npy(RGB),
}


@pytest.mark.parametrize("kind", FILES)
def test_formats_are_known_by_content(kind, tmp_path):
    path = tmp_path / "фото é.GIF"
    path.write_bytes(FILES[kind])
    picture = read_image(path)
    assert largest_error(picture.pixels, RGB) <= 4
    assert (picture.pixels.dtype, picture.alpha, picture.notes) == (np.uint8, False, ())


@pytest.mark.parametrize("kind", FILES)
@pytest.mark.parametrize("share", [0.1, 0.7])
def test_a_file_cut_short_is_refused(kind, share):
    with pytest.raises(FormatError):
        read_image(FILES[kind][: int(len(FILES[kind]) * share)])


@pytest.mark.parametrize("kind", FILES)
def test_changed_bytes_end_in_pixels_or_a_format_error(kind):
    rng = np.random.default_rng(1)
    for _ in range(25):
        data = bytearray(FILES[kind])
        data[rng.integers(min(len(data), 300))] = rng.integers(256)
        try:
            assert read_image(bytes(data), max_pixels=10**5).pixels.size
        except FormatError as error:
            assert "\n" not in str(error)


@pytest.mark.parametrize("kind", FILES)
def test_the_pixel_limit_is_ours_alone(kind, monkeypatch):
    with pytest.raises(FormatError, match="--max-pixels"):
        read_image(FILES[kind], max_pixels=24 * 32 - 1)
    monkeypatch.setattr("pca_image.files.formats.samples.STRIP_PIXELS", 1)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 32)  # One row: strips stay below Pillow's limit.
    assert read_image(FILES[kind], max_pixels=24 * 32).width == 32
    assert Image.MAX_IMAGE_PIXELS == 32


@pytest.mark.parametrize(
    "header",
    [
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", struct.pack(">IIBBBBB", 60000, 60000, 8, 2, 0, 0, 0)),
        b"P6 60000 60000 255\n",
        b"GIF89a" + struct.pack("<HH", 60000, 60000),
        npy(np.zeros((10000, 10000), bool)[:0]).replace(b"(0, 10000), }    ", b"(90000, 90000), }"),
    ],
)
def test_a_huge_size_is_refused_from_the_header(header):
    with pytest.raises(FormatError, match="past the limit"):
        read_image(header)


@pytest.mark.parametrize("format", ["PNG", "JPEG", "TIFF", "BMP", "GIF", "PPM", "JPEG2000", "AVIF"])
def test_grey_stays_grey(format):
    assert (
        largest_error(
            read_image(
                saved(GREY, format, quality=100) if format in ("JPEG", "AVIF") else saved(GREY, format)
            ).pixels,
            GREY,
        )
        <= 2
    )


@pytest.mark.parametrize(
    ("format", "options"),
    [("PNG", {}), ("BMP", {}), ("PPM", {}), ("TIFF", {}), ("TIFF", {"compression": "group4"})],
)
def test_bilevel(format, options):
    pixels = photo(width=29, channels=1, dtype=bool)
    read = read_image(saved(pixels, format, **options)).pixels
    assert read.dtype == bool
    assert read.tobytes() == pixels.tobytes()


@pytest.mark.parametrize("format", ["PNG", "GIF", "TIFF", "BMP"])
def test_palette(format):
    image = Image.fromarray(RGB).quantize(16)
    assert largest_error(read_image(saved(image, format)).pixels, image.convert("RGB")) == 0


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_photographs_come_upright_and_lose_the_tag(format, orientation):
    data = saved(RGB, format, exif=camera_exif(orientation))
    picture = read_image(data, metadata="all")
    assert largest_error(picture.pixels, ImageOps.exif_transpose(opened(data))) <= 2
    exif = Image.Exif()
    exif.load(picture.tags.exif)
    assert 274 not in exif
    assert exif.get_ifd(34665)[36867] == "2020:05:06 07:08:09"


def test_heic_is_not_turned_twice():
    picture = read_image(heic(RGB, exif=camera_exif(6)), metadata="all")
    assert largest_error(picture.pixels, np.rot90(RGB, -1)) <= 4


def test_orientation_in_xmp_alone_and_resolution_turn_too():
    picture = read_image(saved(RGB, "JPEG", xmp=b'<a tiff:Orientation="6"/>', dpi=(100, 200)), metadata="all")
    assert (picture.width, picture.tags.xmp, picture.tags.dpi) == (24, b"<a/>", (200, 100))


@pytest.mark.parametrize(
    "data",
    [
        png(RGBA),
        saved(RGBA, "WEBP", quality=50),
        saved(RGBA, "JPEG2000"),
        saved(RGBA, "TIFF"),
        saved(RGBA, "AVIF", quality=100),
        heic(RGBA, "RGBA"),
        png(RGBA[..., 2:].copy()),
        saved(RGBA[..., 2:], "JPEG2000"),
        tiff(RGBA[..., [0, 3, 1]], photometric="minisblack", planarconfig="contig", extrasamples=[2, 0]),
        b"P7\nWIDTH 32\nHEIGHT 24\nDEPTH 4\nMAXVAL 255\nTUPLTYPE RGB_ALPHA\nENDHDR\n" + RGBA.tobytes(),
    ],
    ids=range(10),
)
def test_alpha_is_exact(data):
    picture = read_image(data)
    assert picture.alpha
    assert largest_error(picture.pixels[..., -1], RGBA[..., 3]) == 0


def test_colour_keys_at_any_depth():
    picture = read_image(low_depth_png(2, [0, 1, 2, 3], chunk(b"tRNS", b"\0\2")))
    assert picture.pixels.tolist() == [[[0, 255], [85, 255], [170, 0], [255, 255]]]
    deep = read_image(png(DEEP, chunk(b"tRNS", DEEP[3, 4].astype(">u2").tobytes())))
    assert np.array_equal(deep.pixels[..., 3] == 0, (DEEP[3, 4] == DEEP).all(axis=2))


def bmp_version_5(pixel_bytes, bits, masks, profile=b""):
    """Two pixels in a row."""
    header = struct.pack("<IiiHHI20x4I4s", 124, 2, 1, 1, bits, 3, *masks, b"DEBM" if profile else b"BGRs")
    header += struct.pack("<52xII4x", 124 + len(pixel_bytes), len(profile))
    return b"BM" + struct.pack("<8xI", 138) + header + pixel_bytes + profile


def test_bmp_alpha_and_profile():
    packed = read_image(bmp_version_5(b"\x00\xfc\x1f\x00", 16, (0x7C00, 0x3E0, 0x1F, 0x8000)))
    whole = read_image(
        bmp_version_5(b"\0\0\xff\xff\xff\0\0\0", 32, (0xFF0000, 0xFF00, 0xFF, 0xFF000000), WIDE_PROFILE)
    )
    assert packed.pixels.tolist() == whole.pixels.tolist() == [[[255, 0, 0, 255], [0, 0, 255, 0]]]
    assert whole.tags.icc == WIDE_PROFILE


@pytest.mark.parametrize(
    ("bits", "masks", "words", "expected"),
    [
        (16, (0x800, 0x1FF, 0x600, 0xF000), (0xFFFF, 0x1FF), [[65535] * 4, [0, 65535, 0, 0]]),
        (16, (0xF00, 0xF0, 0xF, 0), (0x123, 0xF00), [[17, 34, 51], [255, 0, 0]]),
        (32, (0x3FF00000, 0xFFC00, 0x3FF, 0), (1, 0x3FF00000), [[0, 0, 64], [65535, 0, 0]]),
        (32, (0xFF, 0xFF000000, 0xFF00, 0), (0x01020304, 0), [[4, 1, 3], [0, 0, 0]]),
    ],
)
def test_any_bmp_bit_fields(bits, masks, words, expected):
    data = bmp_version_5(np.array(words, f"<u{bits // 8}").tobytes(), bits, masks)
    assert read_image(data).pixels.tolist() == [expected]


def test_a_tiff_mask_is_alpha():
    stream, mask = io.BytesIO(), photo(channels=1, dtype=bool)
    with tifffile.TiffWriter(stream) as writer:
        writer.write(RGB, metadata=None)
        writer.write(mask, photometric="mask", subfiletype=4, metadata=None)
    picture = read_image(stream.getvalue())
    assert picture.alpha
    assert np.array_equal(picture.pixels, np.dstack([RGB, mask * 255]))


def test_odd_tiff_depths():
    assert read_image(tiff(np.array([[0, 5, 15]], np.uint8), bitspersample=4)).pixels.tolist() == [
        [0, 85, 255]
    ]
    assert read_image(tiff(np.array([[7, 4095]], np.uint16), bitspersample=12)).pixels.tolist() == [[7, 4095]]


def test_premultiplied_alpha_is_made_straight():
    stored = np.array([[[50, 25, 0, 51], [0, 0, 0, 0]]], np.uint8)
    picture = read_image(tiff(stored, photometric="rgb", extrasamples=["assocalpha"]))
    assert picture.pixels.tolist() == [[[250, 125, 0, 51], [0, 0, 0, 0]]]


@pytest.mark.parametrize(
    "data",
    [
        png(DEEP),
        tiff(DEEP, byteorder=">"),
        tiff(np.moveaxis(DEEP, 2, 0), photometric="rgb", planarconfig="separate"),
        b"P6\n# note\n32 24\n65535\n" + DEEP.astype(">u2").tobytes(),
        b"P3 32 24 65535 " + " ".join(map(str, DEEP.ravel())).encode(),
        bytes(imagecodecs.jpeg2k_encode(DEEP, codecformat="jp2", reversible=True)),
        npy(np.asfortranarray(DEEP.astype(">u2"))),
    ],
    ids=range(7),
)
def test_16_bit_colour_is_whole(data):
    pixels = read_image(data).pixels
    assert (pixels.dtype, pixels.flags.c_contiguous) == (np.uint16, True)
    assert np.array_equal(pixels, DEEP)


def test_white_is_zero_is_inverted():
    assert np.array_equal(
        read_image(tiff(DEEP[..., 0], photometric="miniswhite")).pixels, 65535 - DEEP[..., 0]
    )


def test_netpbm_variants():
    assert read_image(b"P1\n3 1\n01 0").pixels.tolist() == [[True, False, True]]
    assert read_image(b"P2 3 1 15 0 5 #note\n 15").pixels.tolist() == [[0, 85, 255]]
    assert read_image(b"P5 2 1 1023\n\3\xff\0\0").pixels.tolist() == [[1023, 0]]
    assert read_image(b"P5 2 1 255\n\n#").pixels.tolist() == [[10, 35]]
    assert read_image(b"Pf\n1 2\n-1.0\n" + struct.pack("<2f", -1.5, 7)).pixels.tolist() == [[7], [-1.5]]


@pytest.mark.parametrize("dtype", [np.int16, np.float32, np.float64])
@pytest.mark.parametrize("bands", [2, 4, 7])
def test_bands_keep_their_type_and_are_not_alpha(dtype, bands):
    samples = photo(channels=bands, dtype=dtype) - 3
    for data in npy(samples), tiff(samples, photometric="minisblack", planarconfig="contig"):
        picture = read_image(data)
        assert (picture.pixels.dtype, picture.alpha) == (dtype, False)
        assert np.array_equal(picture.pixels, samples)


@pytest.mark.parametrize("dtype", ["i1", ">i2", "u4", ">i4", "u8", "i8", "f2", ">f4", "f8"])
@pytest.mark.parametrize("format", ["npy", "tiff"])
def test_every_type_keeps_every_bit(dtype, format):
    native = np.dtype(dtype).newbyteorder("=")
    samples = (
        np.frombuffer(np.random.default_rng(0).bytes(64 * 32 * native.itemsize), native)
        .reshape(64, 32)
        .copy()
    )
    samples[0, :3] = (
        (np.nan, -np.inf, -0.0) if native.kind == "f" else (np.iinfo(native).min, np.iinfo(native).max, 0)
    )
    picture = read_image({"npy": npy, "tiff": tiff}[format](samples.astype(dtype)))
    written = {"npy": np.load, "tiff": tifffile.imread}[format](io.BytesIO(image_bytes(picture, format)))
    assert (picture.pixels.dtype, written.dtype, picture.notes) == (native, native, ())
    assert picture.pixels.tobytes() == written.tobytes() == samples.tobytes()


@pytest.mark.parametrize(
    ("shape", "axes"),
    [
        ((9, 7, 300), "YXS"),
        ((6, 40, 40), "QYX"),
        ((5, 9, 7, 3), "QYXS"),
        ((2, 3, 5, 9, 7), "QQQYX"),
        ((2, 9, 7, 1), "QYXS"),
    ],
)
def test_arrays_of_up_to_five_axes(shape, axes):
    array = np.random.default_rng(0).integers(999, size=shape)
    picture = read_image(npy(np.asfortranarray(array)))
    assert picture.axes == axes
    assert np.array_equal(np.load(io.BytesIO(image_bytes(picture, "npy"))), array)
    assert np.array_equal(tifffile.imread(io.BytesIO(image_bytes(picture))), array)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.zeros(4), "shape"),
        (np.zeros((2,) * 6), "2 to 5 axes"),
        (np.zeros((2, 2), complex), "complex"),
        (np.array([[None]]), "object"),
        (np.zeros((0, 2)), "empty"),
    ],
)
def test_arrays_that_are_no_images(array, cause):
    with pytest.raises(FormatError, match=cause):
        read_image(npy(array))


def test_cmyk_is_no_negative():
    red = Image.new("CMYK", (8, 8), (0, 255, 255, 51))
    for data in (
        saved(red, "JPEG", quality=100),
        saved(red, "TIFF"),
        tiff(np.asarray(red) * np.uint16(257), photometric="separated"),
    ):
        picture = read_image(data)
        assert largest_error(picture.pixels[0, 0] / np.iinfo(picture.pixels.dtype).max, [0.8, 0, 0]) < 0.01
        assert "CMYK to sRGB" in picture.notes[0]


def cmyk_profile():
    """A table whose lightness depends on cyan alone, which the plain formula would never give."""
    ramp = bytes(range(256))
    table = b"".join(bytes([128 if corner >= 8 else 255, 128, 128]) for corner in range(16))
    lut = (
        b"mft1"
        + bytes([0, 0, 0, 0, 4, 3, 2, 0])
        + (np.eye(3) * 65536).astype(">i4").tobytes()
        + ramp * 4
        + table
        + ramp * 3
    )
    header = (144 + len(lut)).to_bytes(4) + bytes(4) + b"\2\x10\0\0prtrCMYKLab " + bytes(12) + b"acsp"
    return header.ljust(128, b"\0") + struct.pack(">I4sII", 1, b"A2B0", 144, len(lut)) + lut


@pytest.mark.parametrize("format", ["JPEG", "TIFF"])
def test_cmyk_goes_through_its_profile_which_is_dropped(format):
    data = saved(Image.new("CMYK", (8, 8), (255, 0, 0, 0)), format, icc_profile=cmyk_profile())
    expected = ImageCms.profileToProfile(
        opened(data), io.BytesIO(cmyk_profile()), ImageCms.createProfile("sRGB"), outputMode="RGB"
    )
    picture = read_image(data)
    assert largest_error(picture.pixels, expected) <= 1
    assert np.ptp(picture.pixels) <= 2
    assert picture.tags.icc == b""


@pytest.mark.parametrize(("dtype", "unit"), [(np.uint8, 1), (np.uint16, 256)])
def test_lab(dtype, unit):
    white = np.iinfo(dtype).max
    lab = np.array([[[0.5 * white, -30 * unit, 20 * unit], [white, 0, 0]]]).astype(int).astype(dtype)
    picture = read_image(tiff(lab, photometric="cielab"))
    # The CIE formulas and a Bradford step from D50 give these.
    assert largest_error(picture.pixels / white * 255, [[[68, 132, 83], [255, 255, 255]]]) <= 2
    assert picture.notes == ("converted from Lab to sRGB",)


def test_hdr_is_kept_whole_and_marked():
    ten_bits = DEEP >> 6
    avif = imagecodecs.avif_encode(ten_bits, 100, bitspersample=10, primaries=9, transfer=16)
    deep_heic = heic(DEEP, "RGB;16", color_primaries=9, transfer_characteristics=16, matrix_coefficients=0)
    for data in bytes(avif), deep_heic:
        picture = read_image(data)
        assert largest_error(picture.pixels, DEEP) <= 130
        assert picture.tags.colour_chunks == {"cICP": bytes([9, 16, 0, 1])}


def test_one_frame_of_a_deep_avif_animation():
    frames = np.stack([photo(dtype=np.uint16, seed=seed) for seed in range(3)])
    data = bytes(imagecodecs.avif_encode(frames >> 4, 100, bitspersample=12))
    assert largest_error(read_image(data, frame=2).pixels, frames[2]) <= 32


@pytest.mark.parametrize(("dtype", "bits"), [(np.uint8, 8), (np.uint16, 10)])
def test_grey_avif_with_alpha_stays_grey(dtype, bits):
    pixels = photo(channels=2, dtype=dtype)
    picture = read_image(
        bytes(imagecodecs.avif_encode(pixels >> (8 * pixels.itemsize - bits), 100, bitspersample=bits))
    )
    assert picture.alpha
    assert largest_error(picture.pixels, pixels) <= 64


def boxed(name, contents):
    return (8 + len(contents)).to_bytes(4) + name + contents


def jp2(*boxes):
    """With these boxes in place of its colour box."""
    data = saved(RGB, "JPEG2000")
    start = data.index(b"jp2h") - 4
    header = boxed(b"jp2h", data[start + 8 : start + 30] + b"".join(boxes))
    return data[:start] + header + data[start + int.from_bytes(data[start : start + 4]) :]


def test_jpeg_2000_keeps_its_profile_and_its_samples():
    picture = read_image(jp2(boxed(b"colr", b"\2\0\0" + WIDE_PROFILE)))
    assert picture.tags.icc == WIDE_PROFILE
    assert np.array_equal(picture.pixels, RGB)


@pytest.mark.parametrize("resolution", [bytes(10), b"\1"])
def test_jpeg_2000_with_an_impossible_resolution(resolution):
    picture = read_image(jp2(boxed(b"colr", b"\1\0\0\0\0\0\x10"), boxed(b"res ", boxed(b"resc", resolution))))
    assert (np.array_equal(picture.pixels, RGB), picture.lost) == (True, ("an impossible resolution",))


def test_a_map_in_jpeg_2000_keeps_its_values_and_position():
    counts = DEEP[..., 0] >> 4
    place = tiff(GREY[:1, :1], extratags=[(33550, "d", 3, (10, 10, 0))])
    data = bytes(imagecodecs.jpeg2k_encode(counts, codecformat="jp2", bitspersample=12, reversible=True))
    picture = read_image(data + boxed(b"uuid", bytes.fromhex("b14bf8bd083d4b43a5ae8cd7d5a6ce03") + place))
    written = opened(image_bytes(picture))
    assert (np.array_equal(written, counts), written.tag_v2[33550]) == (True, (10, 10, 0))


@pytest.mark.parametrize(
    ("code", "pairs", "matrix", "key"),
    [
        (32633, ("105 895.0", "10 0", "0 -10"), (10, 0, 0, 100, 0, -10, 0, 900), 3072),
        (3035, ("895 105", "0 10", "-1e1 0"), (10, 0, 0, 100, 0, -10, 0, 900), 3072),
        (4326, ("49.75 -99.75", "0 0.5", "-0.5 0"), (0.5, 0, 0, -100, 0, -0.5, 0, 50), 2048),
        (3035, ("895 105", "-10 0", "0 10"), None, None),
    ],
)
def test_a_position_in_gml(code, pairs, matrix, key):
    gml = (
        '<gml:Point srsName="urn:ogc:def:crs:EPSG::{}"><gml:pos>{}</gml:pos></gml:Point>'
        '<gml:offsetVector srsName="a">{}</gml:offsetVector><gml:offsetVector>{}</gml:offsetVector>'
    ).format(code, *pairs)
    picture = read_image(saved(GREY, "JPEG2000") + boxed(b"asoc", boxed(b"lbl ", b"gml.data") + gml.encode()))
    if matrix:
        tags = opened(image_bytes(picture)).tag_v2
        assert (tags[34264][:8], tags[34735][-4:]) == (matrix, (key, 0, 1, code))
    assert picture.lost == ("its position, which is in GML",) * (not matrix)


def test_light_levels_are_kept():
    # Writers that are at hand cannot add the box, so one of the same size is renamed.
    data = saved(RGB, "AVIF").replace(b"pixi\0\0\0\0\3\x08\x08\x08", b"clli\x03\xe8\x01\x90\0\0\0\0")
    assert read_image(data).tags.colour_chunks["cLLI"] == struct.pack(">II", 10_000_000, 4_000_000)


@pytest.mark.parametrize("format", ["GIF", "PNG", "WEBP", "AVIF", "PPM"])
def test_several_frames_need_a_choice(format):
    frames = [Image.new("RGB", (16, 16), (shade, 50, 0)) for shade in (0, 100, 200)]
    if format == "PPM":
        data = b"".join(saved(frame, format) for frame in frames)
    else:
        data = saved(frames[0], format, save_all=True, append_images=frames[1:])
    with pytest.raises(FormatError, match=r"3 frames.*--frame 0 to 2"):
        read_image(data)
    with pytest.raises(FormatError, match="no frame 3"):
        read_image(data, frame=3)
    for number, frame in enumerate(frames):
        assert largest_error(read_image(data, frame=number).pixels[..., :3], frame) <= 4


def test_mpo_and_gain_maps_are_stills():
    options = {"save_all": True, "append_images": [Image.new("L", (4, 4))]}
    picture = read_image(saved(RGB, "MPO", **options))
    assert (picture.width, "auxiliary" in picture.notes[0]) == (32, True)
    assert "gain map" in read_image(saved(RGB, "MPO", xmp=b'<a hdrgm:Version="1.0"/>', **options)).notes[0]


def with_preview(subifds=None, **main):
    stream = io.BytesIO()
    with tifffile.TiffWriter(stream) as writer:
        writer.write(RGB[::4, ::4], subfiletype=1, subifds=subifds, metadata=None)
        writer.write(GREY, metadata=None, **main)
    return stream.getvalue()


@pytest.mark.parametrize("subifds", [None, 1])
def test_a_preview_is_never_the_image(subifds):
    assert np.array_equal(read_image(with_preview(subifds)).pixels, GREY)
    with pytest.raises(FormatError, match="preview"):
        read_image(with_preview(subifds, subfiletype=1))


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.tif", with_preview(1, photometric="cfa")),
        ("a.tif", tiff(RGB, extratags=[(50706, "B", 4, (1, 4, 0, 0))])),
        ("a.NEF", tiff(RGB)),
        ("a.arw", b"private"),
        ("a.jpg", b"\0\0\0\x18ftypcrx \0\0\0\1"),
    ],
    ids=range(5),
)
def test_camera_raw_is_refused_by_name(name, data):
    with pytest.raises(FormatError, match="camera RAW") as caught:
        read_image(data, name=name)
    assert error_line(caught.value).startswith(name)


def test_damaged_pngs_leave_python_sound():
    data = FILES["PNG"]
    references = sys.getrefcount(None)
    for end in range(50, 550):
        for damaged in data[:end], data[:end] + bytes([data[end] ^ 1]) + data[end + 1 :]:
            with pytest.raises(FormatError):
                read_image(damaged)
    assert sys.getrefcount(None) > references - 200


def test_heic_without_the_extra_gives_the_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(FormatError, match=r'pip install "\.\[heic\]"'):
        read_image(FILES["HEIC"])


def test_compressed_text_is_bounded():
    deflater = zlib.compressobj(1)
    text = b"".join(deflater.compress(bytes(10**6)) for _ in range(33)) + deflater.flush()
    with pytest.raises(FormatError, match="metadata is past the limit"):
        read_image(png(RGB, chunk(b"zTXt", b"a\0\0" + text), chunk(b"zTXt", b"b\0\0" + text)))
