"""Rules that find secrets, and running them."""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

REDACTED = "[REDACTED]"


class Rule(NamedTuple):
    """A pattern whose group `secret` is replaced. It is compiled only for text that has a hint."""

    hints: tuple[str, ...]  # In lower case. With none, the rule is run on all text.
    pattern: str
    applies: Callable[[re.Match[str]], bool] = bool


class Table:
    def __init__(self, *rules: Rule) -> None:
        self._rules = rules
        self._hints = {hint for rule in rules for hint in rule.hints}
        self._unhinted = [rule for rule in rules if not rule.hints]

    def redact(self, text: str, spared: Callable[[str], bool] | None = None) -> str:
        lower = text.lower()
        found = {hint for hint in self._hints if hint in lower}
        for rule in self._rules if found else self._unhinted:
            if not rule.hints or not found.isdisjoint(rule.hints):
                text = re.sub(rule.pattern, partial(_replace, rule, spared), text)
        return text


def _replace(rule: Rule, spared: Callable[[str], bool] | None, match: re.Match[str]) -> str:
    if match["secret"] is None or not rule.applies(match) or (spared and spared(match["secret"])):
        return match[0]
    start, end = match.span("secret")
    return match.string[match.start() : start] + REDACTED + match.string[end : match.end()]
