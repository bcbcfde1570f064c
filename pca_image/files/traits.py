"""What an output inherits from its input: a date, and who may open it."""

import errno
import os
import stat
import struct
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO, Self

ACL_OWNER, ACL_OTHERS = 0x01, 0x20  # Two kinds of entry in a Linux access control list.


@dataclass(frozen=True)
class Traits:
    mode: int
    group: int
    modified_ns: int | None = None

    def mode_for(self, group: int) -> int:
        """The mode that lets nobody new in, on a file of `group`."""
        if group == self.group:
            return self.mode
        common = self.mode & self.mode >> 3 & 0o7
        return self.mode & 0o700 | common << 3 | common

    def within(self, other: "Traits") -> Self:
        return replace(self, mode=self.mode & (other.mode_for(self.group) | stat.S_IRWXU))

    def restrict(self, path: Path, granted: int | None = None) -> None:
        """Gives `path` this group if that is allowed, and those `granted` permissions that these have."""
        status = path.stat()
        if status.st_gid != self.group:
            with suppress(OSError):
                os.chown(path, -1, self.group)
        mode = (granted or status.st_mode) & (self.mode_for(path.stat().st_gid) | ~0o077)
        if mode != status.st_mode:
            with suppress(OSError):  # A memory card has no permissions to set.
                path.chmod(stat.S_IMODE(mode))

    def set_date(self, path: Path) -> None:
        if self.modified_ns is not None and path.stat().st_mtime_ns != self.modified_ns:
            os.utime(path, ns=(self.modified_ns, self.modified_ns))


def traits_of(source: str | os.PathLike[str] | int, *, executable: bool = False) -> Traits | None:
    """What this file or folder hands on, which for a pipe is nothing. Only a copy stays `executable`."""
    status = os.stat(source)
    mode = status.st_mode & 0o777
    with suppress(OSError, AttributeError):  # The output has no such list, so its strictest entry counts.
        for kind, allowed, _ in struct.iter_unpack(
            "<HHI", os.getxattr(source, "system.posix_acl_access")[4:]
        ):
            if kind not in (ACL_OWNER, ACL_OTHERS):
                mode &= 0o700 | allowed << 3 | allowed
    if stat.S_ISDIR(status.st_mode):
        return Traits(mode | 0o700, status.st_gid, status.st_mtime_ns)
    mode = mode & (0o777 if executable else 0o666) | 0o600
    return Traits(mode, status.st_gid, status.st_mtime_ns) if stat.S_ISREG(status.st_mode) else None


def create_file(path: Path, like: Traits | None) -> BinaryIO:
    """A new file that at no moment is more open than `like`, or than the umask allows."""

    def create(mode: int) -> BinaryIO:
        return open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode))

    stream = create(like.mode if like else 0o666)
    if like and (first := os.fstat(stream.fileno())).st_gid != like.group:
        stream.close()  # The wrong group may have it open already, so start again.
        path.unlink()
        stream = create(0o600)
        like.restrict(path, first.st_mode)
    return stream


def mirrored(like: Traits, source: Path, output: Path, depth: int) -> Traits:
    """Makes the `depth` folders above `output` like those above `source`. Gives the traits for `output`.

    A folder that exists is left as it is. If it is more open than its model, what goes into it is private.
    """
    if not depth:
        return like
    model = make_folder(Path(os.path.abspath(source)).parent, output.parent, depth - 1)
    folder = output.parent.stat()
    is_exposed = folder.st_mode & ~model.mode_for(folder.st_gid) & 0o055
    return replace(like, mode=like.mode & 0o700) if is_exposed else like


def make_folder(source: Path, output: Path, depth: int) -> Traits:
    """Makes `output` like the folder `source` if it is missing, and gives the traits that it should have."""
    like = traits_of(source)
    assert like
    like = mirrored(like, source, output, depth)
    if not output.is_dir():
        if os.path.lexists(output):
            raise NotADirectoryError(errno.ENOTDIR, "is in the way of a folder; move it", str(output))
        output.mkdir(like.mode, parents=True)
        like.restrict(output)
    return like
