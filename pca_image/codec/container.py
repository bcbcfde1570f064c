"""The file: a head with an index, then parts that each have a checksum. docs/format.md has every field."""

import io
import math
import struct
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import BinaryIO, NamedTuple

from pca_image.codec.binary import (
    Section,
    join_sections,
    read_bytes,
    read_payload,
    read_varint,
    require,
    split_sections,
    varint,
)
from pca_image.codec.header import VERSION, Header, pack_figures, pack_header, unpack_header, with_figures
from pca_image.codec.tiles import check_tiles, tile_count
from pca_image.errors import FormatError
from pca_image.limits import MAX_METADATA_BYTES, MAX_PIXELS, MAX_TILES, check_shape

MAGIC = b"\x89PCA"

# A reader must know every section with a capital letter, and skips a small letter that it does not know.
HEADER, FIGURES, METADATA, ORIGIN, INDEX = b"H", b"f", b"M", b"s", b"I"
COLOUR, BASES, AXES = b"C", b"B", b"X"  # Shared by all tiles.
TILE, ALPHA, OUTLIERS = b"T", b"A", b"O"
ASIDE, ASIDE_VALUE, ASIDE_VALUES, FILL, MASK, PLAIN = b"E", b"U", b"V", b"F", b"K", b"L"
STRIPS, WEBP, JPEG_XL, REGION, PHOTOGRAPH = b"S", b"W", b"J", b"R", b"P"
_SHARED_TAGS = {COLOUR, BASES, AXES}
_TILE_TAGS = {TILE, ALPHA, ASIDE, ASIDE_VALUE, ASIDE_VALUES, FILL, MASK, PLAIN}
_TILE_TAGS |= {STRIPS, WEBP, JPEG_XL, REGION, PHOTOGRAPH}
_METADATA_PART, _PREVIEW_PART, _SHARED_PART, _FIRST_TILE_PART = range(4)

Sections = dict[bytes, bytes]

_CHECKSUM_BYTES = 4
_LONGEST_HEADER = 4096


class Part(NamedTuple):
    start: int
    size: int
    checksum: bytes


def pack(header: Header, shared: Sections, tiles: Iterable[Sections], preview: bytes = b"") -> bytes:
    parts = [header.metadata, preview, *(join_sections(sections.items()) for sections in (shared, *tiles))]
    head = [(HEADER, pack_header(header))]
    head += [] if header.psnr is None else [(FIGURES, pack_figures(header))]
    head += [(ORIGIN, header.origin)] if header.origin else []
    head.append((INDEX, b"".join(varint(len(part)) + (part and _checksum(part)) for part in parts)))
    start = MAGIC + bytes([VERSION]) + join_sections(head)
    body = b"".join([start, _checksum(start), *parts])
    return body + _checksum(body)


def with_preview(data: bytes, preview: bytes) -> bytes:
    file = Container(io.BytesIO(data), math.inf)
    return pack(file.header, file.shared, map(file.tile, range(tile_count(file.header))), preview)


def read_header(stream: BinaryIO, max_pixels: float = MAX_PIXELS) -> Header:
    """Reads the start of a file alone, and so cannot vouch for the rest."""
    return Container(stream, max_pixels).header


def check(data: bytes, max_pixels: float = MAX_PIXELS) -> Header:
    """The header of a file whose every checksum is right."""
    file = Container.checked(data, max_pixels)
    for index in range(tile_count(file.header)):
        file.tile(index)
    _ = file.shared, file.preview
    return file.header


