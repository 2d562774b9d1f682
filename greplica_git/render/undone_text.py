"""Formatting of undone work and its tests, for a report or for an agent."""

from collections.abc import Callable, Iterator

from greplica_git.schema.results import Place, UndoneWork
from greplica_git.text.escaping import shorten

SHORT_ID_CHARS = 10
_UNDO_PHRASES = {
    "fix_removed": "removes the fix",
    "revert_reapplied": "brings back what was reverted in",
}


def format_range(first: int, last: int) -> str:
    return str(first) if first == last else f"{first}-{last}"


def format_commit(commit: str, date: str | None) -> str:
    return commit[:SHORT_ID_CHARS] + (f" ({date})" if date else "")


def heading(found: UndoneWork, code: Callable[[str], str]) -> str:
    place = code(f"{found['file']}:{format_range(*found['lines'])}")
    deed = "removes part of the fix" if found["partly"] else _UNDO_PHRASES[found["how"]]
    return f"{place} {deed} {format_commit(found['commit'], found['date'])}"


def format_test_lines(found: UndoneWork, code: Callable[[str], str], most: int) -> Iterator[str]:
    if harmed := found["weakened_tests"]:
        places: list[Place] = [{"file": test["file"], "symbol": test["test"]} for test in harmed]
        yield f"It also removes or weakens that commit's tests: {format_tests(places, code, most)}"
    if found["tests"]:
        yield f"Tests to run: {format_tests(found['tests'], code, most)}"


def format_tests(places: list[Place], code: Callable[[str], str], most: int) -> str:
    """Format tests by file, such as "`a.py` `test_x`, `test_y`; `b.py`, and 2 more"."""
    by_file: dict[str, list[str]] = {}
    for place in places[:most]:
        by_file.setdefault(place["file"], []).extend(filter(None, [place["symbol"]]))
    files = (
        f"{code(file)} {', '.join(code(shorten(name, 120)) for name in names)}".rstrip()
        for file, names in by_file.items()
    )
    return "; ".join(files) + (f", and {len(places) - most} more" if places[most:] else "")
