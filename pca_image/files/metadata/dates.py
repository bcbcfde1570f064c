"""A picture's dates and copyright, from whichever of EXIF, XMP, IPTC and PNG text has them."""

import html
import re
from contextlib import suppress
from datetime import datetime

from pca_image.files.metadata.directory import (
    EXIF_DIRECTORY,
    Directory,
    Value,
    bytes_in,
    child_of,
)
from pca_image.files.metadata.values import decoded_text
from pca_image.files.picture import Tags

DATE, COPYRIGHT, CAPTURE_DATE = 306, 33432, 36867
DATE_DETAILS = {CAPTURE_DATE, 36868, 36880, 36881, 36882, 37521}  # With time zones and parts of a second.
_IPTC_DATE, _IPTC_TIME, _IPTC_COPYRIGHT = 55, 60, 116


def dates_and_copyright(tags: Tags, exif: Directory) -> tuple[Directory, Directory]:
    """Entries for the main directory and the EXIF one, from wherever the file had these facts."""
    main = _texts_in(exif, {DATE, COPYRIGHT})
    details = _texts_in(exif, {CAPTURE_DATE}) | _texts_in(child_of(exif, EXIF_DIRECTORY), DATE_DETAILS)
    iptc = iptc_data_sets(tags.iptc)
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


def iptc_data_sets(iptc: bytes) -> dict[int, str]:
    """The application record's texts, by number."""
    texts, position = {}, 0
    while len(head := iptc[position : position + 5]) == 5 and head[0] == 0x1C:
        start, position = position + 5, position + 5 + int.from_bytes(head[3:])
        if head[1] == 2:
            texts[head[2]] = decoded_text(iptc[start:position])
    return texts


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
