"""Fit `text/rule_weights.json`, which tells a lasting rule from a remark.

python -m benchmarks.rule_fitting FOLDER [--write]

FOLDER has the transcripts of entireio/cli, the longest `full.jsonl` of each session. In
fixtures/rules/labels.tsv a sentence is graded `rule` if its owner would keep it as it is, and
`wish` if it is meant to last but needs rewording. One without a label is a `remark`.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from greplica_git.agents import all_agents
from greplica_git.agents.events import Prompt
from greplica_git.decisions.transcripts.rule_likelihood import cues_in
from greplica_git.decisions.transcripts.typed_text import split_sentences, typed_passages
from greplica_git.retrieve.remember_note import statements_in
from greplica_git.schema.objects import digest
from greplica_git.text.lead_in import strip_lead_in
from greplica_git.text.logistic import BIAS, log_odds, logistic
from greplica_git.text.rule_chance import (
    LIKELY_RULE,
    MAX_MESSAGE_CHARS,
    POSSIBLE_RULE,
    WEIGHTS_FILE,
)
from greplica_git.text.secrets import redact
from greplica_git.text.sentence_shape import shape_features
from greplica_git.text.words import plain

FIXTURES = Path(__file__).parents[1] / "fixtures" / "rules"
GRADE_WEIGHTS = {"rule": 1, "wish": 0.5, "remark": 1}
TYPED_WEIGHT = 3  # Half of the written sentences last, and one in a hundred of those typed.
TASK_WEIGHT = 5  # A task is the commonest prompt, and the one that the hook must leave alone.
MIN_SOURCES = 3  # A feature that fewer sources have is the jargon of one task.
FOLDS = 5


class Example(NamedTuple):
    source: str  # A transcript, or for a written sentence itself.
    grade: str
    features: set[str]
    cues: dict[str, float]
    weight: float = 1


def prompts_in(transcript: Path) -> Iterator[str]:
    adapters, adapter = [agent.adapter for agent in all_agents() if agent.adapter], None
    for line in transcript.read_bytes().splitlines():
        with suppress(ValueError):
            if isinstance(record := json.loads(line), dict):
                adapter = adapter or next((a() for a in adapters if a.recognises(record)), None)
                events = adapter.read(record) if adapter else ()
                yield from (event.text for event in events if isinstance(event, Prompt))


def labelled_examples(folder: Path) -> Iterator[Example]:
    rows = [line.split("\t") for line in (FIXTURES / "labels.tsv").read_text().splitlines()[1:]]
    grades, seen = dict(rows), set()
    for file in sorted(folder.glob("*.jsonl")):
        for prompt in prompts_in(file):
            passages = typed_passages(redact(prompt))
            is_short = sum(map(len, passages)) <= MAX_MESSAGE_CHARS
            for sentence in split_sentences(passages if is_short else []):
                text = strip_lead_in(sentence.text)
                if (id := digest(plain(text))) not in seen:
                    seen.add(id)
                    grade = grades.get(id, "remark")
                    yield Example(
                        file.name, grade, shape_features(text), cues_in(text), TYPED_WEIGHT
                    )


def written_examples() -> Iterator[Example]:
    grade = ""
    for line in (FIXTURES / "sentences.txt").read_text().splitlines():
        if line.startswith("["):
            grade = line.strip("[]")
        elif line and grade:
            yield Example(line, grade, shape_features(line), cues_in(line))


def task_examples() -> Iterator[Example]:
    """Yield the sentences of bug reports and feature requests, none of which is meant to last."""
    for line in (FIXTURES.with_name("tasks") / "tune.tsv").read_text().splitlines()[1:]:
        for text in filter(str.strip, statements_in(line.split("\t")[2].replace("\\n", "\n"))):
            yield Example(line, "remark", shape_features(text), {}, TASK_WEIGHT)


def regress(examples: list[Example], signs: list[dict[str, float]]) -> dict[str, float]:
    """Fit a sparse logistic regression of whether each example is meant to last."""
    columns = DictVectorizer()
    rows = columns.fit_transform(signs)
    rows.indices, rows.indptr = rows.indices.astype("int32"), rows.indptr.astype("int32")
    model = LogisticRegression(
        C=0.6, l1_ratio=1, solver="liblinear", intercept_scaling=10, random_state=0
    )
    lasts = [one.grade != "remark" for one in examples]
    model.fit(
        rows, lasts, sample_weight=[one.weight * GRADE_WEIGHTS[one.grade] for one in examples]
    )
    weights = zip(columns.feature_names_, model.coef_[0].round(1).tolist(), strict=True)
    return {BIAS: round(float(model.intercept_[0]), 1)} | {name: w for name, w in weights if w}


def fit_shapes(examples: list[Example]) -> dict[str, float]:
    sources = defaultdict(set)
    for example in examples:
        for feature in example.features:
            sources[feature].add(example.source)
    common = {feature for feature, seen in sources.items() if len(seen) >= MIN_SOURCES}
    return regress(examples, [dict.fromkeys(one.features & common, 1) for one in examples])


def held_out_signs(examples: list[Example]) -> list[dict[str, float]]:
    """Return each example's cues, and its shape's score by weights that were fitted without it.

    A session is held out whole.
    """
    folds = [int(digest(one.source), 16) % FOLDS for one in examples]
    pairs = list(zip(examples, folds, strict=True))
    models = [fit_shapes([one for one, at in pairs if at != fold]) for fold in range(FOLDS)]
    return [
        one.cues | {"shape": log_odds(models[fold], dict.fromkeys(one.features, 1))}
        for one, fold in pairs
    ]


def report(scored: list[tuple[float, str]]) -> None:
    scored = sorted(scored, reverse=True)
    groups = {"all": scored, "the first 20": scored[:20], "the first 100": scored[:100]}
    for name, bar in (("likely", LIKELY_RULE), ("possible", POSSIBLE_RULE)):
        groups[name] = [one for one in scored if one[0] >= bar]
    for name, group in groups.items():
        grades = [grade for _, grade in group]
        print(f"{name}: {len(grades)}, {grades.count('rule')} rules, {grades.count('wish')} wishes")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--write", action="store_true", help="replace the weights")
    args = parser.parse_args()
    typed = [*labelled_examples(args.folder)]
    written = [*written_examples()]
    # A written wish, such as "remember that", is no rule as it stands.
    examples = [*typed, *(one for one in written if one.grade != "wish")]
    signs = held_out_signs(examples)
    cues = regress(examples, signs)
    real = zip(typed, signs, strict=False)
    report([(logistic(log_odds(cues, own)), one.grade) for one, own in real])
    if args.write:
        # The hook's request costs a line, so there a miss matters more than a false alarm.
        even = [one._replace(weight=1) for one in (*typed, *written)]
        wishes = fit_shapes([*even, *task_examples()])
        tables = {"cues": cues, "rule": fit_shapes(examples), "wish": wishes}
        WEIGHTS_FILE.write_text(json.dumps(tables, indent=0) + "\n")


if __name__ == "__main__":
    main()
