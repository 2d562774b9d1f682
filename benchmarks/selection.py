"""Whether `greplica check` names a test that a patch really broke.

python -m benchmarks.selection agent REPO --subject OWNER/NAME --runs CLONE --tasks FILE.json
python -m benchmarks.selection rewrites REPO FILE.jsonl

`agent` takes an agent's patches and their test logs from a clone of AutoCodeRover, and each task's
base commit and passing tests from FILE.json, which has SWE-bench's rows. `rewrites` takes the rows
that `benchmarks.check` does, each with the ids of its `failing` tests. `--show` prints each miss.

A hit is `strict` if a broken test itself is among the first ten places, and `lenient` if that or
its whole file is. The logs cover only the test files of each task, so both are lower bounds. With
`--python PATH`, an interpreter that has pytest, the named tests among the first ten of a strict
miss are run, and one that only the patch makes fail is a hit `when run`.
docs/benchmarks.md says how the inputs are made.
"""

import argparse
import json
import os
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.check import applied, on_top_of
from benchmarks.common import git, scratch_clone, show_means
from greplica_git import Memory

FIRST = 10
_RUN_SECONDS = 20
_RUNS_COMMIT = "585d3e63"
_PYTEST_RESULT = r"(?m)^(PASSED|FAILED|ERROR) (\S+)"
_SYMPY_RESULT = r"(?m)^(test_\w+) (?:.* )?(ok|F|E)(?: +\[\w+\])?\s*$"
_TITLE_PLACEHOLDER = r"\$\{[^}]*\}|%s"

Test = tuple[str, str]  # A file, which is empty if unknown, and a test's name.


class Case(NamedTuple):
    label: str
    base: str
    patch: str
    broken: list[Test]


def failures(log: str) -> set[str] | None:
    """Return the ids of the tests that fail in a log, or None if it shows no test's result."""
    results = [(id, result) for result, id in re.findall(_PYTEST_RESULT, log)]
    results += re.findall(_SYMPY_RESULT, log)
    return {id for id, result in results if result not in ("PASSED", "ok")} if results else None


def existing(root: Path, task: dict, ids: set[str]) -> Iterator[Test]:
    """Yield those of some tests that the task's base commit has. SymPy's ids have no file."""
    for id in ids:
        file, *names = id.partition("[")[0].split("::")
        files = [file] if names else re.findall(r"(?m)^\+\+\+ b/(\S+)", task["test_patch"])
        for path in git(root, "ls-tree", "--name-only", task["base_commit"], *files).split():
            text = git(root, "show", f"{task['base_commit']}:{path}")
            if f"def {(names or [file])[-1]}(" in text:
                yield path, ".".join(names or [file])


def agent_cases(root: Path, args: argparse.Namespace) -> Iterator[Case]:
    """Yield the patches that break a test, of tasks for which another patch breaks none."""
    tasks = {t["instance_id"]: t for t in json.loads(args.tasks.read_text())}
    tasks = {id: task for id, task in tasks.items() if task["repo"] == args.subject}
    attempts = defaultdict(list)
    for path in git(args.runs, "ls-tree", "-r", "--name-only", _RUNS_COMMIT, "results").split("\n"):
        found = re.fullmatch(r"(results/acr-[^/]+)/new_eval_results/logs/([^.]+)\..*", path)
        if found and found[2] in tasks:
            attempts[found[1]].append((found[2], path))
    outcomes = defaultdict(list)
    for run, logs in attempts.items():
        rows = git(args.runs, "show", f"{_RUNS_COMMIT}:{run}/predictions_for_swebench.json")
        patches = {row["instance_id"]: row["model_patch"] for row in json.loads(rows)}
        for id, path in logs:
            failed = failures(git(args.runs, "show", f"{_RUNS_COMMIT}:{path}"))
            if failed is not None:
                broken = failed.intersection(json.loads(tasks[id]["PASS_TO_PASS"]))
                outcomes[id].append((f"{id} {run[8:]}", patches[id].rstrip("\n") + "\n", broken))
    for id, own in outcomes.items():
        if not all(broken for *_, broken in own):
            for label, patch, broken in own:
                if tests := sorted({*existing(root, tasks[id], broken)}):
                    yield Case(label, tasks[id]["base_commit"], patch, tests)


