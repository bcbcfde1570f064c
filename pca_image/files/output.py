"""Writing a file so that no failure leaves half of it, or harms another."""

import errno
import os
import stat
from collections.abc import Iterable
from pathlib import Path
from typing import IO

from pca_image.errors import OptionError

StrPath = str | os.PathLike[str]


def identity(path: StrPath) -> tuple[int, int] | None:
    """What all names of one file share, links included. None if there is no such file."""
    if not os.path.exists(path):
        return None
    status = os.stat(path)
    return status.st_dev, status.st_ino


def status_of(source: StrPath) -> os.stat_result | None:
    """What an output should inherit from this input. A pipe has no date or permissions to hand on."""
    status = os.stat(source)
    return status if stat.S_ISREG(status.st_mode) else None


def is_device(path: Path) -> bool:
    """Whether `path` is a pipe or something like /dev/null, which is written to and never replaced."""
    return path.is_fifo() or path.is_char_device()


def refuse_terminal(stream: IO) -> None:
    if stream.isatty():
        raise OptionError("binary output is not sent to a terminal; redirect it, or name a file with -o")


def check_output(path: StrPath, *, force: bool = False, inputs: Iterable[StrPath] = ()) -> None:
    """Raises if `path` must not be written. Call it before long work, to fail early."""
    path = Path(path)
    if not os.path.lexists(path) or is_device(path):
        return
    if path.is_dir():
        raise IsADirectoryError(errno.EISDIR, "is a folder; choose another output", str(path))
    if path.exists() and identity(path) in map(identity, inputs):
        reason = "is an input, and inputs are never overwritten; choose another output"
        raise FileExistsError(errno.EEXIST, reason, str(path))
    if not force:
        raise FileExistsError(errno.EEXIST, "already exists; use -f to overwrite it", str(path))


def write_atomically(
    path: StrPath,
    data: bytes,
    *,
    force: bool = False,
    inputs: Iterable[StrPath] = (),
    like: os.stat_result | None = None,
) -> None:
    """Writes beside `path` and renames, making missing folders.

    The file takes the modification time of `like`, and is no more open to other users than that.
    """
    path = Path(path)
    check_output(path, force=force, inputs=inputs)
    try:
        if is_device(path):
            with path.open("wb") as device:
                refuse_terminal(device)
                device.write(data)
        else:
            _write_and_rename(Path(os.path.realpath(path)), data, force, like)
    except OSError as error:
        # The user knows nothing of the temporary file that the error may name.
        raise OSError(error.errno, error.strerror, str(path)) from error


def _write_and_rename(path: Path, data: bytes, force: bool, like: os.stat_result | None) -> None:
    mode = 0o666
    for model in filter(None, [like, path.stat() if path.exists() else None]):
        mode &= model.st_mode | stat.S_IRUSR | stat.S_IWUSR
    if not path.parent.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".pca-image-{os.urandom(6).hex()}.tmp")
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        if like:
            os.utime(temporary, ns=(like.st_atime_ns, like.st_mtime_ns))
        check_output(path, force=force)  # Another program may have made it meanwhile.
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
