"""The range that a quality is a share of: one for the array, or one for each of a few unlike bands."""

import numpy as np

from pca_image.codec.exact import colour_of
from pca_image.codec.header import Header
from pca_image.codec.options import Options
from pca_image.codec.samples import set_aside, to_real
from pca_image.codec.search.survey import scattered

MOST_SCALES = 64
UNLIKE = 4  # Bands whose ranges differ by this factor each get their own.
SAMPLE = 4096


def band_peaks(pixels: np.ndarray, header: Header, options: Options) -> np.ndarray:
    """Shaped to broadcast over (..., H, W). Targets other than a quality count every sample's error alike."""
    colour = colour_of(pixels, header)
    best, unlike = np.full((1,) * colour.ndim, header.psnr_peak), UNLIKE
    if not options.quality or header.dtype == np.uint8:
        return best
    for axis in (axis for axis, side in enumerate(colour.shape[:-2]) if 1 < side <= MOST_SCALES):
        spans = np.array([_span(band, header) for band in np.moveaxis(colour, axis, 0)])
        shares = np.where(spans, spans.clip(1e-30, 1), 1)
        if 1 / shares.min() > unlike:
            sides = [-1 if index == axis else 1 for index in range(colour.ndim)]
            best, unlike = header.psnr_peak * shares.reshape(sides), 1 / shares.min()
    return best


def _span(band: np.ndarray, header: Header) -> float:
    """In peaks, less a few stray samples."""
    assert header.limits
    some = scattered(band, SAMPLE)
    aside, some = set_aside(some, header), np.ma.getdata(some)
    real = np.sort(to_real(some if aside is None else some[~aside], header.limits[0]) / header.psnr_peak)
    tail = len(real) // 1000
    return (real[-1 - tail] - real[tail] or real[-1] - real[0]) if len(real) else 0
