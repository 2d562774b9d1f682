"""Recording of a rule that an agent words for its user, backed by a quote of what they typed."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from typing import Any

from greplica_git.agents.events import Delivery
from greplica_git.agents.injected import strip_injected
from greplica_git.claims.repair import make_placement, parse_anchors
from greplica_git.code.workspace import Workspace
from greplica_git.decisions.transcripts import discovery
from greplica_git.decisions.transcripts.gates import Gates
from greplica_git.decisions.transcripts.path_mapping import TranscriptPaths
from greplica_git.decisions.transcripts.promotion import hold_for_approval, source_of
from greplica_git.decisions.transcripts.scan import scan
from greplica_git.decisions.transcripts.sentence_kinds import MAX_QUOTE_CHARS, DetectedDecision
from greplica_git.schema.errors import GreplicaError
from greplica_git.schema.objects import RuleCheck, canonical, digest
from greplica_git.store import staging
from greplica_git.store.staging import DecisionCandidate, StagedCandidate, StagingDb
from greplica_git.text.secrets import redact

MIN_QUOTE_WORDS = 3
MAX_TRANSCRIPTS_SEARCHED = 8  # Several sessions may be under way at once.


def remember(ws: Workspace, rule: str, quote: str, targets: Sequence[str], check: RuleCheck) -> str:
    """Store a decision to await approval and return its id. Without targets it holds everywhere."""
    if not ws.settings.decisions_session_mining:
        raise GreplicaError(
            "the quote cannot be checked, since decisions.session_mining is false; "
            "ask the user to run `greplica claim add --kind decision`"
        )
    words = re.findall(r"\w+", redact(quote)) if len(quote) <= MAX_QUOTE_CHARS else []
    if len(words) < MIN_QUOTE_WORDS:
        raise GreplicaError(
            f"a quote has from {MIN_QUOTE_WORDS} words to {MAX_QUOTE_CHARS} characters; "
            "give the sentence in which the user stated the rule"
        )
    anchors = make_placement(ws.tree, parse_anchors(ws.tree, targets))["anchors"] if targets else []
    pattern = re.compile(r"(?<!\w)" + r"\W+".join(map(re.escape, words)) + r"(?!\w)[.!?`]*", re.I)
    if not (found := _find_quote(ws, pattern)):
        raise GreplicaError(
            "the user did not type that quote in this repository's latest transcripts; "
            "copy one unbroken span of their message, word for word"
        )
    candidate = found.candidate
    if check:
        candidate["check"] = check
    said = (candidate["id"], rule, *([canonical(check)] if check else ()))
    candidate["what"], candidate["id"] = redact(rule), f"c-{digest(*said)}"
    candidate["marks"] = [candidate["id"]]
    session = source_of(candidate)["id"]
    if any(session in one.get("marks", ()) for one in ws.store.unshared_rulings("forgetting")):
        candidate["turns"] = []  # They may have the words that were forgotten.

    def work(stage: StagingDb) -> str:
        id = hold_for_approval(ws, stage, [found], anchors=anchors)
        stage.add_with_claim(found.transcript, candidate, id)
        return id

    with ws.store.writing():
        return staging.run_with_db(ws.store.folder, work, dry_run=False)


def _find_quote(ws: Workspace, pattern: re.Pattern[str]) -> StagedCandidate | None:
    """Return the user's latest words that match, from the most recent transcripts."""
    mapper = TranscriptPaths(ws.repo)
    changed = discovery.find_changed(mapper, {})
    changed.sort(key=discovery.TranscriptFile.written_at, reverse=True)
    for transcript in changed[:MAX_TRANSCRIPTS_SEARCHED]:
        with closing(StagingDb.open(None)) as scratch, suppress(OSError):
            scan(transcript, scratch, mapper, ours=False, gates_for=partial(_QuoteFinder, pattern))
            if said := [one for one in scratch.every() if one.candidate["by"] == "user"]:
                return said[-1]
    return None


class _QuoteFinder(Gates):
    """Gates that yield only the user's words that match a pattern, whatever their wording."""

    def __init__(self, pattern: re.Pattern[str], *arguments: Any) -> None:
        super().__init__(*arguments)
        self._pattern = pattern

    def _passages(self, text: str) -> list[str]:
        return [part for part in strip_injected(text) if part.strip()]

    def _detect(self, passages: list[str], delivery: Delivery) -> list[DetectedDecision]:
        for passage in passages:
            if said := self._pattern.search(passage):
                return [DetectedDecision("request", said[0], said[0], ["request", "worded"], True)]
        return []

    def _decided(self, text: str) -> Iterator[DecisionCandidate]:
        return iter(())
