"""A Picture to an image file."""

import io
from pathlib import Path

from PIL import Image

from pca_image.files.output import StrPath, write_atomically
from pca_image.files.picture import Picture


def image_bytes(picture: Picture, format: str) -> bytes:
    """The file that holds `picture` in `format`, which is an extension like "png"."""
    stream = io.BytesIO()
    Image.fromarray(picture.pixels).save(stream, Image.registered_extensions()["." + format.lower()])
    return stream.getvalue()


def write_image(picture: Picture, path: StrPath, *, force: bool = False, inputs: tuple = ()) -> None:
    write_atomically(path, image_bytes(picture, Path(path).suffix[1:]), force=force, inputs=inputs)
