"""Hidden coupling: two files with unrelated names that nearly always change together."""

from collections import Counter
from collections.abc import Callable
from posixpath import dirname
from typing import NamedTuple

from greplica_git.history.cochange import CoChanges, g_statistic
from greplica_git.ingest.structure.evidence import CommitFiles
from greplica_git.ingest.structure.flat_folders import ENTRY_POINTS
from greplica_git.schema.objects import Claim, Edge, digest, edge
from greplica_git.text.paths import is_product, is_sample, role, stem

_MAX_COMMIT_FILES = 12  # Files that could be coupled. A wider commit is a sweep.
_MIN_SUPPORT_COMMITS = 5
_MIN_CONFIDENCE = 0.7
_MAX_CLAIMS = 12
_MAX_CLAIMS_PER_FILE = 2
_HEADERS = (".d.ts", ".h", ".hh", ".hpp", ".pyi")
_MAX_EVIDENCE_COMMITS = 3  # The latest commits.


class FileCoupling(NamedTuple):
    file: str
    partner: str  # Nearly every change to `file` changed this too.
    together: list[str]  # Commits, oldest first.
    changes: int  # Of `file`.


def find_couplings(history: list[CommitFiles]) -> list[FileCoupling]:
    """Return the strongest hidden couplings, limited in all and for each file."""
    baskets = [
        [path for path in change.files if role(path) in ("source", "other") and not is_sample(path)]
        for change in history
    ]
    together = CoChanges.from_baskets(baskets)
    ties = together.ties(widest=_MAX_COMMIT_FILES, least=_MIN_SUPPORT_COMMITS, total=len(history))
    commits, ranked = together.commits, []
    for pair, both in ties.items():
        if _is_hidden(*pair):
            file, partner = sorted(pair, key=lambda path: len(commits[path]))
            own, others = together.counts(pair)
            # A file that is in many commits anyway is everything's partner, and that is no news.
            mutual = both / others >= 1 - _MIN_CONFIDENCE or others < len(history) / 20
            if both / (own + 1) >= _MIN_CONFIDENCE and mutual:
                ranked.append((-g_statistic(both, own, others, len(history)), file, partner))
    found = []
    uses: Counter[str] = Counter()
    for _, file, partner in sorted(ranked):
        if max(uses[file], uses[partner]) < _MAX_CLAIMS_PER_FILE:
            uses.update((file, partner))
            shared = [history[n].commit for n in sorted(commits[file] & commits[partner])]
            found.append(FileCoupling(file, partner, shared, len(commits[file])))
    return found[:_MAX_CLAIMS]


def _is_hidden(a: str, b: str) -> bool:
    """Return whether one is code, and neither is the other's header, variant or entry point."""
    is_namesake = stem(a).partition("_")[0] == stem(b).partition("_")[0]
    if dirname(a) == dirname(b):
        is_plain = is_namesake or not ENTRY_POINTS.isdisjoint((stem(a), stem(b)))
    else:
        is_plain = is_namesake and (a.endswith(_HEADERS) or b.endswith(_HEADERS))
    return (is_product(a) or is_product(b)) and not is_plain


def make_claim(coupling: FileCoupling) -> Claim:
    file, partner, together, changes = coupling
    # Anchored to the files themselves, it would go stale at each edit that it is meant to inform.
    folders = sorted({dirname(file), dirname(partner)} - {""})
    return {
        "id": f"claim.coupling.{digest(*sorted((file, partner)))}",
        "kind": "insight",
        "text": (
            f"`{file}` usually changes together with `{partner}`: "
            f"{len(together)} of its {changes} commits changed both."
        ),
        "truth": "source_verified",
        "intent": "unknown",
        "origin": "mined",
        "code_anchors": [{"file": folder} for folder in folders],
        "explains": True,  # It is a constraint on whoever changes the file.
    }


def evidence_edges(
    coupling: FileCoupling, claim_id: str, source_id: Callable[[str], str]
) -> list[Edge]:
    reason = {"reason": "This commit changed both files."}
    return [
        edge("evidenced_by", ("claim", claim_id), ("source", source_id(commit)), reason)
        for commit in coupling.together[-_MAX_EVIDENCE_COMMITS:]
    ]
