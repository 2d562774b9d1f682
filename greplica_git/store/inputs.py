"""The files that the graph is derived from: listing them, and reading one."""

import json
import zlib
from pathlib import Path
from typing import NamedTuple

from greplica_git.files import inside
from greplica_git.schema.objects import Edge, Json, Proposal, Segment, counts, digest
from greplica_git.store import facts, ledger
from greplica_git.store.mined import MinedLayer, read_segment


class Input(NamedTuple):
    folder: Path
    size: int
    stamp: str  # Changes when the file may have.


class Record(NamedTuple):
    """What one file holds."""

    facts: list[facts.Fact]
    entry: Json | None = None  # Its line in `graph log`.
    segment: Segment | None = None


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


def read(key: str, folder: Path, known_checksum: int | None) -> tuple[int, Record | None]:
    """A file's checksum, and its record unless the checksum is the known one."""
    area, _, name = key.partition("/")
    path = folder / name
    if area == "mined":
        segment = read_segment(path)
        entry = _entry(segment["id"], segment["proposal"], "mined")
        return 0, Record([*facts.of_segment(name, segment)], entry, segment)
    data = ledger.load(path)
    checksum = zlib.crc32(data)
    if checksum == known_checksum:
        return checksum, None
    if area == "audits":
        return checksum, Record([*facts.of_findings(path.stem, findings(data))])
    commit = ledger.decode(path, data, trusted=area == "ledger")
    fields: Json = dict(commit)
    entry = _entry(commit["id"], commit["proposal"], "ledger")
    entry |= {key: fields.get(key) for key in ("time", "author", "commit", "branch")}
    entry["rulings"] = [{"claim": r["claim"], "action": r["action"]} for r in commit["rulings"]]
    return checksum, Record([*facts.of_commit(commit)], entry)


def findings(data: bytes) -> list[Edge]:
    """An audit's record. A damaged one is empty, since the next audit writes it again."""
    checksum, _, edges = data.partition(b"\n")
    return json.loads(edges) if checksum == b"%d" % zlib.crc32(edges) else []


def encode_findings(edges: list[Edge]) -> bytes:
    data = json.dumps(edges, sort_keys=True).encode()
    return b"%d\n%b" % (zlib.crc32(data), data)


def _entry(id: str, proposal: Proposal, layer: str) -> Json:
    return {
        "id": id,
        "layer": layer,
        "title": proposal["title"],
        "summary": proposal.get("summary"),
        "created": counts(proposal["creates"]),
    }
