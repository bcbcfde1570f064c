"""Reports as text."""

from pca_image.files.messages import counted, printable, size_text
from pca_image.files.report import Report


def kind_of_image(report: Report) -> str:
    """Like "768 x 512, RGB + alpha, uint8"."""
    colours = report.channels - report.alpha
    bands = {1: "grey", 3: "RGB"}.get(colours, counted(colours, "band")) + " + alpha" * report.alpha
    return f"{report.width} x {report.height}, {bands}, {report.dtype}"


def figures(report: Report) -> str:
    psnr = report.psnr_status if report.psnr_db is None else f"{report.psnr_db:.2f} dB"
    if report.psnr_db is not None and report.psnr_peak != 255:
        psnr += f" (peak {report.psnr_peak:g})"
    variance = "not measured" if report.retained_variance is None else f"{report.retained_variance:.3%}"
    return f"compression ratio {report.compression_ratio:.2f}, PSNR {psnr}, retained variance {variance}"


def size_change(before: int, after: int) -> str:
    return f"{size_text(before)} -> {size_text(after)}"


def conversion_text(report: Report, *, should_shrink: bool) -> str:
    sizes = size_change(report.source_bytes, report.output_bytes)
    if should_shrink:
        sizes += f", {report.bits_per_pixel:.3f} bits per pixel"
    notes = list(report.notes)
    if should_shrink and report.output_bytes > report.source_bytes:
        notes.insert(0, "the file grew: the .pca is larger than its source")
    lines = [f"{report.input} -> {report.output}", f"{kind_of_image(report)}: {sizes}", figures(report)]
    return "\n  ".join(map(printable, lines + [f"note: {note}" for note in notes]))
