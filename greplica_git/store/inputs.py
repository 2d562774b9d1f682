"""The files that the index is derived from."""

import json
import zlib
from pathlib import Path
from typing import NamedTuple

from greplica_git.files import inside
from greplica_git.schema.objects import Edge, digest
from greplica_git.store import ledger
from greplica_git.store.mined import MinedLayer


class Input(NamedTuple):
    folder: Path
    size: int
    stamp: str  # Changes when the file may have.


def listing(folder: Path, root: Path) -> dict[str, Input]:
    """Every input by `area/name`, with the mined files first and in order."""
    found = {}
    for path in MinedLayer(folder / "mined").files():
        stat = path.stat()
        found[f"mined/{path.name}"] = Input(path.parent, stat.st_size, str(stat.st_size))
    for area, path in _areas(folder, root).items():
        for name, stat in sorted(ledger.listing(path).items()):
            stamp = f"{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ino}"
            found[f"{area}/{name}"] = Input(path, stat.st_size, stamp)
    return found


def signature(folder: Path, root: Path) -> str:
    """Changes when the listing does. Every command takes it, so it is quicker to work out."""
    parts = [f"{path.name} {path.stat().st_size}" for path in MinedLayer(folder / "mined").files()]
    for path in _areas(folder, root).values():
        files = ledger.listing(path)
        looks = sum(hash((s.st_size, s.st_mtime_ns, s.st_ino)) for s in files.values())
        parts += [str(looks), *sorted(files)]
    return digest(*parts, length=32)


def _areas(folder: Path, root: Path) -> dict[str, Path]:
    shared = inside(root, ledger.SHARED_FOLDER)
    return {"ledger": folder / "ledger", "shared": shared, "audits": folder / "audits"}


def findings(data: bytes) -> list[Edge]:
    """An audit's record. A damaged one is empty, since the next audit writes it again."""
    checksum, _, edges = data.partition(b"\n")
    return json.loads(edges) if checksum == b"%d" % zlib.crc32(edges) else []


def encode_findings(edges: list[Edge]) -> bytes:
    data = json.dumps(edges, sort_keys=True).encode()
    return b"%d\n%b" % (zlib.crc32(data), data)
