"""The legacy language table, by which release 0.1.0 computed its baselines.

A baseline is judged by the current method if git has its blob and the blob has a symbol of its
name. Otherwise its fingerprint, or its name, means something only to the method that produced it.
"""

from functools import cache
from typing import Any

from greplica_git.code.syntax.language_spec import Language
from greplica_git.code.syntax.languages import LANGUAGES

METHOD = 1
_UNSUPPORTED = ("vue", "svelte", "dart", "elixir", "zig", "sql", "terraform", "rst", "notebook")
_COMMON_OVERRIDES: dict[str, Any] = {
    "is_former": True,
    "lexis": None,
    "tests": None,
    "prequel": None,
}
_OVERRIDES: dict[str, dict[str, Any]] = {"ruby": {"wrappers": frozenset()}}


@cache
def legacy_language(name: str) -> Language | None:
    """Return a language's legacy settings, or None if release 0.1.0 did not support it."""
    return (
        None
        if name in _UNSUPPORTED
        else LANGUAGES[name]._replace(**_COMMON_OVERRIDES, **_OVERRIDES.get(name, {}))
    )
