import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

import pca_image
from pca_image.codec.options import Options
from pca_image.files.batch.cluster import Cluster
from pca_image.files.compressing import encode_picture
from pca_image.files.decompressing import read_any
from pca_image.files.picture import Picture
from tests.cli.program import COMMAND, ENVIRONMENT, files_in, flip_a_bit, make, reports, run
from tests.files.inputs import camera_exif, npy, photo, png, saved


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def many_photos(count):
    make({f"in/{number:02}.png": png(photo(64, 64, seed=number)) for number in range(count)})


def assert_whole(folder):
    for name in files_in(folder):
        assert pca_image.decode(Path(folder, name).read_bytes()).shape == (64, 64, 3)


def test_a_tree_is_mirrored_there_and_back():
    make(
        {
            "in/a.png": png(photo()),
            "in/a.jpg": saved(photo(seed=1), "JPEG"),
            "in/sub/é.PNG": png(photo()),
            "in/sub/bands.npy": npy(photo(channels=5)),
            "in/sub/cut.jpg": saved(photo(), "JPEG")[:-200],
            "in/camera.nef": b"raw",
            "in/notes.txt": b"text",
        }
    )
    result = run("compress", "-r", "in", "-o", "out", "-j", 2, status=1)
    assert files_in("out") == ["a.jpg.pca", "a.png.pca", "sub/bands.pca", "sub/é.pca"]
    summary = result.stdout[result.stdout.index("4 files done") :]
    assert all(words in summary for words in ("1 skipped", "2 failed", "notes.txt", "cut.jpg", "camera.nef"))
    assert len(result.stderr.splitlines()) == 2  # No bar without a terminal.
    assert len(reports("decompress", "-r", "out", "-o", "back", "-j", 1)) == 4
    assert files_in("back") == ["a.jpg.png", "a.png.png", "sub/bands.tiff", "sub/é.png"]
    assert os.stat("back/a.png.png").st_mtime_ns == os.stat("in/a.png").st_mtime_ns


def test_several_inputs_and_a_missing_one():
    make({"x/a.png": png(photo()), "y/a.png": png(photo()), "b.png": png(photo())})
    run("compress", "x", "y", "b.png", "gone.png", "-o", "out", "-j", 1, status=1)
    assert files_in("out") == ["b.pca", "x/a.pca", "y/a.pca"]


def test_one_inputs_output_never_replaces_another_input():
    make({"a.png": png(photo()), "a.pca": png(photo(seed=1))})
    assert "is an input" in run("compress", "a.pca", "-o", ".", "-f", status=1).stderr
    make({"b.png": png(photo())})
    os.link("a.png", "b.pca")
    assert "is an input" in run("compress", "a.png", "b.png", "-f", "-j", 1, status=1).stderr
    assert Path("b.pca").read_bytes() == png(photo())


@pytest.mark.parametrize("name", ["IMG_0001.jpg", "IMG_0001.png"])
def test_an_output_is_done_only_if_it_came_from_that_input(name):
    make({"one/IMG_0001.jpg": saved(photo(), "JPEG"), f"two/{name}": saved(photo(seed=1), "JPEG")})
    for path in "one/IMG_0001.jpg", f"two/{name}":
        os.utime(path, (10**9, 10**9))
    run("compress", "one", "-o", "out")
    assert "1 done before" in run("compress", "one", "-o", "out", "--skip-existing").stdout
    assert (
        f"not made from two/{name}" in run("compress", "two", "-o", "out", "--skip-existing", status=1).stderr
    )
    run("compress", "two", "-o", "other")
    run("decompress", "out", "-o", "back")
    assert "1 done before" in run("decompress", "out", "-o", "back", "--skip-existing").stdout
    assert "not made from" in run("decompress", "other", "-o", "back", "--skip-existing", status=1).stderr
    flip_a_bit("out/IMG_0001.pca")
    assert "damaged" in run("compress", "one", "-o", "out", "--skip-existing", status=1).stderr


def test_an_output_with_no_note_of_its_origin_is_known_by_its_pixels():
    make({"a.png": png(photo()), "a.pca": encode_picture(Picture(photo()), Options(quality=50))})
    assert "1 done before" in run("compress", "a.png", "--skip-existing").stdout
    make({"a.png": png(photo() ^ 1)})
    assert "not made from" in run("compress", "a.png", "--skip-existing", status=1).stderr


