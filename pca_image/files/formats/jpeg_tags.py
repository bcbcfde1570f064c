"""A JPEG's segments of metadata, to Tags and back. Each segment is given from its marker's last byte on."""

import re
import struct
from collections.abc import Iterator

from pca_image.files.metadata.directory import bytes_in, read_directory
from pca_image.files.metadata.values import decoded_text, valid_dpi
from pca_image.files.picture import Picture, Tags

# How each kind of metadata starts.
_JFIF, _EXIF, _XMP = b"\xe0JFIF\0", b"\xe1Exif\0\0", b"\xe1http://ns.adobe.com/xap/1.0/\0"
_ICC, _PICTURES, _GAIN_MAP = b"\xe2ICC_PROFILE\0", b"\xe2MPF\0", b"\xe2urn:iso:std:iso:ts:21496"
_PHOTOSHOP, _ADOBE, _TEXT = b"\xedPhotoshop 3.0\0", b"\xeeAdobe", b"\xfe"
_UNDERSTOOD = (_JFIF, _EXIF, _XMP, _ICC, _PICTURES, _GAIN_MAP, _ADOBE, _TEXT)
_IPTC = b"8BIM\4\4"
# What XMP says of a gain map or a video, which viewers would look for in vain.
_XMP_OF_EXTRAS = re.compile(
    rb"""(?s)\s(hdrgm:|G?Camera:M(otionPhoto|icroVideo))\w*=("[^"<]*"|'[^'<]*')"""
    rb"|<G?Container:Directory>.{0,9999}?</G?Container:Directory>"
)
_SEGMENT_BYTES = 65_534  # With the last byte of its marker.
_PICTURE_ENTRIES, _PREVIEW = 0xB002, 1


def tagged(picture: Picture, segments: list[bytes]) -> Picture:
    jfif = b"".join(_having(segments, _JFIF)).ljust(7, b"\0")
    unit, across, down = struct.unpack_from(">2xBHH", jfif)
    per_inch = {1: 1, 2: 2.54}.get(unit, 0)
    packets = _having(segments, _XMP)
    comment = b"\n".join(_having(segments, _TEXT))
    # A long EXIF block goes on in further segments. One with a header of its own is a second block.
    exif = _having(segments, _EXIF)
    rivals = [part for part in exif[1:] if part.startswith((b"II*\0", b"MM\0*"))]
    resources = b"".join(_having(segments, _PHOTOSHOP))
    iptc = _iptc(resources)
    understood = (*_UNDERSTOOD, _PHOTOSHOP) if resources == _resource(iptc) else _UNDERSTOOD
    return picture.with_tags(
        icc=b"".join(part[2:] for part in sorted(_having(segments, _ICC))),  # Each starts with its number.
        dpi=valid_dpi(across * per_inch, down * per_inch),
        exif=b"".join(exif[:1] if rivals else exif),
        xmp=b"".join(packets[:1]),
        iptc=iptc,
        text={"Comment": decoded_text(comment)} if comment else {},
        jpeg_segments=(
            *(_EXIF + block for block in exif[1:] if rivals),
            *(_XMP + packet for packet in packets[1:]),
            *(segment for segment in segments if not segment.startswith(understood)),
        ),
    )


def _having(segments: list[bytes], prefix: bytes) -> list[bytes]:
    return [segment[len(prefix) :] for segment in segments if segment.startswith(prefix)]


def _iptc(resources: bytes) -> bytes:
    """Photoshop's resources each have a number, a name padded to an even length, a size and their data."""
    _, _, rest = resources.partition(_IPTC)
    rest = rest[(int.from_bytes(rest[:1]) | 1) + 1 :]
    return rest[4 : 4 + int.from_bytes(rest[:4])]


def _resource(iptc: bytes) -> bytes:
    return _IPTC + bytes(2) + len(iptc).to_bytes(4) + iptc + bytes(len(iptc) % 2)


def with_extras_named(picture: Picture, segments: list[bytes], trailer: bytes) -> Picture:
    """Names what the file holds after its main picture."""
    if not (trailer := trailer.strip(b"\0\r\n ")).strip(b"\xff"):
        return picture
    text, names = b"".join(segments), []
    others = _other_pictures(b"".join(_having(segments, _PICTURES)))
    if re.search(rb"MotionPhoto|MicroVideo", text) or b"MotionPhoto_Data" in trailer:
        names.append("motion video")
    if re.search(rb"hdrgm:|HDRGainMap|urn:iso:std:iso:ts:21496", text + trailer[: 2**17]):
        names.append("gain map")
    elif any(kind != _PREVIEW for kind, _ in others):
        names.append("auxiliary pictures (a depth map or second view)")
    if not names and others and len(trailer.lstrip(b"\xff")) <= sum(size for _, size in others):
        return picture.noting("left out: the camera's smaller copy of the picture")  # Nothing is lost.
    picture = picture.with_tags(xmp=_XMP_OF_EXTRAS.sub(b"", picture.tags.xmp))
    return picture.leaving_out(*names or ["data after the picture"])


def _other_pictures(index: bytes) -> list[tuple[int, int]]:
    """The class and the size in bytes of each further picture of an MPO file."""
    entries = bytes_in(read_directory(index), _PICTURE_ENTRIES)
    layout = struct.Struct(f"{'<' if index.startswith(b'II') else '>'}II8x")
    whole = entries[layout.size : len(entries) // layout.size * layout.size]
    return [(attributes >> 16 & 255, size) for attributes, size in layout.iter_unpack(whole)]


def segments_of(tags: Tags) -> Iterator[bytes]:
    def pieces(data: bytes, prefix_bytes: int) -> list[bytes]:
        room = _SEGMENT_BYTES - prefix_bytes
        return [data[start : start + room] for start in range(0, len(data), room)]

    has_resources = any(segment.startswith(_PHOTOSHOP) for segment in tags.jpeg_segments)
    for prefix, data in (
        (_EXIF, tags.exif),
        (_XMP, tags.xmp),
        (_PHOTOSHOP, _resource(tags.iptc) if tags.iptc and not has_resources else b""),
        (_TEXT, tags.text.get("Comment", "").encode()),
    ):
        yield from (prefix + piece for piece in pieces(data, len(prefix)))
    profile = pieces(tags.icc, len(_ICC) + 2)
    yield from (_ICC + bytes([number, len(profile)]) + piece for number, piece in enumerate(profile, 1))
    yield from tags.jpeg_segments
