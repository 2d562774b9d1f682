"""The chance that a sentence which a user typed is meant to last beyond its turn."""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from math import log
from pathlib import Path
from typing import Literal

from greplica_git.text.logistic import log_odds, logistic
from greplica_git.text.sentence_shape import shape_features

# `benchmarks/rule_fitting.py` writes the weights, and prints how many sentences pass each chance.
WEIGHTS_FILE = Path(__file__).with_name("rule_weights.json")
LIKELY_RULE = 0.5  # The words suffice.
POSSIBLE_RULE = 0.2  # It takes other evidence too, such as a refusal or a repeat.
MAX_MESSAGE_CHARS = 1500  # A longer message sets a task, and its "never" is a term of that task.

# "rule" knows the shape of a rule that stands alone, and "cues" adds other signs to that.
# "wish" also knows a request such as "don't do that again", which only an agent can word.
Table = Literal["rule", "cues", "wish"]


def wish_chance(sentences: Sequence[str]) -> float:
    """Return the chance, from 0 to 1, that a message states a rule or asks for one.

    Each further sentence is a chance of a false alarm, and a sign of a bug report, whose "it
    should…" is about one case. So the odds fall with the square of their number.
    """
    best = max(shape_log_odds("wish", sentence) for sentence in sentences)
    return logistic(best - 2 * log(len(sentences)))


def shape_log_odds(table: Table, sentence: str) -> float:
    return log_odds(_tables()[table], dict.fromkeys(shape_features(sentence), 1))


def chance_with_cues(sentence: str, cues: Mapping[str, float], more_odds: float) -> float:
    """Return the chance that a sentence is a rule as it stands. `more_odds` is a logarithm."""
    signs = {**cues, "shape": shape_log_odds("rule", sentence)}
    return logistic(log_odds(_tables()["cues"], signs) + more_odds)


@cache
def _tables() -> dict[Table, dict[str, float]]:
    return dict(json.loads(WEIGHTS_FILE.read_bytes()))
