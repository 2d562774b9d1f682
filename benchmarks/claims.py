"""Draw mined claims for a reader to judge, and score the labels.

python -m benchmarks.claims REPO... [--seed S] --key key.tsv > sheet.md
python -m benchmarks.claims --score

Two draws are shuffled into one sheet, which does not say what explains: `served` is of the claims
from commits that have `explains`, and `any` of all mined claims. Each repository gives an equal
share. The key's rows go in fixtures/claims/labels.tsv, each with its label added.
"""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path

from benchmarks.common import git, scratch_clone
from greplica_git import Memory
from greplica_git.schema.objects import anchor_text

LABELS = Path(__file__).parents[1] / "fixtures" / "claims" / "labels.tsv"
SIZES = {"served": 40, "any": 120}
RUBRIC = """\
Answer yes for a claim only if all four hold. You may read the repository.

1. It is true today, as worded. It does not give a bug that was fixed as today's behaviour.
2. It stands alone: it names its subject, and is a whole statement.
3. It tells what the code does not: a reason, a constraint, a failure that is prevented, or an
   alternative that failed. "Add X" and "Rename Y" do not.
4. It is anchored where it applies, and not only to a test or to a file that happened to change.
"""


def draws(repository: Path, share: float, chance: random.Random) -> Iterator[tuple[str, dict]]:
    with scratch_clone(repository) as root:
        claims = Memory(root).ingest(dry_run=True)["creates"]["claims"]
    served = [c for c in claims if c["explains"] and c["id"].startswith("claim.git.")]
    for draw, pool in (("served", served), ("any", claims)):
        size = min(len(pool), round(SIZES[draw] * share))
        yield from ((draw, claim) for claim in chance.sample(pool, size))


def write_sheet(repositories: list[Path], seed: int, key: Path) -> None:
    chance, share = random.Random(seed), 1 / len(repositories)
    rows = [(each, *row) for each in repositories for row in draws(each, share, chance)]
    chance.shuffle(rows)
    print(RUBRIC)
    with key.open("w") as out:
        for number, (repository, draw, claim) in enumerate(rows, 1):
            name, head = repository.resolve().name, git(repository, "rev-parse", "HEAD")[:10]
            anchors = ", ".join(map(anchor_text, claim["code_anchors"]))
            print(f"{number}. [{name} at {head}: {anchors}]\n{claim['text']}\n")
            print(name, claim["id"], draw, claim["explains"], sep="\t", file=out)


def score() -> None:
    rows = [line.split("\t") for line in LABELS.read_text().splitlines() if line[0] != "#"]
    for draw in SIZES:
        for family in ("claim.", "claim.git.", "claim.text."):
            own = [
                (e == "True", w == "yes") for _, id, d, e, w in rows if d == draw and family in id
            ]
            both = sum(explains and worthy for explains, worthy in own)
            explaining, worthy = sum(row[0] for row in own), sum(row[1] for row in own)
            counts = f"{explaining} explain, {worthy} are worthy, {both} both"
            print(f"{draw} {family}: of {len(own)}, {counts}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", type=Path, nargs="*", metavar="REPO")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--key", type=Path, default=Path("key.tsv"))
    parser.add_argument("--score", action="store_true")
    args = parser.parse_args()
    if args.score or not args.repositories:
        score()
    else:
        write_sheet(args.repositories, args.seed, args.key)


if __name__ == "__main__":
    main()
