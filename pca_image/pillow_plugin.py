"""Importing this module teaches Pillow to open and save `.pca` files."""

import io
import math
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import fields, replace
from typing import IO, Any, BinaryIO, cast

from PIL import Image, ImageFile
from PIL.TiffImagePlugin import ImageFileDirectory_v2, TiffImageFile

from pca_image.codec.container import MAGIC, read_header
from pca_image.codec.decoder import decode
from pca_image.codec.header import Header
from pca_image.codec.options import Options
from pca_image.errors import FormatError
from pca_image.files.compressing import encode_picture
from pca_image.files.formats.appearance import calibrated
from pca_image.files.formats.colour import PNG_UNIT, equivalent_profile
from pca_image.files.formats.pillow import info_of, picture_of
from pca_image.files.formats.reading import prepared
from pca_image.files.formats.samples import without_bool
from pca_image.files.metadata.block import unpack_tags
from pca_image.files.metadata.calibration import (
    CMYK,
    DESCRIPTION,
    ORIENTATION,
    SIGNED_LAB,
    is_premultiplied,
    space_of,
)
from pca_image.files.metadata.directory import (
    EXIF_DIRECTORY,
    GPS_DIRECTORY,
    INTEROPERABILITY_DIRECTORY,
    read_directory,
)
from pca_image.files.metadata.ome import is_ome
from pca_image.files.metadata.tiff_tags import LAYOUT_TAGS, UNMOVABLE_TAGS, tags_in
from pca_image.files.picture import PICTURE_AXES, Picture, Tags

# By sample type, channels and alpha: Pillow's mode, and its name for numpy's layout of the samples.
_MODES = {
    ("bool", 1, False): ("1", "1;8"),
    **{(type, 2, True): ("LA", "LA") for type in ("bool", "uint8")},
    **{(type, 3, False): ("RGB", "RGB") for type in ("bool", "uint8")},
    **{(type, 4, True): ("RGBA", "RGBA") for type in ("bool", "uint8")},
    ("uint8", 1, False): ("L", "L"),
    ("uint16", 1, False): ("I;16", "I;16N"),
    ("int16", 1, False): ("I", "I;16NS"),
    ("int32", 1, False): ("I", "I;32NS"),
    ("float32", 1, False): ("F", "F;32NF"),
}
_PREMULTIPLIED_MODES = {("uint8", 2, True): ("La", "La"), ("uint8", 4, True): ("RGBa", "RGBa")}
_PRINT_MODES: dict[tuple, tuple[str, str]] = {
    ("uint8", 4, False, CMYK): ("CMYK", "CMYK"),
    ("uint8", 3, False, SIGNED_LAB): ("LAB", "LAB"),
}
_TAG_KEYWORDS = ("icc_profile", "exif", "xmp", "dpi", "comment")


class PcaFileError(FormatError, OSError):
    """Pillow's callers expect an OSError for a file that cannot be read."""


@contextmanager
def _as_pillow_error() -> Iterator[None]:
    try:
        yield
    except FormatError as error:
        raise PcaFileError(str(error)) from error


class PcaImageFile(ImageFile.ImageFile):
    format = "PCA"
    format_description = "Principal component analysis image"

    def _open(self) -> None:
        """Reads the header alone; `load` decodes."""
        with _as_pillow_error():
            header = read_header(cast(BinaryIO, self.fp))
            tags = unpack_tags(header.metadata)
            self._mode, raw_mode = _modes(header, tags)
        self._size = header.shape[1], header.shape[0]
        self.info.update(info_of(replace(tags, icc=equivalent_profile(tags, header.colour_channels))))
        self.tile = [ImageFile._Tile("pca", (0, 0, *self.size), 0, (raw_mode,))]


def _modes(header: Header, tags: Tags) -> tuple[str, str]:
    kind = header.dtype.name, math.prod(header.shape[2:]), header.alpha
    if tags.is_for_print:
        modes = _PRINT_MODES.get((*kind, space_of(tags)))
    else:
        modes = (_PREMULTIPLIED_MODES if is_premultiplied(tags) else _MODES).get(kind)
    if modes and tags.axes_of(header.shape) in PICTURE_AXES:
        return modes
    raise FormatError(
        f"Pillow has no mode for {header.dtype.name} shaped {header.shape}; use pca_image.decode"
    )


