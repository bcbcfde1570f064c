import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest

import pca_image
from tests.analysis.samples import crop
from tests.cli.program import files_in, reports, run
from tests.files.inputs import opened, png, saved

PHOTO = crop(height=48, width=64)
NAME = "=$a$.png"
SMALL_SWEEP = "--patches", "4,row", "-k", "1,20", "-j", 1


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    """A folder with a photograph, a 16-bit image and a damaged file; its results; and what was printed."""
    folder = tmp_path_factory.mktemp("curve")
    (folder / "in").mkdir()
    (folder / "in" / NAME).write_bytes(png(PHOTO))
    (folder / "in" / "deep.png").write_bytes(png(crop("camera", 32, 32).astype(np.uint16) * 200))
    (folder / "in" / "cut.png").write_bytes(png(PHOTO)[:99])
    return folder, run(
        "curve", folder / "in", "-o", folder / "out", "--ssim", "--ssimulacra2", *SMALL_SWEEP, status=1
    )


def rows_of(path):
    return list(csv.DictReader(io.StringIO(path.read_text(encoding="utf-8"))))


def row_of(folder, codec, setting):
    wanted = "'" + NAME, codec, setting
    return next(row for row in rows_of(folder / "out" / "points.csv") if tuple(row.values())[:3] == wanted)


def test_it_writes_figures_points_and_curves(measured):
    folder, _ = measured
    figures = {
        f"{name}.{end}"
        for name in (
            "rate_distortion",
            "rate_distortion_ssim",
            "rate_distortion_ssimulacra2",
            "textbook_sweep",
            "textbook_patches",
        )
        for end in ("png", "svg")
    }
    codecs = (
        "pca-adaptive",
        "pca-textbook",
        "jpeg",
        "jpeg444",
        "webp",
        "jpeg2000",
        "jpegxl",
        "avif",
    )
    assert set(files_in(folder / "out")) == figures | {"points.csv", "bd_rate.csv"} | {
        f"{c}.json" for c in codecs
    }
    results = json.loads((folder / "out" / "jpeg.json").read_bytes())["results"]
    assert float(row_of(folder, "jpeg", "quality=50")["bits_per_pixel"]) in results["bpp"]
    assert (
        len(results["bpp"])
        == len(results["psnr-rgb"])
        == len(results["ssimulacra2"])
        == len(results["encoding_time"])
    )


def test_refusals_and_failures_are_named_once(measured):
    _, result = measured
    assert result.stdout.count("deep.png: JPEG, JPEG 4:4:4, WebP, AVIF are left out") == 1
    (line,) = result.stderr.splitlines()
    assert "cut.png" in line


@pytest.mark.parametrize(
    ("codec", "setting", "options"),
    [
        ("pca-adaptive", "quality=50", ["-q", 50]),
        ("pca-textbook", "patch=8 quality=50", ["--patch", 8, "-q", 50]),
        ("pca-textbook-k", "patch=4 k=16", ["--patch", 4, "-k", 16]),
    ],
)
def test_a_point_is_what_compress_gives(measured, tmp_path, codec, setting, options):
    folder, _ = measured
    (report,) = reports("compress", folder / "in" / NAME, "-o", tmp_path / "a.pca", *options)
    row = row_of(folder, codec, setting)
    assert 0 <= report["size_bytes"] - int(row["size_bytes"]) <= 32  # compress adds a note of its source.
    assert float(row["bits_per_pixel"]) == pytest.approx(8 * int(row["size_bytes"]) / (48 * 64))
    assert float(row["retained_variance"]) == pytest.approx(report["retained_variance"])
    assert float(row["psnr_db"]) == pytest.approx(report["psnr_db"], abs=0.01)


def test_a_peers_point_is_its_real_file(measured):
    row, data = row_of(measured[0], "jpeg", "quality=50"), saved(PHOTO, "JPEG", quality=50, optimize=True)
    error = np.asarray(opened(data), float) - PHOTO
    assert int(row["size_bytes"]) == len(data)
    assert float(row["psnr_db"]) == pytest.approx(10 * np.log10(255**2 / np.mean(error**2)))


def test_sorted_and_saved_again_the_points_replot_the_same(measured, tmp_path):
    out = measured[0] / "out"
    header, *lines = (out / "points.csv").read_text(encoding="utf-8").splitlines()
    text = "\n".join([header, *lines[::-1]]).replace(",", ";")
    (tmp_path / "points.csv").write_text(text, encoding="utf-8-sig")
    run("curve", tmp_path / "points.csv", "-o", tmp_path, "--format", "svg")
    for name in "rate_distortion.svg", "textbook_sweep.svg", "textbook_patches.svg", "bd_rate.csv":
        assert (tmp_path / name).read_bytes() == (out / name).read_bytes()


