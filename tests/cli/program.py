"""Running the command line from tests."""

import json
import os
import sys
from pathlib import Path

from click.testing import CliRunner

from pca_image.cli import main

COMMAND = [sys.executable, "-m", "pca_image"]
ENVIRONMENT = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}


def run(*arguments, status=0, input=None):
    result = CliRunner().invoke(main, list(map(str, arguments)), input=input, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def reports(*arguments, status=0):
    return [json.loads(line) for line in run(*arguments, "--json", status=status).stdout.splitlines()]


def make(files):
    for name, data in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(data)


def flip_a_bit(name, position=-9):
    data = bytearray(Path(name).read_bytes())
    data[position] ^= 1
    Path(name).write_bytes(data)


def files_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in Path(folder).rglob("*") if path.is_file())


def tree(folder):
    """Every name, with its link's target or its date."""
    return {
        path.relative_to(folder).as_posix(): os.readlink(path)
        if path.is_symlink()
        else path.stat().st_mtime_ns
        for path in Path(folder).rglob("*")
    }
