"""`compress --archive`: every file goes in, as a `.pca` or as it is, and nothing stored is ever lost."""

import errno
import os
from collections import Counter
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

from pca_image.errors import FormatError, OptionError
from pca_image.files.archive.attributes import copy_attributes
from pca_image.files.archive.index import EARLIER, INDEX, Entry, Indexes
from pca_image.files.batch.discovery import find_files, is_image, place_of
from pca_image.files.batch.jobs import Convert, Converted, Outcomes, Outputs, Runner
from pca_image.files.batch.naming import check_folder_name
from pca_image.files.batch.plan import PIPE, Job, Plan, finish_folders, mirroring
from pca_image.files.batch.pool import on_workers
from pca_image.files.evidence import notes_origin
from pca_image.files.messages import fact_of
from pca_image.files.metadata.sidecars import sidecars_of
from pca_image.files.origin import digest_of
from pca_image.files.output import flush_to_disk, in_the_way, remove_temporary_files
from pca_image.files.report import COPIED, DONE_BEFORE, LINKED, Report, report_without_image
from pca_image.files.traits import Traits, traits_of
from pca_image.processes import outcome_of

CLEARLY_SMALLER = 0.9  # Of the source's bytes. A smaller gain is not worth any loss, nor a rare format.
LONGEST_NAME_BYTES = 255


def plan_archive(inputs: Sequence[str], output: str | None) -> Plan:
    """Each job's output is where a copy of its source would go."""
    if not output or PIPE in (*inputs, output) or "" in inputs:
        raise OptionError("--archive needs files or folders, and a folder after -o")
    check_folder_name(store := Path(output))
    paths = list(dict.fromkeys(map(Path, inputs)))
    for path in paths:
        if Path(os.path.realpath(path)).is_relative_to(os.path.realpath(store)):
            raise OptionError(f"{path} lies within the archive {store}; choose another folder after -o")
    name, sharers = Counter(place_of(path) for path in paths).most_common(1)[0]
    if sharers > 1:
        raise OptionError(f"{sharers} inputs are named {name}; give each an archive folder of its own")
    found = find_files(paths, recursive=True, wanted=lambda _: True, output_folder=store, links=True)
    kept = "its name is kept for an archive's own records; copy an archive as it is, with cp -a"
    found.failures += [OSError(errno.EEXIST, kept, str(path)) for path in found.own]
    return mirroring(found, store, {path: store / place for path, place in found.files.items()})


def archive(plan: Plan, convert: Convert, runner: Runner, force: bool, target: str) -> Outcomes:
    """Yields each job as it ends.

    `target` names what `convert` aims at, if the user chose that. A `.pca` file that was made for another
    is made again, and with `force` everything is.
    """
    store = _Store(plan, force, target)
    for folder in plan.folders:
        with suppress(OSError):
            remove_temporary_files(folder.paths[1])
    to_do = []
    for job in plan.jobs:
        if isinstance(outcome := outcome_of(store.link_or_look, job), Report | Exception):
            yield job, outcome
        else:
            to_do.append((job, outcome))
    new = [job for job, entry in to_do if not entry]
    with closing(on_workers(_state_of, [pair for pair in to_do if pair[1]], runner.cores)) as states:
        for (job, _), state in states:
            outcome = state if isinstance(state, Exception) else outcome_of(store.confirm, job, *state)
            if outcome is None:
                new.append(job)
            else:
                yield job, outcome
    reasons = {job: store.why_copy(job) for job in new}
    images = [job for job in new if not reasons[job]]
    with closing(runner.converted(convert, images)) as converted:
        for job, result in converted:
            yield job, outcome_of(store.put, job, result)
    for job in filter(reasons.get, new):
        yield job, outcome_of(store.put, job, FormatError(reasons[job]))
    yield from finish_folders(plan)
    for job in plan.folders:
        copy_attributes(*job.paths)
    # The originals may be deleted a moment later.
    for path in {job.paths[1].parent for job in (*plan.jobs, *plan.folders)}:
        flush_to_disk(path / INDEX)
        flush_to_disk(path)


def _state_of(pair: tuple[Job, Entry]) -> tuple[bool, bool]:
    """Whether the source is the one that the entry lists, and whether its stored file is intact."""
    job, entry = pair
    source, place = job.paths
    if digest_of(source).hex() != entry.source:
        return False, False
    return True, entry.is_intact(place.with_name(entry.stored_name))


def _home_of(source: Path) -> str:
    return digest_of(os.fsencode(os.path.realpath(source.parent))).hex()[:8]


