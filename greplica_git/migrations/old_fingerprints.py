"""Fingerprint method 1, by which the release of format 1 took its baselines.

A baseline is judged by today's method if git has its blob, and the blob has a symbol of its name.
Otherwise its fingerprint, or its name, means something only to the method that produced it.
"""

from functools import cache, cached_property

from greplica_git.code import syntax
from greplica_git.code.file_version import FileVersion
from greplica_git.code.syntax.grammars import language_name, method_id
from greplica_git.code.syntax.language_spec import Language
from greplica_git.code.syntax.languages import LANGUAGES
from greplica_git.code.syntax.parsed_file import Recall
from greplica_git.schema.objects import Baseline

_METHOD = 1
# It compared the files of any other language by their content.
_LANGUAGES = """
    bash c cpp csharp go java javascript json kotlin lua markdown php python ruby rust scala swift
    toml tsx typescript yaml
"""


class OldVersion(FileVersion):
    """A version of a file whose symbols and fingerprints are those of method 1."""

    @cached_property
    def method(self) -> str:
        names = ["c", "cpp"] if self.path.endswith(".h") else [syntax.language_of(self.path) or ""]
        return method_id(_METHOD, [name for name in names if _old_language(name)])

    def parse(self, data: bytes, recall: Recall) -> syntax.ParsedFile:
        name = syntax.language_of(self.path) and language_name(self.path, syntax.clean(data))
        return syntax.parse_as(_old_language(name or ""), data)


def read_the_old_way(version: FileVersion) -> OldVersion:
    """Return the same content as method 1 reads it."""
    old = OldVersion(version.library, version.path, version.blob, version.read)
    old.content, old.ids, old.is_ignored = version.content, version.ids, version.is_ignored
    return old


def is_old(baseline: Baseline) -> bool:
    """Return whether a baseline says that method 1 took it."""
    return baseline.get("method", "").partition("/")[0] == str(_METHOD)


@cache
def _old_language(name: str) -> Language | None:
    """Return a language's settings without all that was added since: queries, recovery, tests."""
    if name not in _LANGUAGES.split():
        return None
    old = LANGUAGES[name]._replace(query_folders=("",), lexis=None, tests=None, prequel=None)
    return old._replace(wrappers=frozenset()) if name == "ruby" else old
