"""Draw claims that `why` serves for random functions, for a reader to judge, and score the labels.

python -m benchmarks.claims REPO [--draw N] [--seed S] [--revision REV] [--json] > sheet.md
python -m benchmarks.claims --score

The sheet has the rubric and the claims as they are served. Labels go in fixtures/claims/labels.tsv.
"""

import argparse
import random
from collections import Counter
from pathlib import Path

from benchmarks.common import git, scratch_clone, tracked
from greplica_git import Memory
from greplica_git.code import syntax
from greplica_git.render.context_text import claim_entry
from greplica_git.text.paths import is_product, is_test_support
from greplica_git.text.reasons import is_bare_statement

LABELS = Path(__file__).parents[1] / "fixtures" / "claims" / "labels.tsv"
RUBRIC = """\
Answer yes for a claim only if all four hold. You may read the repository.

1. It is true today, as worded. It does not give a bug that was fixed as today's behaviour.
2. It stands alone: it names its subject, and is a whole statement.
3. It tells what the code does not: a reason, a constraint, a failure that is prevented, or an
   alternative that failed. "Add X" and "Rename Y" do not.
4. It is anchored where it applies, and not only to a test or to a file that happened to change.
"""


def functions(root: Path) -> list[str]:
    files = [p for p in tracked(root, "") if is_product(p) and not is_test_support(p)]
    return [
        f"{path}#{name}"
        for path in files
        if (root / path).is_file()
        for name, symbol in syntax.parse(path, (root / path).read_bytes()).symbols.items()
        if symbol.kind == "function"
    ]


def source_of(claim: dict) -> str:
    family = claim["id"].split(".")[1]
    if family == "text":
        return "comment" if any(is_product(e["ref"]) for e in claim["evidence"]) else "document"
    if family == "git":
        return "subject" if is_bare_statement(claim["text"]) else "commit"
    return {"news": "changelog"}.get(family, family)


def draw(root: Path, size: int, seed: int, every: bool) -> None:
    """One claim of each answer, so that a function with many weighs no more than another."""
    memory, chance = Memory(root), random.Random(seed)
    memory.ingest()
    targets, drawn, asked = functions(root), {}, 0
    for target in chance.sample(targets, len(targets)):
        asked += 1
        results = memory.why(target)["ranked_results"]
        shown = [item["object"] for item in results if every or item["shown"]]
        if shown and (claim := chance.choice(shown))["id"] not in drawn:
            drawn[claim["id"]] = target, claim
        if len(drawn) == size:
            break
    print(f"# {root.name} at {git(root, 'rev-parse', 'HEAD').strip()}\n\n{RUBRIC}")
    for number, (target, claim) in enumerate(drawn.values(), 1):
        print(f"{number}. {target} [{source_of(claim)}]\n{claim_entry(claim, 700)}\n")
    print(f"It took {asked} functions to draw {len(drawn)} claims.")


def score() -> None:
    rows = [line.split("\t") for line in LABELS.read_text().splitlines() if line[0] != "#"]
    for name in dict.fromkeys(row[0] for row in rows):
        judged = Counter(source for repo, _, source, _ in rows if repo == name)
        worth = Counter(source for repo, _, source, label in rows if (repo, label) == (name, "yes"))
        parts = ", ".join(f"{source} {worth[source]} of {n}" for source, n in judged.most_common())
        print(f"{name}: {worth.total()} of {judged.total()} ({parts})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path, nargs="?")
    parser.add_argument("--draw", type=int, default=40)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--revision", default="HEAD")
    parser.add_argument("--json", action="store_true", help="draw from all of ranked_results")
    parser.add_argument("--score", action="store_true")
    args = parser.parse_args()
    if args.score or not args.repository:
        return score()
    with scratch_clone(args.repository, args.revision) as root:
        return draw(root, args.draw, args.seed, args.json)


if __name__ == "__main__":
    main()
