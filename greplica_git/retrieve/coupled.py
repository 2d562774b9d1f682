"""Change coupling: the files that usually change together with some given files.

Usual partners come first. Most files have few commits, so counts alone would rank the rest badly.
Recent and small commits count for more, and so do a partner's activity, its place, its name and
the identifiers that the two share.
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
from greplica_git.text.terms import stems

Together = dict[str, dict[str, CommitTally]]  # Shared commits, by given file and then by partner.

_MAX_FILE_BYTES = 400_000
_IDENTIFIER_BYTES = (string.ascii_letters + string.digits + "_").encode()
_SEPARATORS = bytes(byte if byte in _IDENTIFIER_BYTES else ord(" ") for byte in range(256))
_MIN_SUPPORT, _MIN_CONFIDENCE = 3, 0.5  # Of a usual partner.
_MAX_FILES_COMPARED = 30  # Files that are read, to compare their vocabulary.
_MIN_SHARED_NAMES = 10  # Names that a file with no commit in common must share.
# Log-odds for each hint; `benchmarks.coupling` measures a change to them.
_CO_CHANGE_WEIGHT, _ACTIVITY_WEIGHT, _COSINE_WEIGHT = 0.84, 0.4, 0.73
_FOLDER_STEP_WEIGHT, _NAME_WEIGHT, _TEST_AND_SOURCE_WEIGHT = -0.32, 1.1, 0.93


class Vocabulary(NamedTuple):
    """The identifiers that some files use, and those that they define."""

    used: set[bytes]
    defined: set[bytes]


class Similarity(NamedTuple):
    """The similarity of two files' identifiers."""

    cosine: float
    is_related: bool  # One uses what the other defines, or they share many uncommon names.


def similarities(own: Vocabulary, others: dict[str, Vocabulary]) -> dict[str, Similarity]:
    """Compare each of `others` with `own`, weighting an identifier by its rarity among all."""
    uses = Counter(own.used)
    for words in others.values():
        uses.update(words.used)
    total = len(others) + 1
    # A name that only one file has can be shared with none, and would only dilute that file.
    weight = {name: math.log(total / n) ** 2 for name, n in uses.items() if n > 1}

    def mass(names: set[bytes]) -> float:
        return math.fsum(map(weight.__getitem__, names & weight.keys()))

    own_mass = mass(own.used)
    found = {}
    for path, words in others.items():
        both = own.used & words.used
        calls = (own.defined ^ words.defined) & both
        shared = sum(2 * uses[name] <= total for name in both)
        cosine = mass(both) / (math.sqrt(own_mass * mass(words.used)) or 1)
        found[path] = Similarity(cosine, bool(calls) or shared >= _MIN_SHARED_NAMES)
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
_DEFAULT_SIMILARITY = Similarity(cosine=0.1, is_related=False)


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
        cosine = alike.get(candidate.file, _DEFAULT_SIMILARITY).cosine
        return beyond_chance * is_usual, candidate.odds + _COSINE_WEIGHT * math.log(cosine + 0.02)

    for candidate in sorted(found, key=order, reverse=True):
        if candidate.support or alike.get(candidate.file, _DEFAULT_SIMILARITY).is_related:
            yield candidate


def _neighbours(history: HistoryQueries, path: str) -> Iterator[str]:
    """Yield files of the same role within one folder step, and the namesake test or source."""
    for other in history.live_files_under(dirname(dirname(path)) or "."):
        if _folder_distance(path, other) <= 1 and role(other) == role(path):
            yield other
    name = stem(path)
    for other in history.live_files_under("."):
        if name in other and stem(other) == name and _is_test_and_source(path, other):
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
    )
    return CoupledFile(path, given, support, confidence, lift, odds)


def _is_code(path: str) -> bool:
    return is_source(path) or is_test(path)


def _is_test_and_source(a: str, b: str) -> bool:
    return {role(a), role(b)} == {"source", "test"}


def _location_odds(partner: str, given: str) -> float:
    """Return the log-odds that a partner gains from its folder, its name and its role."""
    own, other = ({*stems(stem(path))} for path in (partner, given))
    # A changelog or a manual is as near to one file as to another.
    steps = min(4, _folder_distance(partner, given)) if _is_code(partner) else 0
    return (
        _FOLDER_STEP_WEIGHT * steps
        + _NAME_WEIGHT * len(own & other) / (len(own | other) or 1)
        + _TEST_AND_SOURCE_WEIGHT * _is_test_and_source(partner, given)
    )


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
