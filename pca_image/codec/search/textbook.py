"""The textbook encoder: PCA of each channel's patches, and the top k components of every patch."""

import math

import numpy as np

from pca_image.codec import container, textbook
from pca_image.codec.canvas import Canvas
from pca_image.codec.colour import mix
from pca_image.codec.entropy.coder import Writer
from pca_image.codec.model import Model
from pca_image.codec.options import Options
from pca_image.codec.patches import Shape, grid_of, to_vectors
from pca_image.codec.search.image import Image
from pca_image.codec.search.rounding import quantise
from pca_image.codec.textbook import MOST_BASIS_ENTRIES, MOST_COMPONENTS, StoredBasis
from pca_image.codec.tiles import MOST_TILE_SAMPLES, Window, size_of, windows
from pca_image.errors import FormatError, OptionError
from pca_image.pca import PCA
from pca_image.workers import Workers

ALLOWED_LOSS = 10 ** (0.19 / 10) - 1  # With room to spare under 0.25 dB, for clipping and rounding.
ERROR_AT_50_DB = 0.53  # Mean squared error, before rounding to whole samples adds 1/12.
QUICK_EFFORT = 2
VECTOR_COST = 0.4  # In squared steps, for each of its pixels.
MOST_PCA_SAMPLES = 1 << 28


def check_patch(options: Options, size: Shape, channels: int) -> Shape:
    """The patch shape, if PCA with it fits in memory."""
    shape = options.patch_shape(size[1])
    pixels, patches = math.prod(shape), math.prod(grid_of(size, shape))
    if options.k and options.k > pixels:
        raise OptionError(f"k must be from 1 to {pixels} for rows of {pixels} pixels, not {options.k}")
    rank = min(pixels, patches)
    if (
        rank > MOST_COMPONENTS
        or channels * pixels > MOST_TILE_SAMPLES // 4
        or channels * pixels * min(rank, options.k or rank) > MOST_BASIS_ENTRIES
        or channels * pixels * min(patches, 4 * pixels) > MOST_PCA_SAMPLES
    ):
        raise FormatError(
            f"PCA of {patches:,} patches of {shape[0]} x {shape[1]} in {channels} channels "
            "is too large to fit; use a smaller patch, such as 8"
        )
    return shape


