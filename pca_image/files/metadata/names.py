"""What a picture's tags hold, in the words of reports."""

import io
import re

from pca_image.files.metadata.calibration import (
    calibration_names,
    white_of,
)
from pca_image.files.metadata.dates import COPYRIGHT, DATE, DATE_DETAILS, iptc_data_sets
from pca_image.files.metadata.directory import (
    EXIF_DIRECTORY,
    GPS_DIRECTORY,
    INTEROPERABILITY_DIRECTORY,
    Directory,
    DirectoryReader,
    child_of,
)
from pca_image.files.picture import Tags

# Facts about the old file's encoding, which nobody misses.
_UNREMARKABLE = {256, 257, 274, 282, 283, 296, 305, 531, 36864, 37121, 40960, 40961, 40962, 40963}
_UNREMARKABLE_CHUNKS = ("bKGD", "sBIT", "tIME")
_DIRECTORIES = {EXIF_DIRECTORY, INTEROPERABILITY_DIRECTORY}

# How the report knows what it leaves out: by EXIF tag, by IPTC data set, and by a name in any text.
_PERSONAL = {
    "location": ({GPS_DIRECTORY}, {90, 92, 95, 101}, rb"GPSL|:City|Location"),
    "owner": ({315, 40093, 42032}, {80}, rb"dc:creator|OwnerName|Author|Artist|Experimenter"),
    "serial numbers": ({42033, 42037, 50735}, set(), rb"SerialNumber"),
    "camera details": ({271, 272, 33434, 37500}, set(), rb"tiff:Model"),
}


def names_beyond_safe(tags: Tags, exif: Directory) -> list[str]:
    """What `--metadata safe` leaves out, the personal facts first."""
    exif_tags = exif.keys() | child_of(exif, EXIF_DIRECTORY).keys()
    iptc_sets = iptc_data_sets(tags.iptc).keys()
    words = b" ".join([tags.xmp, " ".join(tags.text).encode(), tags.tiff_tags, *tags.jpeg_segments])
    names = [
        name
        for name, (in_exif, in_iptc, in_words) in _PERSONAL.items()
        if exif_tags & in_exif or iptc_sets & in_iptc or re.search(in_words, words)
    ]
    named_tags = DATE_DETAILS.union({DATE, COPYRIGHT}, *(in_exif for in_exif, _, _ in _PERSONAL.values()))
    others = {
        "thumbnail": has_thumbnail(tags.exif) or b"GImg:image" in tags.xmp,
        "other EXIF": exif_tags - named_tags - _UNREMARKABLE - _DIRECTORIES,
        "XMP": tags.xmp,
        "IPTC": tags.iptc,
        "comments": tags.text.keys() - {"Copyright", "Creation Time", "Software"},
    }
    native = names_by_field(tags)
    return [
        *names,
        *(name for name, present in others.items() if present),
        *native["tiff_tags"],
        *native["jpeg_segments"],
        *(name for name in native["png_chunks"] if not name.startswith(_UNREMARKABLE_CHUNKS)),
    ]


def has_thumbnail(exif: bytes) -> bool:
    reader = DirectoryReader(io.BytesIO(exif))
    return bool(reader.next_after(reader.first))


def names_by_field(tags: Tags) -> dict[str, list[str]]:
    """What each field of `tags` holds, for people. Colour tags and axes are not among them."""
    plain = {
        "dpi": "resolution",
        "exif": "EXIF",
        "xmp": "XMP",
        "iptc": "IPTC",
        "tiff_tags": "other TIFF tags",
    }
    return {field: [name] * bool(getattr(tags, field)) for field, name in plain.items()} | {
        "comment": ["comments"] * ("Comment" in tags.text),
        "text": ["comments"] * bool(tags.text.keys() - {"Comment"}),
        "calibration": calibration_names(tags),
        "white": ["the value of white"] * bool(white_of(tags)),
        "jpeg_segments": [_segment_name(segment) for segment in tags.jpeg_segments],
        "png_chunks": [f"{chunk[:4].decode('latin-1')} chunk" for chunk in tags.png_chunks],
    }


def _segment_name(segment: bytes) -> str:
    if segment.startswith(b"\xe1http://ns.adobe.com/xmp/extension/"):
        return "extended XMP"
    return f"APP{int.from_bytes(segment[:1]) % 16} segments"


def tag_names(tags: Tags) -> list[str]:
    """What `tags` holds, for people."""
    present = dict.fromkeys(name for names in names_by_field(tags).values() for name in names)
    axes = [f"axes {tags.axes}"] * bool(tags.axes)
    return ["ICC profile"] * bool(tags.icc) + [*tags.colour_chunks, *axes, *present]
