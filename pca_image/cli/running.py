"""What `compress` and `decompress` share: their checks, and printing what comes of each job."""

import json
import sys
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

import click

from pca_image.cli import FAILED, print_error
from pca_image.cli.reports import conversion_line, conversion_text
from pca_image.cli.summary import summary
from pca_image.errors import OptionError
from pca_image.files.archive.index import is_archive
from pca_image.files.batch.jobs import Outcomes
from pca_image.files.batch.plan import Plan
from pca_image.files.batch.progress import with_progress
from pca_image.files.messages import error_line, printable
from pca_image.files.report import DONE_BEFORE, Report
from pca_image.processes import forking


def run_and_report(
    plan: Plan, outcomes: Outcomes, *, as_json: bool, quiet: bool, hints: Sequence[str] = ()
) -> None:
    """`hints` end the summary."""
    reports: list[Report] = []
    failures: list[tuple[str, Exception]] = []
    echo = partial(click.echo, err=any(not job.output for job in plan.jobs))  # A pipe carries the file alone.

    def fail(name: str, error: Exception) -> None:
        print_error(error_line(error, name))
        failures.append((name, error))

    for failure in plan.failures:
        fail(failure.filename, failure)
    outcomes = with_progress(outcomes, len(plan.jobs), unit="file", quiet=quiet or not plan.is_batch)
    try:
        with forking(), closing(outcomes):
            for job, outcome in outcomes:
                if isinstance(outcome, Exception):
                    if not plan.is_batch:
                        raise outcome
                    fail(job.name, outcome)
                    continue
                reports.append(outcome)
                if outcome.action == DONE_BEFORE:
                    continue
                if as_json:
                    echo(json.dumps(outcome))
                elif not quiet:
                    echo(conversion_line(outcome) if plan.is_batch else conversion_text(outcome))
                if outcome.get("damage"):
                    click.echo(printable(f"warning: {job.name} is damaged: {outcome.damage}"), err=True)
    finally:  # An interrupted batch says how far it came.
        has_begun = plan.is_batch and (reports or failures or not plan.jobs)
        if not quiet and (has_begun or any(report.action == DONE_BEFORE for report in reports)):
            lines = [*summary(reports, plan.skipped, failures), *(f"note: {hint}" for hint in hints)]
            click.echo("\n  ".join(map(printable, lines)), err=as_json)
    if failures:
        sys.exit(FAILED)


def check_overwriting(force: bool, skip_existing: bool) -> None:
    if force and skip_existing:
        raise OptionError("-f and --skip-existing exclude each other; give one of them")


def archive_written_to(plan: Plan) -> Path | None:
    """A folder of an archive that would get one of the outputs."""
    return next(filter(is_archive, sorted({job.output.parent for job in plan.jobs if job.output})), None)
