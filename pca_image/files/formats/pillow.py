"""Pillow's images to Pictures and back, and the format that Pillow handles whole: GIF."""

import struct
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
from PIL import Image

from pca_image.files.formats import Request
from pca_image.files.formats.appearance import marked
from pca_image.files.formats.output_formats import original_code
from pca_image.files.formats.samples import grey_if_colourless, strips
from pca_image.files.metadata.calibration import CMYK, SIGNED_LAB
from pca_image.files.metadata.values import EXIF_PREFIX, decoded_text, valid_dpi
from pca_image.files.picture import Picture, Tags

_PLAIN_MODES = {"1", "L", "LA", "La", "RGB", "RGBA", "RGBa", "CMYK", "LAB", "I", "F"}
_PHOTOSHOP_IPTC = 0x0404


def picture_of(image: Image.Image, info: dict[Any, Any] | None = None) -> Picture:
    """The current frame, with transparency as alpha. `info` replaces the image's."""
    image.load()
    mode, alpha = image.mode, image.has_transparency_data
    if mode.partition(";")[0] not in _PLAIN_MODES or (alpha and mode in ("1", "L", "RGB")):
        mode = ("L" if mode in ("1", "L") else "RGB") + "A" * alpha
    pixels = _pixels(image, mode)
    if alpha and pixels.ndim == 2:  # Pillow has no mode for 16-bit grey with alpha.
        pixels = np.dstack([pixels, (pixels != image.info["transparency"]) * np.uint16(65535)])
    picture = Picture(pixels, alpha, tags_of(image.info if info is None else info))
    picture = marked(picture, {"CMYK": CMYK, "LAB": SIGNED_LAB}.get(mode), premultiplied=mode.endswith("a"))
    return grey_if_colourless(picture) if image.mode in ("P", "PA") else picture


def _pixels(image: Image.Image, mode: str) -> np.ndarray:
    """Copied strip by strip: np.asarray of the whole would hold the pixels three times over."""

    def strip(rows: slice) -> np.ndarray:
        part = image.crop((0, rows.start, image.width, rows.stop))
        return np.asarray(part if part.mode == mode else part.convert(mode))

    first_row = strip(slice(0, 1))
    pixels = np.empty((image.height, *first_row.shape[1:]), first_row.dtype)
    for rows in strips(image.height, image.width):
        # Pillow's True is the byte 255, which numpy's own operations do not expect.
        pixels[rows] = strip(rows).view(np.uint8) if mode == "1" else strip(rows)
    return pixels


def tags_of(info: dict[Any, Any]) -> Tags:
    exif = info.get("exif") or b""
    exif = (exif.tobytes() if isinstance(exif, Image.Exif) else exif).removeprefix(EXIF_PREFIX)
    xmp, comment = (_as_bytes(info.get(name) or b"") for name in ("xmp", "comment"))
    dpi = tuple(info.get("dpi") or (0, 0))
    return Tags(
        icc=info.get("icc_profile") or b"",
        dpi=None if dpi == (1, 1) else valid_dpi(*dpi),  # What Pillow says of a TIFF that has none.
        exif=exif,
        xmp=xmp,
        iptc=info.get("photoshop", {}).get(_PHOTOSHOP_IPTC, b""),
        text={"Comment": decoded_text(comment)} if comment else {},
    )


def _as_bytes(text: str | bytes) -> bytes:
    return text.encode() if isinstance(text, str) else text


def info_of(tags: Tags) -> dict[str, Any]:
    """The tags under the names that Pillow uses in `Image.info` and for saving."""
    info = {
        "icc_profile": tags.icc,
        "dpi": tags.dpi,
        "exif": tags.exif and EXIF_PREFIX + tags.exif,
        "xmp": tags.xmp,
        "comment": tags.text.get("Comment", "").encode(),
    }
    return {name: value for name, value in info.items() if value}


def image_of(picture: Picture) -> Image.Image:
    return Image.fromarray(picture.colour if picture.channels == 1 else picture.pixels)


def read_gif(stream: BinaryIO, request: Request) -> Picture:
    from PIL.GifImagePlugin import GifImageFile

    request.check_size(*struct.unpack("<6xHH", stream.read(10)))
    stream.seek(0)
    image = GifImageFile(stream)
    image.seek(request.frame_among(image.n_frames))
    request.check_size(*image.size)  # A frame may reach past the size in the header.
    return replace(grey_if_colourless(picture_of(image)), original=original_code("gif"))


def write_gif(picture: Picture, stream: BinaryIO, threads: int) -> None:
    image_of(picture).save(stream, "GIF", comment=picture.tags.text.get("Comment", ""))
