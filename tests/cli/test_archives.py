import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import tifffile

import pca_image
from pca_image.files.formats.reading import read_image
from tests.cli.program import files_in, flip_a_bit, make, reports, run, tree
from tests.files.inputs import camera_exif, largest_error, opened, photo, png, saved

INDEX = ".pca-image-index"


def camera_jpeg(seed=0):
    noise = np.random.default_rng(seed).integers(0, 6, (96, 128, 3), np.uint8)
    return saved(photo(96, 128, seed=seed) + noise, "JPEG", quality=92, exif=camera_exif())


def archive(source="in", *options, status=0):
    return reports("compress", source, "-o", "store", "--archive", *options, status=status)


def restore(*options, store="store", status=0):
    return run("decompress", "-r", store, "-o", "back", "--format", "original", *options, status=status)


def doubts(*paths):
    findings = reports("verify", *paths, status=1)
    return {
        found["input"] or found["output"]: found["status"] for found in findings if found["status"] != "ok"
    }


@pytest.fixture(autouse=True)
def a_phones_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make({"in/a.JPG": camera_jpeg(), "in/a.xmp": b"<sidecar/>", "in/trip/clip.mp4": bytes(range(256))})


@pytest.mark.skipif(os.name != "posix", reason="needs links")
def test_the_same_tree_comes_back():
    copied = {
        "in/small.jpg": saved(
            np.random.default_rng(0).integers(0, 256, (96, 96), np.uint8), "JPEG", quality=5
        ),
        "in/moving.gif": saved(photo(), "GIF", save_all=True, append_images=[opened(png(photo(seed=1)))]),
        "in/cut.jpg": camera_jpeg()[:-900],
        "in/camera.nef": b"raw",
        "in/empty.png": b"",
        "in/old.pca": pca_image.encode(photo()),
        "in/map.jpg": camera_jpeg(),
        "in/map.jgw": b"10 0 0 -10 105 895",
        "in/twin.jpg": camera_jpeg(),
        "in/twin.jpg.pca": b"in the way",
        f"in/{'n' * 251}.jpg": camera_jpeg(),
    }
    make(
        copied | {"in/a.png": png(photo(96, 96)), "in/scan": camera_jpeg(1), "in/really.png": camera_jpeg(2)}
    )
    os.makedirs("in/nothing/here")
    for name, target in {"best.jpg": "a.JPG", "journey": "trip", "nowhere": "/missing"}.items():
        os.symlink(target, f"in/{name}")
    actions = {report["input"]: report["action"] for report in archive()}
    assert {name for name in actions if actions[name] == "copied"} == {
        *copied,
        "in/a.xmp",
        "in/trip/clip.mp4",
    }
    assert list(actions.values()).count("linked") == 3
    assert "The originals can go" in run("verify", "in", "store").stdout
    restore()
    assert tree("back") == tree("in")
    assert all(Path(name.replace("in/", "back/", 1)).read_bytes() == data for name, data in copied.items())
    for name in "a.JPG", "a.png", "scan", "really.png":
        before, after = (Path(folder, name).read_bytes() for folder in ("in", "back"))
        assert opened(after).format == opened(before).format
        assert read_image(after, metadata="all").tags.exif == read_image(before, metadata="all").tags.exif
    assert 0.5 < os.path.getsize("back/a.JPG") / os.path.getsize("in/a.JPG") < 1.2
    assert " 0 failed" in restore("--skip-existing").stdout


def test_a_second_run_does_what_is_new_changed_or_damaged_and_deletes_nothing():
    archive()
    assert archive() == []
    first, date = Path("store/a.JPG.pca").read_bytes(), os.stat("in/a.JPG").st_mtime_ns
    make({"in/a.JPG": camera_jpeg(1), "in/new.txt": b"new"})
    os.utime("in/a.JPG", ns=(date, date))
    os.remove("in/a.xmp")
    flip_a_bit("store/trip/clip.mp4")
    again = {report["input"]: report for report in archive()}
    assert set(again) == {"in/a.JPG", "in/new.txt", "in/trip/clip.mp4"}
    assert Path(again["in/a.JPG"]["earlier"]).read_bytes() == first
    run("verify", "in", "store")
    assert "earlier" in restore().stdout
    assert files_in("back") == ["a.JPG", "a.xmp", "new.txt", "trip/clip.mp4"]
    restore(store="store/.pca-image-earlier")
    assert opened(Path("back/1/a.JPG").read_bytes()).size == (128, 96)


