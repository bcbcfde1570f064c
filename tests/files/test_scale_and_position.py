"""What gives samples their meaning travels, also from beside the image and from makers' own tags."""

import io
import struct

import numpy as np
import pytest
import tifffile

from pca_image.files.formats.writing import image_bytes
from tests.files.inputs import photo, saved, stored, tiff

GREY = photo(channels=1)
WORLD = b"\xef\xbb\xbf10,0\r\n0\r\n0\r\n-10\r\n105\r\n895\r\n"
MATRIX = [[10, 0, 0, 100], [0, -10, 0, 900]]
GEOTIFF = [(33550, "d", 3, (2, 2, 0)), (33922, "d", 6, (0, 0, 0, 7, 8, 0))]
WKT = 'PROJCS["UTM",UNIT["metre",1,AUTHORITY["EPSG","9001"]]{}]'


def back(source):
    return tifffile.TiffFile(io.BytesIO(image_bytes(stored(source, metadata="none"))))


def beside(folder, files):
    for name, data in files.items():
        (folder / name).write_bytes(data)
    return folder / next(iter(files))


@pytest.mark.parametrize(("image", "world"), [("a.png", "a.pgw"), ("a.TIF", "a.TFW"), ("a.jpeg", "a.jpegw")])
def test_a_world_file_and_its_projection(tmp_path, image, world):
    data = saved(GREY, {"png": "PNG", "TIF": "TIFF", "jpeg": "JPEG"}[image[2:]])
    page = back(beside(tmp_path, {image: data, world: WORLD, "a.prj": WKT.format("").encode()})).pages[0]
    assert page.geotiff_tags["ModelTransformation"][:2] == MATRIX
    assert page.geotiff_tags["PCSCitationGeoKey"] == "ESRI PE String = " + WKT.format("")


def test_a_maps_own_position_overrules_a_world_file(tmp_path):
    tags = back(beside(tmp_path, {"a.tif": tiff(GREY, extratags=GEOTIFF), "a.tfw": WORLD})).pages[0].tags
    assert 33922 in tags and 34264 not in tags


def test_an_aux_xml_overrules_a_maps_own_tags(tmp_path):
    wkt = WKT.format(',AUTHORITY["EPSG","25832"]')
    aux = f"""<PAMDataset><SRS>{wkt}</SRS><GeoTransform>100, 10, 0, 900, 0, -10</GeoTransform>
        <PAMRasterBand band="1"><NoDataValue>7.000E+00</NoDataValue><Scale>0.1</Scale>
        <CategoryNames><Category>sea</Category></CategoryNames></PAMRasterBand></PAMDataset>"""
    source = beside(tmp_path, {"a.tif": tiff(GREY, extratags=GEOTIFF), "a.tif.aux.xml": aux.encode()})
    page, picture = back(source).pages[0], stored(source)
    assert page.geotiff_tags["ModelTransformation"][:2] == MATRIX and 33922 not in page.tags
    assert page.geotiff_tags["ProjectedCSTypeGeoKey"] == 25832
    assert 'sample="0" role="scale">0.1<' in page.tags[42112].value
    assert (picture.no_data, picture.lost) == (7, ("the class names in its .aux.xml",))


def test_statistics_and_damaged_files_do_not_make_a_picture_a_map(tmp_path):
    aux = b"""<PAMDataset><PAMRasterBand band="1"><Metadata>
        <MDI key="STATISTICS_VALID_PERCENT">100</MDI></Metadata></PAMRasterBand></PAMDataset>"""
    files = {"a.png": saved(GREY, "PNG"), "a.png.aux.xml": aux, "a.pgw": b"1 2", "a.prj": WKT.encode()}
    picture = stored(beside(tmp_path, files))
    assert (picture.tags.calibration, picture.lost) == (b"", ("its damaged world file",))


def lsm():
    info = np.zeros((), tifffile.TIFF.CZ_LSMINFO)
    info["MagicNumber"], info["StructureSize"] = 67127628, info.nbytes
    info["VoxelSizeX"], info["VoxelSizeY"], info["VoxelSizeZ"] = 2.5e-7, 5e-7, 2e-6
    with tifffile.TiffWriter(stream := io.BytesIO()) as file:
        file.write(GREY, metadata=None, extratags=[(34412, "B", info.nbytes, info.tobytes())])
        file.write(GREY[::4, ::4], metadata=None, subfiletype=1)
    return stream.getvalue()


def metamorph():
    end = 4096  # Its entries are each a number and a value, or the place of one.
    entries = (3, 1, 4, end, 5, end + 8, 6, end + 16)
    tags = [(33628, "I", 8, entries), (33629, "2I", 3, (2, 1, 2451545, 0, 2451545, 0))]
    data = tiff(GREY, metadata=None, extratags=tags).ljust(end, b"\0") + struct.pack(
        "<5I3s", 1, 4, 1, 2, 3, b"um"
    )
    for code, type, count, own_count in (33628, 4, 8, 4), (33629, 5, 3, 1):  # They count entries and planes.
        data = data.replace(
            struct.pack("<HHI", code, type, count), struct.pack("<HHI", code, type, own_count)
        )
    return data


@pytest.mark.parametrize("source", [lsm, metamorph])
def test_the_voxel_size_of_a_makers_own_tags(source):
    file = back(source())
    assert file.pages[0].resolution == pytest.approx((40_000, 20_000)) and file.pages[0].resolutionunit == 3
    assert (file.shaped_metadata[0]["spacing"], file.shaped_metadata[0]["unit"]) == (2, "um")


def test_the_pixel_size_of_a_metaseries_file():
    items = {"state": ("bool", "on"), "x": ("float", 0.25), "y": ("float", 0.5), "units": ("string", "um")}
    props = "".join(
        f'<prop id="spatial-calibration-{name}" type="{type}" value="{value}"/>'
        for name, (type, value) in items.items()
    )
    description = f"<MetaData><PlaneInfo>{props}</PlaneInfo></MetaData>"
    page = back(tiff(GREY, metadata=None, software="MetaSeries", description=description)).pages[0]
    assert page.resolution == pytest.approx((40_000, 20_000))
