"""Reports as text."""

import math

from pca_image.files.messages import counted, printable, size_text
from pca_image.files.report import COMPRESSED, COPIED, LINKED, Report

MOST_PICTURE_BANDS = 4


def kind_of_image(report: Report) -> str:
    """Like "768 x 512, RGB + alpha, uint8"."""
    if report.get("axes", "YX") not in ("YX", "YXS"):
        axes = "" if "Q" in report.axes else f" ({report.axes})"
        return f"{' x '.join(map(str, report.shape))}{axes}, {report.dtype}"
    colours = report.channels - report.alpha
    bands = {1: "grey", 3: "RGB"}.get(colours, counted(colours, "band")) + " + alpha" * report.alpha
    return f"{report.width} x {report.height}, {bands}, {report.dtype}"


def fidelity(report: Report) -> str:
    """Like "PSNR 37.83 dB, largest error 31"."""
    if report.psnr_db is None:
        return "exact" if report.psnr_status == "exact" else "PSNR not measured"
    peak = f" (peak {report.psnr_peak:g})" * (report.psnr_peak != 255)
    return f"PSNR {report.psnr_db:.2f} dB{peak}{largest_error_text(report.largest_error)}"


def largest_error_text(error: float | None) -> str:
    return "" if error is None else f", largest error {error:.6g}"


def figures(report: Report) -> str:
    share = report.retained_variance
    if share is not None and report.psnr_db is not None:
        share = min(share, 0.99999)  # A loss must not be rounded away.
    variance = "not measured" if share is None else f"{share:.3%}"
    ratio = f"compression ratio {report.compression_ratio:.2f} against raw samples"
    return f"{fidelity(report)}, retained variance {variance}, {ratio}"


def rate_text(report: Report) -> str:
    if report.channels > MOST_PICTURE_BANDS:
        return f"{report.bits_per_pixel / report.channels:.3f} bits per sample"
    return f"{report.bits_per_pixel:.3f} bits per pixel"


def size_change(before: int, after: int) -> str:
    return f"{size_text(before)} -> {size_text(after)}"


def saving(before: int, after: int, *, with_bytes: bool = False) -> str:
    """Rounded so as not to flatter."""
    percent, change = math.floor(100 * (before - after) / before), size_text(abs(before - after))
    if with_bytes:
        return f"grew by {change} ({-percent}%)" if after > before else f"{change} saved ({percent}%)"
    return f"grew by {-percent}%" if after > before else f"{percent}% saved"


def _sizes(report: Report) -> str:
    sizes = report.source_bytes, report.output_bytes
    return size_change(*sizes) + (f", {saving(*sizes)}" if report.action == COMPRESSED else "")


def conversion_text(report: Report) -> str:
    """All that there is to say of one file."""
    rate = f", {rate_text(report)}" * (report.action == COMPRESSED)
    lines = [
        f"{report.input} -> {report.output}: {_sizes(report)}",
        kind_of_image(report) + rate,
        figures(report),
    ]
    return "\n  ".join(map(printable, lines + [f"note: {note}" for note in report.notes]))


def conversion_line(report: Report) -> str:
    """One file of a batch. Its notes go into the summary."""
    if report.action == LINKED:
        news = f"a link to {report.link}"
    elif report.action == COPIED:
        news = f"{size_text(report.output_bytes)}, copied" + (f" ({report.reason})" if report.reason else "")
    else:
        news = f"{_sizes(report)}, {fidelity(report)}"
    return printable(f"{report.input} -> {report.output}: {news}")