def test_restoring_among_the_originals_brings_back_what_has_gone():
    archive()
    shutil.copytree("in", "back", ignore=shutil.ignore_patterns("*.xmp"))
    assert "2 done before" in restore("--skip-existing").stdout
    restore("-f")
    assert files_in("back") == files_in("in") and Path("back/a.JPG").read_bytes() == camera_jpeg()


def test_a_namesake_from_another_folder_replaces_nothing():
    archive()
    before = tree("store")
    make({"card/a.JPG": camera_jpeg(1), "card/a.xmp": b"other"})
    assert archive("card", status=1) == [] and tree("store") == before
    assert doubts("card", "store") == {"card/a.JPG": "changed", "card/a.xmp": "changed"}
    assert all(os.path.isfile(report["earlier"]) for report in archive("card", "-f"))


def test_a_file_that_the_archive_did_not_write_is_left_alone():
    make({"store/a.xmp": b"mine"})
    archive(status=1)
    assert Path("store/a.xmp").read_bytes() == b"mine"


def test_two_sources_never_share_a_stored_file():
    archive()
    shutil.copy("store/a.JPG.pca", "in")
    archive(status=1)
    restore()
    assert "a.JPG" in files_in("back")


def test_a_run_that_was_killed_is_finished_by_the_next():
    archive()
    Path("store", INDEX).write_bytes(Path("store", INDEX).read_bytes()[:30])
    make({"store/.pca-image-0123456789ab.tmp": b"half"})
    assert doubts("store") == {f"store/{INDEX}": "damaged"}
    assert len(archive()) == 2
    run("verify", "in", "store")
    assert files_in("store") == [INDEX, "a.JPG.pca", "a.xmp", f"trip/{INDEX}", "trip/clip.mp4"]


def test_verify_names_every_doubt_and_measures_the_rest():
    make({"in/b.jpg": camera_jpeg(1), "in/c.jpg": camera_jpeg(1), "in/d.jpg": camera_jpeg(2)})
    worst = min(report.get("psnr_db") or 99 for report in archive())
    assert f"worst PSNR {worst:.2f} dB" in run("verify", "in", "store", "-j", 2).stdout
    make({"in/new.txt": b"new", "in/d.jpg": camera_jpeg(3), "in/a.xmp": b"<edited/>"})
    os.remove("store/b.jpg.pca")
    flip_a_bit("store/a.JPG.pca")
    flip_a_bit("store/trip/clip.mp4")
    assert doubts("in", "store") == {
        "in/a.JPG": "damaged",
        "in/a.xmp": "changed",
        "in/b.jpg": "missing",
        "in/d.jpg": "changed",
        "in/new.txt": "missing",
        "in/trip/clip.mp4": "damaged",
    }
    damage = {"store/a.JPG.pca": "damaged", "store/b.jpg.pca": "missing", "store/trip/clip.mp4": "damaged"}
    assert doubts("store") == damage
    errors = restore(status=1).stderr
    assert all(name in errors for name in damage) and files_in("back") == ["a.xmp", "c.jpg", "d.jpg"]
    assert "1 damaged" in restore("--salvage", "--skip-existing", status=1).stdout


def test_plain_outputs_stand_in_only_for_what_they_hold():
    make({"in/b.png": png(photo())})
    run("compress", "-r", "in", "-o", "out")
    expected = {"in/a.JPG": "partial", "in/a.xmp": "missing", "in/trip/clip.mp4": "missing"}
    assert doubts("in", "out") == expected
    run("compress", "-r", "in")
    assert doubts("in", "in") == expected  # A file is no copy of itself.
    run("verify", "in/b.png", "out/b.pca")
    restore(store="out")
    assert files_in("back") == ["a.JPG", "b.png"]