class TextbookEncoder:
    new_writer = Writer

    def __init__(self, image: Image, options: Options, model: Model, workers: Workers) -> None:
        assert image.header.patch
        self._image, self._options, self._model, self._workers = image, options, model, workers
        self._shape, self._windows = image.header.patch, windows(image.header)
        self._patches = math.prod(grid_of((image.header.height, image.header.width), self._shape))
        self._kept: np.ndarray | None = None
        self._fit()
        # With nothing else to set the step, the k components asked for are kept and rounded plainly.
        asked = options.k or options.variance
        self.sets_own_step = bool(asked) and not (
            options.quality or options.psnr or options.size or options.ratio
        )

    def forget_analysis(self) -> None:
        """PCA does not depend on the step, so there is nothing to forget."""

    def own_step(self) -> float:
        """A step at which quantising adds little to the error of dropping components."""
        samples = self._patches * math.prod(self._shape) * len(self._means)
        lost = (self._total_energy - sum(map(np.sum, self._energies))) / samples
        allowed = max(lost * (1 + ALLOWED_LOSS), ERROR_AT_50_DB)
        stored = sum(map(len, self._energies)) * (self._patches + math.prod(self._shape))
        step = min(math.sqrt(12 * (allowed - lost) * samples / max(stored, 1)) * 0.97, 64)
        # That holds where rounding errors are spread evenly, which small or plain images need not grant.
        # Near exactness, rounding to whole samples matters too: it can take every 0.5 to 1.
        whole = self._image.pixels.dtype == np.uint8 and lost < ERROR_AT_50_DB / 2
        for _ in range(40):
            if self._squared_error(step, whole) / samples <= allowed + whole / 12:
                break
            step *= 0.85
        return step

    def write(self, step: float, canvas: Canvas | None) -> tuple[container.Sections, list[bytes], float]:
        bases = self._stored_bases(step)
        writer = self.new_writer(self._model.networks)
        textbook.code_bases(writer, len(bases), self._shape, bases)
        # Fine steps leave the networks many numbers and little to gain.
        quick = self.sets_own_step or self._options.effort <= QUICK_EFFORT

        def write_tile(window: Window) -> bytes:
            writer = self.new_writer(self._model.networks)
            scores = [self._round(part) for part in self._project(window, step, bases)[1]]
            scores = textbook.code_scores(writer, bases, size_of(window), scores, quick)
            if canvas:
                canvas.paint_textbook(window, scores, bases)
            return writer.finish()

        streams = self._workers.map(write_tile, self._windows)
        kept = sum(
            e[: len(basis.vector_numbers)].sum() for e, basis in zip(self._energies, bases, strict=True)
        )
        retained = min(kept / self._total_energy, 1.0) if self._total_energy else 1.0
        return {container.BASES: writer.finish()}, streams, retained

    def _vectors(self, window: Window) -> np.ndarray:
        """(channels, patches, pixels). An image of one tile can afford to keep them."""
        vectors = to_vectors(self._image.planes(window), self._shape) if self._kept is None else self._kept
        self._kept = vectors if len(self._windows) == 1 else None
        return vectors

    def _fit(self) -> None:
        """Fits each channel. An energy is an eigenvalue times the degrees of freedom."""
        parts = self._workers.map_briefly(self._summarise, self._windows)
        self._means, self._components, self._energies, self._total_energy = [], [], [], 0.0
        for channel in zip(*parts, strict=True):
            counts, means, spreads = zip(*channel, strict=True)
            mean = np.average(means, axis=0, weights=counts)
            moved = (
                spread + (part - mean) * math.sqrt(count / len(spread)) for count, part, spread in channel
            )
            samples = np.vstack(list(moved)) if len(channel) > 1 else spreads[0]
            if any(len(spread) < count for count, spread in zip(counts, spreads, strict=True)):
                samples = np.vstack([samples, -samples]) / math.sqrt(2)  # Keeps their mean at zero.
            wanted = self._options.k and min(self._options.k, *samples.shape)
            share = self._options.variance and float(self._options.variance)
            pca = PCA(wanted or share, solver=self._options.solver or "eigh").fit(samples)
            real = pca.explained_variance_ratio_ > 1e-13
            self._means.append(mean)
            self._components.append(pca.components_[real])
            self._energies.append(pca.singular_values_[real] ** 2)
            self._total_energy += pca.total_variance_ * max(len(samples) - 1, 1)

    def _summarise(self, window: Window) -> list[tuple[int, np.ndarray, np.ndarray]]:
        """For each channel: the count and mean of a tile's patches, and rows with their spread about it."""
        summaries = []
        for vectors in self._vectors(window):
            if len(self._windows) > 1 and len(vectors) > 4 * vectors.shape[1]:
                # A tile's scaled components, with both signs, have its covariance in far fewer rows.
                pca = PCA(solver=self._options.solver or "eigh").fit(vectors)
                spread = pca.components_ * pca.singular_values_[:, None] / math.sqrt(2)
                summaries.append((len(vectors), pca.mean_, np.vstack([spread, -spread])))
            else:
                mean = vectors.mean(axis=0, dtype=np.float64)
                summaries.append((len(vectors), mean, vectors - mean))
        return summaries

    def _stored_bases(self, step: float) -> list[StoredBasis]:
        bases, pixels = [], math.prod(self._shape)
        mean_units = max(math.isqrt(self._patches), math.ceil(4 * step))  # A flat image comes back exactly.
        for mean, components, energies in zip(self._means, self._components, self._energies, strict=True):
            strengths = np.sqrt(energies) / step
            if not self.sets_own_step:  # Drops the components that cannot pay for their own vector.
                pays = (strengths**2 > 0.012 * self._patches) & (strengths**2 > 0.5 + VECTOR_COST * pixels)
                components, strengths = components[pays], strengths[pays]
            spectra = textbook.to_spectra(np.vstack([mean / step, components]), self._shape)
            units = int(np.clip(2**29 // (np.abs(spectra[0]).max() + 1), 1, mean_units))
            # A vector is stored only as finely as its energy deserves. Errors within the kept span are free.
            scales = np.maximum(
                strengths * (1 - len(components) / pixels / 2), 2 / np.abs(spectra[1:]).max(axis=1)
            )
            bases.append(
                StoredBasis(self._shape, _whole(spectra[0] * units), units, _independent(spectra[1:], scales))
            )
        return bases

    def _project(
        self, window: Window, step: float, bases: list[StoredBasis]
    ) -> tuple[np.ndarray, list[np.ndarray]]:
        """The centred patches, and their scores in the bases that the decoder will have."""
        centred = self._vectors(window) * np.float32(1 / step)
        centred -= np.array([[basis.mean] for basis in bases])
        return centred, [vectors @ basis.components.T for vectors, basis in zip(centred, bases, strict=True)]

    def _round(self, scores: np.ndarray) -> np.ndarray:
        if self.sets_own_step or scores.shape[1] <= 1:
            return np.rint(scores)
        first, scores[:, 0] = np.rint(scores[:, 0]), 0  # It is coded apart, like a patch's mean.
        whole = quantise(scores.ravel(), np.arange(0, scores.size + 1, scores.shape[1])).reshape(scores.shape)
        whole[:, 0] = first
        return whole

    def _squared_error(self, step: float, in_whole_samples: bool) -> float:
        bases = self._stored_bases(step)

        def of_tile(window: Window) -> float:
            centred, scores = self._project(window, step, bases)
            for errors, part, basis in zip(centred, scores, bases, strict=True):
                errors -= np.rint(part) @ basis.components
            if in_whole_samples:
                centred = np.floor(np.abs(mix(self._image.axes.T * step, centred)) + 0.501) / step
            return float(np.square(centred).sum())

        return sum(self._workers.map_briefly(of_tile, self._windows)) * step**2


def _whole(values: np.ndarray) -> np.ndarray:
    return np.rint(values).astype(np.int64)


def _independent(vectors: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """Rounds scaled unit vectors, finely enough that none collapses into the span of those before it."""
    scales = np.minimum(scales, 2**24)
    while True:
        numbers = _whole(vectors * scales[:, None])
        if (np.abs(np.diag(np.linalg.qr(numbers.T, mode="r"))) > 0.05 * scales).all():
            return numbers
        scales = np.minimum(2 * scales, 2**24)
