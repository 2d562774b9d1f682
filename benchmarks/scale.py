"""Time and memory on a generated history, and on one ten times as large.

python -m benchmarks.scale [--commits 10000] [--history-only]

At the larger size there are 100,000 commits and claims, 20,000 files and 5,000 ledger files. With
`--history-only`, the files and the ledger stay as at the smaller size.
"""

import argparse
import random
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import accumulate, product
from pathlib import Path

from benchmarks.common import git
from benchmarks.speed import works
from benchmarks.timing import GREPLICA, Cost, cost, in_turns
from greplica_git import Memory
from greplica_git.store import ledger

_SYLLABLES = ["ba", "de", "fi", "go", "ku", "la", "mo", "nu", "pa", "ri", "so", "tu", "ve", "zo"]
WORDS = ["".join(parts) for parts in product(_SYLLABLES, repeat=3)]
_ZIPF = list(accumulate(1 / (rank + 20) for rank in range(len(WORDS))))
FUNCTIONS = 8  # In each file.


def history(commits: int, files: int) -> Iterator[bytes]:
    """A stream for `git fast-import`. Each commit rewrites a function in a few related files."""
    chance = random.Random(1)
    paths = [
        f"src/{WORDS[n // 400]}/{WORDS[n // 20 % 20 + 99]}/{WORDS[n % 20 + 200]}.py"
        for n in range(files)
    ]
    code = {
        path: {f"{name}_{n}": "pass" for n, name in enumerate(chance.sample(WORDS, FUNCTIONS))}
        for path in paths
    }
    for number in range(commits):
        a, b, c, d = chance.choices(WORDS, cum_weights=_ZIPF, k=4)
        message = f"{chance.choice(['fix', 'feat'])}({a}): keep the {b} {c} when {d} is empty\n"
        first = chance.randrange(len(paths))
        changed = paths[first : first + chance.randint(1, 2)] if number else paths
        yield b"commit refs/heads/main\ncommitter A <a@example.com> %d +0000\n" % (
            1_500_000_000 + 600 * number
        )
        yield _data(message if number else "Initial commit\n")
        for path in changed:
            code[path][chance.choice([*code[path]])] = f"return {b}.{c}({d}, {number})"
            text = "".join(
                f"def {name}(item):\n    {body}\n\n" for name, body in code[path].items()
            )
            yield b"M 100644 inline %b\n%b" % (path.encode(), _data(text))


def _data(text: str) -> bytes:
    return b"data %d\n%b\n" % (len(text), text.encode())


def write_ledger(root: Path, files: int, claims: int) -> None:
    """Written straight to the folder, as a pull would bring them."""
    chance, memory = random.Random(2), Memory(root)
    anchors = [c["code_anchors"] for c in memory.read()["claims"] if c["code_anchors"]]
    tree, folder = memory._open().tree, root / ".git" / "greplica" / "ledger"
    folder.mkdir()
    for number in range(files):
        made = [
            {
                "id": f"c{number}.{n}",
                "kind": "decision",
                "text": " ".join(chance.choices(WORDS, cum_weights=_ZIPF, k=10)),
                "truth": "code_verified",
                "intent": "intended",
                "origin": "agent",
                "code_anchors": chance.choice(anchors)[:1],
            }
            for n in range(max(1, (claims - len(anchors)) // files))
        ]
        creates = {"components": [], "flows": [], "claims": made, "sources": [], "edges": []}
        placements = {
            c["id"]: {
                "anchors": c["code_anchors"],
                "baselines": [[tree.baseline(*c["code_anchors"])]],
            }
            for c in made
        }
        content = {"proposal": {"title": "Notes", "creates": creates}, "placements": placements}
        commit = ledger.seal(content | {"decisions": {}, "rulings": [], "meant": {}}, None)
        (folder / ledger.file_name(commit)).write_bytes(ledger.encode(commit))


def amended(root: Path) -> Cost:
    """Reword the last commit, so that the one that was ingested leaves history, and ingest."""
    git(
        root,
        "commit",
        "-q",
        "--amend",
        "-m",
        f"{git(root, 'log', '-1', '--format=%s').strip()} too",
    )
    return cost(root, (*GREPLICA, "git", "ingest"))


def measure(commits: int, claims: int) -> dict[str, Cost]:
    """The files and the ledger are in proportion to `claims`."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        git(root, "init", "-q", "-b", "main")
        stream = b"".join(history(commits, claims // 5))
        subprocess.run(["git", "-C", root, "fast-import", "--quiet"], input=stream, check=True)
        git(root, "reset", "-q", "--hard")
        costs = {"ingest": cost(root, (*GREPLICA, "git", "ingest", f"--max-commits={commits}"))}
        write_ledger(root, claims // 20, claims)
        costs["graph rebuild"] = cost(root, (*GREPLICA, "graph", "rebuild"))
        stored = Memory(root).read()["claims"]
        print(f"{commits:,} commits, {len(stored):,} claims", flush=True)
        anchor = next(c["code_anchors"][0] for c in stored if c["origin"] == "agent")
        for name, work in works(root, anchor["file"], anchor["symbol"]).items():
            work()
            (costs[name],) = in_turns(5, work)
        (costs["ingest after an amend"],) = in_turns(5, partial(amended, root))
        return costs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commits", type=int, default=10_000, help="at the smaller size")
    parser.add_argument("--history-only", action="store_true", help="grow only the commits")
    args = parser.parse_args()
    size = args.commits
    small, large = measure(size, size), measure(10 * size, size * (1 if args.history_only else 10))
    for name, (seconds, megabytes) in large.items():
        print(
            f"{name:<22}{small[name].seconds:>7.2f} s {small[name].megabytes:>5.0f} MB  then"
            f"{seconds:>7.2f} s {megabytes:>5.0f} MB  time x{seconds / small[name].seconds:.1f}"
            f"  memory x{megabytes / small[name].megabytes:.1f}"
        )


if __name__ == "__main__":
    main()
