"""`decompress --format original` of a folder: every name, with the copies, links and empty folders."""

import errno
import os
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from pca_image.errors import FormatError
from pca_image.files.archive.attributes import copy_attributes
from pca_image.files.archive.index import EARLIER, Entry, Indexes
from pca_image.files.batch.discovery import find_files, is_pca
from pca_image.files.batch.jobs import (
    EXISTS,
    Convert,
    Outcomes,
    Outputs,
    Runner,
    done_before,
    output_is_original,
    run_plan,
)
from pca_image.files.batch.naming import check_folder_name, output_paths
from pca_image.files.batch.plan import Job, finish_folders, mirroring
from pca_image.files.origin import digest_of
from pca_image.files.output import in_the_way
from pca_image.files.report import COPIED, DECOMPRESSED, LINKED, Report, report_without_image
from pca_image.processes import outcome_of


class Restoration:
    """Files that no index lists come back too, so a folder that is no archive can be restored alike."""

    def __init__(
        self, inputs: Sequence[str], folder: Path, recursive: bool, ending_for: Callable[[Path], str]
    ) -> None:
        check_folder_name(folder)
        found = find_files(inputs, recursive=recursive, wanted=lambda _: True, output_folder=folder)
        indexes = Indexes()
        self._entries: dict[Path, Entry] = {}
        for path, place in found.folders.items():
            try:
                index = indexes[path]
            except OSError as error:
                found.failures.append(error)
                continue
            if index.damage:
                found.failures.append(OSError(errno.EIO, index.damage, str(index.path)))
            for entry in index.by_name.values():  # One that has gone will fail where it is read.
                if not (entry.link and os.path.lexists(path / entry.name)):
                    self._entries[path / entry.stored_name] = entry
                    found.files[path / entry.stored_name] = place / entry.name
        self._decoded = {path for path, entry in self._entries.items() if entry.pca}
        unlisted = {
            path: place for path, place in found.files.items() if path not in self._entries and is_pca(path)
        }
        self._decoded.update(unlisted)
        outputs = {path: folder / place for path, place in found.files.items()}
        outputs |= output_paths(unlisted, {path: ending_for(path) for path in unlisted}, folder)
        self.plan = mirroring(found, folder, outputs)
        self.earlier = [path for path in found.own if path.name == EARLIER]

    def run(self, convert: Convert, runner: Runner, outputs: Outputs, salvage: bool) -> Outcomes:
        """Yields each job as it ends."""
        with closing(self._outcomes(convert, runner, outputs, salvage)) as outcomes:
            for job, outcome in outcomes:
                if isinstance(outcome, Report) and outcome.action in (COPIED, DECOMPRESSED):
                    copy_attributes(*job.paths)
                yield job, outcome
        for job in self.plan.folders:
            copy_attributes(*job.paths)

    def _outcomes(self, convert: Convert, runner: Runner, outputs: Outputs, salvage: bool) -> Outcomes:
        """Links come last, so that nothing is written through one."""
        decoded, links = [], []
        for job in self.plan.jobs:
            entry = self._entries.get(job.paths[0])
            if entry and entry.link:
                links.append((job, entry.link))
            elif job.source not in self._decoded:
                yield job, outcome_of(_copy, job, entry, outputs, salvage)
            elif outputs.force and job.paths[1].is_file() and outcome_of(output_is_original, job) is True:
                yield job, done_before(job, True)  # Not even -f trades an original for a lossy image of it.
            else:
                decoded.append(job)
        yield from run_plan(replace(self.plan, jobs=decoded), convert, runner, outputs, output_is_original)
        for job, target in links:
            yield job, outcome_of(_link, job, target, outputs)
        yield from finish_folders(self.plan)


def _copy(job: Job, entry: Entry | None, outputs: Outputs, salvage: bool) -> Report:
    source, output = job.paths
    if outputs.check(job):
        return done_before(job, digest_of(source) == digest_of(output))
    damaged = bool(entry and digest_of(source) != entry.stored_digest)
    if damaged and not salvage:
        raise FormatError("the file is damaged or was edited in the archive; --salvage copies it as it is")
    with source.open("rb") as stream:
        outputs.write(output, stream, job.make_room(executable=True))
    return report_without_image(
        COPIED, source, output, damage="it is not as it was stored" if damaged else None
    )


def _link(job: Job, target: str, outputs: Outputs) -> Report:
    source, output = job.paths
    job.make_room_for_link()
    if os.path.lexists(output):
        if outputs.skip_existing:
            return done_before(job, output.is_symlink() and os.readlink(output) == target)
        if not outputs.force:
            raise in_the_way(output, EXISTS)
        if not output.is_symlink():
            outputs.protect(output)
        output.unlink()
    try:
        output.symlink_to(target)
    except OSError as error:  # Its own would name the target.
        raise OSError(error.errno, error.strerror, str(output)) from error
    return report_without_image(LINKED, source, output, link=target)
