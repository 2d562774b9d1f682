"""How many of the ids that another version mined still resolve, and whether the audit is clean.

python -m benchmarks.identity REPO --earlier PATH/TO/greplica
"""

import argparse
import json
import os
import subprocess
from pathlib import Path

from benchmarks.common import scratch_clone
from greplica_git import Memory


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--earlier", type=Path, required=True, help="the other version's program")
    parser.add_argument("--show", action="store_true", help="print what no longer resolves")
    args = parser.parse_args()
    plain = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    with scratch_clone(args.repository) as root:
        command = [args.earlier, "-C", root, "git", "ingest", "--dry-run", "--json"]
        done = subprocess.run(command, env=plain, capture_output=True, check=True)
        earlier, memory = json.loads(done.stdout)["creates"], Memory(root)
        memory.ingest()
        for kind in ("claims", "components"):
            with memory._open().store.read() as index:
                known = index.objects.identify(node["id"] for node in earlier[kind])
            print(f"{kind} that resolve: {len(known)} of {len(earlier[kind])}")
            for node in earlier[kind] if args.show else ():
                if node["id"] not in known:
                    print(" ", node["id"], node.get("text", "")[:140])
        print(f"stale after ingest: {len(memory.audit()['stale'])}")


if __name__ == "__main__":
    main()
