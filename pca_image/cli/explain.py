"""`pca-image explain`."""

from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from pca_image.analysis.lists import ks_of
from pca_image.cli import figure_options, options
from pca_image.errors import OptionError
from pca_image.files.messages import about_file, printable

MOST_KS = 11


@click.command("explain", short_help="Draw teaching figures of PCA on an image, a cube or a folder.")
@click.argument("source", metavar="IMAGE_OR_FOLDER", type=Path)
@click.option("-o", "--output", required=True, type=Path, metavar="FOLDER", help="Where the figures go.")
@click.option(
    "-k",
    "--components",
    multiple=True,
    metavar="LIST",
    help="The values of k to rebuild with, such as 20 or 1,5,20.  [default: five rising ones]",
)
@click.option(
    "--patch", default="8", show_default=True, metavar="SHAPE", help="Textbook PCA's patches: 8, 8x16 or row."
)
@click.option(
    "-q",
    "--quality",
    type=click.FloatRange(1, 100),
    default=50,
    show_default=True,
    metavar="1..100",
    help="The quality of the adaptive codec's file.",
)
@click.option("--format", type=click.Choice(["png", "svg", "pdf"]), default="png", show_default=True)
@figure_options.captions
@figure_options.no_data
@options.frame
@options.recursive
@options.force
@options.max_pixels
@options.quiet
def command(
    source: Path,
    output: Path,
    components: tuple[str, ...],
    patch: str,
    quality: float,
    format: str,
    captions: bool,
    no_data: float | None,
    frame: int | None,
    recursive: bool,
    force: bool,
    max_pixels: int,
    quiet: bool,
) -> None:
    """Draw captioned slides, from patches and their covariance to what PCA gains.

    A cube gets its eigenspectra too. A folder of like-sized pictures gets eigenfaces instead.

    \b
    Examples:
      pca-image explain photo.png -o slides
      pca-image explain photo.png -o report --patch row -k 5,20,50 --no-captions --format pdf
      pca-image explain faces -o eigenfaces
    """
    from pca_image.analysis.reading import picture_from
    from pca_image.analysis.saving import check_folder, write_folder
    from pca_image.analysis.teaching.collection import Collection
    from pca_image.analysis.teaching.lecture import FOLDER_SLIDES, IMAGE_SLIDES, is_picture, render_slide
    from pca_image.analysis.teaching.subject import Subject
    from pca_image.files.batch.discovery import find_files
    from pca_image.files.batch.progress import QUIET_SECONDS, ProgressBar

    ks, inputs = ks_of(components), [source]
    subject: Any = None
    if len(ks) > MOST_KS:
        raise OptionError(f"a slide has room for {MOST_KS} values of k, not {len(ks)}")
    if source.is_dir():
        source_of = click.get_current_context().get_parameter_source
        if any(source_of(name) != ParameterSource.DEFAULT for name in ("patch", "quality", "no_data")):
            raise OptionError(
                "a folder's pictures are whole vectors, so --patch, -q and --no-data do not apply"
            )
        found = find_files([source], recursive=recursive, wanted=is_picture, output_folder=output)
        for failure in found.failures:
            raise failure
        inputs, slides = list(found.files), FOLDER_SLIDES
    else:
        with about_file(source):
            subject = Subject(
                picture_from(source, frame, max_pixels, no_data), patch, ks, quality, max_pixels
            )
        slides = {name: slide for name, slide in IMAGE_SLIDES.items() if slide.applies(subject)}
    slides = {f"{name}.{format}": slide for name, slide in slides.items()}
    check_folder(output, slides, force=force, inputs=inputs)

    files = {}
    with about_file(source):
        with ProgressBar("picture", quiet=quiet, delay=QUIET_SECONDS) as bar:
            subject = subject or Collection(inputs, ks, frame, max_pixels, bar)
        with ProgressBar("figure", quiet=quiet, delay=QUIET_SECONDS) as bar:
            for name, slide in slides.items():
                files[name] = render_slide(slide, subject, format, captions)
                bar(len(files), len(slides))
    write_folder(output, files, force=force, inputs=inputs)
    if not quiet:
        lines = [f"{output / name}: {slide.caption}" for name, slide in slides.items()]
        click.echo("\n".join(map(printable, lines + [f"note: {note}" for note in subject.notes])))
