"""The search for tests that cover some code, each with a rough chance of failing if it breaks."""

import heapq
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from greplica_git.codegraph.callers import Callers, Code, How, word_of
from greplica_git.text.paths import is_test

# Factors that one step applies to the chance. `benchmarks.breaking` measures a change to them.
_STEP: dict[How, float] = {"call": 0.9, "dispatch": 0.7, "use": 0.6, "name": 0.6}
_TO_OWNER = 0.2  # Whoever has an object may call any of its methods, unseen.
_TO_OWNER_IMPLIED = 0.5  # For a method such as `__enter__`, or a nested function.
_OUTSIDE_A_CASE = 0.5  # In a test file's set-up.
_LEAST = 0.01
_LOOK_UP = 10  # Charged to the budget for each symbol.


class Test(NamedTuple):
    """A test case, or a whole test file if `symbol` is None."""

    file: str
    symbol: str | None


class Reached(NamedTuple):
    """How a test or symbol depends on the starting code, with the chance that it breaks too."""

    chance: float
    through: Code  # What the test itself names.
    is_guessed: bool  # Whether a step of the way is by name, or from a member to its owner.


class Reach:
    """A best-first search from symbols to their callers and tests, limited to `budget` links."""

    def __init__(self, callers: Callers, starts: Iterable[Code], budget: int) -> None:
        self._callers = callers
        self.code: dict[Code, Reached] = {}
        self.tests: dict[Test, Reached] = {}
        waiting = sorted((-1.0, False, code) for code in starts)
        while waiting and budget > 0:
            chance, is_guessed, code = heapq.heappop(waiting)
            if code not in self.code:
                self.code[code] = here = Reached(-chance, code, is_guessed)
                budget -= _LOOK_UP + len(callers.of(code))
                for step in self._steps(here):
                    if step.chance >= _LEAST and step.through not in self.code:
                        heapq.heappush(waiting, (-step.chance, step.is_guessed, step.through))

    def _steps(self, here: Reached) -> Iterator[Reached]:
        (chance, code, _), graph = here, self._callers.graph
        references, word = self._callers.of(code), word_of(code.symbol)
        by_name = any(each.how == "name" for each in references)
        rivals = graph.namesakes(code.file, word) if by_name else 1
        for at, how, _ in references:
            step = chance * _STEP[how] / (rivals if how == "name" else 1)
            is_guessed = here.is_guessed or how == "name"
            if at.test:
                self._note(Test(at.file, at.test), Reached(step, code, is_guessed))
            elif at.symbol:
                yield Reached(step, Code(at.file, at.symbol), is_guessed)
            elif is_test(at.file) and self._callers.tests(at.file):
                self._note(Test(at.file, None), Reached(step * _OUTSIDE_A_CASE, code, is_guessed))
        owner = code.symbol.rpartition(".")[0]
        if kind := self._callers.symbols(code.file).get(owner):
            is_implied = word.startswith("__") or kind == "function"
            step = chance * (_TO_OWNER_IMPLIED if is_implied else _TO_OWNER)
            yield Reached(step, Code(code.file, owner), is_guessed=True)

    def _note(self, test: Test, reached: Reached) -> None:
        if test not in self.tests or self.tests[test].chance < reached.chance:
            self.tests[test] = reached
