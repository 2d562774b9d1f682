"""The main job on many public repositories: does anything crash, go stale at birth, or bloat?

python -m benchmarks.corpus FOLDER [OWNER/NAME...] [--jobs N] [--keep FOLDER]

FOLDER has a clone at OWNER/NAME for each row of corpus.tsv. Other clones there can be named too.
"""

import argparse
import json
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from statistics import median
from subprocess import CalledProcessError
from typing import Any

from benchmarks.common import git, scratch_clone
from benchmarks.timing import GREPLICA, Run, run

MAX_COMMITS = 5000
MAX_MEGABYTES = 1024
BEHIND = 150  # First-parent commits between main and the older branch.
_MOST_CALLED = (
    "MATCH (s:Symbol) OPTIONAL MATCH (s)<-[c:calls]-() "
    "RETURN s.file, s.name, count(c) AS calls ORDER BY calls DESC, s.file, s.name LIMIT 1"
)


class Trial:
    """One repository's run through the commands, with what each cost and what went wrong."""

    def __init__(self, name: str, root: Path, scratch: Path, output: Path) -> None:
        self.name, self._root, self._scratch, self._output = name, root, scratch, output
        self.runs: dict[str, Run] = {}
        self.faults: list[str] = []
        self.commits = int(git(root, "rev-list", "--count", "HEAD"))
        self.claims = self._audited = 0

    def first_run(self) -> None:
        settings = self._scratch / "greplica-git" / "config.toml"
        settings.parent.mkdir()
        settings.write_text(f"[ingest]\nmax_commits = {MAX_COMMITS}\n")
        git(self._root, "remote", "remove", "origin")
        git(self._root, "checkout", "-q", "-B", "main")
        self.claims = self._ask("init", "init --agent claude").get("created", {}).get("claims", 0)
        self._audited = self._audit("audit anchors", self._root)
        self._ask("audit docs", "graph audit docs", allowed=(0, 1))

    def questions(self) -> None:
        subject = git(self._root, "log", "-1", "--no-merges", "--format=%s").strip()
        self._ask("context", "graph context", "--", subject or "start")
        rows = self._ask("query", "graph query", _MOST_CALLED).get("rows")
        target = "#".join(rows[0][:2]) if rows else self._busiest_file("HEAD")
        self._ask("why", "graph why", target)
        self._ask("why lines", "graph why", f"{self._busiest_file('HEAD')}:1")
        self._ask("impact", "graph impact", target)
        self._ask("risk", "git risk", f"{self._comparable_ancestor()}..HEAD")
        self._ask("view", "graph view --no-open --out", str(self._scratch / "view.html"))

    def older_branch(self) -> None:
        """Commit in a second worktree that is behind, and then on main."""
        older = self._scratch / "older"
        # In two steps, since only `checkout` goes on past a file that the clone lacks.
        git(self._root, "worktree", "add", "-q", "--no-checkout", "--detach", str(older))
        git(older, "checkout", "-q", "-b", "older", self._ancestor(BEHIND))
        self._ingest_one("older branch", older)
        self._audit("audit there", older)
        if (lost := self._audited - self._audit("audit on main", self._root)) > 0:
            self.faults.append(f"older branch: main has {lost} claims fewer")
        self._ingest_one("main again", self._root)

    def examine(self) -> None:
        """A skip or a failure in the background is a fault too, though no command ended on it."""
        report = self._ask("doctor", "doctor", allowed=(0, 1))
        self.faults += [f"doctor: {c['detail']}" for c in report.get("checks", []) if _is_ours(c)]
        self.faults += [f"skipped: {json.dumps(skip)}" for skip in report.get("skipped", [])]

    def _ingest_one(self, label: str, root: Path) -> None:
        self._commit(root)
        if (read := self._ask(label, "git ingest", root=root).get("commits", 1)) != 1:
            self.faults.append(f"{label}: read {read} commits")

    def _commit(self, root: Path) -> None:
        """Edit one file. `git commit` would refuse a tree with a file that the clone lacks."""
        file = self._busiest_file(git(root, "rev-parse", "HEAD").strip())
        with (root / file).open("a") as edited:
            edited.write("\n")
        git(root, "add", "-f", "--", file)
        tree = git(root, "write-tree", "--missing-ok").strip()
        message = f"Fix the end of {file}, which a reader cut off"
        commit = git(root, "commit-tree", tree, "-p", "HEAD", "-m", message).strip()
        git(root, "update-ref", "HEAD", commit)

    def _audit(self, label: str, root: Path) -> int:
        """Return how many claims were checked."""
        audit = self._ask(label, "graph audit anchors", root=root, allowed=(0, 1))
        if stale := audit.get("stale"):
            self.faults.append(f"{label}: {len(stale)} born stale, such as {json.dumps(stale[0])}")
        return int(audit.get("checked", 0))

    def _ask(
        self,
        label: str,
        command: str,
        *arguments: str,
        root: Path | None = None,
        allowed: tuple[int, ...] = (0,),
    ) -> dict[str, Any]:
        """Run one command, and return its JSON. That is empty if it failed."""
        name, _, options = command.partition(" --")
        words = [*name.split(), "--json", *(f"--{options}".split() if options else ()), *arguments]
        output = self._output / f"{label}.json"
        done = run(root or self._root, (*GREPLICA, *words), str(self._scratch), output=str(output))
        self.runs[label] = done
        if done.stderr:
            output.with_suffix(".log").write_text(done.stderr)
        if done.cost.megabytes > MAX_MEGABYTES:
            self.faults.append(f"{label}: {done.cost.megabytes:,.0f} MB")
        if done.status not in allowed or "Traceback" in done.stderr:
            self.faults.append(f"{label}: exit {done.status}: {done.stderr.strip()[-300:]}")
            return {}
        answer: dict[str, Any] = json.loads(output.read_bytes())
        return answer

    def _ancestor(self, steps: int) -> str:
        """So many first parents back, or half way in a short history."""
        line = git(self._root, "rev-list", "--first-parent", f"-{2 * steps}", "HEAD").split()
        return line[len(line) // 2]

    def _comparable_ancestor(self) -> str:
        """Five commits back, or fewer if the clone lacks a file that the diff needs."""
        for steps in range(5, 0, -1):
            with suppress(CalledProcessError):
                git(self._root, "diff", "--shortstat", ancestor := self._ancestor(steps), "HEAD")
                return ancestor
        return "HEAD"

    def _busiest_file(self, commit: str) -> str:
        """The text file of a commit that the commits before it changed most often."""
        names = "--format=", "--name-only", "--no-renames", "-z"
        log = git(self._root, "log", "-100", *names, commit)
        changes = Counter(log.split("\0"))
        texts = git(self._root, "grep", "-Ilz", "-e", ".", commit).split("\0")[:-1]
        return max((name.partition(":")[2] for name in texts), key=changes.__getitem__)


def _is_ours(check: dict[str, Any]) -> bool:
    """Whether `doctor` found a fault in the product, and not in how this machine is set up."""
    return bool(check["status"] == "fault" and "PATH" not in check["cure"])


def attempt(name: str, clone: Path, commit: str, keep: Path | None) -> Trial:
    with scratch_clone(clone, commit) as root, tempfile.TemporaryDirectory() as scratch:
        output = keep / name if keep else Path(scratch, "answers")
        output.mkdir(parents=True, exist_ok=True)
        trial = Trial(name, root, Path(scratch), output)
        trial.first_run()
        trial.questions()
        trial.older_branch()
        trial.examine()
    return trial


def show(trial: Trial) -> None:
    peak = max(done.cost.megabytes for done in trial.runs.values())
    steps = "  ".join(f"{done.cpu_seconds:.1f}" for done in trial.runs.values())
    size = f"{trial.commits:>6} commits {trial.claims:>5} claims {peak:>5.0f} MB"
    print(f"{trial.name:<42} {size}  CPU s: {steps}", flush=True)
    for fault in trial.faults:
        print(f"    FAULT {fault}", flush=True)


def summarise(trials: list[Trial]) -> None:
    print(f"\n{'CPU seconds':<24}{'median':>8}{'most':>8}{'most MB':>9}  slowest")
    for label in trials[0].runs:
        runs = {trial.name: trial.runs[label] for trial in trials}
        seconds = {name: done.cpu_seconds for name, done in runs.items()}
        slowest = max(seconds, key=seconds.__getitem__)
        peak = max(done.cost.megabytes for done in runs.values())
        figures = f"{median(seconds.values()):>8.1f}{seconds[slowest]:>8.1f}{peak:>9.0f}"
        print(f"{label:<24}{figures}  {slowest}")
    failed = [trial.name for trial in trials if trial.faults]
    print(f"\n{len(failed)} of {len(trials)} repositories had a fault.", *failed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", help="by default, all of corpus.tsv")
    parser.add_argument("--jobs", type=int, default=1, help="repositories to try at once")
    parser.add_argument("--keep", type=Path, help="a folder for each command's output")
    args = parser.parse_args()
    rows = Path(__file__).with_suffix(".tsv").read_text().splitlines()[1:]
    commits = {name: commit for name, commit, *_ in (row.split("\t") for row in rows)}
    keep = args.keep and args.keep.resolve()
    trials = []
    with ThreadPoolExecutor(args.jobs) as pool:
        for trial in pool.map(
            lambda name: attempt(name, args.folder / name, commits.get(name, "HEAD"), keep),
            args.names or commits,
        ):
            show(trial)
            trials.append(trial)
    summarise(trials)
    raise SystemExit(any(trial.faults for trial in trials))


if __name__ == "__main__":
    main()
