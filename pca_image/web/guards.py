"""Keeps other web sites out, and turns every refusal into a message that the page can show."""

import json

from flask import Flask, Response, request
from werkzeug.exceptions import Forbidden, HTTPException, RequestEntityTooLarge
from werkzeug.middleware.dispatcher import DispatcherMiddleware

from pca_image.errors import FormatError, OptionError, TargetError
from pca_image.files.messages import error_line, size_text

MOST_QUESTION_BYTES = 100_000
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' blob:; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def too_large(limit_bytes: int) -> str:
    return f"it is larger than the {size_text(limit_bytes)} that the page takes"


def guard(app: Flask) -> None:
    # A site can point its own name at 127.0.0.1, but its requests then carry that name as their Host.
    app.config.update(TRUSTED_HOSTS=["127.0.0.1", "localhost"], MAX_CONTENT_LENGTH=MOST_QUESTION_BYTES)

    @app.before_request
    def refuse_other_origins() -> None:
        if request.origin not in (None, f"http://{request.host}"):
            raise Forbidden("Only the server's own page may ask.")

    @app.after_request
    def add_headers(response: Response) -> Response:
        for name, value in HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    @app.errorhandler(HTTPException)
    def refusal(error: HTTPException) -> tuple[dict, int]:
        if isinstance(error, RequestEntityTooLarge):
            error.description = too_large(request.max_content_length or 0)
        return {"error": error.description}, error.code or 500

    def bad_input(error: Exception) -> tuple[dict, int]:
        return {"error": error_line(error)}, 400

    for kind in FormatError, OptionError, TargetError, OSError, MemoryError:
        app.register_error_handler(kind, bad_input)


def require_secret(app: Flask, secret: str) -> None:
    """Moves every route to below /`secret`/. A cookie would not do: browsers send it to any local port."""
    message = "This address lacks the viewer's secret. Open the one that pca-image view printed."
    refusal = Response(json.dumps({"error": message}), 403, HEADERS, mimetype="application/json")
    app.wsgi_app = DispatcherMiddleware(refusal, {f"/{secret}": app.wsgi_app})  # type: ignore[method-assign]
