"""Slips that a new user makes: each ends in a line that gives the way out, and leaves no litter."""

import csv
import os
from contextlib import chdir
from pathlib import Path

import pytest

import pca_image
from tests.cli.program import make, reports, run, tree
from tests.files.inputs import photo, png

PHOTO = png(photo(48, 64))


@pytest.fixture(autouse=True)
def photos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make({"photos/a.png": png(photo(32, 32)), "photos/trip/b.png": png(photo(32, 32))})


@pytest.fixture(scope="module")
def cluttered_folder(tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("slips")):
        good = pca_image.encode(photo(), k=2)
        make({"photo.png": PHOTO, "text.png": b"text", "good.pca": good, "cut.pca": good[:-9]})
        make({"photos/a.png": PHOTO, "photos/trip/b.png": PHOTO})
        run("compress", "photos", "-o", "store", "--archive")
    return folder


@pytest.mark.parametrize(
    ("arguments", "status", "way_out"),
    [
        ("compress missing.png", 1, "missing.png: no such file"),
        ("compress text.png", 1, "text.png: not an image"),
        ("compress good.pca -o x.pca", 1, "decompress"),
        ("compress good.pca", 1, "decompress"),
        ("compress photo.png --size 1", 1, "photo.png"),
        ("compress photo.png --max-pixels 100", 1, "--max-pixels"),
        ("compress photo.png -o good.pca", 1, "good.pca: already exists"),
        ("compress photo.png -o photo.png -f", 1, "is an input"),
        ("compress photo.png -o text.png/x.pca", 1, "not a directory" if os.name == "posix" else "x.pca"),
        ("decompress photo.png", 1, "photo.png: "),
        ("decompress cut.pca -o new/x.png", 1, "cut.pca: "),
        ("decompress good.pca --max-pixels 100", 1, "--max-pixels"),
        ("decompress good.pca -o x.pgm", 1, "3 bands"),
        ("info text.png", 1, "text.png: "),
        ("info cut.pca", 1, "cut.pca: "),
        ("info missing.pca", 1, "missing.pca: no such file"),
        ("compress photo.png -k 65", 2, "1 to 64"),
        ("compress photo.png -k 65 --patch row", 2, "64"),
        ("compress photo.png -q 50 --psnr 30", 2, "exclude"),
        ("compress photo.png -q high", 2, "--quality"),
        ("compress photo.png -f --skip-existing", 2, "exclude"),
        ("compress photo.png text.png -o -", 2, "pipe"),
        ("compress photo.png text.png -o x.pca", 2, "folder"),
        ("decompress good.pca -o x.doc", 2, "png, tiff"),
        ("decompress good.pca -o x.png --format jpg", 2, "match"),
        ("squeeze", 2, "squeeze"),
        ("compress photos/a.png -o small.JPG", 2, "small.pca"),
        ("compress photos/a.png -f -o photos/trip/b.png", 2, "only .pca"),
        ("compress -r photos archive", 2, "put -o"),
        ("compress photos/a.png a.pca", 2, "put -o"),
        ("compress photos -o all.jpg", 2, "name a folder"),
        ("compress photos/a.png --max-error 1%", 2, "samples' own units"),
        ("verify photos/a.png", 2, "name its .pca file"),
        ("decompress -r photos", 1, "no .pca files"),
        ("compress photos --archive", 2, "-o"),
        ("compress photos -o photos --archive", 2, "another folder"),
        ("compress photos -o store --archive --metadata safe", 2, "leave out --metadata"),
        ("compress photos/trip photos/../photos/trip -o store --archive", 2, "named trip"),
        ("compress -r photos -o store", 1, "add --archive"),
        ("verify photos missing", 1, "missing: no such file"),
        ("verify photos", 1, "no .pca files"),
        ("decompress -r store", 2, "add -o FOLDER --format original"),
        ("decompress store/a.png.pca -o a.jpg --format original", 2, ".png file"),
        ("curve photos -o figure.svg", 2, "name a folder"),
        ("explain photos/a.png -o slides.pdf", 2, "name a folder"),
        ("curve photos -o out -k 1-8", 2, "like 1,2,4,8"),
        ("curve photos -o out -k 1,2 --codecs adaptive,jpg", 2, "add textbook"),
        ("curve photos -o out --patch 8 --no-sweep", 2, "--no-sweep"),
    ],
)
def test_a_slip_is_refused_in_one_line_and_changes_nothing(arguments, status, way_out, cluttered_folder):
    os.chdir(cluttered_folder)
    before = tree(".")
    result = run(*arguments.split(), status=status)
    (line,) = result.stderr.splitlines()
    assert way_out in line and not result.stdout
    assert tree(".") == before


def test_the_summary_names_the_option_that_was_left_out():
    assert "-r looks in subfolders" in run("compress", "photos", "-o", "out").stdout
    again = run("compress", "-r", "photos", "-o", "out", status=1).stdout
    assert "--skip-existing" in again and "-r looks" not in again


def test_the_attribute_files_of_macos_are_skipped():
    for name in "._a.png", "._a.pca":
        Path("photos", name).write_bytes(b"\0\5\x16\7" + bytes(80))
    Path("photos/._real.png").write_bytes(png(photo(32, 32)))
    assert len(reports("compress", "photos")) == len(reports("decompress", "photos")) == 2


def test_the_sweep_is_a_table_by_patch_and_k():
    run("curve", "photos/a.png", "-o", "out", "--codecs", "textbook", "--patch", "16,4", "-k", "8,1", "-j", 1)
    rows = csv.DictReader(Path("out/points.csv").read_text().splitlines())
    sweep = [(int(row["patch"]), int(row["k"])) for row in rows if row["k"]]
    assert sweep == [(4, 1), (4, 8), (16, 1), (16, 8)]
    assert "name an image" in run("curve", "out/points.csv", "-o", "again", "-k", 1, status=2).stderr
