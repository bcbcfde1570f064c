"""Sorting a TIFF's tags into calibration, which always travels, EXIF, and the rest."""

import json
import re
import struct
from contextlib import suppress
from xml.etree.ElementTree import ParseError, fromstring, tostring

import numpy as np

from pca_image.files.metadata.calibration import (
    DESCRIPTION,
    GDAL_METADATA,
    IMAGEJ_LENGTHS,
    IMAGEJ_METADATA,
    MAP_TAGS,
    NO_DATA,
    ORIENTATION,
    RESOLUTION_UNIT,
    X_RESOLUTION,
    Y_RESOLUTION,
)
from pca_image.files.metadata.directory import (
    BYTE,
    EXIF_DIRECTORY,
    GPS_DIRECTORY,
    LONG,
    SHORT,
    Directory,
    Value,
    bytes_in,
    number_in,
    numbers_in,
    text_in,
    write_directory,
)
from pca_image.files.metadata.ome import essential_ome, is_ome
from pca_image.files.metadata.values import UNITS_PER_INCH, resolution_in
from pca_image.files.picture import PICTURE_AXES, Tags

XMP, IPTC, ICC = 700, 33723, 34675
RESOLUTION_TAGS = {X_RESOLUTION, Y_RESOLUTION, RESOLUTION_UNIT}
# How the samples are stored, which would be false of another file.
LAYOUT_TAGS = {
    *(*range(254, 267), 273, *range(277, 282), 284, 288, 289, 292, 293, 297, 317, *range(320, 329), 330),
    *(*range(332, 342), 347, *range(512, 522), *range(529, 533), *range(32995, 32999), 50674),
}
# These hold offsets into their file, or would pass the limit on metadata.
UNMOVABLE_TAGS = {
    **dict.fromkeys(range(33628, 33632), "MetaMorph's tags"),
    400: "fax parameters",
    33560: "Olympus's tags",
    34412: "Zeiss's LSM tags",
    37724: "Photoshop's layers",
}
_EXIF_TAGS = {
    *(269, DESCRIPTION, 271, 272, ORIENTATION, 285, 305, 306, 315, 316, 318, 319, 18246, 33432, 36867, 50735),
    *(*range(40091, 40096), EXIF_DIRECTORY, GPS_DIRECTORY),
}
# The names of free-form items that say what the samples mean.
MEANINGFUL = re.compile(
    r"(?!EXIF_|GPS).*(axes|channel|epoch|fill|increment|interval|nodata|offset|physical|pixel|quantif|resolution"
    r"|scale|spacing|unit|valid|voxel|wavelength)",
    re.IGNORECASE,
)
# Where Aperio's, FEI's and Zeiss's microscopes write a pixel's width, and its unit in centimetres.
_PIXEL_WIDTHS = (
    (DESCRIPTION, rb"\|MPP = ([\d.]+)", 1e-4),
    (34682, rb"\nPixelWidth=([-\d.e]+)", 100),
    (34118, rb"Image Pixel Size = ([\d.]+) nm", 1e-7),
    (34118, rb"Image Pixel Size = ([\d.]+) \xb5m", 1e-4),
)
_FINEST_PRINT_DPI = 10_000


def tags_in(directory: Directory) -> Tags:
    """An OME description must have been checked by `ome.planes_of`."""
    rest = {tag: directory[tag] for tag in directory.keys() - LAYOUT_TAGS - UNMOVABLE_TAGS.keys()}
    calibration = {tag: rest[tag] for tag in rest.keys() & {*MAP_TAGS, NO_DATA}} | _imagej_metadata(rest)
    description = text_in(rest, DESCRIPTION)
    is_prose = False
    if is_imagej(description):
        calibration[DESCRIPTION] = rest[DESCRIPTION]
    elif is_ome(description):
        calibration[DESCRIPTION] = Value.of_text(essential_ome(description))
    elif "shape" in (items := items_in(description)):  # tifffile's. The writer puts the shape back.
        del items["shape"], rest[DESCRIPTION]
        items.pop("truncated", None)
        if items.get("axes") in PICTURE_AXES:
            del items["axes"]
        essential = {name: value for name, value in items.items() if MEANINGFUL.match(name)}
        for place, kept in (rest, items), (calibration, essential):
            place.update({DESCRIPTION: Value.of_text(json.dumps(kept))} if kept else {})
    else:
        is_prose = True
    calibration |= _gdal_metadata(rest) | _pixel_size(rest, is_described=DESCRIPTION in calibration)
    exif = {tag: rest.pop(tag) for tag in rest.keys() & _EXIF_TAGS if tag != DESCRIPTION or is_prose}
    iptc = bytes_in(rest, IPTC)
    if iptc[3:4] == b"\x1c" and iptc[0] != 0x1C:  # Bytes that a big-endian file declared as longs.
        iptc = _little_endian(iptc, np.dtype(">u4"))
    others = {
        tag: value
        for tag, value in rest.items()
        if tag not in {*RESOLUTION_TAGS, XMP, IPTC, ICC} and value != calibration.get(tag)
    }
    return Tags(
        icc=bytes_in(rest, ICC),
        dpi=resolution_in(rest),
        exif=write_directory(exif),
        xmp=bytes_in(rest, XMP),
        iptc=iptc,
        calibration=write_directory(calibration),
        tiff_tags=write_directory(others),
    )


