"""A guarded application that serves a page's own files, and under web/ the shared ones."""

from pathlib import Path

from flask import Flask, Response, abort

from pca_image.web.guards import guard

# Stated here because some systems' own tables call a script plain text, which browsers refuse to run.
MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
ICON, ICON_SECONDS = "web/icon.svg", 3600


def app_with_page(folder: Path) -> Flask:
    app = Flask(__name__, static_folder=None)
    guard(app)
    files = _files_in(folder) | _files_in(Path(__file__).with_name("static"), prefix="web/")

    @app.get("/")
    @app.get("/<path:name>")
    def page_file(name: str = "index.html") -> Response:
        if name not in files:
            abort(404)
        response = Response(files[name], mimetype=MEDIA_TYPES[Path(name).suffix])
        if name == ICON:  # Or Chromium fetches and draws it again whenever a slider rewrites the address.
            response.cache_control.max_age = ICON_SECONDS
        return response

    return app


def _files_in(folder: Path, prefix: str = "") -> dict[str, bytes]:
    """Read once, at the start, so that no request for them leads to the disk."""
    paths = [path for path in folder.rglob("*") if path.suffix in MEDIA_TYPES]
    return {prefix + path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
