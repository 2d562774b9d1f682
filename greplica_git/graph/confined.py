"""Execution of a user's query in a limited child process, which can safely be killed or crash."""

import json
import math
import os
import re
import subprocess
import sys
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any

from greplica_git import background
from greplica_git.errors import GreplicaError
from greplica_git.graph import engine
from greplica_git.programs import NO_WINDOW

if TYPE_CHECKING:
    from greplica_git.schema.results import Table

SECONDS = 10
MAX_ROWS = 10_000
MAX_BYTES = 20 << 20  # Of the result, as JSON.
MAX_MEMORY = 1 << 30
_NARROW = "narrow it with WHERE, a LIMIT or shorter paths"
_TOO_LARGE = f"the query needs more memory than its limit; {_NARROW}"
_INNER_KEYS = ("_id", "_src", "_dst")
_CAPITALS = {key.upper(): key for key in (*_INNER_KEYS, "_label", "_nodes", "_rels")}  # Ladybug's.


def run(path: Path, cypher: str) -> "Table":
    """Run a query in a child process and return its table. `cypher` must have passed `checked`."""
    if not (command := background.serving(__name__)):
        raise GreplicaError("a query needs a Python process of its own; use `greplica graph query`")
    try:
        done = subprocess.run(
            command,
            input=json.dumps([str(path), cypher, SECONDS]).encode(),
            capture_output=True,
            timeout=SECONDS,
            creationflags=NO_WINDOW,
        )
    except subprocess.TimeoutExpired:
        raise GreplicaError(f"the query took over {SECONDS} s; {_NARROW}") from None
    if done.returncode:
        is_memory = re.search(rb"bad_alloc|MemoryError|allocate", done.stderr)
        raise GreplicaError(
            _TOO_LARGE if is_memory else "the query crashed the engine; simplify it"
        )
    answer: Table | str = json.loads(done.stdout)
    if isinstance(answer, str):
        raise GreplicaError(answer)
    return answer


def serve() -> None:
    """Run the query from stdin, and print as JSON its result or an error message."""
    path, cypher, seconds = json.load(sys.stdin)
    _limit(seconds)
    try:
        with engine.session(Path(path), read_only=True) as connection:
            _leave(_answer(connection.execute(cypher)))
    except MemoryError:
        _leave(_TOO_LARGE)
    except Exception as error:
        _leave(_explained(str(error)))


def _limit(seconds: float) -> None:
    """Set this process's resource limits. Windows has none, and macOS ignores that of memory."""
    if sys.platform != "win32":
        import resource

        limits = {
            resource.RLIMIT_CORE: 0,
            resource.RLIMIT_FSIZE: 0,
            resource.RLIMIT_CPU: math.ceil(seconds) + 2,  # In case our parent is killed.
        }
        if sys.platform == "linux":
            limits[resource.RLIMIT_DATA] = engine.RESERVED + MAX_MEMORY
        for kind, most in limits.items():
            present, hard = resource.getrlimit(kind)
            if present == resource.RLIM_INFINITY or present > most:
                resource.setrlimit(kind, (most, hard))


def _answer(result: Any) -> "Table | str":
    if result.get_num_tuples() > MAX_ROWS:
        return f"the query gives over {MAX_ROWS:,} rows; add a LIMIT, and page with SKIP"
    return {"columns": result.get_column_names(), "rows": _plain(result.get_all()), "skipped": []}


def _plain(value: Any) -> Any:
    """Convert a value for JSON. A node or relationship keeps its label and non-NULL columns."""
    if isinstance(value, list | tuple):
        return [*map(_plain, value)]
    if isinstance(value, dict):
        named = {_CAPITALS.get(key, str(key)): each for key, each in value.items()}
        if "_label" in named:
            named = {k: v for k, v in named.items() if v is not None and k not in _INNER_KEYS}
        return {key: _plain(each) for key, each in named.items()}
    if isinstance(value, Decimal):  # A sum is one.
        value = int(value) if value == value.to_integral_value() else float(value)
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if value is None or isinstance(value, str | int | float):
        return value
    return value.isoformat() if isinstance(value, date) else str(value)


def _explained(message: str) -> str:
    """Turn an engine error into one line, without the query that a syntax error reprints."""
    cause = re.sub(r"^(?:\w+ )?exception: ", "", message.partition('\n"')[0], flags=re.IGNORECASE)
    if place := re.search(r"\(line: (\d+), offset: (\d+)\)", cause):
        own = "" if cause.startswith(("Invalid input", "mismatched", "extraneous")) else cause
        near = re.sub(r"\s*\(line.*", "", own) or "syntax error"
        cause = f"{near} at line {place[1]}, column {int(place[2]) + 1}"
    cause = " ".join(cause.split())[:300].rstrip(".")
    return f"the query failed: {cause}; see `greplica graph query --help`"


def _leave(answer: "Table | str") -> None:
    text = json.dumps(answer)
    if len(text) > MAX_BYTES:
        text = json.dumps(
            f"the query gives over {MAX_BYTES >> 20} MB; return fewer columns or rows"
        )
    print(text, flush=True)
    os._exit(0)  # Closing the engine would keep the parent waiting.
