"""The callers that `graph impact` lists, against those that a compiler finds.

python -m benchmarks.callers REPO jedi|tsc|go|javac [--functions 60] [--tuning] [--show]

The judge reads REPO itself, so install REPO's dependencies first. It needs the `jedi` package,
`typescript` on NODE_PATH, Go or a JDK. It prints a line for each call: the file, the line, the
name, and the definitions that it means. With none, the judge does not know.

Functions with a known call are halved by a hash of their names. The rules were tuned on one half,
which `--tuning` draws from. The default is the other.
"""

import argparse
import json
import random
import subprocess
import sys
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

from benchmarks.common import is_held_out, scratch_clone, tracked
from greplica_git import Memory
from greplica_git.code import syntax
from greplica_git.text.paths import is_generated, is_product

_HERE = Path(__file__).with_name("judges")
JUDGES = {
    "jedi": ((sys.executable, "-P", _HERE / "python.py"), ".py"),
    "tsc": (("node", _HERE / "typescript.cjs"), ".ts .tsx .mts .cts .js .jsx .mjs .cjs"),
    "go": (("go", "run", _HERE / "golang.go"), ".go"),
    "javac": (("java", _HERE / "Javac.java"), ".java"),
}
Function = tuple[str, str]
Line = tuple[str, int]


def judged(root: Path, judge: str) -> tuple[dict[Function, set[Line]], dict[Line, set[str]]]:
    """The lines that call each function, and the names on each line that the judge knows."""
    command, endings = JUDGES[judge]
    files = {file for file in tracked(root, *endings.split()) if not is_generated(file)}
    asked = "\n".join(sorted(files))
    output = subprocess.check_output(command, cwd=root, input=asked, text=True)
    symbols = cache(lambda file: syntax.parse(file, (root / file).read_bytes()).symbols.values())
    calls, known = defaultdict(set), defaultdict(set)
    for file, line, called, meant in map(json.loads, output.splitlines()):
        for path, at, name in meant:
            known[file, line].add(called)
            if (home := path.removeprefix(f"{root}/")) in files:
                for symbol in symbols(home):
                    is_named = symbol.kind == "function" and f".{symbol.name}".endswith(f".{name}")
                    if is_named and any(first <= at <= last for first, last in symbol.spans):
                        calls[home, symbol.name].add((file, line))
    return calls, known


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("judge", choices=JUDGES)
    parser.add_argument("--functions", type=int, default=60)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--show", action="store_true", help="print each disagreement")
    args = parser.parse_args()
    calls, known = judged(args.repository.resolve(), args.judge)
    # A constructor is called by its class's name, where judges differ on what is meant.
    half = [
        (file, name)
        for file, name in sorted(calls)
        if is_product(file) and is_held_out(file, name) != args.tuning
        if not name.endswith((".__init__", ".constructor"))
    ]
    drawn = random.Random(1).sample(half, min(args.functions, len(half)))
    n = Counter()
    with scratch_clone(args.repository) as root:
        memory = Memory(root)
        for file, name in drawn:
            callers, true = memory.impact(f"{file}#{name}")["callers"], calls[file, name]
            listed = {(each["file"], each["line"]) for each in callers}
            sure = {(each["file"], each["line"]) for each in callers if each["sure"]}
            wrong = {line for line in sure - true if name.rpartition(".")[2] in known[line]}
            faults = {"missed": true - listed, "unsure": true & listed - sure, "wrong": wrong}
            faults["unjudged"] = sure - true - wrong
            n.update({kind: len(lines) for kind, lines in faults.items()})
            n.update(true=len(true), right=len(sure & true), others=len(listed - sure - true))
            for kind, lines in faults.items() if args.show else ():
                for path, line in sorted(lines):
                    text = (root / path).read_text("utf-8").split("\n")[line - 1].strip()
                    print(f"{kind} {name} {path}:{line} {text[:100]}")
    print(
        f"{len(drawn)} functions, {n['true']} calls: {1 - n['missed'] / n['true']:.1%} listed, "
        f"{n['right'] / n['true']:.1%} as sure. Of the sure ones that the judge knows, "
        f"{n['right'] / (n['right'] + n['wrong']):.1%} are right; {n['unjudged']} more it does not "
        f"know. {n['others']} unsure ones are not confirmed."
    )


if __name__ == "__main__":
    main()
