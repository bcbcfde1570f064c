import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import pca_image
from pca_image.cli import COMMANDS
from tests.cli.program import COMMAND, ENVIRONMENT, files_in, reports, run
from tests.files.inputs import opened, photo, png, saved

PHOTO = png(photo(48, 64))


@pytest.fixture(autouse=True)
def folder_with_a_photo(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("photo.png").write_bytes(PHOTO)


def test_all_three_commands_report_the_same_figures():
    (made,), (back,), (info,) = (
        reports("compress", "photo.png", "-k", 16),
        reports("decompress", "photo.pca"),
        reports("info", "photo.pca"),
    )
    size = os.path.getsize("photo.pca")
    error = photo(48, 64).astype(float) - np.asarray(opened(Path("photo.decoded.png").read_bytes()))
    assert made["psnr_db"] == pytest.approx(10 * np.log10(255**2 / np.mean(error**2)), abs=0.01)
    assert (made["input"], made["output"], made["source_bytes"]) == ("photo.png", "photo.pca", len(PHOTO))
    for report in made, back, info:
        assert (report["width"], report["height"], report["channels"]) == (64, 48, 3)
        assert (report["size_bytes"], report["compression_ratio"]) == (size, 48 * 64 * 3 / size)
        assert (report["bits_per_pixel"], report["psnr_peak"]) == (8 * size / (48 * 64), 255)
        assert (report["psnr_db"], report["psnr_status"]) == (made["psnr_db"], "measured")
        assert 0.99 < report["retained_variance"] == made["retained_variance"] <= 1
    assert sum(info["bytes"].values()) == size


def test_printed_reports():
    for arguments in ("compress", "photo.png"), ("decompress", "photo.pca"), ("info", "photo.pca"):
        text = run(*arguments).stdout
        assert all(words in text for words in ("64 x 48", "compression ratio", " dB", "retained variance"))
    assert all(part in text for part in ("header", "bases", "coefficients", "metadata"))
    assert run("compress", "photo.png", "-f", "--quiet").output == ""


def test_a_file_that_grew_says_so():
    Path("tiny.pgm").write_bytes(b"P5 1 1 255\n\7")
    assert "grew" in run("compress", "tiny.pgm").stdout


def test_a_file_from_encode_is_not_measured():
    Path("a.pca").write_bytes(pca_image.encode(photo()))
    assert "PSNR not measured" in run("info", "a.pca").stdout


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("-q 40 --effort 2", {"quality": 40, "effort": 2}),
        ("--no-fit --tune perceptual", {"fit": False, "tune": "perceptual"}),
        (
            "--variance 0.9 --patch 4x8 --solver svd --color rgb",
            {"variance": 0.9, "patch": "4x8", "solver": "svd", "color": "rgb"},
        ),
        ("--size 0.6kB", {"size": 600}),
        ("--ratio 12", {"ratio": 12}),
        ("--psnr 35", {"psnr": 35}),
    ],
)
def test_options_mean_what_the_keywords_mean(flags, options):
    run("compress", "photo.png", *flags.split())
    pca_image.compress("photo.png", "same.pca", **options)
    assert Path("photo.pca").read_bytes() == Path("same.pca").read_bytes()


def test_frames_are_chosen():
    Path("a.gif").write_bytes(
        saved(photo(), "GIF", save_all=True, append_images=[opened(png(photo(seed=1)))])
    )
    assert "--frame" in run("compress", "a.gif", status=1).stderr
    assert reports("compress", "a.gif", "--frame", 1)[0]["width"] == 32


def test_output_names_and_formats():
    run("compress", "photo.png", "-o", "made/")
    run("decompress", "made/photo.pca", "-o", "made")
    run("decompress", "made/photo.pca", "--format", "tiff")
    run("decompress", "made/photo.pca", "-o", "made/é 写真.JPG")
    assert files_in("made") == ["photo.decoded.tiff", "photo.pca", "photo.png", "é 写真.JPG"]
    assert opened(Path("made/é 写真.JPG").read_bytes()).format == "JPEG"


def test_pipes_carry_the_file_alone():
    there = run("compress", "-", "--json", input=PHOTO)
    assert json.loads(there.stderr)["size_bytes"] == len(there.stdout_bytes)
    back = run("decompress", "-", "--format", "ppm", input=there.stdout_bytes)
    assert np.array_equal(opened(back.stdout_bytes), pca_image.decode(there.stdout_bytes))
    assert "64 x 48" in run("info", "-", input=there.stdout_bytes).stdout


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_binary_output_is_not_sent_to_a_terminal():
    keyboard, screen = os.openpty()
    result = subprocess.run(
        [*COMMAND, "compress", "photo.png", "-o", "-"], stdout=screen, stderr=subprocess.PIPE, env=ENVIRONMENT
    )
    os.close(keyboard)
    os.close(screen)
    assert (result.returncode, b"terminal" in result.stderr) == (2, True)


@pytest.mark.skipif(os.name != "posix", reason="other systems forbid such names")
def test_a_name_cannot_steer_the_terminal():
    os.rename("photo.png", name := "a\x1b]0;title\x07\n.png")
    for status in 0, 1:
        assert r"a\x1b]0;title\x07\n.pca" in run("compress", name, status=status).output


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples(command):
    assert f"pca-image {command} " in run(command, "--help").stdout.split("Example")[1]


def test_ctrl_c_during_the_first_imports_is_quiet():
    Path("click.py").write_text("raise KeyboardInterrupt")  # python -m looks here first.
    result = subprocess.run(COMMAND, capture_output=True, env=ENVIRONMENT)
    assert (result.returncode, result.stderr) == (130, b"")


def test_version():
    assert run("--version").stdout == f"pca-image {pca_image.__version__}\n"


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numpy", "PIL"}),
        (["compress", "photo.png"], {"matplotlib", "flask", "dask", "tifffile"}),
    ],
)
def test_heavy_libraries_are_loaded_only_when_needed(arguments, unwanted):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments]
    log = subprocess.run(command, capture_output=True, text=True, env=ENVIRONMENT, check=True).stderr
    loaded = {line.split("|")[-1].strip() for line in log.splitlines()}
    assert "click" in loaded
    assert not loaded & unwanted


@pytest.mark.skipif(os.name != "posix", reason="needs a shell")
@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("compress - -o a.pca <&-", "standard input is closed"),
        ("compress photo.png -o - >&-", "standard output is closed"),
        ("compress photo.png -o -", "standard output is closed"),
    ],
)
def test_a_closed_stream_gives_one_line(arguments, words):
    reader, writer = os.pipe()
    os.close(reader)
    line = f"{shlex.join(COMMAND)} {arguments}"
    result = subprocess.run(
        line, shell=True, stdout=writer, stderr=subprocess.PIPE, text=True, env=ENVIRONMENT
    )
    os.close(writer)
    assert (result.returncode, result.stderr) == (1, f"error: {words}\n")
