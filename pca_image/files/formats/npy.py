"""NumPy's .npy files: (H, W) or (H, W, C). They cannot declare alpha."""

from typing import BinaryIO

import numpy as np

from pca_image.codec.samples import BANDS_LAST, band_order_doubt
from pca_image.errors import FormatError
from pca_image.files.formats import Request, read_samples
from pca_image.files.picture import Picture
from pca_image.limits import MAX_BANDS


def read(stream: BinaryIO, request: Request) -> Picture:
    request.frame_among(1)
    if np.lib.format.read_magic(stream) == (1, 0):
        shape, fortran_order, dtype = np.lib.format.read_array_header_1_0(stream)
    else:
        shape, fortran_order, dtype = np.lib.format.read_array_header_2_0(stream)
    if dtype.kind not in "biuf":
        raise FormatError(f"the array holds {dtype.name} values; an image needs real numbers")
    if len(shape) not in (2, 3) or max(shape[2:], default=1) > MAX_BANDS:
        raise FormatError(
            f"the array's shape is {shape}; an image is (H, W) or (H, W, C) with C up to {MAX_BANDS}"
            + f"; {BANDS_LAST}" * (len(shape) == 3)
        )
    request.check_size(shape[1], shape[0], *shape[2:])
    picture = Picture(
        read_samples(stream, shape[::-1], dtype).T if fortran_order else read_samples(stream, shape, dtype)
    )
    return picture.noting(doubt) if (doubt := band_order_doubt(shape)) else picture


def write(picture: Picture, stream: BinaryIO, threads: int) -> None:
    np.save(stream, picture.pixels, allow_pickle=False)
