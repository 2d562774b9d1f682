"""The workbench's server.

Rulings end up in agents' instructions, so it listens on loopback only, wants this run's token on
every request, and refuses any other Host or Origin.
"""

import json
import logging
import secrets
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from greplica_git.errors import GreplicaError
from greplica_git.memory import Memory
from greplica_git.schema import results
from greplica_git.web.pages import show, workbench

log = logging.getLogger(__name__)

MAX_REQUEST_BYTES = 64 << 10
# Each takes a claim's id and what the person typed: a note, or for "reanchor" the new anchors.
ACTIONS: dict[str, Callable[[Memory, str, str], results.Stored]] = {
    "/approve": lambda memory, id, text: memory.approve([id], note=text),
    "/reject": lambda memory, id, text: memory.reject([id], note=text),
    "/confirm": lambda memory, id, _: memory.confirm([id]),
    "/retire": lambda memory, id, _: memory.retire([id]),
    "/reanchor": lambda memory, id, text: memory.reanchor(id, [a.strip() for a in text.split(",")]),
}


class Workbench(ThreadingHTTPServer):
    def __init__(self, memory: Memory, branch: str | None) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.memory, self.branch = memory, branch
        self.token = secrets.token_urlsafe(24)
        self.hosts = [f"{name}:{self.server_port}" for name in ("127.0.0.1", "localhost")]
        self.url = f"http://{self.hosts[0]}/?token={self.token}"


def serve(memory: Memory, branch: str | None, open_browser: bool) -> None:
    """Serve until interrupted."""
    memory.gate(branch)  # A mistyped branch or a damaged ledger is told here, not in the browser.
    with Workbench(memory, branch) as server, suppress(KeyboardInterrupt):
        print(server.url, flush=True)
        log.info("The workbench is at that address. Press Ctrl+C to stop it.")
        if open_browser:
            show(server.url)
        server.serve_forever()


class _Handler(BaseHTTPRequestHandler):
    server: Workbench
    timeout = 30

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        if not self._allowed(parse_qs(url.query).get("token", [""])[0], origin_needed=False):
            self._send(HTTPStatus.FORBIDDEN, "Open the address that `greplica review` printed.")
        elif url.path != "/":
            self._send(HTTPStatus.NOT_FOUND, "There is no such page.")
        else:
            self._answer(
                lambda: workbench(self.server.memory, self.server.branch, live=True), "html"
            )

    def do_POST(self) -> None:
        if not self._allowed(self.headers.get("X-Token", ""), origin_needed=True):
            self._send(HTTPStatus.FORBIDDEN, "Open the address that `greplica review` printed.")
        elif self.path not in ACTIONS:
            self._send(HTTPStatus.NOT_FOUND, "There is no such action.")
        else:
            self._answer(self._act, "plain")

    def _allowed(self, token: str, *, origin_needed: bool) -> bool:
        host, origin = self.headers.get("Host"), self.headers.get("Origin")
        return (
            host in self.server.hosts
            and (origin == f"http://{host}" or not (origin or origin_needed))
            and secrets.compare_digest(token.encode(), self.server.token.encode())
        )

    def _act(self) -> str:
        length = self.headers.get("Content-Length", "")
        request = None
        if length.isdecimal() and int(length) <= MAX_REQUEST_BYTES:
            with suppress(ValueError, RecursionError):
                request = json.loads(self.rfile.read(int(length)))
        match request:
            case {"id": str(id), "text": str(text)}:
                return str(ACTIONS[self.path](self.server.memory, id, text)["memory_commit"])
        raise GreplicaError('send {"id": ..., "text": ...} as JSON, in at most 64 KB')

    def _answer(self, work: Callable[[], str], kind: str) -> None:
        try:
            body = work()
        except GreplicaError as error:
            self._send(HTTPStatus.BAD_REQUEST, str(error))
        else:
            self._send(HTTPStatus.OK, body, kind)

    def _send(self, status: HTTPStatus, text: str, kind: str = "plain") -> None:
        body = text.encode(errors="replace")
        self.send_response(status)
        self.send_header("Content-Type", f"text/{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-store")
        self.send_header("Content-Security-Policy", "frame-ancestors 'none'")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Requests are not logged: their addresses hold the token."""
