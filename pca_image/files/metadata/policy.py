"""Choosing which metadata to keep. `safe` copies a few known facts, so nothing unknown can slip through."""

import html
import io
import re
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from pca_image.errors import OptionError
from pca_image.files.metadata.calibration import (
    RESOLUTION_UNIT,
    X_RESOLUTION,
    Y_RESOLUTION,
    calibration_names,
    white_of,
)
from pca_image.files.metadata.directory import (
    EXIF_DIRECTORY,
    GPS_DIRECTORY,
    INTEROPERABILITY_DIRECTORY,
    SHORT,
    Directory,
    DirectoryReader,
    Value,
    bytes_in,
    child_of,
    number_in,
    read_directory,
    write_directory,
)
from pca_image.files.picture import Picture, Tags

LEVELS = ("safe", "all", "none")

DATE, COPYRIGHT, CAPTURE_DATE, COLOUR_SPACE = 306, 33432, 36867, 40961
_DATE_DETAILS = {CAPTURE_DATE, 36868, 36880, 36881, 36882, 37521}  # With time zones and parts of a second.
# Facts about the old file's encoding, which nobody misses.
_UNREMARKABLE = {256, 257, 274, 282, 283, 296, 305, 531, 36864, 37121, 40960, 40961, 40962, 40963}
_UNREMARKABLE_CHUNKS = ("bKGD", "sBIT", "tIME")
_DIRECTORIES = {EXIF_DIRECTORY, INTEROPERABILITY_DIRECTORY}
_IPTC_DATE, _IPTC_TIME, _IPTC_COPYRIGHT = 55, 60, 116

# How the report knows what it leaves out: by EXIF tag, by IPTC data set, and by a name in any text.
_PERSONAL = {
    "location": ({GPS_DIRECTORY}, {90, 92, 95, 101}, rb"GPSL|:City|Location"),
    "owner": ({315, 40093, 42032}, {80}, rb"dc:creator|OwnerName|Author|Artist|Experimenter"),
    "serial numbers": ({42033, 42037, 50735}, set(), rb"SerialNumber"),
    "camera details": ({271, 272, 33434, 37500}, set(), rb"tiff:Model"),
}


def resolution_in(directory: Directory) -> tuple[float, float] | None:
    """Dots per inch, if the directory gives a size in inches or centimetres."""
    units_per_inch = {2.0: 1, 3.0: 2.54}.get(number_in(directory, RESOLUTION_UNIT, 2), 0)
    return valid_dpi(*(number_in(directory, tag) * units_per_inch for tag in (X_RESOLUTION, Y_RESOLUTION)))


def valid_dpi(across: float, down: float) -> tuple[float, float] | None:
    """None for what no image format could hold, such as the zeros that stand for "unknown"."""
    return (float(across), float(down)) if all(0.1 <= dpi <= 1e8 for dpi in (across, down)) else None


def keep_metadata(picture: Picture, level: str) -> Picture:
    """The picture with the tags that `level` keeps, and a note of the others.

    Colour tags, axes and calibration always stay: without them the samples would mean something else.
    """
    if level not in LEVELS:
        raise OptionError(f"metadata must be safe, all or none, not {level!r}")
    if level == "all":
        return picture
    tags = picture.tags
    exif = read_directory(tags.exif)
    facts = _dates_and_copyright(tags, exif)
    main, details = facts if level == "safe" else ({}, {})
    details = details | _adobe_rgb_mark(exif)
    kept_exif = main | ({EXIF_DIRECTORY: details} if details else {})
    kept = Tags(
        icc=tags.icc,
        colour_chunks=tags.colour_chunks,
        dpi=tags.dpi if level == "safe" else None,
        exif=write_directory(kept_exif),
        axes=tags.axes,
        calibration=tags.calibration,
    )
    left_out = _personal_and_other(tags, exif)
    if level == "none":
        left_out += ["dates and copyright"] * any(facts) + ["resolution"] * bool(tags.dpi)
    return replace(picture, tags=kept).leaving_out(*left_out, advice=" (--metadata all keeps them)")


def is_adobe_rgb(exif: Directory) -> bool:
    """Cameras mark Adobe RGB in EXIF and embed no profile."""
    details = child_of(exif, EXIF_DIRECTORY)
    return bytes_in(child_of(details, INTEROPERABILITY_DIRECTORY), 1).startswith(b"R03")


