"""What the embedding model adds to the time of a query, with 10,000 claims. It needs Linux.

python -m benchmarks.meaning REPO

The model is fetched into a temporary folder.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

from benchmarks.common import scratch_clone
from benchmarks.speed import CLAIMS, fill, works
from benchmarks.timing import GREPLICA, in_turns, report
from greplica_git import Memory
from greplica_git.retrieve.semantic import model_files
from greplica_git.retrieve.semantic.nearest import embed_backlog


def measure(root: Path, with_model: str, without: str) -> None:
    os.environ["XDG_DATA_HOME"] = with_model
    model_files.install()
    file, symbol = fill(root, CLAIMS)[0]
    # A timed command gets a home of its own, so it must be told where the model is.
    programs = (("env", f"XDG_DATA_HOME={data}", *GREPLICA) for data in (without, with_model))
    sides = [works(root, file, symbol, program) for program in programs]

    def compare(name: str, runs: int, title: str) -> None:
        words, meaning = in_turns(runs, *(side[name] for side in sides))
        report(title, meaning, "no model", words)

    ws = Memory(root)._open()
    with ws.store.lock("vectors"):  # So that the hook's own process for the backlog gives way.
        compare("prompt hook", 5, "prompt hook, with a backlog")
        start = time.process_time()
        embed_backlog(ws)
    print(f"embedding {CLAIMS:,} claims: {time.process_time() - start:.0f} s of one core")
    for name in ("graph context", "prompt hook"):
        compare(name, 9, name)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    with (
        scratch_clone(parser.parse_args().repository) as root,
        tempfile.TemporaryDirectory() as data,
    ):
        measure(root, f"{data}/with", f"{data}/without")
