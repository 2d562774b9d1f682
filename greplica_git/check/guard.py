"""The guard over a whole change set: which earlier fixes and reverts it undoes."""

from greplica_git.check.undone import FixGuard, sort_by_severity
from greplica_git.history.blame.file_blame import BlameReader
from greplica_git.history.change_set import ChangeSet
from greplica_git.schema.results import UndoneWork
from greplica_git.text.paths import is_source


def undone_by(changes: ChangeSet) -> list[UndoneWork]:
    """Return the fixes that a change set removes and the reverted work that it restores."""
    if not (changes.base and (edits := changes.code_edits)):
        return []
    blame = BlameReader(changes.ws)
    removed = {c.old_path: at for c in edits if is_source(c.old_path) and (at := c.removed_code())}
    known = blame.exact_blame(changes.before, removed)
    owners = {c.path: known[c.old_path] for c in edits if c.old_path in known}
    return FixGuard(changes.ws, blame, changes.base, changes.before.read).undone(edits, owners)


def undone_on_branch(changes: ChangeSet) -> list[UndoneWork]:
    """Return `undone_by`, with any fix that the branch made and its uncommitted work removes."""
    found = undone_by(changes)
    if changes.tip or (head := changes.ws.tree.head) in (None, changes.base):
        return found
    both = (*undone_by(ChangeSet(changes.ws, head)), *found)
    return sort_by_severity({one["commit"]: one for one in both}.values())
