"""`graph audit docs`: its findings on a repository, and how many planted renames it finds.

python -m benchmarks.documents REPO [--plant N] [--seed S] [--show]

A planted rename takes a function or a class that has one definition and that a document sets off
as code, or a source file whose path a document gives. It is renamed in the code, tests included.
Findings are scored where fixtures/documents/labels.tsv has the repository's commit.
"""

import argparse
import json
import random
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

from benchmarks.common import git, scratch_clone, tracked
from greplica_git.code import syntax
from greplica_git.text.paths import is_product, role

LABELS = Path(__file__).parents[1] / "fixtures" / "documents" / "labels.tsv"
PAST = re.compile(r"(?i)change|news|release|history|migrat|upgrad|deprecat|blog|announce|plans/")


def audited(root: Path) -> list[dict]:
    command = [sys.executable, "-m", "greplica_git", "-C", root, "graph", "audit", "docs", "--json"]
    return json.loads(subprocess.run(command, capture_output=True).stdout)["broken"]


def score(root: Path, found: list[dict]) -> None:
    """Print how the findings compare with the labels for this commit, if it has any."""
    head = git(root, "rev-parse", "HEAD")[:12]
    rows = (line.split("\t") for line in LABELS.read_text("utf-8").splitlines()[1:])
    labels = {(place, name): label for _, commit, place, name, label in rows if commit == head}
    told = Counter(labels.get((f"{one['file']}:{one['line']}", one["name"])) for one in found)
    if labels:
        deserved = sum(label == "deserved" for label in labels.values())
        print(f"deserved: {told['deserved']} of {deserved}; false: {told['false']}", end="; ")
        print(f"without a label: {told[None]}")


def candidates(root: Path) -> tuple[list[str], list[str]]:
    """Chosen without the code under test. An ordinary word cannot be renamed by search."""
    pages = [p for p in tracked(root, ".md", ".rst") if role(p) == "doc" and not PAST.search(p)]
    text = "\n".join((root / page).read_text("utf-8", "replace") for page in pages)
    spans = set(re.findall(r"[\w/.-]+", " ".join(re.findall(r"`([^`\n]+)`", text))))
    words = {word for span in spans for word in span.split(".")}
    files = [path for path in tracked(root, "") if is_product(path) and (root / path).is_file()]
    defined = Counter(
        name.rpartition(".")[2]
        for path in files
        for name, symbol in syntax.parse(path, (root / path).read_bytes()).symbols.items()
        if symbol.kind in ("function", "class", "type")
    )
    names = [
        n for n in defined if defined[n] == 1 and n in words and re.search(r"[a-z][_A-Z]\w", n)
    ]
    return sorted(names), [path for path in files if "/" in path and path in spans]


def plant(root: Path, name: str) -> str:
    """Commit the rename, and give the new name."""
    if "/" in name:
        new = re.sub(r"([^/]+)$", r"next_\1", name)
        git(root, "mv", name, new)
    else:
        new = f"{name}_next" if "_" in name else f"{name}Next"
        for path in git(root, "grep", "-lIwz", name).split("\0")[:-1]:
            if role(path) != "doc" and not path.endswith(".md"):
                data = (root / path).read_bytes()
                (root / path).write_bytes(re.sub(rb"\b%b\b" % name.encode(), new.encode(), data))
    git(root, "commit", "-qam", "Rename")
    return new


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--plant", type=int, default=25)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--show", action="store_true", help="print findings and misses")
    args = parser.parse_args()
    with scratch_clone(args.repository) as root:
        found = audited(root)
        print(f"findings to judge: {len(found)}, of {len({f['name'] for f in found})} names")
        score(root, found)
        for one in found if args.show else ():
            line = (root / one["file"]).read_text("utf-8", "replace").split("\n")[one["line"] - 1]
            print(f"  {one['file']}:{one['line']} {one['name']} -> {one['now']}: {line[:120]}")
        names, paths = candidates(root)
        draw = random.Random(args.seed).sample
        chosen = draw(paths, min(len(paths), args.plant // 5))
        chosen += draw(names, min(len(names), args.plant - len(chosen)))
        planted = {
            name: (plant(root, name), git(root, "rev-parse", "HEAD").strip()) for name in chosen
        }
        told = {(one["name"], one["now"], one["commit"]) for one in audited(root)}
        missed = [name for name in planted if name not in {one[0] for one in told}]
        whole = sum((name, *rest) in told for name, rest in planted.items())
        print(f"planted renames found: {len(planted) - len(missed)} of {len(planted)}")
        print(f"with the right commit and successor: {whole}")
        if args.show:
            print("missed:", *missed)


if __name__ == "__main__":
    main()
