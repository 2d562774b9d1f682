"""What usually changes with some files.

Partners that history makes plain come first. Most files have few of those, so the rest are
ranked by all that hints at the next change: recent co-change, activity, place, vocabulary and use.
"""

import json
import math
import sqlite3
from collections.abc import Callable, Sequence
from posixpath import dirname
from typing import NamedTuple

from greplica_git.retrieve.likeness import Likeness, Words, likeness
from greplica_git.retrieve.target import relative
from greplica_git.schema.objects import Json
from greplica_git.store.fulltext import AMONG
from greplica_git.text.paths import is_generated, is_source, stem, upwards
from greplica_git.workspace import Workspace

_USUAL_SUPPORT = 3
_USUAL_CONFIDENCE = 0.5
_COMPARED = 30  # Files that are read, to compare their vocabulary.
_LEAST_SHARED = 10  # Names that a file with no commit in common must share.
_UNREAD = Likeness(cosine=0.1, calls=0, shared=0)
# Log-odds for each hint; `benchmarks.coupling` measures a change to them.
_SHARE, _ACTIVITY, _STEP, _NAMESAKE, _NOT_SOURCE = 0.56, 0.1, -0.38, 0.1, -1.5
_COSINE, _CALLS = 0.86, 0.15

# A commit counts for less as it ages and as it widens.
_WEIGHT = "500.0 / ((100 + (SELECT max(n) FROM commits) - c.n) * (3 + c.size))"
_TOGETHER = f"""
    SELECT f.path, count(*), sum({_WEIGHT})
    FROM changes own JOIN commits c ON c.n = own.commit_n
    JOIN changes other ON other.commit_n = c.n JOIN files f ON f.n = other.file
    WHERE own.file = :file AND NOT c.noise AND (f.alive OR f.n = :file) GROUP BY f.n
"""
_ALONE = f"""
    SELECT f.path, count(*), sum({_WEIGHT})
    FROM json_each(?) wanted CROSS JOIN files f ON f.path = wanted.value
    CROSS JOIN changes ON changes.file = f.n CROSS JOIN commits c ON c.n = changes.commit_n
    WHERE NOT c.noise GROUP BY f.n
"""
_SYMBOLS = f"SELECT path, symbols FROM files WHERE path {AMONG}"
_FILE = """
    SELECT n, path FROM files WHERE n = coalesce(
        (SELECT n FROM files WHERE path = :path AND alive),
        (SELECT file FROM renames WHERE old = :path),
        (SELECT n FROM files WHERE path = :path)
    )
"""


class Tally(NamedTuple):
    commits: int
    weight: float


class Candidate(NamedTuple):
    file: str
    given: str  # The given file that it follows most closely; the figures are of that pair.
    support: int
    confidence: float
    lift: float
    odds: float  # From history and paths alone.


_NEVER = Tally(0, 0)


def coupled(ws: Workspace, given: Sequence[str], limit: int) -> Json:
    """`given` are paths as they are or as they once were."""
    files = [ws.tree.spelled(relative(ws.repo.root, file)) for file in given]
    with ws.store.read() as view:
        found = sorted(candidates(view.index, files), key=lambda candidate: -candidate.odds)
        sources = [candidate.file for candidate in found if is_source(candidate.file)][:_COMPARED]
        symbols = dict(view.index.execute(_SYMBOLS, [json.dumps([*files, *sources])]))

    def words(*paths: str) -> Words:
        defined = "\n".join(symbols.get(path) or "" for path in paths)
        return Words.of(map(ws.tree.read, paths), defined.split("\n"))

    alike = likeness(words(*files), {path: words(path) for path in sources})
    return {"partners": [_shown(c) for c in _best(found, alike, ws.tree.read, limit)]}


def file_number(db: sqlite3.Connection, path: str) -> tuple[int, str] | None:
    """The index's number and latest path for a file, by any path that it has had."""
    row: tuple[int, str] | None = db.execute(_FILE, {"path": path}).fetchone()
    return row


