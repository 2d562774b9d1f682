"""Change coupling: the files that usually change together with some given files.

Partners with strong co-change come first. Most files have few of those, so the rest are ranked by
weaker signals: recent co-change, activity, location, shared identifiers and calls.
"""

import math
import string
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from posixpath import dirname
from typing import NamedTuple

from greplica_git.code.workspace import Workspace
from greplica_git.history.cochange import confidence_and_lift
from greplica_git.retrieve.target import relative
from greplica_git.schema.results import CoupledResult, Partner
from greplica_git.store.index.commit_queries import CommitTally, HistoryQueries
from greplica_git.text.paths import is_generated, is_source, is_test, role, stem, upwards

Together = dict[str, dict[str, CommitTally]]  # Shared commits, by given file and then by partner.

_MAX_FILE_BYTES = 400_000
_IDENTIFIER_BYTES = (string.ascii_letters + string.digits + "_").encode()
_SEPARATORS = bytes(byte if byte in _IDENTIFIER_BYTES else ord(" ") for byte in range(256))
_MIN_SUPPORT, _MIN_CONFIDENCE = 3, 0.5
_MAX_FILES_COMPARED = 30  # Files that are read, to compare their vocabulary.
_MIN_SHARED_NAMES = 10  # Names that a file with no commit in common must share.
# Log-odds for each hint; `benchmarks.coupling` measures a change to them.
_CO_CHANGE_WEIGHT, _ACTIVITY_WEIGHT, _COSINE_WEIGHT, _NOT_CODE_WEIGHT = 0.74, 0.18, 0.81, -1.5


class RoleWeights(NamedTuple):
    """The log-odds weights that depend on the roles (source or test) of two files."""

    step: float
    namesake: float
    calls: float


_PEERS = RoleWeights(step=-0.48, namesake=0.24, calls=0.08)
_TEST_AND_SOURCE = RoleWeights(step=-0.17, namesake=0.44, calls=0.47)  # Tests often live far away.


class Vocabulary(NamedTuple):
    """The identifiers that some files use, and those that they define."""

    used: set[bytes]
    defined: set[bytes]


class Similarity(NamedTuple):
    """The similarity of two files' identifiers."""

    cosine: float
    calls: float  # How much each uses what the other defines, on a log scale.
    shared: int  # Names that the two have, and most of the others have not.


def similarities(own: Vocabulary, others: dict[str, Vocabulary]) -> dict[str, Similarity]:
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

    def calls(user: Vocabulary, owner: Vocabulary) -> float:
        names = user.used & owner.defined - user.defined
        return math.log1p(math.fsum(definitions[n] ** -2 * uses[n] ** -0.5 for n in names))

    own_mass = mass(own.used)
    found = {}
    for path, words in others.items():
        both = own.used & words.used
        found[path] = Similarity(
            mass(both) / (math.sqrt(own_mass * mass(words.used)) or 1),
            calls(own, words) + calls(words, own),
            sum(2 * uses[name] <= total for name in both),
        )
    return found


class CoupledFile(NamedTuple):
    """A possible co-change partner, with its association figures."""

    file: str
    given: str  # The given file that it follows most closely; the figures are of that pair.
    support: int
    confidence: float
    lift: float
    odds: float  # From history and paths alone.


_NO_COMMITS = CommitTally(0, 0)
_DEFAULT_SIMILARITY = Similarity(cosine=0.1, calls=0, shared=0)


def coupled(ws: Workspace, given: Sequence[str], limit: int) -> CoupledResult:
    """Return the files likeliest to change with `given`, which may be former paths."""
    files = [ws.tree.git_spelling(relative(ws.repo.root, file)) for file in given]
    with ws.store.read() as index:
        found = sorted(candidates(index.history, files), key=lambda candidate: -candidate.odds)
        compared = [each.file for each in found if _is_code(each.file)][:_MAX_FILES_COMPARED]
        symbols = index.history.symbols([*files, *compared])

    def vocabulary(*paths: str) -> Vocabulary:
        sources = ((ws.tree.read(path) or b"")[:_MAX_FILE_BYTES] for path in paths)
        words = {word for data in sources for word in data.translate(_SEPARATORS).split()}
        defined = (name for path in paths for name in symbols.get(path, ()))
        return Vocabulary(
            {word for word in words if len(word) > 2 and not word[:1].isdigit()},
            {name.rpartition(".")[2].encode(errors="replace") for name in defined},
        )

    alike = similarities(vocabulary(*files), {path: vocabulary(path) for path in compared})
    present = (each for each in _ranked(found, alike) if ws.tree.read(each.file) is not None)
    return {"partners": [*map(_as_partner, islice(present, limit))]}


