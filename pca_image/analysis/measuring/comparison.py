"""`compare`: the report of how two pictures differ."""

import math
import os
from collections.abc import Sequence
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from pca_image.analysis.display import Tones
from pca_image.analysis.measuring.common_terms import comparable
from pca_image.analysis.measuring.damage import Place, Sliver, worst_place
from pca_image.analysis.measuring.metrics import (
    METRIC_LABELS,
    MS_SSIM,
    SSIM,
    SSIMULACRA2,
    Errors,
    Reference,
    chosen_metrics,
    colour_bands,
    error_map,
)
from pca_image.analysis.missing import is_missing
from pca_image.analysis.reading import band_name, picture_from
from pca_image.analysis.saving import FORMATS
from pca_image.errors import OptionError
from pca_image.files.messages import about_file, counted
from pca_image.files.output import StrPath, check_output, write_atomically
from pca_image.files.picture import Picture
from pca_image.files.report import Report
from pca_image.limits import MAX_PIXELS
from pca_image.workers import default_float_errors


@default_float_errors
def compare(
    original: Any,
    other: Any,
    output: StrPath | None = None,
    *,
    ms_ssim: bool = False,
    ssimulacra2: bool = False,
    no_data: float | None = None,
    band: int | None = None,
    window: Sequence[float] | None = None,
    captions: bool = True,
    frame: int | None = None,
    force: bool = False,
    max_pixels: int = MAX_PIXELS,
) -> Report:
    """Measures how far `other` is from `original`. Each is an array, a path, or the bytes of a `.pca` file.

    The report is what `pca-image compare --json` prints, with keys like `psnr_db`, `ssim` and
    `largest_error`. `output` names a PNG, SVG or PDF figure. It shows the worst place, in the `band`
    and the `window` (low, high) that reveal it unless you choose them.
    """
    paths = [os.fspath(each) if isinstance(each, str | os.PathLike) else None for each in (original, other)]
    inputs, format = list(filter(None, paths)), Path(output or "").suffix.lower().removeprefix(".")
    if output is not None:
        if format not in FORMATS:
            raise OptionError(
                f"the figure's name must end in .png, .svg or .pdf, unlike {os.fspath(output)!r}"
            )
        check_output(output, force=force, inputs=inputs)
    if window is not None and not (len(window) == 2 and -math.inf < window[0] < window[1] < math.inf):
        raise OptionError(f"the window must be a low and a higher value, not {window!r}")
    pictures = [picture_from(source, frame, max_pixels, no_data) for source in (original, other)]
    with about_file(paths[1] or ""):
        first, second = comparable(*pictures)
    if band is not None and not (isinstance(band, Integral) and 0 <= band < first.colours):
        raise OptionError(f"band must be from 0 to {first.colours - 1}, not {band!r}")

    samples = colour_bands(second)
    reference = Reference(first, samples)
    errors = reference.errors(samples)
    place = worst_place(reference, samples, band) if errors.largest.any() or output else None
    metrics = chosen_metrics(True, ms_ssim, ssimulacra2)
    report = Report(original=paths[0], other=paths[1], **_report(reference, second, errors, place, metrics))
    if output is not None and place:
        from pca_image.analysis.figures.slide import render
        from pca_image.analysis.measuring.side_by_side import SideBySide

        names = [Path(path or name).name for path, name in zip(paths, ("Original", "Other"), strict=True)]
        tones = None if window is None else Tones(window[0], window[1])
        figure = SideBySide(reference, second, errors, place, names, tones)
        text = figures_of(report) + (f"\nValues {window_of(report)}" if report.window else "")
        data = render(partial(figure.draw, text=text), format, captions)
        write_atomically(output, data, force=force, inputs=inputs)
    return report


