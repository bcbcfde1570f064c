"""A map's position as GeoTIFF states it: made from GML or a grid's numbers, and moved to a region."""

import re

import numpy as np

from pca_image.files.metadata.calibration import (
    CAMERA_MODEL,
    GEO_KEYS,
    GEO_TEXT,
    PIXEL_SCALE,
    TIE_POINTS,
    TRANSFORMATION,
)
from pca_image.files.metadata.directory import DOUBLE, SHORT, Directory, Value, numbers_in

_MODEL, _RASTER, _GEOGRAPHIC_CODE, _PROJECTED_CODE, _CITATION = 1024, 1025, 2048, 3072, 3073  # GeoKeys.
_PROJECTED, _GEOGRAPHIC, _USER_DEFINED = 1, 2, 32767
_AT_CORNERS, _AT_CENTRES = 1, 2


def grid_tags(across: np.ndarray, down: np.ndarray, origin: np.ndarray) -> Directory:
    """Each is an easting and a northing: the step along a row, that down a column, and the first pixel's."""
    matrix = np.diag([0.0, 0, 0, 1])
    matrix[:2] = np.transpose([across, down, (0, 0), origin])
    return {TRANSFORMATION: Value.of(DOUBLE, *matrix.flat)}


def places_centres(directory: Directory) -> bool:
    """Whether its coordinates are those of pixels' centres, not of their top left corners."""
    keys = numbers_in(directory, GEO_KEYS)
    return any(
        key == _RASTER and value == _AT_CENTRES for key, value in zip(keys[::4], keys[3::4], strict=False)
    )


def projection_tags(wkt: str, at_centres: bool = False) -> Directory:
    """For a projection in well-known text. One with no EPSG code is quoted, as ArcGIS and GDAL do."""
    code = re.fullmatch(r'(?s)(PROJ|GEOG).*(?:AUTHORITY|ID)\["EPSG",\s*"?(\d+)"?\]\s*\]', wkt := wkt.strip())
    if code and int(code[2]) < _USER_DEFINED:
        return _epsg_tags(int(code[2]), code[1] == "GEOG", at_centres)
    text = Value.of_text(f"ESRI PE String = {wkt}|")
    return _keys(_USER_DEFINED, at_centres, _CITATION, GEO_TEXT, text.count - 1, 0) | {GEO_TEXT: text}


def _epsg_tags(code: int, is_geographic: bool, at_centres: bool = False) -> Directory:
    model, key = (_GEOGRAPHIC, _GEOGRAPHIC_CODE) if is_geographic else (_PROJECTED, _PROJECTED_CODE)
    return _keys(model, at_centres, key, 0, 1, code)


def _keys(model: int, at_centres: bool, *last_key: int) -> Directory:
    """A version and a count; then for each key its number, the tag that holds it, a length and a value."""
    raster = _AT_CENTRES if at_centres else _AT_CORNERS
    return {GEO_KEYS: Value.of(SHORT, 1, 1, 0, 3, _MODEL, 0, 1, model, _RASTER, 0, 1, raster, *last_key)}


def position_in_gml(gml: bytes) -> Directory:
    """Nothing unless north is roughly up: that is how to tell whether northings are listed first."""
    code = re.search(rb'srsName="[^"]*EPSG[^"]*[:/](\d{4,5})"', gml)
    number = rb"([-+]?\d+\.?\d*(?:[eE][-+]?\d+)?)"
    pairs = re.findall(
        rb"<gml:(?:pos|coordinates|offsetVector)\b[^>]*>\s*%s[ ,]+%s\s*<" % (number, number), gml
    )
    if not code or int(code[1]) >= _USER_DEFINED or len(pairs) != 3:
        return {}
    listed = np.array(pairs).astype(float)
    for centre, across, down in listed, listed[:, ::-1]:
        if across[0] > abs(across[1]) and -down[1] > abs(down[0]):
            in_degrees = abs(centre[0]) <= 360 and abs(centre[1]) <= 90  # In metres, none starts so near 0.
            corner = centre - (across + down) / 2
            return grid_tags(across, down, corner) | _epsg_tags(int(code[1]), in_degrees)
    return {}


def moved(directory: Directory, x: int, y: int) -> Directory:
    """GeoTIFF's ways of placing pixels, for an image that starts at (x, y) of this one."""
    scale, points, matrix, model = (
        numbers_in(directory, tag).astype(float)
        for tag in (PIXEL_SCALE, TIE_POINTS, TRANSFORMATION, CAMERA_MODEL)
    )
    if len(points) == 6 and len(scale) >= 2:  # Many readers take the one tie point for the corner.
        points[3:5] += scale[:2] * (x, -y)
    else:  # Each is a pixel's column, row and depth, then its place.
        points[0::6] -= x
        points[1::6] -= y
    if len(matrix) == 16:
        matrix[3::4] += matrix[0::4] * x + matrix[1::4] * y
    if len(model) >= 4:  # Rational polynomials, whose row and column offsets follow two error figures.
        model[2:4] -= y, x
    moved = {TIE_POINTS: points, TRANSFORMATION: matrix, CAMERA_MODEL: model}
    return {tag: Value.of(DOUBLE, *numbers) for tag, numbers in moved.items() if len(numbers)}
