"""Tracking of an agent's commands, to find its last test run and its workarounds for failures."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from greplica_git.agents.events import MAX_SAVED_ITEMS

MAX_COMMAND_CHARS = 300
_MIN_FAILURES = 2
_MAX_UNRELATED_COMMANDS = 8  # After these, a run of failures is forgotten.

_STEP = re.compile(r"""(?:"[^"]*"?|'[^']*'?|>&|[^;&|\n"'])+""")
_TEST_COMMAND = re.compile(
    r"(?:(?:python[\d.]* -m|npx|bunx|(?:uv|poetry|pdm|hatch) run|(?:bundle|pnpm) exec) )?(?:\S*/)?"
    r"(?:pytest|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|playwright test"
    r"|(?:go|cargo|npm|pnpm|yarn|bun|deno|make|mise|just|mvn|gradlew?|dotnet|swift|mix|rake|rails)"
    r" (?:run )?(?:test|nextest))\b"
)
# Inspection and housekeeping commands, whose outcome neither starts nor resolves a dead end.
_INCIDENTAL_PROGRAMS = """
    [ awk cat cd cp diff echo export false file find gh git grep head ls mkdir mv nl printf pwd rg
    rm sed set sleep sort source stat tail tee test touch tree true type wc which
"""
_INCIDENTAL = frozenset(_INCIDENTAL_PROGRAMS.split())


class DeadEnd(NamedTuple):
    """A command that kept failing, and the one that then worked."""

    failed: str
    worked: str
    pivot: str  # What the agent said as it changed course, if anything.


@dataclass
class CommandTracker:
    """The running commands and current streak of failures, saved with a transcript's cursor."""

    running: dict[str, str] = field(default_factory=dict)
    failing: str = ""
    failures: int = 0
    since: int = 0
    pivot: str = ""
    test_command: str = ""
    last_test: str = ""

    def start(self, call: str, command: str) -> None:
        self.running = dict([*self.running.items(), (call, command)][-MAX_SAVED_ITEMS:])

    def announce(self, pivot: str) -> None:
        """Record that the agent said it is changing course, if a command keeps failing."""
        if self.failures >= _MIN_FAILURES:
            self.pivot = pivot

    def finish(self, call: str, outcome: str) -> DeadEnd | None:
        """Record a command's outcome, and return the dead end that it resolves, if any."""
        command = self.running.pop(call, "")
        steps = _steps(command)
        if outcome == "cancelled" or not steps:
            return None
        # A pipe's exit status is that of its last command, and says nothing of the tests.
        if any(map(_TEST_COMMAND.match, steps)) and (outcome == "failed" or "|" not in command):
            self.test_command, self.last_test = command, "passed" if outcome == "ok" else "failed"
        if outcome == "failed":
            self._fail(steps[-1])
            return None
        return None if "|" in command else self._succeed(steps[-1])

    def _fail(self, step: str) -> None:
        if self.failures and _same_aim(step, self.failing):
            self.failures += 1
        elif self.failures < _MIN_FAILURES:
            self.failing, self.failures = step, 1
        else:
            self._wait()
            return
        self.since, self.pivot = 0, ""

    def _succeed(self, step: str) -> DeadEnd | None:
        again, was = _operands(step) == _operands(self.failing), self.failing
        related = not set(_operands(step)).isdisjoint(_operands(was)[1:])
        if self.failures < _MIN_FAILURES or not (again or related or self.pivot):
            self._wait()
            if again:
                self.failures = 0
            return None
        found = DeadEnd(was, step, self.pivot)
        self.failures, self.pivot = 0, ""
        # The same command passing, with no change of course, is ordinary debugging.
        return found if found.pivot or step != was else None

    def _wait(self) -> None:
        self.since += 1
        if self.since > _MAX_UNRELATED_COMMANDS:
            self.failures, self.pivot = 0, ""


def _steps(command: str) -> list[str]:
    """Split a command line into its commands, leaving out incidental ones such as `cd`."""
    line = command.partition("<<")[0]
    steps = [re.sub(r"^(?:\w+=\S* +)+| 2>&1", "", step.strip()) for step in _STEP.findall(line)]
    return [step for step in steps if step and step.split()[0] not in _INCIDENTAL]


def _operands(step: str) -> list[str]:
    return [word for word in step.split() if not word.startswith("-") and word != "run"]


def _same_aim(one: str, other: str) -> bool:
    """Return whether two commands are the same apart from options, or name the same file."""
    first, second = _operands(one), _operands(other)
    shared = set(first[1:]) & set(second[1:])
    return first == second or any(re.search(r"\w\.\w", word) for word in shared)
