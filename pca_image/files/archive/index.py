"""The list that each folder of an archive keeps of its files. docs/batches.md specifies it."""

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path

from pca_image.files.origin import digest_of
from pca_image.files.output import OWN_PREFIX, write_atomically
from pca_image.files.traits import Traits, create_file, traits_of

INDEX = f"{OWN_PREFIX}index"
EARLIER = f"{OWN_PREFIX}earlier"  # The folder for what has been replaced.


@dataclass(frozen=True)
class Entry:
    name: str  # The source's.
    link: str = ""  # Where the source points, if it is a link. Then no file is stored.
    source: str = ""  # Its SHA-256.
    pca: str = ""  # The SHA-256 of its .pca file. Without one, it is stored as a copy.
    home: str = ""  # A digest of its folder's path, which tells a changed file from a namesake.
    target: str = ""  # What its .pca file was asked to reach, like "quality=90"; empty for the default.

    def __post_init__(self) -> None:
        texts = all(isinstance(value, str) and "\0" not in value for value in vars(self).values())
        if not texts or self.name in ("", "..") or Path(self.name).name != self.name:
            raise ValueError("not an entry")

    @property
    def stored_name(self) -> str:
        return self.name + ".pca" * bool(self.pca)

    @property
    def stored_digest(self) -> bytes:
        return bytes.fromhex(self.pca or self.source)

    def is_intact(self, stored: Path) -> bool:
        return stored.is_file() and digest_of(stored) == self.stored_digest

    def line(self) -> bytes:
        return json.dumps({key: value for key, value in asdict(self).items() if value}).encode() + b"\n"


class Index:
    """A line of JSON for each file, added as the file is stored. A later line replaces an earlier one."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / INDEX
        self.by_name: dict[str, Entry] = {}
        self.by_stored_name: dict[str, Entry] = {}
        self.damage = ""
        for line in self.path.read_bytes().splitlines(keepends=True) if is_archive(folder) else ():
            try:
                entry = Entry(**json.loads(line[: line.index(b"\n")]))
                if not entry.link and len(entry.stored_digest) != 32:
                    raise ValueError("no digest")
                self._note(entry)
            except (ValueError, TypeError):
                self.damage = "the archive's index is damaged; compress --archive mends it"

    def _note(self, entry: Entry) -> None:
        if replaced := self.by_name.get(entry.name):
            self.by_stored_name.pop(replaced.stored_name, None)
        self.by_name[entry.name] = entry
        if not entry.link:
            self.by_stored_name[entry.stored_name] = entry

    def add(self, entry: Entry, like: Traits) -> None:
        """The index is no more open than any of its files: a digest can betray a short secret."""
        like = Traits(like.mode & 0o666, like.group)
        if self.damage:
            lines = b"".join(entry.line() for entry in self.by_name.values())
            write_atomically(self.path, lines, force=True)
            self.damage = ""
        if os.path.exists(self.path) and (own := traits_of(self.path)):
            own.within(like).restrict(self.path)
        if self.by_name.get(entry.name) == entry:
            return
        with self.path.open("ab") if self.path.exists() else create_file(self.path, like) as stream:
            stream.write(entry.line())
        self._note(entry)


def is_archive(folder: Path) -> bool:
    return os.path.exists(folder / INDEX)


class Indexes(dict[Path, Index]):
    """Each folder's index, read on first use. A folder that is no archive has an empty one."""

    def __missing__(self, folder: Path) -> Index:
        return self.setdefault(folder, Index(folder))
