"""Finding the files that a list of inputs stands for."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from pca_image.files.formats.signatures import IMAGE_SUFFIXES, SIGNATURE_BYTES, identify
from pca_image.files.output import OWN_PREFIX, TEMPORARY, StrPath, identity


@dataclass
class Found:
    """`files` and `folders` map each path to its place in a mirrored tree."""

    files: dict[Path, Path] = field(default_factory=dict)
    folders: dict[Path, Path] = field(default_factory=dict)
    links: set[Path] = field(default_factory=set)  # Those of `files` that stand for themselves.
    own: list[Path] = field(default_factory=list)  # An archive's records.
    skipped: list[Path] = field(default_factory=list)
    failures: list[OSError] = field(default_factory=list)  # Folders that cannot be read.


def is_image(path: Path) -> bool:
    return _own_suffix(path) in IMAGE_SUFFIXES or identify(_start_of(path)) is not None


def is_pca(path: Path) -> bool:
    if _own_suffix(path) == ".pca":
        return True
    from pca_image.codec.container import MAGIC

    return _start_of(path).startswith(MAGIC)


def _own_suffix(path: Path) -> str:
    """On cards and shared disks, macOS keeps the attributes of photo.jpg in ._photo.jpg."""
    return "" if path.name.startswith("._") else path.suffix.lower()


def _start_of(path: Path) -> bytes:
    try:
        with path.open("rb") as stream:
            return stream.read(SIGNATURE_BYTES)
    except OSError:
        return b""


def place_of(path: Path) -> Path:
    """Where one of several inputs goes in a mirrored tree."""
    return Path(os.path.basename(os.path.abspath(path)))


def find_files(
    inputs: Iterable[StrPath],
    *,
    recursive: bool = False,
    wanted: Callable[[Path], bool] = is_image,
    output_folder: Path | None = None,
    links: bool = False,
) -> Found:
    """The files named in `inputs`, and the `wanted` ones in the folders named there, each once.

    A named file is always taken, so that a missing or unreadable one fails where it is read. With `links`,
    the links in folders are taken too, whatever they point to.
    """
    paths = list(dict.fromkeys(map(Path, inputs)))
    output_identity = identity(output_folder) if output_folder else None
    found = Found()
    seen: set[str] = set()

    def take(path: Path, place: Path) -> None:
        entry = os.path.join(os.path.realpath(path.parent), path.name)
        if entry not in seen:
            seen.add(entry)
            found.files[path] = place

    def search(folder: Path, place: Path) -> None:
        try:
            entries = sorted(folder.iterdir())
        except OSError as error:
            found.failures.append(error)
            return
        found.folders[folder] = place
        for path in entries:
            if path.name.startswith(OWN_PREFIX):
                if not path.match(TEMPORARY):
                    found.own.append(path)
            elif links and os.path.islink(path):
                take(path, place / path.name)
                found.links.add(path)
            elif not os.path.isdir(path):
                # Opening a pipe would wait for ever; a broken link is for the reader to report.
                is_special = os.path.exists(path) and not os.path.isfile(path)
                if not is_special and wanted(path):
                    take(path, place / path.name)
                else:
                    found.skipped.append(path)
            elif identity(path) == output_identity:
                continue
            elif recursive and not path.is_symlink():
                search(path, place / path.name)
            else:
                found.skipped.append(path)

    for path in paths:
        if os.path.isdir(path):
            search(path, place_of(path) if len(paths) > 1 else Path())
        else:
            take(path, Path(path.name))
    return found
