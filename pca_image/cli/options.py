"""Options that several commands share."""

from collections.abc import Callable
from typing import Any

import click

from pca_image.limits import MAX_PIXELS

Command = Callable[..., Any]

as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
force = click.option("-f", "--force", is_flag=True, help="Overwrite existing outputs, but never an input.")
frame = click.option(
    "--frame", type=click.IntRange(min=0), metavar="N", help="Which frame or page to take, from 0."
)
jobs = click.option(
    "-j", "--jobs", type=click.IntRange(min=1), metavar="N", help="Cores to use.  [default: all]"
)
max_pixels = click.option(
    "--max-pixels",
    type=click.IntRange(min=1),
    default=MAX_PIXELS,
    metavar="N",
    help=f"Refuse larger images.  [default: {MAX_PIXELS:,}]",
)
metadata = click.option(
    "--metadata",
    type=click.Choice(["safe", "all", "none"]),
    default="safe",
    show_default=True,
    help="safe keeps resolution, capture date and copyright, but no location. Colour tags always stay.",
)
quiet = click.option("--quiet", is_flag=True, help="Print errors only.")
recursive = click.option("-r", "--recursive", is_flag=True, help="Look in subfolders too.")
skip_existing = click.option(
    "--skip-existing", is_flag=True, help="Resume: leave out the inputs that are done."
)
cluster = click.option("--cluster", metavar="ADDRESS", help="Run on this dask.distributed scheduler.")


def batch_options(command: Command) -> Command:
    """The inputs, and the options that `compress` and `decompress` have in common."""
    for option in reversed([recursive, force, skip_existing, jobs, cluster, max_pixels, as_json, quiet]):
        command = option(command)
    return click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)(command)
