"""What the viewer serves, to whom, and what it refuses."""

import io
import os
import shutil
import stat
import threading
import urllib.request
import webbrowser
from pathlib import Path
from urllib.parse import quote, urlsplit

import numpy as np
import pytest
from PIL import Image
from werkzeug.serving import BaseWSGIServer

import pca_image
from pca_image.view import pictures
from pca_image.view.app import create_app
from tests.cli.program import run
from tests.demo.inputs import scene
from tests.view.inputs import cube


def viewer_of(named):
    client = create_app(named, "secret", 10**7).test_client()

    def ask(topic, place="", status=200, **question):
        response = client.get(f"/secret/api/{topic}", query_string={"place": place, **question})
        assert response.status_code == status, response.text
        return response.json if response.is_json else response.data and Image.open(io.BytesIO(response.data))

    return ask


@pytest.fixture
def ask(store):
    return viewer_of(store)


def names(entries):
    return [entry["name"] for entry in entries]


def test_a_folder_lists_pca_files_and_copies_in_the_order_of_their_numbers(ask):
    listing = ask("folder")
    assert names(listing["folders"]) == ["data", "odd"]
    assert names(listing["pictures"]) == ["9.png.pca", "10.jpg", "wide.png"]
    assert listing["others"] == (3 if os.name == "posix" else 1)


def test_nothing_is_served_without_the_secret_and_nothing_but_reading_with_it(store):
    app = create_app(store, "secret", 10**7)
    client = app.test_client()
    for path in "/", "/main.js", "/api/folder", "/secre/api/folder", "/secrets/", "/x/secret/":
        assert client.get(path).status_code == 403
    assert client.get("/secret", follow_redirects=True).status_code == 200
    assert client.get("/secret/", headers={"Host": "other.example"}).status_code == 400
    assert client.get("/secret/api/folder", headers={"Origin": "http://other.example"}).status_code == 403
    assert set().union(*(rule.methods for rule in app.url_map.iter_rules())) == {"GET", "HEAD", "OPTIONS"}


@pytest.mark.parametrize("topic", ["thumbnail", "about", "window", "pixels", "download.png"])
def test_only_what_lies_under_the_folder_is_served(ask, store, topic):
    outside = ["../private.png", "%2E%2E%2Fprivate.png", quote(str(store.parent / "private.png"), safe="")]
    for place in *outside, "out.png", "above/private.png", ".pca-image-index/hidden.png", "%00", "data":
        ask(topic, place, status=404)
    for place in "../", "above/", ".pca-image-index/":
        ask("folder", place, status=404)
    assert "not an image" in ask(topic, "clip.mp4", status=400)["error"]


def test_a_named_file_is_served_without_its_neighbours(store):
    ask = viewer_of(store / "9.png.pca")
    assert names(ask("folder")["pictures"]) == ["9.png.pca"]
    assert ask("folder")["folders"] == []
    assert ask("thumbnail", "9.png.pca").size == (96, 72)
    ask("thumbnail", "10.jpg", status=404)


def test_the_picture_its_figures_and_its_downloads_are_the_file_s(ask, store):
    image = pca_image.open(store / "9.png.pca")
    assert np.array_equal(ask("pixels", "9.png.pca"), image[...])
    assert np.array_equal(ask("pixels", "9.png.pca", box="8,4,20,10"), image[4:10, 8:20])
    figures = dict(ask("about", "9.png.pca")["figures"])
    assert figures["PSNR"] == f"{image.info['psnr_db']:.2f} dB"
    png, jpeg = ask("download.png", "9.png.pca"), ask("download.jpg", "9.png.pca")
    assert np.array_equal(png, image[...])
    assert (jpeg.format, jpeg.size) == ("JPEG", (96, 72))
    assert "EXIF" in figures["Metadata"]
    assert not png.getexif() and not jpeg.getexif()  # It held a location.


@pytest.mark.parametrize("room", [10**6, 0], ids=["held whole", "decoded a plane at a time"])
def test_cubes_and_stacks_show_the_plane_that_is_asked_for(ask, monkeypatch, room):
    monkeypatch.setattr(pictures, "MOST_HELD_BYTES", room)
    assert ask("about", "data/cube.pca")["sliders"] == [{"name": "Band", "length": 7}]
    assert ask("window", "data/cube.pca", plane=3)["window"] == [3000, 3255]
    assert np.array_equal(ask("pixels", "data/cube.pca", plane=3), cube()[..., 0])
    narrow = ask("download.png", "data/cube.pca", plane=3, window="3000,3051")
    assert np.array_equal(narrow, (5 * cube()[..., 0]).clip(max=255))
    assert names(ask("about", "data/stack.pca")["sliders"]) == ["Time", "Slice"]
    assert ask("pixels", "data/stack.pca", plane="1,3").getextrema() == (113, 113)
    assert "must be 2 numbers" in ask("pixels", "data/stack.pca", plane="1,x", status=400)["error"]


