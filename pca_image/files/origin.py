"""What a `.pca` file notes of the image file that it was made from. docs/format.md specifies it."""

import hashlib
import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from pca_image.files.formats.output_formats import original_extension
from pca_image.files.formats.signatures import IMAGE_SUFFIXES

DIGEST_BYTES = 8  # Enough to tell files apart that nobody has crafted to collide.


def digest_of(file: Path | bytes | Any) -> bytes:
    """The SHA-256 of a file, of bytes, or of a stream that stands at its start."""
    if isinstance(file, bytes):
        return hashlib.sha256(file).digest()
    if isinstance(file, Path):
        with file.open("rb") as stream:
            return digest_of(stream)
    return hashlib.file_digest(file, "sha256").digest()


@dataclass(frozen=True)
class Origin:
    digest: bytes  # Its start. Empty in a file that has no note.
    suffix: str = ""  # Like ".JPEG", where the source did not have its format's usual one.
    coding: bytes = b""  # A Picture's `original`.

    @classmethod
    def of(cls, digest: bytes, suffix: str, coding: bytes) -> Self:
        is_usual = not coding or suffix == f".{original_extension(coding)}"
        return cls(digest[:DIGEST_BYTES], "" if is_usual else _image_suffix(suffix), coding)

    @property
    def source_suffix(self) -> str:
        return self.suffix or f".{original_extension(self.coding)}"

    def is_of(self, digest: bytes) -> bool:
        return self.digest == digest[:DIGEST_BYTES]

    def pack(self) -> bytes:
        suffix = self.suffix[1:].encode()
        return self.digest + bytes([len(suffix)]) + suffix + self.coding

    @classmethod
    def unpack(cls, note: bytes) -> Self:
        stream = io.BytesIO(note)
        digest = stream.read(DIGEST_BYTES)
        suffix = stream.read(int.from_bytes(stream.read(1)))
        return cls(digest, _image_suffix("." + suffix.decode("latin-1")), stream.read())


def _image_suffix(suffix: str) -> str:
    """Any other ending is a part of the name, which may be private, or could lead out of a folder."""
    return suffix if suffix.isascii() and suffix.lower() in IMAGE_SUFFIXES else ""
