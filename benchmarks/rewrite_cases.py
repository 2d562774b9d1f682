"""Make the labelled rewrites that `benchmarks.check rewrites` reads.

python -m benchmarks.rewrite_cases draw REPO FOLDER [--count 40] [--seed N]
python -m benchmarks.rewrite_cases label REPO FOLDER --suite COMMAND

`draw` takes small commits that changed source and tests, and that still have lines in a function.
It writes NN.md for each, with the commit and that function. A writer who knows nothing of `check`
passes over those that fix no fault. For the others it writes the function again twice: in
NN.harmless.txt with the same behaviour, and in NN.harmful.txt without a part of the fix.

`label` runs the suite on each in REPO, which it changes meanwhile. A pair goes in rewrites.jsonl if
the harmless one passes, and the harmful one builds and fails.
"""

import argparse
import json
import random
import re
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from benchmarks.common import git, tracked
from greplica_git.code import syntax
from greplica_git.text.paths import is_product, is_test

MAX_CHANGED_LINES = 60  # Of a commit's source.
FUNCTION_LINES = range(5, 121)
_NO_CODE = re.compile(r"\s*(?:#|//|/?\*|\W*$)")
_BROKEN_BUILD = re.compile(
    r"\[build failed\]|SyntaxError|IndentationError|NameError|ReferenceError"
)


class Function(NamedTuple):
    file: str
    first: int
    last: int


def small_tested_commits(root: Path) -> set[str]:
    found = set()
    for entry in git(root, "log", "--no-merges", "--numstat", "--format=%x01%H").split("\x01")[1:]:
        rows = re.findall(r"(?m)^(\d+)\t(\d+)\t(.*)", entry)
        size = sum(int(added) + int(deleted) for added, deleted, file in rows if is_product(file))
        if 0 < size <= MAX_CHANGED_LINES and any(is_test(file) for *_, file in rows):
            found.add(entry.split()[0])
    return found


def functions_by_commit(root: Path) -> dict[str, Counter[Function]]:
    """Count the lines of code that each such commit still has in each function."""
    wanted, found = small_tested_commits(root), defaultdict[str, Counter[Function]](Counter)
    for file in filter(is_product, tracked(root, "")):
        data = (root / file).read_bytes()
        functions = [
            Function(file, first, last)
            for symbol in syntax.parse(file, data).symbols.values()
            for first, last in symbol.spans
            if symbol.kind == "function" and last - first + 1 in FUNCTION_LINES
        ]
        blamed = git(root, "blame", "-wls", "--root", file).split("\n") if functions else []
        for number, (blame, line) in enumerate(zip(blamed, data.split(b"\n"), strict=False), 1):
            if blame[:40] in wanted and not _NO_CODE.match(line.decode(errors="replace")):
                found[blame[:40]].update(f for f in functions if f.first <= number <= f.last)
    return found


def drawn(root: Path, chance: random.Random) -> Iterator[tuple[str, Function]]:
    """Yield commits at random, each with its main function. No function comes twice."""
    functions, taken = functions_by_commit(root), set()
    for commit in chance.sample(sorted(functions), len(functions)):
        for function, _ in functions[commit].most_common(1):
            if function not in taken:
                taken.add(function)
                yield commit, function


def draw(root: Path, folder: Path, args: argparse.Namespace) -> None:
    folder.mkdir(parents=True)
    cases = {}
    for number, (commit, function) in enumerate(
        islice(drawn(root, random.Random(args.seed)), args.count), 1
    ):
        file, first, last = function
        code = "\n".join((root / file).read_text().split("\n")[first - 1 : last])
        shown = git(root, "show", "--format=%B", commit)
        sheet = f"# {file}, lines {first} to {last}\n\n{code}\n\n# Commit {commit[:10]}\n\n{shown}"
        (folder / f"{number:02}.md").write_text(sheet)
        cases[f"{number:02}"] = [commit, *function]
    (folder / "drawn.json").write_text(json.dumps(cases))
    print(f"{len(cases)} commits are drawn")


def outcome(root: Path, function: Function, rewrite: Path, suite: str) -> str:
    """Write a rewrite's patch beside it, and return what the suite says of it."""
    lines = (root / function.file).read_text().split("\n")
    lines[function.first - 1 : function.last] = [rewrite.read_text().strip("\n")]
    (root / function.file).write_text("\n".join(lines))
    try:
        rewrite.with_suffix(".patch").write_text(git(root, "diff"))
        done = subprocess.run(suite, shell=True, cwd=root, capture_output=True, errors="replace")
    finally:
        git(root, "checkout", "--", function.file)
    if not done.returncode:
        return "passes"
    return "does not build" if _BROKEN_BUILD.search(done.stdout + done.stderr) else "fails"


def label(root: Path, folder: Path, args: argparse.Namespace) -> None:
    subprocess.run(args.suite, shell=True, cwd=root, capture_output=True, check=True)
    rows = []
    for number, (commit, *place) in json.loads((folder / "drawn.json").read_text()).items():
        function = Function(*place)
        pair = {kind: folder / f"{number}.{kind}.txt" for kind in ("harmful", "harmless")}
        if not all(file.exists() for file in pair.values()):
            continue
        outcomes = [outcome(root, function, file, args.suite) for file in pair.values()]
        print(f"{number}: the harmful one {outcomes[0]}, and the other {outcomes[1]}", flush=True)
        if outcomes == ["fails", "passes"]:
            shared = {"fix": commit, "what": f"{function.file}:{function.first}"}
            rows += [shared | {"patch": f"{number}.{kind}.patch", "label": kind} for kind in pair]
    (folder / "rewrites.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    print(f"{len(rows) // 2} pairs are kept")


def main() -> None:
    modes = {mode.__name__: mode for mode in (draw, label)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("mode", choices=modes)
    parser.add_argument("repository", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=40)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--suite", help="a shell command that runs the tests")
    args = parser.parse_args()
    modes[args.mode](args.repository, args.folder, args)


if __name__ == "__main__":
    main()
