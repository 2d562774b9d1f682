"""Formatting of undone work and its tests, for a report or for an agent."""

from collections.abc import Callable, Iterator

from greplica_git.schema.results import Place, Undone
from greplica_git.text.markdown import shorten

SHORT_ID = 10
_DEEDS = {"fix_removed": "removes the fix", "revert_reapplied": "brings back what was reverted in"}


def lines_of(first: int, last: int) -> str:
    return str(first) if first == last else f"{first}-{last}"


def cited(commit: str, date: str | None) -> str:
    return commit[:SHORT_ID] + (f" ({date})" if date else "")


def heading(found: Undone, code: Callable[[str], str]) -> str:
    place = code(f"{found['file']}:{lines_of(*found['lines'])}")
    deed = "removes part of the fix" if found["partly"] else _DEEDS[found["how"]]
    return f"{place} {deed} {cited(found['commit'], found['date'])}"


def proof(found: Undone, code: Callable[[str], str], most: int) -> Iterator[str]:
    if harmed := found["weakened_tests"]:
        places: list[Place] = [{"file": test["file"], "symbol": test["test"]} for test in harmed]
        yield f"It also removes or weakens that commit's tests: {tests(places, code, most)}"
    if found["tests"]:
        yield f"Tests to run: {tests(found['tests'], code, most)}"


def tests(places: list[Place], code: Callable[[str], str], most: int) -> str:
    """Format tests by file, such as "`a.py` `test_x`, `test_y`; `b.py`, and 2 more"."""
    by_file: dict[str, list[str]] = {}
    for place in places[:most]:
        by_file.setdefault(place["file"], []).extend(filter(None, [place["symbol"]]))
    files = (
        f"{code(file)} {', '.join(code(shorten(name, 120)) for name in names)}".rstrip()
        for file, names in by_file.items()
    )
    return "; ".join(files) + (f", and {len(places) - most} more" if places[most:] else "")
