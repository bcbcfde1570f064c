"""Tags as the metadata block of a `.pca` file. docs/format.md specifies it."""

import struct
import zlib
from collections.abc import Iterator
from typing import Any

from pca_image.errors import FormatError
from pca_image.files.metadata.values import valid_dpi
from pca_image.files.picture import COLOUR_CHUNK_BYTES, Tags
from pca_image.limits import MAX_METADATA_BYTES

ICC, COLOUR_CHUNK, RESOLUTION, EXIF, XMP, IPTC, TEXT = range(1, 8)
AXES, CALIBRATION, TIFF_TAGS, JPEG_SEGMENT, PNG_CHUNK = range(8, 13)
MAX_RECORDS = 10_000
_FIELD_OF = {
    ICC: "icc",
    EXIF: "exif",
    XMP: "xmp",
    IPTC: "iptc",
    CALIBRATION: "calibration",
    TIFF_TAGS: "tiff_tags",
}
_LIST_OF = {JPEG_SEGMENT: "jpeg_segments", PNG_CHUNK: "png_chunks"}
_RECORD = struct.Struct("<BI")  # Kind, then the length of what follows.
_DPI = struct.Struct("<ff")
_RAW_DEFLATE = -15  # The container has the checksum.


def pack_tags(tags: Tags) -> bytes:
    records = [(kind, getattr(tags, field)) for kind, field in _FIELD_OF.items() if getattr(tags, field)]
    records += [(COLOUR_CHUNK, name.encode() + data) for name, data in sorted(tags.colour_chunks.items())]
    records += [(RESOLUTION, _DPI.pack(*tags.dpi))] if tags.dpi else []
    records += [(TEXT, f"{keyword}\0{text}".encode()) for keyword, text in tags.text.items()]
    records += [(AXES, tags.axes.encode())] if tags.axes else []
    records += [(kind, data) for kind, field in _LIST_OF.items() for data in getattr(tags, field)]
    if not records:
        return b""
    plain = b"".join(_RECORD.pack(kind, len(data)) + data for kind, data in records)
    _check_limits(len(plain), len(records))
    return zlib.compress(plain, 9, _RAW_DEFLATE)


def unpack_tags(block: bytes) -> Tags:
    fields: dict[str, Any] = dict.fromkeys(_LIST_OF.values(), ())
    chunks, text = {}, {}
    try:
        for kind, data in _records(block):
            if kind in _FIELD_OF:
                fields[_FIELD_OF[kind]] = data
            elif kind in _LIST_OF:
                fields[_LIST_OF[kind]] += (data,)
            elif kind == AXES:
                fields["axes"] = data.decode()
            elif kind == COLOUR_CHUNK and (name := data[:4].decode()) in COLOUR_CHUNK_BYTES:
                (chunks[name],) = struct.unpack(f"4x{COLOUR_CHUNK_BYTES[name]}s", data)
            elif kind == RESOLUTION:
                fields["dpi"] = valid_dpi(*_DPI.unpack(data))
            elif kind == TEXT:
                keyword, _, value = data.decode().partition("\0")
                text[keyword] = value
    except (zlib.error, struct.error, UnicodeDecodeError) as error:
        raise FormatError(f"the metadata block is damaged ({error})") from error
    return Tags(colour_chunks=chunks, text=text, **fields)


def _records(block: bytes) -> Iterator[tuple[int, bytes]]:
    if not block:
        return
    inflater = zlib.decompressobj(_RAW_DEFLATE)
    plain = inflater.decompress(block, MAX_METADATA_BYTES + 1)
    _check_limits(len(plain), 0)
    if not inflater.eof or inflater.unused_data:
        raise FormatError("the metadata block is damaged (it does not end where its data ends)")
    position = count = 0
    while position < len(plain):
        kind, length = _RECORD.unpack_from(plain, position)
        yield kind, struct.unpack_from(f"{length}s", plain, position + _RECORD.size)[0]
        position += _RECORD.size + length
        count += 1
        _check_limits(position, count)


def _check_limits(size_bytes: int, records: int) -> None:
    if size_bytes > MAX_METADATA_BYTES or records > MAX_RECORDS:
        raise FormatError(
            f"the metadata is past the limit of {MAX_METADATA_BYTES:,} bytes in {MAX_RECORDS:,} records"
        )