def candidates(db: sqlite3.Connection, files: Sequence[str]) -> list[Candidate]:
    """The files that ever changed with the given ones, and their neighbours."""
    together: dict[str, dict[str, Tally]] = {}
    for path in files:
        number, now = file_number(db, path) or (None, path)
        rows = db.execute(_TOGETHER, {"file": number})
        together[now] = {other: Tally(*tally) for other, *tally in rows}
    paths = {other for partners in together.values() for other in partners}
    for given, partners in together.items():
        if partners and is_source(given):
            paths.update(_neighbours(db, given))
    paths = {path for path in paths if path not in together and not is_generated(path)}
    alone = {path: Tally(*tally) for path, *tally in db.execute(_ALONE, [json.dumps([*paths])])}
    (total,) = db.execute("SELECT count(*) FROM commits WHERE NOT noise AND size").fetchone()
    return [_candidate(path, together, alone.get(path, _NEVER), total) for path in sorted(paths)]


def _best(
    found: list[Candidate],
    alike: dict[str, Likeness],
    read: Callable[[str], bytes | None],
    limit: int,
) -> list[Candidate]:
    """The best candidates that are still in the working tree."""

    def order(candidate: Candidate) -> tuple[float, float]:
        # A file that is in most commits anyway is less of a partner than its confidence says.
        beyond_chance = candidate.confidence * (1 - 0.5 / max(candidate.lift, 0.5))
        is_usual = candidate.support >= _USUAL_SUPPORT and candidate.confidence >= _USUAL_CONFIDENCE
        cosine, calls, _ = alike.get(candidate.file, _UNREAD)
        odds = candidate.odds + _COSINE * math.log(cosine + 0.02) + _CALLS * calls
        return beyond_chance * is_usual, odds

    best: list[Candidate] = []
    for candidate in sorted(found, key=order, reverse=True):
        _, calls, shared = alike.get(candidate.file, _UNREAD)
        if len(best) == limit:
            break
        if (candidate.support or shared >= _LEAST_SHARED or calls > 0) and read(
            candidate.file
        ) is not None:
            best.append(candidate)
    return best


def _neighbours(db: sqlite3.Connection, path: str) -> list[str]:
    """The source files in a file's folder, and one step above or below it."""
    above = dirname(dirname(path))
    prefix = f"{above}/" if above else ""
    query = "SELECT path FROM files WHERE alive AND path > ?1 AND path < ?1 || char(1114111)"
    return [p for (p,) in db.execute(query, [prefix]) if _steps(path, p) <= 1 and is_source(p)]


def _candidate(
    path: str, together: dict[str, dict[str, Tally]], alone: Tally, total: int
) -> Candidate:
    def figures(given: str) -> tuple[float, int, float, str]:
        both, own = (together[given].get(file, _NEVER) for file in (path, given))
        share = both.weight / (own.weight + 0.5)
        return both.commits / (own.commits + 2), both.commits, share, given

    pairs = [figures(given) for given in together]
    _, support, _, given = max(pairs)
    confidence = support / together[given][given].commits if support else 0.0
    odds = (
        _SHARE * math.log(sum(share for _, _, share, _ in pairs) + 0.02)
        + _ACTIVITY * math.log(alone.weight + 0.1)
        + _STEP * min(4, *(_steps(path, other) for other in together))
        + _NAMESAKE * any(stem(path) == stem(other) for other in together)
        + _NOT_SOURCE * (not is_source(path))
    )
    lift = confidence * total / alone.commits if support else 0.0
    return Candidate(path, given, support, confidence, lift, odds)


def _steps(a: str, b: str) -> int:
    """From one file's folder to the other's."""
    return len({*upwards(dirname(a))} ^ {*upwards(dirname(b))})


def _shown(candidate: Candidate) -> Json:
    return {
        "file": candidate.file,
        "support": candidate.support,
        "confidence": round(candidate.confidence, 3),
        "lift": round(candidate.lift, 2),
        "with": candidate.given,
    }
