import sys
import threading
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from greplica_git.retrieve.semantic import model_files


class Hub(BaseHTTPRequestHandler):
    """Serves the server's `files` at the pinned revision, as Hugging Face does."""

    def do_HEAD(self):
        self.server.heard.append((self.path, self.headers["Authorization"]))
        data = self.server.files.get(
            self.path.partition(f"/resolve/{model_files.REVISION}/")[2], b""
        )
        self.send_response(200 if data else 403)
        self.send_header("X-Repo-Commit", model_files.REVISION)
        self.send_header("ETag", sha256(data).hexdigest())
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        return data

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files, server.heard = {}, []
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def finding(cli):
    (found,) = (
        check for check in cli("doctor", "--json").json["checks"] if check["name"] == "model"
    )
    return found["status"], found["cure"]


def refusal(outcome):
    assert outcome.status == 2 and outcome.out == ""
    assert not model_files.folder().exists()
    (line,) = outcome.err.splitlines()
    return line


def test_install_repair_and_remove(fetched, hub, cli, process, home):
    hub.files = {name: (fetched / name).read_bytes() for name in model_files.SHA256}
    assert finding(cli) == ("note", "greplica model install")
    assert process("model", "install", "--json", cwd=home, env={"HF_TOKEN": "mine"}).json["changed"]
    assert finding(cli) == ("ok", None)
    assert {path.name for path in home.rglob("*") if path.is_file()} == {
        "tokenizer.json",
        "model_quantized.onnx",
    }
    assert set(hub.heard) == {
        (f"/{model_files.NAME}/resolve/{model_files.REVISION}/{name}", None)
        for name in model_files.SHA256
    }

    hub.heard.clear()
    assert "Already installed" in cli("model", "install").out and hub.heard == []

    (model_files.folder() / model_files.TOKENIZER).write_text("{}")
    assert finding(cli) == ("fault", "run `greplica model install`")
    assert process("model", "install").status == 0
    assert all(path.endswith(model_files.TOKENIZER) for path, _ in hub.heard)
    assert finding(cli) == ("ok", None)

    assert cli("model", "remove", "--json").json["changed"] and not model_files.folder().exists()
    assert cli("model", "remove") == (0, "Nothing to remove.\n", "")


def test_a_damaged_download_is_not_kept(fetched, hub, process):
    hub.files = {name: (fetched / name).read_bytes() for name in model_files.SHA256}
    hub.files[model_files.WEIGHTS] = hub.files[model_files.WEIGHTS][:1000]
    assert "wrong SHA-256" in refusal(process("model", "install"))


def test_a_refused_download(hub, process):
    line = refusal(process("model", "install"))
    assert "cannot fetch" in line and "403" in line


def test_no_network(hub, process):
    hub.shutdown()
    hub.server_close()
    assert "check the network" in refusal(process("model", "install"))


def test_a_missing_extra(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    line = refusal(cli("model", "install"))
    assert "needs onnxruntime" in line and "greplica-git[semantic]" in line
