"""The search for tests that cover some code, each with a rough chance of failing if it breaks."""

import heapq
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from greplica_git.code.calls.callers import CallerFinder, How, SymbolId, unqualified
from greplica_git.text.paths import is_test

# Factors that one step applies to the chance. `benchmarks.breaking` measures a change to them.
_STEP_FACTORS: dict[How, float] = {"call": 0.9, "dispatch": 0.7, "use": 0.6, "name": 0.6}
_OWNER_FACTOR = 0.2  # Whoever has an object may call any of its methods, unseen.
_IMPLICIT_CALL_FACTOR = (
    0.5  # For an operator, an override that its base calls, or a local function.
)
_USUAL_OVERRIDES = 4
_TEST_SETUP_FACTOR = 0.5  # In a test file's set-up.
_MIN_CHANCE = 0.01
_SYMBOL_COST_LINKS = 10  # Charged to the budget for each symbol.


class CoveringTest(NamedTuple):
    """A test case, or a whole test file if `symbol` is None."""

    file: str
    symbol: str | None


class Dependence(NamedTuple):
    """How a test or symbol depends on the starting code, with the chance that it breaks too."""

    chance: float
    through: SymbolId  # What the test itself names.
    is_guessed: bool  # Whether a step of the way is by name, or from a member to its owner.


class CoveringTestSearch:
    """A best-first search from symbols to their callers and tests, limited to `budget` links."""

    def __init__(self, callers: CallerFinder, starts: Iterable[SymbolId], budget: int) -> None:
        self._callers = callers
        self.code: dict[SymbolId, Dependence] = {}
        self.tests: dict[CoveringTest, Dependence] = {}
        waiting = sorted((-1.0, False, code) for code in starts)
        while waiting and budget > 0:
            chance, is_guessed, code = heapq.heappop(waiting)
            if code not in self.code:
                self.code[code] = here = Dependence(-chance, code, is_guessed)
                budget -= _SYMBOL_COST_LINKS + len(callers.of(code))
                for step in self._steps(here):
                    if step.chance >= _MIN_CHANCE and step.through not in self.code:
                        heapq.heappush(waiting, (-step.chance, step.is_guessed, step.through))

    def _steps(self, here: Dependence) -> Iterator[Dependence]:
        (chance, code, _), graph = here, self._callers.graph
        references, word = self._callers.of(code), unqualified(code.symbol)
        ways = {each.how for each in references}
        namesakes = graph.count_namesakes(code.file, word) if ways & {"name", "dispatch"} else 1
        # A call that is not surely of this symbol may be of any other with its name.
        rivals = {"name": namesakes, "dispatch": max(1, namesakes / _USUAL_OVERRIDES) ** 0.5}
        for at, how, _ in references:
            step = chance * _STEP_FACTORS[how] / rivals.get(how, 1)
            is_guessed = here.is_guessed or how == "name"
            if at.test:
                self._record(CoveringTest(at.file, at.test), Dependence(step, code, is_guessed))
            elif at.symbol:
                yield Dependence(step, SymbolId(at.file, at.symbol), is_guessed)
            elif is_test(at.file) and self._callers.tests(at.file):
                step *= _TEST_SETUP_FACTOR
                self._record(CoveringTest(at.file, None), Dependence(step, code, is_guessed))
        owner = code.symbol.rpartition(".")[0]
        if kind := self._callers.symbols(code.file).get(owner):
            is_implied = word.startswith("__") or kind == "function" or "dispatch" in ways
            step = chance * (_IMPLICIT_CALL_FACTOR if is_implied else _OWNER_FACTOR)
            yield Dependence(step, SymbolId(code.file, owner), is_guessed=True)

    def _record(self, test: CoveringTest, dependence: Dependence) -> None:
        if test not in self.tests or self.tests[test].chance < dependence.chance:
            self.tests[test] = dependence
