"""Deciding which recorded skips still apply to a tree, and listing them for results."""

from collections.abc import Iterable

from greplica_git.code.tree import Tree
from greplica_git.schema.results import SkippedFile
from greplica_git.store.skips import MINING, Skip


def is_current(tree: Tree, skip: Skip) -> bool:
    """Return whether a skip still applies: same file version, and no sign it is readable now."""
    if skip.kind != "file":
        return True
    if not (version := tree.version(skip.subject)):
        return False
    if not skip.version:
        return skip[:4] in tree.skips.met  # Looking it up has just tried to open it again.
    return skip.version in version.ids and (skip.step == MINING or not skip.is_outdated)


def list_skipped_files(skips: Iterable[Skip]) -> list[SkippedFile]:
    """Return each skipped file once, with the first reason."""
    reasons: dict[str, str] = {}
    for skip in skips:
        if skip.kind == "file":
            reasons.setdefault(skip.subject, skip.reason)
    return [{"file": file, "reason": reason} for file, reason in sorted(reasons.items())]
