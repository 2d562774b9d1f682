"""Applying the weights of a logistic regression, as the benchmarks fit them."""

from collections.abc import Mapping
from math import exp, fsum

BIAS = ""  # The feature that every example has.


def log_odds(weights: Mapping[str, float], signs: Mapping[str, float]) -> float:
    return weights[BIAS] + fsum(weights.get(name, 0) * value for name, value in signs.items())


def logistic(odds: float) -> float:
    return 1 / (1 + exp(-odds))
