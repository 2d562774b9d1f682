"""A branch's changes for review: a bounded diff, and the tests that it weakened."""

import logging

from greplica_git.code.tree import CommitTree, Tree
from greplica_git.code.workspace import Workspace
from greplica_git.decisions.branch_scope import BranchScope
from greplica_git.git.patches import Patch, new_file_patch, patches
from greplica_git.git.repo import GitError, decode
from greplica_git.git.trees import untracked
from greplica_git.history.fix_tests import find_weakened_tests
from greplica_git.schema.results import BranchDiff, ChangedFile
from greplica_git.text.paths import is_generated, is_shared_memory, is_test
from greplica_git.text.secrets import redact

log = logging.getLogger(__name__)

MAX_FILES = 200
MAX_DIFF_CHARACTERS = 200_000
_UNTRACKED = "@@ Git does not track this file, so its lines are not shown. @@"


def branch_diff(
    ws: Workspace, scope: BranchScope, in_play: set[str], *, diff: bool, with_new: bool
) -> BranchDiff:
    """Return the branch's changes, `in_play` files first. `with_new` adds untracked files."""
    found = _patches(ws, scope, with_new)
    found.sort(key=lambda patch: (patch.file not in in_play, is_generated(patch.file), patch.file))
    files, room = list[ChangedFile](), MAX_DIFF_CHARACTERS
    for patch in found[:MAX_FILES]:
        files.append({"file": patch.file, "added": patch.added, "deleted": patch.deleted})
        if diff:
            text = "\n".join(patch.lines)
            fits = len(text) <= room and not is_generated(patch.file)
            room -= len(text) if fits else 0
            files[-1] |= {
                "diff": redact(text) if fits else "",
                "truncated": patch.truncated or not fits,
            }
    return {
        "base": scope.base,
        "changed_files": len(found),
        "files": files,
        "weakened_tests": find_weakened_tests(ws, _test_versions(ws, scope, found)),
    }


def _patches(ws: Workspace, scope: BranchScope, with_new: bool) -> list[Patch]:
    if not scope.base:
        return []
    try:
        found = patches(ws.repo, scope.base, None if scope.checked_out else scope.tip)
    except GitError as error:
        log.warning("the branch's diff is left out: %s", error)
        return []
    if scope.checked_out and with_new:
        new = [path for path in untracked(ws.repo) if not is_generated(path)][:MAX_FILES]
        sized = (new_file_patch(path, ws.tree.read(path) or b"") for path in new)
        found += [Patch(one.file, one.file, one.added, lines=[_UNTRACKED]) for one in sized]
    return [patch for patch in found if not is_shared_memory(patch.file)]


def _test_versions(
    ws: Workspace, scope: BranchScope, found: list[Patch]
) -> dict[str, tuple[str, str]]:
    """Return the text before and after of each changed file that may hold tests."""
    # Rust keeps tests beside the code.
    tests = [p for p in found if is_test(p.file) or is_test(p.old_file) or p.file.endswith(".rs")]
    if not (tests and scope.base and scope.tip):
        return {}
    before = CommitTree(ws.repo, None, scope.base)
    after = ws.tree if scope.checked_out else CommitTree(ws.repo, None, scope.tip)
    return {p.file: (_text(before, p.old_file), _text(after, p.file)) for p in tests if p.lines}


def _text(tree: Tree, path: str) -> str:
    return decode(tree.read(path) or b"")
