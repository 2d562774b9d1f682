"""Marking the commits that a changelog names, by number or id, as fixes of vulnerabilities."""

import re
from collections.abc import Iterator

from greplica_git.git import commits, log
from greplica_git.history import changelog, fixes, messages
from greplica_git.history.messages.body_prose import flatten
from greplica_git.ingest.mined_results import MinedResults
from greplica_git.text.paths import is_source

_NUMBER = r"(?:#|/(?:pull|issues)/|:(?:pr|issue):`)(\d+)"
_COMMIT_ID = r"\b[0-9a-f]{7,64}\b"
_MAX_MERGED_COMMITS = 6


def mark_announced_fixes(mined: MinedResults) -> None:
    """Read the changelogs that changed, since release notes are often written long after a fix."""
    tree, notices = mined.tree, dict[str, str]()
    for path in filter(changelog.is_changelog_text, mined.blobs):
        with tree.skips.guard(path, "reading its security notices", tree.blob(path) or ""):
            for entry in changelog.security_entries(tree.read(path) or b""):
                ids = re.findall(_COMMIT_ID, entry)
                keys = [id[:7] for id in ids] + [f"#{n}" for n in re.findall(_NUMBER, entry)]
                notices |= dict.fromkeys(keys, flatten(entry))
    if not notices:
        return
    known, ours = mined.state.fixes | mined.fixes, mined.state.commits | mined.commits
    named = {id: notices[id[:7]] for id in ours if id[:7] in notices} | dict(
        _by_number(mined, notices)
    )
    unmarked = [
        id for id in named if id in ours and not (id in known and known[id].get("security"))
    ]
    for commit in log.with_diffs(tree.repo, unmarked):
        earlier = known.get(commit.id)
        if any(is_source(diff.path) for diff in commit.diffs) and not (
            earlier and earlier["kind"] == "revert"
        ):
            with tree.skips.guard(commit.id, "reading its security notice", kind="commit"):
                fix = fixes.security_fix(commit, messages.parse(commit.message), [named[commit.id]])
                mined.fixes[commit.id] = fix | {"beside": earlier["beside"] if earlier else []}


def _by_number(mined: MinedResults, notices: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Yield the commits of each pull request that a notice names, or that close its issue."""
    repo, numbers = mined.tree.repo, [key for key in notices if key.startswith("#")]
    searches = ("--fixed-strings", *(f"--grep={number}" for number in numbers))
    found = commits.rev_list(repo, [mined.tree.head or "HEAD"], *searches) if numbers else []
    for commit in log.headers(repo, found):
        subject = commit.message.partition("\n")[0]
        own = [
            *re.findall(r"(?:\(|^Merge pull request )(#\d+)", subject),
            fixes.closed_issue(commit.message),
        ]
        if notice := next(filter(None, map(notices.get, own)), None):
            brought = commits.without_merges(
                repo, [commit.id], next(iter(commit.parents), None), _MAX_MERGED_COMMITS + 1
            )
            yield from ((id, notice) for id in brought if len(brought) <= _MAX_MERGED_COMMITS)