def test_what_has_no_data_is_clear_and_sets_no_window(ask):
    assert ask("window", "data/map.npy") == {"window": [0, 7], "range": [0, 7]}
    assert np.array_equal(np.asarray(ask("pixels", "data/map.npy"))[..., 1], 255 * (1 - np.eye(8)))


def test_a_file_s_own_no_data_and_mask_are_clear_too(tmp_path):
    marked = np.where(np.eye(8), -9999, np.arange(8)).astype(np.int16)
    (tmp_path / "marked.pca").write_bytes(pca_image.encode(marked, no_data=-9999))
    (tmp_path / "masked.pca").write_bytes(pca_image.encode(np.ma.masked_equal(marked, -9999)))
    for place in "marked.pca", "masked.pca":
        shown = np.asarray(viewer_of(tmp_path)("pixels", place))
        assert np.array_equal(shown[..., 1], 255 * (1 - np.eye(8)))
        assert (shown[1, 0, 0], shown[0, 7, 0]) == (0, 255)


@pytest.mark.parametrize(
    "pixels",
    [
        np.zeros((1, 1), bool),
        np.zeros((1, 5000, 3), np.uint8),
        np.full((9, 9), np.nan, np.float32),
        np.dstack([scene(), scene()[..., 0]]),
        scene()[..., :2] * np.uint16(257),
        np.zeros((3, 4, 5, 6, 3), np.uint8),
    ],
    ids=lambda pixels: f"{pixels.shape} {pixels.dtype}",
)
def test_every_kind_of_array_can_be_shown_and_saved(tmp_path, pixels):
    np.save(tmp_path / "copy.npy", pixels)
    (tmp_path / "a.pca").write_bytes(pca_image.encode(pixels, alpha=pixels.shape[-1] in (2, 4), effort=1))
    ask = viewer_of(tmp_path)
    for place in "copy.npy", "a.pca":
        about = ask("about", place)
        assert max(ask("thumbnail", place).size) <= pictures.THUMBNAIL_SIDE
        assert len(ask("window", place)["window"]) == 2
        assert max(ask("pixels", place).size) == min(max(about["width"], about["height"]), 2048)
        for topic in "download.png", "download.jpg":
            assert ask(topic, place).size == (about["width"], about["height"])


def test_the_next_picture_is_decoded_ahead_unless_it_is_large(ask, monkeypatch):
    monkeypatch.setattr(pictures, "MOST_SAMPLES_AHEAD", cube().size)
    for place in "data/cube.pca", "9.png.pca", "odd/cut.pca":
        ask("prepare", place, status=204)
    decoded, decode = [], pictures._opened
    monkeypatch.setattr(
        pictures, "_opened", lambda *given: decoded.append(given[0].path.name) or decode(*given)
    )
    ask("about", "data/cube.pca"), ask("about", "9.png.pca")
    assert decoded == ["9.png.pca"]


def test_a_changed_file_is_read_again(store, tmp_path):
    ask = viewer_of(tmp_path)
    for source, size in ("9.png.pca", (96, 72)), ("data/cube.pca", (16, 16)):
        shutil.copy(store / source, tmp_path / "a.pca")
        assert ask("thumbnail", "a.pca").size == ask("pixels", "a.pca").size == size


def test_a_missing_folder_is_an_error(tmp_path):
    assert "absent: no such file" in run("view", tmp_path / "absent", status=1).stderr


@pytest.mark.skipif(os.name != "posix", reason="reads POSIX permissions")
def test_each_run_has_its_own_secret_which_no_command_line_shows(store, monkeypatch):
    opened, has_opened = [], threading.Event()

    def open_link(link):
        path = Path(urllib.request.url2pathname(urlsplit(link).path))
        opened.append((link, path.read_text(), stat.S_IMODE(path.parent.stat().st_mode)))
        has_opened.set()

    monkeypatch.setattr(webbrowser, "open", open_link)
    monkeypatch.setattr(
        BaseWSGIServer, "serve_forever", lambda server: (has_opened.wait(60), server.server_close())
    )
    first, second = (run("view", store, *more).stdout.split()[4] for more in ([], ["--no-browser"]))
    [(link, page, mode)] = opened
    assert first in page and mode == 0o700
    assert urlsplit(first).path.strip("/") not in link + second


def test_inks_that_are_stored_exactly_are_shown_in_colour(tmp_path):
    Image.new("CMYK", (8, 8), (0, 255, 255, 0)).save(tmp_path / "red.tif")
    pca_image.compress(tmp_path / "red.tif", lossless=True)
    assert pca_image.open(tmp_path / "red.pca")[0, 0].tolist() == [0, 255, 255, 0]
    run("verify", tmp_path / "red.tif", tmp_path / "red.pca")
    for topic in "thumbnail", "pixels":
        red, green, blue = viewer_of(tmp_path)(topic, "red.pca").getpixel((4, 4))
        assert red > 200 and max(green, blue) < 60