def _report(
    reference: Reference, other: Picture, errors: Errors, place: Place | None, metrics: Sequence[str]
) -> Report:
    original = reference.picture
    notes = list(dict.fromkeys(original.notes + other.notes))
    notes += filter(None, map(reference.refusal, metrics))
    missing = is_missing(reference.samples, original.no_data)
    changed = int(np.count_nonzero(missing != is_missing(colour_bands(other), original.no_data)))
    if changed:
        notes.append(f"{counted(changed, 'sample')} missing in one of the two alone")
    is_exact = not errors.largest.any() and np.array_equal(original.pixels, other.pixels, equal_nan=True)
    alpha_error = error_map(original.bands[..., -1], other.bands[..., -1]).max() if original.alpha else None
    if not (is_exact or errors.largest.any() or changed or alpha_error):
        notes.append("they differ only in samples that are missing, or hidden by alpha")
    if reference.counts_hidden and errors.largest.any():
        visible = Reference(original, colour_bands(other), visible=True).errors(colour_bands(other))
        psnr = f"PSNR {visible.psnr_db:.2f} dB" if visible.largest.any() else "no error"
        notes.append(f"the colour under alpha 0 counts too; the visible pixels alone have {psnr}")
    return Report(
        width=original.width,
        height=original.height,
        channels=original.channels,
        shape=list(original.pixels.shape),
        alpha=original.alpha,
        dtype=original.pixels.dtype.name,
        psnr_db=errors.psnr_db if math.isfinite(errors.psnr_db) else None,
        psnr_peak=reference.peak,
        psnr_status="exact" if is_exact else "measured" if errors.squares.any() else "not exact",
        **{
            name: reference.score(name, other) if name in metrics else None
            for name in (SSIM, MS_SSIM, SSIMULACRA2)
        },
        largest_error=float(errors.largest.max()),
        largest_alpha_error=None if alpha_error is None else float(alpha_error),
        missing_samples=int(np.count_nonzero(missing)),
        missing_changed=changed,
        worst_place=_place_report(original, place) if place and errors.largest.any() else None,
        window=_window_report(place.sliver) if place and place.sliver else None,
        bands=[
            Report(
                name=band_name(original, band),
                psnr_db=20 * math.log10(reference.peak / rms) if rms else None,
                rms_error=rms,
                largest_error=largest,
                deviation=deviation,
            )
            for band, (rms, largest, deviation) in enumerate(
                zip(errors.rms.tolist(), errors.largest.tolist(), reference.deviations.tolist(), strict=True)
            )
        ],
        notes=notes,
    )


def _place_report(original: Picture, place: Place) -> Report:
    return Report(
        x=place.columns.start,
        y=place.rows.start,
        width=place.columns.stop - place.columns.start,
        height=place.rows.stop - place.rows.start,
        band=place.band if original.colours > 1 else None,
        rms_error=place.rms_error,
    )


def _window_report(sliver: Sliver) -> Report:
    return Report(low=sliver.tones.low, high=sliver.tones.high, share=sliver.share, psnr_db=sliver.psnr_db)


def figures_of(report: Report) -> str:
    """The figures of the whole image, in one line."""
    if report.psnr_db is not None:
        parts = [f"PSNR {report.psnr_db:.2f} dB (peak {report.psnr_peak:g})"]
    else:
        parts = ["PSNR exact" if report.psnr_status == "exact" else "not exact"]
    for name, digits in (SSIM, 4), (MS_SSIM, 4), (SSIMULACRA2, 1):
        if report[name] is not None:
            parts.append(f"{METRIC_LABELS[name]} {report[name]:.{digits}f}")
    parts.append(f"largest error {report.largest_error:g}")
    if report.largest_alpha_error:
        parts.append(f"and {report.largest_alpha_error:g} in alpha")
    return ", ".join(parts)


def window_of(report: Report) -> str:
    """What is left of a subject that lies in a sliver of the range."""
    window, band = report.window, report.worst_place.band
    samples = "the samples" if band is None else report.bands[band].name
    span = f"from {window.low:zg} to {window.high:zg}"
    return f"{span}, {window.share:.0%} of {samples}, have a PSNR of {window.psnr_db:.1f} dB in that window"
