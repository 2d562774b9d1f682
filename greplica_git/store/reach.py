"""Which stored records hold in one checkout.

A shared file holds where the checkout has it, and a repair where its branch's work has arrived.
Git is asked about that only when the files or HEAD have changed.
"""

import json
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from greplica_git import config
from greplica_git.errors import GreplicaError
from greplica_git.files import remove, write_whole
from greplica_git.git import commits, trees
from greplica_git.git.repo import Repo, decode
from greplica_git.schema.objects import Json, MemoryCommit, canonical, digest
from greplica_git.store import ledger
from greplica_git.store.cache import Cache
from greplica_git.store.mined import DamagedSegment, read_part

if TYPE_CHECKING:
    from greplica_git.git.arrival import Arrivals


class Reach(NamedTuple):
    """The first four are names of ledger files."""

    withdrawn: Collection[str] = ()  # Shared once, and taken back in git.
    away: Collection[str] = ()  # Their repairs are of a branch whose work has not arrived.
    loose: Collection[str] = ()  # In the shared folder, but not in HEAD.
    unavailable: Collection[str] = ()  # In a sparse checkout's index, but not in this clone.
    set_aside: Collection[str] = ()  # Mined claims that hold on the default branch and not here.


class Listed(NamedTuple):
    local: Collection[str]
    shared: Collection[str]
    mined: list[Path]


class Reaches:
    def __init__(self, repo: Repo, folder: Path, worktree: str) -> None:
        self._repo, self._folder = repo, folder
        self._answer = folder / "reach" / f"{worktree}.json"
        self._learnt = folder / "reach" / "ledger.json"
        self.copies = folder / "reach" / worktree  # The shared files that a sparse checkout lacks.
        self._is_complete = True  # Whether every ledger file could be read.

    def of(self, listed: Listed) -> Reach:
        sparse = trees.is_sparse(self._repo)
        last = [path.name for path in listed.mined[-1:]]
        key = digest(*sorted(listed.local), "", *sorted(listed.shared), *last, str(sparse))
        saved = _load(self._answer)
        fits = saved.get("key") == key
        if fits and saved["head"] is None:
            return Reach()
        head = self._repo.ask("rev-parse", "HEAD", "--symbolic-full-name", "HEAD") or ""
        if fits and saved["head"] == head:
            return Reach(**saved["reach"])
        reach, follows_head = self._work_out(listed, head) if head else (Reach(), True)
        answer = {"key": key, "head": head if follows_head or sparse else None}
        if self._folder.exists() and self._is_complete:
            _save(self._answer, answer | {"reach": reach._asdict()})
        return reach

    def _work_out(self, listed: Listed, answer: str) -> tuple[Reach, bool]:
        """The reach, and whether another HEAD could have another."""
        head, _, ref = answer.partition("\n")
        committed = {Path(p).name for p in trees.names(self._repo, head, ledger.SHARED_FOLDER)}
        left_out, unavailable = self._copy_left_out()
        present = {*listed.shared, *left_out}
        learnt = _load(self._learnt)
        before = canonical(learnt)
        withdrawn = self._withdrawn(learnt, set(listed.local) - present, committed)
        own = set(listed.local) - withdrawn - (committed & present)
        repairs, mined = self._repairs(learnt, own), _progress(listed.mined)
        asides = mined.get("asides", ())  # By ingests on side branches: branch, commit and claims.
        away, set_aside = [], []
        if repairs or asides:
            branch = ref.removeprefix("refs/heads/") if ref != "HEAD" else None
            here = self._arrivals(head, branch, learnt, {name for name, _ in repairs.values()})
            away = [name for name, origin in repairs.items() if not here.has(*origin)]
            # Its own ingest has judged this commit. A backport's work only seems to be new to it.
            is_judged = branch == here.default and head in mined.get("tips", ())
            for name, commit, ids in asides:
                if here.has(name, commit) and (not is_judged or here.contains(commit)):
                    set_aside += ids
        if canonical(learnt) != before:
            _save(self._learnt, learnt)
        lists = withdrawn, away, present - committed, unavailable, set_aside
        return Reach(*map(sorted, lists)), bool(present or withdrawn or repairs or asides)

    def _arrivals(
        self, head: str, branch: str | None, learnt: Json, branches: set[str]
    ) -> "Arrivals":
        from greplica_git.git.arrival import Arrivals

        here = Arrivals(self._repo, head, branch, Cache(self._folder / "cache.sqlite"))
        tips = learnt.setdefault("tips", {})
        tips |= {name: here.tips[name][0].commit for name in branches & here.tips.keys()}
        here.remember(tips)
        return here

    def _withdrawn(self, learnt: Json, absent: set[str], committed: set[str]) -> set[str]:
        """A team that stops sharing deletes the files too, and each clone then keeps its own."""
        if not absent:
            return set()
        deleted = learnt.setdefault("deleted", {})
        tips = commits.listed(self._repo, [], "--no-walk", "--all")
        seen = commits.existing(self._repo, learnt.get("walked", []))
        for name, reverted in _deletions(self._repo, tips, seen):
            deleted[name] = deleted.get(name) or reverted
        learnt["walked"] = tips
        sharing = config.load(self._repo).share_mode == "repo"
        gone = absent & (deleted.keys() | committed)
        return {name for name in gone if sharing or deleted.get(name)}

    def _repairs(self, learnt: Json, names: set[str]) -> dict[str, Any]:
        """The branch and the commit of each file that retires or supersedes."""
        origins = learnt.setdefault("repairs", {})
        for name in names - origins.keys():
            path = self._folder / "ledger" / name
            try:
                commit = ledger.decode(path, ledger.load(path), trusted=True)
            except ledger.Unreadable:  # The index reports it.
                self._is_complete = False
                continue
            origins[name] = repairs(commit) and [commit.get("branch"), commit.get("commit", "")]
        return {name: origins[name] for name in names if origins.get(name)}

    def _copy_left_out(self) -> tuple[list[str], list[str]]:
        """The shared files that only git's index has: those now in `copies`, and the others."""
        from greplica_git.git.blobs import Blobs

        blobs = trees.left_out(self._repo, ledger.SHARED_FOLDER)
        wanted = {Path(path).name: blob for path, blob in blobs.items() if path.endswith(".json")}
        copied, reader = ledger.listing(self.copies).keys(), Blobs(self._repo)
        for name in copied - wanted.keys():
            remove(self.copies / name)
        lacking: list[str] = []
        for name in wanted.keys() - copied:
            if lacking or (data := reader.read(wanted[name])) is None:
                lacking.append(name)
            else:
                write_whole(self.copies / name, data)
        return [name for name in wanted if name not in lacking], lacking