def candidates(history: HistoryQueries, files: Sequence[str]) -> list[CoupledFile]:
    """Return the files that ever changed with `files`, and the neighbours of `files`."""
    together: Together = {}
    for path in files:
        number, now = history.find_file(path)
        together[now] = history.cochanges(number)
    paths = {other for partners in together.values() for other in partners}
    for given, partners in together.items():
        if partners and _is_code(given):
            paths.update(_neighbours(history, given))
    paths = {path for path in paths if path not in together and not is_generated(path)}
    alone, total = history.tally_commits(paths), history.count_commits()
    return [_candidate(p, together, alone.get(p, _NO_COMMITS), total) for p in sorted(paths)]


def _ranked(found: list[CoupledFile], alike: dict[str, Similarity]) -> Iterator[CoupledFile]:
    """Yield the candidates that share a commit, a call or enough names, best first."""

    def order(candidate: CoupledFile) -> tuple[float, float]:
        # A file that is in most commits anyway is less of a partner than its confidence says.
        beyond_chance = candidate.confidence * (1 - 0.5 / max(candidate.lift, 0.5))
        is_usual = candidate.support >= _MIN_SUPPORT and candidate.confidence >= _MIN_CONFIDENCE
        cosine, calls, _ = alike.get(candidate.file, _DEFAULT_SIMILARITY)
        odds = candidate.odds + _COSINE_WEIGHT * math.log(cosine + 0.02)
        odds += _role_weights(candidate.file, candidate.given).calls * calls
        return beyond_chance * is_usual, odds

    for candidate in sorted(found, key=order, reverse=True):
        _, calls, shared = alike.get(candidate.file, _DEFAULT_SIMILARITY)
        if candidate.support or shared >= _MIN_SHARED_NAMES or calls > 0:
            yield candidate


def _neighbours(history: HistoryQueries, path: str) -> Iterator[str]:
    """Yield files of the same role within one folder step, and the namesake test or source."""
    for other in history.live_files_under(dirname(dirname(path)) or "."):
        if _folder_distance(path, other) <= 1 and role(other) == role(path):
            yield other
    name = stem(path)
    for other in history.live_files_under("."):
        if name in other and stem(other) == name and _role_weights(path, other) is _TEST_AND_SOURCE:
            yield other


def _candidate(path: str, together: Together, alone: CommitTally, total: int) -> CoupledFile:
    def figures(given: str) -> tuple[float, int, float, str]:
        both, own = (together[given].get(file, _NO_COMMITS) for file in (path, given))
        share = both.weight / (own.weight + 0.5)
        return both.commits / (own.commits + 2), both.commits, share, given

    pairs = [figures(given) for given in together]
    _, support, _, given = max(pairs)
    own = together[given].get(given, _NO_COMMITS)
    confidence, lift = confidence_and_lift(support, own.commits, alone.commits, total)
    odds = (
        _CO_CHANGE_WEIGHT * math.log(sum(share for _, _, share, _ in pairs) + 0.02)
        + _ACTIVITY_WEIGHT * math.log(alone.weight + 0.1)
        + max(_location_odds(path, other) for other in together)
        + _NOT_CODE_WEIGHT * (not _is_code(path))
    )
    return CoupledFile(path, given, support, confidence, lift, odds)


def _is_code(path: str) -> bool:
    return is_source(path) or is_test(path)


def _role_weights(a: str, b: str) -> RoleWeights:
    return _TEST_AND_SOURCE if {role(a), role(b)} == {"source", "test"} else _PEERS


def _location_odds(a: str, b: str) -> float:
    """Return the log-odds that two files gain from nearby folders and a shared stem."""
    hints = _role_weights(a, b)
    return hints.step * min(4, _folder_distance(a, b)) + hints.namesake * (stem(a) == stem(b))


def _folder_distance(a: str, b: str) -> int:
    return len({*upwards(dirname(a))} ^ {*upwards(dirname(b))})


def _as_partner(candidate: CoupledFile) -> Partner:
    return {
        "file": candidate.file,
        "support": candidate.support,
        "confidence": round(candidate.confidence, 3),
        "lift": round(candidate.lift, 2),
        "with": candidate.given,
    }
