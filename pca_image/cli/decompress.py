"""`pca-image decompress`."""

from functools import partial

import click

from pca_image.cli import options
from pca_image.errors import OptionError


@click.command("decompress", short_help="Turn .pca files back into images.")
@click.option("-o", "--output", metavar="OUT", help="A file, a folder, or - for standard output.")
@click.option(
    "-k",
    "--components",
    "k",
    type=click.IntRange(min=1),
    metavar="N",
    help="Use the first N components of each patch, or of a cube's spectra.",
)
@click.option(
    "--format",
    metavar="EXTENSION",
    help="original, png, tiff, jpg, webp, avif, heic, jp2, bmp, gif, ppm, pgm, pbm, pam or npy.  "
    "[default: OUT's extension; else png, or tiff for maps and what PNG cannot hold]",
)
@click.option("--region", metavar="X,Y,WIDTH,HEIGHT", help="Decode this rectangle alone.")
@click.option(
    "--salvage", is_flag=True, help="Give the intact tiles of a damaged file, and name the lost ones."
)
@options.batch_options
def command(
    inputs: tuple[str, ...],
    output: str | None,
    k: int | None,
    format: str | None,
    region: str | None,
    salvage: bool,
    recursive: bool,
    force: bool,
    skip_existing: bool,
    jobs: int | None,
    cluster: str | None,
    max_pixels: int,
    as_json: bool,
    quiet: bool,
) -> None:
    """Decompress .pca files, or those in folders. INPUT may be - for standard input.

    \b
    Examples:
      pca-image decompress photo.pca               writes photo.decoded.png
      pca-image decompress photo.pca -o photo.jpg
      pca-image decompress photo.pca -k 4 -o four-components.png
      pca-image decompress big.pca --region 0,0,256,256
      pca-image decompress -r store -o photos-again --format original
    """
    from pca_image.cli.running import archive_written_to, check_overwriting, run_and_report
    from pca_image.files.archive.index import is_archive
    from pca_image.files.batch.discovery import is_pca
    from pca_image.files.batch.jobs import Outputs, Runner, output_is_original, run_plan
    from pca_image.files.batch.plan import PIPE, is_batch, make_plan, output_folder
    from pca_image.files.decompressing import decompressed
    from pca_image.files.format_choice import ORIGINAL, check_output_name, chosen_format, ending_of
    from pca_image.files.parts import checked_region

    check_overwriting(force, skip_existing)
    folder = output_folder(inputs, output)
    format = chosen_format(format, None if folder else output)
    ending_for = partial(ending_of, format=format, is_beside=not folder, max_pixels=max_pixels)
    part = None if region is None else checked_region(region)
    convert = partial(decompressed, format=format, k=k, region=part, salvage=salvage, max_pixels=max_pixels)
    runner = Runner(jobs, cluster, quiet)
    if format == ORIGINAL and folder and is_batch(inputs) and not {PIPE, ""} & {*inputs, output}:
        from pca_image.files.archive.restoring import Restoration

        restoration = Restoration(inputs, folder, recursive, ending_for)
        plan = restoration.plan
        outcomes = restoration.run(convert, runner, Outputs(plan, force, skip_existing), salvage)
        hints = [f"earlier versions stay in {path}; name it to restore them" for path in restoration.earlier]
    else:
        plan = make_plan(
            inputs,
            output,
            recursive=recursive,
            wanted=is_pca,
            wanted_name=".pca files",
            ending_for=ending_for,
        )
        if output and not folder:
            check_output_name(output, plan.jobs[0].source, format, max_pixels)
        if plan.is_batch and not output and (store := archive_written_to(plan)):
            raise OptionError(f"{store} is an archive; to restore it, add -o FOLDER --format original")
        outcomes = run_plan(plan, convert, runner, Outputs(plan, force, skip_existing), output_is_original)
        has_copies = any(map(is_archive, {path.parent for path in plan.skipped}))
        hints = ["--format original with -o brings back an archive's other files too"] * has_copies
    run_and_report(plan, outcomes, as_json=as_json, quiet=quiet, hints=hints)
