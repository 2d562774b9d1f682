"""Driving a blame: classifying each commit, and reading the history of just a few files."""

import re
from collections.abc import Callable, Collection
from functools import cache, partial

from greplica_git.code.tree import Tree
from greplica_git.git import commits, log
from greplica_git.git.log import GitCommit
from greplica_git.history import fixes
from greplica_git.history.blame.moved_lines import CommitStyle
from greplica_git.history.blame.tracer import BlameTracer
from greplica_git.history.messages import ParsedMessage, parse
from greplica_git.history.messages.noise import is_formatting
from greplica_git.schema.objects import Fix
from greplica_git.text.decoding import decode, if_text

IGNORE_FILE = ".git-blame-ignore-revs"
BLAME_STEP = "tracing its lines"  # The step, as a skip names it.
# For more files, one pass over all the history is cheaper than a question per commit.
_MAX_FILTERED_FILES = 40
_SHORT_ID_CHARS = 7
_LISTED_ID = r"(?m)^\s*([0-9a-f]{7,64})\b"

BlameLookup = Callable[[str, str], list[str | None] | None]  # By blob and path: each line's commit.


def ignore_blob(tree: Tree) -> str:
    """Return the blob that lists the commits to ignore, or "" if the tree has none."""
    return tree.blob(IGNORE_FILE) or ""


class CommitClassifier:
    """A classifier of commits as edits, fixes, reformattings or ignored sweeps, for blame."""

    def __init__(self, tree: Tree) -> None:
        self._read = tree.library.blobs.read
        listed = decode(if_text(IGNORE_FILE, tree.read(IGNORE_FILE) or b""))
        ids = re.findall(_LISTED_ID, listed.lower())
        self._ignored = {id[:_SHORT_ID_CHARS]: id for id in ids}

    def classify(self, commit: GitCommit, message: ParsedMessage, fix: Fix | None) -> CommitStyle:
        if commit.id.startswith(self._ignored.get(commit.id[:_SHORT_ID_CHARS], "-")):
            return "sweep"
        if is_formatting(message):
            return "formatting"
        return "fix" if fix and fix["kind"] == "fix" else "edit"

    def read(self, commit: GitCommit) -> CommitStyle:
        message = parse(commit.message)
        return self.classify(commit, message, fixes.recognise_fix(commit, message, self._read))


def _settle(tracer: BlameTracer, known: BlameLookup) -> None:
    for blob, path in tracer.waiting():
        if (owners := known(blob, path)) is not None:
            tracer.settle_known(blob, path, owners)


def blame_files(
    tree: Tree, tracer: BlameTracer, classifier: CommitClassifier, known: BlameLookup, *, since: int
) -> None:
    """Feed a tracer as much history, back to the time `since`, as its waiting lines need."""
    repo, tip, followed = tree.repo, tree.head or "", set[str]()
    known = cache(known)
    boundary = commits.shallow_boundary(repo)
    _settle(tracer, known)
    # A line that was moved, or whose file was renamed, leads to another path, and another round.
    while paths := tracer.needed_paths() - followed:
        followed |= paths
        only: Collection[str] = sorted(followed) if len(followed) <= _MAX_FILTERED_FILES else ()
        # Where an old path is gone from one side of a merge, git would follow only that side.
        graph = commits.parents(repo, [tip], "--full-history", f"--max-age={since}", "--", *only)
        with log.read(repo, commits.children_first(graph), bare=boundary, paths=only) as history:
            for commit in history:
                if only and tracer.adds_wanted_line(commit):
                    with log.read(repo, [commit.id]) as whole:
                        commit = next(whole)
                with tree.skips.guard(commit.id, BLAME_STEP, kind="commit"):
                    tracer.read(commit, partial(classifier.read, commit))
                if only:
                    _settle(tracer, known)
                if tracer.is_done():
                    return
        if not only:
            return
