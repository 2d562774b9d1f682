"""A quicker way to have Kuzu write the graph, which the suite needs many hundreds of times."""

from contextlib import contextmanager

from greplica_git.graph import engine

_MAX_KEPT = 16  # Each takes a few megabytes.
_written = {}  # Graph files, by the statements and rows that made them. The latest is last.


@contextmanager
def loader(path):
    """As `build_process.loader`, but in this process, and only once for the very same input."""
    statements = []
    yield statements.append
    script = "\n".join(statements).replace(path.parent.as_posix(), "")
    key = script, *(table.read_bytes() for table in sorted(path.parent.glob("*.csv")))
    if content := _written.pop(key, None):
        path.write_bytes(content)
    else:
        with engine.connect(path, read_only=False) as query:
            for statement in (*statements, "CHECKPOINT"):
                query(statement)
    _written[key] = content or path.read_bytes()
    if len(_written) > _MAX_KEPT:
        del _written[next(iter(_written))]
