"""`pca-image compress`."""

import os
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from pca_image.cli import options
from pca_image.errors import OptionError

if TYPE_CHECKING:
    from pca_image.files.batch.plan import Plan


def _number(text: str) -> float:
    """A float cannot hold every 64-bit whole number."""
    for kind in int, float:
        with suppress(ValueError):
            return kind(text)
    raise ValueError(f"{text!r} is not a number; give it in the samples' own units.")


@click.command("compress", short_help="Turn images or folders into .pca files.")
@click.option("-o", "--output", metavar="OUT", help="A file, a folder, or - for standard output.")
@click.option(
    "-q", "--quality", type=float, metavar="1..100", help="Higher is finer and larger.  [default: 75]"
)
@click.option("--psnr", type=float, metavar="DB", help="Reach this PSNR with the fewest bytes.")
@click.option("--size", metavar="SIZE", help="Stay within this file size, like 50kB or 1.5MB.")
@click.option("--ratio", type=float, metavar="R", help="Stay within raw pixel bytes / R.")
@click.option("--lossless", is_flag=True, help="Every sample comes back bit for bit.")
@click.option(
    "--max-error", type=_number, metavar="E", help="No sample changes by more than E, in its own units."
)
@click.option(
    "--no-data", type=_number, metavar="V", help="Samples equal to V stay so, and count in no figure."
)
@click.option("--effort", type=int, default=5, metavar="1..9", show_default=True, help="How hard to search.")
@click.option(
    "--tune",
    type=click.Choice(["psnr", "perceptual"]),
    default="psnr",
    show_default=True,
    help="perceptual keeps more faint texture, at a lower PSNR; --archive chooses it.",
)
@click.option("-k", "--components", "k", type=int, metavar="K", help="Textbook PCA: K components a channel.")
@click.option("--variance", type=float, metavar="SHARE", help="Textbook PCA: retain this share, like 0.95.")
@click.option("--patch", metavar="SHAPE", help="Textbook patch shape: 8, 8x16 or row.  [default: 8]")
@click.option("--solver", type=click.Choice(["eigh", "svd"]), help="Textbook solver.  [default: eigh]")
@click.option(
    "--color",
    type=click.Choice(["pca", "rgb"]),
    default="pca",
    show_default=True,
    help="Code the image's colour components, or its bands as they are.",
)
@click.option("--no-fit", is_flag=True, help="Use the built-in bases alone, to see what fitting gains.")
@options.metadata
@options.frame
@click.option(
    "--archive", is_flag=True, help="Store every file, with all metadata, so that OUT can replace the input."
)
@options.batch_options
def command(
    inputs: tuple[str, ...],
    output: str | None,
    archive: bool,
    recursive: bool,
    force: bool,
    skip_existing: bool,
    jobs: int | None,
    cluster: str | None,
    as_json: bool,
    quiet: bool,
    metadata: str,
    frame: int | None,
    max_pixels: int,
    no_fit: bool,
    **codec: Any,
) -> None:
    """Compress images, or the images in folders, to .pca files. INPUT may be - for standard input.

    By default only ordinary pictures lose anything. Masks, deep samples, cubes and stacks are exact.

    \b
    Examples:
      pca-image compress photo.png                 writes photo.pca
      pca-image compress photo.png --size 50kB
      pca-image compress cube.npy --max-error 2
      pca-image compress photo.png -k 16 --patch 8 -o textbook.pca
      pca-image compress -r photos -o store --archive
    """
    from pca_image.cli.running import check_overwriting, run_and_report
    from pca_image.codec.options import BOUNDS, TARGETS, TEXTBOOK, Options
    from pca_image.files.batch.jobs import Outputs, Runner, output_is_from_source, run_plan
    from pca_image.files.compressing import compressed

    check_overwriting(force, skip_existing)
    chosen, runner = Options(**codec, fit=not no_fit), Runner(jobs, cluster, quiet, sends_sidecars=True)
    report = partial(run_and_report, as_json=as_json, quiet=quiet)
    if archive:
        from pca_image.files.archive import storing

        if frame is not None or (_is_given("metadata") and metadata != "all"):
            raise OptionError("--archive keeps all of each file; leave out --metadata and --frame")
        if not (_is_given("tune") or chosen.textbook or chosen.psnr or chosen.bound is not None):
            chosen = replace(chosen, tune="perceptual")
        plan = storing.plan_archive(inputs, output)
        convert = partial(compressed, options=chosen, metadata="all", archive=True, max_pixels=max_pixels)
        target = " ".join(
            f"{name}={codec[name]}" for name in (*BOUNDS, *TARGETS, *TEXTBOOK) if _is_given(name)
        )
        hints = ["run pca-image verify before you delete any original"]
        return report(plan, storing.archive(plan, convert, runner, force, target), hints=hints)
    plan = _plan(inputs, output, recursive, is_rerun=force or skip_existing)
    convert = partial(compressed, options=chosen, metadata=metadata, frame=frame, max_pixels=max_pixels)
    is_its_output = partial(output_is_from_source, frame=frame, max_pixels=max_pixels)
    outcomes = run_plan(plan, convert, runner, Outputs(plan, force, skip_existing), is_its_output)
    hints = ["--archive copies the other files too"] if any(map(os.path.isfile, plan.skipped)) else []
    report(plan, outcomes, hints=hints)


def _is_given(option: str) -> bool:
    return click.get_current_context().get_parameter_source(option) != click.core.ParameterSource.DEFAULT


def _plan(inputs: tuple[str, ...], output: str | None, recursive: bool, is_rerun: bool) -> "Plan":
    from pca_image.cli.running import archive_written_to
    from pca_image.files.batch.discovery import is_image
    from pca_image.files.batch.naming import check_pca_name
    from pca_image.files.batch.plan import make_plan, output_folder

    folder = output_folder(inputs, output)
    if output and not folder:
        check_pca_name(output, inputs[0])
    plan = make_plan(
        inputs,
        output,
        recursive=recursive,
        wanted=is_image,
        wanted_name="images",
        ending_for=lambda _: ".pca",
    )
    if not (output or plan.is_batch) and plan.jobs[0].output == plan.jobs[0].source:
        raise click.ClickException(f"{inputs[0]}: is a .pca file already; decompress turns it into an image")
    if (folder or plan.is_batch) and not is_rerun and (store := archive_written_to(plan)):
        raise click.ClickException(
            f"{store} is an archive; add --archive to bring it up to date, "
            "or --skip-existing or -f to write plain outputs into it"
        )
    return plan
