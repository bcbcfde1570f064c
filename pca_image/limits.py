"""The one size limit, for images and `.pca` files alike."""

from pca_image.errors import FormatError

MAX_PIXELS = 500_000_000
MAX_BANDS = 256
MAX_METADATA_BYTES = 64_000_000
SAMPLES_PER_PIXEL = 4  # An RGBA image may use the whole pixel limit; more bands get fewer pixels.


def check_size(width: int, height: int, channels: int = 1, max_pixels: int = MAX_PIXELS) -> None:
    """Refuses an image that is empty or past the limit. Call it before allocating the pixels."""
    max_pixels = int(max_pixels)  # One of numpy's narrow types would overflow below.
    if min(width, height, channels) < 1:
        raise FormatError(f"the image is empty ({width} x {height}, {channels} bands)")
    if channels > MAX_BANDS:
        raise FormatError(f"the image has {channels} bands; the limit is {MAX_BANDS}")
    pixels = width * height
    if pixels > max_pixels:
        raise FormatError(
            f"{width} x {height} is {pixels:,} pixels, past the limit of {max_pixels:,}; "
            "raise it with --max-pixels"
        )
    if pixels * channels > max_pixels * SAMPLES_PER_PIXEL:
        raise FormatError(
            f"{width} x {height} x {channels} is {pixels * channels:,} samples, past the limit of "
            f"{max_pixels * SAMPLES_PER_PIXEL:,}; raise it with --max-pixels"
        )
