"""How much of a history redaction changes, and what it adds to a first ingest."""

import argparse
import re
import shutil
import sys
from collections.abc import Iterator
from difflib import ndiff
from functools import partial
from pathlib import Path

from benchmarks.common import git, scratch_clone, tracked
from benchmarks.timing import Cost, cost, in_turns
from greplica_git.text.paths import is_source
from greplica_git.text.secrets import redact

_PROGRAM = "from greplica_git.cli.main import program; program()"
_WITHOUT = "from greplica_git.text import secrets; secrets.redact = secrets.redact_base = str; "


def messages(root: Path) -> Iterator[tuple[str, str]]:
    for entry in filter(None, git(root, "log", "-z", "--format=%h %B").split("\0")):
        commit, _, message = entry.partition(" ")
        yield commit, message


def sources(root: Path) -> Iterator[tuple[str, str]]:
    for name in filter(is_source, tracked(root, "")):
        if (root / name).is_file():
            yield name, (root / name).read_text("utf-8", "replace")


def count(root: Path, *, code: bool, show: bool) -> None:
    texts = dict(sources(root) if code else messages(root))
    changed = {name: now for name, text in texts.items() if (now := redact(text)) != text}
    print(f"{root.name}: {len(changed)} of {len(texts):,} changed, {len(changed) / len(texts):.3%}")
    for name, now in changed.items() if show else ():
        old, new = texts[name].splitlines(), now.splitlines()
        for line in ndiff([a for a in old if a not in new], [b for b in new if b not in old]):
            if re.match("[-+]", line):
                print(f"  {name} {line[:200]}")


def time_ingests(repository: Path, runs: int) -> None:
    with scratch_clone(repository) as root:

        def ingest(setup: str) -> Cost:
            shutil.rmtree(root / ".git" / "greplica", ignore_errors=True)
            return cost(root, (sys.executable, "-c", setup + _PROGRAM, "git", "ingest"))

        ours, bare = in_turns(runs, partial(ingest, ""), partial(ingest, _WITHOUT))
    added = ours.seconds / bare.seconds - 1
    print(f"  first ingest: {ours.seconds:.2f} s, {bare.seconds:.2f} s without, {added:+.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument("--code", action="store_true", help="read source files, not messages")
    parser.add_argument("--show", action="store_true", help="print each line that changed")
    parser.add_argument("--runs", type=int, default=0, help="time this many pairs of ingests")
    arguments = parser.parse_args()
    for repository in arguments.repositories:
        count(repository.resolve(), code=arguments.code, show=arguments.show)
        if arguments.runs:
            time_ingests(repository, arguments.runs)


if __name__ == "__main__":
    main()