def test_the_report_is_a_line_a_file_and_a_summary_to_act_on():
    located = saved(photo(96, 96), "JPEG", quality=100, exif=camera_exif())
    make({"in/a.jpg": located, "in/b.jpg": located, "in/tiny.pgm": b"P5 1 1 255\n\7"})
    lines = run("compress", "in", "-o", "out", "-j", 1).stdout.splitlines()
    before, after = (sum(path.stat().st_size for path in Path(name).iterdir()) for name in ("in", "out"))
    assert [line.split()[0] for line in lines[:3]] == ["in/a.jpg", "in/b.jpg", "in/tiny.pgm"]
    assert "% saved" in lines[0] and "grew by" in lines[2]
    assert lines[3].startswith("3 files done") and f"saved ({100 * (before - after) // before}%)" in lines[3]
    assert "1 grew: in/tiny.pgm" in lines[4] and "2 lost their location" in lines[5]
    again = run("compress", "in", "-o", "out", status=1)
    assert all(0 < text.find("--skip-existing") < text.find("-f ") for text in (again.stdout, again.stderr))


def test_a_folder_without_images_says_where_else_to_look():
    make({"in/sub/a.png": png(photo())})
    assert "-r" in run("compress", "in", status=1).stderr


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_resumes(signal_number):
    many_photos(20)
    command = [*COMMAND, "compress", "in", "-o", "out", "-j", "1", "--json"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=ENVIRONMENT
    ) as process:
        process.stdout.readline()
        process.send_signal(signal_number)
        assert b"Traceback" not in process.communicate()[1]
    assert process.returncode == 128 + signal_number
    assert_whole("out")
    done = len(files_in("out"))
    assert len(reports("compress", "in", "-o", "out", "-j", 1, "--skip-existing")) == 20 - done
    assert len(files_in("out")) == 20


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_bar():
    import termios

    many_photos(3)
    keyboard, screen = os.openpty()
    termios.tcsetwinsize(screen, (24, 80))
    subprocess.run([*COMMAND, "compress", "in", "-j", "1"], stderr=screen, env=ENVIRONMENT, check=True)
    assert b"3/3" in os.read(keyboard, 10_000)
    os.close(keyboard)
    os.close(screen)


def test_a_cluster_survives_the_loss_of_a_worker(tmp_path):
    distributed = pytest.importorskip("distributed")
    many_photos(24)
    make({"in/00.pgw": b"10 0 0 -10 105 895"})
    (elsewhere := tmp_path / "elsewhere").mkdir()  # The inputs' paths mean nothing there.
    with (
        distributed.LocalCluster(
            n_workers=0,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        start = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
        start += ["--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", "--no-dashboard"]
        workers = [
            subprocess.Popen(start, cwd=elsewhere, env=ENVIRONMENT, stderr=subprocess.DEVNULL)
            for _ in range(2)
        ]
        try:
            client.wait_for_workers(2, timeout=60)
            command = [
                *COMMAND,
                "compress",
                "in",
                "-o",
                "out",
                "--json",
                "--cluster",
                cluster.scheduler_address,
            ]
            with subprocess.Popen(command, stdout=subprocess.PIPE, env=ENVIRONMENT) as process:
                lines = [process.stdout.readline()]
                workers[0].kill()
                lines += process.stdout.readlines()
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    assert (process.returncode, len({json.loads(line)["output"] for line in lines})) == (0, 24)
    assert read_any("out/00.pca").tags.calibration  # Its world file went along.
    assert_whole("out")


def test_a_job_that_kills_its_worker_takes_no_other_with_it():
    distributed = pytest.importorskip("distributed")
    import dask

    def work(job):
        time.sleep(0.2)  # The other job reaches the same worker meanwhile.
        return job or os._exit(1)

    local = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        distributed.LocalCluster(n_workers=1, threads_per_worker=2, **local) as workers,
        closing(Cluster(workers.scheduler_address)) as cluster,
    ):
        outcomes = dict(cluster.run(work, [1, 0], lambda job: job))
    assert outcomes[1] == 1 and isinstance(outcomes[0], ChildProcessError)


def test_a_scheduler_that_does_not_answer(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("pca_image.files.batch.cluster.CONNECT_SECONDS", 0.2)
    many_photos(1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        assert (
            f"no scheduler answers at {address}"
            in run("compress", "in", "--cluster", address, status=1).stderr
        )


def test_a_cluster_without_the_extra_gives_the_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    many_photos(1)
    assert 'pip install ".[cluster]"' in run("compress", "in", "--cluster", "unused", status=2).stderr
