import errno
import os

import pytest

from pca_image.files.messages import error_line, printable
from pca_image.files.output import write_atomically
from pca_image.files.traits import traits_of

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links, devices and permission bits")


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "old"
    path.write_bytes(b"old")
    return path


def test_overwriting_needs_force(old):
    with pytest.raises(FileExistsError, match="-f"):
        write_atomically(old, b"new")
    assert old.read_bytes() == b"old"
    write_atomically(old, b"new", force=True)
    assert (old.read_bytes(), list(old.parent.iterdir())) == (b"new", [old])


@posix_only
@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_an_input_is_safe_behind_a_link(old, link):
    link(old, old.with_name("link"))
    with pytest.raises(FileExistsError, match="is an input"):
        write_atomically(old.with_name("link"), b"new", force=True, inputs=[old])
    assert old.read_bytes() == b"old"


@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_failure_midway_harms_nothing(old, fault, monkeypatch):
    def fail(_):
        raise fault

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(type(fault)) as caught:
        write_atomically(old, b"new", force=True)
    assert (old.read_bytes(), list(old.parent.iterdir())) == (b"old", [old])
    if isinstance(fault, OSError):
        assert error_line(caught.value) == f"{old}: no space left on device"


@posix_only
def test_date_and_privacy_follow_the_input(old):
    old.chmod(0o400)
    os.utime(old, (10**9, 10**9))
    new = old.parent / "made" / ("n" * 255)
    write_atomically(new, b"new", like=traits_of(old))
    assert (new.stat().st_mtime, new.stat().st_mode & 0o777) == (10**9, 0o600)


@posix_only
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    write_atomically(pipe, b"new", force=True)
    assert (os.read(reader, 9), pipe.is_fifo()) == (b"new", True)
    os.close(reader)


def test_names_stay_text_in_a_terminal():
    assert printable("é 写真\x1b[2J\n\u202e\udcff") == r"é 写真\x1b[2J\n\u202e\udcff"
