"""Kuzu, or its successor Ladybug where Kuzu has no wheels. They cannot open each other's files."""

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
Query = Callable[[str], list[Any]]  # From Cypher to rows.


@contextmanager
def _enough_memory() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if re.search(r"(?i)mmap|alloc|buffer pool|new thread|temporarily unavailable", str(error)):
            raise MemoryError from error
        raise


@contextmanager
def connect(path: Path, *, read_only: bool) -> Iterator[Query]:
    # The default sizes fail under a memory limit.
    sizes: dict[str, Any] = {"buffer_pool_size": 256 << 20, "max_db_size": 1 << 30}
    with (
        _enough_memory(),
        kuzu.Database(path, read_only=read_only, max_num_threads=1, **sizes) as database,
        kuzu.Connection(database) as connection,
    ):

        def query(cypher: str) -> list[Any]:
            with cast(kuzu.QueryResult, connection.execute(cypher)) as result:
                return result.get_all()

        yield query
