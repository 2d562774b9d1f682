"""Removing text from a memory commit, which is the only way that a ledger file changes."""

from collections.abc import Container
from copy import deepcopy
from typing import cast

from greplica_git.schema.objects import Json, MemoryCommit, empty_creates
from greplica_git.store import ledger
from greplica_git.store.redaction import redact_baselines, redacted

_REMAINDER_TITLE = "Part of a memory commit"  # The original title may reveal what was removed.


def split(commit: MemoryCommit, claims: Container[str]) -> tuple[MemoryCommit, MemoryCommit]:
    """Split a memory commit in two: the part about `claims`, and the rest.

    The rest keeps the commit's file name. Both keep its time, and so their replay order.
    """
    taken, rest = deepcopy(commit), deepcopy(commit)
    for part, is_wanted in ((taken, True), (rest, False)):
        whole = part["proposal"]["creates"]
        creates = part["proposal"]["creates"] = empty_creates() if is_wanted else whole.copy()
        creates["claims"] = [c for c in whole["claims"] if (c["id"] in claims) == is_wanted]
        creates["edges"] = [
            edge
            for edge in whole["edges"]
            if (edge["from_id"] in claims or edge["to_id"] in claims) == is_wanted
        ]
        part["rulings"] = [r for r in part["rulings"] if (r["claim"] in claims) == is_wanted]
        for table in (part["placements"], part["decisions"]):
            for id in [id for id in table if (id in claims) != is_wanted]:
                del table[id]
        named = referenced_ids(part)
        part["meant"] = {id: version for id, version in part["meant"].items() if id in named}
    if is_empty(taken):
        return ledger.reseal(taken), commit
    sources = commit["proposal"]["creates"]["sources"]
    in_taken = referenced_ids(taken)
    only_taken = in_taken - referenced_ids(rest)
    taken["proposal"]["creates"]["sources"] = [s for s in sources if s["id"] in in_taken]
    rest["proposal"]["creates"]["sources"] = [s for s in sources if s["id"] not in only_taken]
    rest["proposal"] = {"title": _REMAINDER_TITLE, "creates": rest["proposal"]["creates"]}
    taken.pop("was", None)
    return ledger.reseal(taken), seal_revision(commit, rest)


def referenced_ids(commit: MemoryCommit) -> set[str]:
    """Return the ids of the claims that a commit writes or rules on, and of its edges' ends."""
    creates = commit["proposal"]["creates"]
    return {
        *(claim["id"] for claim in creates["claims"]),
        *(ruling["claim"] for ruling in commit["rulings"]),
        *(end for edge in creates["edges"] for end in (edge["from_id"], edge["to_id"])),
    }


def is_empty(commit: MemoryCommit) -> bool:
    return not (commit["rulings"] or any(commit["proposal"]["creates"].values()))


def without_secrets(commit: MemoryCommit) -> MemoryCommit:
    """Return a copy with all currently known secret patterns redacted, and its id unchanged."""
    clean = deepcopy(commit)
    redact_baselines(clean)
    for key in ("proposal", "decisions", "rulings"):
        cast(Json, clean)[key] = redacted(cast(Json, clean)[key])
    return clean


def seal_revision(commit: MemoryCommit, changed: MemoryCommit) -> MemoryCommit:
    """Reseal an edited copy, keeping the original id that other branches and clones know."""
    if changed == commit:
        return commit
    return ledger.reseal(changed | {"was": ledger.identity(commit)})
