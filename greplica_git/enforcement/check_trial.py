"""Trying a check before it is enforced: what it matches today, and what it would have stopped."""

import time
from functools import cache, partial

from greplica_git.code.workspace import Workspace
from greplica_git.enforcement.code_patterns import PatternFault, is_written_in, may_be_written_in
from greplica_git.enforcement.definition import path_test
from greplica_git.enforcement.violations import ChangedPath, ViolationFinder, excerpt, is_exempt
from greplica_git.git import commits, log, trees
from greplica_git.git.blobs import BlobReader
from greplica_git.history.file_change import MAX_DIFFED_BYTES, EditedFile
from greplica_git.schema.objects import RuleCheck
from greplica_git.schema.results import CheckTrial
from greplica_git.text.escaping import shorten
from greplica_git.text.layout import is_unreadable
from greplica_git.text.paths import is_generated
from greplica_git.text.secrets import redact

RECENT_COMMITS, MAX_MATCHES_LISTED = 50, 50
BUDGET_SECONDS = 5  # For the files, and as much again for the commits.


def try_check(ws: Workspace, check: RuleCheck) -> CheckTrial:
    """Try a valid check on the working tree and the latest commits. Nothing is stored."""
    trial = CheckTrial(
        check=check,
        files=0,
        matches=0,
        today=[],
        commits_read=0,
        commits=[],
        unmatched_globs=[],
        problem=None,
    )
    if check.keys() & {"forbid", "also"}:
        with ViolationFinder(ws) as finder:
            try:
                _try_on_files(ws, finder, trial)
                _try_on_commits(ws, finder, trial)
            except PatternFault as fault:
                trial["problem"] = f"a pattern {fault}"
    return trial


def _try_on_files(ws: Workspace, finder: ViolationFinder, trial: CheckTrial) -> None:
    check, paths, stop_at = trial["check"], ws.tree.files(), time.monotonic() + BUDGET_SECONDS
    globs = (glob for glob in (*check.get("scope", ()), *check.get("also", ())) if glob[0] != "!")
    trial["unmatched_globs"] = [glob for glob in globs if not any(map(path_test([glob]), paths))]
    in_scope = [*filter(path_test(check.get("scope", ())), paths)]
    if not (language := check.get("language")):
        trial["files"] = len(in_scope)
        return
    for path in (p for p in in_scope if may_be_written_in(language, p) and not is_generated(p)):
        if time.monotonic() > stop_at:
            trial["problem"] = f"the search stopped after {BUDGET_SECONDS} seconds"
            return
        data = ws.tree.read(path) or b""
        if is_unreadable(data, MAX_DIFFED_BYTES) or not is_written_in(language, path, data):
            continue
        trial["files"] += 1
        found = (finder.find(pattern, language, path, data) for pattern in check["forbid"])
        for line in sorted(
            {at.line for each in found for at in each if not is_exempt(check, path, at)}
        ):
            trial["matches"] += 1
            if len(trial["today"]) < MAX_MATCHES_LISTED:
                shown = excerpt(data.split(b"\n")[line])
                trial["today"].append({"file": path, "line": line + 1, "code": shown})


def _try_on_commits(ws: Workspace, finder: ViolationFinder, trial: CheckTrial) -> None:
    if not (head := ws.repo.head()):
        return
    graph = commits.parents(ws.repo, [head], "--no-merges", f"-n{RECENT_COMMITS}")
    # A first commit adds everything, and so does the oldest one of a shallow clone.
    if not (ids := [id for id, parents in graph.items() if parents]):
        return
    blobs, stop_at = BlobReader(ws.repo), time.monotonic() + BUDGET_SECONDS

    def load(file: trees.BlobChange) -> EditedFile:
        before, after = (blob and blobs.read(blob) for blob in (file.before[0], file.after))
        return EditedFile(file.path, before or b"", after or b"")

    changes = trees.changes_by_commit(ws.repo, ids)
    for commit in log.headers(ws.repo, ids):
        if time.monotonic() > stop_at:
            return
        files = changes.get(commit.id, ())
        changed = [ChangedPath(file.path, file.path, cache(partial(load, file))) for file in files]
        trial["commits_read"] += 1
        if found := finder.violations(trial["check"], changed):
            subject = shorten(redact(commit.message.partition("\n")[0]), 100)
            file, line, _ = found[0]
            trial["commits"].append(
                {"commit": commit.id, "subject": subject, "file": file, "line": line}
            )
