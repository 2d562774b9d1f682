"""How well housekeeping is told from a change of behaviour, and which words earn their place.

python -m benchmarks.messages REPO... [--entries] [--errors]

Each folder is named as in fixtures/messages/labels.tsv, which has the labels.
"""

import argparse
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from greplica_git.git import log
from greplica_git.git.repo import Repo
from greplica_git.history import messages
from greplica_git.history.messages import chores
from greplica_git.ingest.anchoring import code_lines
from greplica_git.text.paths import is_product

LABELS = Path(__file__).parents[1] / "fixtures" / "messages" / "labels.tsv"


class Labelled(NamedTuple):
    message: messages.ParsedMessage
    changes_code: bool
    behaviour: bool


def labelled(root: Path) -> list[Labelled]:
    rows = [line.split("\t") for line in LABELS.read_text().splitlines()[1:]]
    labels = {id: label for name, id, label in rows if name == root.resolve().name}
    repo, found = Repo.find(root), []
    for commit in log.with_diffs(repo, [*filter(None, map(repo.commit, labels))]):
        sides = (
            s for d in commit.diffs if is_product(d.path) for s in code_lines.changed_lines(d.hunks)
        )
        code, label = any(map(code_lines.code_lines, sides)), labels[commit.id[:12]]
        found.append(Labelled(messages.parse(commit.message), code, label == "behaviour"))
    return found


def errors(commits: list[Labelled]) -> list[Labelled]:
    return [
        c for c in commits if bool(messages.statements(c.message, c.changes_code)) != c.behaviour
    ]


def idle_entries(commits: list[Labelled]) -> list[str]:
    """Those without which the miner makes no more errors."""
    least, idle = len(errors(commits)), []
    for name in chores.VETOES:
        table = getattr(chores, name)
        for entry in sorted(table):
            near = [c for c in commits if entry.split()[-1] in c.message.subject.lower()]
            before = len(errors(near))
            with patch.object(chores, name, table - {entry}):
                if (after := least - before + len(errors(near))) <= least:
                    idle.append(f"{name} {entry.replace(' ', '+')} {after - least}")
    return idle


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", type=Path, nargs="+")
    parser.add_argument("--entries", action="store_true", help="list words that prevent no error")
    parser.add_argument("--errors", action="store_true", help="list the commits that are misjudged")
    args = parser.parse_args()
    commits = [commit for root in args.repositories for commit in labelled(root)]
    wrong = errors(commits)
    for behaviour, what in ((True, "changes of behaviour kept"), (False, "housekeeping dropped")):
        total, missed = (sum(c.behaviour == behaviour for c in cs) for cs in (commits, wrong))
        print(f"{what}: {total - missed} of {total}")
    for commit in sorted(wrong, key=lambda c: c.behaviour) if args.errors else ():
        print("lost:" if commit.behaviour else "kept:", commit.message.subject)
    for entry in idle_entries(commits) if args.entries else ():
        print(entry)


if __name__ == "__main__":
    main()
