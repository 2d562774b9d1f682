"""Change coupling: the files that usually change together with some given files.

Partners with strong co-change come first. Most files have few of those, so the rest are ranked by
weaker signals: recent co-change, activity, location, shared identifiers and calls.
"""

import math
import string
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from posixpath import dirname
from typing import NamedTuple

from greplica_git.retrieve.target import relative
from greplica_git.schema.results import Coupled, Partner
from greplica_git.store.index.history import History, Tally
from greplica_git.text.paths import is_generated, is_source, is_test, role, stem, upwards
from greplica_git.workspace import Workspace

_READ = 400_000  # Bytes of each file.
_NAME = (string.ascii_letters + string.digits + "_").encode()
_SEPARATORS = bytes(byte if byte in _NAME else ord(" ") for byte in range(256))
_USUAL_SUPPORT = 3
_USUAL_CONFIDENCE = 0.5
_COMPARED = 30  # Files that are read, to compare their vocabulary.
_LEAST_SHARED = 10  # Names that a file with no commit in common must share.
# Log-odds for each hint; `benchmarks.coupling` measures a change to them.
_SHARE, _ACTIVITY, _COSINE, _NOT_CODE = 0.74, 0.18, 0.81, -1.5


class Hints(NamedTuple):
    """The log-odds weights that depend on the roles (source or test) of two files."""

    step: float
    namesake: float
    calls: float


_PEERS = Hints(step=-0.48, namesake=0.24, calls=0.08)
_TEST_AND_SOURCE = Hints(step=-0.17, namesake=0.44, calls=0.47)  # Tests often live far away.


class Words(NamedTuple):
    """The identifiers that some files use, and those that they define."""

    used: set[bytes]
    defined: set[bytes]

    @classmethod
    def of(cls, sources: Iterable[bytes | None], symbols: Iterable[str]) -> "Words":
        words = {
            w for data in sources for w in (data or b"")[:_READ].translate(_SEPARATORS).split()
        }
        return cls(
            {word for word in words if len(word) > 2 and not word[:1].isdigit()},
            {name.rpartition(".")[2].encode(errors="replace") for name in symbols},
        )


class Likeness(NamedTuple):
    """The similarity of two files' identifiers."""

    cosine: float
    calls: float  # How much each uses what the other defines, on a log scale.
    shared: int  # Names that the two have, and most of the others have not.


def likeness(own: Words, others: dict[str, Words]) -> dict[str, Likeness]:
    """Compare each of `others` with `own`, weighting an identifier by its rarity among all."""
    uses, definitions = Counter(own.used), Counter(own.defined)
    for words in others.values():
        uses.update(words.used)
        definitions.update(words.defined)
    total = len(others) + 1
    # A name that only one file has can be shared with none, and would only dilute that file.
    weight = {name: math.log(total / n) ** 2 for name, n in uses.items() if n > 1}

    def mass(names: set[bytes]) -> float:
        return math.fsum(map(weight.__getitem__, names & weight.keys()))

    def calls(user: Words, owner: Words) -> float:
        names = user.used & owner.defined - user.defined
        return math.log1p(math.fsum(definitions[n] ** -2 * uses[n] ** -0.5 for n in names))

    own_mass = mass(own.used)
    found = {}
    for path, words in others.items():
        both = own.used & words.used
        found[path] = Likeness(
            mass(both) / (math.sqrt(own_mass * mass(words.used)) or 1),
            calls(own, words) + calls(words, own),
            sum(2 * uses[name] <= total for name in both),
        )
    return found


class Candidate(NamedTuple):
    """A possible co-change partner, with its association figures."""

    file: str
    given: str  # The given file that it follows most closely; the figures are of that pair.
    support: int
    confidence: float
    lift: float
    odds: float  # From history and paths alone.


_NEVER = Tally(0, 0)
_UNREAD = Likeness(cosine=0.1, calls=0, shared=0)


