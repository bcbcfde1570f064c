"""WebP. Stills are decoded by libwebp directly, because Pillow stops at 179 million pixels."""

import io
from dataclasses import replace
from typing import BinaryIO

import imagecodecs
from PIL.WebPImagePlugin import WebPImageFile

from pca_image.files.formats import Request, check_metadata_size, whole_file
from pca_image.files.formats.output_formats import original_code
from pca_image.files.formats.pillow import image_of, info_of, picture_of, tags_of
from pca_image.files.picture import Picture

_INFO_NAME_OF_CHUNK = {b"ICCP": "icc_profile", b"EXIF": "exif", b"XMP ": "xmp"}
_PICTURE_CHUNKS = {b"VP8X", b"VP8 ", b"VP8L", b"ALPH", b"ANIM", b"ANMF"}
_USUAL_QUALITY = 85  # A file does not say what its own was.


def read(stream: BinaryIO, request: Request) -> Picture:
    request.check_size(*_size(stream.read(30)))
    stream.seek(4)
    end = 8 + int.from_bytes(stream.read(8)[:4], "little")
    info, names = {}, []
    while stream.tell() < end and len(head := stream.read(8)) == 8:
        name, length = head[:4], int.from_bytes(head[4:], "little")
        names.append(name)
        if name in _INFO_NAME_OF_CHUNK:
            check_metadata_size(length)
            info[_INFO_NAME_OF_CHUNK[name]] = stream.read(length)
            stream.seek(length % 2, io.SEEK_CUR)
        else:
            stream.seek(length + length % 2, io.SEEK_CUR)
    frame = request.frame_among(max(names.count(b"ANMF"), 1))
    if b"ANMF" in names:
        stream.seek(0)
        animation = WebPImageFile(stream)
        animation.seek(frame)
        picture = picture_of(animation)
    else:
        pixels = imagecodecs.webp_decode(whole_file(stream))
        picture = Picture(pixels, pixels.shape[2] == 4, tags_of(info))
    original = original_code("webp", _USUAL_QUALITY) if b"VP8 " in names else original_code("webp")
    picture = replace(picture, original=original)
    has_others = {*names} - _PICTURE_CHUNKS - _INFO_NAME_OF_CHUNK.keys()
    return picture.leaving_out("other WebP chunks") if has_others else picture


def _size(start: bytes) -> tuple[int, int]:
    """Width and height from the first chunk: extended, lossless or lossy."""

    def bits(byte: int, skip: int, count: int) -> int:
        return int.from_bytes(start[byte:], "little") >> skip & (2**count - 1)

    if start[12:16] == b"VP8X":
        return bits(24, 0, 24) + 1, bits(27, 0, 24) + 1
    if start[12:16] == b"VP8L":
        return bits(21, 0, 14) + 1, bits(21, 14, 14) + 1
    return bits(26, 0, 14), bits(28, 0, 14)


def write(picture: Picture, stream: BinaryIO, threads: int, quality: int = 0) -> None:
    """Without a quality it is lossless, at a low effort, and keeps the colours under clear pixels."""
    lossless = {"lossless": True, "exact": True, "quality": 25, "method": 1}
    settings = {"quality": quality} if quality else lossless
    image_of(picture).save(stream, "WEBP", **settings, **info_of(picture.tags))
