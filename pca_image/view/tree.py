"""What may be seen: the pictures under one folder, or one file.

A place is a path below the folder, percent-encoded so that any name survives. A folder's ends in "/".
"""

import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote_to_bytes

from werkzeug.exceptions import NotFound

from pca_image.errors import FormatError
from pca_image.files.batch.discovery import is_image, is_pca
from pca_image.files.messages import printable


class Tree:
    def __init__(self, named: Path) -> None:
        self._named = named.resolve(strict=True)
        self._is_one_file = not self._named.is_dir()
        if self._is_one_file and not self._named.is_file():
            raise FormatError(f"{named} is neither a file nor a folder")
        self._root = self._named.parent if self._is_one_file else self._named

    def file_at(self, place: str) -> Path:
        path = self._path_at(place)
        if not path.is_file():
            raise NotFound("There is no such picture here.")
        return path

    def listing(self, place: str) -> dict[str, Any]:
        """A folder's subfolders and pictures, and how many entries are neither."""
        folder = self._root if self._is_one_file else self._path_at(place)
        if not folder.is_dir():
            raise NotFound("There is no such folder here.")
        with os.scandir(folder) as scan:
            items = [item for item in scan if self._holds_name(item.name)]
        folders, pictures = [], []
        for item in sorted(items, key=lambda item: _as_people_count(item.name)):
            entry = {"name": printable(item.name), "place": place + quote(os.fsencode(item.name))}
            if item.is_symlink() and not (os.path.exists(item) and self._holds(Path(item).resolve())):
                continue
            if item.is_dir():
                folders.append(entry | {"place": entry["place"] + "/"})
            elif item.is_file() and (self._is_one_file or _is_picture(Path(item))):
                pictures.append(entry)
        return {
            "trail": [printable(name) for name in (self._root.name or "/", *_parts_of(place))],
            "folders": folders,
            "pictures": pictures,
            "others": len(items) - len(folders) - len(pictures),
            "is_one_file": self._is_one_file,
        }

    def _path_at(self, place: str) -> Path:
        named = self._root.joinpath(*_parts_of(place))
        if "\0" not in str(named) and self._holds(real := Path(os.path.realpath(named))):
            return real
        raise NotFound("The viewer shows only what lies in the folder that it was given.")

    def _holds_name(self, name: str) -> bool:
        return name == self._named.name if self._is_one_file else _is_shown(name)

    def _holds(self, real: Path) -> bool:
        if self._is_one_file:
            return real == self._named
        return real.is_relative_to(self._root) and all(map(_is_shown, real.relative_to(self._root).parts))


def _parts_of(place: str) -> list[str]:
    return [os.fsdecode(unquote_to_bytes(part)) for part in place.split("/") if part]


def _is_shown(name: str) -> bool:
    """Hidden files include an archive's own records."""
    return not name.startswith(".")


def _is_picture(path: Path) -> bool:
    """A file is opened only if its name does not tell."""
    return path.suffix == ".pca" or is_image(path) or is_pca(path)


def _as_people_count(name: str) -> list[str | int]:
    """Puts 9.jpg before 10.jpg."""
    return [int(run) if index % 2 else run for index, run in enumerate(re.split(r"(\d+)", name.casefold()))]