def _adobe_rgb_mark(exif: Directory) -> Directory:
    if not is_adobe_rgb(exif):
        return {}
    return {COLOUR_SPACE: Value.of(SHORT, 0xFFFF), INTEROPERABILITY_DIRECTORY: {1: Value.of_text("R03")}}


def _dates_and_copyright(tags: Tags, exif: Directory) -> tuple[Directory, Directory]:
    """Entries for the main directory and the EXIF one, from wherever the file had these facts."""
    main = _texts_in(exif, {DATE, COPYRIGHT})
    details = _texts_in(exif, {CAPTURE_DATE}) | _texts_in(child_of(exif, EXIF_DIRECTORY), _DATE_DETAILS)
    iptc = _iptc_data_sets(tags.iptc)
    rights = _in_xml(tags.xmp, "rights") or iptc.get(_IPTC_COPYRIGHT) or tags.text.get("Copyright")
    if rights:
        main.setdefault(COPYRIGHT, Value.of_text(rights))
    dates = [
        *(_in_xml(tags.xmp, name) for name in ("DateTimeOriginal", "DateCreated", "CreateDate")),
        _in_xml(tags.tiff_tags, "AcquisitionDate"),
        f"{iptc.get(_IPTC_DATE, '')} {iptc.get(_IPTC_TIME, '')}",
        tags.text.get("Creation Time", ""),
    ]
    if date := next(filter(None, map(_exif_date, dates)), None):
        details.setdefault(CAPTURE_DATE, Value.of_text(date))
    if date := _exif_date(_in_xml(tags.xmp, "ModifyDate")):
        main.setdefault(DATE, Value.of_text(date))
    return main, details


def _texts_in(directory: Directory, wanted: set[int]) -> Directory:
    return {tag: directory[tag] for tag in wanted if bytes_in(directory, tag).strip(b"\0 ")}


def _in_xml(xml: bytes, name: str) -> str:
    """A property under any prefix: an attribute, an element, or the first item of a list."""
    opening = r"\s*(?:<rdf:(?:Alt|li)[^<>]*>\s*){0,2}"
    match = re.search(
        rf"""\s\w+:{name}\s*=\s*(?:"([^"<]*)"|'([^'<]*)')|<(?:\w+:)?{name}(?:\s[^<>]*)?>{opening}([^<]*)""",
        xml.decode(errors="replace"),
    )
    return html.unescape(match[1] or match[2] or match[3] or "").strip() if match else ""


def _iptc_data_sets(iptc: bytes) -> dict[int, str]:
    """The application record's texts, by number."""
    texts, position = {}, 0
    while len(head := iptc[position : position + 5]) == 5 and head[0] == 0x1C:
        start, position = position + 5, position + 5 + int.from_bytes(head[3:])
        if head[1] == 2:
            texts[head[2]] = decoded_text(iptc[start:position])
    return texts


def decoded_text(data: bytes) -> str:
    """Old formats name no encoding, or name Latin-1 and are given UTF-8."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("latin-1")


def _exif_date(text: str) -> str | None:
    """Reads the forms of ISO 8601, of EXIF and of e-mail, which PNG recommends."""
    if not (text := re.sub(r"^(\d{4}):(\d\d):", r"\1-\2-", text.strip())):
        return None
    if partial := re.fullmatch(r"(\d{4})(?:[-:](\d\d))?", text):  # EXIF has blanks for what is not known.
        return f"{partial[1]}:{partial[2] or '  '}:     :  :  "
    from email.utils import parsedate_to_datetime

    for parse in datetime.fromisoformat, parsedate_to_datetime:
        with suppress(ValueError, OverflowError):
            return f"{parse(text):%Y:%m:%d %H:%M:%S}"
    return None


def _personal_and_other(tags: Tags, exif: Directory) -> list[str]:
    exif_tags = exif.keys() | child_of(exif, EXIF_DIRECTORY).keys()
    iptc_sets = _iptc_data_sets(tags.iptc).keys()
    words = b" ".join([tags.xmp, " ".join(tags.text).encode(), tags.tiff_tags, *tags.jpeg_segments])
    names = [
        name
        for name, (in_exif, in_iptc, in_words) in _PERSONAL.items()
        if exif_tags & in_exif or iptc_sets & in_iptc or re.search(in_words, words)
    ]
    named_tags = _DATE_DETAILS.union({DATE, COPYRIGHT}, *(in_exif for in_exif, _, _ in _PERSONAL.values()))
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
