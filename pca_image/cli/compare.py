"""`pca-image compare`."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from pca_image.cli import figure_options, options
from pca_image.files.messages import printable

if TYPE_CHECKING:
    from pca_image.files.report import Report

MOST_LISTED_BANDS = 8


def _window(_: click.Context, __: click.Parameter, text: str | None) -> tuple[float, ...] | None:
    try:
        return None if text is None else tuple(map(float, text.split(",")))
    except ValueError:
        raise click.BadParameter(f"give two numbers, like 0,80, not {text!r}.") from None


@click.command("compare", short_help="Measure how two images differ, and show the worst place.")
@click.argument("original", metavar="ORIGINAL")
@click.argument("other", metavar="OTHER")
@click.option("-o", "--output", metavar="FIGURE", help="Draw both beside their error: a PNG, SVG or PDF.")
@figure_options.ms_ssim
@figure_options.ssimulacra2
@click.option("--band", type=int, metavar="N", help="The band to look at, from 0.  [default: the worst]")
@click.option(
    "--window",
    callback=_window,
    metavar="LOW,HIGH",
    help="The values drawn black and white.  [default: those that show the damage]",
)
@figure_options.captions
@figure_options.no_data
@options.frame
@options.force
@options.max_pixels
@options.as_json
def command(as_json: bool, **arguments: Any) -> None:
    """Measure how far OTHER is from ORIGINAL. Either may be a .pca file.

    \b
    Examples:
      pca-image compare photo.png photo.pca --ssimulacra2
      pca-image compare photo.png photo.jpg -o side-by-side.png
      pca-image compare ct.tif ct.pca -o brain.pdf --window 0,80
    """
    from pca_image.analysis.measuring.comparison import compare

    report = compare(**arguments)
    click.echo(json.dumps(report) if as_json else "\n  ".join(map(printable, _lines(report))))


def _lines(report: "Report") -> Iterator[str]:
    from pca_image.analysis.measuring.comparison import figures_of, window_of
    from pca_image.cli.reports import kind_of_image

    yield f"{report.other} against {report.original}"
    missing = f", {report.missing_samples:,} samples missing" if report.missing_samples else ""
    yield kind_of_image(report) + missing
    yield figures_of(report)
    if report.window:
        yield f"values {window_of(report)}"
    if place := report.worst_place:
        yield from _band_lines(report.bands)
        band = "" if place.band is None else f" in {report.bands[place.band].name}"
        yield (
            f"worst place: {place.width} x {place.height} at x {place.x}, y {place.y}{band}; "
            f"RMS error {place.rms_error:.4g}"
        )
    yield from (f"note: {note}" for note in report.notes)


def _band_lines(bands: "list[Report]") -> Iterator[str]:
    listed = [(band.name, band) for band in bands if len(bands) > 1]
    if len(bands) > MOST_LISTED_BANDS:
        ranked = sorted(bands, key=lambda band: band.rms_error)
        places = {"best": 0, "median": len(bands) // 2, "worst": -1}
        listed = [(f"{rank} of {len(bands)}, {ranked[at].name}", ranked[at]) for rank, at in places.items()]
    for name, band in listed:
        psnr = "no error" if band.psnr_db is None else f"PSNR {band.psnr_db:.2f} dB"
        share = f" ({band.rms_error / band.deviation:.0%} of its deviation)" if band.deviation else ""
        yield f"{name}: {psnr}, RMS error {band.rms_error:.4g}{share}, largest {band.largest_error:g}"
