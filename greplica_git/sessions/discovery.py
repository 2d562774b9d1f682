"""Finding transcripts, and telling which of them have something new."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from greplica_git.agents import every
from greplica_git.agents.events import Adapter, as_text
from greplica_git.errors import GreplicaError
from greplica_git.sessions.places import Places
from greplica_git.sessions.reader import open_transcript

_ENDINGS = (".jsonl", ".jsonl.zst")
# How much to search for a file's first `cwd`, in steps. A pasted image can come before it.
_PEEKS = (4 << 10, 256 << 10, 8 << 20)


class Transcript(NamedTuple):
    path: Path
    stamp: str  # Changes whenever the file does.

    @property
    def key(self) -> str:
        """Names its cursor, which stays good when an agent compresses or restores the file."""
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
    return [
        transcript
        for agent in every()
        if agent.adapter
        for folder in agent.transcript_folders(places.roots)
        for transcript in _changed(_walk(folder), stamps)
        if transcript.key in stamps
        or any(map(places.holds, _folders(transcript.path, agent.adapter)))
    ]


def _walk(top: Path) -> Iterator[Path]:
    others = {".git", *(name for agent in every() for name in agent.not_transcripts)}
    for folder, folders, names in os.walk(top):
        folders[:] = sorted(set(folders) - others)
        kept = set(names) - others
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


def _folders(path: Path, adapter: type[Adapter]) -> Iterator[str]:
    """The folder in which a session began, and those of its last records if it can move."""
    pattern = re.compile(adapter.CWD)
    try:
        with open_transcript(path) as file:
            start = b""
            for size in _PEEKS:
                start += file.read(size)
                if first := pattern.search(start):
                    yield _folder(first)
                    break
            if adapter.MOVES and file.seekable():
                file.seek(max(0, file.seek(0, os.SEEK_END) - _PEEKS[1]))
                yield from map(_folder, pattern.finditer(file.read(_PEEKS[1])))
    except (OSError, ValueError):  # Nothing says that an unreadable file is this repository's.
        return


def _folder(found: re.Match[bytes]) -> str:
    return as_text(json.loads(b'"%b"' % found[found.lastindex or 0]))
