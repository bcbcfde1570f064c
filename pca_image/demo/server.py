"""The listening socket."""

import errno
import os
import socket

from flask import Flask
from werkzeug.serving import BaseWSGIServer, WSGIRequestHandler, make_server

HOST = "127.0.0.1"


class _QuietHandler(WSGIRequestHandler):
    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        """A slider makes dozens of requests a second."""


def listen(app: Flask, port: int = 0) -> BaseWSGIServer:
    """A server that only this computer can reach. Port 0 takes any free one."""
    # Bound here because Werkzeug, where it fails to bind, prints its own text and ends the process.
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        cause = (
            "in use"
            if error.errno == errno.EADDRINUSE
            else f"not available ({os.strerror(error.errno or 0)})"
        )
        raise OSError(f"port {port} is {cause}; choose another with --port, or leave that out") from error
    with listener:
        return make_server(
            HOST, port, app, threaded=True, request_handler=_QuietHandler, fd=listener.fileno()
        )


def address_of(server: BaseWSGIServer) -> str:
    return f"http://{HOST}:{server.port}/"
