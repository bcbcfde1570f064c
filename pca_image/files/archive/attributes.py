"""Extended attributes, in which file managers keep tags, ratings and comments."""

import os
from contextlib import suppress
from pathlib import Path

CAN_BE_READ = hasattr(os, "listxattr")  # Python has them on Linux alone.


def _attributes_of(path: Path) -> dict[str, bytes]:
    """Those outside "user." are the system's own, and may grant rights."""
    with suppress(OSError):  # Not every disk has them.
        names = os.listxattr(path) if CAN_BE_READ else []
        return {name: os.getxattr(path, name) for name in names if name.startswith("user.")}
    return {}


def lacking_attributes(source: Path, output: Path) -> dict[str, bytes]:
    return dict(sorted(_attributes_of(source).items() - _attributes_of(output).items()))


def copy_attributes(source: Path, output: Path) -> None:
    """As many as the disk takes. `verify` names the others."""
    for name, value in lacking_attributes(source, output).items():
        with suppress(OSError):
            os.setxattr(output, name, value)
