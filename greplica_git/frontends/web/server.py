"""The HTTP server of the review workbench.

Rulings end up in agents' instructions, so it listens on loopback only, requires this run's token on
every request, and refuses any other Host or Origin.
"""

import json
import os
import secrets
import zlib
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import TypeGuard, cast, get_args
from urllib.parse import parse_qs, urlsplit

from greplica_git.frontend_memory import CommandMemory
from greplica_git.frontends.web.browser import open_in_browser
from greplica_git.frontends.web.html_pages import workbench
from greplica_git.render.rule_check_text import in_words, trial_lines
from greplica_git.schema.errors import ChangedSinceShown, GreplicaError
from greplica_git.schema.objects import Action, RuleCheck
from greplica_git.schema.results import CheckTrial, ReviewAction
from greplica_git.system.logs import log

MAX_REQUEST_BYTES = 64 << 10
_PORTS = range(20_000, 30_000)  # Above those that browsers refuse, and below the system's own.
_REFUSAL = "this address is no longer valid; open the one that `greplica review` printed"


class WorkbenchServer(ThreadingHTTPServer):
    """The server of one run. Its port is the same in each run, unless another program has it.

    A browser keeps storage by port, so what was typed while no server ran is found again.
    """

    allow_reuse_address = os.name != "nt"  # On Windows it would share a port that is in use.
    request_queue_size = 64  # Requests wait there while the process is suspended.

    def __init__(self, memory: CommandMemory, branch: str | None) -> None:
        usual = _PORTS[zlib.crc32(os.fsencode(memory.root)) % len(_PORTS)]
        try:
            super().__init__(("127.0.0.1", usual), _WorkbenchHandler)
        except OSError:
            super().__init__(("127.0.0.1", 0), _WorkbenchHandler)
        self.memory, self.branch = memory, branch
        self.token = secrets.token_urlsafe(24)
        self.hosts = [f"{name}:{self.server_port}" for name in ("127.0.0.1", "localhost")]
        self.url = f"http://{self.hosts[0]}/?token={self.token}"
        self._tickets: dict[str, str] = {}

    def one_use_url(self) -> str:
        """Return an address that leads to `url` once, since other users can see a command line."""
        self._tickets[ticket := secrets.token_urlsafe(24)] = self.url
        return f"http://{self.hosts[0]}/open?ticket={ticket}"

    def redeem(self, ticket: str) -> str | None:
        return self._tickets.pop(ticket, None)  # In one step, since each request has a thread.


def serve(memory: CommandMemory, branch: str | None, open_browser: bool) -> None:
    """Serve the workbench until interrupted."""
    memory.gate(branch)  # A mistyped branch or a damaged ledger fails here, not in the browser.
    with WorkbenchServer(memory, branch) as server, suppress(KeyboardInterrupt):
        print(server.url, flush=True)
        log.info("The workbench is at that address. Press Ctrl+C to stop it.")
        if open_browser:
            open_in_browser(server.one_use_url())
        server.serve_forever()


