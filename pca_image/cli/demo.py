"""`pca-image demo`."""

from contextlib import nullcontext
from pathlib import Path

import click

from pca_image.cli import options

MAX_DEMO_PIXELS = 120_000_000
USUAL_PORT = 8722  # The same on every computer, so that a lecturer's address works on a student's.


@click.command("demo", short_help="Open a lesson on PCA compression in the browser.")
@click.argument("image", required=False)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help=f"Listen here.  [default: {USUAL_PORT}, or else any free port]",
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@options.frame
@click.option(
    "--max-pixels",
    type=click.IntRange(min=1),
    default=MAX_DEMO_PIXELS,
    metavar="N",
    help=f"Refuse a larger IMAGE or upload.  [default: {MAX_DEMO_PIXELS:,}]",
)
def command(
    image: str | None, port: int | None, no_browser: bool, frame: int | None, max_pixels: int
) -> None:
    """Open a lesson in the browser that shows, step by step, how PCA compresses IMAGE or a sample.

    The page is served to this computer alone, and loads nothing from the internet.

    \b
    Examples:
      pca-image demo
      pca-image demo photo.jpg
      pca-image demo scan.tiff --frame 2
      pca-image demo --port 8000 --no-browser
    """
    if frame is not None and image is None:
        raise click.UsageError("--frame needs an IMAGE.")

    from pca_image.demo.app import create_app
    from pca_image.demo.images import lesson_image
    from pca_image.web.server import address_of, listen, private_link, serve

    own = lesson_image(image, Path(image).name, frame=frame, max_pixels=max_pixels) if image else None
    server = listen(create_app(own, max_pixels), port, USUAL_PORT)
    # The image's id is all that keeps it from other users, so it stays off the browser's command line.
    address = address_of(server) + (f"#/axes?image={own.id}" if own else "")
    click.echo(f"The lesson is at {address}\nPress Ctrl+C to stop.")
    with private_link(address) if own else nullcontext(address) as link:
        serve(server, None if no_browser else link)
