"""File changes that are planned in memory, then written all together or not at all."""

import json
from codecs import BOM_UTF8
from collections.abc import Callable
from contextlib import suppress
from os.path import commonprefix
from pathlib import Path
from typing import Literal, TypeVar

from greplica_git.schema.errors import GreplicaError
from greplica_git.schema.objects import Json, digest
from greplica_git.schema.results import SetupFileChange
from greplica_git.system.files import remove, resolve_inside, write_atomically
from greplica_git.text.managed_block import read_or_empty

MAX_SETTINGS_BYTES = 64 << 20  # An agent's user file can hold its history, and grow to megabytes.
MAX_RECEIPT_CHARS = 200
T = TypeVar("T")


class FileEdits:
    """A batch of pending file edits, confined to `root` if given. A file left blank is deleted."""

    def __init__(self, root: Path | None) -> None:
        self.root = root
        self.before: dict[Path, bytes | None] = {}
        self.after: dict[Path, bytes | None] = {}
        self._what: dict[Path, list[str]] = {}

    def name(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix() if self.root else str(path)

    def read(self, path: Path) -> bytes:
        """Return a file's content with the pending edits applied."""
        real = path.resolve()
        if real not in self.before:
            if real.exists() and (not real.is_file() or real.stat().st_size > MAX_SETTINGS_BYTES):
                raise GreplicaError(f"{self.name(path)} is not a file under 64 MB; move it away")
            self.before[real] = self.after[real] = read_or_empty(real) if real.exists() else None
        return self.after[real] or b""

    def write(self, path: Path, data: bytes, what: str) -> None:
        if data != self.read(path):
            real = resolve_inside(self.root, self.name(path)) if self.root else path.resolve()
            # Deleting a link's target would leave the link dangling.
            self.after[real] = data if data.strip() or path.is_symlink() else None
            self._what.setdefault(real, []).append(what)

    def parse(self, path: Path, reader: Callable[[str], T]) -> T:
        """Parse a settings file with `reader`, turning its ValueError into a GreplicaError."""
        try:
            return reader(self.read(path).decode("utf-8-sig"))
        except (ValueError, RecursionError) as error:
            cause = "it is not UTF-8 text" if isinstance(error, UnicodeError) else error
            message = f"cannot read {self.name(path)}: {cause}; correct it, and run this again"
            raise GreplicaError(message) from error

    def settings(self, path: Path, what: str, change: Callable[[str], str]) -> None:
        """Apply `change` to a settings file's text, keeping any byte order mark."""
        old, new = self.read(path), self.parse(path, change).encode()
        if new != old.removeprefix(BOM_UTF8):
            self.write(path, BOM_UTF8 + new if new and old.startswith(BOM_UTF8) else new, what)

    def commit(self) -> list[SetupFileChange]:
        """Write the changed files, rolling back if one fails, and return what changed."""
        changed = [path for path in self.after if self.after[path] != self.before[path]]
        for done, path in enumerate(changed):
            try:
                _store(path, self.after[path])
            except (GreplicaError, OSError):
                for written in changed[:done]:
                    _store(written, self.before[written])
                raise
        return [
            {"file": self.name(path), "action": self._action(path), "what": self._what[path]}
            for path in changed
        ]

    def _action(self, path: Path) -> Literal["created", "changed", "deleted"]:
        if self.before[path] is None:
            return "created"
        return "deleted" if self.after[path] is None else "changed"


class InstallReceipt:
    """A record of what an uninstall cannot infer: that an empty file or list existed before.

    For each such file it keeps the short span of text that an uninstall would get wrong.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._spans: Json = {}
        with suppress(OSError, ValueError):
            self._spans = json.loads(path.read_bytes())

    def record(self, path: Path, original: bytes, undone: bytes | None) -> None:
        old, new = _text(original), _text(undone)
        start = len(commonprefix([old, new]))  # noqa: RUF071  # These are text, and not paths.
        end = len(commonprefix([old[start:][::-1], new[start:][::-1]]))  # noqa: RUF071
        lost = old[start : len(old) - end]
        if original != undone and len(lost) <= MAX_RECEIPT_CHARS:
            self._spans[str(path)] = {"of": digest(new), "start": start, "end": end, "text": lost}

    def restore(self, path: Path, undone: bytes | None) -> bytes | None:
        span, text = self._spans.pop(str(path), None), _text(undone)
        if not span or span["of"] != digest(text):
            return undone
        restored: str = text[: span["start"]] + span["text"] + text[len(text) - span["end"] :]
        return restored.encode("latin-1")

    def save(self) -> None:
        if self._spans:
            write_atomically(self._path, json.dumps(self._spans).encode())
        else:
            remove(self._path)


def _text(data: bytes | None) -> str:
    return (data or b"").decode("latin-1")


def _store(path: Path, data: bytes | None) -> None:
    if data is not None:
        write_atomically(path, data)
        return
    remove(path)
    with suppress(OSError):  # Only empty folders go.
        for folder in path.parents[:2]:
            if folder != Path.home():
                folder.rmdir()
