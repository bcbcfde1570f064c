"""The tag directories that TIFF files and EXIF blocks are made of.

Values stay bytes. Pillow's reader would turn a copyright sign into question marks, and guess types again.
"""

import dataclasses
import io
import struct
from collections.abc import Container
from typing import BinaryIO

import numpy as np

from pca_image.files.formats import check_metadata_size

BYTE, ASCII, SHORT, LONG, RATIONAL, UNDEFINED, DOUBLE, LONG8 = 1, 2, 3, 4, 5, 7, 12, 16
_LAYOUT_OF_TYPE = {
    **{BYTE: "B", ASCII: "B", SHORT: "H", LONG: "I", RATIONAL: "II", UNDEFINED: "B", LONG8: "Q"},
    **{6: "b", 8: "h", 9: "i", 10: "ii", 11: "f", 12: "d", 13: "I", 17: "q", 18: "Q", 129: "B"},
}

EXIF_DIRECTORY, GPS_DIRECTORY, INTEROPERABILITY_DIRECTORY, MAKER_NOTES = 34665, 34853, 40965, 37500
_CHILDREN_OF = {None: (EXIF_DIRECTORY, GPS_DIRECTORY), EXIF_DIRECTORY: (INTEROPERABILITY_DIRECTORY,)}


@dataclasses.dataclass(frozen=True)
class Value:
    type: int
    data: bytes  # Little-endian.
    # Where its file had it, and in which byte order.
    offset: int = dataclasses.field(default=0, compare=False)
    order: str = dataclasses.field(default="<", compare=False)

    @staticmethod
    def of(type: int, *numbers: float) -> "Value":
        return Value(type, struct.pack(f"<{len(numbers)}{_LAYOUT_OF_TYPE[type][0]}", *numbers))

    @staticmethod
    def of_text(text: str | bytes) -> "Value":
        return Value(ASCII, (text.encode() if isinstance(text, str) else text) + b"\0")

    @staticmethod
    def of_fraction(number: float) -> "Value":
        divisor = 10_000 if number < 400_000 else 1
        return Value.of(RATIONAL, round(number * divisor), divisor)

    @property
    def count(self) -> int:
        return len(self.data) // _size_of(self.type)

    @property
    def number(self) -> float:
        """The first number."""
        parts = struct.unpack_from("<" + _LAYOUT_OF_TYPE[self.type], self.data)
        return parts[0] if len(parts) == 1 else parts[0] / (parts[1] or float("inf"))


Directory = dict[int, "Value | Directory"]


def number_in(directory: Directory, tag: int, default: float = 0) -> float:
    value = directory.get(tag)
    return value.number if isinstance(value, Value) else default


def bytes_in(directory: Directory, tag: int) -> bytes:
    value = directory.get(tag)
    return value.data if isinstance(value, Value) else b""


def numbers_in(directory: Directory, tag: int) -> np.ndarray:
    value = directory.get(tag)
    if not isinstance(value, Value):
        return np.empty(0)
    return np.frombuffer(value.data, "<" + _LAYOUT_OF_TYPE[value.type][0]).copy()


def text_in(directory: Directory, tag: int) -> bytes:
    return bytes_in(directory, tag).rstrip(b"\0")


def child_of(directory: Directory, tag: int) -> Directory:
    child = directory.get(tag)
    return child if isinstance(child, dict) else {}


def without(directory: Directory, tags: Container[int]) -> Directory:
    return {tag: value for tag, value in directory.items() if tag not in tags}


def _size_of(type: int) -> int:
    return struct.calcsize("<" + _LAYOUT_OF_TYPE[type])


def _in_order(data: bytes, type: int, order: str) -> bytes:
    """From little-endian to `order`, or back."""
    return data if order == "<" else np.frombuffer(data, "<" + _LAYOUT_OF_TYPE[type][0]).byteswap().tobytes()


def _layouts(order: str, big: bool) -> tuple[struct.Struct, struct.Struct, struct.Struct]:
    """Those of a directory's length, of one entry and of an offset. BigTIFF widens all three."""
    length, entry, offset = ("Q", "HHQ8s", "Q") if big else ("H", "HHI4s", "I")
    return struct.Struct(order + length), struct.Struct(order + entry), struct.Struct(order + offset)


