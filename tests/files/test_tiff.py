"""TIFF's odd corners, and its maps and stacks, which must read from our file as they do from their own."""

import io
import struct
from dataclasses import replace
from itertools import product

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image

from pca_image import FormatError
from pca_image.files.formats.colour import to_srgb
from pca_image.files.formats.reading import read_image
from pca_image.files.formats.writing import image_bytes, image_file, original_file
from pca_image.files.metadata.calibration import with_no_data
from pca_image.files.parts import Region, tags_of_region
from pca_image.files.picture import Picture, Tags
from tests.files.inputs import largest_error, opened, photo, saved, stored, tiff

RGB, GREY = photo(), photo(channels=1, dtype=np.uint16)
PLACE = [
    (33550, "d", 3, (10, 20, 0)),
    (33922, "d", 6, (0, 0, 0, 500_000, 4_000_000, 0)),
    (34735, "H", 8, (1, 1, 0, 1, 3072, 0, 1, 32633)),
]
SCALE = '<Item name="SCALE" sample="0" role="scale">0.001</Item>'


def counts(*shape, dtype=np.uint16):
    return np.random.default_rng(0).integers(200, size=shape).astype(dtype)


def tiff_file(data):
    return tifffile.TiffFile(io.BytesIO(data))


def back(data, **options):
    return tiff_file(image_bytes(stored(data, **options)))


def by_hand(data, tags):
    """One strip right after the header. Every tag is one long."""
    tags = {273: 8, 279: len(data), **tags}
    entries = b"".join(struct.pack("<HHII", code, 4, 1, value) for code, value in sorted(tags.items()))
    return (
        b"II*\0" + struct.pack("<I", 8 + len(data)) + data + struct.pack("<H", len(tags)) + entries + bytes(4)
    )


def with_pages(*pages, **options):
    stream = io.BytesIO()
    with tifffile.TiffWriter(stream, **options) as writer:
        for pixels, page_options in pages:
            writer.write(pixels, **{"metadata": None, **page_options})
    return stream.getvalue()


def with_last_link(data, offset):
    page = tiff_file(data).pages[-1]
    link = page.offset + 2 + 12 * len(page.tags)
    return data[:link] + struct.pack("<I", offset) + data[link + 4 :]


def test_a_fax_with_empty_runs():
    # In Group 4's horizontal mode: 2 white and 0 black, then 2 white and 2 black. Two rows like it follow.
    bits = "001" + "0111" + "0000110111" + "001" + "0111" + "11" + "1" + "111" * 2 + "000000000001" * 2
    code = int(bits.ljust(64, "0"), 2).to_bytes(8)
    data = by_hand(code, {256: 8, 257: 3, 258: 1, 259: 4, 262: 0, 278: 3})
    pixels = read_image(data).pixels
    assert pixels[0].tolist() == [True] * 4 + [False] * 2 + [True] * 2
    assert np.array_equal(pixels, opened(data))


@pytest.mark.parametrize("orientation", [1, 3, 6])
def test_ycbcr_in_any_layout(orientation):
    ycbcr = np.asarray(Image.fromarray(RGB).convert("YCbCr"))
    options = {"photometric": "ycbcr", "subsampling": (1, 1), "extratags": [(274, "H", 1, orientation)]}
    planes = np.moveaxis(ycbcr, 2, 0)
    coded = (bytes(imagecodecs.jpeg8_encode(plane.copy(), 100)) for plane in planes)
    for data in (
        tiff(ycbcr, **options),
        tiff(planes, planarconfig="separate", bigtiff=True, byteorder=">", **options),
        tiff(coded, shape=planes.shape, dtype="u1", planarconfig="separate", compression="jpeg", **options),
    ):
        assert largest_error(read_image(data).pixels, np.rot90(RGB, {1: 0, 3: 2, 6: 3}[orientation])) <= 5


def test_subsampled_ycbcr():
    blocks = bytes([50, 100, 150, 200, 128, 128])  # Four lumas share their chroma.
    data = by_hand(blocks, {256: 2, 257: 2, 258: 8, 262: 6, 274: 3, 277: 3, 278: 2})
    assert read_image(data).pixels.tolist() == [[[200] * 3, [150] * 3], [[100] * 3, [50] * 3]]


