"""How fast transcripts are mined, in how much memory, and what comes first in the queue.

python -m benchmarks.transcripts REPO PATH... [--show N]

Each PATH is a transcript of REPO, or a folder of them.
"""

import argparse
import shutil
from pathlib import Path

from benchmarks.common import scratch_clone
from benchmarks.timing import GREPLICA, cost
from greplica_git import Memory


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
    parser.add_argument("--show", type=int, default=0, help="decisions to print for labelling")
    args = parser.parse_args()
    paths = [path.resolve() for path in args.paths]
    with scratch_clone(args.repository) as root:
        timed = cost(root, (*GREPLICA, "session", "mine", *(f"--from={path}" for path in paths)))
        shutil.rmtree(root / ".git" / "greplica")
        first, second = (Memory(root).mine_sessions(paths) for _ in range(2))
        queue = Memory(root).decisions(limit=args.show)["decisions"]
    megabytes = first["bytes_read"] / 1e6
    print(f"{first['sessions']} sessions, {megabytes:.0f} MB")
    print(f"{megabytes / timed.seconds:.0f} MB/s, in {timed.megabytes:.0f} MB of memory")
    print(f"a second run read {second['bytes_read']} bytes")
    promoted = list({c["claim"]: c for c in first["candidates"] if c["claim"]}.values())
    print(f"{len(first['candidates'])} candidates, {len(promoted)} decisions")
    for found in queue:
        print(f"{found['id']}  {found['what']}  ({', '.join(found['anchors']) or 'everywhere'})")


if __name__ == "__main__":
    main()
