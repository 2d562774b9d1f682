"""The change that a range names: its files, and their code on each side of it."""

from functools import cached_property
from typing import NamedTuple

from greplica_git.check.guard import GuardedChangeSet
from greplica_git.code.syntax import Symbol
from greplica_git.code.tree import CommitTree, Tree
from greplica_git.code.workspace import Workspace
from greplica_git.git import branches
from greplica_git.git.patches import Patch, new_file_patch, patches
from greplica_git.git.repo import Repo, decode
from greplica_git.git.trees import untracked
from greplica_git.schema.errors import GreplicaError
from greplica_git.text.paths import is_generated


class Span(NamedTuple):
    base: str | None  # None when nothing came before.
    tip: str | None  # None for the working tree.


def resolve(ws: Workspace, text: str | None) -> Span:
    """A range counts from where its two ends part, with two dots or with three."""
    repo = ws.repo
    if not text:
        head = repo.head()
        return Span(head and branches.find_branch_start(repo, head, repo.branch()), None)
    left, dots, right = text.partition("..." if "..." in text else "..")
    if dots:
        start, tip = _commit(repo, left or "HEAD"), _commit(repo, right or "HEAD")
        if not (base := repo.ask("merge-base", start, tip)):
            raise GreplicaError(
                f"the ends of {text} have no commit in common; in a shallow clone, "
                "run `git fetch --unshallow`"
            )
        return Span(base, tip)
    tip = _commit(repo, text)
    return Span(_fork(repo, text, tip) or _parent(repo, tip), tip)


def _fork(repo: Repo, name: str, tip: str) -> str | None:
    """Where the branch of this name left the default one, if it has commits of its own."""
    refs = (f"refs/heads/{name}", f"refs/remotes/{name}")
    is_branch = any(repo.ask("show-ref", "--verify", ref) for ref in refs)
    if not is_branch or name == (repo.default_branch() or "").removeprefix("origin/"):
        return None
    fork = branches.find_branch_start(repo, tip, name)
    return None if fork == tip else fork


def _commit(repo: Repo, revision: str) -> str:
    if "\0" in revision or not (commit := repo.commit(revision)):
        raise GreplicaError(f"there is no commit {revision}; give a commit, a branch, or A..B")
    return commit


def _parent(repo: Repo, commit: str) -> str | None:
    parent = repo.commit(f"{commit}^")
    # A shallow clone hides its oldest commit's parents, which would make it add every file.
    if (
        not parent
        and "\nparent " in decode(repo.run("cat-file", "commit", commit)).split("\n\n")[0]
    ):
        raise GreplicaError(
            f"this shallow clone lacks the parent of {commit[:12]}; run `git fetch --unshallow`"
        )
    return parent


def commits(repo: Repo, tips: list[str | None], base: str | None, most: int) -> list[str]:
    """What the tips have and `base` has not, newest first, without merges."""
    if not any(tips):
        return []
    revisions = [*filter(None, tips), *([f"^{base}"] if base else [])]
    return decode(repo.run("rev-list", "--no-merges", f"-n{most}", *revisions, "--")).split()


class Diff:
    def __init__(self, ws: Workspace, span: Span) -> None:
        self._ws = ws
        self._span = span
        self._base = span.base or ws.repo.ask("hash-object", "-t", "tree", "--stdin") or ""

    @cached_property
    def stretch(self) -> GuardedChangeSet:
        return GuardedChangeSet(self._ws, self._base, self._span.tip)

    @cached_property
    def before(self) -> Tree:
        return CommitTree(self._ws.repo, self._ws.cache_file, self._base)

    @cached_property
    def after(self) -> Tree:
        ws, tip = self._ws, self._span.tip
        return CommitTree(ws.repo, ws.cache_file, tip) if tip else ws.tree

    @cached_property
    def patches(self) -> list[Patch]:
        """Without generated files and the shared memory, which nobody reviews line by line."""
        repo, tip = self._ws.repo, self._span.tip
        found = [patch for patch in patches(repo, self._base, tip) if not is_generated(patch.file)]
        new = [] if tip else [path for path in untracked(repo) if not is_generated(path)]
        return found + [new_file_patch(path, self.after.read(path) or b"") for path in new]

    def sides(self, patch: Patch) -> "Sides":
        return Sides(self.before.read(patch.old_file) or b"", self.after.read(patch.file) or b"")


class Sides:
    """One file before and after. Line endings play no part, since git may convert them."""

    def __init__(self, before: bytes, after: bytes) -> None:
        self.before = b"\n" + before.replace(b"\r\n", b"\n") + b"\n"
        self.lines = after.replace(b"\r\n", b"\n").split(b"\n")
        self._cursor = 0

    def find(self, span: tuple[int, int]) -> tuple[int, int] | None:
        """Where these lines of the new file stand, unchanged, in `before`."""
        text = b"\n".join([b"", *self.lines[span[0] - 1 : span[1]], b""])
        # Symbols come in the order of the file, so searching on from the last one is linear.
        if (start := self.before.find(text, self._cursor)) < 0:
            start = self.before.find(text)
        if start < 0:
            return None
        self._cursor = start
        end = start + len(text)
        # Where indentation ends a block, the change may have deleted its last lines.
        following = self.before[end : end + 400].lstrip(b"\n")
        return None if _indent(following) > _indent(text[1:]) else (start + 1, end)

    def touches(self, symbol: Symbol) -> bool:
        return not all(map(self.find, symbol.spans))


def _indent(line: bytes) -> int:
    return len(line) - len(line.lstrip(b" \t"))
