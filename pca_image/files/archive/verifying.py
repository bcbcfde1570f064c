"""`verify`: whether stored files are intact, and whether their sources can go."""

import errno
import os
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count, takewhile
from pathlib import Path

from pca_image.errors import FormatError, OptionError
from pca_image.files.archive.attributes import lacking_attributes
from pca_image.files.archive.index import EARLIER, Entry, Indexes
from pca_image.files.batch.discovery import Found, find_files, is_image, is_pca
from pca_image.files.batch.pool import run_jobs
from pca_image.files.evidence import Match, checked_header, compared_with_source
from pca_image.files.messages import cause_of
from pca_image.files.origin import digest_of
from pca_image.files.report import Report

# From the best to the worst. Of several outputs that a source may have, the best counts.
STATUSES = OK, PARTIAL, DAMAGED, CHANGED, UNREADABLE, MISSING = (
    "ok",
    "partial",
    "damaged",
    "changed",
    "unreadable",
    "missing",
)
DATE_TOLERANCE_SECONDS = 2  # Memory cards keep no finer times.


@dataclass(frozen=True)
class _Stored:
    path: Path
    entry: Entry | None


def finding(
    source: object, stored: object, status: str, reason: str | None = None, **figures: object
) -> Report:
    files = {"input": source and str(source), "output": stored and str(stored)}
    unknown: dict[str, object] = {"psnr_db": None, "largest_error": None, "left_out": []}
    return Report(files, status=status, reason=reason, **unknown | figures)


def _unreadable(source: object, stored: object, error: Exception) -> Report:
    return finding(source, stored, UNREADABLE, cause_of(error))


class Verification:
    """Finds the files on both sides. `findings` then reads them."""

    def __init__(self, sources: Sequence[Path], store: Path) -> None:
        for path in *sources, store:
            path.stat()
        if not store.is_dir() and (len(sources) > 1 or any(map(os.path.isdir, sources))):
            raise OptionError(
                f"there are several sources, so the store must be a folder, not the file {store}"
            )
        self._store, self._indexes = store, Indexes()
        is_original = store.is_file() and is_image(store) and not is_pca(store)
        if is_original and not sources and not self._listed(store).entry:
            raise OptionError(f"{store} is an original; name its .pca file or its store after it")
        self._sources = find_files(
            sources, recursive=True, wanted=lambda _: True, output_folder=store, links=True
        )
        if any(store.samefile(source) for source in sources):  # Outputs beside their originals.
            self._sources.files = {
                path: place for path, place in self._sources.files.items() if not is_pca(path)
            }
        if sources and not self._sources.files and not self._sources.failures:
            raise FileNotFoundError(errno.ENOENT, "holds no files", ", ".join(map(str, sources)))
        is_whole = not sources or any(map(os.path.isdir, sources))
        self._stored = find_files([store], recursive=True, wanted=lambda _: True) if is_whole else Found()
        self.skipped = self._sources.skipped
        within = Path(os.path.realpath(store)).is_relative_to
        self.holder = next((source for source in sources if within(os.path.realpath(source))), None)
        self.unchecked = 0  # Stored files with no checksum of their own or in an index.

    def findings(self, workers: int | None, quiet: bool, max_pixels: int) -> Generator[Report, None, None]:
        for error in self._sources.failures:
            yield _unreadable(error.filename, None, error)
        for path in self._sources.own:
            yield finding(path, None, MISSING, "it is an archive's own record; name the store last")
        for folder, place in self._sources.folders.items():
            if missed := _missed_attributes(folder, self._store / place):
                yield finding(folder, self._store / place, PARTIAL, _lacks(missed))
        pairs = []
        for source, place in self._sources.files.items():
            try:
                if source in self._sources.links and self._lists_link(source, self._store / place):
                    yield finding(source, None, OK)
                else:
                    pairs.append((source, tuple(self._candidates(source, self._store / place))))
            except OSError as error:
                yield _unreadable(source, error.filename, error)
        seen = set()
        check = partial(_check_source, max_pixels=max_pixels)
        for (source, _), outcome in run_jobs(check, pairs, workers=workers, quiet=quiet):
            found = _unreadable(source, None, outcome) if isinstance(outcome, Exception) else outcome
            seen.add(found.output)
            yield found
        yield from self._of_store(seen, workers, quiet)

    def _lists_link(self, source: Path, place: Path) -> bool:
        entry = self._indexes[place.parent].by_name.get(place.name)
        return bool(entry and entry.link == os.readlink(source))

    def _candidates(self, source: Path, place: Path) -> Iterator[_Stored]:
        """The files that have a name which `compress` could have given to this source's output."""
        if not self._store.is_dir():
            paths = [self._store]
        elif (entry := self._indexes[place.parent].by_name.get(place.name)) and not entry.link:
            paths = [place.with_name(entry.stored_name)]
        else:
            numbered = takewhile(os.path.isfile, (Path(f"{place}.{number}.pca") for number in count(2)))
            may_be_compressed = source.is_file() and is_image(source)
            named = [Path(f"{place}.pca"), place.with_suffix(".pca"), *numbered] if may_be_compressed else []
            paths = list(filter(os.path.isfile, [place, *named]))
        for path in dict.fromkeys(paths):
            if os.path.realpath(path) != os.path.realpath(source):  # A file is no copy of itself.
                yield self._listed(path)

    def _listed(self, path: Path) -> _Stored:
        return _Stored(path, self._indexes[path.parent].by_stored_name.get(path.name))

    def _of_store(self, seen: set[str], workers: int | None, quiet: bool) -> Iterator[Report]:
        """The stored files that no source has answered for."""
        for error in self._stored.failures:
            yield _unreadable(None, error.filename, error)
        paths = dict.fromkeys(self._stored.files)
        earlier = [folder for path in self._stored.own if path.name == EARLIER for folder in path.glob("*")]
        for folder in *self._stored.folders, *earlier:
            try:
                index = self._indexes[folder]
            except OSError as error:
                yield _unreadable(None, error.filename, error)
                paths = {path: None for path in paths if path.parent != folder}
                continue
            if index.damage:
                yield finding(None, index.path, DAMAGED, index.damage)
            paths.update(dict.fromkeys(folder / name for name in index.by_stored_name))
        files = [self._listed(path) for path in paths if str(path) not in seen]
        checkable = [file for file in files if file.entry or file.path == self._store or is_pca(file.path)]
        self.unchecked = len(files) - len(checkable)
        for file, outcome in run_jobs(_check_stored, checkable, workers=workers, quiet=quiet):
            yield _unreadable(None, file.path, outcome) if isinstance(outcome, Exception) else outcome


