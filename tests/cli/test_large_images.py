import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

import pca_image
from tests.cli.program import COMMAND, ENVIRONMENT
from tests.codec.pictures import photo

forks = pytest.mark.skipif(sys.platform != "linux", reason="tiles go to processes on Linux alone")


@pytest.fixture(autouse=True)
def several_tiles(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("large.npy", np.tile(photo(), (5, 4, 1)))


def start(*arguments):
    return psutil.Popen(
        [*COMMAND, *arguments], env=ENVIRONMENT, stderr=subprocess.PIPE, text=True, start_new_session=True
    )


def start_with_workers():
    process = start("compress", "large.npy", "--effort", "9", "-j", "2")
    while len(workers := process.children()) < 2 or min(worker.num_threads() for worker in workers) < 2:
        assert process.poll() is None
        time.sleep(0.005)
    return process, workers


@pytest.mark.parametrize("options", [{"psnr": 35}, {"k": 4}])
def test_cores_change_neither_bytes_nor_pixels(options):
    [(name, value)] = options.items()
    assert start("compress", "large.npy", f"--{name}".replace("--k", "-k"), str(value), "-j", "3").wait() == 0
    assert start("decompress", "large.pca", "-o", "back.npy", "-j", "3").wait() == 0
    pca_image.compress("large.npy", "alone.pca", threads=1, **options)
    data = Path("alone.pca").read_bytes()
    assert Path("large.pca").read_bytes() == data
    assert np.array_equal(np.load("back.npy"), pca_image.decode(data, threads=1))


@forks
def test_a_worker_that_dies_gives_one_line():
    process, workers = start_with_workers()
    workers[0].kill()
    [line] = process.communicate()[1].splitlines()
    assert "large.npy" in line and "worker died" in line
    assert process.returncode == 1 and os.listdir() == ["large.npy"]


@forks
@pytest.mark.parametrize(
    "interrupt", [lambda pid: os.killpg(pid, signal.SIGINT), lambda pid: os.kill(pid, signal.SIGKILL)]
)
def test_no_worker_outlives_the_command(interrupt):
    process, _ = start_with_workers()
    interrupt(process.pid)
    # Workers hold the pipe open, so it ends only when they all have.
    assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode and os.listdir() == ["large.npy"]
