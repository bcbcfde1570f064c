"""WebP. Stills are decoded by libwebp directly, because Pillow stops at 179 million pixels."""

import io
from typing import BinaryIO

import imagecodecs
from PIL.WebPImagePlugin import WebPImageFile

from pca_image.files.formats import Request, check_metadata_size, whole_file
from pca_image.files.formats.pillow import image_of, info_of, picture_of, tags_of
from pca_image.files.picture import Picture

_INFO_NAME_OF_CHUNK = {b"ICCP": "icc_profile", b"EXIF": "exif", b"XMP ": "xmp"}


def read(stream: BinaryIO, request: Request) -> Picture:
    request.check_size(*_size(stream.read(30)))
    stream.seek(12)
    info, frames = {}, 0
    while len(head := stream.read(8)) == 8:
        name, length = head[:4], int.from_bytes(head[4:], "little")
        frames += name == b"ANMF"
        if name in _INFO_NAME_OF_CHUNK:
            check_metadata_size(length)
            info[_INFO_NAME_OF_CHUNK[name]] = stream.read(length)
            stream.seek(length % 2, io.SEEK_CUR)
        else:
            stream.seek(length + length % 2, io.SEEK_CUR)
    frame = request.frame_among(max(frames, 1))
    if frames:
        stream.seek(0)
        animation = WebPImageFile(stream)
        animation.seek(frame)
        return picture_of(animation)
    pixels = imagecodecs.webp_decode(whole_file(stream))
    return Picture(pixels, pixels.shape[2] == 4, tags_of(info))


def _size(start: bytes) -> tuple[int, int]:
    """Width and height from the first chunk: extended, lossless or lossy."""

    def bits(byte: int, skip: int, count: int) -> int:
        return int.from_bytes(start[byte:], "little") >> skip & (2**count - 1)

    if start[12:16] == b"VP8X":
        return bits(24, 0, 24) + 1, bits(27, 0, 24) + 1
    if start[12:16] == b"VP8L":
        return bits(21, 0, 14) + 1, bits(21, 14, 14) + 1
    return bits(26, 0, 14), bits(28, 0, 14)


def write(picture: Picture, stream: BinaryIO, threads: int) -> None:
    """Lossless, at a low effort: `quality` here trades time for bytes."""
    image_of(picture).save(stream, "WEBP", lossless=True, quality=25, method=1, **info_of(picture.tags))
