"""Removal of secrets and untracked code from ledger files that are already stored."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from greplica_git.code.tracked import ExcerptPolicy
from greplica_git.code.workspace import Workspace
from greplica_git.schema.objects import MemoryCommit, baselines_of
from greplica_git.store import ledger
from greplica_git.store.ledger_revision import seal_revision, without_secrets
from greplica_git.system.files import resolve_inside


def clean_ledger(
    ws: Workspace, mark: Callable[[MemoryCommit], None] = lambda commit: None
) -> list[str]:
    """Redact secrets and drop untracked code, in this clone's own files and their shared copies.

    Returns the names of the rewritten files. `mark` may modify each memory commit that is not
    shared. An unreadable file is left for the index to report.
    """
    inputs, excerpts = ws.store.scan_inputs(), ExcerptPolicy(ws.tree)
    commits: dict[str, MemoryCommit] = {}
    for name in ledger.list_files(ws.store.ledger):
        with suppress(ledger.UnreadableLedgerFile):
            commits[name] = ledger.read(ws.store.ledger / name)
    cleaned, shared = {n: without_secrets(c) for n, c in commits.items()}, inputs.shared()
    excerpts.withhold(
        baseline
        for name, commit in cleaned.items()
        for baseline in baselines_of(commit)
        # Code that has been committed since is no reason to change a file that the team has.
        if name not in shared or baseline["file"] not in excerpts.files
    )
    for name in cleaned.keys() - shared.keys():
        mark(cleaned[name])
    changed = [name for name in commits if cleaned[name] != commits[name]]
    roots = [each.repo.root for each in ws.worktrees()] if changed else []
    for name in changed:
        commit = seal_revision(commits[name], cleaned[name])
        copies = (resolve_inside(root, ledger.SHARED_FOLDER) / name for root in roots)
        for path in (*filter(Path.exists, copies), ws.store.ledger / name):
            ws.store.rewrite(path, commit)
    return changed
