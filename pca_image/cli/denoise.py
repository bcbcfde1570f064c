"""`pca-image denoise`."""

import click

from pca_image.cli import figure_options, options
from pca_image.files.messages import about_file, printable


@click.command("denoise", short_help="Remove noise by shrinking weak components.")
@click.argument("image", metavar="IMAGE")
@click.option("-o", "--output", required=True, metavar="OUT", help="Its extension gives the format.")
@click.option(
    "--sigma",
    type=click.FloatRange(min=0),
    metavar="S",
    help="The noise's standard deviation, in sample values.  [default: measured]",
)
@figure_options.no_data
@options.metadata
@options.frame
@options.force
@options.jobs
@options.max_pixels
@options.quiet
def command(
    image: str,
    output: str,
    sigma: float | None,
    no_data: float | None,
    metadata: str,
    frame: int | None,
    force: bool,
    jobs: int | None,
    max_pixels: int,
    quiet: bool,
) -> None:
    """Remove white noise by PCA on overlapping patches. The smallest eigenvalues give its level.

    \b
    Examples:
      pca-image denoise noisy.png -o clean.png
      pca-image denoise noisy.png -o clean.png --sigma 25
    """
    from pca_image.analysis.denoising.denoise import denoise
    from pca_image.analysis.reading import declaring, with_bands
    from pca_image.files.batch.progress import QUIET_SECONDS, ProgressBar
    from pca_image.files.decompressing import read_any
    from pca_image.files.formats.output_formats import chosen_extension, output_format
    from pca_image.files.formats.writing import write_image
    from pca_image.files.output import check_output

    extension = chosen_extension(None, output)
    check_output(output, force=force, inputs=[image])
    picture = declaring(read_any(image, frame=frame, max_pixels=max_pixels, metadata=metadata), no_data)
    with about_file(image), ProgressBar("tile", quiet=quiet, delay=QUIET_SECONDS) as bar:
        if extension:  # Before the long work.
            output_format(extension).check_holds(
                picture.pixels.shape, picture.pixels.dtype, picture.alpha, picture.tags
            )
        result = denoise(
            picture.bands,
            sigma,
            alpha=picture.alpha,
            no_data=picture.no_data,
            threads=jobs,
            max_pixels=max_pixels,
            progress=bar,
        )
    notes = write_image(with_bands(picture, result.pixels), output, force=force, inputs=[image])
    if not quiet:
        lines = [
            f"{image} -> {output}",
            f"noise sigma {result.sigma:.4g}, {'measured' if sigma is None else 'as given'}",
        ]
        click.echo("\n  ".join(map(printable, lines + [f"note: {note}" for note in picture.notes + notes])))
