"""The mined layer: numbered files, of which the latest base and those after it are live.

A file is a header line, then one line of JSON for each named part. The index reads `segment`,
`lines` and `fixes`; the others are the miner's own notes. One rename adds a file or replaces the
whole layer, so a kill leaves the old layer or the new.
"""

import json
import re
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from greplica_git.migrations.old_formats import LATER_MINED_PARTS
from greplica_git.schema.errors import GreplicaError
from greplica_git.schema.objects import Fix, Json, Runs, Segment
from greplica_git.system.files import remove, write_atomically

_NAME = re.compile(r"(\d{8})-(base|more)-\w+\.jsonl")


class DamagedSegment(GreplicaError):
    """A file of the mined layer is missing, malformed or fails its checksum."""


def read_part(path: Path, name: str) -> Any:
    """Parse one part of a mined file, without the others."""
    return json.loads((_read_verified(path, name) or [b"{}"])[0])


def read_blame(path: Path) -> tuple[dict[str, Runs], dict[str, Fix]]:
    """Return a mined file's blame, by "BLOB PATH", and its fixes."""
    return read_part(path, "lines"), read_part(path, "fixes")


def verify(path: Path) -> None:
    """Raise `DamagedSegment` unless every part of a mined file matches its checksum."""
    _read_verified(path, None)


def read_segment(path: Path) -> Segment:
    """Return a mined file's segment. On `DamagedSegment`, call `MinedLayer.discard`."""
    segment: Segment = read_part(path, "segment")
    return segment


class MinedLayer:
    """The files of the folder `mined/`. A file's name changes whenever its content does."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def files(self) -> list[Path]:
        """Return the live files, oldest first. Files after a gap in the numbers are not live."""
        live: list[Path] = []
        expected = None
        for number, kind, path in self._numbered():
            if kind == "base":
                live, expected = [path], number + 1
            elif number == expected:
                live.append(path)
                expected = number + 1
        return live

    def add(self, segment: Segment, notes: Mapping[str, Any], *, base: bool) -> None:
        """Write a segment as a new file. A `base` file replaces all earlier ones."""
        numbered = self._numbered()
        if not base:
            live = self.files()
            while numbered and live and numbered[-1][2] != live[-1]:
                remove(numbered.pop()[2])
        number = numbered[-1][0] + 1 if numbered else 1
        name = f"{number:08}-{'base' if base else 'more'}-{segment['id'].rpartition('.')[2]}.jsonl"
        write_atomically(self.folder / name, _encode_parts({"segment": segment, **notes}))

    def revise(self, change: Callable[[Json], None]) -> None:
        """Let `change` edit each file's parts. The caller must be the only reader and writer."""
        self.sweep()
        for path in self.files():
            verify(path)
            header, *lines = (data := path.read_bytes()).splitlines()
            parts = dict(zip(json.loads(header), map(json.loads, lines), strict=True))
            change(parts)
            if (new := _encode_parts(parts)) != data:
                start = path.name.rpartition("-")[0]
                write_atomically(self.folder / f"{start}-{zlib.crc32(new):08x}.jsonl", new)
                remove(path)

    def sweep(self) -> None:
        """Delete the files that are not live. No other reader or writer may be at work."""
        for path in set(self.folder.glob("*")) - set(self.files()):
            remove(path)

    def discard(self) -> None:
        """Delete the whole layer, so that the next ingest mines it again."""
        for _, _, path in reversed(self._numbered()):
            remove(path)

    def _numbered(self) -> list[tuple[int, str, Path]]:
        matches = ((_NAME.fullmatch(path.name), path) for path in self.folder.glob("*.jsonl"))
        return sorted((int(match[1]), match[2], path) for match, path in matches if match)


def _encode_parts(parts: Mapping[str, Any]) -> bytes:
    header, lines, offset = {}, [], 0
    for name, part in parts.items():
        line = json.dumps(part, separators=(",", ":")).encode() + b"\n"
        header[name] = (offset, len(line), zlib.crc32(line))
        lines.append(line)
        offset += len(line)
    return b"".join([json.dumps(header).encode(), b"\n", *lines])


def _read_verified(path: Path, name: str | None) -> list[bytes]:
    """Return the verified bytes of the named part, or of every part if `name` is None."""
    parts = []
    try:
        with path.open("rb") as file:
            header, start = json.loads(file.readline(4096)), file.tell()
            if name in LATER_MINED_PARTS and name not in header:
                return []
            for offset, size, checksum in [header[name]] if name else header.values():
                file.seek(start + offset)
                parts.append(file.read(size))
                if zlib.crc32(parts[-1]) != checksum:
                    raise ValueError(name)
    except (FileNotFoundError, AttributeError, KeyError, TypeError, ValueError) as error:
        raise DamagedSegment(f"{path} is damaged; run `greplica git ingest`") from error
    return parts