class _WorkbenchHandler(BaseHTTPRequestHandler):
    server: WorkbenchServer
    timeout = 30

    def do_GET(self) -> None:
        url, memory, branch = urlsplit(self.path), self.server.memory, self.server.branch
        query = {key: values[0] for key, values in parse_qs(url.query).items()}
        if url.path == "/open" and (address := self.server.redeem(query.get("ticket", ""))):
            self._send(HTTPStatus.SEE_OTHER, "", location=address)
        elif not self._allowed(query.get("token") or self._token, origin_needed=False):
            self._send(HTTPStatus.FORBIDDEN, _REFUSAL)
        elif url.path == "/":
            self._answer(lambda: workbench(memory, branch, live=True), "text/html")
        elif url.path == "/state":
            self._answer(lambda: self._state(query.get("since")))
        elif url.path == "/check":
            self._answer(lambda: json.dumps(memory.workbench_check(branch)))
        elif url.path == "/ping":
            self._answer(lambda: "null")
        else:
            self._send(HTTPStatus.NOT_FOUND, "There is no such page.")

    def do_POST(self) -> None:
        memory = self.server.memory
        if not self._allowed(self._token, origin_needed=True):
            self._send(HTTPStatus.FORBIDDEN, _REFUSAL)
        elif self.path == "/act":
            self._answer(lambda: self._act(_parse_act(self._body())))
        elif self.path == "/try":
            self._answer(lambda: self._try(_parse_check(self._body())))
        elif self.path == "/draft":
            self._answer(lambda: self._keep_draft(self._body()))
        elif self.path == "/sync":
            self._body()
            self._answer(lambda: json.dumps(memory.sync()))
        else:
            self._send(HTTPStatus.NOT_FOUND, "There is no such action.")

    @property
    def _token(self) -> str:
        return self.headers.get("X-Token", "")

    def _allowed(self, token: str, *, origin_needed: bool) -> bool:
        host, origin = self.headers.get("Host"), self.headers.get("Origin")
        return (
            host in self.server.hosts
            and (origin == f"http://{host}" or not (origin or origin_needed))
            and secrets.compare_digest(token.encode(), self.server.token.encode())
        )

    def _state(self, since: str | None) -> str:
        """Return the workbench's data as JSON, or `null` if it is still at revision `since`."""
        memory = self.server.memory
        is_known = since and since == memory.workbench_revision()
        return json.dumps(None if is_known else memory.workbench_state(self.server.branch))

    def _act(self, action: ReviewAction) -> str:
        done = self.server.memory.act_on(action)
        trials = {id: _worded(trial) for id, trial in done["trials"].items()}
        return json.dumps({**done, "trials": trials})

    def _try(self, check: RuleCheck) -> str:
        return json.dumps(_worded(self.server.memory.try_check(check=check)))

    def _keep_draft(self, request: object) -> str:
        if not (isinstance(request, dict) and isinstance(key := request.get("key"), str)):
            raise GreplicaError("send an item's key and its draft as JSON, in at most 64 KB")
        self.server.memory.review_drafts().keep(key, request.get("draft"))
        return "null"

    def _body(self) -> object:
        length = self.headers.get("Content-Length", "")
        if length.isdecimal() and int(length) <= MAX_REQUEST_BYTES:
            with suppress(ValueError, RecursionError):
                return json.loads(self.rfile.read(int(length)))
        return None

    def _answer(self, work: Callable[[], str], kind: str = "application/json") -> None:
        try:
            body = work()
        except ChangedSinceShown as error:
            self._send(HTTPStatus.CONFLICT, str(error))
        except GreplicaError as error:
            self._send(HTTPStatus.BAD_REQUEST, str(error))
        except OSError as error:
            self._send(HTTPStatus.INTERNAL_SERVER_ERROR, str(error))
        except Exception as error:
            # With no answer, the page would say that the server has stopped.
            self._send(HTTPStatus.INTERNAL_SERVER_ERROR, f"unexpected {error!r}")
            raise
        else:
            self._send(HTTPStatus.OK, body, kind)

    def _send(
        self, status: HTTPStatus, text: str, kind: str = "text/plain", location: str | None = None
    ) -> None:
        body = text.encode(errors="replace")
        self.send_response(status)
        if location:
            self.send_header("Location", location)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-store")
        self.send_header("Content-Security-Policy", "frame-ancestors 'none'")
        self.send_header("X-Content-Type-Options", "nosniff")
        with suppress(ConnectionError):  # The page was closed.
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Log nothing, since request URLs hold the token."""


def _worded(trial: CheckTrial) -> dict[str, object]:
    """Return a trial as the page shows it, in the words that the commands print."""
    check = trial["check"]
    return {"check": check, "words": in_words(check), "lines": [*trial_lines(trial)]}


def _is_check(value: object) -> TypeGuard[RuleCheck]:
    """Return whether a value has the shape of a check. `Memory` judges what it says."""
    return isinstance(value, dict) and all(isinstance(part, str | list) for part in value.values())


def _parse_check(request: object) -> RuleCheck:
    if isinstance(request, dict) and _is_check(check := request.get("check")):
        return check
    raise GreplicaError("send a check as JSON, in at most 64 KB")


def _parse_act(request: object) -> ReviewAction:
    match request:
        case {"action": str(action), "id": str(), "seen": str(), **rest}:
            texts = [rest.get("note", ""), rest.get("text", "")]
            anchors = rest.get("anchors", [])
            is_text = isinstance(anchors, list) and all(isinstance(t, str) for t in texts + anchors)
            if action in get_args(Action) and is_text and _is_check(rest.get("check", {})):
                return cast(ReviewAction, request)
    raise GreplicaError("send an action, an id and what was seen as JSON, in at most 64 KB")
