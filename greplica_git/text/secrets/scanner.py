"""The engine that runs redaction rules."""

import re
from collections import Counter
from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple

REDACTED = "[REDACTED]"
LONG_RUN = "RUN"  # The hint for twenty characters in a row of those that tokens have.
_RUN_MASK = bytes(ord("x" if chr(n).isalnum() or chr(n) in "_+/.~-" else " ") for n in range(256))


class SecretRule(NamedTuple):
    """A pattern whose group `secret` is replaced. It is compiled only for text that has a hint."""

    hints: tuple[str, ...]  # In lower case.
    pattern: str
    applies: Callable[[re.Match[str]], bool] = bool


class SecretRuleSet:
    """An ordered list of redaction rules, each run only on text that has one of its hints."""

    def __init__(self, *rules: SecretRule) -> None:
        self._rules = rules

    def redact(self, text: str, spared: Callable[[str], bool] | None = None) -> str:
        if found := self._hints_in(text):
            for rule in self._rules:
                if not found.isdisjoint(rule.hints):
                    text = re.sub(rule.pattern, partial(_replace, rule, spared), text)
        return text

    def _hints_in(self, text: str) -> set[str]:
        lower, groups = text.lower(), self._groups
        found = {hint for stem in groups if stem in lower for hint in groups[stem] if hint in lower}
        if LONG_RUN in groups and b"x" * 20 in text.encode(errors="replace").translate(_RUN_MASK):
            found.add(LONG_RUN)
        return found

    @cached_property
    def _groups(self) -> dict[str, list[str]]:
        """The hints grouped by a shared trigram, so that one search can rule out a group."""
        hints = {hint for rule in self._rules for hint in rule.hints}
        stems = {hint: [hint[n : n + 3] for n in range(max(1, len(hint) - 2))] for hint in hints}
        shared = Counter(stem for some in stems.values() for stem in some)
        groups: dict[str, list[str]] = {}
        for hint in hints:
            groups.setdefault(max(stems[hint], key=shared.__getitem__), []).append(hint)
        return groups


def _replace(rule: SecretRule, spared: Callable[[str], bool] | None, match: re.Match[str]) -> str:
    if match["secret"] is None or not rule.applies(match) or (spared and spared(match["secret"])):
        return match[0]
    start, end = match.span("secret")
    return match.string[match.start() : start] + REDACTED + match.string[end : match.end()]
