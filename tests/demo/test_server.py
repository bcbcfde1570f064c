"""What the server takes, what it refuses, and how it starts."""

import json
import socket
import threading
import urllib.request
import webbrowser

import numpy as np
import pytest
from PIL import ExifTags, Image
from werkzeug.serving import BaseWSGIServer

from pca_image.demo import app, library
from pca_image.web.server import listen
from tests.cli.program import run
from tests.demo.inputs import array_of, file_of, scene


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "127.0.0.1:8000", "Origin": "http://127.0.0.1:8000"}, 200),
        ({"Host": "localhost:8000"}, 200),
        ({"Host": "other.example"}, 400),
        ({"Host": "other.example", "Origin": "http://other.example"}, 400),
        ({"Host": "localhost.other.example"}, 400),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "127.0.0.1:8000", "Origin": "http://127.0.0.1:9000"}, 403),
    ],
)
def test_only_the_page_itself_may_ask(client, headers, status):
    assert client.get("/", headers=headers).status_code == status
    assert client.post("/api/images", headers=headers).status_code == status


def test_the_page_may_load_nothing_from_elsewhere(client):
    assert "default-src 'self'" in client.get("/").headers["Content-Security-Policy"]


def test_the_browser_keeps_the_icon_and_nothing_else(client):
    assert "max-age" in client.get("/web/icon.svg").headers["Cache-Control"]
    assert client.post("/api/images").headers["Cache-Control"] == "no-store"