def test_old_style_jpeg():
    coded = saved(photo(32, 32), "JPEG", quality=95)
    scan = coded.index(b"\xff\xda") + 14
    tags = {256: 32, 257: 32, 258: 8, 259: 6, 262: 6, 277: 3, 278: 32, 512: 1, 513: 8, 514: scan}
    data = by_hand(coded, tags | {273: 8 + scan, 279: len(coded) - scan})
    assert np.array_equal(read_image(data).pixels, opened(data))
    assert largest_error(read_image(data).pixels, photo(32, 32)) < 30


def test_cmyk_with_a_spot_channel():
    inks = np.full((8, 8, 5), [0, 255, 255, 51, 77], np.uint8)
    picture = read_image(tiff(inks, photometric="separated", extrasamples=[0]))
    assert picture.pixels[0, 0].tolist() == [204, 0, 0]
    assert ("spot channel" in picture.notes[0], "CMYK inks" in picture.lost) == (True, True)


def test_pixels_that_spell_a_raw_signature():
    data = by_hand(b"CR\2\0" * 4, {256: 4, 257: 4, 258: 8, 262: 1})
    assert read_image(data).pixels.tolist() == [[67, 82, 2, 0]] * 4


@pytest.mark.parametrize("count", [1, 2, 120])
def test_pages_that_loop_count_once(count):
    data = with_pages(*[(counts(2, 2), {})] * count)
    assert read_image(with_last_link(data, 8)).pixels.size == 4 * count


def test_pages_past_the_end():
    assert "past the end" in read_image(with_last_link(tiff(RGB), 10**6)).notes[0]
    cut = with_last_link(with_pages((RGB, {}), (RGB, {})), 10**6)
    with pytest.raises(FormatError, match="cut short after page 2"):
        read_image(cut)
    assert np.array_equal(read_image(cut, frame=1).pixels, RGB)
    for share in 0.6, 0.8, 0.9:
        for kind in "pages", "faxes", "ImageJ":
            with pytest.raises(FormatError, match="cut short"):
                read_image(STACKS[kind][: int(share * len(STACKS[kind]))])
    for imagej, truncate in product((False, True), repeat=2):
        with pytest.raises(FormatError, match="cut short"):
            read_image(tiff(counts(9, 40, 40), imagej=imagej, truncate=truncate)[:15_000])


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((9, 7, 4), {"photometric": "rgb", "extrasamples": [0]}),
        ((9, 7, 3), {"photometric": "minisblack", "planarconfig": "contig"}),
        ((6, 9, 7), {"photometric": "minisblack", "planarconfig": "separate"}),
        ((9, 7, 5), {"photometric": "rgb", "extrasamples": [2, 0]}),
        ((9, 7), {"photometric": "miniswhite", "extratags": PLACE}),
        ((9, 7, 4), {"photometric": "rgb", "extrasamples": [1], "extratags": [*PLACE, (274, "H", 1, 6)]}),
    ],
)
def test_data_comes_back_as_its_file_had_it(shape, options):
    data = tiff(counts(*shape, dtype=np.uint8), **options)
    before, after = tiff_file(data).pages[0], back(data, metadata="none").pages[0]
    assert np.array_equal(after.asarray(), before.asarray())
    assert (after.photometric, after.extrasamples) == (before.photometric, before.extrasamples)
    assert after.tags.valueof(274) == before.tags.valueof(274)


def test_data_is_turned_and_inverted_for_viewers_alone():
    picture = stored(tiff(GREY, photometric="miniswhite", extratags=[*PLACE, (274, "H", 1, 6)]))
    assert np.array_equal(picture.pixels, GREY)
    assert np.array_equal(opened(image_bytes(picture, "png")), np.rot90(~GREY, -1))


def test_a_prints_resolution_without_its_unit_is_no_pixel_size():
    assert not read_image(tiff(RGB, resolution=(150, 150), resolutionunit="none")).tags.calibration
    assert read_image(tiff(RGB, resolution=(3.5, 3.5), resolutionunit="none")).tags.calibration


def test_four_stains_are_not_rgba():
    stains, picture = counts(9, 7, 4) * 20, photo(channels=4, dtype=np.uint16)
    assert (read_image(tiff(stains)).alpha, read_image(tiff(picture)).alpha) == (False, True)
    assert np.array_equal(back(tiff(stains)).asarray(), stains)


