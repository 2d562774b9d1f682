"""A loopback server that behaves as GitHub's REST API is documented to, faults included."""

import json
import threading
import zlib
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit


class GitHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pulls, self.subjects = [], {}
        self.page_size = 100
        self.link_base = self.url
        self.faults = {}  # A request's number, from 1, to the status, headers and body to send.
        self.seen = []  # Each request's path, headers and status.
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def merged(self, title, body, commit, time, subjects=(), **fields):
        number, when = len(self.pulls) + 1, datetime.fromtimestamp(time, UTC).isoformat()
        self.subjects[number] = subjects
        self.pulls.append(
            {"number": number, "title": title, "body": body, "merge_commit_sha": commit}
            | {"user": {"login": "author", "type": "User"}, "head": {"repo": None}}
            | {"merged_at": when, "updated_at": when}
            | fields
        )

    def answer(self, target, headers):
        if fault := self.faults.get(len(self.seen) + 1):
            return fault
        path, query = urlsplit(target).path, parse_qs(urlsplit(target).query)
        if headers["X-GitHub-Api-Version"] != "2022-11-28" or not headers["User-Agent"]:
            return 400, {}, {"message": "Bad request"}
        if path.endswith("/commits"):
            subjects = self.subjects[int(path.split("/")[-2])]
            return 200, {}, [{"commit": {"message": subject}} for subject in subjects]
        if path not in ("/repos/team/shop/pulls", "/repositories/7/pulls"):
            return 404, {}, {"message": "Not Found"}
        page = int(query.get("page", [1])[0])
        listed = sorted(self.pulls, key=lambda pull: pull["updated_at"], reverse=True)
        items = listed[(page - 1) * self.page_size : page * self.page_size]
        sent = {"ETag": f'"{zlib.crc32(json.dumps(items).encode())}"'}
        if headers["If-None-Match"] == sent["ETag"]:
            return 304, sent, None
        if page * self.page_size < len(listed):
            sent["Link"] = f'<{self.link_base}{path}?page={page + 1}>; rel="next"'
        return 200, sent, items


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        status, headers, body = self.server.answer(self.path, self.headers)
        self.server.seen.append((self.path, self.headers, status))
        data = b"" if body is None else json.dumps(body).encode()
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(data)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *words):
        pass
