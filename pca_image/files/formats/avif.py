"""AVIF. libavif decodes the samples. Pillow would flatten 10 and 12 bits, and rewrite the EXIF."""

import io
import struct
from dataclasses import replace
from typing import BinaryIO

import imagecodecs
import numpy as np
from PIL.AvifImagePlugin import AvifImageFile

from pca_image.files.formats import Request, heif, whole_file
from pca_image.files.formats.boxes import box
from pca_image.files.formats.colour import with_code_points
from pca_image.files.formats.orientation import without_orientation
from pca_image.files.formats.output_formats import original_code
from pca_image.files.formats.pillow import image_of, info_of, picture_of
from pca_image.files.formats.samples import stretch
from pca_image.files.metadata.values import EXIF_PREFIX
from pca_image.files.picture import Picture, Tags

_ABOVE_8_BITS, _12_BITS, _GREY, _HALF_WIDTH_CHROMA = 0x40, 0x20, 0x10, 0x08
_USUAL_QUALITY = 75  # A file does not say what its own was.


def read(stream: BinaryIO, request: Request) -> Picture:
    file = bytearray(whole_file(stream))
    data = memoryview(file)
    properties = heif.properties_of(data)
    tags = heif.with_light_levels(_take_tags(data, properties), properties)
    if b"ispe" in properties:
        width, height = struct.unpack_from(">4xII", properties[b"ispe"])
    else:
        width, height = struct.unpack_from(">40xHH", box(data, *heif.SAMPLE_TABLE, b"stsd"))
    request.check_size(width, height)
    frames = max(int.from_bytes(box(data, *heif.SAMPLE_TABLE, b"stsz")[8:12]), 1)
    frame, format_flags = request.frame_among(frames), properties[b"av1C"][2]
    if format_flags & _ABOVE_8_BITS or frames == 1:
        # All frames are decoded: asked for one of several, imagecodecs writes past the end of its array.
        request.check_size(width, height * frames)
        decoded = imagecodecs.avif_decode(file)
        white = 4095 if format_flags & _12_BITS else 1023 if format_flags & _ABOVE_8_BITS else 255
        pixels = stretch(decoded[frame] if frames > 1 else decoded, white)
    else:
        animation = AvifImageFile(io.BytesIO(file))
        animation.seek(frame)
        pixels = picture_of(animation).pixels
    picture = Picture(
        _as_presented(pixels, properties),
        pixels.shape[2:] in ((2,), (4,)),
        without_orientation(tags),  # The container alone says which way is up.
        from_camera=pixels.itemsize > 1,
        original=original_code("avif", _USUAL_QUALITY, bool(format_flags & _HALF_WIDTH_CHROMA)),
    )
    if format_flags & _GREY:
        picture = picture.with_colour(picture.bands[..., 0])
    return picture.leaving_out(*heif.extras_of(data))


def _take_tags(data: memoryview, properties: dict[bytes, memoryview]) -> Tags:
    """Also hides the EXIF from libavif, which gives up on a flaw in it."""
    tags = Tags(icc=bytes(properties.get(b"prof", properties.get(b"rICC", b""))[4:]))
    for meta in heif.metas_of(data):
        for number, entry in heif.items_of(meta):
            if entry[:4] == b"Exif":
                item, entry[:4] = heif.item_data(data, meta, number), b"skip"
                tags = replace(tags, exif=item[4 + int.from_bytes(item[:4]) :].removeprefix(EXIF_PREFIX))
            elif entry[:4] == b"mime" and b"application/rdf+xml" in bytes(entry):
                tags = replace(tags, xmp=heif.item_data(data, meta, number))
    if b"nclx" in properties:
        return with_code_points(tags, *struct.unpack_from(">4xHH", properties[b"nclx"]))
    return tags


def _as_presented(pixels: np.ndarray, properties: dict[bytes, memoryview]) -> np.ndarray:
    """Cropped, turned and mirrored, in that order."""
    if b"clap" in properties:
        pixels = _cropped(pixels, properties[b"clap"])
    if b"irot" in properties:
        pixels = np.rot90(pixels, properties[b"irot"][0] % 4)
    return np.flip(pixels, properties[b"imir"][0] % 2) if b"imir" in properties else pixels


def _cropped(pixels: np.ndarray, aperture: memoryview) -> np.ndarray:
    """The aperture is four fractions: its size, then how far its centre is from the image's."""
    width, height, right, down = (top / bottom for top, bottom in struct.iter_unpack(">ii", aperture))
    left, top = round((pixels.shape[1] - width) / 2 + right), round((pixels.shape[0] - height) / 2 + down)
    cropped = pixels[top : top + round(height), left : left + round(width)]
    if min(left, top) < 0 or cropped.shape[:2] != (round(height), round(width)) or not cropped.size:
        raise ValueError("its crop lies outside the image")
    return cropped


def write(picture: Picture, stream: BinaryIO, threads: int, quality: int = 90, subsampled: int = 0) -> None:
    image_of(picture).save(
        stream,
        "AVIF",
        quality=quality,
        subsampling="4:0:0" if picture.colours == 1 else "4:2:0" if subsampled else "4:4:4",
        advanced={"alpha:lossless": "1"},
        max_threads=threads,
        **info_of(picture.tags),
    )
