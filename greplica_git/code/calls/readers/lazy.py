"""Lazy, cached values whose dependency chains can exceed Python's recursion limit."""

import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")

MAX_NESTING_DEPTH = 30  # Each level takes up to ten of Python's thousand frames.


class _NestingDepth(threading.local):
    depth = 0  # How many values this thread is in the middle of computing.


_nesting = _NestingDepth()


class _NestingTooDeep(Exception):
    """A signal that unwinds the stack, collecting interrupted computations, innermost first."""

    def __init__(self) -> None:
        self.interrupted: list[tuple[Lazy[Any], Callable[[], Any]]] = []


class Lazy(Generic[T]):
    """A value that `work` computes on first use, or just `value` if there is no `work`.

    While `work` runs, the result is `value`, which ends any cycle. `work` may be interrupted at a
    `get` and started again, so what it does before one must be safe to repeat.
    """

    __slots__ = ("_value", "_work")

    def __init__(self, value: T, work: Callable[[], T] | None = None) -> None:
        self._value, self._work = value, work

    def get(self) -> T:
        if (work := self._work) is None:
            return self._value
        self._work, depth = None, _nesting.depth
        if not depth:
            self._compute_outermost(work)
            return self._value
        _nesting.depth = depth + 1
        try:
            if depth >= MAX_NESTING_DEPTH:
                raise _NestingTooDeep
            self._value = work()
        except _NestingTooDeep as signal:
            signal.interrupted.append((self, work))
            raise
        finally:
            _nesting.depth = depth
        return self._value

    def _compute_outermost(self, work: Callable[[], T]) -> None:
        """Run `work`; whenever nesting gets too deep, resume the innermost on an empty stack."""
        waiting: list[tuple[Lazy[Any], Callable[[], Any]]] = [(self, work)]
        _nesting.depth = 1
        try:
            while waiting:
                lazy, work = waiting[-1]
                try:
                    lazy._value = work()
                    waiting.pop()
                except _NestingTooDeep as signal:
                    waiting += reversed(signal.interrupted)
        finally:
            _nesting.depth = 0
