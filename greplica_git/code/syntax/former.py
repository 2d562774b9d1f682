"""The language table as the first method had it, which release 0.1.0 took its baselines by.

A baseline is judged by today's method wherever git has its blob, and that has a symbol of its name.
Otherwise its fingerprint, or its name, means something only to the method that gave it.
"""

from functools import cache
from typing import Any

from greplica_git.code.syntax.language import Language
from greplica_git.code.syntax.languages import LANGUAGES

METHOD = 1
_LACKED = ("vue", "svelte", "dart", "elixir", "zig", "sql", "terraform", "rst", "notebook")
_ALL: dict[str, Any] = {"is_former": True, "lexis": None, "tests": None, "prequel": None}
_EACH: dict[str, dict[str, Any]] = {"ruby": {"wrappers": frozenset()}}


@cache
def row(name: str) -> Language | None:
    return None if name in _LACKED else LANGUAGES[name]._replace(**_ALL, **_EACH.get(name, {}))
