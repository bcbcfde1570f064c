"""The listening socket, and the browser that is sent to it."""

import errno
import os
import socket
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

from flask import Flask
from werkzeug.serving import BaseWSGIServer, WSGIRequestHandler, make_server

from pca_image.workers import one_blas_thread

HOST = "127.0.0.1"


class _QuietHandler(WSGIRequestHandler):
    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        """A slider makes dozens of requests a second."""


def listen(app: Flask, port: int | None = None, usual_port: int = 0) -> BaseWSGIServer:
    """A server that only this computer can reach. With no `port`, it takes the usual one or any free one."""
    if port is None:
        with suppress(OSError):
            return listen(app, usual_port)
        port = 0
    # Bound here because Werkzeug, where it fails to bind, prints its own text and ends the process.
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        in_use = error.errno == errno.EADDRINUSE
        cause = "in use" if in_use else f"not available ({os.strerror(error.errno or 0)})"
        raise OSError(f"port {port} is {cause}; choose another with --port, or leave that out") from error
    with listener:
        return make_server(
            HOST, port, app, threaded=True, request_handler=_QuietHandler, fd=listener.fileno()
        )


def address_of(server: BaseWSGIServer) -> str:
    return f"http://{HOST}:{server.port}/"


@contextmanager
def private_link(address: str) -> Iterator[str]:
    """A file that leads to `address`, to name on a browser's command line, which other users can read."""
    with TemporaryDirectory(prefix="pca-image-") as folder:
        path = Path(folder, "open.html")
        path.write_text(f'<!doctype html><meta http-equiv="refresh" content="0; url={address}">')
        yield path.as_uri()


def serve(server: BaseWSGIServer, to_open: str | None) -> None:
    """Sends the browser to an address, and answers until Ctrl+C."""
    if to_open:  # A browser that runs in the terminal would not return until it is closed.
        Thread(target=webbrowser.open, args=[to_open], daemon=True).start()
    with one_blas_thread():  # The matrices are small, and the browser needs the other cores.
        server.serve_forever()
