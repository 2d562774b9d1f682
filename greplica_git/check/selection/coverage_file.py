"""Reading which tests ran which lines from the `.coverage` file that coverage.py writes."""

import re
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from coverage import CoverageData

COVERAGE_FILE = ".coverage"
_PYTEST_ID = re.compile(r"([^|]*?)\.py::([^\[|]+)")


class CoverageFile(NamedTuple):
    """One state of a data file. Its size and time make it a key for caches."""

    path: Path
    size: int
    written_ns: int


class Measurements(NamedTuple):
    """Which tests ran some files' lines. A test's name is dotted, from its module on."""

    files: dict[str, dict[int, set[str]]]  # By path and line. Empty if it ran only outside tests.
    tests: set[str]  # All that were measured, whatever they ran.


def find_coverage_file(root: Path) -> CoverageFile | None:
    with suppress(OSError):
        status = (path := root / COVERAGE_FILE).lstat()
        if stat.S_ISREG(status.st_mode):
            return CoverageFile(path, status.st_size, status.st_mtime_ns)
    return None


@lru_cache(maxsize=4)
def read_measurements(file: CoverageFile, paths: frozenset[str]) -> Measurements:
    """Return what was measured of some of the repository's files. Raise if the data is damaged."""
    files: dict[str, dict[int, set[str]]] = {}
    with _open_copy(file.path) as data:
        names = {context: _test_name(context) for context in data.measured_contexts() if context}
        for path in paths if names else ():
            lines = files[path] = {}
            for spelling in _spellings(data.measured_files(), file.path.parent, path):
                for line, contexts in data.contexts_by_lineno(spelling).items():
                    lines.setdefault(line, set()).update(names[c] for c in contexts if c)
    return Measurements(files, {*names.values()})


@contextmanager
def _open_copy(path: Path) -> "Iterator[CoverageData]":
    """Open a copy, since the library may write to what it opens. It reads no settings."""
    from coverage import CoverageData, CoverageException

    try:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            data = CoverageData(str(shutil.copyfile(path, Path(folder, "data"))))
            data.read()
            yield data
    except CoverageException as error:
        raise ValueError("coverage.py cannot read it; measure again or delete it") from error
    except OSError as error:  # The data gives only hints, so this must not fail the command.
        raise ValueError(error.strerror) from error


def _test_name(context: str) -> str:
    """Return `a.b.C.test_d` for that context, and for pytest-cov's `a/b.py::C::test_d[1]|run`."""
    if match := _PYTEST_ID.search(context):
        return f"{match[1].replace('/', '.')}.{match[2].replace('::', '.')}"
    return context.rpartition("|")[2]


def _spellings(measured: set[str], root: Path, path: str) -> list[str]:
    """Return the names of a file in the data, which may be from another checkout or installed."""
    plain = {name: "/" + name.replace("\\", "/").lstrip("/") for name in sorted(measured)}
    exact = (f"/{path}", "/" + (root / path).as_posix().lstrip("/"))
    if found := [name for name in plain if plain[name] in exact]:
        return found
    # Under this root, a longer path is another file.
    inside = "/" + root.as_posix().lstrip("/") + "/"
    installed = "/site-packages/" + re.sub(r"^(?:.*/)?src/", "", path)
    found = [
        name
        for name, text in plain.items()
        if text.endswith(installed)
        or (text.endswith(f"/{path}") and not text.startswith(inside) and _is_absolute(name))
    ]
    return sorted(found, key=len)[:1]


def _is_absolute(name: str) -> bool:
    return bool(re.match(r"[/\\]|\w:", name))
