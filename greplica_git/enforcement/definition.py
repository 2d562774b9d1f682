"""What a check may say. Every check passes through here before it is stored or enforced."""

import re
from collections.abc import Callable, Iterable
from typing import cast

from greplica_git.code.excluded import last_match_wins
from greplica_git.enforcement.code_patterns import PatternFault, PatternSearcher
from greplica_git.enforcement.command_patterns import ShellLine
from greplica_git.enforcement.pattern_search import SETTINGS
from greplica_git.enforcement.pattern_words import METAVARIABLE
from greplica_git.schema.errors import GreplicaError
from greplica_git.schema.objects import RuleCheck
from greplica_git.text.escaping import code, shorten
from greplica_git.text.shell import lone_command

MAX_ITEMS, MAX_ITEM_CHARS, MAX_EXAMPLE_CHARS = 20, 500, 10_000
MAX_GLOB_WILDCARDS = 5  # The time that a glob can take is a power of their number.
LANGUAGES = tuple(SETTINGS)
_LISTS = ("forbid", "forbid_command", "scope", "also")
_OTHER_NAMES = {
    "py": "python",
    "js": "javascript",
    "jsx": "javascript",
    "ts": "typescript",
    "rs": "rust",
    "golang": "go",
    "c++": "cpp",
    "cs": "csharp",
    "c#": "csharp",
    "rb": "ruby",
    "kt": "kotlin",
    "sh": "bash",
    "shell": "bash",
    "yml": "yaml",
    "terraform": "hcl",
    "ex": "elixir",
}


def validated(given: RuleCheck) -> RuleCheck:
    """Return a check in its normal form, or raise `GreplicaError` with what is wrong with it."""
    check = well_formed(given)
    with PatternSearcher() as searcher:
        for pattern in check.get("forbid", ()):
            _occurs(searcher, pattern, check["language"], "")
    return check


def well_formed(given: RuleCheck) -> RuleCheck:
    """As `validated`, but without parsing its patterns, which takes a process."""
    from greplica_git.text.secrets import redact

    fields = cast(dict[str, object], given)
    if unknown := fields.keys() - {*_LISTS, "language"}:
        raise GreplicaError(
            f"a check has no {min(unknown)!r}; give {', '.join(_LISTS)} or language"
        )
    lists = {key: _items(fields[key]) for key in _LISTS if fields.get(key)}
    check = cast(RuleCheck, lists)
    for item in (item for items in lists.values() for item in items):
        if redact(item) != item:
            raise GreplicaError("the check seems to hold a secret; put a wildcard in its place")
    if "forbid" in check:
        check["language"] = _language(given.get("language"))
    elif given.get("language"):
        raise GreplicaError("a language is for a forbidden pattern; give one, or leave it out")
    if "scope" in check and not check.keys() & {"forbid", "also"}:
        raise GreplicaError(
            "a scope (--in) limits only --forbid and --also; give one of them, or leave it out"
        )
    for pattern in check.get("forbid", ()):
        if not re.sub(METAVARIABLE, "", pattern).strip():
            raise GreplicaError(
                f"the pattern {code(pattern)} matches any code; name what to forbid"
            )
    for command in check.get("forbid_command", ()):
        if not (words := lone_command(command)) or words[0].text.startswith("-"):
            raise GreplicaError(
                f"{code(command)} is not one plain command; give a program and its words, "
                "such as `git commit --amend`"
            )
    for globs in filter(None, (check.get("scope"), check.get("also"))):
        path_test(globs)
    return check


def path_test(globs: Iterable[str]) -> Callable[[str], bool]:
    """Return a test for the paths that gitignore-style globs select. With none, all pass."""
    if not (globs := [re.sub(r"^(!?)\./", r"\1/", glob) for glob in globs]):
        return lambda path: True
    from pathspec import GitIgnoreSpec

    for glob in globs:
        if len(re.findall(r"\*\*(?=/|$)|\*", glob)) > MAX_GLOB_WILDCARDS:
            raise GreplicaError(f"{code(glob)} has over {MAX_GLOB_WILDCARDS} wildcards; use fewer")
        try:
            is_usable = GitIgnoreSpec.from_lines([glob]).patterns[0].include is not None
        except (ValueError, IndexError, re.error):
            is_usable = False
        if not is_usable or ".." in glob.split("/"):
            raise GreplicaError(f"{code(glob)} is no glob; write it as in a .gitignore file")
    everything = ["*"] if globs[0].startswith("!") else []
    return last_match_wins([*everything, *globs])


def prove(check: RuleCheck, breaks: str, passes: str) -> None:
    """Raise `GreplicaError` unless a valid check catches one example, and lets the other pass."""
    if not all(0 < len(example.strip()) <= MAX_EXAMPLE_CHARS for example in (breaks, passes)):
        raise GreplicaError(
            "a check comes with one example that breaks it and one that passes, each of up to "
            f"{MAX_EXAMPLE_CHARS:,} characters: code, a command, or a list of changed paths"
        )
    with PatternSearcher() as searcher:
        if not _is_broken_by(searcher, check, breaks):
            raise GreplicaError(
                f"the check does not catch {code(shorten(breaks, 200))}, which should break it; "
                "correct the one or the other"
            )
        if _is_broken_by(searcher, check, passes):
            raise GreplicaError(
                f"the check catches {code(shorten(passes, 200))}, which should pass; "
                "narrow it, or correct the example"
            )


def lacks_companion(check: RuleCheck, changed: list[str]) -> list[str]:
    """Return the changed paths in a check's scope, if none of its `also` paths changed too."""
    if "also" not in check or any(map(path_test(check["also"]), changed)):
        return []
    return [*filter(path_test(check.get("scope", ())), changed)]


def _is_broken_by(searcher: PatternSearcher, check: RuleCheck, example: str) -> bool:
    patterns = check.get("forbid", ())
    return (
        any(_occurs(searcher, pattern, check["language"], example) for pattern in patterns)
        or bool(ShellLine(example).first_run(check.get("forbid_command", ())))
        or bool(lacks_companion(check, re.split(r"[,\s]+", example.strip())))
    )


def _occurs(searcher: PatternSearcher, pattern: str, language: str, example: str) -> bool:
    """Return whether a pattern is in a fragment of code, in any setting that this may need."""
    try:
        settings = SETTINGS[language] if example else ("…",)
        return any(searcher.search(pattern, language, s.replace("…", example)) for s in settings)
    except PatternFault as fault:
        raise GreplicaError(
            f"the pattern {code(pattern)} {fault} in {language}; write it as code, with $NAME for "
            "any one part and $$$ for any number"
        ) from None


def _items(given: object) -> list[str]:
    listed = given if isinstance(given, list | tuple) else [given]
    items = [item.strip() if isinstance(item, str) else "" for item in listed]
    if len(items) > MAX_ITEMS or not all(0 < len(item) <= MAX_ITEM_CHARS for item in items):
        raise GreplicaError(
            f"a check has up to {MAX_ITEMS} patterns, commands or globs of a kind, each of 1 to "
            f"{MAX_ITEM_CHARS} characters"
        )
    return list(dict.fromkeys(item.encode(errors="replace").decode() for item in items))


def _language(name: str | None) -> str:
    wanted = str(name or "").strip().lower()
    if (found := _OTHER_NAMES.get(wanted, wanted)) not in LANGUAGES:
        cause = f"patterns cannot be in {name!r}" if wanted else "a pattern needs its language"
        raise GreplicaError(f"{cause}; give one of {', '.join(LANGUAGES)}")
    return found