def is_imagej(description: bytes) -> bool:
    return description.startswith((b"ImageJ=", b"SCIFIO="))


def items_in(description: bytes) -> dict:
    """The items of a description in JSON; none for any other."""
    with suppress(ValueError, RecursionError):
        return json.loads(description) if description.startswith(b"{") else {}
    return {}


def _gdal_metadata(directory: Directory) -> Directory:
    """The items of each band, and those of the whole that scale it. GDAL also copies EXIF into this tag."""
    try:
        root = fromstring(text_in(directory, GDAL_METADATA))
    except (ParseError, ValueError, LookupError):
        return {}
    kept = [item for item in root if "sample" in item.attrib or MEANINGFUL.match(item.get("name", ""))]
    if len(kept) == len(root):
        return {GDAL_METADATA: directory[GDAL_METADATA]}
    root[:] = kept
    return {GDAL_METADATA: Value.of_text(tostring(root, "unicode"))} if kept else {}


def _imagej_metadata(directory: Directory) -> Directory:
    """Makes ImageJ's block little-endian, as its file will be, and gives the part that describes channels.

    That is their ranges, their colours and each label's first line: the others can hold a DICOM header.
    """
    data = bytes_in(directory, IMAGEJ_METADATA)
    lengths = numbers_in(directory, IMAGEJ_LENGTHS)
    ends = np.cumsum(lengths if lengths.dtype.kind == "u" else [])
    header, *parts = (data[start:end] for start, end in zip([0, *ends], [*ends, None], strict=True))
    order = {b"IJIJ": ">", b"JIJI": "<"}.get(header[:4])
    if not order or len(header) % 8 != 4:
        return {}
    whole: dict[bytes, list[bytes]] = {}
    for number, count in struct.iter_unpack(order + "II", header[4:]):
        kind = number.to_bytes(4)
        sample = {b"rang": "f8", b"info": "u2", b"labl": "u2", b"prop": "u2"}.get(kind, "u1")
        whole[kind] = [_little_endian(part, np.dtype(order + sample)) for part in parts[:count]]
        parts = parts[count:]
    essential = {kind: parts for kind, parts in whole.items() if kind in (b"labl", b"rang", b"luts")}
    if b"labl" in whole:
        essential[b"labl"] = [
            label.decode("utf-16-le", "replace").partition("\n")[0].encode("utf-16-le")
            for label in whole[b"labl"]
        ]
    directory.update(_imagej_block(whole))
    return _imagej_block(essential) if essential else {}


def _little_endian(data: bytes, dtype: np.dtype) -> bytes:
    return np.frombuffer(data, dtype, len(data) // dtype.itemsize).astype(dtype.newbyteorder("<")).tobytes()


def _imagej_block(parts_of: dict[bytes, list[bytes]]) -> Directory:
    header = b"JIJI" + b"".join(
        kind[::-1] + struct.pack("<I", len(parts)) for kind, parts in parts_of.items()
    )
    parts = [header, *(part for parts in parts_of.values() for part in parts)]
    return {IMAGEJ_LENGTHS: Value.of(LONG, *map(len, parts)), IMAGEJ_METADATA: Value(BYTE, b"".join(parts))}


def resolution_tags(width_cm: float, height_cm: float) -> Directory:
    """For pixels of that size."""
    across, down = Value.of_fraction(1 / width_cm), Value.of_fraction(1 / height_cm)
    return {X_RESOLUTION: across, Y_RESOLUTION: down, RESOLUTION_UNIT: Value.of(SHORT, 3)}


def _pixel_size(directory: Directory, is_described: bool) -> Directory:
    """The resolution, if it is that of a specimen rather than of a print."""
    for tag, pattern, unit in _PIXEL_WIDTHS:
        with suppress(ValueError, ArithmeticError, struct.error):
            if width := re.search(pattern, bytes_in(directory, tag)):
                return resolution_tags(float(width[1]) * unit, float(width[1]) * unit)
    across = number_in(directory, X_RESOLUTION)
    if per_inch := UNITS_PER_INCH.get(number_in(directory, RESOLUTION_UNIT, 2)):
        is_specimen = across * per_inch > _FINEST_PRINT_DPI
    else:  # Writers that know no size put 1, and some leave out the unit of a print's.
        is_specimen = across not in (0, 1) and not (across % 1 == 0 and 50 <= across <= _FINEST_PRINT_DPI)
    is_kept = is_specimen or (is_described and across not in (0, 1))
    return {tag: directory[tag] for tag in directory.keys() & RESOLUTION_TAGS if is_kept}
