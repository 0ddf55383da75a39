"""A viser server that only its own user's browser can reach.

Left to itself viser listens on every address, takes any page's requests, moves to another port if its own is
taken, and opens a public tunnel for whoever asks. It has no settings for these, so this file reaches into it.
"""

import errno
import io
import secrets
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, redirect_stdout
from http import HTTPStatus
from types import SimpleNamespace
from typing import Any

import viser
import websockets.asyncio.server
from viser import _messages
from websockets.asyncio.server import ServerConnection
from websockets.datastructures import Headers
from websockets.http11 import Request, Response

from crowdforge.errors import CrowdforgeError

HOST = "127.0.0.1"
# The page is one file that unpacks itself. It may talk to this server alone, and lie in no other page.
POLICY = (
    "default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval' blob: data:; style-src 'unsafe-inline'; "
    "img-src blob: data:; font-src data:; connect-src blob: data: {sockets}; "
    "base-uri 'none'; form-action 'none'"
)


class Guard:
    def __init__(self, port: int) -> None:
        self._token = secrets.token_urlsafe(24)
        self._hosts = [f"{name}:{port}".removesuffix(":80") for name in (HOST, "localhost")]
        self.address = f"http://{HOST}:{port}/{self._token}/"

    def refusal(self, path: str, headers: Headers) -> str | None:
        hosts, origins = headers.get_all("Host"), headers.get_all("Origin")
        if len(hosts) != 1 or hosts[0] not in self._hosts:
            return "This viewer answers only to 127.0.0.1 and localhost."
        if origins not in ([], [f"http://{hosts[0]}"]):
            return "This viewer answers only to its own page."
        asked = path.partition("?")[0].removesuffix("/")
        if not secrets.compare_digest(asked.encode(errors="replace"), f"/{self._token}".encode()):
            return "Open the whole address that `crowdforge view` printed. It changes with each start."
        return None

    def before(self, serve_page: Callable[[ServerConnection, Request], Response | None]) -> Callable:
        def process_request(connection: ServerConnection, request: Request) -> Response | None:
            if refusal := self.refusal(request.path, request.headers):
                return connection.respond(HTTPStatus.FORBIDDEN, refusal + "\n")
            if response := serve_page(connection, Request("/", request.headers)):
                policy = POLICY.format(sockets=" ".join(f"ws://{host}" for host in self._hosts))
                response.headers["Content-Security-Policy"] = f"{policy}; frame-ancestors 'none'"
                response.headers["Referrer-Policy"] = "no-referrer"
                response.headers["Cache-Control"] = "no-store"
            return response

        return process_request


class Server(viser.ViserServer):
    """Made by `listening` or `recording`. It prints nothing."""

    def __init__(self, serve: Callable) -> None:
        # The constructor returns once its thread has called this.
        usual, websockets.asyncio.server.serve = websockets.asyncio.server.serve, serve  # type: ignore[misc,assignment]
        try:
            with redirect_stdout(io.StringIO()):
                super().__init__(host=HOST, port=0, verbose=False)
        finally:
            websockets.asyncio.server.serve = usual  # type: ignore[misc]
        self._websock_server.unregister_handler(_messages.ShareUrlRequest)

    def request_share_url(self, verbose: bool = True) -> None:
        raise CrowdforgeError("The viewer opens no tunnel. `crowdforge preview -o take.html` shares a take.")

    def stop(self) -> None:
        with redirect_stdout(io.StringIO()):
            super().stop()

    def aim_recording(self, eye: Any, target: Any, up: Any, fov: float) -> None:
        """Viser moves only a connected browser's camera, though a recording plays the same messages."""
        for message in (
            _messages.SetCameraUpDirectionMessage(tuple(map(float, up))),  # type: ignore[arg-type]
            _messages.SetCameraPositionMessage(tuple(map(float, eye))),  # type: ignore[arg-type]
            _messages.SetCameraLookAtMessage(tuple(map(float, target))),  # type: ignore[arg-type]
            _messages.SetCameraFovMessage(fov),
        ):
            self._websock_server.queue_message(message)


def bound(port: int) -> socket.socket:
    """0 takes any free port."""
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        why = "is in use" if error.errno == errno.EADDRINUSE else f"cannot be used: {error.strerror}"
        raise CrowdforgeError(f"Port {port} {why}. Give another with --port, or leave that out.") from error


def listening(listener: socket.socket) -> tuple[Server, str]:
    """With the address to open."""
    guard, usual = Guard(listener.getsockname()[1]), websockets.asyncio.server.serve

    def serve(handler: Callable, _host: str, _port: int, *, process_request: Callable, **options: Any) -> Any:
        return usual(handler, sock=listener, process_request=guard.before(process_request), **options)

    return Server(serve), guard.address


def recording() -> Server:
    """One that listens nowhere, for writing a page."""

    @asynccontextmanager
    async def serve(*_: Any, **__: Any) -> AsyncIterator[Any]:
        yield SimpleNamespace(server=SimpleNamespace(sockets=()))

    return Server(serve)
