"""Fit `history/messages/explanation_weights.json`, which tells whether a mined claim explains.

python -m benchmarks.explains REPO... --public FILE [--write]

Each REPO is named as in fixtures/claims/grades.tsv, which has the grades. FILE is
`Dataset/sampled messages.csv` of WhatMakesAGoodCM/What-Makes-a-Good-Commit-Message.
"""

import argparse
import csv
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import NamedTuple
from unittest.mock import patch

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from benchmarks.common import git
from greplica_git.history.messages import parse, statement
from greplica_git.history.messages.explanation import WEIGHTS_FILE, Wording, wording_features
from greplica_git.schema.objects import digest
from greplica_git.text.logistic import BIAS, log_odds, logistic

FIXTURES = Path(__file__).parents[1] / "fixtures" / "claims"
TARGETS = (0, 0.1, 0.5, 1)  # By grade.
PUBLIC = "public set"  # A source, and the feature that marks its examples.
# The public set asks less of a reason than the rubric does. Short, tidy messages are rare in the
# graded repositories, and their written labels are sure.
SOURCE_WEIGHTS = {"public": 0.3, "written": 14}
MIN_SOURCES = 4  # A word that fewer sources have is one project's jargon.
WRITTEN_FOLDS = 4


_features = cache(wording_features)


class Example(NamedTuple):
    source: str  # A repository, the public set, or a part of the written messages.
    grade: int
    wording: Wording

    @property
    def features(self) -> dict[str, float]:
        return _features(self.wording) | {PUBLIC: 3 * (self.source == PUBLIC)}


def wordings(message: str) -> list[Wording]:
    """Return each wording that the miner weighs for a message's main claim."""
    with patch.object(statement, "explains", return_value=False) as asked:
        statement.statements(parse(message), changes_code=True)
    return list(dict.fromkeys(call.args[0] for call in asked.call_args_list))[:2]


def graded(repository: Path) -> Iterator[Example]:
    rows = [line.split("\t") for line in (FIXTURES / "grades.tsv").read_text().splitlines()[2:]]
    for name, grade, ids in (row for row in rows if row[0] == repository.resolve().name):
        log = git(
            repository, "log", "--no-walk", "-z", "--format=%H%B", *ids.replace("+", "").split()
        )
        texts = {record[:10]: record[40:] for record in log.split("\0")}
        for id in ids.split():
            at = id.count("+")
            for wording in wordings(texts[id[:10]])[at : at + 1]:
                yield Example(name, int(grade), wording)


def from_message(source: str, message: str, explains: bool) -> Iterator[Example]:
    for wording in sorted(wordings(message), key=lambda each: len(each.text))[-1:]:
        yield Example(source, 3 * explains, wording)


def public(file: Path) -> Iterator[Example]:
    """Yield the public set's messages, but for those whose reason may be only a link."""
    for row in csv.DictReader(file.read_text(errors="replace").splitlines()):
        message = re.sub(r" *<enter> *", "\n", row["message"])
        says_why = row["label"] in ("0", "2")
        if not (says_why and re.search(r"#\d|https?:|[A-Z]+-\d", message)):
            yield from from_message(PUBLIC, message, says_why)


def written() -> Iterator[Example]:
    section = ""
    for line in (FIXTURES / "messages.txt").read_text().splitlines():
        if line in ("[explains]", "[narrates]"):
            section = line
        elif line and section:
            source = f"written {int(digest(line), 16) % WRITTEN_FOLDS}"
            yield from from_message(source, line.replace(" | ", "\n\n"), section == "[explains]")


def fit(examples: list[Example]) -> dict[str, float]:
    """Fit a logistic regression, in which each example is a yes and a no, weighted by its grade."""
    sources = defaultdict(set)
    for one in examples:
        for name in one.features:
            sources[name].add(one.source.split()[0])
    kept = {name for name in sources if len(sources[name]) >= MIN_SOURCES}
    columns = DictVectorizer()
    rows = [{name: v for name, v in one.features.items() if name in kept} for one in examples]
    trust = [SOURCE_WEIGHTS.get(one.source.split()[0], 1) for one in examples]
    yes = [weight * TARGETS[one.grade] for weight, one in zip(trust, examples, strict=True)]
    no = [weight - part for weight, part in zip(trust, yes, strict=True)]
    answers = [True] * len(rows) + [False] * len(rows)
    model = LogisticRegression(C=0.03, max_iter=1000)
    model.fit(columns.fit_transform(rows * 2), answers, sample_weight=yes + no)
    weights = dict(zip(columns.feature_names_, model.coef_[0].round(2).tolist(), strict=True))
    weights = {name: weight for name, weight in weights.items() if abs(weight) >= 0.05}
    return {BIAS: round(float(model.intercept_[0]), 2)} | weights


def report(examples: list[Example]) -> None:
    """Print the precision and recall at each chance, with each source left out of its own fit."""
    scored = []
    for source in sorted({one.source for one in examples} - {PUBLIC}):
        weights = fit([one for one in examples if one.source != source])
        own = (one for one in examples if one.source == source)
        scored += [(one, logistic(log_odds(weights, one.features))) for one in own]
    for name in ("graded", "written"):
        own = [
            pair for pair in scored if pair[0].source.startswith("written") == (name == "written")
        ]
        worthy = sum(one.grade == 3 for one, _ in own)
        for bar in (0.5, 0.6, 0.7, 0.75, 0.8):
            kept = [one.grade == 3 for one, chance in own if chance >= bar]
            print(f"{name} at {bar}: precision {fmean(kept):.2f}, recall {sum(kept) / worthy:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path, metavar="REPO")
    parser.add_argument("--public", type=Path, required=True, metavar="FILE")
    parser.add_argument("--write", action="store_true", help="replace the weights")
    args = parser.parse_args()
    examples = [one for repository in args.repositories for one in graded(repository)]
    examples += [*public(args.public), *written()]
    print(Counter(one.source.split()[0] for one in examples))
    report(examples)
    if args.write:
        weights = fit(examples)
        del weights[PUBLIC]
        WEIGHTS_FILE.write_text(json.dumps(weights, indent=0) + "\n")


if __name__ == "__main__":
    main()
