"""Connections to Kuzu or, where it has no wheels, Ladybug. Neither opens the other's files."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

try:
    import kuzu
except ModuleNotFoundError:
    import ladybug as kuzu  # type: ignore[no-redef]

VERSION = f"{kuzu.__name__} {kuzu.__version__}"
RESERVED_BYTES = 1 << 30  # Bytes of address space for the file, which take no memory.
Query = Callable[[str], list[Any]]  # From Cypher to rows.


@contextmanager
def _raising_memory_error() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if re.search(r"(?i)mmap|alloc|buffer pool|new thread|temporarily unavailable", str(error)):
            raise MemoryError from error
        raise


@contextmanager
def session(path: Path, *, read_only: bool) -> Iterator[kuzu.Connection]:
    # The default sizes fail under a memory limit.
    sizes: dict[str, Any] = {"buffer_pool_size": 256 << 20, "max_db_size": RESERVED_BYTES}
    with (
        _raising_memory_error(),
        kuzu.Database(path, read_only=read_only, max_num_threads=1, **sizes) as database,
        kuzu.Connection(database) as connection,
    ):
        yield connection


@contextmanager
def connect(path: Path, *, read_only: bool) -> Iterator[Query]:
    with session(path, read_only=read_only) as connection:

        def query(cypher: str) -> list[Any]:
            with cast(kuzu.QueryResult, connection.execute(cypher)) as result:
                return result.get_all()

        yield query
