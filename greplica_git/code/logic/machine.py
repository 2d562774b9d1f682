"""The state of a symbolic run: when this point is reached, and what each local may hold."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from greplica_git.code.logic.behaviour import Behaviour, Choices, Operand, SharedLogic, Value
from greplica_git.code.logic.boolean import ALWAYS, NEVER, Condition
from greplica_git.code.logic.small_language import FALSE, TRUE, SourceSpan


class RunState(NamedTuple):
    path: Condition
    names: dict[str, Choices]


class SymbolicMachine:
    """Makes values, and splits and joins paths."""

    def __init__(self, logic: SharedLogic) -> None:
        self.logic, self.found = logic, Behaviour(logic)
        self.path, self.names = ALWAYS, dict[str, Choices]()
        self.calls: tuple[SourceSpan, ...] = ()  # Those that lead to the helper that is running.

    def leaf(self, head: str, span: SourceSpan) -> Choices:
        """Return a value that comes from outside, such as a parameter."""
        return [(ALWAYS, Value(head, span, calls=self.calls))]

    def constant(self, head: str, span: SourceSpan) -> Choices:
        return [(ALWAYS, Value(head, span, is_constant=True, calls=self.calls))]

    def step(self, head: str, span: SourceSpan, operands: Iterable[Operand]) -> Choices:
        value = Value(head, span, list(operands), ran=self.path, calls=self.calls)
        self.found.steps.append(value)
        return [(ALWAYS, value)]

    def boolean(self, condition: Condition, span: SourceSpan) -> Choices:
        yes, no = self.constant(TRUE, span), self.constant(FALSE, span)
        return self.within(condition, yes) + self.within(self.logic.negate(condition), no)

    def within(self, condition: Condition, choices: Choices) -> Choices:
        narrowed = ((self.logic.both(condition, when), value) for when, value in choices)
        return [choice for choice in narrowed if choice[0]]

    def whenever(self, choices: Choices) -> Condition:
        return self.logic.either(when for when, _ in choices)

    def state(self) -> RunState:
        return RunState(self.path, dict(self.names))

    def merge(self, states: Iterable[RunState]) -> None:
        """Go on from where these paths meet."""
        live = [state for state in states if state.path]
        self.path = self.logic.either(state.path for state in live)
        self.names = {} if live else self.names
        for name in dict.fromkeys(name for state in live for name in state.names):
            sides = [(state.path, state.names[name]) for state in live if name in state.names]
            if name.startswith(".") and len(sides) < len(live):
                continue  # A field that only some paths have set is read afresh.
            if all(choices is sides[0][1] for _, choices in sides):
                self.names[name] = sides[0][1]
                continue
            merged: dict[Value, Condition] = {}
            for path, choices in sides:
                for when, value in self.within(path, choices):
                    merged[value] = self.logic.either((merged.get(value, NEVER), when))
            self.names[name] = [(when, value) for value, when in merged.items()]

    def branch(
        self, test: Condition, then: Callable[[], Choices], otherwise: Callable[[], Choices]
    ) -> Choices:
        """Run both sides of a test, and return the value of whichever is taken."""
        before, ends, result = self.state(), [], []
        for condition, run in ((test, then), (self.logic.negate(test), otherwise)):
            self.path, self.names = self.logic.both(before.path, condition), dict(before.names)
            if self.path:
                result += self.within(condition, run())
            ends.append(RunState(self.path, self.names))
        self.merge(ends)
        return result
