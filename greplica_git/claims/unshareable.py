"""Which claims must not be shared: those that the user took back or has not yet vouched for."""

from collections.abc import Iterable
from functools import cached_property

from greplica_git.code.workspace import Workspace
from greplica_git.git import history_search, trees
from greplica_git.schema.objects import StoredClaim
from greplica_git.schema.ruling_state import is_unvouched
from greplica_git.store import ledger


class PrivacyFilter:
    """Tells which claims are private, from one snapshot of this checkout's ledger files."""

    def __init__(self, ws: Workspace) -> None:
        self._ws, self._inputs = ws, ws.store.scan_inputs()

    def private_ids(self, ids: Iterable[str]) -> set[str]:
        """Return the private ids. Claims the team has are not, so that it gets their rulings."""
        with self._ws.store.read() as index:
            claims = index.objects.claims(ids, active=False).values()
        return {
            claim["id"]
            for claim in claims
            if claim["origin"] != "mined"
            and (is_unvouched(claim) or self._is_retired(claim) or self._is_dismissed(claim))
            and not any(
                self.is_published(event["memory_commit"])
                for event in claim["history"]
                if event["action"] in ("create", "approve")
            )
        }

    def is_published(self, id: str) -> bool:
        """Return whether a memory commit is past recall: it is a teammate's, or git has it."""
        return id not in self._local or id in self._in_git

    def _is_retired(self, claim: StoredClaim) -> bool:
        return claim["status"] == "retired" or claim["id"] in self._retired_elsewhere

    def _is_dismissed(self, claim: StoredClaim) -> bool:
        """Return whether the user rejected their own unshared decision without giving a reason."""
        is_users = "decision" in claim and claim["decision"]["by"] == "user"
        is_bare = claim["status"] == "rejected" and "note" not in claim["history"][-1]
        shared = map(ledger.id_from_file_name, self._inputs.shared())
        return is_users and is_bare and claim["history"][0]["memory_commit"] not in shared

    @cached_property
    def _retired_elsewhere(self) -> set[str]:
        folder = self._ws.store.ledger
        commits = (ledger.read(folder / name) for name in self._inputs.visibility.away)
        return {r["claim"] for one in commits for r in one["rulings"] if r["action"] == "retire"}

    @cached_property
    def _local(self) -> set[str]:
        return set(map(ledger.id_from_file_name, ledger.list_files(self._ws.store.ledger)))

    @cached_property
    def _in_git(self) -> set[str]:
        """Ids of memory commits staged, committed on any branch, or shared in another worktree."""
        repo, folder = self._ws.repo, ledger.SHARED_FOLDER
        paths = [*trees.staged(repo, folder), *history_search.paths_ever_in(repo, folder)]
        for other in self._ws.worktrees()[1:]:
            paths += ledger.list_files(other.repo.root / folder)
        return set(map(ledger.id_from_file_name, paths))
