"""Fit `retrieve/matching/weights.py` to what `retrieval` and `reports` keep with --signals.

python -m benchmarks.fitting FOLDER [--hold-out NAME]...

It prints the weights that make the right answers likeliest, and how they do on each repository.
"""

import argparse
import json
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy.optimize import minimize

from benchmarks.common import show_means
from greplica_git import Memory
from greplica_git.retrieve.matching import weights
from greplica_git.retrieve.matching.places import PlaceFinder

TABLES = {
    "files": weights.FILE_WEIGHTS,
    "symbols": weights.SYMBOL_WEIGHTS,
    "tests": weights.TEST_WEIGHTS,
}
SET_BY_HAND = {"named", "claims", "sample", "test", "other", "doc", "generated"}
SHRINKING, ALIKE = 0.3, 1.5  # Towards 0, and a signal's two weights towards each other.
SIGNED = {"size"}  # All other signals can only count for a place.


class Recording:
    """Asks for context. With a folder, it keeps each candidate's signals and its truth."""

    def __init__(self, folder: Path | None, name: str) -> None:
        self._file = folder and folder / f"{name}.jsonl"
        if self._file:
            self._file.write_text("")

    def ask(self, memory: Memory, task: str, **truth: set) -> dict:
        with patch.object(PlaceFinder, "find", autospec=True, side_effect=PlaceFinder.find) as find:
            found = memory.context(task)
        if self._file and find.called:
            finder = find.call_args.args[0]
            symbols = {(at.file, at.chunk.name): own for at, own in finder.symbols.items()}
            signals = {"files": finder.files, "symbols": symbols, "tests": finder.tests}
            row = {
                table: {
                    "wanted": len(right),
                    "candidates": [[key in right, own] for key, own in signals[table].items()],
                }
                for table, right in truth.items()
                if right
            }
            with self._file.open("a") as file:
                print(json.dumps(row | {"length": finder.length}), file=file)
        return found


def question(row: dict, table: str) -> tuple[np.ndarray, np.ndarray, int]:
    """Two columns for each signal, which candidates are right, and how many answers there are."""
    candidates, length = row[table]["candidates"], row["length"]
    values = np.array([[own.get(name, 0) for name in TABLES[table]] for _, own in candidates])
    right = np.array([is_right for is_right, _ in candidates])
    return np.hstack([values * (1 - length), values * length]), right, row[table]["wanted"]


def ranking_loss(
    questions: list[tuple[np.ndarray, np.ndarray]], weights: np.ndarray, shrinking: float
) -> tuple[float, np.ndarray]:
    """Return the softmax loss and its slope. A question is its candidates' signals and answers."""
    total, slope = shrinking * weights @ weights, 2 * shrinking * weights
    for values, right in questions:
        scores = values @ weights
        whole = np.logaddexp.reduce(scores)
        total += whole - scores[right].mean()
        slope += np.exp(scores - whole) @ values - values[right].mean(axis=0)
    return total, slope


def fit(table: str, questions: list) -> np.ndarray:
    start = np.array(list(TABLES[table].values()), float).T.ravel()
    usable = [(values, right) for values, right, _ in questions if right.any()]

    def loss(tried: np.ndarray) -> tuple[float, np.ndarray]:
        apart = tried - np.roll(tried, len(tried) // 2)
        total, slope = ranking_loss(usable, tried, SHRINKING)
        return total + ALIKE * apart @ apart / 2, slope + 2 * ALIKE * apart

    bounds = [
        (at, at) if name in SET_BY_HAND else (None if name in SIGNED else 0, None)
        for name, at in zip([*TABLES[table]] * 2, start, strict=True)
    ]
    return minimize(loss, start, jac=True, bounds=bounds).x.round(1)


def scored(fitted: np.ndarray, values: np.ndarray, right: np.ndarray, wanted: int) -> dict:
    found = right[np.argsort(-values @ fitted, kind="stable")]
    row = {f"in {ranks}": found[:ranks].any() for ranks in (1, 5, 10)}
    return row | {f"recall at {ranks}": found[:ranks].sum() / wanted for ranks in (5, 10)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--hold-out", action="append", default=[], metavar="NAME")
    args = parser.parse_args()
    files = sorted(args.folder.glob("*.jsonl"))
    rows = {file.stem: list(map(json.loads, file.read_text().splitlines())) for file in files}
    for table, names in TABLES.items():
        asked = {
            name: [question(row, table) for row in own if row.get(table, {}).get("candidates")]
            for name, own in rows.items()
        }
        fitted = fit(table, [q for name in asked if name not in args.hold_out for q in asked[name]])
        pairs = map(tuple, fitted.reshape(2, -1).T.tolist())
        print(table, dict(zip(names, pairs, strict=True)))
        for name, own in asked.items():
            if own:
                show_means(name, [scored(fitted, *each) for each in own])


if __name__ == "__main__":
    main()
