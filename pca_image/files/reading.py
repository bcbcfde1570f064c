"""Any supported image file to a Picture."""

import io
from pathlib import Path

import numpy as np
from PIL import Image

from pca_image.errors import FormatError
from pca_image.files.picture import Picture
from pca_image.limits import MAX_PIXELS, check_size


def read_image(source: Path | bytes, *, frame: int | None = None, max_pixels: int = MAX_PIXELS) -> Picture:
    data = source if isinstance(source, bytes) else Path(source).read_bytes()
    try:
        image = Image.open(io.BytesIO(data))
        check_size(*image.size, max_pixels=max_pixels)
        alpha = image.has_transparency_data
        mode = Image.getmodebase(image.mode).replace("P", "RGB") + "A" * alpha
        return Picture(np.asarray(image.convert(mode)), alpha)
    except OSError as error:
        raise FormatError("not an image that can be read") from error
