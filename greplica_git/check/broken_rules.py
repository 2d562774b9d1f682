"""The approved rules whose checks a change or an edit breaks, as findings."""

from collections.abc import Iterator
from functools import cache, partial

from greplica_git.code.workspace import Workspace
from greplica_git.enforcement.violations import ChangedPath, Violation, ViolationFinder, usable
from greplica_git.git import trees
from greplica_git.git.blobs import BlobReader
from greplica_git.history.change_set import ChangeSet
from greplica_git.history.file_change import EditedFile
from greplica_git.schema.objects import StoredClaim
from greplica_git.schema.results import Finding
from greplica_git.schema.ruling_state import with_reason
from greplica_git.text.escaping import code

_MAX_OTHER_FILES = 100


def in_change(changes: ChangeSet, rules: list[StoredClaim]) -> Iterator[Finding]:
    differing = filter(changes.differs, changes.files)
    files = [ChangedPath(f.path, f.source, partial(changes.edited, f)) for f in differing]
    with ViolationFinder(changes.ws) as finder:
        for rule, check in usable(rules):
            yield from (_finding(rule, each) for each in finder.violations(check, files))


def in_edits(
    ws: Workspace, rules: list[StoredClaim], edits: list[EditedFile], blobs: BlobReader
) -> Iterator[Finding]:
    """Yield the forbidden code that edits add, unless an earlier edit has cut it from elsewhere."""
    by_path = {edit.path: edit for edit in edits}

    @cache
    def since_head(path: str) -> EditedFile:
        now = by_path[path].after if path in by_path else ws.tree.read(path)
        return EditedFile(path, blobs.committed(path) or b"", now or b"")

    @cache
    def uncommitted() -> list[ChangedPath]:
        changed = trees.changes_since(ws.repo, head, None) if (head := ws.repo.head()) else []
        paths = dict.fromkeys([*by_path, *(file.path for file in changed[:_MAX_OTHER_FILES])])
        return [ChangedPath(path, path, partial(since_head, path)) for path in paths]

    files = [ChangedPath(path, path, partial(by_path.__getitem__, path)) for path in by_path]
    with ViolationFinder(ws) as finder:
        for rule, check in usable(rules):
            if added := finder.added_code(check, files):
                new = finder.added_code(check, uncommitted())
                yield from (_finding(rule, each) for each in added if each in new)


def _finding(rule: StoredClaim, violation: Violation) -> Finding:
    return {
        "kind": "rule_broken",
        "file": violation.file,
        "line": violation.line,
        "message": f"{violation.message}, against the rule {code(rule['id'])}",
        "id": rule["id"],
        "claim_id": rule["id"],
        "quote": with_reason(rule),
    }
