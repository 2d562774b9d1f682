"""What one ingest gathers: new sources, new claims, and evidence for claims already known."""

from collections import defaultdict
from collections.abc import Collection
from functools import cached_property

from greplica_git.ingest import claims, messages, traces
from greplica_git.ingest.claims import Draft, Drafter
from greplica_git.ingest.notes import Tracked
from greplica_git.ingest.survival import Remains
from greplica_git.ingest.walk import Step
from greplica_git.schema.objects import CommitRecord, Edge, Source

_BY_COMMIT = "The commit's message says so."
_BY_PULL = "The pull request's description says so."


class Batch:
    def __init__(self, drafter: Drafter, known: dict[str, Tracked], keys: Collection[str]) -> None:
        """`keys` are the copy keys of the commits that were mined before."""
        self.sources: list[Source] = []
        self.evidence: dict[str, Edge] = {}
        self.records: list[CommitRecord] = []
        self.keys: dict[str, str] = {}
        self.drafted: dict[str, Tracked] = {}  # Each is to be placed at HEAD.
        self._drafter = drafter
        self._known = known
        self._seen_keys = set(keys)
        self._stated: dict[str, list[tuple[str, str]]] = {}  # By copy key: claims and quotes.

    def add_commit(self, step: Step) -> None:
        commit, key = step.commit, claims.copy_key(step)
        source = claims.source_of(step)
        self.sources.append(source)
        self.keys[commit.id] = key
        # A change weighs once in co-change, however often it was picked.
        self.records.append(
            step.record | {"noise": True} if key in self._seen_keys else step.record
        )
        self._seen_keys.add(key)
        self._state(step, source, key)

    def revisit(self, step: Step) -> None:
        """A commit that gave no claim may give one now that older renames are known."""
        if step.commit.id not in self._fruitful:
            self._state(step, claims.source_of(step), claims.copy_key(step))

    def _state(self, step: Step, source: Source, key: str) -> None:
        commit = step.commit
        if step.noise or step.undone:
            return
        if key not in self._stated:
            seed = (str(commit.author_time), step.main_file)
            drafts = self._drafter.drafts(step.message, step.remains, seed)
            if any(draft.tracked["claim"]["id"] in self.drafted for draft in drafts):
                # Another change to this file, of the same second and with the same words.
                drafts = self._drafter.drafts(step.message, step.remains, (key,))
            self._stated[key] = [(self._keep(draft), draft.quote) for draft in drafts]
        for id, quote in self._stated[key]:
            self.drafted[id]["commits"].append(commit.id)
            self._cite(id, source, quote, _BY_COMMIT)

    def add_pull(
        self, source: Source, message: messages.Message, commits: list[str], remains: Remains
    ) -> None:
        self.sources.append(source)
        said = [claim for commit in commits for claim in self._by_commit.get(commit, ())]
        for draft in self._drafter.drafts(message, remains, (source["id"],)):
            text = draft.tracked["claim"]["text"]
            same = next((t for t in said if messages.repeats(text, t["claim"]["text"])), None)
            id = same["claim"]["id"] if same else self._keep(draft)
            self._cite(id, source, draft.quote, _BY_PULL)

    def _keep(self, draft: Draft) -> str:
        """Take a draft as a new claim, or as the latest form of the one that it repeats."""
        tracked = draft.tracked
        if earlier := self._known.get(tracked["claim"]["id"]) or self._twin(tracked):
            tracked["claim"]["id"] = earlier["claim"]["id"]
            tracked["placements"] = earlier["placements"]
            tracked["commits"] = list(earlier["commits"])
        return self.drafted.setdefault(tracked["claim"]["id"], tracked)["claim"]["id"]

    def _twin(self, tracked: Tracked) -> Tracked | None:
        """The same words about the same lines, as after a squash or a rebase that reset dates."""
        namesakes = self._by_text.get(tracked["claim"]["text"], ())
        return next((t for t in namesakes if traces.overlap(t["trace"], tracked["trace"])), None)

    def _cite(self, claim: str, source: Source, quote: str, reason: str) -> None:
        made = claims.evidence(claim, source["id"], quote, reason)
        self.evidence.setdefault(made["id"], made)

    @cached_property
    def _fruitful(self) -> set[str]:
        return {commit for tracked in self._known.values() for commit in tracked["commits"]}

    @cached_property
    def _by_text(self) -> dict[str, list[Tracked]]:
        found = defaultdict(list)
        for tracked in self._known.values():
            found[tracked["claim"]["text"]].append(tracked)
        return found

    @cached_property
    def _by_commit(self) -> dict[str, list[Tracked]]:
        """Pull requests come after all commits, so this is whole by the time that it is used."""
        found = defaultdict(list)
        for tracked in (self._known | self.drafted).values():
            for commit in tracked["commits"]:
                found[commit].append(tracked)
        return found
