"""The syntax of an array's tile (..., H, W), which writer and reader both follow.

Samples become whole numbers, which either the PCA layer or interpolation predicts. Bits too low to predict
are plain. Last comes a list of any samples that would still be wrong.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pca_image.codec.arrays import transform
from pca_image.codec.arrays.interpolation import Interpolator, Method, Source
from pca_image.codec.arrays.numbering import (
    Cells,
    Numbering,
    cell_keys,
    code_numbering,
    keys_of,
    samples_of,
    samples_of_keys,
)
from pca_image.codec.arrays.repairs import Promise, code_repairs
from pca_image.codec.arrays.stencil import REACHES
from pca_image.codec.arrays.tokens import code_wide
from pca_image.codec.arrays.transform import FINE, Bases, Coefficients
from pca_image.codec.binary import require
from pca_image.codec.entropy.coder import Coder
from pca_image.codec.entropy.integers import code_bits
from pca_image.codec.header import Header

NUMBER_BITS = 30  # Numbers are predicted to this many bits. Any below those are plain.
GAIN_UNIT = 16


class Layout(NamedTuple):
    top: int  # The largest number, less its plain bits.
    plain_bits: int
    step: int  # Of the corrections, or 0 for none.
    gain: int = 0  # The PCA layer's step in 16ths of a number, or 0 for interpolation.
    mean: int = 0  # What the PCA layer adds.
    reach: int = 0  # Which of interpolation's stencils,
    refinement: int = 0  # and how much finer its coarse levels are.


class Draft(NamedTuple):
    """What the writer knows."""

    promise: Promise  # Its samples are float32, where float64 holds no more.
    numbering: Numbering
    layout: Layout
    numbers: np.ndarray  # Less their plain bits, as float64. They are whole where the tile is to be exact.
    plain: np.ndarray | None  # The numbers with those bits.
    prediction: Coefficients | Source


class Coded(NamedTuple):
    samples: np.ndarray  # Only the seen ones mean anything.
    layout: Layout
    kept: tuple[int, ...] = ()  # The components along each axis, if the tile has a PCA layer.


class TileCoder:
    """`seen` says which samples are coded, and is None for all. A reader has no `draft`."""

    def __init__(
        self,
        coder: Coder,
        shape: tuple[int, ...],
        seen: np.ndarray | None,
        header: Header,
        draft: Draft | None = None,
    ) -> None:
        self._coder, self._shape, self._seen, self._header, self._draft = coder, shape, seen, header, draft

    def code(self, bases: Bases | None, k: int | None = None) -> Coded:
        """With `k`, the samples come from the first k components of the bands alone."""
        dtype, draft = self._header.dtype, self._draft
        narrowed = None if draft is None else draft.promise.samples.dtype != dtype
        if dtype == np.float64 and self._coder.flag(narrowed):
            self._header = replace(self._header, dtype=np.dtype(np.float32))
        coded = self._code_samples(bases, k)
        with np.errstate(invalid="ignore"):  # Signalling NaNs.
            return coded._replace(samples=coded.samples.astype(dtype, copy=False))

    def _code_samples(self, bases: Bases | None, k: int | None) -> Coded:
        numbering, layout = self._code_layout()
        kept: tuple[int, ...] = ()
        if not layout.top:
            numbers = np.zeros(self._shape)
        elif layout.gain:
            numbers, kept = self._code_pca_layer(layout, bases, k)
            if k is not None and any(count > k for count in kept[:-2]):
                return Coded(
                    samples_of(numbering, numbers * 2.0**layout.plain_bits, self._header), layout, kept
                )
            if layout.step:
                self._code_corrections(numbers, layout)
        else:
            numbers = self._code_interpolation(layout)
        samples = self._code_plain_bits(numbers, numbering, layout)
        code_repairs(
            self._coder, samples, self._seen_places, None if self._draft is None else self._draft.promise
        )
        return Coded(samples, layout, kept)

    def _code_layout(self) -> tuple[Numbering, Layout]:
        coder, draft = self._coder, self._draft
        coder.topic = "layout"
        numbering = code_numbering(coder, self._shape, None if draft is None else draft.numbering)
        fields = code_wide(coder, len(Layout._fields), None if draft is None else np.array(draft.layout))
        layout = Layout(*fields.tolist())
        limits = Layout(
            1 << NUMBER_BITS, 65 - NUMBER_BITS, 1 << 32, 1 << 48, 1 << NUMBER_BITS, len(REACHES), 64
        )
        require(((fields >= 0) & (fields < limits)).all(), "its layout is out of range")
        require(
            self._header.dtype.kind == "f" or not isinstance(numbering, Cells), "it has cells but no floats"
        )
        return numbering, layout

    def _code_pca_layer(
        self, layout: Layout, bases: Bases | None, k: int | None
    ) -> tuple[np.ndarray, tuple[int, ...]]:
        require(bases, "it lacks the bases of its PCA layer")
        assert bases
        self._coder.topic, axes = "coefficients", len(self._shape)
        known = None if self._draft is None else self._draft.prediction
        assert not isinstance(known, Source)
        coefficients = transform.code_coefficients(self._coder, self._shape, bases, known)
        numbers = transform.rebuild(coefficients[(slice(k),) * (axes - 2)], self._shape, bases.axes)
        if layout.gain != FINE * GAIN_UNIT:
            numbers *= layout.gain / (FINE * GAIN_UNIT)
            np.rint(numbers, out=numbers)
        numbers += layout.mean
        return numbers.clip(0, layout.top, out=numbers), coefficients.shape[:axes]

    def _code_corrections(self, numbers: np.ndarray, layout: Layout) -> None:
        self._coder.topic = "corrections"
        flat, where, area = numbers.ravel(), self._seen_places(), math.prod(self._shape[-2:])
        sizes = np.full(len(flat) // area, area)
        if self._seen is not None:
            sizes = np.count_nonzero(self._seen.reshape(-1, area), axis=1)
        known = None
        if self._draft:
            known = self._draft.numbers.ravel()[where] - flat[where]
            np.rint(np.divide(known, layout.step, out=known), out=known)
        corrections = transform.code_corrections(self._coder, sizes, known)
        corrections *= layout.step
        flat[where] += corrections
        flat.clip(0, layout.top, out=flat)

    def _code_interpolation(self, layout: Layout) -> np.ndarray:
        require(layout.step, "its layout is out of range")
        self._coder.topic = "corrections"
        source = None if self._draft is None else self._draft.prediction
        assert not isinstance(source, Coefficients)
        seen = np.ones(self._shape, bool) if self._seen is None else self._seen
        interpolator = Interpolator(
            self._coder, layout.top, Method(layout.step, layout.reach, layout.refinement), source
        )
        numbers = interpolator.code(seen.reshape(-1, *self._shape[-2:]))
        return np.fmax(numbers, 0, out=numbers).reshape(self._shape)

    def _code_plain_bits(self, numbers: np.ndarray, numbering: Numbering, layout: Layout) -> np.ndarray:
        """Completes the numbers, and gives their samples."""
        coder, draft, dtype = self._coder, self._draft, self._header.dtype
        coder.topic = "plain bits"
        if isinstance(numbering, Cells):
            where, spare = self._seen_places(), numbering.spare_bits
            keys, widths = cell_keys(numbering, numbers.ravel(), dtype)
            known = (
                None
                if draft is None
                else keys_of(draft.promise.samples).ravel()[where] - keys[where] >> spare
            )
            keys[where] += code_bits(coder, widths[where], known) << spare
            return samples_of_keys(keys, dtype).reshape(self._shape)
        if layout.plain_bits:
            where, whole = self._seen_places(), numbers.astype(np.int64).ravel() << layout.plain_bits
            known = None if draft is None or draft.plain is None else draft.plain.ravel()[where]
            whole[where] |= code_bits(coder, np.full(len(whole[where]), layout.plain_bits), known)
            numbers = whole.reshape(self._shape)
        return samples_of(numbering, numbers, self._header)

    def _seen_places(self) -> slice | np.ndarray:
        return slice(None) if self._seen is None else np.flatnonzero(self._seen)
