"""The lines that end a batch."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from pca_image.cli.reports import saving, size_change
from pca_image.files.batch.jobs import EXISTS
from pca_image.files.messages import counted, size_text
from pca_image.files.report import COMPRESSED, COPIED, DONE_BEFORE, LINKED, Report

MOST_NAMES = 3  # Of the files that share a line.


def summary(
    reports: list[Report], skipped: list[Path], failures: list[tuple[str, Exception]]
) -> Iterator[str]:
    done = [report for report in reports if report.action != DONE_BEFORE]
    counts = [f"{counted(len(done), 'file')} done"]
    before, after = (sum(report[key] for report in done) for key in ("source_bytes", "output_bytes"))
    if before:
        counts.append(size_change(before, after))
    if any(report.action == COMPRESSED for report in done):
        counts.append(saving(before, after, with_bytes=True))
    if len(done) < len(reports):
        counts.append(f"{len(reports) - len(done)} done before")
    yield ", ".join([*counts, f"{len(skipped)} skipped", f"{len(failures)} failed"])
    yield from _of_outputs(done)
    for path in skipped:
        yield f"skipped: {path}{' (a link)' if path.is_symlink() else os.sep * os.path.isdir(path)}"
    exists = [getattr(error, "strerror", None) == EXISTS for _, error in failures]
    if not all(exists):
        yield from (f"failed: {name}" for name, _ in failures)
    if any(exists):
        yield "note: --skip-existing leaves out the files that are done; -f does them again"
    if any(os.path.isdir(path) and not path.is_symlink() for path in skipped):
        yield "note: -r looks in subfolders too"


def _of_outputs(done: list[Report]) -> Iterator[str]:
    compressed = [report for report in done if report.action == COMPRESSED]
    if copied := [report for report in done if report.action == COPIED]:
        suffixes = Counter(Path(report.input).suffix.lower() or "without extension" for report in copied)
        kinds = ", ".join(f"{count} {suffix}" for suffix, count in suffixes.most_common())
        size = size_text(sum(report.output_bytes for report in copied))
        yield f"{len(copied)} copied unchanged, {size}: {kinds}"
    if links := sum(report.action == LINKED for report in done):
        yield f"{counted(links, 'link')} kept as such; links are not followed"
    if grown := [report for report in compressed if report.output_bytes > report.source_bytes]:
        yield f"{len(grown)} grew: {_some(grown)}; --archive copies such files instead"
    if count := sum("location" in report.left_out for report in done):
        whose = "its" if count == 1 else "their"
        yield f"{count} lost {whose} location; --metadata all or --archive keeps it"
    if count := sum(report.psnr_status != "exact" for report in compressed):
        yield f"{count} stored with loss; --lossless keeps every sample"
    if damaged := [report for report in done if report.get("damage")]:
        yield f"{len(damaged)} damaged, and saved only as far as possible: {_some(damaged)}"
    yield from (f"earlier version kept: {report.earlier}" for report in done if report.get("earlier"))
    sharers = defaultdict(list)
    for report in done:
        for note in report.notes:
            sharers[note].append(report)
    yield from (f"note on {_some(reports)}: {note}" for note, reports in sharers.items())


def _some(reports: list[Report]) -> str:
    names = ", ".join(report.input for report in reports[:MOST_NAMES])
    return f"{names} and {len(reports) - MOST_NAMES} more" if len(reports) > MOST_NAMES else names
