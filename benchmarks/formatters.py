"""How many symbols an audit flags after a formatter has run over a repository.

python -m benchmarks.formatters REPO --suffix .py -- black --line-length 60

The command runs in a temporary clone, with the files added to its arguments.
"""

import argparse
import subprocess
from pathlib import Path

from benchmarks.common import claims_on, git, scratch_clone, tracked
from greplica_git import Memory
from greplica_git.code import syntax


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--suffix", action="append", required=True)
    parser.add_argument("--show", type=int, default=0, help="findings to print")
    parser.add_argument("command", nargs="+")
    args = parser.parse_args()
    with scratch_clone(args.repository) as root:
        files = tracked(root, *args.suffix)
        symbols = [
            (file, name)
            for file in files
            for name in syntax.parse(file, (root / file).read_bytes()).symbols
        ]
        memory = Memory(root)
        memory.apply(claims_on(symbols))
        subprocess.run([*args.command, *files], cwd=root, capture_output=True, check=False)
        changed = git(root, "diff", "--name-only").splitlines()
        if not changed:
            raise SystemExit("the formatter changed nothing; give it other settings")
        stale = memory.audit(diff=bool(args.show))["stale"]
        for finding in stale[: args.show]:
            print(f"{finding['file']}#{finding['symbol']} {finding['reason']}\n{finding['diff']}")
        print(
            f"{len(changed)} of {len(files)} files reformatted; "
            f"{len(stale)} of {len(symbols)} symbols flagged ({len(stale) / len(symbols):.2%})"
        )


if __name__ == "__main__":
    main()
