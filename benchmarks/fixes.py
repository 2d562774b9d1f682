"""Whether `graph audit fixes --run` agrees with running the whole suite, and in what time.

python -m benchmarks.fixes REPO --suite COMMAND [--runner COMMAND] [--limit 60] [--bail OPTION]

REPO is an ingested scratch clone whose tests are installed, and it is changed. The suite must pass
there. Each fix is undone in REPO itself, in the audit's first way, and the whole suite is run.
With `--bail`, the suite gets that option to stop at its first failure, and its time is counted as
that of whole runs.
"""

import argparse
import resource
import shlex
import subprocess
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.common import git
from greplica_git import Memory
from greplica_git.check.proof.undoing import FixUndoer
from greplica_git.code.workspace import Workspace
from greplica_git.git.repo import Repo
from greplica_git.history.blame.file_blame import BlameReader
from greplica_git.history.live_fixes import find_live_fixes


def timed(work: Callable[[], Any]) -> tuple[Any, float, float]:
    """The result, the seconds that passed, and the processor's seconds, children's too."""

    def now() -> tuple[float, float]:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.monotonic(), time.process_time() + children.ru_utime + children.ru_stime

    before, result, after = now(), work(), now()
    return result, after[0] - before[0], after[1] - before[1]


def passes(root: Path, command: str) -> bool:
    words = ["timeout", "-s", "KILL", "600", "env", "PYTHONHASHSEED=0", *shlex.split(command)]
    return subprocess.run(words, cwd=root, capture_output=True).returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--suite", required=True)
    parser.add_argument("--runner")
    parser.add_argument("--limit", type=int, default=60)
    parser.add_argument("--bail", default="")
    args = parser.parse_args()
    root, memory = args.repository, Memory(args.repository)
    ws = Workspace(Repo.find(root), 600)
    (ws.store.folder / "trials.sqlite").unlink(missing_ok=True)
    whole = [timed(lambda: passes(root, args.suite))]
    assert whole[0][0], "the suite does not pass"
    options = {"limit": args.limit, "run": True, "runner": args.runner, "budget": 7200}
    audit, seconds, processor = timed(lambda: memory.audit_fixes(**options))
    statuses = {fix["commit"]: fix for fix in audit["fixes"]}
    print(f"{dict(Counter(fix['status'] for fix in audit['fixes']))}, {seconds:.0f} s", flush=True)

    blame = BlameReader(ws)
    undoer, tally = FixUndoer(ws.tree, blame), Counter[tuple[str, str]]()
    live = [fix for fix in find_live_fixes(ws, ws.tree, blame) if fix.commit.id in statuses]
    for id, edits in {f.commit.id: undoer.edits(undoer.undoings(f)[:1]) for f in live}.items():
        status, seen = statuses[id]["status"], "not undone"
        for file, data in edits.items():
            (root / file).write_bytes(data)
        if edits:
            run = timed(lambda: passes(root, f"{args.suite} {args.bail}"))
            whole += [run] * run[0]
            seen = "passes" if run[0] else "fails"
        git(root, "reset", "-q", "--hard")
        tally[status, seen] += 1
        print(
            f"{id[:10]} {status}, and the suite {seen}. {statuses[id]['cause'] or ''}", flush=True
        )
    decided = sum(count for (status, _), count in tally.items() if status != "unknown")
    agreed = tally["guarded", "fails"] + tally["unguarded", "passes"]
    print(f"{agreed} of {decided} statuses agree: {dict(tally)}")
    undone = sum(count for (_, seen), count in tally.items() if seen != "not undone")
    for name, ours, at in (("time", seconds, 1), ("processor time", processor, 2)):
        once = median(run[at] for run in whole)
        print(f"{name}: {ours:.0f} s, {ours / once / undone:.2f} of {undone} runs of {once:.1f} s")


if __name__ == "__main__":
    main()
