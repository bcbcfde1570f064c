"""Writing a file so that no failure leaves half of it, or harms another."""

import errno
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO, BinaryIO

from pca_image.errors import OptionError
from pca_image.files.traits import Traits, create_file, traits_of

StrPath = str | os.PathLike[str]

OWN_PREFIX = ".pca-image-"  # Of temporary files, and of an archive's records.
TEMPORARY = f"{OWN_PREFIX}{'[0-9a-f]' * 12}.tmp"


def identity(path: StrPath) -> tuple[int, int] | None:
    """What all names of one file share, links included. None if there is no such file."""
    if not os.path.exists(path):
        return None
    status = os.stat(path)
    return status.st_dev, status.st_ino


def is_device(path: Path) -> bool:
    """Whether `path` is a pipe or something like /dev/null, which is written to and never replaced."""
    return path.is_fifo() or path.is_char_device()


def refuse_terminal(stream: IO) -> None:
    if stream.isatty():
        raise OptionError("binary output is not sent to a terminal; redirect it, or name a file with -o")


def in_the_way(path: StrPath, reason: str) -> FileExistsError:
    return FileExistsError(errno.EEXIST, reason, os.fspath(path))


def check_output(path: StrPath, *, force: bool = False, inputs: Iterable[StrPath] = ()) -> None:
    """Raises if `path` must not be written. Call it before long work, to fail early."""
    path = Path(path)
    if not os.path.lexists(path) or is_device(path):
        return
    if path.is_dir():
        raise IsADirectoryError(errno.EISDIR, "is a folder; choose another output", str(path))
    if path.exists() and identity(path) in map(identity, inputs):
        raise in_the_way(path, "is an input, and inputs are never overwritten; choose another output")
    if not force:
        raise in_the_way(path, "already exists; use -f to overwrite it")


def write_atomically(
    path: StrPath,
    data: bytes | BinaryIO,
    *,
    force: bool = False,
    inputs: Iterable[StrPath] = (),
    like: Traits | None = None,
) -> None:
    """Writes beside `path` and renames, making missing folders.

    The file takes the date and group of `like`. It is no more open to other users than that, or than the
    file that it replaces.
    """
    path = Path(path)
    check_output(path, force=force, inputs=inputs)
    try:
        if is_device(path):
            with path.open("wb") as device:
                refuse_terminal(device)
                _pour(data, device)
        else:
            _write_and_rename(Path(os.path.realpath(path)), data, force, like)
    except OSError as error:
        # The user knows nothing of the temporary file that the error may name.
        raise OSError(error.errno, error.strerror, str(path)) from error


def remove_temporary_files(folder: Path) -> None:
    """Those that a forced kill left behind."""
    for path in folder.glob(TEMPORARY):
        path.unlink()


def flush_to_disk(path: Path) -> None:
    """Makes a file's bytes, or a folder's names, outlast a power cut, where the system can."""
    with suppress(OSError):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _write_and_rename(path: Path, data: bytes | BinaryIO, force: bool, like: Traits | None) -> None:
    if path.exists() and (replaced := traits_of(path)):
        like = like.within(replaced) if like else Traits(replaced.mode, replaced.group)
    if not path.parent.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f"{OWN_PREFIX}{os.urandom(6).hex()}.tmp")
    try:
        with create_file(temporary, like) as stream:
            _pour(data, stream)
            stream.flush()
            os.fsync(stream.fileno())
        if like:
            like.set_date(temporary)
        check_output(path, force=force)  # Another program may have made it meanwhile.
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def _pour(data: bytes | BinaryIO, stream: BinaryIO) -> None:
    if hasattr(data, "read"):
        shutil.copyfileobj(data, stream)
    else:
        stream.write(data)
