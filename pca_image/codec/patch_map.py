"""A file's patches: where each lies, how many components it keeps, and in what kind of basis."""

import numpy as np

from pca_image.codec.adaptive.choices import BasisKey, Fit
from pca_image.codec.adaptive.spectrum import SpectrumFit
from pca_image.codec.arithmetic import own_arithmetic
from pca_image.codec.entropy.coefficients import last_ranks
from pca_image.codec.entropy.counting import CountingReader
from pca_image.codec.patches import grid_of
from pca_image.codec.stored import StoredImage
from pca_image.codec.tiles import size_of
from pca_image.errors import OptionError

# Only the last kind has vectors that come from this image. Built-in ones are PCA of other photographs.
KINDS = ("cosines", "reordered cosines", "built in", "fitted")
COSINES, REORDERED, BUILT_IN, FITTED = range(len(KINDS))
_PATCH_FIELDS = ["channel", "top", "left", "height", "width", "k", "basis", "kind", "fitted"]
_PATCH_TYPE = np.dtype([(name, bool if name == "fitted" else np.int32) for name in _PATCH_FIELDS])


@own_arithmetic()
def patch_map(data: bytes) -> np.recarray:
    """A row a patch: channel, top, left, height, width, k, its kind among KINDS, and if that is fitted."""
    file = StoredImage(data)
    if not file.header.in_patches:
        raise OptionError("the file has no patches; encode it with pca_only=True")
    return np.concatenate([read_patches(file, index)[0] for index in range(len(file.windows))]).view(
        np.recarray
    )


def read_patches(
    file: StoredImage, index: int
) -> tuple[np.ndarray, dict[object, float], dict[BasisKey, int]]:
    """A tile's rows of the patch map, its bits by topic, and the kind of each basis that it stores."""
    window, bits, kinds = file.windows[index], {}, {}
    if shape := file.header.patch:
        scores = file.scores(index)
        channel, row, column = np.indices((len(scores), *grid_of(size_of(window), shape))).reshape(3, -1)
        top, left, (height, width), basis, kind = row * shape[0], column * shape[1], shape, 0, FITTED
        ranks = [(part != 0) * np.arange(1, part.shape[1] + 1) for part in scores]
        k = np.concatenate([part.max(axis=1, initial=0) for part in ranks])
    else:
        reader = CountingReader(*file.stream(index))
        tile, bits = file.tile(index, reader), reader.bits
        patches, kinds = tile.patches, {key: _kind_of(fit) for key, fit in tile.fits.items()}
        channel, top, left = patches.grid.locate(patches.block, patches.node)
        keys = [run.key for run in patches.runs]
        by_run = np.array([(*key.shape, kinds.get(key, BUILT_IN if key.choice else COSINES)) for key in keys])
        height, width, kind = by_run[patches.run_numbers].T
        k = last_ranks(tile.coefficients, patches.sizes)
        # Each tile stores its own.
        basis = patches.choice + np.isin(kind, (REORDERED, FITTED)) * (index << 8)
    top, left = top + window[0].start, left + window[1].start
    columns = np.broadcast_arrays(channel, top, left, height, width, k, basis, kind, kind == FITTED)
    return np.rec.fromarrays(columns, dtype=_PATCH_TYPE), bits, kinds


def _kind_of(fit: Fit) -> int:
    if isinstance(fit, SpectrumFit) or fit.rounds:
        return FITTED
    return BUILT_IN if fit.start_choice else REORDERED if fit.scan_order else COSINES
