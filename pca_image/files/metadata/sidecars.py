"""The files beside a map that say where it lies and what its values mean: world files, .prj and .aux.xml."""

import os
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, SubElement, fromstring, tostring

import numpy as np

from pca_image.files.formats import check_metadata_size
from pca_image.files.metadata.calibration import (
    GDAL_METADATA,
    GEO_KEYS,
    GRID_TAGS,
    NO_DATA,
    PROJECTION_TAGS,
    TIE_POINTS,
)
from pca_image.files.metadata.directory import (
    DOUBLE,
    Directory,
    Value,
    read_directory,
    text_in,
    without,
    write_directory,
)
from pca_image.files.metadata.maps import grid_tags, places_centres, projection_tags
from pca_image.files.metadata.tiff_tags import MEANINGFUL
from pca_image.files.picture import Picture

_ROLE_OF_ELEMENT = {
    "Description": "description",
    "Offset": "offset",
    "Scale": "scale",
    "UnitType": "unittype",
}
_NOT_FOR_TIFF = {
    "GDALRasterAttributeTable": "attribute table",
    "CategoryNames": "class names",
    "ColorTable": "palette",
    "SourceGCPs": "ArcGIS control points",
}


def sidecars_of(path: Path) -> dict[str, bytes]:
    """The contents of the files that go with this image, by kind."""
    suffix = path.suffix
    endings_of_kind = {
        ".aux.xml": [f"{suffix}.aux.xml"],
        "world": [f"{suffix[:2]}{suffix[-1:]}w", f"{suffix}w"] * bool(suffix) + [".wld"],
        ".prj": [".prj"],
    }
    found = {}
    for kind, endings in endings_of_kind.items():
        names = (
            path.stem + cased for ending in endings for cased in (ending, ending.lower(), ending.upper())
        )
        if file := next(filter(os.path.isfile, map(path.with_name, dict.fromkeys(names))), None):
            check_metadata_size(file.stat().st_size)
            found[kind] = file.read_bytes()
    return found


def with_sidecars(picture: Picture, sidecars: dict[str, bytes]) -> Picture:
    """As GDAL has it, an .aux.xml overrules the image's own tags, and those overrule a world file."""
    for kind, read in (".aux.xml", _with_aux), ("world", _with_world), (".prj", _with_prj):
        if kind in sidecars:
            try:
                entries, left_out = read(read_directory(picture.tags.calibration), sidecars[kind])
                picture = picture.with_tags(calibration=write_directory(entries)).leaving_out(*left_out)
            except (ParseError, ValueError, LookupError):
                picture = picture.leaving_out(f"its damaged {kind} file")
    return picture


def _with_world(entries: Directory, data: bytes) -> tuple[Directory, list[str]]:
    if entries.keys() & GRID_TAGS:
        return entries, []
    across, down, centre = _numbers(_text(data).replace(",", ".").split()[:6]).reshape(3, 2)
    origin = centre if places_centres(entries) else centre - (across + down) / 2
    return entries | grid_tags(across, down, origin), []


def _with_prj(entries: Directory, data: bytes) -> tuple[Directory, list[str]]:
    """With no grid to go by, it is more likely that of a shapefile of the same name."""
    is_needed = GEO_KEYS not in entries and entries.keys() & GRID_TAGS
    return entries | projection_tags(_text(data)) if is_needed else entries, []


def _with_aux(entries: Directory, data: bytes) -> tuple[Directory, list[str]]:
    root = fromstring(data)
    wkt, grid = root.findtext("SRS"), {}
    shift = 0.5 if places_centres(entries) else 0  # In pixels: an .aux.xml always places their corners.
    if transform := root.findtext("GeoTransform"):
        corner, across, down = _numbers(transform.split(",")).reshape(2, 3).T
        grid = grid_tags(across, down, corner + (across + down) * shift)
    elif points := root.findall("GCPList/GCP"):
        wkt = root.findall("GCPList")[0].get("Projection")
        places = _numbers(
            [[p.get("Pixel"), p.get("Line"), 0, p.get("X"), p.get("Y"), p.get("Z", 0)] for p in points]
        )
        places[:, :2] -= shift
        grid = {TIE_POINTS: Value.of(DOUBLE, *places.flat)}
    if grid:
        entries = without(entries, GRID_TAGS) | grid
    if wkt:
        entries = without(entries, PROJECTION_TAGS) | projection_tags(wkt, places_centres(entries))
    if no_data := root.findtext("PAMRasterBand/NoDataValue"):
        entries = entries | {NO_DATA: Value.of_text(no_data)}
    left_out = [
        f"the {name} in its .aux.xml" for tag, name in _NOT_FOR_TIFF.items() if any(map(len, root.iter(tag)))
    ]
    return entries | _band_items(root, text_in(entries, GDAL_METADATA)), left_out


def _band_items(root: Element, own: bytes) -> Directory:
    """GDAL's tag, with each band's name, scale, offset and unit after the image's `own` items."""
    items = fromstring(own or b"<GDALMetadata/>")
    count = len(items)
    for band in root.findall("PAMRasterBand"):
        sample = str(int(band.attrib["band"]) - 1)
        for tag, role in _ROLE_OF_ELEMENT.items():
            if text := band.findtext(tag):
                SubElement(items, "Item", name=role.upper(), sample=sample, role=role).text = text
        for item in band.findall("Metadata/MDI"):
            if MEANINGFUL.match(name := item.get("key", "")) and not name.startswith("STATISTICS"):
                SubElement(items, "Item", name=name, sample=sample).text = item.text
    return {GDAL_METADATA: Value.of_text(tostring(items, "unicode"))} if len(items) > count else {}


def _numbers(texts: list) -> np.ndarray:
    numbers = np.array(texts, float)
    if not (np.abs(numbers) < 1e30).all():
        raise ValueError("it holds a number that is no place")
    return numbers


def _text(data: bytes) -> str:
    return data.decode("utf-8-sig", "replace")
