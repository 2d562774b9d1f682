"""What the benchmarks share."""

import subprocess
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean
from typing import Any

IDENTITY = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com")


def git(root: Path, *words: str) -> str:
    done = subprocess.run(["git", "-C", root, *IDENTITY, *words], capture_output=True, check=True)
    return done.stdout.decode(errors="replace")


@contextmanager
def scratch_clone(repository: Path, revision: str = "HEAD") -> Iterator[Path]:
    """A temporary clone with `revision` on a branch, so that the user's own is never written."""
    commit = git(repository, "rev-parse", f"{revision}^{{commit}}").strip()
    # A hook's background job may still be writing.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        root = Path(folder).resolve() / repository.resolve().name
        git(Path(folder), "clone", "-q", "--no-checkout", str(repository.resolve()), str(root))
        git(root, "checkout", "-q", "-B", "benchmark", commit)
        yield root


def claims_on(anchors: Iterable[tuple[str, str]]) -> dict[str, Any]:
    """A proposal with one claim for each file and symbol. A claim's id is its number."""
    claims = [
        {
            "id": f"c{number}",
            "kind": "fact",
            "text": f"Claim {number} is about {symbol} in {file}.",
            "truth": "code_verified",
            "intent": "intended",
            "code_anchors": [{"file": file, "symbol": symbol}],
        }
        for number, (file, symbol) in enumerate(anchors)
    ]
    return {"title": "A claim on every symbol", "creates": {"claims": claims}}


def tracked(root: Path, *suffixes: str) -> list[str]:
    names = git(root, "ls-files", "-z").split("\0")
    return [name for name in names if name.endswith(suffixes) and not (root / name).is_symlink()]


def is_held_out(file: str, symbol: str) -> bool:
    """Half of all symbols, which nothing is tuned on."""
    return zlib.crc32(f"{file}#{symbol}".encode()) % 2 == 0


def show_means(label: str, rows: list[dict[str, float]]) -> dict[str, float]:
    """Each figure's mean, over the rows that have it."""
    names = dict.fromkeys(name for row in rows for name in row)
    means = {name: fmean(row[name] for row in rows if name in row) for name in names}
    figures = "  ".join(f"{name} {value:.3f}" for name, value in means.items())
    print(f"{label:<10} {len(rows):>3}  {figures}", flush=True)
    return means