def repairs(commit: MemoryCommit) -> bool:
    """Whether it takes something out of the graph because of what one branch did to the code."""
    return any(ruling["action"] == "retire" for ruling in commit["rulings"]) or any(
        edge["kind"] == "supersedes" for edge in commit["proposal"]["creates"]["edges"]
    )


def _deletions(repo: Repo, tips: list[str], seen: list[str]) -> Iterator[tuple[str, bool]]:
    """Each shared file that a commit deleted, and whether that commit is a revert."""
    options = ("--stdin", "--full-history", "--no-renames", "--diff-filter=D", "--name-only")
    revisions = commits.lines([*tips, *(f"^{commit}" for commit in seen)])
    words = ("log", *options, "--format=%x00%s", "--", ledger.SHARED_FOLDER)
    for entry in decode(repo.run(*words, stdin=revisions)).split("\0")[1:]:
        subject, *paths = entry.split("\n")
        yield from ((Path(path).name, "revert" in subject.lower()) for path in paths if path)


def _progress(mined: list[Path]) -> Json:
    """Where the last ingest stopped."""
    with suppress(DamagedSegment):  # The index finds that out, and deals with it.
        return dict(read_part(mined[-1], "progress")) if mined else {}
    return {}


def _load(path: Path) -> Json:
    with suppress(OSError, ValueError):
        checksum, _, text = path.read_text("utf-8").partition("\n")
        if checksum == digest(text):
            return dict(json.loads(text))
    return {}


def _save(path: Path, content: Json) -> None:
    text = canonical(content)
    with suppress(GreplicaError):  # A store that cannot be written asks git each time.
        write_whole(path, f"{digest(text)}\n{text}".encode())
