"""What the benchmarks share."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

IDENTITY = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com")


def git(root: Path, *words: str) -> str:
    done = subprocess.run(["git", "-C", root, *IDENTITY, *words], capture_output=True, check=True)
    return done.stdout.decode(errors="replace")


@contextmanager
def scratch_clone(repository: Path, revision: str = "HEAD") -> Iterator[Path]:
    """A temporary clone with `revision` on a branch, so that the user's own is never written."""
    commit = git(repository, "rev-parse", f"{revision}^{{commit}}").strip()
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve() / repository.resolve().name
        git(Path(folder), "clone", "-q", "--no-checkout", str(repository.resolve()), str(root))
        git(root, "checkout", "-q", "-B", "benchmark", commit)
        yield root
