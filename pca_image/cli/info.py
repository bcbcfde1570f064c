"""`pca-image info`."""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from pca_image.cli import FAILED, options, print_error
from pca_image.errors import FormatError
from pca_image.files.messages import counted, error_line, printable, size_text

if TYPE_CHECKING:
    from pca_image.files.report import Report


LISTED_CHANNELS = 4
LISTED_EIGENVALUES = 8
KIND_LABELS = {
    "cosines": "plain cosines",
    "reordered cosines": "cosines, reordered for this image",
    "built in": "built-in PCA bases",
    "fitted": "PCA bases fitted to this image",
    "separable": "the bases along each axis, below",
    "interpolation": "their neighbours (not PCA)",
    "LZMA": "repeats, in LZMA (not PCA)",
    "constant": "nothing: masks hold them",
}
MODE_LABELS = {
    "adaptive": "adaptive PCA",
    "textbook": "textbook PCA",
    "array": "array",
    "flat": "flat artwork (not PCA, but for any coefficients)",
}


@click.command("info", short_help="Show what .pca files store, and where their bytes went.")
@click.argument("files", metavar="FILE.pca...", nargs=-1, required=True)
@options.max_pixels
@options.as_json
def command(files: tuple[str, ...], max_pixels: int, as_json: bool) -> None:
    """Show what .pca files store, and where their bytes went. A FILE may be - for standard input.

    The text is a summary. --json has every channel, patch size and basis.

    \b
    Examples:
      pca-image info photo.pca
      pca-image info photo.pca --json
    """
    shown = 0
    for file in files:
        try:
            report = _report(file, max_pixels)
        except (FormatError, OSError) as error:
            print_error(error_line(error, file))
            continue
        click.echo(json.dumps(report) if as_json else "\n" * bool(shown) + "\n".join(_lines(report)))
        shown += 1
    if shown < len(files):
        sys.exit(FAILED)


def _report(file: str, max_pixels: int) -> "Report":
    from pca_image.files import opened
    from pca_image.files.batch.plan import source_of
    from pca_image.files.decompressing import read_pca
    from pca_image.files.report import Report

    _, data = read_pca(source_of(file), max_pixels)
    return Report(opened.open(data, max_pixels=max_pixels).info, input=file)


def _lines(report: "Report") -> Iterator[str]:
    from pca_image.cli.reports import figures, kind_of_image, rate_text

    yield printable(report.input)
    yield f"  {kind_of_image(report)}: {size_text(report.size_bytes)}, {rate_text(report)}"
    yield f"  {figures(report)}"
    step = f", step {report.step:.4g}" * (report.step != 1)
    tiles = counted(report.tiles, "tile")
    yield f"  {MODE_LABELS[report.mode]}{step}, {tiles}, format version {report.format_version}"
    if len(report.shape) > 2 and report.channels > 4:
        yield f"  shape {tuple(report.shape)}, axes {report.axes}"
    if report.no_data is not None:
        yield f"  no-data value: {report.no_data}"
    yield f"  metadata: {', '.join(report.metadata) or 'none'}"
    yield "bytes"
    for part, size_bytes in report.bytes.items():
        yield f"  {part:<16}{size_bytes:>12,}{size_bytes / report.size_bytes:>8.1%}"
    if report.basis_shares:
        by = "the basis of their patch" if report.channel_details else "what predicts them"
        yield f"samples, by {by}"
    for kind, share in report.basis_shares.items():
        yield f"  {KIND_LABELS[kind]:<36}{share:>8.1%}"
    for axis in report.axis_details:
        yield from _axis_lines(axis)
    if report.channel_details:
        yield from _channel_lines(report)


def _axis_lines(axis: dict[str, Any]) -> Iterator[str]:
    title, block, kept = (
        f"axis {axis['axis']}, of {axis['length']:,}:",
        axis["block"],
        axis["kept_components"],
    )
    if not (fitted := axis["fitted_components"]):
        yield f"{title} cosines in blocks of {block}, {kept} kept" if block > 1 else f"{title} as it is"
        return
    stored = f"{counted(fitted, 'component')} stored in {size_text(axis['bytes'])}"
    rest = f", and {kept - fitted} more at right angles to them" if kept > fitted else ""
    yield f"{title} PCA fitted to this array, {stored}{rest}"
    shares = [f"{100 * share:.3g}%" for share in axis["eigenvalues"]]
    shares[LISTED_EIGENVALUES:] = ["..."] if shares[LISTED_EIGENVALUES:] else []
    yield f"  eigenvalues, as shares of their sum: {', '.join(shares)}"


def _channel_lines(report: "Report") -> Iterator[str]:
    channels = report.channel_details
    kind = "colour PCA, fitted to this image" if report.colour_pca else "the bands as they are"
    yield f"channels: {kind}"
    listed = channels if len(channels) <= LISTED_CHANNELS else channels[: LISTED_CHANNELS - 1]
    for number, channel in enumerate(listed):
        yield f"  {f'channel {number}':<20}{_patches_text(channel['patch_sizes'])}"
    if rest := [size for channel in channels[len(listed) :] for size in channel["patch_sizes"]]:
        yield f"  {f'channels {len(listed)} to {len(channels) - 1}':<20}{_patches_text(rest)}"


def _patches_text(sizes: list[dict[str, Any]]) -> str:
    counts: Counter[str] = Counter()
    for size in sizes:
        counts[size["patch"]] += size["patches"]
    mean_k = sum(size["mean_k"] * size["patches"] for size in sizes) / counts.total()
    commonest = ", ".join(f"{count / counts.total():.0%} {patch}" for patch, count in counts.most_common(3))
    return f"{counts.total():>9,} patches, mean k {mean_k:6.2f}   {commonest}"
