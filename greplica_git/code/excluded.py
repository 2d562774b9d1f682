"""The paths that a repository excludes: by `ingest.exclude`, by an attribute, or as output."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from greplica_git.code.output_folders import output_folders
from greplica_git.git.diffs import unquote
from greplica_git.schema.errors import GreplicaError
from greplica_git.schema.objects import digest
from greplica_git.text.decoding import if_text

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

    from greplica_git.code.tree import Tree

_ATTRIBUTES_FILE = ".gitattributes"
_LINE = rb'(?m)^[ \t]*("[^"\n]+"|[^\s#!]\S*)[ \t]+(.*linguist-.*)'
_ATTRIBUTE = rb"(?<!\S)([-!]?)linguist-(generated|vendored)(?:=(\S*))?(?!\S)"


class ExcludedPaths:
    """A predicate for whether a path is excluded. The object is falsy if it has no rules.

    Git reads attributes from a commit only since version 2.40, so we read the files ourselves.
    """

    def __init__(
        self, tree: "Tree", patterns: Sequence[str], paths: Iterable[str] | None = None
    ) -> None:
        """Take the `ingest.exclude` patterns, and the tree's `paths` if already listed."""
        self._rules = {"setting": list(patterns)} if patterns else {}
        paths = tree.files() if paths is None else list(paths)
        files = [path for path in paths if path.endswith(_ATTRIBUTES_FILE)]
        files = [path for path in files if path.rpartition("/")[2] == _ATTRIBUTES_FILE]
        for path in sorted(files, key=lambda path: (path.count("/"), path)):
            folder = path.removesuffix(_ATTRIBUTES_FILE)
            for attribute, rule in _parse_attributes(folder, if_text(path, tree.read(path) or b"")):
                self._rules.setdefault(attribute, []).append(rule)
        # A repository's own word on what is generated comes before ours.
        unset = [rule for rule in self._rules.get("generated", ()) if rule.startswith("!")]
        if folders := output_folders(paths, tree.read):
            self._rules["output"] = [*(f"/{_escaped(folder)}/**" for folder in folders), *unset]
        self._known: dict[str, bool] = {}

    def __getstate__(self) -> dict[str, object]:
        return {"_rules": self._rules, "_known": {}}  # The matchers cannot be pickled.

    def __bool__(self) -> bool:
        return bool(self._rules)

    def __call__(self, path: str) -> bool:
        if path not in self._known:
            self._known[path] = any(matches(path) for matches in self._matchers)
        return self._known[path]

    @property
    def stamp(self) -> str:
        """A hash of the rules, or an empty string if there are none."""
        return digest(repr(self._rules)) if self._rules else ""

    @cached_property
    def _matchers(self) -> list[Callable[[str], bool]]:
        return [
            _compile_setting(rules).match_file
            if name == "setting"
            else last_match_wins(_valid_patterns(rules))
            for name, rules in self._rules.items()
        ]


def last_match_wins(patterns: Iterable[str]) -> Callable[[str], bool]:
    """Return a test for gitignore-style patterns in which the last that matches a path decides.

    That is so among attributes. In .gitignore, a pattern for a file beats one for its folder.
    """
    from pathspec import GitIgnoreSpec, PathSpec

    return PathSpec(GitIgnoreSpec.from_lines(patterns).patterns).match_file


def _parse_attributes(folder: str, data: bytes) -> Iterator[tuple[str, str]]:
    """Yield a `.gitattributes` file's linguist attributes, each with a root gitignore pattern."""
    for written, attributes in re.findall(_LINE, data.removeprefix(b"\xef\xbb\xbf")):
        pattern = unquote(written)
        pattern = pattern.lstrip("/") if "/" in pattern.rstrip("/") else f"**/{pattern}"
        start = _escaped(folder)
        for unset, attribute, value in re.findall(_ATTRIBUTE, attributes):
            yield attribute.decode(), f"{'!' * bool(unset or value == b'false')}/{start}{pattern}"


def _escaped(path: str) -> str:
    return re.sub(r"[][*?\\]", r"\\\g<0>", path)


def _compile_setting(patterns: list[str]) -> "GitIgnoreSpec":
    """Compile the `ingest.exclude` patterns, raising `GreplicaError` for an invalid one."""
    from pathspec import GitIgnoreSpec

    if bad := set(patterns).difference(_valid_patterns(patterns)):
        raise GreplicaError(f"ingest.exclude has {min(bad)!r}; write it as in a .gitignore file")
    return GitIgnoreSpec.from_lines(patterns)


def _valid_patterns(patterns: Iterable[str]) -> Iterator[str]:
    from pathspec import GitIgnoreSpec

    for pattern in patterns:
        try:
            GitIgnoreSpec.from_lines([pattern])
        except (ValueError, re.error):
            continue
        yield pattern
