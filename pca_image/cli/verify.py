"""`pca-image verify`."""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from pca_image.cli import FAILED, options
from pca_image.errors import OptionError
from pca_image.files.messages import counted, printable

if TYPE_CHECKING:
    from pca_image.files.archive.verifying import Verification
    from pca_image.files.report import Report


@click.command("verify", short_help="Check a store for damage, and whether its originals can go.")
@click.argument("paths", metavar="[SOURCE...] STORE", nargs=-1, required=True)
@options.jobs
@options.max_pixels
@options.as_json
@options.quiet
def command(paths: tuple[str, ...], jobs: int | None, max_pixels: int, as_json: bool, quiet: bool) -> None:
    """Check that every file in SOURCE has an intact output in STORE, made from that very file.

    Without a SOURCE, it checks STORE for damage. It looks in subfolders too, and writes nothing. If
    anything is missing, changed or damaged, the exit status is 1.

    \b
    Examples:
      pca-image verify photos store
      pca-image verify store
      pca-image verify photo.png photo.pca
    """
    from pca_image.files.archive.verifying import OK, Verification
    from pca_image.processes import forking

    if "" in paths:
        raise OptionError("a file name is empty")
    *sources, store = map(Path, paths)
    verification, findings = Verification(sources, store), []
    with forking(), closing(verification.findings(jobs, quiet, max_pixels)) as coming:
        for found in coming:
            findings.append(found)
            if as_json:
                click.echo(json.dumps(found))
            elif found.status != OK:
                files = " -> ".join(filter(None, [found.input, found.output]))
                click.echo(printable(f"{found.status}: {files}: {found.reason}"))
    if not findings:
        raise click.ClickException(f"{store}: holds no .pca files, and is no archive")
    sound = all(found.status == OK for found in findings)
    if not quiet:
        click.echo("\n  ".join(map(printable, _summary(findings, verification))), err=as_json)
        if sources:
            verdict = "The originals can go." if sound else "Keep the originals."
            click.echo(verdict, err=as_json)
    sys.exit(0 if sound else FAILED)


def _summary(findings: "list[Report]", verification: "Verification") -> Iterator[str]:
    from pca_image.cli.reports import largest_error_text
    from pca_image.files.archive import attributes
    from pca_image.files.archive.verifying import OK, STATUSES

    counts = Counter(found.status for found in findings)
    statuses = [f"{counts[status]} {status}" for status in STATUSES if counts[status] or status == OK]
    yield f"{counted(len(findings), 'file')} checked: {', '.join(statuses)}"
    if lossy := [found for found in findings if found.psnr_db is not None]:
        worst = min(lossy, key=lambda found: found.psnr_db)
        yield f"{counted(len(lossy), 'picture')} stored with loss, which will not come back exactly"
        yield f"worst PSNR {worst.psnr_db:.2f} dB{largest_error_text(worst.largest_error)}: {worst.output}"
    if left_out := Counter(name for found in findings for name in found.left_out):
        yield "not stored: " + ", ".join(f"{name} of {counted(n, 'file')}" for name, n in left_out.items())
    if not attributes.CAN_BE_READ:
        yield "extended attributes, such as a file manager's tags, are not stored on this system"
    yield from (f"skipped, as it holds no data: {path}" for path in verification.skipped)
    if verification.unchecked:
        yield f"{counted(verification.unchecked, 'other file')} in the store had no checksum to check"
    if verification.holder:
        yield f"the store lies within {verification.holder}: do not delete that folder as a whole"
