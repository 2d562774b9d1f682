"""Break Python functions one at a time, and see whether a test that `graph impact` names fails.

python -m benchmarks.breaking REPO [--python PATH] [--functions 30] [--how raise|return] [--tuning]

PATH is an interpreter that has pytest and REPO's dependencies. A function is broken by making it
raise, or return None, at once. Only a test case that is named counts, and not a whole file.
Functions are halved as in `benchmarks.callers`.
"""

import argparse
import ast
import os
import random
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from benchmarks.common import is_held_out, scratch_clone, tracked
from greplica_git import Memory
from greplica_git.text.paths import is_product

BREAKS = {"raise": "raise RuntimeError('broken')", "return": "return None"}
FIRST = 10


def functions(node: ast.AST, owner: str = "") -> Iterator[tuple[str, ast.stmt]]:
    """Each qualified name, with the first statement of its body."""
    for child in ast.iter_child_nodes(node):
        is_function = isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef)
        is_named = is_function or isinstance(child, ast.ClassDef)
        if is_function and child.body[0].lineno > child.lineno:
            yield owner + child.name, child.body[0]
        yield from functions(child, f"{owner}{child.name}." if is_named else owner)


def failing(root: Path, python: str) -> set[tuple[str, str]] | None:
    """None if the suite cannot even be loaded, or hangs."""
    with suppress(subprocess.TimeoutExpired):
        done = subprocess.run(
            [python, "-B", "-m", "pytest", "-q", "--tb=no", "-rfE", "-p", "no:cacheprovider"],
            cwd=root,
            env=os.environ | {"PYTHONPATH": str(root / "src")},
            capture_output=True,
            text=True,
            timeout=120,
        )
        if done.returncode in (0, 1):
            found = re.findall(r"(?m)^(?:FAILED|ERROR) (\S+?)::([\w:]+)", done.stdout)
            return {(file, name.replace("::", ".")) for file, name in found}
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--functions", type=int, default=30)
    parser.add_argument("--how", choices=BREAKS, default="raise")
    parser.add_argument("--tuning", action="store_true")
    args = parser.parse_args()
    with scratch_clone(args.repository) as root:
        memory = Memory(root)
        memory.ingest()
        if (already := failing(root, args.python)) is None:
            raise SystemExit("the tests do not run; give --python with REPO's dependencies")
        half = {
            (file, name): first  # Of overloads, the last is the real one.
            for file in filter(is_product, tracked(root, ".py"))
            for name, first in functions(ast.parse((root / file).read_bytes()))
            if is_held_out(file, name) != args.tuning
        }
        places = []
        for file, name in random.Random(1).sample(sorted(half), min(args.functions, len(half))):
            whole, first = (root / file).read_bytes(), half[file, name]
            lines = whole.split(b"\n")
            line = min(node.lineno for node in (first, *getattr(first, "decorator_list", ())))
            lines.insert(line - 1, (" " * first.col_offset + BREAKS[args.how]).encode())
            (root / file).write_bytes(b"\n".join(lines))
            named = [(t["file"], t["symbol"]) for t in memory.impact(f"{file}#{name}")["tests"]]
            failed = failing(root, args.python)
            (root / file).write_bytes(whole)
            if failed is None or not (failed := failed - already):
                print(f"{name}: {'the suite does not run' if failed is None else 'no test fails'}")
                continue
            places.append(next((n for n, test in enumerate(named, 1) if test in failed), 0))
            print(f"{name}: {len(failed)} fail, the first named at {places[-1] or '-'}", flush=True)
    hits = sum(0 < place <= FIRST for place in places)
    print(
        f"Some test fails in {len(places)} cases. One of the first {FIRST} named does in {hits} "
        f"({hits / len(places):.0%}), and the very first in {places.count(1)}."
    )


if __name__ == "__main__":
    main()
