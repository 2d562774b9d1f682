"""The guard over a whole change set: which earlier fixes and reverts it undoes."""

from collections.abc import Collection

from greplica_git.check.undone import FixGuard, GuardVerdict, sort_by_severity
from greplica_git.history.blame.file_blame import BlameReader, Owners
from greplica_git.history.change_set import ChangeSet
from greplica_git.history.file_change import EditedFile
from greplica_git.text.paths import is_source


def judge_fixes(changes: ChangeSet) -> GuardVerdict:
    """Return what a change does to earlier fixes and reverts.

    Uncommitted work is also held to the fixes that its own branch made.
    """
    verdict = _judge(changes)
    if changes.tip or (head := changes.ws.tree.head) in (None, changes.base):
        return verdict
    both = (*_judge(ChangeSet(changes.ws, head)).undone, *verdict.undone)
    return verdict._replace(undone=sort_by_severity({one["commit"]: one for one in both}.values()))


def _judge(changes: ChangeSet) -> GuardVerdict:
    if not (changes.base and (edits := changes.code_edits)):
        return GuardVerdict([], [])
    history = BlameReader(changes.ws)
    # All files at once, since history is read a single time for those that need it.
    edited = {c.old_path: c.disturbed_lines() for c in edits if is_source(c.old_path)}
    asked = {path: set(lines) for path, lines in edited.items() if lines}
    known = history.exact_blame(changes.before, asked)

    def blame(change: EditedFile, wanted: Collection[int]) -> Owners:
        path = change.old_path
        if path not in known or any(known[path][at] is None for at in set(wanted) - asked[path]):
            asked.setdefault(path, set()).update(wanted)
            known[path] = (
                history.exact_blame(changes.before, {path: asked[path]})[path] if change.old else []
            )
        return known[path]

    return FixGuard(changes.ws, history, changes.base, changes.before.read, blame).judge(edits)
