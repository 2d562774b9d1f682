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

from greplica_git.graph import engine
from greplica_git.schema.errors import GreplicaError
from greplica_git.system.workers import worker

if TYPE_CHECKING:
    from greplica_git.schema.results import GraphQueryResult

TIMEOUT_SECONDS = 10
MAX_ROWS = 10_000
MAX_RESULT_BYTES = 20 << 20  # Of the result, as JSON.
MAX_MEMORY_BYTES = 1 << 30
_NARROWING_ADVICE = "narrow it with WHERE, a LIMIT or shorter paths"
_TOO_LARGE = f"the query needs more memory than its limit; {_NARROWING_ADVICE}"
_INNER_KEYS = ("_id", "_src", "_dst")
_LADYBUG_KEYS = {key.upper(): key for key in (*_INNER_KEYS, "_label", "_nodes", "_rels")}


def run(path: Path, cypher: str) -> "GraphQueryResult":
    """Run a query, which must have passed `check_query`, in a child process."""
    try:
        with worker(serve) as process:
            asked = json.dumps([str(path), cypher, TIMEOUT_SECONDS]).encode()
            output, errors = process.communicate(asked, TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired:
        message = f"the query took over {TIMEOUT_SECONDS} s; {_NARROWING_ADVICE}"
        raise GreplicaError(message) from None
    if process.returncode:
        if re.search(rb"bad_alloc|MemoryError|allocate", errors):
            raise GreplicaError(_TOO_LARGE)
        raise GreplicaError("the query crashed the engine; simplify it")
    answer: GraphQueryResult | str = json.loads(output)
    if isinstance(answer, str):
        raise GreplicaError(answer)
    return answer


def serve() -> None:
    """Run the query from stdin, and print as JSON its result or an error message."""
    path, cypher, seconds = json.load(sys.stdin)
    _set_limits(seconds)
    try:
        with engine.session(Path(path), read_only=True) as connection:
            _print_and_exit(_answer(connection.execute(cypher)))
    except MemoryError:
        _print_and_exit(_TOO_LARGE)
    except Exception as error:
        _print_and_exit(_format_error(str(error)))


def _set_limits(seconds: float) -> None:
    """Set this process's resource limits. Windows has none, and macOS ignores that of memory."""
    if sys.platform != "win32":
        import resource

        limits = {
            resource.RLIMIT_CORE: 0,
            resource.RLIMIT_FSIZE: 0,
            resource.RLIMIT_CPU: math.ceil(seconds) + 2,  # In case our parent is killed.
        }
        if sys.platform == "linux":
            limits[resource.RLIMIT_DATA] = engine.RESERVED_BYTES + MAX_MEMORY_BYTES
        for kind, most in limits.items():
            present, hard = resource.getrlimit(kind)
            if present == resource.RLIM_INFINITY or present > most:
                resource.setrlimit(kind, (most, hard))


def _answer(result: Any) -> "GraphQueryResult | str":
    if result.get_num_tuples() > MAX_ROWS:
        return f"the query gives over {MAX_ROWS:,} rows; add a LIMIT, and page with SKIP"
    columns, rows = result.get_column_names(), _jsonable(result.get_all())
    return {"columns": columns, "rows": rows, "skipped": []}


def _jsonable(value: Any) -> Any:
    """Convert a value for JSON. A node or relationship keeps its label and non-NULL columns."""
    if isinstance(value, list | tuple):
        return [*map(_jsonable, value)]
    if isinstance(value, dict):
        named = {_LADYBUG_KEYS.get(key, str(key)): each for key, each in value.items()}
        if "_label" in named:
            named = {k: v for k, v in named.items() if v is not None and k not in _INNER_KEYS}
        return {key: _jsonable(each) for key, each in named.items()}
    if isinstance(value, Decimal):  # A sum is one.
        value = int(value) if value == value.to_integral_value() else float(value)
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if value is None or isinstance(value, str | int | float):
        return value
    return value.isoformat() if isinstance(value, date) else str(value)


def _format_error(message: str) -> str:
    """Turn an engine error into one line, without the query that a syntax error reprints."""
    cause = re.sub(r"^(?:\w+ )?exception: ", "", message.partition('\n"')[0], flags=re.IGNORECASE)
    if place := re.search(r"\(line: (\d+), offset: (\d+)\)", cause):
        own = "" if cause.startswith(("Invalid input", "mismatched", "extraneous")) else cause
        near = re.sub(r"\s*\(line.*", "", own) or "syntax error"
        cause = f"{near} at line {place[1]}, column {int(place[2]) + 1}"
    cause = " ".join(cause.split())[:300].rstrip(".")
    return f"the query failed: {cause}; see `greplica graph query --help`"


def _print_and_exit(answer: "GraphQueryResult | str") -> None:
    text = json.dumps(answer)
    if len(text) > MAX_RESULT_BYTES:
        message = f"the query gives over {MAX_RESULT_BYTES >> 20} MB; return fewer columns or rows"
        text = json.dumps(message)
    print(text, flush=True)
    os._exit(0)  # Inside the session, since closing the engine would keep the parent waiting.
