"""Image files to `.pca` files and back."""

from pca_image.codec.decoder import decode
from pca_image.codec.encoder import encode_image
from pca_image.codec.options import Options
from pca_image.files.picture import Picture


def encode_picture(picture: Picture, options: Options, *, threads: int | None = None) -> bytes:
    """Exactly the bytes that `compress` writes for this picture."""
    return encode_image(picture.pixels, options, alpha=picture.alpha, measure=True, threads=threads)


def decode_picture(data: bytes, *, k: int | None = None) -> Picture:
    """The picture in a `.pca` file, with its alpha and tags."""
    return Picture(decode(data, k=k))
