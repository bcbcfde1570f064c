import json

import pytest
from playwright.sync_api import expect

from pca_image.demo.app import create_app
from tests.demo.inputs import file_of, scene
from tests.web.browser import complaints, context, open_page, running  # noqa: F401


@pytest.fixture(scope="session")
def photo(tmp_path_factory):
    path = tmp_path_factory.mktemp("demo") / "photo.png"
    path.write_bytes(file_of(scene()))
    return path


@pytest.fixture(scope="module")
def printed_address(photo):
    with running("demo", photo) as address:
        yield address


@pytest.fixture(scope="module")
def address(printed_address):
    return printed_address.split("#")[0]


@pytest.fixture
def page(open_page, printed_address):  # noqa: F811
    page = open_page(address=printed_address)
    yield page
    expect(page.locator("#problem")).to_be_hidden()


@pytest.fixture(scope="session")
def client():
    return create_app(None, max_pixels=4_000_000).test_client()


@pytest.fixture
def ask(client):
    def ask(topic, status=200, **question):
        """The answer, which like a browser we refuse if it holds NaN or infinity."""
        response = client.post(f"/api/{topic}", json=question)
        assert response.status_code == status, response.text
        return json.loads(response.data, parse_constant=pytest.fail) if response.is_json else response.data

    return ask


@pytest.fixture
def upload(client):
    def upload(data, name="photo.png", status=200):
        response = client.post("/api/upload", query_string={"name": name}, data=data)
        assert response.status_code == status, response.text
        return response.json

    return upload


@pytest.fixture
def lesson(upload):
    """What most questions have in common."""
    return {"image": upload(file_of(scene()))["id"], "patch": 8, "color": "pca"}
