"""The chance that a note will change what an agent does, given its task.

`benchmarks/hook_notes.py` fits the weights to notes that were judged on real tasks.
"""

from collections.abc import Mapping
from math import log1p, sqrt

from greplica_git.retrieve.task_focus import TaskFocus
from greplica_git.text.logistic import BIAS, log_odds, logistic

Signs = dict[str, float]  # A note's value for each name in `WEIGHTS`.

MIN_CHANCE = 0.5
_MIN_CHANCE_WHEN_SMALL = 0.015  # What a fix has for lying in the function that the task is about.
_MIN_WRITTEN_SHARED, _MIN_WRITTEN_SYMBOL = 0.5, 0.1  # One fairly rare word, or a likely function.
WEIGHTS = {
    BIAS: -4.76,
    "comment": -0.52,
    "edit": 2.38,
    "file": 0.07,
    "fix": 0.18,
    "length": 0.12,
    "lines": 0.25,
    "match": 1.4,
    "narrow": 2.65,
    "prompt": -1.47,
    "rarest": 0.71,
    "read": -0.91,
    "security": -0.37,
    "share of task": 0.37,
    "shared": 2.4,
    "symbol": 1.29,
}


def task_signs(task: TaskFocus, text: str, file_chance: float, symbol_chance: float) -> Signs:
    """Return how closely a text, and the code that it is about, match the task."""
    shared = task.shared_weights(text)
    return {
        "shared": log1p(sum(shared)),
        "rarest": max(shared, default=0),
        "share of task": sum(shared) / (sum(task.words.values()) or 1),
        "length": log1p(len(text) / 100),
        "file": sqrt(file_chance),
        "symbol": sqrt(symbol_chance),
    }


def is_written_relevant(task: TaskFocus, text: str, symbol_chance: float) -> bool:
    """Return whether a written claim bears on the task. Less is asked of it than of a mined one."""
    return (
        sum(task.shared_weights(text)) >= _MIN_WRITTEN_SHARED
        or symbol_chance >= _MIN_WRITTEN_SYMBOL
    )


def choose(task: TaskFocus, candidates: Mapping[str, Signs], most: int) -> dict[str, float]:
    """Return the chance of each candidate that is likely to be useful, by id, likeliest first.

    The weights were fitted on long histories. A small one has few chance matches, so needs less.
    """
    least = max(_MIN_CHANCE_WHEN_SMALL, MIN_CHANCE * task.size_factor**2)
    chances = {id: logistic(log_odds(WEIGHTS, signs)) for id, signs in candidates.items()}
    likeliest = sorted(chances, key=lambda id: -chances[id])[:most]
    return {id: chances[id] for id in likeliest if chances[id] >= least}
