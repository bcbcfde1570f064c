"""Resolutions, texts and EXIF blocks, as the formats' readers find them."""

from pca_image.files.metadata.calibration import (
    RESOLUTION_UNIT,
    X_RESOLUTION,
    Y_RESOLUTION,
)
from pca_image.files.metadata.directory import (
    Directory,
    number_in,
)

EXIF_PREFIX = b"Exif\0\0"  # JPEG puts it before the block, and some writers of other formats copy it.
METRES_PER_INCH = 0.0254
UNITS_PER_INCH = {2.0: 1, 3.0: 2.54}  # By TIFF's resolution unit.


def resolution_in(directory: Directory) -> tuple[float, float] | None:
    """Dots per inch, if the directory gives a size in inches or centimetres."""
    units_per_inch = UNITS_PER_INCH.get(number_in(directory, RESOLUTION_UNIT, 2), 0)
    return valid_dpi(*(number_in(directory, tag) * units_per_inch for tag in (X_RESOLUTION, Y_RESOLUTION)))


def dpi_of_metric(across: float, down: float) -> tuple[float, float] | None:
    """From dots per metre."""
    return valid_dpi(across * METRES_PER_INCH, down * METRES_PER_INCH)


def valid_dpi(across: float, down: float) -> tuple[float, float] | None:
    """None for what no image format could hold, such as the zeros that stand for "unknown"."""
    return (float(across), float(down)) if all(0.1 <= dpi <= 1e8 for dpi in (across, down)) else None


def decoded_text(data: bytes) -> str:
    """Old formats name no encoding, or name Latin-1 and are given UTF-8."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("latin-1")
