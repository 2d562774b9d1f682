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

_MAX_FILES = 100  # Those with the most changed lines are taken.
_MAX_BYTES = 1 << 20
_CACHE_VERSION = 1  # Raise this with any change to what is measured.
# The symbols whose lines can be cut out without unbalancing the code around them.
_BALANCED_KINDS = ("function", "prototype", "macro", "type", "class")
_Scored = tuple[float, FunctionHealth]  # How much worse a function became, and the function.


class FunctionMetrics(NamedTuple):
    lines: int
    depth: int
    complexity: int


_MIN_STEP = FunctionMetrics(lines=10, depth=1, complexity=1)  # A smaller one is not reported.
_MAX_HEALTHY = FunctionMetrics(lines=60, depth=4, complexity=10)  # A new one within these is fine.


def find_health_changes(changes: ChangeSet) -> HealthChanges:
    sources = [diff for diff in changes.reviewed_diffs if is_source(diff.path) and diff.hunks]
    sources.sort(key=lambda diff: -sum(diff.counts))
    changed: list[_Scored] = []
    skipped = len(sources[_MAX_FILES:])
    for diff in sources[:_MAX_FILES]:
        if (found := _cached_changes(changes, diff)) is None:
            skipped += 1
        changed += found or ()
    changed.sort(key=lambda found: -abs(found[0]))
    return {
        "worse": [function for step, function in changed if step > 0],
        "better": [function for step, function in changed if step < 0],
        "files_skipped": skipped,
    }


def _cached_changes(changes: ChangeSet, diff: FileDiff) -> list[_Scored] | None:
    """Return one file's changed functions, or None if it is too large or was skipped."""
    cache = changes.after.library.cache
    blobs = changes.before.blob(diff.source), changes.after.blob(diff.path)
    key = f"health {_CACHE_VERSION} {blobs} {diff.path}"
    if (answer := cache.get(key)) is None:
        file = changes.edited(diff)
        if not file.is_readable or max(len(file.before), len(file.after)) > _MAX_BYTES:
            return None
        symbols = changes.after.symbols(diff.path).values()
        with changes.after.skips.guard(diff.path, "measuring complexity", blobs[1] or ""):
            answer = json.dumps([*_changed_functions(file, symbols)])
        if answer is None:
            return None
        cache.put(key, answer)
    return [(step, function) for step, function in json.loads(answer)]


def _changed_functions(file: EditedFile, symbols: Iterable[Symbol]) -> Iterator[_Scored]:
    before, after = (_measure(file.path, code) for code in _without_untouched(file, symbols))
    for name, versions in after.items():
        # Overloads and methods of different classes share a name. Those that changed pair in order.
        earlier = before.get(name, [])
        gone = [old for _, old in earlier if old not in [new for _, new in versions]]
        for line, new in versions:
            if new not in [old for _, old in earlier]:
                old = gone.pop(0) if gone else None
                if step := _worsening(old, new):
                    function: FunctionHealth = {
                        "file": file.path,
                        "function": name,
                        "line": line,
                        "before": old._asdict() if old else None,
                        "after": new._asdict(),
                    }
                    yield step, function


def _worsening(old: FunctionMetrics | None, new: FunctionMetrics) -> float:
    """Return how much worse a function is, or below 0 better. A hard one's steps weigh more."""
    if old is None:
        return sum(max(0, now / limit - 1) for now, limit in zip(new, _MAX_HEALTHY, strict=True))
    return sum(
        (now - was) / limit * min(2, max(now, was) / limit)
        for was, now, limit, least in zip(old, new, _MAX_HEALTHY, _MIN_STEP, strict=True)
        if abs(now - was) >= least
    )


def _without_untouched(file: EditedFile, symbols: Iterable[Symbol]) -> tuple[bytes, bytes]:
    """Return the old and new code without their unchanged symbols, because lizard is slow."""
    spans = [(span, symbol.kind) for symbol in symbols for span in symbol.spans]
    lines, old_parts = list(file.new_lines), []
    covered = position = 0
    for (first, last), kind in sorted(spans, key=lambda each: (each[0][0], -each[0][1])):
        if first <= covered or kind not in _BALANCED_KINDS:
            continue
        if (found := file.find_unchanged((first, last))) and found[0] >= position:
            old_parts.append(file.old_text[position : found[0]])
            position, covered = found[1], last
            lines[first - 1 : last] = [b""] * len(lines[first - 1 : last])
        elif kind == "function":  # An inner function stays with its outer one.
            covered = last
    return b"".join([*old_parts, file.old_text[position:]]), b"\n".join(lines)


def _measure(path: str, code: bytes) -> dict[str, list[tuple[int, FunctionMetrics]]]:
    """Map each name to the first line and the metrics of every function that has it."""
    import lizard

    found: dict[str, list[tuple[int, FunctionMetrics]]] = {}
    if lizard.get_reader_for(path):
        analyzer = lizard.FileAnalyzer(lizard.get_extensions(["ns"]))
        for f in analyzer.analyze_source_code(path, decode(code)).function_list:
            metrics = FunctionMetrics(f.nloc, f.max_nested_structures, f.cyclomatic_complexity)
            found.setdefault(f.name, []).append((f.start_line, metrics))
    return found
