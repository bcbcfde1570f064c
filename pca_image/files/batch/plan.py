"""From the inputs and the output that a user names to a list of jobs. Nothing is written here."""

import errno
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pca_image.errors import OptionError
from pca_image.files.batch.discovery import Found, find_files
from pca_image.files.batch.naming import check_folder_name, output_paths
from pca_image.files.messages import STDOUT_CLOSED
from pca_image.files.output import refuse_terminal
from pca_image.files.traits import Traits, make_folder, mirrored, traits_of

PIPE = "-"


@dataclass(frozen=True)
class Job:
    name: str  # The input, as the user knows it.
    source: Path | bytes
    output: Path | None  # None is standard output.
    depth: int = 0  # How many of the folders above the output mirror those above the source.
    sidecars: dict[str, bytes] = field(default_factory=dict, hash=False)  # Of a source sent to a cluster.

    @property
    def paths(self) -> tuple[Path, Path]:
        """The source and the output of a batch's job."""
        assert isinstance(self.source, Path) and self.output
        return self.source, self.output

    def make_room(self, *, executable: bool = False) -> Traits | None:
        """Makes the folders that mirror the source's, and gives the traits for the output."""
        if isinstance(self.source, bytes):
            with suppress(OSError):  # Standard input may be a file, or have no descriptor at all.
                return traits_of(sys.stdin.fileno()) if self.name == PIPE else None
            return None
        like = traits_of(self.source, executable=executable)
        return like and mirrored(like, *self.paths, self.depth)

    def make_room_for_link(self) -> Traits:
        """A link has no permissions of its own, and may lead nowhere."""
        return mirrored(Traits(0o666, self.paths[0].parent.stat().st_gid), *self.paths, self.depth)


@dataclass(frozen=True)
class Plan:
    jobs: list[Job]
    is_batch: bool = False
    skipped: list[Path] = field(default_factory=list)
    failures: list[OSError] = field(default_factory=list)
    folders: list[Job] = field(default_factory=list)
    links: set[Path] = field(default_factory=set)


def mirroring(found: Found, folder: Path | None, outputs: dict[Path, Path]) -> Plan:
    """The batch that turns the files found into their `outputs`, which lie under `folder` if there is one."""
    mirrors_root = Path() in found.folders.values()

    def job(source: Path, output: Path) -> Job:
        depth = len(output.parts) - len(folder.parts) - 1 + mirrors_root if folder else 0
        return Job(str(source), source, output, depth)

    folders = [job(path, folder / place) for path, place in found.folders.items()] if folder else []
    jobs = [job(path, outputs[path]) for path in found.files]
    return Plan(jobs, True, found.skipped, found.failures, folders, found.links)


def finish_folders(plan: Plan) -> Iterator[tuple[Job, OSError]]:
    """Makes the folders that hold no output, and gives all their dates. Yields those that fail."""
    for job in reversed(plan.folders):  # Making a folder changes its parent's date.
        try:
            like = make_folder(*job.paths, job.depth)
        except OSError as error:
            yield job, error
            continue
        with suppress(PermissionError):  # Only its owner may date a folder.
            like.set_date(job.paths[1])


def is_batch(inputs: Sequence[str]) -> bool:
    return len(inputs) > 1 or (inputs[0] != PIPE and os.path.isdir(inputs[0]))


def output_folder(inputs: Sequence[str], output: str | None) -> Path | None:
    """`output`, if it stands for a folder."""
    if output is None or output == PIPE:
        return None
    return (
        Path(output) if is_batch(inputs) or os.path.isdir(output) or output.endswith(("/", os.sep)) else None
    )


def make_plan(
    inputs: Sequence[str],
    output: str | None,
    *,
    recursive: bool,
    wanted: Callable[[Path], bool],
    wanted_name: str,
    ending_for: Callable[[Path | bytes], str],
) -> Plan:
    """`wanted` picks the files in folders; `ending_for` gives the end of an output's name, like ".pca"."""
    if "" in (*inputs, output):
        raise OptionError("a file name is empty")
    folder = output_folder(inputs, output)
    if not is_batch(inputs):
        return Plan([_single_job(inputs[0], output, folder, ending_for)])
    if PIPE in (*inputs, output):
        raise OptionError("a pipe carries one image; give one input file with -, or a folder after -o")
    if folder:
        check_folder_name(folder)
    elif _ends_in_an_output(inputs, wanted):
        raise OptionError(f"{inputs[-1]}: no such file or directory; if it is the output, put -o before it")
    found = find_files(inputs, recursive=recursive, wanted=wanted, output_folder=folder)
    if not found.files and not found.failures:
        hint = "" if recursive else "; -r looks in subfolders too"
        raise FileNotFoundError(errno.ENOENT, f"holds no {wanted_name}{hint}", ", ".join(inputs))
    outputs = output_paths(found.files, {path: ending_for(path) for path in found.files}, folder)
    return mirroring(found, folder, outputs)


def _ends_in_an_output(inputs: Sequence[str], wanted: Callable[[Path], bool]) -> bool:
    """Whether it reads like `cp photos archive`. Going on would put a file beside every original."""
    *sources, last = inputs
    return all(map(os.path.exists, sources)) and not os.path.lexists(last) and not wanted(Path(last))


def _single_job(
    name: str, output: str | None, folder: Path | None, ending_for: Callable[[Path | bytes], str]
) -> Job:
    if output in (PIPE, "/dev/stdout") or (output is None and name == PIPE):
        if not sys.stdout:
            raise OSError(errno.EBADF, STDOUT_CLOSED)
        refuse_terminal(sys.stdout)
        return Job(name, source_of(name), None)
    source = source_of(name)
    if output and not folder:
        return Job(name, source, Path(output))
    path = Path("stdin" if name == PIPE else name)
    return Job(name, source, output_paths({path: Path(path.name)}, {path: ending_for(source)}, folder)[path])


def source_of(name: str) -> Path | bytes:
    """A file's path, or the bytes of a pipe, which can be read only once."""
    if name != PIPE:
        return Path(name).read_bytes() if Path(name).is_fifo() else Path(name)
    if not sys.stdin:
        raise OSError(errno.EBADF, "standard input is closed")
    if sys.stdin.isatty():
        raise OptionError("standard input is a terminal; pipe a file in, or name one")
    return sys.stdin.buffer.read()
