"""Checks that keep only those parts of a model's answer that the transcript supports."""

from difflib import SequenceMatcher
from typing import Any

from greplica_git.agents.events import as_list, as_object, as_text
from greplica_git.decisions.transcripts.sentence_kinds import MAX_QUOTE_CHARS
from greplica_git.schema.objects import Json
from greplica_git.store.staging import DecisionCandidate
from greplica_git.text.gist import phrases, stems
from greplica_git.text.words import plain, split_words

REVERSIBILITY = ("easy", "moderate", "hard")
_MIN_QUOTE_MATCH = 0.85  # The share of a quote's words that are found in order.
_MIN_WORD_OVERLAP = 0.6  # The share of a statement's content words that are found in the quote.


def ground(candidates: list[DecisionCandidate], answers: list[Any]) -> list[DecisionCandidate]:
    """Return each candidate as the model restated it, or unchanged if its quote is no support."""
    restated: dict[str, DecisionCandidate] = {}
    for answer in map(as_object, answers):
        quote = _field(answer.get("quote"))
        matches = [(_match(quote, candidate["quote"]), candidate) for candidate in candidates]
        best = max(match for match, _ in matches)
        for match, candidate in matches:
            if match == best >= _MIN_QUOTE_MATCH and (better := _restated(candidate, answer)):
                restated.setdefault(candidate["id"], better)
    return [restated.get(candidate["id"], candidate) for candidate in candidates]


def _field(value: Any) -> str:
    return " ".join(as_text(value)[: 2 * MAX_QUOTE_CHARS].split())


def _match(quote: str, original: str) -> float:
    """Return the share of a quote's words that occur, in order, in the original."""
    claimed, said = (split_words(plain(text)) for text in (quote, original))
    if len(claimed) < min(3, len(said)) or not claimed:
        return 0
    blocks = SequenceMatcher(None, claimed, said, autojunk=False).get_matching_blocks()
    return sum(block.size for block in blocks) / len(claimed)


def _restated(candidate: DecisionCandidate, answer: Json) -> DecisionCandidate | None:
    better = candidate.copy()
    if answer.get("durable") is False:
        better["durable"] = False
        return better
    what, said = _field(answer.get("what")), f"{candidate['quote']}\n{candidate['what']}"
    if not (_shares_words(what, said) and _shares_negation(what, said)):
        return None
    better["what"], better["durable"] = what, True
    if _shares_words(why := _field(answer.get("why")), said):
        better["why"] = why
    options = map(_field, as_list(answer.get("alternatives"))[:10])
    better["alternatives"] = [option for option in options if _shares_words(option, said)]
    if answer.get("reversibility") in REVERSIBILITY:
        better["reversibility"] = answer["reversibility"]
    return better


def _shares_words(text: str, said: str) -> bool:
    words = set(stems(plain(text)))
    shared = words.intersection(stems(plain(said)))
    return bool(words) and len(shared) >= _MIN_WORD_OVERLAP * len(words)


def _shares_negation(what: str, said: str) -> bool:
    """Return whether a restatement asks for nothing that was ruled out, and rules out no more."""
    spoken, stated = list(phrases(said)), list(phrases(what))
    ruled_out = {words[0] for negated, words in spoken if negated}
    wanted = {word for negated, words in spoken if not negated for word in words}
    denials = [words for negated, words in stated if negated]
    asked = {word for negated, words in stated if not negated for word in words}
    if denials:
        return not any(map(ruled_out.isdisjoint, denials)) and asked & ruled_out <= wanted
    return not asked & ruled_out and bool(asked & wanted)