def rewrite_cases(file: Path) -> Iterator[Case]:
    for row in map(json.loads, file.read_text().splitlines()):
        if row["failing"]:
            patch = file.with_name(row["patch"]).read_text()
            yield Case(row["patch"], row["base"], patch, [*map(_test_of, row["failing"])])


def _test_of(id: str) -> Test:
    """Read an id such as `a.py::A::test_b[1]`, `a.js > group > title` or `package::TestA/case`."""
    if " > " in id:
        return id.partition(" > ")[0], id.rpartition(" > ")[2]
    file, _, name = id.partition("::")
    is_python = file.endswith(".py")
    return file * is_python, name.partition("[" if is_python else "/")[0].replace("::", ".")


def score(case: Case, places: list[dict], show: bool) -> dict[str, float]:
    def is_broken(place: dict, *, or_file: bool) -> bool:
        if place["symbol"] is None:
            return or_file and any(file == place["file"] for file, _ in case.broken)
        pattern = ".*".join(map(re.escape, re.split(_TITLE_PLACEHOLDER, place["symbol"])))
        own = (name for file, name in case.broken if file in (place["file"], ""))
        return any(re.fullmatch(pattern, name) for name in own)

    hits = [is_broken(place, or_file=False) for place in places]
    if show and not any(hits[:FIRST]):
        print(f"{case.label} broke {case.broken[:3]}")
        print("".join(f"    {place['file']} {place['symbol']}\n" for place in places[:FIRST]))
    return {
        "strict": any(hits[:FIRST]),
        "lenient": any(is_broken(place, or_file=True) for place in places[:FIRST]),
        "first three": any(hits[:3]),
        "anywhere": any(is_broken(place, or_file=True) for place in places),
        "places": len(places),
    }


def fails_when_run(root: Path, case: Case, places: list[dict], python: str) -> bool:
    """Return whether a named test passes in `root` and fails with the patch. Slow ones do not."""

    def outcomes(ids: list[str], result: str) -> list[str]:
        command = [python, "-m", "pytest", "-v", "--tb=no", "-p", "no:cacheprovider", *ids]
        options = {"cwd": root, "env": os.environ | {"PYTHONUNBUFFERED": "1"}}
        try:
            out = subprocess.run(command, capture_output=True, timeout=_RUN_SECONDS, **options)
        except subprocess.TimeoutExpired as late:
            out = late
        return re.findall(rf"(?m)^(\S+::\S+) {result}", (out.stdout or b"").decode())

    named = (place for place in places[:FIRST] if place["symbol"])
    ids = [f"{place['file']}::{place['symbol'].replace('.', '::')}" for place in named]
    with applied(root, case.patch):
        failed = outcomes(ids, "FAILED") if ids else []
    return bool(failed and outcomes(failed[:3], "PASSED"))


def agent(root: Path, args: argparse.Namespace) -> Iterator[dict[str, float]]:
    """Bases are ingested oldest first, so that the store knows nothing of what came later."""
    cases = [*agent_cases(root, args)]
    cases.sort(key=lambda case: int(git(root, "rev-list", "--count", case.base)))
    for case in cases:
        git(root, "reset", "-q", "--hard", case.base)
        Memory(root).ingest(max_commits=args.max_commits)
        if range := on_top_of(root, case.base, case.patch):
            places = Memory(root).check(range)["tests"]
            row = score(case, places, args.show)
            if args.python:
                row["when run"] = row["strict"] or fails_when_run(root, case, places, args.python)
            yield row


def rewrites(root: Path, args: argparse.Namespace) -> Iterator[dict[str, float]]:
    for case in rewrite_cases(args.file):
        git(root, "reset", "-q", "--hard", case.base)
        Memory(root).ingest(max_commits=args.max_commits)
        with applied(root, case.patch):
            yield score(case, Memory(root).check()["tests"], args.show)


def main() -> None:
    modes = {mode.__name__: mode for mode in (agent, rewrites)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mode", choices=modes)
    parser.add_argument("repository", type=Path)
    parser.add_argument("file", type=Path, nargs="?")
    parser.add_argument("--subject")
    parser.add_argument("--runs", type=Path)
    parser.add_argument("--tasks", type=Path)
    parser.add_argument("--max-commits", type=int)
    parser.add_argument("--python")
    parser.add_argument("--show", action="store_true")
    args = parser.parse_args()
    with scratch_clone(args.repository) as root:
        git(root, "remote", "remove", "origin")
        show_means(args.mode, [*modes[args.mode](root, args)])


if __name__ == "__main__":
    main()
