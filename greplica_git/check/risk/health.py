"""Functions that a change made longer, deeper or more complex, and those that it improved."""

import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from greplica_git.code.syntax import Symbol
from greplica_git.git.diffs import FileDiff
from greplica_git.git.repo import decode
from greplica_git.history.change_set import ChangeSet
from greplica_git.history.file_change import EditedFile
from greplica_git.schema.results import FunctionHealth, HealthChanges
from greplica_git.text.paths import is_source

MAX_FILES = 100  # The most changed.
MAX_BYTES = 1 << 20
_METHOD = 1  # Raise this with a change to what is measured, since results are cached.
_WHOLE = ("function", "prototype", "macro", "type", "class")  # Their lines are balanced.


class Metrics(NamedTuple):
    lines: int
    depth: int
    complexity: int


_NOTICEABLE = Metrics(lines=10, depth=1, complexity=1)  # A smaller step is not reported.
_HEALTHY = Metrics(lines=60, depth=4, complexity=10)  # Nor is a new function within these.


def health(changes: ChangeSet) -> HealthChanges:
    sources = [diff for diff in changes.reviewed_diffs if is_source(diff.path) and diff.hunks]
    sources.sort(key=lambda diff: -sum(diff.counts))
    changed: list[tuple[float, FunctionHealth]] = []
    skipped = len(sources[MAX_FILES:])
    for diff in sources[:MAX_FILES]:
        if (found := _recalled(changes, diff)) is None:
            skipped += 1
        changed += found or ()
    changed.sort(key=lambda found: -abs(found[0]))
    return {
        "worse": [function for step, function in changed if step > 0],
        "better": [function for step, function in changed if step < 0],
        "files_skipped": skipped,
    }


def _recalled(changes: ChangeSet, diff: FileDiff) -> list[tuple[float, FunctionHealth]] | None:
    """One file's changed functions, or None if it is too large or was skipped."""
    cache, blobs = (
        changes.after.library.cache,
        (changes.before.blob(diff.source), changes.after.blob(diff.path)),
    )
    key = f"health {_METHOD} {blobs} {diff.path}"
    if (answer := cache.get(key)) is None:
        sides = changes.edited(diff)
        if not sides.is_readable or max(len(sides.before), len(sides.after)) > MAX_BYTES:
            return None
        symbols = changes.after.symbols(diff.path).values()
        with changes.after.skips.guard(diff.path, "measuring complexity", blobs[1] or ""):
            answer = json.dumps([*_functions(diff.path, sides, symbols)])
        if answer is None:
            return None
        cache.put(key, answer)
    return [(step, function) for step, function in json.loads(answer)]


def _functions(
    path: str, sides: EditedFile, symbols: Iterable[Symbol]
) -> Iterator[tuple[float, FunctionHealth]]:
    before, after = (_measure(path, code) for code in _without_untouched(sides, list(symbols)))
    for name, versions in after.items():
        # Overloads and methods of different classes share a name. Those that changed pair in order.
        earlier = before.get(name, [])
        gone = [old for _, old in earlier if old not in [new for _, new in versions]]
        for line, new in versions:
            if new not in [old for _, old in earlier]:
                old = gone.pop(0) if gone else None
                if step := _step(old, new):
                    yield (
                        step,
                        {
                            "file": path,
                            "function": name,
                            "line": line,
                            "before": old._asdict() if old else None,
                            "after": new._asdict(),
                        },
                    )


def _step(old: Metrics | None, new: Metrics) -> float:
    """Above 0 for worse and below for better. It is larger in a function that was hard already."""
    if old is None:
        return sum(max(0, now / limit - 1) for now, limit in zip(new, _HEALTHY, strict=True))
    return sum(
        (now - was) / limit * min(2, max(now, was) / limit)
        for was, now, limit, least in zip(old, new, _HEALTHY, _NOTICEABLE, strict=True)
        if abs(now - was) >= least
    )


def _without_untouched(sides: EditedFile, symbols: list[Symbol]) -> tuple[bytes, bytes]:
    """Both sides without the symbols that are the same in each, because lizard is slow."""
    spans = [(span, symbol.kind) for symbol in symbols for span in symbol.spans]
    lines, kept = list(sides.new_lines), []
    reached = position = 0
    for (first, last), kind in sorted(spans, key=lambda each: (each[0][0], -each[0][1])):
        if first <= reached or kind not in _WHOLE:
            continue
        if (found := sides.find_unchanged((first, last))) and found[0] >= position:
            kept.append(sides.old_text[position : found[0]])
            position, reached = found[1], last
            lines[first - 1 : last] = [b""] * len(lines[first - 1 : last])
        elif kind == "function":  # An inner function stays with its outer one.
            reached = last
    return b"".join([*kept, sides.old_text[position:]]), b"\n".join(lines)


def _measure(path: str, code: bytes) -> dict[str, list[tuple[int, Metrics]]]:
    """The first line and the metrics of each function of a name."""
    import lizard

    found: dict[str, list[tuple[int, Metrics]]] = {}
    if lizard.get_reader_for(path):
        analyzer = lizard.FileAnalyzer(lizard.get_extensions(["ns"]))
        for function in analyzer.analyze_source_code(path, decode(code)).function_list:
            metrics = Metrics(
                function.nloc, function.max_nested_structures, function.cyclomatic_complexity
            )
            found.setdefault(function.name, []).append((function.start_line, metrics))
    return found
