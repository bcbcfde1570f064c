"""NumPy's .npy files, of 2 to 5 axes. They cannot declare alpha."""

from typing import BinaryIO

import numpy as np

from pca_image.errors import FormatError
from pca_image.files.formats import Request, read_samples
from pca_image.files.formats.output_formats import original_code
from pca_image.files.picture import Picture


def read(stream: BinaryIO, request: Request) -> Picture:
    request.frame_among(1)
    if np.lib.format.read_magic(stream) == (1, 0):
        shape, fortran_order, dtype = np.lib.format.read_array_header_1_0(stream)
    else:
        shape, fortran_order, dtype = np.lib.format.read_array_header_2_0(stream)
    if dtype.kind not in "biuf" or dtype.itemsize > 8:
        raise FormatError(f"the array holds {dtype.name} values; it needs real numbers of up to 64 bits")
    request.check_shape(shape)
    samples = read_samples(stream, shape[::-1] if fortran_order else shape, dtype)
    return Picture(samples.T if fortran_order else samples, original=original_code("npy"))


def write(picture: Picture, stream: BinaryIO, threads: int) -> None:
    np.save(stream, picture.pixels, allow_pickle=False)