class _Store:
    def __init__(self, plan: Plan, force: bool, target: str) -> None:
        self._force, self._target = force, target
        self._outputs = Outputs(plan, force=True)
        self._indexes, self._links = Indexes(), plan.links
        self._places = {job.output for job in (*plan.jobs, *plan.folders)}

    def _entry_of(self, place: Path) -> Entry | None:
        return self._indexes[place.parent].by_name.get(place.name)

    def link_or_look(self, job: Job) -> Report | Entry | None:
        """Stores a link at once. Of a file, gives the entry that may show it to be done."""
        source, place = job.paths
        entry = self._entry_of(place)
        if source not in self._links:
            if not traits_of(source):
                raise FormatError("a pipe or a device cannot be archived")
            return entry if entry and not entry.link and not self._force else None
        link = Entry(place.name, link=os.readlink(source))
        like = job.make_room_for_link()
        if entry and not entry.link:
            self._check_home(job, entry)
            self._set_aside(place.with_name(entry.stored_name))
        self._indexes[place.parent].add(link, like)
        return report_without_image(DONE_BEFORE if entry == link else LINKED, source, place, link=link.link)

    def confirm(self, job: Job, unchanged: bool, intact: bool) -> Report | None:
        """Brings what a stored file inherits up to date. None if it must be stored anew."""
        source, place = job.paths
        entry = self._entry_of(place)
        assert entry
        if not unchanged:
            self._check_home(job, entry)
        if not intact or (entry.pca and self._target not in ("", entry.target)):
            return None
        like, stored = self._room_for(job, is_copy=not entry.pca), place.with_name(entry.stored_name)
        like.restrict(stored)
        like.set_date(stored)
        self._list(job, entry, like)
        return report_without_image(DONE_BEFORE, source, stored)

    def _check_home(self, job: Job, entry: Entry) -> None:
        if entry.home != _home_of(job.paths[0]) and not self._force:
            raise in_the_way(
                job.paths[1].with_name(entry.stored_name),
                f"holds another file than {job.name}, from another folder; "
                "choose another archive folder, or replace it with -f",
            )

    def why_copy(self, job: Job) -> str:
        """What shows, without reading it, that a file cannot become a `.pca`."""
        source, place = job.paths
        if not is_image(source):
            return "not an image"
        if outcome_of(sidecars_of, source):  # A .pca would hold their contents, and outlast an edit to them.
            return "files beside it give its position or scale"
        name = f"{place.name}.pca"
        taken = place.with_name(name) in self._places or self._entry_of(place.with_name(name))
        return "its .pca could not be named" if taken or len(os.fsencode(name)) > LONGEST_NAME_BYTES else ""

    def put(self, job: Job, result: Converted | Exception) -> Report:
        if isinstance(result, ConnectionError):  # The cluster's fault, not the file's.
            raise result
        if isinstance(result, Exception):
            return self._copy(job, fact_of(result))
        data, report = result
        if len(data) > CLEARLY_SMALLER * report.source_bytes:
            return self._copy(job, "it is small already")
        source, place = job.paths
        stored, digest = place.with_name(f"{place.name}.pca"), digest_of(source)
        if not notes_origin(data, digest):
            raise FormatError("it changed while it was being read; run the command again")
        like = self._room_for(job, is_copy=False)
        earlier = self._clear(job, stored)
        self._outputs.write(stored, data, like)
        self._list(
            job, Entry(place.name, source=digest.hex(), pca=digest_of(data).hex(), target=self._target), like
        )
        return Report(report, input=job.name, output=str(stored), earlier=earlier)

    def _copy(self, job: Job, reason: str) -> Report:
        source, place = job.paths
        with source.open("rb") as stream:
            like = self._room_for(job, is_copy=True)
            earlier = self._clear(job, place)
            self._outputs.write(place, stream, like)
        self._list(job, Entry(place.name, source=digest_of(place).hex()), like)
        return report_without_image(COPIED, source, place, reason=reason, earlier=earlier)

    def _room_for(self, job: Job, is_copy: bool) -> Traits:
        like = job.make_room(executable=is_copy)
        assert like
        return like

    def _list(self, job: Job, entry: Entry, like: Traits) -> None:
        """The last step in storing a file."""
        source, place = job.paths
        copy_attributes(source, place.with_name(entry.stored_name))
        self._indexes[place.parent].add(replace(entry, home=_home_of(source)), like)

    def _clear(self, job: Job, stored: Path) -> str | None:
        """Makes way for `stored`. Gives the place to which an earlier version went."""
        source, place = job.paths
        entry, earlier = self._entry_of(place), None
        own = place.with_name(entry.stored_name) if entry and not entry.link else None
        for path in filter(os.path.lexists, dict.fromkeys([stored, own or stored])):
            self._outputs.protect(path)
            if path != own and path.name in self._indexes[path.parent].by_stored_name:
                raise in_the_way(path, f"holds another file; rename {job.name}, or archive it elsewhere")
            if path == stored and _holds(path, digest_of(source)):
                continue
            if path != own and not self._force:
                advice = "choose another archive folder, or replace it with -f"
                raise in_the_way(path, f"exists, but was not made from {job.name}; {advice}")
            earlier = self._set_aside(path)
        return earlier

    def _set_aside(self, path: Path) -> str | None:
        """Moves a file to the first numbered folder of earlier versions that lacks its name."""
        if not os.path.lexists(path):
            return None
        entry = self._indexes[path.parent].by_stored_name.get(path.name)
        for number in count(1):
            folder = path.parent / EARLIER / str(number)
            is_listed = entry and self._entry_of(folder / entry.name)
            if not is_listed and not os.path.lexists(folder / path.name):
                break
        folder.mkdir(parents=True, exist_ok=True)
        status = path.lstat()
        path.rename(folder / path.name)
        if entry and entry.is_intact(folder / path.name):
            self._indexes[folder].add(entry, Traits(status.st_mode, status.st_gid))
        return str(folder / path.name)


def _holds(path: Path, digest: bytes) -> bool:
    """Whether `path` is a copy of the file with this digest, or was compressed from it."""
    return not path.is_symlink() and (notes_origin(path, digest) or digest_of(path) == digest)