class DirectoryReader:
    """Reads what it can: cameras and editors leave broken entries in files that are otherwise sound."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._size = stream.seek(0, io.SEEK_END)
        self._bytes_read = 0
        self.has_flaws = False  # Whether an entry had to be passed over.
        header = self._bytes_at(0, 8) or bytes(8)
        self._order = "<" if header.startswith(b"II") else ">"
        big = header[2:4] in (b"+\0", b"\0+")
        self.length, self.entry, self._pointer = _layouts(self._order, big)
        self.first = self._number_at(self._pointer.size, self._pointer) if header[:2] in (b"II", b"MM") else 0

    def entries(self, offset: int) -> list[tuple[int, int, int, bytes]]:
        """The tag, type, count and value field of each entry of the directory at `offset`."""
        count = self._number_at(offset, self.length) if offset else 0
        count = min(count, (self._size - offset - self.length.size) // self.entry.size, 2**16)
        return list(
            self.entry.iter_unpack(self._bytes_at(offset + self.length.size, count * self.entry.size))
        )

    def is_whole(self, offset: int) -> bool:
        """Whether a directory is there. Some writers of a single one leave out its link to the next."""
        count = self._number_at(offset, self.length) if offset else 0
        link_bytes = self._pointer.size * (offset != self.first)
        return count > 0 and offset + self.length.size + count * self.entry.size + link_bytes <= self._size

    def next_after(self, offset: int) -> int:
        end = offset + self.length.size + len(self.entries(offset)) * self.entry.size
        return self._number_at(end, self._pointer) if offset else 0

    def read(self, offset: int, skip: Container[int] = (), parent: int | None = None) -> Directory:
        directory: Directory = {}
        for tag, type, count, field in self.entries(offset):
            if tag in directory or tag in skip or not count:
                continue
            if type not in _LAYOUT_OF_TYPE or (value := self._value(type, count, field)) is None:
                self.has_flaws = True
            elif tag not in _CHILDREN_OF.get(parent, ()):
                directory[tag] = value
            elif isinstance(value.number, int) and (child := self.read(value.number, parent=tag)):
                directory[tag] = child
        return directory

    def _value(self, type: int, count: int, field: bytes) -> Value | None:
        size = count * _size_of(type)
        offset = self._pointer.unpack(field)[0] if size > len(field) else 0
        data = self._bytes_at(offset, size) if size > len(field) else field[:size]
        return Value(type, _in_order(data, type, self._order), offset, self._order) if data else None

    def _number_at(self, offset: int, layout: struct.Struct) -> int:
        data = self._bytes_at(offset, layout.size)
        return layout.unpack(data)[0] if data else 0

    def _bytes_at(self, offset: int, size: int) -> bytes:
        if size <= 0 or not 0 <= offset <= self._size - size:
            return b""
        self._bytes_read += size
        check_metadata_size(self._bytes_read)
        self._stream.seek(offset)
        return self._stream.read(size)


def read_directory(block: bytes) -> Directory:
    """The first directory of an EXIF block, with those that it points to."""
    reader = DirectoryReader(io.BytesIO(block))
    return reader.read(reader.first)


class DirectoryWriter:
    """Writes a TIFF header, and then a chain of directories wherever the stream has got to."""

    def __init__(self, stream: BinaryIO, first: Directory, *, big: bool = False) -> None:
        """The maker notes of `first` keep their offset and byte order, as they point into their file."""
        self._stream = stream
        self._notes = pinned_maker_notes(first)
        self.order = self._notes.order if self._notes else "<"
        self._length, self._entry, self._pointer = _layouts(self.order, big)
        version = struct.pack(self.order + "3H", 43, 8, 0) if big else struct.pack(self.order + "H", 42)
        self._link = stream.write((b"II" if self.order == "<" else b"MM") + version)
        stream.write(self._pointer.pack(0))
        if self._notes:
            stream.write(bytes(self._notes.offset - stream.tell()) + self._notes.data)

    def write(self, directory: Directory) -> None:
        self._stream.write(bytes(self._stream.tell() % 2))
        offset = self._stream.tell()
        self._stream.write(self._packed(directory, offset))
        self._stream.seek(self._link)
        self._stream.write(self._pointer.pack(offset))
        self._stream.seek(0, io.SEEK_END)
        self._link = offset + self._length.size + len(directory) * self._entry.size

    def _packed(self, directory: Directory, offset: int) -> bytes:
        entry, pointer = self._entry, self._pointer
        table, values = self._length.pack(len(directory)), b""
        values_offset = offset + len(table) + len(directory) * entry.size + pointer.size
        for tag, value in sorted(directory.items()):
            here = values_offset + len(values)
            if isinstance(value, dict):
                table += entry.pack(tag, LONG, 1, struct.pack(self.order + "I", here))
                values += self._packed(value, here)
                continue
            field = data = _in_order(value.data, value.type, self.order)
            if len(data) > pointer.size and value is self._notes:
                field = pointer.pack(value.offset)
            elif len(data) > pointer.size:
                field, values = pointer.pack(here), values + data + bytes(len(data) % 2)
            table += entry.pack(tag, value.type, value.count, field)
        return table + pointer.pack(0) + values


def pinned_maker_notes(directory: Directory) -> Value | None:
    """The maker notes, if they lay early enough in their file to be put at the same offset in another."""
    notes = child_of(directory, EXIF_DIRECTORY).get(MAKER_NOTES)
    return notes if isinstance(notes, Value) and 16 <= notes.offset < 2**17 else None


def write_directory(directory: Directory) -> bytes:
    """An EXIF block. It is empty if the directory is."""
    stream = io.BytesIO()
    if directory:
        DirectoryWriter(stream, directory).write(directory)
    return stream.getvalue()


def without_tag(block: bytes, tag: int) -> bytes:
    """An EXIF block less one tag of its first directory. No value moves: maker notes hold offsets."""
    reader = DirectoryReader(io.BytesIO(block))
    entries = reader.entries(reader.first)
    kept = [entry for entry in entries if entry[0] != tag]
    if len(kept) == len(entries):
        return block
    table = reader.length.pack(len(kept)) + b"".join(reader.entry.pack(*entry) for entry in kept)
    gap = (len(entries) - len(kept)) * reader.entry.size
    end = reader.first + len(table) + gap
    return block[: reader.first] + table + block[end : end + 4] + bytes(gap) + block[end + 4 :]
