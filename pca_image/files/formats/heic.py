"""HEIC, through the optional pillow-heif."""

from types import ModuleType
from typing import BinaryIO

import numpy as np

from pca_image.errors import FormatError
from pca_image.files.formats import Request, heif, whole_file
from pca_image.files.formats.appearance import marked
from pca_image.files.formats.colour import with_code_points
from pca_image.files.formats.orientation import without_orientation
from pca_image.files.formats.output_formats import original_code
from pca_image.files.formats.pillow import image_of, info_of, tags_of
from pca_image.files.formats.samples import stretch
from pca_image.files.picture import Picture

_USUAL_QUALITY = 55  # A file does not say what its own was.


def _library() -> ModuleType:
    try:
        import pillow_heif
    except ImportError:
        raise FormatError(
            'HEIC needs an extra; in the project\'s folder, run: pip install ".[heic]"'
        ) from None
    return pillow_heif


def read(stream: BinaryIO, request: Request) -> Picture:
    data = whole_file(stream)
    images = _library().open_heif(data, convert_hdr_to_8bit=False, hdr_to_16bit=False)
    image = images[request.frame_among(len(images), "images")]
    request.check_size(*image.size)
    # A copy: older releases of pillow-heif free the samples under a view.
    pixels = stretch(np.array(image), 2 ** image.info["bit_depth"] - 1)
    tags = without_orientation(tags_of(image.info))  # libheif has turned the pixels already.
    if code_points := image.info.get("nclx_profile"):
        tags = with_code_points(tags, code_points["color_primaries"], code_points["transfer_characteristics"])
    picture = Picture(
        pixels,
        image.has_alpha,
        heif.with_light_levels(tags, heif.properties_of(memoryview(data))),
        from_camera=pixels.itemsize > 1,
        original=original_code("heic", _USUAL_QUALITY),
    )
    others = ["other metadata items"] * bool(image.info.get("metadata"))
    picture = picture.leaving_out(*heif.extras_of(memoryview(data)), *others)
    return marked(picture, premultiplied=image.premultiplied_alpha)


def write(picture: Picture, stream: BinaryIO, threads: int, quality: int = 75) -> None:
    image = _library().from_pillow(image_of(picture))
    image.save(stream, quality=quality, **info_of(picture.tags))