def coupled(ws: Workspace, given: Sequence[str], limit: int) -> Coupled:
    """Return the files likeliest to change with `given`, which may be former paths."""
    files = [ws.tree.spelled(relative(ws.repo.root, file)) for file in given]
    with ws.store.read() as index:
        found = sorted(candidates(index.history, files), key=lambda candidate: -candidate.odds)
        compared = [candidate.file for candidate in found if _is_code(candidate.file)][:_COMPARED]
        symbols = index.history.symbols([*files, *compared])

    def words(*paths: str) -> Words:
        defined = (name for path in paths for name in symbols.get(path, ()))
        return Words.of(map(ws.tree.read, paths), defined)

    alike = likeness(words(*files), {path: words(path) for path in compared})
    return {"partners": [_shown(c) for c in _best(found, alike, ws.tree.read, limit)]}


def candidates(history: History, files: Sequence[str]) -> list[Candidate]:
    """Return the files that ever changed with `files`, and the neighbours of `files`."""
    together: dict[str, dict[str, Tally]] = {}
    for path in files:
        number, now = history.file(path)
        together[now] = history.together(number)
    paths = {other for partners in together.values() for other in partners}
    for given, partners in together.items():
        if partners and _is_code(given):
            paths.update(_neighbours(history, given))
    paths = {path for path in paths if path not in together and not is_generated(path)}
    alone, total = history.alone(paths), history.size()
    return [_candidate(path, together, alone.get(path, _NEVER), total) for path in sorted(paths)]


def _best(
    found: list[Candidate],
    alike: dict[str, Likeness],
    read: Callable[[str], bytes | None],
    limit: int,
) -> list[Candidate]:
    """Return the best candidates that are still in the working tree."""

    def order(candidate: Candidate) -> tuple[float, float]:
        # A file that is in most commits anyway is less of a partner than its confidence says.
        beyond_chance = candidate.confidence * (1 - 0.5 / max(candidate.lift, 0.5))
        is_usual = candidate.support >= _USUAL_SUPPORT and candidate.confidence >= _USUAL_CONFIDENCE
        cosine, calls, _ = alike.get(candidate.file, _UNREAD)
        odds = candidate.odds + _COSINE * math.log(cosine + 0.02)
        odds += _hints(candidate.file, candidate.given).calls * calls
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


def _neighbours(history: History, path: str) -> list[str]:
    """Return files of the same role within one folder step, and the namesake test or source."""
    nearby, name = history.live_inside(dirname(dirname(path)) or "."), stem(path)
    namesakes = [
        other for other in history.live_inside(".") if name in other and stem(other) == name
    ]
    return [
        *(other for other in nearby if _steps(path, other) <= 1 and role(other) == role(path)),
        *(other for other in namesakes if _hints(path, other) is _TEST_AND_SOURCE),
    ]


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
        + max(_by_place(path, other) for other in together)
        + _NOT_CODE * (not _is_code(path))
    )
    lift = confidence * total / alone.commits if support else 0.0
    return Candidate(path, given, support, confidence, lift, odds)


def _is_code(path: str) -> bool:
    return is_source(path) or is_test(path)


def _hints(a: str, b: str) -> Hints:
    return _TEST_AND_SOURCE if {role(a), role(b)} == {"source", "test"} else _PEERS


def _by_place(a: str, b: str) -> float:
    """Return the log-odds that two files gain from nearby folders and a shared stem."""
    hints = _hints(a, b)
    return hints.step * min(4, _steps(a, b)) + hints.namesake * (stem(a) == stem(b))


def _steps(a: str, b: str) -> int:
    """Return the distance between two files' folders in the directory tree."""
    return len({*upwards(dirname(a))} ^ {*upwards(dirname(b))})


def _shown(candidate: Candidate) -> Partner:
    return {
        "file": candidate.file,
        "support": candidate.support,
        "confidence": round(candidate.confidence, 3),
        "lift": round(candidate.lift, 2),
        "with": candidate.given,
    }
