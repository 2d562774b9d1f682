"""Finding transcripts, and telling which of them have something new."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from greplica_git.errors import GreplicaError
from greplica_git.sessions.events import as_text
from greplica_git.sessions.places import Places
from greplica_git.sessions.reader import open_transcript

_ENDINGS = (".jsonl", ".jsonl.zst")
_NOT_TRANSCRIPTS = {"history.jsonl", "journal.jsonl", "tool-results", "memory", ".git"}
_CWD = re.compile(rb'"cwd": ?("(?:[^"\\]|\\.){1,4096}")|<cwd>([^<"]{1,4096})</cwd>')
_ENCODED_PATH = re.compile(r"-|[A-Za-z]--")
_MAX_FOLDER_NAME = 200
# How much to search for a file's first `cwd`, in steps. A pasted image can come before it.
_PEEKS = (4 << 10, 256 << 10, 8 << 20)


class Transcript(NamedTuple):
    path: Path
    stamp: str  # Changes whenever the file does.

    @property
    def key(self) -> str:
        """Names its cursor, which stays good when Codex compresses or restores the file."""
        return os.fsencode(self.path).decode(errors="replace").removesuffix(".zst")


def given(paths: Iterable[Path], stamps: Mapping[str, str]) -> list[Transcript]:
    """The changed transcripts among some files and folders."""
    files: list[Path] = []
    for path in paths:
        if not (path.is_dir() or path.is_file()):
            raise GreplicaError(f"{path} is not a file or folder; give the path of a transcript")
        files += _walk(path.resolve()) if path.is_dir() else [path.resolve()]
    return list(_changed(dict.fromkeys(files), stamps))


def discovered(places: Places, stamps: Mapping[str, str]) -> list[Transcript]:
    """This repository's changed transcripts in the agents' own folders."""
    claude = _home("CLAUDE_CONFIG_DIR", ".claude") / "projects"
    codex = _home("CODEX_HOME", ".codex")
    projects = [folder for folder in sorted(claude.glob("*")) if _may_hold(folder.name, places)]
    return [
        transcript
        for folder in (*projects, codex / "sessions", codex / "archived_sessions")
        for transcript in _changed(_walk(folder), stamps)
        if transcript.key in stamps
        # A Claude Code session that changes folder is moved, so its end counts too.
        or any(map(places.holds, _folders(transcript.path, at_end=folder.parent == claude)))
    ]


def _home(variable: str, default: str) -> Path:
    return Path(os.path.expanduser(os.environ.get(variable) or f"~/{default}")).resolve()


def _may_hold(name: str, places: Places) -> bool:
    """A project folder's name is a lossy hint, or the user's choice. Only `cwd` is proof."""
    encoded = (re.sub(r"[^A-Za-z0-9]+", "-", root[:_MAX_FOLDER_NAME]) for root in places.roots)
    start = re.sub(r"[^A-Za-z0-9]+", "-", name[:_MAX_FOLDER_NAME])
    related = (start.startswith(root) or root.startswith(start) for root in encoded)
    return not _ENCODED_PATH.match(name) or any(related)


def _walk(top: Path) -> Iterator[Path]:
    for folder, folders, names in os.walk(top):
        folders[:] = sorted(set(folders) - _NOT_TRANSCRIPTS)
        kept = set(names) - _NOT_TRANSCRIPTS
        for name in sorted(kept):
            restored = name.endswith(".zst") and name.removesuffix(".zst") in kept
            if name.endswith(_ENDINGS) and not restored:
                yield Path(folder, name)


def _changed(files: Iterable[Path], stamps: Mapping[str, str]) -> Iterator[Transcript]:
    for path in files:
        try:
            status = path.stat()
        except OSError:  # Agents delete and move their files at any time.
            continue
        transcript = Transcript(path, f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}")
        if status.st_size and stamps.get(transcript.key) != transcript.stamp:
            yield transcript


def _folders(path: Path, *, at_end: bool) -> Iterator[str]:
    """The folder in which a session began, and then those of its last records."""
    try:
        with open_transcript(path) as file:
            start = b""
            for size in _PEEKS:
                start += file.read(size)
                if first := _CWD.search(start):
                    yield _folder(first)
                    break
            if at_end and file.seekable():
                file.seek(max(0, file.seek(0, os.SEEK_END) - _PEEKS[1]))
                yield from map(_folder, _CWD.finditer(file.read(_PEEKS[1])))
    except (OSError, ValueError):  # Nothing says that an unreadable file is this repository's.
        return


def _folder(found: re.Match[bytes]) -> str:
    return as_text(json.loads(found[1] or b'"%b"' % found[2]))