@pytest.mark.parametrize("level", ["safe", "all", "none"])
def test_a_map_keeps_its_meaning_but_not_a_cameras_position(level):
    items = f'<GDALMetadata>{SCALE}<Item name="EXIF_GPSLatitude">OPEN-SEA</Item></GDALMetadata>'
    data = tiff(GREY, byteorder=">", extratags=[*PLACE, (42112, "s", 0, items), (42113, "s", 0, "0")])
    picture, tags = stored(data, metadata=level), back(data, metadata=level).pages[0].tags
    assert [tags[code].value for code, *_ in PLACE] == [value for *_, value in PLACE]
    assert (picture.no_data, tags[42113].value, SCALE in tags[42112].value) == (0, "0", True)
    assert ("OPEN-SEA" in tags[42112].value, "location" not in picture.lost) == (level == "all",) * 2
    assert "map position, no-data value" in image_file(picture, "png").notes[0]


@pytest.mark.parametrize(
    ("dtype", "text", "value"),
    [
        ("i2", "-9999.0", -9999),
        ("f4", "nan", np.nan),
        ("f4", "-3.40282e+38", np.finfo("f4").min),
        ("u8", str(2**64 - 1), 2**64 - 1),
        ("u1", "-1", 0),
    ],
)
def test_absent_tiles_are_no_data(dtype, text, value):
    tiles = iter([np.ones((16, 16), dtype), None])
    data = tiff(tiles, shape=(16, 30), dtype=dtype, tile=(16, 16), extratags=[(42113, "s", 0, text)])
    expected = np.array([[1] * 16 + [value] * 14] * 16, dtype)
    assert np.array_equal(read_image(data).pixels, expected, equal_nan=True)


def test_lerc_keeps_nan_beside_absent_tiles():
    tile = np.where(np.eye(16), np.nan, 5).astype("f4")
    coded = bytes(imagecodecs.lerc_encode(np.nan_to_num(tile), masks=~np.isnan(tile), version=4))
    options = {"tile": (16, 16), "compression": "lerc", "extratags": [(42113, "s", 0, "-1")]}
    data = tiff(iter([coded, b""]), shape=(16, 32), dtype="f4", **options)
    assert np.array_equal(read_image(data).pixels, np.hstack([tile, np.full((16, 16), -1)]), equal_nan=True)