def _check_stored(file: _Stored) -> Report:
    """By checksums alone. The figures are those that the file remembers."""
    try:
        if file.entry and digest_of(file.path) != file.entry.stored_digest:
            return finding(None, file.path, DAMAGED, "it is not as it was stored")
        if file.entry and not file.entry.pca:
            return finding(None, file.path, OK)
        header = checked_header(file.path)
    except FileNotFoundError:
        return finding(None, file.path, MISSING, "the index lists it, but it is gone")
    except FormatError as error:
        return finding(None, file.path, DAMAGED, cause_of(error))
    return finding(None, file.path, OK, psnr_db=header.psnr_db, largest_error=header.largest_error)


def _check_source(pair: tuple[Path, tuple[_Stored, ...]], max_pixels: int) -> Report:
    source, candidates = pair
    if not candidates or not source.is_file():
        return finding(source, None, MISSING, "nothing is stored for it")
    digest = digest_of(source)
    findings = [_check_pair(source, digest, file, max_pixels) for file in candidates]
    return min(findings, key=lambda found: STATUSES.index(found.status))


def _check_pair(source: Path, digest: bytes, file: _Stored, max_pixels: int) -> Report:
    found = partial(finding, source, file.path)
    is_copy = not file.entry.pca if file.entry else file.path.name == source.name or not is_pca(file.path)
    if (file.entry or not is_copy) and (stored := _check_stored(file)).status != OK:
        return found(stored.status, stored.reason)
    if is_copy:
        if digest != (file.entry.stored_digest if file.entry else digest_of(file.path)):
            return found(CHANGED, "the stored copy is of another file or version")
        match: Match | None = Match(missed=())
    else:
        try:
            match = compared_with_source(file.path, source, digest, max_pixels)
        except FormatError as error:
            return _unreadable(source, file.path, error)
    if not match:
        return found(CHANGED, "its output was made from another file or version")
    left_out = list(match.left_out)
    if abs(source.stat().st_mtime - file.path.stat().st_mtime) > DATE_TOLERANCE_SECONDS:
        left_out.append("modification time")
    found = partial(found, psnr_db=match.psnr_db, largest_error=match.largest_error, left_out=left_out)
    if missed := [*match.missed, *_missed_attributes(source, file.path)]:
        return found(PARTIAL, _lacks(missed))
    if not match.as_promised:
        return found(DAMAGED, "it decodes to other pixels than it did when it was made")
    return found(OK)


def _missed_attributes(source: Path, stored: Path) -> list[str]:
    return [f"the extended attribute {name}" for name in lacking_attributes(source, stored)]


def _lacks(missed: list[str]) -> str:
    return f"its output lacks: {', '.join(missed)}"