class Container:
    """A file in a stream. Each part is read, and its checksum checked, when it is asked for."""

    def __init__(self, stream: BinaryIO, max_pixels: float = MAX_PIXELS, with_metadata: bool = True) -> None:
        self._stream, self._head = stream, _Recorder(stream)
        self.header, tag = _read_leading_sections(self._head, max_pixels)  # type: ignore[arg-type]
        if self.header.version == 1:
            return
        while tag != INDEX:
            _check_skippable(tag)
            read_payload(self._head, MAX_METADATA_BYTES)  # type: ignore[arg-type]
            tag = read_bytes(self._head, 1)  # type: ignore[arg-type]
        index = read_payload(self._head, 16 * (MAX_TILES + _FIRST_TILE_PART))  # type: ignore[arg-type]
        require(
            read_bytes(stream, _CHECKSUM_BYTES) == _checksum(self._head.data),
            "its header has changed (wrong checksum)",
        )
        start = len(self._head.data) + _CHECKSUM_BYTES
        self._parts = _read_index(index, _FIRST_TILE_PART + tile_count(self.header), start)
        require(self._parts[_METADATA_PART].size <= MAX_METADATA_BYTES, "its metadata is past the limit")
        if with_metadata:
            self.header = replace(self.header, metadata=self._part(_METADATA_PART))

    @classmethod
    def checked(cls, data: bytes, max_pixels: float = MAX_PIXELS) -> "Container":
        """A whole file in memory, refused at once if any of it has changed."""
        _check_magic(io.BytesIO(data))
        _check_sum(data)
        file = cls(io.BytesIO(data), max_pixels)
        require(
            file.header.version == 1 or sum(file._parts[-1][:2]) == len(data) - _CHECKSUM_BYTES,
            "its index does not fit its size",
        )
        return file

    @property
    def head(self) -> bytes:
        """The bytes that the header came from. They hold the checksum of every part."""
        return bytes(self._head.data)

    @property
    def preview(self) -> bytes:
        return b"" if self.header.version == 1 else self._part(_PREVIEW_PART)

    @cached_property
    def shared(self) -> Sections:
        if self.header.version == 1:
            return self._format_1[0]
        return _known(split_sections(self._part(_SHARED_PART)), _SHARED_TAGS)

    def tile(self, index: int) -> Sections:
        if self.header.version == 1:
            return self._format_1[1][index]
        return _known(split_sections(self._part(_FIRST_TILE_PART + index)), _TILE_TAGS)

    def _part(self, number: int) -> bytes:
        start, size, checksum = self._parts[number]
        if number != _METADATA_PART:  # That one comes next in the stream, which may be a pipe.
            require(start + size <= self._stream.seek(0, io.SEEK_END), "it is cut short")
            self._stream.seek(start)
        data = read_bytes(self._stream, size)
        require(not size or _checksum(data) == checksum, "it is cut short or changed (wrong checksum)")
        return data

    @cached_property
    def _format_1(self) -> tuple[Sections, list[Sections]]:
        """That format has no index and one checksum, so it is read whole."""
        self._stream.seek(0)
        data, found = self._stream.read(), defaultdict(list)
        _check_sum(data)
        count = tile_count(self.header)
        expected: dict[bytes, list[int]] = {
            COLOUR: [1],
            BASES: [self.header.textbook],
            TILE: [count],
            ALPHA: [count * self.header.alpha],
            OUTLIERS: [0, count],
        }
        for tag, payload in split_sections(data[len(self._head.data) - 1 : -_CHECKSUM_BYTES]):
            require(tag not in (HEADER, METADATA), f"its section {tag.decode('latin-1')} is out of place")
            if tag not in expected:
                _check_skippable(tag)
            found[tag].append(payload)
        for tag, counts in expected.items():
            require(len(found[tag]) in counts, f"it has {len(found[tag])} sections of kind {tag.decode()}")
        shared = {tag: found[tag][0] for tag in (COLOUR, BASES) if found[tag]}
        return shared, [
            {tag: found[tag][index] for tag in (TILE, ALPHA, OUTLIERS) if found[tag]}
            for index in range(count)
        ]


def section(sections: Sections, tag: bytes) -> bytes:
    require(tag in sections, f"it lacks a section of kind {tag.decode()}")
    return sections[tag]


class _Recorder:
    """Keeps what is read from a stream, for its checksum."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream, self.data = stream, bytearray()

    def read(self, size: int = -1) -> bytes:
        self.data += (data := self._stream.read(size))
        return data


def _read_leading_sections(stream: BinaryIO, max_pixels: float) -> tuple[Header, bytes]:
    """The header with its figures and notes, and the tag that follows them."""
    _check_magic(stream)
    version = read_bytes(stream, 1)[0]
    if not 1 <= version <= VERSION:
        # Every version ends in a checksum, which tells new from damaged.
        _check_sum(MAGIC + bytes([version]) + stream.read())
        require(version, "there is no format version 0")
        raise FormatError(f"the file has format version {version}; a newer pca-image is needed to read it")
    require(read_bytes(stream, 1) == HEADER, "it does not start with a header")
    header = unpack_header(read_payload(stream, _LONGEST_HEADER), version)
    check_shape(header.shape, max_pixels)
    check_tiles(header, max_pixels)
    tag = read_bytes(stream, 1)
    if tag == FIGURES:
        header, tag = with_figures(header, read_payload(stream, _LONGEST_HEADER)), read_bytes(stream, 1)
    if tag == METADATA and version == 1:
        header = replace(header, metadata=read_payload(stream, MAX_METADATA_BYTES))
        tag = read_bytes(stream, 1)
    if tag == ORIGIN and version > 1:
        header, tag = replace(header, origin=read_payload(stream, MAX_METADATA_BYTES)), read_bytes(stream, 1)
    return header, tag


def _read_index(data: bytes, count: int, start: int) -> Sequence[Part]:
    stream, parts = io.BytesIO(data), []
    for _ in range(count):
        size = read_varint(stream)
        parts.append(Part(start, size, read_bytes(stream, _CHECKSUM_BYTES if size else 0)))
        start += size
    require(not stream.read(1), "its index lists too many tiles")
    return parts


def _known(sections: Iterable[Section], tags: set[bytes]) -> Sections:
    known: Sections = {}
    for tag, payload in sections:
        require(tag not in known, "it has a section twice")
        if tag in tags:
            known[tag] = payload
        else:
            _check_skippable(tag)
    return known


def _check_skippable(tag: bytes) -> None:
    if not tag.islower():
        raise FormatError(f"the file needs section {tag.decode('latin-1')!a}; a newer pca-image may know it")


def _check_magic(stream: BinaryIO) -> None:
    if stream.read(len(MAGIC)) != MAGIC:
        raise FormatError("this is not a .pca file: it does not start with the PCA signature")


def _check_sum(data: bytes) -> None:
    body, checksum = memoryview(data)[:-_CHECKSUM_BYTES], data[-_CHECKSUM_BYTES:]
    require(_checksum(body) == checksum, "it is cut short or changed (wrong checksum)")


def _checksum(data: bytes | bytearray | memoryview) -> bytes:
    return struct.pack("<I", zlib.crc32(data))