def test_a_request_cannot_name_a_file(client, ask, upload, tmp_path):
    path = tmp_path / "private.png"
    path.write_bytes(file_of(scene()))
    for address in "/../app.py", "/%2e%2e/samples/camera.png", f"/x/{path.as_posix()}":
        assert client.get(address, follow_redirects=True).status_code == 404
    ask("image", status=410, image=str(path))
    assert "empty" in upload(b"", str(path), status=400)["error"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"plain words", "not an image"),
        (file_of(scene())[:300], "damaged"),
        (file_of(scene(8, 40)), "40 x 8 is too small"),
        (file_of(scene(1, 1)), "1 x 1 is too small"),
        (file_of(np.zeros((2001, 2000), bool)), "past the limit of 4,000,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_upload_is_named_with_its_cause(upload, data, cause):
    message = upload(data, "bad.png", status=400)["error"]
    assert message.startswith("bad.png: ")
    assert cause in message


def test_requests_are_bounded_in_size(ask, upload, monkeypatch):
    monkeypatch.setattr(app, "MOST_UPLOAD_BYTES", 5000)
    assert "larger than the 5.0 kB" in upload(bytes(5001), status=413)["error"]
    ask("axes", status=413, points=[[1, 2]] * 50_000)


def test_a_large_upload_is_scaled_down_and_says_so(upload):
    image = upload(file_of(np.zeros((1024, 1536), np.uint8)))
    assert (image["width"], image["height"]) == (768, 512)
    assert "scaled down from 1536 x 1024 to 768 x 512 for the lesson" in image["notes"]


@pytest.mark.parametrize("axes", [(0, 1, 2), (1, 0, 2)], ids=["wide", "tall"])
def test_a_strip_is_cut_to_its_middle(upload, axes):
    strip = scene(20, 9000)
    image = upload(file_of(strip.transpose(axes)))
    assert np.array_equal(array_of(image["pixels"]).transpose(axes), strip[:, 4460:4540])
    assert image["notes"][0].endswith("to its middle")


def test_an_animation_gives_its_first_frame(upload):
    image = upload(file_of(scene(), save_all=True, append_images=[Image.fromarray(scene(seed=1))]))
    assert np.array_equal(array_of(image["pixels"]), scene())
    assert "only its first frame is used" in image["notes"]


def test_a_photograph_stands_upright_and_draws_no_advice_on_metadata(upload):
    exif = Image.Exif()
    exif.update({ExifTags.Base.Orientation: 6, ExifTags.Base.Make: "Camera"})
    image = upload(file_of(scene(), exif=exif))
    assert np.array_equal(array_of(image["pixels"]), np.rot90(scene(), -1))
    assert image["notes"] == []


def test_a_small_upload_stays_as_it_is(upload):
    image = upload(file_of(scene()))
    assert np.array_equal(array_of(image["pixels"]), scene())
    assert image["notes"] == []


@pytest.mark.parametrize(
    "pale", [200 + scene()[..., 0] // 5, np.full((16, 16), 255, np.uint8)], ids=["pale", "white"]
)
def test_a_deep_picture_keeps_its_own_tones(upload, pale):
    for deep in pale * np.uint16(257), pale / np.float32(255):
        image = upload(file_of(deep, "TIFF"), "pale.tif")
        assert np.array_equal(array_of(image["pixels"])[..., 0], pale)
        assert "stretched" not in str(image["notes"])


def test_data_with_gaps_shows_and_says_how(upload):
    data = np.linspace(-20, 31, 256, dtype=np.float32).reshape(16, 16)
    data[5, 5:8] = np.nan, np.inf, -np.inf
    image = upload(file_of(data, "TIFF"), "map.tif")
    assert np.array_equal(
        array_of(image["pixels"]).ravel(), np.where(np.isfinite(data).ravel(), range(256), 255)
    )
    assert "stretched so that -20 is black and 31 is white" in image["notes"]
    assert "white where it has no data (3 samples)" in image["notes"]


def test_the_least_recently_used_upload_makes_room(ask, upload):
    ids = [upload(file_of(scene(16, 16, seed)))["id"] for seed in range(library.MOST_UPLOADS)]
    ask("image", image=ids[0])
    upload(file_of(scene(20, 20)))
    ask("image", image=ids[0])
    ask("image", image=ids[1], status=410)
    assert upload(file_of(scene(16, 16, 1)))["id"] == ids[1]


def test_uploads_are_not_listed(ask, upload):
    upload(file_of(scene()))
    assert [image["name"] for image in ask("images")["images"]] == list(library.SAMPLES)


@pytest.mark.parametrize(
    ("topic", "wrong", "named"),
    [
        ("top-k", {"k": 65}, "k must be"),
        ("top-k", {"k": [1]}, "k must be"),
        ("top-k", {"patch": 64}, "patch must be 4 or 8 or 16"),
        ("top-k", {"quality": "high"}, "quality must be"),
        ("top-k", {"image": ["x"]}, "image must be"),
        ("patches", {"channel": 3, "x": 0, "y": 0}, "channel must be"),
        ("one-patch", {"x": 96, "y": 0}, "x must be a whole number from 0 to 95"),
        ("noise", {"k": 1, "sigma": -1}, "sigma must be"),
        ("axes", {"points": [[0, 0], [1]], "angle": 0}, "points must be"),
        ("axes", {"points": [[0, 0], [1, float("nan")]], "angle": 0}, "points must be"),
        ("download", {"kind": "exe"}, "kind must be"),
    ],
)
def test_a_wrong_value_is_named(ask, lesson, topic, wrong, named):
    assert named in ask(topic, status=400, **lesson | wrong)["error"]


def test_it_listens_on_this_computer_alone(client):
    with listen(client.application) as server:
        assert server.socket.getsockname()[0] == "127.0.0.1"


def test_it_takes_its_usual_port_or_else_any(client):
    with listen(client.application) as first, listen(client.application, None, first.port) as second:
        assert second.port != first.port
    with listen(client.application, None, first.port) as again:
        assert again.port == first.port


def test_a_port_in_use_is_one_clear_line():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = run("demo", "--no-browser", "--port", port, status=1)
    assert result.stderr == f"error: port {port} is in use; choose another with --port, or leave that out\n"


def test_a_missing_image_is_an_error(tmp_path):
    assert "absent.png: no such file" in run("demo", tmp_path / "absent.png", status=1).stderr


def test_a_frame_needs_an_image():
    assert "--frame needs an IMAGE" in run("demo", "--frame", 1, status=2).stderr


@pytest.fixture
def opened(monkeypatch):
    """What the browser is started with. The server stops after that."""
    opened, has_opened = [], threading.Event()
    monkeypatch.setattr(webbrowser, "open", lambda address: (opened.append(address), has_opened.set()))
    monkeypatch.setattr(
        BaseWSGIServer, "serve_forever", lambda server: (has_opened.wait(60), server.server_close())
    )
    return opened


def test_the_browser_is_sent_to_the_printed_address(opened):
    printed = run("demo").stdout.split()
    assert opened[0] in printed


def test_a_named_image_s_id_stays_off_the_browser_s_command_line(opened, photo):
    assert "?image=own-" in run("demo", photo).stdout
    assert opened[0].startswith("file:") and "own-" not in opened[0]


def test_a_named_image_is_served_only_to_those_who_have_the_printed_address(printed_address, address):
    def ask(topic, **question):
        request = urllib.request.Request(
            f"{address}api/{topic}", json.dumps(question).encode(), {"Content-Type": "application/json"}
        )
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            return json.load(response)

    assert [image["name"] for image in ask("images")["images"]] == list(library.SAMPLES)
    assert ask("image", image=printed_address.split("=")[1])["name"] == "photo.png"
