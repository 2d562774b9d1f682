"""Turning changelog entries and test titles into claims, or into evidence for existing claims."""

from greplica_git.history import changelog
from greplica_git.history.messages import Statement, covers
from greplica_git.history.messages.vocabulary import GENERIC, PAST_TENSE, verb_of, word_prefixes
from greplica_git.ingest import companions
from greplica_git.ingest.anchoring.remains import Tier
from greplica_git.ingest.claim_names import record_needed_names
from greplica_git.ingest.companions import FileStatement
from greplica_git.ingest.history_walk import WalkedCommit
from greplica_git.ingest.mined_results import MinedResults
from greplica_git.ingest.miner_state import TrackedClaim
from greplica_git.schema.objects import digest
from greplica_git.text.reasons import is_bare_statement

_MIN_SHARED_WORD_SHARE = 0.5  # Lower than usual, since both texts describe one commit.
_MAX_ENTRY_DELAY_SECONDS = 86_400
_GENERIC_PREFIXES = word_prefixes(" ".join(GENERIC))


class FileStatementMiner:
    """A miner of each commit's changelog entries and test titles. Give it commits newest first."""

    def __init__(self) -> None:
        # Commits that may only add an entry, by the commit before them.
        self._late: dict[str, WalkedCommit] = {}

    def read(self, step: WalkedCommit, stated: list[str], found: MinedResults) -> None:
        """Mine a commit's entries and test titles. `stated` lists its message's claim ids."""
        commit, left = step.commit, step.remains
        if left.tier != Tier.PRODUCT:
            if commit.parents and any(changelog.is_changelog(diff.path) for diff in commit.diffs):
                self._late[commit.parents[0]] = step
            return
        late = self._late.pop(commit.id, None)
        if not (left.substantial and left.changes_code):
            return
        stated = [id for id in stated if not found.claims[id].get("aside")]
        read = found.tree.library.blobs.read
        entries = companions.from_changelog(commit.id, commit.diffs, read)
        if late and not entries:
            entries = companions.from_changelog(late.commit.id, late.commit.diffs, read)
            entries = [entry for entry in entries if _is_about(entry, late, step)]
        for entry in entries:
            stated += self._attach_or_add(entry, step, stated, found, may_stand_alone=True)
        if commit.id in found.fixes and found.fixes[commit.id]["kind"] == "fix":
            is_untold = not stated
            for title in companions.from_test_titles(commit.id, commit.diffs):
                self._attach_or_add(title, step, stated, found, may_stand_alone=is_untold)

    def _attach_or_add(
        self,
        one: FileStatement,
        step: WalkedCommit,
        stated: list[str],
        found: MinedResults,
        may_stand_alone: bool,
    ) -> list[str]:
        """Attach a statement to a matching claim, or add a claim. Return any new claim's id."""
        file, said = one.quote["file"], one.title or one.statement.text
        for tracked in (found.claims[id] for id in stated):
            text, quotes = tracked["claim"]["text"], tracked.get("quotes", [])
            if any(quote["file"] == file for quote in quotes):
                continue
            completes = not one.title and _extend_claim(one, tracked, step, found)
            if completes or covers(text, said, _MIN_SHARED_WORD_SHARE):
                tracked["quotes"] = [*quotes, one.quote]
                return []
        if not may_stand_alone or not (one.title or _is_informative(one.statement)):
            return []
        if one.title and one.title.encode() not in (found.tree.read(file) or b""):
            return []
        name = digest(str(step.commit.author_time), *one.quote["quote"].split())
        id = f"claim.{'test' if one.title else 'news'}.{name}"
        if not (draft := found.drafter.draft(id, one.statement, step.remains)):
            return []
        if one.title:
            draft["test"] = [file, one.title]
        else:
            record_needed_names(found, draft, step.commit.diffs)
        id = found.add_claim(draft | {"quotes": [one.quote]})
        found.claims[id]["commits"].append(step.commit.id)
        found.cite_commit(id, step.commit.id, file)
        return [id]


def _is_informative(said: Statement) -> bool:
    """Return whether an entry says more than that something was added or reworked."""
    is_deed = verb_of(said.text.partition(" ")[0].lower()) in PAST_TENSE
    return said.kind != "fact" or not (is_deed and is_bare_statement(said.text))


def _extend_claim(
    entry: FileStatement, tracked: TrackedClaim, step: WalkedCommit, found: MinedResults
) -> bool:
    """Extend a subject-only claim with an entry that says more. Return whether it did."""
    claim, said = tracked["claim"], entry.statement
    if (
        not is_bare_statement(claim["text"])
        or not _is_informative(said)
        or covers(claim["text"], said.text, 0.6)
    ):
        return False
    fuller: TrackedClaim = tracked | {"names": [*dict.fromkeys([*tracked["names"], *said.names])]}
    fuller["needs"] = []
    record_needed_names(found, fuller, step.commit.diffs)
    if fuller.get("aside"):
        return False
    tracked.update(fuller)
    claim["text"] = (
        said.text if covers(said.text, claim["text"]) else f"{claim['text']} {said.text}"
    )
    claim["kind"] = said.kind if claim["kind"] == "fact" else claim["kind"]
    return True


def _is_about(entry: FileStatement, own: WalkedCommit, before: WalkedCommit) -> bool:
    """Return whether an entry that was committed alone describes the commit before its own."""
    one, other = own.commit, before.commit
    if (
        one.email != other.email
        or abs(one.author_time - other.author_time) > _MAX_ENTRY_DELAY_SECONDS
    ):
        return False
    changed = " ".join([before.message.summary, *before.remains.lines])
    return (
        len(word_prefixes(entry.statement.text) & word_prefixes(changed) - _GENERIC_PREFIXES) >= 2
    )