def test_an_overlay_is_drawn_and_rated_even_under_a_taken_name(measured, tmp_path):
    out = measured[0] / "out"
    curve = json.loads((out / "avif.json").read_bytes())
    curve["results"] = {
        "bpp": [rate / 2 for rate in curve["results"]["bpp"]],
        "psnr": curve["results"]["psnr"],
    }
    (tmp_path / "half.json").write_text(json.dumps(curve))
    choice = "--codecs", "jpeg,AVIF", "--anchor", "AVIF", "--overlay", tmp_path / "half.json"
    printed = run("curve", out / "points.csv", "-o", tmp_path, *choice, "--format", "svg").stdout
    assert "AVIF (2) -50.0%" in " ".join(printed.split())
    figure = (tmp_path / "rate_distortion.svg").read_text(encoding="utf-8")
    assert "AVIF (2)" in figure
    assert "WebP" not in figure


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["in", "-o", "out"], 1, "use -f"),
        (["in", "out/points.csv", "-o", "out", "-f"], 1, "is an input"),
        (["in", "-o", "in/deep.png"], 1, "not a folder"),
        (["out", "-o", "new"], 1, "name images or points.csv"),
        (["absent.csv", "-o", "new"], 1, "absent.csv: no such file"),
        (["in", "-o", "new", "--codecs", "gif"], 2, "'gif' is none of"),
        (["in", "-o", "new", "--codecs", "avif", "--anchor", "jpeg"], 2, "anchor"),
        (["in", "-o", "new", "--patches", "0"], 2, "patch must be"),
        (["in", "-o", "new", "-k", "0"], 2, "-k"),
        (["in", "-o", "new", "--format", "gif"], 2, "'gif' is none of png"),
        (["out/points.csv", "-o", "new", "--ms-ssim"], 2, "have no ms_ssim"),
    ],
)
def test_a_mistake_stops_it_before_anything_is_written(measured, monkeypatch, arguments, status, cause):
    monkeypatch.chdir(measured[0])
    (line,) = run("curve", *arguments, status=status).stderr.splitlines()
    assert cause in line
    assert not Path("new").exists()


def test_every_metric_has_a_bd_rate_and_every_point_its_times(measured):
    folder, result = measured
    mean = next(row for row in rows_of(folder / "out" / "bd_rate.csv") if row["image"] == "mean")
    for column, name in ("", "PSNR"), ("ssim_", "SSIM"), ("ssimulacra2_", "SSIMULACRA2"):
        table = result.stdout.split(f"bytes at equal {name};")[1].split("\n\n")[0]
        assert f"{float(mean[column + 'bd_rate_percent']):+.1f}%" in table
    rows = rows_of(folder / "out" / "points.csv")
    assert all(float(row["encode_seconds"]) >= 0 and float(row["decode_seconds"]) >= 0 for row in rows)


def test_deep_input_alone_meets_the_array_peers(measured):
    rows = rows_of(measured[0] / "out" / "points.csv")
    assert {row["image"] for row in rows if row["codec"] in ("sz3", "sperr", "zfp")} == {"deep.png"}
    assert max(float(row["psnr_db"]) for row in rows if row["codec"] == "pca-adaptive") >= 80


def test_patch_sizes_meet_at_equal_rate_by_k_and_by_rounding(measured):
    folder, result = measured
    *_, by_k, by_rounding = next(line for line in result.stdout.splitlines() if "4 x 4" in line).split()
    assert int(by_rounding[:-1]) < int(by_k[:-1])
    figure = (folder / "out" / "textbook_patches.svg").read_text(encoding="utf-8")
    assert all(text in figure for text in (f"patches: {by_k}", f"patches: {by_rounding}", "Rounding lets"))


def test_chosen_values_of_k_are_printed_as_a_table():
    curves = pca_image.curve(PHOTO, codecs="textbook", patches=8, k=[16, 2])
    rows = [line.split()[4:] for line in str(curves).splitlines() if line.startswith("8 x 8 patches")]
    assert rows == [
        [
            str(p.k),
            f"{p.size_bytes:,}",
            f"{p.compression_ratio:.2f}",
            f"{p.psnr_db:.2f}",
            f"{p.retained_variance:.3%}",
        ]
        for p in curves.points
        if p.k
    ]
    assert [row[0] for row in rows] == ["2", "16"]


def test_the_function_gives_the_commands_numbers(measured, tmp_path):
    curves = pca_image.curve(
        {NAME: PHOTO}, tmp_path, codecs=["jpeg", "webp"], format="pdf", title="Mine", captions=False
    )
    row = row_of(measured[0], "jpeg", "quality=50")
    assert (int(row["size_bytes"]), float(row["psnr_db"])) in [
        (p.size_bytes, p.psnr_db) for p in curves.points
    ]
    assert f"{curves.bd_rates[0].bd_rate_percent:+.1f}%" in str(curves)
    assert f"{curves.bd_rates[0].bd_rate_percent:+.1f}%" in measured[1].stdout
    assert curves._repr_png_().startswith(b"\x89PNG")
    figure = (tmp_path / "rate_distortion.pdf").read_bytes()
    assert figure.startswith(b"%PDF") and b"Type3" not in figure


def test_tune_reaches_adaptive_pca_and_avif():
    curves = pca_image.curve(PHOTO, codecs="adaptive,avif", tune="perceptual")
    point = next(point for point in curves.points if point.setting == "quality=50")
    data = pca_image.encode(PHOTO, quality=50, tune="perceptual")
    assert point.psnr_db == pytest.approx(pca_image.compare(PHOTO, data).psnr_db)
    assert "iq" in curves.methods["avif"]


def test_a_stack_with_missing_samples_is_measured_on_the_rest():
    stack = np.stack([PHOTO[..., band] for band in (0, 1, 2, 0)]).reshape(2, 2, 48, 64).astype(np.float32)
    stack[..., :20] = np.nan
    curves = pca_image.curve(stack, codecs="adaptive,sz3")
    point = next(point for point in curves.points if point.setting == "psnr=40")
    assert point.psnr_db == pytest.approx(pca_image.compare(stack, pca_image.encode(stack, psnr=40)).psnr_db)
    assert curves.bd_rates[0].anchor == "sz3" and curves.bd_rates[0].bd_rate_percent < 0
    assert "bytes for a mask" in curves.notes[0]
