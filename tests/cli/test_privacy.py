"""An output is never open to anyone who could not open its input."""

import os
import struct
import subprocess
from pathlib import Path

import pytest

from tests.cli.program import COMMAND, ENVIRONMENT, make, run
from tests.files.inputs import photo, png

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs permission bits")


@pytest.fixture(autouse=True)
def photos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    umask = os.umask(0o022)
    make({"in/a.png": png(photo()), "in/private/deep/b.png": png(photo()), "in/private/c.txt": b"text"})
    os.chmod("in/private", 0o700)
    yield
    os.umask(umask)


def modes(*names):
    return [os.stat(name).st_mode & 0o777 for name in names]


@pytest.mark.parametrize("options", [[], ["--archive"]])
def test_a_private_folder_stays_private(options):
    run("compress", "-r", "in", "-o", "out", *options)
    run("decompress", "-r", "out", "-o", "back")
    assert modes("out", "out/private", "back", "back/private") == [0o755, 0o700] * 2


def test_what_goes_from_a_private_folder_into_an_open_one_is_private():
    os.mkdir("out")
    run("compress", "in/private", "-o", "out", "--archive")
    assert modes("out", "out/deep", "out/c.txt", "out/.pca-image-index") == [0o755, 0o700, 0o600, 0o600]


@pytest.mark.parametrize("allowed", [True, False])
def test_group_bits_go_with_the_group(allowed, monkeypatch):
    others = [12345] if os.geteuid() == 0 else sorted(set(os.getgroups()) - {os.getegid()})
    if not others:
        pytest.skip("needs a second group")
    os.chown("in/a.png", -1, others[0])
    os.chmod("in/a.png", 0o640)
    if not allowed:
        monkeypatch.setattr(os, "chown", lambda *_: os.stat("missing"))
    run("compress", "in/a.png")
    expected = (others[0], 0o640) if allowed else (os.getegid(), 0o600)
    assert (os.stat("in/a.pca").st_gid, *modes("in/a.pca")) == expected


def test_an_access_control_list_opens_nothing_to_the_group():
    owner, one_user, group, mask, others = (
        (1, 6, -1),
        (2, 4, os.getuid()),
        (4, 0, -1),
        (16, 4, -1),
        (32, 0, -1),
    )
    try:
        acl = struct.pack("<I" + "HHi" * 5, 2, *owner, *one_user, *group, *mask, *others)
        os.setxattr("in/a.png", "system.posix_acl_access", acl)
    except (AttributeError, OSError):
        pytest.skip("needs access control lists")
    run("compress", "in/a.png")
    assert modes("in/a.png", "in/a.pca") == [0o640, 0o600]


def test_a_private_file_on_standard_input():
    os.chmod("in/a.png", 0o600)
    with Path("in/a.png").open("rb") as source:
        subprocess.run([*COMMAND, "compress", "-", "-o", "a.pca"], stdin=source, env=ENVIRONMENT, check=True)
    assert modes("a.pca") == [0o600]
