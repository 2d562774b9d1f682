"""Working out which decisions belong to a branch."""

from functools import cached_property

from greplica_git.code.workspace import Workspace
from greplica_git.decisions.transcripts.ages import parse_timestamp
from greplica_git.git import branches, history_search, trees
from greplica_git.git.arrival import LandingChecker
from greplica_git.history.change_set import ChangeSet
from greplica_git.schema.objects import StoredClaim
from greplica_git.store.ledger import SHARED_FOLDER, id_from_file_name


def branch_of(claim: StoredClaim) -> str | None:
    """Return the branch that a decision was made on, or None if HEAD was detached."""
    said = claim["decision"].get("branch") if "decision" in claim else None
    name = said or next((event.get("branch") for event in claim["history"]), None)
    return None if name == "HEAD" else name


def nothing_to_check(ws: Workspace, *, authored: bool) -> str | None:
    """Return an error if the checkout is wrong, or has no memory (allowed if memory is shared)."""
    with ws.store.read() as index:
        stored = index.latest_time() or (not authored and index.log())
    if not stored and ws.settings.share_mode != "repo":
        ingest = "" if authored else "`greplica git ingest` here, or "
        return (
            f"this checkout has no memory to check; run {ingest}`greplica share repo` where the "
            "memory is, and commit .greplica/"
        )
    return wrong_checkout(ws)


def wrong_checkout(ws: Workspace) -> str | None:
    """Return an error message if a pull request's job has checked out its base branch."""
    base, head = branches.pull_request_base(ws.repo), ws.repo.head()
    if base and head and ws.repo.is_ancestor(head, base):
        return (
            f"this checkout is {base.split('/', 2)[-1]} itself, and not the pull request; "
            "remove `ref` from the job's checkout step"
        )
    return None


class BranchScope:
    """The branch under review. `name` is None when every branch's decisions are listed."""

    def __init__(self, ws: Workspace, asked: str | None) -> None:
        self._ws, self._repo = ws, ws.repo
        default, requested = ws.repo.default_branch(), branches.pull_request_base(ws.repo)
        self._target = requested or default  # What it would merge into.
        self._trunk = (default or "").removeprefix("origin/")
        current = ws.repo.branch()
        self.on_default = not asked and not requested and current == self._trunk
        name = asked.removeprefix("refs/heads/") if asked else current
        self.name = None if self.on_default else name
        self.checked_out = self.name in (None, current)

    @cached_property
    def tip(self) -> str | None:
        """The branch's last commit. None before the first commit, or if the branch is gone."""
        return self._repo.head() if self.checked_out else branches.tip(self._repo, self.name or "")

    @cached_property
    def base(self) -> str | None:
        """The commit that the branch's changes are measured from."""
        if self.tip and self._target:
            return branches.fork_point(self._repo, self._target, self.tip) or self.tip
        return self.tip

    def covers(self, claim: StoredClaim) -> bool:
        """Return whether the branch's review lists a decision."""
        return self.name in (None, branch_of(claim)) or self.introduces(claim)

    def introduces(self, claim: StoredClaim) -> bool:
        """Return whether a decision is the branch's own work. On the default branch, all are.

        A shared decision is judged by its ledger file alone, so every checkout of a commit agrees.
        """
        record, made_on = claim["history"][0]["memory_commit"], branch_of(claim)
        if record in self._records_at_tip:
            return record not in self._records_at_start
        if made_on is None or made_on == self.name or not self.tip:
            return made_on in (None, self.name)
        if made_on == self._trunk:
            return self._start is None or self._was_carried_over(claim)
        if made_on not in self._landed_at_tip.tips and made_on in self._former_names:
            return True
        commit = self._commit_of(claim, made_on)
        if not self._landed_at_tip.has_work(made_on, commit):
            return False
        return not (self._start and self._landed_at_start.has_work(made_on, commit))

    @cached_property
    def changes(self) -> ChangeSet:
        """The branch's change since `base`, with uncommitted work if it is checked out."""
        return ChangeSet(self._ws, self.base, None if self.checked_out else self.tip)

    def has_record(self, id: str) -> bool:
        """Return whether the branch's tip has the shared ledger file of a memory commit."""
        return id in self._records_at_tip

    def _was_carried_over(self, claim: StoredClaim) -> bool:
        """Return whether work begun on the default branch was first committed on this one."""
        files = claim["decision"]["files"] if "decision" in claim else []
        files = files + [anchor["file"] for anchor in claim["code_anchors"]]
        if files and not any(f"{c}/".startswith(f"{f}/") for f in files for c in self._changed):
            return False
        last = history_search.last_change_time(self._repo, self._start or "", files)
        return last is None or last <= _time_of(claim)

    def _commit_of(self, claim: StoredClaim, made_on: str) -> str:
        """Return the commit that `made_on` was at. The transcript may be mined elsewhere."""
        entry = self._log.get(claim["history"][0]["memory_commit"])
        if entry and entry[0] == made_on:
            return entry[1]
        return next((tip.commit for tip in self._landed_at_tip.tips.get(made_on, [])), "")

    @cached_property
    def _start(self) -> str | None:
        """The merge base with the target branch. None if it has no commits of its own."""
        if self.on_default or not (self.tip and self._target):
            return None
        start = self._repo.merge_base(self._target, self.tip)
        return None if start == self.tip else start

    @cached_property
    def _changed(self) -> list[str]:
        tip = None if self.checked_out else self.tip
        return [change.path for change in ChangeSet(self._ws, self._start, tip).files]

    @cached_property
    def _log(self) -> dict[str, tuple[str | None, str]]:
        with self._ws.store.read() as index:
            return {e["id"]: (e.get("branch"), e.get("commit") or "") for e in index.log()}

    @cached_property
    def _landed_at_tip(self) -> LandingChecker:
        return LandingChecker(self._repo, self.tip or "", self.name, self._ws.tree.library.cache)

    @cached_property
    def _landed_at_start(self) -> LandingChecker:
        return LandingChecker(self._repo, self._start or "", None, self._ws.tree.library.cache)

    @cached_property
    def _former_names(self) -> set[str]:
        return branches.former_names(self._repo, self.name or "")

    @cached_property
    def _records_at_tip(self) -> set[str]:
        return self._records(self.tip)

    @cached_property
    def _records_at_start(self) -> set[str]:
        return self._records(self._start)

    def _records(self, commit: str | None) -> set[str]:
        paths = trees.names(self._repo, commit, SHARED_FOLDER) if commit else []
        return set(map(id_from_file_name, paths))


def _time_of(claim: StoredClaim) -> float:
    said = claim["decision"].get("time") if "decision" in claim else None
    return parse_timestamp(said or claim["history"][0].get("time", "")) or float("inf")
