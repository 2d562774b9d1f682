"""Run every reader over folders of real source, with no error boundary in between.

python -m benchmarks.readers FOLDER... [--megabytes 10] [--seed 0]

It reports the files of each language, every exception, crash and stall, and the files that took
the most time and memory. Identical files are read once. It reads /proc, so it needs Linux.
"""

import argparse
import hashlib
import logging
import os
import random
import re
import resource
import time
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import NamedTuple

from greplica_git.code import syntax
from greplica_git.code.calls.file_kinds import manifest_kind
from greplica_git.code.calls.readers.reader_choice import read_links
from greplica_git.code.calls.resolvers import manifests
from greplica_git.code.testcases.finder import find_cases

STALL_SECONDS = 30  # Of processor time, for one file.
SYMBOLS = 3  # Of each file, whose fingerprints are taken.
SHOWN = 10


class Result(NamedTuple):
    path: Path
    size: int
    seconds: dict[str, float]  # By reader.
    megabytes: float  # How far the process grew.
    failures: list[str]


def kind_of(path: Path) -> str | None:
    """Return the row of the report that a file belongs in, or None if nothing reads it."""
    return syntax.language_of(path.name) or manifest_kind(path.name)


def sample(folders: list[Path], budget: float, seed: int) -> Iterator[tuple[str, Path]]:
    """Yield distinct files in a seeded order, until each language has had `budget` bytes."""
    paths = [Path(at, name) for top in folders for at, _, names in os.walk(top) for name in names]
    paths.sort()
    random.Random(seed).shuffle(paths)
    spent: dict[str, int] = defaultdict(int)
    seen = set()
    for path in paths:
        if (kind := kind_of(path)) and spent[kind] < budget and path.is_file():
            data = path.read_bytes()
            if (digest := hashlib.sha1(data).digest()) not in seen:
                seen.add(digest)
                spent[kind] += min(len(data), syntax.MAX_BYTES)
                yield kind, path


def megabytes(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def read(path: Path) -> Result:
    """Run each reader on one file. This is in the worker, which the kernel ends if it stalls."""
    hard = resource.getrlimit(resource.RLIMIT_CPU)[1]
    resource.setrlimit(resource.RLIMIT_CPU, (int(time.process_time()) + STALL_SECONDS, hard))
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before, name, data = megabytes("VmRSS"), path.name, path.read_bytes()
    parsed = syntax.ParsedFile(data)

    def parse() -> None:
        nonlocal parsed
        parsed = syntax.parse(name, data)
        parsed.unread()

    def fingerprint() -> None:
        """The whole file's runs every rewrite. That of each symbol would only repeat them."""
        parsed.fingerprint(None)
        names = list(parsed.symbols)
        for each in random.Random(0).sample(names, min(len(names), SYMBOLS)):
            parsed.fingerprint(each)
            parsed.shape(each)
            parsed.extents(each)

    readers: dict[str, Callable[[], object]] = {
        "symbols": parse,
        "fingerprints": fingerprint,
        "comments": lambda: parsed.comments(),
        "links": lambda: read_links(name, parsed),
        "tests": lambda: find_cases(name, data),
        "manifest": lambda: (
            (kind := manifest_kind(name)) and manifests.import_settings_json(name, kind, data)
        ),
    }
    seconds, failures = {}, []
    for reader, work in readers.items():
        start = time.process_time()
        try:
            work()
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            failures.append(f"{reader}: {error!r:.80} in {Path(frame.filename).name}:{frame.name}")
        seconds[reader] = time.process_time() - start
    return Result(path, len(data), seconds, megabytes("VmHWM") - before, failures)


def read_all(files: Iterator[tuple[str, Path]]) -> dict[str, list[Result]]:
    results = defaultdict(list)
    worker = ProcessPoolExecutor(1)
    for kind, path in files:
        try:
            result = worker.submit(read, path).result()
        except BrokenProcessPool:
            result = Result(path, path.stat().st_size, {}, 0, ["crashed, or stalled"])
            worker = ProcessPoolExecutor(1)
        for failure in result.failures:
            print(f"FAILED {path}: {failure}", flush=True)
        results[kind].append(result)
    worker.shutdown()
    return results


def report(results: dict[str, list[Result]]) -> None:
    every = [each for own in results.values() for each in own]
    print(f"{'language':<12}{'files':>8}{'MB':>8}{'CPU s':>8}{'failed':>8}")
    for kind, own in (*sorted(results.items()), ("all", every)):
        size = sum(each.size for each in own) / 1e6
        seconds = sum(sum(each.seconds.values()) for each in own)
        failed = sum(bool(each.failures) for each in own)
        print(f"{kind:<12}{len(own):>8}{size:>8.1f}{seconds:>8.1f}{failed:>8}")
    print("slowest:")
    for each in sorted(every, key=lambda each: -sum(each.seconds.values()))[:SHOWN]:
        spent = ", ".join(f"{reader} {s:.1f}" for reader, s in each.seconds.items() if s >= 0.1)
        print(
            f"{sum(each.seconds.values()):>6.1f} s {each.size // 1000:>6} kB {each.path} ({spent})"
        )
    print("most memory:")
    for each in sorted(every, key=lambda each: -each.megabytes)[:SHOWN]:
        print(f"{each.megabytes:>5.0f} MB {each.size // 1000:>6} kB {each.path}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--megabytes", type=float, default=10, help="to read of each language")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    logging.disable(logging.WARNING)  # Packages ship broken manifests as fixtures.
    results = read_all(sample(args.folders, args.megabytes * 1e6, args.seed))
    report(results)
    raise SystemExit(any(each.failures for own in results.values() for each in own))


if __name__ == "__main__":
    main()