def test_a_store_that_has_lost_its_indexes_still_comes_back():
    archive()
    shutil.copytree("store", "bare", ignore=shutil.ignore_patterns(".*"))
    run("verify", "in", "bare")
    restore(store="bare")
    assert files_in("back") == files_in("in")


def test_an_index_cannot_name_a_file_outside_its_folder():
    make({f"store/{INDEX}": json.dumps({"name": "../escaped", "link": "anything"}).encode() + b"\n"})
    assert "index is damaged" in restore(status=1).stderr
    assert not os.path.lexists("escaped")


def test_verify_says_what_will_not_come_back():
    assert "1 stored with loss" in run("compress", "in", "-o", "store", "--archive").stdout
    os.utime("store/a.xmp", (0, 0))  # As after a careless copy.
    said = run("verify", "in", "store").stdout
    assert "1 picture stored with loss" in said and "modification time of 1 file" in said
    archive()
    assert "modification time" not in run("verify", "in", "store").stdout


def test_extended_attributes_come_back_or_the_originals_stay():
    names = "a.JPG", "a.xmp", "trip"
    try:
        for name in names:
            os.setxattr(f"in/{name}", "user.xdg.tags", name.encode())
    except (AttributeError, OSError):
        pytest.skip("needs extended attributes")
    archive()
    run("verify", "in", "store")
    restore()
    assert all(os.getxattr(f"back/{name}", "user.xdg.tags") == name.encode() for name in names)
    for name in names:
        os.setxattr(f"in/{name}", "user.rating", b"5")
    assert doubts("in", "store") == {f"in/{name}": "partial" for name in names}
    assert archive() == []
    run("verify", "in", "store")
    run("compress", "in/a.JPG")
    assert "user.rating" not in os.listxattr("in/a.pca")  # A plain output is for passing on.


def test_a_new_target_stores_the_pictures_anew_and_no_target_undoes_nothing():
    make({"in/b.ppm": saved(np.asarray(opened(camera_jpeg(1))), "PPM")})
    archive()
    assert {report["input"] for report in archive("in", "--lossless")} == {"in/a.JPG", "in/b.ppm"}
    assert archive("in", "--lossless") == archive() == archive("in", "--effort", 2) == []
    restore()
    for name in "a.JPG", "b.ppm":
        assert np.array_equal(read_image(f"back/{name}").pixels, read_image(f"in/{name}").pixels)
    make({"card/b.ppm": saved(photo(), "PPM")})
    assert archive("card", "-q", 90, status=1) == []


@pytest.mark.parametrize("format", ["JPEG", "WEBP", "AVIF", "GIF"])
def test_a_bound_holds_for_the_restored_file(format):
    make({"one/a": saved(np.asarray(opened(camera_jpeg())), format, quality=100)})
    archive("one", "--max-error", 9)
    restore()
    assert largest_error(read_image("back/a").pixels, read_image("one/a").pixels) <= 9


def test_8_bit_measurements_are_exact():
    pixels = np.asarray(opened(camera_jpeg()))
    os.mkdir("lab")
    tifffile.imwrite("lab/map.tif", pixels, extratags=[(33550, "d", 3, (30.0, 30.0, 0.0))])
    tifffile.imwrite("lab/infrared.tif", pixels[..., [0, 1, 2, 0]], photometric="rgb", extrasamples=[0])
    assert [report["psnr_status"] for report in archive("lab")] == ["exact"] * 2


def test_earlier_versions_are_checked_too():
    archive()
    make({"in/a.xmp": b"<edited/>"})
    flip_a_bit("store/a.JPG.pca", 2)  # What is set aside for its damage is no cause for doubt.
    earlier = {report["input"]: report["earlier"] for report in archive()}
    flip_a_bit(earlier["in/a.xmp"])
    assert doubts("store") == {earlier["in/a.xmp"]: "damaged"}
