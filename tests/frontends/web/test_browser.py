"""What the real program hands to the user's browser, for which a script stands in."""

import os
import pty
import subprocess
import sys
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest

from tests.decisions.transcripts.transcripts import CENTS, SHOP, Claude
from tests.frontends.web.program import PROGRAM, serving


@pytest.fixture
def stand_in(repo, tmp_path, monkeypatch):
    """A browser that prints, passes its address to the pipe that this returns, and stays open."""
    repo.commit("Start", SHOP)
    script, address, end = (tmp_path / name for name in ("browser", "address", "end"))
    for pipe in (address, end):
        os.mkfifo(pipe)
    closing = os.open(end, os.O_RDWR)
    script.write_text(f'#!/bin/sh\nexec <"{end}"\necho chatter\necho "$1" >"{address}"\nread _\n')
    script.chmod(0o755)
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "TERM"):  # With these, a real one might be found.
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("BROWSER", str(script))
    yield address
    os.close(closing)


def test_review_mines_and_serves_while_the_browser_stays_open(stand_in, repo, home):
    Claude(repo.root).working().user(CENTS).install(home)
    with serving(repo, (), stdin=subprocess.DEVNULL, stderr=subprocess.PIPE) as (process, url):
        with urlopen(stand_in.read_text().strip()) as page:
            assert page.url == url and b"keep integer cents" in page.read()
        assert "Mining 1 transcript" in process.stderr.readline()


def test_the_browser_s_command_line_is_of_no_use_once_it_has_opened(stand_in, repo):
    with serving(repo, (), stdin=subprocess.DEVNULL) as (_, url):
        given = stand_in.read_text().strip()
        assert url.partition("token=")[2] not in given
        urlopen(given).close()
        with pytest.raises(HTTPError, match="403"):
            urlopen(given)


def test_a_script_gets_its_answer_while_the_browser_stays_open(stand_in, repo, process):
    done = process("graph", "view")
    file = Path(done.out.removeprefix("Wrote ").strip())
    assert (done.status, done.err) == (0, "") and file.is_file()
    assert stand_in.read_text() == f"{file.as_uri()}\n"


def test_a_browser_gets_the_terminal_and_not_the_results(stand_in, repo, tmp_path):
    ours, theirs = pty.openpty()
    out = tmp_path / "a board.html"
    pipes = {"stdin": theirs, "stderr": theirs, "stdout": subprocess.PIPE}
    with subprocess.Popen([*PROGRAM, "board", "--out", out], cwd=repo.root, **pipes) as process:
        assert stand_in.read_text() == f"{out.as_uri()}\n"
        assert b"chatter" in os.read(ours, 4096) and process.poll() is None
        (tmp_path / "end").write_text("\n")
        assert process.stdout.read().endswith(f"Wrote {out}\n".encode())
    os.close(ours)
    os.close(theirs)
    assert process.returncode == 0


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS always has a browser")
def test_with_no_browser_the_page_is_still_written(stand_in, repo):
    repo.write({"webbrowser.py": "open('ran', 'w')\n"})
    done = subprocess.run(
        [sys.executable, "-P", "-m", "greplica_git", "board"],
        cwd=repo.root,
        env=os.environ | {"BROWSER": "no-such-browser"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 and "Wrote " in done.stdout
    assert "no browser could be started" in done.stderr
    assert not (repo.root / "ran").exists()