class PcaDecoder(ImageFile.PyDecoder):
    _pulls_fd = True

    def decode(self, buffer: Any) -> tuple[int, int]:
        assert self.fd is not None
        with _as_pillow_error():
            picture = Picture(decode(self.fd.read()))
        self.set_as_raw(cast(bytes, without_bool(picture).pixels.ravel().data.cast("B")), self.args[0])
        return -1, 0


def _save(image: Image.Image, stream: IO[bytes], filename: str | bytes) -> None:
    """Takes the keywords of `pca_image.compress`, such as `lossless`, and Pillow's usual ones for tags."""
    given = image.encoderinfo
    options = Options(**{field.name: given[field.name] for field in fields(Options) if field.name in given})
    image.load()  # Some formats find their tags only then.
    picture = picture_of(image, image.info | {name: given[name] for name in _TAG_KEYWORDS if name in given})
    texts = {
        name: text
        for name, text in getattr(image, "text", {}).items()
        if not name.startswith(("XML:", "Raw "))
    }
    picture = picture.with_tags(colour_chunks=_colour_chunks(image.info), text=texts | picture.tags.text)
    if isinstance(image, TiffImageFile):
        tags = _tiff_tags(image)
        picture = picture.with_tags(exif=picture.tags.exif if "exif" in given else tags.exif, iptc=tags.iptc)
        stored_size = image.tag_v2.get(256), image.tag_v2.get(257)
        if image.size == stored_size and image.mode != "P":  # Else these would be of other samples.
            picture = calibrated(
                picture.with_tags(tiff_tags=tags.tiff_tags), read_directory(tags.calibration)
            )
    picture = prepared(picture, given.get("metadata", "safe"), exact=options.bound is not None)
    stream.write(encode_picture(picture, options))


def _tiff_tags(image: TiffImageFile) -> Tags:
    """Pillow keeps these out of `info`. It has turned the pixels, and read all text as Latin-1."""

    def as_stored(value: Any) -> Any:
        return value.encode("latin-1", "replace") if isinstance(value, str) else value

    source, directory = image.tag_v2, ImageFileDirectory_v2()
    with suppress(ValueError, TypeError, struct.error):  # A flawed tag costs the tags, not the picture.
        for tag in source.keys() - LAYOUT_TAGS - UNMOVABLE_TAGS.keys() - {ORIENTATION}:
            if tag in (EXIF_DIRECTORY, GPS_DIRECTORY):
                child = image.getexif().get_ifd(tag)
                directory[tag] = {code: child[code] for code in child.keys() - {INTEROPERABILITY_DIRECTORY}}
            elif tag != DESCRIPTION or not (image.is_animated or is_ome(as_stored(source[tag]))):
                directory.tagtype[tag], directory[tag] = source.tagtype[tag], as_stored(source[tag])
        stream = io.BytesIO()
        directory.save(stream)
        return tags_in(read_directory(stream.getvalue()))
    return Tags()


def _colour_chunks(info: dict[Any, Any]) -> dict[str, bytes]:
    """The PNG chunks that Pillow turned into numbers."""
    chunks = {"sRGB": bytes([info["srgb"]])} if "srgb" in info else {}
    if "gamma" in info:
        chunks["gAMA"] = struct.pack(">I", round(info["gamma"] * PNG_UNIT))
    if len(chromaticities := info.get("chromaticity", ())) == 8:
        chunks["cHRM"] = struct.pack(">8I", *(round(number * PNG_UNIT) for number in chromaticities))
    return chunks


Image.register_open(PcaImageFile.format, PcaImageFile, lambda start: start.startswith(MAGIC))
Image.register_decoder("pca", PcaDecoder)
Image.register_save(PcaImageFile.format, _save)
Image.register_extension(PcaImageFile.format, ".pca")