def test_a_class_map_keeps_its_numbers_and_shows_its_colours():
    classes, palette = counts(9, 7, dtype=np.uint8), counts(3, 256) * 257
    data = tiff(classes, colormap=palette, extratags=PLACE)
    picture, page = stored(data), back(data).pages[0]
    assert picture.needs_exact
    assert (np.array_equal(page.asarray(), classes), np.array_equal(page.colormap, palette)) == (True, True)
    for shown in to_srgb(picture).pixels, opened(image_bytes(picture, "png")):
        assert np.array_equal(shown, palette.T[classes] // 257)


def test_a_maps_mask_stays_a_page():
    mask = photo(channels=1, dtype=bool)
    data = with_pages((GREY, {"extratags": PLACE}), (mask, {"photometric": "mask", "subfiletype": 4}))
    first, second = back(data).pages
    assert (np.array_equal(first.asarray(), GREY), second.is_mask) == (True, True)
    assert np.array_equal(second.asarray(), mask)


def test_a_region_stays_in_its_place():
    matrix = (2, 1, 0, 100, 1, -3, 0, 200, 0, 0, 0, 0, 0, 0, 0, 1)
    points = (1, 2, 0, 30, 40, 0, 20, 9, 0, 35, 41, 0)

    def moved(*tags):
        picture = stored(tiff(GREY, extratags=tags))
        part = Picture(GREY[5:, 4:], tags=tags_of_region(picture.tags, Region(4, 5, 28, 19)))
        return tiff_file(image_bytes(part)).pages[0].tags

    assert moved(*PLACE)[33922].value == (0, 0, 0, 500_040, 3_999_900, 0)
    assert moved((34264, "d", 16, matrix))[34264].value[:8] == (2, 1, 0, 113, 1, -3, 0, 189)
    assert moved((33922, "d", 12, points))[33922].value == (-3, -3, 0, 30, 40, 0, 16, 4, 0, 35, 41, 0)


def test_a_declared_no_data_value_reaches_the_tiff():
    assert stored(image_bytes(Picture(GREY, tags=with_no_data(Tags(), 7.0)))).no_data == 7


IMAGEJ = {
    "axes": "ZCYX",
    "unit": "um",
    "spacing": 1.5,
    "Labels": ["DAPI\nPATIENT", "GFP"] * 3,
    "Info": "PATIENT",
}
OME = {"axes": "TZCYX", "PhysicalSizeX": 0.5, "Channel": {"Name": ["DAPI", "µ"]}, "Description": "PATIENT"}
STACKS = {
    "pages": with_pages(*[(page, {}) for page in counts(3, 9, 7)]),
    "faxes": saved(
        GREY > 30_000,
        "TIFF",
        compression="group4",
        save_all=True,
        append_images=[Image.fromarray(GREY > 9999)],
    ),
    "colour": tiff(counts(2, 9, 7, 4, dtype=np.uint8), compression="lzw"),
    "planar": tiff(counts(2, 3, 9, 7), photometric="rgb", planarconfig="separate"),
    "cube": tiff(counts(9, 7, 20, dtype=np.float32), metadata={"axes": "YXC", "spacing": 2}),
    "ones": tiff(counts(1, 5, 9, 7, 1)),
    "volume": tiff(counts(5, 16, 16), tile=(2, 16, 16), volumetric=True),
    "ImageJ": tiff(counts(3, 2, 9, 7), imagej=True, byteorder=">", resolution=(2, 2), metadata=IMAGEJ),
    "ImageJ colour": tiff(counts(2, 3, 9, 7, 3, dtype=np.uint8), imagej=True, metadata={"axes": "TZYXS"}),
    "one directory": tiff(
        counts(5, 9, 7), imagej=True, truncate=True, byteorder=">", metadata={"axes": "TYX"}
    ),
    "OME": tiff(counts(2, 3, 2, 9, 7), ome=True, metadata=OME, tile=(16, 16), compression="zlib"),
    "OME colour": tiff(counts(2, 9, 7, 3), ome=True, photometric="rgb", metadata={"axes": "ZYXS"}),
    "OME lifetime": tiff(counts(2, 3, 9, 7), ome=True, photometric="minisblack", metadata={"axes": "THYX"}),
    "six axes": tiff(counts(2, 2, 2, 9, 7, 3), ome=True, photometric="rgb", metadata={"axes": "TZCYXS"}),
}


@pytest.mark.parametrize("kind", STACKS)
@pytest.mark.parametrize("level", ["none", "all"])
def test_a_stack_comes_back_whole(kind, level):
    picture, before = stored(STACKS[kind], metadata=level), tiff_file(STACKS[kind]).series[0]
    assert picture.needs_exact
    assert picture.pixels.tobytes() == before.asarray().tobytes()
    for data in image_bytes(picture), original_file(picture, picture.original).data:
        after = tiff_file(data).series[0]
        assert (after.axes, after.dtype, after.keyframe.photometric) == (
            before.axes,
            before.dtype,
            before.keyframe.photometric,
        )
        assert (np.array_equal(after.asarray(), before.asarray()), after.keyframe.predictor) == (True, 1)
        assert np.array_equal(read_image(data).pixels, picture.pixels)
    with pytest.raises(FormatError, match="write a TIFF"):
        image_bytes(picture, "png")


@pytest.mark.parametrize("kind", ["pages", "colour", "ImageJ", "one directory", "OME", "OME colour"])
def test_frame_takes_one_page(kind):
    series = tiff_file(STACKS[kind]).series[0]
    page = series.asarray().reshape(-1, *series.keyframe.shape)[1]
    picture = stored(STACKS[kind], frame=1)
    assert ("other frames" in picture.lost, picture.is_stack) == (True, False)
    assert np.array_equal(tiff_file(image_bytes(picture, "tiff")).asarray(), page)


@pytest.mark.parametrize("level", ["safe", "all"])
def test_imagej_keeps_its_scale_and_names(level):
    file = back(STACKS["ImageJ"], metadata=level)
    found = file.imagej_metadata
    assert (found["unit"], found["spacing"], file.pages[0].resolution) == ("um", 1.5, (2, 2))
    assert found["Labels"][:2] == ["DAPI\nPATIENT" if level == "all" else "DAPI", "GFP"]
    assert found.get("Info") == ("PATIENT" if level == "all" else None)


@pytest.mark.parametrize("level", ["safe", "all"])
def test_ome_keeps_its_scale_and_names(level):
    xml = back(STACKS["OME"], metadata=level).ome_metadata
    assert ('PhysicalSizeX="0.5"' in xml, 'Name="µ"' in xml, "PATIENT" in xml) == (True, True, level == "all")
    one = back(STACKS["OME"], metadata=level, frame=1).ome_metadata
    assert ("DAPI" in one, 'Name="µ"' in one, 'PhysicalSizeX="0.5"' in one) == (False, True, True)


def test_a_region_of_an_ome_stack():
    picture = stored(STACKS["OME"], metadata="all")
    tags = tags_of_region(picture.tags, Region(1, 2, 5, 6))
    part = replace(picture, pixels=picture.pixels[..., 2:8, 1:6], tags=tags)
    assert np.array_equal(tiff_file(image_bytes(part)).asarray(), part.pixels)


def ome_xml(*runs, width=32):
    return (
        '<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" UUID="urn:uuid:1"><Image ID="I:0">'
        f'<Pixels ID="Pixels:0" DimensionOrder="XYZCT" Type="uint16" SizeX="{width}" SizeY="24" SizeZ="1" '
        f'SizeC="1" SizeT="2" PhysicalSizeX="0.5">{"".join(runs)}</Pixels></Image></OME>'
    )


def test_a_file_of_an_ome_set_is_its_own_planes():
    runs = [
        f'<TiffData FirstT="{t}" IFD="0"><UUID FileName="t{t}.ome.tif">urn:uuid:{t}</UUID></TiffData>'
        for t in (0, 1)
    ]
    data = tiff(GREY, description=ome_xml(*runs), metadata=None)
    assert "other files" in read_image(data).notes[0]
    assert (np.array_equal(back(data).asarray(), GREY), "PhysicalSizeX" in back(data).ome_metadata) == (
        True,
        True,
    )


def test_ome_pages_out_of_order():
    xml = ome_xml('<TiffData FirstT="1" IFD="0"/>', '<TiffData FirstT="0" IFD="1"/>')
    data = with_pages((GREY, {"description": xml}), (GREY // 2, {}))
    assert np.array_equal(read_image(data).pixels, [GREY // 2, GREY])
    assert np.array_equal(back(data).asarray(), [GREY // 2, GREY])


def test_ome_positions_stay_apart():
    data = with_pages(*[(counts(2, 9, 7) + n, {"metadata": {"axes": "ZYX"}}) for n in (0, 1)], ome=True)
    assert read_image(data).axes == "RZYX"
    assert np.array_equal(back(data).series[1].asarray(), counts(2, 9, 7) + 1)


@pytest.mark.parametrize(
    "description",
    [
        ome_xml("<TiffData/>", width=99),
        ome_xml("<TiffData"),
        "ImageJ=1.5\nimages=7\nslices=7\n",
        "ImageJ=1.5\nimages=x\n",
        '{"shape": [5, 5]}',
        '{"shape": [5, 24, 32], "axes": "ZYX"}',
        '{"shape": [48, 64]}',
        '{"shape": ',
    ],
)
@pytest.mark.parametrize("count", [1, 2])
def test_a_flawed_description_costs_no_pixels(description, count):
    data = with_pages((GREY, {"description": description}), *[(GREY, {})] * (count - 1))
    written = image_bytes(stored(data, metadata="all"), "tiff")
    assert np.array_equal(read_image(written).pixels, np.squeeze([GREY] * count))


@pytest.mark.parametrize(
    "second", [(GREY[1:], {}), (GREY.astype("i2"), {}), (GREY, {"extratags": [(33550, "d", 3, (1, 1, 0))]})]
)
def test_pages_that_are_not_alike_need_a_choice(second):
    data = with_pages((GREY, {"extratags": PLACE}), second)
    with pytest.raises(FormatError, match=r"2 pages.*--frame 0 to 1"):
        read_image(data)
    assert np.array_equal(read_image(data, frame=1).pixels, second[0])


@pytest.mark.parametrize(
    "options",
    [
        {"resolution": (40_000, 40_000), "resolutionunit": "centimeter"},
        {"extratags": [(34682, "s", 0, "[Scan]\r\nPixelWidth=2.5e-007\r\n")]},
        {
            "description": "Aperio Image Library\r\n|AppMag = 40|MPP = 0.25|User = OWNER-NAME",
            "metadata": None,
        },
    ],
)
def test_a_microscopes_pixel_size_always_travels(options):
    page = back(tiff(RGB, **options), metadata="none").pages[0]
    assert (page.resolution, page.resolutionunit, page.description) == (
        pytest.approx((40_000, 40_000)),
        3,
        "",
    )


def test_other_tags_are_kept_or_named():
    data = tiff(RGB, extratags=[(65000, "s", 0, "private"), (37724, "B", 6, b"layers")])
    assert read_image(data).lost == ("Photoshop's layers", "other TIFF tags")
    assert (
        tiff_file(image_bytes(stored(data, metadata="all"), "tiff")).pages[0].tags[65000].value == "private"
    )
